"""The files that carry a fit further: its estimates as a variant, and itself as a fit file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dftgraph.files.yaml import dump_yaml
from dftgraph.fitting.problem import FitProblem
from dftgraph.fitting.sections import FORMAT
from dftgraph.fitting.targets import Condition
from dftgraph.model import Variant
from dftgraph.model.specs import plain
from dftgraph.model.study_values import EVERY_STUDY, is_general
from dftgraph.nodes import Array
from dftgraph.results.folder import GIVEN_MODEL
from dftgraph.study import Study


def variants(
    problem: FitProblem, point: Array, folder: Path
) -> Iterator[tuple[str, str, list[str]]]:
    """The name and text of each file, and its studies. Studies of one model share a file."""
    by_base: dict[str, list[Study]] = {}
    for study in problem.studies.values():
        by_base.setdefault(_base(study, folder), []).append(study)
    for index, (base, studies) in enumerate(by_base.items()):
        names = [study.name for study in studies]
        title = f"Fitted to people, for {', '.join(names)}"
        text = _estimates(problem, point, studies).to_yaml(base, title=title)
        yield f"best-{names[0]}.yaml" if index else "best.yaml", text, names


def fit_file(problem: FitProblem, folder: Path) -> str | None:
    """The fit as a file in `folder`. There is none if Python set the studies up in unlike ways."""
    studies = list(problem.studies.values())
    models = {study.model_source for study in studies}
    from_python = [
        {p: v for p, v in s.unsaved.values.items() if p not in problem.file.set} for s in studies
    ]
    if len(models) > 1 or any(each != from_python[0] for each in from_python):
        return None
    fixed = {**from_python[0], **problem.file.set}
    tables = {study.human_source for study in studies} - {None}
    if len(tables) > 1:
        return None
    model, table = models.pop(), next(iter(tables), None)
    stated = problem.file.model_dump(exclude_defaults=True) | {
        "studies": [_named_from(folder, study.source) for study in studies],
        "model": model and (model if model == GIVEN_MODEL else _named_from(folder, model)),
        "set": {path: value for path, value in fixed.items() if path not in problem.file.free},
        "human": table and _named_from(folder, table),
    }
    return dump_yaml(plain({"format": FORMAT} | {k: v for k, v in stated.items() if v}))


def _base(study: Study, folder: Path) -> str:
    """How a variant in `folder` names what the study ran on."""
    if study.model_source == GIVEN_MODEL:
        return GIVEN_MODEL
    if study.model_source:
        return _named_from(folder, study.model_source)
    return _named_from(folder, study.file.model, study.path.parent)


def _named_from(folder: Path, name: str, near: Path = Path()) -> str:
    """A file's path as seen from `folder`. A bundled name stays as it is."""
    if not (path := (near / name).resolve()).is_file():
        return name
    with suppress(ValueError):  # Windows has no relative path to another drive.
        path = Path(os.path.relpath(path, folder.resolve()))
    return path.as_posix()


def _curves(
    problem: FitProblem, point: Array, studies: Sequence[Study]
) -> dict[str, dict[str, Any]]:
    """The estimates at each level of a covariate that the studies give, keyed as in `age=6`."""
    curves: dict[str, dict[str, Any]] = {}
    for (parameter, where), share in zip(problem.space.estimates, point, strict=True):
        acting = {condition.study for condition in parameter.places}
        is_stated = parameter.along and where.partition("=")[0] not in problem.file.covariates
        if is_stated and acting >= {study.name for study in studies}:
            curves.setdefault(where, {})[parameter.path] = parameter.rounded(share)
    return curves


def _estimates(problem: FitProblem, point: Array, studies: Sequence[Study]) -> Variant:
    """A study's own options go under its name, since other studies would not know them."""
    first, separate = studies[0], {p.path for p in problem.space.parameters if p.labels != [""]}
    shared = dict(first.variant.values) if first.is_from_python else {}
    own = _curves(problem, point, studies)
    in_curves = {path for values in own.values() for path in values}
    stated = {
        condition: {**study.given.values, **problem.space.values(point, condition)}
        for study in studies
        for condition in (Condition(study.name, name) for name in study.conditions)
    }
    for condition, values in stated.items():
        study, key = problem.studies[condition.study], "/".join(condition)
        # These paths act after `set`. A value that one would overwrite must come after it again.
        particular = [
            path
            for each, its in study.variant.studies.items()
            if each in (study.name, key) or is_general(each)
            for path in its
        ]
        options, usual = study.file.options, study.setup(condition.name).paradigm.options
        for path, value in values.items():
            differing = {other.study for other, its in stated.items() if its.get(path) != value}
            is_own_option = path in options and path not in usual
            is_shared = not (differing or path in separate or is_own_option)
            if is_shared:
                (own.setdefault(EVERY_STUDY, {}) if path in options else shared)[path] = value
            if holds_everywhere := is_shared or path in in_curves:
                particular = [other for other in particular if other != path]
            is_hidden = any(study.base.overlap(path, other) for other in particular)
            if is_hidden or not holds_everywhere:
                place = key if is_hidden or study.name in differing else study.name
                own.setdefault(place, {})[path] = value
                particular.append(path)
    return Variant(shared, studies=own)
