"""The `looking` paradigm: objects on a screen, spoken words, and where the model looks."""

from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from dftgraph_wolves.arrangement import arrange
from dftgraph_wolves.checks import check_design
from dftgraph_wolves.design import Listed, LookingDesign
from dftgraph_wolves.items import Items, binding_nodes, coordinates, draw_items, starting_traces
from dftgraph_wolves.narrator import LookingNarrator
from dftgraph_wolves.order import TrialOrder
from dftgraph_wolves.places import places_of, with_look_nodes
from dftgraph_wolves.recall import recall_nodes, with_recall_nodes
from dftgraph_wolves.scores import LookingScorer
from dftgraph_wolves.shown import Shown, placed_objects
from dftgraph_wolves.trial_lists import conditions_of, lister, misspelt_names

from dftgraph import Event, InputError, Model
from dftgraph.extending import (
    PARADIGMS,
    Array,
    Context,
    Paradigm,
    Recorded,
    Scores,
    Trial,
    Trials,
    Trigger,
    locate,
    spelling,
    unknown,
    validate,
)


@PARADIGMS.register("looking")
class Looking(Paradigm):
    options: ClassVar = {"lapses": 0}  # as a share of the trials
    narrator = LookingNarrator()

    @classmethod
    def conditions(cls, design: Any, context: Context) -> Mapping[str, Mapping[str, Any]]:
        return conditions_of(validate(LookingDesign, design, "design", context.at), context)

    @classmethod
    def equip(cls, design: Any, model: Model) -> Model:
        parsed = validate(LookingDesign, design, "design")
        if any(phase.recall for phase in parsed.phases.values()):
            model = with_recall_nodes(model)
        return with_look_nodes(model, parsed) if "space" in model.dimensions else model

    def __init__(self, design: Any, context: Context) -> None:
        self.design = validate(LookingDesign, design, "design", context.at)
        self.model, self.phases = context.model, self.design.phases
        self.at = locate(design, "trials")
        self.lapses = context.options.get("lapses", 0)
        if type(self.lapses) not in (int, float) or not 0 <= self.lapses <= 1:
            raise InputError("lapses is a share of the trials, from 0 to 1", context.at)
        self.notices = misspelt_names(self.design, context)
        # As written, so that a bad value is reported at its line.
        self.changes = {name: design["phases"][name].get("set", {}) for name in self.phases}
        check_design(self.design, design, self.model)
        self.places, self.written = places_of(self.design, self.model), design
        self.scorer = LookingScorer(self.design, design, self.model)
        self.follow = self.scorer.reader.follow
        self.traces = tuple(binding_nodes(self.model, "trace"))
        self.list_trials = lister(self.design, design, context)

    def trials(self, random: np.random.Generator) -> Trials:
        for_list, for_items, *for_phases, for_lapses = random.spawn(3 + len(self.phases))
        listed = self.list_trials(for_list)
        for each in listed:
            if each.phase not in self.phases:
                raise InputError(unknown("phase", each.phase, self.phases), self.at)
        items = draw_items(listed, self.design, self.model, for_items, self.at)
        trials = self._sequence(listed, items, for_phases, for_lapses)
        return trials if any(phase.until for phase in self.phases.values()) else list(trials)

    def score(self, recorded: list[Recorded]) -> Scores:
        return self.scorer.score(recorded)

    def _sequence(
        self,
        listed: list[Listed],
        items: Items,
        streams: list[np.random.Generator],
        for_lapses: np.random.Generator,
    ) -> Generator[Trial, Recorded, None]:
        known = self._known(items)
        states = starting_traces(items, known, self.model)
        restored = {phase.restore for phase in self.phases.values()}
        tests = {
            each.phase
            for each in listed
            if each.targets
            and self.phases[each.phase].score
            and not self.phases[each.phase].teaches
        }
        met = {name for each in listed if each.phase not in tests for name in each.objects}
        met = met.union(*(items.meanings[word] for word in known))
        taught = [name for name in items.objects if name in met]
        order = TrialOrder(listed, self.phases)
        for (name, phase), stream in zip(self.phases.items(), streams, strict=True):
            blocks = phase.blocks()
            for repeat in blocks:
                ordered = order.draw(name, repeat, stream.spawn(1)[0])
                arranged = arrange(ordered, listed, phase, stream)
                for number, each in enumerate(arranged, 1):
                    layout = phase.sized(each.size()).timed_for(each)
                    heard = each.lapsed() if for_lapses.random() < self.lapses else each
                    shown = Shown(heard, items, layout, repeat, known, name not in tests, taught)
                    trial = self._trial(shown, states)
                    if number == len(arranged) and (phase.until or repeat == phase.repeat):
                        kept = tuple(restored & {name})
                        snapshots = trial.snapshots + self.traces
                        trial = replace(trial, snapshots=snapshots, remember=kept)
                    recorded, states = (yield trial), {}
                    if phase.until:
                        looked = self.scorer.reader.read(recorded)
                        blocks.values.append(self.scorer.criterion_value(looked))

    def _known(self, items: Items) -> dict[str, float]:
        known = {}
        for written, strength in self.design.known.items():
            word, at = spelling(written, items.words), locate(self.written, "known", written)
            if not word:
                raise InputError(unknown("word", written, items.words), at)
            if not items.meanings[word] or not self.traces:
                raise InputError(
                    f"{word!r} has no referent, or the model no trace to know it by", at
                )
            known[word] = strength
        return known

    def _trial(self, shown: Shown, states: dict[str, Array]) -> Trial:
        listed, items, phase = shown.listed, shown.items, shown.phase

        def event(
            stimulus: str, span: tuple[float, float], sites: dict[str, Any], **more: float
        ) -> Event:
            position = coordinates(sites, self.model) | more
            return Event(stimulus, span[0], span[1] - span[0], position, at=self.at)

        placed = placed_objects(shown)
        events = [
            event("object", phase.display, items.objects[name], space=self.places[position])
            for position, name in placed.items()
        ]
        for word, span in shown.said:
            events.append(event("word", span, {"word": items.words[word]}))
        lapse = {"lapse": int(bool(listed.unheard))} if self.lapses else {}
        away = None
        if phase.look_away_ms:
            looks = tuple(f"look.{position}" for position in placed or phase.positions)
            away = Trigger(node=looks, below=0, for_ms=phase.look_away_ms)
        return Trial(
            tuple(events),
            phase.duration_ms,
            reset="fields" if phase.reset else "none",
            snapshots=tuple(recall_nodes(self.model)) if phase.recall else (),
            changes=self.changes[listed.phase],
            labels=_labels(shown) | lapse,
            detail=shown,
            until=away,
            phases=(listed.phase,),
            restore=phase.restore,
            states=states,
        )


def _labels(shown: Shown) -> dict[str, Any]:
    """The columns of trials.csv that say what was shown."""
    listed = shown.listed
    labels: dict[str, Any] = {
        "phase": listed.phase,
        "block": listed.block,
        "label": listed.label,
        "words": " | ".join(listed.as_spoken().words),
        "target": " | ".join(listed.targets),
    }
    for position, name in placed_objects(shown).items():
        labels[f"object_{position}"] = name
    if shown.phase.repeat > 1:
        labels["repeat"] = shown.repeat
    if listed.targets and shown.teaches:
        labels["teaches"] = 1
    if shown.phase.recall:
        labels["on_offer"] = " | ".join(shown.objects)
    return labels
