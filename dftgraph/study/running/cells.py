"""What is to be run: versions of a study, their conditions, and the settings of the run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dftgraph.engines import ENGINES
from dftgraph.errors import InputError
from dftgraph.study.design.file import MAX_PARTICIPANTS
from dftgraph.study.design.paradigm import Row
from dftgraph.study.design.study import Setup, Study
from dftgraph.study.running.participant import Job


@dataclass(frozen=True, kw_only=True)
class Running:
    """Who takes part, and on which machines. Its subclass `Settings` describes the fields."""

    n: int | None = None
    participants: Sequence[int] = ()
    conditions: Sequence[str] = ()
    seed: int = 0
    engine: str = "compiled"
    jobs: int | None = None
    scheduler: Any = None  # an address, or a Dask cluster
    wait: float | None = None
    progress: Callable[[int, int], None] = lambda done, total: None

    def __post_init__(self) -> None:
        ENGINES.find(self.engine)
        if self.n is not None and self.participants:
            raise InputError("give either the number of participants or which ones, not both")
        if self.jobs is not None and self.scheduler:
            raise InputError("a cluster has its own workers: leave out --jobs")
        if self.wait is not None and not (self.scheduler and self.wait >= 0):
            raise InputError("--wait takes seconds, 0 or more, and goes with --scheduler")
        if self.jobs is not None and self.jobs < 1:
            raise InputError("jobs must be 1 or more")
        if not all(n is None or 1 <= n <= MAX_PARTICIPANTS for n in (self.n, *self.participants)):
            raise InputError(f"participants are counted from 1 to at most {MAX_PARTICIPANTS:,}")


class Version(NamedTuple):
    """One version of a study, such as the intact one, a lesioned one, or a point of a sweep.

    Attributes:
        labels: Values that tell it from the others. They are the first columns of every table.
        study: The study with this version's changes, from `Study.set` or `Study.lesion`.
    """

    labels: Row
    study: Study


@dataclass(frozen=True, eq=False)
class Cell:
    """One condition of one version."""

    version: Version
    condition: str
    settings: Running

    @property
    def setup(self) -> Setup:
        return self.version.study.setup(self.condition)

    @property
    def levels(self) -> Row:
        """Of the factors between participants."""
        return self.version.study.cells[self.condition].levels

    @property
    def title(self) -> str:
        """Which lesion, point and condition this is. Empty if there is only one."""
        parts = [f"{name} {value}" for name, value in self.version.labels.items()]
        return ", ".join(parts + ([] if self.condition == "all" else [self.condition]))

    def job(self, participant: int) -> Job:
        setup = self.version.study.setup(self.condition, participant, self.settings.seed)
        return Job(setup, participant, self.settings.seed, self.settings.engine)
