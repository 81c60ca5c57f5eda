"""Instructions that draw noise.

A field is linear in its noise, so over a plane the engine keeps what the noise has added to the
activation in an array z of its own. Time is cut into spans, each long enough for z to forget nearly
all. The value of z at the end of each span is drawn directly. The steps in between are then drawn
given that end (a Brownian bridge), which leaves their distribution just as it would have been.

So z is a function of the step and the site alone. A tile whose noise nobody needs draws none. When
it is needed, it catches up from the start of the span, and gets the numbers it would have had.
"""

from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.functions import Stream, key_for, make_normal, random_words
from dftgraph.engines.compiled.kernels.instructions import now, runs
from dftgraph.engines.compiled.kernels.rows import Rows
from dftgraph.engines.compiled.kernels.tiles import Tiles, corner, next_reaching
from dftgraph.engines.compiled.kernels.vectors import (
    LANES,
    TILE_ROWS,
    Code,
    Memory,
    Vec,
    fetch,
    inline,
)

# These fix which site gets which number of a stream, whatever the width of a vector.
BLOCK = 32  # sites, whose second half gets the second normals of the first half's counters
ROW_COUNTERS = 64  # each row starts at a multiple of this


class DrawWhite(NamedTuple):
    out: Rows
    stream: Stream


@runs(DrawWhite)
def draw_white(memory: Memory, code: Code, op: DrawWhite) -> None:
    key = key_for(op.stream, now(code).step)
    out, per_row = op.out, -(-op.out.sites // ROW_COUNTERS) * ROW_COUNTERS
    for row in range(out.rows):
        for block in range(0, out.sites, BLOCK):
            for lane in range(0, BLOCK // 2, LANES):
                first, second = random_words(v.lane_words() + (row * per_row + block + lane), key)
                at = out.address + row * out.width + block + 2 * lane
                v.store(memory, at, first)
                v.store(memory, at + LANES, second)
    stop = out.address + (out.rows - 1) * out.width + out.sites
    make_normal(memory, out.address, stop)
    if LANES < BLOCK // 2:  # a block then holds two pairs of vectors, whose firsts belong together
        for at in range(out.address + LANES, stop, BLOCK):
            second, first = v.load(memory, at), v.load(memory, at + LANES)
            v.store(memory, at, first)
            v.store(memory, at + LANES, second)


class Smoothing(NamedTuple):
    taps: int  # in reverse order
    radius: int
    ring: int


class Drawing(NamedTuple):
    """How to draw smoothed noise for any rectangle of a plane's tiles."""

    plane: Tiles  # only its size counts
    stream: Stream
    across: Smoothing
    along: Smoothing
    sites: int  # the number of each site from -radius on, as it wraps round a ring
    real: int  # 1 for each of these, or 0 beyond an open border
    white: int  # room for one column of tiles
    half_smoothed: int  # room for the plane with its margins
    width: int  # of the latter


class Mixture(NamedTuple):
    """out = of_out * out + of_end * (z at the end of the span) + of_draw * (new noise)"""

    of_out: float
    of_end: float
    of_draw: float


class TileRange(NamedTuple):
    """The bands from `top` to `bottom` and columns of tiles from `left` to `right`, exclusive."""

    top: int
    bottom: int
    left: int
    right: int


class DrawPlane(NamedTuple):
    out: int
    drawing: int


@runs(DrawPlane)
def draw_plane(memory: Memory, code: Code, op: DrawPlane) -> None:
    plane = fetch(Drawing, code, op.drawing).plane
    whole, fresh = TileRange(0, plane.bands, 0, plane.columns), Mixture(0.0, 0.0, 1.0)
    _draw(memory, code, op.drawing, now(code).step, whole, fresh, op.out, 0)


class Bridge(NamedTuple):
    """The state of a plane's noise z."""

    z: Tiles  # in place of marks, the age up to which each tile has had its noise
    end: int  # z at the end of the span in which that age lies
    age: int  # the address in `code` of the number of steps since z was zero
    drawing: int
    span: int
    mixtures: int  # a table, for each step of a span
    gained: float  # the standard deviation that one span adds to z, per unit of noise
    kept: float  # the share of z that outlasts a span. Its square is lost in float32.


class AgeNoise(NamedTuple):
    age: int


@runs(AgeNoise)
def age_noise(memory: Memory, code: Code, op: AgeNoise) -> None:
    code[op.age] += 1


class CatchUpNoise(NamedTuple):
    """Bring z up to date in the tiles whose activation without it reaches `level`."""

    bridge: Bridge
    tops: int
    level: float
    steps_short: int  # 1 stops at the previous step


@runs(CatchUpNoise)
def catch_up_noise(memory: Memory, code: Code, op: CatchUpNoise) -> None:
    bridge, z = op.bridge, op.bridge.z
    birth, goal = now(code).step - code[bridge.age], code[bridge.age] - op.steps_short
    began = max(goal - 1, 0) // bridge.span * bridge.span  # the age at the start of the span
    tile, count = -1, z.bands * z.columns
    while True:
        tile = next_reaching(memory, op.tops, tile + 1, count, op.level)
        if tile == count:
            return
        had = max(code[z.marks + tile], began - 1)
        if max(had, began) >= goal:
            continue
        tiles = _grown(memory, code, op, tile // z.columns, tile % z.columns, had, began)
        if had < began:
            _draw_end(memory, code, bridge, birth, began, tiles, z.address)
        if had <= began:
            _draw_end(memory, code, bridge, birth, began + bridge.span, tiles, bridge.end)
        for age in range(max(had, began), goal):
            mixture = fetch(Mixture, code, bridge.mixtures, age - began)
            step = birth + age + 1
            _draw(memory, code, bridge.drawing, step, tiles, mixture, z.address, bridge.end)
        for band in range(tiles.top, tiles.bottom):
            for column in range(tiles.left, tiles.right):
                code[z.marks + band * z.columns + column] = goal
        tile += tiles.right - tiles.left - 1


@inline
def _draw_end(
    memory: Memory, code: Code, bridge: Bridge, birth: int, age: int, tiles: TileRange, out: int
) -> None:
    """z at an age at which a span ends, from what this span and the one before have added."""
    for earlier in range(2):
        began = age - (earlier + 1) * bridge.span
        weight = bridge.gained * (bridge.kept if earlier else 1.0) if began >= 0 else 0.0
        # Counts below zero belong to no step. Each stands for the span that begins after its step.
        count, mixture = -1 - (birth + began), Mixture(float(earlier), 0.0, weight)
        _draw(memory, code, bridge.drawing, count, tiles, mixture, out, 0)


@inline
def _is_alike(
    memory: Memory, code: Code, op: CatchUpNoise, band: int, column: int, had: int, began: int
) -> bool:
    """Whether a tile needs its noise, and has to go on from this same age."""
    tile = band * op.bridge.z.columns + column
    return (
        not memory[op.tops + tile] < np.float32(op.level)
        and max(code[op.bridge.z.marks + tile], began - 1) == had
    )


@inline
def _grown(
    memory: Memory, code: Code, op: CatchUpNoise, top: int, left: int, had: int, began: int
) -> TileRange:
    """A rectangle of tiles that are alike. The larger it is, the less its margins cost."""
    z, right = op.bridge.z, left + 1
    while right < z.columns and _is_alike(memory, code, op, top, right, had, began):
        right += 1
    for band in range(top + 1, z.bands):
        for column in range(left, right):
            if not _is_alike(memory, code, op, band, column, had, began):
                return TileRange(top, band, left, right)
    return TileRange(top, z.bands, left, right)


@v.kernel
def _draw(
    memory: Memory,
    code: Code,
    drawing: int,
    count: int,
    tiles: TileRange,
    mixture: Mixture,
    out: int,
    end: int,
) -> None:
    """Draw the noise with this count in its stream, smooth it, and mix it into `out`."""
    how = fetch(Drawing, code, drawing)
    plane, key = how.plane, key_for(how.stream, count)
    for site in range(tiles.left * LANES, tiles.right * LANES + 2 * how.along.radius, LANES):
        _draw_column(memory, how, key, tiles, site)
        real = v.load(memory, how.real + site)
        for row in range(tiles.top * TILE_ROWS, tiles.bottom * TILE_ROWS, TILE_ROWS):
            first = how.white + (row - how.across.radius) * LANES
            tile = _smoothed(memory, how.across, first, LANES, LANES)
            v.store(memory, how.half_smoothed + row * how.width + site, real * tile, how.width)
    for band in range(tiles.top, tiles.bottom):
        for column in range(tiles.left, tiles.right):
            first = how.half_smoothed + band * TILE_ROWS * how.width + column * LANES
            tile = mixture.of_draw * _smoothed(memory, how.along, first, 1, how.width)
            at = corner(plane, band, column)
            if mixture.of_out:
                tile = tile + mixture.of_out * v.load_tile(memory, out + at, plane.width)
            if mixture.of_end:
                tile = tile + mixture.of_end * v.load_tile(memory, end + at, plane.width)
            v.store(memory, out + at, tile, plane.width)


@inline
def _draw_column(memory: Memory, how: Drawing, key: np.uint64, tiles: TileRange, site: int) -> None:
    """White noise for one vector of each row that smoothing will reach, also round a ring."""
    rows, sites = how.plane.rows, v.bits_of(v.load(memory, how.sites + site))
    low = tiles.top * TILE_ROWS - how.across.radius
    high = min(tiles.bottom * TILE_ROWS, rows) + how.across.radius
    for turn in (-rows, 0, rows):
        first, last, white = max(low - turn, 0), min(high - turn, rows), how.white + turn * LANES
        if turn and not how.across.ring:
            for row in range(first, last):
                v.store(memory, white + row * LANES, v.zeros())
        elif first < last:
            for pair in range(first // 2, (last + 1) // 2):
                even, odd = random_words(sites + pair * how.plane.sites, key)
                v.store(memory, white + 2 * pair * LANES, even)
                v.store(memory, white + (2 * pair + 1) * LANES, odd)
            make_normal(memory, white + first // 2 * 2 * LANES, white + last * LANES)


@inline
def _smoothed(memory: Memory, how: Smoothing, first: int, per_tap: int, per_row: int) -> Vec:
    tile = v.tile_zeros()
    for tap in range(2 * how.radius + 1):
        tile = tile + memory[how.taps + tap] * v.load_tile(memory, first + tap * per_tap, per_row)
    return tile
