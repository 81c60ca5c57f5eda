"""Looking inside a compiled model: its instructions, and the time that each takes."""

from collections import defaultdict
from copy import deepcopy
from time import perf_counter
from typing import Any

from dftgraph.engines.compiled.assembly import ProgramLine, When
from dftgraph.engines.compiled.engine import CompiledEngine
from dftgraph.engines.compiled.kernels.instructions import CallPython
from dftgraph.engines.compiled.trial_words import addresses
from dftgraph.engines.stretch import Moment
from dftgraph.plan import operations as ops

REPEATS = 16  # so that the shortest instructions outlast the clock's resolution
TRIES = 3  # of which the quickest counts, since another process may cut in


def listing(engine: CompiledEngine) -> list[tuple[str, str, str, str]]:
    """A row for each instruction: when it runs, its node, its kind and its fields."""

    def when(line: ProgramLine) -> str:
        if line.when in (When.RESTORE, When.READ):
            return line.when.name.lower()
        return "stimulus" if line.operation in engine.program.steady else "step"

    def text_of(value: Any) -> str:
        if isinstance(value, tuple):
            return f"({spelt_out(value)})"
        return f"{value:.4g}" if isinstance(value, float) else str(int(value))

    def spelt_out(record: Any) -> str:
        return " ".join(
            f"{name}={text_of(value)}"
            for name, value in record._asdict().items()
            if (any(value) if isinstance(value, tuple) else value)
        )

    return [
        (when(ln), ln.operation.node, type(ln.instruction).__name__, spelt_out(ln.instruction))
        for ln in engine.program.lines
    ]


def kind_of_work(line: ProgramLine) -> str:
    name = type(line.instruction).__name__
    if isinstance(line.instruction, CallPython):
        return "python"
    if "Noise" in name or "Draw" in name:
        return "noise"
    if (
        name in ("MultiplyAlong", "MultiplyAcross", "RefineAlongRows", "AddShifted")
        or "Convolve" in name
    ):
        return "convolution"
    return "update" if isinstance(line.operation, (ops.Fire, *ops.WRITES_STATE)) else "sums"


def time_instructions(engine: CompiledEngine, now: Moment) -> dict[tuple[str, str], float]:
    """Seconds per step, by node and by kind of work. The engine is left as it was."""

    def clocked(lines: list[ProgramLine]) -> float:
        program, start = addresses(lines), perf_counter()
        engine.execute(program, now)
        return perf_counter() - start

    def timed(line: ProgramLine) -> float:
        # The work on a plane depends on its state, which a repeat would change.
        repeats = 1 if len(line.operation.dims) > 1 else REPEATS
        return max(clocked([line] * repeats) - overhead, 0) / repeats

    in_step = set(engine.on_step.tolist())
    lines, tries = [line for line in engine.program.lines if line.address in in_step], []
    memory, code, states = engine.memory.copy(), engine.code.copy(), deepcopy(engine.called_states)
    overhead = min(clocked([]) for _ in range(5))
    for _ in range(TRIES):
        tries.append([timed(line) for line in lines])
        engine.memory[:], engine.code[:], engine.called_states = memory, code, deepcopy(states)
    seconds: dict[tuple[str, str], float] = defaultdict(float)
    for line, times in zip(lines, zip(*tries, strict=True), strict=True):
        seconds[line.operation.node, kind_of_work(line)] += min(times)
    return seconds
