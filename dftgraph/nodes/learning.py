"""Nodes that learn. They keep their state through a reset."""

from typing import Literal

import numpy as np

from dftgraph.nodes.base import (
    Context,
    Inputs,
    Node,
    OptionalPort,
    Port,
    Stage,
    State,
    fit,
    register,
)
from dftgraph.nodes.decorators import compilable, primitive
from dftgraph.nodes.dimensions import Dims, align, integrate
from dftgraph.nodes.values import Array, Invalid, NonNegative, Number, Numbers, Positive


@primitive
def build_or_decay(
    m: Array, g: Array, threshold: float, build: float, decay: float, always: bool
) -> Array:
    """Carry out one update of a memory trace.

    Args:
        m: The trace.
        g: The output of the field that leaves it.
        threshold: The output above which a site is active, so that its trace builds.
        build: The rate of growth per step, `dt / tau_build`.
        decay: The rate of forgetting per step, `dt / tau_decay`.
        always: Whether the trace also decays while no site at all is active.

    Returns:
        The new trace.
    """
    active = g > threshold
    if not (always or active.any()):
        return m
    return m + np.where(active, build * (g - m), -decay * m)


@register("trace")
class Trace(Node):
    """A memory trace m of an output g.

    dm/dt = (g - m) / tau_build    where g > threshold
    dm/dt = -m / tau_decay         elsewhere
    """

    kind = "trace"
    stage = Stage.LEARNING
    grid_independent = True

    source: Port
    """The field that leaves the trace."""
    tau_build: Positive = 100.0
    """Time constant of growth, in model time."""
    tau_decay: Positive = 1000.0
    """Time constant of forgetting, in model time."""
    threshold: Number = 0.5
    """Output above which a site is active."""
    decay: Literal["while_active", "always"] = "while_active"
    """With `while_active` it stands still while no site is active. With `always` it fades on."""
    initial: Numbers = 0.0
    """The trace at the start: one number, or one for each site."""

    def latex(self) -> str:
        anywhere = r"\text{ and } \max $source > $threshold \\ 0 & \text{otherwise}"
        return (
            r"\frac{\mathrm{d}$output}{\mathrm{d}t} = \begin{cases}"
            r"($source - $output) / $tau_build & \text{if } $source > $threshold \\ "
            r"- $output / $tau_decay & \text{if } $source \leq $threshold "
            + ("" if self.decay == "always" else anywhere)
            + r"\end{cases}"
        )

    @property
    def time_constants(self) -> dict[str, float]:
        return {"tau_build": self.tau_build, "tau_decay": self.tau_decay}

    def check(self, context: Context) -> None:
        if isinstance(self.initial, list):
            fit(self.initial, context.dims, "initial")

    def start(self, context: Context) -> State:
        return {"output": np.zeros(context.shape) + self.initial}

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        g, m = inputs["source"], state["output"]
        build, decay = context.dt / self.tau_build, context.dt / self.tau_decay
        return build_or_decay(m, g, self.threshold, build, decay, self.decay == "always")


@register("hebbian")
class Hebbian(Node):
    """Weights w between the sites of a source x and those of a node y, learned while gated.

        outstar: dw/dt = gate * r * x * (y - w)
        instar:  dw/dt = gate * r * y * (x - w)
        oja:     dw/dt = gate * r * y * (x - y * w)
        delta:   dw/dt = gate * r * x * (y - sum over the sites of x of x * w)
        r = rate * y + silent_rate * (1 - y)

    The output is w itself. A `product` node sends activation through it, either way.
    """

    kind = "trace"
    stage = Stage.LEARNING
    grid_independent = True

    source: Port
    """The sending side, x."""
    post: Port
    """The receiving side, y."""
    gate: OptionalPort = None
    """A node that scales learning. Without it, learning is always on."""
    rule: Literal["outstar", "instar", "oja", "delta"] = "outstar"
    """`outstar`, `instar`, `oja` or `delta`. For the delta rule, y is the pattern to predict."""
    rate: NonNegative = 0.01
    """Learning rate per unit of model time."""
    silent_rate: NonNegative | None = None
    """The rate where y is silent, if it differs."""
    initial: Numbers = 0.0
    """The weights at the start: one number, or one for each pair of sites."""

    @property
    def time_constants(self) -> dict[str, float]:
        rates = {"rate": self.rate, "silent_rate": self.silent_rate}
        return {f"1 / {key}": 1 / rate for key, rate in rates.items() if rate}

    def dimensions(self, context: Context) -> Dims:
        if shared := [dim for dim in context.ports["source"] if dim in context.ports["post"]]:
            raise Invalid(
                "post",
                f"both sides are over {shared[0].name!r}. "
                "Put one on a dimension of its own with a `resample` node.",
            )
        return context.ports["source"] + context.ports["post"]

    def check(self, context: Context) -> None:
        if not set(context.ports.get("gate", ())) <= set(context.dims):
            raise Invalid("gate", "the gate has a dimension that the weights lack")
        if isinstance(self.initial, list):
            fit(self.initial, context.dims, "initial")

    def start(self, context: Context) -> State:
        return {"output": np.zeros(context.shape) + self.initial}

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        spread = {port: align(inputs[port], context.ports[port], context.dims) for port in inputs}
        x, y, w = spread["source"], spread["post"], state["output"]
        rate = self.rate if self.silent_rate is None else self.rate * y + self.silent_rate * (1 - y)
        match self.rule:
            case "outstar":
                active, error = x, y - w
            case "instar":
                active, error = y, x - w
            case "oja":
                active, error = y, x - y * w
            case "delta":
                post = context.ports["post"]
                predicted = integrate(x * w, context.dims, post)
                active, error = x, y - align(predicted, post, context.dims)
        return w + context.dt * spread.get("gate", 1.0) * rate * active * error
