"""Separable convolution in a plane, at a cost in proportion to the sites that are not at rest.

A band of rows is reduced to GROUP lines, its moments. These are filtered along their length, a
vector at a time, and each result is spread from registers over the rows that the band reaches.

`layers.py` lays out each `layer` as these words:

    0-3    rows, sites, row width, groups of rows in a band
    4      levels: rest, cut, floor, ceiling
    5-6    lines, and the basis that gives them
    7-9    taps along a line, their radius, whether it is a ring
    10-12  weights across rows, how many pairs of rows they reach, and each band's targets
"""

from dftgraph.engines.compiled.kernels import within
from dftgraph.engines.compiled.vectors import (
    GROUP,
    LANES,
    Code,
    Group,
    Memory,
    add_outer,
    empty_group,
    first_lane,
    inline,
    keep_tight,
    kernel,
    lanes_above,
    last_lane,
    load,
    maximum,
    store,
    unpack,
    where,
    zeros,
)


@kernel
def add_convolution(
    memory: Memory, code: Code, out: int, source: int, survey: int, planes: int, layer: int
) -> None:
    """Find each band's runs of sites that belong to this layer, and spread them."""
    rows, sites, width, groups, levels = unpack(code, layer, 5)
    _, cut, _, ceiling = unpack(memory, levels, 4)
    furthest, peaks = unpack(code, survey, 2)
    count = (rows + GROUP - 1) // GROUP
    for _ in range(planes):
        for band in range((count + groups - 1) // groups):
            first, last = band * groups, min((band + 1) * groups, count)
            stirred, low, high = False, 0, 0
            for group in range(first, last):
                stirred |= memory[peaks + group] > cut
            for site in range(0, sites if stirred else 0, LANES):
                most = zeros()
                for group in range(first, last):
                    far = load(memory, furthest + group * width + site)
                    most = maximum(most, where(far > ceiling, zeros(), far))
                active = lanes_above(most, cut, sites - site)
                if active:
                    if high and site + first_lane(active) >= high + LANES:
                        _spread(memory, code, out, band, low, high, layer)
                        high = 0
                    low = low if high else site + first_lane(active)
                    high = site + last_lane(active) + 1
                    _reduce(memory, code, source, furthest, first, last, site, layer)
            if high:
                _spread(memory, code, out, band, low, high, layer)
        out, source = out + rows * width, source + rows * width
        furthest, peaks = furthest + count * width, peaks + count


@inline
def _reduce(
    memory: Memory,
    code: Code,
    source: int,
    furthest: int,
    first: int,
    last: int,
    site: int,
    layer: int,
) -> None:
    """One vector of each line, from the groups of rows from `first` to `last`."""
    rows, sites, width, _, levels, lines, basis = unpack(code, layer, 7)
    rest, _, floor, ceiling = unpack(memory, levels, 4)
    moments = empty_group()
    for group in range(first, last):
        far = load(memory, furthest + group * width + site)
        mine = (far > floor) ^ (far > ceiling)
        for row in range(group * GROUP, min((group + 1) * GROUP, rows)):
            excess = where(mine, load(memory, source + row * width + site) - rest, zeros())
            moments = add_outer(moments, memory, basis, 1, excess)
            basis += GROUP
    for line in range(GROUP):
        store(memory, lines + line * width + site, within(moments[line], sites - site, zeros()))


@inline
def _spread(
    memory: Memory, code: Code, out: int, band: int, low: int, high: int, layer: int
) -> None:
    """Add what the lines' sites from `low` to `high` send, also around a ring."""
    _, sites, _, _, _, _, _, _, radius, ring = unpack(code, layer, 10)
    _send(memory, code, out, band, low, high, 0, layer)
    if ring and low < radius:
        _send(memory, code, out, band, low, high, sites, layer)
    if ring and high + radius > sites:
        _send(memory, code, out, band, low, high, -sites, layer)


@kernel
def _send(
    memory: Memory, code: Code, out: int, band: int, low: int, high: int, shift: int, layer: int
) -> None:
    _, sites, width, _, _, lines, _, taps, radius, _ = unpack(code, layer, 10)
    weights, pairs, bands = unpack(code, layer + 10, 3)
    targets, marks, marked = unpack(code, bands + 3 * band, 3)
    lowest, highest = max(low + shift - radius, 0), min(high + shift + radius, sites)
    for column in range(lowest // LANES, (highest + LANES - 1) // LANES):
        first = column * LANES - shift
        start, stop = max(low, first - radius), min(high, first + LANES + radius)
        a, b, c, d, e = _filtered(memory, lines, width, start, stop, taps - first * LANES)
        for pair in range(pairs):  # of rows that mirror each other about the band's middle
            w = unpack(memory, weights + pair * GROUP, 5)
            alike, opposite = w[0] * a + w[2] * c + w[4] * e, w[1] * b + w[3] * d
            upper = out + code[targets + 2 * pair] + column * LANES
            lower = out + code[targets + 2 * pair + 1] + column * LANES
            store(memory, upper, load(memory, upper) + (alike + opposite))
            store(memory, lower, load(memory, lower) + (alike - opposite))
        for index in range(marks, marks + marked):
            keep_tight()
            code[code[index] + column] = True


@inline
def _filtered(memory: Memory, lines: int, width: int, start: int, stop: int, taps: int) -> Group:
    """What each line's sites from `start` to `stop` send to one vector."""
    even, odd = empty_group(), empty_group()  # two sums hide the latency of a multiply-add
    for half in range(start >> 1, (stop + 1) >> 1):
        site = 2 * half
        even = add_outer(even, memory, lines + site, width, load(memory, taps + site * LANES))
        odd = add_outer(
            odd, memory, lines + site + 1, width, load(memory, taps + (site + 1) * LANES)
        )
    return even[0] + odd[0], even[1] + odd[1], even[2] + odd[2], even[3] + odd[3], even[4] + odd[4]
