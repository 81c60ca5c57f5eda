"""Folders of other versions of dftgraph. Their participants are scored again, and none are added.

All that differs between the formats is here. A file is converted as it is read, and never
rewritten, so the version that made a folder can still use it.
"""

from collections.abc import Sequence
from pathlib import Path

from dftgraph.errors import InputError, Location
from dftgraph.model import Model
from dftgraph.nodes import ThresholdTime
from dftgraph.results.manifest import CURRENT, Origin
from dftgraph.study.running.cells import Cell
from dftgraph.study.running.jobs import Job, Outcome
from dftgraph.study.running.workers import Missing, Who
from dftgraph.study.storing import records
from dftgraph.study.storing.identity import Identity
from dftgraph.study.storing.store import FolderStore


def identity_for(origin: Origin) -> Identity:
    return Format1Identity(origin.version) if origin.format == 1 else Identity(origin.version)


def store_for(folder: Path, origin: Origin) -> FolderStore:
    if origin == CURRENT:
        return FolderStore(folder, identity_for(origin))
    kind = {1: Format1Store, 2: Format2Store}.get(origin.format, OtherVersionStore)
    return kind(folder, identity_for(origin))


class OtherVersionStore(FolderStore):
    """New participants might come out otherwise than the stored ones, so it takes none."""

    def missing(self, wanted: Sequence[Who]) -> tuple[Missing, int]:
        missing, stored = super().missing(wanted)
        if missing:
            self.require_current("Ask only for the participants that it holds")
        return missing, stored

    def to_repeat(self, missing: Missing) -> Missing:
        return {}

    def require_current(self, remedy: str) -> None:
        raise InputError(
            f"this folder was simulated by dftgraph {self.identity.version}, and this is "
            f"{CURRENT.version}. {remedy}, or choose another folder with -o.",
            Location(str(self.folder)),
        )


class Format2Store(OtherVersionStore):
    """A participant's file does not hold its own name."""

    def _has(self, path: Path) -> bool:
        return path.is_file() and records.whole_index(path.read_bytes()) is not None


class Format1Store(Format2Store):
    """A file does not say where its trials end, and a reaction time counts from the last reset."""

    def take(self, cell: Cell, job: Job) -> Outcome:
        setup = job.setup
        trials = setup.trials(job.participant, job.seed)
        nodes = [setup.model.nodes.get(name) for name in setup.paradigm.follow]
        is_timed = any(isinstance(node, ThresholdTime) for node in nodes)
        if is_timed and any(trial.reset == "none" for trial in trials[1:]):
            raise InputError(
                f"dftgraph {self.identity.version} timed reactions from the last reset, not from "
                "the start of each trial. Simulate it again in another folder, named with -o.",
                Location(str(self.folder)),
            )
        index, courses, stacks = records.read(self.files[cell, job.participant].read_bytes())
        index["trials"] = [
            [
                dict.fromkeys(courses, trial.steps(setup.model)),
                stacks.keys() & trial.snapshots,
                None,
            ]
            for trial in trials
        ]
        return records.unpack(index, courses, stacks)


class Format1Identity(Identity):
    """It says nothing of a user's code."""

    def of_code(self, model: Model) -> dict[str, str]:
        return {}
