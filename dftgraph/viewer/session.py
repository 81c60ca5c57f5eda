"""One running model, and everything that a page can do to it. It knows nothing of the network."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError, validate_call

from dftgraph.documents import parse_yaml
from dftgraph.errors import DftError, InputError, unknown
from dftgraph.model import Event, Model
from dftgraph.model.checks import require_stable
from dftgraph.model.events import checked
from dftgraph.nodes import Number, Positive
from dftgraph.viewer import placing
from dftgraph.viewer.changes import Changes, new_file, variant_text, write_new
from dftgraph.viewer.knobs import Key, assignment
from dftgraph.viewer.live import LiveSimulation
from dftgraph.viewer.script import Player, Trial
from dftgraph.viewer.source import Source

WATCHABLE_SPEED = 200  # steps per second
Method = TypeVar("Method", bound=Callable[..., None])
COMMANDS: dict[str, Callable[..., None]] = {}

log = logging.getLogger("dftgraph")


def command(method: Method) -> Method:
    """Let the page call this method, with its arguments checked against the annotations."""
    COMMANDS[method.__name__] = validate_call(method)
    return method


class Session:
    def __init__(self, source: Source, remove: Sequence[str], folder: Path, engine: str) -> None:
        self.source, self.folder = source, folder.resolve()
        self.base = source.model()
        self.preset = source.preset(self.base)
        self.whole = Changes(self.preset).whole(self.base)  # with nothing switched off
        self.changes = Changes(self.preset, tuple(self.whole.select(*remove)))
        model, trials = self.changes.lesioned(self.whole), source.trials(self.whole)
        self.settings: dict[str, Any] = {"engine": engine, **source.streams(self.base)}
        self.player = Player(LiveSimulation(model, **self.settings), trials)
        self.playing = True
        self.speed: float | None = min(1000 / model.ms_per_step, WATCHABLE_SPEED)  # None: flat out
        self.messages: dict[str, str] = {}  # by topic
        self.revision = 0  # it grows with all that happens, other than steps

    @property
    def simulation(self) -> LiveSimulation:
        return self.player.simulation

    @contextmanager
    def reporting(self, topic: str) -> Iterator[None]:
        """Put a failure on the page, and carry on."""
        try:
            yield
        except Exception as error:
            expected = isinstance(error, DftError | OSError | ValidationError)
            text = str(error) if expected else f"{type(error).__name__}: {error}"
            if self.messages.get(topic) != text:
                self.messages[topic], self.revision = text, self.revision + 1
                if not expected:  # a fault in code, perhaps a plugin's, whose author needs this
                    log.exception("The viewer goes on after %s", text)

    def obey(self, message: Mapping[str, Any]) -> None:
        self.revision += 1
        self.dismiss("refusal")
        self.dismiss("notice")
        with self.reporting("refusal"):
            arguments = dict(message)
            if (name := str(arguments.pop("do", ""))) not in COMMANDS:
                raise InputError(unknown("command", name, COMMANDS))
            COMMANDS[name](self, **arguments)

    def advance(self, steps: int) -> None:
        playing, self.playing = self.playing, False  # so that a failure leaves it paused
        with self.reporting("run"):
            self.player.advance(steps)
            self.playing = playing

    @command
    def play(self, on: bool) -> None:
        self.playing = on

    @command
    def step(self, count: Annotated[int, Field(ge=1, le=100)] = 1) -> None:
        self.playing = False
        self.advance(count)

    @command
    def pace(self, speed: Positive | None) -> None:
        self.speed = speed

    @command
    def reset(self, learned: bool) -> None:
        """Return to rest. Without what was learned it is a new run, with the same noise again."""
        index = self.player.index
        if learned:
            self.player.simulation = LiveSimulation(self.simulation.model, **self.settings)
        else:
            self.simulation.reset()
        self.player.begin(0 if learned and index else index)
        self.dismiss("run")

    @command
    def cue(self, trial: int | None) -> None:
        if trial is not None and trial not in range(len(self.player.trials)):
            raise InputError(f"there is no trial {trial + 1}")
        self.player.begin(trial)

    @command
    def repeat(self, on: bool) -> None:
        self.player.repeat = on

    @command
    def dismiss(self, topic: str) -> None:
        self.messages.pop(topic, None)

    @command
    def tune(
        self, node: str | None, keys: Annotated[list[Key], Field(min_length=1)], text: str
    ) -> None:
        """Set a parameter of a node, or else of the model, to what YAML `text` says."""
        value = parse_yaml(text, "the value")
        self._adopt(self.changes.with_value(*assignment(self.whole, node, keys, value)))

    @command
    def switch(self, node: str, on: bool) -> None:
        others = tuple(name for name in self.changes.off if name != node)
        self._adopt(replace(self.changes, off=others if on else (*others, self._known(node))))

    @command
    def undo(self, name: str | int) -> None:
        """Take back a value by its path, an added node by its name, or an event by its index."""
        if isinstance(name, int):
            self.player.hold([event for i, event in enumerate(self.player.held) if i != name])
        else:
            self._adopt(self.changes.without(name))

    @command
    def place(self, field: str, position: dict[str, Number]) -> None:
        model = self.simulation.model
        if self._known(field) not in model.nodes or not model.nodes[field].sums_inputs:
            raise InputError(f"{field!r} takes no stimulus: choose a field that is switched on")
        if event := placing.held_event(model, field, position):
            self.player.hold([*self.player.held, checked(event, model)])
        else:
            name, spec = placing.new_stimulus(self.whole, field, position)
            self._adopt(replace(self.changes, added={**self.changes.added, name: spec}))

    @command
    def move(
        self, handle: str | int, position: dict[str, Number], amplitude: Number | None = None
    ) -> None:
        model, held = self.simulation.model, list(self.player.held)
        places = {each["id"]: each["position"] for each in placing.handles(model, held)}
        if handle not in places:
            raise InputError("that stimulus is no longer there")
        place = {
            name: placing.on_site(model.dimensions[name], position) if name in position else old
            for name, old in places[handle].items()
        }
        if isinstance(handle, str):
            self._adopt(self.changes.with_value(f"{handle}.position", place))
        else:
            height = held[handle].amplitude if amplitude is None else amplitude
            held[handle] = checked(replace(held[handle], position=place, amplitude=height), model)
            self.player.hold(held)

    @command
    def save(self, name: str) -> None:
        path, trial = new_file(self.folder, name), self.player.trial
        events = [*(trial.events if trial and not self.source.study else ()), *self.player.held]
        base = self.source.reference(self.folder)
        write_new(
            path, variant_text(self.changes, self.base, base, self.player.model, events, path)
        )
        self.messages["notice"] = f"Saved {path}"

    def reload(self) -> None:
        """Take up the files as they now are. If they are at fault, the last good model goes on."""
        self.revision += 1
        self.dismiss("file")
        with self.reporting("file"):
            try:
                base = self.source.model()
                preset = self.source.preset(base)
                changes = self.changes.carried(self.base, base).following(self.preset, preset)
                trials = self.source.trials(changes.whole(base))
            except DftError as error:
                self.source.watch([error.at.file] if error.at else [])  # it may be a new base
                raise
            lost = [*self.changes.values, *self.changes.off, *self.changes.added]
            lost = [n for n in lost if n not in (*changes.values, *changes.off, *changes.added)]
            self._adopt(changes, base, trials)
            self.preset = preset
            dropped = f" The file overrides your changes to {', '.join(lost)}." if lost else ""
            self.messages["notice"] = f"Reloaded at {time.strftime('%X')}.{dropped}"

    def _known(self, node: str) -> str:
        if node not in self.whole.nodes:
            raise InputError(unknown("node", node, self.whole.nodes))
        return node

    def _adopt(
        self, changes: Changes, base: Model | None = None, trials: Sequence[Trial] | None = None
    ) -> None:
        """Go on with these changes. If they are refused, all stays as it was."""
        player, before = self.player, self.simulation.model
        base, trials = base or self.base, player.trials if trials is None else trials
        whole = changes.whole(base)
        model = changes.lesioned(whole)
        require_stable(whole)
        for event in (event for trial in trials for event in trial.events):
            checked(event, model)
        anew = trials != player.trials or model.ms_per_step != before.ms_per_step
        if anew:
            self.simulation.clear_events()
        player.hold(list(_fitting(player.held, model)))
        player.edit(model, {} if anew else player.changes)
        self.base, self.whole, self.changes = base, whole, changes
        if anew:
            index = player.index if player.trials else 0
            player.trials = trials
            player.begin(None if index is None or not trials else min(index, len(trials) - 1))


def _fitting(events: Sequence[Event], model: Model) -> Iterator[Event]:
    for event in events:
        with suppress(DftError):
            yield checked(event, model)
