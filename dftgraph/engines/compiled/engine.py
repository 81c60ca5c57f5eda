"""The `compiled` engine: a plan as instructions over one block of float32 memory."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from dftgraph.engines.base import APPROXIMATIONS, Moment, checked_output, ran_away
from dftgraph.engines.compiled.assembly import Program, ProgramLine, When, parts
from dftgraph.engines.compiled.kernels.functions import NEGLIGIBLE
from dftgraph.engines.compiled.kernels.tiles import ALL_LANES
from dftgraph.engines.compiled.machine import machine
from dftgraph.engines.compiled.preparation import prepare
from dftgraph.engines.compiled.states import NodeArrays
from dftgraph.nodes import Array, State
from dftgraph.plan import Plan
from dftgraph.plan import operations as ops
from dftgraph.plan.dataflow import needed_for
from dftgraph.plan.operations import Operation

NOTHING, NO_TAPE = np.zeros(0, np.int64), np.zeros((0, 0), np.float32)


class CompiledEngine:
    dtype: np.dtype = np.dtype(np.float32)
    passes: tuple[str, ...] = (*APPROXIMATIONS, "convolve_traces_where_built")

    def __init__(self, plan: Plan, seed: int, participant: int) -> None:
        self.tasks, self.now, self.stimuli_changed = plan.tasks, Moment(0, 0), True
        self.program = program = Program(prepare(plan), seed, participant)
        self.memory, self.code = program.arena.allocate()
        self.zero_in_update_1 = np.array(program.arena.zero_in_update_1, int)
        self.nodes = {
            name: NodeArrays(self.tasks[name], program, self.memory, self.code)
            for name in program.results
        }
        self.called_states: dict[str, State] = {}
        self.contexts = {call.node: call.task.own_context() for call in program.calls}
        self.streams = {call.node: call.task.stream(seed, participant) for call in program.calls}
        self.may_run_away = {
            name: self.nodes[name].parts or [self.nodes[name].stored[task.node.recorded]]
            for name, task in self.tasks.items()
            if task.may_run_away
        }

        # After a state has been set, all that is kept between steps is worked out from it again.
        kept = [*program.read_late, *program.flow.results.values()]
        stale = {op for op in needed_for(kept, self._is_state) if not self._is_state(op)}
        in_step = [line for line in program.lines if line.when in (When.NEEDED, When.STEP)]
        self.on_show = addresses(line for line in in_step if line.operation in program.steady)
        self.on_step = addresses(line for line in in_step if line.operation not in program.steady)
        self.on_restore = addresses(
            line
            for line in program.lines
            if line.when is When.RESTORE or (line.when is When.NEEDED and line.operation in stale)
        )
        self.on_read = [line for line in program.lines if line.when is When.READ]
        self.probed: tuple[tuple[str, ...], tuple] = (), self._probes(())

    def state(self, name: str) -> State:
        state = self.called_states.get(name)
        if state is None:
            self._make_readable(name)
            state, task = self.nodes[name].readable, self.tasks[name]
            state = (state if task.derived else task.node.with_output(state)) | self.nodes[
                name
            ].inner
        return {part: np.array(array) for part, array in state.items()}

    def restore(self, states: Mapping[str, State], now: Moment) -> None:
        self.now, self.stimuli_changed = now, True
        for plane in self.program.marked.values():
            self.code[plane.marks :][: plane.bands * (plane.columns + 1)] = ALL_LANES
        for name, state in states.items():
            self.nodes[name].put(state, with_inner=True)
            self._make_readable(name)
            if self.nodes[name].parts and not self.nodes[name].shows(state):
                self.nodes[name].put(state, with_inner=False)  # an edit has changed its parts
            # Whatever reads the noise of the latest step needs it as it was one step before, too.
            self.nodes[name].rewind_noise()
        for name in self.contexts:
            state = states[name] if name in states else self.tasks[name].start()
            self.called_states[name] = {part: np.array(a, float) for part, a in state.items()}
            self._put_result_of_call(name)
        self.execute(self.on_restore, now.after(-1))
        if not now.clock:
            for name, node in self.nodes.items():
                if self.tasks[name].derived:
                    for array in node.stored.values():
                        array[...] = 0
            # Update 1 multiplies by 0 what follows from the resting state, even if that is 0 / 0.
            for op in self.program.read_late & self.program.buffers.keys():
                if isinstance(op, ops.Pointwise | ops.Sum | ops.Reduce) and not self._is_state(op):
                    np.nan_to_num(self.program.buffers[op].view(self.memory, op.dims), copy=False)

    def show(self, stimulus: str, pattern: Array) -> None:
        self.nodes[stimulus].stored["output"][...] = np.where(abs(pattern) < NEGLIGIBLE, 0, pattern)
        self.stimuli_changed = True

    def advance(
        self, now: Moment, steps: int, record: Sequence[str], due: range
    ) -> dict[str, Array]:
        if self.stimuli_changed:
            self.execute(self.on_show, now)
            self.stimuli_changed = False
        names = tuple(record if due else ())
        if names != self.probed[0]:  # a closed loop asks for the same at every step
            self.probed = names, self._probes(names)
        sampling, probes, shapes = self.probed[1]
        tape = np.empty((len(due), len(probes)), np.float32)
        recording, done = (due.start, due.step, sampling, probes, tape), 0
        if not now.clock:
            gains = self.code[self.zero_in_update_1]
            self.code[self.zero_in_update_1] = 0
            try:
                self.execute(self.on_step, now, 0, done := min(steps, 1), recording)
            finally:
                self.code[self.zero_in_update_1] = gains
        self.execute(self.on_step, now, done, steps, recording)
        self.now, samples, start = now.after(steps), {}, 0
        for name, shape in shapes.items():
            samples[name] = tape[:, start : (start := start + math.prod(shape))].reshape(-1, *shape)
        return samples

    def diverged(self) -> list[str]:
        return [name for name, arrays in self.may_run_away.items() if any(map(ran_away, arrays))]

    def execute(
        self,
        program: Array,
        start: Moment,
        done: int = 0,
        steps: int = 1,
        recording: tuple = (1, 1, NOTHING, NOTHING, NO_TAPE),
    ) -> None:
        """Run the instructions at these addresses, for the updates after `done` up to `steps`."""
        step, clock, *offsets = start.after(done + 1)
        self.code[:2], self.code[2:4].view(float)[:], resume = (step, clock), offsets, 0
        while True:
            done, place, _ = machine()(
                self.memory, self.code, program, resume, done, steps, *recording
            )
            if place < 0:
                return
            self._call(self.program.calls[self.code[program[place] + 1]], start.after(done + 1))
            resume = place + 1

    def _is_state(self, op: Operation) -> bool:
        return isinstance(op, ops.WRITES_STATE) and not self.tasks[op.node].derived

    def _probes(self, names: tuple[str, ...]) -> tuple[Array, Array, dict[str, tuple]]:
        """For a recording: the instructions to run first, each site's address, and the shapes."""
        program, contexts = self.program, {name: self.tasks[name].context for name in names}
        sites = [
            program.once(parts.readable, self.nodes[name].recorded).site_addresses(context.dims)
            for name, context in contexts.items()
        ]
        return (
            addresses(line for line in self.on_read if line.operation.node in names),
            np.concatenate([NOTHING, *(each.ravel() for each in sites)]),
            {name: context.shape for name, context in contexts.items()},
        )

    def _make_readable(self, name: str) -> None:
        if lines := [line for line in self.on_read if line.operation.node == name]:
            self.execute(addresses(lines), self.now.after(-1))

    def _put_result_of_call(self, name: str) -> None:
        node, state = self.nodes[name], self.called_states[name]
        node.stored["output"][...] = state["output"]
        if node.pending_record is not None:
            node.pending_record[...] = state[self.tasks[name].node.recorded]

    def _call(self, op: ops.Call, now: Moment) -> None:
        if not now.clock:  # a restore at rest, where no node has had an update
            return
        name = op.node
        context, state = self.contexts[name], self.called_states[name]
        context.begin(self.streams[name], *now)
        inputs = {
            port: self.program.buffers[source]
            .view(self.memory, context.ports.get(port, context.dims))
            .astype(float)
            for port, source in zip(op.ports, op.inputs, strict=True)
        }
        with np.errstate(over="ignore", invalid="ignore"):  # `diverged` reports these
            state["output"] = checked_output(op.task, op.task.node.step(inputs, state, context))
            self._put_result_of_call(name)


def addresses(lines: Iterable[ProgramLine]) -> Array:
    return np.array([line.address for line in lines], np.int64)
