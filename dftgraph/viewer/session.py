"""One running model, and everything that a page can do to it. It knows nothing of the network."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError, validate_call

from dftgraph.errors import DftError, InputError, unknown
from dftgraph.files.yaml import parse_yaml
from dftgraph.model import Event, Model
from dftgraph.model.checks import require_stable
from dftgraph.model.events import checked_event
from dftgraph.nodes import Number, Positive, Stimulus
from dftgraph.simulation import Simulation
from dftgraph.simulation.edits import alike
from dftgraph.viewer import placed_stimuli
from dftgraph.viewer.changes import Changes
from dftgraph.viewer.live_player import BY_HAND, LivePlayer, TrialSchedule
from dftgraph.viewer.model_source import LoadedFiles, ModelSource
from dftgraph.viewer.undo_history import UndoHistory, Undone, UserChanges
from dftgraph.viewer.value_edit import Key, ValueEdit
from dftgraph.viewer.variant_file import new_file, variant_text, write_new

WATCHABLE_SPEED = 200  # steps per second
RETRY_FILES = 1.0  # seconds
AFTER_FAILURE = "Mend the cause, then press Reset."
AFTER_DIVERGENCE = "Then press Reset and forget, since traces and weights have run away as well."
EXPECTED = (DftError, OSError, ValidationError)
Method = TypeVar("Method", bound=Callable[..., None])
COMMANDS: dict[str, Callable[..., None]] = {}

log = logging.getLogger("dftgraph")


def command(method: Method) -> Method:
    """Let the page call this method, with its arguments checked against the annotations."""
    COMMANDS[method.__name__] = validate_call(method)
    return method


def control_of(message: Mapping[str, Any]) -> str:
    """The control from which a command came, whatever value it asks for."""
    return repr([message.get(key) for key in ("do", "node", "keys", "handle", "key", "field")])


class LearningAtRisk(Exception):
    """An action would discard what was learned, and the user has not yet agreed to that."""


class Session:
    def __init__(
        self, source: ModelSource, remove: Sequence[str], folder: Path, engine: str
    ) -> None:
        self.source, self.folder = source, folder.resolve()
        self.loaded = loaded = source.read()
        first = Changes(source.first_changes(loaded))
        variant = first.variant(loaded.base)
        self.whole = variant.apply(loaded.base)  # with nothing switched off
        self.changes = replace(first, off=tuple(self.whole.select(*remove)))
        model = self.changes.lesioned(self.whole)
        schedule = source.schedule(loaded, variant.values, self.whole)
        self.player = LivePlayer(
            Simulation(model, engine=engine, **source.streams(loaded)), schedule
        )
        self.history = UndoHistory()
        self.file_fault: str | None = None  # why the files were not taken up, when last tried
        self.files_tried = 0.0
        self.playing = True
        self.speed: float | None = min(1000 / model.ms_per_step, WATCHABLE_SPEED)  # None: no limit
        self.messages: dict[str, str] = {}  # by topic
        self.refusals: dict[str, str] = {}  # by subject, until that is mended or they are dismissed
        self.postponed: Callable[[], None] | None = None  # until the question is answered
        self.may_forget = False
        self.before_click = self.changes
        self.revision = 0  # it grows with all that happens, other than steps

    @property
    def simulation(self) -> Simulation:
        return self.player.simulation

    @property
    def user_changes(self) -> UserChanges:
        return UserChanges(self.changes, tuple(self.player.held))

    @contextmanager
    def reporting(self, topic: str) -> Iterator[None]:
        """Put a failure on the page, and carry on."""
        try:
            yield
        except Exception as error:
            self._report(topic, error)

    def _report(self, topic: str, error: Exception) -> None:
        text = _explained(error)
        if topic == "run":
            text += f" {AFTER_DIVERGENCE if self.player.has_diverged else AFTER_FAILURE}"
        if self.messages.get(topic) != text:
            self.messages[topic], self.revision = text, self.revision + 1
            _log_if_unexpected(error)

    def execute(self, message: Mapping[str, Any]) -> None:
        self.revision += 1
        self.dismiss("notice")
        self.refusals.pop(control_of(message), None)
        arguments = dict(message)
        try:
            if (name := str(arguments.pop("do", ""))) not in COMMANDS:
                raise InputError(unknown("command", name, COMMANDS))
            COMMANDS[name](self, **arguments)
        except LearningAtRisk as risk:
            self._ask(risk, partial(self.execute, message))
        except Exception as error:
            self.refusals[control_of(message)] = _explained(error)
            _log_if_unexpected(error)
        self.messages.pop("refusal", None)
        if self.refusals:
            self.messages["refusal"] = "\n".join(self.refusals.values())

    def _ask(self, risk: LearningAtRisk, action: Callable[[], None]) -> None:
        self.messages["question"], self.postponed = str(risk), action
        self.revision += 1

    def _require_consent(self, cause: str, nodes: Collection[str]) -> None:
        """Call this before anything that discards what these nodes have learned."""
        if self.may_forget or not nodes:
            return
        if names := [name for name in self.player.have_learned if name in nodes]:
            raise LearningAtRisk(f"{cause} That discards what was learned in {', '.join(names)}.")

    def advance(self, steps: int) -> None:
        playing, self.playing = self.playing, False  # so that a failure leaves it paused
        with self.reporting("run"):
            trials, changes = self.player.trials, self.player.changes
            self.player.take(steps)
            if trials is not self.player.trials or changes != self.player.changes:
                self.revision += 1  # the menu of trials or the inspector's values are outdated
            self.playing = playing
            return
        self.player.goal = None

    @command
    def play(self, on: bool) -> None:
        self.playing = on
        if not on:
            self.player.goal = None

    @command
    def step(self, count: Annotated[int, Field(ge=1, le=100)] = 1) -> None:
        self.play(False)
        self.advance(count)

    @command
    def set_speed(self, speed: Positive | None) -> None:
        self.speed = speed

    @command
    def reset(self, learned: bool) -> None:
        """Return to rest. Without what was learned it is a new run, with the same noise again."""
        if self.player.has_diverged and not learned:
            self._require_consent("The run has diverged, so it must start anew.", self.whole.nodes)
        if learned or self.player.has_diverged:
            self.player.start_anew(None if self.player.index is None else 0)
        else:
            self.simulation.reset()
            self.player.restart(self.player.index)
        self.dismiss("run")

    @command
    def choose_trial(self, trial: int | None) -> None:
        if trial is not None and trial not in range(len(self.player.trials)):
            raise InputError(f"there is no trial {trial + 1}")
        if self.player.needs_new_run(trial):
            self._require_consent("To reach this trial, the run must start anew.", self.whole.nodes)
        self.player.go_to(trial)

    @command
    def repeat(self, on: bool) -> None:
        self.player.repeat = on

    @command
    def dismiss(self, topic: str) -> None:
        self.messages.pop(topic, None)
        if topic == "refusal":
            self.refusals.clear()

    @command
    def answer(self, forget: bool) -> None:
        """Carry out what was postponed because it discards learning, or else drop it."""
        action, self.postponed = self.postponed, None
        self.dismiss("question")
        if action and forget:
            self.may_forget = True
            try:
                action()
            finally:
                self.may_forget = False

    @command
    def tune(
        self, node: str | None, keys: Annotated[list[Key], Field(min_length=1)], text: str
    ) -> None:
        """Set a parameter of a node, or else of the model, to what YAML `text` says."""
        edit = ValueEdit(node, tuple(keys), None)
        try:
            edit = edit._replace(value=parse_yaml(text, "the value"))
            self._apply(self.changes.with_edit(edit))
        except DftError as error:  # all was well before, so no file is to blame
            raise InputError(f"{edit.path} = {text:.60} is refused: {error.message}") from None

    @command
    def switch(self, node: str, on: bool) -> None:
        self._apply(self.changes.switched(self._known(node), on))

    @command
    def undo(self, name: str | int, lesion: bool = False) -> None:
        """Take back a value by its path, an added node or a `lesion` by the node's name, or an
        event by its index."""
        changes, held = before = self.user_changes
        if isinstance(name, str):
            self._apply(changes.switched(name, on=True) if lesion else changes.without(name))
        elif name in range(len(held)):
            self.player.hold([*held[:name], *held[name + 1 :]])
            name = held[name].stimulus
        else:
            return
        self.history.add(Undone(f"{name} is off" if lesion else name, before, self.user_changes))

    @command
    def click_slider(self) -> None:
        self.before_click = self.changes

    @command
    def double_click_slider(self, path: str) -> None:
        """Undo the value that was tuned, not the one to which the first click moved the slider."""
        self._apply(self.before_click)
        if any(edit.path == path for edit in self.changes.edits):
            self.undo(path)

    @command
    def redo(self) -> None:
        """Take back the latest undo."""
        if not (undone := self.history.latest(self.user_changes)):
            raise InputError("there is nothing to redo")
        self._apply(undone.before.changes, held=undone.before.held)
        self.history.drop_latest()

    @command
    def place(self, field: str, position: dict[str, Number]) -> None:
        model = self.simulation.model
        if self._known(field) not in model.nodes or not model.nodes[field].sums_inputs:
            raise InputError(f"{field!r} takes no stimulus: choose a field that is switched on")
        if event := placed_stimuli.held_event(model, field, position):
            self.player.hold([*self.player.held, checked_event(event, model)])
        else:
            name, spec = placed_stimuli.new_stimulus(self.whole, field, position)
            self._apply(replace(self.changes, added={**self.changes.added, name: spec}))

    @command
    def move(self, handle: str | int, position: dict[str, Number]) -> None:
        """Put a stimulus that is being dragged on the nearest site."""
        model, held = self.simulation.model, list(self.player.held)
        places = {each["id"]: each["position"] for each in placed_stimuli.handles(model, held)}
        if handle not in places:
            raise InputError("that stimulus is no longer there")
        place = {
            name: placed_stimuli.on_site(model.dimensions[name], position)
            if name in position
            else old
            for name, old in places[handle].items()
        }
        if isinstance(handle, str):
            self._move_node(handle, places[handle], place)
        else:
            held[handle] = checked_event(replace(held[handle], position=place), model)
            self.player.hold(held)

    @command
    def adjust(self, handle: int, key: str, text: str) -> None:
        """Set the amplitude of a placed event, or its position along the dimension `key`."""
        held = list(self.player.held)
        if handle not in range(len(held)):
            raise InputError("that stimulus is no longer there")
        try:
            row = held[handle].to_row() | {key: parse_yaml(text, "the value")}
            held[handle] = checked_event(Event.from_row(row, BY_HAND), self.simulation.model)
        except DftError as error:
            raise InputError(f"{key} = {text:.60} is refused: {error.message}") from None
        self.player.hold(held)

    @command
    def save(self, name: str) -> None:
        """A study's values and trials stay out of the variant, which would else override them."""
        if self.refusals or self.postponed:
            raise InputError(
                "Not saved, since a change did not take effect. Correct it or dismiss this "
                "message, then save again."
            )
        path, events = new_file(self.folder, name), self.player.held
        if not self.source.study:
            events = [*self.player.trial.events, *events]
        elif not events:
            events = list(self.loaded.model.events)  # which is no change
        base = self.source.reference(self.folder)
        write_new(path, variant_text(self.changes, self.loaded, base, events, path))
        self.messages["notice"] = f"Saved {path}"

    def follow_files(self) -> None:
        """Take up edited files. If they are at fault, the last good model goes on.

        They are then tried again now and then, since the cause may lie outside them: in a file that
        does not yet exist, or in undoing a change on the page.
        """
        due = self.file_fault is not None and time.monotonic() >= self.files_tried + RETRY_FILES
        if self.source.edited():
            self.file_fault = None
        elif not (due and self.source.unchanged):
            return
        self._try_files()

    def _try_files(self) -> None:
        try:
            self._reload()
        except LearningAtRisk as risk:
            self.file_fault = None
            self.messages["file"] = "the edit discards learning. Save it again to be asked again."
            self._ask(risk, self._try_files)
        except Exception as error:
            if isinstance(error, DftError) and error.at:
                self.source.watch([error.at.file])  # it may be a new base
            if str(error) != self.file_fault:  # or else a dismissed message would come back
                self.file_fault = str(error)
                self.dismiss("notice")
                self._report("file", error)
        self.files_tried = time.monotonic()

    def _reload(self) -> None:
        loaded = self.source.read()
        changes = self.changes.after_reload(self.loaded.base, loaded.base)
        variant = changes.variant(loaded.base)
        schedule = self.source.schedule(loaded, variant.values, variant.apply(loaded.base))
        lost = ", ".join(name for name in self.changes.names if name not in changes.names)
        self._apply(changes, loaded, schedule)
        dropped = f" The file overrides your changes to {lost}." if lost else ""
        self.messages["notice"] = f"Reloaded at {time.strftime('%X')}.{dropped}"
        self.file_fault, self.revision = None, self.revision + 1
        self.dismiss("file")

    def _move_node(
        self, name: str, old: placed_stimuli.Position, new: placed_stimuli.Position
    ) -> None:
        """Only the coordinates that moved become changes, so the others still follow the file."""
        node, changes = self.whole.nodes[name], self.changes
        assert isinstance(node, Stimulus)
        if isinstance(node.position, dict):
            moved = [
                ValueEdit(name, ("position", dim), x) for dim, x in new.items() if x != old[dim]
            ]
        else:  # one number, which stays one while it can
            places = set(new.values())
            moved = [ValueEdit(name, ("position",), places.pop() if len(places) == 1 else new)]
        for edit in moved:
            changes = changes.with_edit(edit)
        self._apply(changes)

    def _known(self, node: str) -> str:
        if node not in self.whole.nodes:
            raise InputError(unknown("node", node, self.whole.nodes))
        return node

    def _apply(
        self,
        changes: Changes,
        loaded: LoadedFiles | None = None,
        schedule: TrialSchedule | None = None,
        held: Sequence[Event] | None = None,
    ) -> None:
        """Go on with these changes. If they are refused, all stays as it was."""
        player = self.player
        loaded, schedule = loaded or self.loaded, schedule or player.schedule
        trials = player.expected_trials(schedule)
        whole = changes.variant(loaded.base).apply(loaded.base)
        model = changes.lesioned(whole)
        require_stable(whole)
        for trial in trials:
            for event in trial.events:
                checked_event(event, model)
        held, lost = _suitable_events(player.held if held is None else held, model)
        rebuilt = (whole.nodes.keys() & self.whole.nodes.keys()) - alike(self.whole, whole)
        self._require_consent("This change gives some nodes other dimensions or types.", rebuilt)
        anew = trials != player.trials
        with self.simulation.events_kept_on_failure():
            self.simulation.clear_events(None if anew else BY_HAND)
            player.edit(model, {} if anew else player.changes)
        player.hold(held)
        self.loaded, self.whole, self.changes = loaded, whole, changes
        if lost:
            self.messages["dropped"] = " ".join(lost)
        player.use_schedule(schedule, anew)


def _explained(error: Exception) -> str:
    return str(error) if isinstance(error, EXPECTED) else f"{type(error).__name__}: {error}"


def _log_if_unexpected(error: Exception) -> None:
    """It is then a fault in code, perhaps a plugin's, whose author needs the traceback."""
    if not isinstance(error, EXPECTED):
        log.error("The viewer goes on after %s", _explained(error), exc_info=error)


def _suitable_events(held: Sequence[Event], model: Model) -> tuple[list[Event], list[str]]:
    """The events placed by hand that suit a model, and a sentence about each of the others."""
    kept, lost = [], []
    for event in held:
        try:
            kept.append(checked_event(event, model))
        except DftError as error:
            reason = error.message.rstrip(".")
            lost.append(f"The {event.stimulus!r} that you placed has been taken away ({reason}).")
    return kept, lost
