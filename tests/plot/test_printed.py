"""A field's standard picture, and plots as they are printed."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text

from dftgraph import Event, InputError, Model, Simulation, load, run
from dftgraph.plot import figure, panels, plot_events, plot_node
from dftgraph.plot.inputs import Instant, NotRecorded
from dftgraph.plot.snapshots import INPUT, UNKNOWN

X = np.arange(1, 101)
CUE = Event("cue", 20, 60, {"x": 30})
MODEL = Model(
    {"x": {"sites": 100}},
    {
        "u": {"type": "field", "over": "x", "tau": 5, "lateral": [{"gain": 4, "sigma": 3}]},
        "cue": {"type": "stimulus", "event": "cue", "to": "u", "sigma": 4, "amplitude": 8},
        "drift": {"type": "stimulus", "to": "u", "sigma": 2, "position": 60, "velocity": 0.5}
        | {"during": [4, 12]},
        "go": {"type": "field", "h": 0},
        "choice": {"type": "peak", "from": "u"},
    },
    [{"from": "go", "to": "u", "gain": 3}],
    ms_per_unit=2,
)


@pytest.fixture(scope="module")
def data():
    return run(MODEL, 50, [CUE], engine="numpy")


def curves(page):
    return {line.get_label(): line.get_ydata() for axes in page.axes for line in axes.lines}


def titles(page):
    return {axes.get_title(side) for axes in page.axes for side in ("left", "right")}


def test_the_standard_picture_has_the_terms_of_the_field_equation(data):
    page = figure(data, "u", at_ms=[60])
    shown, u = curves(page), data["u"].sel(time=60)
    np.testing.assert_array_equal(shown["activation"], u)
    np.testing.assert_allclose(shown[INPUT], -5 + 8 * np.exp(-((X - 30) ** 2) / 32) + 3 * 0.5)
    np.testing.assert_allclose(shown["output"], 1 / (1 + np.exp(-4 * u)))
    assert list(shown["threshold"]) == [0, 0]
    table = pd.read_csv(io.BytesIO(page.csv())).query("node == 'u'")
    table = table.pivot(index="x (sites)", columns="quantity", values="value")
    for name in ("activation", INPUT, "output"):
        np.testing.assert_allclose(table[name], shown[name], rtol=1e-9)


def assert_inputs_are_as_recorded(model, data, field, samples):
    """`data` holds every node, and the input is worked out from its fields and traces alone."""
    usual = data[[name for name in data if model.nodes[name].kind in ("field", "trace")]]
    for sample in samples:
        sent = sum(data[name][sample] for name, node in model.nodes.items() if field in node.to)
        found = Instant(model, usual, sample).input(field)
        np.testing.assert_allclose(found, np.broadcast_to(sent, found.shape), atol=1e-4)


@settings(max_examples=5)
@given(st.integers(0, 9), st.integers(1, 3), st.sampled_from([1, 0.3]))
def test_an_input_is_right_at_every_step_also_after_a_reset(before, every, dt):
    simulation = Simulation(model := MODEL.set({"dt": dt}), engine="numpy")
    simulation.advance(before)
    simulation.reset()
    simulation.present([Event("cue", 5, 9, {"x": 30})])
    data = simulation.run(45, list(model.nodes), every)
    assert_inputs_are_as_recorded(model, data, "u", range(data.sizes["time"]))


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_an_input_is_followed_through_transforms(engine):
    model = load("reference-frame")
    events = [Event("fixate", 0, 900, {"gaze": -15}), Event("flash", 0, 900, {"retinal": 10})]
    data = run(model, 80, events, list(model.nodes), engine=engine, noise=False)
    assert data["memory"].max() > 0
    for field in ("retina", "memory"):
        assert_inputs_are_as_recorded(model, data, field, [20, 79])


def test_an_input_that_cannot_be_known_is_not_drawn_and_the_remedy_works(data):
    page = figure(data[["u"]], at_ms=[60])
    assert INPUT not in curves(page) and UNKNOWN in [text.get_text() for text in page.findobj(Text)]
    (notice,) = page.notices
    assert notice.kind == "unknown input" and '--record "go"' in notice
    assert INPUT in curves(figure(data[["u", "go"]], "u", at_ms=[60]))


def test_a_notice_is_logged_when_a_sheet_is_shown_and_at_once_on_other_axes(data, caplog):
    sheet = plot_node(data[["u"]], "u", at_ms=60).figure
    assert not caplog.messages
    sheet._repr_png_()
    assert caplog.messages == sheet.notices != []
    plot_node(data[["u"]], "u", at_ms=60, ax=Figure().add_subplot())
    assert caplog.messages == 2 * sheet.notices


def test_plots_take_numpy_numbers_and_arrays(data):
    plain = {"start_ms": 10, "end_ms": 90}
    given = {key: np.float32(value) for key, value in plain.items()}
    names, times = np.array(["u", "go"]), np.array([20, 60])
    sheet = figure(data, names, at_ms=times, width_mm=np.int64(120), **given)
    assert sheet.csv() == figure(data, ["u", "go"], at_ms=[20, 60], width_mm=120, **plain).csv()
    axes = plot_node(data, names[:1], at_ms=times[1], **given)
    assert axes.figure.csv() == plot_node(data, "u", at_ms=60, **plain).figure.csv()
    assert plot_events(data, **given).get_xlim() == plot_events(data, **plain).get_xlim()


def test_an_input_is_not_guessed_for_a_run_that_was_fed_or_edited():
    simulation = Simulation(MODEL, engine="numpy")
    fed = simulation.run(3, inputs={"cue": np.ones((3, 100))})
    with pytest.raises(NotRecorded, match="cue"):
        Instant(MODEL, fed, 2).input("u")
    assert Instant(MODEL, simulation.run(1), 0).input("u") == pytest.approx(1.5)
    earlier = simulation.run(2)
    simulation.edit(MODEL.set({"cue.amplitude": 1}))
    with pytest.raises(NotRecorded):
        Instant(MODEL, earlier.assign_attrs(simulation.run(1).attrs), 1).input("u")


def test_a_choice_between_two_places_is_never_drawn_between_them(data):
    choices = np.tile([30.0, 70.0], 2000)
    long = data[["choice"]].reindex(time=np.arange(1.0, 4001))
    long["choice"][:] = choices
    axes = plot_node(long, "choice")
    assert set(axes.lines[0].get_ydata()) == {30, 70}
    assert axes.lines[0].get_linestyle() == "None"
    assert axes.get_title("left") == "choice (min and max of up to 4 samples)"


def test_positions_that_do_not_fit_are_not_dropped_silently():
    events = [Event("cue", 2 * k, 2, {"x": 10 + k}) for k in range(50)]
    page = figure(run(MODEL, 50, events, "go", engine="numpy"), width_mm=85)
    assert "events (not all positions fit)" in titles(page)
    assert page.csv().count(b"cue,event") == 50


@pytest.mark.parametrize(("width", "at_ms"), [(50, [20, 60]), (85, []), (180, [20, 40, 60])])
def test_nothing_is_small_or_off_the_page_and_axes_have_units(width, at_ms):
    long = "a_long_name_for_what_is_held_in_working_memory"
    nodes = {f"{long}{k}": {"type": "field", "group": long} for k in range(3)}
    nodes |= {long: {"type": "field", "over": "x"}, "plane": {"type": "field", "over": ["x", "y"]}}
    model = Model({"x": {"sites": 9}, "y": {"sites": 4, "spacing": 2}}, nodes, title=f"{long} " * 2)
    with warnings.catch_warnings(action="error"):  # as when the layout gives up
        page = figure(run(model, 60, engine="numpy"), at_ms=at_ms, width_mm=width)
        page.draw_without_rendering()
    assert page.get_figwidth() * 25.4 == pytest.approx(width)
    drawn = page.get_tightbbox()
    assert (drawn.min >= 0).all() and (drawn.max <= page.get_size_inches()).all()
    assert min(text.get_fontsize() for text in page.findobj(Text)) >= 7
    labels = {label for axes in page.axes for label in (axes.get_xlabel(), axes.get_ylabel())}
    assert {"x (sites)", "y (a.u.)", "time (ms)"} <= labels
    assert all(label.endswith(")") for label in labels - {""})


def test_higher_activation_is_always_darker():
    grey = panels.ACTIVATION(np.arange(panels.ACTIVATION.N))[:, :3] @ [0.299, 0.587, 0.114]
    steps = np.diff(grey)
    assert (steps < 0).all() and steps.argmin() == len(grey) // 2 - 1


def test_plots_take_and_return_a_users_own_axes(data):
    own = Figure().subplots(3)
    assert plot_node(data, "u", ax=own[0]) is own[0] and own[0].images
    assert plot_node(data, "u", at_ms=60, ax=own[1]).get_title() == "u at 60 ms"
    assert own[1].get_title("left") == "" and len(own[1].get_legend().get_texts()) == 4
    assert plot_events(data, ax=own[2]) is own[2] and own[2].texts[0].get_text() == "30"
    with pytest.raises(InputError, match="a panel each"):
        plot_node(data, ["u", "go"])


def test_before_the_last_reset_only_a_stimulus_that_counts_from_a_reset_is_unknown(data):
    later = data.assign_attrs(last_reset_ms=90.0)
    with pytest.raises(NotRecorded, match="drift"):
        Instant(MODEL, later, 29).input("u")
    steady = MODEL.remove("drift").add("boost", {"type": "stimulus", "to": "u", "amplitude": 2})
    assert Instant(steady, later, 29).input("u")[29] == pytest.approx(8 + 1.5 + 2)
    assert Instant(steady, later, 40).input("u")[29] == pytest.approx(1.5 + 2)


def test_a_trace_is_one_curve_on_its_own_scale():
    model = MODEL.add("past", {"type": "trace", "from": "u"})
    data = run(model, 50, [CUE], engine="numpy")
    axes = plot_node(data, "past", at_ms=80)
    assert axes.figure.axes == [axes] and axes.get_ylabel() == "trace (a.u.)"
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), past := data["past"].sel(time=80))
    assert axes.get_ylim()[1] == pytest.approx(1.05 * float(past.max()))
