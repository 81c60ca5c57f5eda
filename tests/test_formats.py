"""What version 0.3.0 stored, in format 2, opens whole. Samples of format 1 are tested elsewhere."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import dftgraph
from dftgraph import Simulation
from dftgraph.plot import figure

DATA = Path(__file__).parent / "data"
SAMPLES = DATA / "format-2"
# The command of each folder, and the tables that must come out as they were stored.
FOLDERS = {
    "study": ("study decide.yaml", "summary fit contrasts participants trials"),
    "ablation": (
        "ablate decide.yaml --lesion habit --strength 0,0.5 -n 2 --condition 10",
        "ablation participants trials",
    ),
    "fit": ("fit decide.yaml --free u.h=-6:-4 --budget 20 -n 4", "search"),
    "looking": ("study smith-yu -n 1", "summary participants trials looks"),
    "associative": ("study smith-yu --model associative -n 1", "summary participants trials"),
    "pursuit": ("study smith-yu --model pursuit -n 1", "summary participants trials"),
}


def test_a_model_and_its_recording():
    model, recording = (
        dftgraph.load(SAMPLES / "model.yaml"),
        xr.load_dataset(SAMPLES / "recording.nc"),
    )
    assert model == dftgraph.loads(recording.attrs["model"]) == dftgraph.load(DATA / "busy.yaml")
    again = dftgraph.run(model, 100, every=50, seed=4, engine="numpy")
    for name, values in recording.items():
        assert_allclose(again[name], values, atol=1e-6, err_msg=name)
    assert figure(SAMPLES / "recording.nc").axes


@pytest.mark.parametrize("name", ["checkpoint.npz", "compiled-checkpoint.npz"])
def test_a_checkpoint_goes_on_from_its_exact_state(name):
    resumed = Simulation.load(SAMPLES / name)
    with np.load(SAMPLES / name) as archive:
        states = json.loads(archive["index"].tobytes())["states"]
        for node, part in (("u", "activation"), ("both", "activation"), ("links", "output")):
            assert_array_equal(resumed[node], archive[states[node][part]])
    assert (resumed.step, resumed.seed, len(resumed.active_events)) == (50, 4, 1)
    assert resumed.advance(10, ["u"])["u"].max() > 0


def test_a_checkpoint_goes_on_with_the_types_that_ran_in_python_then():
    """A `shift_by`, a `bump`, delays, and a field over a plane that a `peak` drives."""
    resumed = Simulation.load(SAMPLES / "transforms-checkpoint.npz")
    assert resumed.plan.python_nodes() == {}
    with np.load(SAMPLES / "transforms-next-steps.npz") as expected:
        for name, values in resumed.advance(8, list(expected)).items():
            assert_allclose(values, expected[name], rtol=1e-5, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_is_scored_again_without_simulating(cli, folder):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    command, tables = FOLDERS[folder]
    for table in tables.split():
        Path(folder, f"{table}.csv").unlink()
    printed = cli(*command.split(), "-j", 1, "--no-report", "-o", folder)
    assert "already in" in printed
    for table in tables.split():
        stored, new = (pd.read_csv(Path(root, folder, f"{table}.csv")) for root in (SAMPLES, "."))
        if "human" in stored:  # The bundled study has no such value, though it once had.
            stored.loc[stored.measure == "mean_fixation_duration", "human"] = np.nan
        pd.testing.assert_frame_equal(
            new[stored.columns].where(stored.notna()), stored, check_dtype=False
        )
    raw = [sorted(p.name for p in Path(root, folder).rglob("*.npz")) for root in (SAMPLES, ".")]
    assert raw[0] == raw[1]
    assert json.loads(Path(folder, "run.json").read_text())["format"] == 2


def test_a_fit_gives_its_estimates_again(cli):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    best = dftgraph.load("fit/best.yaml").nodes["u"].h
    assert best == pytest.approx(pd.read_csv("fit/estimates.csv").estimate[0])
    cli(*FOLDERS["fit"][0].split(), "-j", 1, "--no-report", "-o", "fit")
    assert dftgraph.load("fit/best.yaml").nodes["u"].h == pytest.approx(best, abs=0.05)


def test_a_fit_keeps_its_estimates_for_other_people_and_says_that_they_are_outdated(cli):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    rows = "condition,measure,value,se\n10,latency,12,0.2\n15,latency,18,0.2"
    Path("others.csv").write_text(rows)
    cli(*FOLDERS["fit"][0].split(), "--human", "others.csv", "-j", 1, "--no-report", "-o", "fit")
    assert list(pd.read_csv("fit/findings.csv").kind) == ["outdated estimates"]
    assert pd.read_csv("fit/estimates.csv").estimate[0] == -5.1834


def test_a_scan_can_be_repeated_in_its_folder(cli):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    command = "scan scan/model.yaml --vary cue.amplitude=0:8 --hold cue:x=6 --points 9 -o scan"
    assert "4.41" in cli(*command.split())
    assert not list(Path("scan").rglob("*.new.*"))
