"""What is to be run: versions of a study, their conditions, and the settings of the run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

from dftgraph.arguments import without_numpy
from dftgraph.engines import ENGINES
from dftgraph.errors import InputError, unknown
from dftgraph.simulation.arguments import names, whole
from dftgraph.study.design.paradigm import Row
from dftgraph.study.running.jobs import Job
from dftgraph.study.setup.sections import MAX_PARTICIPANTS
from dftgraph.study.setup.study import Setup, Study

MOST_JOBS_KEPT = 500


@dataclass(frozen=True, kw_only=True)
class Running:
    """Who takes part, and on which machines. Its subclass `Settings` describes the fields."""

    n: int | None = None
    participants: int | Sequence[int] = ()
    conditions: str | Sequence[str] = ()
    seed: int = 0
    engine: str = "compiled"
    jobs: int | None = None
    scheduler: Any = None  # an address, or a Dask cluster
    wait: float | None = None
    progress: Callable[[int, int], None] | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, without_numpy(value))
        ENGINES.find(self.engine)
        whole("seed", self.seed)
        if self.n is not None and self.participants != ():
            raise InputError("give either the number of participants or which ones, not both")
        if self.jobs is not None and self.scheduler:
            raise InputError("a cluster has its own workers: leave out --jobs")
        if self.wait is not None and not (self.scheduler and self.wait >= 0):
            raise InputError("--wait takes seconds, 0 or more, and goes with --scheduler")
        if self.jobs is not None and self.jobs < 1:
            raise InputError("jobs must be 1 or more")
        self.numbers(1)

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Make the settings from a function's keywords, and refuse an unknown one by name.

        Args:
            keywords: The values by name. None stands for the default.

        Returns:
            The checked settings.
        """
        known = [each.name for each in fields(cls)]
        if wrong := keywords.keys() - set(known):
            name = min(wrong)
            raise InputError(unknown("keyword", name, known))
        return cls(**{name: value for name, value in keywords.items() if value is not None})

    def numbers(self, usual: int) -> Sequence[int]:
        """List the participants of each condition.

        Args:
            usual: How many there are unless `n` or `participants` says.

        Returns:
            Their numbers, which count from 1.
        """
        given = self.participants if self.n is None else self.n
        numbers: Sequence[int] = range(1, usual + 1)
        if not isinstance(given, Iterable):
            numbers = range(1, whole("the number of participants", given) + 1)
        elif given != ():
            numbers = sorted({whole("a participant", each) for each in given})
        if not numbers or numbers[0] < 1 or numbers[-1] > MAX_PARTICIPANTS:
            raise InputError(
                f"give at least one participant. They are counted from 1 to at most "
                f"{MAX_PARTICIPANTS:,}."
            )
        return numbers

    @property
    def chosen_conditions(self) -> list[str]:
        """`conditions` as a list."""
        return names("conditions", self.conditions)


class Version(NamedTuple):
    """One version of a study, such as the intact one, a lesioned one, or a point of a sweep.

    Attributes:
        labels: Values that tell it from the others. They are the first columns of every table.
        study: The study with this version's changes, from `Study.set` or `Study.lesion`.
    """

    labels: Row
    study: Study

    @property
    def title(self) -> str:
        """Its labels in one line, which is empty if it has none."""
        return ", ".join(f"{name} {value}" for name, value in self.labels.items())


@dataclass(frozen=True, eq=False)
class Cell:
    """One condition of one version."""

    version: Version
    condition: str
    settings: Running
    # A participant with values of its own has a model, which storing and scoring need again.
    own_jobs: dict[tuple["Cell", int], Job] = field(default_factory=dict, repr=False)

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
        condition = "" if self.condition == "all" else self.condition
        return ", ".join(filter(None, [self.version.title, condition]))

    def job(self, participant: int) -> Job:
        if job := self.own_jobs.get((self, participant)):
            return job
        setup = self.version.study.setup(self.condition, participant, self.settings.seed)
        job = Job(setup, participant, self.settings.seed, self.settings.engine)
        if setup.own and len(self.own_jobs) < MOST_JOBS_KEPT:
            self.own_jobs[self, participant] = job
        return job
