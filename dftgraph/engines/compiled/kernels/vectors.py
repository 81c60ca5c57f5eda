"""Vectors as a numba type, so that a kernel can say what stays in the processor's registers.

A vector is LANES neighbouring sites. A value may hold several vectors: a wide one holds WIDE sites
of a row, and a tile one vector from each of TILE_ROWS rows. Arithmetic uses Python's operators, and
repeats a number or a single vector as NumPy would. Nothing here is specific to a processor.
"""

import operator
import os
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model, type_callable

_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", get_host_cpu_features())
LANES = 16 if "+avx512f" in _FEATURES else 8
WIDE = 4 * LANES  # enough independent sums to keep the processor's multipliers busy
TILE_ROWS = 8

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
kernel: Any = njit(**_OPTIONS)
inline: Any = njit(forceinline=True, **_OPTIONS)

Memory = Any  # a pointer to float32
Code = Any  # a pointer to int64
Vec = Any  # one vector or several


class Vectors(types.Type):
    def __init__(self, scalar: types.Type, count: int = 1) -> None:
        self.scalar, self.count = scalar, count
        super().__init__(f"Vectors({scalar}, {count})")


@register_model(Vectors)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vectors) -> None:
        vector = ir.VectorType(manager.lookup(kind.scalar).get_value_type(), LANES)
        super().__init__(manager, kind, ir.ArrayType(vector, kind.count))


_FLOAT, _WORD = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_LONG = ir.IntType(64)
_FUSED = ("contract",)  # a * b + c may round once; nothing is reordered


def _floats(count: int = 1) -> Vectors:
    return Vectors(types.float32, count)


def _builtin(result: Callable[..., Any], emit: Callable[..., Any], function: Any = None) -> Any:
    """A function that kernels can call, from one that emits LLVM instructions.

    `result` gives its type from those of the arguments. `emit` takes a builder and the arguments,
    with vectors as lists. Given an operator as `function`, it extends that operator to vectors.
    """

    def generate(context: Any, builder: Any, called: Any, values: Any) -> Any:
        builder.numba, builder.kinds = context, called.args
        arguments = [
            cgutils.unpack_tuple(builder, value) if isinstance(kind, Vectors) else value
            for value, kind in zip(values, called.args, strict=True)
        ]
        made = emit(builder, *arguments)
        if isinstance(made, list):
            return cgutils.pack_array(builder, made)
        return made or context.get_dummy_value()

    def call(*arguments: Any) -> Any: ...

    class Typing(AbstractTemplate):
        key = call

        def generic(self, kinds: Any, _: Any) -> Any:
            kind = result(*kinds)
            return None if kind is None else signature(kind, *kinds)

    if function:
        type_callable(function)(lambda _: lambda a, b: result(a, b))
        for operands in ((Vectors, Vectors), (Vectors, types.Number), (types.Number, Vectors)):
            lower_builtin(function, *operands)(generate)
        return function
    infer_global(call, types.Function(Typing))
    lower_builtin(call, types.VarArg(types.Any))(generate)
    return call


def _in_all_lanes(builder: Any, number: Any) -> Any:
    empty = ir.VectorType(number.type, LANES)(None)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _WORD(None))


def _lanewise(emit: Callable[..., Any], scalar: Any = None, function: Any = None) -> Any:
    """A function that works lane by lane. Its result holds `scalar`s, or what its operands do."""

    def widest(kinds: Any) -> Vectors | None:
        vectors = [kind for kind in kinds if isinstance(kind, Vectors)]
        numbers = [kind.scalar for kind in vectors if kind.scalar != types.boolean]
        count = max((kind.count for kind in vectors), default=0)
        return Vectors(next(iter(numbers), types.float32), count) if vectors else None

    def result(*kinds: Any) -> Vectors | None:
        kind = widest(kinds)
        return None if kind is None else Vectors(scalar or kind.scalar, kind.count)

    def for_each_vector(builder: Any, *operands: Any) -> list[Any]:
        common, spread = widest(builder.kinds), []
        assert common
        for operand, kind in zip(operands, builder.kinds, strict=True):
            if not isinstance(kind, Vectors):
                number = builder.numba.cast(builder, operand, kind, common.scalar)
                operand = [_in_all_lanes(builder, number)]
            spread.append(operand * (common.count // len(operand)))
        return [emit(builder, *vectors) for vectors in zip(*spread, strict=True)]

    return _builtin(result, for_each_vector, function)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        if a.type == _FLOAT:
            return getattr(builder, f"f{name}")(a, b, flags=_FUSED)
        return getattr(builder, name)(a, b)

    return emit


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, x: Any) -> Any:
        kind, full_name = ir.FunctionType(_FLOAT, [_FLOAT]), f"llvm.{name}.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), [x])

    return emit


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


_add, _multiply = _arithmetic("add"), _arithmetic("mul")
for _operator, _emit in {
    operator.add: _add,
    operator.sub: _arithmetic("sub"),
    operator.mul: _multiply,
    operator.truediv: _arithmetic("div"),
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
    operator.lshift: ir.IRBuilder.shl,
    operator.rshift: ir.IRBuilder.lshr,
}.items():
    _lanewise(_emit, function=_operator)
_lanewise(lambda do, a, b: do.fcmp_ordered(">", a, b), types.boolean, operator.gt)
_lanewise(lambda do, a, b: do.fcmp_ordered(">=", a, b), types.boolean, operator.ge)
_lanewise(lambda do, a, b: do.fcmp_ordered("<", a, b), types.boolean, operator.lt)

maximum, minimum = _lanewise(_larger), _lanewise(_smaller)  # the second, if either is NaN
where = _lanewise(ir.IRBuilder.select)
sqrt, absolute = _lanewise(_llvm("sqrt")), _lanewise(_llvm("fabs"))
bits_of = _lanewise(lambda do, x: do.bitcast(x, _WORD), types.uint32)
from_bits = _lanewise(lambda do, x: do.bitcast(x, _FLOAT), types.float32)
from_signed = _lanewise(lambda do, x: do.sitofp(x, _FLOAT), types.float32)


def constant(values: Any, scalar: Any = types.float32) -> Any:
    vector = _FLOAT if scalar == types.float32 else _WORD
    rows = np.asarray(values).tolist()
    return _builtin(lambda: Vectors(scalar, len(rows)), lambda _: [vector(row) for row in rows])


zeros, wide_zeros, tile_zeros = (constant(np.zeros((n, LANES))) for n in (1, 4, TILE_ROWS))
lane_numbers = constant([np.arange(LANES, dtype=float)])
lane_words = constant([np.arange(LANES)], types.uint32)
row_numbers = constant(np.outer(np.arange(TILE_ROWS), np.ones(LANES)))


def _places(builder: Any, memory: Any, address: Any, stride: Any, count: int) -> list[Any]:
    """Pointers to so many vectors, made so that LLVM leaves the enclosing loop as it is written.

    Rows are short. If LLVM unrolled their loops, inlined their kernels or kept a running pointer
    for each row of a tile, the time would go on set-up and spilled registers. It does none of this
    around an empty piece of assembly that is convergent and hides the address.
    """
    if "alwaysinline" not in builder.function.attributes:
        builder.function.attributes.add("noinline")
    first, stride = builder.gep(memory, [address]), stride or _LONG(LANES)
    hide = ir.InlineAsm(ir.FunctionType(first.type, [first.type]), "", "=r,0")
    first = builder.call(hide, [first], attrs=("convergent", "nounwind", "readnone"))
    return [builder.gep(first, [builder.mul(stride, _LONG(index))]) for index in range(count)]


def loader(count: int) -> Any:
    """A function (memory, address, stride=LANES) that loads so many vectors."""

    def emit(builder: Any, memory: Any, address: Any, stride: Any = None) -> list[Any]:
        places = _places(builder, memory, address, stride, count)
        return [builder.load(builder.bitcast(at, _FLOAT.as_pointer()), align=4) for at in places]

    return _builtin(lambda *_: _floats(count), emit)


def _store(builder: Any, memory: Any, address: Any, vectors: Any, stride: Any = None) -> None:
    for at, vector in zip(
        _places(builder, memory, address, stride, len(vectors)), vectors, strict=True
    ):
        builder.store(vector, builder.bitcast(at, _FLOAT.as_pointer()), align=4)


def _load_column(builder: Any, memory: Any, address: Any, stride: Any) -> list[Any]:
    places = _places(builder, memory, address, stride, TILE_ROWS)
    return [_in_all_lanes(builder, builder.load(at)) for at in places]


load, load_wide, load_tile = loader(1), loader(4), loader(TILE_ROWS)
store = _builtin(lambda *_: types.none, _store)  # (memory, address, vectors, stride=LANES)
# One number for each row of a tile, repeated along that row: (memory, address, stride)
load_column = _builtin(lambda *_: _floats(TILE_ROWS), _load_column)


def shuffler(places: Any) -> Any:
    """A function that gives a vector for each row of `places`, from the lanes that it names."""

    def emit(builder: Any, vectors: list[Any]) -> list[Any]:
        while len(vectors) > 1:  # join them end to end
            both = ir.VectorType(ir.IntType(32), 2 * vectors[0].type.count)
            pairs = zip(vectors[::2], vectors[1::2], strict=True)
            vectors = [
                builder.shuffle_vector(*pair, both(list(range(both.count)))) for pair in pairs
            ]
        return [builder.shuffle_vector(*vectors * 2, _WORD(row)) for row in places.tolist()]

    return _builtin(lambda _: _floats(len(places)), emit)


def row_mixer(matrix: Any) -> Any:
    """A function (start, rows) that gives start + matrix @ rows, for a fixed matrix."""

    def emit(builder: Any, start: list[Any], rows: list[Any]) -> list[Any]:
        for (out, row), weight in np.ndenumerate(matrix):
            if weight:
                product = _multiply(builder, _FLOAT([float(weight)] * LANES), rows[row])
                start[out] = _add(builder, start[out], product)
        return start

    return _builtin(lambda start, _: start, emit)


def _over_rows(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vectors: list[Any]) -> list[Any]:
        while len(vectors) > 1:
            vectors = [*vectors[2:], combine(builder, *vectors[:2])]
        return vectors

    return _builtin(lambda _: _floats(), emit)


def _over_lanes(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vectors: list[Any]) -> Any:
        (vector,) = vectors
        for half in (8, 4, 2, 1)[LANES == 8 :]:
            partners = _WORD([lane ^ half for lane in range(LANES)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _builtin(lambda _: types.float32, emit)


sum_of_rows, highest_row, lowest_row = map(_over_rows, (_add, _larger, _smaller))
sum_of_lanes, highest_lane = _over_lanes(_add), _over_lanes(_larger)


def _sums_of_fours(builder: Any, *vectors: list[Any]) -> list[Any]:
    def pair_sums(a: Any, b: Any) -> Any:  # within each group of four lanes, where it is cheap
        evens = np.add.outer(np.arange(0, LANES, 4), [0, 2, LANES, LANES + 2]).ravel()
        halves = (builder.shuffle_vector(a, b, _WORD((evens + odd).tolist())) for odd in (0, 1))
        return _add(builder, *halves)

    (a,), (b,), (c,), (d,) = vectors
    sums, order = pair_sums(pair_sums(a, b), pair_sums(c, d)), np.arange(LANES).reshape(-1, 4).T
    return [builder.shuffle_vector(sums, sums, _WORD(order.ravel().tolist()))]


# The sum of each four neighbouring lanes of four vectors, in their order
sums_of_fours = _builtin(lambda *_: _floats(), _sums_of_fours)


def _bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), _LONG)


def _true_rows(builder: Any, rows: list[Any]) -> Any:
    found = [builder.icmp_unsigned("!=", _bits(builder, row), _LONG(0)) for row in rows]
    bits = [builder.shl(builder.zext(each, _LONG), _LONG(at)) for at, each in enumerate(found)]
    return reduce(builder.or_, bits)


# An integer with a bit for each lane, or each row, in which a comparison is true somewhere
true_lanes = _builtin(lambda _: types.int64, lambda do, rows: _bits(do, reduce(do.or_, rows)))
true_rows = _builtin(lambda _: types.int64, _true_rows)
first_bit = _builtin(lambda _: types.int64, lambda do, bits: do.cttz(bits, cgutils.true_bit))
last_bit = _builtin(
    lambda _: types.int64, lambda do, bits: do.sub(_LONG(63), do.ctlz(bits, cgutils.true_bit))
)


def _fetch(builder: Any, _: Any, code: Any, address: Any, index: Any = None) -> Any:
    record = builder.numba.get_value_type(_record_type(builder.kinds[0].instance_class))
    table = builder.bitcast(builder.gep(code, [address]), record.as_pointer())
    return builder.load(builder.gep(table, [index or _LONG(0)]))


def _record_type(kind: Any) -> Any:
    if kind in (int, float):
        return types.int64 if kind is int else types.float64
    return types.BaseTuple.from_types(list(map(_record_type, kind.__annotations__.values())), kind)


# A named tuple of ints, floats and such tuples, from a table of them: (type, code, table, index=0)
fetch = _builtin(lambda kind, *_: _record_type(kind.instance_class), _fetch)
# An array's data, which kernels can pass around without counting references
pointer_to = _builtin(
    lambda array: types.CPointer(array.dtype),
    lambda do, array: do.numba.make_array(do.kinds[0])(do.numba, do, array).data,
)
