"""A looking study's names for its trials, words and objects, and its map of what is learned."""

from dftgraph_wolves.items import binding, binding_nodes, coordinates, is_referent

from dftgraph import Model, Simulation
from dftgraph.extending import Matrix, Named, Narrator, Trial


class LookingNarrator(Narrator):
    def caption(self, trial: Trial) -> str:
        listed, recall = trial.detail.listed, trial.detail.phase.recall
        shown = {
            "word": listed.words,
            "unheard word": listed.unheard,
            "object": () if recall else listed.objects,
            "target": listed.targets,
        }
        parts = [" ".join(filter(None, [listed.phase, listed.label]))]
        parts += [f"{key} {n}" for key in ("block", "repeat") if (n := trial.labels.get(key))]
        for noun, names in shown.items():
            if quoted := [f"“{name}”" for name in names if name]:
                heading = f"{noun}s" if len(quoted) > 1 else noun
                parts.append(" ".join([heading, *quoted]))
        if recall:
            parts.append(f"recall among {len(listed.objects)} objects")
        return ", ".join(parts)

    def names(self, trial: Trial, model: Model) -> list[Named]:
        items, on_screen = trial.detail.items, trial.detail.listed.objects
        # A table may give two objects the same features, so those of this trial come first.
        objects = sorted(items.objects, key=lambda name: name not in on_screen)
        return [
            *(
                Named("word", w, coordinates({"word": site}, model))
                for w, site in items.words.items()
            ),
            *(Named("object", name, coordinates(items.objects[name], model)) for name in objects),
        ]

    def maps(self, trial: Trial, simulation: Simulation) -> dict[str, Matrix]:
        items, model = trial.detail.items, simulation.model
        if not (items.words and items.objects):
            return {}
        traces = {name: simulation[name] for name in binding_nodes(model, "trace")}
        matrix, right = binding(items, traces, model), is_referent(items)
        return {"Learned word-object trace": matrix._replace(marks=right, marked="right pair")}
