"""Formulas stand in for arrays and parameters while a step is called, and note it in LaTeX."""

import re
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy.special import expit

from dftgraph.equations.notation import subscript
from dftgraph.nodes import align, fire
from dftgraph.nodes.dimensions import Dims


class Unwritable(Exception):
    """A step does something for which there is no notation."""


class Term(NamedTuple):
    """A product with a sign. A factor is LaTeX, or else a sum, which needs brackets."""

    negative: bool = False
    above: tuple["str | Sum", ...] = ()
    below: tuple["str | Sum", ...] = ()

    def unsigned(self) -> str:
        if self.below:
            return rf"\frac{{{_product(self.above)}}}{{{_product(self.below)}}}"
        return _product(self.above, bare=False)


Sum = tuple[Term, ...]


class Formula(NDArrayOperatorsMixin):
    """A sum of products, in the order in which a step wrote it. Nothing is multiplied out."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = tuple(terms)

    @classmethod
    def of(cls, value: Any) -> "Formula":
        """The formula for a symbol in LaTeX, or for a number."""
        if isinstance(value, Formula):
            return value
        if isinstance(value, str):
            return cls([Term(above=(value,))])
        if not isinstance(number := np.asarray(value).tolist(), Real):
            raise Unwritable
        digits = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", f"{abs(float(number)):.10g}")
        factors = () if digits == "1" else (digits.replace("inf", r"\infty"),)
        return cls([Term(number < 0, factors)] if number else [])

    def __str__(self) -> str:
        return " ".join(signed(self.terms))

    def as_term(self) -> Term:
        return self.terms[0] if len(self.terms) == 1 else Term(above=(self.terms,))

    def bracketed(self) -> str:
        """As the base of a power, or after a summation sign."""
        match self.terms:
            case (Term(False, (str(symbol),), ()),) if not re.search(r"[ ^]", symbol):
                return symbol
        return rf"\left({self}\right)"

    def sum(self) -> "Formula":
        return Formula.of(rf"\sum {self.bracketed()}")

    def mean(self) -> "Formula":
        return _function(r"\operatorname{mean}")(self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc not in UFUNCS:
            raise Unwritable
        return UFUNCS[ufunc](*map(Formula.of, inputs))

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if function not in FUNCTIONS:
            raise Unwritable
        return FUNCTIONS[function](*arguments, **options)

    def __bool__(self) -> bool:
        raise Unwritable

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise Unwritable


def signed(terms: Sum) -> list[str]:
    """Each term with the sign that joins it to those before it."""
    texts = [f"{'-' if term.negative else '+'} {term.unsigned()}" for term in terms] or ["0"]
    return [texts[0].removeprefix("+ "), *texts[1:]]


def summed(formula: Formula, dims: Dims) -> Formula:
    """The sum over these dimensions."""
    if not dims:
        return formula
    names = ", ".join(subscript(dim.name) for dim in dims)
    return Formula.of(rf"\sum_{{{names}}} {formula.bracketed()}")


def _product(factors: tuple[str | Sum, ...], bare: bool = True) -> str:
    """With `bare`, something else encloses the product, so a lone sum needs no brackets."""
    text = ""
    for place, factor in enumerate(factors, 1):
        own = factor if isinstance(factor, str) else str(Formula(factor))
        sums_on = own.startswith(r"\sum") and place < len(factors)
        spreads = not isinstance(factor, str) and not (bare and len(factors) == 1)
        convolves = isinstance(factor, str) and own.startswith("k_") and " * " in own
        enclose = sums_on or spreads or (convolves and len(factors) > 1)
        own = rf"\left({own}\right)" if enclose else own
        text += own if not text else (r" \cdot " if own[0].isdigit() else r" \, ") + own
    return text or "1"


def _multiply(a: Formula, b: Formula) -> Formula:
    for one, other in ((a, b), (b, a)):
        if not one.terms or other.terms == (Term(),):
            return one
    x, y = a.as_term(), b.as_term()
    return Formula([Term(x.negative != y.negative, x.above + y.above, x.below + y.below)])


def _divide(a: Formula, b: Formula) -> Formula:
    negative, above, below = b.as_term()
    return a * Formula([Term(negative, below, above)])


def _negative(a: Formula) -> Formula:
    term = a.as_term()
    return Formula([term._replace(negative=not term.negative)]) if a.terms else a


def _function(name: str) -> Callable[..., Formula]:
    return lambda *each: Formula.of(rf"{name}\left({', '.join(map(str, each))}\right)")


def _comparison(sign: str) -> Callable[..., Formula]:
    return lambda a, b: Formula.of(rf"\left[{a} {sign} {b}\right]")


def _where(condition: Any, chosen: Any, other: Any) -> Formula:
    test = str(Formula.of(condition))
    simple = re.fullmatch(r"\\left\[([^\[]*)\\right\]", test)
    holds = simple[1] if simple else rf"{test} \neq 0"
    rows = (
        rf"{Formula.of(chosen)} & \text{{if }} {holds} \\ {Formula.of(other)} & \text{{otherwise}}"
    )
    return Formula.of(rf"\left\{{\begin{{array}}{{ll}} {rows} \end{{array}}\right\}}")


def _clip(value: Any, low: Any, high: Any) -> Any:
    value = value if low is None else np.maximum(value, low)
    return value if high is None else np.minimum(value, high)


def _heaviside(a: Formula, at_zero: Formula) -> Formula:
    return (a > 0) + at_zero * _comparison("=")(a, 0)


UFUNCS: dict[Any, Callable[..., Formula]] = {
    **{getattr(np, name): _function(f"\\{name}") for name in ("exp", "sin", "cos", "tanh")},
    np.log: _function(r"\ln"),
    np.maximum: _function(r"\max"),
    np.minimum: _function(r"\min"),
    np.fmin: _function(r"\min"),
    np.add: lambda a, b: Formula(a.terms + b.terms),
    np.subtract: lambda a, b: a + -b,
    np.negative: _negative,
    np.multiply: _multiply,
    np.divide: _divide,
    np.power: lambda a, b: Formula.of(f"{a.bracketed()}^{{{b}}}"),
    np.square: lambda a: a**2,
    np.sqrt: lambda a: Formula.of(rf"\sqrt{{{a}}}"),
    np.absolute: lambda a: Formula.of(rf"\left|{a}\right|"),
    np.greater: _comparison(">"),
    np.less: _comparison("<"),
    np.greater_equal: _comparison(r"\geq"),
    np.less_equal: _comparison(r"\leq"),
    np.heaviside: _heaviside,
    np.invert: lambda a: 1 - a,
    np.bitwise_and: _multiply,
    np.bitwise_or: _function(r"\max"),
    expit: lambda a: 1 / (1 + np.exp(-a)),
}
FUNCTIONS: dict[Any, Callable[..., Formula]] = {
    np.sum: Formula.sum,
    np.mean: Formula.mean,
    np.clip: _clip,
    np.where: _where,
    align: lambda a, dims, onto: summed(a, tuple(dim for dim in dims if dim not in onto)),
    fire: fire.__wrapped__,  # type: ignore[attr-defined]
}
