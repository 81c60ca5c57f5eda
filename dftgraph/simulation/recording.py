"""Recordings as netCDF files."""

import logging
import math
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import netCDF4
import xarray as xr

from dftgraph.arguments import takes_numpy
from dftgraph.errors import InputError, Location
from dftgraph.files.disk import remove_drafts, replacing
from dftgraph.nodes.dimensions import shape_of
from dftgraph.simulation.dataset import recordable
from dftgraph.simulation.simulation import Simulation

VALUES_PER_WRITE = 4_000_000

log = logging.getLogger("dftgraph")


@takes_numpy
def run_to_file(
    simulation: Simulation,
    path: str | Path,
    steps: int,
    record: str | Sequence[str] | None = None,
    every: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """Run a simulation on, and write the recording to a netCDF file piece by piece.

    The memory that this needs does not grow with the length of the run.

    Args:
        simulation: The simulation to continue. Present its events first.
        path: The file to write. It appears only when it is whole, and replaces an existing one.
        steps: The number of updates.
        record: Names or globs of the nodes to record. By default, all fields, traces and read-outs.
        every: Keep a sample after every so many updates.
        progress: A function to call with the number of steps done, and the number in all.
    """
    model = simulation.model
    names, count = recordable(model, record), int(steps // max(every, 1))
    if count < 1 or not names:
        raise InputError("nothing would be recorded: name a node, and run at least `every` steps")
    sites = sum(math.prod(shape_of(model.dims(name))) for name in names)
    batch = max(1, min(VALUES_PER_WRITE // sites, count // 100))
    empty = simulation.run(0, names, every)
    remove_drafts(path)
    with replacing(path) as draft:
        _require_room(draft.parent, count * sites * empty[names[0]].dtype.itemsize, path)
        with _created(draft, path) as file:
            variables = _declare(file, empty, count)
            for done in range(0, count, batch):
                size, first = min(batch, count - done), simulation.step
                samples = simulation.advance(size * every, names, every)
                samples["time"] = simulation.sample_times(first, every)
                for name, values in samples.items():
                    variables[name][done : done + size] = values
                if progress:
                    progress((done + size) * every, count * every)
        simulation.advance(steps % every)


def save_recording(recording: xr.Dataset, path: str | Path) -> None:
    """Write a recording that is in memory as the same kind of file."""
    with replacing(path) as draft, _created(draft, path) as file:
        for name, variable in _declare(file, recording, recording.sizes["time"]).items():
            variable[:] = recording[name].values


@contextmanager
def _created(draft: Path, path: str | Path) -> Iterator[netCDF4.Dataset]:
    """A new netCDF file, whose failure to take more data is reported as one about `path`."""
    try:
        # On Windows the library opens only ASCII paths. A draft's name is one, unlike its folder.
        with chdir(draft.parent):
            file = netCDF4.Dataset(draft.name, "w")
        with file:
            yield file
    except RuntimeError as error:
        if not str(error).startswith("NetCDF"):
            raise
        raise InputError(
            f"cannot write the recording ({error}). The disk or your quota is probably full. "
            "Make room, or record fewer nodes, or less often.",
            Location(str(path)),
        ) from None


def _require_room(folder: Path, size: int, path: str | Path) -> None:
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            f"the recording would take {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free. "
            "Record fewer nodes, or less often.",
            Location(str(path)),
        )
    if size > 1e8:
        log.warning("The recording will take %.1f GB on disk.", size / 1e9)


def _declare(file: netCDF4.Dataset, empty: xr.Dataset, count: int) -> dict[str, Any]:
    file.setncatts(empty.attrs)
    for dim, size in empty.sizes.items():
        file.createDimension(str(dim), count if dim == "time" else size)
    variables = {}
    for name in map(str, [*empty.coords, *empty.data_vars]):
        # netCDF forbids a slash, most leading marks and long names. `node` keeps the true name.
        legal = re.sub(r"/|^\W|\s$", "_", name.encode()[:240].decode(errors="ignore"))
        while legal != name and (legal in empty.variables or legal in file.variables):
            legal += "_"
        source = empty[name]
        dims = tuple(map(str, source.dims))
        variables[name] = file.createVariable(legal, source.dtype, dims, fill_value=False)
        variables[name].setncatts(source.attrs)
        if "time" not in dims:
            variables[name][:] = source.values
    return variables
