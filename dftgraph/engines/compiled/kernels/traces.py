"""Instructions for memory traces, which are zero at most sites and change fast at even fewer."""

from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.kernels import tiles
from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.instructions import now, runs
from dftgraph.engines.compiled.kernels.rows import moved, within
from dftgraph.engines.compiled.kernels.tiles import ALL_LANES, Tiles, band_marks, corner, tile_mark
from dftgraph.engines.compiled.kernels.vectors import LANES, Code, Memory

RECOMPUTE_EVERY = 128  # steps, so that rounding cannot add up in a trace's convolution


class StepTrace(NamedTuple):
    """As `dftgraph.nodes.build_or_decay`, for any number of dimensions."""

    trace: Tiles  # which is zero outside its marked tiles
    remainder: int
    source: Tiles  # only its marked tiles can be above the threshold
    threshold: float
    build: float
    decay: float
    always: int


@runs(StepTrace)
def step_trace(memory: Memory, code: Code, op: StepTrace) -> None:
    trace, moves = op.trace, op.always
    for band in range(trace.bands):
        for column in range(trace.columns if code[band_marks(op.source, band)] else 0):
            if code[tile_mark(op.source, band, column)]:
                at, highest = op.source.address + corner(trace, band, column), v.zeros() - np.inf
                for row in range(tiles.height(trace, band)):
                    highest = v.maximum(v.load(memory, at + row * trace.width), highest)
                highest = within(highest, trace.sites - column * LANES, -np.inf)
                if v.true_lanes(highest > op.threshold):
                    code[tile_mark(trace, band, column)] = moves = ALL_LANES
    for band in range(trace.bands if moves else 0):
        for column in range(trace.columns):
            if code[tile_mark(trace, band, column)]:
                largest, may_build = v.zeros(), code[tile_mark(op.source, band, column)]
                for row in range(tiles.height(trace, band)):
                    at = corner(trace, band, column) + row * trace.width
                    m = v.load(memory, trace.address + at)
                    change = -op.decay * m
                    if may_build:
                        g = v.load(memory, op.source.address + at)
                        change = v.where(g > op.threshold, op.build * (g - m), change)
                    m, remainder = moved(m, change + v.load(memory, op.remainder + at))
                    v.store(memory, trace.address + at, m)
                    v.store(memory, op.remainder + at, remainder)
                    largest = v.maximum(largest, v.absolute(m))
                largest = within(largest, trace.sites - column * LANES, 0)
                code[tile_mark(trace, band, column)] = v.true_lanes(largest > 0)


class FindBuilt(NamedTuple):
    """What a trace over a plane has gained in this step, beyond the decay of all its sites.

    The trace's convolution is `scale` times `convolved`. Decay only lowers the scale, so just the
    gain has to be convolved and added. Now and then, or if the scale is 0, the gain is everything.
    """

    built: Tiles  # in units of the scale
    step: StepTrace
    convolved: Tiles
    scale: int
    has_stepped: int


@runs(FindBuilt)
def find_built(memory: Memory, code: Code, op: FindBuilt) -> None:
    step, trace, moved_on = op.step, op.step.trace, op.step.always
    recompute = not memory[op.scale] or (op.has_stepped and now(code).step % RECOMPUTE_EVERY == 0)
    tiles.unmark(code, op.built)
    if recompute:
        tiles.unmark(code, op.convolved)
        for at in range(0, trace.rows * trace.width, LANES):
            v.store(memory, op.convolved.address + at, v.zeros())
    elif not op.has_stepped:
        return
    scale = memory[op.scale] * (1 - step.decay)
    for band in range(trace.bands):
        for column in range(
            trace.columns if recompute or code[band_marks(step.source, band)] else 0
        ):
            if code[tile_mark(trace, band, column)] and (
                recompute or code[tile_mark(step.source, band, column)]
            ):
                at = corner(trace, band, column)
                built = v.load_tile(memory, trace.address + at, trace.width)
                if not recompute:
                    g = v.load_tile(memory, step.source.address + at, trace.width)
                    active = tiles.inside(trace, band, column, g, -np.inf) > step.threshold
                    before = (built - step.build * g) * (1 / (1 - step.build))
                    gain = step.build * (g - before) + step.decay * before
                    built, moved_on = (
                        v.where(active, gain * (1 / scale), 0),
                        moved_on | v.true_lanes(active),
                    )
                tiles.put(
                    memory,
                    code,
                    op.built,
                    band,
                    column,
                    tiles.inside(trace, band, column, built, 0),
                )
    if recompute or moved_on:
        memory[op.scale] = 1 if recompute else scale
