"""Checkpoints: a NumPy archive of each node's arrays, with the rest as JSON text. No pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dftgraph.engines import Moment
from dftgraph.errors import DftError, InputError, Location
from dftgraph.files.disk import replacing
from dftgraph.model import Event, Model, loads
from dftgraph.nodes import Array, State
from dftgraph.simulation.presenter import Cue
from dftgraph.simulation.runner import RunSettings
from dftgraph.simulation.timeline import StepLengths, Timeline
from dftgraph.version import VERSION

FORMAT = 3


class Checkpoint(NamedTuple):
    model: Model
    settings: RunSettings
    step: int  # the updates so far
    now: Moment  # with seed and participant, this is the whole random state
    timeline: Timeline
    cues: list[Cue]
    fed: dict[str, Array]
    states: dict[str, State]
    rest: dict[str, float]  # of the local field potentials


def write_checkpoint(path: str | Path, checkpoint: Checkpoint) -> None:
    arrays: list[Array] = []

    def stored(named: dict[str, Array]) -> dict[str, str]:
        keys = {name: f"arr_{len(arrays) + index}" for index, name in enumerate(named)}
        arrays.extend(named.values())
        return keys

    index = {
        "format": FORMAT,
        "version": VERSION,
        "model": checkpoint.model.to_yaml(),
        **checkpoint.settings._asdict(),
        "step": checkpoint.step,
        "now": checkpoint.now,
        "timeline": [lengths.changes for lengths in checkpoint.timeline],
        "cues": [(a, b, event.to_row(), presented) for a, b, event, presented in checkpoint.cues],
        "rest": checkpoint.rest,
        "fed": stored(checkpoint.fed),
        "states": {name: stored(state) for name, state in checkpoint.states.items()},
    }
    text = np.frombuffer(json.dumps(index, default=int).encode(), np.uint8)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, *arrays, index=text)


def read_checkpoint(path: str | Path) -> Checkpoint:
    at = Location(str(path))
    try:
        with np.load(path, allow_pickle=False) as archive:
            index = json.loads(archive["index"].tobytes())
            if index["format"] > FORMAT:
                raise InputError(f"checkpoint format {index['format']} needs a newer dftgraph", at)

            def fetched(keys: dict[str, str]) -> dict[str, Array]:
                return {name: archive[key] for name, key in keys.items()}

            model = loads(index["model"], str(path))
            if index["format"] == 1:
                index |= _missing_in_format_1(index, model)
            index["without"] = tuple(index["without"])
            return Checkpoint(
                model=model,
                settings=RunSettings(*(index[name] for name in RunSettings._fields)),
                step=index["step"] if index["format"] > 2 else index["now"][0],
                now=Moment(*index["now"]),
                timeline=Timeline(*(StepLengths(tuple(map(tuple, s))) for s in index["timeline"])),
                cues=[Cue(a, b, Event.from_row(row), step) for a, b, row, step in index["cues"]],
                fed=fetched(index["fed"]),
                states={name: fetched(keys) for name, keys in index["states"].items()},
                rest=index["rest"] if index["format"] > 2 else {},
            )
    except DftError:
        raise
    except FileNotFoundError:
        raise InputError("there is no such checkpoint", at) from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError("this is not a whole dftgraph checkpoint", at) from None


def _missing_in_format_1(index: dict[str, Any], model: Model) -> dict[str, Any]:
    """Format 1 knows one length of step only, and not when each event was presented."""
    return {
        "without": (),
        "timeline": [lengths.changes for lengths in Timeline().going_on(0, model)],
        "cues": [
            (before, last, row, max(before - model.steps_in(row["onset_ms"]), 0))
            for before, last, row in index["cues"]
        ],
    }
