"""The equations of one node: those that its type states, or else those that its step computes."""

import inspect
import re
from collections import UserDict
from collections.abc import Mapping
from contextlib import suppress
from string import Template
from typing import Any

from dftgraph.equations.document import Math, printed_width
from dftgraph.equations.formulas import Formula, SignedProduct, signed
from dftgraph.equations.notation import parameter, variable
from dftgraph.errors import ModelError, unknown
from dftgraph.nodes import Context, Node
from dftgraph.nodes.decorators import is_compilable
from dftgraph.nodes.symbolic_array import Untraceable
from dftgraph.nodes.values import Spec

STEP = r"\Delta t"
WIDEST_LINE = 80  # in printed characters


def keys_of(spec: Spec) -> dict[str, str]:
    """The YAML key of each parameter, by its name in Python."""
    return {name: info.alias or name for name, info in type(spec).model_fields.items()}


def equations_of(
    node: Node, context: Context, index: str, inputs: Mapping[str, Formula]
) -> list[str]:
    """Lines of LaTeX, with `index` as the node's subscript, or none if there is no formula."""
    keys = keys_of(node)
    symbols = {name: parameter(key, index, tuple(keys.values())) for name, key in keys.items()}
    if stated := _stated(node):
        symbols |= {port: each.bracketed() for port, each in inputs.items()}
        symbols["output"] = variable(node, "output", index)
        template = Template(stated)
        if strange := set(template.get_identifiers()) - symbols.keys():
            problem = unknown("parameter", min(strange), symbols)
            raise ModelError(f"the `latex` of the type {node.type_name!r}: {problem}")
        return [line.strip() for line in template.safe_substitute(symbols).strip().splitlines()]
    if is_compilable(node.step):
        numbers = {name: Formula.of(symbols[name]) for name, value in node if type(value) is float}
        # A step that decides by a parameter's value can be traced only with the values in place.
        for version in (node.model_copy(update=numbers), node):
            with suppress(Exception):  # it does more than formulas can
                return _traced(version, node.start(context), context, index, inputs)
    return []


def _stated(node: Node) -> str:
    """What the type says of itself. A subclass with methods of its own may compute otherwise."""
    for kind in type(node).__mro__:
        if "latex" in vars(kind):
            return node.latex()
        if any(inspect.isfunction(v) and not k.startswith("__") for k, v in vars(kind).items()):
            break
    return ""


def _traced(
    node: Node,
    start: Mapping[str, Any],
    context: Context,
    index: str,
    inputs: Mapping[str, Formula],
) -> list[str]:
    state = _State(node, start, index)
    state["output"] = node.step(inputs, state, _Context.of(context, index))  # type: ignore[arg-type]
    lines, continuous = [], []
    for part, value in state.changed.items():
        old, new = (variable(node, part, index, prime) for prime in ("", "'"))
        rate = _as_rate(old, value)
        lines.append(rate or wrapped(new, value))
        if rate or part not in state.read_before:
            continuous.append((old, new))
    # The value after the step needs its prime only beside the one before it.
    for old, new in continuous:
        before = re.compile(f"(?<![a-z]){re.escape(old)}")  # and not the end of a Greek name
        lines = [line if before.search(line) else line.replace(new, old) for line in lines]
    return lines


def _as_rate(old: str, new: Formula) -> str:
    """The differential equation, if the new value is an Euler step from the old one."""
    changes = [term for term in new.terms if term != SignedProduct(above=(old,))]
    rates = [term._replace(above=tuple(f for f in term.above if f != STEP)) for term in changes]
    euler = len(changes) == len(new.terms) - 1 and all(t.above.count(STEP) == 1 for t in changes)
    if not (changes and euler) or STEP in str(Formula(rates)):
        return ""
    left = SignedProduct(above=(rf"\frac{{\mathrm{{d}}{old}}}{{\mathrm{{d}}t}}",))
    if len(rates) == 1:
        (negative, above, below), rates = rates[0], [rates[0]._replace(below=())]
        left = left._replace(above=below + left.above)
        if not negative and len(above) == 1 and not isinstance(above[0], str):
            rates = list(above[0])
    return wrapped(left.unsigned(), Formula(rates))


def fits(latex: str) -> bool:
    """Whether each row of a formula should fit on a line."""
    return all(printed_width(Math(row)) <= WIDEST_LINE for row in latex.split(r"\\"))


def wrapped(left: str, right: Formula) -> str:
    """An equation, broken between terms where it would not fit on a line."""
    rows = [f"{left} ={{}}&"]
    for term in signed(right.terms):
        if not fits(rows[-1] + term) and not rows[-1].endswith("&"):
            rows.append("&")
        rows[-1] += f" {term}"
    if len(rows) == 1:
        return f"{left} = {right}"
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


class _State(UserDict[str, Formula]):
    """A node's state as symbols. It notes what is assigned, and which old values are read."""

    def __init__(self, node: Node, start: Mapping[str, Any], index: str) -> None:
        self.data = {part: Formula.of(variable(node, part, index)) for part in start}
        self.node, self.index = node, index
        self.changed: dict[str, Formula] = {}
        self.read_before: set[str] = set()

    def __getitem__(self, part: str) -> Formula:
        self.read_before |= {part} - self.changed.keys()
        return self.data[part]

    def __setitem__(self, part: str, value: Any) -> None:
        if part in self.changed:
            raise Untraceable(f"sets {part!r} twice")
        self.changed[part] = Formula.of(value)
        self.data[part] = Formula.of(variable(self.node, part, self.index, "'"))


class _Context(Context):
    """A context whose time and random numbers are symbols, on the grid that the model states."""

    index: str

    @classmethod
    def of(cls, real: Context, index: str) -> "_Context":
        ports = {port: tuple(dim.stated for dim in dims) for port, dims in real.ports.items()}
        dimensions = {name: dim.stated for name, dim in real.dimensions.items()}
        step: Any = Formula.of(STEP)
        context = cls(dimensions, ports, real.targets, step, real.ms_per_unit)
        context.dims, context.index = tuple(dim.stated for dim in real.dims), index
        context.clock = context.time / step
        return context

    @property
    def time(self) -> Any:
        return Formula.of("t")

    @property
    def time_ms(self) -> Any:
        return self.ms_per_unit * self.time

    def random(self) -> Any:
        return self  # as a generator that has only the method below

    def standard_normal(self, size: Any = ()) -> Formula:
        self.draws = getattr(self, "draws", -1) + 1
        return Formula.of(rf"\zeta{chr(39) * self.draws}_{{{self.index}}}")
