"""WOLVES against the noise-free trajectory from cosivina."""

import json

import numpy as np
import pytest

import dftgraph
from dftgraph import Event

LABELS = {
    "atn_sr": "retinal_attention", "ior_s": "inhibition_of_return", "cos": "satisfaction",
    "atn_sa": "spatial_attention", "con_s": "spatial_contrast", "wm_s": "spatial_memory",
    "word": "word_field", "lookL": "look.left", "lookLWB": "look.mid_left", "lookC": "look.center",
    "lookRWB": "look.mid_right", "lookR": "look.right",
}  # fmt: skip
PATHWAY = {
    "vis_f": "visual", "atn_f": "attention", "con_f": "contrast", "wm_f": "working_memory",
    "atn_c": "scene_attention", "wm_c": "scene_memory", "pd_c": "peak_detector",
    "wf": "word_binding",
}  # fmt: skip
for suffix, feature in (("1", "color"), ("2", "shape")):
    LABELS |= {label + suffix: f"{feature}.{name}" for label, name in PATHWAY.items()}


def scenario_events(scenario):
    def timing(item):
        return 8 * (item["first_step"] - 1), 8 * (item["last_step"] - item["first_step"] + 1)

    return [
        Event(
            "object",
            *timing(item),
            {"color": item["feature1"], "shape": item["feature2"], "space": item["x"]},
            item["amplitude"],
        )
        for item in scenario["objects"]
    ] + [Event("word", *timing(item), {"word": item["word"]}) for item in scenario["words"]]


@pytest.mark.slow
def test_two_objects(engine, reference):
    scenario = json.loads((reference / "wolves/two_objects.json").read_text())
    expected = np.load(reference / "wolves/two_objects.npz")
    model = dftgraph.load("wolves").set(tau_decay=scenario["tau_decay"])
    traces = {
        f"h{label}": f"{n}_trace" for label, n in LABELS.items() if f"{n}_trace" in model.nodes
    }
    assert len(traces) == 11
    names = LABELS | traces
    series = [name for label, name in names.items() if label in expected]

    simulation = dftgraph.Simulation(model, engine=engine, noise=False)
    simulation.present(scenario_events(scenario))
    pieces, errors = [], dict.fromkeys(names, 0.0)
    for step in scenario["snapshots"]:
        pieces.append(simulation.advance(step - simulation.step, series))
        for label in [label for label in names if label not in expected]:
            error = np.abs(simulation[names[label]] - expected[f"{label}@{step}"]).max()
            errors[label] = max(errors[label], error)
    for label in [label for label in names if label in expected]:
        course = np.concatenate([piece[names[label]] for piece in pieces])
        errors[label] = np.abs(course - expected[label]).max()
        if label.startswith("look"):
            assert np.array_equal(course > 0, expected[label] > 0), label

    assert (expected["lookL"] > 0).any() and (expected["lookR"] > 0).any()
    for label, error in errors.items():
        limit = 1e-4 if engine == "numpy" else 2e-3 if label in traces else 1e-2
        assert error == pytest.approx(0, abs=limit), label
