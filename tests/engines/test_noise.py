"""Noise has the right variance, correlations and tails. Limits are 5 standard errors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from dftgraph import Model, Simulation


def draws(engine, shape, steps, names=("n",), ring=True, participant=0, **noise):
    dims = {f"d{axis}": {"sites": sites, "ring": ring} for axis, sites in enumerate(shape)}
    nodes = {name: {"type": "noise", "over": list(dims), **noise} for name in names}
    simulation = Simulation(Model(dims, nodes), engine=engine, participant=participant)
    return [x.astype(float) for x in simulation.advance(steps, names).values()]


def assert_uncorrelated(x, y):
    assert abs(np.mean(x * y)) < 5 / np.sqrt(x.size)


# Planes have a generator of their own.
@pytest.mark.parametrize("shape", [(100, 100), (10_000,)])
def test_white_noise_is_normal_far_into_the_tails(engine, shape):
    (x,) = draws(engine, shape, 2000)
    x, n = x.ravel(), x.size
    assert abs(x.mean()) < 5 / np.sqrt(n)
    assert abs(x.var() - 1) < 5 * np.sqrt(2 / n)
    assert abs(np.mean(x * x * x)) < 5 * np.sqrt(15 / n)
    assert abs(np.mean(np.square(x * x)) - 3) < 5 * np.sqrt(96 / n)
    edges = np.array([-np.inf, *np.arange(-4.5, 4.6, 0.25), np.inf])
    expected = n * np.diff(stats.norm.cdf(edges))
    assert np.all(np.abs(np.histogram(x, edges)[0] - expected) < 5 * np.sqrt(expected))
    assert np.abs(x).max() > 5


@pytest.mark.parametrize("shape", [(20, 70), (2, 10, 70)])
def test_sites_steps_nodes_and_participants_are_independent(engine, shape):
    x, other_node = draws(engine, shape, 500, names=("n", "m"))
    (other_participant,) = draws(engine, shape, 500, participant=1)
    others = [other_node, other_participant, np.roll(x, 1, 0), np.roll(x, 2, 0), np.roll(x, 1, -2)]
    for other in others + [np.roll(x, lag, -1) for lag in (1, 2, 16, 32)]:
        assert_uncorrelated(x, other)
        assert_uncorrelated((x**2 - 1) / 2**0.5, (other**2 - 1) / 2**0.5)


def test_no_two_sites_of_a_plane_are_correlated_over_time(engine):
    """Averaging over sites would hide a pair that a weak hash ties together for good."""
    (x,) = draws(engine, (30, 40), 10_000)
    for values in (x, x**2):
        correlations = np.corrcoef(values.reshape(len(x), -1).T)[np.triu_indices(30 * 40, 1)]
        scores = correlations * np.sqrt(len(x))
        assert abs(scores.var() - 1) < 0.01
        assert np.abs(scores).max() < 6.5  # among 700,000 pairs


def test_no_two_sites_of_a_very_long_plane_share_their_noise(engine):
    """With so many, some would if 32 random bits were all that told them apart."""
    (x,) = draws(engine, (2, 300_000), 2)
    assert len(np.unique(x.reshape(4, -1), axis=1).T) == 300_000


def test_the_rows_of_an_array_start_at_multiples_of_64_in_the_stream():
    """So which number a site gets does not depend on how the processor's vectors pad a row."""
    (rows,), (line,) = (draws("compiled", shape, 2) for shape in [(2, 3, 20), (6 * 64,)])
    assert np.array_equal(rows, line.reshape(2, 2, 3, 64)[..., :20])


def test_a_single_node_has_white_noise(engine):
    (x,) = draws(engine, (), 20_000)
    assert stats.kstest(x, "norm").pvalue > 1e-5
    assert_uncorrelated(x[1:], x[:-1])


def test_smoothed_noise_has_the_correlation_of_its_kernel(engine):
    (x,) = draws(engine, (30, 50), 2000, sigma=1, strength=2)
    taps = np.exp(-0.5 * np.arange(-3, 4) ** 2)
    overlap = np.append(np.correlate(taps, taps, "full")[6:], 0) / taps.sum() ** 2
    for down, along in [(0, 0), (0, 1), (1, 0), (2, 1), (0, 4), (7, 0)]:
        per_step = np.mean(x * np.roll(x, (down, along), (1, 2)), (1, 2))
        assert abs(per_step.mean() - 4 * overlap[down] * overlap[along]) < 5 * stats.sem(per_step)


@given(
    st.lists(st.sampled_from([1, 2, 5, 6, 7, 8, 17, 33]), min_size=1, max_size=3),
    st.lists(st.sampled_from([0, 0.5, 1, 9]), min_size=3, max_size=3),
    st.booleans(),
)
def test_smoothing_while_drawing_equals_smoothing_afterwards(shape, sigmas, ring):
    sigma = {f"d{axis}": sigmas[axis] for axis in range(len(shape))}
    (white,) = draws("compiled", shape, 1, ring=ring)
    (smoothed,) = draws("compiled", shape, 1, ring=ring, sigma=sigma)
    dims = {name: {"sites": sites, "ring": ring} for name, sites in zip(sigma, shape, strict=True)}
    nodes = {
        "white": {"type": "stimulus", "over": list(dims), "pattern": white[0]},
        "smoothed": {"type": "projection", "from": "white", "sigma": sigma},
    }
    expected = Simulation(Model(dims, nodes), engine="numpy").advance(1, ["smoothed"])["smoothed"]
    assert smoothed == pytest.approx(expected, abs=1e-5)


def test_a_field_gets_the_noise_that_a_probe_shows(engine):
    dims = {"x": {"sites": 12, "ring": True}, "y": {"sites": 40}}
    field = {"type": "field", "over": ["x", "y"], "tau": 1, "h": 0}
    noise = {"type": "noise", "sigma": 1, "to": ["u", "v"]}
    model = Model(dims, {"u": field, "v": field, "n": noise})
    seen = Simulation(model, engine=engine).advance(3, ["u", "v", "n"])
    assert seen["n"].std() > 0.1
    assert_allclose(seen["u"], seen["n"], atol=1e-6)
    assert_allclose(seen["v"], seen["n"], atol=1e-6)


@pytest.mark.parametrize("sites", [33, 36, 41, 48, 56])
def test_white_noise_does_not_depend_on_how_its_rows_are_padded(sites):
    def drawn(length):
        dimensions = {"a": {"sites": 8}, "b": {"sites": 16}, "c": {"sites": length}}
        nodes = {"n": {"type": "noise", "to": "u"}, "u": {"type": "field", "over": [*dimensions]}}
        return Simulation(Model(dimensions, nodes), engine="exact").advance(3, ["n", "u"])

    own, widest = drawn(sites), drawn(64)
    for name in own:
        np.testing.assert_array_equal(own[name], widest[name][..., :sites])
