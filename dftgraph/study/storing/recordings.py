"""The recordings that a study file asks for. Each is a replay of one participant."""

import itertools
import re
from collections.abc import Sequence

from dftgraph.model.specs import matching
from dftgraph.results.folder import RECORDINGS, Folder
from dftgraph.study.running.replay import replay
from dftgraph.study.running.scoring import Sample
from dftgraph.study.setup.sections import RecordSection


def write_recordings(samples: Sequence[Sample], wanted: RecordSection, folder: Folder) -> None:
    """Write one file for each cell, participant and trial, and note those that do not exist."""
    from dftgraph.simulation.recording import save_recording  # xarray is slow to load

    for index, sample in enumerate(samples, 1):
        cell, study, nodes = sample.cell, sample.cell.version.study, sample.cell.setup.nodes
        left = [pattern for pattern in wanted.nodes if matching(pattern, nodes)]
        if not nodes or (wanted.nodes and not left):
            sample.notes["there is no recording, since none of its nodes is there"] = None
            continue
        title = re.sub(r"[^\w.]+", "-", cell.title or "all")[:100]
        for number, trial in itertools.product(wanted.participants, wanted.trials or [None]):
            if sample.trial_counts.get(number, 0) < (trial or 1):
                what = f"trial {trial} of " if trial else ""
                sample.notes[f"{what}participant {number} was not run, so it has no recording"] = (
                    None
                )
                continue
            how = wanted.every, cell.settings.seed, cell.settings.engine
            recording = replay(study, cell.condition, number, trial, left or None, *how)
            name = f"{index:02}-{title}-participant-{number}" + (f"-trial-{trial}" if trial else "")
            with folder.writing(f"{RECORDINGS}/{name}.nc") as draft:
                save_recording(recording, draft)
