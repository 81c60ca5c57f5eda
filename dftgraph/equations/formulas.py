"""The symbolic array whose output is LaTeX. It stands in for a step's parameters too."""

import re
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from dftgraph.equations.notation import subscript
from dftgraph.nodes import align, fire
from dftgraph.nodes.dimensions import Dims
from dftgraph.nodes.symbolic_array import SymbolicArray, Untraceable

NOTATION = {
    "exp": r"\exp\left(%s\right)",
    "log": r"\ln\left(%s\right)",
    "sin": r"\sin\left(%s\right)",
    "cos": r"\cos\left(%s\right)",
    "tanh": r"\tanh\left(%s\right)",
    "sqrt": r"\sqrt{%s}",
    "absolute": r"\left|%s\right|",
    "maximum": r"\max\left(%s, %s\right)",
    "minimum": r"\min\left(%s, %s\right)",
    "fmin": r"\min\left(%s, %s\right)",
    "equal": r"\left[%s = %s\right]",
    "greater": r"\left[%s > %s\right]",
    "less": r"\left[%s < %s\right]",
    "greater_equal": r"\left[%s \geq %s\right]",
    "less_equal": r"\left[%s \leq %s\right]",
}


class SignedProduct(NamedTuple):
    """A product with a sign. A factor is LaTeX, or else a sum, which needs brackets."""

    negative: bool = False
    above: tuple["str | Terms", ...] = ()
    below: tuple["str | Terms", ...] = ()

    def unsigned(self) -> str:
        if self.below:
            return rf"\frac{{{_product(self.above)}}}{{{_product(self.below)}}}"
        return _product(self.above, bare=False)


Terms = tuple[SignedProduct, ...]


class Formula(SymbolicArray):
    """A sum of products, in the order in which a step wrote it. Nothing is multiplied out."""

    def __init__(self, terms: Iterable[SignedProduct]) -> None:
        self.terms = tuple(terms)

    @classmethod
    def of(cls, value: Any) -> "Formula":
        """The formula for a symbol in LaTeX, or for a number."""
        if isinstance(value, Formula):
            return value
        if isinstance(value, str):
            return cls([SignedProduct(above=(value,))])
        if not isinstance(number := np.asarray(value).tolist(), Real):
            raise Untraceable("uses a constant array")
        digits = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", f"{abs(float(number)):.10g}")
        factors = () if digits == "1" else (digits.replace("inf", r"\infty"),)
        return cls([SignedProduct(number < 0, factors)] if number else [])

    def __str__(self) -> str:
        return " ".join(signed(self.terms))

    def as_term(self) -> SignedProduct:
        return self.terms[0] if len(self.terms) == 1 else SignedProduct(above=(self.terms,))

    def bracketed(self) -> str:
        """As the base of a power, or after a summation sign."""
        match self.terms:
            case (SignedProduct(False, (str(symbol),), ()),) if not re.search(r"[ ^]", symbol):
                return symbol
        return rf"\left({self}\right)"

    def sum(self) -> "Formula":
        return Formula.of(rf"\sum {self.bracketed()}")

    def mean(self) -> "Formula":
        return Formula.of(rf"\operatorname{{mean}}\left({self}\right)")

    def operand(self, value: Any) -> "Formula":
        return Formula.of(value)

    def plus(self, other: "Formula") -> "Formula":
        return Formula(self.terms + other.terms)

    def times(self, other: "Formula") -> "Formula":
        for one, factor in ((self, other), (other, self)):
            if not one.terms or factor.terms == (SignedProduct(),):
                return one
        x, y = self.as_term(), other.as_term()
        return Formula(
            [SignedProduct(x.negative != y.negative, x.above + y.above, x.below + y.below)]
        )

    def divided_by(self, other: "Formula") -> "Formula":
        negative, above, below = other.as_term()
        return self * Formula([SignedProduct(negative, below, above)])

    def negated(self) -> "Formula":
        if not self.terms:
            return self
        term = self.as_term()
        return Formula([term._replace(negative=not term.negative)])

    def pointwise(self, function: str, *others: "Formula") -> "Formula":
        match function, others:
            case "power", [exponent]:
                return Formula.of(f"{self.bracketed()}^{{{exponent}}}")
            case "where", [chosen, other]:
                return _where(self, chosen, other)
            case "heaviside", [at_zero]:
                return (self > 0) + at_zero * self.pointwise("equal", Formula.of(0))
            case "expit", []:
                return 1 / (1 + np.exp(-self))
        return Formula.of(NOTATION[function] % (self, *others))

    def primitives(self) -> dict[Any, Callable[..., "Formula"]]:
        return {
            align: lambda a, dims, onto: summed(a, tuple(dim for dim in dims if dim not in onto)),
            fire: fire.__wrapped__,  # type: ignore[attr-defined]
        }


def signed(terms: Terms) -> list[str]:
    """Each term with the sign that joins it to those before it."""
    texts = [f"{'-' if term.negative else '+'} {term.unsigned()}" for term in terms] or ["0"]
    return [texts[0].removeprefix("+ "), *texts[1:]]


def summed(formula: Formula, dims: Dims) -> Formula:
    """The sum over these dimensions."""
    if not dims:
        return formula
    names = ", ".join(subscript(dim.name) for dim in dims)
    return Formula.of(rf"\sum_{{{names}}} {formula.bracketed()}")


def _product(factors: tuple[str | Terms, ...], bare: bool = True) -> str:
    """With `bare`, something else encloses the product, so a lone sum needs no brackets."""
    text = ""
    for place, factor in enumerate(factors, 1):
        own = factor if isinstance(factor, str) else str(Formula(factor))
        sums_on = own.startswith(r"\sum") and place < len(factors)
        spreads = not isinstance(factor, str) and not (bare and len(factors) == 1)
        convolves = isinstance(factor, str) and own.startswith("k_") and " * " in own
        enclose = sums_on or spreads or (convolves and len(factors) > 1)
        if enclose:
            own = rf"\left({own}\right)"
        if text:
            text += r" \cdot " if own[0].isdigit() else r" \, "
        text += own
    return text or "1"


def _where(condition: Formula, chosen: Formula, other: Formula) -> Formula:
    test = str(condition)
    simple = re.fullmatch(r"\\left\[([^\[]*)\\right\]", test)
    holds = simple[1] if simple else rf"{test} \neq 0"
    rows = rf"{chosen} & \text{{if }} {holds} \\ {other} & \text{{otherwise}}"
    return Formula.of(rf"\left\{{\begin{{array}}{{ll}} {rows} \end{{array}}\right\}}")
