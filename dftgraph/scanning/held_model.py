"""A model under constant conditions: stimuli that do not change, and no learning."""

import copy
from collections.abc import Container, Iterable, Sequence
from functools import cache, partial
from typing import Any

import networkx as nx
import numpy as np

from dftgraph.model import Event, Model
from dftgraph.model.checks import require_stable
from dftgraph.nodes import Array, Noise, Stage, Stimulus
from dftgraph.nodes.dimensions import align, names_of
from dftgraph.scanning.final_states import FinalStates
from dftgraph.scanning.holds import always_on, nodes_showing, stimuli
from dftgraph.scanning.step_size import SettledRun, StepSize, settle_equations
from dftgraph.simulation import Simulation

Patterns = dict[str, Array]  # by stimulus node


class HeldModel:
    """A model whose learning is frozen, with the patterns that its stimuli show.

    `inputs` has an entry for each event or stimulus that can raise a peak at some place, and that a
    probe may therefore take away. The strongest comes first. `background` is what always stays:
    inhibitory stimuli, uniform boosts of a field, and the frozen traces and weights. It has only
    the nodes that reach the `followed` fields. A boost of a field is one in the `whole` model.
    """

    def __init__(
        self,
        model: Model,
        whole: Model,
        holds: Sequence[str | Event],
        followed: Sequence[str],
        engine: str,
        step_size: StepSize,
    ) -> None:
        require_stable(model)
        learning = [name for name, node in model.nodes.items() if node.stage == Stage.LEARNING]
        self.model, self.followed = reaching(_simplified(model, learning), followed), followed
        self.engine, self.step_size = engine, step_size
        self._reused: dict[int, Simulation] = {}  # by the divisor of dt
        self._with_step = cache(partial(_with_step, self.model))
        kept = self.model.nodes
        self.background = [
            {n: model.nodes[n].start(model.context(n))["output"] for n in learning if n in kept}
        ]
        self.inputs: list[Patterns] = []
        self.shown = [_render(model, hold, kept) for hold in [*always_on(model), *holds]]
        for patterns in self.shown:
            if any(_is_input(whole, name, pattern) for name, pattern in patterns.items()):
                self.inputs.append(patterns)
            else:
                self.background.append(patterns)
        self.inputs.sort(key=_strongest_first)

    def patterns(self, inputs: Iterable[Patterns]) -> Patterns:
        """The output of every stimulus while only these of the inputs are on."""
        total = {name: np.zeros(self.model.context(name).shape) for name in stimuli(self.model)}
        for patterns in [*self.background, *inputs]:
            for name, pattern in patterns.items():
                total[name] += pattern
        return total

    def settle(self, inputs: Sequence[Patterns], start: SettledRun | None = None) -> SettledRun:
        """Show these inputs, from rest or from where an earlier run has ended."""

        def begin(divisor: int) -> Simulation:
            if start is None:
                return self._show(self._at_rest(divisor), inputs)
            simulation, model = copy.copy(start.simulation), self._with_step(divisor)
            if simulation.model is not model:
                simulation.edit(model)
            return self._show(simulation, inputs)

        return settle_equations(begin, self.step_size)

    def from_rest(self, inputs: Sequence[Patterns]) -> FinalStates:
        """As `settle`, but nothing goes on from here, so one simulation serves many calls."""

        def begin(divisor: int) -> Simulation:
            simulation = self._reused.get(divisor)
            # A run that diverges loses nodes.
            if simulation is None or simulation.model.nodes.keys() != self.model.nodes.keys():
                simulation = self._reused[divisor] = self._at_rest(divisor)
            simulation.reset()
            return self._show(simulation, inputs)

        return settle_equations(begin, self.step_size).states

    def _at_rest(self, divisor: int) -> Simulation:
        return Simulation(self._with_step(divisor), engine=self.engine, noise=False)

    def _show(self, simulation: Simulation, inputs: Sequence[Patterns]) -> Simulation:
        for name, pattern in self.patterns(inputs).items():
            simulation.feed(name, pattern)
        return simulation

    def with_divisor(self, divisor: int) -> "HeldModel":
        other = copy.copy(self)
        other.step_size = StepSize(divisor)
        return other

    def reach(self, name: str) -> Array:
        """The sites of a field at which some stimulus over its dimensions has a bump or ridge."""
        dims, reached = self.model.dims(name), np.zeros(self.model.context(name).shape, bool)
        for patterns in [*self.background, *self.inputs]:
            for stimulus, pattern in patterns.items():
                along = align(pattern, self.model.dims(stimulus), dims)
                reached |= along > along.min() + 0.05 * np.ptp(along) + 1e-9
        return reached

    def acts_like(self, other: "HeldModel") -> bool:
        """Whether the two differ only in what a scan leaves out, such as noise."""

        def equations(held: HeldModel) -> tuple[Any, ...]:
            nodes = held.model.nodes.items()
            acting = [node for _, node in nodes if not isinstance(node, Stimulus | Noise)]
            shown = [pattern.tobytes() for pattern in held.patterns(held.inputs).values()]
            return [node.model_dump(exclude={"noise"}) for node in acting], shown

        return equations(self) == equations(other)


def upstream(model: Model, names: Sequence[str]) -> set[str]:
    """These nodes, and all whose output reaches them."""
    return set(names).union(*(nx.ancestors(model.graph, name) for name in names))


def reaching(model: Model, followed: Sequence[str]) -> Model:
    """The model without the nodes that cannot affect the followed ones."""
    sources = upstream(model, followed)
    return model.without(*(name for name in model.nodes if name not in sources))


def _render(model: Model, hold: str | Event, kept: Container[str]) -> Patterns:
    amplitude, position = (None, {}) if isinstance(hold, str) else (hold.amplitude, hold.position)
    patterns = {}
    for name in nodes_showing(model, hold):
        if name not in kept:
            continue
        place = {dim: x for dim, x in position.items() if dim in names_of(model.dims(name))}
        patterns[name] = stimuli(model)[name].render(model.context(name), amplitude, place)
    return patterns


def _is_input(model: Model, name: str, pattern: Array) -> bool:
    over_sites = model.dims(name) or any(map(model.dims, model.nodes[name].to))
    is_boost = over_sites and pattern.min() == pattern.max()
    return bool(pattern.max() > 0 and not is_boost)


def _strongest_first(patterns: Patterns) -> tuple[float, list[tuple[str, int]]]:
    """Equal inputs go by name and place, so that the order of lines in a file decides nothing."""
    places = sorted((name, int(pattern.argmax())) for name, pattern in patterns.items())
    return -max(float(pattern.max()) for pattern in patterns.values()), places


def _with_step(model: Model, divisor: int) -> Model:
    if divisor == 1:
        return model
    document = model.document()
    document["dt"] = model.dt / divisor
    return Model.from_document(document, model.changes)


def _simplified(model: Model, frozen: Sequence[str]) -> Model:
    """The model with the frozen nodes turned into stimuli, which send whatever they are fed.

    Read-outs that drive nothing are left out. A `bold` node would measure its rest at every value,
    in a run that may diverge.
    """
    readouts = {name for name, node in model.nodes.items() if node.kind == "readout"} - {*frozen}
    passive = [name for name in readouts if nx.descendants(model.graph, name) <= readouts]
    if not (frozen or passive):
        return model
    document = model.document()
    for name in passive:
        del document["nodes"][name]
    for name in frozen:
        over, to = list(names_of(model.dims(name))), list(model.nodes[name].to)
        document["nodes"][name] = {"type": "stimulus", "over": over, "to": to}
    return Model.from_document(document, model.changes)
