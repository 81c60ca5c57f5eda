"""BOLD read-outs at a scanner's sampling rate, as regressors for a general linear model."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dftgraph.arguments import takes_numpy
from dftgraph.errors import InputError
from dftgraph.simulation import arguments
from dftgraph.simulation.recording import Source, open_recording

LONGEST_GAP_S = 0.1  # between recorded samples. Within it, BOLD is all but a straight line.


@takes_numpy
def regressors(
    recording: Source,
    tr_s: float,
    nodes: str | Sequence[str] | None = None,
    start_s: float | None = None,
    scans: int | None = None,
) -> pd.DataFrame:
    """Sample the BOLD signals of a recording once for each scan, for SPM or nilearn.

    Args:
        recording: A netCDF file, or the dataset that `run` or `replay` returned. It needs a sample
            at least every 100 ms.
        tr_s: The time from one scan to the next, in seconds.
        nodes: Names or globs of `bold` nodes. By default, all of them.
        start_s: The time of the first scan, in seconds on the recording's clock. By default, the
            beginning of the recording.
        scans: The number of scans. By default, as many as the recording covers in full.

    Returns:
        A table with a column for each node and a row for each scan, indexed by the time of the scan
        in seconds. The values are in units of activation, and are convolved already.
    """
    if not 0.01 <= tr_s < math.inf:
        raise InputError(f"the time between scans must be 0.01 s or more, not {tr_s:g}")
    with open_recording(recording, nodes) as (data, arrays):
        times = data["time"].to_numpy() / 1000
        signals = {name: a.to_numpy() for name, a in arrays.items() if a.attrs["type"] == "bold"}
    others = [name for name in arrays if name not in signals]
    if not signals or (nodes and others):
        lack = f"{others[0]!r} is no `bold` node" if nodes else "the recording has no `bold` node"
        raise InputError(f"{lack}. Add one to the model, as {{type: bold, from: FIELD}}.")
    if gone := [name for name, values in signals.items() if np.isnan(values).any()]:
        raise InputError(f"{gone[0]!r} has no value for some of the time: a lesion removed it")
    at = _scan_times(times, tr_s, start_s, scans)
    columns = {name: np.interp(at, times, values) for name, values in signals.items()}
    return pd.DataFrame(columns, pd.Index(at, name="time_s"))


def _scan_times(
    times: np.ndarray, tr_s: float, start_s: float | None, scans: int | None
) -> np.ndarray:
    gaps = np.diff(times).round(9)
    if not gaps.size or gaps.max() > LONGEST_GAP_S:
        raise InputError(f"record a sample at least every {1000 * LONGEST_GAP_S:g} ms")
    first, last = round(times[0] - gaps[0], 9), times[-1]  # a sample is taken after its steps
    start = first if start_s is None else start_s
    span = f"the recording runs from {first:g} to {last:g} s"
    if not first <= start <= last:
        raise InputError(f"{span}, so no scan can start at {start:g} s")
    # Counted from the beginning, so that a start within the first scan loses no scan at the end.
    skipped = math.floor(round((start - first) / tr_s, 9))
    whole = math.floor(round((last - first) / tr_s, 9)) - skipped
    count = whole if scans is None else arguments.whole("scans", scans, 1)
    if count < 1:
        raise InputError(f"{span}, which is less than one scan of {tr_s:g} s. Is that in seconds?")
    if round(start + (count - 1) * tr_s - last, 9) > 0:
        end = start + (count - 1) * tr_s
        raise InputError(f"{span}, and scan {count} is at {end:g} s. Simulate the time up to it.")
    return (start + tr_s * np.arange(count)).round(9)
