"""Separable convolution in a plane, at a cost in proportion to the sites that are not at rest.

Both passes add outer products to a tile of TILE_ROWS x LANES sites that stays in registers. Taps
are stored between zeros, so that a tile may overhang the kernel; `taps` points at their centre.
"""

from dftgraph.engines.compiled.vectors import (
    LANES,
    TILE_ROWS,
    Code,
    Memory,
    add_outer,
    empty_tile,
    first_lane,
    inline,
    kernel,
    last_lane,
    load,
    store,
    true_lanes,
    unpack,
    zeros,
)


@kernel
def add_convolution(
    memory: Memory,
    code: Code,
    out: int,
    source: int,
    furthest: int,
    planes: int,
    plane: int,
    along: int,
    across: int,
) -> None:
    rows, sites, width, _, filled, _ = unpack(code, plane, 6)
    columns, bands = (sites + LANES - 1) // LANES, (rows + TILE_ROWS - 1) // TILE_ROWS
    for start in range(0, planes * rows * width, rows * width):
        for tile in range(bands * columns):
            code[filled + tile] = False
        for band in range(bands):
            _filter_band(memory, code, source + start, furthest, band, plane, along)
            furthest += width
        for column in range(columns):
            band = 0
            while band < bands:
                first = band
                while band < bands and code[filled + band * columns + column]:
                    band += 1
                if band > first:
                    low, high = first * TILE_ROWS, min(band * TILE_ROWS, rows)
                    _spread_across(memory, code, out + start, column, low, high, plane, across)
                band += 1


@inline
def _filter_band(
    memory: Memory, code: Code, source: int, furthest: int, band: int, plane: int, along: int
) -> None:
    """Find the runs of sites at which some row of the band is off rest, and spread each."""
    _, sites, width, _, _, levels = unpack(code, plane, 6)
    start, cut = source + band * TILE_ROWS * width, memory[levels + 1]
    low = high = 0
    for site in range(0, sites, LANES):
        inside = (1 << min(LANES, sites - site)) - 1
        active = true_lanes(load(memory, furthest + site) > cut) & inside
        if active:
            first = site + first_lane(active)
            if first > high + LANES or not high:
                if high:
                    _spread_along(memory, code, start, band, low, high, plane, along)
                low = first
            high = site + last_lane(active) + 1
    if high:
        _spread_along(memory, code, start, band, low, high, plane, along)


@kernel
def _spread_along(
    memory: Memory, code: Code, start: int, band: int, low: int, high: int, plane: int, along: int
) -> None:
    """Add what the sites from `low` to `high` send along their rows to the halfway array."""
    _, sites, width, halfway, filled, levels = unpack(code, plane, 6)
    taps, radius, ring = unpack(code, along, 3)
    rest, columns = memory[levels], (sites + LANES - 1) // LANES
    for turn in range(-ring, ring + 1):
        lowest, highest = low + turn * sites - radius, high + turn * sites + radius
        for column in range(max(lowest, 0) // LANES, (min(highest, sites) + LANES - 1) // LANES):
            first = column * LANES - turn * sites
            tile, weight = empty_tile(), zeros()
            for site in range(max(low, first - radius), min(high, first + LANES + radius)):
                kernel_part = load(memory, taps + first - site)
                tile = add_outer(tile, memory, start + site, width, kernel_part)
                weight = weight + kernel_part
            out = halfway + (column * (_bands(code, plane)) + band) * TILE_ROWS * LANES
            begun = code[filled + band * columns + column]
            for row in range(TILE_ROWS):
                before = load(memory, out + row * LANES) if begun else zeros()
                store(memory, out + row * LANES, before + (tile[row] - rest * weight))
            code[filled + band * columns + column] = True


@inline
def _bands(code: Code, plane: int) -> int:
    return (code[plane] + TILE_ROWS - 1) // TILE_ROWS


@kernel
def _spread_across(
    memory: Memory, code: Code, out: int, column: int, low: int, high: int, plane: int, across: int
) -> None:
    """Add what the halfway rows from `low` to `high` send across a column of tiles to `out`."""
    rows, _, width, halfway, _, _ = unpack(code, plane, 6)
    taps, radius, ring = unpack(code, across, 3)
    strip = halfway + column * _bands(code, plane) * TILE_ROWS * LANES
    for turn in range(-ring, ring + 1):
        lowest, highest = low + turn * rows - radius, high + turn * rows + radius
        for top in range(max(lowest, 0) // TILE_ROWS * TILE_ROWS, min(highest, rows), TILE_ROWS):
            first = top - turn * rows
            tile = empty_tile()
            for row in range(max(low, first - radius), min(high, first + TILE_ROWS + radius)):
                values = load(memory, strip + row * LANES)
                tile = add_outer(tile, memory, taps + first - row, 1, values)
            for row in range(TILE_ROWS):
                if top + row < rows:
                    place = out + (top + row) * width + column * LANES
                    store(memory, place, load(memory, place) + tile[row])
