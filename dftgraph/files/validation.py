"""Pydantic's findings, put as one message in the terms of what the user wrote."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from dftgraph.errors import unknown

Steps = Sequence[str | int]

# What papers and other simulators call our keys. No likeness of spelling would find these.
SYNONYMS = (
    ("gain", "amplitude", "strength", "weight", "height"),
    ("sigma", "width"),
    ("sites", "size"),
    ("ring", "circular"),
    ("h", "resting_level"),
    ("over", "dimensions", "dims"),
    ("from", "source"),
    ("lateral", "kernel"),
)


def explain(
    failure: ValidationError, kind: type[BaseModel], data: Any, python: bool = False
) -> tuple[str, Steps]:
    """The most useful of the errors, and the path to it. `python` spells keys as arguments."""
    # A misspelt key also shows as a missing one, and is the more useful of the two.
    error = max(failure.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
    steps, given = error["loc"], error["input"]
    path = _written_path(data, steps)
    if error["type"] in ("extra_forbidden", "missing"):
        fields = _fields(kind, steps[:-1])
        key, names = str(steps[-1]), {info.alias or name: name for name, info in fields.items()}
        if error["type"] == "missing":
            return f"{names.get(key, key) if python else key!r} is missing", path
        if isinstance(given, Mapping) and "type" in given:
            return f"{key!r} looks like a node. Indent it one level under `nodes:`.", path
        return _unknown_key(key, names.values() if python else names), path

    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if "a valid dictionary" in reason:
        fields = _fields(kind, steps) if error["type"] == "model_type" else {}
        reason = f"should be a mapping such as {{{_example(fields, given)}}}"
    reason = reason.replace("a valid tuple", "a list")
    reason = reason.replace("a valid string", "a single name or text")
    reason = re.sub(", unable to (parse|interpret).*", "", reason)
    found = "" if isinstance(given, dict) else f" (found {given!r:.60})"
    problem = f"{'.'.join(map(str, path))} {reason}{found}".lstrip()
    if isinstance(given, str) and "$" in given:
        problem += ". A formula holds only numbers, $names, + - * / and round brackets."
    return problem, path


def holds(data: Any, key: str | int) -> bool:
    if isinstance(data, list | tuple):
        return not isinstance(key, str) and key < len(data)
    return isinstance(data, Mapping) and key in data


def _unknown_key(key: str, allowed: Collection[str]) -> str:
    alike = (word for words in SYNONYMS if key.casefold() in words for word in words)
    if meant := next((word for word in alike if word in allowed), None):
        return f"no key named {key!r}. Did you mean {meant!r}?"
    return unknown("key", key, allowed)


def _example(fields: Mapping[str, FieldInfo], given: Any) -> str:
    """The keys that a mapping needs, or else its first two."""
    names = [name for name, info in fields.items() if info.is_required()] or list(fields)[:2]
    if len(names) == 1 and fields[names[0]].annotation is type(given):
        return f"{names[0]}: {given!r:.60}"
    return ", ".join(f"{fields[name].alias or name}: ..." for name in names) or "key: value"


def _written_path(data: Any, steps: Steps) -> Steps:
    """Leave out the steps that pydantic adds for the branches of a union."""
    path = []
    for key in steps:
        if holds(data, key):
            data = data[key]
            path.append(key)
    return path


def _fields(annotation: Any, steps: Steps) -> dict[str, FieldInfo]:
    """The fields of the mapping that `steps` lead to."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return {n: i for part in get_args(annotation) for n, i in _fields(part, steps).items()}
    by_key = {info.alias or name: info for name, info in annotation.model_fields.items()}
    for index, step in enumerate(steps):
        if step in by_key and (inner := _fields(by_key[str(step)].annotation, steps[index + 1 :])):
            return inner
    return annotation.model_fields
