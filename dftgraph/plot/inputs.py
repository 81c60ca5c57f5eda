"""Works out a field's input and output, since a recording holds only its activation."""

import json
import math
from collections.abc import Iterable

import numpy as np
import xarray as xr

from dftgraph.model import Event, Model
from dftgraph.nodes import Array, Noise, Stimulus
from dftgraph.nodes.dimensions import align
from dftgraph.plan import Read, schedule
from dftgraph.simulation.presenter import Cue, Presenter
from dftgraph.simulation.stimulation import Stimulation
from dftgraph.simulation.timeline import Timeline


class NotRecorded(Exception):
    """Something cannot be worked out, because the recording lacks the nodes in `args`."""


class Instant:
    """The nodes of a model at one sample of its recording.

    A recorded node has its recorded value. A stimulus follows from the events, and a node without
    a state of its own, such as a projection, from the nodes that it reads. Noise counts as 0.
    """

    def __init__(self, model: Model, data: xr.Dataset, sample: int) -> None:
        self.model, self.sample = model, sample
        self.tasks = schedule(model, noise=False, watch=set(model.wiring)).tasks
        self.recorded = {array.attrs["node"]: array for array in data.data_vars.values()}
        now, reset = float(data["time"][sample]), float(data.attrs.get("last_reset_ms", 0))
        # Until then Python fed or edited the run, so the stored model and events do not tell all.
        self.follows_model = now > data.attrs.get("steered_until_ms", math.inf)

        def steps(ms: float) -> int:
            return round((ms - reset) / model.ms_per_step)

        self.clock = steps(now)  # updates since the last reset, and 0 or less before that
        events = map(Event.from_row, json.loads(data.attrs["events"]))
        cues = [Cue(steps(e.onset_ms), steps(e.onset_ms + e.duration_ms), e, 0) for e in events]
        # Before the last reset, a stimulus that is always on must count as started too.
        start = min(self.clock - 1, 0)
        cues = [cue._replace(before=cue.before - start, last=cue.last - start) for cue in cues]
        stimulation = Stimulation()
        stimulation.go_on(Presenter(model), Timeline().going_on(0, model), 0)
        stimulation.set_events(cues, None)
        self.shown = stimulation.outputs(self.clock - 1 - start)

    def input(self, field: str) -> Array:
        """The sum of all that other nodes send to a field, without its own lateral interaction."""
        task = self.tasks[field]
        sources = [read for read in task.summed if read.node in self.model.nodes]
        total = np.zeros(task.context.shape)
        for read, value in self._values(sources).items():
            total += align(value, self.tasks[read.node].context.dims, task.context.dims)
        return total

    def value(self, name: str, part: str = "output") -> Array:
        """One part of a node's state, such as `activation` or `output`."""
        task = self.tasks[name]
        if name in self.recorded:
            state = {task.node.recorded: self.recorded[name].variable[self.sample].to_numpy()}
            if part in (state := task.node.with_output(state)):
                return state[part]
        elif isinstance(task.node, Noise):
            return np.zeros(task.context.shape)
        elif self.follows_model and name in self.shown:
            if self.clock > 0 or not self._timed_from_reset(name):
                return self.shown[name]
        elif self.follows_model and task.derived and task.reads:
            values = self._values(task.reads)
            inputs = {port: values[read] for port, read in task.ports.items()}
            if task.node.sums_inputs:
                inputs["input"] = self.input(name)
            context = task.own_context()
            context.clock = self.clock
            return np.asarray(task.node.step(inputs, task.start(), context))
        raise NotRecorded(name)

    def _values(self, reads: Iterable[Read]) -> dict[Read, Array]:
        """It goes on past what is lacking, so that the user learns of all such nodes at once."""
        values, lacking = {}, set[str]()
        for read in reads:
            try:
                values[read] = self.value(read.node, read.part)
            except NotRecorded as error:
                lacking.update(error.args)
        if lacking:
            raise NotRecorded(*lacking)
        return values

    def _timed_from_reset(self, name: str) -> bool:
        node = self.tasks[name].node
        assert isinstance(node, Stimulus)
        return not node.event and bool(node.during is not None or node.velocity)
