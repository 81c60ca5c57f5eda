"""Where a design's trials come from: a table, or a registered function with its arguments."""

import inspect
from collections import Counter
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from dftgraph_wolves.arrangement import in_natural_order, referents
from dftgraph_wolves.design import DESIGNS, Listed, LookingDesign
from dftgraph_wolves.items import feature_dimensions, widened_dimensions
from dftgraph_wolves.trial_table import conditions_in, read_trials
from pydantic import create_model

from dftgraph import InputError
from dftgraph.extending import Context, Location, Notice, Spec, locate, names_of, validate

Lister = Callable[[np.random.Generator], list[Listed]]


def conditions_of(design: LookingDesign, context: Context) -> dict[str, dict[str, int]]:
    """The conditions that the design's table names, each with the sites that it needs."""
    if not Path(design.trials).suffix:
        return {"all": {}}
    features = names_of(feature_dimensions(context.model))
    names = tuple(conditions_in(context.file(design.trials), features)) or ("all",)
    if not design.widen_to:
        return {name: {} for name in names}
    rows = (_rows(design, context._replace(condition=name, conditions=names)) for name in names)
    return {
        name: widened_dimensions(own, context.model, design.widen_to)
        for name, own in zip(names, rows, strict=True)
    }


def lister(design: LookingDesign, written: Any, context: Context) -> Lister:
    """A function that lists one participant's trials. `written` gives errors their lines."""
    at = locate(written, "trials")
    if not Path(design.trials).suffix:
        function = DESIGNS.find(design.trials, at)
        stated = validate(_parameters(function), written.get("arguments", {}), "arguments", at)
        return partial(_drawn, partial(function, **dict(stated)), design, at)
    if design.arguments:
        raise InputError("a table of trials takes no arguments", locate(written, "arguments"))
    rows = _with_each_word(_rows(design, context), design, at)
    return lambda random: rows


def _drawn(
    draw: Lister, design: LookingDesign, at: Location | None, random: np.random.Generator
) -> list[Listed]:
    return _with_each_word(draw(random), design, at)


@cache
def _parameters(function: Callable[..., Any]) -> type[Spec]:
    """What a design takes after its generator, with the types and defaults that it declares."""
    _, *own = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {
        each.name: (
            Any if each.annotation is each.empty else each.annotation,
            ... if each.default is each.empty else each.default,
        )
        for each in own
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }
    return create_model("Arguments", __base__=Spec, __module__=function.__module__, **fields)


def _rows(design: LookingDesign, context: Context) -> list[Listed]:
    return read_trials(
        context.file(design.trials),
        list(design.phases),
        context.condition,
        context.conditions,
        names_of(feature_dimensions(context.model)),
        may_lack=[name for name, phase in design.phases.items() if phase.each_word],
    )


def _with_each_word(
    listed: list[Listed], design: LookingDesign, at: Location | None
) -> list[Listed]:
    """The trials, and a test of each word for those phases that ask for one and have no trials."""
    added, present = [], {trial.phase for trial in listed}
    for name, phase in design.phases.items():
        if not phase.each_word or name in present:
            continue
        meanings = {word: in_natural_order(own) for word, own in referents(listed).items() if own}
        if not meanings:
            raise InputError(
                "no word has an object of the same name, so nothing says what it means. Give each "
                f"word a row with the phase {name!r}, and its referent as object_1 and as target.",
                listed[0].at if listed and listed[0].at else at,
            )
        for word in in_natural_order(meanings):
            added.append(Listed(name, meanings[word], [word], meanings[word], at=at))
    return listed + added


def misspelt_names(design: LookingDesign, context: Context) -> list[Notice]:
    """A name that stands in one row of the table only, and is much like one that recurs."""
    if not Path(design.trials).suffix:
        return []
    listed, notices = _rows(design, context), []
    for kind, names in (("object", attrgetter("objects")), ("word", attrgetter("words"))):
        rows = Counter(name for trial in listed for name in set(names(trial)) if name)
        recurring = [name for name, count in rows.items() if count > 1]
        for trial in listed:
            for name in names(trial):
                if rows[name] != 1:
                    continue
                if close := get_close_matches(name, recurring, n=1, cutoff=0.75):
                    text = f"the {kind} {name!r} is in no other row. Is it {close[0]!r}?"
                    notices.append(Notice("misspelt name", f"{trial.at}: {text}"))
    return notices
