"""NumPy's numbers and arrays as arguments, wherever a number or a list will do."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def without_numpy(value: Any) -> Any:
    """Put Python's numbers and lists in place of those of NumPy and pandas.

    Args:
        value: Any value. Lists, tuples and dicts are searched through.

    Returns:
        The value without them.
    """
    if isinstance(value, np.generic | np.ndarray) or hasattr(value, "to_list"):
        return np.asarray(value).tolist()
    if type(value) in (list, tuple):
        return type(value)(map(without_numpy, value))
    if type(value) is dict:
        return {without_numpy(key): without_numpy(item) for key, item in value.items()}
    return value


def takes_numpy(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """A decorator for a public function, whose body then meets only Python's numbers and lists."""

    @wraps(function)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        return function(*without_numpy(arguments), **without_numpy(keywords))

    return call
