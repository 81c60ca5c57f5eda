"""The logistic function and normal random numbers, as polynomials that vectorise."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from dftgraph.engines.compiled.vectors import (
    LANES,
    Memory,
    Vec,
    absolute,
    bits_of,
    from_bits,
    from_signed,
    inline,
    kernel,
    load_words,
    maximum,
    minimum,
    sqrt,
    store,
    store_words,
)

GENERATOR_SIZE = 4 * LANES  # xoshiro128+ has four words of state, here once for each lane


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
def logistic(x: Vec, beta: float) -> Vec:
    """1 / (1 + exp(-beta x)) within 2e-7, and never so small that arithmetic on it slows down."""
    scale = np.float32(-beta / math.log(2))
    limit = np.float32(-60) / scale
    x = minimum(maximum(x, -limit), limit)
    rounded = x * scale + _ROUNDER
    power_of_two = from_bits(bits_of(rounded) << 23)
    return 1 / (_exp2(x * scale + (_ROUNDER - rounded)) * power_of_two + 1)


@inline
def normal_pair(first: Vec, second: Vec, sign: Vec) -> tuple[Vec, Vec]:
    """Box and Muller's two normals from two random words and a bit. The tails reach 6.5."""
    # A uniform number in (0, 1) is mantissa * 2^exponent, with a mantissa near 1.
    uniform = bits_of(from_signed((first >> 1) | 1))
    exponent = (uniform - (_ROOT_HALF + (31 << 23))) & 0xFF800000
    excess = from_bits(uniform - exponent) * 2.0**-31 - 1
    log_power = from_signed(exponent) * (-2 * math.log(2) / 2**23)
    radius = sqrt(absolute(excess * _log_ratio(excess) + log_power))
    angle = from_signed(second) * 2.0**-31  # half a turn, and the sign picks the half
    square = angle * angle
    flipped = from_bits(bits_of(radius) ^ sign)
    return radius * angle * _sine_ratio(square), flipped * _cosine(square)


@inline
def _store_normals(memory: Memory, out: int, first: Vec, second: Vec) -> None:
    one, other = normal_pair(first, second, first << 31)  # the radius leaves that bit unused
    store(memory, out, one)
    store(memory, out + LANES, other)


@inline
def scrambled(words: Vec) -> Vec:
    """The core of Wellons's lowbias32 hash, which is enough for words that are random already."""
    words = words * 0x7FEB352D
    return (words ^ (words >> 15)) * 0x846CA68B


@inline
def split_mix(key: int, salt: int, count: int) -> Any:
    """The word of a stream at any place, by SplitMix64."""
    z = np.uint64(key) + np.uint64(count) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(salt)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def _next_words(a: Vec, b: Vec, c: Vec, d: Vec) -> tuple[Vec, Vec, Vec, Vec, Vec]:
    """One output and the next state of Blackman and Vigna's xoshiro128+."""
    mixed, turned = c ^ a, d ^ b
    return a + d, a ^ turned, b ^ mixed, mixed ^ (b << 9), (turned << 11) | (turned >> 21)


@inline
def seed(state: Any, key: int, salt: int, step: int) -> None:
    """Fill a generator's state, seen as 64-bit words, from a stream's key and the step."""
    for index in range(GENERATOR_SIZE // 2):
        state[index] = split_mix(key, salt, step * (GENERATOR_SIZE // 2) + index)


@kernel
def draw_normals(memory: Memory, generator: int, out: int, count: int) -> None:
    a, b = load_words(memory, generator), load_words(memory, generator + LANES)
    c, d = load_words(memory, generator + 2 * LANES), load_words(memory, generator + 3 * LANES)
    for site in range(out, out + count, 4 * LANES):
        first, a, b, c, d = _next_words(a, b, c, d)
        second, a, b, c, d = _next_words(a, b, c, d)
        angles, a, b, c, d = _next_words(a, b, c, d)  # 16 bits are enough for each
        _store_normals(memory, site, first, angles)
        _store_normals(memory, site + 2 * LANES, second, (angles << 16) | 0x8000)
    for index, words in enumerate((a, b, c, d)):
        store_words(memory, generator + index * LANES, words)
