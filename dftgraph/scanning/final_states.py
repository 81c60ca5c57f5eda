"""The state that each node reaches: a fixed point, an oscillation, a drift or a divergence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import networkx as nx
import numpy as np
from scipy import ndimage

from dftgraph.engines.base import ran_away
from dftgraph.errors import DivergenceError
from dftgraph.measures.peaks import find_peaks
from dftgraph.model import Model
from dftgraph.nodes import Array, Delay, Field, Stage
from dftgraph.nodes.dimensions import Dims
from dftgraph.simulation import Simulation

SETTLED, CHANGING = "settled", "still changing"
OSCILLATING, DRIFTING, DIVERGING = "oscillating", "drifting", "diverging"

# How long a round runs unobserved and then observed, in units of the slowest time constant.
# Just past a fold, a state lingers for about pi / sqrt(distance) of these before it jumps.
FIRST_ROUND, LAST_ROUND = 16, 1024
# A loop through an integrator can be far slower than any tau. So while a node is still changing,
# rounds go on beyond the last one, until they take so many steps or updates of sites.
MAX_STEPS, MAX_UPDATES = 2**18, 2**26
SAMPLES = 64  # in the first round, and more in later ones
MAX_SAMPLES, MAX_SAMPLED_SITES = 512, 2**22
STILL = 1e-5  # the most that a fixed point may move in a round, as a share of its size
VISIBLE = 0.005  # a field that moves less in the last round is not said to move
ROUNDING = 1e-6  # any movement of an integrator above this share of its size may add up
PERTURBATION = 0.005  # of activation, and less where the output is steeper than usual
FULL = 0.8  # a field is full when more than this share of its sites is above threshold
# At the very onset of an oscillation, twice the time or half the step leaves this share of the
# swing. Less is left of one that dies out, and more of one that lasts.
DAMPED = math.sqrt(0.5)


@dataclass(frozen=True, eq=False)
class FinalState:
    """What one node has come to."""

    motion: str
    dims: Dims
    activation: Array  # at the end, or at the centre of its oscillation
    count: int | None  # of peaks; None if it keeps changing
    top: tuple[float, float]  # the least and the most that its highest site reaches over time
    swing: float = 0.0  # the most that a site moves over time

    @classmethod
    def fixed_point(cls, activation: Array, dims: Dims) -> "FinalState":
        activation = _rounded(activation)
        count = len(find_peaks(activation, dims))
        return cls(SETTLED, dims, activation, count, (float(activation.max()),) * 2)

    @classmethod
    def divergence(cls, dims: Dims) -> "FinalState":
        return cls(DIVERGING, dims, np.array(np.nan), None, (np.nan, np.nan))

    @cached_property
    def peaks(self) -> list[Array]:
        """A mask of the sites of each."""
        return find_peaks(self.activation, self.dims) if self.count else []

    @property
    def has_no_fixed_point(self) -> bool:
        """Whether it is known to have no fixed point here, rather than being slow to reach one."""
        return self.motion not in (SETTLED, CHANGING)

    @property
    def active_sites(self) -> int:
        return int((self.activation > 0).sum())

    @property
    def full(self) -> bool:
        sites = self.activation.size
        return not self.has_no_fixed_point and sites > 1 and self.active_sites > FULL * sites

    def peaks_absent_from(self, other: "FinalState") -> list[Array]:
        """Those of its peaks that share no site with a peak of the other."""
        return [peak for peak in self.peaks if not other.is_active_in(peak)]

    def is_active_in(self, sites: Array) -> bool:
        return bool(((self.activation > 0) & sites).any())

    def reaches_beyond(self, other: "FinalState") -> bool:
        """Whether it is active more than two sites away from the peaks of the other.

        On a grid, even the border of a peak that grows smoothly jumps by a site or two.
        """
        borders = ["wrap" if dim.ring else "constant" for dim in self.dims]
        return self.is_active_in(~ndimage.maximum_filter(other.activation > 0, 5, mode=borders))


FinalStates = dict[str, FinalState]  # by field or integrator


def dynamic_nodes(model: Model) -> list[str]:
    """The fields, the integrators and any other nodes that change with them."""
    return [name for name, node in model.nodes.items() if node.stage == Stage.FIELD]


def settle(simulation: Simulation) -> FinalStates:
    """Go on with a run, in rounds of doubling length, and say what each node comes to."""
    model, random = simulation.model, np.random.default_rng(0)
    names = dynamic_nodes(model)
    slowest = _slowest_in_steps(model, names)
    sites = sum(math.prod(task.context.shape) for task in simulation.plan.tasks.values())
    length, earlier = FIRST_ROUND, dict.fromkeys(names, 0.0)
    while True:
        _perturb(simulation, names, random)
        steps = math.ceil(length * slowest)
        samples = max(SAMPLES, min(4 * length, MAX_SAMPLES, MAX_SAMPLED_SITES // sites))
        try:
            courses = _observe(simulation, names, steps, samples)
        except DivergenceError:
            return _settle_undiverged(simulation, names)
        swings = {name: float(np.ptp(course, axis=0).max()) for name, course in courses.items()}
        moving, visible = _moving(model, courses, swings)
        one_way = [name for name in visible or moving if not _oscillates(courses[name])]
        steady = all(math.isclose(swings[n], earlier[n], rel_tol=0.02) for n in visible or moving)
        if steady and not one_way:
            break
        may_go_on = steps < min(MAX_STEPS, MAX_UPDATES / sites)
        if length >= LAST_ROUND and not (visible and one_way and may_go_on):
            break
        length, earlier = 2 * length, swings

    states = {n: FinalState.fixed_point(_centre(courses[n]), model.dims(n)) for n in names}
    states |= {name: _motion(courses[name], model.dims(name), earlier[name]) for name in visible}
    # A field that stands still may yet be switched by a node that has not come to rest.
    changing = [name for name in names if states[name].motion == CHANGING]
    for name in _downstream(model, changing).intersection(names):
        states[name] = replace(states[name], motion=CHANGING)
    return states


def _settle_undiverged(simulation: Simulation, names: Sequence[str]) -> FinalStates:
    """Take the nodes that have diverged out of the run, with all that they drive, and go on."""
    model = simulation.model
    with np.errstate(all="ignore"):
        diverged = [name for name in names if ran_away(simulation[name])]
        # If only an operator has diverged, it is not known which fields are spared.
        lost = _downstream(model, diverged or names).intersection(names)
        simulation.edit(model.without(*lost))
    states = {name: FinalState.divergence(model.dims(name)) for name in names}
    if dynamic_nodes(simulation.model):
        states |= settle(simulation)
    return states


def _downstream(model: Model, names: Sequence[str]) -> set[str]:
    return set(names).union(*(nx.descendants(model.graph, name) for name in names))


def _slowest_in_steps(model: Model, names: Sequence[str]) -> float:
    nodes = model.nodes.values()
    taus = [tau for node in nodes for tau in node.time_constants.values()]
    taus += [getattr(model.nodes[name], "tau", 0) for name in names]  # a user's type may not say
    delays = sum(node.duration for node in nodes if isinstance(node, Delay))
    return max(1, (max(taus) + delays) / model.dt)


def _perturb(simulation: Simulation, names: Sequence[str], random: np.random.Generator) -> None:
    """Without noise, a balance between equal peaks would last even where it is unstable."""
    nudged = {}
    for name in names:
        if isinstance(node := simulation.model.nodes[name], Field):
            u = simulation[name]
            shift = PERTURBATION * min(1, 4 / node.beta) * random.uniform(-1, 1, u.shape)
            # No site crosses the threshold, which would switch a step output early.
            nudged[name] = np.where((u + shift > 0) == (u > 0), u + shift, u - shift)
    simulation.runner.set_values(nudged)


def _observe(
    simulation: Simulation, names: Sequence[str], steps: int, samples: int
) -> dict[str, Array]:
    """Run for so many steps, and return samples from about as many more, with time first."""
    simulation.advance(steps)
    every = math.ceil(steps / samples) | 1  # odd, since too long a dt makes a period of two steps
    spaced = simulation.advance(steps, names, every)
    last = simulation.advance(1, names)  # so that no period can hide between the samples
    return {name: np.concatenate([spaced[name], last[name]]) for name in names}


def _moving(
    model: Model, courses: dict[str, Array], swings: dict[str, float]
) -> tuple[list[str], list[str]]:
    """The nodes that move at all, and those that move enough to be reported."""
    moving, visible = [], []
    for name, swing in swings.items():
        size = max(1, np.abs(courses[name][-1]).max())
        leaks = bool(model.nodes[name].time_constants)
        if swing > size * (STILL if leaks else ROUNDING):
            moving.append(name)
            accumulates = not leaks and not _oscillates(courses[name])
            if swing > VISIBLE or accumulates:
                visible.append(name)
    return moving, visible


def _oscillates(course: Array) -> bool:
    """Whether a site travels further than a single rise and fall would take it."""
    travelled = np.abs(np.diff(course, axis=0)).sum(axis=0)
    return bool(travelled.max() > 3 * np.ptp(course, axis=0).max())


def _rounded(activation: Array) -> Array:
    """A field that rests at 0 has no peak."""
    return np.where(np.abs(activation) < STILL, 0, activation)


def _motion(course: Array, dims: Dims, earlier_swing: float) -> FinalState:
    course, swing = _rounded(course), float(np.ptp(course, axis=0).max())
    tops = course.reshape(len(course), -1).max(axis=1)
    top = float(tops.min()), float(tops.max())
    active = (course > 0).reshape(len(course), -1)
    distinct = {sites.tobytes(): sample for sites, sample in zip(active, course, strict=True)}
    count, *other_counts = {len(find_peaks(sample, dims)) for sample in distinct.values()}
    # A drifting peak keeps its size while the sites that it covers change.
    covered_at_times = (active.any(axis=0) & ~active.all(axis=0)).sum()
    if not other_counts and covered_at_times > 2 + 4 * np.ptp(active.sum(axis=1)):
        return FinalState(DRIFTING, dims, course[-1].copy(), count, top, swing)
    if not _oscillates(course):
        return replace(FinalState.fixed_point(course[-1], dims), motion=CHANGING, top=top)
    if swing < DAMPED * earlier_swing:
        return FinalState.fixed_point(_centre(course), dims)
    return FinalState(
        OSCILLATING, dims, _centre(course), None if other_counts else count, top, swing
    )


def _centre(course: Array) -> Array:
    """The mean over time. A site that keeps crossing the threshold, or fades to it, lies on it."""
    crossings = np.diff(course > 0, axis=0).sum(axis=0)
    first, last = np.abs(course[[0, -1]])
    fades = (crossings == 0) & (last < np.minimum(first / 2, VISIBLE))
    return np.where((crossings > 2) | fades, 0, course.mean(axis=0, dtype=float))
