"""The noise of a plane, which a tile far below threshold may be owed until it matters.

Each number is a function of its step and site. So a tile that gets its noise late, decayed as the
field would have decayed it, ends up where it would have been.

The work goes down strips of one vector's width. A strip of smoothed noise starts RADIUS sites
before its column of tiles, so that it and the next one hold all that the column needs.

`filters.py` lays out each `noise` as these words:

    0-3    steps owed to each tile, steps due now, the most steps kept, whether it is smoothed
    4      constants: 4 taps across, 4 along and the decay; then each strip's salts and mask
    5-8    room for white noise, two smoothed strips, and random words
    9-13   the rows' salts, the reach across rows, whether they are a ring, the stream's key
"""

from typing import Any

import numpy as np

from dftgraph.engines.compiled.functions import normal_pair, scrambled, split_mix
from dftgraph.engines.compiled.vectors import (
    LANES,
    TILE_ROWS,
    Code,
    Memory,
    Vec,
    bits_of,
    filled,
    inline,
    kernel,
    lanes_above,
    load,
    load_words,
    maximum,
    slide,
    store,
    store_words,
    unpack,
    zeros,
)
from dftgraph.plan.operations import Relaxed

RADIUS = Relaxed.NOISE_RADIUS  # the smoothing below is written out for it


@kernel
def add_noise(
    memory: Memory, code: Code, step: int, out: int, grid: int, noise: int, highest: int, level: int
) -> None:
    """Owe every tile this step's noise, and pay those whose `highest` is above `level`."""
    _, sites, _, bands, columns = unpack(code, grid, 5)
    owed, due, longest = unpack(code, noise, 3)
    for band in range(bands):
        for column in range(columns):
            tile = band * columns + column
            steps, high = min(code[owed + tile] + 1, longest), load(memory, highest + tile * LANES)
            awake = lanes_above(high, memory[level], sites - column * LANES)
            code[due + tile] = steps if awake else 0
            code[owed + tile] = steps - code[due + tile]
    _pay(memory, code, step, out, grid, noise, highest)


@kernel
def settle(
    memory: Memory, code: Code, step: int, out: int, source: int, grid: int, noise: int, spare: int
) -> None:
    """A copy of a plane with all the noise that it is owed."""
    rows, _, width, bands, columns = unpack(code, grid, 5)
    for site in range(0, rows * width, LANES):
        store(memory, out + site, load(memory, source + site))
    if noise:
        owed, due = unpack(code, noise, 2)
        for tile in range(bands * columns):
            code[due + tile] = code[owed + tile]
        _pay(memory, code, step, out, grid, noise, spare)


@kernel
def _pay(
    memory: Memory, code: Code, step: int, out: int, grid: int, noise: int, highest: int
) -> None:
    """Add the steps that are due to each tile, in rectangles of tiles with equal dues."""
    rows, _, width, bands, columns = unpack(code, grid, 5)
    _, due, _, smooth, constants, white, strip, before = unpack(code, noise, 8)
    for corner in range(bands * columns):
        steps = code[due + corner]
        if not steps:
            continue
        top, left = divmod(corner, columns)
        bottom, right = _take_rectangle(code, due, top, left, bands, columns)
        low, high = top * TILE_ROWS, min(bottom * TILE_ROWS, rows)
        for column in range(left - smooth, right):
            lanes = constants + (1 + 2 * (column + smooth)) * LANES
            _draw_strip(memory, code, step, steps, noise, lanes, rows, low, high)
            if smooth:
                strip, before = before, strip
                _smooth_across(memory, strip, white, low, high, constants, lanes + LANES)
            for band in range(top, bottom if column >= left else top):
                first, last = band * TILE_ROWS, min((band + 1) * TILE_ROWS, rows)
                at, note = out + column * LANES, highest + (band * columns + column) * LANES
                if smooth:
                    _add_smoothed(memory, at, width, before, strip, first, last, constants, note)
                else:
                    _add_white(memory, at, width, white, first, last, constants, note)


@inline
def _take_rectangle(
    code: Code, due: int, top: int, left: int, bands: int, columns: int
) -> tuple[int, int]:
    """Grow a rectangle of equal dues to the right, then down. Clear it, and say where it ends."""
    steps, right = code[due + top * columns + left], left
    while right < columns and code[due + top * columns + right] == steps:
        right += 1
    for band in range(top, bands):
        tiles = range(due + band * columns + left, due + band * columns + right)
        for tile in tiles:
            if code[tile] != steps:
                return band, right
        for tile in tiles:
            code[tile] = 0
    return bands, right


@kernel
def _draw_strip(
    memory: Memory,
    code: Code,
    step: int,
    steps: int,
    noise: int,
    lanes: int,
    rows: int,
    low: int,
    high: int,
) -> None:
    """The decayed sum of the last `steps` of white noise, as far as smoothing will reach."""
    constants, white, _, _, words, salts, reach, ring, key, salt = unpack(code, noise + 4, 10)
    sites = load_words(memory, lanes)
    for turn in (-rows, 0, rows):
        first, last = max(low - reach - turn, 0), min(high + reach - turn, rows)
        if first >= last:
            continue
        start, pairs = white + turn * LANES, range(first // 2, (last + 1) // 2)
        if turn and not ring:
            for row in range(first, last):
                store(memory, start + row * LANES, zeros())
            continue
        keep = np.float32(0)
        for past in range(step - steps + 1, step + 1):
            _draw_words(memory, words, salts, sites, split_mix(key, salt, past), pairs)
            for pair in pairs:
                at = 2 * pair * LANES
                angle = load_words(memory, words + at + LANES)
                sign = (angle << 16) & 0x80000000
                even, odd = normal_pair(load_words(memory, words + at), angle, sign)
                store(memory, start + at, even + keep * load(memory, start + at))
                store(memory, start + at + LANES, odd + keep * load(memory, start + at + LANES))
            keep = memory[constants + 8]


@inline
def _draw_words(memory: Memory, out: int, salts: int, sites: Vec, key: Any, pairs: range) -> None:
    """Two random words for each site and pair of rows, from a step's 64-bit key."""
    low, high = key, key >> np.uint64(32)
    radii = scrambled(scrambled(sites ^ low) ^ high)
    angles = scrambled(scrambled(sites ^ high) + low)
    for pair in pairs:
        at, (one, other) = out + 2 * pair * LANES, unpack(memory, salts + 2 * pair, 2)
        store_words(memory, at, scrambled(radii ^ bits_of(filled(one))))
        store_words(memory, at + LANES, scrambled(angles ^ bits_of(filled(other))))


@kernel
def _smooth_across(
    memory: Memory, out: int, white: int, low: int, high: int, taps: int, inside: int
) -> None:
    mask, (t0, t1, t2, t3) = load(memory, inside), unpack(memory, taps, 4)
    w0, w1, w2, w3 = mask * t0, mask * t1, mask * t2, mask * t3
    at = white + low * LANES
    a, b, c = load(memory, at - 3 * LANES), load(memory, at - 2 * LANES), load(memory, at - LANES)
    d, e, f = load(memory, at), load(memory, at + LANES), load(memory, at + 2 * LANES)
    for row in range(low * LANES, high * LANES, LANES):
        g = load(memory, white + row + 3 * LANES)
        store(memory, out + row, w0 * d + w1 * (c + e) + w2 * (b + f) + w3 * (a + g))
        a, b, c, d, e, f = b, c, d, e, f, g


@kernel
def _add_smoothed(
    memory: Memory,
    out: int,
    width: int,
    first: int,
    second: int,
    low: int,
    high: int,
    taps: int,
    highest: int,
) -> None:
    """Smooth along the rows, by sliding two strips within registers."""
    w0, w1, w2, w3 = unpack(memory, taps + 4, 4)
    top = zeros() - np.inf
    for row in range(low, high):
        a, b = load(memory, first + row * LANES), load(memory, second + row * LANES)
        noise = w0 * slide(a, b, 3) + w1 * (slide(a, b, 2) + slide(a, b, 4))
        noise = noise + w2 * (slide(a, b, 1) + slide(a, b, 5)) + w3 * (a + slide(a, b, 6))
        u = load(memory, out + row * width) + noise
        store(memory, out + row * width, u)
        top = maximum(top, u)
    store(memory, highest, top)


@inline
def _add_white(
    memory: Memory, out: int, width: int, white: int, low: int, high: int, taps: int, highest: int
) -> None:
    gain, top = memory[taps + 4], zeros() - np.inf
    for row in range(low, high):
        u = load(memory, out + row * width) + gain * load(memory, white + row * LANES)
        store(memory, out + row * width, u)
        top = maximum(top, u)
    store(memory, highest, top)
