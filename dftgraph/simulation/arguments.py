"""What a simulation accepts from Python. Anything else is refused with the argument's name."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dftgraph.errors import InputError
from dftgraph.model import Model
from dftgraph.nodes import Array
from dftgraph.nodes.dimensions import names_of, shape_of


def whole(name: str, value: Any, least: float = -math.inf) -> int:
    if type(value) is int and value >= least:
        return value
    number = isinstance(value, int | float | np.integer | np.floating)
    if (
        not number
        or isinstance(value, bool)
        or not math.isfinite(value)
        or value % 1
        or value < least
    ):
        bound = f", {least} or more" if least >= 0 else ""
        raise InputError(f"{name} must be a whole number{bound}, not {value!r}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not np.isscalar(value) or value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r:.60}")
    return bool(value)


def names(name: str, value: Any) -> list[str]:
    """One name, or any collection of them, as a list."""
    if type(value) in (list, tuple) and {*map(type, value)} <= {str}:
        return list(value)
    listed = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(each, str) for each in listed):
        raise InputError(f"{name} takes names, as text, and not {value!r:.60}")
    return list(map(str, listed))


def a_model(value: Any) -> Model:
    if not isinstance(value, Model):
        raise InputError(f"a simulation takes a Model, not {value!r:.60}: `load` it first")
    return value


def pattern_for(model: Model, name: str, given: Any) -> Array:
    """A copy with a value for each site of a node, from one number or from an array."""
    return _for_sites(model, name, given, ())


def is_pattern(given: Any, shape: tuple[int, ...]) -> bool:
    """A quick test for the usual case. If the sum of squares is finite, so is each number."""
    is_array = type(given) is np.ndarray and given.shape == shape and given.dtype.kind == "f"
    return is_array and math.isfinite(np.vdot(given, given))


def course_for(model: Model, name: str, given: Any, steps: int) -> Array:
    """A pattern for each step. If each is one number, the array only seems to have all sites."""
    if "time" in getattr(given, "dims", ()):
        given = given.transpose("time", ...)
    elif hasattr(given, "iloc"):
        given = given.to_numpy()
    if not (isinstance(given, Sequence) or np.ndim(given)) or len(given) != steps:
        raise InputError(f"the input {name!r} needs a pattern for each of {steps} steps")
    if isinstance(given, Sequence) and not all(map(np.isscalar, given)):
        return np.array([pattern_for(model, name, each) for each in given])
    return _for_sites(model, name, given, (steps,))


def _for_sites(model: Model, name: str, given: Any, leading: tuple[int, ...]) -> Array:
    dims = model.dims(name)
    shape = shape_of(dims)
    if hasattr(given, "dims"):
        given = _in_order(model, name, given)
    try:
        if type(given) in (float, int) or not (np.ma.is_masked(given) or np.iscomplexobj(given)):
            array = np.asarray(given, float) if leading else np.array(given, float)
            if np.isfinite(array).all():
                if array.shape == leading + shape:
                    return array
                if array.shape == leading == ():
                    return np.full(shape, array)
                if array.shape == leading:
                    return np.broadcast_to(
                        array.reshape(leading + (1,) * len(shape)), leading + shape
                    )
    except (TypeError, ValueError):
        pass
    found = ", not None. Give 0 for no input." if given is None else ""
    raise InputError(f"{name!r} takes one finite number, or an array of shape {shape}{found}")


def _in_order(model: Model, name: str, given: Any) -> Any:
    """An array from xarray, with the node's dimensions last, if it has any of the model's."""
    dims = model.dims(name)
    if labels := set(given.dims) & model.dimensions.keys():
        if labels != set(names_of(dims)):
            raise InputError(f"{name!r} lies over {names_of(dims)}, not over {given.dims}")
        given = given.transpose(..., *names_of(dims))
        for dim in (dim for dim in dims if dim.name in given.coords):
            places = given.coords[dim.name].values
            if places.shape != (dim.sites,) or not np.allclose(places, dim.coordinates):
                raise InputError(
                    f"the values for {name!r} have other coordinates along {dim.name!r} than the "
                    f"model's {dim.sites} sites from {dim.start:g} to {dim.end:g}"
                )
    return given
