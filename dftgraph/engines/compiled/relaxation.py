"""A field's whole update, row by row: noise, inputs, the Euler step and the output."""

import numpy as np

from dftgraph.engines.compiled.functions import draw_normals, logistic, seed
from dftgraph.engines.compiled.kernels import fill_margins, fire
from dftgraph.engines.compiled.vectors import (
    LANES,
    Code,
    Memory,
    Vec,
    as_integers,
    inline,
    kernel,
    load,
    slide,
    store,
    unpack,
)

INPUTS = 4  # vectors for each row, of which the last is its noise
RADIUS = 3  # of the smoothing of noise: enough for a Gaussian of width 1
WINDOW = 2 * RADIUS + 1


@kernel
def relax(
    memory: Memory,
    code: Code,
    step: int,
    table: int,
    rows: int,
    sites: int,
    scalars: int,
    gains: int,
    noise: int,
    output: int,
    beta: int,
) -> None:
    """u += rate * (sum of terms - leak * u), and with a beta, the logistic of that.

    The table has, for each row: u, INPUTS vectors, then the scalars. `gains` has the leak, a gain
    for each term, then the rate. `output` is the distance from u to its output. Rows of noise are
    drawn `lead` rows before they are needed, so that they never leave the first cache.
    """
    key, salt, generator, lead, slots, ring, windows, taps = unpack(code, noise, 8)
    if noise:
        seed(as_integers(memory, generator), key, salt, step)
    drawn, fixed = 0 if noise else rows, 1 + INPUTS
    rate, finished = memory[gains + fixed + scalars], 0
    for row in range(rows):
        while drawn < min(rows, row + lead):
            draw_normals(memory, generator, code[slots + drawn], sites)
            if taps:
                fill_margins(memory, code[slots + drawn], sites, RADIUS, ring)
            drawn += 1
        entry, level = table + row * (fixed + scalars), np.float32(0)
        if taps:
            _smooth_row(memory, code, code[entry + INPUTS], windows + row * WINDOW, sites, taps)
        for term in range(fixed, fixed + scalars):
            level += memory[gains + term] * memory[code[entry + term]]
        _relax_row(memory, code, entry, sites, gains, rate, level, finished, output, beta)
        finished = code[entry] if beta else 0
    if finished:
        fire(memory, finished + output, finished, 1, sites, sites, beta)


@inline
def _across(memory: Memory, rows: tuple[int, ...], site: int, taps: tuple[float, ...]) -> Vec:
    total = taps[0] * load(memory, rows[3] + site)
    total = total + taps[1] * (load(memory, rows[2] + site) + load(memory, rows[4] + site))
    total = total + taps[2] * (load(memory, rows[1] + site) + load(memory, rows[5] + site))
    return total + taps[3] * (load(memory, rows[0] + site) + load(memory, rows[6] + site))


@kernel
def _smooth_row(memory: Memory, code: Code, out: int, window: int, sites: int, taps: int) -> None:
    """Filter across seven rows, then along the result by sliding it within registers."""
    rows, across, along = (
        unpack(code, window, 7),
        unpack(memory, taps, 4),
        unpack(memory, taps + 4, 4),
    )
    before, here = _across(memory, rows, -LANES, across), _across(memory, rows, 0, across)
    for site in range(0, sites, LANES):
        after = _across(memory, rows, site + LANES, across)
        total = along[0] * here
        total = total + along[1] * (slide(before, here, 15) + slide(here, after, 1))
        total = total + along[2] * (slide(before, here, 14) + slide(here, after, 2))
        total = total + along[3] * (slide(before, here, 13) + slide(here, after, 3))
        store(memory, out + site, total)
        before, here = here, after


@kernel
def _relax_row(
    memory: Memory,
    code: Code,
    entry: int,
    sites: int,
    gains: int,
    rate: float,
    level: float,
    finished: int,
    output: int,
    beta: int,
) -> None:
    """Update one row and fire the one before, so that neither waits for the other."""
    row, x1, x2, x3, x4 = unpack(code, entry, 5)
    leak, w1, w2, w3, w4 = unpack(memory, gains, 5)
    steepness = memory[beta]
    for site in range(0, sites, LANES):
        u = load(memory, row + site)
        drive = level + w1 * load(memory, x1 + site) + w2 * load(memory, x2 + site)
        drive = drive + w3 * load(memory, x3 + site) + w4 * load(memory, x4 + site)
        u = u + rate * (drive - leak * u)
        store(memory, row + site, u)
        if finished:
            g = logistic(load(memory, finished + site), steepness)
            store(memory, finished + output + site, g)
