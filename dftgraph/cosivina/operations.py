"""Rules for the elements that scale, sum, spread, move and combine their inputs."""

import math
from dataclasses import replace

import numpy as np

from dftgraph.cosivina.arrays import MAX_MATRIX_SIDE, Builder, MatlabArray, new_axes, spelt, trimmed
from dftgraph.cosivina.axes import MatlabAxis
from dftgraph.cosivina.kernels import sums
from dftgraph.cosivina.rules import Inputs, Outputs, Rule
from dftgraph.cosivina.settings import Element, Shape
from dftgraph.cosivina.stimuli import matrix


def _passed(b: Builder, value: MatlabArray) -> Outputs:
    """An element that computes nothing still takes its turn in the update."""
    return {"output": b.apply("projection", value)}


def _plane(e: Element, value: MatlabArray) -> MatlabArray:
    if len(trimmed(value.shape)) > 2:
        e.refuse(f"it cannot take an input of {spelt(value.shape)}")
    return replace(value, shape=value.shape[:2], axes=value.axes[:2])


def scale_input(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    amplitude = e.array("amplitude", 0)
    if amplitude.size == 1:
        return {"output": b.scale(inputs(), amplitude.item())}
    return {"output": b.weigh(b.expect(inputs(), (1, 1)), amplitude, amplitude.shape)}


def sum_inputs(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    terms = [inputs(0)]
    for index in range(1, len(inputs)):
        if e.inputs[index][0] == e.label:  # its output holds the sum so far by now
            inputs.used.add(index)
            terms = [b.scale(b.add(*terms), 2)]
        else:
            terms.append(inputs(index))
    return {"output": b.add(*terms)}


def sigmoid(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    source, beta, threshold = inputs(), e.number("beta", 1), e.number("threshold", 0)
    if beta <= 0:
        source, beta, threshold = b.scale(source, beta), 1, beta * threshold
    return {"output": b.apply("nonlinearity", source, beta=beta, threshold=threshold)}


def sum_dimension(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    summed = b.total(inputs(), [place - 1 for place in e.integers("sumDimensions", 1)])
    order = [place - 1 for place in e.integers("dimensionOrder", [1, 2])]
    if len(squeezed := tuple(size for size in summed.shape if size > 1)) > 1:
        summed = b.permute(b.reshape(summed, squeezed), order)
    return {"output": b.scale(b.reshape(summed, e.size()), e.number("amplitude", 1))}


def expand_2d(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    (rows, columns), along = e.size()[:2], e.number("expandDimension", 1)
    if along not in (1, 2):
        e.refuse("expandDimension should be 1 or 2")
    line = b.reshape(inputs(), (1, columns) if along == 1 else (rows, 1))
    return _passed(b, replace(line, shape=(rows, columns)))


def expand(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    given, shape = e.size("inputSize"), e.size("outputSize")
    mapping = [place - 1 for place in e.integers("dimensionMapping", 2)]
    if len(mapping) == 1:
        mapping *= len(given)
    places = {new: size for new, size in zip(mapping, given, strict=False) if size > 1}
    narrow = tuple(places.get(place, 1) for place in range(len(shape)))
    fits = all(size in (1, room) for size, room in zip(narrow, shape, strict=True))
    if not fits or math.prod(narrow) != math.prod(given) or len(mapping) != len(given):
        e.refuse(f"dimensionMapping does not lay {spelt(given)} onto {spelt(shape)}")
    ordered = b.permute(inputs(), np.argsort(mapping, stable=True).tolist())
    return _passed(b, replace(b.reshape(ordered, narrow), shape=shape))


def diagonal_sum(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    side = e.size("inputSize")[1]
    line = b.full(b.expect(inputs(), (side, side)))
    if side > 1:
        line = b.new("diagonal_sum", (1, 2 * side - 1), source=line, offset=-1)
    return {"output": b.scale(line, e.number("amplitude", 0))}


def diagonal_expansion(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    e.asked.add("amplitude")  # which cosivina does not apply
    side = (e.size("inputSize")[1] + 1) // 2
    line = b.full(b.reshape(inputs(), (1, 2 * side - 1)))
    if side == 1:
        return _passed(b, line)
    return {"output": b.new("diagonal_spread", (side, side), source=line, offset=-1)}


def weight_matrix(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    source, weights = _plane(e, inputs()), matrix(e, "weights")
    if weights.size == 1:
        return {"output": b.scale(source, weights.item())}
    if source.shape == (1, 1):
        return {"output": b.weigh(source, weights, weights.shape)}
    if weights.ndim != 2 or source.shape[1] != len(weights):
        e.refuse(f"cannot multiply {spelt(source.shape)} by weights of {spelt(weights.shape)}")
    shape = (source.shape[0], weights.shape[1])
    if shape[0] == 1:
        return {"output": b.weigh(source, weights, shape)}
    terms = b.multiply(source, b.constant(weights[np.newaxis]))
    return {"output": b.reshape(b.total(terms, [1]), shape)}


def shift_input(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    ring, fill, given = (
        e.flag("circular", False),
        e.number("fillValue", 0),
        e.array("shiftValue", 0),
    )
    shifts = given.ravel() if given.size > 1 else np.r_[0, given.ravel()]
    if not ring and (shifts % 1).any():
        e.refuse("shiftValue should be whole numbers")
    source = b.full(inputs() if ring else _plane(e, b.expect(inputs(), e.size())))
    steps = np.trunc(shifts + np.copysign(0.5, shifts)).astype(int).tolist()
    offsets = {axis: step for axis, step in zip(source.axes, steps, strict=False) if axis and step}
    filled = np.zeros(source.shape)
    if not ring:
        indices = [
            index - step for index, step in zip(np.indices(source.shape), steps, strict=False)
        ]
        filled = np.any(
            [(i < 0) | (i >= n) for i, n in zip(indices, source.shape, strict=False)], 0
        )
    shifted = b.apply("shift", source, offset=offsets, ring=dict.fromkeys(offsets, ring))
    own = b.scale(shifted, 0 if filled.all() else e.number("amplitude", 1))
    e.asked.add("amplitude")
    if not fill:
        return {"output": own}
    own = b.add(own, b.constant(fill * filled))

    def output(late: bool) -> MatlabArray:  # before update 1 it is filled throughout
        return b.add(own.read(late), b.constant(fill, during=[0, e.clock.dt])) if late else own

    return {"output": output, "own": own}


def _flipped(b: Builder, value: MatlabArray) -> MatlabArray:
    return b.apply("resample", value, flip=value.over)


def _cropped(b: Builder, value: MatlabArray, starts: list[int], shape: Shape) -> MatlabArray:
    if shape == value.shape:
        return value
    array = object()
    axes = tuple(
        MatlabAxis(shape[place], place, array) if old else None
        for place, old in enumerate(value.axes)
    )
    offsets = {old: -start for old, start in zip(value.axes, starts, strict=True) if old}
    onto = {old: new for old, new in zip(value.axes, axes, strict=True) if old}
    ring = dict.fromkeys(offsets, False)
    part = b.node("shift", shape, axes, source=value, onto=onto, offset=offsets, ring=ring)
    return b.total(part, [place for place, size in enumerate(shape) if size == 1])


def convolution(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    first, second = (b.full(_plane(e, inputs(index))) for index in (0, 1))
    flips, extent = e.number("flipInputs", 0), e.raw("shape", "same")
    if flips not in range(4) or extent not in ("full", "same", "valid"):
        e.refuse("flipInputs should be 0 to 3, and shape one of full, same and valid")
    first = _flipped(b, first) if flips == 1 else first
    second = _flipped(b, second) if flips == 2 else second
    sizes = list(zip(first.shape, second.shape, strict=True))
    whole = tuple(m + n - 1 for m, n in sizes)
    if all(1 in pair for pair in sizes):
        result = b.multiply(first, second)
    else:
        source, by = sorted([first, second], key=lambda value: -len(value.over))
        axes = new_axes(whole)
        along = [own for own, other in zip(source.axes, by.axes, strict=True) if other]
        onto = {old: new for old, new in zip(source.axes, axes, strict=True) if old}
        settings = {"onto": onto, "along": along, "offset": dict.fromkeys(along, -1)}
        result = b.node("shift_by", whole, axes, source=source, by=by, normalize=False, **settings)
    if extent == "same":
        result = _cropped(b, result, [n // 2 for _, n in sizes], first.shape)
    elif extent == "valid":
        if any(m < n for m, n in sizes):
            e.refuse("its second input is larger than its first, so nothing is valid")
        result = _cropped(b, result, [n - 1 for _, n in sizes], tuple(m - n + 1 for m, n in sizes))
    return {"output": _flipped(b, result) if flips == 3 else result}


def interpolation(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    from scipy.interpolate import make_interp_spline  # slow to import

    points, method = e.array("interpolationPoints", None), e.raw("method", "linear")
    if (sites := max(inputs().shape)) > MAX_MATRIX_SIDE:
        e.refuse(f"its input has more than the limit of {MAX_MATRIX_SIDE:,} sites")
    source, identity = b.reshape(inputs(), (1, sites)), np.eye(sites)
    inside = (points >= 1) & (points <= sites)
    index = np.clip(points, 1, sites) - 1
    picks = {"nearest": np.floor(index + 0.5), "previous": np.floor(index), "next": np.ceil(index)}
    if not points.size or method not in ("linear", "spline", *picks):
        e.refuse("it needs points, and the method linear, nearest, previous, next or spline")
    if method in picks:
        rows = identity[picks[method].astype(int)]
    else:
        degree = min(1 if method == "linear" else 3, sites - 1)
        rows = make_interp_spline(np.arange(sites), identity, degree)(index)
    output = b.weigh(source, np.moveaxis(rows, -1, 0) * inside, points.shape)
    if not inside.all() and (outside := e.number("extrapValue", 0)):
        output = b.add(output, b.constant(outside * ~inside))
    e.asked.add("extrapValue")
    return {"output": output}


RULES: dict[str, Rule] = {
    "ScaleInput": scale_input,
    "SumInputs": sum_inputs,
    "PointwiseProduct": lambda b, e, inputs: {"output": b.multiply(inputs(0), inputs(1))},
    "Sigmoid": sigmoid,
    "HalfWaveRectification": lambda b, e, inputs: {
        "output": b.apply("nonlinearity", inputs(), function="rectified")
    },
    "SumDimension": sum_dimension,
    "SumAllDimensions": lambda b, e, inputs: sums(b, _plane(e, inputs())),
    "ExpandDimension2D": expand_2d,
    "ExpandDimension": expand,
    "Transpose": lambda b, e, inputs: {"output": b.permute(_plane(e, inputs()), [1, 0])},
    "DiagonalSum": diagonal_sum,
    "DiagonalExpansion": diagonal_expansion,
    "WeightMatrix": weight_matrix,
    "ShiftInput": shift_input,
    "Convolution": convolution,
    "Interpolation1D": interpolation,
    # The KernelInverseFFT that reads it does the whole convolution.
    "FastFourierTransform": lambda b, e, inputs: _passed(b, inputs()),
}
