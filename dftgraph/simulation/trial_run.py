"""A trial as a simulation takes it, and how far it has got."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from dftgraph.engines.timetable import NEVER, UNTIL, WHEN, Condition, Reading
from dftgraph.model import Event
from dftgraph.simulation.presenter import Cue
from dftgraph.simulation.timeline import StepLengths


@dataclass(frozen=True, eq=False)
class Script:
    """The checked events and the triggers of a trial. Reaction k follows condition k."""

    events: Sequence[Event]
    reactions: Sequence[Event] = ()
    conditions: Sequence[Condition] = ()
    readings: Sequence[tuple[str, Reading]] = ()

    @cached_property
    def nodes(self) -> frozenset[str]:
        """Those that the triggers read."""
        return frozenset(name for name, _ in self.readings)

    @cached_property
    def end_ms(self) -> float:
        return max((event.onset_ms + event.duration_ms for event in self.events), default=0)


class TrialRun:
    """All its steps count from the start of the run."""

    def __init__(self, script: Script, began: int) -> None:
        self.script, self.began = script, began
        self.held: Sequence[int] = [0] * len(script.conditions)
        self.since = [NEVER] * len(script.conditions)  # when each trigger became met, if it is
        self.switches: list[tuple[int, int]] = []  # when each became met or ceased to be
        self.ended = False  # by its `until`
        self.cut = NEVER  # Whatever is on, or yet to come, ends with a trial that has triggers.

    def switch(self, switches: Iterable[tuple[int, int]], start: int) -> None:
        """Take in what the triggers did in a timetable that began at this step."""
        for trigger, done in switches:
            self.switches.append((trigger, start + done))
            self.since[trigger] = start + done if self.since[trigger] == NEVER else NEVER
            self.ended |= self.script.conditions[trigger].rule == UNTIL

    def fixed_cues(self, ms: StepLengths) -> list[Cue]:
        return [Cue.of(event, self.began, ms) for event in self.script.events]

    def cues(self, ms: StepLengths) -> list[Cue]:
        """Its events as they have come and gone, and as they will unless a trigger switches."""
        cues = self.fixed_cues(ms)
        for number, event in enumerate(self.script.reactions):
            steps = [step for trigger, step in self.switches if trigger == number]
            if self.script.conditions[number].rule == WHEN:
                cues += [Cue.of(event, step, ms) for step in steps]
                continue
            whole = Cue.of(event, self.began, ms)
            for on, off in zip_longest(steps[::2], steps[1::2], fillvalue=NEVER):
                cues.append(whole._replace(before=max(whole.before, on), last=min(whole.last, off)))
        cues = [cue._replace(last=min(cue.last, self.cut)) for cue in cues]
        return [cue for cue in cues if cue.last > cue.before]
