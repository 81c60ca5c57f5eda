"""The commands list, check, run and schema."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from jsonschema import Draft202012Validator
from numpy.testing import assert_allclose

import dftgraph
from dftgraph.files.yaml import parse_yaml, read_yaml
from dftgraph.model import catalog
from dftgraph.model.schema import json_schema
from dftgraph.nodes import NODE_TYPES

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture(autouse=True)
def scratch(tmp_path):
    shutil.copy(DATA / "busy.yaml", tmp_path / "m.yaml")
    (tmp_path / "e.csv").write_text("stimulus;onset_ms;duration_ms;x\ndot;0;20;7,5\ndot;900;2;1\n")
    yield
    NODE_TYPES.pop("adaptation", None)


def test_list_and_check(cli):
    assert "wolves" in cli("list")
    printed = cli("check", "m.yaml", "--nodes", "--remove", "dot", "--remove", "echo")
    assert "Removed dot, echo, and with that: echo->u" in printed
    assert "both  [x, y]" in printed and "77 field sites" in printed


def test_run_passes_every_option_on(cli, engine):
    options = "--events e.csv --record u --record m* --every 5 --set u.h=-4 --remove echo --seed 7"
    command = f"run m.yaml --steps 20 {options} --engine {engine} -o out.nc".split()
    model = dftgraph.load("m.yaml").set({"u.h": -4}).remove("echo")
    for noise, flags in ((True, []), (False, ["--no-noise"])):
        assert "before 1 of the events" in cli(*command, *flags)
        settings = {"seed": 7, "engine": engine, "noise": noise}
        expected = dftgraph.run(model, 20, "e.csv", ["u", "memory"], 5, **settings)
        xr.testing.assert_equal(xr.load_dataset("out.nc"), expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--set u.tau", "PATH=VALUE"),
        ("--set u.tau=1,5", "set u.tau: node 'u': tau should be a valid number"),
        ("--set u.tau=[1", "bad YAML"),
        ("--set rate=-1", "error: --set rate: with rate = -1, node"),
        ("--set rat=1", "Did you mean 'rate'"),
        ("--set u.lateral.3.gain=1", "no key named '3'"),
        ("--set dt=20", "multiple of dt"),
        ("--set u.tau=0.1", "Lower dt"),
        ("--set v.output=rectified --set v.lateral.gain=1e6", "diverged"),
        ("--remove memroy", "Did you mean 'memory'"),
        ("--record z*", "no node named"),
        ("--every 999", "nothing would be recorded"),
        ("--events m.yaml", "no header"),
        ("--events none.csv", "cannot read"),
        ("-o m.yaml", "also an input"),
        ("-o e.csv", "must end in one of .nc"),
        ("-o none/out.nc", "no folder 'none'"),
    ],
)
def test_a_mistake_is_one_message_and_overwrites_nothing(cli, options, cause):
    Path("out.nc").write_text("precious")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    printed = cli(*f"run m.yaml --steps 99 --engine numpy -o out.nc {options}".split(), status=1)
    assert printed.count("error: ") == 1
    assert cause in printed
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_node_type_of_your_own(cli, engine):
    Path("own.yaml").write_text("""
        nodes:
          u: {type: field, tau: 2, h: 1, output: rectified}
          tired: {type: adaptation, from: u, tau: 4}
        connections: [{from: tired, to: u, gain: -1}]
    """)
    command = f"run own.yaml --steps 30 --engine {engine} -o out.nc".split()
    assert "no node type named 'adaptation'" in cli(*command, status=1)
    cli(*command, "--plugin", DATA / "adaptation.py")
    state, expected = np.array([1.0, 0.0]), []
    for _ in range(30):
        u, a = state
        expected.append(state := state + np.array([(1 - u - a) / 2, (u - a) / 4]))
    assert_allclose(xr.load_dataset("out.nc")[["u", "tired"]].to_array().T, expected, atol=1e-5)

    cli("schema", "--plugin", DATA / "adaptation.py", "-o", "schema.json")
    schema = json.loads(Path("schema.json").read_text())
    Draft202012Validator(schema).validate(read_yaml("own.yaml"))


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(json.dumps(json_schema(), allow_nan=False))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_schema_allows_every_bundled_model(validator):
    for path in [*catalog.models().values(), DATA / "busy.yaml", DATA / "format-1/model.yaml"]:
        validator.validate(read_yaml(path))


@pytest.mark.parametrize(
    "text",
    [
        "nodse: {}",
        "nodes: {u: {type: feild}}",
        "nodes: {u: {type: field, tua: 3}}",
        "nodes: {u: {type: field, tau: -1}}",
        "nodes: {u: {type: field, tau: slow}}",
        "nodes: {u: {type: field, lateral: [{sgima: 1}]}}",
        "nodes: {u: {type: trace}}",
        "dimensions: {x: {size: 3}}",
        "connections: [{from: a}]",
        "connections: [{from: a, to: b, gian: 1}]",
        "circuits: {k: {nodes: {u: {type: field, tua: 3}}}}",
    ],
)
def test_the_schema_finds_a_typo(validator, text):
    assert not validator.is_valid(parse_yaml(text, "m.yaml"))


def test_the_list_says_where_the_bundled_files_are(cli):
    assert f"  {catalog.models()['wolves'].parent}" in cli("list").splitlines()


def test_the_version_is_shown(cli):
    assert cli("--version") == f"dftgraph {dftgraph.__version__}\n"


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (("(Node):", "(Node)"), "mine.py:3: bad Python: expected ':'"),
        (("nodes import", "node import"), "mine.py:1: ModuleNotFoundError"),
        (("'source'", "'from'"), "mine.py:6: KeyError: 'from'"),
    ],
)
def test_a_slip_in_a_plugin_is_reported_at_its_line(cli, request, slip, message):
    request.addfinalizer(lambda: NODE_TYPES.pop("mine", None))
    plugin = """from dftgraph.nodes import Node, Port, register
@register('mine')
class Mine(Node):
    source: Port
    def step(self, inputs, state, context):
        return inputs['source']
"""
    Path("mine.py").write_text(plugin.replace(*slip))
    Path("m.yaml").write_text("nodes: {u: {type: field}, v: {type: mine, from: u}}")
    command = "run m.yaml --plugin mine.py --record v --steps 2 --engine numpy -o m.nc"
    assert message in cli(*command.split(), status=1)
    assert not Path("m.nc").exists()


def test_a_file_of_the_wrong_kind_is_named_as_what_it_is(cli):
    assert "a study file, not a model" in cli("profile", catalog.studies()["suanda"], status=1)
    Path("trials.xlsx").write_bytes(b"PK\x03\x04\xff")
    command = "run selection --events trials.xlsx --steps 2 -o r.nc"
    assert "not a whole .xlsx workbook" in cli(*command.split(), status=1)


def test_a_profile_says_when_it_is_of_a_model_at_rest(cli):
    Path("m.yaml").write_text("nodes: {u: {type: field}, s: {type: stimulus, to: u, event: go}}")
    printed = cli("profile", "m.yaml", "--steps", 2)
    assert "Microseconds per step" in printed
    assert "There are no events" in printed
