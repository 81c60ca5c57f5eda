"""A node's state as it lies in the engine's memory: reading it, and taking one over."""

import zlib

import numpy as np

from dftgraph.engines.compiled.assembly import Program, noise, parts, planes, rows
from dftgraph.engines.compiled.assembly.layout import Buffer
from dftgraph.engines.compiled.preparation import ConvolvedTrace
from dftgraph.nodes import Array, State
from dftgraph.plan import Task
from dftgraph.plan import operations as ops

LOCAL_PART = "local part"


class NodeArrays:
    """Views of a node's arrays, with their axes in the node's own order."""

    def __init__(self, task: Task, program: Program, memory: Array, code: Array) -> None:
        def view(buffer: Buffer) -> Array:
            return buffer.view(memory, task.context.dims)

        results = program.results[task.name]
        self.recorded = results[task.node.recorded]
        self.stored = {part: view(program.buffers[op]) for part, op in results.items()}
        self.readable = {p: view(program.once(parts.readable, op)) for p, op in results.items()}
        self.pending_record = None
        if isinstance(self.recorded, ops.Recorded):
            self.pending_record = view(program.once(rows.pending_record, self.recorded.source))

        # With these inner arrays, a run goes on to the last bit as it would have.
        self.inner: State = {}
        self.parts: list[Array] = []  # of a plane that is kept in parts, the local one first
        self.holding = [program.buffers[self.recorded]]  # the buffers whose sum is the state
        self.redrawn: list[Array] = []  # what follows from the age of the noise
        for part, op in results.items():
            if program.buffers[op] in program.remainders:
                self.inner[f"{part}: remainder"] = view(program.remainders[program.buffers[op]])
            if op in program.in_parts:
                self.inner[f"{part}: {LOCAL_PART}"] = self.stored[part]
                self.parts.append(self.stored[part])
                for name, buffer in program.once(parts.smooth_parts, op)._asdict().items():
                    if buffer:
                        self.holding.append(buffer)
                        self.parts.append(buffer.view(memory, buffer.dims))
                        self.inner[f"{part}: {name}"] = self.parts[-1]
                    if remainder := program.remainders.get(buffer):
                        rest = remainder.view(memory, remainder.dims)
                        self.inner[f"{part}: remainder of {name}"] = rest
            if op in program.noise_kept_apart:
                z, _, age, *_ = program.once(noise.bridge, op)
                self.inner[f"{part}: age of noise"] = code[age:][:1]
                self.redrawn += [
                    view(Buffer(z.address, op.dims)),
                    code[z.marks :][: z.bands * z.columns],
                ]
            for reader in program.readers[op]:
                if isinstance(reader, ConvolvedTrace) and reader.source is op:
                    kernel = zlib.crc32(repr(reader.filters).encode())  # an edit may change it
                    scale = program.once(planes.scale, reader)
                    self.inner[f"{part}: convolved by {kernel}"] = view(program.buffers[reader])
                    self.inner[f"{part}: scale for {kernel}"] = memory[scale:][:1]

    def put(self, state: State, with_inner: bool) -> None:
        for part, array in self.stored.items():
            array[...] = state[part]
        for part, array in self.inner.items():
            if with_inner and part in state:
                array[...] = state[part]
            elif not part.endswith(LOCAL_PART):
                array[...] = 0
        is_saved = with_inner and any(part.endswith(LOCAL_PART) for part in state)
        if self.parts and not is_saved:
            local, levels, *_ = self.parts
            if local.min() == local.max():  # A plane at rest needs no local part.
                levels[...], local[...] = local.min(), 0
        self.rewind_noise()

    def rewind_noise(self) -> None:
        """Forget the noise that was drawn. The same numbers are drawn again when needed."""
        for array in self.redrawn:
            array[...] = 0

    def shows(self, state: State) -> bool:
        return all(np.array_equal(array, state[part]) for part, array in self.readable.items())
