"""Reads as much of a recording as a picture can show, a block at a time."""

import json
import math
import mmap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr
from xarray.backends import NetCDF4DataStore

from dftgraph.errors import DftError, InputError, Location, unknown
from dftgraph.files.yaml import parse_yaml
from dftgraph.model import Event, loads
from dftgraph.model.specs import matching
from dftgraph.nodes import Array, Dimension, Peak
from dftgraph.simulation.dataset import FORMAT

MAX_BINS = 1000  # along time or any dimension: about a picture's width in pixels
VALUES_PER_READ = 2_000_000

Source = str | Path | xr.Dataset


@dataclass(frozen=True, eq=False)
class Track:
    """One recorded node. Its values stay on disk until they are asked for."""

    name: str
    label: str
    group: str
    values: xr.DataArray
    along: Dimension | None = None  # on which a peak read-out gives a position

    @property
    def is_position(self) -> bool:
        return bool(self.values.attrs["type"] == "peak")

    @property
    def dims(self) -> list[str]:
        return [str(dim) for dim in self.values.dims[1:]]

    @property
    def is_activation(self) -> bool:
        return bool(self.values.attrs["quantity"] == "activation")

    def frame(self, index: int) -> Array:
        """One sample, as its maximum over all but the first two dimensions."""
        sample = self.values.variable[index].to_numpy()
        sample = sample.max(axis=tuple(range(2, sample.ndim)))
        for axis in range(sample.ndim):
            sample = _binned(np.fmax, sample, axis)
        return sample

    def history(self, extreme: np.ufunc = np.fmax) -> Array:
        """All samples in bins. Each keeps its extreme, so that no brief peak is lost."""
        count, variable = len(self.values), self.values.variable
        bins = _bin_of(count)
        result = np.full((bins[-1] + 1, *self.frame(0).shape), np.nan)
        length = max(1, VALUES_PER_READ // math.prod(variable.shape[1:]))
        for first in range(0, count, length):
            block = variable[first : first + length].to_numpy()
            block = _binned(extreme, block, 1) if block.ndim > 1 else block
            touched, starts = np.unique(bins[first : first + length], return_index=True)
            result[touched] = extreme(result[touched], extreme.reduceat(block, starts))
        return result

    def places(self, dim: str) -> Array:
        """The middle of each bin along a dimension, or along time."""
        places = self.values[dim].to_numpy()
        bins = _bin_of(len(places))
        return np.bincount(bins, places) / np.bincount(bins)

    def pooled(self, dim: str) -> int:
        """The most sites, or samples, that one bin holds."""
        return math.ceil(self.values.sizes[dim] / MAX_BINS)


@dataclass(frozen=True)
class Recording:
    title: str
    times: Array  # in ms
    tracks: list[Track]
    events: list[Event]
    data: xr.Dataset  # at these times, with the nodes that were not chosen too


@contextmanager
def opened(
    source: Source, nodes: str | Sequence[str] | None, start_ms: float | None, end_ms: float | None
) -> Iterator[Recording]:
    """The chosen nodes and times of a netCDF file, or of what `run` returned."""
    at = None if isinstance(source, xr.Dataset) else Location(str(source))
    with ExitStack() as files:
        data = source if isinstance(source, xr.Dataset) else files.enter_context(_open(source))
        if data.attrs.get("dftgraph_format") != FORMAT:
            raise InputError(f"this is not a dftgraph recording of format {FORMAT}", at)
        if not (data.sizes.get("time") and data.data_vars):
            raise InputError("the recording holds no samples over time", at)
        shown = data.sel(time=slice(start_ms, end_ms))
        if not shown.sizes["time"]:
            first, last = data["time"].to_numpy()[[0, -1]]
            problem = f"no sample lies in that time: they run from {first:g} to {last:g} ms"
            raise InputError(problem, at)
        # As plain data, so that a model with a user's own node types needs no plugin here.
        model = parse_yaml(data.attrs["model"], str(at or "recording"))
        arrays = {array.attrs["node"]: array for array in shown.data_vars.values()}
        along = _peak_dimensions(data)
        tracks = [
            Track(name, label, group, arrays[name], along.get(name))
            for name in _chosen(list(arrays), nodes, at)
            for spec in [model["nodes"].get(name, {})]
            for label, group in [(str(spec.get("label", "")), str(spec.get("group", "")))]
        ]
        times = shown["time"].to_numpy()
        events = [
            event
            for event in map(Event.from_row, json.loads(data.attrs["events"]))
            if event.onset_ms < times[-1] and event.onset_ms + event.duration_ms >= times[0]
        ]
        yield Recording(str(model.get("title", "")), times, tracks, events, shown)


@contextmanager
def _open(path: str | Path) -> Iterator[xr.Dataset]:
    at = Location(str(path))
    if not Path(path).is_file():  # the netCDF library would also fetch an address
        raise InputError("there is no such file", at)
    try:
        # On Windows the library opens only ASCII paths, so Python opens the file and maps it into
        # memory. Only the parts that are read are loaded.
        with Path(path).open("rb") as stream:
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        file = netCDF4.Dataset("recording", memory=mapped)
    except (OSError, ValueError):
        raise InputError("this is not a whole netCDF file, as `run` writes one", at) from None
    with xr.open_dataset(NetCDF4DataStore(file), cache=False, decode_cf=False) as data:
        yield data


def _peak_dimensions(data: xr.Dataset) -> dict[str, Dimension]:
    if all(array.attrs["type"] != "peak" for array in data.data_vars.values()):
        return {}
    try:
        model = loads(data.attrs["model"])
    except DftError:  # a user's own node type, without which dimensions cannot be followed
        return {}
    return {
        name: model.dimensions[node.along] if node.along else model.dims(node.source)[0]
        for name, node in model.nodes.items()
        if isinstance(node, Peak)
    }


def _chosen(names: list[str], nodes: str | Sequence[str] | None, at: Location | None) -> list[str]:
    chosen = []
    for pattern in [nodes] if isinstance(nodes, str) else nodes or ["*"]:
        if not (matches := matching(pattern, names)):
            raise InputError(unknown("recorded node", pattern, names), at)
        chosen += matches
    return list(dict.fromkeys(chosen))


def _bin_of(count: int) -> Array:
    return np.arange(count) * min(count, MAX_BINS) // count


def _binned(extreme: np.ufunc, values: Array, axis: int) -> Array:
    if values.shape[axis] <= MAX_BINS:
        return values
    starts = np.unique(_bin_of(values.shape[axis]), return_index=True)[1]
    return extreme.reduceat(values, starts, axis)
