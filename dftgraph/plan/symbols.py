"""The symbolic array whose output is the operations of a plan.

A symbol is a weighted sum that has not been worked out. So adding and scaling cost nothing, and a
field's whole right-hand side becomes one operation.
"""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from dftgraph import nodes
from dftgraph.nodes import Context, Dimension
from dftgraph.nodes.dimensions import Dims, align, shape_of
from dftgraph.nodes.fields import Function
from dftgraph.nodes.kernels import Separable
from dftgraph.nodes.lazy_scipy import sparse
from dftgraph.nodes.symbolic_array import SymbolicArray, Untraceable
from dftgraph.plan import operations as ops
from dftgraph.plan.operations import Operation, Term, ordered, plain

Axes = tuple[Dimension | None, ...]  # None is an axis of length 1, which only broadcasts

POINTWISE = (
    "multiply", "divide", "maximum", "minimum", "greater", "greater_equal", "where",
    "fmin", "power", "exp", "log", "sqrt", "sin", "cos", "tanh",
)  # fmt: skip

MOST_PRODUCTS_PER_SITE = 1500  # of a convolution. The FFT costs about as much as 1,100 of them.


class Symbol(SymbolicArray):
    is_truth = False  # as the result of a comparison is

    def __init__(self, axes: Axes, terms: Sequence[Term], context: Context) -> None:
        self.axes, self.terms, self.context = axes, ops.collected(terms), context

    @property
    def dims(self) -> Dims:
        return ordered(dim for dim in self.axes if dim)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(dim.sites if dim else 1 for dim in self.axes)

    @property
    def number(self) -> float | None:
        """Its value, if that is one constant at every site."""
        if all(term == Term(term.gain, ops.ONE) for term in self.terms):
            return sum(term.gain for term in self.terms)
        return None

    @property
    def may_be_nan(self) -> bool:
        return any(term.source.may_be_nan for term in self.terms)

    def of(self, op: Operation, axes: Axes | None = None, gain: float = 1.0) -> "Symbol":
        """The symbol for an operation's result, by default with the axes of this one."""
        return Symbol(self.axes if axes is None else axes, [Term(gain, op)], self.context)

    def factored(self) -> tuple[float, Operation]:
        """A gain and an array, whose product it is. The sum is worked out only if it has to be."""
        match self.terms:
            case (Term(gain, source, (), False, False),) if source.dims == self.dims:
                if not isinstance(source, ops.Stored):  # which its update will overwrite
                    return gain, source
        return 1.0, ops.Sum(self.dims, self.terms)

    def array(self) -> Operation:
        gain, op = self.factored()
        return op if gain == 1 else ops.Sum(self.dims, self.terms)

    def sum(self, axis: int | tuple[int, ...] | None = None) -> "Symbol":
        dropped = np.arange(len(self.axes))[slice(None) if axis is None else np.atleast_1d(axis)]
        return _summed(self, tuple(dim for at, dim in enumerate(self.axes) if at not in dropped))

    def mean(self, axis: int | tuple[int, ...] | None = None) -> "Symbol":
        total = self.sum(axis)
        return total * (np.prod(total.shape) / np.prod(self.shape))

    def operand(self, value: Any) -> "Symbol":
        return value if isinstance(value, Symbol) else constant(value, self.context, self.axes)

    def plus(self, other: "Symbol") -> "Symbol":
        if self.is_truth and other.is_truth:  # which NumPy takes for `or`
            raise Untraceable("adds two comparisons: use `|`")
        return Symbol(_broadcast(self, other), [*self.terms, *other.terms], self.context)

    def times(self, other: "Symbol") -> "Symbol":
        axes = _broadcast(self, other)
        for factor, scaled in ((self, other), (other, self)):
            if (number := factor.number) is not None:
                terms = [term._replace(gain=number * term.gain) for term in scaled.terms]
                return Symbol(axes, terms, self.context)
        (gain, array), (other_gain, other_array) = self.factored(), other.factored()
        product = ops.Pointwise(ordered(filter(None, axes)), plain(array, other_array), "multiply")
        return self.of(product, axes, gain * other_gain)

    def divided_by(self, other: "Symbol") -> "Symbol":
        if other.number and not other.axes:
            return self * (1 / other.number)
        return self.pointwise("divide", other)

    def negated(self) -> "Symbol":
        return self * -1

    def pointwise(self, function: str, *others: "Symbol") -> "Symbol":
        match function, others:
            case "power", [exponent] if exponent.number == 2 and not exponent.axes:
                return self * self
            case "absolute", []:
                return self.pointwise("maximum", -self)
            case "less", [other]:
                return other > self
            case "less_equal", [other]:
                return other >= self
            case "expit", []:
                return _fire(self, "logistic", 1.0)
        if function not in POINTWISE:
            raise Untraceable(f"uses `{function}`")
        axes = _broadcast(self, *others)
        inputs = plain(*(symbol.array() for symbol in (self, *others)))
        return self.of(ops.Pointwise(ordered(filter(None, axes)), inputs, function), axes)

    def primitives(self) -> dict[Any, Callable[..., "Symbol"]]:
        return {
            nodes.align: _align,
            nodes.at_peak: _at_peak,
            nodes.build_or_decay: _build_or_decay,
            nodes.bump_at: _bump_at,
            nodes.convolve: _convolve,
            nodes.delayed: _delayed,
            nodes.fire: _fire,
            nodes.shifted_by: _shifted_by,
            nodes.transform: _transform,
        }

    def as_truth(self, *operands: "Symbol") -> "Symbol":
        if not all(operand.is_truth for operand in operands):
            raise Untraceable("uses `&`, `|` or `~` on something that is no comparison")
        self.is_truth = True
        return self


def constant(values: Any, context: Context, like: Axes = ()) -> Symbol:
    """A symbol for numbers. An array's axes are recognised by their lengths."""
    array = np.asarray(values).astype(float, casting="safe")
    if not array.ndim:
        return Symbol((), [Term(float(array), ops.ONE)], context)
    for known in (like, context.dims, *context.ports.values()):
        pairs = list(zip(known[-array.ndim :], array.shape, strict=False))
        if len(pairs) == array.ndim and all(n == 1 or (dim and dim.sites == n) for dim, n in pairs):
            axes = tuple(dim if dim and dim.sites == sites else None for dim, sites in pairs)
            dims = tuple(dim for dim in axes if dim)
            values = align(array.reshape(shape_of(dims)), dims, ordered(dims))
            return Symbol(axes, plain(ops.Constant(ordered(dims), (), values)), context)
    raise Untraceable(f"uses an array of shape {array.shape}, which none of its inputs has")


def _broadcast(*symbols: Symbol) -> Axes:
    """The axes of a result, by NumPy's rule. Axes that meet must be the same dimension."""
    meeting = [set(each) - {None} for each in zip_longest(*(s.axes[::-1] for s in symbols))]
    dims = [dim for each in meeting for dim in each]
    if any(len(each) > 1 for each in meeting) or len(set(dims)) < len(dims):
        raise Untraceable("combines arrays over different dimensions without `align`")
    return tuple(next(iter(each), None) for each in reversed(meeting))


def _summed(symbol: Symbol, kept: Axes) -> Symbol:
    """Sum over all other dimensions, one at a time and in a fixed order, so sums can be shared."""
    if set(symbol.dims) <= set(kept):
        return Symbol(kept, symbol.terms, symbol.context)
    gain, op = symbol.factored()
    for dropped in [dim for dim in symbol.dims if dim not in kept]:
        op = ops.Reduce(tuple(dim for dim in op.dims if dim != dropped), plain(op))
    return symbol.of(op, kept, gain)


def _require_axes(symbol: Symbol, dims: Dims) -> None:
    if symbol.axes != dims:
        raise Untraceable("takes an array for one over other dimensions")


def _align(symbol: Symbol, dims: Dims, onto: Dims) -> Symbol:
    _require_axes(symbol, dims)
    return _summed(symbol, tuple(dim if dim in dims else None for dim in onto))


def _convolve(symbol: Symbol, dims: Dims, kernel: Sequence[Separable]) -> Symbol:
    _require_axes(symbol, dims)
    if not any(part.filters for part in kernel):
        return symbol * sum(part.gain for part in kernel)
    gain, op = symbol.factored()
    # Noise belongs to no node until the step that draws it has been traced to its end.
    if isinstance(op, ops.Noise) and not (op.node or op.filters) and len(kernel) == 1:
        return symbol.of(op.copy(filters=kernel[0].filters), gain=gain * kernel[0].gain)
    terms = [Term(gain * part.gain, op, part.filters) for part in kernel]
    return Symbol(dims, terms, symbol.context)


def _fire(u: Symbol, function: Function, beta: float) -> Symbol:
    return u.of(ops.Fire(u.dims, plain(u.array()), function, float(beta)))


def _transform(symbol: Symbol, matrix: "sparse.csr_array", dims: Dims) -> Symbol:
    if symbol.axes == dims and matrix.nnz == matrix.shape[0] and (matrix.diagonal() == 1).all():
        return symbol
    columns = tuple(filter(None, symbol.axes))
    op = ops.Transform(ordered(dims), plain(symbol.array()), matrix.tocsr(), dims, columns)
    return symbol.of(op, dims)


def _shifted_by(
    symbol: Symbol,
    by: Symbol,
    axes: Sequence[int],
    sign: int,
    matrix: "sparse.csr_array",
    dims: Dims,
) -> Symbol:
    columns, steps = (tuple(filter(None, each.axes)) for each in (symbol, by))
    _require_axes(symbol, columns)
    _require_axes(by, steps)
    pairs = tuple((columns[axis], step) for axis, step in zip(axes, steps, strict=True))
    gained = {dim: step.sites - 1 for dim, step in pairs}
    full = np.prod([dim.sites + gained.get(dim, 0) for dim in columns])
    if len(gained) < len(pairs) or matrix.shape != (np.prod(shape_of(dims)), full):
        raise Untraceable("gives `shifted_by` axes or a matrix that do not fit its arrays")
    if np.prod(shape_of(columns + steps), dtype=float) > MOST_PRODUCTS_PER_SITE * full:
        raise Untraceable("shifts arrays so large that SciPy's FFT is quicker")
    inputs = plain(symbol.array(), by.array())
    op = ops.ShiftedBy(ordered(dims), inputs, matrix.tocsr(), dims, columns, pairs, int(sign))
    return symbol.of(op, dims)


def _bump_at(position: Symbol, dim: Dimension, sigma: float, ring: bool, normalize: bool) -> Symbol:
    _require_axes(position, ())
    dim.require_sampled(sigma, "sigma")
    op = ops.BumpAt((dim,), plain(position.array()), float(sigma), bool(ring), bool(normalize))
    return position.of(op, (dim,))


def _delayed(symbol: Symbol, queue: Any, context: Context) -> Symbol:
    _require_axes(symbol, context.dims)
    if not isinstance(queue, ops.Queue):
        raise Untraceable("uses `delayed` with a queue that is no part of its state")
    may_be_nan = queue.may_be_nan or symbol.may_be_nan
    return symbol.of(ops.Delayed(symbol.dims, plain(symbol.array()), queue, may_be_nan=may_be_nan))


def _build_or_decay(m: Symbol, g: Symbol, *settings: Any) -> Symbol:
    match m.terms:
        case (Term(1.0, ops.Stored() as state, ()),) if m.axes == g.axes:
            threshold, build, decay, always = map(float, settings)
            rates = threshold, build, decay, bool(always)
            return m.of(ops.BuildOrDecay(m.dims, plain(g.array()), state, *rates))
    raise Untraceable("uses `build_or_decay` on something other than its own state")


def _at_peak(u: Symbol, values: Any, threshold: float) -> Symbol:
    order = tuple(filter(None, u.axes))
    spread = np.broadcast_to(values, u.shape).reshape(shape_of(order))
    op = ops.AtPeak((), plain(u.array()), spread, order, float(threshold), may_be_nan=True)
    return u.of(op, ()) + 0 * u.sum()  # NumPy takes any NaN for the highest site
