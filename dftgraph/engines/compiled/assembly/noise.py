"""Assembles noise. kernels/noise.py explains the bridge by which a plane's noise can wait."""

import math

import numpy as np

from dftgraph.engines.compiled.assembly.layout import Buffer, rounded_up
from dftgraph.engines.compiled.assembly.program import Program, When, assemble
from dftgraph.engines.compiled.coarse_grid import taps_along
from dftgraph.engines.compiled.kernels import noise
from dftgraph.engines.compiled.kernels.functions import Stream
from dftgraph.engines.compiled.kernels.rows import Operand, Rows
from dftgraph.engines.compiled.kernels.vectors import LANES, TILE_ROWS, WIDE
from dftgraph.plan import operations as ops

REMAINING_SHARE = 3e-4  # the share of a plane's noise that may outlast a span
SHORTEST_SPAN = 32  # since a span costs a few draws more than its steps


@assemble.register
def _noise(op: ops.Noise, program: Program) -> None:
    fields = [update for update, term in program.noise_kept_apart.items() if term.source is op]
    if fields:
        _advance_bridge(op, fields[0], program)
    elif len(op.dims) == 2:
        program.emit(noise.DrawPlane(program.buffer(op).address, _drawing(op, program)))
    else:
        _draw_white(op, program)


def _draw_white(op: ops.Noise, program: Program) -> None:
    """It is drawn in whole blocks, so rows of another width are copied from wider ones."""
    out, arena = program.buffer(op), program.arena
    if out.width % noise.BLOCK == 0:
        program.emit(noise.DrawWhite(out.as_rows(), _stream(op, program)))
        return
    width = rounded_up(out.sites, noise.BLOCK)
    address = arena.room("white rows", rounded_up(out.rows * width, 2 * WIDE))
    program.emit(noise.DrawWhite(Rows(address, out.rows, out.sites, width), _stream(op, program)))
    program.add_rows(out, [Operand(1.0, arena.words(address + width * np.arange(out.rows)), True)])


def _advance_bridge(op: ops.Noise, update: ops.Update, program: Program) -> None:
    state, gain = program.once(bridge, update), program.noise_kept_apart[update].gain
    program.emit(noise.AgeNoise(state.age), When.STEP)
    if program.readers[op] != [update]:
        # Its other readers get what this step has added to z, so all feel the same noise.
        out, z = program.buffer(op), Buffer(state.z.address, op.dims)
        program.emit(noise.CatchUpNoise(state, 0, -math.inf, 1))
        program.add_rows(out, [((update.leak - 1) / gain, z)])
        program.emit(noise.CatchUpNoise(state, 0, -math.inf, 0))
        program.add_rows(out, [(1.0, out), (1 / gain, z)])


def catch_up(update: ops.Update, level: float, when: When, program: Program) -> noise.Bridge:
    state = program.once(bridge, update)
    own_tops = program.once(tops, program.buffer(update))
    program.emit(noise.CatchUpNoise(state, own_tops, level, 0), when)
    return state


def tops(program: Program, plane: Buffer) -> int:
    """Room for the top of each tile of a plane: see `AddTiles`."""
    tiles = plane.as_tiles()
    return program.arena.reserve(tiles.bands * tiles.columns + LANES)


def bridge(program: Program, update: ops.Update) -> noise.Bridge:
    arena, keep, (gain, source, *_) = (
        program.arena,
        1 - update.leak,
        program.noise_kept_apart[update],
    )
    assert isinstance(source, ops.Noise)
    span = max(SHORTEST_SPAN, math.ceil(math.log(REMAINING_SHARE, max(abs(keep), REMAINING_SHARE))))
    # How much of each step's noise is left at the end of the span, and the variance still to come
    left_at_end = keep ** np.arange(span)[::-1]
    to_come = np.cumsum(left_at_end[::-1] ** 2)[::-1]
    # Given the end, a step's noise has a mean in proportion to what is still missing.
    pull = left_at_end / to_come
    free = np.maximum(1 - pull * left_at_end, 0)
    return noise.Bridge(
        z=arena.with_marks(arena.buffer(update.dims)),
        end=arena.buffer(update.dims).address,
        age=arena.words([0]),
        drawing=_drawing(source, program),
        span=span,
        mixtures=arena.table(map(noise.Mixture, keep * free, pull, gain * np.sqrt(free))),
        gained=gain * math.sqrt(to_come[0]),
        kept=keep**span,
    )


def _drawing(op: ops.Noise, program: Program) -> int:
    arena, plane = program.arena, Buffer(0, op.dims).as_tiles()
    across, along = (
        noise.Smoothing(arena.floats(taps[::-1]), len(taps) // 2, ring)
        for taps, ring in (taps_along(dim, op.filters) for dim in op.dims)
    )
    width = rounded_up(plane.columns * LANES + 2 * along.radius, LANES)
    height, margin = plane.bands * TILE_ROWS, (across.radius + TILE_ROWS) * LANES
    sites = np.arange(width) - along.radius
    drawing = noise.Drawing(
        plane=plane,
        stream=_stream(op, program),
        across=across,
        along=along,
        sites=arena.floats((sites % plane.sites).astype(np.uint32).view(np.float32)),
        real=arena.floats(along.ring | ((sites >= 0) & (sites < plane.sites))),
        white=arena.room("white noise", height * LANES + 2 * margin) + margin,
        half_smoothed=arena.room("half smoothed", height * width),
        width=width,
    )
    return arena.table([drawing])


def _stream(op: ops.Noise, program: Program) -> Stream:
    """The engine puts each participant's key in place of this number."""
    program.streams.append(op.stream)
    return Stream(len(program.streams) - 1, 0)
