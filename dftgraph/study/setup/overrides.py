"""The one order in which values override each other.

Each of these wins over those before it:

1. the model's own values,
2. the study file's `set`,
3. the condition's values,
4. the participant's own values,
5. a variant that takes the place of the study's model, with all that it changes in its base,
6. the command line, or `Study.set`.

A value counts because it was stated, even if it is the same as the model's default.
"""

from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dftgraph.files.yaml import Block
from dftgraph.model import Model
from dftgraph.model.changes import Change, as_block, changes_in

Layer = Literal["study", "condition", "participant", "variant", "command line"]


class Override(NamedTuple):
    """A change to an option of the study or a value of its model, and who made it."""

    by: Layer
    change: Change


def in_order(
    study: Mapping[str, Any] | None,
    condition: Mapping[str, Any] | None,
    participant: Mapping[str, Any] | None,
    variant: Mapping[str, Any],
    command_line: Mapping[str, Any],
) -> list[Override]:
    """The overrides in the order in which they act, with only the winning one for each path."""
    layers: dict[Layer, Mapping[str, Any] | None] = {
        "study": study,
        "condition": condition,
        "participant": participant,
        "variant": variant,
        "command line": command_line,
    }
    winners: dict[str, Override] = {}
    for by, values in layers.items():
        for change in changes_in(values):
            winners.pop(change.path, None)
            winners[change.path] = Override(by, change)
    return list(winners.values())


def stated_by(variant: Model, own: Model) -> Block:
    """What a variant changes, apart from what it inherits from the study's own model."""

    def same(pair: tuple[Change, Change]) -> bool:
        first, second = ((path, value, Path(at.file).resolve()) for path, value, at in pair)
        return first == second

    inherited = list(takewhile(same, zip(variant.changes, own.changes, strict=False)))
    return variant.applicable(as_block(variant.changes[len(inherited) :]))
