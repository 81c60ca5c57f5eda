"""What a run changed: how its model and options differ from those of the study file."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from dftgraph.errors import DftError
from dftgraph.model import Model, editing
from dftgraph.model.changes import Change, as_block, changes_in
from dftgraph.model.specs import plain
from dftgraph.study.design.overrides import Override, in_order
from dftgraph.study.design.paradigm import Row
from dftgraph.study.design.study import Study
from dftgraph.study.reporting.commands import as_typed
from dftgraph.study.reporting.display import TextTable, table_of

OUTSIDE_THE_STUDY = ("variant", "command line")
ORDER = (
    "Of model, study, condition, participant, variant and command line, each wins over those "
    "before it."
)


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
    conditions, own = list(conditions), _values(study.own)
    for condition in conditions:
        stated = _stated_by_the_study(study, condition)
        before = own | {p: c.value for _, c in stated for p in _reached(study.own, c.path)}
        before |= dict.fromkeys(study.file.individuals, "drawn")
        overrides = study.overrides(condition)
        entries = list(_unstated(study, overrides))
        entries += [
            Entry(path, how, _value_at(path, study.own, before), "command line")
            for path, how in free.items()
        ]
        entries += [
            _entry(by, change, _value_at(change.path, study.own, before))
            for by, change in overrides
            if by in OUTSIDE_THE_STUDY and change.path not in free
        ]
        for entry in entries:
            where.setdefault(entry, []).append(condition)
    return _table("What differs from the study's own model", where, conditions, ORDER)


def own_values(study: Study, conditions: Iterable[str], free: Iterable[str]) -> TextTable:
    """The options and changes of the study file that still hold."""
    where: dict[Entry, list[str]] = {}
    for condition in (conditions := list(conditions)):
        replaced = {*study.variant_in(condition), *study.changes, *free}
        for by, change in _stated_by_the_study(study, condition):
            if change.path not in replaced:
                where.setdefault(_entry(by, change, ""), []).append(condition)
    return _table("What the study itself sets", where, conditions, "")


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


def _table(
    title: str, where: Mapping[Entry, list[str]], conditions: list[str], caption: str
) -> TextTable:
    rows: list[Row] = [
        dict(zip(("path", "value", "study's own", "stated by", "at"), entry, strict=True))
        | {"only in": "" if its == conditions else ", ".join(its)}
        for entry, its in where.items()
    ]
    return table_of(title, rows, caption)


def _entry(by: str, change: Change, was: str) -> Entry:
    path, value, at = change
    return Entry(path, as_typed(value), was, by, f"{Path(at.file).name}:{at.line}" * bool(at.line))


def _stated_by_the_study(study: Study, condition: str) -> list[Override]:
    def section(*keys: str) -> Mapping[str, Any]:
        return as_block([change for key in keys for change in changes_in(study.data.get(key))])

    individual = section("counterbalance", "individuals")
    return in_order(section("options", "set"), study.cells[condition].values, individual, {}, {})


def _structure(study: Study) -> Iterator[Entry]:
    """The learner or the nodes that come with `--model`."""
    if study.learner:
        yield Entry("model", str(study.model_source), study.file.model, "command line")
    own, used = study.own.nodes, study.base.nodes
    yield from (Entry(name, "removed", "", "variant") for name in _removed_by_variant(study))
    yield from (Entry(name, "added", "", "variant") for name in used if name not in own)


def _removed_by_variant(study: Study) -> list[str]:
    """The nodes that the study's own model would run with, and the one in its place does not."""
    if study.base is study.own:
        return []
    intact, removed = study.setup().intact.nodes, study.base.removed_nodes
    lacking = [name for name in study.own.nodes if name not in intact]
    return lacking + [name for name in removed if name in intact]


def _lesions(study: Study) -> Iterator[Entry]:
    intact = study.setup().intact
    for patterns, strength, during in study.lesions:
        what = "removed" if strength is None else f"at strength {strength:g}"
        what += f" during {', '.join(during)}" if during else ""
        names = intact.select(*patterns)
        names += intact.dependants(*patterns) if strength is None else []
        yield from (Entry(name, what, "", "command line") for name in names)


def _unstated(study: Study, overrides: list[Override]) -> Iterator[Entry]:
    """Values that differ though no `set` says so, as in an edited copy of the whole model."""
    own, used = study.own, study.base
    if used is own:
        return
    with suppress(DftError):  # A removal also edits the nodes that stay, which is no news.
        lesioned = own.without(*own.nodes.keys() - used.nodes.keys())
        own = lesioned if lesioned.nodes.keys() >= own.nodes.keys() & used.nodes.keys() else own
    stated = [f"{path}." for _, change in overrides for path in _reached(used, change.path)]
    old, new = _values(own), _values(used)
    old_meaning, new_meaning = _values(own, resolved=True), _values(used, resolved=True)
    for path in [*own.parameters, *editing.SETTINGS, *_keys(own, used)]:
        if any(f"{path}.".startswith(each) or each.startswith(f"{path}.") for each in stated):
            continue
        if old.get(path) != new.get(path) and old_meaning.get(path) != new_meaning.get(path):
            value, was = (as_typed(each[path]) if path in each else "" for each in (new, old))
            yield Entry(path, value or "removed", was, "variant")


def _keys(own: Model, used: Model) -> list[str]:
    """The path of each key that a dimension or node of both models has in either."""
    paths: dict[str, None] = {}
    for section in ("dimensions", "nodes"):
        old, new = (model.document().get(section, {}) for model in (own, used))
        paths |= {f"{n}.{key}": None for n in old if n in new for key in [*old[n], *new[n]]}
    return list(paths)


def _values(model: Model, resolved: bool = False) -> dict[str, Any]:
    """Every value by its path: as it was written, or else the default.

    If `resolved`, those of nodes are spelt out, with the parameters filled in.
    """
    values: dict[str, Any] = {"dt": model.dt, "ms_per_unit": model.ms_per_unit}

    def enter(path: str, value: Any) -> None:
        values[path] = value
        if isinstance(value, list | dict):
            for key, part in value.items() if isinstance(value, dict) else enumerate(value):
                enter(f"{path}.{key}", part)

    document = model.document()
    for name, node in model.nodes.items():
        enter(name, plain(node.model_dump(by_alias=True)) | {"type": node.type_name})
    written = {**document.get("dimensions", {}), **({} if resolved else document.get("nodes", {}))}
    for name, spec in written.items():
        enter(name, spec)
    return values | plain(dict(model.parameters))


def _reached(model: Model, path: str) -> list[str]:
    """The paths that a glob stands for. Any other path, such as an option, stands for itself."""
    with suppress(DftError):
        return editing.assign(model.document(), path, None, None)
    return [path]


def _value_at(path: str, model: Model, values: Mapping[str, Any]) -> str:
    found = [as_typed(values[each]) for each in _reached(model, path) if each in values]
    return " / ".join(dict.fromkeys(found))
