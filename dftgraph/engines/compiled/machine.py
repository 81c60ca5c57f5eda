"""The loop that runs a program's instructions.

A model is only data to it, so it is compiled once for all models, and cached.
"""

import zlib
from functools import cache
from pathlib import Path
from typing import Any

from numba import types

from dftgraph.engines.compiled.cache import load_or_compile
from dftgraph.engines.compiled.kernels import convolution, noise, rows, shifts, survey, traces  # noqa: F401
from dftgraph.engines.compiled.kernels.instructions import KERNELS, CallPython
from dftgraph.engines.compiled.kernels.vectors import Code, Memory, inline, pointer_to
from dftgraph.nodes import Array

# The first word of an instruction is its place in this list, which no order of imports may change.
KINDS = [CallPython, *sorted(KERNELS, key=lambda kind: kind.__name__)]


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


@cache
def machine() -> Any:
    # numba notices changes to this file only, but it keys its cache by what a function encloses.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    version = zlib.crc32(sources)

    def execute(
        floats: Array,
        words: Array,
        program: Array,
        resume: int,
        done: int,
        steps: int,
        due: int,
        every: int,
        sampling: Array,
        probes: Array,
        tape: Array,
    ) -> tuple[int, int, int]:
        """Run the instructions at the addresses in `program`, from `resume` on, for some steps.

        After step `due`, and `every` steps from then on, run those in `sampling` and copy the sites
        in `probes` to the tape. Return the steps done, and the place of a call to Python or -1.
        """
        memory, code = pointer_to(floats), pointer_to(words)
        while done < steps:
            for place in range(resume, len(program)):
                if not code[program[place]]:
                    return done, place, version
                _run(memory, code, program[place] + 1)
            done, resume = done + 1, 0
            if len(probes) and done >= due and (done - due) % every == 0:
                for address in sampling:
                    _run(memory, code, address + 1)
                sample = (done - due) // every
                for index in range(len(probes)):
                    tape[sample, index] = memory[probes[index]]
            code[0], code[1] = code[0] + 1, code[1] + 1  # the step and the clock of `Now`
        return done, -1, version

    floats, words, tape = types.float32[::1], types.int64[::1], types.float32[:, ::1]
    return load_or_compile(execute, (floats, words, words, *[types.int64] * 5, words, words, tape))
