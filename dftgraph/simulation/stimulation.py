"""All that drives a run from outside: events, a trial, and patterns that are fed."""

from collections import deque
from collections.abc import Sequence

from dftgraph.engines.timetable import FIXED, NEVER, WHEN, Timetable
from dftgraph.nodes import Array
from dftgraph.simulation.presenter import Cue, Presenter, Span
from dftgraph.simulation.timeline import Timeline
from dftgraph.simulation.trial_run import Script, TrialRun

# A timetable ends sooner than the run if it would have more spans, or more numbers in its patterns.
MOST_SPANS, MOST_NUMBERS = 256, 1_000_000
LEAST_AHEAD = 1000  # steps, so that a run of single steps seldom needs a new timetable
NO_SCRIPT = Script(())


class Stimulation:
    """It hands all that to an engine as one timetable after another."""

    presenter: Presenter
    timeline: Timeline
    last_reset: int

    def __init__(self) -> None:
        self.cues: list[Cue] = []  # apart from those of the trial
        self.trial: TrialRun | None = None
        self.fed: dict[str, Array] = {}
        self.courses: dict[str, tuple[int, Array]] = {}  # a pattern for each step after this one
        self.timetable: Timetable | None = None
        self.start = 0  # of that timetable
        self.rewritten: list[int] = []
        self._fed_frames: dict[str, tuple[int, Array]] = {}  # the showing in it, and its pattern
        self._waiting: deque[Span] | None = None
        self._taken: list[Span] = []

    def go_on(self, presenter: Presenter, timeline: Timeline, last_reset: int) -> None:
        self.presenter, self.timeline, self.last_reset = presenter, timeline, last_reset
        self.timetable = self._waiting = None

    def all_cues(self) -> list[Cue]:
        return self.cues + self.trial.cues(self.timeline.ms) if self.trial else self.cues

    def set_events(self, cues: list[Cue], trial: TrialRun | None) -> None:
        self.cues, self.trial = cues, trial
        self.timetable = self._waiting = None

    def begin_trial(self, script: Script, step: int) -> TrialRun:
        self.end_trial(step)
        self.set_events(
            [cue for cue in self.cues if cue.last > step], run := TrialRun(script, step)
        )
        return run

    def end_trial(self, step: int) -> None:
        """The events of a trial without triggers may outlast it."""
        if not (trial := self.trial):
            return
        cues, ms = self.cues, self.timeline.ms
        if trial.script.conditions:
            trial.cut = step
        elif ms.reach(trial.began, trial.script.end_ms) > step:
            cues = cues + [cue for cue in trial.fixed_cues(ms) if cue.last > step]
        self.set_events(cues, None)

    def feed(self, stimulus: str, pattern: Array | None) -> None:
        if pattern is None:
            self.fed.pop(stimulus, None)
            self.timetable = None
            return
        self.fed[stimulus] = pattern
        if self.timetable and stimulus in self._fed_frames:
            showing, frames = self._fed_frames[stimulus]
            frames[0] = pattern
            if showing not in self.rewritten:
                self.rewritten.append(showing)
        else:
            self.timetable = None

    def set_courses(self, courses: dict[str, tuple[int, Array]]) -> None:
        self.courses, self.timetable = courses, None

    def outputs(self, step: int) -> dict[str, Array]:
        """What each stimulus shows in the update after this step."""
        timetable = self.timetable_for(step, 1)
        return timetable.outputs(self.since(), step - self.start)

    def since(self) -> list[int]:
        """When each trigger became met, in steps of the timetable."""
        if not self.trial:
            return []
        return [each if each == NEVER else each - self.start for each in self.trial.since]

    def timetable_for(self, step: int, wanted: int) -> Timetable:
        """The one that goes on after this step. So many more steps are wanted."""
        if self.timetable and step < self.start + self.timetable.steps:
            return self.timetable
        self.start, self.rewritten, self._fed_frames = step, [], {}
        trial, presenter = self.trial, self.presenter
        if not trial or trial.began != step or self.cues or self.fed or self.courses:
            self.timetable = self._new_timetable(wanted)
            return self.timetable
        # A study has few distinct trials, so most have had their timetable made before.
        time = self.timeline.time.between(self.last_reset, step) if presenter.follows_clock else 0
        key = trial.script, wanted, time
        if key not in presenter.timetables:
            presenter.keep(key, self._new_timetable(wanted))
        self.timetable = presenter.timetables[key]
        return self.timetable

    def _new_timetable(self, wanted: int) -> Timetable:
        presenter, start = self.presenter, self.start
        steps = self._take_spans(max(wanted, LEAST_AHEAD))
        courses = {name: own for name, own in self.courses.items() if name in presenter.stimuli}
        fed = {name: pattern for name, pattern in self.fed.items() if name not in courses}
        spans = [*self._taken, *self._reactions()]
        spans = [span for span in spans if span.stimulus not in fed.keys() | courses.keys()]
        changing = {span.stimulus for span in spans if presenter.is_moving(span)} | courses.keys()
        if numbers := sum(presenter.sites[name] for name in changing):
            steps = min(steps, wanted, max(MOST_NUMBERS // numbers, 1))

        shown = [self._shown(s, steps) for s in spans if s.rule == WHEN or s.before < start + steps]
        shown += [(Span(0, NEVER, name), [pattern]) for name, pattern in fed.items()]
        for name, (first, patterns) in courses.items():
            shown.append((Span(0, NEVER, name), patterns[start - first :][:steps]))
        script = self.trial.script if self.trial else NO_SCRIPT
        timetable = presenter.timetable(steps, shown, script.conditions, script.readings)
        names = list(timetable.shapes)
        for number, showing in enumerate(timetable.showings):
            if names[showing.stimulus] in fed:
                self._fed_frames[names[showing.stimulus]] = number, timetable.frames(showing)
        return timetable

    def _take_spans(self, ahead: int) -> int:
        """Take those that are on or come next, and say how many steps it is until a further one."""
        presenter, start = self.presenter, self.start
        if self._waiting is None:
            cues = self.cues + self.trial.fixed_cues(self.timeline.ms) if self.trial else self.cues
            self._waiting = deque(presenter.spans(cues, self.last_reset, self.timeline.time))
            self._taken = []
        taken = self._taken = [span for span in self._taken if span.last > start]
        numbers = sum(presenter.sites[span.stimulus] for span in taken)
        while self._waiting:
            span = self._waiting[0]
            is_full = len(taken) >= MOST_SPANS or numbers >= MOST_NUMBERS
            if span.before >= start + ahead or (is_full and span.before > start):
                return span.before - start
            if self._waiting.popleft().last > start:
                taken.append(span)
                numbers += presenter.sites[span.stimulus]
        return NEVER

    def _reactions(self) -> list[Span]:
        """The steps of one with the rule WHEN count from when its trigger is met."""
        if not (trial := self.trial):
            return []
        spans = []
        for number, event in enumerate(trial.script.reactions):
            rule = trial.script.conditions[number].rule
            if rule == WHEN:
                met = min(trial.since[number], self.start)
                cue = Cue.of(event, met, self.timeline.ms)
                cue = cue._replace(before=cue.before - met, last=cue.last - met)
            else:
                cue = Cue.of(event, trial.began, self.timeline.ms)
            spans += self.presenter.spans_of(cue, rule, number)
        return [span for span in spans if span.last > span.before]

    def _shown(self, span: Span, steps: int) -> tuple[Span, Sequence[Array] | Array]:
        """A span in the steps of a timetable that has so many, and its frames."""
        presenter, start = self.presenter, self.start
        if not presenter.is_moving(span):
            elapsed = [0.0]
        elif span.rule == FIXED:
            felt = range(max(span.before, start), min(span.last, start + steps))
            elapsed = [self.timeline.time.between(span.before, done) for done in felt]
            span = span._replace(before=felt.start)
        else:
            assert self.trial
            frames = min(span.last - span.before, start + steps - self.trial.began)
            elapsed = [frame * presenter.model.dt for frame in range(frames)]
        if span.rule != WHEN:
            span = span._replace(before=span.before - start, last=span.last - start)
        return span, [presenter.pattern(span, each) for each in elapsed]
