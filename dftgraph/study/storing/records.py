"""One participant's outcome as a NumPy archive. It holds no pickle."""

import io
import itertools
import json
import zipfile
from typing import Any

import numpy as np
from numpy.lib.format import read_array

from dftgraph.nodes import Array
from dftgraph.study.running.jobs import Failure, Finished, Outcome, TrialRecord

FORMAT = 3


def pack(outcome: Outcome, name: str) -> bytes:
    """Each node's courses are joined end to end, and the index says how to part them again.

    `name` is that of the file, which says whose outcome this is.
    """
    trials, processor = ([], "") if isinstance(outcome, Failure) else outcome
    courses: dict[str, list[Array]] = {}
    snapshots: dict[str, list[Array]] = {}
    for each in trials:
        for whole, own in ((courses, each.courses), (snapshots, each.snapshots)):
            for node, values in own.items():
                whole.setdefault(node, []).append(values)
    index = {
        "format": FORMAT,
        "name": name,
        "processor": processor,
        "diverged": outcome.reason if isinstance(outcome, Failure) else "",
        "courses": list(courses),
        "snapshots": list(snapshots),
        "trials": [
            [{name: len(course) for name, course in own.items()}, list(kept), ended]
            for own, kept, ended in trials
        ],
    }
    archive = io.BytesIO()
    arrays = [*map(np.concatenate, courses.values()), *map(np.stack, snapshots.values())]
    text = np.frombuffer(json.dumps(index, default=int).encode(), np.uint8)
    np.savez_compressed(archive, *arrays, index=text)
    return archive.getvalue()


def unpack(index: dict[str, Any], courses: dict[str, Array], stacks: dict[str, Array]) -> Outcome:
    """The outcome whose parts `read` has given."""
    if index["diverged"]:
        return Failure(index["diverged"], lasting=True)
    snapshots = {name: iter(stack) for name, stack in stacks.items()}
    trials, ends = [], dict.fromkeys(courses, 0)
    for lengths, kept, ended in index["trials"]:
        own = {}
        for name, length in lengths.items():
            own[name] = courses[name][ends[name] : ends[name] + length]
            ends[name] += length
        trials.append(TrialRecord(own, {name: next(snapshots[name]) for name in kept}, ended))
    return Finished(trials, index.get("processor", ""))


def whole_index(content: bytes) -> dict[str, Any] | None:
    """The index, if the whole archive can be read. Checksums miss damage to its directory."""
    try:
        return read(content)[0]
    except Exception:  # zipfile and zlib have many ways to reject a damaged archive
        return None


def read(content: bytes) -> tuple[dict[str, Any], dict[str, Array], dict[str, Array]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:

        def array(name: str) -> Array:
            checked = archive.read(f"{name}.npy")  # whole, so that its checksum is tested
            return read_array(io.BytesIO(checked), allow_pickle=False)

        index, numbers = json.loads(array("index").tobytes()), itertools.count()
        courses = {name: array(f"arr_{next(numbers)}") for name in index["courses"]}
        snapshots = {name: array(f"arr_{next(numbers)}") for name in index["snapshots"]}
    return index, courses, snapshots


def are_equal(first: Finished, second: Finished) -> bool:
    (index, *arrays), (other_index, *others) = (read(pack(each, "")) for each in (first, second))
    return index == other_index and all(
        own[name].tobytes() == other[name].tobytes()
        for own, other in zip(arrays, others, strict=True)
        for name in own
    )
