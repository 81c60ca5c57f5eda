"""Assembles what keeps a plane in parts, and what joins them. See kernels/parts.py."""

from typing import NamedTuple

from dftgraph.engines.compiled.assembly import noise
from dftgraph.engines.compiled.assembly.layout import Buffer, rounded_up
from dftgraph.engines.compiled.assembly.program import Program, When, assemble
from dftgraph.engines.compiled.coarse_grid import CELL
from dftgraph.engines.compiled.kernels.grid import RefineAlongRows
from dftgraph.engines.compiled.kernels.parts import AddTiles, JoinParts, Parts, PlaneTerm
from dftgraph.engines.compiled.kernels.tiles import ALL_LANES, NO_TILES, Tiles
from dftgraph.engines.compiled.kernels.vectors import TILE_ROWS, WIDE
from dftgraph.engines.compiled.preparation import Survey, Whole
from dftgraph.engines.compiled.tolerances import BEYOND_NOISE, own_noise
from dftgraph.nodes.dimensions import Dims
from dftgraph.plan import operations as ops
from dftgraph.plan.operations import Operation

SLOW = 1 / 8  # With a smaller leak, float32 could stall short of a fixed point by 5e-7 of its size.


class Smooth(NamedTuple):
    """The parts of a plane that its ridges and the coarse grid give. See `Parts`."""

    levels: Buffer
    line: Buffer
    coarse: Buffer | None


def smooth_parts(program: Program, op: Operation) -> Smooth:
    levels, line = (program.arena.buffer(dims) for dims in (op.dims[:1], op.dims[1:]))
    on_grid = any(isinstance(t.source, Survey) and t.source.coarse_axes == 2 for t in op.terms)
    return Smooth(levels, line, program.arena.buffer(coarsened(op.dims, 2)) if on_grid else None)


def add_to(
    out: Buffer,
    planes: list[PlaneTerm],
    leak: float,
    faded: float,
    beside: Smooth | None,
    program: Program,
) -> None:
    """Add tiles to `out`, whose tops are to include the parts `beside` it."""
    zeros = zeros_for(out, program)
    coarse = beside.coarse if beside else None
    grid = coarse.as_tiles() if coarse else NO_TILES
    still = AddTiles(
        out=program.tiles_of(out),
        faded=faded,
        levels=beside.levels.address if beside else zeros,
        line=beside.line.address if beside else zeros,
        coarse_tops=program.once(noise.tops, coarse) if coarse else 0,
        coarse_tiles=grid.bands * grid.columns,
        tops=program.once(noise.tops, out),
        room=program.arena.room("band", TILE_ROWS * out.width),
    )
    remainder = program.remainder(out) if abs(leak) < SLOW else 0
    terms = program.arena.table(planes)
    program.emit(still._replace(terms=terms, planes=len(planes), leak=leak, remainder=remainder))
    if isinstance(program.operation, ops.Update):
        program.emit(still, When.RESTORE)  # which changes nothing, but finds the marks and tops


def refined_parts(smooth: Smooth, local: Tiles, when: When, program: Program) -> Parts:
    """The parts, ready to be read by the next instruction."""
    levels, line, coarse = smooth
    if not coarse:
        return Parts(levels.address, line.address, 0, local)
    refined = program.once(shared_plane, "refined", (coarse.dims[0], *line.dims), ALL_LANES)
    program.emit(RefineAlongRows(refined, program.tiles_of(coarse), line.address), when)
    return Parts(levels.address, line.address, refined.address, local)


def parts_of(update: Operation, when: When, program: Program) -> Parts:
    local, zeros = program.tiles(update), zeros_for(program.buffer(update), program)
    if update not in program.in_parts:
        return Parts(zeros, zeros, 0, local)
    return refined_parts(program.once(smooth_parts, update), local, when, program)


@assemble.register
def _whole(op: Whole, program: Program) -> None:
    join(op.source, program.buffer(op), op.above, When.NEEDED, program)


def join(update: Operation, out: Buffer, above: float, when: When, program: Program) -> None:
    """The whole activation. Its noise is up to date wherever the sum could be `above`."""
    program.emit(JoinParts(out.address, parts_of(update, when, program)), when)
    if isinstance(update, ops.Update) and update in program.noise_kept_apart:
        spread = own_noise(update, [program.noise_kept_apart[update]]).spread
        z = noise.catch_up(update, above - BEYOND_NOISE * spread, when, program).z
        program.add_rows(out, [(1.0, out), (1.0, Buffer(z.address, out.dims))], when=when)


def readable(program: Program, op: Operation) -> Buffer:
    """Where a result can be read. A plane that is kept in parts is joined there."""
    return program.arena.buffer(op.dims) if op in program.in_parts else program.buffers[op]


def zeros_for(plane: Buffer, program: Program) -> int:
    """As many as the plane has rows or columns."""
    return program.arena.room("zeros", max(plane.width, rounded_up(plane.rows, WIDE)))


def shared_plane(program: Program, purpose: str, dims: Dims, marks: int) -> Tiles:
    """A plane for instructions to use in turn."""
    return program.arena.with_marks(program.arena.buffer(dims), marks)


def coarsened(dims: Dims, axes: int) -> Dims:
    """The dimensions with so many of the last ones replaced by those of the coarse grid."""
    points = rounded_up(dims[-2].sites, TILE_ROWS) // CELL + 3, -(-dims[-1].sites // CELL) + 3
    coarse = [dim.model_copy(update={"sites": n}) for dim, n in zip(dims[-2:], points, strict=True)]
    return (*dims[: len(dims) - axes], *coarse[2 - axes :])
