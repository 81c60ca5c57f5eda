"""What a run changed: how its model and options differ from those of the study file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dftgraph.errors import DftError, InputError
from dftgraph.model import Model
from dftgraph.model.changes import Change, as_block, changes_in
from dftgraph.model.interactions import lesioned_parts
from dftgraph.model.lesions import parts_of
from dftgraph.report.text import TextTable, table_of
from dftgraph.results.commands import as_typed
from dftgraph.study.setup.overrides import Override, in_order
from dftgraph.study.setup.study import Study

if TYPE_CHECKING:  # matplotlib is slow to load
    from dftgraph.report.page import Architecture

MAX_DRAWN_NODES = 1000


class Entry(NamedTuple):
    """One row of a table of changes, as text."""

    path: str
    value: str
    was: str  # in the study as its file states it
    by: str
    at: str = ""


def differences(study: Study, conditions: Iterable[str], free: Mapping[str, str]) -> TextTable:
    """All that a variant, the command line or Python changed. It is empty if nothing was.

    `free` says, in place of a value, what happens to each path that is swept or fitted.
    """
    where: dict[Entry, list[str]] = {entry: [] for entry in (*_structure(study), *_lesions(study))}
    conditions, own = list(conditions), study.own
    usual, edited = own.values(resolved=False), own.differences(study.base)
    for condition in conditions:
        stated = _stated_by_the_study(study, condition)
        before = usual | {path: c.value for _, c in stated for path in own.reached(c.path)}
        before |= dict.fromkeys(study.file.individuals, "drawn")
        overrides = study.overrides(condition)
        # These differ though no `set` says so, as in an edited copy of the whole model.
        entries = [
            Entry(path, _text(after) or "removed", _text(was), "variant")
            for path, was, after in edited
            if not any(study.base.overlap(path, change.path) for _, change in overrides)
        ]
        for path, how in free.items():
            entries.append(Entry(path, how, _value_at(path, own, before), "command line"))
        for by, change in overrides:
            if by in ("variant", "command line") and change.path not in free:
                entries.append(_entry(by, change, _value_at(change.path, own, before)))
        for entry in entries:
            where.setdefault(entry, []).append(condition)
    return _table("What differs from the study's own model", where, conditions)


def own_values(study: Study, conditions: Iterable[str], free: Iterable[str]) -> TextTable:
    """The options and changes of the study file that still hold."""
    where: dict[Entry, list[str]] = {}
    for condition in (conditions := list(conditions)):
        replaced = {*study.replacements(condition), *free}
        for by, change in _stated_by_the_study(study, condition):
            if change.path not in replaced:
                where.setdefault(_entry(by, change, ""), []).append(condition)
    return _table("What the study itself sets", where, conditions)


def drawn(title: str, caption: str, model: Model, **how: Any) -> Architecture:
    """With the keywords of `diagram`. A model that is too large must not cost the report."""
    from dftgraph.draw import diagram
    from dftgraph.report.page import Architecture

    if len(model.nodes) > MAX_DRAWN_NODES:
        return Architecture(title, f"A model of more than {MAX_DRAWN_NODES:,} nodes is not drawn.")
    try:
        return Architecture(title, caption, diagram(model, **how))
    except InputError as error:
        return Architecture(title, f"{caption} It is not drawn, since {error}")


def architectures(title: str, study: Study) -> list[Architecture]:
    """The diagram of the nodes that a study runs, if any. What is removed is grey."""
    if not study.setup().nodes:
        return []
    model, gone = with_removed_nodes(study)
    lines = [f"Removed by the variant: {', '.join(gone)}."] if gone else []
    if lost := [name for name in study.own.nodes if name not in model.nodes]:
        lines.append(f"Not drawn, since this model has no place for them: {', '.join(lost)}.")
    weakened: list[str] = []
    for lesion in study.given.lesions:
        names = parts_of(lesion, study.setup().intact)
        how = "Removed" if lesion.strength is None else "Weakened or strengthened"
        when = f" during {', '.join(lesion.during)}" if lesion.during else ""
        lines.append(f"{how}{when}: {', '.join(names)}.")
        (gone if lesion.strength is None else weakened).extend(names)
    return [drawn(title, " ".join(lines) or model.title, model, remove=gone, weaken=weakened)]


def with_removed_nodes(study: Study) -> tuple[Model, list[str]]:
    """The model to draw, with the nodes put back that a variant removed, and their names.

    If the variant has changed so much that they no longer fit, it is the variant as it stands.
    """
    model, own = study.setup().intact, study.own
    gone = _removed_by_variant(study)
    if all(name in model.nodes for name in gone):
        return model, gone
    whole, original = model.document(), own.document()
    for section in ("parameters", "dimensions"):
        whole[section] = {**original.get(section, {}), **whole.get(section, {})}
    whole.pop("removed_stimuli", None)
    whole["nodes"] = {**original["nodes"], **whole["nodes"]}
    for name in own.nodes.keys() & model.nodes.keys():
        if lost := [target for target in own.nodes[name].to if target in gone]:
            whole["nodes"][name]["to"] = [*model.nodes[name].to, *lost]
    with suppress(DftError):
        if not (restored := Model.from_document(whole)).dependants(*gone):
            return restored, gone
    return model, []


def _removed_by_variant(study: Study) -> list[str]:
    """The nodes that the study's own model would run with, and the one in its place does not."""
    if study.base is study.own:
        return []
    intact, removed = study.setup().intact.nodes, study.base.removed_nodes
    lacking = [name for name in study.own.nodes if name not in intact]
    return lacking + [name for name in removed if name in intact]


def _table(title: str, where: Mapping[Entry, list[str]], conditions: list[str]) -> TextTable:
    rows = [
        dict(zip(("path", "value", "study's own", "set by", "at"), entry, strict=True))
        | {"only in": "" if its == conditions else ", ".join(its)}
        for entry, its in where.items()
    ]
    return table_of(title, rows)


def _entry(by: str, change: Change, was: str) -> Entry:
    path, value, at = change
    place = f"{Path(at.file).name}:{at.line}" if at.line else ""
    return Entry(path, as_typed(value), was, by, place)


def _stated_by_the_study(study: Study, condition: str) -> list[Override]:
    def section(*keys: str) -> Mapping[str, Any]:
        return as_block([change for key in keys for change in changes_in(study.data.get(key))])

    individual = section("counterbalance", "individuals")
    return in_order(section("options", "set"), study.cells[condition].values, individual, {}, {})


def _structure(study: Study) -> Iterator[Entry]:
    """The learner or the nodes that come with `--model`."""
    if not study.learner.nodes_of(study.base):
        yield Entry("model", str(study.model_source), study.file.model, "command line")
    for name in _removed_by_variant(study):
        yield Entry(name, "removed", "", "variant")
    for name in study.base.nodes:
        if name not in study.own.nodes:
            yield Entry(name, "added", "", "variant")
    own = lesioned_parts(study.own.document())
    for name, strength in lesioned_parts(study.base.document()).items():
        if strength != own.get(name, 1):
            yield Entry(name, f"at strength {strength}" if strength else "removed", "", "variant")


def _lesions(study: Study) -> Iterator[Entry]:
    for lesion in study.given.lesions:
        what = "removed" if lesion.strength is None else f"at strength {lesion.strength:g}"
        if lesion.during:
            what += f" during {', '.join(lesion.during)}"
        for name in parts_of(lesion, study.setup().intact):
            yield Entry(name, what, "", "command line")


def _text(value: Any) -> str:
    return "" if value is None else as_typed(value)


def _value_at(path: str, model: Model, values: Mapping[str, Any]) -> str:
    found = [as_typed(values[each]) for each in model.reached(path) if each in values]
    return " / ".join(dict.fromkeys(found))
