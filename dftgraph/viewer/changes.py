"""The page's list of changes, each of which can be undone, and the variant that they add up to."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from dftgraph.errors import DftError
from dftgraph.model import Model, Variant, document_edits
from dftgraph.model.changes import Change, as_block, changes_in
from dftgraph.model.specs import plain
from dftgraph.model.values import flattened
from dftgraph.viewer.value_edit import ValueEdit


@dataclass(frozen=True)
class Changes:
    """They come last in the order of overrides: first the command line's, then the page's."""

    given: tuple[Change, ...] = ()  # with `--set`
    edits: tuple[ValueEdit, ...] = ()
    off: tuple[str, ...] = ()
    added: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # stimulus nodes

    @property
    def values(self) -> dict[str, Any]:
        """The value that counts for each path."""
        return {each.path: each.value for each in self.given + self.edits}

    @property
    def names(self) -> list[str]:
        return [*self.values, *self.off, *self.added]

    def with_edit(self, edit: ValueEdit) -> "Changes":
        kept = [other for other in self.edits if not edit.covers(other)]
        return replace(self, edits=(*kept, edit))

    def switched(self, node: str, on: bool) -> "Changes":
        others = tuple(name for name in self.off if name != node)
        return replace(self, off=others if on else (*others, node))

    def without(self, name: str) -> "Changes":
        """Take back an added node by its name, or the latest value of a path."""
        if name in self.added:
            added = {node: spec for node, spec in self.added.items() if node != name}
            edits = tuple(edit for edit in self.edits if edit.node != name)
            return replace(self.switched(name, on=True), edits=edits, added=added)
        if undone := next((edit for edit in self.edits if edit.path == name), None):
            return replace(self, edits=tuple(e for e in self.edits if not undone.covers(e)))
        return replace(self, given=tuple(change for change in self.given if change.path != name))

    def variant(self, base: Model) -> Variant:
        """The values and the added nodes. The page also lists what is off, so that is left on."""
        document, values = base.document(), list(self.given)
        spelt_out = document_edits.apply(document, values)
        if self.added:  # a glob of the command line is not meant for them
            values = spelt_out
        document["nodes"].update(plain(self.added))
        # Parameters go first, since a node's value that is spelt out may follow one.
        for edit in sorted(self.edits, key=lambda edit: edit.node is not None):
            change = edit.change(document)
            document_edits.assign(document, *change)
            if edit.node not in self.added:
                values.append(change)
        nodes = {name: document["nodes"][name] for name in self.added}
        return Variant(as_block(values), nodes=nodes)

    def lesioned(self, whole: Model) -> Model:
        """Without the nodes that are off, and the added stimuli that then reach nothing."""
        if not self.off:
            return whole
        gone = {*self.off, *whole.dependants(*self.off)}
        idle = [name for name in self.added if gone.issuperset(whole.graph.successors(name))]
        return whole.without(*gone, *idle)

    def after_reload(self, old: Model, new: Model) -> "Changes":
        """Those that still apply once a file is edited. A value edited in the file wins."""
        before, after = _as_written(old), _as_written(new)

        def is_unedited(path: str) -> bool:
            was = [before.get(each) for each in old.reached(path)]
            return was == [after.get(each) for each in new.reached(path)]

        given = changes_in(new.applicable(as_block(self.given)))
        added = {
            name: spec
            for name, spec in self.added.items()
            if spec["to"] in new.nodes and name not in new.nodes
        }
        kept = Changes(
            given=tuple(change for change in given if is_unedited(change.path)),
            off=tuple(name for name in self.off if name in new.nodes or name in added),
            added=added,
        )
        for edit in self.edits:
            still_holds = edit.node in added if edit.node in self.added else is_unedited(edit.path)
            if still_holds:
                more = replace(kept, edits=(*kept.edits, edit))
                with suppress(DftError):  # the file no longer has a place for it
                    more.variant(new)
                    kept = more
        return kept


def _as_written(model: Model) -> dict[str, Any]:
    """`Model.values`, with the parts of parameters, and with formulas kept there and in `dt`."""
    document = model.document()
    values = model.values(resolved=False) | flattened(plain(model.parameters))
    values |= flattened(document.get("parameters", {}))
    return values | {name: document[name] for name in document_edits.SETTINGS if name in document}
