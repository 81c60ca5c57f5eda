"""The marks for steps and functions that can be traced. See symbolic_array.py."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])


def compilable(step: F) -> F:
    """Promise that a `step` depends on nothing but its arguments and the node's parameters.

    Only then can the engine call it once and repeat what it did in machine code. A step that reads
    a sensor, counts its calls or draws from `np.random` must go without this mark, and runs in
    Python at every update.

    Args:
        step: The method `step` of a node type.

    Returns:
        The same method, marked.
    """
    step.compilable = True  # type: ignore[attr-defined]
    return step


def is_compilable(step: Callable[..., Any]) -> bool:
    return getattr(step, "compilable", False)


def primitive(function: F) -> F:
    """Mark a NumPy function that a plan keeps as one operation, as it does `np.where`.

    It takes its arguments by position, and the first is the array on which it works.
    """

    @wraps(function)
    def dispatch(array: Any, *arguments: Any) -> Any:
        if isinstance(array, np.ndarray) or not hasattr(array, "__array_function__"):
            return function(array, *arguments)
        return array.__array_function__(dispatch, (), (array, *arguments), {})

    return cast(F, dispatch)
