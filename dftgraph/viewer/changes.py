"""What the user has changed in a model, and the variant file that says the same."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dftgraph.errors import DftError, InputError, Location
from dftgraph.files.yaml import Block, dump_yaml
from dftgraph.model import Event, Model, document_edits, loads
from dftgraph.model.changes import Change, as_block, changes_in
from dftgraph.model.model import FORMAT
from dftgraph.model.specs import plain
from dftgraph.study import Study
from dftgraph.viewer.tweaks import Tweak, stated


@dataclass(frozen=True)
class Changes:
    """They come last in the order of overrides: first the command line's, then the page's."""

    given: tuple[Change, ...] = ()  # with `--set`
    tweaks: tuple[Tweak, ...] = ()
    off: tuple[str, ...] = ()
    added: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # stimulus nodes

    @property
    def values(self) -> dict[str, Any]:
        """The value that counts for each path."""
        return {each.path: each.value for each in self.given + self.tweaks}

    @property
    def names(self) -> list[str]:
        return [*self.values, *self.off, *self.added]

    def with_tweak(self, tweak: Tweak) -> "Changes":
        kept = [other for other in self.tweaks if not tweak.covers(other)]
        return replace(self, tweaks=(*kept, tweak))

    def switched(self, node: str, on: bool) -> "Changes":
        others = tuple(name for name in self.off if name != node)
        return replace(self, off=others if on else (*others, node))

    def without(self, name: str) -> "Changes":
        """Take back an added node by its name, or the latest value of a path."""
        if name in self.added:
            added = {node: spec for node, spec in self.added.items() if node != name}
            tweaks = tuple(tweak for tweak in self.tweaks if tweak.node != name)
            return replace(self.switched(name, on=True), tweaks=tweaks, added=added)
        if undone := next((tweak for tweak in self.tweaks if tweak.path == name), None):
            return replace(self, tweaks=tuple(t for t in self.tweaks if not undone.covers(t)))
        return replace(self, given=tuple(change for change in self.given if change.path != name))

    def folded(self, base: Model) -> "Changes":
        """The same without tweaks: each has become a given value, or a part of an added node."""
        document, given = base.document(), list(self.given)
        document_edits.apply(document, given)
        document["nodes"].update(plain(self.added))
        # Parameters go first, since a node's value that is spelt out may follow one.
        for tweak in sorted(self.tweaks, key=lambda tweak: tweak.node is not None):
            document_edits.assign(document, *(change := tweak.change(document)))
            if tweak.node not in self.added:
                given.append(change)
        added = {name: document["nodes"][name] for name in self.added}
        return Changes(tuple(given), (), self.off, added)

    def settings(self, base: Model) -> Block:
        """The changed values of the base's own nodes and parameters, as `Model.set` takes them."""
        return as_block(self.folded(base).given)

    def whole(self, base: Model) -> Model:
        """The changed model before anything is switched off."""
        if not self.values and not self.added:
            return base
        document, folded = base.document(), self.folded(base)
        made = document_edits.apply(document, changes_in(as_block(folded.given)))
        document_edits.drop_from_studies(document, [*folded.given, *made])
        document["nodes"].update(plain(folded.added))
        return Model.from_document(document, [*base.changes, *made])

    def lesioned(self, whole: Model) -> Model:
        if not self.off:
            return whole
        gone = {*self.off, *whole.dependants(*self.off)}
        idle = [name for name in self.added if gone.issuperset(whole.graph.successors(name))]
        return whole.without(*gone, *idle)

    def carried(self, old: Model, new: Model) -> "Changes":
        """Those that still apply once a file is edited. A value edited in the file wins."""
        before, after = old.document(), new.document()
        possible = new.applicable(as_block(self.given))
        kept = Changes(
            tuple(
                change
                for change in self.given
                if change.path in possible
                and stated(before, change.path) == stated(after, change.path)
            ),
            added={
                n: s for n, s in self.added.items() if s["to"] in new.nodes and n not in new.nodes
            },
        )
        orphans = self.added.keys() - kept.added.keys()
        for tweak in (tweak for tweak in self.tweaks if tweak.node not in orphans):
            with suppress(DftError):  # the file no longer has a place for it
                more = replace(kept, tweaks=(*kept.tweaks, tweak))
                more.settings(new)
                if tweak.node in kept.added or tweak.original(before) == tweak.original(after):
                    kept = more
        return replace(kept, off=tuple(n for n in self.off if n in new.nodes or n in kept.added))


def variant_text(
    changes: Changes,
    base: Model,
    source: str | None,
    events: Sequence[Event],
    path: Path,
    study: Study | None,
) -> str:
    """YAML that loads from `path` as the changed `base` with `events`.

    It names `source` as its base and states the changes. Where that would load as anything else,
    as when the source is broken on disk or there is none, it holds the whole model.
    """
    rows, shown = [event.to_row() for event in events], changes.lesioned(changes.whole(base))
    wanted = Model.from_document(shown.document() | {"events": rows})
    removed = [name for name in changes.off if name in base.nodes]
    left = Changes(off=tuple(removed)).lesioned(base)  # a file's `remove` comes before its `set`
    sections = {
        "format": FORMAT,
        "base": source,
        "remove": removed,
        "set": left.applicable(changes.settings(base)),
        "nodes": {n: spec for n, spec in changes.folded(base).added.items() if n in shown.nodes},
    }
    variant = {key: section for key, section in sections.items() if section}
    text = dump_yaml(variant if wanted.events == base.events else variant | {"events": rows})
    with suppress(DftError):
        if source and loads(text, str(path)) == wanted:
            return text
    if study:  # a whole model's own values would lose to the study's
        stated = [*changes_in(study.variant.values), *changes_in(changes.settings(base))]
        values = wanted.applicable(as_block(stated)) | wanted.studies.get(study.name, {})
        studies = {**wanted.studies, study.name: values}
        wanted = Model.from_document(wanted.document() | {"studies": studies})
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
