"""A peak arrives alike wherever it lies, also on a coarser or finer grid."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dftgraph import Model, Simulation, loads

FINE = {"sites": 201, "start": 0}


def after(axes, nodes, engine="numpy"):
    simulation = Simulation(Model(axes, nodes), engine=engine)
    simulation.advance(1)
    return simulation


def spot(over, position, sigma):
    return {"type": "stimulus", "over": over, "position": position, "sigma": sigma}


def test_a_fields_peak_reaches_a_coarser_field_from_between_its_sites(engine):
    model = loads("""
    dimensions: {fine: {sites: 200}, coarse: {sites: 11}}
    nodes:
      s: {type: stimulus, to: u, amplitude: 8, sigma: 3, position: 110}
      u: {type: field, over: [fine]}
      r: {type: resample, from: u, onto: {fine: coarse}, to: v}
      v: {type: field, over: [coarse], h: 0}
    """)
    heights = []
    for position in (100, 110):
        simulation = Simulation(model.set({"s.position": position}), engine=engine)
        simulation.advance(400)
        sent = model.nodes["u"].fire(simulation["u"]).sum()
        assert simulation["v"].sum() * 199 / 10 == pytest.approx(sent, rel=0.01)
        heights.append(simulation["v"].max())
    assert 0.7 < heights[1] / heights[0] < 1


READERS = {
    "resample": {"type": "resample", "onto": {"fine": "coarse"}},
    "shift": {"type": "shift", "onto": {"fine": "coarse"}},
    "diagonal_spread": {"type": "diagonal_spread", "over": ["coarse", "zero"]},
}


def coarser(spacing, ring=False):
    return {
        "fine": FINE | {"sites": 201 - ring, "ring": ring},
        "coarse": {"sites": round(200 / spacing) + 1 - ring, "start": 0, "spacing": spacing}
        | {"ring": ring},
        "zero": {"sites": 1, "start": 0, "spacing": spacing},
    }


@pytest.mark.parametrize("spacing", [1.6, 2.5, 20])
@pytest.mark.parametrize("reader", READERS)
def test_one_site_keeps_its_sum_and_place_on_a_coarser_grid(reader, spacing):
    for position in (100, 101, 102, 110):
        nodes = {"s": spot("fine", position, 0), "t": READERS[reader] | {"from": "s"}}
        arrived = after(coarser(spacing), nodes)["t"].ravel()
        assert spacing * arrived.sum() == pytest.approx(1, rel=0.01)
        centre = np.average(np.arange(len(arrived)), weights=arrived)
        assert centre == pytest.approx(position / spacing, abs=0.02)


@pytest.mark.parametrize("reader", READERS)
def test_a_flat_pattern_stays_flat_up_to_the_borders(reader, engine):
    nodes = {"s": {"type": "stimulus", "over": "fine"}, "t": READERS[reader] | {"from": "s"}}
    assert_allclose(after(coarser(20), nodes, engine)["t"], 1, rtol=1e-5)


def test_a_peak_crosses_the_seam_of_a_coarser_ring():
    nodes = {"s": spot("fine", 190, 2), "t": READERS["resample"] | {"from": "s"}}
    arrived = after(coarser(20, ring=True), nodes)["t"]
    assert arrived[0] == pytest.approx(arrived[-1])
    assert 20 * arrived.sum() == pytest.approx(2 * np.sqrt(2 * np.pi), rel=0.01)


@pytest.mark.parametrize("spacing", [0.25, 0.8, 1.5, 2])
def test_what_is_summed_onto_another_grid_leaves_no_ripple(spacing, engine):
    axes = {"x": FINE, "y": {"sites": 21, "start": -10}}
    axes["z"] = {"sites": round(200 / spacing), "start": 0, "spacing": spacing}
    nodes = {
        "line": spot("x", 100, 20),
        "by": spot("y", 0, 0),
        "plane": spot(["x", "y"], {"x": 100, "y": 0}, {"x": 20, "y": 0}),
        "moved": {"type": "shift_by", "from": "line", "by": "by", "onto": {"x": "z"}},
        "summed": {"type": "diagonal_sum", "from": "plane", "over": "z"},
    }
    simulation = after(axes, nodes, engine)
    bell = np.exp(-((simulation.model.dimensions["z"].coordinates - 100) ** 2) / 800)
    assert_allclose(simulation["moved"], bell, atol=0.01)
    assert_allclose(simulation["summed"] / spacing, bell, atol=0.01)


def bump_at(value, sigma):
    return {
        "at": {"type": "stimulus", "over": [], "amplitude": value},
        "t": {"type": "bump", "from": "at", "over": "x", "sigma": sigma},
    }


def test_a_bump_without_width_takes_the_nearest_site(engine):
    assert after({"x": {"sites": 4}}, bump_at(2.3, 0), engine)["t"].tolist() == [0, 1, 0, 0]
