import tracemalloc
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageSequence

from dftgraph import Event, InputError, Model, Simulation, run
from dftgraph.figures.fonts import MISSING_FONT
from dftgraph.plot import figure, movie, recorded_nodes
from dftgraph.simulation.recording import run_to_file

DIMENSIONS = {"x": {"sites": 12, "start": -10, "spacing": 2, "unit": "deg"}, "y": {"sites": 5}}
DIMENSIONS |= {"z": {"sites": 3}, "w": {"sites": 2}}
SHAPES = {"point": [], "line": ["x"], "plane": ["y", "x"], "block": ["y", "x", "z", "w"]}
FLASH = Event("flash", 20, 60, {"x": 4})


@pytest.fixture(scope="module")
def model():
    nodes = {name: {"type": "field", "over": over, "tau": 5} for name, over in SHAPES.items()}
    nodes["flash"] = {"type": "stimulus", "event": "flash", "over": ["x"], "sigma": 2}
    nodes["flash"] |= {"amplitude": 9, "to": ["line", "plane", "block"]}
    nodes["where"] = {"type": "peak", "from": "line"}
    return Model(DIMENSIONS, nodes, ms_per_unit=2)


@pytest.fixture(scope="module")
def data(model):
    return run(model, 40, [FLASH], engine="numpy")


@pytest.fixture
def file(model, tmp_path):
    simulation = Simulation(model, engine="numpy")
    simulation.present([FLASH])
    run_to_file(simulation, tmp_path / "r.nc", 40)
    return tmp_path / "r.nc"


def titled(page, title):
    (axes,) = (axes for axes in page.axes if axes.get_title("left") == title)
    return axes


def sampled(axes, shape):
    """An image's value at each site, however often it repeats them."""
    image = axes.images[0].get_array()
    return image[:: image.shape[0] // shape[0], :: image.shape[1] // shape[1]]


def test_units_are_where_other_programs_read_them_and_old_recordings_keep_theirs(file, data):
    assert xr.load_dataset(file)["x"].attrs == data["x"].attrs == {"units": "deg"}
    old = data.assign_coords(x=("x", data["x"].to_numpy(), {"unit": "deg"}))
    for source in (file, old):
        assert titled(figure(source), "line").get_ylabel() == "x (deg)"
    assert figure(Path(__file__).parents[1] / "data/format-1/recording.nc").axes


def test_no_line_joins_the_two_ends_of_a_ring(model):
    flashes = [Event("flash", 0, 40, {"x": -10}), Event("flash", 40, 40, {"x": 12})]
    curve = titled(figure(run(model.set({"x.ring": True}), 40, flashes, engine="numpy")), "where")
    assert {-10, 12} <= set(curve.lines[0].get_ydata())
    assert curve.lines[0].get_linestyle() == "None"


def test_a_node_is_a_time_course_and_a_line_a_space_time_image(file, data):
    page = figure(file)
    curve = titled(page, "where").lines[0]
    np.testing.assert_array_equal(curve.get_xydata().T, [data["time"], data["where"]])
    axes = titled(page, "line")
    np.testing.assert_array_equal(sampled(axes, (12, 40)), data["line"].T)
    assert (axes.get_xlim(), axes.get_ylim()) == ((1, 81), (-11, 13))
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("time (ms)", "x (deg)")
    assert axes.images[0].norm(0) == 0.5
    assert [text.get_text() for text in titled(page, "events").texts] == ["4"]


def test_more_dimensions_give_snapshots_of_the_maximum(data):
    page = figure(data, "block", at_ms=[10, 60.4])
    snapshots = [axes for axes in page.axes if axes.images]
    assert [axes.get_title("left") for axes in snapshots] == [
        "block (max over z, w)\n10 ms",
        "60 ms",
    ]
    expected = data["block"].sel(time=60).max(["z", "w"])
    np.testing.assert_array_equal(sampled(snapshots[1], expected.shape), expected)
    assert snapshots[0].images[0].get_clim() == snapshots[1].images[0].get_clim()


def test_a_peak_is_plotted_against_its_whole_dimension(model):
    upright = model.add("height", {"type": "peak", "from": "plane", "along": "y"})
    page = figure(run(upright, 40, [FLASH], ["where", "height"], engine="numpy"))
    where, height = titled(page, "where"), titled(page, "height")
    assert (where.get_ylim(), where.get_ylabel()) == ((-11, 13), "peak in x (deg)")
    assert height.get_ylim() == (0.5, 5.5)


def test_a_recording_is_plotted_without_its_own_node_types(data):
    foreign = data.assign_attrs(model=data.attrs["model"].replace("type: stimulus", "type: mine"))
    assert titled(figure(foreign, "where"), "where").lines


def test_few_sites_are_not_blurred_by_a_long_time_axis():
    lit = {"type": "stimulus", "to": "u", "pattern": [0, 9, 0]}
    model = Model(DIMENSIONS, {"u": {"type": "field", "over": "z", "tau": 1}, "lit": lit})
    page = figure(run(model, 1000, engine="numpy"))
    pixels = titled(page, "u").images[0].make_image(FigureCanvasAgg(page).get_renderer())[0]
    blue = pixels[:, 300, 2].astype(int)
    assert 2 <= np.count_nonzero(abs(np.diff(blue)) > 2) <= 6  # two edges of a pixel or two


def test_a_colour_bar_shows_the_scale_on_each_side_of_the_threshold(data):
    ticks = titled(figure(data, "line"), "line").images[0].colorbar.get_ticks()
    assert sorted(ticks) == [-5, 0, 3]


def test_a_part_of_the_time_and_a_single_sample(data):
    assert titled(figure(data, "line", start_ms=30, end_ms=50), "line").get_xlim() == (29, 51)
    assert figure(data, start_ms=30, end_ms=30)._repr_png_().startswith(b"\x89PNG")


@given(st.integers(1, 60), st.integers(1, 20), st.integers(1, 100))
def test_binning_keeps_each_bins_extreme_however_it_is_read(samples, sites, per_read):
    values = np.random.default_rng(samples).normal(size=(samples, sites))
    node = recorded_nodes.RecordedNode("u", "", "", xr.DataArray(values, dims=["time", "x"]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recorded_nodes, "MAX_BINS", 7)
        patch.setattr(recorded_nodes, "VALUES_PER_READ", per_read)
        found = node.history()
    expected = np.full((min(samples, 7), min(sites, 7)), -np.inf)
    for (t, x), value in np.ndenumerate(values):
        cell = t * expected.shape[0] // samples, x * expected.shape[1] // sites
        expected[cell] = max(expected[cell], value)
    np.testing.assert_array_equal(found, expected)


def test_a_long_recording_is_not_loaded_whole_and_keeps_a_brief_peak(data, tmp_path):
    values = np.full((100_000, 200), -5, np.float32)
    values[77_777, 50] = 3
    coordinates = {"time": np.arange(1.0, 100_001), "x": np.arange(200.0)}
    long = xr.Dataset(
        {"line": (("time", "x"), values, data["line"].attrs)}, coordinates, data.attrs
    )
    long.to_netcdf(tmp_path / "long.nc", engine="netcdf4")
    tracemalloc.start()
    page = figure(tmp_path / "long.nc")
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most < values.nbytes / 2
    assert np.argwhere(
        sampled(titled(page, "line (max of up to 100 samples)"), (200, 1000)) == 3
    ).tolist() == [[50, 777]]


def test_names_stay_text(cli):
    names = [r"$\oops{$", "_u/v"]
    nodes = {name: {"type": "field", "group": "$_$"} for name in names}
    run_to_file(Simulation(Model(nodes=nodes, title="$^$"), engine="numpy"), "r.nc", 3)
    cli("plot", "r.nc", "-o", "r.svg")
    shown = figure("r.nc").axes[1].get_legend().get_texts()
    assert [text.get_text() for text in shown] == names


def test_a_gif_shows_the_peak_when_and_where_it_forms(data, tmp_path):
    movie(data, tmp_path / "m.gif", "plane", seconds=1.6)
    with Image.open(tmp_path / "m.gif") as gif:
        frames = [np.array(f.convert("RGB"), int) for f in ImageSequence.Iterator(gif)]
        assert len(frames) * gif.info["duration"] == 1600
    warm = [frame[..., 0] - frame[..., 2] > 90 for frame in frames]
    new = [np.argwhere(each & ~warm[0]) for each in warm]  # the colour bar is always there
    assert len(new[4]) == 0
    assert len(new[-1]) > 1000
    assert 0.5 < new[-1][:, 1].mean() / frames[0].shape[1] < 0.65


def test_an_mp4_needs_no_ffmpeg_program(cli, file, monkeypatch):
    monkeypatch.setenv("PATH", "")
    cli("plot", file, "--seconds", "1.6", "--output=-a 100%.mp4")
    frames, seconds = imageio_ffmpeg.count_frames_and_secs(file.with_name("-a 100%.mp4"))
    assert (frames, seconds) == (20, pytest.approx(1.6, abs=0.1))


@pytest.mark.parametrize(
    ("ending", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_the_command_writes_a_figure(cli, file, ending, start):
    cli("plot", file, "--node", "p*", "-o", f"r.{ending}")
    assert file.with_suffix(f".{ending}").read_bytes().startswith(start)
    assert "plane,activation (a.u.)" in file.with_name("r.numbers.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("r.nc --node lnie", "Did you mean 'line'?"),
        ("r.nc --start 500", "from 2 to 80 ms"),
        ("r.nc --at 500", "no snapshot at 500 ms"),
        ("r.nc --at 10 --node point", "no plotted node has a dimension"),
        ("r.nc --width 3.5", "from 50 to 1000 mm"),
        ("r.nc --width 0", "from 50 to 1000 mm"),
        ("r.nc --width 85 -o m.gif", "--width is for a figure"),
        ("r.nc --at 10 -o m.gif", "--at is for a figure"),
        ("r.nc --seconds 3", "--seconds is for a movie"),
        ("r.nc --seconds 0 -o m.gif", "from 1 to 600 seconds"),
        ("r.nc -o m.avi", ".gif, .mp4"),
        ("r.nc -o r.nc", "also an input"),
        ("absent.nc", "no such file"),
        ("cut.nc", "not a whole netCDF file"),
        ("other.nc", "not a dftgraph recording"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(cli, file, arguments, message):
    file.with_name("cut.nc").write_bytes(file.read_bytes()[:5000])
    xr.Dataset({"u": ("time", [1.0])}).to_netcdf("other.nc", engine="netcdf4")
    before = set(file.parent.iterdir())
    assert message in cli("plot", *arguments.split(), status=1)
    assert set(file.parent.iterdir()) == before


def test_too_many_panels_are_refused():
    nodes = {f"u{i}": {"type": "field", "over": ["w"]} for i in range(49)}
    with pytest.raises(InputError, match=r"49 panels.*--node"):
        figure(run(Model(DIMENSIONS, nodes), 1, engine="numpy"))


def test_a_movie_takes_numpy_and_warns_once_of_a_missing_font(model, tmp_path, caplog):
    data = run(model.set({"line.label": "\U0010fffd"}), 5, engine="numpy")
    movie(data, tmp_path / "a.gif", np.array(["line", "point"]), seconds=np.float32(1))
    assert caplog.messages == [MISSING_FONT]
    movie(data, tmp_path / "b.gif", ["line", "point"], seconds=1)
    assert (tmp_path / "a.gif").read_bytes() == (tmp_path / "b.gif").read_bytes()
