"""Commands as text that bash, zsh, PowerShell and cmd.exe all read alike."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from dftgraph.engines import ENGINES
from dftgraph.files.yaml import parse_yaml


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w+=:./-]+", word):
        return word
    # cmd.exe knows only double quotes. Within them the other shells still act on these marks.
    if os.name != "nt" and re.search(r'["$`!\\]', word):
        return shlex.quote(word)
    return '"' + word.replace('"', '""') + '"'


def repeated(option: str, values: Iterable[Any]) -> list[str]:
    return [word for value in values for word in (option, str(value))]


def remarks(engine: str, types: Iterable[type], plugins: Sequence[str | Path]) -> list[str]:
    """What a reader must know to repeat a run that used this engine and these classes."""
    said = ["Run it in the folder in which this run was started, since paths begin there."]
    used: list[Any] = [ENGINES[engine], *types]
    own = {each.__name__: None for each in used if not each.__module__.startswith("dftgraph")}
    if own and not plugins:
        said.append(
            f"The code of {', '.join(own)} does not come with dftgraph. Unless an installed "
            "package offers it, name a file that registers it with --plugin FILE.py."
        )
    return said


def as_typed(value: Any) -> str:
    """A value as `--set` takes it: in YAML, and without double quotes."""
    if isinstance(value, dict):
        items = (f"{as_typed(key)}: {as_typed(item)}" for key, item in value.items())
        return "{" + ", ".join(items) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_typed, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value).replace("Infinity", ".inf")
    if value.isidentifier() and parse_yaml(value, "value") == value:
        return value
    return "'" + value.replace("'", "''") + "'"
