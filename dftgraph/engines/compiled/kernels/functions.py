"""Output functions and normal random numbers, in arithmetic that works on whole vectors."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.vectors import LANES, WIDE, Memory, Vec, inline
from dftgraph.nodes.fields import Function

NEGLIGIBLE = 1e-20  # smaller values become 0, before they decay into slow subnormal numbers
OUTPUT_FUNCTIONS = get_args(Function)
LOGISTIC, RECTIFIED, HEAVISIDE = map(OUTPUT_FUNCTIONS.index, ("logistic", "rectified", "heaviside"))


def _polynomial(function: Callable[[Any], Any], degree: int, low: float, high: float) -> Any:
    """A compiled Chebyshev approximation of `function` from `low` to `high`."""
    fit = Chebyshev.interpolate(function, degree, [low, high]).convert(kind=Polynomial)
    first, second, *others = map(float, fit.coef[::-1])
    rest = tuple(others)

    def evaluate(x: Vec) -> Vec:
        total = first * x + second
        for coefficient in rest:
            total = total * x + coefficient
        return total

    return inline(evaluate)


_exp2 = _polynomial(np.exp2, 5, -0.5, 0.5)
_log_ratio = _polynomial(lambda t: -2 * np.log1p(t) / t, 4, 0.5**0.5 - 1, 2**0.5 - 1)
_sine_ratio = _polynomial(lambda s: np.sin(np.sqrt(s) * np.pi / 2) / np.sqrt(s), 2, 0, 1)
_cosine = _polynomial(lambda s: np.cos(np.sqrt(s) * np.pi / 2), 3, 0, 1)

# Adding it rounds to a whole number, and leaves that in the lowest bits as a biased exponent.
_ROUNDER = 1.5 * 2**23 + 127
_ROOT_HALF = int(np.float32(0.5**0.5).view(np.uint32))


@inline
def flushed(x: Vec) -> Vec:
    return v.where(v.absolute(x) < NEGLIGIBLE, 0, x)


@inline
def fired(u: Vec, function: int, beta: float) -> Vec:
    """As `dftgraph.nodes.fire`, for the function with this index in OUTPUT_FUNCTIONS.

    A NaN stays one, since it is the second argument of each `maximum` and `minimum`.
    """
    if function == LOGISTIC:
        # Within 2e-7, and never so small that arithmetic on it slows down
        power = v.minimum(60, v.maximum(-60, u * (-beta / math.log(2))))
        rounded = power + _ROUNDER
        return 1 / (_exp2(power + (_ROUNDER - rounded)) * v.from_bits(v.bits_of(rounded) << 23) + 1)
    if function == RECTIFIED:
        return v.maximum(0, u)
    if function == HEAVISIDE:
        return v.where(u > 0, 1, v.maximum(0, u))
    tail = 0.5 / (1 + beta * v.absolute(u))  # in this form a low output keeps its precision
    return v.where(u > 0, 1 - tail, tail)


class Stream(NamedTuple):
    """The two halves of the key of a node's random stream."""

    key: int
    salt: int


@inline
def key_for(stream: Stream, count: int) -> Any:
    """The 64-bit word at any place of a stream, by SplitMix64."""
    z = np.uint64(stream.key) + np.uint64(count) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(stream.salt)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def _scrambled(words: Vec) -> Vec:
    """The core of Wellons's lowbias32 hash. It mixes the high bits well, and the lowest less so."""
    words = words * 0x7FEB352D
    return (words ^ (words >> 15)) * 0x846CA68B


@inline
def random_words(counters: Vec, key: Any) -> tuple[Vec, Vec]:
    """Two words for each counter. They can be drawn in any order, and again."""
    low, high = key, key >> np.uint64(32)
    mixed = _scrambled(counters ^ low)
    mixed = mixed ^ (mixed >> 16)
    return v.from_bits(_scrambled(mixed + high)), v.from_bits(_scrambled(mixed ^ (low + high)))


@inline
def make_normal(memory: Memory, start: int, stop: int) -> None:
    """Turn pairs of vectors of random words into standard normals, by Box and Muller's method.

    The tails reach 6.5. It takes four pairs at a time, and so may go past `stop`.
    """
    for at in range(start, stop, 2 * WIDE):
        first = v.bits_of(v.load_wide(memory, at, 2 * LANES))
        second = v.bits_of(v.load_wide(memory, at + LANES, 2 * LANES))
        # A uniform number in (0, 1) is mantissa * 2^exponent, with a mantissa near 1.
        uniform = v.bits_of(v.from_signed((first >> 1) | 1))
        exponent = (uniform - (_ROOT_HALF + (31 << 23))) & 0xFF800000
        excess = v.from_bits(uniform - exponent) * 2.0**-31 - 1
        log_power = v.from_signed(exponent) * (-2 * math.log(2) / 2**23)
        radius = v.sqrt(v.absolute(excess * _log_ratio(excess) + log_power))
        angle = v.from_signed(second) * 2.0**-31  # half a turn, and one more bit picks the half
        square, sign = angle * angle, (second << 16) & 0x80000000
        v.store(memory, at, radius * (angle * _sine_ratio(square)), 2 * LANES)
        v.store(
            memory, at + LANES, v.from_bits(v.bits_of(radius) ^ sign) * _cosine(square), 2 * LANES
        )
