"""The whole update of a field that is no plane, row by row: noise, inputs, step and output."""

import numpy as np

from dftgraph.engines.compiled.functions import draw_normals, logistic, seed
from dftgraph.engines.compiled.kernels import fill_margins, fire
from dftgraph.engines.compiled.plane_noise import RADIUS
from dftgraph.engines.compiled.vectors import (
    LANES,
    Code,
    Memory,
    as_integers,
    kernel,
    load,
    slide,
    store,
    unpack,
)
from dftgraph.plan.operations import Relaxed

INPUTS = Relaxed.MOST_TERMS  # vectors for each row, besides its noise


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

    The table has, for each row: u, INPUTS vectors, its noise, then the scalars. `gains` has the
    leak, a gain for each term, then the rate. `output` is the distance from u to its output.
    """
    key, salt, generator, line, ring, taps = unpack(code, noise, 6)
    if noise:
        seed(as_integers(memory, generator), key, salt, step)
    fixed = 2 + INPUTS
    rate, finished = memory[gains + fixed + scalars], 0
    for row in range(rows):
        entry, level = table + row * (fixed + scalars), np.float32(0)
        if noise:
            draw_normals(memory, generator, line, sites)
        if taps:
            fill_margins(memory, line, sites, RADIUS, ring)
            _smooth_row(memory, code[entry + 1 + INPUTS], line, sites, taps)
        for term in range(fixed, fixed + scalars):
            level += memory[gains + term] * memory[code[entry + term]]
        _relax_row(memory, code, entry, sites, gains, rate, level, finished, output, beta)
        finished = code[entry] if beta else 0
    if finished:
        fire(memory, finished + output, finished, 1, sites, sites, beta)


@kernel
def _smooth_row(memory: Memory, out: int, line: int, sites: int, taps: int) -> None:
    """Filter a row by sliding it within registers."""
    along = unpack(memory, taps, 4)
    before, here = load(memory, line - LANES), load(memory, line)
    for site in range(0, sites, LANES):
        after = load(memory, line + site + LANES)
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
