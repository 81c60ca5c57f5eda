"""A running model: its state, its stimuli and its clock."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dftgraph.engines import Moment, make_engine
from dftgraph.errors import DivergenceError, InputError, unknown
from dftgraph.model import Event, Model, read_events
from dftgraph.model.checks import require_stable
from dftgraph.model.events import checked
from dftgraph.nodes import Array, Stage, State
from dftgraph.plan import schedule
from dftgraph.simulation.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from dftgraph.simulation.presenter import Cue, Presenter

if TYPE_CHECKING:
    import xarray as xr

MAX_RECORDING_BYTES = 2_000_000_000
SITE_UPDATES_PER_CALL = 200_000_000  # an engine returns this often, so that Ctrl-C is heard

Events = str | Path | Iterable[Event]
Feed = Array | Callable[["Simulation"], Any]  # a pattern for each step, or a function giving one


class Simulation:
    """One run of a model. `seed` and `participant` key its random streams."""

    def __init__(
        self,
        model: Model,
        *,
        seed: int = 0,
        participant: int = 0,
        engine: str = "compiled",
        noise: bool = True,
    ) -> None:
        self.seed, self.participant = seed, participant
        self.engine_name, self.noise = engine, noise
        self._now = Moment(0, 0)
        self._cues: list[Cue] = []
        self._fed: dict[str, Array] = {}
        self._build(model, (), {})

    @property
    def step(self) -> int:
        """How many updates are done."""
        return self._now.step

    @property
    def time_ms(self) -> float:
        return self.step * self.model.ms_per_step

    def __getitem__(self, name: str) -> Array:
        """A node's present value: a field's activation, or any other node's output."""
        return self._state(name)[self.plan.tasks[name].node.recorded]

    def output(self, name: str) -> Array:
        """What a node sends to others: for a field, its activation through the output function."""
        return self._state(name)["output"]

    def present(self, events: Events) -> None:
        """Add events, or a table of them, with onsets counted from now."""
        if isinstance(events, str | Path):
            events = read_events(events, self.model)
        cues = [cue for cue in self._cues if cue.last > self.step]
        for event in [checked(event, self.model) for event in events]:
            before, last = event.span(self.model.ms_per_step)
            cues.append(Cue(self.step + before, self.step + last, event))
        self._cue(cues)

    def clear_events(self) -> None:
        self._cue([])

    def events_after(self, step: int) -> list[Event]:
        """The events that updates after `step` feel, with onsets counted from the run's start."""
        ms = self.model.ms_per_step
        return [
            replace(event, onset_ms=before * ms, duration_ms=(last - before) * ms)
            for before, last, event in self._cues
            if last > step
        ]

    @property
    def active_events(self) -> list[Event]:
        """The events that the next update will feel."""
        return [cue.event for cue in self._cues if cue.before <= self.step < cue.last]

    def feed(self, stimulus: str, pattern: Any) -> None:
        """Replace a stimulus's output from the next update on. None hands it back to the model."""
        if stimulus not in self._presenter.stimuli:
            raise InputError(unknown("stimulus", stimulus, self._presenter.stimuli))
        if pattern is None:
            self._fed.pop(stimulus, None)
        else:
            array, shape = np.asarray(pattern, float), self.plan.tasks[stimulus].context.shape
            if array.shape not in (shape, ()) or not np.isfinite(array).all():
                raise InputError(f"{stimulus!r} takes finite values of shape {shape}")
            self._fed[stimulus] = np.broadcast_to(array, shape).copy()
        self._presenter.stale.add(stimulus)

    def run(
        self,
        steps: int,
        record: str | Sequence[str] | None = None,
        every: int = 1,
        inputs: Mapping[str, Feed] | None = None,
    ) -> "xr.Dataset":
        """Run, and return the states after updates `every`, 2 * `every`, ... of this call.

        `record` takes names or globs, and by default means all fields, traces and read-outs.
        `inputs` feeds stimuli at each step, from an array with time first or from a function of
        this simulation, which closes the loop.
        """
        from dftgraph.simulation.recording import as_dataset, recordable  # xarray is slow to load

        names, first = recordable(self.model, record), self.step
        return as_dataset(self, self.advance(steps, names, every, inputs), first, every)

    def advance(
        self,
        steps: int,
        record: Sequence[str] = (),
        every: int = 1,
        inputs: Mapping[str, Feed] | None = None,
    ) -> dict[str, Array]:
        """As `run`, but with exact names, and plain arrays as the result."""
        if steps < 0 or every < 1:
            raise InputError("steps must be 0 or more, and every 1 or more")
        for name, feed in (inputs or {}).items():
            if not callable(feed) and len(feed) != steps:
                raise InputError(f"the input {name!r} has {len(feed)} patterns for {steps} steps")
        self.watch(*record)
        samples = self._allocate(record, steps // every)
        done = 0
        while done < steps:
            for name, feed in (inputs or {}).items():
                self.feed(name, feed(self) if callable(feed) else feed[done])
            patterns, steady = self._presenter.changes(self.step, self._fed)
            for name, pattern in patterns.items():
                self._engine.show(name, pattern)
            count = 1 if inputs else int(min(steps - done, steady, self._steps_per_call))
            due = range(every - done % every, count + 1, every)
            for name, values in self._engine.advance(self._now, count, record, due).items():
                samples[name][done // every :][: len(due)] = values
            self._now, done = self._now.after(count), done + count
            self._require_finite()
        for name in inputs or {}:
            self.feed(name, None)
        return samples

    def watch(self, *names: str) -> None:
        """Keep these nodes readable. Reading does so too; naming several at once is quicker."""
        if missing := [name for name in names if name not in self.model.wiring]:
            raise InputError(unknown("node", missing[0], self.model.nodes))
        tasks, watched = self.plan.tasks, self.plan.watched
        if any(n not in watched and (n not in tasks or tasks[n].derived) for n in names):
            self._build(self.model, {*watched, *names}, self._states())

    def reset(self, learned: bool = False) -> None:
        """Return fields to rest. Traces and weights stay, unless `learned` clears them too."""
        kept = {} if learned else self._states(Stage.LEARNING)
        self._now = Moment(self.step, 0)
        self._restore(kept)

    def edit(self, model: Model) -> None:
        """Go on with another model. Nodes that keep their name and shape keep their state."""
        states = self._states() if self._now.clock else self._states(Stage.LEARNING)
        same = {
            name: state
            for name, state in states.items()
            if type(model.nodes.get(name)) is type(self.model.nodes.get(name))
            and model.dims(name) == self.model.dims(name)
        }
        self._build(model, self.plan.watched & set(model.wiring), same)
        self._fed = {name: fed for name, fed in self._fed.items() if name in same}

    def save(self, path: str | Path) -> None:
        """Write a checkpoint, from which `load` goes on exactly as this run would."""
        settings = self.seed, self.participant, self.engine_name, self.noise
        cues = [cue for cue in self._cues if cue.last > self.step]
        checkpoint = Checkpoint(self.model, *settings, self._now, cues, self._fed, self._states())
        write_checkpoint(path, checkpoint)

    @classmethod
    def load(cls, path: str | Path) -> "Simulation":
        model, seed, participant, engine, noise, now, cues, fed, states = read_checkpoint(path)
        simulation = cls(model, seed=seed, participant=participant, engine=engine, noise=noise)
        simulation._now, simulation._cues, simulation._fed = now, cues, fed
        simulation._restore(states)
        return simulation

    def _build(self, model: Model, watch: Iterable[str], states: Mapping[str, State]) -> None:
        require_stable(model)
        plan = schedule(model, self.noise, set(watch))
        self._engine = make_engine(self.engine_name, plan, self.seed, self.participant)
        self.model, self.plan = model, plan
        sites = sum(math.prod(task.context.shape) + 100 for task in plan.tasks.values())
        self._steps_per_call = max(1, SITE_UPDATES_PER_CALL // max(sites, 1))
        self._restore(states)

    def _restore(self, states: Mapping[str, State]) -> None:
        """Take over the states that still fit, and start the other nodes afresh."""
        complete = {}
        for name, task in self.plan.tasks.items():
            if not task.derived:
                fresh, old = task.node.start(task.own_context()), states.get(name, {})
                fits = all(
                    part in old and old[part].shape == np.shape(fresh[part]) for part in fresh
                )
                complete[name] = old if fits else fresh
        self._engine.restore(complete, self._now)
        self._cue(self._cues)

    def _cue(self, cues: list[Cue]) -> None:
        self._cues = cues
        self._presenter = Presenter(self.model, cues, self._now.step - self._now.clock)

    def _state(self, name: str) -> State:
        self.watch(name)
        return self._engine.state(name)

    def _states(self, stage: Stage | None = None) -> dict[str, State]:
        return {
            name: self._engine.state(name)
            for name, task in self.plan.tasks.items()
            if not task.derived and stage in (None, task.stage)
        }

    def _allocate(self, record: Sequence[str], count: int) -> dict[str, Array]:
        shapes = {name: (count, *self.plan.tasks[name].context.shape) for name in record}
        size = sum(map(math.prod, shapes.values())) * self._engine.dtype.itemsize
        if size > MAX_RECORDING_BYTES:
            raise InputError(
                f"this recording would take {size / 1e9:,.1f} GB of memory, and the limit is "
                f"{MAX_RECORDING_BYTES / 1e9:g} GB. Record less, or stream it with `run_to_file`."
            )
        return {name: np.empty(shape, self._engine.dtype) for name, shape in shapes.items()}

    def _require_finite(self) -> None:
        if names := self._engine.diverged():
            raise DivergenceError(
                f"{', '.join(map(repr, names))} diverged by step {self.step}. "
                "Lower dt, or weaken the excitation that feeds it.",
                self.model.where(names[0]),
            )
