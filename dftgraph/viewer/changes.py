"""What the user has changed in a model, and the variant file that says the same."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dftgraph.documents import Block, dump_yaml
from dftgraph.errors import DftError, InputError, Location
from dftgraph.model import Event, Model, editing, loads
from dftgraph.model.model import FORMAT
from dftgraph.model.specs import plain
from dftgraph.study.study import applicable


@dataclass(frozen=True)
class Changes:
    values: Mapping[str, Any] = field(default_factory=dict)  # by path, as for `--set`
    off: tuple[str, ...] = ()
    added: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # stimulus nodes

    def with_value(self, path: str, value: Any) -> "Changes":
        name, _, key = path.rpartition(".")
        if name in self.added:
            return replace(self, added={**self.added, name: {**self.added[name], key: value}})
        # It goes last, so that it wins over a glob.
        return replace(self, values={**self.without(path).values, path: value})

    def without(self, name: str) -> "Changes":
        """Take back a value by its path, or an added node by its name."""
        return Changes(
            {path: value for path, value in self.values.items() if path != name},
            tuple(node for node in self.off if node != name or name not in self.added),
            {node: spec for node, spec in self.added.items() if node != name},
        )

    def whole(self, base: Model) -> Model:
        """The changed model before anything is switched off."""
        if not self.values and not self.added:
            return base
        document = base.document()
        for path, value in self.values.items():
            editing.assign(document, path, plain(value), None)
        document["nodes"].update(plain(self.added))
        return Model.from_document(document)

    def lesioned(self, whole: Model) -> Model:
        if not self.off:
            return whole
        gone = {*self.off, *whole.dependants(*self.off)}
        return whole.without(*gone, *(n for n, spec in self.added.items() if spec["to"] in gone))

    def carried(self, old: Model, new: Model) -> "Changes":
        """Those that still apply once the file is edited. A value edited in the file wins."""
        before, after = old.document(), new.document()
        return Changes(
            {
                path: value
                for path, value in applicable(self.values, new).items()
                if _stated(before, path) == _stated(after, path)
            },
            tuple(name for name in self.off if name in new.nodes),
            {n: s for n, s in self.added.items() if s["to"] in new.nodes and n not in new.nodes},
        )

    def following(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> "Changes":
        """Take up what has been edited among the values that a study sets."""
        kept = {
            path: value for path, value in self.values.items() if old.get(path) == new.get(path)
        }
        return replace(self, values=kept | {p: v for p, v in new.items() if v != old.get(p)})


def _stated(document: Block, path: str) -> list[Any]:
    """What a document holds wherever `path` leads."""
    mark, marked = object(), plain(document)
    editing.assign(marked, path, mark, None)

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


def variant_text(
    changes: Changes,
    base: Model,
    source: str | None,
    shown: Model,
    events: Sequence[Event],
    path: Path,
) -> str:
    """YAML that loads from `path` as `shown` with `events`.

    It names `source` as its base and states the changes. Where that would load as anything else,
    as when the source is broken on disk or there is none, it holds the whole model.
    """
    rows = [event.to_row() for event in events]
    wanted = Model.from_document(shown.document() | {"events": rows})
    removed = [name for name in changes.off if name in base.nodes]
    left = Changes(off=tuple(removed)).lesioned(base)  # a file's `remove` comes before its `set`
    sections = {
        "format": FORMAT,
        "base": source,
        "remove": removed,
        "set": applicable(changes.values, left),
        "nodes": {name: spec for name, spec in changes.added.items() if name in shown.nodes},
    }
    variant = {key: section for key, section in sections.items() if section}
    text = dump_yaml(variant if wanted.events == base.events else variant | {"events": rows})
    with suppress(DftError):
        if source and loads(text, str(path)) == wanted:
            return text
    return wanted.to_yaml()


def new_file(folder: Path, name: str) -> Path:
    """Where a variant called `name` goes. The page can name no other folder."""
    stem = re.sub(r"\.ya?ml$", "", name.strip(), flags=re.IGNORECASE)
    if not re.fullmatch(r"\w[\w .+=-]{0,99}", stem):
        raise InputError(f"{name!r} is no plain file name. Use letters, digits, spaces and - _ .")
    return folder / f"{stem}.yaml"


def write_new(path: Path, text: str) -> None:
    try:
        file = path.open("x", encoding="utf-8")
    except FileExistsError:
        raise InputError("this file exists. Choose another name.", Location(str(path))) from None
    try:
        with file:
            file.write(text)
    except OSError:
        path.unlink()
        raise
