"""The Python API takes what scientists pass it, or refuses it by name."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import dftgraph
from dftgraph import DftError, InputError, Simulation

BUSY = dftgraph.load(Path(__file__).parents[1] / "data/busy.yaml")
PATTERNS = np.arange(25.0).reshape(5, 5)
Y = BUSY.dimensions["y"].coordinates


@pytest.fixture
def simulation():
    return Simulation(BUSY, engine="numpy")


@pytest.mark.parametrize("feed", [lambda now: 1 if now.step < 2 else None, [1, 1, None]])
def test_an_input_of_none_is_refused_with_the_name_of_its_stimulus(simulation, feed):
    with pytest.raises(InputError, match=r"'hand' takes .* not None"):
        simulation.run(3, inputs={"hand": feed})
    assert simulation.step == (2 if callable(feed) else 0)


@pytest.mark.parametrize(
    "given",
    [
        PATTERNS.tolist(),
        pd.DataFrame(PATTERNS, index=[4, 3, 2, 1, 0]),
        xr.DataArray(PATTERNS.T, {"y": Y}, ["y", "time"]),
    ],
)
def test_inputs_go_by_time_whatever_holds_them(simulation, given):
    assert_array_equal(simulation.run(5, "hand", inputs={"hand": given})["hand"], PATTERNS)


def test_a_table_of_inputs_has_a_column_for_each_stimulus_and_a_row_for_each_step(simulation):
    table = pd.DataFrame({"hand": [1, 2, 3]}, index=[2, 1, 0])
    assert list(simulation.run(3, "hand", inputs=table)["hand"][:, 0]) == [1, 2, 3]


def test_events_may_be_a_data_frame_or_one_row(simulation):
    rows = [event.to_row() for event in BUSY.events]
    simulation.present(pd.DataFrame(rows).assign(note="for people"))
    simulation.present(rows[0])
    assert simulation.events_after(0) == [*BUSY.events, BUSY.events[0]]


def test_names_may_come_from_any_collection(simulation):
    for record in (iter(["u", "v"]), np.array(["u", "v"]), {"u", "v"}):
        assert set(simulation.run(1, record)) == {"u", "v"}
    simulation.watch_only("both->u")
    assert simulation.plan.watched == {"both->u"} and "u" in simulation and "w" not in simulation


@pytest.mark.parametrize(
    ("slip", "named"),
    [
        (lambda s: Simulation(BUSY, noise="off"), "noise"),
        (lambda s: Simulation(BUSY, noise=0.5), "noise"),
        (lambda s: s.run(10, "u", True), "every"),
        (lambda s: s.run(10, 5), "record"),
        (lambda s: s.run(5, inputs=PATTERNS), "inputs"),
        (lambda s: s.run(0, inputs={"hnad": []}), "Did you mean 'hand'"),
        (lambda s: s.run(2, inputs={"hand": lambda s: s.advance(1) or 0}), "'hand' ran"),
        (lambda s: s.run(2, "u", inputs={"hand": lambda s: s.edit(BUSY.remove("u"))}), "'u'"),
        (lambda s: s.feed("hand", xr.DataArray(np.ones(5), dims="x")), "'hand' lies over"),
        (lambda s: s.feed("hand", xr.DataArray(np.ones(5), {"y": Y[::-1]})), "coordinates"),
        (lambda s: s.feed("hand", np.ma.masked_less(np.arange(5), 2)), "'hand'"),
        (lambda s: s.feed("hand", np.fft.fft(np.arange(5))), "'hand'"),
        (lambda s: s.present(None), "event"),
        (lambda s: s.clear_events("dot"), "origin"),
        (lambda s: s.reset("u"), "learned"),
        (lambda s: s.edit({"u.h": -3}), "takes a Model"),
        (lambda s: s.watch_only(["w"]), "no node named 'w'"),
        (lambda s: s[0], "no node named '0'"),
        (lambda s: s.__setitem__("hand", 1), "`feed`"),
        (lambda s: s.__setitem__("both->u", 1), "no state"),
        (lambda s: s.__setitem__("u", np.ones(5)), r"'u' takes .* \(12,\)"),
    ],
)
def test_a_slip_is_refused_by_name(simulation, slip, named):
    with pytest.raises(DftError, match=named):
        slip(simulation)


@pytest.mark.parametrize("name", ["model", "seed", "noise"])
def test_a_setting_cannot_be_changed_behind_the_engine(simulation, name):
    with pytest.raises(AttributeError, match=name):
        setattr(simulation, name, 0)


def test_writing_into_what_was_read_names_the_way_to_set_it(simulation):
    with pytest.raises(InputError, match=r"simulation\[name\] = values"):
        simulation["u"][:] = 0
    with pytest.raises(InputError, match=r"simulation\[name\] = values"):
        simulation["both"][0] += 1
    own = simulation["u"].copy()
    own[0] = 1
    own += 1
    assert list(own[:2]) == [2, -4] and type(simulation["u"].max()) is np.float64


def test_a_state_that_is_set_is_the_one_that_goes_on(engine):
    simulation = Simulation(
        BUSY.remove("v->both", "u->both").set({"both.lateral": []}), engine=engine, noise=False
    )
    simulation.advance(3)
    simulation["both"], simulation["memory"] = 5, np.arange(12) / 12
    assert_allclose(simulation["both->u"], 0.1 * 5, rtol=1e-6)
    simulation.advance(1)
    assert_allclose(simulation["both"], 5 + (-5 - 5) / 5, rtol=1e-6)
    assert simulation["memory"].argmax() == 11


def test_setting_a_noisy_plane_leaves_none_of_its_old_values(engine):
    simulation = Simulation(BUSY, engine=engine)
    simulation.advance(30)
    simulation["both"] = -20
    assert_array_equal(simulation["both"], np.full((12, 5), -20))


def test_a_shallow_copy_is_a_run_of_its_own(simulation):
    copy.copy(simulation).feed("hand", 3)
    assert not simulation.run(1, "hand")["hand"].any()


def test_files_and_regressors_take_numpy_numbers_and_arrays(tmp_path):
    bold = {"type": "bold", "from": "u", "rest": 0}
    nodes = {"u": {"type": "field"}, "cue": {"type": "stimulus", "to": "u"}, "a": bold, "b": bold}
    model, names = dftgraph.Model({}, nodes, ms_per_unit=50), np.array(["a", "b"])
    simulation, path = Simulation(model, engine="numpy"), tmp_path / "r.nc"
    dftgraph.run_to_file(simulation, path, np.int64(100), names, np.int64(2))
    table = dftgraph.regressors(path, np.float32(2), names, np.int64(1), np.int64(2))
    recording = dftgraph.run(model, 100, every=2, engine="numpy")
    pd.testing.assert_frame_equal(table, dftgraph.regressors(recording, 2.0, ["a", "b"], 1, 2))
    assert list(table.index) == [1, 3] and table["a"][3] > 0
