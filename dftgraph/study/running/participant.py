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
from dftgraph.simulation import Simulation
from dftgraph.study.design.learners import Seat
from dftgraph.study.design.lesions import lesioned
from dftgraph.study.design.study import Setup
from dftgraph.study.design.trials import converse
from dftgraph.study.running import fingerprints
from dftgraph.study.running.player import Player
from dftgraph.version import VERSION


class Happened(NamedTuple):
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

    trials: list[Happened]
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

    def run(self) -> Outcome:
        setup, happened = self.setup, []
        seat = setup.seat(self.participant, self.seed, self.engine)
        respond = setup.learner.begin(seat) if setup.learner else player_for(seat).play
        try:
            for recorded in converse(setup.script(self.participant, self.seed), respond):
                happened.append(Happened(*recorded[1:]))
        except DivergenceError as error:
            return Failure(f"in trial {len(happened) + 1}, {error.message}", lasting=True)
        return Finished(happened, processor())


def player_for(seat: Seat, kind: type[Simulation] = Simulation) -> Player:
    """A field model at rest, with the noise of this participant."""
    streams: dict[str, Any] = {"seed": seat.seed, "participant": seat.participant}
    followed = [name for name in seat.follow if name in seat.model.nodes]
    model = lesioned(seat.model, [lesion for lesion in seat.lesions if not lesion.during])
    simulation = kind(model, **streams, engine=seat.engine, watch=followed)
    return Player(simulation, seat.follow, seat.lesions, seat.model)


@dataclass(frozen=True)
class Parcel:
    """A job for another process, which has not run the user's script or plugin.

    The job stays packed until the node types that its model names are registered there.
    """

    version: str
    node_types: Mapping[str, Any]
    engines: Mapping[str, Any]
    code: Mapping[str, str]  # the fingerprints of node types that a worker imports for itself
    packed: bytes

    @classmethod
    def of(cls, job: Job) -> "Parcel":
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
