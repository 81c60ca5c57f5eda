"""A running model: its state, its stimuli and its clock."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dftgraph.engines import Moment, make_engine
from dftgraph.errors import DivergenceError, InputError, Location, unknown
from dftgraph.model import Event, Model, read_events
from dftgraph.model.checks import require_stable
from dftgraph.model.events import checked
from dftgraph.nodes import Array, Stage, State
from dftgraph.plan import schedule
from dftgraph.simulation.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from dftgraph.simulation.presenter import Cue, Presenter

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

MAX_RECORDING_BYTES = 2_000_000_000
SITE_UPDATES_PER_CALL = 200_000_000  # an engine returns this often, so that Ctrl-C is heard

Events = str | Path | Event | Iterable[Event]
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
        if not isinstance(model, Model):
            raise InputError(f"a simulation takes a Model, not {model!r:.60}: `load` it first")
        self.seed, self.participant = _whole("seed", seed), _whole("participant", participant)
        self.engine_name, self.noise = engine, noise
        self._now = Moment(0, 0)
        self._cues: list[Cue] = []
        self._fed: dict[str, Array] = {}
        self._call_began = 0  # events since then belong to the recording that is being made
        self._in_update = False  # still so after Ctrl-C, or an error in a node's step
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
        cues = [cue for cue in self._cues if cue.last > self._call_began]
        for given in [events] if isinstance(events, Event) else events:
            event = checked(
                given if isinstance(given, Event) else Event.from_row(given), self.model
            )
            before, last = event.span(self.model.ms_per_step)
            cues.append(Cue(self.step + before, self.step + last, event))
        self._cue(cues)

    def clear_events(self, origin: Location | None = None) -> None:
        """Drop all events, or only those whose `at` is `origin`."""
        self._cue([cue for cue in self._cues if origin and cue.event.at != origin])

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
            self._fed[stimulus] = self._presenter.fitted(stimulus, pattern)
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
        steps, every, inputs = _whole("steps", steps, 0), _whole("every", every, 1), inputs or {}
        for name, feed in inputs.items():
            if not callable(feed) and np.shape(feed)[:1] != (steps,):
                raise InputError(f"the input {name!r} needs a pattern for each of {steps} steps")
        record = [record] if isinstance(record, str) else record
        self.watch(*record)
        samples = self._allocate(record, steps // every)
        held = {name: self._fed.get(name) for name in inputs if name in self._presenter.stimuli}
        self._call_began, done = self.step, 0
        try:
            while done < steps:
                for name, feed in inputs.items():
                    self.feed(name, feed(self) if callable(feed) else feed[done])
                done += self._stretch(1 if inputs else steps - done, samples, every, done)
        finally:
            for name, pattern in held.items():
                self.feed(name, pattern)
        return samples

    def _stretch(self, most: int, samples: dict[str, Array], every: int, done: int) -> int:
        """Run for as long as no stimulus changes, and say how many steps that was."""
        self._require_whole_step()
        self._in_update = True
        patterns, steady = self._presenter.changes(self.step, self._fed)
        for name, pattern in patterns.items():
            self._engine.show(name, pattern)
        count = int(min(most, steady, self._steps_per_call))
        due = range(every - done % every, count + 1, every)
        for name, values in self._engine.advance(self._now, count, list(samples), due).items():
            samples[name][done // every :][: len(due)] = values
        self._now, self._in_update = self._now.after(count), False
        self._require_finite()
        return count

    def watch(self, *names: str) -> None:
        """Keep these nodes readable. Reading does so too; naming several at once is quicker."""
        if missing := [name for name in names if name not in self.model.wiring]:
            raise InputError(unknown("node", missing[0], self.model.nodes))
        tasks, watched = self.plan.tasks, self.plan.watched
        if any(n not in watched and (n not in tasks or tasks[n].derived) for n in names):
            self._build(self.model, {*watched, *names}, self._states())

    def watch_only(self, names: Collection[str]) -> None:
        """As `watch`, and stop working out what was watched before."""
        if self.plan.watched != set(names):
            self._build(self.model, names, self._states())

    def learned(self) -> dict[str, State]:
        """A copy of the state of each trace and of all weights, by node."""
        return self._states(Stage.LEARNING)

    def reset(self, learned: bool = False) -> None:
        """Return fields to rest. Traces and weights stay, unless `learned` clears them too."""
        kept = {} if learned else self.learned()
        self._now, self._in_update = Moment(self.step, 0), False
        self._restore(kept)

    def edit(self, model: Model, learned: Mapping[str, State] | None = None) -> None:
        """Go on with another model. Nodes that keep their name and shape keep their state.

        Nodes that are new to the model start from `learned`, where it has them.
        """
        for cue in self._cues:
            if cue.last > self.step and cue.event.stimulus in model.listeners:
                checked(cue.event, model)
        old, new = self.model.wiring.nodes, model.wiring.nodes
        same = {
            name
            for name in old.keys() & new.keys()
            if type(old[name]["node"]) is type(new[name]["node"])
            and old[name]["dims"] == new[name]["dims"]
        }
        watched, states = self.plan.watched & new.keys(), self.learned()
        if self._now.clock:
            # A stateless node that comes to read the previous step needs its present output.
            late = same & {name for _, name, now in model.wiring.edges(data="same_step") if not now}
            self.watch(*late)
            states = {name: self._engine.state(name) for name in late} | self._states()
        back = {name: state for name, state in (learned or {}).items() if name not in old}
        self._build(model, watched, back | {name: states[name] for name in same & states.keys()})
        self._fed = {name: fed for name, fed in self._fed.items() if name in same}

    def profile(self, steps: int, samples: int = 20) -> "pd.DataFrame":
        """Run, and return the microseconds per step that each node takes, by kind of work.

        Work that several nodes share counts for the first. A field's inputs count for the field.
        """
        import pandas as pd

        from dftgraph.engines.compiled.engine import CompiledEngine
        from dftgraph.engines.compiled.profile import time_instructions

        if not isinstance(self._engine, CompiledEngine):
            raise InputError("only the compiled engine can be profiled")
        timings = []
        for stretch in np.diff(np.linspace(0, steps, min(steps, samples) + 1, dtype=int)):
            self.advance(int(stretch))
            timings.append(time_instructions(self._engine, self._now))
        rows = [
            (self.model.wiring.nodes[name]["owner"], work, seconds * 1e6 / len(timings))
            for timing in timings
            for (name, work), seconds in timing.items()
        ]
        spent = pd.DataFrame(rows, columns=["node", "work", "time"]).astype({"time": float})
        table = spent.pivot_table("time", "node", "work", "sum", fill_value=0)
        return table.assign(total=table.sum(axis=1)).sort_values("total", ascending=False)

    def save(self, path: str | Path) -> None:
        """Write a checkpoint, from which `load` goes on exactly as this run would."""
        self._require_whole_step()
        settings = self.seed, self.participant, self.engine_name, self.noise
        cues = [cue for cue in self._cues if cue.last > self.step]
        checkpoint = Checkpoint(self.model, *settings, self._now, cues, self._fed, self._states())
        write_checkpoint(path, checkpoint)

    @classmethod
    def load(cls, path: str | Path) -> "Simulation":
        model, seed, participant, engine, noise, now, cues, fed, states = read_checkpoint(path)
        simulation = cls(model, seed=seed, participant=participant, engine=engine, noise=noise)
        simulation._now, simulation._cues, simulation._fed = now, cues, fed
        for name, task in simulation.plan.tasks.items():
            if not task.derived and not _fits(states.get(name, {}), task.start()):
                problem = f"the state of {name!r} does not suit its node type as it is now"
                raise InputError(problem, Location(str(path)))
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
                fresh, old = task.start(), states.get(name, {})
                complete[name] = old if _fits(old, fresh) else fresh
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

    def _require_whole_step(self) -> None:
        if self._in_update:
            raise InputError(
                "this run was broken off within an update, so its state does not match its clock. "
                "Reset it, load a checkpoint, or start a new one."
            )

    def _require_finite(self) -> None:
        if names := self._engine.diverged():
            raise DivergenceError(
                f"{', '.join(map(repr, names))} diverged by step {self.step}. "
                "Lower dt, or weaken the excitation that feeds it.",
                self.model.where(names[0]),
            )


def _fits(old: State, fresh: State) -> bool:
    return all(part in old and old[part].shape == np.shape(fresh[part]) for part in fresh)


def _whole(name: str, value: Any, least: float = -math.inf) -> int:
    if not isinstance(value, int | float | np.integer | np.floating) or value % 1 or value < least:
        bound = f", {least} or more" if least >= 0 else ""
        raise InputError(f"{name} must be a whole number{bound}, not {value!r}")
    return int(value)
