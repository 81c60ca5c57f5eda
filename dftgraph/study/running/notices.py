"""What will happen in a study otherwise than the user may expect."""

import math
from collections.abc import Iterator
from itertools import product

from dftgraph.errors import Notice
from dftgraph.model import catalog
from dftgraph.model.parameters import references
from dftgraph.model.study_values import is_general
from dftgraph.study.design.trials import Trial
from dftgraph.study.setup.study import AGE, Setup, Study

SHORTENED_TRIALS, EQUAL_CONDITIONS = "shortened trials", "equal conditions"


def notices_of(
    study: Study, setup: Setup, trials: list[Trial], later: set[str]
) -> Iterator[Notice]:
    """`later` are the paths that a variant or the command line changes."""
    yield from study.base.notices
    yield from setup.paradigm.notices
    if study.people:
        yield from study.people.notices
    yield from _shortened_trials(setup, trials)
    for text in _overridden_values(study, setup, trials, later):
        yield Notice("overridden value", text)
    for text in _about_the_given_model(study, setup):
        yield Notice("given model", text)


def equal_conditions(study: Study) -> Iterator[Notice]:
    """Conditions that the study file tells apart by values which were then all replaced."""
    alike: dict[str, list[str]] = {}
    for condition in study.conditions:
        values = sorted((path, repr(value)) for _, (path, value, _) in study.overrides(condition))
        alike.setdefault(repr(values), []).append(condition)
    for first, *others in alike.values():
        if any(study.cells[other].values != study.cells[first].values for other in others):
            names = f"{', '.join([first, *others[:-1]])} and {others[-1]}"
            text = f"The conditions {names} now have the same options and the same model."
            yield Notice(EQUAL_CONDITIONS, text)


def _shortened_trials(setup: Setup, trials: list[Trial]) -> Iterator[Notice]:
    step = setup.model.ms_per_step
    durations = sorted({trial.duration_ms for trial in trials})
    lengths = [(ms, setup.model.steps_in(ms) * step) for ms in durations]
    cut = [f"{ms:.10g} ms to {real:.10g}" for ms, real in lengths if not math.isclose(ms, real)]
    if cut:
        listed = ", ".join(cut[:5]) + (", and others" if cut[5:] else "")
        text = f"A step is {step:g} ms, so trials are shortened to whole steps: {listed}."
        yield Notice(SHORTENED_TRIALS, text)


def _overridden_values(
    study: Study, setup: Setup, trials: list[Trial], later: set[str]
) -> Iterator[str]:
    differing = {
        "condition": [*study.cells[setup.condition].values],
        "participant": [*study.file.individuals, *study.counterbalanced[0].values],
    }
    for (who, own), path in product(differing.items(), sorted(later)):
        if any(any(study.base.overwrites(path, each)) for each in own):
            yield f"Your value of {path!r} takes the place of each {who}'s own."
    for path in sorted(later & {path for trial in trials for path in trial.changes}):
        yield f"Some trials set {path!r} themselves, so your value holds only in the others."
    if study.base is study.own:
        return
    given, usual = study.base.values(), study.own.values()
    stated = {path for each in later for path in study.base.reached(each)}
    for by, change in study.overrides(setup.condition):
        for path in study.base.reached(change.path):
            if path in given and path not in stated and given[path] != usual.get(path, given[path]):
                yield (
                    f"The {path} of {given[path]} in {study.model_source} is only a default, which "
                    f"the {by} overrides. To keep it, state it under `set` in a variant, or with "
                    "--set."
                )


def _about_the_given_model(study: Study, setup: Setup) -> Iterator[str]:
    name = study.model_source or study.file.model
    by_study = {key: values for key, values in study.variant.studies.items() if values}
    named = dict.fromkeys(key.partition("/")[0] for key in by_study)
    if named and study.name not in named and not any(map(is_general, by_study)):
        paths = dict.fromkeys(path for values in by_study.values() for path in values)
        yield (
            f"{name} gives {study.name} no value of {' or '.join(paths)}, so only its shared "
            f"values count here. It has such values only for {', '.join(named)}."
        )
    followed = {*study.variant.covariates, *references(study.data["design"])}
    if AGE in study.file.options and AGE in study.given.values and AGE not in followed:
        yield f"{name} does not follow {AGE}, so your value of it changes nothing."
    for covariate, by_level in study.variant.covariates.items():
        level = study.covariate(covariate, setup.condition)
        low, high = min(by_level), max(by_level)
        if level is not None and low < high and not low <= level <= high:
            yield (
                f"{name} has values for {covariate} from {low:g} to {high:g}, so {level:g} gets "
                f"those of {min(max(level, low), high):g}."
            )
    lacking = study.own.nodes.keys() - study.base.nodes.keys()
    if added := sorted(lacking.intersection(setup.model.nodes)):
        yield (
            f"{name} lacks {', '.join(added)}, which the design needs and adds. To run without "
            "them, use --remove."
        )
    if study.base.events and study.base.events != study.own.events and name not in catalog.models():
        yield f"The study shows its own trials, and not the `events` of {name}."
    if setup.model.nodes and not setup.nodes:
        yield (
            f"{name} answers the trials. The field model only lays them out, so the values that "
            "the study gives to its nodes have no effect."
        )
