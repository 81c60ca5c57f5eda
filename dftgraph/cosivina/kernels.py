"""Rules for kernels. Each is stated as Gaussians where that gives cosivina's taps."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dftgraph.cosivina.arrays import Builder, MatlabArray, spelt
from dftgraph.cosivina.rules import Inputs, Outputs, Rule, fixed
from dftgraph.cosivina.settings import Element
from dftgraph.cosivina.stimuli import SUFFIXES, suffixes
from dftgraph.nodes import Array, Dimension, Invalid, KernelPart
from dftgraph.nodes.kernels import gaussian, separate

TOLERANCE = 1e-6  # of the summed taps: about what float32 resolves
MAX_PADDED_SITES = 1_000_000


@dataclass
class AxisKernel:
    """One part of a kernel along one axis."""

    sigma: float
    ring: bool
    lags: Array  # at which cosivina samples the Gaussian
    taps: Array

    def centred(self, sites: int) -> Array:
        """Its taps from lag 1 - sites to sites - 1. Those further out reach no site."""
        taps, near = np.zeros(2 * sites - 1), np.abs(self.lags) < sites
        taps[self.lags[near] + sites - 1] = self.taps[near]
        return taps


@dataclass
class Part:
    gain: float
    options: dict[str, Any]
    lines: dict[int, AxisKernel] = field(default_factory=dict)  # by the place of the axis


def _gains(e: Element) -> dict[str, float]:
    if e.kind.startswith("Gauss"):
        return {"": e.number("amplitude", 0)}
    return {"Exc": e.number("amplitudeExc", 0), "Inh": -e.number("amplitudeInh", 0)}


def _profile(lags: Array, sigma: float, normalize: bool) -> Array:
    taps = gaussian(lags, sigma)
    return taps / taps.sum() if normalize and taps.any() else taps


def _lags(sites: int, reach: float, shift: float, ring: bool) -> Array:
    if ring:
        left, right = min(reach - shift, (sites - 1) // 2), min(reach + shift, sites // 2)
    else:
        left = right = min(reach + abs(shift), sites - 1)
    return np.arange(-math.ceil(max(left, 0)), math.ceil(max(right, 0)) + 1)


def direct_kernel(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    source, size, ends, gains = inputs().padded(len(e.size())), e.size(), suffixes(e), _gains(e)
    cutoff, normalize = e.number("cutoffFactor", 5), e.flag("normalized", True)
    shift = e.number("shift", 0) if "Shifted" in e.kind else 0.0
    lateral = e.kind.startswith("Lateral")
    options = {"cutoff": cutoff, "offset": shift, "normalize": normalize}
    parts = {name: Part(gain, options) for name, gain in gains.items()}
    for place, end in ends.items():
        ring = wraps = e.flag(f"circular{end}", True)
        if e.kind == "GaussKernel3D" and end == "X" and ring != e.flag("circularY", True):
            if not ring:
                e.refuse("cosivina cannot run it with circularY on and circularX off")
            e.notice(
                "cosivina quirk",
                "with circularY off, cosivina does not wrap X either, nor does the import.",
            )
            wraps = False
        if len(source.shape) > len(size) or (wraps and source.shape[place] != size[place]):
            b.expect(source, size)
        if not end and (ring or lateral) and source.shape[0] > 1:
            e.refuse(f"it needs a row as its input, not {spelt(source.shape)}")
        sigmas = {name: e.number(f"sigma{name}{end}", 1) for name in parts}
        if min(*sigmas.values(), cutoff) < 0:
            e.refuse("its widths and cutoffFactor should be 0 or more")
        shared = max((sigmas[name] for name in parts if gains[name]), default=0)
        for name, part in parts.items():
            widest = sigmas[name] if end else shared
            lags = _lags(size[place], widest * cutoff if widest and cutoff else 0, shift, ring)
            taps = _profile(lags - shift, sigmas[name], normalize)
            # A kernel of even length that does not wrap is centred on its later middle tap.
            lags = lags if wraps else np.arange(len(lags)) - len(lags) // 2
            part.lines[place] = AxisKernel(sigmas[name], wraps, lags, taps)

    overall = e.number("amplitudeGlobal", 0) if lateral else 0.0
    outputs: Outputs = {"output": _convolve(b, source, list(parts.values()), overall)}
    if lateral:
        outputs |= sums(b, source) | {"amplitudeGlobal": fixed(b, overall)}
    if len(ends) == 1:
        return outputs | {"kernel": fixed(b, sum(p.gain * p.lines[1].taps for p in parts.values()))}
    for name, part in parts.items():
        for place, end in ends.items():
            height = e.number(f"amplitude{name}", 0) if end == "X" else 1
            outputs[f"kernel{name}{end}"] = fixed(b, height * part.lines[place].taps)
    return outputs


def sums(b: Builder, source: MatlabArray) -> Outputs:
    outputs: Outputs = {"fullSum": b.total(source, range(len(source.shape)))}
    if len(source.shape) == 2:
        outputs["verticalSum"] = b.total(source, [0])
        outputs["horizontalSum"] = b.reshape(b.total(source, [1]), (1, source.shape[0]))
    return outputs


def fourier_kernel(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    size, gains, normalize = e.size(), _gains(e), e.flag("normalized", True)
    places = [size.index(max(size))] if len(size) == 2 and 1 in size else range(len(size))

    def each_axis(key: str) -> Array:
        values = e.array(key, 1).ravel()
        if len(values) not in (1, len(places)) or (values < 0).any():
            e.refuse(f"{key} needs a value of 0 or more for each of its {len(places)} dimensions")
        return np.broadcast_to(values, len(places))

    sigmas = {name: each_axis(f"sigma{name}") for name in gains}
    rings, factor = each_axis("circular"), e.number("paddingFactor", 5)
    options = {"cutoff": math.inf, "normalize": normalize}
    parts = {name: Part(gain, options) for name, gain in gains.items()}
    for index, place in enumerate(places):
        sites, ring = size[place], bool(rings[index])
        widest = max((sigmas[name][index] for name in gains if gains[name]), default=0)
        if not 0 <= (padding := 0 if ring else factor * widest) <= MAX_PADDED_SITES:
            e.refuse(f"it would be padded by {padding:g} sites")
        length = sites + 2 * math.ceil(padding)
        circle = _lags(length, math.inf, 0, True)
        lags = circle if ring else np.arange(1 - sites, sites)
        for name, part in parts.items():
            taps = _profile(circle, sigmas[name][index], normalize)[(lags - circle[0]) % length]
            part.lines[place] = AxisKernel(sigmas[name][index], ring, lags, taps)
    source, overall = b.expect(inputs(), size), e.number("amplitudeGlobal", 0)
    if e.kind == "KernelInverseFFT" and overall and not any(gains.values()):
        e.notice(
            "cosivina quirk",
            "with both amplitudes 0, cosivina drops amplitudeGlobal, and so does the import.",
        )
        overall = 0
    return {"output": _convolve(b, source, list(parts.values()), overall)}


def _convolve(b: Builder, source: MatlabArray, parts: list[Part], overall: float) -> MatlabArray:
    source = b.full(source)
    parts = [_without_short_axes(part, source) for part in parts]
    if _are_gaussians(parts, source):
        stated = [_stated(part, source.axes) for part in parts]
        stated = [part for part in stated if part["gain"] or "sigma" in part]
        return b.apply(
            "projection", source, gain=1, kernel=stated or [{"gain": 0}], global_=overall
        )
    terms = [b.scale(b.total(source, range(len(source.shape))), overall)] if overall else []
    for part in parts:
        term = source
        for place, line in part.lines.items():
            taps = line.centred(source.shape[place])
            spare = min(np.flatnonzero(taps + taps[::-1]), default=len(taps) // 2)
            shape = [-1 if axis is source.axes[place] else 1 for axis in source.over]
            own = {"taps": taps[spare : len(taps) - spare].reshape(shape)}
            kernel = [{"gain": 1, "ring": {source.axes[place]: line.ring}} | own]
            term = b.apply("projection", term, gain=1, kernel=kernel)
        terms.append(b.scale(term, part.gain))
    return b.add(*terms) if len(terms) > 1 else terms[0]


def _without_short_axes(part: Part, source: MatlabArray) -> Part:
    """Along an axis of one site, only the central tap acts."""
    lines = {place: line for place, line in part.lines.items() if source.axes[place]}
    centres = [line.centred(1).item() for place, line in part.lines.items() if place not in lines]
    return Part(part.gain * math.prod(centres), part.options, lines)


def _stated(part: Part, keys: Any) -> dict[str, Any]:
    """The part as a model file states it, with `keys[place]` standing for each axis."""
    moves = part.options.get("offset")
    acting = {keys[place]: line for place, line in part.lines.items() if line.sigma or moves}
    if not acting:
        return {"gain": part.gain}
    return {
        "gain": part.gain,
        "sigma": {keys[place]: line.sigma for place, line in part.lines.items()},
        "ring": {key: line.ring for key, line in acting.items()},
    } | part.options


def _are_gaussians(parts: list[Part], source: MatlabArray) -> bool:
    names = [str(place) for place in range(len(source.shape))]
    dims = tuple(
        Dimension(name=n, sites=s) for n, s in zip(names, source.shape, strict=True) if s > 1
    )
    acting = [part for part in parts if part.gain]
    try:
        terms = separate([KernelPart(**_stated(part, names)) for part in acting], dims)
    except Invalid:
        return False
    for part, term in zip(acting, terms, strict=True):
        filters = {int(each.dim): np.array(each.taps) for each in term.filters}
        for place in {*part.lines, *filters}:
            if place not in part.lines:
                return False
            wanted, taps = part.lines[place].centred(source.shape[place]), filters.get(place, [1])
            error = np.abs(wanted - np.pad(taps, (len(wanted) - len(taps)) // 2)).sum()
            if error > TOLERANCE * wanted.sum():
                return False
    return True


def discrete_interactions(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    own, overall = e.number("amplitudeExc", 0), e.number("amplitudeGlobal", 0)
    return {
        "output": b.apply("projection", b.full(inputs()), gain=own, global_=overall),
        "amplitudeExc": fixed(b, own),
        "amplitudeGlobal": fixed(b, overall),
    }


RULES: dict[str, Rule] = {
    **{
        family + rank: direct_kernel
        for family in ("GaussKernel", "MexicanHatKernel", "LateralInteractions")
        for rank in SUFFIXES
    },
    "LateralInteractionsShifted1D": direct_kernel,
    "LateralInteractionsDiscrete": discrete_interactions,
    "KernelFFT": fourier_kernel,
    "KernelInverseFFT": fourier_kernel,
}
