"""Times each instruction of a compiled model, in the state that it is in."""

from collections import defaultdict
from copy import deepcopy
from time import perf_counter

from dftgraph.engines.base import Moment
from dftgraph.engines.compiled.engine import CompiledEngine
from dftgraph.engines.compiled.machine import INSTRUCTION_SIZE, Kind

REPEATS = 16  # so that the shortest instructions outlast the clock's resolution
TRIES = 3  # of which the quickest counts, since another process may cut in
WORK = {
    Kind.RELAX: "update",
    Kind.RELAX_PLANE: "update",
    Kind.ADD_NOISE: "noise",
    Kind.SETTLE: "noise",
    Kind.FIRE: "update",
    Kind.FIRE_PLANE: "update",
    Kind.TRACE_PLANE: "update",
    Kind.TRACE: "update",
    Kind.CONVOLVE: "convolution",
    Kind.FILTER_ROW: "convolution",
    Kind.CALL: "python",
}


def time_instructions(engine: CompiledEngine, now: Moment) -> dict[tuple[str, str], float]:
    """Seconds per step, by node and by kind of work. The engine is left as it was."""

    def timed(at: int) -> float:
        # The work on a plane depends on its state, which a repeat would change.
        repeats = 1 if len(engine.instructions[at].operation.dims) > 1 else REPEATS
        return max(clocked(range(at, at + INSTRUCTION_SIZE), repeats) - overhead, 0) / repeats

    def clocked(part: range, repeats: int) -> float:
        start = perf_counter()
        engine.execute(part, now, repeats)
        return perf_counter() - start

    overhead = min(clocked(range(0), 1) for _ in range(5))
    memory, code, states = engine.memory.copy(), engine.code.copy(), deepcopy(engine.called_states)
    tries = []
    for _ in range(TRIES):
        tries.append([timed(at) for at in engine.on_step])
        engine.memory[:], engine.code[:], engine.called_states = memory, code, deepcopy(states)
    seconds: dict[tuple[str, str], float] = defaultdict(float)
    for at, times in zip(engine.on_step, zip(*tries, strict=True), strict=True):
        operation, words, _ = engine.instructions[at]
        seconds[engine.program.owners[operation], WORK.get(Kind(words[0]), "sums")] += min(times)
    return seconds
