"""The scan as a user meets it: the command, its files and figures, and its refusals."""

import html
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import dftgraph
from dftgraph.results import Results

MODEL = """
dimensions: {x: {sites: 20}}
nodes:
  pulse: {type: stimulus, to: u, amplitude: 1, during: [5, 10]}
  cue:   {type: stimulus, to: u, amplitude: 2, event: cue}
  spot:  {type: stimulus, to: f, amplitude: 6, sigma: 2, event: spot}
  u: {type: field, tau: 2, noise: 1}
  f: {type: field, tau: 2, over: x}
  m: {type: trace, from: f}
"""


@pytest.fixture
def model(cli):
    Path("m.yaml").write_text(MODEL)
    return dftgraph.load("m.yaml")


@pytest.mark.parametrize(
    ("path", "hold", "crossing"),
    [
        ("u.h", [], 0),
        ("u.h", ["pulse"], -1),
        ("u.h", ["cue", "pulse"], -3),
        ("u.h", ["cue", {"stimulus": "cue", "amplitude": 0.5}], -2.5),
        ("cue.amplitude", [], 5),  # it would do nothing while off, so it is held
        ("pulse.amplitude", ["cue"], 3),
    ],
)
def test_only_the_chosen_stimuli_are_on(model, path, hold, crossing):
    found = dftgraph.scan(model, {path: (-4, 7)}, hold=hold, nodes="u", points=2)
    assert found["instabilities"].value.values == pytest.approx([crossing] * 2, abs=0.002)


def test_the_command_writes_what_gives_the_same_scan_again(model, cli):
    options = "--vary f.h=-8:-2 --vary u.h=-3:1 --hold spot:x=10,amplitude=4 --points 3 -o out"
    printed = cli("scan", "m.yaml", *options.split(), "--format", "pdf", "--width", 85)
    assert "up   at -4: threshold crossing (peaks: 0 to 1)" in printed
    assert "The model has -5: no peak, 1 from the nearest edge." in printed
    assert "Off, unless named in --hold: pulse, cue." in printed
    table = pd.read_csv("out/instabilities.csv")
    assert list(table)[:5] == ["node", "direction", "value", "peaks_before", "peaks_after"]
    again = dftgraph.scan("out/model.yaml", **json.loads(Path("out/settings.json").read_text()))
    pd.testing.assert_frame_equal(table, again["instabilities"])

    figures = {path.stem for path in Path("out/figures").glob("*.pdf")}
    assert figures == {"loop-u", "loop-f", "map-u", "map-f", "phase-u"}
    picture = Path("out/figures/map-f.pdf")
    box = re.search(rb"MediaBox \[ 0 0 ([\d.]+)", picture.read_bytes())
    assert float(box[1]) == pytest.approx(85 / 25.4 * 72, abs=0.01)
    assert len(pd.read_csv(picture.with_suffix(".numbers.csv"))) == 9

    # Another scan replaces this one, but not a file that the user has changed.
    Path("out/regimes.csv").write_text("my notes")
    cli("scan", "m.yaml", "--vary", "f.h=-8:-7", "--node", "f", "--points", 2, "-o", "out")
    assert pd.read_csv("out/instabilities.csv").empty
    assert Path("out/regimes.csv").read_text() == "my notes"
    assert not Path("out/map.csv").exists()


def test_the_report_has_a_command_that_repeats_a_scan_from_python(model, cli):
    changed = model.set({"f.h": -6})
    hold = ["pulse", "cue", {"stimulus": "spot", "x": 10, "amplitude": 4.5}]
    found = dftgraph.scan(changed, {"f.h": (-8, -1e-5)}, hold=hold, nodes="f", points=3, output="a")
    assert isinstance(found, Results) and found.table.equals(found["instabilities"])
    assert list(found.figures) == ["Hysteresis loop of f"]
    page = found.files["report.html"].read_text(encoding="utf-8")
    assert "<td>threshold crossing</td>" in page and "<td>f.h</td><td>-6</td>" in page
    (command,) = found.commands
    assert command in html.unescape(page)
    assert str(found) in cli(*shlex.split(command)[1:], "-o", "b")
    for name in found.tables:
        assert Path("a", f"{name}.csv").read_bytes() == Path("b", f"{name}.csv").read_bytes()


def test_without_a_report_only_tables_and_settings_are_stored(model):
    found = dftgraph.scan(model, {"u.h": (-2, 2)}, nodes="u", points=2, output="a", report=False)
    assert {path.suffix for path in found.files.values()} == {".csv", ".json", ".yaml"}


def test_numpy_numbers_and_arrays_will_do(model):
    calls = []
    found = dftgraph.scan(
        model,
        {"f.h": np.array([-8, -2])},
        hold=[{"stimulus": "spot", "x": np.int64(10), "amplitude": np.float32(4)}],
        nodes=np.array(["f"]),
        points=np.int64(3),
        output="a",
        width_mm=np.float32(85),
        progress=lambda done, total: calls.append((done, total)),
    )
    assert found.table.value.values == pytest.approx([-4, -4], abs=0.002)
    assert calls[-1] == (len(calls), len(calls))
    assert found.plot(width_mm=np.int64(127)).figure.get_figwidth() == pytest.approx(5)


def test_a_scan_says_that_no_input_was_on_and_what_to_hold():
    vary = {"memory.lateral.0.gain": (10, 25)}
    found = dftgraph.scan("working-memory", vary, points=2)
    assert "No input to it was on. To see whether one raises a peak, add --hold item." in str(found)
    assert [notice.kind for notice in found.notices] == ["no input"]
    assert found.plot().get_title("left") == "memory, with no input on"
    assert "No input" not in str(dftgraph.scan("working-memory", vary, hold="item", points=2))


def test_one_edge_has_one_name_in_all_outputs(cli):
    """On the way down, a peak that lies beside the input dies at the memory instability."""
    options = "--vary memory.lateral.0.gain=10:40 --hold item --points 7 -o out"
    printed = cli("scan", "working-memory", *options.split())
    table = pd.read_csv("out/instabilities.csv").query("20.9 < value < 21.1")
    assert table[["direction", "name"]].values.tolist() == [
        ["down", "memory"],
        ["from rest", "memory"],
    ]
    assert re.findall(r"at 21.0\d: ([a-z ]*[a-z])", printed) == ["memory", "memory"]

    found = dftgraph.scan("working-memory", {"resting_level": (-8, -4)}, hold="item", points=2)
    (edge,) = found["instabilities"].itertuples()
    assert (edge.name, edge.value) == ("memory", found["regimes"].high[0])
    assert [text.get_text() for text in found.plot().texts] == [f"memory, {edge.value:.3f}"]


def test_plots_take_and_return_axes(model):
    found = dftgraph.scan(model, {"u.h": (-2, 2)}, points=3)
    axes = Figure().add_subplot()
    assert found.plot("phase", "u", axes) is axes
    stable = next(line for line in axes.lines if line.get_label() == "stable")
    assert list(stable.get_xdata()) == pytest.approx([-2, 2], abs=1e-5)
    for arguments, problem in {("phase", "f"): "without dimensions", ("loop",): "u, f"}.items():
        with pytest.raises(dftgraph.InputError, match=problem):
            found.plot(*arguments)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("--vary u.h=1", "PATH=LOW:HIGH"),
        ("--vary u.h=1:0", "lower one first"),
        ("--vary u.h=true:3", "two finite numbers"),
        ("--vary u.h=0:.nan", "two finite numbers"),
        ("--vary u.hh=0:1", "Did you mean 'h'"),
        ("--vary u.tau=0.1:1", "would diverge"),
        ("--vary x.sites=20:40", "changes a dimension"),
        ("--vary dt=0.1:1", "chooses its own dt"),
        ("--vary u.noise=0:1", "changes nothing"),
        ("--vary m.tau_build=10:20", "changes nothing"),
        ("--vary cue.amplitude=0:1 --hold cue:amplitude=3", "changes nothing"),
        ("--vary spot.amplitude=0:1", "--hold spot:x=POSITION"),
        ("--vary u.h=0:1 --hold spot:xx=3", "Did you mean 'x'"),
        ("--vary u.h=0:1 --hold spto", "Did you mean 'spot'"),
        ("--vary u.h=0:1 --hold spot:x=99", "runs from 1 to 20"),
        ("--vary u.h=0:1 --hold cue:onset_ms=50", "takes no onset_ms"),
        ("--vary u.h=0:1 --node m", "no field"),
        ("--vary u.h=0:1 --vary u.h=0:2", "twice"),
        ("--vary u.h=0:1 --vary f.h=0:1 --vary f.beta=1:2", "one or two"),
        ("--vary u.h=0:1 --vary f.h=0:1 --points 1000", "limit"),
        ("--vary u.h=0:1 --width 8", "mm wide"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(model, cli, options, problem):
    assert problem in cli("scan", "m.yaml", *options.split(), status=1)
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("path", "changes", "unit"),
    [
        ("f.h", {}, "a.u."),
        ("f.tau", {}, "ms"),
        ("f.tau", {"ms_per_unit": 8}, "units of 8 ms"),
        ("spot.sigma", {}, "sites"),
        ("spot.position", {"x.unit": "deg"}, "deg"),
    ],
)
def test_the_axes_have_units(model, path, changes, unit):
    placed = model.set({"spot.position": 3} | changes)
    found = dftgraph.scan(placed, {path: (2, 3)}, nodes="f", points=2)
    axes = found.plot("loop", axes=Figure().add_subplot())
    assert axes.get_xlabel() == f"{path} ({unit})"
    assert axes.get_ylabel() == "highest activation (a.u.)"


BESIDE_U = """
dimensions: {x: {sites: 20}}
nodes:
  push:    {type: stimulus, to: [u, f], over: [], amplitude: 2}
  u:       {type: field, tau: 2, h: -5}
  f:       {type: field, tau: 2, over: x}
  meaning: {type: stimulus, over: x, sigma: 2, position: 5}
  send:    {type: product, from: meaning, by: u, to: f}
"""


def test_a_scan_runs_only_what_reaches_the_followed_fields():
    found = dftgraph.scan(dftgraph.loads(BESIDE_U), {"*.h": (-4, 0)}, nodes="u", points=3)
    held = found.setup.at(-1)
    assert set(held.model.nodes) == {"push", "u"}
    assert held.inputs == []  # since `push` is a boost of f, whichever fields are followed
    assert found.table.value.tolist() == pytest.approx([-2, -2], abs=0.01)


def test_a_scan_may_vary_what_does_not_reach_the_followed_fields():
    found = dftgraph.scan(dftgraph.loads(BESIDE_U), {"f.h": (-4, 0)}, nodes="u", points=3)
    assert found.table.empty
