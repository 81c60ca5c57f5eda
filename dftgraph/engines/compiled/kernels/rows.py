"""Instructions that work row by row, on arrays of any number of dimensions.

A row runs along the last dimension, and is padded to `width`. No result depends on the padding.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.functions import fired, flushed
from dftgraph.engines.compiled.kernels.instructions import now, runs
from dftgraph.engines.compiled.kernels.vectors import LANES, WIDE, Code, Memory, Vec, fetch, inline
from dftgraph.plan.symbols import POINTWISE

MULTIPLY, DIVIDE, MAXIMUM, MINIMUM, GREATER, GREATER_EQUAL, WHERE = range(7)  # as in POINTWISE
FMIN, POWER, EXP, LOG, SQRT, SIN, COS, TANH = range(7, len(POINTWISE))


class Rows(NamedTuple):
    address: int
    rows: int
    sites: int
    width: int


class Operand(NamedTuple):
    """An array that is read for each row of a result."""

    gain: float
    addresses: int  # a table with an address for each row
    fills_row: int  # or else it is one number, which is repeated along the row


@inline
def within(vector: Vec, sites: int, beyond: float) -> Vec:
    """`vector` in its first `sites` lanes, and `beyond` in the others."""
    return v.where(v.lane_numbers() < sites, vector, beyond)


@inline
def moved(state: Vec, change: Vec) -> tuple[Vec, Vec]:
    """state + change, and the remainder of the change that float32 could not add (Kahan's method).

    The next step adds the remainder to its own change, so that no slow variable stalls.
    """
    new = state + change
    return flushed(new), flushed(change - (new - state))


class AddRows(NamedTuple):
    """out += sum of terms - leak * out, or just the sum if the leak is 1."""

    out: Rows
    terms: int  # a table of operands: first those that fill a row, then single numbers
    vectors: int
    numbers: int
    leak: float
    remainder: int  # unless the leak is 1


def _adder(zeros: Any, load: Any) -> Any:
    """A function that does `AddRows` for as many sites of a row as `load` takes."""

    def add(memory: Memory, code: Code, op: AddRows, row: int, site: int, level: float) -> None:
        total, at = zeros() + level, row * op.out.width + site
        for index in range(op.vectors):
            term = fetch(Operand, code, op.terms, index)
            total = total + term.gain * load(memory, code[term.addresses + row] + site)
        if op.leak != 1:
            state = load(memory, op.out.address + at)
            change = total - op.leak * state + load(memory, op.remainder + at)
            total, remainder = moved(state, change)
            v.store(memory, op.remainder + at, remainder)
        v.store(memory, op.out.address + at, total)

    return inline(add)


_add_wide, _add_vector = _adder(v.wide_zeros, v.load_wide), _adder(v.zeros, v.load)


@runs(AddRows)
def add_rows(memory: Memory, code: Code, op: AddRows) -> None:
    in_wide_vectors = op.out.width & -WIDE
    for row in range(op.out.rows):
        level = 0.0
        for index in range(op.vectors, op.vectors + op.numbers):
            term = fetch(Operand, code, op.terms, index)
            level += term.gain * memory[code[term.addresses + row]]
        for site in range(0, in_wide_vectors, WIDE):
            _add_wide(memory, code, op, row, site, level)
        for site in range(in_wide_vectors, op.out.width, LANES):
            _add_vector(memory, code, op, row, site, level)


class ConvolveRow(NamedTuple):
    out: Rows  # a single one
    source: int
    gain: float
    taps: int  # in reverse order
    radius: int
    ring: int
    line: int  # room for the source, with what lies beyond its borders on both sides


@runs(ConvolveRow)
def convolve_row(memory: Memory, code: Code, op: ConvolveRow) -> None:
    sites, line = op.out.sites, op.line
    for site in range(0, sites, WIDE):
        v.store(memory, line + site, v.load_wide(memory, op.source + site))
    for margin in range(0, op.radius, LANES):
        after = v.load(memory, op.source + margin) if op.ring else v.zeros()
        before = v.load(memory, op.source + sites - margin - LANES) if op.ring else v.zeros()
        v.store(memory, line + sites + margin, after)
        v.store(memory, line - margin - LANES, before)
    for site in range(0, sites, 2 * WIDE):
        total = v.tile_zeros()
        for tap in range(2 * op.radius + 1):
            values = v.load_tile(memory, line + site - op.radius + tap)
            total = total + memory[op.taps + tap] * values
        v.store(memory, op.out.address + site, op.gain * total)


BLOCK_OUTPUTS = 4  # with two vectors each, enough sums to keep the processor's multipliers busy
_load_pair, _pair_zeros = v.loader(2), v.constant(np.zeros((2, LANES)))


class OutputBlock(NamedTuple):
    """Some sites of a leading dimension, each as its distance in memory from the first site."""

    outputs: int  # a table of BLOCK_OUTPUTS such distances
    inputs: int  # likewise, for all the sites that reach them
    input_count: int
    weights: int  # for each input, one for each output


class ConvolveLeading(NamedTuple):
    """A convolution along any dimension but the last, so that it mixes whole vectors."""

    out: int
    source: int
    gain: float
    starts: int  # a table: where each vector at the dimension's first site lies in the array
    vectors: int  # how many of those, which is an even number
    blocks: int  # a table
    block_count: int


@runs(ConvolveLeading)
def convolve_leading(memory: Memory, code: Code, op: ConvolveLeading) -> None:
    for vector in range(op.starts, op.starts + op.vectors, 2):
        out, source = op.out + code[vector], op.source + code[vector]
        apart = code[vector + 1] - code[vector]
        for index in range(op.block_count):
            block = fetch(OutputBlock, code, op.blocks, index)
            first = second = third = fourth = _pair_zeros()
            for site in range(block.input_count):
                pair = _load_pair(memory, source + code[block.inputs + site], apart)
                weights = block.weights + site * BLOCK_OUTPUTS
                first = first + memory[weights] * pair
                second = second + memory[weights + 1] * pair
                third = third + memory[weights + 2] * pair
                fourth = fourth + memory[weights + 3] * pair
            v.store(memory, out + code[block.outputs], op.gain * first, apart)
            v.store(memory, out + code[block.outputs + 1], op.gain * second, apart)
            v.store(memory, out + code[block.outputs + 2], op.gain * third, apart)
            v.store(memory, out + code[block.outputs + 3], op.gain * fourth, apart)


class FireRows(NamedTuple):
    out: Rows
    source: int
    function: int
    beta: float


@runs(FireRows)
def fire_rows(memory: Memory, code: Code, op: FireRows) -> None:
    for row in range(op.out.rows):
        for at in range(row * op.out.width, row * op.out.width + op.out.sites, LANES):
            u = v.load(memory, op.source + at)
            v.store(memory, op.out.address + at, fired(u, op.function, op.beta))


class SumAlongRows(NamedTuple):
    outs: int  # a table with an address for each row's sum
    source: Rows


@runs(SumAlongRows)
def sum_along_rows(memory: Memory, code: Code, op: SumAlongRows) -> None:
    whole = (op.source.sites - 1) // LANES * LANES
    for row in range(op.source.rows):
        start = op.source.address + row * op.source.width
        total = within(v.load(memory, start + whole), op.source.sites - whole, 0)
        for at in range(start, start + whole, LANES):
            total = total + v.load(memory, at)
        memory[code[op.outs + row]] = v.sum_of_lanes(total)


class ApplyFunction(NamedTuple):
    out: Rows
    function: int  # an index into POINTWISE
    first: Operand
    second: Operand
    third: Operand


@runs(ApplyFunction)
def apply_function(memory: Memory, code: Code, op: ApplyFunction) -> None:
    for row in range(op.out.rows):
        out = op.out.address + row * op.out.width
        first, second = code[op.first.addresses + row], code[op.second.addresses + row]
        for site in range(0, op.out.sites, LANES):
            a = _vector(memory, first, op.first.fills_row, site)
            b = _vector(memory, second, op.second.fills_row, site)
            if op.function == MULTIPLY:
                a = a * b
            elif op.function == DIVIDE:
                a = a / b
            elif op.function == MAXIMUM:
                a = v.where(a >= a, v.maximum(a, b), a)  # a NaN stays one, as in NumPy
            elif op.function == MINIMUM:
                a = v.where(a >= a, v.minimum(a, b), a)
            elif op.function == GREATER:
                a = v.where(a > b, 1, 0)
            elif op.function == GREATER_EQUAL:
                a = v.where(a >= b, 1, 0)
            elif op.function == WHERE:
                c = _vector(memory, code[op.third.addresses + row], op.third.fills_row, site)
                a = v.where(v.zeros() >= v.absolute(a), c, b)
            v.store(memory, out + site, a)
        for site in range(op.out.sites if op.function > WHERE else 0):
            other = memory[second + site * op.second.fills_row]
            memory[out + site] = _of_numbers(op.function, memory[out + site], other)


@inline
def _vector(memory: Memory, row: int, fills_row: int, site: int) -> Vec:
    return v.load(memory, row + site) if fills_row else v.zeros() + memory[row]


@inline
def _of_numbers(function: int, a: float, b: float) -> float:
    """The rarer functions, which go site by site through the C library."""
    if function == FMIN:
        return np.fmin(a, b)
    if function == POWER:
        return a**b
    if function == EXP:
        return math.exp(a)
    if function == LOG:
        return math.log(a)
    if function == SQRT:
        return math.sqrt(a)
    return math.sin(a) if function == SIN else math.cos(a) if function == COS else math.tanh(a)


class MultiplyMatrix(NamedTuple):
    """A sparse matrix in compressed rows, with addresses in place of its row and column numbers."""

    outs: int
    sites: int
    starts: int
    sources: int
    weights: int


@runs(MultiplyMatrix)
def multiply_matrix(memory: Memory, code: Code, op: MultiplyMatrix) -> None:
    for site in range(op.sites):
        total = np.float32(0)
        for entry in range(code[op.starts + site], code[op.starts + site + 1]):
            total += memory[op.weights + entry] * memory[code[op.sources + entry]]
        memory[code[op.outs + site]] = total


class FindPeak(NamedTuple):
    out: int
    source: Rows
    threshold: float
    values: int  # laid out as the source is
    ranks: int  # likewise. Of equally high sites, that of the lowest rank counts.


@runs(FindPeak)
def find_peak(memory: Memory, code: Code, op: FindPeak) -> None:
    highest, peak, source = np.float32(op.threshold), -1, op.source
    for row in range(source.rows):
        for site in range(0, source.sites, LANES):
            first = row * source.width + site
            lower = v.true_lanes(v.load(memory, source.address + first) < highest)
            if lower != (1 << LANES) - 1:
                for at in range(first, first + min(LANES, source.sites - site)):
                    u = memory[source.address + at]
                    earlier = peak >= 0 and memory[op.ranks + at] < memory[op.ranks + peak]
                    if u > highest or (u == highest and earlier):
                        highest, peak = u, at
    memory[op.out] = memory[op.values + peak] if peak >= 0 else np.nan


class ReadClock(NamedTuple):
    out: int
    per_step: float
    with_offset: int
    with_offset_ms: int


@runs(ReadClock)
def read_clock(memory: Memory, code: Code, op: ReadClock) -> None:
    offset = op.with_offset * now(code).offset + op.with_offset_ms * now(code).offset_ms
    memory[op.out] = now(code).clock * op.per_step + offset
