"""A running model: its state, its stimuli and its clock."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from dftgraph.engines import Engine, Moment, make_engine
from dftgraph.errors import DivergenceError, InputError, Location, ModelError, unknown
from dftgraph.model import Event, Model
from dftgraph.model.checks import require_stable
from dftgraph.model.event_tables import events_from
from dftgraph.model.placeholder import still_missing
from dftgraph.nodes import Array, Stage, State
from dftgraph.plan import Plan, schedule
from dftgraph.simulation import arguments, edits, lfp_rest
from dftgraph.simulation.checkpoint import SETTINGS, Checkpoint, read_checkpoint, write_checkpoint
from dftgraph.simulation.presenter import Cue, Presenter
from dftgraph.simulation.snapshot import snapshot
from dftgraph.simulation.timeline import Timeline

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

MAX_RECORDING_BYTES = 2_000_000_000
SITE_UPDATES_PER_CALL = 200_000_000  # an engine returns this often, so that Ctrl-C is heard
OBSERVED_AT_ONCE = 200  # steps, each of which is held in memory until the observers have seen it

Events: TypeAlias = "str | Path | pd.DataFrame | Event | Iterable[Event | Mapping[str, Any]]"
Feed = Array | Callable[["Simulation"], Any]  # a pattern for each step, or a function giving one


class Observer(Protocol):
    """Something that sees every step of a run, whatever else is being recorded.

    Attributes:
        nodes: The exact names of the nodes to see. One that the model lacks for now is left out.
    """

    @property
    def nodes(self) -> Collection[str]: ...

    def see(self, samples: Mapping[str, Array], steps: int) -> None:
        """Take the latest steps.

        Args:
            samples: An array for each of its nodes, whose first axis is the step.
            steps: How many steps those are.
        """


class Simulation:
    """One run of a model, which you can continue piece by piece, look into and change.

    It starts at rest, and shows no events until you `present` them, not even the model's own.
    `copy.deepcopy` and `pickle` give a simulation that goes on identically, noise included.

    Args:
        model: The model, as `load` gives one.
        seed: A whole number. The same seed and participant give the same noise.
        participant: A whole number that gives each simulated participant other noise.
        engine: `"compiled"`, the fastest; `"exact"`, the same without approximations; or `"numpy"`,
            the slow reference in float64.
        noise: False silences all `noise` nodes and the `noise` of fields.
        without: The names of passes to switch off. A pass is one of the engine's ways of saving
            work, which the page Internals lists.
        watch: Names or globs of the read-outs that you will read. They can be read anyway, but
            naming them here saves building the engine a second time.

    Attributes:
        model: The model that is running. Use `edit` to change it.
        plan: The order of updates and the array operations that the engine carries out.
        observers: Add an `Observer` to this list to see every step. A copy of the run has none.
    """

    model: Model
    plan: Plan

    def __init__(
        self,
        model: Model,
        *,
        seed: int = 0,
        participant: int = 0,
        engine: str = "compiled",
        noise: bool = True,
        without: Collection[str] = (),
        watch: Collection[str] = (),
    ) -> None:
        self.seed = arguments.whole("seed", seed)
        self.participant = arguments.whole("participant", participant)
        self.engine_name, self.noise = engine, arguments.flag("noise", noise)
        self.without = tuple(arguments.names("without", without))
        self._now, self._timeline = Moment(0, 0), Timeline()
        self.observers: list[Observer] = []
        self._cues: list[Cue] = []
        self._fed: dict[str, Array] = {}
        self._call_began = 0  # events since then belong to the recording that is being made
        self._steered = 0  # the step of the latest edit, or change of what is fed
        self._in_update = False  # still so after Ctrl-C, or an error in a node's step
        self._rest: dict[str, float] = {}  # of the local field potentials, as measured so far
        model = arguments.a_model(model)
        self._build(model, model.select(*arguments.names("watch", watch)), {})

    def __setattr__(self, name: str, value: Any) -> None:
        fixed = ("model", "seed", "participant", "engine_name", "noise", "without")
        if name in fixed and name in vars(self):
            remedy = "call `edit(model)`" if name == "model" else "start a new Simulation"
            raise AttributeError(f"a run's {name} cannot be assigned to: {remedy}")
        super().__setattr__(name, value)

    def __getstate__(self) -> tuple[dict[str, Any], frozenset[str], dict[str, State]]:
        """What `copy` and `pickle` take. The copy builds an engine of its own."""
        built = ("plan", "_engine", "_presenter")
        own = {name: value for name, value in vars(self).items() if name not in built}
        return own | {"_fed": dict(self._fed), "observers": []}, self.plan.watched, self._states()

    def __setstate__(self, taken: tuple[dict[str, Any], frozenset[str], dict[str, State]]) -> None:
        own, watched, states = taken
        vars(self).update(own)
        self._build(self.model, watched, states)

    @property
    def step(self) -> int:
        """How many updates are done."""
        return self._now.step

    @property
    def time_ms(self) -> float:
        """The ms since the start of the run. Neither a reset nor an edit sets them back."""
        return self._timeline.ms.between(0, self.step)

    @property
    def ms_since_reset(self) -> float:
        """The ms since the last `reset`, or since the start of the run if there was none."""
        return self._timeline.ms.between(self.step - self._now.clock, self.step)

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that start the same run again."""
        streams = {"seed": self.seed, "participant": self.participant}
        return streams | {"engine": self.engine_name, "noise": self.noise, "without": self.without}

    @property
    def provenance(self) -> dict[str, Any]:
        """The `settings`, and the ms at which the run was last reset and last fed or edited."""
        steered = math.inf if self._fed else self._timeline.ms.between(0, self._steered)
        reset = self.time_ms - self.ms_since_reset
        return self.settings | {"last_reset_ms": reset, "steered_until_ms": steered}

    def steps_in(self, ms: float, since: int) -> int:
        """Convert a time to steps, allowing for edits that have changed the length of a step.

        Args:
            ms: The time, in ms.
            since: The value that `step` had when this time began.

        Returns:
            The number of whole steps that fit into it.
        """
        return self._timeline.ms.reach(since, ms) - since

    def sample_times(self, since: int, every: int) -> Array:
        """Find the times of the samples that `advance` returned.

        Args:
            since: The value that `step` had before the call.
            every: The number of updates from one sample to the next.

        Returns:
            The time of each sample up to now, in ms since the start of the run.
        """
        return self._timeline.ms.at(np.arange(since + every, self.step + 1, every))

    def __contains__(self, name: str) -> bool:
        return name in self.model.wiring

    def __getitem__(self, name: str) -> Array:
        """Read a node's present value, as `simulation[name]`.

        Args:
            name: The node's exact name.

        Returns:
            A read-only array with a field's activation, or with any other node's output.
        """
        return snapshot(self._state(name)[self.plan.tasks[name].node.recorded])

    def __setitem__(self, name: str, values: Any) -> None:
        """Set a field's activation or another node's state, as `simulation[name] = values`.

        Args:
            name: The exact name of a node that has a state. For a stimulus, use `feed`.
            values: One number for all sites, or an array with a number for each.
        """
        self._require_nodes([name])
        node = self.model.wiring.nodes[name]["node"]
        if name in self._presenter.stimuli:
            raise InputError(f"{name!r} is a stimulus: set its output with `feed`")
        if node.stateless:
            raise InputError(f"{name!r} has no state to set: it is worked out anew at each step")
        states = self._states()
        # An engine's further arrays describe the old values, so they stay behind.
        state = {part: states[name][part] for part in self.plan.tasks[name].start()}
        state[node.recorded] = arguments.pattern_for(self.model, name, values)
        self._restore(states | {name: node.with_output(state)})

    def output(self, name: str) -> Array:
        """Read what a node sends to others.

        Args:
            name: The node's exact name.

        Returns:
            A read-only array. For a field it is g(u), the activation through the output function.
        """
        return snapshot(self._state(name)["output"])

    def present(self, events: Events) -> None:
        """Add events to those that are on or still to come.

        Args:
            events: An `Event`, a list of events or of rows, a pandas DataFrame, or the path of a
                table. Their onsets are in ms from now.
        """
        added = [Cue.of(e, self.step, self._timeline.ms) for e in events_from(events, self.model)]
        self._cue([cue for cue in self._cues if cue.last > self._call_began] + added)

    def clear_events(self, origin: Location | None = None) -> None:
        """Drop events, both those that are on and those that are still to come.

        Args:
            origin: Drop only the events whose `at` equals this. By default, drop all.
        """
        if not isinstance(origin, Location | None):
            raise InputError(f"origin must be the `at` of an event, not {origin!r:.60}")
        self._cue([cue for cue in self._cues if origin and cue.event.at != origin])

    @contextmanager
    def events_kept_on_failure(self) -> Iterator[None]:
        """Put the presented events back as they were if a `with` block raises an error.

        Returns:
            The context for the block, such as one that clears events and then tries an `edit`.
        """
        cues = self._cues
        try:
            yield
        except Exception:
            self._cue(cues)
            raise

    def events_after(self, step: int) -> list[Event]:
        """List the presented events that last beyond a step.

        Args:
            step: A number of updates, such as the present `step`.

        Returns:
            The events that a later update feels. Their times are rounded to whole steps, and their
            onsets are in ms since the start of the run.
        """
        ms = self._timeline.ms
        return [
            replace(event, onset_ms=ms.between(0, before), duration_ms=ms.between(before, last))
            for before, last, event, _ in self._cues
            if last > step
        ]

    @property
    def active_events(self) -> list[Event]:
        """The events that the next update will feel."""
        return [cue.event for cue in self._cues if cue.before <= self.step < cue.last]

    def next_update(self) -> tuple[Moment, dict[str, Array]]:
        """Look one update ahead, without taking it.

        Returns:
            The clock of that update, and the pattern that each stimulus node will have in it.
        """
        last_reset = self.step - self._now.clock
        presenter = Presenter(self.model, self._cues, last_reset, self._timeline.time)
        return self._now.after(1), presenter.changes(self.step, self._fed)[0]

    def feed(self, stimulus: str, pattern: Any) -> None:
        """Replace a stimulus's output with a pattern of your own, from the next update on.

        Args:
            stimulus: The exact name of a stimulus node.
            pattern: One number for all sites, or an array with a number for each, in units of
                activation. It stays until you feed another. None restores the node's own output.
        """
        self._require_stimuli([stimulus])
        if pattern is None:
            self._fed.pop(stimulus, None)
        else:
            self._fed[stimulus] = arguments.pattern_for(self.model, stimulus, pattern)
        self._presenter.stale.add(stimulus)
        self._steered = self.step

    def run(
        self,
        steps: int,
        record: str | Sequence[str] | None = None,
        every: int = 1,
        inputs: Mapping[str, Feed] | None = None,
    ) -> "xr.Dataset":
        """Run on, and return a recording of these steps.

        Args:
            steps: The number of updates.
            record: Names or globs of the nodes to record. By default, all fields, traces and
                read-outs.
            every: Keep the states after updates `every`, 2 * `every`, ... of this call.
            inputs: Patterns to `feed` at each step, by the name of the stimulus. Each is an array
                whose first axis is the step, or a function that gets this simulation before each
                update and returns a pattern. A function closes the loop.

        Returns:
            A dataset with a variable for each node: a field's activation, or another node's output.
            Its coordinates are `time`, in ms since the start of the run, and each dimension in its
            own units.

        Raises:
            DivergenceError: If the state of a node runs away.
        """
        from dftgraph.simulation.dataset import as_dataset, recordable  # xarray is slow to load

        patterns = None if record is None else arguments.names("record", record)
        names, first = recordable(self.model, patterns), self.step
        samples = self.advance(steps, names, every, inputs)
        times = self.sample_times(first, every)
        return as_dataset(self.model, times, samples, self.events_after(first), self.provenance)

    def advance(
        self,
        steps: int,
        record: Sequence[str] = (),
        every: int = 1,
        inputs: Mapping[str, Feed] | None = None,
    ) -> dict[str, Array]:
        """Run on as `run` does, but return plain arrays, which is quicker.

        Args:
            steps: The number of updates.
            record: The exact names of the nodes to record. By default, none.
            every: Keep a sample after every so many updates.
            inputs: Patterns to feed at each step, as for `run`.

        Returns:
            An array for each recorded node. Its first axis is the sample, and the others are the
            node's dimensions.
        """
        steps, every = arguments.whole("steps", steps, 0), arguments.whole("every", every, 1)
        record, inputs = arguments.names("record", record), {} if inputs is None else inputs
        if not hasattr(inputs, "items"):
            raise InputError("inputs must name each stimulus, as in {'cue': patterns}")
        feeds = {n: arguments.patterns_in_turn(n, feed, steps) for n, feed in inputs.items()}
        self._require_stimuli(feeds)
        self.watch(*record)
        samples = self._allocate(record, steps // every)
        held = {name: self._fed.get(name) for name in feeds}
        self._call_began, done = self.step, 0
        try:
            while done < steps:
                for name, feed in feeds.items():
                    self._feed_from(name, feed, record)
                done += self._stretch(1 if feeds else steps - done, samples, every, done)
        finally:
            for name, pattern in held.items():
                self.feed(name, pattern)
        return samples

    def _feed_from(self, name: str, feed: Callable[["Simulation"], Any], record: list[str]) -> None:
        """Feed what a function of `inputs` returns. It may steer the run, but not spoil samples."""
        step, model = self.step, self.model
        pattern = feed(self)
        lost = self.model is not model and set(record) - edits.alike(model, self.model)
        if lost or self.step != step:
            deed = f"removed or reshaped {min(lost)!r}" if lost else "ran the simulation itself"
            raise InputError(f"the function for the input {name!r} {deed} during a recording")
        self.feed(name, arguments.pattern_for(self.model, name, pattern))

    def _stretch(self, most: int, samples: dict[str, Array], every: int, done: int) -> int:
        """Run for as long as no stimulus changes, and say how many steps that was."""
        self._require_whole_step()
        observed = [name for each in self.observers for name in each.nodes if name in self]
        self.watch(*observed)
        self._in_update = True
        patterns, steady = self._presenter.changes(self.step, self._fed)
        for name, pattern in patterns.items():
            self._engine.show(name, pattern)
        count = int(min(most, steady, self._steps_per_call))
        if self.observers:
            count = min(count, OBSERVED_AT_ONCE)
        due = range(every - done % every, count + 1, every)
        taken = range(1, count + 1) if self.observers else due
        courses = self._engine.advance(
            self._now, count, list(dict.fromkeys([*samples, *observed])), taken
        )
        for name in samples.keys() & courses.keys():
            values = courses[name][due.start - 1 :: every] if self.observers else courses[name]
            samples[name][done // every :][: len(due)] = values
        self._now, self._in_update = self._now.after(count), False
        self._require_finite()
        for observer in self.observers:
            observer.see({name: courses[name] for name in observer.nodes if name in self}, count)
        return count

    def watch(self, *names: str) -> None:
        """Make the engine keep the values of these nodes, so that they can be read.

        Reading a node does this too, but each time that may build the engine again. So it is
        quicker to name several nodes at once.

        Args:
            *names: The exact names of the nodes.
        """
        self._require_nodes(names)
        tasks, watched = self.plan.tasks, self.plan.watched
        if any(n not in watched and (n not in tasks or tasks[n].derived) for n in names):
            self._build(self.model, {*watched, *names}, self._states())

    def watch_only(self, names: Collection[str]) -> None:
        """Watch these nodes, and stop computing those that ran only because they were watched.

        Args:
            names: The exact names of the nodes, as for `watch`.
        """
        names = arguments.names("watch_only", names)
        self._require_nodes(names)
        if self.plan.watched != set(names):
            self._build(self.model, names, self._states())

    def learned(self) -> dict[str, State]:
        """Copy what has been learned.

        Returns:
            The state of each trace and of all Hebbian weights, by node, for `restore` or `edit`. A
            state is a dictionary of arrays, whose `"output"` holds the values.
        """
        return self._states(Stage.LEARNING)

    def restore(self, states: Mapping[str, State]) -> None:
        """Put some nodes back to earlier states, and leave the others as they are.

        Args:
            states: States by node, as `learned` gave them. `{}` for a node starts it afresh.
        """
        self._require_nodes(states)
        now = self._states()
        for name, state in states.items():
            if state and not (name in now and _fits(state, self.plan.tasks[name].start())):
                raise InputError(f"this state does not suit {name!r}")
        self._restore(now | dict(states))

    def reset(self, learned: bool = False) -> None:
        """Return the fields to rest, as between two trials.

        The clock of `during` and `threshold_time` starts again. `time_ms`, the noise and the
        presented events go on.

        Args:
            learned: Whether traces, Hebbian weights and BOLD go back to their start as well.
        """
        lasting = [name for name, task in self.plan.tasks.items() if task.node.outlasts_reset]
        kept = self.learned() | {name: self._engine.state(name) for name in lasting}
        kept = {} if arguments.flag("learned", learned) else kept
        self._now, self._in_update = Moment(self.step, 0), False
        self._restore(kept)

    def edit(self, model: Model, learned: Mapping[str, State] | None = None) -> None:
        """Go on with another model.

        A node keeps its state if its name, type and dimensions stay the same. The clock goes on,
        and events, `during` and delays keep their times if `dt` changes. A local field potential
        keeps its level at rest, so that it shows what the edit does.

        Args:
            model: The new model, such as `simulation.model.set(...)`.
            learned: States that `learned()` gave earlier. A node that the new model brings back
                starts from its state in there.
        """
        same = edits.alike(self.model, arguments.a_model(model))
        cues = edits.retimed(self._cues, model, self._now, self._timeline)
        self._levels_at_rest(self.model, self.model.wiring)  # also of those not yet watched
        watched, tasks = self.plan.watched & set(model.wiring), self.plan.tasks
        states = self._states()
        if self._now.clock:
            self.watch(*(needed := same & edits.outputs_needed(model)))
            states |= {name: self._engine.state(name) for name in needed - states.keys()}
            kept = edits.resumed(states, same, model, self._now, self.model.dt)
        else:
            kept = {n: s for n, s in states.items() if n in same and edits.off_rest(tasks[n], s)}
        back = {name: state for name, state in (learned or {}).items() if name not in self}
        self._build(model, watched, back | kept)
        self._fed = {name: fed for name, fed in self._fed.items() if name in same}
        self._steered = self.step
        self._cue(cues)

    def profile(self, steps: int, samples: int = 20) -> "pd.DataFrame":
        """Run on, and measure where the time goes. This needs the compiled or the exact engine.

        Args:
            steps: The number of updates.
            samples: At how many evenly spaced steps the work is timed.

        Returns:
            The microseconds per step, with a row for each node and a column for each kind of work.
            A field's inputs count for the field, and work that several nodes share counts for the
            first of them.
        """
        from dftgraph.engines.compiled.profile import time_instructions
        from dftgraph.simulation.inspection import compiled, profile_table

        engine, timings = compiled(self._engine), []
        for stretch in np.diff(np.linspace(0, steps, min(steps, samples) + 1, dtype=int)):
            self.advance(int(stretch))
            timings.append(time_instructions(engine, self._now))
        return profile_table(self.model, timings)

    def plan_table(self) -> "pd.DataFrame":
        """List the array operations of one step, which are the same for every engine.

        Returns:
            A row for each operation, in order, as `dftgraph plan` prints them.
        """
        from dftgraph.simulation.inspection import plan_table  # pandas is slow to import

        return plan_table(self.plan)

    def program_table(self) -> "pd.DataFrame":
        """List the instructions into which the compiled or exact engine has turned the plan.

        Returns:
            A row for each instruction, as `dftgraph plan --program` prints them.
        """
        from dftgraph.simulation.inspection import program_table

        return program_table(self._engine)

    def save(self, path: str | Path) -> None:
        """Write a checkpoint, from which `load` goes on exactly as this run would.

        Args:
            path: The file to write, which is a NumPy `.npz` archive. An existing one is replaced.
        """
        self._require_whole_step()
        settings = self.seed, self.participant, self.engine_name, self.noise, self.without
        cues = [cue for cue in self._cues if cue.last > self.step]
        now, timeline, states = self._now, self._timeline, self._states()
        fed, rest = self._fed, self._rest
        write_checkpoint(
            path, Checkpoint(self.model, *settings, now, timeline, cues, fed, states, rest)
        )

    @classmethod
    def load(cls, path: str | Path) -> "Simulation":
        """Continue from a checkpoint. Register any node types of your own before you call this.

        Args:
            path: A file that `save` wrote.

        Returns:
            The simulation as it was saved, with its model, state, clock, events and noise.
        """
        saved = read_checkpoint(path)
        simulation = cls(saved.model, **{name: getattr(saved, name) for name in SETTINGS})
        simulation._now, simulation._timeline = saved.now, saved.timeline
        simulation._cues, simulation._fed, states = saved.cues, saved.fed, saved.states
        for name, task in simulation.plan.tasks.items():
            if not task.derived and not _fits(states.get(name, {}), task.start()):
                problem = f"the state of {name!r} does not suit its node type as it is now"
                raise InputError(problem, Location(str(path)))
        if saved.rest:
            simulation._rest = saved.rest
            simulation._build(saved.model, (), states)
        else:
            simulation._restore(states)
        return simulation

    def _build(self, model: Model, watch: Iterable[str], states: Mapping[str, State]) -> None:
        if problem := still_missing(model.nodes):
            raise ModelError(problem)
        require_stable(model)
        plan = schedule(model, self.noise, set(watch), self.without)
        plan = lfp_rest.with_rest(plan, self._levels_at_rest(model, plan.tasks))
        self._engine = self._engine_for(plan)
        vars(self).update(model=model, plan=plan)
        self._timeline = self._timeline.going_on(self.step, model)
        sites = sum(math.prod(task.context.shape) + 100 for task in plan.tasks.values())
        self._steps_per_call = max(1, SITE_UPDATES_PER_CALL // max(sites, 1))
        self._restore(states)

    def _levels_at_rest(self, model: Model, names: Collection[str]) -> dict[str, float]:
        """The rest of each local field potential among these nodes. It is measured only once."""
        keys = {n: key for n, key in lfp_rest.potentials(model.wiring).items() if n in names}
        if new := [name for name, key in keys.items() if key not in self._rest]:
            plan = schedule(model, self.noise, set(new), self.without)
            levels = lfp_rest.measure_rest(model, plan, new, self._engine_for)
            self._rest = self._rest | {keys[name]: level for name, level in levels.items()}
        return {name: self._rest[key] for name, key in keys.items()}

    def _engine_for(self, plan: Plan) -> Engine:
        return make_engine(self.engine_name, plan, self.seed, self.participant)

    def _restore(self, states: Mapping[str, State]) -> None:
        """Take over the states that still fit, and start the other nodes afresh."""
        complete = {}
        for name, task in self.plan.tasks.items():
            if not task.derived:
                fresh, old = task.start(), states.get(name, {})
                complete[name] = old if _fits(old, fresh) else fresh
        self._now = self._timeline.moment(self.step, self._now.clock)
        self._engine.restore(complete, self._now)
        self._cue(self._cues)

    def _cue(self, cues: list[Cue]) -> None:
        self._cues = cues
        last_reset = self.step - self._now.clock
        self._presenter = Presenter(self.model, cues, last_reset, self._timeline.time)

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

    def _require_nodes(self, names: Iterable[str]) -> None:
        if missing := [name for name in names if name not in self]:
            raise InputError(unknown("node", str(missing[0]), self.model.nodes))

    def _require_stimuli(self, names: Iterable[str]) -> None:
        if missing := [name for name in names if name not in self._presenter.stimuli]:
            raise InputError(unknown("stimulus", str(missing[0]), self._presenter.stimuli))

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
