"""Where the model and its trials come from, and whether those files have been edited."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dftgraph.errors import InputError, unknown
from dftgraph.model import Model, load, read_events
from dftgraph.model.loading import source_files
from dftgraph.study import Study, load_study
from dftgraph.study.participant import noise_seed
from dftgraph.viewer.script import Trial, single_trial

Stamps = dict[Path, tuple[int, int] | None]


@dataclass
class Source:
    given: Model | str | Path
    values: Mapping[str, Any] = field(default_factory=dict)  # of the model, or a study's options
    events: str | Path | None = None
    study: str | Path | None = None
    condition: str | None = None
    participant: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.events and self.study:
            raise InputError("give either events or a study, not both")
        if not self.study and (self.condition, self.participant) != (None, None):
            raise InputError("a condition or a participant belongs to a study: name one")
        if self.participant is not None and self.participant < 1:
            raise InputError("participants are numbered from 1")
        self._read: Stamps = {}  # each file as it was when last read
        self._seen: Stamps = {}  # and at the last look

    @property
    def name(self) -> str:
        return "model" if isinstance(self.given, Model) else Path(self.given).stem

    def model(self) -> Model:
        if isinstance(self.given, Model):
            return self.given
        model = load(self.given)
        self.watch(source_files(self.given))
        self.watch(event.at.file for event in model.events if event.at)
        return model

    def preset(self, model: Model) -> dict[str, Any]:
        """The first changes to the model: those that the study makes, and then the user's."""
        if not self.study:
            return dict(self.values)
        study, condition = self._study(model)
        _, edits = study.set(self.values).changes_in(condition)
        return dict(edits)

    def streams(self, model: Model) -> dict[str, int]:
        """What keys the noise. In a study it is the same as for that participant."""
        if not self.study:
            return {"seed": self.seed}
        _, condition = self._study(model)
        return {"seed": noise_seed(self.seed, condition), "participant": self.participant or 1}

    def trials(self, model: Model) -> list[Trial]:
        if self.study:
            study, condition = self._study(model)
            trials = study.trials(condition, self.participant or 1, self.seed)
            return [
                Trial(_label(number, t.labels), t.events, t.duration_ms, t.reset, t.changes)
                for number, t in enumerate(trials, 1)
            ]
        if self.events:
            self.watch([self.events])
            return single_trial(Path(self.events).name, read_events(self.events, model))
        return single_trial("The model's events", model.events)

    def _study(self, model: Model) -> tuple[Study, str]:
        study = load_study(str(self.study), model)
        self.watch([study.path])
        condition = self.condition or study.conditions[0]
        if condition not in study.conditions:
            raise InputError(unknown("condition", condition, study.conditions))
        options = {name: self.values[name] for name in study.file.options if name in self.values}
        return study.set(options), condition

    def reference(self, folder: Path) -> str | None:
        """How a variant in `folder` names the model as its base."""
        if isinstance(self.given, Model):
            return None
        if not Path(self.given).is_file():
            return str(self.given)  # a bundled name
        path = Path(self.given).resolve()
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    def watch(self, files: Iterable[str | Path]) -> None:
        self._read = _stamps({Path(file) for file in files}) | self._read

    def edited(self) -> bool:
        """Whether a file has changed and then stood still, as it does once an editor is done."""
        before, self._seen = self._seen, _stamps(self._read)
        if self._seen == self._read or self._seen != before:
            return False
        self._read = self._seen
        return True


def _label(number: int, labels: Mapping[str, Any]) -> str:
    described = ", ".join(
        f"{key} {value}" for key, value in labels.items() if value not in ("", None)
    )
    return f"Trial {number}: {described}" if described else f"Trial {number}"


def _stamps(paths: Iterable[Path]) -> Stamps:
    def stamp(path: Path) -> tuple[int, int] | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    return {path: stamp(path) for path in paths}
