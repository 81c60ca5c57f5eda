"""Assembles the operations that go tile by tile: surveys, convolutions, updates and traces."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.assembly import noise, parts
from dftgraph.engines.compiled.assembly.layout import Buffer
from dftgraph.engines.compiled.assembly.parts import coarsened, shared_plane
from dftgraph.engines.compiled.assembly.program import Program, When, assemble, gain_of
from dftgraph.engines.compiled.coarse_grid import blocks_of, exact_matrix
from dftgraph.engines.compiled.kernels import convolution, traces
from dftgraph.engines.compiled.kernels.field_output import Firing
from dftgraph.engines.compiled.kernels.functions import NEGLIGIBLE, OUTPUT_FUNCTIONS
from dftgraph.engines.compiled.kernels.grid import RefineAlongRows
from dftgraph.engines.compiled.kernels.parts import JoinParts, PlaneTerm
from dftgraph.engines.compiled.kernels.survey import SurveyTiles
from dftgraph.engines.compiled.kernels.tiles import ALL_LANES, NO_TILES, Tiles, Unmark
from dftgraph.engines.compiled.kernels.vectors import LANES, TILE_ROWS, WIDE
from dftgraph.engines.compiled.preparation import ConvolvedTrace, FieldOutput, Survey
from dftgraph.nodes.dimensions import Dims, shape_of
from dftgraph.nodes.kernels import Filter, Separable, convolve
from dftgraph.plan import operations as ops


class SurveyResults(NamedTuple):
    """What a survey leaves for its readers."""

    strong: Tiles
    coarse: Tiles
    background: Buffer
    sums: dict[Dims, Buffer]  # of its rows, and of its columns


class Convolution(NamedTuple):
    gain: float
    source: Tiles
    filters: tuple[Filter, ...]


def survey_results(program: Program, op: Survey) -> SurveyResults:
    arena, strong, coarse = program.arena, NO_TILES, NO_TILES
    if op.negligible < math.inf:
        strong = arena.with_marks(arena.buffer(op.dims))
    if op.coarse_axes:
        coarse = arena.with_marks(arena.buffer(coarsened(op.dims, op.coarse_axes)), ALL_LANES)
    sums = {dims: arena.buffer(dims) for dims in (op.dims[:1], op.dims[1:])}
    return SurveyResults(strong, coarse, arena.buffer(()), sums)


@assemble.register
def _survey(op: Survey, program: Program) -> None:
    arena, (strong, coarse, background, sums) = program.arena, program.once(survey_results, op)
    row_sums, column_sums = (each.address for each in sums.values())
    # A point of the grid reads the three cells before its own, so each row has zeros before it.
    source, faint_width = program.tiles(op if op.firing else op.source), (coarse.columns + 1) * WIDE
    faint = arena.room("faint", coarse.bands * TILE_ROWS * faint_width + WIDE) + WIDE
    instruction = SurveyTiles(
        source=source,
        firing=_firing(op, program),
        row_sums=row_sums,
        column_sums=column_sums,
        negligible=op.negligible,
        background=background.address,
        faint_from=op.faint_from,
        faint_to=op.faint_from + op.faint_width,
        strong=strong,
        coarse=coarse,
        coarse_rows=op.coarse_axes == 2,
        faint=faint if op.coarse_axes else 0,
        faint_width=faint_width,
        band=arena.room("band", TILE_ROWS * source.width),
        row=arena.room("row", source.width),
        row_vectors=arena.room("row vectors", TILE_ROWS * LANES),
        columns=arena.words([0] * source.columns),
    )
    program.emit(instruction)


def _firing(op: Survey, program: Program) -> Firing:
    """How a survey fires its field, if it does. The noise for that is made ready first."""
    if not op.firing:
        return Firing()
    update, readers = op.source, set(map(type, program.readers[op]))
    assert isinstance(update, ops.Update)
    for_traces = op.levels.noiseless_below if ops.BuildOrDecay in readers else math.inf
    stored_from = -math.inf if FieldOutput in readers else for_traces
    levels = op.levels._replace(
        quiet_below=min(op.levels.quiet_below, stored_from),
        product_below=min(op.levels.product_below, stored_from),
    )
    firing = Firing(
        activation=parts.parts_of(update, When.NEEDED, program),
        tops=program.once(noise.tops, program.buffer(update)),
        function=OUTPUT_FUNCTIONS.index(op.firing.function),
        beta=op.firing.beta,
        stored_from=stored_from,
        **levels._asdict(),
    )
    if update not in program.noise_kept_apart:
        return firing
    bridge = noise.catch_up(update, op.levels.noiseless_below, When.NEEDED, program)
    kept = (1 - update.leak) ** 2
    return firing._replace(noise=bridge.z.address, age=bridge.age, variance_kept=kept)


def add_tiles(op: ops.Sum, program: Program) -> None:
    """A sum or update over a plane."""
    smooth, out = program.once(parts.smooth_parts, op), program.buffer(op)
    ridges: dict[Buffer, list[tuple[float, Buffer]]] = {smooth.line: [], smooth.levels: []}
    planes: list[PlaneTerm] = []
    convolutions: dict[int, list[Convolution]] = defaultdict(list)  # by their coarse axes
    for term in op.terms:
        source, gain = term.source, gain_of(term)
        if isinstance(source, Survey):
            strong, coarse, background, _ = program.once(survey_results, source)
            if all(each.ring for each in term.filters):
                evenly = gain_of(term, math.prod(sum(each.taps) for each in term.filters))
                ridges[smooth.levels].append((evenly, background))
            elif source.negligible:  # some of the background is lost over an open border
                profile = program.once(_of_ones, op.dims, term.filters)
                planes.append(PlaneTerm(gain, background.address, profile.address, profile.marks))
            if term.filters:
                convolutions[0].append(Convolution(gain, strong, term.filters))
            else:
                planes.append(_plane_term(strong, program, gain))
            if source.coarse_axes:
                convolutions[source.coarse_axes].append(Convolution(gain, coarse, term.filters))
        elif source.dims != op.dims:
            ridge = smooth.line if source.dims == smooth.line.dims else smooth.levels
            ridges[ridge].append((gain, program.buffer(source)))
        elif isinstance(source, ConvolvedTrace):
            plane = program.tiles(source)
            planes.append(PlaneTerm(gain, program.once(scale, source), plane.address, plane.marks))
        elif term != program.noise_kept_apart.get(op):  # type: ignore[call-overload]
            planes.append(_plane_term(program.tiles(source), program, gain))

    leak, in_parts = op.leak if isinstance(op, ops.Update) else 1.0, op in program.in_parts
    leak_of_parts = leak if in_parts else 1.0
    # Whatever stays below this is lost when float32 adds the field's resting level to it.
    faded = max(2**-25 * leak * program.in_parts[op], NEGLIGIBLE) if in_parts else 0.0
    for total, terms in ridges.items():
        program.add_rows(total, terms, leak_of_parts)
    for axes, alike in convolutions.items():
        result = program.once(shared_plane, "convolved", coarsened(op.dims, axes), 0)
        program.emit(Unmark(result))
        _convolve(result, op.dims, alike, axes, When.NEEDED, program)
        if axes == 1:
            refined = program.once(shared_plane, "refined", op.dims, ALL_LANES)
            program.emit(RefineAlongRows(refined, result, parts.zeros_for(out, program)))
            result = refined
        convolved = _plane_term(result, program)
        if smooth.coarse and axes == 2:
            parts.add_to(smooth.coarse, [convolved], leak_of_parts, faded, None, program)
        else:
            planes.append(convolved)
    if in_parts:
        parts.add_to(out, planes, leak, faded, smooth, program)
        parts.join(op, program.once(parts.readable, op), -math.inf, When.READ, program)
    else:  # The smooth parts hold only this step's input, which is added at every site.
        joined = program.once(shared_plane, "joined", op.dims, ALL_LANES)
        nothing = program.arena.with_marks(Buffer(0, op.dims))
        ready = parts.refined_parts(smooth, nothing, When.NEEDED, program)
        program.emit(JoinParts(joined.address, ready))
        parts.add_to(out, [*planes, _plane_term(joined, program)], leak, faded, None, program)


def _plane_term(plane: Tiles, program: Program, gain: float = 1.0) -> PlaneTerm:
    return PlaneTerm(gain, program.arena.floats([1.0]), plane.address, plane.marks)


def _of_ones(program: Program, dims: Dims, filters: tuple[Filter, ...]) -> Tiles:
    """What a plane of ones sends through these filters."""
    sent = convolve(np.ones(shape_of(dims)), dims, [Separable(1.0, filters)])
    return program.arena.with_marks(program.arena.buffer(dims, sent), ALL_LANES)


def _convolve(
    out: Tiles, dims: Dims, terms: list[Convolution], coarse_axes: int, when: When, program: Program
) -> None:
    """Add convolutions to `out`. Those with the same filter across the rows share that pass."""
    groups: dict[tuple[Filter, ...], list[Convolution]] = defaultdict(list)
    for term in terms:
        groups[tuple(each for each in term.filters if each.dim == dims[-2].name)].append(term)
    for across, alike in groups.items():
        halfway = out
        if across:
            halfway = program.once(shared_plane, "halfway", coarsened(dims, coarse_axes), 0)
        for gain, source, filters in alike:
            matrix = program.once(_matrix, dims, filters, True, coarse_axes > 0)
            program.emit(convolution.MultiplyAlong(halfway, source, gain, matrix), when)
        if across:
            matrix = program.once(_matrix, dims, across, False, coarse_axes > 1)
            program.emit(convolution.MultiplyAcross(out, halfway, matrix), when)


def convolve_along_rows(term: ops.Term, source: Buffer, out: Buffer, program: Program) -> None:
    """For an array of more than two dimensions, whose rows together count as one plane."""
    if not exact_matrix(out.dims[-1], term.filters).count_nonzero(axis=1).all():
        program.add_rows(out, [])  # since the tiles that no tap reaches are not written to
    result, whole = program.arena.with_marks(out), program.arena.with_marks(source, ALL_LANES)
    matrix = program.once(_matrix, out.dims[-1:], term.filters, True, False)
    program.emit(Unmark(result))
    program.emit(convolution.MultiplyAlong(result, whole, gain_of(term), matrix))


def _matrix(
    program: Program, dims: Dims, filters: tuple[Filter, ...], along: bool, coarse: bool
) -> convolution.BandedMatrix:
    arena, size, blocks = program.arena, LANES if along else TILE_ROWS, []
    for target, reached, start, weights in blocks_of(dims, filters, along, coarse, size):
        first_weights = arena.floats(weights) - start * size
        blocks.append(
            convolution.WeightBlock(target, reached, start, start + len(weights), first_weights)
        )
    edges = np.arange(0, max(shape_of(dims)), size)
    firsts = np.searchsorted(np.maximum.accumulate([b.stop for b in blocks]), edges, "right")
    lasts = np.searchsorted([block.start for block in blocks], edges + size)
    return convolution.BandedMatrix(arena.table(blocks), arena.words(firsts), arena.words(lasts))


@assemble.register
def _build_or_decay(op: ops.BuildOrDecay, program: Program) -> None:
    program.emit(program.once(_trace_step, op))


def _trace_step(program: Program, op: ops.BuildOrDecay) -> traces.StepTrace:
    source = program.tiles(op.source)
    if not isinstance(op.source, Survey):  # whose marks alone say that a tile is low
        source = program.arena.with_marks(program.buffer(op.source), ALL_LANES)
    rates = op.threshold, op.build, op.decay, op.always
    return traces.StepTrace(
        program.tiles(op), program.remainder(program.buffer(op)), source, *rates
    )


@assemble.register
def _convolved_trace(op: ConvolvedTrace, program: Program) -> None:
    built, out = program.once(shared_plane, "built", op.dims, 0), program.tiles(op)
    trace, factor = program.once(_trace_step, op.source), program.once(scale, op)
    for when in (When.STEP, When.RESTORE):
        program.emit(traces.FindBuilt(built, trace, out, factor, when is When.STEP), when)
        _convolve(out, op.dims, [Convolution(1.0, built, op.filters)], 0, when, program)


def scale(program: Program, op: ConvolvedTrace) -> int:
    """Room for the factor by which a trace's convolution has yet to be multiplied."""
    return program.arena.reserve(1)
