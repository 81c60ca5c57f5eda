"""From MATLAB's numbered axes to named dimensions: axes that a connection links become one."""

import re
from collections import Counter
from collections.abc import Container
from itertools import count
from typing import Any

import networkx as nx


class MatlabAxis:
    """A member of a set of linked axes. Two axes of one array are never linked."""

    def __init__(self, sites: int, place: int, array: object) -> None:
        self.sites, self.place = sites, place
        self._parent, self._arrays = self, {array}

    @property
    def root(self) -> "MatlabAxis":
        axis = self
        while axis._parent is not axis:
            axis._parent = axis._parent._parent
            axis = axis._parent
        return axis

    def link(self, other: "MatlabAxis") -> bool:
        """Make both the same dimension, if that can be."""
        mine, theirs = self.root, other.root
        if mine is not theirs:
            if mine._arrays & theirs._arrays:
                return False
            theirs._parent = mine
            mine._arrays |= theirs._arrays
        return True


def unused(name: str, taken: Container[str]) -> str:
    return next(n for i in count(1) if (n := name if i == 1 else f"{name}_{i}") not in taken)


def name_dimensions(graph: nx.MultiDiGraph) -> dict[str, dict[str, Any]]:
    """Put names in place of all axes in `graph`, and return the dimensions.

    A dimension is a ring if most of its elements say so. Only the others keep their `ring`.
    """
    # A dimension takes its name from the simplest field over it.
    drafts = sorted(graph.nodes.values(), key=lambda d: (d["type"] != "field", len(d["over"])))
    namers: dict[MatlabAxis, tuple[str, str]] = {}
    votes: Counter[MatlabAxis] = Counter()
    for draft in drafts:
        stem = re.sub(r"^(field|nodes)_|^_|_$", "", re.sub(r"\W+", "_", draft["element"].label))
        for axis in draft["over"]:
            namers.setdefault(axis.root, (stem, "yxzw"[min(axis.place, 3)]))
        for part in _parts(draft["settings"]):
            for axis, ring in part.get("ring", {}).items():
                votes[axis.root] += 1 if ring else -1

    letters = Counter(letter for _, letter in namers.values())
    taken = {draft["element"].label for draft in drafts}
    names: dict[MatlabAxis, str] = {}
    for axis, (stem, letter) in namers.items():
        names[axis] = unused(letter if max(letters.values()) == 1 else f"{stem}_{letter}", taken)
        taken.add(names[axis])

    for draft in drafts:
        for part in _parts(draft["settings"]):
            rings = part.pop("ring", {}).items()
            if own := {axis: ring for axis, ring in rings if ring != (votes[axis.root] > 0)}:
                part["ring"] = own
        draft["over"], draft["settings"] = _named([draft["over"], draft["settings"]], names)
    return {
        name: {"sites": axis.sites} | ({"ring": True} if votes[axis] > 0 else {})
        for axis, name in names.items()
    }


def _parts(settings: dict[str, Any]) -> list[dict[str, Any]]:
    return [settings, *settings.get("kernel", [])]


def _named(value: Any, names: dict[MatlabAxis, str]) -> Any:
    if isinstance(value, dict):
        return {_named(key, names): _named(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return names[value.root] if isinstance(value, MatlabAxis) else value
