"""Rules for stimuli and noise."""

import math
from functools import reduce
from typing import Any

import numpy as np

from dftgraph.cosivina.arrays import Builder, MatlabArray, new_axes, spelt
from dftgraph.cosivina.clock import during
from dftgraph.cosivina.rules import Inputs, Outputs, Rule
from dftgraph.cosivina.settings import Element, Shape
from dftgraph.nodes import Array, Dimension
from dftgraph.nodes.kernels import gaussian

SUFFIXES = {"1D": {1: ""}, "2D": {0: "Y", 1: "X"}, "3D": {0: "Y", 1: "X", 2: "Z"}}


def suffixes(e: Element) -> dict[int, str]:
    """How the parameters of each axis end, by the place of that axis."""
    own = SUFFIXES[e.kind[-2:]]
    if len(e.size()) != max(own) + 1:
        e.refuse(f"this class cannot have the size {spelt(e.size())}")
    return own


def timing(e: Element) -> dict[str, Any]:
    return {"during": during(e.on_times())} if e.kind.startswith("Timed") else {}


def gauss_stimulus(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    ends = suffixes(e)
    shape = tuple(size if place in ends else 1 for place, size in enumerate(e.size()))
    amplitude, normalize, axes = (
        e.number("amplitude", 0),
        e.flag("normalized", False),
        new_axes(shape),
    )
    if normalize and timing(e):
        e.notice(
            "cosivina quirk",
            "cosivina does not normalise a timed stimulus, so neither does the import.",
        )
        normalize = False
    sigmas, positions, rings, profiles = {}, {}, {}, []
    plain = True  # whether a `stimulus` with this position and width has this pattern
    for place, end in ends.items():
        sigma, position = abs(e.number(f"sigma{end}", 1)), e.number(f"position{end}", 1)
        ring, dim = e.flag(f"circular{end}", True), Dimension(name="", sites=shape[place])
        if ring and dim.distance(position, False).min() > 5 * sigma:
            position = (position - 0.5) % dim.sites + 0.5
        profiles.append(gaussian(dim.distance(position, ring), sigma))
        if not (axis := axes[place]):
            amplitude *= float(profiles[-1].any() if normalize else profiles[-1].item())
            profiles.pop()
            continue
        sigmas[axis] = sigma
        if sigma < math.inf:
            positions[axis], rings[axis] = position, ring
            # cosivina lets a Gaussian fall between the sites, or far outside them.
            distance = dim.distance(position, ring).min()
            plain &= dim.distance(position, False).min() <= 5 * sigma
            plain &= distance <= sigma or distance > 0.5
    if not positions:
        share = math.prod(shape) if normalize else 1
        flat = (None,) * len(shape)
        return {"output": b.node("stimulus", shape, flat, amplitude=amplitude / share, **timing(e))}
    settings: dict[str, Any] = {"sigma": sigmas, "position": positions, "ring": rings}
    if not plain:
        settings = {"pattern": reduce(np.multiply.outer, profiles)}
    settings |= {"normalize": normalize, **timing(e)}
    return {"output": b.node("stimulus", shape, axes, amplitude=amplitude, **settings)}


def matrix(e: Element, key: str) -> Array:
    """A parameter that fills `size`. Some writers flatten a column, and `size` restores it."""
    array, size = e.array(key, 0), e.size()
    return (
        array.reshape(size)
        if array.size == max(array.shape) == math.prod(size) == max(size)
        else array
    )


def custom_stimulus(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    key = "pattern" if e.kind == "CustomStimulus" else "stimulusPattern"
    return {"output": b.constant(matrix(e, key), **timing(e))}


def boost(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    return {"output": b.constant(e.array("amplitude", 0))}


def _one_of(b: Builder, shape: Shape, stimuli: list[MatlabArray]) -> Outputs:
    stimuli = stimuli or [b.constant(np.zeros(shape))]
    return {"output": b.add(*stimuli) if len(stimuli) > 1 else stimuli[0]}


def timed_boost(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    amplitudes, spans = e.array("amplitude", 0).ravel(), e.on_times()
    last = len(amplitudes) - 1
    stimuli = [
        b.constant(amplitude, during=during([s for s in spans if min(s[2], last) == row]))
        for row, amplitude in enumerate(amplitudes)
    ]
    return _one_of(b, (1, 1), stimuli)


def stimulus_sequence(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    array, starts = e.array("stimulusPatterns", 0), e.array("startTimes", None).ravel()
    shape = e.size("stimulusSize")
    patterns = np.moveaxis(array, 2, 0) if array.ndim == 3 else array[:, np.newaxis]
    if len(starts) > len(patterns) or (np.diff(starts) < 0).any():
        e.refuse("startTimes should rise, and have one entry for each pattern")
    stimuli = [
        b.constant(pattern, during=[start, end])
        for pattern, (start, end) in zip(patterns, e.clock.sequence(starts), strict=False)
        if start < end
    ]
    return _one_of(b, shape, stimuli)


def noise(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    return {"output": b.new("noise", e.size(), strength=abs(e.number("amplitude", 0)))}


def timed_switch(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    return {"output": b.multiply(inputs(), b.constant(1.0, **timing(e)))}


def scalar_to_gaussian(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    position = b.scale(b.expect(inputs(), (1, 1)), e.number("inputScale", 1))
    if offset := e.number("inputOffset", 0):
        position = b.add(position, b.constant(offset))
    shape = (1, e.size()[1])
    axes = new_axes(shape)
    if not axes[1]:
        e.refuse("it needs more than one site")
    if not (sigma := abs(e.number("sigma", 1))):
        e.notice(
            "differs from cosivina",
            "its sigma of 0 means the nearest site. cosivina gives nothing between two sites.",
        )
    bump = b.node(
        "bump",
        shape,
        axes,
        source=position,
        amplitude=e.number("amplitude", 0),
        sigma=sigma,
        normalize=e.flag("normalized", False),
        ring={axes[1]: e.flag("circular", True)},
    )
    return {"output": bump, "position": position}


RULES: dict[str, Rule] = {
    **{f"GaussStimulus{rank}": gauss_stimulus for rank in SUFFIXES},
    "TimedGaussStimulus1D": gauss_stimulus,
    "TimedGaussStimulus2D": gauss_stimulus,
    "CustomStimulus": custom_stimulus,
    "TimedCustomStimulus": custom_stimulus,
    "CustomStimulusSequence": stimulus_sequence,
    "BoostStimulus": boost,
    "TimedBoost": timed_boost,
    "NormalNoise": noise,
    "TimedSwitch": timed_switch,
    "ScalarToGaussian": scalar_to_gaussian,
}
