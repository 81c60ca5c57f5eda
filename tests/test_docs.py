"""The core pages' examples run, and the node reference follows the classes.

Run this file as a script to rewrite that reference.
"""

import inspect
import json
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest

import dftgraph
from dftgraph.equations.notation import parameter
from dftgraph.equations.sections import ModelEquations
from dftgraph.model.specs import plain
from dftgraph.nodes import NODE_TYPES, KernelPart, Node
from dftgraph.nodes.projections import Window

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- Generated from the classes by `python tests/test_docs.py`. -->\n"
# The reference shows the first node of each type in every-type.yaml, with these changes.
GENERAL_CASE = {"heb.silent_rate": 0.001, "rs.flip": []}
# `dftgraph equations` spells these two out for each connection, so no type states them.
PROJECTION = (
    r"p = c \, \left(k * s\right) + \gamma \sum s, \qquad "
    r"s = \sum_{\text{dimensions that the target lacks}} \omega \, g_{\text{from}}"
)
FIELD_INPUT = r"I = \text{input} + \text{lateral} * g + \gamma \sum g + \text{noise}"
LEGENDS = {
    "projection": r"Here $\omega$ is the `window`, and $k$ is the kernel.",
    "hebbian": r"Here x is $g_{\text{from}}$, and y is $g_{\text{post}}$. The sum runs over the "
    "sites of x.",
    "product": "The sum runs over the dimensions that `over` leaves out.",
}


@pytest.mark.parametrize(
    "page",
    ["model-files", "nodes", "step", "python", "internals", "signals", "equations", "scanning"],
)
def test_examples_run(page, follow):
    follow(f"docs/{page}.md")
    for path in Path().glob("*.yaml"):
        assert dftgraph.check(dftgraph.load(path)) == []


def test_the_site_finds_the_keys_that_are_common_words(tmp_path):
    build = pytest.importorskip("sphinx.cmd.build")
    (tmp_path / "index.md").write_text("# Page\n\nuntil during between")
    settings = "-D root_doc=index -D include_patterns=index.md -D html_theme=basic -q"
    assert not build.main(
        [*settings.split(), "-c", str(DOCS), str(tmp_path), str(tmp_path / "site")]
    )
    index = (tmp_path / "site/searchindex.js").read_text()
    assert all(f'"{stem}"' in index for stem in ("until", "dure", "between"))
    assert "until" not in (tmp_path / "site/_static/language_data.js").read_text()


def test_the_node_reference_is_current():
    written = (DOCS / "nodes.md").read_text(encoding="utf-8").partition(MARK)[2]
    assert written == node_reference(), "run `python tests/test_docs.py`"


def node_reference():
    kinds = ["field", "stimulus", "projection", "trace", "transform", "operator", "readout"]
    own = {n: t for n, t in NODE_TYPES.items() if t.__module__.startswith("dftgraph.nodes.")}
    names = sorted(own, key=lambda name: (kinds.index(own[name].kind), name))
    index = [
        f"| {kind} | {', '.join(f'[{n}](#{n})' for n in names if own[n].kind == kind)} |\n"
        for kind in kinds
    ]
    return "\n".join(
        [
            "\n| Kind | Types |\n|---|---|\n" + "".join(index),
            f"### Keys of all nodes\n\n{table(Node.model_fields)}",
            *(section(name, own[name]) for name in names),
            section("Kernel part", KernelPart),
            section("Window", Window),
        ]
    )


def section(title, spec):
    """The docstring's equations are for the terminal and the viewer. The page has them in LaTeX."""
    prose = [p for p in inspect.cleandoc(spec.__doc__).split("\n\n") if " = " not in p]
    equations = typeset(spec) if issubclass(spec, Node) else []
    fields = {key: info for key, info in spec.model_fields.items() if key not in Node.model_fields}
    keys = table(fields, " ".join(equations))
    if title in LEGENDS:
        equations.append(LEGENDS[title])
    return "\n\n".join([f"### {title}", prose[0], *equations, *prose[1:], keys])


def typeset(spec):
    """A type's equations, then those that depend on the choice that it offers, if it has one."""
    if spec.type_name == "projection":
        return [math(PROJECTION)]
    model = dftgraph.load(DOCS.parent / "tests/data/every-type.yaml").set(GENERAL_CASE)
    name = next(name for name, node in model.nodes.items() if type(node) is spec)
    versions = {
        f"With `{info.alias}: {choice}`:": lines_of(
            model.set({f"{name}.{info.alias}": choice}), name
        )
        for info in spec.model_fields.values()
        if get_origin(info.annotation) is Literal and isinstance(info.default, str)
        for choice in get_args(info.annotation)
    }
    shared = [line for line in lines_of(model, name) if all(line in v for v in versions.values())]
    paragraphs = [math(line) for line in shared]
    if spec.type_name == "field":
        paragraphs.append(math(FIELD_INPUT))
    for caption, lines in versions.items():
        paragraphs += [caption, *(math(line) for line in lines if line not in shared)]
    return paragraphs


def lines_of(model, name):
    lines = ModelEquations(model).general_equations(name)
    assert lines, name
    return [line.replace("_{i}", "").replace(", i}", "}") for line in lines]


def math(latex):
    """Between dollar signs, GitHub would read a backslash before a comma or brace as Markdown."""
    return f"```math\n{latex}\n```"


def table(fields, equations=""):
    rows = ["| Key | Default | Meaning |\n|---|---|---|\n"]
    keys = tuple(info.alias for info in fields.values())
    for info in sorted(fields.values(), key=lambda info: not info.is_required()):
        assert info.description, info.alias
        default = "required" if info.is_required() else shown(plain(info.default))
        key, symbol = f"`{info.alias}`", parameter(info.alias, "", keys)
        is_used = re.search(rf"(?<![a-z\\]){re.escape(symbol)}(?![a-z])", equations)
        if is_used and not symbol.startswith(r"\text"):
            key += f", ${symbol}$"
        rows.append(f"| {key} | {default} | {info.description} |\n")
    return "".join(rows)


def shown(value):
    text = re.sub(r'"|\.0\b', "", json.dumps(value))
    return "" if value in (None, "", [], {}) else f"`{text}`"


if __name__ == "__main__":
    head = (DOCS / "nodes.md").read_text(encoding="utf-8").partition(MARK)[0]
    (DOCS / "nodes.md").write_text(head + MARK + node_reference(), encoding="utf-8")
