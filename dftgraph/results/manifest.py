"""What a results folder says about itself, and whether a run may go on in it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from dftgraph.errors import InputError, Location
from dftgraph.version import VERSION

MANIFEST = "run.json"


class Origin(NamedTuple):
    """The version of dftgraph that simulates a folder's participants, and the folder's format."""

    version: str
    format: int


CURRENT = Origin(VERSION, 3)


@dataclass
class Manifest:
    kind: str  # the command that made it
    origin: Origin = CURRENT
    identity: Mapping[str, Any] = field(default_factory=dict)  # all that decides the simulations
    varied: Sequence[str] = ()  # the facts of the identity that a sweep goes through
    # These two only serve to explain a difference: familiar values, and the file behind each fact.
    values: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    command: str = ""

    def as_json(self, written: Mapping[str, list[str]]) -> bytes:
        own = {name: value for name, value in vars(self).items() if name != "origin"}
        whole = {"format": self.origin.format, "version": VERSION} | own | {"written": written}
        return json.dumps(whole, indent=1).encode()


def origin_of(folder: str | Path | None) -> Origin:
    """What simulated the participants that the folder holds. Any later version can score them."""
    if folder is None:
        return CURRENT
    try:
        manifest = json.loads(Path(folder, MANIFEST).read_bytes())
        return Origin(str(manifest["identity"]["version"]), int(manifest["format"]))
    except (OSError, ValueError, KeyError, TypeError):  # it is new, or opening it will refuse it
        return CURRENT


def require_same(path: Path, new: Manifest) -> dict[str, Any]:
    """Return the stored manifest, unless it is that of other simulations."""
    at = Location(str(path.parent))
    try:
        old: dict[str, Any] = json.loads(path.read_bytes())
        reason = _difference(old, new)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"its {MANIFEST} is not that of dftgraph", at) from None
    if reason:
        remedy = "Repeat those settings, or choose another folder with -o."
        raise InputError(f"this folder was made with other settings: {reason}. {remedy}", at)
    return old


def _difference(old: dict[str, Any], new: Manifest) -> str:
    if old["format"] > CURRENT.format:
        return f"it has format {old['format']}, which needs a newer dftgraph"
    if old["kind"] != new.kind:
        return f"it holds the results of `{old['kind']}`, not of `{new.kind}`"
    varied = {*old["varied"], *new.varied}
    facts = [key for key in differing(old["identity"], new.identity) if key not in varied]
    if not facts:
        return ""
    was, now = old["values"], new.values
    reasons = [
        f"{key} was {was.get(key, 'not set')} and is now {now.get(key, 'not set')}"
        for key in differing(was, now)
    ]
    if unnamed := [fact for fact in facts if fact not in now]:
        unnamed = [
            f"{fact} in {file}" if (file := new.files.get(fact)) else fact for fact in unnamed
        ]
        more = f" and {len(unnamed) - 2} more" if unnamed[2:] else ""
        reasons.append(f"there is a change in {', '.join(unnamed[:2])}{more}")
    return "; ".join(reasons)


def differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]
