"""The loop that runs a program's instructions.

A model is only data to it, so it is compiled once for all models, and cached.
"""

import zlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numba import types

from dftgraph.engines import timetable
from dftgraph.engines.compiled.cache import load_or_compile
from dftgraph.engines.compiled.kernels import convolution, noise, rows, shifts, survey, traces  # noqa: F401
from dftgraph.engines.compiled.kernels.instructions import KERNELS, CallPython
from dftgraph.engines.compiled.kernels.trials import (
    DONE,
    NEXT_CHANGE,
    Items,
    Layout,
    Sampling,
    Table,
    any_frame_differs,
    count_triggers,
    has_run_away,
    set_gains,
    show,
    take_sample,
)
from dftgraph.engines.compiled.kernels.vectors import (
    Code,
    Memory,
    fetch,
    inline,
    kernel,
    pointer_to,
)
from dftgraph.nodes import Array

# The first word of an instruction is its place in this list, which no order of imports may change.
KINDS = [CallPython, *sorted(KERNELS, key=lambda kind: kind.__name__)]
FINISHED, RAN_AWAY = -1, -2


def _chooser(kinds: list[type]) -> Any:
    """A function that runs the kernel of whichever of these kinds an instruction has."""
    if len(kinds) == 1:
        return KERNELS[kinds[0]]
    half = len(kinds) // 2
    boundary, lower, upper = (
        KINDS.index(kinds[half]),
        _chooser(kinds[:half]),
        _chooser(kinds[half:]),
    )

    def choose(memory: Memory, code: Code, address: int) -> None:
        if code[address - 1] < boundary:
            lower(memory, code, address)
        else:
            upper(memory, code, address)

    return inline(choose)


_run = _chooser(KINDS[1:])


@kernel
def _run_all(memory: Memory, code: Code, words: Code, addresses: Items) -> None:
    for at in range(addresses.first, addresses.first + addresses.length):
        _run(memory, code, words[at] + 1)


@cache
def machine() -> Any:
    # numba notices changes to this file only, but it keys its cache by what a function encloses.
    files = [*sorted(Path(__file__).parent.rglob("*.py")), Path(timetable.__file__)]
    version = zlib.crc32(b"".join(path.read_bytes() for path in files))

    def execute(
        floats: Array,
        words: Array,
        program: Array,
        layout_words: Array,
        table_words: Array,
        patterns: Array,
        progress_words: Array,
        sampling_words: Array,
        tape: Array,
        now: tuple[int, int, float, float],
        taped: tuple[int, int, int],
        done: int,
        steps: int,
        resume: int,
    ) -> tuple[int, int, int]:
        """Run the instructions at the addresses in `program`, for the steps after `done`.

        kernels/trials.py describes the other arrays. `now` is the moment before the first of the
        `steps`, and `taped` has the tape's `done`, `every` and `rows` at that moment. Return the
        steps done, and the place of a call to Python, after which to `resume`, or why it stopped.
        """
        memory, code, layout = pointer_to(floats), pointer_to(words), pointer_to(layout_words)
        table, progress = pointer_to(table_words), pointer_to(progress_words)
        sampling, (taped_before, every, samples) = pointer_to(sampling_words), taped
        code[2], code[3] = np.float64(now[2]).view(np.int64), np.float64(now[3]).view(np.int64)
        row = max(taped_before + done, 0) // every  # of the next sample
        while done < steps:
            code[0], code[1] = now[0] + done + 1, now[1] + done + 1  # as `Now` has them
            if not resume:
                if progress[DONE] >= progress[NEXT_CHANGE] and any_frame_differs(table, progress):
                    if done and has_run_away(memory, layout):
                        return done, RAN_AWAY, version
                    show(memory, layout, table, pointer_to(patterns), progress)
                    _run_all(memory, code, layout, fetch(Layout, layout, 0).on_show)
                if code[1] == 1:
                    set_gains(code, layout, True)
            for place in range(resume, len(program)):
                if not code[program[place]]:
                    return done, place, version
                _run(memory, code, program[place] + 1)
            if code[1] == 1:
                set_gains(code, layout, False)
            done, resume, progress[DONE] = done + 1, 0, progress[DONE] + 1

            if len(tape) and taped_before + done == (row + 1) * every and row < samples:
                _run_all(memory, code, sampling, fetch(Sampling, sampling, 0).on_read)
                take_sample(memory, sampling, pointer_to(tape), samples, row)
                row += 1
            if fetch(Table, table, 0).conditions.length:
                _run_all(memory, code, table, fetch(Table, table, 0).on_read)
                if count_triggers(memory, table, progress):
                    break
        return done, RAN_AWAY if has_run_away(memory, layout) else FINISHED, version

    whole, real = types.int64, types.float64
    floats, words = types.float32[::1], whole[::1]
    arrays = floats, words, words, words, words, real[::1], words, words, floats
    tuples = types.Tuple([whole, whole, real, real]), types.UniTuple(whole, 3)
    return load_or_compile(execute, (*arrays, *tuples, whole, whole, whole))
