"""Factors and the combinations of their levels, between participants or within one."""

import itertools
import math
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from dftgraph.errors import InputError, Location
from dftgraph.files.yaml import Block, locate
from dftgraph.model.changes import Change, as_block, changes_in

MAX_COMBINATIONS = 10_000

# A list of levels gives values to the factor's own name, as in `delay: [0, 500]`. Named levels
# each state their values, as in `age: {young: {tau: 800}, old: {tau: 4500}}`.
Levels = list[Any] | dict[str, dict[str, Any] | None]
Factors = dict[str, Annotated[Levels, Field(min_length=1)]]


class Combination(NamedTuple):
    levels: dict[str, Any]  # by factor, as tables show them
    values: Block  # by name or path


def cross(factors: Mapping[str, Any] | None) -> list[Combination]:
    """Every combination of levels, with the last factor changing fastest. No factors give one."""
    factors = factors or {}
    if math.prod(map(len, factors.values())) > MAX_COMBINATIONS:
        problem = f"these factors have more than the limit of {MAX_COMBINATIONS:,} combinations"
        raise InputError(problem, locate(factors))
    combinations = []
    for chosen in itertools.product(*(_levels(factors, name) for name in factors)):
        changes = [change for _, own in chosen for change in own]
        if len(values := as_block(changes)) < len(changes):
            paths = [change.path for change in changes]
            twice = next(change for change in changes if paths.count(change.path) > 1)
            raise InputError(f"two factors give a value to {twice.path!r}. Keep one.", twice.at)
        levels = {name: label for name, (label, _) in zip(factors, chosen, strict=True)}
        combinations.append(Combination(levels, values))
    return combinations


def names_in(factors: Any) -> set[str]:
    """The names to which factors give values. It takes them as written, before any check."""
    names: set[str] = set()
    if not isinstance(factors, Mapping):
        return names
    for factor, levels in factors.items():
        if isinstance(levels, Mapping):
            names.update(key for own in levels.values() if isinstance(own, Mapping) for key in own)
        else:
            names.add(factor)
    return names


def _levels(factors: Mapping[str, Any], name: str) -> list[tuple[Any, list[Change]]]:
    levels = factors[name]
    if isinstance(levels, Mapping):
        return [(label, changes_in(values)) for label, values in levels.items()]
    at = locate(factors, name) or Location(name)
    return [(_label(level), [Change(name, level, at)]) for level in levels]


def _label(level: Any) -> Any:
    if isinstance(level, list | Mapping):
        items = level.values() if isinstance(level, Mapping) else level
        return "-".join(str(_label(item)) for item in items)
    return str(level).lower() if isinstance(level, bool | None) else level
