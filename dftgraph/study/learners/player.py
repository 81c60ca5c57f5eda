"""Playing trials on a field model. A study, a replay and the viewer all play them through this."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from dftgraph.engines.stretch import Tape
from dftgraph.errors import DivergenceError, InputError
from dftgraph.model import Event, Model
from dftgraph.model.lesions import Lesion, lesioned
from dftgraph.model.specs import plain
from dftgraph.nodes import Array, Field, State, ThresholdTime
from dftgraph.simulation import Simulation
from dftgraph.simulation.runner import play_together
from dftgraph.study.design.paradigm import Following
from dftgraph.study.design.trials import Recorded, Trial
from dftgraph.study.learners.scripts import script_for, triggers_of

NOISE_PER_RESET = 2**32  # steps of the random streams
MOST_SAMPLED_AT_ONCE = 1_000_000  # numbers, so that a generous timeout takes little room
NO_TRIAL = Trial((), 0)


class Player:
    """Calling it plays a whole trial. To watch one, `begin` it, `advance` until `over`, and `end`.

    The simulation starts with those `lesions` that act throughout, and `model` is without any.
    """

    def __init__(
        self,
        simulation: Simulation,
        follow: Mapping[str, Following],
        lesions: Sequence[Lesion] = (),
        model: Model | None = None,
    ) -> None:
        self.simulation, self.follow, self.lesions = simulation, follow, lesions
        self.model = model or simulation.model  # without the changes of any one trial
        self.changes: Mapping[str, Any] = {}  # those that are in force
        self.acting = [lesion for lesion in lesions if not lesion.during]
        self.set_aside: dict[str, State] = {}  # what traces had learned when they were taken out
        self.remembered: dict[str, dict[str, State]] = {}
        self.next_noise = 0  # where the noise of the next trial begins, unless it has a reset
        self._open(NO_TRIAL)

    def __call__(self, trial: Trial) -> Recorded:
        (recorded,) = play_trials([self], [trial])
        if isinstance(recorded, DivergenceError):
            raise recorded
        return recorded

    def begin(self, trial: Trial) -> None:
        simulation = self.simulation
        acting = [lesion for lesion in self.lesions if lesion.acts_in(trial.phases)]
        if trial.changes != self.changes or acting != self.acting:
            self.acting = acting
            self.edit(self.model, trial.changes)
        self._reset_and_place_noise(trial)
        if trial.restore:
            if trial.restore not in self.remembered:
                raise InputError(
                    f"a trial restores the traces of {trial.restore!r}, which has not run"
                )
            self.set_aside |= (states := self.remembered[trial.restore])
            simulation.restore({name: states[name] for name in states if name in simulation})
        for name, values in trial.states.items():
            if name in simulation:
                simulation[name] = values
        self._open(trial)
        # A reaction time counts from the start of each trial, with or without a reset.
        if trial.reset == "none" or trial.states:
            stale = [name for name in self.timers if not np.isnan(simulation.runner.value(name))]
            if stale:
                simulation.restore({name: {} for name in stale})

    def _reset_and_place_noise(self, trial: Trial) -> None:
        """A trial's noise is at a place in the streams that does not depend on any response."""
        runner = self.simulation.runner
        noise = max(self.next_noise, runner.now.step)
        if trial.reset != "none":
            runner.reset(trial.reset == "all", -(-noise // NOISE_PER_RESET) * NOISE_PER_RESET)
        elif noise != runner.now.step:
            runner.skip_noise_to(noise)
        if trial.reset == "all":
            self.set_aside = {}

    def _open(self, trial: Trial) -> None:
        runner, nodes = self.simulation.runner, self.simulation.model.nodes
        self.trial, self.began = trial, runner.step
        self.parts: dict[str, list[Array]] = {name: [] for name in self.follow if name in nodes}
        read = [name for trigger, _ in triggers_of(trial) for name in trigger.node if name in nodes]
        self.watched = {*self.parts, *read}
        self.timers = [name for name in self.watched if isinstance(nodes[name], ThresholdTime)]
        self.ms_before = self.simulation.ms_since_reset if self.timers and runner.now.clock else 0
        origin = self.ms_before if any(name in self.timers for name in read) else 0
        script = script_for(trial, runner.build, origin)
        self.run = runner.stimulation.begin_trial(script, self.began)
        self.length = self.simulation.steps_in(trial.duration_ms, self.began)  # at most

    @property
    def done(self) -> int:
        return self.simulation.runner.step - self.began

    @property
    def over(self) -> bool:
        return self.run.ended or self.done >= self.length

    def advance(self, most: int) -> int:
        """Play some of the trial's steps, and say how many."""
        tape = self.tape(most)
        self.simulation.runner.play(tape.rows, tape.rows, tape)
        self.keep(tape)
        return tape.done

    def tape(self, steps: int) -> Tape:
        runner = self.simulation.runner
        names = tuple([name for name in self.parts if name in runner.build.model.nodes])
        probes = runner.probes(names)
        steps = min(steps, MOST_SAMPLED_AT_ONCE // (probes.sites + 1) + 1)
        return Tape(probes, steps, 1, runner.build.engine.dtype)

    def keep(self, tape: Tape) -> None:
        model = self.simulation.runner.build.model
        for name, samples in tape.samples().items():
            course = samples[: tape.done]
            if name in self.timers:
                steps = np.rint((course.astype(float) - self.ms_before) / model.ms_per_step)
                course = steps * model.ms_per_step
            if self.follow[name] != "value":
                node = model.nodes[name]
                course = (node.fire(course) if isinstance(node, Field) else course) >= 0.5
            self.parts[name].append(course)

    def end(self) -> Recorded:
        simulation, runner, trial = self.simulation, self.simulation.runner, self.trial
        runner.stimulation.end_trial(runner.step)
        self.next_noise = runner.now.step + max(self.length - self.done, 0)
        for name in trial.remember:
            self.remembered[name] = self.set_aside | simulation.learned()
        return Recorded(
            trial,
            {name: np.concatenate(parts) for name, parts in self.parts.items() if parts},
            {name: runner.value(name) for name in trial.snapshots if name in simulation},
            self.done if self.run.ended else None,
        )

    @property
    def shown(self) -> list[Event]:
        """The events of the trial as they really came and went, timed from the start of the run."""
        ms = self.simulation.runner.timeline.ms
        return [cue.as_felt(ms) for cue in self.run.cues(ms)]

    def edit(self, model: Model, changes: Mapping[str, Any]) -> None:
        """Go on with this model, and with those of a trial's changes whose nodes it still has.

        A trace that comes back after it was taken out has what it had learned.
        """
        make, builds = partial(_changed, model, changes, self.acting), self.simulation.runner.builds
        purpose = json.dumps([plain(dict(changes)), self.acting], default=repr)
        changed = builds.of(model, purpose, make) if builds else make()
        self.set_aside |= self.simulation.learned()
        self.simulation.edit(changed, self.set_aside)
        self.model, self.changes = model, changes
        self.length = self.simulation.steps_in(self.trial.duration_ms, self.began)


def _changed(model: Model, changes: Mapping[str, Any], lesions: Sequence[Lesion]) -> Model:
    values = model.applicable(changes)
    return lesioned(model.set(values) if values else model, lesions)


def play_trials(
    players: Sequence[Player], trials: Sequence[Trial]
) -> list[Recorded | DivergenceError]:
    """Play one trial for each of some participants, who advance together on their own clocks."""
    for player, trial in zip(players, trials, strict=True):
        player.begin(trial)
    diverged: dict[Player, DivergenceError] = {}
    while playing := [player for player in players if not player.over and player not in diverged]:
        tapes = [player.tape(player.length - player.done) for player in playing]
        runs = [
            (p.simulation.runner, tape.rows, tape) for p, tape in zip(playing, tapes, strict=True)
        ]
        for player, tape, error in zip(playing, tapes, play_together(runs), strict=True):
            player.keep(tape)
            if error:
                diverged[player] = error
    return [diverged.get(player) or player.end() for player in players]
