"""The participants of a results folder: one file each, so that a stopped run can be resumed."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dftgraph.errors import InputError, Location
from dftgraph.files.disk import drafting
from dftgraph.results.folder import RAW
from dftgraph.study.running.cells import Cell
from dftgraph.study.running.fingerprints import own_code
from dftgraph.study.running.jobs import Failure, Finished, Job, Outcome
from dftgraph.study.running.workers import Missing, Store, Who
from dftgraph.study.storing import records
from dftgraph.study.storing.identity import Identity

log = logging.getLogger("dftgraph")


class FolderStore(Store):
    """Only a failure that another try may mend stays in memory."""

    def __init__(self, folder: Path, identity: Identity) -> None:
        super().__init__()
        self.folder, self.identity = folder, identity
        self.files: dict[Who, Path] = {}  # of the latest batch
        self.is_resumed = self.may_be_stale = any(folder.glob(f"{RAW}/*"))
        self.repeated: set[str] = set()  # the uses of a user's code that were tried again

    def missing(self, wanted: Sequence[Who]) -> tuple[Missing, int]:
        """A file is named by all that decides its content, so it is never the wrong one.

        Cells that differ only in scoring share their files.
        """
        cells: dict[Cell, list[int]] = {}
        for cell, number in wanted:
            cells.setdefault(cell, []).append(number)
        files = {}
        for cell, numbers in cells.items():
            folder = self.folder / RAW / self.identity.of_cell(cell)
            digests = self.identity.of_participants(cell, numbers)
            for number, own in zip(numbers, digests, strict=True):
                files[cell, number] = folder / f"{number}-{own}.npz"
        self.files = {who: files[who] for who in wanted}
        needed = {path: who for who, path in self.files.items()}
        missing: Missing = {path: who for path, who in needed.items() if not self._has(path)}
        stored = len(needed) - len(missing)
        if self.is_resumed:
            log.info("%d of %d participants are already in %s.", stored, len(needed), self.folder)
            self.is_resumed = False  # so that it is said once
        return missing, stored

    def to_repeat(self, missing: Missing) -> Missing:
        """The oldest participant for each use of a user's code, which may read a changed file."""
        if not self.may_be_stale:
            return {}
        cells = {cell for cell, _ in self.files}
        uses = {cell: own_code(cell.setup, cell.settings.engine) for cell in cells}
        stored = [(p, who) for who, p in self.files.items() if uses[who[0]] and p not in missing]
        chosen: Missing = {}
        for path, (cell, number) in sorted(stored, key=lambda each: each[0].stat().st_mtime_ns):
            turn = (number - 1) % len(cell.version.study.counterbalanced)
            use = repr([cell.condition, turn, uses[cell]])
            if use not in self.repeated:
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
        """Refuse to simulate if the folder is of another version, which this one is not."""

    def put(self, key: Any, outcome: Outcome) -> None:
        """It does not wait for the disk. A file that a power cut damages counts as missing."""
        if isinstance(outcome, Failure) and not outcome.lasting:
            self.outcomes[key] = outcome
            return
        key.parent.mkdir(parents=True, exist_ok=True)
        with drafting(key) as draft:
            draft.write_bytes(records.pack(outcome, self._name(key)))
            draft.replace(key)

    def take(self, cell: Cell, job: Job) -> Outcome:
        path = self.files[cell, job.participant]
        return self.outcomes.get(path) or records.unpack(*records.read(path.read_bytes()))

    def _name(self, path: Path) -> str:
        return f"{path.parent.name}/{path.name}"

    def _has(self, path: Path) -> bool:
        index = records.whole_index(path.read_bytes()) if path.is_file() else None
        return index is not None and index.get("name") == self._name(path)


def _differ(stored: Outcome, again: Outcome) -> bool:
    """Results from two kinds of processor cannot be compared, so they count as the same."""
    if not (isinstance(stored, Finished) and isinstance(again, Finished)):
        return isinstance(stored, Finished) or isinstance(again, Finished)
    return stored.processor == again.processor and not records.are_equal(stored, again)
