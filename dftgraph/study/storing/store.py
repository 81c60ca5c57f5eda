"""The participants of a results folder: one file each, so that a stopped run can be resumed."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from dftgraph.errors import InputError, Location
from dftgraph.nodes import ThresholdTime
from dftgraph.study.running.cells import Cell
from dftgraph.study.running.fingerprints import own_code
from dftgraph.study.running.participant import Failure, Finished, Job, Outcome
from dftgraph.study.running.simulating import Missing, Store, Who
from dftgraph.study.storing import identity, records
from dftgraph.study.storing.folder import RAW, save
from dftgraph.study.storing.identity import CURRENT, Origin
from dftgraph.version import VERSION

log = logging.getLogger("dftgraph")


class FolderStore(Store):
    """Only a failure that another try may mend stays in memory."""

    def __init__(self, folder: Path, origin: Origin) -> None:
        super().__init__()
        self.folder, self.origin = folder, origin
        self.files: dict[Who, Path] = {}  # of the latest batch
        self.is_resumed = any((folder / RAW).iterdir())
        self.may_be_stale = self.is_resumed and origin == CURRENT
        self.repeated: set[str] = set()  # the uses of a user's code that were tried again

    def missing(self, wanted: Sequence[Who]) -> tuple[Missing, int]:
        """A file is named by all that decides its content, so it is never the wrong one.

        Cells that differ only in scoring share their files.
        """
        cells = dict.fromkeys(cell for cell, _ in wanted)
        for cell in cells if self.origin.format == 1 else ():
            self._check_format_1(cell)
        folders = {cell: self.folder / RAW / identity.of_cell(cell, self.origin) for cell in cells}
        self.files = {}
        for cell, number in wanted:
            own = identity.of_participant(cell.job(number), self.origin)
            self.files[cell, number] = folders[cell] / f"{number}-{own}.npz"
        needed = {path: who for who, path in self.files.items()}
        missing: Missing = {path: who for path, who in needed.items() if not self._has(path)}
        stored = len(needed) - len(missing)
        if self.is_resumed:
            log.info("%d of %d participants are already in %s.", stored, len(needed), self.folder)
            self.is_resumed = False  # so that it is said once
        if missing:
            self.require_current("Ask only for the participants that it holds")
        return missing, stored

    def to_repeat(self, missing: Missing) -> Missing:
        """The oldest participant for each use of a user's code, which may read a changed file."""
        if not self.may_be_stale:
            return {}
        stored = [(path, who) for who, path in self.files.items() if path not in missing]
        uses = {cell: own_code(cell.setup, cell.settings.engine) for cell, _ in self.files}
        chosen: Missing = {}
        for path, (cell, number) in sorted(stored, key=lambda each: each[0].stat().st_mtime_ns):
            turn = (number - 1) % len(cell.version.study.counterbalanced)
            use = repr([cell.condition, turn, uses[cell]])
            if uses[cell] and use not in self.repeated:
                self.repeated.add(use)
                chosen[path] = cell, number
        return chosen

    def require_same(self, who: Who, again: Outcome) -> None:
        cell, number = who
        stored = self.take(cell, cell.job(number))
        if isinstance(again, Failure) and not again.lasting:
            problem = f"now fails: {again.reason.rstrip('.')}"
        elif _differ(stored, again):
            problem = "now gives another result"
        else:
            return
        raise InputError(
            f"participant {number} is stored here, and {problem}. Your "
            f"{' or '.join(own_code(cell.setup, cell.settings.engine))} may read a file that has "
            "changed, or draw random numbers of its own. Choose another folder with -o.",
            Location(str(self.folder)),
        )

    def require_current(self, remedy: str) -> None:
        """Refuse to simulate for a folder whose participants might then come out otherwise."""
        if self.origin != CURRENT:
            raise InputError(
                f"this folder was simulated by dftgraph {self.origin.version}, and this is "
                f"{VERSION}. {remedy}, or choose another folder with -o.",
                Location(str(self.folder)),
            )

    def put(self, key: Any, outcome: Outcome) -> None:
        if isinstance(outcome, Failure) and not outcome.lasting:
            self.outcomes[key] = outcome
        else:
            save(key, records.pack(outcome, self._name(key)))

    def take(self, cell: Cell, job: Job) -> Outcome:
        path = self.files[cell, job.participant]
        planned = partial(job.setup.trials, job.participant, job.seed)
        return self.outcomes.get(path) or records.unpack(
            path.read_bytes(), planned, job.setup.model
        )

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder / RAW).as_posix()

    def _has(self, path: Path) -> bool:
        name = self._name(path) if self.origin.format > 2 else None
        return path.is_file() and records.is_whole(path.read_bytes(), name)

    def _check_format_1(self, cell: Cell) -> None:
        """Refuse stored reaction times that may be those of an earlier trial."""
        setup = cell.setup
        timed = [
            n for n in setup.paradigm.follow if isinstance(setup.model.nodes.get(n), ThresholdTime)
        ]
        if timed and any(
            trial.reset == "none" for trial in setup.trials(1, cell.settings.seed)[1:]
        ):
            raise InputError(
                f"dftgraph {self.origin.version} timed {timed[0]!r} from the last reset, not from "
                "the start of each trial. Simulate it again in another folder, named with -o.",
                Location(str(self.folder)),
            )


def _differ(stored: Outcome, again: Outcome) -> bool:
    """Results from two kinds of processor cannot be compared, so they count as the same."""
    if not (isinstance(stored, Finished) and isinstance(again, Finished)):
        return isinstance(stored, Finished) or isinstance(again, Finished)
    return stored.processor == again.processor and not records.are_equal(stored, again)
