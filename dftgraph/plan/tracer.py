"""Turns each node's NumPy step into operations, by calling it once with symbols for arrays."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from dftgraph.nodes import Context, Stimulus
from dftgraph.nodes.decorators import is_compilable
from dftgraph.nodes.dimensions import Dims
from dftgraph.nodes.symbolic_array import Untraceable
from dftgraph.plan import operations as ops
from dftgraph.plan.dataflow import Dataflow, needed_for
from dftgraph.plan.operations import Operation, Term, ordered, plain
from dftgraph.plan.symbols import Symbol, constant
from dftgraph.plan.task import Read, Task

Terms = tuple[Term, ...]


def trace(tasks: Mapping[str, Task], watched: Iterable[str]) -> Dataflow:
    """The step of a whole model, just as its nodes state it."""
    tracer = Tracer(tasks)
    for task in tasks.values():
        tracer.add(task)
    for name in sorted(watched):
        if (name, "output") not in tracer.flow.results and tasks[name].derived:
            dims = ordered(tasks[name].context.dims)
            state = ops.Stored(dims, (), "output", node=name)
            kept = ops.Update(dims, tracer.sent[name, "output"], state, 1.0, node=name)
            tracer.flow.results[name, "output"] = kept
    tracer.connect_late_reads()
    return tracer.flow


class Tracer:
    def __init__(self, tasks: Mapping[str, Task]) -> None:
        self.tasks, self.flow = tasks, Dataflow({})
        self.sent: dict[tuple[str, str], Terms] = {}  # by node and part, after their update
        # A node that is read late may not have been traced yet. An empty sum holds its place.
        self.late_reads: dict[Operation, Read] = {}

    def add(self, task: Task) -> None:
        context = task.context
        inputs = {
            port: self.received(task, [read], context.ports[port])
            for port, read in task.ports.items()
        }
        if task.node.sums_inputs:
            inputs["input"] = self.received(task, task.summed, context.dims)
        if isinstance(task.node, Stimulus):
            results: dict[str, Operation] = {"output": ops.Shown(ordered(context.dims), ())}
            sent = {"output": plain(results["output"])}
        else:
            try:
                results, sent = _traced(task, inputs)
            except Untraceable as obstacle:
                results = _called(task, inputs, f"its step {obstacle}")
                sent = {part: plain(op) for part, op in results.items()}
        self.flow.results |= {(task.name, part): op for part, op in results.items()}
        self.sent |= {(task.name, part): terms for part, terms in sent.items()}
        for op in _own_operations(chain(plain(*results.values()), *sent.values())):
            op.node = task.name
            op.may_be_nan |= task.node.may_be_nan

    def received(self, task: Task, reads: Sequence[Read], dims: Dims) -> Symbol:
        terms: list[Term] = []
        for read in reads:
            if read.same_step:
                terms += self.sent[read.node, read.part]
            else:
                terms += self.received_late(task, read).terms
        return Symbol(dims, terms, task.context)

    def received_late(self, task: Task, read: Read) -> Any:
        sender = self.tasks[read.node]
        dims = sender.context.dims
        place = ops.Sum(ordered(dims), (), node=task.name, may_be_nan=sender.may_be_nan)
        self.late_reads[place] = read
        symbol = Symbol(dims, plain(place), task.context)
        if sender.derived and sender.may_be_nan:  # which a gain of 0 cannot silence in update 1
            return np.where(TracedContext.of(task).clock > 1, symbol, 0)  # type: ignore[call-overload]
        return symbol

    def connect_late_reads(self) -> None:
        """Fill the sums that held a place, and merge them into those that only scale them."""
        for place, read in self.late_reads.items():
            # A called node is not called at rest, and so is silent then without being skipped.
            skips = self.tasks[read.node].derived and not self.is_called(read.node)
            place.terms = tuple(
                term._replace(
                    source=_kept_for_next_step(term.source), late=True, skips_update_1=skips
                )
                if term.source is not ops.ONE
                else term._replace(skips_update_1=skips)
                for term in self.sent[read.node, read.part]
            )
        for op in self.flow.operations():
            if isinstance(op, ops.Sum):
                op.terms = ops.collected(each for term in op.terms for each in self.merged(term))

    def merged(self, term: Term) -> Terms:
        if term.source not in self.late_reads or term.filters or term.late:
            return (term,)
        return tuple(each._replace(gain=term.gain * each.gain) for each in term.source.terms)

    def is_called(self, name: str) -> bool:
        return isinstance(self.flow.results.get((name, "output")), ops.Call)


def _kept_for_next_step(op: Operation) -> Operation:
    """The operation, or a copy of it if it follows from stimuli and noise alone."""
    origins = needed_for([op], stop_at=lambda each: isinstance(each, ops.WRITES_STATE))
    if any(isinstance(origin, ops.WRITES_STATE) for origin in origins):
        return op
    return ops.Copy(op.dims, plain(op), node=op.node)


def _called(task: Task, inputs: dict[str, Symbol], reason: str) -> dict[str, Operation]:
    dims, arrays = ordered(task.context.dims), plain(*(each.array() for each in inputs.values()))
    call = ops.Call(dims, arrays, task, tuple(inputs), reason, may_be_nan=task.may_be_nan)
    return {task.node.recorded: ops.Recorded(dims, plain(call)), "output": call}


def _traced(task: Task, inputs: dict[str, Any]) -> tuple[dict[str, Operation], dict[str, Terms]]:
    """The operations that update a node's state, and what it sends of each part."""
    node = task.node
    if not is_compilable(node.step):
        raise Untraceable("is not marked `@compilable`")
    state = TracedState(task)
    try:
        output = state.fitted(node.step(inputs, state, TracedContext.of(task)))
        if not (task.derived or _is_same(output, node.with_output(dict(state))["output"])):
            state["output"] = output
            output = state["output"]
    except Untraceable:
        raise
    except Exception as error:  # If the fault is the step's own, running it will show that.
        raise Untraceable(f"does more than symbols can ({error})") from None
    for part in sorted(state.stored.keys() - state.updates.keys() - {"output"}):
        state[part] = state[part]  # a part that never changes needs a place all the same
    sent = {part: state[part].terms for part in state.stored} | {"output": output.terms}
    made = _own_operations(chain(*sent.values()))
    if any(isinstance(op, ops.BuildOrDecay) and op not in state.updates.values() for op in made):
        raise Untraceable("changes the result of `build_or_decay` before it stores it")
    used = sorted(op.queue.part for op in made if isinstance(op, ops.Delayed))
    if used != sorted(state.queues):
        raise Untraceable("does not pass each queue of its state to `delayed` just once")
    return state.updates | state.queues, sent


def _is_same(output: Symbol, expected: Any) -> bool:
    """Whether an output is just the output function that `Node.with_output` applies."""
    match output.terms, expected.terms:
        case (Term(1.0, ops.Fire() as one),), (Term(1.0, ops.Fire() as other),):
            return (one.terms, one.function, one.beta) == (other.terms, other.function, other.beta)
    return False


class TracedState(dict[str, Any]):
    """A node's state as symbols. Assigning to a part makes the operation that updates it."""

    def __init__(self, task: Task) -> None:
        self.context, self.dims = task.context, ordered(task.context.dims)
        self.stored: dict[str, ops.Stored] = {}
        self.queues: dict[str, Operation] = {}
        self.updates: dict[str, Operation] = {}
        own: dict[str, Any] = {"node": task.name, "may_be_nan": task.may_be_nan}
        for part, array in ({} if task.derived else task.start()).items():
            if np.shape(array) == task.context.shape:
                self.stored[part] = ops.Stored(self.dims, (), part, **own)
            elif np.shape(array)[1:] == task.context.shape and np.size(array):
                self.queues[part] = ops.Queue(self.dims, (), part, len(array), **own)
            else:
                raise Untraceable("keeps an array of another shape than its output")
        super().__init__({part: self.symbol(op) for part, op in self.stored.items()} | self.queues)

    def symbol(self, op: Operation) -> Symbol:
        return Symbol(self.context.dims, plain(op), self.context)

    def fitted(self, value: Any) -> Symbol:
        """A step's result as a symbol over the node's own dimensions."""
        if value is None:
            raise Untraceable("returns nothing")
        symbol = value if isinstance(value, Symbol) else constant(value, self.context)
        if symbol.axes not in (self.context.dims, ()):
            raise Untraceable("gives an array over other dimensions than its own")
        return Symbol(self.context.dims, symbol.terms, self.context)

    def __setitem__(self, part: str, value: Any) -> None:
        if part in self.updates or part not in self.stored:
            raise Untraceable(f"sets {part!r} twice, or does not start with it")
        self.updates[part] = _update(self.stored[part], self.fitted(value).terms)
        super().__setitem__(part, self.symbol(self.updates[part]))


def _update(state: ops.Stored, terms: Terms) -> Operation:
    """State the new value as a change, which an engine can add up however small it is."""
    match terms:
        case (Term(1.0, ops.BuildOrDecay() as op, ()),) if op.state is state:
            return op
    kept = float(sum(term.gain for term in terms if term == Term(term.gain, state)))
    others = tuple(term for term in terms if term != Term(term.gain, state))
    if not kept and _computes_with(state, others):
        raise Untraceable("could lose a slow change in float32: write it as `state + change`")
    return ops.Update(state.dims, others, state, 1 - kept, may_be_nan=state.may_be_nan)


def _computes_with(state: ops.Stored, terms: Terms) -> bool:
    """Whether these terms do more with the old state than to choose between it and a new value."""
    made = _own_operations(terms)
    copies = {op for op in made if op.terms == plain(state)}
    readers = [op for op in made if op not in copies and {state, *copies} & set(op.inputs)]
    choices = ("fmin", "maximum", "minimum", "greater", "greater_equal", "where")
    return not all(isinstance(op, ops.Pointwise) and op.function in choices for op in readers)


def _own_operations(terms: Iterable[Term]) -> list[Operation]:
    """The operations behind these terms that the node being traced has made."""
    found = needed_for([term.source for term in terms], stop_at=lambda op: bool(op.node))
    return [op for op in found if not op.node and op is not ops.ONE]


class TracedContext(Context):
    """A context whose clock and random numbers are symbols."""

    task: Task
    has_drawn = False

    @classmethod
    def of(cls, task: Task) -> "TracedContext":
        own = task.context
        context = cls(own.dimensions, own.ports, own.targets, own.dt, own.ms_per_unit, own.dims)
        context.task, context.stream = task, None  # type: ignore[assignment]
        context.clock = context.timer("clock", 1.0)
        return context

    def timer(self, quantity: str, per_step: float) -> Any:
        return Symbol((), plain(ops.Time((), (), quantity, per_step)), self.task.context)

    @property
    def time(self) -> Any:
        return self.timer("time", self.dt)

    @property
    def time_ms(self) -> Any:
        return self.timer("time_ms", self.dt * self.ms_per_unit)

    def random(self) -> Any:
        return self  # as a generator that has only the method below

    def standard_normal(self, size: Any = ()) -> Symbol:
        if self.has_drawn or size not in (self.shape, ()):
            raise Untraceable("draws more than one number for each of its sites")
        self.has_drawn = True
        dims = self.dims if size else ()
        return Symbol(dims, plain(ops.Noise(ordered(dims), (), self.task.name)), self.task.context)
