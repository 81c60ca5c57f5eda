"""What a `@compilable` step may do with an array, for whatever stands in for one.

A step is traced by calling it once with symbolic arrays. They reduce NumPy's operators, ufuncs and
functions to a few methods. `dftgraph.plan` defines those to give array operations, and
`dftgraph.equations` to give LaTeX.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy.special import expit

SITE_BY_SITE = (
    np.maximum, np.minimum, np.fmin, np.absolute, np.power, np.sqrt, np.exp, np.log,
    np.sin, np.cos, np.tanh, np.heaviside, expit,
)  # fmt: skip
COMPARISONS = np.greater, np.greater_equal, np.less, np.less_equal


class Untraceable(Exception):
    """A step does something that a symbolic array cannot. The message goes on from "its step"."""


class SymbolicArray(NDArrayOperatorsMixin, ABC):
    @abstractmethod
    def operand(self, value: Any) -> Self:
        """A number or array that a step combines with this one, as a symbolic array."""

    @abstractmethod
    def plus(self, other: Self) -> Self: ...

    @abstractmethod
    def times(self, other: Self) -> Self: ...

    @abstractmethod
    def divided_by(self, other: Self) -> Self: ...

    @abstractmethod
    def negated(self) -> Self: ...

    @abstractmethod
    def sum(self) -> Self: ...

    @abstractmethod
    def mean(self) -> Self: ...

    @abstractmethod
    def pointwise(self, function: str, *others: Self) -> Self:
        """The NumPy function of this name, of this array and the others, site by site."""

    @abstractmethod
    def primitives(self) -> dict[Any, Callable[..., Self]]:
        """What takes the place of each `@primitive` function that it supports."""

    def as_truth(self, *operands: Self) -> Self:
        """Itself, as the result of a comparison, or of `&`, `|` or `~` on these operands."""
        return self

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            raise Untraceable("changes an array in place, as `+=` does")
        if method != "__call__" or options or ufunc not in (*SITE_BY_SITE, *COMPARISONS, *ALGEBRA):
            raise Untraceable(f"uses `{ufunc.__name__}`")
        first, *others = map(self.operand, inputs)
        if ufunc in ALGEBRA:
            return ALGEBRA[ufunc](first, *others)
        result = first.pointwise(ufunc.__name__, *others)
        return result.as_truth() if ufunc in COMPARISONS else result

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if function is np.where:
            condition, chosen, other = map(self.operand, arguments)
            return condition.pointwise("where", chosen, other)
        known: dict[Any, Any] = {np.sum: type(self).sum, np.mean: type(self).mean, np.clip: _clip}
        known |= self.primitives()
        if function not in known:
            raise Untraceable(f"uses `{function.__name__}`")
        return known[function](*arguments, **options)

    def __bool__(self) -> bool:
        raise Untraceable("decides by a value that changes: use `np.where` in place of `if`")

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise Untraceable("turns its input into a plain array")


def _clip(array: Any, low: Any, high: Any) -> Any:
    if low is not None:
        array = np.maximum(array, low)
    if high is not None:
        array = np.minimum(array, high)
    return array


ALGEBRA: dict[Any, Callable[..., Any]] = {
    np.add: lambda a, b: a.plus(b),
    np.subtract: lambda a, b: a + -b,
    np.negative: lambda a: a.negated(),
    np.multiply: lambda a, b: a.times(b),
    np.divide: lambda a, b: a.divided_by(b),
    np.square: lambda a: a**2,
    np.invert: lambda a: (1 - a).as_truth(a),
    np.bitwise_and: lambda a, b: (a * b).as_truth(a, b),
    np.bitwise_or: lambda a, b: np.maximum(a, b).as_truth(a, b),
}
