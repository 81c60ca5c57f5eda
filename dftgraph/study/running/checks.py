"""Finding a study's mistakes before anything is simulated."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from dftgraph.errors import DftError, InputError, Notice, unknown
from dftgraph.files.yaml import locate
from dftgraph.measures.quantities import Quantity, Split, not_a_share
from dftgraph.model.changes import Change, locating_errors
from dftgraph.model.checks import require_stable
from dftgraph.model.events import checked_event
from dftgraph.model.lesions import lesioned
from dftgraph.simulation import Simulation
from dftgraph.study.design.trials import Trial, rebuild_trials
from dftgraph.study.running.notices import equal_conditions, notices_of
from dftgraph.study.running.scoring import rows_of, who_is
from dftgraph.study.running.summaries import conditions_at, fitted_values, measure_at
from dftgraph.study.setup.sections import group_label
from dftgraph.study.setup.study import Setup, Study

MAX_STEPS = 20_000_000  # of one participant


class DryRun(NamedTuple):
    """What is known of a study from scoring a participant who never responds."""

    measures: list[str]
    columns: set[str]  # of the tables that have rows for each participant
    notices: list[Notice]  # of what will happen otherwise than the user may expect
    splits: dict[str, Split]
    phases: set[str]
    quantities: dict[tuple[str, str], Quantity]  # by condition and measure, with all its levels


def dry_run(
    study: Study, participants: Sequence[int] = (1,), conditions: Collection[str] = ()
) -> DryRun:
    """Draw and score a participant of each condition without running it.

    The values of individual participants are tried only in the `conditions` that are to be run.
    """
    parts = []
    for condition, setup in study.setups.items():
        overrides = study.overrides(condition)
        own = [change for by, change in overrides if by in ("study", "condition")]
        later = [change for _, change in overrides[len(own) :]]
        try:
            parts.append(_play_through(study, setup, later))
        except DftError:
            locating_errors(later, partial(_dry_run_with, study, condition, own))
            raise
        if condition in conditions and (study.file.individuals or study.file.counterbalance):
            study.individuals[condition].require(participants)
            for number in participants[: len(study.counterbalanced)]:
                parts.append(_play_through(study, study.setup(condition, number), later))
    whole = combined(parts)
    whole.notices.extend(equal_conditions(study))
    _check_references(study, whole)
    _check_rings(study)
    _check_shares(study, {name for (_, name), each in whole.quantities.items() if each.is_share})
    return whole


def combined(parts: Sequence[DryRun]) -> DryRun:
    return DryRun(
        list({name: None for part in parts for name in part.measures}),
        {column for part in parts for column in part.columns},
        list({notice: None for part in parts for notice in part.notices}),
        {name: split for part in parts for name, split in part.splits.items()},
        {phase for part in parts for phase in part.phases},
        {key: quantity for part in parts for key, quantity in part.quantities.items()},
    )


def _dry_run_with(
    study: Study, condition: str, own: Sequence[Change], later: Sequence[Change]
) -> DryRun:
    """`own` are the study file's changes, and `later` those of a variant or the command line."""
    return _play_through(study, study.setup_with(condition, [*own, *later]), later)


def _play_through(study: Study, setup: Setup, later: Sequence[Change]) -> DryRun:
    try:
        recorded = rebuild_trials(setup.script(1, 0))
        trials = [each.trial for each in recorded]
        _check_trials(setup, trials)
        scores = setup.paradigm.score(recorded)
        who = who_is({}, setup.condition, 1, study.cells[setup.condition].levels)
        tables = rows_of(who, dict.fromkeys(["status", "group", "lesion"]), setup, recorded, scores)
    except InputError as error:
        error.at = error.at or locate(study.data, "design")
        raise
    columns = {column for rows in tables.values() for row in rows for column in row} - {"lesion"}
    notices = list(notices_of(study, setup, trials, {change.path for change in later}))
    phases = {phase for trial in trials for phase in trial.phases}
    quantities = {
        (setup.condition, name): scores.quantities.get(split.measure, Quantity())
        for name in scores.measures
        for split in [scores.splits.get(name, Split(name, {}))]
    }
    return DryRun(list(scores.measures), columns, notices, scores.splits, phases, quantities)


def _check_trials(setup: Setup, trials: list[Trial]) -> None:
    model, intact = setup.model, setup.intact
    if not trials:
        raise InputError(f"the condition {setup.condition!r} has no trials")
    durations = Counter(trial.duration_ms for trial in trials)
    if sum(model.steps_in(ms) * count for ms, count in durations.items()) > MAX_STEPS:
        raise InputError(f"a participant would run past the limit of {MAX_STEPS:,} steps")
    for changes in {repr(t.changes): t.changes for t in trials if t.changes}.values():
        changed = intact.set(changes)
        require_stable(changed.without(*intact.nodes.keys() - model.nodes.keys()))
        if (changed.ms_per_step, changed.dimensions) != (model.ms_per_step, model.dimensions):
            raise InputError("a trial cannot change the step or a dimension", locate(changes))
    for states in {id(t.states): t.states for t in trials if t.states}.values():
        simulation = Simulation(intact, engine="numpy")
        for name, values in states.items():
            try:
                simulation[name] = values
            except InputError as error:
                raise InputError(error.message, locate(states, name)) from None
    lesioned(model, setup.lesions)
    remembered: set[str] = set()
    for trial in trials:
        if trial.restore and trial.restore not in remembered:
            raise InputError(
                f"a trial restores the traces of {trial.restore!r} before that has run"
            )
        remembered.update(trial.remember)
    for trial in {(id(t.events), t.duration_ms): t for t in trials}.values():
        if not trial.steps(model):
            raise InputError(
                f"a trial is shorter than the model's step of {model.ms_per_step:g} ms"
            )
        for event in [*trial.events, *(reaction.event for reaction in trial.reactions)]:
            if checked_event(event, model).span(model.ms_per_step)[1] > trial.steps(model):
                problem = f"this event ends after its trial of {trial.duration_ms:g} ms"
                raise InputError(problem, event.at)


def _check_rings(study: Study) -> None:
    """Refuse what has no meaning for a position on a ring, or has one only there."""
    file = study.file
    rings = {name for setup in study.setups.values() for name in setup.paradigm.rings}
    if file.fit and file.fit.rule == "mean_error" and rings.intersection(file.fit.measures):
        problem = "mean_error divides by the human values, and one is a position on a ring."
        raise InputError(f"{problem} Use rmse.", locate(study.data, "fit"))
    for name, group in file.groups.items():
        low, high = group.min, group.max
        if low is not None and high is not None and low > high and group.measure not in rings:
            problem = f"the group {name!r} can hold nobody: its min is above its max"
            raise InputError(problem, locate(study.data, "groups", name))


def _check_shares(study: Study, shares: set[str]) -> None:
    """Refuse a percentage where the study compares it with a share."""
    file = study.file
    stated: list[tuple[str, float | None, tuple[Any, ...]]] = []
    earlier = file.published.values if file.published else ()
    for path, values in ((["human"], file.human), (["published", "values"], earlier)):
        for index, each in enumerate(values):
            stated += [(each.measure, number, (*path, index)) for number in (each.value, each.se)]
    for name, group in file.groups.items():
        stated += [(group.measure, bound, ("groups", name)) for bound in (group.min, group.max)]
    for measure, number, at in stated:
        if measure in shares and number is not None and not 0 <= number <= 1:
            raise InputError(not_a_share(measure, number), locate(study.data, *at))


def _check_references(study: Study, checked: DryRun) -> None:
    file, measures, conditions = study.file, checked.measures, study.conditions

    def require(kind: str, name: str, known: Collection[str], *path: Any) -> None:
        if name not in known:
            raise InputError(unknown(kind, name, known), locate(study.data, *path))

    labels = [*conditions, *(group_label(c, g) for c in conditions for g in file.groups)]
    if len(set(labels)) < len(labels):
        raise InputError("a group has the name of a condition", locate(study.data, "groups"))
    earlier = file.published.values if file.published else ()
    for path, values in ((["human"], file.human), (["published", "values"], earlier)):
        for index, value in enumerate(values):
            require("measure", value.measure, measures, *path, index)
            if "condition" not in value.model_fields_set and value.condition not in labels:
                problem = f"say which `condition` this value is for: {', '.join(labels)}"
                raise InputError(problem, locate(study.data, *path, index))
            require("condition", value.condition, labels, *path, index)
    for name, group in file.groups.items():
        require("measure", group.measure, measures, "groups", name)
    for phase in (phase for lesion in study.given.lesions for phase in lesion.during):
        if phase not in checked.phases:
            raise InputError(unknown("phase", phase, checked.phases))
    if file.record:
        study.setup().intact.select(*file.record.nodes, at=locate(study.data, "record", "nodes"))
    for index, contrast in enumerate(file.contrasts):
        at = "contrasts", index
        if contrast.measure:
            require("measure", contrast.measure, measures, *at)
        for level in contrast.within or ():
            require("measure", measure_at(contrast.measure, level, checked.splits), measures, *at)
        for name in contrast.between or ():
            require("condition", name, [name] if conditions_at(study, name) else conditions, *at)
        sides = [set(conditions_at(study, name)) for name in contrast.between or ()]
        if sides and sides[0] & sides[1]:
            problem = "both sides hold the same condition. Compare two levels of one factor."
            raise InputError(problem, locate(study.data, *at))
    if file.fit:
        human = {value.measure for value in file.human if value.condition in conditions}
        human |= {split.measure for name, split in checked.splits.items() if name in human}
        for measure in file.fit.measures:
            require("human value", measure, human, "fit")
        zeros = [value for value in fitted_values(study) if not value.value]
        if zeros and file.fit.rule == "mean_error":
            problem = "mean_error divides by the human values, and one is 0. Use rmse."
            raise InputError(problem, locate(study.data, "fit"))
