"""Reading a settings file, with the forms that JSONlab gives MATLAB's values."""

import json
import math
import re
from bisect import bisect
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NoReturn

import numpy as np

from dftgraph.cosivina.clock import Clock
from dftgraph.errors import InputError, Location, ModelError, Notice, unknown
from dftgraph.files.disk import read_text
from dftgraph.model.wiring import MAX_SITES
from dftgraph.nodes import Array

Shape = tuple[int, ...]
Order = Literal["F", "C"]
WORDS = {"_Inf_": math.inf, "+_Inf_": math.inf, "-_Inf_": -math.inf, "_NaN_": math.nan}
# How an annotated array may state its order, as in the JData specification.
ORDERS: dict[str, Order] = {"c": "F", "col": "F", "column": "F", "r": "C", "row": "C"}
BOTH: tuple[Order, Order] = ("F", "C")
UNBOUNDED = ("sigma", "tau", "cutoffFactor", "onTimes", "startTimes")  # these may be infinite


@dataclass
class Element:
    label: str
    kind: str  # its MATLAB class
    parameters: dict[str, Any]
    at: Location
    index: int
    clock: Clock
    notices: list[Notice]  # of the whole file
    inputs: list[tuple[str, str | None]] = field(default_factory=list)  # label and component
    asked: set[str] = field(default_factory=lambda: {"size"})

    def refuse(self, problem: str) -> NoReturn:
        raise ModelError(f"element {self.label!r} ({self.kind}): {problem}", self.at)

    def notice(self, kind: str, text: str) -> None:
        self.notices.append(Notice(kind, f"{self.at}: element {self.label!r}: {text}"))

    def raw(self, key: str, default: Any) -> Any:
        self.asked.add(key)
        return self.parameters.get(key, default)

    def array(self, key: str, default: Any) -> Array:
        """A parameter as MATLAB holds it: with at least two axes."""
        value = self.raw(key, default)
        try:
            array, by_rows = (np.atleast_2d(np.array(_decoded(value, o), float)) for o in BOTH)
        except (TypeError, ValueError, KeyError, OverflowError, RecursionError):
            self.refuse(f"{key} should be numbers in a full, real matrix (found {value!r:.60})")
        if np.isnan(array).any() or (np.isinf(array).any() and not key.startswith(UNBOUNDED)):
            self.refuse(f"{key} holds NaN or Inf")
        if not array.size and default is not None:
            self.refuse(f"{key} is empty")
        if not np.array_equal(array, by_rows):
            self.refuse(
                f"the file does not say in which order {key} lists its values. Beside its "
                '"_ArraySize_", add "_ArrayOrder_": "row" if JSONlab 1.9.8 or later saved it, or '
                '"_ArrayOrder_": "column" if an earlier version did.'
            )
        return array

    def number(self, key: str, default: float) -> float:
        array = self.array(key, default)
        if array.size != 1:
            self.refuse(f"{key} should be one number, but has {array.size}")
        return float(array.item())

    def flag(self, key: str, default: bool) -> bool:
        return bool(self.number(key, default))

    def integers(self, key: str, default: Any) -> list[int]:
        values = self.array(key, default).ravel()
        if not values.size or not all(value >= 1 and value.is_integer() for value in values):
            self.refuse(f"{key} should be whole numbers from 1 up (found {values.tolist()!r:.60})")
        return [int(value) for value in values]

    def size(self, key: str = "size") -> Shape:
        sizes = self.integers(key, [1, 1])
        if (sites := math.prod(sizes)) > MAX_SITES:
            self.refuse(f"it has {sites:,} sites, and the limit is {MAX_SITES:,}")
        return (1, *sizes) if len(sizes) == 1 else tuple(sizes)

    def on_times(self) -> list[tuple[float, float, int]]:
        periods = self.array("onTimes", None)
        if periods.size and periods.shape[1:] != (2,):
            self.refuse("onTimes should have two columns: start and end")
        return self.clock.spans(periods.reshape(-1, 2))


def _decoded(value: Any, order: Order) -> Any:
    """Numbers from JSON. `order` is NumPy's, for an annotated array that does not state its own."""
    if isinstance(value, list):
        return [_decoded(item, order) for item in value]
    if isinstance(value, dict):
        if value.get("_ArrayIsSparse_") or value.get("_ArrayIsComplex_"):
            raise ValueError
        shape = np.array(value["_ArraySize_"], int)
        order = ORDERS[str(value["_ArrayOrder_"]).lower()] if "_ArrayOrder_" in value else order
        return np.reshape(_decoded(value["_ArrayData_"], order), shape, order=order)
    if isinstance(value, str):
        return WORDS[value]
    return [] if value is None else value


def _records(value: Any) -> list[Any]:
    """A struct array, which is saved as a list, one object, null or an empty array."""
    if isinstance(value, list):
        rows = [item if isinstance(item, list) else [item] for item in value]
        return [record for row in rows for record in row]
    return [] if value is None or (isinstance(value, dict) and "_ArrayType_" in value) else [value]


def _named(record: Any, *keys: str) -> bool:
    return isinstance(record, dict) and all(isinstance(record.get(key), str) for key in keys)


def _parse(text: str, file: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        for key, value in pairs:
            if key in seen:
                raise InputError(f"{key!r} is given twice in one object", Location(file))
            seen[key] = value
        return seen

    try:
        return json.loads(text, object_pairs_hook=without_repeats, parse_int=float, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"bad JSON: {error.msg}", Location(file, error.lineno)) from None
    except RecursionError:
        raise InputError("bad JSON: it is nested too deeply", Location(file)) from None


def read_settings(path: str | Path, notices: list[Notice]) -> list[Element]:
    """A file's elements, in the order in which cosivina steps them. They add to `notices`."""
    text, top = read_text(path), Location(str(path))
    data = _parse(text, str(path))
    simulator = data.get("simulator") if isinstance(data, dict) else None
    if not isinstance(simulator, dict) or not (records := _records(simulator.get("elements"))):
        raise InputError(
            'this is not a cosivina settings file: it has no "simulator" with "elements". '
            "Write one with sim.saveSettings('model.json').",
            top,
        )
    known = ["deltaT", "tZero", "nElements"]
    if strange := simulator.keys() - {*known, "elements", "elementLabels"}:
        raise InputError(f"the simulator has {unknown('setting', min(strange), known)}", top)
    start, dt = simulator.get("tZero", 0.0), simulator.get("deltaT", 1.0)
    if not all(isinstance(t, float) and math.isfinite(t) for t in (start, dt)) or dt <= 0:
        raise InputError("deltaT should be a positive number, and tZero a number", top)
    if simulator.get("nElements", len(records)) != len(records):
        problem = f"{top}: nElements is wrong. All {len(records)} elements are read."
        notices.append(Notice("wrong count", problem))

    breaks = [match.start() for match in re.finditer("\n", text)]
    lines = [bisect(breaks, match.start()) + 1 for match in re.finditer(r'"class"\s*:', text)]
    clock, elements = Clock(start, dt), dict[str, Element]()
    for index, record in enumerate(records):
        if not _named(record, "label", "class"):
            raise InputError(f'element {index + 1} needs a "label" and a "class"', top)
        element = _element(
            record, Location(str(path), (lines[index:] or [1])[0]), index, clock, notices
        )
        if elements.setdefault(element.label, element) is not element:
            element.refuse("an earlier element has the same label")
    for element in elements.values():
        for label, _ in element.inputs:
            if label not in elements:
                element.refuse(f"among its inputs is {unknown('element', label, elements)}")
    return list(elements.values())


def _element(
    record: dict[str, Any], at: Location, index: int, clock: Clock, notices: list[Notice]
) -> Element:
    element = Element(record["label"], record["class"], {}, at, index, clock, notices)
    known = ["label", "class", "param", "nInputs", "input"]
    if strange := record.keys() - set(known):
        element.refuse(unknown("key", min(strange), known))
    for parameters in _records(record.get("param")):
        if not isinstance(parameters, dict):
            element.refuse('"param" should be an object')
        element.parameters |= parameters
    for entry in _records(record.get("input")):
        if not _named(entry, "label") or entry.keys() - {"label", "component"}:
            element.refuse('each input should be an object with a "label" and a "component"')
        component = entry.get("component")
        element.inputs.append((entry["label"], str(component) if component else None))
    if record.get("nInputs", len(element.inputs)) != len(element.inputs):
        element.notice(
            "wrong count", f"nInputs is wrong. All {len(element.inputs)} inputs are read."
        )
    return element
