"""The `looking` paradigm: objects on a screen, spoken words, and where the model looks."""

import re
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from dftgraph_wolves.arranging import arrange, in_natural_order
from dftgraph_wolves.design import Design, Listed, Phase
from dftgraph_wolves.items import (
    Items,
    binding,
    binding_nodes,
    draw_items,
    starting_traces,
)
from dftgraph_wolves.listing import conditions_of, lister, misspelt_names
from dftgraph_wolves.looks import (
    MEASURES,
    Chosen,
    Counted,
    Looked,
    Naming,
    over_trials,
    runs,
    smooth,
)
from dftgraph_wolves.narrator import LookingNarrator
from dftgraph_wolves.order import Order
from dftgraph_wolves.places import check_places, places_of, with_look_nodes
from dftgraph_wolves.quantities import SHARE, quantity_of
from dftgraph_wolves.recall import recall_nodes, recalled, with_recall_nodes
from scipy.special import expit

from dftgraph import Event, InputError, Model
from dftgraph.extending import (
    locate,
    mean,
    spelling,
    unknown,
    validate,
)
from dftgraph.nodes import Array
from dftgraph.study import (
    PARADIGMS,
    Blocks,
    Context,
    Curves,
    Paradigm,
    Quantity,
    Recorded,
    Scores,
    Split,
    Trial,
    Trials,
    Trigger,
)

# A learner without a gaze answers each trial with a course of this name, which holds its chance of
# choosing each of the trial's objects.
CHOICE = "choice"


class Shown(NamedTuple):
    """The `detail` of a trial."""

    listed: Listed
    items: Items
    phase: Phase  # with the trial's own positions and times
    repeat: int  # of its phase, from 1
    known: Mapping[str, float]  # the words that are known from the start, and how well
    teaches: bool  # whether a baseline learns from it, which it does unless the phase is a test
    taught: Sequence[str]  # the objects of all the trials that it learns from, and the known ones

    @property
    def objects(self) -> list[str]:
        """Those on display from the first position on, or those on offer for recall."""
        return [name for name in self.listed.objects if name]

    @property
    def said(self) -> list[tuple[str, tuple[float, float]]]:
        """Each word with its span in ms. A single word is said in every span."""
        words, spans = list(self.listed.words), self.phase.words_ms
        return list(zip(words * (len(spans) if len(words) == 1 else 1), spans, strict=False))


@PARADIGMS.register("looking")
class Looking(Paradigm):
    narrator = LookingNarrator()

    @classmethod
    def conditions(cls, design: Any, context: Context) -> Mapping[str, Mapping[str, Any]]:
        return conditions_of(validate(Design, design, "design", context.at), context)

    @classmethod
    def equip(cls, design: Any, model: Model) -> Model:
        parsed = validate(Design, design, "design")
        if any(phase.recall for phase in parsed.phases.values()):
            model = with_recall_nodes(model)
        return with_look_nodes(model, parsed) if "space" in model.dimensions else model

    def __init__(self, design: Any, context: Context) -> None:
        self.design = validate(Design, design, "design", context.at)
        self.model, self.phases = context.model, self.design.phases
        self.at = locate(design, "trials")
        self.notices = misspelt_names(self.design, context)
        # As written, so that a bad value is reported at its line.
        self.changes = {name: design["phases"][name].get("set", {}) for name in self.phases}
        for name in ("space", "word"):
            if name not in self.model.dimensions:
                raise InputError(
                    f"a looking study needs a model with a {name!r} dimension", self.at
                )
        self.places, self.written = places_of(self.design, self.model), design
        for index, (name, phase) in enumerate(self.phases.items()):
            if phase.restore and phase.restore not in (earlier := list(self.phases)[:index]):
                problem = unknown("earlier phase", phase.restore, earlier)
                raise InputError(problem, locate(design, "phases", name, "restore"))
            if phase.until and _blocks(phase).limits:
                phase.until.require_shares(locate(design, "phases", name, "until"))
            at = locate(design, "phases", name, "positions")
            for positions in (layout.positions for layout in phase.layouts):
                for position in positions:
                    if position not in self.places:
                        raise InputError(unknown("position", position, self.places), at)
                    if f"look.{position}" not in self.model.nodes:
                        raise InputError(f"the model has no node look.{position} to read looks", at)
                places = {position: self.places[position] for position in positions}
                check_places(self.model, places, locate(design, "places") or at)
            if phase.recall and not recall_nodes(self.model):
                problem = "recall needs a field that binds the word to a feature of the objects"
                raise InputError(problem, locate(design, "phases", name, "recall"))
            for measure in phase.score:
                MEASURES.find(measure, locate(design, "phases", name, "score"))
        looks = [f"look.{p}" for layout in self.design.layouts for p in layout.positions]
        self.keeps_values = any(phase.graded or phase.one_look for phase in self.phases.values())
        self.follow = dict.fromkeys(looks, "value" if self.keeps_values else "active")
        # One steepness for all, or a shallow node's resting output would beat the others'.
        self.beta = max((getattr(self.model.nodes[name], "beta", 1) for name in looks), default=1)
        self.traces = tuple(binding_nodes(self.model, "trace"))
        self.recall_nodes = recall_nodes(self.model)
        self.list_trials = lister(self.design, design, context)

    def trials(self, random: np.random.Generator) -> Trials:
        for_list, for_items, *for_phases = random.spawn(2 + len(self.phases))
        listed = self.list_trials(for_list)
        for each in listed:
            if each.phase not in self.phases:
                raise InputError(unknown("phase", each.phase, self.phases), self.at)
        items = draw_items(listed, self.design, self.model, for_items, self.at)
        trials = self._run(listed, items, for_phases)
        return trials if any(phase.until for phase in self.phases.values()) else list(trials)

    def _run(
        self, listed: list[Listed], items: Items, streams: list[np.random.Generator]
    ) -> Generator[Trial, Recorded, None]:
        states = starting_traces(items, known := self._known(items), self.model)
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
        order = Order(listed, self.phases)
        for (name, phase), stream in zip(self.phases.items(), streams, strict=True):
            blocks = _blocks(phase)
            for repeat in blocks:
                ordered = order.draw(name, repeat, stream.spawn(1)[0])
                arranged = arrange(ordered, listed, phase, stream)
                for number, each in enumerate(arranged, 1):
                    layout = phase.sized(each.size()).timed_for(each)
                    shown = Shown(each, items, layout, repeat, known, name not in tests, taught)
                    trial = self._trial(shown, states)
                    if number == len(arranged) and (phase.until or repeat == phase.repeat):
                        kept = tuple(restored & {name})
                        snapshots = trial.snapshots + self.traces
                        trial = replace(trial, snapshots=snapshots, remember=kept)
                    recorded, states = (yield trial), {}
                    if phase.until:
                        blocks.values.append(self._criterion_value(self._looked(recorded)))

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

    def _criterion_value(self, looked: Looked) -> float:
        name, row = looked.trial.phase, _results(looked)
        criterion = self.phases[name].until
        assert criterion
        without_gaze = isinstance(looked, Chosen) and not self.phases[name].recall
        if criterion.measure not in row and not without_gaze:
            problem = unknown("column of trials.csv", criterion.measure, row)
            raise InputError(problem, locate(self.written, "phases", name, "until"))
        return row.get(criterion.measure, np.nan)

    def _trial(self, shown: Shown, states: dict[str, Array]) -> Trial:
        listed, items, phase, repeat, *_ = shown

        def event(
            stimulus: str, span: tuple[float, float], sites: dict[str, Any], **more: float
        ) -> Event:
            dims = {name: self.model.dimensions[name].stated for name in sites}
            place = {d: dims[d].start + dims[d].spacing * site for d, site in sites.items()}
            return Event(stimulus, span[0], span[1] - span[0], place | more, at=self.at)

        placed = _placed(listed, phase)
        events = [
            event("object", phase.display, items.objects[name], space=self.places[position])
            for position, name in placed.items()
        ]
        for word, span in shown.said:
            events.append(event("word", span, {"word": items.words[word]}))
        labels = {
            "phase": listed.phase,
            "block": listed.block,
            "label": listed.label,
            "words": " | ".join(listed.words),
            "target": " | ".join(listed.targets),
        } | {f"object_{position}": name for position, name in placed.items()}
        labels |= {"repeat": repeat} if phase.repeat > 1 else {}
        labels |= {"teaches": 1} if listed.targets and shown.teaches else {}
        labels |= {"on_offer": " | ".join(shown.objects)} if phase.recall else {}
        away = None
        if phase.look_away_ms:
            looks = tuple(f"look.{position}" for position in placed or phase.positions)
            away = Trigger(node=looks, below=0, for_ms=phase.look_away_ms)
        return Trial(
            tuple(events),
            phase.duration_ms,
            reset="fields" if phase.reset else "none",
            snapshots=tuple(self.recall_nodes) if phase.recall else (),
            changes=self.changes[listed.phase],
            labels=labels,
            detail=shown,
            until=away,
            phases=(listed.phase,),
            restore=phase.restore,
            states=states,
        )

    def score(self, recorded: list[Recorded]) -> Scores:
        looked = list(map(self._looked, recorded))
        scores = Scores({}, [_results(each) for each in looked])
        if gazing := [each for each in recorded if CHOICE not in each.courses]:
            scores.tables["looks"] = _looks(looked)
        else:
            scores.notes.append(
                "this learner has no gaze, so looking is undefined. A score is its chance of "
                "choosing the target"
            )
        if lost := [name for name in self.follow if any(name not in r.courses for r in gazing)]:
            scores.notes.append(
                f"the model has no {', '.join(lost)}, so each trial with an object there "
                "counts as one with no look"
            )
        for name, phase in self.phases.items():
            if not (own := [each for each in looked if each.trial.phase == name]):
                continue
            shown = [
                each.trial.detail for each in recorded if each.trial.detail.listed.phase == name
            ]
            self._measure(name, own, {}, scores)
            for level, part in _parts(phase.by, own, shown).items():
                self._measure(name, part, {str(phase.by): level}, scores)
            for label, span in phase.windows_ms.items():
                window = slice(*map(self.model.steps_in, span))
                part = [replace(each, window=window) for each in own]
                self._measure(name, part, {"window": label}, scores)
            if phase.until:
                values = list(map(self._criterion_value, own))
                _blocks(phase).score(scores, name, [(shown[-1].repeat, values)])
            if phase.each_word and (untested := _words_without_referent(shown[0].items)):
                lacking = "words without a test row or an object of their own name"
                scores.notes.append(f"{lacking} are not tested: {untested}")
            if phase.recall or not gazing:
                continue
            scores.measures[f"{name}_no_look_trials"] = sum(not each.any_look for each in own)
            scores.quantities[f"{name}_no_look_trials"] = Quantity("trials")
            scores.figures[f"Looking during a {name} trial"] = _course(own, phase)
            if not any(each.any_look for each in own):
                scores.notes.append(
                    f"participants who never looked in {name} count as undefined, not as wrong"
                )
        self._score_binding(recorded, scores)
        return scores

    def _measure(
        self, name: str, trials: list[Looked], levels: dict[str, Any], scores: Scores
    ) -> None:
        """Take the measures of a phase from these of its trials."""
        uses = Counter(measure for phase in self.phases.values() for measure in phase.score)
        seconds = over_trials([each.seconds(each.steps.sum()) for each in trials])
        if not self.phases[name].recall:
            _add(scores, Split(f"{name}_looking_time", levels), seconds)
            scores.quantities[f"{name}_looking_time"] = Quantity("seconds")
        for measure in self.phases[name].score:
            prefix = f"{name}_" if uses[measure] > 1 else ""
            for key, value in MEASURES[measure](trials).items():
                _add(scores, split := _split(prefix + key, levels), value)
                if split.measure not in scores.quantities:
                    own = split.measure.removeprefix(prefix)
                    scores.quantities[split.measure] = quantity_of(own, trials)

    def _looked(self, recorded: Recorded) -> Looked:
        detail, steps_in = recorded.trial.detail, self.model.steps_in
        phase, lasted = detail.phase, recorded.steps(self.model)
        shown, placed = (
            replace(detail.listed, objects=detail.objects),
            _placed(detail.listed, phase),
        )
        namings = self._namings(detail, lasted)
        if CHOICE in recorded.courses:
            return replace(Chosen.of(shown, recorded.courses[CHOICE]), namings=namings)
        if phase.recall:
            kept = {f: recorded.snapshots.get(node) for node, f in self.recall_nodes.items()}
            return Chosen.of(shown, recalled(detail.objects, detail.items, kept, self.model))
        # A look counts for an object from the step at which it appears, even if it began earlier.
        scored = slice(steps_in(phase.display[0]), lasted)
        looks = np.zeros((len(placed), recorded.trial.steps(self.model)), bool)
        outputs = np.zeros(looks.shape)
        nodes = [f"look.{position}" for position in placed]
        # With one side unread, looks to the other would pass for a choice.
        if all(node in recorded.courses for node in nodes):
            courses = [recorded.courses[node][scored] for node in nodes]
            for row, course in enumerate(courses):
                counted = course >= np.max(courses, axis=0) if phase.one_look else True
                on = self._on(course) & counted
                looks[row, scored] = smooth(on, steps_in(phase.smooth_ms)) & counted
                if phase.graded:
                    outputs[row, scored] = counted * expit(self.beta * course.astype(float))
        window = slice(*map(steps_in, phase.window))
        graded = outputs[:, window].sum(axis=1) if phase.graded else None
        return Looked(shown, list(placed), looks, window, self.model.ms_per_step, graded, namings)

    def _namings(self, shown: Shown, lasted: int) -> list[Naming]:
        """The words that had begun when the trial ended, after `lasted` steps."""
        steps, (start, end) = self.model.steps_in, shown.phase.after_word_ms
        delay, length = steps(start), steps(end - start)
        firsts = [(w, steps(span[0]) + delay) for w, span in shown.said if steps(span[0]) < lasted]
        return [Naming(w, slice(k, k + length), shown.items.meanings[w]) for w, k in firsts]

    def _on(self, course: Array) -> Array:
        """Whether a look node is on, from its activation or from the bit that was kept of it."""
        return course >= 0 if self.keeps_values else course

    def _score_binding(self, recorded: list[Recorded], scores: Scores) -> None:
        """From the traces as they stand before the last phase, or at the end of the only one."""
        ends = list({r.trial.labels["phase"]: r for r in recorded if r.trial.snapshots}.values())
        if not ends or not (items := ends[0].trial.detail.items).words:
            return
        end = ends[-2:][0]
        traces = {name: kept for name, kept in end.snapshots.items() if name in self.traces}
        matrix = binding(items, traces, self.model)
        own = np.array(
            [[o in items.meanings[w] for o in matrix.columns] for w in matrix.rows], bool
        )
        others = ~own & own.any(axis=1, keepdims=True)
        scores.measures["trace_own_object"] = mean(matrix.values[own])
        scores.measures["trace_other_objects"] = mean(matrix.values[others])
        if CHOICE not in end.courses:
            for measure in ("trace_own_object", "trace_other_objects"):
                scores.quantities[measure] = Quantity("trace")
            marked = matrix._replace(quantity="trace", marks=own, marked="the word's own object")
            scores.figures[f"Word-object trace after {end.trial.labels['phase']}"] = marked


def _placed(listed: Listed, phase: Phase) -> dict[str, str]:
    """The object at each position that has one."""
    if phase.recall:
        return {}
    return {p: name for p, name in zip(phase.positions, listed.objects, strict=True) if name}


def _words_without_referent(items: Items) -> str:
    return ", ".join(word for word in items.words if not items.meanings[word])


def _add(scores: Scores, split: Split, value: float) -> None:
    scores.add(split, float(value), value.left_out if isinstance(value, Counted) else None)


def _split(name: str, levels: dict[str, Any]) -> Split:
    """A measure may count levels of its own, as `referent_proportion.occurrence=2` does."""
    own = re.fullmatch(r"(\w+)\.(\w+)=(\d+)", name)
    return Split(own[1], levels | {own[2]: int(own[3])}) if own else Split(name, levels)


def _parts(by: str | None, trials: list[Looked], shown: list[Shown]) -> dict[Any, list[Looked]]:
    """The trials of a phase by word, by number or by the number of the block. Repeats count on."""
    if by == "word":
        words = in_natural_order(word for each in trials for word in each.trial.words)
        return {word: _with_word(word, trials) for word in words}
    parts: dict[Any, list[Looked]] = {}
    for index, (looked, each) in enumerate(zip(trials, shown, strict=True)) if by else ():
        key = index if by == "trial" else (each.repeat, each.listed.block)
        parts.setdefault(key, []).append(looked)
    return dict(enumerate(parts.values(), 1))


def _with_word(word: str, trials: list[Looked]) -> list[Looked]:
    """The trials that have this word, without the namings of their other words."""
    return [
        replace(each, namings=[naming for naming in each.namings if naming.word == word])
        for each in trials
        if word in each.trial.words
    ]


def _blocks(phase: Phase) -> Blocks:
    is_share = phase.until and phase.until.measure in ("correct", "correct_argmax")
    return Blocks(phase.repeat, phase.until, limits=SHARE if is_share else None)


def _results(looked: Looked) -> dict[str, Any]:
    if isinstance(looked, Chosen):
        if not looked.trial.targets:
            return {}
        is_sure, correct = looked.chances.max() == 1, looked.majority()
        chosen = looked.trial.objects[looked.chances.argmax()] if is_sure else ""
        return {"correct": correct, "correct_argmax": correct, "chosen": chosen}
    times = zip(looked.positions, looked.steps.tolist(), strict=True)
    row: dict[str, Any] = {
        f"looking_{position}_s": looked.seconds(steps) for position, steps in times
    }
    row |= {"looking_s": looked.seconds(looked.steps.sum()), "fixations": len(looked.fixations)}
    if looked.trial.targets:
        row |= {
            "target_s": looked.seconds(looked.on_target),
            "distractor_s": looked.seconds(looked.on_foils),
            "correct": looked.majority(),
            "correct_argmax": looked.argmax(),
        }
    return row


def _looks(trials: list[Looked]) -> list[dict[str, Any]]:
    return [
        {
            "trial": number,
            "phase": looked.trial.phase,
            "start_ms": start * looked.ms_per_step,
            "end_ms": end * looked.ms_per_step,
            "position": looked.positions[index],
            "object": looked.trial.objects[index],
            "is_target": int(looked.is_target[index]) if looked.trial.targets else None,
        }
        for number, looked in enumerate(trials, 1)
        if not isinstance(looked, Chosen)
        for start, end, index in sorted(
            (*span, index) for index, on in enumerate(looked.looks) for span in runs(on)
        )
    ]


def _course(trials: list[Looked], phase: Phase) -> Curves:
    """Looks to an object over time: by its role if there are targets, or else by its position.

    A line has the same trials throughout. One that has ended has no look.
    """
    by_role = any(each.trial.targets for each in trials)
    longest = max(each.looks.shape[1] for each in trials)
    lines: dict[str, list[Array]] = {key: [] for key in ("a target", "a foil", *phase.positions)}
    for each in trials:
        looks = np.pad(each.looks, [(0, 0), (0, longest - each.looks.shape[1])])
        if not by_role:
            for position, on in zip(each.positions, looks, strict=True):
                lines.setdefault(position, []).append(on)
        elif each.trial.targets:
            lines["a target"] += list(looks[each.is_target])
            lines["a foil"] += list(looks[~each.is_target])
    means = {key: np.mean(own, axis=0) for key, own in lines.items() if own}
    ms = trials[0].ms_per_step
    return Curves("probability of looking", ms, means, phase.words_ms, "a word", limits=SHARE)
