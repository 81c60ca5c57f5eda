"""Imported models against trajectories from cosivina."""

import json

import numpy as np
import pytest

import dftgraph

CASES = [
    "one_layer_stabilized", "one_layer_memory", "memory_trace", "two_layer_selection",
    "three_layer_change_detection", "field_2d", "coupling", "coupling_3d", "transformation", "dccs",
    "ordinal_dynamics", "label_feature_association", "repulsion_model1", "wide_kernels",
]  # fmt: skip


def assert_follows(simulation, expected, tolerance, until):
    snapshots = [key.rpartition("@") for key in expected if "@" in key]
    due = sorted((int(step), label) for label, _, step in snapshots if int(step) <= until)
    assert due[-1][0] == until
    for step, label in due:
        simulation.advance(step - simulation.step)
        wanted = expected[f"{label}@{step}"]
        assert np.squeeze(wanted).shape == simulation[label].shape
        np.testing.assert_allclose(
            simulation[label], np.squeeze(wanted), 0, tolerance, err_msg=f"{label}@{step}"
        )


@pytest.mark.parametrize("case", CASES)
def test_case_matches_at_every_snapshot(case, engine, reference, cli):
    folder = reference / "cosivina" / case
    cli("convert", folder / "model.json", "-o", "model.yaml")
    converted = dftgraph.load("model.yaml")
    assert converted == dftgraph.load(folder / "model.json")  # so one run stands for both

    simulation = dftgraph.Simulation(converted, engine=engine)
    tolerance = 1e-5 if engine == "numpy" else 1e-3
    assert_follows(simulation, np.load(folder / "expected.npz"), tolerance, 200)


@pytest.mark.slow
def test_the_authors_wolves_file(engine, reference):
    scenario = json.loads((reference / "wolves/two_objects.json").read_text())
    model = dftgraph.load(reference / "wolves/wolvesPaperPR.json")
    assert sorted(dim.sites for dim in model.dimensions.values()) == [20, 100, 306, 306]

    traces = [name for name, node in model.nodes.items() if node.type_name == "trace"]
    changes = {
        f"{name}.tau_{k}": scenario[f"tau_{k}"] for name in traces for k in ("build", "decay")
    }

    def show(name, item, position):
        changes[f"{name}.amplitude"], changes[f"{name}.position"] = item["amplitude"], position
        changes[f"{name}.during"] = [item["first_step"] - 1, item["last_step"]]

    for item, side in zip(scenario["objects"], ("Left", "Right"), strict=True):
        for k in "12":
            feature, space = (dim.name for dim in model.dims(f"vis_f{k}"))
            show(f"Feature_{k}_{side}", item, {feature: item[f"feature{k}"], space: item["x"]})
    for k, item in enumerate(scenario["words"], 1):
        show(f"Word_Label_{k}", item, item["word"])
    model = model.set(changes)

    expected = np.load(reference / "wolves/two_objects.npz")
    steps, tolerance = (100, 1e-4) if engine == "numpy" else (625, 1e-2)
    # The file places four of the look read-outs elsewhere than the reference run did.
    moved = {"lookL", "lookLWB", "lookRWB", "lookR"}
    series = [label for label in expected if "@" not in label and label not in moved]
    assert_follows(
        dftgraph.Simulation(model, engine=engine, noise=False), expected, tolerance, steps
    )
    courses = dftgraph.Simulation(model, engine=engine, noise=False).advance(steps, series)
    assert courses["atn_sr"].max() > 0 and courses["word"].max() > 0
    for label, course in courses.items():
        np.testing.assert_allclose(course, expected[label][:steps], 0, tolerance, err_msg=label)
