"""NumPy's numbers and arrays do wherever a number or a list does."""

from pathlib import Path

import numpy as np
import pytest

import dftgraph
from dftgraph import nodes
from dftgraph.model.specs import plain

EVERY_TYPE = dftgraph.load(Path(__file__).parents[1] / "data/every-type.yaml")


def in_numpy(value):
    if isinstance(value, dict):
        return {key: in_numpy(item) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [in_numpy(item) for item in value]
    return np.array(value)[()]


@pytest.mark.parametrize("name", EVERY_TYPE.nodes)
def test_the_keys_of_a_node(name):
    node = EVERY_TYPE.nodes[name]
    values = plain(node)
    values.pop("type", None)
    assert type(node)(**in_numpy(values)) == node


def test_the_functions_for_a_step():
    dims = (nodes.Dimension(name="x", sites=np.int64(3), ring=np.True_),)
    u, half = np.array([0.0, 2.0, 0.0]), np.float32(0.5)
    kernel = nodes.separate([nodes.KernelPart(taps=np.arange(3), gain=half)], dims)
    assert nodes.convolve(u, dims, kernel).tolist() == [0, 1, 2]
    assert nodes.fire(u, "abs_sigmoid", half).tolist() == [0.5, 0.75, 0.5]
    assert nodes.at_peak(u, np.arange(3), half) == 1
    assert nodes.build_or_decay(np.ones(3), u, half, half, half, np.True_).tolist() == [
        0.5,
        1.5,
        0.5,
    ]
    assert nodes.integrate(u, dims) == 2
