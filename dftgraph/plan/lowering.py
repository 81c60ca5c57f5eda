"""States a plan's step as array operations. A node type with no rule here runs its NumPy step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dftgraph import nodes
from dftgraph.nodes.dimensions import Dims, align, shape_of
from dftgraph.plan import operations as ops
from dftgraph.plan.algebra import ONE, Algebra, Terms, collected, scaled
from dftgraph.plan.operations import Term, Value, ordered
from dftgraph.plan.ordering import in_order
from dftgraph.plan.schedule import Plan, Read, Task
from dftgraph.plan.sleep import Sleep, sleeps
from dftgraph.plan.tolerance import tolerance


@dataclass(frozen=True)
class Program:
    operations: list[Value]  # in order
    owners: dict[Value, str]  # the node for which each was first needed
    held: dict[str, Value]  # what a recording holds of each node that is watched or not derived
    sleeps: dict[Value, Sleep]  # by the update of each plane
    rests: dict[Value, float]  # the level near which most sites of a value lie


def lower(plan: Plan) -> Program:
    lowering = Lowering(plan)
    for task in plan.tasks.values():
        lowering.add(task)
    lowering.finish()
    operations = in_order(list(lowering.owners))
    asleep = sleeps(plan, operations, lowering.planes)
    return Program(operations, lowering.owners, lowering.held, asleep, lowering.rests)


def dims_of(task: Task) -> Dims:
    return ordered(task.context.dims)


class Lowering(Algebra):
    """Each rule is named after a node type, and returns that node's output as terms."""

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.plan = plan
        self.values: dict[tuple[str, str], Terms] = {}  # by node and part, after their update
        self.held: dict[str, Value] = {}
        self.planes: dict[str, ops.Plane] = {}
        # A plane's output is approximate where it sleeps. This is it, and all that is derived from
        # it, once more for those that only look on. Whatever nobody reads is dropped.
        self.exact: dict[str, Terms] = {}
        self.looking_on = False
        self.owed: list[tuple[Task, list[ops.Carried], list[Read]]] = []

    def add(self, task: Task) -> None:
        self.owner, node = task.name, task.node
        rule = RULES.get(type(node), Lowering.called)
        if isinstance(node, nodes.Stimulus):
            rule = Lowering.stimulus
        elif task.may_be_nan and rule is not Lowering.detector:
            rule = Lowering.called  # the operations clamp and skip, which would lose a NaN
        elif type(node).step is nodes.LinearMap.step:
            rule = Lowering.linear_map
        self.looking_on = task.name in self.plan.read_outs
        terms = collected(rule(self, task))
        approximate = not self.looking_on and any(read.node in self.exact for read in task.reads)
        if approximate and task.derived and rule is not Lowering.called:  # a call wakes the plane
            self.looking_on = True
            self.exact[task.name] = collected(rule(self, task))
        if not task.derived and task.name not in self.held:
            terms = [Term(1.0, self.assign(self.own(task), terms))]
        self.values[task.name, "output"] = terms

    def finish(self) -> None:
        """Leave for the next step what it reads from this one, and keep what is watched."""
        for task, carried, reads in self.owed:
            self.owner, self.looking_on = task.name, task.name in self.plan.read_outs
            terms = [term for read in reads for term in self.sent(read)]
            self.carry(task, terms, *carried)
        for name in sorted(self.plan.watched - self.held.keys()):
            self.owner = name
            self.held[name] = ops.Carried(dims_of(self.plan.tasks[name]), zero_at_rest=True)
            self.assign(self.held[name], self.exact.get(name, self.values[name, "output"]))

    def carry(self, task: Task, terms: Terms, into: Value, level: Value | None = None) -> None:
        plain, patches = self.simplified(terms, into.dims, tolerance(self.plan, task))
        if level:
            self.assign(level, [term for term in plain if not term.value.dims])
            plain = tuple(term for term in plain if term.value.dims)
        direct = task.name in self.planes and into in self.planes[task.name].update.inputs
        lasting = all(self.lasts(patch.survey.source) for patch in patches)
        kind = ops.Postponed if direct and patches and lasting and not plain else ops.Mix
        self.new(kind(into.dims, plain, patches, into))

    def lasts(self, value: Value) -> bool:
        """Whether it is a plane that keeps its array until it is next worked out."""
        if isinstance(value, ops.Traced):
            return len(value.dims) == 2
        return any(value is plane.output for plane in self.planes.values())

    def own(self, task: Task) -> Value:
        self.held[task.name] = ops.Stored(dims_of(task), task.name)
        return self.held[task.name]

    def sent(self, read: Read) -> Terms:
        if self.looking_on and read.part == "output" and read.node in self.exact:
            return self.exact[read.node]
        return self.values[read.node, read.part]

    def read(self, task: Task, reads: Sequence[Read]) -> Terms:
        """The sum of some inputs. Those of the previous step come in one array for each size."""
        terms = [t for read in reads if read.same_step for t in self.sent(read)]
        for derived in (True, False):
            sizes: dict[Dims, list[Read]] = {}
            for read in reads:
                if not read.same_step and (source := self.plan.tasks[read.node]).derived == derived:
                    sizes.setdefault(dims_of(source), []).append(read)
            if len(sizes) > 1 and () in sizes:  # single numbers need no array of their own
                numbers = sizes.pop(())
                sizes[min(sizes, key=len)] += numbers
            for dims, group in sizes.items():
                # A plane stays mostly zero if what is added to all its sites is kept apart.
                parts = [dims, ()] if len(dims) == 2 else [dims]
                carried = [ops.Carried(part, zero_at_rest=derived) for part in parts]
                self.owed.append((task, carried, group))
                terms += [Term(1.0, part) for part in carried]
        return terms

    def port(self, task: Task, port: str) -> Value:
        return self.value(self.read(task, [task.ports[port]]), ordered(task.context.ports[port]))

    def product_of(self, first: Value, second: Value) -> Value:
        return self.shared(ops.Multiplied, ordered({*first.dims, *second.dims}), (first, second))

    def stimulus(self, task: Task) -> Terms:
        self.held[task.name] = ops.Shown(dims_of(task), task.name)
        return [Term(1.0, self.held[task.name])]

    def noise(self, task: Task) -> Terms:
        assert isinstance(task.node, nodes.Noise)
        white = ops.White(dims_of(task), task)
        return [Term(gain, white, filters) for gain, filters in task.node.smoothing(task.context)]

    def field(self, task: Task) -> Terms:
        node = task.node
        assert isinstance(node, nodes.Field)
        own, rate = self.own(task), task.context.dt / node.tau
        drive = [Term(node.h, ONE), *self.read(task, task.summed)]
        u = self.relax(own, rate, drive, 1.0, tolerance(self.plan, task))
        g = self.fired(node, u)
        activation: Value = u
        if len(u.dims) == 2 and node.output == "logistic":
            activation = self.new(ops.Settled(u.dims, u))
            self.planes[task.name] = ops.Plane(u, g, activation)
            self.exact[task.name] = [Term(1.0, self.fired(node, activation))]
        self.values[task.name, "activation"] = [Term(1.0, activation)]
        return [Term(1.0, g)]

    def fired(self, node: nodes.Field, u: Value) -> Value:
        g = self.new(ops.Fired(u.dims, u, node.output, node.beta))
        self.rests[g] = float(node.fire(np.array(node.h)))
        return g

    def integrator(self, task: Task) -> Terms:
        assert isinstance(task.node, nodes.Integrator)
        rate = task.context.dt / task.node.tau
        return [Term(1.0, self.relax(self.own(task), rate, self.read(task, task.summed)))]

    def trace(self, task: Task) -> Terms:
        assert isinstance(task.node, nodes.Trace)
        g, m = self.port(task, "source"), self.own(task)
        return [Term(1.0, self.new(ops.Traced(m.dims, g, m, task.node, task.context.dt)))]

    def hebbian(self, task: Task) -> Terms:
        node = task.node
        assert isinstance(node, nodes.Hebbian)
        x, y, w = self.port(task, "source"), self.port(task, "post"), self.own(task)
        silent_rate = node.rate if node.silent_rate is None else node.silent_rate
        rate = self.value([Term(node.rate - silent_rate, y), Term(silent_rate, ONE)], y.dims)
        if node.gate:
            rate = self.product_of(rate, self.port(task, "gate"))
        active, pattern = (x, y) if node.rule == "outstar" else (y, x)
        error = self.value([Term(1.0, pattern), Term(-1.0, w)], w.dims)
        change = self.product_of(self.product_of(rate, active), error)
        return [Term(1.0, self.relax(w, task.context.dt, [Term(1.0, change)]))]

    def projection(self, task: Task) -> Terms:
        node = task.node
        assert isinstance(node, nodes.Projection)
        context, dims = task.context, dims_of(task)
        source_dims = ordered(context.ports["source"])
        kernel, terms = node.terms(context), self.read(task, [task.ports["source"]])
        if node.window:
            window = align(node.weighting(context), context.ports["source"], source_dims)
            weights = ops.Constant(source_dims, window)
            terms = [Term(1.0, self.product_of(self.value(terms, source_dims), weights))]
        if dims == source_dims and not (node.global_ or any(part.filters for part in kernel)):
            return scaled(sum(part.gain for part in kernel), terms)
        gain, value, _ = self.factored(terms, source_dims)
        if dims != source_dims or node.global_:
            value = self.summed(self.stored(value), dims)
        output = [Term(part.gain, value, part.filters) for part in kernel]
        if node.global_:
            output.append(Term(node.global_, self.summed(value, ())))
        return scaled(gain, output)

    def linear_map(self, task: Task) -> Terms:
        assert isinstance(task.node, nodes.LinearMap)
        matrix, dims = task.node.matrix(task.context), task.context.dims
        source_dims = task.context.ports["source"]
        if dims == source_dims and matrix.nnz == matrix.shape[0] and (matrix.diagonal() == 1).all():
            return self.read(task, [task.ports["source"]])
        source = self.port(task, "source")
        return [Term(1.0, self.new(ops.Mapped(ordered(dims), source, matrix, dims, source_dims)))]

    def sum(self, task: Task) -> Terms:
        return self.read(task, task.summed)

    def activation(self, task: Task) -> Terms:
        return self.read(task, [task.ports["source"]])

    def total(self, task: Task) -> Terms:
        return [Term(1.0, self.summed(self.port(task, "source"), ()))]

    def product(self, task: Task) -> Terms:
        assert isinstance(task.node, nodes.Product)
        joint = self.product_of(self.port(task, "source"), self.port(task, "by"))
        return [Term(task.node.gain, self.summed(joint, dims_of(task)))]

    def nonlinearity(self, task: Task) -> Terms:
        node = task.node
        assert isinstance(node, nodes.Nonlinearity)
        terms = [*self.read(task, [task.ports["source"]]), Term(-node.threshold, ONE)]
        excess = self.value(terms, dims_of(task))
        return [Term(1.0, self.shared(ops.Fired, excess.dims, excess, node.function, node.beta))]

    def detector(self, task: Task) -> Terms:
        node, context = task.node, task.context
        assert isinstance(node, nodes.Peak | nodes.ThresholdTime)
        order, positions = context.ports["source"], None
        if isinstance(node, nodes.Peak):
            dim = order[node.axis(context)]
            positions = np.broadcast_to(align(dim.coordinates, (dim,), order), shape_of(order))
        source, ms = self.port(task, "source"), context.dt * context.ms_per_unit
        if isinstance(source, ops.Settled) and node.threshold >= 0:
            source = source.source  # no site that waits for its noise can be that high
        found = ops.Detected((), source, self.own(task), order, positions, node.threshold, ms)
        return [Term(1.0, self.new(found))]

    def called(self, task: Task) -> Terms:
        dims, ports = dims_of(task), {port: self.port(task, port) for port in task.ports}
        if task.node.sums_inputs:
            ports["input"] = self.value(self.read(task, task.summed), dims)
        call = self.new(ops.Called(dims, task, ports, self.own(task)))
        self.values[task.name, task.node.recorded] = [Term(1.0, call)]
        if task.node.recorded == "output":
            return [Term(1.0, call)]
        return [Term(1.0, self.new(ops.Returned(dims, call, ops.Stored(dims, task.name))))]


# By exact type, since a subclass may have a step of its own.
RULES = {
    nodes.Activation: Lowering.activation,
    nodes.Field: Lowering.field,
    nodes.Hebbian: Lowering.hebbian,
    nodes.Integrator: Lowering.integrator,
    nodes.Noise: Lowering.noise,
    nodes.Nonlinearity: Lowering.nonlinearity,
    nodes.Peak: Lowering.detector,
    nodes.Product: Lowering.product,
    nodes.Projection: Lowering.projection,
    nodes.Sum: Lowering.sum,
    nodes.ThresholdTime: Lowering.detector,
    nodes.Total: Lowering.total,
    nodes.Trace: Lowering.trace,
}
