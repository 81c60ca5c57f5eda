"""A single value that was changed on the page, such as the gain of one part of a kernel.

It is kept apart from the numbers around it, so that those still follow the model's file.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from dftgraph.errors import InputError, Location, unknown
from dftgraph.files.yaml import Block
from dftgraph.model.changes import Change
from dftgraph.model.parameters import resolve_parameters
from dftgraph.model.specs import build_node, plain
from dftgraph.model.values import flattened

Key = str | int
ON_PAGE = Location("changed on the page")


def path_of(keys: Iterable[Key]) -> str:
    return ".".join(map(str, keys))


class ValueEdit(NamedTuple):
    node: str | None  # None for a parameter, `dt` or a key of a dimension
    keys: tuple[Key, ...]  # the way to the value, as in ("lateral", 0, "gain")
    value: Any

    @property
    def path(self) -> str:
        return path_of(self.keys if self.node is None else (self.node, *self.keys))

    def covers(self, other: "ValueEdit") -> bool:
        """Whether `other` changes the same value, or a part of it."""
        return self.node == other.node and other.keys[: len(self.keys)] == self.keys

    def change(self, document: Block) -> Change:
        """What `set` needs to make this change in a model's document, and no other.

        That is its own path, unless the document holds a parameter or nothing at all around
        the value. The outermost key is then spelt out in full. This takes a document because
        a model with only some of the page's changes may not be valid.
        """
        if self.node is not None and self.node not in document["nodes"]:
            raise InputError(unknown("node", self.node, document["nodes"]))
        if len(self.keys) == 1:
            return Change(self.path, self.value, ON_PAGE)
        outer, whole = self._replace(keys=self.keys[:1]).path, self._in_full(document)
        parent = flattened({str(self.keys[0]): whole}).get(path_of(self.keys[:-1]))
        if not isinstance(parent, dict):
            raise InputError(f"{outer} has no part {path_of(self.keys[1:])!r}")
        if self._has_own_path(document):
            return Change(self.path, self.value, ON_PAGE)
        parent[str(self.keys[-1])] = self.value
        return Change(outer, whole, ON_PAGE)

    def _has_own_path(self, document: Block) -> bool:
        *around, last = self.keys
        if self.node is None or "." in str(last):
            return False
        written = flattened(document["nodes"][self.node])
        if around == ["noise"]:  # `set` knows that a number is short for the strength
            return written.get("noise") is not None
        if path_of(around) not in written:  # a list of one needs no brackets
            around = [key for key in around if key != 0]
        return isinstance(written.get(path_of(around)), dict)

    def _in_full(self, document: Block) -> Any:
        """The value of the outermost key, with its parameters filled in and without shorthand."""
        key, parameters = str(self.keys[0]), resolve_parameters(document.get("parameters", {}))
        if self.node is None:
            return plain(parameters.get(key))
        node = build_node(self.node, document["nodes"][self.node], parameters, None)
        given = node.model_dump(by_alias=True, exclude_unset=True).get(key)
        return plain(node.model_dump(by_alias=True).get(key) if given is None else given)
