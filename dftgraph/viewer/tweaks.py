"""A single value that was changed on the page, such as the gain of one part of a kernel.

It is kept apart from the numbers around it, so that those still follow the model's file.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dftgraph.errors import InputError, Location, unknown
from dftgraph.files.yaml import Block
from dftgraph.model import document_edits
from dftgraph.model.arithmetic import is_formula
from dftgraph.model.changes import Change
from dftgraph.model.parameters import resolve_parameters
from dftgraph.model.specs import build_node, plain

Key = str | int
ON_PAGE = Location("changed on the page")


class Tweak(NamedTuple):
    node: str | None  # None for a parameter, `dt` or a key of a dimension
    keys: tuple[Key, ...]  # the way to the value, as in ("lateral", 0, "gain")
    value: Any

    @property
    def path(self) -> str:
        return ".".join(map(str, self.keys if self.node is None else (self.node, *self.keys)))

    def covers(self, other: "Tweak") -> bool:
        """Whether `other` changes the same value, or a part of it."""
        return self.node == other.node and other.keys[: len(self.keys)] == self.keys

    def change(self, document: Block) -> Change:
        """What `set` needs to make this change in a model's document, and no other.

        That is its own path, unless the document holds a parameter or nothing at all around
        the value. The outermost key is then spelt out in full.
        """
        key, *inner = self.keys
        if self.node is not None and self.node not in document["nodes"]:
            raise InputError(unknown("node", self.node, document["nodes"]))
        if not inner:
            return Change(self.path, self.value, ON_PAGE)
        outer, whole = self._replace(keys=(key,)).path, self._in_full(document)
        if not isinstance(parent := find(whole, inner[:-1]), dict):
            raise InputError(f"{outer} has no part {'.'.join(map(str, inner))!r}")
        written = find(document["nodes"].get(self.node), self.keys[:-1])
        is_strength = self.keys[:-1] == ("noise",) and written is not None  # `set` knows this one
        if (isinstance(written, dict) or is_strength) and "." not in str(inner[-1]):
            return Change(self.path, self.value, ON_PAGE)
        parent[str(inner[-1])] = self.value
        return Change(outer, whole, ON_PAGE)

    def original(self, document: Block) -> Any:
        """What a document says in its place. Comparing two shows whether the file changed it."""
        if len(self.keys) == 1:
            return stated(document, self.path)
        written = find(document["nodes"].get(self.node), self.keys)
        follows = is_formula(written)
        return written if follows else find(self._in_full(document), self.keys[1:])

    def _in_full(self, document: Block) -> Any:
        """The value of the outermost key, with its parameters filled in and without shorthand."""
        key, parameters = str(self.keys[0]), resolve_parameters(document.get("parameters", {}))
        if self.node is None:
            return plain(parameters.get(key))
        node = build_node(self.node, document["nodes"][self.node], parameters, None)
        given = node.model_dump(by_alias=True, exclude_unset=True).get(key)
        return plain(node.model_dump(by_alias=True).get(key) if given is None else given)


def find(data: Any, keys: Sequence[Key]) -> Any:
    """The part of `data` that the keys lead to, or None."""
    for key in keys:
        if isinstance(key, int):
            items = data if isinstance(data, list) else [data]  # a list of one needs no brackets
            data = items[key] if 0 <= key < len(items) else None
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data


def stated(document: Block, path: str) -> list[Any]:
    """What a document holds wherever `path` leads."""
    mark, marked = object(), plain(document)
    document_edits.assign(marked, path, mark, None)

    def under(original: Any, copy: Any) -> Iterator[Any]:
        if copy is mark:
            yield original
        elif isinstance(copy, dict):
            for key, item in copy.items():
                yield from under(
                    original.get(key) if isinstance(original, dict) else original, item
                )
        elif isinstance(copy, list):
            for pair in zip(original, copy, strict=True):
                yield from under(*pair)

    return list(under(document, marked))
