"""Input past a stated limit is refused before it fills the memory."""

import tracemalloc

import pytest
import xarray as xr

import dftgraph
from dftgraph import DftError, Model, Simulation, loads
from dftgraph.files.disk import MAX_FILE_BYTES


def tenfold(mark, anchored):
    """Twelve lists, each of which holds the one before it ten times."""
    return "parameters:\n" + "".join(
        f"  p{n}: {f'&p{n}' * anchored} [{', '.join([f'{mark}p{n - 1}' if n else '1'] * 10)}]\n"
        for n in range(12)
    )


def circuits(levels, copies, argument):
    lines = ["use: {top: {circuit: c0, v: 1}}", "circuits:"]
    for n in range(levels):
        uses = ", ".join(f"u{i}: {{circuit: c{n + 1}, v: {argument}}}" for i in range(copies))
        lines.append(f"  c{n}: {{arguments: v, use: {{{uses}}}}}")
    return "\n".join([*lines, f"  c{levels}: {{arguments: v, nodes: {{u: {{type: field}}}}}}"])


STIMULI = ", ".join(f"s{n}: {{type: stimulus, over: x, pattern: $row}}" for n in range(1100))
TOO_MUCH = {
    "nesting": ("a: " + "[" * 40 + "]" * 40, "32 levels"),
    "endless nesting": ("a: " + "[" * 100_000, "(32 levels|nesting depth)"),
    "aliases": (tenfold("*", True), "2,000,000 values"),
    "parameters": (tenfold("$", False), "2,000,000 values"),
    "nested parameters": (
        "parameters:\n  p0: 1\n" + "".join(f"  p{n + 1}: [$p{n}]\n" for n in range(2000)),
        "32 levels",
    ),
    "uses of a parameter": (
        f"parameters: {{row: {[1] * 2000}}}\nnodes: {{{STIMULI}}}",
        "2,000,000 values",
    ),
    "arguments": (circuits(7, 1, f"[{', '.join(['$v'] * 50)}]"), "2,000,000 values"),
    "circuit depth": (circuits(9, 1, 1), "8 levels"),
    "nodes": (f"connections: [{{from: a, to: {list(range(50_001))}}}]", "50,000 nodes"),
    "sites": (
        "dimensions: {x: {sites: 1e5}, y: {sites: 1e5}}\nnodes: {u: {type: field, over: [x, y]}}",
        "10,000,000,000 sites.*40 GB",
    ),
    "delay": ("nodes: {u: {type: field}, d: {type: delay, from: u, duration: 1e10}}", "40 GB"),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_too_much(case):
    text, limit = TOO_MUCH[case]
    with pytest.raises(DftError, match=rf"^m\.yaml:\d+: .*{limit}"):
        loads(text, "m.yaml")


def test_file_size_and_circular_bases(tmp_path):
    path = tmp_path / "m.yaml"
    path.write_text("base: m.yaml")
    with pytest.raises(DftError, match="circle"):
        dftgraph.load(path)
    with path.open("ab") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(DftError, match="32,000,000 bytes"):
        dftgraph.load(path)


PLANE = Model({d: {"sites": 100} for d in "xy"}, {"u": {"type": "field", "over": ["x", "y"]}})


def test_a_long_recording_streams_in_flat_memory(engine, tmp_path, monkeypatch):
    monkeypatch.setattr("dftgraph.simulation.recording.VALUES_PER_WRITE", 20_000)
    simulation, peaks = Simulation(PLANE, engine=engine), []
    dftgraph.run_to_file(simulation, tmp_path / "run.nc", 1)
    for steps in (200, 800):
        tracemalloc.start()
        dftgraph.run_to_file(simulation, tmp_path / "run.nc", steps)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0] < (tmp_path / "run.nc").stat().st_size / 5
    with xr.open_dataset(tmp_path / "run.nc") as stored:
        assert (stored["u"][799] == -5).all()


def test_a_recording_that_no_disk_holds_is_refused(tmp_path):
    with pytest.raises(DftError, match=r"80,000,000\.0 GB"):
        dftgraph.run_to_file(Simulation(PLANE, engine="numpy"), tmp_path / "run.nc", 10**12)
    assert not list(tmp_path.iterdir())
