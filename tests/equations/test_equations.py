"""The written equations are those that run, and a user's text stays text."""

import math
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import dftgraph
from dftgraph import Model, ModelError, equations, load, loads
from dftgraph.equations.document import Equation, Table, latex_text
from dftgraph.equations.formulas import Formula
from dftgraph.nodes import NODE_TYPES, Field, Node, Number, Port, Shift, Stage, compilable

EVERY_TYPE = load(Path(__file__).parents[1] / "data" / "every-type.yaml")


def formulas(model):
    return [block.latex for block in equations(model).blocks if isinstance(block, Equation)]


def rows(model, column):
    """The rows of the first table with this column, each as a mapping."""
    for block in equations(model).blocks:
        if isinstance(block, Table) and column in (head := ["".join(h) for h in block.head]):
            return [dict(zip(head, map("".join, row), strict=True)) for row in block.rows]
    raise KeyError(column)


def value_of(latex, values):
    """Read a formula without dimensions as a reader would, by the usual order of operations."""
    latex = re.sub(r"\\(begin|end)\{aligned\}|\\\\|\{\}|&|\n", " ", latex)
    for symbol in sorted(values, key=len, reverse=True):
        latex = latex.replace(symbol, f"({values[symbol]!r})")
    for written, meant in [
        (r"\frac", "frac"), ("}{", ","), ("^", "**"), (r"\,", "*"), (r"\cdot", "*"),
        (r"\times", "*"), (r"\left|", "abs("), (r"\right|", ")"), (r"\left", ""), (r"\right", ""),
        (r"\sum", ""), ("\\", ""), ("{", "("), ("}", ")"), ("[", "("), ("]", ")"),
    ]:  # fmt: skip
        latex = latex.replace(written, meant)
    return eval(latex.strip(), vars(math) | {"frac": lambda a, b: a / b})


@pytest.fixture
def own(monkeypatch):
    """The model in which a node of this type reads a field."""

    def model(node_type, **parameters):
        monkeypatch.setitem(NODE_TYPES, "own", node_type)
        node_type.type_name = "own"
        source = {"from": "v"} if "source" in node_type.model_fields else {}
        nodes = {"v": {"type": "field", "over": "x"}, "a": {"type": "own", **source, **parameters}}
        return Model({"x": {"sites": 5}}, nodes)

    return model


OPERATIONS = [
    lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: -a,
    lambda a, b: a / (2 + abs(b)), lambda a, b: a / -0.5, lambda a, b: a**2,
    lambda a, b: np.maximum(a, b), lambda a, b: np.tanh(a) * 3, lambda a, b: 1e-5 * a,
]  # fmt: skip
TREES = st.recursive(
    st.sampled_from(["A", "B", 0.0, 1.0, -1.0, 2.5]),
    lambda inner: st.tuples(st.sampled_from(OPERATIONS), inner, inner),
    max_leaves=8,
)


@given(st.lists(TREES, min_size=5, max_size=5))
def test_a_formula_reads_as_it_was_computed(trees):
    def worked_out(tree, leaf):
        if isinstance(tree, tuple):
            return tree[0](*(worked_out(each, leaf) for each in tree[1:]))
        return leaf(tree)

    values = {"A": 0.7, "B": -1.9}
    for tree in trees:
        number = worked_out(tree, lambda leaf: values.get(leaf, leaf))
        written = str(worked_out(tree, Formula.of))
        assert value_of(written, values) == pytest.approx(number, abs=1e-9), written


def test_a_reader_can_simulate_the_model_from_the_text_alone():
    model = loads("""
    dt: 0.5
    nodes:
      cue: {type: stimulus, to: a, amplitude: 4}
      a: {type: field, tau: 4, h: -3, beta: 2, lateral: {gain: 2.5}, global: -0.5}
      b: {type: field, tau: 7, h: -1, beta: 3, output: abs_sigmoid}
    connections:
      - {from: a, to: b, gain: 3}
      - {from: b, to: a, gain: -2}
    """)
    known = {r"s_{\text{cue}}": 4.0}
    for row in rows(model, "h") + rows(model, "gain c"):
        for title, text in row.items():
            if re.fullmatch(r"\N{MINUS SIGN}?[\d.]+", text) and title != "i":
                known[f"{title.split()[-1]}_{{{row['i']}}}"] = float(text.replace("\u2212", "-"))
    rate_a, output_a, rate_b, output_b = (line.partition("=")[2] for line in formulas(model)[:4])
    rates, outputs = {"a": rate_a, "b": rate_b}, {"a": output_a, "b": output_b}

    def symbol(letter, field):
        return rf"{letter}_{{\text{{{field}}}}}"

    u, g, course = {n: known[symbol("h", n)] for n in "ab"}, dict.fromkeys("ab", 0.0), []
    for _ in range(60):
        now = known | {symbol("u", n): u[n] for n in u} | {symbol("g", n): g[n] for n in g}
        u = {n: u[n] + 0.5 / known[symbol(r"\tau", n)] * value_of(rates[n], now) for n in u}
        g = {n: value_of(outputs[n], known | {symbol("u", n): u[n]}) for n in u}
        course.append(list(u.values()))
    run = dftgraph.run(model, 60, engine="numpy")
    assert_allclose(course, np.transpose([run["a"], run["b"]]), atol=1e-12)


def test_every_built_in_type_has_an_equation_and_every_value_is_listed(caplog):
    built_in = {n for n, kind in NODE_TYPES.items() if kind.__module__.startswith("dftgraph.nodes")}
    assert {node.type_name for node in EVERY_TYPE.nodes.values()} == built_in
    text = equations(EVERY_TYPE).markdown()
    assert not caplog.records and "No formula" not in text
    changes = {}  # a value of its own for each number that the node's other keys leave free
    for name, node in EVERY_TYPE.nodes.items():
        for key, value in node:
            path = f"{name}.{type(node).model_fields[key].alias}"
            if type(value) is float and path not in (
                "del.duration",
                "pat.velocity",
                "p.sigma",
                "p.cutoff",
                "p.offset",
            ):
                changes[path] = 2 + len(changes) / 1000 + 1e-4
    text = equations(EVERY_TYPE.set(changes)).markdown()
    assert [path for path, value in changes.items() if f"{value:.4f}" not in text] == []


def test_each_input_of_wolves_is_in_its_target_s_equation():
    wolves = load("wolves")
    index = {row["node"]: row["i"] for row in rows(wolves, "h")}
    lines, table = formulas(wolves), rows(wolves, "gain c")
    connections = [node for node in wolves.nodes.values() if node.type_name == "projection"]
    listed = {(row["from"], row["to"]) for row in table if row["from"] != row["to"]}
    assert listed == {(node.source, node.to[0]) for node in connections}
    for row in table:
        (line,) = [each for each in lines if rf"\mathrm{{d}}u_{{{index[row['to']]}}}" in each]
        assert re.search(rf"[kc]_\{{{row['i']}\}}", line)
    (contrast,) = [each for each in lines if r"\mathrm{d}u_{\text{F}}" in each]
    assert r"* \sum_{\text{space}} g_{\text{A}}" in contrast
    assert r"* \sum_{\text{word}} g_{\text{N}}" in contrast


def test_a_type_of_one_s_own_is_written_from_its_step(own):
    class Tiring(Field):
        gain: Number = 2.0

        def start(self, context):
            return super().start(context) | {"fatigue": np.zeros(context.shape)}

        @compilable
        def step(self, inputs, state, context):
            u, fatigue = state["activation"], state["fatigue"]
            state["activation"] = u + context.dt * (self.h - u - self.gain * fatigue) / self.tau
            state["fatigue"] = 0.9 * fatigue + u**2
            return np.maximum(state["activation"], 0)

    written = [line.replace(r"_{\text{a}}", "") for line in formulas(own(Tiring))[2:]]
    assert [line.replace(r"\mathit{\text{fatigue}}", "f") for line in written] == [
        r"\tau \, \frac{\mathrm{d}u}{\mathrm{d}t} = h - u - c \, f",
        r"f' = 0.9 \, f + u^{2}",
        r"g = \max\left(u, 0\right)",
    ]


def test_a_step_that_decides_by_a_parameter_is_written_with_its_values(own):
    class Either(Node):
        source: Port
        slope: Number = -2.0

        @compilable
        def step(self, inputs, state, context):
            return inputs["source"] if self.slope > 0 else self.slope * inputs["source"]

    assert formulas(own(Either))[-1] == r"y_{\text{a}} = - 2 \, g_{\text{v}}"


def test_no_formula_is_made_up(own, caplog):
    class Sensor(Node):
        """Reads a device.

        output = the reading
        """

        stage = Stage.INPUT

        def step(self, inputs, state, context):
            raise AssertionError("a step that is not compilable may have effects")

    class Twice(Shift):
        def matrix(self, context):
            return 2 * super().matrix(context)

    assert "    output = the reading" in equations(own(Sensor)).markdown()
    assert "No formula follows" in equations(own(Twice)).markdown()
    assert len(caplog.records) == 2


def test_a_type_can_state_its_equation(own):
    class Flip(Node):
        source: Port
        gain: Number = 1.0

        def latex(self):
            return "$output(x) = $gain $source(-x)" if self.gain else "$gian"

    assert formulas(own(Flip))[-1] == r"y_{\text{a}}(x) = c_{\text{a}} g_{\text{v}}(-x)"
    with pytest.raises(ModelError, match="Did you mean 'gain'"):
        formulas(own(Flip, gain=0))


@given(st.text())
def test_text_cannot_become_a_command(text):
    own = r"\\(text(backslash|ascii\w+)\{\}|ensuremath\{(\^?\\[A-Za-z]+|[-<>|])\}|[#$%&_{}])"
    assert not re.search(r"[\\#$%&_^~{}\n]", re.sub(rf"{own}|\{{[][*`'-]\}}", "", latex_text(text)))


def test_names_stay_text_in_markdown():
    text = equations(EVERY_TYPE).markdown()
    assert r"\<b\>\*x\*\</b\> \$a\$" in text.splitlines()[0]
    assert r"| \[c\]\|\$\_\{%\} |" in text


def test_a_value_that_studies_replace_is_given_for_each_study():
    model = dftgraph.loads(
        """
parameters: {slow: 4321}
nodes: {u: {type: field, tau: 2 * $slow, h: -7.5}, v: {type: field, h: -6.25}}
connections: [{from: u, to: v, gain: 9.75}]
studies: {young: {slow: 123, delay_ms: 5}, old/tired: {slow: 456, "*->*.gain": 1.5}}
"""
    )
    text = dftgraph.equations(model).markdown()
    assert "8642" not in text and "9.75" not in text and "7.5" in text
    assert "| young | 123 | 5 |  |" in text and "| old/tired | 456 |  | 1.5 |" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("name", ["every type", "wolves", "infant-looking"])
def test_the_latex_compiles_and_fits_the_page(name, tmp_path):
    model = EVERY_TYPE if name == "every type" else load(name)
    (tmp_path / "m.tex").write_text(equations(model).latex(), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "m.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout


def test_the_command_writes_the_edited_model_and_spares_edited_files(cli):
    cli("equations", "selection")
    assert (
        Path("selection-equations.md").read_bytes().decode()
        == equations(load("selection")).markdown()
    )
    before = Path("selection-equations.tex").read_bytes()
    changed = "equations", "selection", "--set", "decision.tau=12.5"
    assert "--force" in cli(*changed, status=1)
    assert Path("selection-equations.tex").read_bytes() == before
    cli(*changed, "--force")
    assert "12.5" in Path("selection-equations.tex").read_text(encoding="utf-8")
    assert ".md, .tex" in cli("equations", "selection", "-o", "m.pdf", status=1)


def test_taps_are_not_called_normalised_and_a_mirror_is_named():
    model = loads("""
dimensions: {x: {sites: 9}}
nodes:
  u: {type: field, over: x, lateral: [{gain: 2, taps: [1, 3, 1]}, {gain: -1, sigma: 2}]}
  back: {type: resample, from: u, flip: x}
""")
    taps, gaussian = rows(model, "taps")
    assert (taps["normalize"], gaussian["normalize"]) == ("", "yes")
    assert any("mirrored" in line for line in formulas(model))
    assert not any("mirrored" in line for line in formulas(model.set({"back.flip": []})))
