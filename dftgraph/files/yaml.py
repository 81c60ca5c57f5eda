"""YAML as plain data that remembers its lines, with YAML 1.2 scalars and bounded size."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from dftgraph.errors import InputError, Location, ModelError
from dftgraph.files.disk import read_text
from dftgraph.files.validation import explain, holds

MAX_DEPTH = 32
MAX_VALUES = 2_000_000  # counted with every alias expanded

INTEGER = re.compile(r"[-+]?\d{1,30}$")
FLOAT = re.compile(r"[-+]?((\.\d+|\d+\.?\d*)([eE][-+]?\d+)?|\.(inf|Inf|INF))$")
WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
PASTED_SPACES = "The file holds no-break spaces, as web pages do: replace them."

Parsed = TypeVar("Parsed", bound=BaseModel)


class Block(dict[str, Any]):
    """A mapping that knows where it and each of its keys were written."""

    def __init__(self, items: Any = (), at: Location | None = None) -> None:
        super().__init__(items)
        self.at: Location | None = at or getattr(items, "at", None)
        self.places: dict[str, Location | None] = dict(getattr(items, "places", {}))


class Spellings(dict[str, str]):
    """Finds names that differ only in how Unicode spells a letter, which netCDF takes for one."""

    def conflict(self, name: str) -> str:
        """Take note of a name, and say what is wrong if an earlier one looks the same."""
        earlier = self.setdefault(unicodedata.normalize("NFC", name), name)
        if earlier == name:
            return ""
        return f"{name!r} is spelt in two ways, {earlier!a} and {name!a}. Use one, or rename one."


def locate(data: Any, *path: str | int) -> Location | None:
    """Find where a value of a YAML file was written, so that an error can name the line.

    Args:
        data: A part of a file that dftgraph has read, such as a paradigm's `design`.
        *path: The keys and list indices that lead from `data` to the value.

    Returns:
        The file and line of the value, or else of the nearest thing around it. None if the data did
        not come from a file.
    """
    at = getattr(data, "at", None)
    for key in path:
        if isinstance(data, Block) and key in data:
            at = data.places.get(str(key), at)
        if holds(data, key):
            data = data[key]
            if not isinstance(key, str):
                at = getattr(data, "at", at)
    return at


def require_small(values: int, depth: int, at: Location | None) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"nested deeper than the limit of {MAX_DEPTH} levels", at)
    if values > MAX_VALUES:
        counted = "counting every use of an alias, parameter or circuit"
        raise InputError(f"more than the limit of {MAX_VALUES:,} values, {counted}", at)


def read_yaml(path: str | Path) -> Any:
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, file: str) -> Any:
    try:
        return _Reader(yaml.parse(text, Loader=yaml.CSafeLoader), file).document()
    except yaml.MarkedYAMLError as error:
        # A bracket or quote left open is noticed lines later; a bad indent is noticed at once.
        left_open = re.search("flow (map|seq)|quoted|simple key", error.context or "")
        mark = error.context_mark if left_open else error.problem_mark
        line = mark.line if mark else 0
        problem = " ".join(filter(None, [error.problem, error.context]))
        if "alias" in problem:
            problem += ". Put a glob in quotes."
        elif NO_BREAK_SPACE in text:
            problem += f". {PASTED_SPACES}"
        elif "```" in text:
            problem += ". Delete the lines of ``` that were pasted with it."
        elif re.match(r" *\t", "".join(text.split("\n")[line : line + 1])):
            problem += ". Indent with spaces, not tabs."
        elif "mapping values" in problem:
            problem += ". Check the indent, and put text that holds a colon in quotes."
        elif "block" in problem:
            problem += ". Check the indent."
        raise InputError(f"bad YAML: {problem}", Location(file, line + 1)) from None
    except yaml.YAMLError as error:
        raise InputError(f"bad YAML: {str(error).splitlines()[0]}", Location(file)) from None


class _Reader:
    """Builds data from parser events, so that limits apply before anything large exists."""

    def __init__(self, events: Iterator[Any], file: str) -> None:
        self.events = events
        self.file = file
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, height
        self.count = 0
        self.deepest = 0

    def document(self) -> Any:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        value = self.value(next(self.events), 0) if next(starts, None) else None
        if second := next(starts, None):
            raise InputError("a second YAML document starts here; keep one", self.place(second))
        return value

    def place(self, event: Any) -> Location:
        return Location(self.file, event.start_mark.line + 1)

    def count_values(self, size: int, depth: int, at: Location) -> None:
        self.count += size
        self.deepest = max(self.deepest, depth)
        require_small(self.count, depth, at)

    def value(self, event: Any, depth: int) -> Any:
        at = self.place(event)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise InputError(f"*{event.anchor} names no anchor. Put a glob in quotes.", at)
            value, size, height = self.anchors[str(event.anchor)]
            self.count_values(size, depth + height, at)
            return value
        if event.tag:
            raise InputError(f"YAML tags such as {event.tag} are not allowed", at)
        count, deepest, self.deepest = self.count, self.deepest, 0
        self.count_values(1, depth, at)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, depth + 1) for item in self.members()]
        else:
            value = self.block(at, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - count, self.deepest - depth
        self.deepest = max(deepest, self.deepest)
        return value

    def members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def block(self, at: Location, depth: int) -> Block:
        block, spellings = Block(at=at), Spellings()
        for key in self.members():
            if not isinstance(key, yaml.ScalarEvent):
                raise InputError(
                    "a key must be a plain name. Put a glob in quotes.", self.place(key)
                )
            if key.value in block:
                raise InputError(f"{key.value!r} is given twice", self.place(key))
            if f":{NO_BREAK_SPACE}" in key.value and not key.style:
                raise InputError(f"bad YAML after a colon. {PASTED_SPACES}", self.place(key))
            if problem := spellings.conflict(key.value):
                raise InputError(problem, self.place(key))
            block[key.value] = self.value(next(self.events), depth)
            block.places[key.value] = self.place(key)
            if block[key.value] is None and not key.style:
                _refuse_typo(key.value, self.place(key))
        merged = block.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, Block):
                raise InputError("`<<` merges mappings only", block.places["<<"])
            for name in [name for name in other if name not in block]:
                block[name], block.places[name] = other[name], other.places[name]
        return block


def _refuse_typo(key: str, at: Location) -> None:
    """Within braces, YAML reads these typos as a key without a value."""
    if FLOAT.match(key):
        problem = "Write numbers with a decimal point and no commas, and a list in [brackets]."
        raise InputError(f"{key!r} stands alone after a comma. {problem}", at)
    if re.search("[:=]", key):
        raise InputError(f"write {key!r} as `key: value`, with a space after the colon", at)


def _scalar(text: str) -> Any:
    number = text.replace("\N{MINUS SIGN}", "-")  # as pasted from a paper
    if INTEGER.match(number):
        return int(number)
    if FLOAT.match(number):
        return float(number.lower().replace(".inf", "inf"))
    return WORDS.get(text.lower(), text)


class _Dumper(yaml.SafeDumper):
    """Quotes any text that either YAML version would read as something else."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        plain = _scalar(text) == text and text.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if plain else '"')


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(list, _Dumper.represent_list)
_Dumper.add_representer(tuple, _Dumper.represent_list)


def dump_yaml(document: Mapping[str, Any]) -> str:
    """Write sections as blocks and each of their entries on one line."""
    dumper = _Dumper(None, default_flow_style=True, sort_keys=False)  # type: ignore[arg-type]
    root = dumper.represent_data(dict(document))
    for node in [root, *(section for _, section in root.value)]:
        if isinstance(node, yaml.CollectionNode):
            node.flow_style = False
    return str(yaml.serialize(root, Dumper=_Dumper, width=160, allow_unicode=True))


def validate(kind: type[Parsed], data: Any, what: str, at: Location | None = None) -> Parsed:
    """Check a part of a file, and turn it into settings.

    Args:
        kind: The subclass of `Spec` that declares the keys.
        data: The part of the file, such as a paradigm's `design`.
        what: What to call that part at the start of an error message.
        at: The place to report if the data do not know their own.

    Returns:
        An instance of `kind`.

    Raises:
        ModelError: With one message that names the key at fault and its line.
    """
    try:
        return kind.model_validate(data, by_name=False)
    except ValidationError as failure:
        problem, path = explain(failure, kind, data)
    raise ModelError(f"{what}: {problem}", locate(data, *path) or at)
