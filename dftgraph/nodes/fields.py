"""Nodes that integrate their input over time."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator
from scipy.special import expit

from dftgraph.nodes.base import Context, Inputs, Node, Stage, State, fit, register
from dftgraph.nodes.decorators import compilable, primitive
from dftgraph.nodes.projections import Kernel, Projection
from dftgraph.nodes.stimuli import Noise, NoiseLevel
from dftgraph.nodes.values import Array, Names, NonNegative, Number, Numbers, Positive

Function = Literal["logistic", "rectified", "heaviside", "abs_sigmoid"]


@primitive
def fire(u: Array, function: Function, beta: float) -> Array:
    """Apply a field's output function.

    Args:
        u: The activation.
        function: `"logistic"`, `"abs_sigmoid"`, `"heaviside"` or `"rectified"`.
        beta: The steepness of the first two, per unit of activation.

    Returns:
        The output g(u) at each site.
    """
    match function:
        case "logistic":
            return expit(beta * u)
        case "rectified":
            return np.maximum(u, 0)
        case "heaviside":
            return np.heaviside(u, 0)
        case "abs_sigmoid":
            return 0.5 * (1 + beta * u / (1 + beta * np.abs(u)))


def _noise_level(value: Any) -> Any:
    return value if isinstance(value, dict | NoiseLevel) else {"strength": value}


_or_strength = BeforeValidator(_noise_level, json_schema_input_type=NoiseLevel | NonNegative)


@register("field")
class Field(Node):
    """Activation u over any number of dimensions (Amari, 1977). With none it is a single node.

    tau du/dt = -u + h + input + lateral conv g + global * sum(g) + noise
    logistic:    g = 1 / (1 + exp(-beta u))
    abs_sigmoid: g = 0.5 (1 + beta u / (1 + beta |u|))
    heaviside:   g = 1 where u > 0, and 0 elsewhere
    rectified:   g = max(u, 0)
    """

    kind = "field"
    stage = Stage.FIELD
    sums_inputs = True
    recorded = "activation"
    grid_independent = True

    over: Names = ()
    """Its dimensions."""
    tau: Positive = 20.0
    """Time constant in model time. Larger is slower."""
    h: Number = -5.0
    """Resting level, at which u starts."""
    beta: Positive = 4.0
    """Steepness of a `logistic` or `abs_sigmoid` output."""
    output: Function = "logistic"
    """The output function g: `logistic`, `abs_sigmoid`, `heaviside` or `rectified`."""
    lateral: Kernel = ()
    """Kernel through which the field excites and inhibits itself."""
    global_: Number = 0.0
    """Gain of the field's own total output. Negative values make peaks compete."""
    noise: Annotated[NoiseLevel, _or_strength] = NoiseLevel(strength=0)
    """Strength of white noise, or {strength, sigma} for smoothed noise."""

    @property
    def time_constants(self) -> dict[str, float]:
        return {"tau": self.tau}

    def parts(self, name: str) -> dict[str, Node]:
        own: dict[str, Any] = {"to": (name,), "over": self.over}
        gain = float(bool(self.lateral))
        return {
            "lateral": Projection(
                source=name, gain=gain, kernel=self.lateral, global_=self.global_, **own
            ),
            "noise": Noise(**dict(self.noise), **own),
        }

    def fire(self, activation: Array) -> Array:
        return fire(activation, self.output, self.beta)

    def start(self, context: Context) -> State:
        rest = np.full(context.shape, self.h)
        return {"activation": rest, "output": self.fire(rest)}

    def with_output(self, state: State) -> State:
        if type(self).step is not Field.step:  # another step may send something else
            return state
        return state | {"output": self.fire(state["activation"])}

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        # The lateral, global and noise terms arrive with the input: see `parts`.
        u = state["activation"]
        state["activation"] = u + context.dt / self.tau * (-u + self.h + inputs["input"])
        return self.fire(state["activation"])


@register("integrator")
class Integrator(Node):
    """A variable that adds up its input without leaking, such as a heading or a ramp.

    tau dx/dt = input
    """

    kind = "field"
    stage = Stage.FIELD
    sums_inputs = True
    grid_independent = True

    over: Names = ()
    """Its dimensions."""
    tau: Positive = 1.0
    """Time constant in model time. Larger is slower."""
    initial: Numbers = 0.0
    """The value at the start: one number, or one for each site."""

    def check(self, context: Context) -> None:
        if isinstance(self.initial, list):
            fit(self.initial, context.dims, "initial")

    def start(self, context: Context) -> State:
        return {"output": np.zeros(context.shape) + self.initial}

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        return state["output"] + context.dt / self.tau * inputs["input"]
