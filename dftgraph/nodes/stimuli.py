"""What drives a model from outside: stimuli and noise."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from dftgraph.nodes.base import Context, Inputs, Node, Stage, State, fit, register, whole_steps
from dftgraph.nodes.decorators import compilable
from dftgraph.nodes.dimensions import Dims, names_of, per_dimension, pick, rings, weight_of
from dftgraph.nodes.kernels import KernelPart, Separable, bump, convolve, noise_kernel
from dftgraph.nodes.values import (
    Array,
    Borders,
    Extent,
    Invalid,
    Names,
    NonNegative,
    Number,
    Numbers,
    Positions,
    Spec,
    Widths,
)


def _spans(value: Any) -> Any:
    single = isinstance(value, list | tuple) and value and not isinstance(value[0], list | tuple)
    spans = [value] if single else value
    if not isinstance(spans, list | tuple) or any(np.shape(span) != (2,) for span in spans):
        raise ValueError("should be [start, end], or a list of such pairs")
    return spans


Spans = Annotated[tuple[tuple[NonNegative, Extent], ...], BeforeValidator(_spans)]
"""The type of a key that takes `[start, end]`, or a list of such pairs."""


class Source(Node):
    """A node that reads no other, and acts in the very update that it belongs to."""

    kind = "stimulus"
    stage = Stage.INPUT

    over: Names | None = None
    """Its dimensions. By default, those of the target."""

    def dimensions(self, context: Context) -> Dims:
        return context.target_dims() if self.over is None else context.lookup(self.over)


@register("stimulus")
class Stimulus(Source):
    """A Gaussian, a given pattern or a uniform boost.

        output = amplitude * exp(-(x - position - velocity * t)^2 / (2 sigma^2))

    It is always on, unless `during` or `event` says when.
    """

    grid_independent = True

    amplitude: Number = 1.0
    """Height, unless an event gives another."""
    sigma: Widths | None = None
    """Width of the Gaussian. 0 is a single site and `.inf` a ridge. Without it: a uniform boost."""
    position: Positions | None = None
    """Centre of the Gaussian, unless an event gives another."""
    velocity: Positions = 0.0
    """Change of position per unit of model time, from each onset."""
    pattern: Numbers | None = None
    """A value for each site, in place of the Gaussian."""
    normalize: bool = False
    """Make the amplitude the sum rather than the height."""
    ring: Borders | None = None
    """Wrap round or not, if otherwise than the dimension says."""
    during: Spans | None = None
    """[start, end] in model time since the last reset, or a list of such spans."""
    event: str | None = None
    """Be on only for the rows of an events table that carry this name."""

    def latex(self) -> str:
        centre = r"$position - $velocity \, t_{\text{on}}" if self.velocity else "$position"
        shape = rf"\exp\left(- \sum_j \frac{{(x - {centre})_j^2}}{{2 ($sigma)_j^2}}\right)"
        if self.sigma is None:
            shape = "1" if self.pattern is None else "$pattern(x)"
        if self.normalize:
            shape = rf"\frac{{{shape}}}{{\sum_x {shape}}}"
        timed = self.event or self.during is not None
        timing = r" \quad \text{while it is shown, and otherwise } 0" if timed else ""
        return "$output(x) = $amplitude" + ("" if shape == "1" else rf" \, {shape}") + timing

    def check(self, context: Context) -> None:
        if self.event and self.during is not None:
            raise Invalid("during", "give either `during` or `event`, not both")
        times = [time for span in sorted(self.during or ()) for time in span]
        if times != sorted(times):
            raise Invalid("during", "each span must end after it starts, and none may overlap")
        if any(before == last for before, last in self.spans(context.dt)):
            raise Invalid("during", f"no update would feel one of its spans: dt is {context.dt:g}")
        if self.sigma is None and (self.position is not None or self.velocity or self.ring):
            raise Invalid("sigma", "a stimulus with a position needs a `sigma`")
        if self.sigma is not None and (self.pattern is not None or not context.dims):
            raise Invalid("sigma", "a pattern, or a stimulus without dimensions, takes no `sigma`")
        if self.placed_along(context.dims) and self.position is None and not self.event:
            raise Invalid("sigma", "give it a `position`, or an `event` by which a table places it")
        placed = {dim.name: dim.start for dim in context.dims} if self.event else {}
        self.render(context, position=placed)
        self.check_position(context.dims, self.own_position(context.dims))

    def placed_along(self, dims: Dims) -> Dims:
        """The dimensions along which the stimulus has a position."""
        if self.sigma is None:
            return ()
        sigmas = per_dimension(self.sigma, dims, "sigma")
        return tuple(dim for dim, sigma in zip(dims, sigmas, strict=True) if sigma < math.inf)

    def own_position(self, dims: Dims) -> dict[str, float]:
        if isinstance(self.position, dict):
            pick(list(self.position), dims, "position")
            return self.position
        return {} if self.position is None else dict.fromkeys(names_of(dims), self.position)

    def check_position(self, dims: Dims, position: Mapping[str, float]) -> None:
        """Refuse a place from which the stimulus would reach no site of the stated grid."""
        dims = tuple(dim.stated for dim in dims)
        for dim in self.placed_along(dims):
            sigma = per_dimension(self.sigma, dims, "sigma")[dims.index(dim)] or 0.0
            margin = max(5 * sigma, dim.spacing / 2)
            centre = position.get(dim.name, dim.start)
            ring = rings(self.ring, dims)[dims.index(dim)]
            if not ring and not self.velocity and dim.distance(centre, False).min() > margin:
                raise Invalid(
                    "position", f"{dim.name} runs from {dim.start:g} to {dim.end:g}, not {centre:g}"
                )

    def spans(self, dt: float) -> list[tuple[int, float]]:
        """For each time that it is on by itself: the updates before it, and its last update."""
        if self.during is None:
            return [] if self.event else [(0, math.inf)]
        return [
            (whole_steps(start, dt), end if math.isinf(end) else whole_steps(end, dt))
            for start, end in self.during
        ]

    def render(
        self,
        context: Context,
        amplitude: float | None = None,
        position: Mapping[str, float] | None = None,
        elapsed: float = 0.0,
    ) -> Array:
        """The output while it is on, `elapsed` units of model time after the onset."""
        dims = context.dims
        if self.pattern is not None:
            profile = fit(self.pattern, context.dims, "pattern")
        elif self.sigma is None:
            profile = np.ones(context.shape)
        else:
            ridges = {dim.name: dim.start for dim in dims if dim not in self.placed_along(dims)}
            origin = ridges | self.own_position(dims) | dict(position or {})
            speeds = per_dimension(self.velocity, dims, "velocity", 0.0)
            starts: list[float] = per_dimension(origin, dims, "position")
            now = zip(names_of(dims), starts, speeds, strict=True)
            profile = bump(
                dims, {name: x + v * elapsed for name, x, v in now}, self.sigma, self.ring
            )
        if self.normalize and profile.sum():
            profile = profile / (weight_of(dims) * profile.sum())
        return (self.amplitude if amplitude is None else amplitude) * profile


class NoiseLevel(Spec):
    strength: NonNegative = 1.0
    """Standard deviation per site at dt 1, before smoothing."""
    sigma: Widths = 0.0
    """Width of the normalised Gaussian that smooths it. 0 is white noise."""
    cutoff: Extent = 3.0
    """Radius of that Gaussian, in widths."""


@register("noise")
class Noise(Source, NoiseLevel):
    """Gaussian noise, new at each step.

    output = strength / sqrt(dt) * (kernel conv standard normals)
    """

    stateless = True  # its stream is keyed by the step
    grid_independent = True

    def latex(self) -> str:
        smoothing = "G_{$sigma} * " if self.sigma else ""
        return rf"$output = \frac{{$strength}}{{\sqrt{{\Delta t}}}} \, {smoothing}\zeta"

    @property
    def silent(self) -> bool:
        return not self.strength

    def check(self, context: Context) -> None:
        self.smoothing(context)

    def smoothing(self, context: Context) -> list[Separable]:
        gain = self.strength / math.sqrt(context.dt)
        part = KernelPart(gain=gain, sigma=self.sigma, cutoff=self.cutoff)
        return noise_kernel(part, context.dims)

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        white = context.random().standard_normal(context.shape)
        return convolve(white, context.dims, context.once(self.smoothing))
