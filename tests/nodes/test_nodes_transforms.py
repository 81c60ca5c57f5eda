"""Coordinate transforms, against where they must put a pattern."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dftgraph import Model, Simulation

AXES = {
    "retinal": {"sites": 21, "start": -20, "spacing": 2},
    "gaze": {"sites": 11, "start": -6, "spacing": 2},
    "body": {"sites": 41, "start": -40, "spacing": 2},
    "hue": {"sites": 6, "ring": True, "start": 0, "spacing": 60},
    "fine_hue": {"sites": 12, "ring": True, "start": 0, "spacing": 30},
    "short": {"sites": 3},
    "long": {"sites": 5},
}


def spot(**position):
    return {"type": "stimulus", "over": list(position), "sigma": 0, "position": position}


def at(**position):
    """The array that is 1 at these coordinates and 0 elsewhere."""
    dims = [Model(AXES).dimensions[name] for name in position]
    array = np.zeros([dim.sites for dim in dims])
    array[tuple(list(dim.coordinates).index(position[dim.name]) for dim in dims)] = 1
    return array


@pytest.fixture
def expect(engine):
    def check(nodes, **expected):
        run = Simulation(Model(AXES, nodes), engine=engine).advance(1, list(expected))
        for name, values in expected.items():
            assert_allclose(run[name][0], values, atol=1e-5, err_msg=name)

    return check


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"offset": {"retinal": 6}}, at(retinal=10, hue=300)),
        ({"offset": {"hue": 120}}, at(retinal=4, hue=60)),
        ({"offset": {"hue": 120}, "ring": False}, 0 * at(retinal=4, hue=60)),
        ({"offset": {"retinal": 18}}, 0 * at(retinal=4, hue=60)),
        ({"offset": {"retinal": 0.5}}, 0.75 * at(retinal=4, hue=300) + at(retinal=6, hue=300) / 4),
        ({"offset": {"retinal": 30}, "onto": {"retinal": "body"}}, at(body=34, hue=300)),
    ],
)
def test_shift(expect, keys, expected):
    expect({"s": spot(retinal=4, hue=300), "t": {"type": "shift", "from": "s", **keys}}, t=expected)


def test_flip_and_resample(expect):
    resample = {"type": "resample", "from": "line", "onto": {"short": "long"}}
    nodes = {
        "line": {"type": "stimulus", "over": "short", "pattern": [0, 2, 8]},
        "ring": spot(hue=0),
        "plane": spot(retinal=4, hue=60),
        "stretched": resample,
        "mirrored": resample | {"flip": "short"},
        "round": {"type": "resample", "from": "ring", "onto": {"hue": "fine_hue"}},
        "flipped": {"type": "resample", "from": "plane", "flip": ["retinal", "hue"]},
    }
    expect(
        nodes,
        stretched=[0, 1, 2, 5, 8],
        mirrored=[8, 5, 2, 1, 0],
        round=at(fine_hue=0) + (at(fine_hue=30) + at(fine_hue=330)) / 2,
        flipped=at(retinal=-4, hue=240),
    )


@pytest.mark.parametrize(("seen", "gaze"), [(4, 10), (-20, -6), (20, 14), (-8, 0)])
def test_retinal_plus_gaze_is_body_centred_and_back(expect, seen, gaze):
    move = {"type": "shift_by", "by": "eyes"}
    nodes = {
        "seen": spot(hue=60, retinal=seen),
        "eyes": spot(gaze=gaze) | {"amplitude": 3},
        "there": move | {"from": "seen", "along": "retinal", "onto": {"retinal": "body"}},
        "back": move | {"from": "there", "along": "body", "onto": {"body": "retinal"}, "sign": -1},
    }
    expect(nodes, there=at(hue=60, body=seen + gaze), back=at(hue=60, retinal=seen))


def test_shift_by_wraps_and_needs_a_peak(expect):
    move = {"type": "shift_by", "from": "s"}
    nodes = {
        "s": spot(hue=240),
        "turn": spot(hue=180) | {"amplitude": 2},
        "none": spot(hue=180) | {"amplitude": 0},
        "turned": move | {"by": "turn", "offset": 60, "normalize": False},
        "blocked": move | {"by": "none"},
    }
    expect(nodes, turned=2 * at(hue=120), blocked=np.zeros(6))


def test_shift_by_moves_in_two_dimensions(expect):
    nodes = {
        "s": spot(retinal=4, hue=0),
        "by": spot(hue=120, gaze=-6),
        "t": {"type": "shift_by", "from": "s", "by": "by", "along": ["hue", "retinal"]},
    }
    expect(nodes, t=at(retinal=-2, hue=120))


@pytest.mark.parametrize(("sign", "offset"), [(1, 0), (-1, 4)])
def test_diagonals_of_a_transformation_field(expect, sign, offset):
    rule = {"sign": sign, "offset": offset}
    nodes = {
        "plane": spot(retinal=4, gaze=10),
        "line": spot(body=6),
        "summed": {"type": "diagonal_sum", "from": "plane", "over": "body", **rule},
        "spread": {"type": "diagonal_spread", "from": "line", "over": ["retinal", "gaze"], **rule},
    }
    ridge = np.add.outer(np.arange(-20, 21, 2), sign * np.arange(-6, 15, 2)) + offset == 6
    expect(nodes, summed=at(body=4 + sign * 10 + offset), spread=ridge)
