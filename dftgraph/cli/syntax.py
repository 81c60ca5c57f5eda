"""Options of the form PATH=VALUE, and ranges such as LOW:HIGH among their values."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dftgraph.errors import InputError, Location
from dftgraph.files.yaml import Block, parse_yaml
from dftgraph.model.changes import Change, as_block

MAX_IN_RANGE = 1000
WORDS_OF_FREE = {
    "log": "scale=log",
    "linear": "scale=linear",
    "study": "each=study",
    "condition": "each=condition",
}


class _FormError(Exception):
    """A text lacks the form that its option takes."""


class Syntax(NamedTuple):
    """How an option states a value for a path. `read` takes the text after `=`, and its origin."""

    option: str
    form: str
    read: Callable[[str, str], Any] = parse_yaml
    may_repeat: bool = True  # and then the last value for a path wins
    hint: str = ""

    def parse(self, texts: Sequence[str] | None) -> Block:
        """The values by path, from each use of the option."""
        changes: list[Change] = []
        for text in texts or ():
            try:
                change = self._change(text)
            except _FormError:
                problem = f"{self.option} takes {self.form}, not {text!r}{self.hint}"
                raise InputError(problem) from None
            if not self.may_repeat and any(change.path == other.path for other in changes):
                raise InputError(f"{self.option} names {change.path!r} twice. State it once.")
            changes.append(change)
        return as_block(changes)

    def _change(self, text: str) -> Change:
        path, _, value = (part.strip() for part in text.partition("="))
        if not path or not value:
            raise _FormError
        origin = f"{self.option} {path}"
        return Change(path, self.read(value, origin), Location(origin))


def _range(text: str, origin: str) -> tuple[list[Any], list[str]]:
    """The two ends of LOW:HIGH:WORD:..., and the words after them."""
    parts = [part.strip() for part in text.split(":")]
    if len(parts) < 2:
        raise _FormError
    return [parse_yaml(end, origin) for end in parts[:2]], parts[2:]


def _scanned_range(text: str, origin: str) -> list[Any]:
    ends, words = _range(text, origin)
    if words:
        raise _FormError
    return ends


def _free_range(text: str, origin: str) -> dict[str, Any]:
    """A free parameter, as a fit file states it."""
    ends, words = _range(text, origin)
    free: dict[str, Any] = {"range": ends}
    for word in words:
        key, _, value = WORDS_OF_FREE.get(word.lower(), word).partition("=")
        if not key or not value or key in free:
            raise _FormError
        free[key] = value
    return free


def listed_values(text: str, origin: str) -> list[Any]:
    """Values with commas between them, or the range LOW:HIGH:COUNT, which may end in `:log`."""
    if not re.fullmatch(r"[-+\d.eE ]+:[^{\[]*", text):
        return list(parse_yaml(f"[{text}]", origin))
    (low, high), words = _range(text.removesuffix(":log"), origin)
    count, log = parse_yaml(":".join(words), origin), text.endswith(":log")
    are_numbers = {type(low), type(high)} <= {int, float} and type(count) is int
    if not are_numbers or not 2 <= count <= MAX_IN_RANGE:
        raise InputError(
            f"a range is LOW:HIGH:COUNT or LOW:HIGH:COUNT:log, with a count from 2 to "
            f"{MAX_IN_RANGE:,}, as in 500:8000:5. This is {text!r}.",
            Location(origin),
        )
    if not math.isfinite(high - low) or (log and low * high <= 0):
        problem = "the ends of a range must be finite, and with `log` on the same side of 0"
        raise InputError(problem, Location(origin))
    spaced = np.geomspace(low, high, count) if log else np.linspace(low, high, count)
    return [parse_yaml(f"{value:.10g}", origin) for value in spaced]


SET = Syntax("--set", "PATH=VALUE")
HOLD = Syntax("--hold", "KEY=VALUE after the colon")
RESOLUTION = Syntax("--resolution", "DIM=F, as in space=0.5")
SWEEP_VARY = Syntax("--vary", "PATH=V1,V2,...", listed_values, may_repeat=False)
SCAN_VARY = Syntax("--vary", "PATH=LOW:HIGH", _scanned_range, may_repeat=False)
FREE = Syntax(
    "--free",
    "PATH=LOW:HIGH",
    _free_range,
    may_repeat=False,
    hint=". It may go on with :log, and with one of :study, :condition, :rises_with=NAME and "
    ":falls_with=NAME.",
)
