"""Running one participant. A worker needs only the job, and returns only what was recorded."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any, NamedTuple

from dftgraph.engines import ENGINES
from dftgraph.errors import DivergenceError, InputError
from dftgraph.nodes import NODE_TYPES, Array
from dftgraph.study.design.trials import Respond, run_trials
from dftgraph.study.running import fingerprints
from dftgraph.study.setup.study import Setup
from dftgraph.version import VERSION


class TrialRecord(NamedTuple):
    """A `Recorded` without its trial, which the design can give again."""

    courses: dict[str, Array]
    snapshots: dict[str, Array]
    ended: int | None


class Failure(NamedTuple):
    """Why a participant has no result."""

    reason: str
    lasting: bool = False  # so another try would end the same way


class Finished(NamedTuple):
    """What happened in each of a participant's trials."""

    trials: list[TrialRecord]
    processor: str = ""  # another kind may round otherwise, and so give another result


Outcome = Finished | Failure


@cache
def processor() -> str:
    """The kind of processor, with the libraries that decide how it rounds."""
    from llvmlite.binding import get_host_cpu_name

    libraries = [f"{name} {metadata.version(name)}" for name in ("numpy", "numba")]
    return ", ".join([get_host_cpu_name(), sys.platform, *libraries])


@dataclass(frozen=True)
class Job:
    setup: Setup
    participant: int
    seed: int
    engine: str

    def begin(self) -> Respond:
        """A new participant, as a function that answers each trial."""
        return self.setup.learner.begin(
            self.setup.context(self.participant, self.seed, self.engine)
        )

    def run(self) -> Outcome:
        setup, records = self.setup, []
        respond = self.begin()
        try:
            for recorded in run_trials(setup.script(self.participant, self.seed), respond):
                records.append(TrialRecord(*recorded[1:]))
        except DivergenceError as error:
            return Failure(f"in trial {len(records) + 1}, {error.message}", lasting=True)
        return Finished(records, processor())


@dataclass(frozen=True)
class PackedJob:
    """A job for another process, which has not run the user's script or plugin.

    The job stays packed until the node types that its model names are registered there.
    """

    version: str
    node_types: Mapping[str, Any]
    engines: Mapping[str, Any]
    code: Mapping[str, str]  # the fingerprints of node types that a worker imports for itself
    packed: bytes

    @classmethod
    def of(cls, job: Job) -> "PackedJob":
        import cloudpickle

        model = job.setup.intact
        types = {node.type_name: type(node) for node in model.nodes.values()}
        engines = {job.engine: ENGINES[job.engine]}
        return cls(VERSION, types, engines, fingerprints.of_imported(model), cloudpickle.dumps(job))

    def run(self) -> Outcome:
        import cloudpickle

        if self.version != VERSION:
            raise InputError(f"its worker has dftgraph {VERSION}, and the study {self.version}")
        for name, expected in self.code.items():
            fingerprints.require_same_code(self.node_types[name], expected)
        NODE_TYPES.update(self.node_types)
        ENGINES.update(self.engines)
        return cloudpickle.loads(self.packed).run()
