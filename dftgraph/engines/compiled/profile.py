"""Times each instruction of a running model."""

from collections import Counter
from time import perf_counter

import numpy as np

from dftgraph.engines.base import Moment
from dftgraph.engines.compiled.engine import CompiledEngine
from dftgraph.engines.compiled.machine import INSTRUCTION_SIZE, Kind
from dftgraph.plan import operations as ops

WORK = {
    ops.Called: "python",
    ops.Filtered: "convolution",
    ops.Fired: "update",
    ops.Relaxed: "update",
    ops.Traced: "update",
}


def time_step(engine: CompiledEngine, now: Moment) -> Counter[tuple[str, str]]:
    """Do one step, and return its seconds by node and by kind of work."""

    def timed(part: range) -> float:
        start = perf_counter()
        engine.execute(part, now)
        return perf_counter() - start

    overhead = float(np.median([timed(range(0)) for _ in range(21)]))
    spent = [timed(range(at, at + INSTRUCTION_SIZE)) - overhead for at in engine.on_step]
    seconds: dict[tuple[str, str], float] = Counter()  # type: ignore[assignment]
    for at, time in zip(engine.on_step, spent, strict=True):
        op, words, _ = engine.instructions[at]
        seconds[engine.program.owners[op], _work(op, words[0])] += time
    return seconds  # type: ignore[return-value]


def _work(op: ops.Value, kind: int) -> str:
    if kind == Kind.CONVOLVE:
        return "convolution"
    return WORK.get(type(op), "sums")
