"""Reads as much of a recording as a picture can show, a block at a time."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import xarray as xr

from dftgraph.errors import DftError
from dftgraph.files.yaml import parse_yaml
from dftgraph.model import Event, loads
from dftgraph.nodes import Array, Dimension, Peak
from dftgraph.simulation.recording import Source, open_recording

MAX_BINS = 1000  # along time or any dimension: about a picture's width in pixels
VALUES_PER_READ = 2_000_000


@dataclass(frozen=True, eq=False)
class RecordedNode:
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
class Excerpt:
    """The part of a recording that is to be plotted."""

    title: str
    times: Array  # in ms
    nodes: list[RecordedNode]
    events: list[Event]
    data: xr.Dataset  # at these times, with the nodes that were not chosen too


@contextmanager
def open_excerpt(
    source: Source, nodes: str | Sequence[str] | None, start_ms: float | None, end_ms: float | None
) -> Iterator[Excerpt]:
    """The chosen nodes and times of a netCDF file, or of what `run` returned."""
    with open_recording(source, nodes, start_ms, end_ms) as (data, arrays):
        # As plain data, so that a model with a user's own node types needs no plugin here.
        model = parse_yaml(data.attrs["model"], "the recording's model")
        along = _peak_dimensions(data)
        chosen = []
        for name, values in arrays.items():
            spec = model["nodes"].get(name, {})
            label, group = str(spec.get("label", "")), str(spec.get("group", ""))
            chosen.append(RecordedNode(name, label, group, values, along.get(name)))
        times = data["time"].to_numpy()
        events = [
            event
            for event in map(Event.from_row, json.loads(data.attrs["events"]))
            if event.onset_ms < times[-1] and event.onset_ms + event.duration_ms >= times[0]
        ]
        yield Excerpt(str(model.get("title", "")), times, chosen, events, data)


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


def _bin_of(count: int) -> Array:
    return np.arange(count) * min(count, MAX_BINS) // count


def _binned(extreme: np.ufunc, values: Array, axis: int) -> Array:
    if values.shape[axis] <= MAX_BINS:
        return values
    starts = np.unique(_bin_of(values.shape[axis]), return_index=True)[1]
    return extreme.reduceat(values, starts, axis)
