"""Commands as text that bash, zsh, PowerShell and cmd.exe all read alike."""

import json
import os
import re
import shlex
from collections.abc import Iterable
from typing import Any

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
