"""What a methods section says of a model, in order."""

import inspect
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from dftgraph.equations.derivation import equations_of, fits, keys_of, wrapped
from dftgraph.equations.document import (
    Block,
    Document,
    Equation,
    Heading,
    Math,
    Paragraph,
    Table,
    Verbatim,
    prose,
)
from dftgraph.equations.formulas import Formula, summed
from dftgraph.equations.notation import in_order, indices, parameter, subscript, variable
from dftgraph.equations.tables import cell, parameter_table
from dftgraph.errors import DftError, ModelError
from dftgraph.model import Model
from dftgraph.model.placeholder import still_missing
from dftgraph.nodes import Field, KernelPart, Node, Projection
from dftgraph.nodes.base import DIAGRAM_KEYS
from dftgraph.nodes.dimensions import names_of
from dftgraph.nodes.values import Spec
from dftgraph.version import VERSION

KINDS = ("field", "projection", "stimulus", "trace", "transform", "operator", "readout")
ANY_INPUT = "I_{i}"
BY_STUDY = "by study"
KERNEL = (
    r"k_{i}(x) = \sum_{\text{rows of } i} \frac{c}{Z} "
    r"\exp\left(- \sum_{j} \frac{(x_j - d_j)^2}{2 \sigma_j^2}\right)"
)
ABOUT_KERNELS = (
    "Here $x$ is the distance between two sites, and $j$ runs over the kernel's dimensions. A "
    "width of 0, which is also that of a dimension not listed, passes each site on unchanged. A "
    "Gaussian reaches cutoff widths, rounded up to whole sites, and the Gaussians of a kernel over "
    "one dimension share the widest reach. $Z$ makes a normalised Gaussian sum to 1 in that reach, "
    "and is 1 for any other. On a ring, distances are taken the shorter way round. At an open "
    "border, what falls outside is lost."
)
# Symbols that the text explains if an equation uses them.
SYMBOL_MEANINGS = {
    r"\left[": r"$[\dots]$ is 1 where the condition holds, and 0 elsewhere.",
    r"\zeta": r"$\zeta$ is a standard normal number, new for each node, site and step.",
    "G_{": r"$G_\sigma$ is a Gaussian of width $\sigma$ that sums to 1.",
    r"\sum_j": "$x$ is a position, and $j$ runs over its dimensions. On a ring, its distance from "
    "a centre is taken the shorter way round.",
    r"\text{on}": r"$t_{\text{on}}$ is the time since a stimulus appeared.",
    "is shown": r"An event can show a stimulus, and give its position $\mu$ and its amplitude.",
    "that drive": "The terms $z$ that drive a field leave out its noise, and count the excitatory, "
    "inhibitory and global part of a projection apart. Unless it is stated, rest is the mean of "
    "their sum while nothing is shown.",
    "'_{": "A prime marks a value after the step.",
    r"\text{from}": "A subscript such as from means the node that is named in that column.",
}

log = logging.getLogger("dftgraph")


def document_of(model: Model) -> Document:
    if not isinstance(model, Model):
        raise ModelError(f"this takes a model, as `dftgraph.load` gives one, not {model!r:.60}")
    if problem := still_missing(model.nodes):
        raise ModelError(problem)
    body = list(ModelEquations(model, _as_studies_run_it(model)).sections())
    used = " ".join(block.latex for block in body if isinstance(block, Equation))
    notation = [text for symbol, text in SYMBOL_MEANINGS.items() if symbol in used]
    return Document([*_introduction(model, notation), *body, *_values_by_study(model)])


def _values_by_study(model: Model) -> Iterator[Block]:
    rows = [{"study": study} | dict(values) for study, values in model.studies.items() if values]
    if rows:
        yield Heading("Values in each study")
        yield Paragraph(
            [
                f"Where a table above says {BY_STUDY!r}, the value follows from this one. A row "
                "for a study and condition wins over one for the whole study. Between the levels "
                "of a covariate, such as age, values are interpolated linearly."
            ]
        )
        paths = dict.fromkeys(path for row in rows for path in row)
        yield Table([[path] for path in paths], [[[cell(r.get(p))] for p in paths] for r in rows])


def _as_studies_run_it(model: Model) -> list[Model]:
    """For each value that some study changes, the model with that change."""
    changed: dict[str, Model] = {}
    for values in model.studies.values():
        for path in values.keys() - changed.keys():
            with suppress(DftError):  # It is an option of the study, and no value of the model.
                if (other := model.set({path: values[path]})).nodes != model.nodes:
                    changed[path] = other
    return list(changed.values())


def _introduction(model: Model, notation: list[str]) -> Iterator[Block]:
    yield Heading(model.title or "The model", 1)
    yield Paragraph(
        prose(
            f"The model is simulated with dftgraph {VERSION}, by the forward Euler method with a "
            rf"step of $\Delta t$ = {cell(model.dt)}. One unit of time stands for "
            f"{cell(model.ms_per_unit)} ms. Fields are updated together, from the stimuli and "
            "noise of the same step and from all else as the previous step left it. Traces and "
            "weights follow, and then the other nodes."
        )
    )
    general = [
        "Each variable is a function of time and of the dimensions that its node is over. Its "
        "subscript is listed in the column $i$. A term that lacks a dimension is the same all "
        r"along it. $*$ is convolution, and $\sum$ is the plain sum over the sites of the "
        "dimensions named, or else of all."
    ]
    yield Paragraph(prose(" ".join(general + notation)))
    if model.dimensions:
        yield Heading("Dimensions")
        rows = [
            {"dimension": dim.name, "sites": stated.sites, "first": cell(stated.start)}
            | {"last": cell(stated.end), "spacing": stated.spacing, "unit": dim.unit}
            | {"border": "ring" if dim.ring else "open"}
            | {"sites simulated": dim.sites if dim.rescaled else None}
            for dim in model.dimensions.values()
            for stated in [dim.stated]
        ]
        yield from parameter_table(rows, "", {}, kept=rows[0])
    if any(dim.rescaled for dim in model.dimensions.values()):
        yield Paragraph(
            [
                "Where another number of sites is simulated, they cover the same extent, and each "
                "counts in sums and kernels for as many of the stated sites as it replaces."
            ]
        )


class ModelEquations:
    """The equations and table rows of a model's nodes."""

    def __init__(self, model: Model, in_studies: Sequence[Model] = ()) -> None:
        self.model, self.index = model, indices(model)
        self.in_studies = [ModelEquations(other) for other in in_studies]
        self.nodes: dict[str, Node] = {n: model.wiring.nodes[n]["node"] for n in in_order(model)}

    def sections(self) -> Iterator[Block]:
        by_type: dict[type[Node], list[str]] = {}
        for name, node in self.nodes.items():
            by_type.setdefault(type(node), []).append(name)
        for kind in sorted(by_type, key=lambda kind: (KINDS.index(kind.kind), kind.type_name)):
            yield Heading(f"Nodes of the type {kind.type_name}")
            section = self.projections if kind is Projection else self.section
            yield from section(by_type[kind])

    def section(self, names: list[str]) -> Iterator[Block]:
        """The equations of the nodes of one type, with those that are alike given once."""
        kind = type(self.nodes[names[0]])
        summary, _, rest = inspect.cleandoc(kind.__doc__ or "").partition("\n\n")
        if summary:
            yield Paragraph([_plain(summary)])
        alike: dict[tuple[str, ...], list[str]] = {}
        for name in names:
            alike.setdefault(tuple(self.general_equations(name)), []).append(name)
        for lines, group in alike.items():
            yield from self.equations(group, lines, len(alike) == 1)
        if () in alike:
            yield Verbatim(rest) if rest else Paragraph(["No formula follows from its code."])
            log.warning(
                "No formula follows from the step of the type %r, so its docstring stands in. "
                "Give the type a method `latex`: see docs/equations.md.",
                kind.type_name,
            )
        used = " ".join(line for lines in alike for line in lines)
        rows = [row for name in names for row in self.printed_rows(name)]
        meanings = _meanings(kind) | dict.fromkeys(["over", "to", *kind.port_keys().values()], "")
        yield from parameter_table(rows, used, meanings, kept=["to", *kind.port_keys().values()])

    def equations(self, group: list[str], general: tuple[str, ...], all_: bool) -> Iterator[Block]:
        """Each node gets its own line for what it sums. The other lines hold for all of them."""
        # So does a node that is alone, unless its long name would push a line off the page.
        alone = len(group) == 1 and all(map(fits, self.own_equations(group[0])))
        own = [at for at, line in enumerate(general) if ANY_INPUT in line or alone]
        shared = [line for at, line in enumerate(general) if at not in own]
        if own:
            for name in group:
                lines = self.own_equations(name)
                yield Paragraph([f"For {name}:"])
                yield from (Equation(lines[place]) for place in own)
        if shared:
            listed = [piece for name in group for piece in (", ", Math(self.index[name]))]
            some = ["For ", Math("i"), " = ", *listed[1:], ":"]
            yield Paragraph(["For each of them:"] if all_ and group[1:] else some)
            yield from map(Equation, shared)

    def general_equations(self, name: str) -> list[str]:
        """With the subscript i, and with each source known by its column of the table."""
        node = self.nodes[name]
        inputs = {
            port: self.read(node, source, subscript(node.port_keys()[port]))
            for port, source in node.ports.items()
        }
        if node.sums_inputs:
            inputs["input"] = Formula.of(ANY_INPUT)
        return equations_of(node, self.model.context(name), "i", inputs)

    def own_equations(self, name: str) -> list[str]:
        node, feeding = self.nodes[name], self.model.wiring.in_edges(name, keys=True)
        inputs = {port: self.read(node, source) for port, source in node.ports.items()}
        if node.sums_inputs:
            sources = {source for source, _, port in feeding if port == "input"} & self.index.keys()
            terms = [self.term(source) for source in sorted(sources, key=self.place_in_a_sum)]
            inputs["input"] = sum(terms, Formula.of(0))
        return equations_of(node, self.model.context(name), self.index[name], inputs)

    def place_in_a_sum(self, name: str) -> tuple[Any, ...]:
        """Stimuli come first, then projections by their number, and noise comes last."""
        node, index = self.nodes[name], self.index[name]
        return node.type_name == "noise", node.kind != "stimulus", len(index), index

    def read(self, reader: Node, source: str, index: str = "") -> Formula:
        node = self.nodes[source]
        part = node.recorded if reader.reads_recorded else "output"
        return Formula.of(variable(node, part, index or self.index[source]))

    def term(self, name: str) -> Formula:
        """What a node adds to an input. A projection is spelt out."""
        node, index, context = self.nodes[name], self.index[name], self.model.context(name)
        if type(node) is not Projection:
            return Formula.of(variable(node, "output", index))
        source = self.read(node, node.source)
        source = Formula.of(rf"\omega_{{{index}}}") * source if node.window else source
        local = summed(source, tuple(d for d in context.ports["source"] if d not in context.dims))
        kernel = node.terms(context)
        if len(node.kernel) > 1 or any(part.filters for part in kernel):
            local = Formula.of(f"k_{{{index}}} * {local if not node.window else local.bracketed()}")
        else:
            local = Formula.of(parameter("gain", index)) * local
        if not node.global_:
            return local
        total = Formula.of(parameter("global", index)) * source.sum()
        return local + total if kernel else total

    def projections(self, names: list[str]) -> Iterator[Block]:
        yield Paragraph(
            prose(
                "A projection $i$ sums its source over the dimensions that the target lacks, and "
                "then scales it by a gain $c_i$ or convolves it with a kernel $k_i$. A field's "
                "projection onto itself is its lateral interaction. A kernel is a sum of "
                "Gaussians, each with a row in the table:"
            )
        )
        yield Equation(KERNEL)
        yield Paragraph(prose(ABOUT_KERNELS))
        rows: list[Mapping[str, Any]] = []
        for name in names:
            node = self.nodes[name]
            assert isinstance(node, Projection)
            readers = self.model.wiring.out_edges(name, keys=True)
            if not node.to or any(port != "input" and n in self.nodes for _, n, port in readers):
                symbol = variable(node, "output", self.index[name])
                yield Equation(wrapped(symbol, self.term(name)))
            rows += self.printed_rows(name)
        meanings = dict.fromkeys(["gain", "sigma", "offset"], "") | {
            "global": "The gain of the source's total output, which reaches every site alike.",
            "window": "The Gaussian of height 1, ω, that weights the source before it is summed.",
            "taps": "Values by site, centred on 0, which take the place of the Gaussian. They are "
            "multiplied by the gain, and not normalised.",
            "ring": "Whether it wraps round, if otherwise than the dimension.",
        }
        used = " ".join(parameter(key, "i") for key in ("gain", "sigma", "offset", "global"))
        yield from parameter_table(rows, used, meanings, kept=["from", "to"])

    def printed_rows(self, name: str) -> list[dict[str, Any]]:
        """A node's rows, without the values that studies replace."""
        rows = self.rows(name)
        for other in self.in_studies:
            others = other.rows(name) if name in other.nodes else []
            for row, changed in zip(rows, others, strict=False):
                row |= {key: BY_STUDY for key in row if key != "i" and row[key] != changed.get(key)}
        return rows

    def rows(self, name: str) -> list[dict[str, Any]]:
        node = self.nodes[name]
        return list(self.kernel_rows(name, node)) if type(node) is Projection else [self.row(name)]

    def kernel_rows(self, name: str, node: Projection) -> Iterator[dict[str, Any]]:
        whole = self.row(name)
        first = {key: whole[key] for key in ("i", "from", "to")}
        last = {key: whole[key] for key in ("global", "window", "same_step", "previous_step")}
        for place, part in enumerate(node.kernel or [node]):
            values = {key: getattr(part, key) for key in KernelPart.model_fields}
            values["gain"] *= node.gain if node.kernel else 1
            if part.taps is not None:
                values |= dict.fromkeys(["sigma", "cutoff", "offset", "normalize"])
            yield first | values | ({} if place else last)

    def row(self, name: str) -> dict[str, Any]:
        node = self.nodes[name]
        values = {key: getattr(node, attribute) for attribute, key in keys_of(node).items()}
        # A field's interactions and noise have rows of their own, as projections and noise.
        apart = ["lateral", "global", "noise"] if isinstance(node, Field) else []
        first = {"i": Math(self.index[name]), "node": name}
        first |= {key: values[key] for key in node.port_keys().values()}
        shown = {k: v for k, v in values.items() if k not in (*DIAGRAM_KEYS, *apart)}
        over: dict[str, Any] = {"over": names_of(self.model.dims(name))}
        if self.model.dimensions and not over["over"]:
            over["over"] = "none"
        return first | {"to": node.to} | over | shown | over


def _meanings(kind: type[Spec]) -> dict[str, str]:
    fields = kind.model_fields.items()
    return {info.alias or name: _plain(info.description or "") for name, info in fields}


def _plain(docstring: str) -> str:
    return re.sub(r"\s+", " ", docstring.replace("`", ""))
