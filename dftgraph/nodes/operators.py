"""Small operations on outputs: add, multiply, squash, delay."""

import math

import numpy as np

from dftgraph.nodes.base import Context, Inputs, Node, Port, State, register, whole_steps
from dftgraph.nodes.decorators import compilable, primitive
from dftgraph.nodes.dimensions import Dims, align, integrate, pick
from dftgraph.nodes.fields import Function, fire
from dftgraph.nodes.values import Array, Invalid, Names, Number, Positive


@register("sum")
class Sum(Node):
    """Adds up what is sent to it, at once and without memory.

    output = input
    """

    stateless = True
    linear = True
    sums_inputs = True
    grid_independent = True

    over: Names = ()
    """Its dimensions."""

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        return inputs["input"]


@register("product")
class Product(Node):
    """Multiplies two outputs: a gate, or a passage through learned weights.

    output = gain * source * by, summed over the dimensions that `over` leaves out
    """

    stateless = True
    grid_independent = True

    source: Port
    """The first factor."""
    by: Port
    """The second factor."""
    over: Names | None = None
    """Dimensions to keep. By default, all of both factors."""
    gain: Number = 1.0
    """Scales the output."""

    @property
    def silent(self) -> bool:
        return not self.gain

    def joint(self, context: Context) -> Dims:
        return tuple(dict.fromkeys(context.ports["source"] + context.ports["by"]))

    def dimensions(self, context: Context) -> Dims:
        joint = self.joint(context)
        return joint if self.over is None else pick(self.over, joint, "over")

    def sites(self, context: Context) -> int:
        return math.prod(dim.sites for dim in self.joint(context))

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        joint = context.once(self.joint)
        source, by = (align(inputs[port], context.ports[port], joint) for port in ("source", "by"))
        return self.gain * integrate(source * by, joint, context.dims)


@register("activation")
class Activation(Node):
    """Passes on a field's activation, where every other node would get its output.

    output = u
    """

    stateless = True
    reads_recorded = True
    grid_independent = True

    source: Port
    """The field."""

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        return inputs["source"]


@register("nonlinearity")
class Nonlinearity(Node):
    """An output function on its own.

    output = g(source - threshold)
    """

    stateless = True
    grid_independent = True

    source: Port
    """The node whose output it transforms."""
    function: Function = "logistic"
    """The function g, as for the `output` of a field."""
    beta: Positive = 4.0
    """Steepness of a `logistic` or `abs_sigmoid` function."""
    threshold: Number = 0.0
    """The input at which a sigmoid is 1/2, or a rectified function starts to rise."""

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        return fire(inputs["source"] - self.threshold, self.function, self.beta)


@primitive
def delayed(array: Array, queue: Array, context: Context) -> Array:
    """Put an array into a queue, and take out the oldest one. Call it once in each update.

    Args:
        array: The values that enter, with the shape of the node's output.
        queue: An array of the node's state with the shape `(n, *context.shape)`. It is changed in
            place.
        context: The node's context, whose clock says which of the n places is next.

    Returns:
        What entered n - 1 updates ago. Until then, what the queue held at the start.
    """
    queue[context.clock % len(queue)] = array
    return queue[(context.clock + 1) % len(queue)].copy()


@register("delay")
class Delay(Node):
    """Repeats its source later. Until then it gives zero.

    output(t) = source(t - duration)
    """

    lags = True
    grid_independent = True

    source: Port
    """The node to repeat."""
    duration: Positive
    """In model time: a whole number of steps."""

    def latex(self) -> str:
        return "$output(t) = $source(t - $duration)"

    def sites(self, context: Context) -> int:
        return whole_steps(self.duration, context.dt) * math.prod(context.shape)

    def check(self, context: Context) -> None:
        if not math.isclose(whole_steps(self.duration, context.dt) * context.dt, self.duration):
            raise Invalid("duration", f"duration must be a multiple of dt, which is {context.dt:g}")

    def start(self, context: Context) -> State:
        queue = np.zeros((whole_steps(self.duration, context.dt), *context.shape))
        return {"output": np.zeros(context.shape), "queue": queue}

    def resume(self, inputs: Inputs, state: State, context: Context, old_dt: float) -> State:
        """Resample what is on its way. A delay that grew repeats its oldest value meanwhile."""
        old, queue = state["queue"], self.start(context)["queue"]
        past = [old[(context.clock - age) % len(old)] for age in range(len(old))]
        past.insert(0, inputs.get("source", past[0]))  # so past[k] is the source k steps ago
        for age in range(len(queue)):
            steps_ago = min(whole_steps((age + 1) * context.dt, old_dt), len(old))
            queue[(context.clock - age) % len(queue)] = past[steps_ago]
        return state | {"queue": queue}

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        # The source is read one step late already, so the queue adds one step less than its length.
        return delayed(np.where(context.clock > 1, inputs["source"], 0), state["queue"], context)
