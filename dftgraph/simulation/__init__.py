"""Running a model: events in, recordings and checkpoints out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dftgraph.model import Model
from dftgraph.simulation.simulation import Events, Observer, Simulation

if TYPE_CHECKING:
    import xarray as xr


def run(
    model: Model,
    steps: int,
    events: "Events | None" = None,
    record: str | Sequence[str] | None = None,
    every: int = 1,
    **settings: Any,
) -> "xr.Dataset":
    """Run a model from rest, and return a recording of it.

    Args:
        model: The model, as `load` gives one.
        steps: The number of updates. `model.steps_in(ms)` converts a time to steps.
        events: What to show, in any form that `Simulation.present` takes. By default, the model's
            own events.
        record: Names or globs of the nodes to record. By default, all fields, traces and read-outs.
        every: Keep a sample after every so many updates.
        **settings: The keywords of `Simulation`, such as `seed`, `engine` and `noise`.

    Returns:
        A dataset with a variable for each node: a field's activation, or another node's output. Its
        coordinates are `time` in ms, and each dimension in its own units.

    Raises:
        DivergenceError: If the state of a node runs away.
    """
    simulation = Simulation(model, **settings)
    simulation.present(model.events if events is None else events)
    return simulation.run(steps, record, every)


__all__ = ["Observer", "Simulation", "run"]
