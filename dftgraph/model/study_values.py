"""A variant's `studies`: values for a STUDY, a STUDY/CONDITION, `*` or a level such as `age=6`."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from dftgraph.errors import InputError, Location
from dftgraph.files.yaml import Block, locate
from dftgraph.model.arithmetic import WORD
from dftgraph.model.changes import Change, as_block, changes_in

ByKey = Mapping[str, Mapping[str, Any]]
ByLevel = Mapping[float, Mapping[str, Any]]

EVERY_STUDY = "*"  # for the options of studies, which `set` cannot reach
FORMS = 'a study, STUDY/CONDITION, "*" or a level such as age=6'


def is_general(key: str) -> bool:
    """Whether the values under this key act in any study."""
    return key == EVERY_STUDY or "=" in key.partition("/")[0]


def remaining(studies: ByKey, changed: Collection[str], later: ByKey) -> dict[str, Block]:
    """What is left of a base's values once a variant has `changed` paths, and stated `later` ones.

    A value for any study replaces all the earlier ones, so that two curves are never mixed.
    """
    general = {*changed, *(path for key in filter(is_general, later) for path in later[key])}
    kept = {}
    for key, values in studies.items():
        kept[key] = Block(values)
        for path in general.union(later.get(key, ())).intersection(values):
            del kept[key][path]
    return kept


def curves(studies: ByKey) -> dict[str, ByLevel]:
    """The values that follow each covariate, by its level. A key of no known form is refused."""
    found: dict[str, dict[float, Mapping[str, Any]]] = {}
    for key, values in studies.items():
        if key == EVERY_STUDY or not values:
            continue
        name, equals, written = (part.strip() for part in key.partition("/")[0].partition("="))
        level, at = as_number(written), locate(studies, key)
        is_level = level is not None and WORD.fullmatch(name) and "/" not in key
        if {"*", ":"} & set(name) or (equals and not is_level):
            raise InputError(f"under `studies`, {key!r} should be {FORMS}", at)
        if level is not None:
            if level in found.setdefault(name, {}):
                raise InputError(f"under `studies`, {name}={level:g} is given twice", at)
            found[name][level] = values
    return dict(found)


def interpolated(by_level: ByLevel, level: float) -> Block:
    """Each value on a straight line between its two nearest levels, and constant beyond them."""
    stated: dict[str, dict[float, Change]] = {}
    for each in sorted(by_level):
        for change in changes_in(by_level[each]):
            if as_number(change.value) is None:
                problem = f"{change.path} follows a covariate, so its values must be numbers"
                raise InputError(problem, change.at)
            stated.setdefault(change.path, {})[each] = change
    changes = []
    for path, curve in stated.items():
        if (within := min(max(level, min(curve)), max(curve))) in curve:
            changes.append(curve[within])
        else:
            value = np.interp(level, list(curve), [float(each.value) for each in curve.values()])
            changes.append(Change(path, float(f"{value:.6g}"), Location(f"interpolated {path}")))
    return as_block(changes)


def as_number(written: Any) -> float | None:
    with suppress(TypeError, ValueError):
        if math.isfinite(number := float(written)):
            return number
    return None
