"""What every node type has in common, and the registry of types."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, partial
from typing import Annotated, Any, ClassVar, Literal, TypeVar

import networkx as nx
import numpy as np
from pydantic import Field

from dftgraph.errors import ModelError
from dftgraph.nodes.dimensions import Dimension, Dims, pick, require_stated_grid, shape_of
from dftgraph.nodes.values import Array, Invalid, Names, Place, Spec
from dftgraph.registry import Registry

T = TypeVar("T")
State = dict[str, Array]
Inputs = Mapping[str, Array]
Kind = Literal["field", "trace", "projection", "transform", "operator", "stimulus", "readout"]

DIAGRAM_KEYS = ("group", "label", "place")  # of every node. They change nothing that it computes.

_PORT = "port"  # equal after pickling, unlike a bare object
Port = Annotated[str, Field(min_length=1), _PORT]  # the name of a node that this one reads
OptionalPort = Annotated[str | None, _PORT]


class Stage(IntEnum):
    """When in a step a node is updated. See docs/step.md."""

    INPUT = 0
    FIELD = 1
    LEARNING = 2
    DERIVED = 3


@dataclass
class Context:
    """A node's place in its model, and the moment of the update. Each method of a node gets it.

    Attributes:
        dimensions: All the model's dimensions, by name.
        ports: The dimensions of each node that this one reads, by the name of its `Port` parameter.
        targets: The dimensions of each node that this one feeds, by that node's name.
        dt: The length of a step, in model time.
        ms_per_unit: The milliseconds that one unit of model time stands for.
        dims: The dimensions of the node's own output.
        clock: The number of this update, counted from 1 after each reset.
        stream: The key of the node's random stream, and the step.
        offset: What edits of `dt` have added to the model time since the last reset.
        offset_ms: The same in ms, which edits of `ms_per_unit` change too.
    """

    dimensions: Mapping[str, Dimension]
    ports: Mapping[str, Dims]
    targets: Mapping[str, Dims]
    dt: float
    ms_per_unit: float
    dims: Dims = ()
    clock: int = 0
    stream: tuple[int, int] = (0, 0)
    offset: float = 0.0
    offset_ms: float = 0.0
    _memo: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _given_in_update: dict[Hashable, dict] = field(default_factory=dict, init=False, repr=False)
    _generator: np.random.Generator | None = field(default=None, repr=False)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of sites along each dimension of the node's output."""
        return shape_of(self.dims)

    @property
    def time(self) -> float:
        """The model time since the last reset, at the end of this update."""
        return self.clock * self.dt + self.offset

    @property
    def time_ms(self) -> float:
        """The ms since the last reset, at the end of this update."""
        return self.clock * self.dt * self.ms_per_unit + self.offset_ms

    def lookup(self, names: Names, key: str = "over") -> Dims:
        """Find dimensions of the model by name.

        Args:
            names: Their names.
            key: The node's parameter that lists them, for the error if one is unknown.

        Returns:
            The dimensions, in that order.
        """
        found = [self.dimensions[name] for name in names if name in self.dimensions]
        return pick(names, found if len(found) == len(names) else [*self.dimensions.values()], key)

    def target_dims(self) -> Dims:
        """Find the dimensions of the targets, for a node that does not state its own.

        Returns:
            The dimensions that all targets have. It is an error if they differ, or if there is no
            target.
        """
        if not self.targets:
            raise Invalid("over", "name its target with `to`, or give its dimensions with `over`")
        if len(set(self.targets.values())) > 1:
            raise Invalid("to", "its targets differ in their dimensions: give its own with `over`")
        return next(iter(self.targets.values()))

    def random(self) -> np.random.Generator:
        """Get this node's own noise.

        Returns:
            The generator for this node and this update, which the seed and the participant decide.
        """
        if self._generator is None:
            key, step = self.stream
            self._generator = np.random.Generator(
                np.random.Philox(key=key, counter=[0, 0, 0, step])
            )
        return self._generator

    def begin(self, key: int, step: int, clock: int, offset: float, offset_ms: float) -> None:
        """Move on to an update. Only an engine calls this.

        Args:
            key: The key of the node's random stream.
            step: The number of the update in the whole run.
            clock: Its number since the last reset.
            offset: What edits of `dt` have added to the model time since the last reset.
            offset_ms: The same in ms.
        """
        self.stream, self.clock, self._generator = (key, step), clock, None
        self.offset, self.offset_ms = offset, offset_ms
        self._given_in_update.clear()

    def once(self, compute: Callable[["Context"], T]) -> T:
        """Keep something that does not change between steps, such as a kernel.

        Args:
            compute: A function of this context, such as a method or a lambda.

        Returns:
            What the function returned when it was first called.
        """
        # A lambda is a new object in every update, so it is known by its code and the numbers and
        # names that it holds. Other things, such as arrays, may be made anew in each update too.
        # Functions that differ only in those are known by the order in which they come.
        code, held = _taken_apart(compute)
        definition = code, *(each for each in held if np.isscalar(each))
        others = [each for each in held if not np.isscalar(each)]
        alike = self._given_in_update.setdefault(definition, {})
        place, _ = alike.setdefault(tuple(map(id, others)), (len(alike), others))
        if (definition, place) not in self._memo:
            self._memo[definition, place] = compute(self)
        result: T = self._memo[definition, place]
        return result


def _taken_apart(function: Any) -> tuple[Hashable, list[Any]]:
    """A function's code, and the values that it holds from where it was made."""
    if isinstance(function, partial):
        code, held = _taken_apart(function.func)
        return code, [*held, *function.args, *function.keywords.values()]
    if not hasattr(function, "__code__"):
        return getattr(function, "__name__", type(function).__name__), [function]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    held = [getattr(function, "__self__", None), *enclosed, *(function.__defaults__ or ())]
    return (function.__qualname__, function.__code__), held


class Node(Spec):
    """The base class of node types. A node holds parameters and an update rule, but no arrays.

    A subclass declares its parameters as annotated class attributes, and defines `step`. It may
    also set these class attributes.

    Attributes:
        type_name: What model files write after `type:`. `register` sets it.
        kind: How it is drawn. A `"field"`, `"trace"` or `"readout"` is also recorded by default.
        stage: When in a step it is updated.
        stateless: Its output follows from its inputs alone, so it need not run if nothing reads it.
        linear: Its output is zero whenever its source's is.
        may_be_nan: Its output may be NaN, so no field may be fed from it.
        sums_inputs: Other nodes may name it in `to`. Their sum is `inputs["input"]`.
        lags: It reads the previous step, so it may close a loop.
        outlasts_reset: A reset keeps its state, although it is no learning node.
        recorded: The array of its state that a recording holds.
        reads_recorded: It reads a field's activation, and not its output.
        grid_independent: It keeps its equation at any resolution, or refuses one in `check`. Each
            subclass must say so again.
    """

    type_name: ClassVar[str]
    kind: ClassVar[Kind] = "operator"
    stage: ClassVar[Stage] = Stage.DERIVED
    stateless: ClassVar[bool] = False
    linear: ClassVar[bool] = False
    may_be_nan: ClassVar[bool] = False
    sums_inputs: ClassVar[bool] = False
    lags: ClassVar[bool] = False
    outlasts_reset: ClassVar[bool] = False
    recorded: ClassVar[str] = "output"
    reads_recorded: ClassVar[bool] = False
    grid_independent: ClassVar[bool] = False

    to: Names = ()
    """Fields, integrators or sums that add this node's output to their input."""
    same_step: Names = ()
    """Inputs to read after their update in this step, against the usual order."""
    previous_step: Names = ()
    """Inputs to read as the previous step left them, against the usual order."""
    group: str = ""
    """Nodes of one group are drawn and plotted together."""
    label: str = ""
    """A short mark for the diagram, such as a letter in a paper's figure."""
    place: Place | None = None
    """[COLUMN, ROW] at which diagrams show it. The first grows to the right."""

    @classmethod
    @cache
    def port_keys(cls) -> dict[str, str]:
        """List the type's ports, which are the parameters that name a node to read.

        Returns:
            The key in a model file for each, by its Python name, as in `{"source": "from"}`.
        """
        fields = cls.model_fields.items()
        return {name: info.alias or name for name, info in fields if _PORT in info.metadata}

    @property
    def ports(self) -> dict[str, str]:
        """The name of the node that each port reads, by the port's Python name."""
        return {port: node for port in self.port_keys() if (node := getattr(self, port))}

    @property
    def silent(self) -> bool:
        """Whether the output is always zero, so that the node need not run."""
        return False

    @property
    def time_constants(self) -> dict[str, float]:
        """Those parameters that the time step must stay well below."""
        return {}

    def dimensions(self, context: Context) -> Dims:
        """Say which dimensions the output has.

        Args:
            context: The node's place in the model, whose `dims` are not yet known.

        Returns:
            By default, those that the parameter `over` names, or else those of the source.
        """
        over = getattr(self, "over", None)
        return context.ports.get("source", ()) if over is None else context.lookup(over)

    def sites(self, context: Context) -> int:
        """Count the numbers that the node holds, which count against the model's limit.

        Args:
            context: The node's place in the model.

        Returns:
            By default, the number of sites of its output.
        """
        return math.prod(context.shape)

    def check(self, context: Context) -> None:
        """Raise `Invalid(key, message)` if the parameters do not suit the dimensions.

        Args:
            context: The node's place in the model.
        """

    def parts(self, name: str) -> dict[str, "Node"]:
        """Spell out the further nodes that this one is short for, such as a field's noise.

        Args:
            name: This node's name.

        Returns:
            Those nodes, by name. By default, none.
        """
        return {}

    def probes(self, name: str, wiring: nx.MultiDiGraph) -> dict[str, "Node"]:
        """Add hidden nodes that read what depends on the wiring, such as the inputs of a field.

        Args:
            name: This node's name.
            wiring: The model's graph, without any probes.

        Returns:
            The probes, each under a role of your choice. A probe is named `NAME:ROLE`, and may read
            another. If no other reads it, its output arrives in `inputs` under its role.
        """
        return {}

    def latex(self) -> str:
        """Write the equations for a methods section, if they do not follow from `step`.

        Returns:
            LaTeX with one equation to a line, in which `$output`, and `$NAME` for a parameter or
            port, stand for their symbols. By default it is empty.
        """
        return ""

    def start(self, context: Context) -> State:
        """Make the state before the first update.

        Args:
            context: The node's place in the model.

        Returns:
            Arrays by name, one of which is `"output"`. By default, an output of zeros.
        """
        return {"output": np.zeros(context.shape)}

    def with_output(self, state: State) -> State:
        """Work out the output afresh, if it follows from the other arrays of the state.

        An engine then need not store the output, and an edit of the output function acts at once.

        Args:
            state: The node's arrays by name.

        Returns:
            The state with that output. By default, the state as it is.
        """
        return state

    def resume(self, inputs: Inputs, state: State, context: Context, old_dt: float) -> State:
        """Adapt the state to an edit of the running model, which may have changed `dt`.

        Args:
            inputs: The present value of each port that the node reads from the previous step.
            state: The node's arrays before the edit.
            context: Its place in the edited model.
            old_dt: The length of a step before the edit, in model time.

        Returns:
            The state with which it goes on. By default, the same one.
        """
        return state

    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        """Carry out one update.

        Args:
            inputs: An array for each port, and the summed `"input"` if the node takes one.
            state: The node's arrays after the previous update. Put the new values of any other than
                `"output"` into it.
            context: The node's place in the model, and the time.

        Returns:
            The new output, with the shape `context.shape`.
        """
        raise NotImplementedError


def whole_steps(time: float, step: float) -> int:
    """Count the steps that fit into a time, without taking 0.3 / 0.1 for 2.99.

    Args:
        time: The time, in any unit.
        step: The length of a step, in the same unit.

    Returns:
        `time / step`, rounded down unless it misses a whole number only by rounding error.
    """
    steps = min(time / step, 2.0**62)
    whole = math.isclose(steps, round(steps), rel_tol=1e-14, abs_tol=5e-7)
    return round(steps) if whole else math.floor(steps)


def fit(values: Any, dims: Dims, key: str) -> Array:
    """The array that the parameter `key` lists, with a value for each site of `dims`."""
    require_stated_grid(dims, key)
    array, shape = np.asarray(values, dtype=float), shape_of(dims)
    if array.shape != shape:
        raise Invalid(key, f"{key} has the shape {list(array.shape)}, but needs {list(shape)}")
    return array


NodeType = TypeVar("NodeType", bound=type[Node])
NODE_TYPES: Registry[type[Node]] = Registry("node type", ModelError)


def register(name: str) -> Callable[[NodeType], NodeType]:
    """Make a class decorator that adds a node type.

    Args:
        name: What model files will write after `type:`.

    Returns:
        A decorator for a subclass of `dftgraph.nodes.Node`.
    """

    def add(node_type: NodeType) -> NodeType:
        NODE_TYPES.register(name)(node_type).type_name = name
        return node_type

    return add
