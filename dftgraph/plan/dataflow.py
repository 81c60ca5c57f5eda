"""One step as a graph of operations: what it leaves behind, and in which order to work."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from dftgraph.nodes.dimensions import describe
from dftgraph.plan import operations as ops
from dftgraph.plan.operations import Operation, Term

GIVEN = ops.Constant, ops.Shown
CHANGING = ops.Copy, *ops.WRITES_STATE  # even if their inputs are steady


@dataclass
class Dataflow:
    """The operations that give each lasting array, by node and part of its state.

    The other operations are those that these depend on. A pass changes the graph in place.
    """

    results: dict[tuple[str, str], Operation]

    def operations(self) -> list[Operation]:
        """All that are needed, each after its inputs."""
        return needed_for(self.results.values())

    def rewrite(self, substitute: Callable[[Operation], Operation]) -> bool:
        """Replace each operation by what `substitute` makes of it, inputs before their readers.

        Says whether any was replaced.
        """
        new: dict[Operation, Operation] = {}
        for op in self.operations():
            if new:
                op.read_from(lambda source: new.get(source, source))
            if (replacement := substitute(op)) is not op:
                new[op] = replacement
        if not new:
            return False
        self.results = {key: new.get(op, op) for key, op in self.results.items()}
        for op in self.operations():  # a source that is read late may have come after its reader
            if any(term.late and term.source in new for term in op.terms):
                op.terms = tuple(
                    t._replace(source=new.get(t.source, t.source)) if t.late else t
                    for t in op.terms
                )
        return True

    def steady(self) -> set[Operation]:
        """The operations whose result changes only when a stimulus does."""
        steady: set[Operation] = set()
        for op in self.operations():
            if op.terms and op.source in steady and not isinstance(op, CHANGING):
                if all(not term.late and term.source in steady for term in op.terms):
                    steady.add(op)
            elif isinstance(op, GIVEN):
                steady.add(op)
        return steady

    def in_order(self) -> list[Operation]:
        """An order in which each array can be overwritten in place.

        Whatever reads an array late runs before it is overwritten. Within that rule an array is
        used soon after it is made, so that few are needed at a time.
        """
        self._read_early()
        operations = self.operations()
        writers = {
            op.state: op for op in operations if isinstance(op, ops.Update | ops.BuildOrDecay)
        }
        followers: dict[Operation, list[Operation]] = {op: [] for op in operations}
        waiting = dict.fromkeys(operations, 0)
        for op in operations:
            pairs = [(op, term.source) if term.late else (term.source, op) for term in op.terms]
            pairs += [(op, writers[source]) for source in op.inputs if source in writers]
            for first, second in pairs:
                followers[first].append(second)
                waiting[second] += 1

        ready, order = [op for op in reversed(operations) if not waiting[op]], []
        while ready:
            # Small arrays go first, since a large one often has to wait for them.
            small = (index for index in reversed(range(len(ready))) if len(ready[index].dims) < 2)
            order.append(ready.pop(next(small, -1)))
            for follower in reversed(followers[order[-1]]):
                waiting[follower] -= 1
                if not waiting[follower]:
                    ready.append(follower)
        assert len(order) == len(operations), "two operations wait for each other"
        return order

    def _read_early(self) -> None:
        """Add up old values apart wherever their reader may have to run after they are gone."""
        at_once = self.steady()  # and whatever else can run before any state has changed
        for op in self.operations():
            only_for_update = at_once.issuperset(op.inputs)
            must_wait = not only_for_update or isinstance(op, ops.Update)
            early = [
                term
                for term in op.terms
                if must_wait and (_reads_state(term) or (term.late and not only_for_update))
            ]
            if early:
                sums = [
                    ops.Sum(dims, tuple(t for t in early if t.source.dims == dims), node=op.node)
                    for dims in dict.fromkeys(term.source.dims for term in early)
                ]
                op.terms = (*(term for term in op.terms if term not in early), *ops.plain(*sums))
                at_once.update(sums)
            if isinstance(op, ops.Noise | ops.Time | ops.Stored) or (
                type(op) is ops.Sum and at_once.issuperset(op.inputs)
            ):
                at_once.add(op)

    def table(self) -> list[tuple[str, str, str, str]]:
        """A row for each operation, in order: its number, node, dimensions and what it does."""
        order = [op for op in self.in_order() if op is not ops.ONE]
        names = {op: f"#{number}" for number, op in enumerate(order, 1)} | {ops.ONE: "1"}
        return [(names[op], op.node, describe(op.dims), _spelt_out(op, names)) for op in order]


def needed_for(
    results: Iterable[Operation], stop_at: Callable[[Operation], bool] | None = None
) -> list[Operation]:
    """These operations and all that they read, now or late, each after its inputs."""
    done: dict[Operation, None] = {}
    later = list(results)
    for result in later:
        if result in done:
            continue
        pending = [(result, iter(result.terms))]  # not recursive, since a chain may be long
        while pending:
            op, terms = pending[-1]
            if not (stop_at and stop_at(op)):
                missing = None
                for term in terms:
                    if not term.late and term.source not in done:
                        missing = term.source
                        break
                if missing:
                    pending.append((missing, iter(missing.terms)))
                    continue
                for term in op.terms:
                    if term.late:
                        later.append(term.source)
            done[op] = None
            pending.pop()
    return list(done)


def _reads_state(term: Term) -> bool:
    return isinstance(term.source, ops.Update if term.late else ops.Stored)


def _spelt_out(op: Operation, names: dict[Operation, str]) -> str:
    def term_text(term: Term) -> str:
        text = f"previous {names[term.source]}" if term.late else names[term.source]
        if term.filters:
            text = f"({text} conv {setting_text(term.filters)})"
        return text if term.gain == 1 else f"{term.gain:.4g} * {text}".removesuffix(" * 1")

    def setting_text(value: Any) -> str:
        if isinstance(value, tuple) and value and hasattr(value[0], "taps"):
            return " and ".join(f"{len(each.taps)} taps along {each.dim}" for each in value)
        if isinstance(value, ops.Stored):
            return value.part
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    inputs = (" + " if isinstance(op, ops.Sum) else ", ").join(map(term_text, op.terms))
    hidden = {"dims", "terms", "node", "task", "matrix", "rows", "columns", "order"}
    hidden |= {"may_be_nan", "pairs"}
    settings = [
        f"{each.name} {setting_text(value)}"
        for each in fields(op)
        if each.name not in hidden
        and not isinstance(value := getattr(op, each.name), np.ndarray)
        and value != ()
    ]
    return f"{type(op).__name__}({inputs.replace('+ -', '- ')}) {', '.join(settings)}".strip()
