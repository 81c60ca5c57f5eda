"""A model at another resolution solves the same continuous equations, or is refused by name."""

import math
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from dftgraph_wolves import items
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq
from scipy.special import erf

from dftgraph import InputError, Model, ModelError, Simulation, load, loads
from dftgraph.nodes import NODE_TYPES, Field, Node, Port, register
from dftgraph.results.manifest import differing
from dftgraph.study import load_study
from dftgraph.study.storing import identity

ROOT_2PI = math.sqrt(2 * math.pi)
AXES = {"x": {"sites": 80, "ring": True}, "y": {"sites": 61, "start": -15, "spacing": 0.5}}


def at(model, factor):
    return model.set({"*.resolution": factor})


def spot(over, position, sigma=4, **more):
    return {"type": "stimulus", "over": over, "position": position, "sigma": sigma, **more}


def after(model, steps, engine="numpy"):
    simulation = Simulation(model, engine=engine)
    simulation.watch(*model.nodes)
    simulation.advance(steps)
    return simulation


def test_the_grid_keeps_its_extent_when_the_number_of_sites_is_rounded():
    y = at(Model(AXES), 0.5).dimensions["y"]
    assert (y.sites, y.weight) == (31, 61 / 31)
    assert_allclose([y.start - y.spacing / 2, y.end + y.spacing / 2], [-15.25, 15.25])


def test_a_pattern_is_averaged_across_the_seam_of_a_ring():
    ring, line = (
        Model({"x": {"sites": 4, "ring": ring, "resolution": 0.5}}).dimensions["x"]
        for ring in (True, False)
    )
    assert_allclose(ring.from_stated(np.array([1, 0, 0, 8])), [2.5, 2])
    assert_allclose(line.from_stated(np.array([1, 0, 0, 8])), [0.5, 4])


@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_ring_is_mirrored_about_its_stated_middle(factor):
    nodes = {"s": spot("x", 30), "mirror": {"type": "resample", "from": "s", "flip": "x"}}
    model = at(Model(AXES, nodes), factor)
    centre = np.average(model.dimensions["x"].coordinates, weights=after(model, 1)["mirror"])
    assert centre == pytest.approx(81 - 30)


@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_sums_over_sites_are_the_integrals_of_the_stated_grid(factor, engine):
    nodes = {
        "line": spot("x", 30),
        "plane": spot(["x", "y"], {"x": 30, "y": 0}, {"x": 4, "y": 2}),
        "unit": spot("x", 30, normalize=True, amplitude=3),
        "flat": {"type": "stimulus", "over": "x"},
        "place": {"type": "stimulus", "over": [], "amplitude": 30},
        "bump": {"type": "bump", "from": "place", "over": "x", "sigma": 4, "normalize": True},
        "summed": {"type": "projection", "from": "plane", "over": "x", "sigma": 3},
        "global": {"type": "projection", "from": "plane", "over": "x", "gain": 0, "global": 2},
        "raw": {"type": "projection", "from": "flat", "sigma": 4, "cutoff": 9, "normalize": False},
        "window": {
            "type": "projection",
            "from": "flat",
            "over": [],
            "window": {"position": 9, "sigma": 3},
        },
        "product": {"type": "product", "from": "line", "by": "line", "over": []},
        "turning": {"type": "attractor", "from": "line", "heading": "place", "zero": 30},
        "weights": {
            "type": "hebbian",
            "from": "line",
            "post": "place",
            "rule": "delta",
            "rate": 0.01,
        },
        "recall": {"type": "product", "from": "line", "by": "weights", "over": []},
    }
    area, overlap = 4 * ROOT_2PI, 4 * math.sqrt(math.pi)
    totals = {"line": area, "plane": area**2, "unit": 3, "bump": 1, "summed": area**2}
    nodes |= {f"{name} total": {"type": "total", "from": name} for name in totals}
    simulation = after(at(Model(AXES, nodes), factor), 5, engine)

    expected = {f"{name} total": value for name, value in totals.items()} | {
        "global": 2 * area**2,
        "raw": area,
        "window": 3 * ROOT_2PI,
        "product": overlap,
        "turning": -area * math.sin(30) * math.exp(-((4 * 2 * math.pi / 80) ** 2) / 2),
        "recall": 30 * (1 - (1 - 0.01 * overlap) ** 5),
    }
    for name, value in expected.items():
        assert_allclose(simulation[name], value, rtol=1e-5, err_msg=name)


@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_a_peak_has_the_width_and_height_that_amari_derived(factor, engine):
    gain, sigma, inhibition, h = 30, 8, 0.3, -3
    field = {"type": "field", "over": "x", "tau": 3, "h": h, "beta": 1.5, "global": -inhibition}
    nodes = {
        "u": field | {"lateral": {"gain": gain, "sigma": sigma, "cutoff": 5}},
        "cue": spot("x", 40, 10, amplitude=8, to="u", during=[0, 20]),
        "width": {"type": "total", "from": "u"},
    }
    simulation = after(at(Model(AXES, nodes), factor), 400, engine)

    def within(distance):
        return gain / 2 * erf(distance / sigma / math.sqrt(2))

    width = brentq(lambda a: h + within(a) - inhibition * a, 10, 70)
    # His output is a step, to which a sigmoid comes close since the peak is wide and steep.
    assert simulation["width"] == pytest.approx(width, rel=0.01)
    assert simulation["u"].max() == pytest.approx(
        h + 2 * within(width / 2) - inhibition * width, rel=0.01
    )


@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_noise_keeps_its_stationary_variance(factor, engine):
    field = {"type": "field", "tau": 2, "h": 0}
    nodes = {
        "white": field | {"over": "x", "noise": 1},
        "wide": field | {"over": "x", "noise": {"strength": 1, "sigma": 3}},
        "plane": field | {"over": ["x", "y"], "noise": {"strength": 1, "sigma": 1}},
    }
    axes = {"x": {"sites": 400, "ring": True}, "y": {"sites": 16, "ring": True}}
    samples = Simulation(at(Model(axes, nodes), factor), engine=engine).advance(200, list(nodes))

    per_site, kept = (
        1 / 3,
        1 / (2 * math.sqrt(math.pi)),
    )  # 1 / (2 tau - 1), and that of a sigma of 1
    expected = {
        "white": per_site * factor,
        "wide": per_site * kept / 3,
        "plane": per_site * kept**2,
    }
    for name, variance in expected.items():
        # The standard error is largest for `wide`, at 1.8%.
        assert np.mean(samples[name][10:] ** 2) == pytest.approx(variance, rel=0.06), name


@settings(max_examples=25)
@given(
    factor=st.floats(0.5, 3),
    sigma=st.floats(3, 60),
    cutoff=st.floats(0.5, 6),
    offset=st.floats(-8, 8),
    ring=st.booleans(),
)
def test_a_kernel_keeps_its_sum_wherever_it_is_cut_off(factor, sigma, cutoff, offset, ring):
    kernel = {"sigma": sigma, "cutoff": cutoff, "offset": offset, "normalize": False}
    nodes = {"s": spot("x", 9), "p": {"type": "projection", "from": "s", **kernel}}
    model = Model({"x": {"sites": 60, "ring": ring}}, nodes)

    def total(model):
        ((_, (along,)),) = model.nodes["p"].terms(model.context("p"))
        return sum(along.taps)

    # At each end a cell may count in part. That errs by up to the slope times spacing^2 / 8.
    assert total(at(model, factor)) == pytest.approx(total(model), abs=2 * 0.61 / sigma * 4 / 8)


@pytest.mark.parametrize("factors", [(0.5, 0.5, 0.5), (2, 2, 2), (2, 2, 1)])
def test_transforms_put_the_same_amount_at_the_same_place(factors):
    axes = {name: {"sites": 60, "start": -30} for name in "ab"} | {
        "c": {"sites": 120, "start": -60}
    }
    nodes = {
        "one": spot("a", 5),
        "other": spot("b", -8),
        "both": spot(["a", "b"], {"a": 5, "b": -8}),
        "shift": {"type": "shift", "from": "one", "offset": 3, "onto": {"a": "c"}},
        "resample": {"type": "resample", "from": "one", "onto": {"a": "c"}, "flip": "a"},
        "diagonal": {"type": "diagonal_sum", "from": "both", "over": "c"},
        "by": {"type": "shift_by", "from": "one", "by": "other", "onto": {"a": "c"}},
        "raw": {
            "type": "shift_by",
            "from": "one",
            "by": "other",
            "onto": {"a": "c"},
            "normalize": False,
        },
    }
    changes = {f"{name}.resolution": factor for name, factor in zip(axes, factors, strict=True)}
    simulation = after(Model(axes, nodes).set(changes), 1)
    c, area, stretch = simulation.model.dimensions["c"], 4 * ROOT_2PI, 119 / 59
    expected = {
        "shift": (area, 8),
        "resample": (area * stretch, -60 + 24 * stretch),
        "diagonal": (area**2, -3),
        "by": (area, -3),
        "raw": (area**2, -3),
    }
    for name, (total, centre) in expected.items():
        assert c.weight * simulation[name].sum() == pytest.approx(total, rel=1e-3), name
        assert np.average(c.coordinates, weights=simulation[name]) == pytest.approx(
            centre, abs=0.01
        )


def test_a_coarse_pattern_reaches_the_stated_borders():
    nodes = {
        "flat": {"type": "stimulus", "over": "a"},
        "read": {"type": "shift", "from": "flat", "onto": {"a": "b"}},
    }
    model = Model({"a": {"sites": 8, "resolution": 0.25}, "b": {"sites": 10, "start": 0}}, nodes)
    assert_allclose(after(model, 1)["read"], [0, *[1] * 8, 0])


def test_the_compiled_engine_stays_accurate_where_a_plane_is_summed():
    plane = {"type": "field", "over": ["x", "y"], "tau": 5, "global": -0.02}
    nodes = {
        "seen": spot(["x", "y"], {"x": 30, "y": 0}, amplitude=7, to="plane"),
        "plane": plane | {"h": -2, "lateral": {"gain": 4, "sigma": 4}},
        "line": {"type": "field", "over": "x", "tau": 5},
    }
    model = Model(AXES, nodes, [{"from": "plane", "to": "line", "gain": 0.6, "sigma": 4}])
    for factor in (0.5, 2):
        exact, fast = (after(at(model, factor), 40, each)["line"] for each in ("numpy", "compiled"))
        assert exact.max() > 0
        assert_allclose(fast, exact, atol=1e-3)


@pytest.mark.parametrize(
    ("node", "factor", "reason"),
    [
        (spot("x", 3, 0), 2, "a sigma of 0 means one site"),
        (spot("x", 3, 1), 0.5, "too narrow for sites 2 apart. It needs a resolution of 0.63"),
        (spot("x", 3, 0.3), 4, "too narrow even for the stated grid"),
        ({"type": "stimulus", "over": "x", "pattern": [1] * 8}, 0.5, "`pattern` lists"),
        ({"type": "stimulus", "over": "x", "pattern": [1] * 4}, 0.5, "`pattern` lists"),
        ({"type": "trace", "from": "u", "initial": [1] * 8}, 2, "`initial` lists"),
        ({"type": "weights", "from": "u", "over": [], "weights": [1] * 8}, 2, "`weights` lists"),
        ({"type": "projection", "from": "u", "taps": [1, 2, 1]}, 2, "`taps` lists"),
        ({"type": "projection", "from": "u", "offset": 1}, 0.5, "on no site of 'x'"),
        ({"type": "projection", "from": "u", "window": {"position": 2, "sigma": 0}}, 2, "one site"),
        ({"type": "field", "over": "x", "lateral": {"gain": 1, "sigma": 1}}, 0.5, "too narrow"),
        ({"type": "noise", "over": "x", "sigma": 1}, 0.25, "too fine for sites 4 apart"),
    ],
)
def test_what_cannot_be_rescaled_is_refused_by_name(node, factor, reason):
    nodes = {"u": Field(over="x"), "plane": Field(over=["a", "b"]), "culprit": node}
    with pytest.raises(ModelError, match=f"node 'culprit': .*{reason}"):
        Model(
            {"x": {"sites": 8, "resolution": factor}, "a": {"sites": 4}, "b": {"sites": 4}}, nodes
        )


def test_a_type_of_ones_own_has_to_declare_itself(request):
    request.addfinalizer(lambda: [NODE_TYPES.pop(name) for name in ("counting", "kin", "local")])

    @register("counting")
    class Counting(Node):
        source: Port
        over: tuple[str, ...] = ()

    @register("kin")
    class Kin(Field):
        pass

    @register("local")
    class Local(Node):
        grid_independent = True
        source: Port
        resolution: float = 1

    model = Model(AXES, {"u": Field(over="x")})
    for node in (Counting(source="u"), Kin(over="x")):
        with_it = model.add("mine", node).set({"y.resolution": 2})
        with pytest.raises(ModelError, match=r"node 'mine': 'x' .* `grid_independent = True`"):
            with_it.set({"x.resolution": 2})
    local = model.add("mine", Local(source="u")).set({"x.resolution": 2, "m*.resolution": 3})
    assert (local.dims("mine")[0].sites, local.nodes["mine"].resolution) == (160, 3)


def test_saving_and_the_order_of_changes_keep_the_meaning(tmp_path):
    model = load("selection")
    changes = [("space.resolution", 0.5), ("space.sites", 120), ("decision.global", -0.7)]
    coarse = model.set(dict(changes))
    assert coarse == model.set(dict(reversed(changes))) == loads(coarse.to_yaml())
    assert coarse.dimensions["space"].sites == 60
    assert Model(coarse.dimensions).dimensions == coarse.dimensions
    assert at(at(model, 0.5), 1) == model

    simulation = Simulation(coarse, engine="numpy")
    simulation.advance(5)
    simulation.save(tmp_path / "half.npz")
    assert Simulation.load(tmp_path / "half.npz").run(5).equals(simulation.run(5))


def test_events_may_lie_wherever_they_may_on_the_stated_grid():
    fine = Simulation(at(load("selection"), 4), engine="numpy")
    row = {"stimulus": "target", "onset_ms": 0, "duration_ms": 100}
    fine.present(row | {"space": 0})
    with pytest.raises(InputError, match="space runs from 1 to 100, not 102"):
        fine.present(row | {"space": 102})


def test_a_study_folder_tells_a_resolution_from_a_grid_that_is_stated_so():
    model = load("selection")
    stated = model.set({"space.sites": 50, "space.start": 1.5, "space.spacing": 2})
    facts = [identity._of_model(m) for m in (model, stated, at(model, 0.5))]
    assert facts[0]["dimension space"] == [100, False, 1, 1]
    assert differing(facts[0], facts[1]) == ["dimension space"]
    assert differing(facts[1], facts[2]) == ["the resolution of space"]


def test_wolves_is_shown_the_same_trials_at_any_resolution():
    study = load_study("smith-yu")
    rescaled = study.set({"space.resolution": 0.5, "color.resolution": 1.5})
    assert [t.events for t in rescaled.trials()] == [t.events for t in study.trials()]


def test_a_known_word_leaves_the_same_trace_on_a_finer_grid():
    model = load("wolves").set({"color.resolution": 2})
    known = items.Items({"dax": 3}, {"toy": {"color": 305, "shape": 100}}, {"dax": {"toy"}})
    traces = items.starting_traces(known, {"dax": 0.5}, model)
    assert traces["color.word_binding_trace"].sum() / 2 == pytest.approx(9 * 0.5)
    assert_allclose(items.binding(known, traces, model).values, [[0.5]])


STUDY = """
model: model.yaml
participants: 1
design:
  trials:
    shown: {duration_ms: 20, state: {u: %s}}
  measures:
    centre: {node: u, take: centre}
    amount: {node: amount}
"""


def test_the_commands_take_a_resolution(cli):
    nodes = {
        "s": spot("x", 30.3, amplitude=9, to="u"),
        "u": Field(over="x", tau=2),
        "amount": {"type": "total", "from": "s"},
    }
    Model(AXES, nodes).save("model.yaml")
    Path("study.yaml").write_text(STUDY % -5)
    Path("listed.yaml").write_text(STUDY % ([-5] * 80))
    half, quick = ("--resolution", "x=0.5"), ("--engine", "numpy")

    cli("run", "model.yaml", *half, *quick, "--steps", 2, "-o", "run.nc")
    with xr.open_dataset("run.nc") as recording:
        assert_array_equal(recording["x"], np.arange(1, 80, 2))
    cli("study", "study.yaml", *half, *quick, "--jobs", 1, "--no-report", "-o", "half")
    scores = np.genfromtxt("half/trials.csv", delimiter=",", names=True)
    assert scores["centre"] == pytest.approx(30.3, abs=0.1)
    assert scores["amount"] == pytest.approx(9 * 4 * ROOT_2PI, rel=1e-4)
    assert "resolution" in cli("study", "study.yaml", *quick, "-o", "half", status=1)

    assert "node 'u'" in cli("check", "listed.yaml", *half, status=1)
    assert "takes DIM=F" in cli("check", "model.yaml", "--resolution", "0.5", status=1)
    assert "no dimension named 'u'" in cli("check", "model.yaml", "--resolution", "u=2", status=1)
    assert "at least 2" in cli("check", "model.yaml", "--resolution", "x=0.01", status=1)


@pytest.mark.parametrize(
    "command",
    [
        "profile selection",
        "plan selection",
        "draw selection",
        "view selection --no-browser",
        "ablate a-not-b-delay --lesion habit",
        "sweep a-not-b-delay --vary delay_ms=100,200",
        "replay a-not-b-delay -o one.nc",
    ],
)
def test_no_command_ignores_the_option(command, cli):
    assert "Did you mean 'space'" in cli(*command.split(), "--resolution", "spcae=2", status=1)
