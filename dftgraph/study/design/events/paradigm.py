"""From the `design` of an `events` study to each participant's trials, and to their scores."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from dftgraph.errors import InputError, unknown
from dftgraph.files.yaml import locate, validate
from dftgraph.measures.quantities import Curves, Split
from dftgraph.measures.rings import ring_of
from dftgraph.measures.statistics import mean_course
from dftgraph.model.parameters import references, substitute
from dftgraph.nodes import Array, Names
from dftgraph.study.design.criteria import Blocks
from dftgraph.study.design.events.kinds import make_trial
from dftgraph.study.design.events.measures import Measure, Scorer, is_reaction_time
from dftgraph.study.design.events.order import PhaseOrder, Place, Repeated
from dftgraph.study.design.events.quantities import position_along, quantity_of, unit_of
from dftgraph.study.design.factors import names_in
from dftgraph.study.design.paradigm import PARADIGMS, Context, Paradigm, Scores
from dftgraph.study.design.trials import Recorded, Trial, Trials

MAX_LINES = 8  # of a figure, up to which it shows the levels of factors apart
MAX_LEVELS = 1000  # at which one measure is scored apart

Sections = Annotated[dict[str, dict[str, Any]], Field(min_length=1)]
Cells = dict[tuple[Any, ...], list[float]]  # the values of a measure in each cell of the design


class EventsDesign(Repeated):
    """The design is itself a phase, which holds all the others."""

    trials: Sections
    """The kinds of trial."""
    phases: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    order: Names = ()
    """By default the outermost phases as they are listed, or else the kinds of trial."""
    shuffle: bool = False
    measures: Sections


class Planned(NamedTuple):
    """The `detail` of a trial."""

    scorers: dict[str, Scorer]  # by measure, with the values of its factors filled in
    cells: dict[str, tuple[Any, ...]]  # by measure, the levels that it does not collapse
    nodes: set[str]  # that those measures read
    line: str  # of a figure, to which its courses belong
    place: Place
    levels: dict[str, Any]  # of its factors, and its kind, phase and block


@PARADIGMS.register("events")
class Events(Paradigm):
    """The default paradigm, whose trials, phases and measures are all stated in the study file.

    Args:
        design: The `design` section, as the page Study files describes it.
        context: The model, the condition and the study's folder.
    """

    @classmethod
    def own_names(cls, design: Any) -> set[str]:
        sections = [design.get(key) for key in ("trials", "phases")]
        parts = [part for each in sections if isinstance(each, dict) for part in each.values()]
        return {
            n for p in [design, *parts] if isinstance(p, dict) for n in names_in(p.get("factors"))
        }

    def __init__(self, design: Any, context: Context) -> None:
        validate(EventsDesign, design, "design", context.at)
        self.written, self.model, self.order = design, context.model, PhaseOrder(design)
        self.known = [name for name in self.order.written if name]
        self.restored = {str(kind.get("restore")) for kind in design["trials"].values()}
        self.places = {_key(place): place for place in self.order.places()}
        self.planned = {key: self._plan(place, context) for key, place in self.places.items()}
        self.measures = {name: self._any_use_of(name) for name in design["measures"]}
        self.follow = {
            m.node: "value" for m in self.measures.values() if m.node and not m.reads_field
        }
        self.trial_rings = {name: m.trial_ring(self.model) for name, m in self.measures.items()}
        self.rings = {
            name: ring
            for name, ring in self.trial_rings.items()
            if ring and self.measures[name].across != "sd"
        }
        self.quantities = {name: quantity_of(m, self.model) for name, m in self.measures.items()}
        self.criteria = {name: p.until for name, p in self.order.phases.items() if p.until}
        self._check_factors_and_criteria()
        self.ranks = {
            factor: self._ranks(factor) for m in self.measures.values() for factor in m.by
        }
        self.lines = list({trial.detail.line: None for trial in self.planned.values()})
        # A threshold time has no course. Its mean would rise only as slower trials join in.
        drawn = [node for node in self.follow if not is_reaction_time(node, self.model)]
        self.curves = {node: self._empty_curves(node) for node in drawn}
        # Where nothing is left to chance or to the learner, all participants share one list.
        self.fixed: list[Trial] | None = None
        if not self.criteria and not any(phase.shuffle for phase in self.order.phases.values()):
            self.fixed = list(self.trials(np.random.default_rng(0)))

    def _plan(self, place: Place, context: Context) -> Trial:
        name, kinds = place.within[-1], self.written["trials"]
        at = locate(kinds, name)
        trial = make_trial(name, substitute(kinds[name], place.values, at), context, at)
        if trial.restore and trial.restore not in self.known:
            problem = unknown("trial or phase", trial.restore, self.known)
            raise InputError(problem, locate(kinds, name, "restore"))
        measures: dict[str, Measure] = {}
        for title, written in self.written["measures"].items():
            chosen = written.get("trials") or place.within[-1]
            chosen = list(map(str, chosen if isinstance(chosen, list) else [chosen]))
            if wrong := set(chosen).difference(self.known):
                name_given = min(wrong)
                problem = unknown("trial or phase", name_given, self.known)
                raise InputError(problem, locate(written, "trials"))
            if not set(chosen).isdisjoint(place.within):
                if missing := references(written) - place.values.keys():
                    raise InputError(
                        f"the trial {name!r} has no ${min(missing)}. Say with `trials` which "
                        "kinds of trial this measure scores.",
                        locate(written),
                    )
                filled = substitute(written, place.values)
                measures[title] = validate(Measure, filled, f"measure {title!r}")
                measures[title].check(self.model, trial.duration_ms, filled)
        levels = {"kind": name, "phase": place.within[-2], **place.levels}
        scorers = {title: Scorer(measure, self.model) for title, measure in measures.items()}
        cells = {
            title: tuple(level for key, level in levels.items() if key not in measure.collapse)
            for title, measure in measures.items()
        }
        nodes = {measure.node for measure in measures.values()}
        return replace(
            trial,
            snapshots=tuple({m.node: None for m in measures.values() if m.reads_field}),
            phases=place.within[1:],
            remember=tuple(name for name in place.within[1:] if name in self.restored),
            detail=Planned(scorers, cells, nodes, self._line(place), place, levels),
        )

    def _any_use_of(self, name: str) -> Measure:
        """The measure as one trial has it. Only its numbers may differ in the others."""
        uses = [t.detail for t in self.planned.values() if name in t.detail.scorers]
        written = self.written["measures"][name]
        for key in ("node", "take", "along", "across", "by", "collapse", "unit", "chance"):
            if references(written.get(key)):
                problem = f"`{key}` cannot follow a factor. State a measure for each level."
                raise InputError(problem, locate(written, key))
        measure: Measure = uses[0].scorers[name].measure
        for place in (use.place for use in uses):
            known = [*place.levels, "kind", "phase", "block", "trial"]
            if wrong := set(measure.by).difference(known):
                factor = min(wrong)
                problem = f"the trial {place.within[-1]!r} has {unknown('factor', factor, known)}"
                raise InputError(problem, locate(written, "by"))
        known = ["kind", "phase", *(factor for use in uses for factor in use.place.levels)]
        if wrong := set(measure.collapse).difference(known):
            factor = min(wrong)
            raise InputError(unknown("factor", factor, known), locate(written, "collapse"))
        return measure

    def _check_factors_and_criteria(self) -> None:
        used = references(self.written)
        for written in self.order.written.values():
            if wrong := names_in(written.get("factors")) - used:
                name = min(wrong)
                problem = f"nothing uses the factor's value {name!r}, as ${name}"
                raise InputError(problem, locate(written, "factors", name))
        for name, criterion in self.criteria.items():
            at = locate(self.written, "phases", name, "until")
            inside = {
                m for t in self.planned.values() if name in t.phases for m in t.detail.scorers
            }
            if criterion.measure not in inside:
                raise InputError(
                    f"{name!r} has {unknown('measure', criterion.measure, inside)}", at
                )
            if problem := criterion.problem(self.trial_rings[criterion.measure]):
                raise InputError(problem, at)
            if self.quantities[criterion.measure].is_share:
                criterion.require_shares(at)
            if self.order.phases[name].repeat < 2:
                raise InputError(
                    "with `until`, say by `repeat` how many blocks there are at most", at
                )

    def trials(self, random: np.random.Generator) -> Trials:
        if self.fixed is not None:
            return self.fixed
        trials = self.order.run(random, self._trial_at, self._values, self._blocks)
        return trials if self.criteria else list(trials)

    def _trial_at(self, place: Place) -> Trial:
        """A trial's block is that of the innermost phase that repeats."""
        trial, phases = self.planned[_key(place)], self.order.phases
        blocks = zip(place.within, place.blocks, strict=False)
        repeating = [block for name, block in blocks if phases[name].repeat > 1]
        where = {"kind": place.within[-1], "phase": place.within[-2], "block": [1, *repeating][-1]}
        detail = trial.detail._replace(place=place, levels=where | dict(place.levels))
        if len(phases) == 1 and not repeating:
            where = {"kind": where["kind"]}
        return replace(trial, labels=where | dict(place.levels), detail=detail)

    def _values(self, name: str, recorded: list[Recorded]) -> list[float]:
        """The measure's number on each of these trials that it scores."""
        return [
            scorer.of(each) for each in recorded if (scorer := each.trial.detail.scorers.get(name))
        ]

    def _blocks(self, name: str) -> Blocks:
        phase = self.order.phases[name]
        if not phase.until:
            return Blocks(phase.repeat)
        measure = phase.until.measure
        ring, limits = self.trial_rings[measure], self.quantities[measure].limits
        return Blocks(phase.repeat, phase.until, ring, limits)

    def score(self, recorded: list[Recorded]) -> Scores:
        scores = Scores({}, [{} for _ in recorded], quantities=dict(self.quantities))
        for name, measure in self.measures.items():
            own = [k for k, each in enumerate(recorded) if name in each.trial.detail.scorers]
            scored = [recorded[k] for k in own]
            values = self._values(name, scored)
            for k, value in zip(own, values, strict=True):
                scores.trials[k][name] = value
            for split, cells in self._splits(name, scored, values):
                combined = measure.combine(cells, self.trial_rings[name])
                scores.add(split, combined, [math.isnan(v) for cell in cells for v in cell])
                if measure.across == "sd" and max(map(len, cells), default=0) == 1:
                    scores.notes.append(
                        f"{name} is an SD, which is undefined where no cell of the design has two "
                        "trials. Repeat them, or name the factors to ignore under `collapse`"
                    )
            node = measure.node
            lacking = [node not in each.courses and node not in each.snapshots for each in scored]
            if node and any(lacking):
                scores.notes.append(
                    f"the model has no {node}, so {name} is undefined"
                    if all(lacking)
                    else f"the model has no {node} in some trials, so {name} leaves them out"
                )
        for node in self.curves:
            if (curves := self._courses(node, recorded)).lines:
                scores.figures[f"{node} during a trial"] = curves
        for name, criterion in self.criteria.items():
            runs = [(n, self._values(criterion.measure, run)) for n, run in _runs(name, recorded)]
            self._blocks(name).score(scores, name, runs)
        return scores

    def _splits(
        self, name: str, scored: list[Recorded], values: list[float]
    ) -> Iterator[tuple[Split, list[list[float]]]]:
        """A measure over all trials, and then at each level, with its values in each cell."""
        by = self.measures[name].by
        whole: Cells = defaultdict(list)
        parts: dict[tuple[Any, ...], Cells] = defaultdict(lambda: defaultdict(list))
        for number, (each, value) in enumerate(zip(scored, values, strict=True), 1):
            planned = each.trial.detail
            level: tuple[Any, ...] = ()
            if by:
                level = tuple([number if key == "trial" else planned.levels[key] for key in by])
                parts[level][planned.cells[name]].append(value)
            whole[planned.cells[name], level].append(value)
        if len(parts) > MAX_LEVELS:
            problem = f"{name!r} would be scored at more than the limit of {MAX_LEVELS:,} levels"
            raise InputError(problem, locate(self.written, "measures", name, "by"))
        yield Split(name, {}), list(whole.values())
        for level in sorted(parts, key=partial(self._rank, by)):
            yield Split(name, dict(zip(by, level, strict=True))), list(parts[level].values())

    def _ranks(self, factor: str) -> dict[Any, int]:
        """The order of a factor's levels in the file."""
        crossed = [c.levels for combinations in self.order.crossed.values() for c in combinations]
        listed = [each[factor] for each in crossed if factor in each] or ["", *self.known]
        return {level: rank for rank, level in enumerate(dict.fromkeys(listed))}

    def _rank(self, by: tuple[str, ...], levels: tuple[Any, ...]) -> list[Any]:
        """A sort key that does not depend on how trials were shuffled."""
        return [self.ranks[key].get(level, level) for key, level in zip(by, levels, strict=True)]

    def _line(self, place: Place) -> str:
        levels = place.levels.items() if len(self.places) <= MAX_LINES else ()
        return ", ".join([place.within[-1], *(f"{key} {v}" for key, v in levels)])

    def _empty_curves(self, node: str) -> Curves:
        return Curves(
            f"{node} ({unit_of(node, self.model)})",
            self.model.ms_per_step,
            lines={},
            ring=ring_of(self.model, node),
            show_mean=not position_along(node, self.model),
        )

    def _courses(self, node: str, recorded: list[Recorded]) -> Curves:
        """The course of a node in each kind of trial that measures it, in the order of the file."""
        courses: dict[str, list[Array]] = {line: [] for line in self.lines}
        for each in recorded:
            if node in each.courses and node in each.trial.detail.nodes:
                courses[each.trial.detail.line].append(each.courses[node])
        trials, empty = {line: own for line, own in courses.items() if own}, self.curves[node]
        lines = {line: mean_course(own, empty.ring) for line, own in trials.items()}
        return empty._replace(lines=lines, trials=trials)


def _key(place: Place) -> tuple[Any, ...]:
    return place.within, *place.levels.values()


def _runs(phase: str, recorded: list[Recorded]) -> list[tuple[int, list[Recorded]]]:
    """The number of blocks, and the trials, of each time that a phase ran."""
    runs: dict[tuple[Any, ...], tuple[int, list[Recorded]]] = {}
    for each in recorded:
        place = each.trial.detail.place
        if phase in place.within:
            depth = place.within.index(phase)
            run = place.parts[:depth], place.blocks[:depth]
            _, trials = runs.get(run, (0, []))
            trials.append(each)
            runs[run] = place.blocks[depth], trials
    return list(runs.values())
