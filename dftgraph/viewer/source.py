"""Where the model and its trials come from, and whether those files have been edited."""

from collections.abc import Iterable
from pathlib import Path

from dftgraph.errors import InputError
from dftgraph.model import Model, load, read_events
from dftgraph.model.loading import source_files
from dftgraph.viewer.script import Trial, single_trial

Stamps = dict[Path, tuple[int, int] | None]


class Source:
    def __init__(
        self,
        model: Model | str | Path,
        events: str | Path | None = None,
        study: str | Path | None = None,
        seed: int = 0,
    ) -> None:
        if events and study:
            raise InputError("give either events or a study, not both")
        self.given, self.events, self.study, self.seed = model, events, study, seed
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

    def trials(self, model: Model) -> list[Trial]:
        if self.events:
            self.watch([self.events])
            return single_trial(Path(self.events).name, read_events(self.events, model))
        return single_trial("The model's events", model.events)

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


def _stamps(paths: Iterable[Path]) -> Stamps:
    def stamp(path: Path) -> tuple[int, int] | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    return {path: stamp(path) for path in paths}
