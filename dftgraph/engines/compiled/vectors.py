"""Vectors as a numba type, so that kernels can say what stays in registers.

These are LLVM's portable vectors: it splits one of 16 lanes into as many registers as the
processor needs. Arithmetic uses Python's operators, and a scalar operand fills every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.typing.templates import infer_global, make_concrete_template
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
WIDE = 64  # enough independent sums to hide the latency of a multiply-add
GROUP = 5  # rows that a convolution holds in registers
TILE_ROWS = 2 * GROUP  # a tile is one vector wide

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
kernel: Any = njit(**_OPTIONS)
inline: Any = njit(forceinline=True, **_OPTIONS)
_generic: Any = intrinsic(prefer_literal=True)

Memory = Any  # a pointer to float32
Code = Any  # a pointer to int64
Vec = Any
Group = Any  # GROUP vectors


class Vector(types.Type):
    def __init__(self, scalar: types.Type, lanes: int) -> None:
        self.scalar, self.lanes = scalar, lanes
        super().__init__(f"Vector({scalar}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.scalar).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


FLOATS, WIDE_FLOATS = Vector(types.float32, LANES), Vector(types.float32, WIDE)
WORDS, TRUTHS = Vector(types.uint32, LANES), Vector(types.boolean, LANES)
ROWS = types.UniTuple(FLOATS, GROUP)
_FLOAT, _WORD = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_FUSED = ("contract",)  # a * b + c may round once; nothing is reordered


def _in_all_lanes(builder: Any, number: Any, lanes: int = LANES) -> Any:
    empty = ir.VectorType(number.type, lanes)(None)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), lanes)(None))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _filled(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    return _in_all_lanes(builder, context.cast(builder, value, kind, vector.scalar), vector.lanes)


def _elementwise(
    function: Callable[..., Any], emit: Callable[..., Any], result: Any = None
) -> None:
    """Let `function` take two operands, of which at least one is a vector."""

    def vector_of(*kinds: Any) -> Vector | None:
        return next((kind for kind in kinds if isinstance(kind, Vector)), None)

    type_callable(function)(lambda _: lambda a, b: vector_of(a, b) and (result or vector_of(a, b)))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = vector_of(*signature.args)
        assert vector
        a, b = (
            _filled(context, builder, *pair, vector)
            for pair in zip(values, signature.args, strict=True)
        )
        return emit(builder, a, b, vector.scalar == types.float32)

    for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *operands)(generate)


def maximum(a: Vec, b: Vec) -> Vec: ...
def minimum(a: Vec, b: Vec) -> Vec: ...


_elementwise(
    operator.add, lambda do, a, b, real: do.fadd(a, b, flags=_FUSED) if real else do.add(a, b)
)
_elementwise(
    operator.sub, lambda do, a, b, real: do.fsub(a, b, flags=_FUSED) if real else do.sub(a, b)
)
_elementwise(
    operator.mul, lambda do, a, b, real: do.fmul(a, b, flags=_FUSED) if real else do.mul(a, b)
)
_elementwise(operator.truediv, lambda do, a, b, _: do.fdiv(a, b))
_elementwise(operator.and_, lambda do, a, b, _: do.and_(a, b))
_elementwise(operator.or_, lambda do, a, b, _: do.or_(a, b))
_elementwise(operator.xor, lambda do, a, b, _: do.xor(a, b))
_elementwise(operator.lshift, lambda do, a, b, _: do.shl(a, b))
_elementwise(operator.rshift, lambda do, a, b, _: do.lshr(a, b))
_elementwise(operator.gt, lambda do, a, b, _: do.fcmp_ordered(">", a, b), TRUTHS)
_elementwise(maximum, lambda do, a, b, _: _larger(do, a, b))
_elementwise(minimum, lambda do, a, b, _: do.select(do.fcmp_ordered("<", a, b), a, b))


def _primitive(result: Any, *operands: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function of an LLVM builder and values into one that kernels can call."""

    def define(emit: Callable[..., Any]) -> Any:
        def call(*arguments: Any) -> Any: ...

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return emit(builder, *values) or context.get_dummy_value()

        template = make_concrete_template(emit.__name__, call, [result(*operands)])
        infer_global(call, types.Function(template))
        lower_builtin(call, *operands)(generate)
        return call

    return define


def _at(builder: Any, memory: Any, address: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(memory, [address]), kind.as_pointer())


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _keep_tight(builder: Any) -> None:
    """Keep LLVM from unrolling the enclosing loop, and from inlining the enclosing kernel.

    Rows are short, so either would spend the time on set-up, remainders and spilled registers.
    A loop of unknown length is not unrolled around a convergent call, even an empty one.
    """
    if "alwaysinline" not in builder.function.attributes:
        builder.function.attributes.add("noinline")
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
    builder.call(nothing, [], attrs=("convergent", "nounwind", "readnone"))


def _access(vector: Vector, kind: Any) -> tuple[Any, Any]:
    @_primitive(vector, _POINTER, _INT)
    def load(builder: Any, memory: Any, address: Any) -> Any:
        _keep_tight(builder)
        return builder.load(_at(builder, memory, address, kind), align=4)

    @_primitive(types.none, _POINTER, _INT, vector)
    def store(builder: Any, memory: Any, address: Any, value: Any) -> None:
        _keep_tight(builder)
        builder.store(value, _at(builder, memory, address, kind), align=4)

    return load, store


_POINTER, _INT = types.CPointer(types.float32), types.int64
load, store = _access(FLOATS, _FLOAT)
load_wide, store_wide = _access(WIDE_FLOATS, ir.VectorType(ir.FloatType(), WIDE))
load_words, store_words = _access(WORDS, _WORD)

zeros = _primitive(FLOATS)(lambda do: _FLOAT(None))
wide_zeros = _primitive(WIDE_FLOATS)(lambda do: ir.VectorType(ir.FloatType(), WIDE)(None))
lane_numbers = _primitive(FLOATS)(lambda do: _FLOAT([float(lane) for lane in range(LANES)]))
bits_of = _primitive(WORDS, FLOATS)(lambda do, x: do.bitcast(x, _WORD))
from_bits = _primitive(FLOATS, WORDS)(lambda do, x: do.bitcast(x, _FLOAT))
from_signed = _primitive(FLOATS, WORDS)(lambda do, x: do.sitofp(x, _FLOAT))
sqrt = _primitive(FLOATS, FLOATS)(lambda do, x: _call(do, f"llvm.sqrt.v{LANES}f32", _FLOAT, x))
absolute = _primitive(FLOATS, FLOATS)(lambda do, x: _call(do, f"llvm.fabs.v{LANES}f32", _FLOAT, x))
where = _primitive(FLOATS, TRUTHS, FLOATS, FLOATS)(lambda do, test, a, b: do.select(test, a, b))
filled = _primitive(FLOATS, types.float32)(_in_all_lanes)
true_lanes = _primitive(_INT, TRUTHS)(
    lambda do, test: do.zext(do.bitcast(test, ir.IntType(LANES)), ir.IntType(64))
)
first_lane = _primitive(_INT, _INT)(lambda do, lanes: do.cttz(lanes, cgutils.true_bit))
last_lane = _primitive(_INT, _INT)(
    lambda do, lanes: do.sub(lanes.type(63), do.ctlz(lanes, cgutils.true_bit))
)
empty_group = _primitive(ROWS)(lambda do: ir.ArrayType(_FLOAT, GROUP)(None))


keep_tight = _primitive(types.none)(_keep_tight)


@inline
def lanes_above(values: Vec, level: float, sites: int) -> int:
    """A bit for each of the first `sites` lanes that is above `level`."""
    return true_lanes(values > level) & ((1 << min(LANES, sites)) - 1)


def _over_lanes(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        for half in (8, 4, 2, 1):
            partners = _WORD([lane ^ half for lane in range(LANES)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _primitive(types.float32, FLOATS)(emit)


lane_sum = _over_lanes(lambda do, a, b: do.fadd(a, b))
lane_max = _over_lanes(_larger)


@_primitive(ROWS, ROWS, _POINTER, _INT, _INT, FLOATS)
def add_outer(builder: Any, rows: Any, memory: Any, address: Any, stride: Any, vector: Any) -> Any:
    """rows[r] + memory[address + r * stride] * vector, for each row r."""
    for row in range(GROUP):
        place = builder.add(address, builder.mul(stride, stride.type(row)))
        factor = _in_all_lanes(builder, builder.load(builder.gep(memory, [place])))
        product = builder.fmul(factor, vector, flags=_FUSED)
        total = builder.fadd(builder.extract_value(rows, row), product, flags=_FUSED)
        rows = builder.insert_value(rows, total, row)
    return rows


@_primitive(WIDE_FLOATS, WIDE_FLOATS, FLOATS)
def shift_in(builder: Any, wide: Any, vector: Any) -> Any:
    """A wide vector without its first LANES lanes, and with `vector` after its last."""
    lanes = ir.VectorType(ir.IntType(32), WIDE)
    repeated = builder.shuffle_vector(vector, vector, lanes([lane % LANES for lane in range(WIDE)]))
    return builder.shuffle_vector(wide, repeated, lanes([LANES + lane for lane in range(WIDE)]))


@_generic
def pointer_to(_: Any, array: Any) -> Any:
    """An array's data, which kernels can pass around without counting references."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), generate


@_generic
def unpack(_: Any, code: Any, address: Any, count: Any) -> Any:
    """`count` consecutive numbers as a tuple."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.gep(values[0], [values[1]])
        items = [
            builder.load(builder.gep(first, [ir.IntType(32)(i)]))
            for i in range(count.literal_value)
        ]
        return context.make_tuple(builder, signature.return_type, items)

    return types.UniTuple(code.dtype, count.literal_value)(code, _INT, count), generate


@_primitive(types.CPointer(types.uint64), _POINTER, _INT)
def as_integers(builder: Any, memory: Any, address: Any) -> Any:
    return _at(builder, memory, address, ir.IntType(64))


@_generic
def slide(_: Any, first: Any, second: Any, start: Any) -> Any:
    """The vector that starts at lane `start` of `first` and runs on into `second`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        lanes = _WORD([start.literal_value + lane for lane in range(LANES)])
        return builder.shuffle_vector(values[0], values[1], lanes)

    return FLOATS(FLOATS, FLOATS, start), generate
