"""The `numpy` engine: each node's own step, in float64. It defines what a model means."""

from collections.abc import Mapping, Sequence

import numpy as np

from dftgraph.engines.base import checked_output, ran_away
from dftgraph.engines.stretch import Moment
from dftgraph.nodes import Array, State, Stimulus
from dftgraph.nodes.dimensions import align
from dftgraph.plan import Plan, Read, Task


class NumpyEngine:
    dtype: np.dtype = np.dtype(np.float64)
    passes: tuple[str, ...] = ()

    def __init__(self, plan: Plan, seed: int, participant: int) -> None:
        self.tasks = plan.tasks
        self.contexts = {name: task.own_context() for name, task in self.tasks.items()}
        self.streams = {name: task.stream(seed, participant) for name, task in self.tasks.items()}
        self.late_reads = {r for task in self.tasks.values() for r in task.reads if not r.same_step}
        self.states: dict[str, State] = {}
        self.shown: dict[str, Array] = {}

    def state(self, name: str) -> State:
        return {part: np.array(array) for part, array in self.states[name].items()}

    def restore(self, states: Mapping[str, State], now: Moment) -> None:
        for name, task in self.tasks.items():
            state = task.start() if task.derived else states[name]
            if not task.derived:  # an edit may have changed its output function
                state = task.node.with_output(state)
            self.states[name] = {part: np.array(array, float) for part, array in state.items()}
        for task in self.tasks.values():
            if task.derived and now.clock:
                self.update(task, now, {})

    def show(self, stimulus: str, pattern: Array) -> None:
        self.shown[stimulus] = pattern

    def advance(
        self, now: Moment, steps: int, record: Sequence[str], due: range
    ) -> dict[str, Array]:
        samples = {name: np.empty((len(due), *self.contexts[name].shape)) for name in record}
        with np.errstate(over="ignore", invalid="ignore"):  # `diverged` reports these
            for done in range(1, steps + 1):
                self.step(now.after(done))
                if done in due:
                    for name in record:
                        part = self.tasks[name].node.recorded
                        samples[name][due.index(done)] = self.states[name][part]
        return samples

    def step(self, now: Moment) -> None:
        previous = {read: np.array(self.states[read.node][read.part]) for read in self.late_reads}
        for name, task in self.tasks.items():
            if not isinstance(task.node, Stimulus):
                self.update(task, now, previous)
            elif name in self.shown:
                self.states[name]["output"] = self.shown.pop(name)

    def update(self, task: Task, now: Moment, previous: Mapping[Read, Array]) -> None:
        def value(read: Read) -> Array:
            return np.array(self.states[read.node][read.part] if read.same_step else previous[read])

        context, state = self.contexts[task.name], self.states[task.name]
        context.begin(self.streams[task.name], *now)
        inputs = {port: value(read) for port, read in task.ports.items()}
        if task.node.sums_inputs:
            inputs["input"] = np.zeros(context.shape)
            for read in task.summed:
                inputs["input"] += align(value(read), self.contexts[read.node].dims, context.dims)
        state["output"] = checked_output(task, task.node.step(inputs, state, context))

    def diverged(self) -> list[str]:
        return [
            name
            for name, task in self.tasks.items()
            if task.may_run_away and ran_away(self.states[name][task.node.recorded])
        ]
