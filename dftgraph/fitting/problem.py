"""What is to be fitted, checked as far as it can be before anything is simulated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from pathlib import Path

from dftgraph.errors import DftError, InputError, Location, Notice, unknown
from dftgraph.files.yaml import Block, locate, validate
from dftgraph.fitting.parameters import Parameter, Space
from dftgraph.fitting.sections import FitFile
from dftgraph.fitting.simulator import listed_participants
from dftgraph.fitting.starting_values import full_turn, starting_point
from dftgraph.fitting.targets import Condition, Target, held_out, response_rates, targets_of
from dftgraph.model.changes import Change, as_block, changes_in
from dftgraph.nodes import Array
from dftgraph.results.folder import GIVEN_MODEL
from dftgraph.study import Study, load_study
from dftgraph.study.running.checks import dry_run
from dftgraph.study.running.notices import EQUAL_CONDITIONS, SHORTENED_TRIALS
from dftgraph.study.setup.human import with_human
from dftgraph.study.setup.sections import Fit

MAX_ESTIMATES = 60
FEWEST_IN_FRESH_RUN = 10
# On a linear scale, a search would hardly ever try the lower end of a wider range.
WIDEST_LINEAR = 100


@dataclass(frozen=True)
class FitProblem:
    file: FitFile
    studies: Mapping[str, Study]  # by name, with the fixed values set
    searched: Mapping[str, Study]  # the same on the grid of the search
    targets: Sequence[Target]
    space: Space
    start: Array  # the point nearest to the studies' own values
    start_is_exact: bool  # False if they lie beyond a range, or differ where the fit has one value
    participants: Mapping[str, Sequence[int]]  # in each condition of the fresh run of each study
    notices: Sequence[Notice]  # of what will happen otherwise than the user may expect

    @property
    def fitted(self) -> list[Target]:
        return [target for target in self.targets if target.role == "fitted"]


def conditions_of(targets: Sequence[Target]) -> list[Condition]:
    return list(dict.fromkeys(target.condition for target in targets))


def pose(data: Block, given: Sequence[Study] = (), may_choose_scales: bool = True) -> FitProblem:
    """The problem that the sections of a fit file state. `given` studies are loaded already."""
    file = validate(FitFile, data, "fit")
    if not file.free:
        raise InputError("name a parameter to fit, as in --free PATH=LOW:HIGH", locate(data))
    studies = _set_where_known(_studies(file, data, given), changes_in(data.get("set"), "--set"))
    if file.human:
        studies = _with_table(studies, beside(file.human, locate(data, "human")))
    if file.per_participant and not any(study.people for study in studies.values()):
        problem = "estimates for each participant need a table with a row for each trial as --human"
        raise InputError(problem, locate(data, "per_participant"))
    targets = _targets(file, data, studies)
    fitted = conditions_of([target for target in targets if target.role == "fitted"])
    space = Space([_parameter(path, file, data, studies, fitted) for path in file.free])
    if len(space.estimates) > MAX_ESTIMATES:
        problem = f"that makes {len(space.estimates)} estimates; the limit is {MAX_ESTIMATES}"
        raise InputError(problem, locate(data, "free"))
    if wrong := file.covariates.keys() - {
        each.rises_with or each.falls_with for each in file.free.values()
    }:
        name = min(wrong)
        problem = f"no free parameter rises or falls with {name!r}"
        raise InputError(problem, locate(data, "covariates", name))
    grid = [
        Change(f"{dim}.resolution", factor, locate(data, "resolution", dim) or Location(dim))
        for dim, factor in file.resolution.items()
    ]
    # A study with people would score them again at each point that changes an option of a measure.
    searched = _set_where_known({n: replace(s, people=None) for n, s in studies.items()}, grid)
    _require_distinct(space, studies)
    notices = {n: None for study in studies.values() if study.people for n in study.people.notices}
    tried = [_tried(each, searched, notices) for each in space.parameters]
    space = Space([_on_its_scale(each, studies, may_choose_scales) for each in tried])
    start, participants = starting_point(space, studies), _participants(file, data, studies)
    return FitProblem(file, studies, searched, targets, space, *start, participants, list(notices))


def _participants(
    file: FitFile, data: Block, studies: Mapping[str, Study]
) -> dict[str, Sequence[int]]:
    stated = file.participants
    counts = stated if isinstance(stated, dict) else dict.fromkeys(studies, stated)
    if wrong := counts.keys() - studies.keys():
        name = min(wrong)
        raise InputError(unknown("study", name, studies), locate(data, "participants", name))
    chosen: dict[str, Sequence[int]] = {}
    for name, study in studies.items():
        listed = [listed_participants(study, condition) for condition in study.conditions]
        usual = min([max(file.budget // 4, FEWEST_IN_FRESH_RUN), *filter(None, listed)])
        own = counts.get(name, usual)
        chosen[name] = sorted(set(own)) if isinstance(own, list) else range(1, own + 1)
        for individuals in study.individuals.values():
            individuals.require(chosen[name])
    return chosen


def beside(name: str, at: Location | None) -> str:
    """A file that a fit file names is looked for in the same folder."""
    return str(path) if at and at.line and (path := Path(at.file).parent / name).is_file() else name


def _studies(file: FitFile, data: Block, given: Sequence[Study]) -> dict[str, Study]:
    loaded, studies = {study.source: study for study in given}, {}
    if given and (file.model or any(study.given.lesions for study in given)):
        raise InputError("to fit another model or a lesioned one, give it to `load_study`")
    made = [study.base for study in given if study.model_source == GIVEN_MODEL]
    if any(model != made[0] for model in made):
        raise InputError("the studies of a fit can share only one model that was made in Python")
    model = file.model and beside(file.model, locate(data, "model"))
    for name in file.studies:
        at = locate(data, "studies")
        try:
            study = loaded.get(name) or load_study(beside(name, at), model)
        except DftError as error:
            error.at = error.at or at
            raise
        if study.name in studies:
            raise InputError(f"two of the studies have the name {study.name!r}", at)
        studies[study.name] = study
    return studies


def _having(studies: Mapping[str, Study], change: Change) -> list[str]:
    """The studies that know the path of a change. At least one must."""
    having, refusals = [], []
    for name, study in studies.items():
        try:
            study.require_path(change)
            having.append(name)
        except DftError as refusal:
            refusals.append(refusal)
    if not having:
        raise refusals[0]
    return having


def _set_where_known(studies: Mapping[str, Study], changes: Sequence[Change]) -> dict[str, Study]:
    changed = dict(studies)
    for change in changes:
        changed |= {n: changed[n].set(as_block([change])) for n in _having(studies, change)}
    return changed


def _with_table(studies: Mapping[str, Study], path: str) -> dict[str, Study]:
    """Each study that has rows in the table takes them all in place of its own values."""
    changed = dict(studies)
    for name, before in studies.items():
        if (study := with_human(before, path, studies)) is before:
            continue
        values = [v for v in study.file.human if v.se is None and v.condition in study.cells]
        rule = study.file.fit if values else None
        rule = rule and Fit(rule=rule.rule, measures=tuple({v.measure: 0 for v in values}))
        file = study.file.model_copy(update={"fit": rule})
        changed[name] = replace(study, file=file, human_source=path)
    return changed


def _targets(file: FitFile, data: Block, studies: Mapping[str, Study]) -> list[Target]:
    targets: list[Target] = []
    for name, study in studies.items():
        if not (own := list(targets_of(study, dry_run(study)))):
            raise InputError(
                f"the study {name!r} has no human values to fit. Give them under `human` in its "
                "file, or as a table with --human.",
                locate(study.data),
            )
        for index, value in enumerate(study.file.human):
            if value.se == 0 and value.condition in study.cells and not study.people:
                raise InputError(
                    f"a fit counts errors in units of the se, and that of {value.measure} is 0. "
                    "Give the least that is plausible, such as 1 / n for a proportion at its "
                    "ceiling, or leave it empty.",
                    locate(study.data["human"][index]),
                )
        targets += own
    for index, wanted in enumerate(file.hold_out):
        targets = held_out(targets, wanted, locate(data, "hold_out", index))
    if not any(target.role == "fitted" for target in targets):
        raise InputError("no human value is left to fit", locate(data, "hold_out"))
    for name, study in studies.items():
        targets += response_rates(study, [t for t in targets if t.condition.study == name])
    return targets


def _parameter(
    path: str, file: FitFile, data: Block, studies: Mapping[str, Study], fitted: list[Condition]
) -> Parameter:
    """A value of its own goes only to a study or condition that has human values to fit it to."""
    free, at = file.free[path], locate(data, "free", path) or Location(f"free {path}")
    having = _having(studies, Change(path, free.range[0], at))
    conditions = [Condition(name, each) for name in having for each in studies[name].conditions]
    if not set(conditions).intersection(fitted):
        raise InputError(f"{path!r} acts only in studies that are held out", at)
    if covariate := free.rises_with or free.falls_with:
        levels = _covariate(covariate, file, data, studies, conditions, at)
        order = sorted(set(levels.values()))
        labels = {level: f"{covariate}={level:.10g}" for level in order}
        rising = {labels[level]: (level - order[0]) / (order[-1] - order[0]) for level in order}
        along = {label: 1 - x if free.falls_with else x for label, x in rising.items()}
        return Parameter(path, free, at, {c: labels[levels[c]] for c in conditions}, along)
    places = {c: {"study": c.study, "condition": str(c), None: ""}[free.each] for c in conditions}
    known = {places[condition] for condition in fitted if condition in places}
    return Parameter(path, free, at, {c: where for c, where in places.items() if where in known})


def _covariate(
    name: str,
    file: FitFile,
    data: Block,
    studies: Mapping[str, Study],
    conditions: Sequence[Condition],
    at: Location,
) -> dict[Condition, float]:
    """Its value in each condition: as the fit states it, or else as the study does."""
    stated, levels = file.covariates.get(name, {}), {}
    known = [*studies, *(f"{n}/{c}" for n, study in studies.items() for c in study.conditions)]
    if wrong := stated.keys() - set(known):
        key = min(wrong)
        problem = unknown("study or condition", key, known)
        raise InputError(problem, locate(data, "covariates", name, key))
    for condition in conditions:
        own = studies[condition.study].covariate(name, condition.name)
        level = stated.get("/".join(condition), stated.get(condition.study, own))
        if level is None:
            example = f"covariates: {{{name}: {{{condition}: 12}}}}"
            problem = f"{condition} has no {name}. State it in a fit file, as in `{example}`."
            raise InputError(problem, at)
        levels[condition] = float(level)
    if len(set(levels.values())) < 2:
        raise InputError(f"all conditions have the same {name}, so nothing can follow it", at)
    return levels


def _require_distinct(space: Space, studies: Mapping[str, Study]) -> None:
    """Refuse a free path that undoes a set one, or that shares a value with another free one."""
    for name, study in studies.items():
        acting = [p for p in space.parameters if any(each.study == name for each in p.places)]
        for free, path in product(acting, study.given.values):
            if all(study.base.overwrites(free.path, path)):
                through = "" if path == free.path else f", as part of {free.path!r}"
                raise InputError(f"{path!r} is both set and free{through}. Keep one.", free.at)
        for first, second in combinations(acting, 2):
            if study.base.overlap(first.path, second.path):
                problem = f"{first.path!r} and {second.path!r} free the same value. Keep one."
                raise InputError(problem, second.at)


def _tried(
    parameter: Parameter, studies: Mapping[str, Study], notices: dict[Notice, None]
) -> Parameter:
    """Refuse a bound that a study does not take, and find out whether it takes fractions."""
    own = [studies[name] for name in dict.fromkeys(each.study for each in parameter.places)]
    # Each bound is tried in all conditions at once, although the fit may keep them apart.
    untrue = {SHORTENED_TRIALS, EQUAL_CONDITIONS} if parameter.labels[1:] else {SHORTENED_TRIALS}

    def attempt(value: float) -> None:
        stated = int(value) if value.is_integer() else value
        for study in own:
            changed = study.set(as_block([Change(parameter.path, stated, parameter.at)]))
            checked = dry_run(changed, conditions=study.conditions)
            for condition in study.conditions:
                changed.setup(condition, 1)  # which draws the individual differences
            notices.update({n: None for n in checked.notices if n.kind not in untrue})

    low, high = parameter.free.range
    attempt(low)
    attempt(high)
    try:
        attempt(low + min(high - low, 1) / 2)
    except DftError:
        if not (low.is_integer() and high.is_integer()):
            raise
        return replace(parameter, is_whole=True)
    return parameter


def accepts(problem: FitProblem, parameter: Parameter, value: float) -> bool:
    """Whether all studies in which a parameter acts can run with this value of it."""
    try:
        for name in dict.fromkeys(condition.study for condition in parameter.places):
            dry_run(problem.searched[name].set({parameter.path: value}))
    except DftError:
        return False
    return True


def _on_its_scale(
    parameter: Parameter, studies: Mapping[str, Study], may_choose: bool
) -> Parameter:
    """A ring, a logarithmic scale or a linear one."""
    scale, (low, high) = parameter.free.scale, parameter.free.range
    study = studies[next(iter(parameter.places)).study]
    is_plain = scale != "log" and not parameter.along and not parameter.is_whole
    if is_plain and (length := full_turn(parameter, study)):
        return replace(parameter, turn=length / (high - low))
    is_wide = low * high > 0 and max(high / low, low / high) > WIDEST_LINEAR
    return replace(parameter, scale=scale or ("log" if is_wide and may_choose else "linear"))
