"""Nodes that integrate their input over time."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator
from scipy.special import expit

from dftgraph.nodes.base import Context, Inputs, Node, Stage, State, fit, register
from dftgraph.nodes.projections import Kernel, Projection
from dftgraph.nodes.stimuli import Noise, NoiseLevel
from dftgraph.nodes.values import Array, Names, NonNegative, Number, Numbers, Positive

Function = Literal["logistic", "rectified"]


def fire(function: Function, beta: float, activation: Array) -> Array:
    return expit(beta * activation) if function == "logistic" else np.maximum(activation, 0)


def _noise_level(value: Any) -> Any:
    return value if isinstance(value, dict | NoiseLevel) else {"strength": value}


_or_strength = BeforeValidator(_noise_level, json_schema_input_type=NoiseLevel | NonNegative)


@register("field")
class Field(Node):
    """Activation u over any number of dimensions (Amari, 1977). With none it is a single node.

    tau du/dt = -u + h + input + lateral conv g + global * sum(g) + noise
    g = 1 / (1 + exp(-beta u)), or max(u, 0) if rectified
    """

    kind = "field"
    stage = Stage.FIELD
    sums_inputs = True
    recorded = "activation"

    over: Names = ()
    """Its dimensions."""
    tau: Positive = 20.0
    """Time constant in model time. Larger is slower."""
    h: Number = -5.0
    """Resting level, at which u starts."""
    beta: Positive = 4.0
    """Steepness of the logistic output."""
    output: Function = "logistic"
    """The output function g."""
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
        return fire(self.output, self.beta, activation)

    def start(self, context: Context) -> State:
        rest = np.full(context.shape, self.h)
        return {"activation": rest, "output": self.fire(rest)}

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

    over: Names = ()
    """Its dimensions."""
    tau: Positive = 1.0
    """Time constant in model time. Larger is slower."""
    initial: Numbers = 0.0
    """The value at the start: one number, or one for each site."""

    def check(self, context: Context) -> None:
        if isinstance(self.initial, list):
            fit(self.initial, context.shape, "initial")

    def start(self, context: Context) -> State:
        return {"output": np.zeros(context.shape) + self.initial}

    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        return state["output"] + context.dt / self.tau * inputs["input"]
