"""Classes and settings that the reference cases do not use, against their arithmetic."""

import itertools

import numpy as np
import pytest
from cosivina_files import element, imported
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import signal
from scipy.special import expit

import dftgraph

RANDOM = np.random.default_rng(0)
ROW, SQUARE, PLANE, CUBE = (RANDOM.uniform(-1, 1, s) for s in [(1, 7), (4, 4), (5, 6), (4, 5, 6)])
SITES = np.arange(1, 8)


def given_as(label, pattern):
    return element(label, "CustomStimulus", size=np.shape(pattern), pattern=np.array(pattern))


@pytest.fixture(scope="session")
def course(engine, tmp_path_factory):
    """What an element "e" sends at each update, seen through a field that copies it."""

    def run(*elements, shape=(1, 1), component="output", steps=1, **simulator):
        dt = simulator.get("deltaT", 1)
        probe = element("probe", "NeuralField", f"e:{component}", size=shape, h=0, tau=dt)
        model = imported(tmp_path_factory.getbasetemp(), *elements, probe, **simulator)
        values = dftgraph.Simulation(model, engine=engine).advance(steps, ["probe"])["probe"]
        return values.reshape(steps, *shape)

    return run


@pytest.fixture(scope="session")
def gives(course):
    def check(expected, kind, *patterns, component="output", **parameters):
        expected, labels = np.atleast_2d(expected), [f"x{i}" for i in range(len(patterns))]
        sources = map(given_as, labels, patterns)
        subject = element("e", kind, *labels, **parameters)
        found = course(*sources, subject, shape=expected.shape, component=component)
        assert_allclose(found[0], expected, atol=1e-5, rtol=1e-5)

    return check


def blur(sites, sigma, reach, ring, shift=0, normalize=True):
    """The matrix of a kernel that is cut off at `reach`, with each site of a ring counted once."""
    lags = np.arange(-(sites - 1), sites)
    if ring:
        lags = np.arange(-((sites - 1) // 2), sites // 2 + 1)
        lags = lags[
            (lags >= min(-np.ceil(reach - shift), 0)) & (lags <= max(np.ceil(reach + shift), 0))
        ]
    else:
        lags = lags[np.abs(lags) <= np.ceil(reach + abs(shift))]
    taps = np.exp(-0.5 * ((lags - shift) / sigma) ** 2) if sigma else 1.0 * (lags == shift)
    taps = taps / (taps.sum() if normalize and taps.any() else 1)
    moves = (np.roll(np.eye(sites), lag, 0) if ring else np.eye(sites, k=-lag) for lag in lags)
    return sum(tap * move for tap, move in zip(taps, moves, strict=True))


widths = st.sampled_from([0, 0.6, 1, 2.2, 9])


@given(widths, widths, st.sampled_from([0, 1, -2, 1.5, 5]), st.booleans(), st.booleans(), widths)
def test_shifted_interactions(gives, excitation, inhibition, shift, ring, normalize, cutoff):
    reach = max(excitation, inhibition) * cutoff
    plus, minus = (blur(7, s, reach, ring, shift, normalize) for s in (excitation, inhibition))
    gives(
        ROW @ (2 * plus - 0.5 * minus).T - 0.1 * ROW.sum(), "LateralInteractionsShifted1D", ROW,
        size=[1, 7], sigmaExc=excitation, sigmaInh=inhibition, amplitudeExc=2, amplitudeInh=0.5,
        amplitudeGlobal=-0.1, shift=shift, circular=ring, normalized=normalize, cutoffFactor=cutoff,
    )  # fmt: skip


@pytest.mark.parametrize("kind", ["MexicanHatKernel", "LateralInteractions"])
@pytest.mark.parametrize("x", [ROW, PLANE, CUBE], ids=["row", "plane", "cube"])
def test_each_part_has_its_own_radius_beyond_one_dimension(gives, kind, x):
    parameters = {"amplitudeGlobal": 0.1} if kind == "LateralInteractions" else {}
    expected = parameters.get("amplitudeGlobal", 0) * x.sum()
    for name, gain, sigmas in [("Exc", 2, [1, 0.5, 0]), ("Inh", -1, [2, 3, 1])]:
        part = x
        for axis, (end, sigma) in enumerate(zip("YXZ"[: x.ndim], sigmas, strict=False)):
            matrix = blur(x.shape[axis], sigma, sigma, end == "X")
            part = np.moveaxis(np.tensordot(matrix, part, (1, axis)), 0, axis)
            parameters |= {f"sigma{name}{end}": sigma, f"circular{end}": end == "X"}
        expected, parameters[f"amplitude{name}"] = expected + gain * part, abs(gain)
    gives(expected, f"{kind}{x.ndim}D", x, size=x.shape, cutoffFactor=1, **parameters)


def test_gauss_kernel_3d(gives):
    y, x, z = blur(4, 1, 5, True), blur(5, 2, 10, True), blur(6, 1, 5, False)
    expected = 3 * np.einsum("ai,bj,ck,ijk->abc", y, x, z, CUBE)
    gives(expected, "GaussKernel3D", CUBE, size=CUBE.shape, amplitude=3, sigmaX=2, circularZ=0)


def test_an_open_kernel_reaches_as_far_as_its_declared_size_allows(gives):
    common = {"amplitude": 2, "sigma": 3, "circular": 0}
    gives(2 * PLANE @ blur(6, 3, 2, False), "GaussKernel1D", PLANE, size=[1, 3], **common)
    gives(2 * blur(7, 3, 15, False)[0, 0], "GaussKernel1D", [[1]], size=[1, 7], **common)


@pytest.mark.parametrize(("ring", "factor"), [(1, 5), (0, 5), (0, 1), (0, 0)])
def test_fourier_kernel(gives, ring, factor):
    length = 7 if ring else 7 + 2 * 3 * factor
    padded = np.pad(ROW, [(0, 0), (0, length - 7)])
    expected = 2 * (padded @ blur(length, 3, np.inf, True).T)[:, :7] + 0.1 * ROW.sum()
    gives(
        expected, "KernelFFT", ROW, size=[1, 7], sigmaExc=3, amplitudeExc=2, amplitudeGlobal=0.1,
        circular=ring, paddingFactor=factor,
    )  # fmt: skip


def test_a_kernel_on_a_spectrum(course):
    found = course(
        given_as("x", PLANE),
        element("spectrum", "FastFourierTransform", "x", size=[5, 6]),
        element("e", "KernelInverseFFT", "spectrum", size=[5, 6], sigmaExc=[1, 2], amplitudeExc=1),
        shape=(5, 6),
    )
    expected = blur(5, 1, np.inf, True) @ PLANE @ blur(6, 2, np.inf, True).T
    assert_allclose(found[0], expected, atol=1e-5)


@pytest.mark.parametrize("flips", range(4))
@pytest.mark.parametrize("extent", ["full", "same", "valid"])
def test_convolution(gives, flips, extent):
    pairs = [(PLANE, SQUARE), (ROW, ROW[:, :4]), (ROW, ROW), (PLANE, ROW[:, :2]), (ROW, [[2]])]
    for first, second in pairs + [(ROW, PLANE), (ROW, ROW.T)] * (extent != "valid"):
        a, b = np.flip(first) if flips == 1 else first, np.flip(second) if flips == 2 else second
        (m, n), (p, q), whole = np.shape(a), np.shape(b), signal.convolve2d(a, b)
        parts = {"same": whole[p // 2 :, q // 2 :][:m, :n], "valid": whole[p - 1 : m, q - 1 : n]}
        expected = parts.get(extent, whole)
        expected = np.flip(expected) if flips == 3 else expected
        gives(expected, "Convolution", first, second, flipInputs=flips, shape=extent)


def bell(position, sigma):
    return np.exp(-0.5 * ((SITES - position) / sigma) ** 2)


POINTS = {"interpolationPoints": [0, 1.5, 2.2, 7, 8], "extrapValue": 3}
ANGLES = 2 * np.pi * (SITES - 2) / 7
CASES = {
    "rectify": (np.maximum(ROW, 0), "HalfWaveRectification", [ROW], {}),
    "falling sigmoid": (expit(-2 * (ROW - 0.2)), "Sigmoid", [ROW], {"beta": -2, "threshold": 0.2}),
    "outer product": (ROW.T * ROW, "PointwiseProduct", [ROW.T, ROW], {}),
    "outer sum": (ROW.T + ROW + 2, "SumInputs", [ROW.T, ROW, [[2]]], {}),
    "plane plus cube": (CUBE[:, :, :1] + CUBE, "SumInputs", [CUBE[:, :, 0], CUBE], {}),
    "transpose": (PLANE.T, "Transpose", [PLANE], {"size": [6, 5]}),
    "matrix product": (PLANE @ PLANE.T, "WeightMatrix", [PLANE], {"weights": PLANE.T}),
    "scalar times matrix": (2 * PLANE, "WeightMatrix", [[[2]]], {"weights": PLANE}),
    "flat column": (ROW @ ROW.T, "WeightMatrix", [ROW], {"weights": ROW[0], "size": [7, 1]}),
    "sum and reorder": (
        2 * CUBE.sum(1).T, "SumDimension", [CUBE],
        {"sumDimensions": 2, "size": [6, 4], "dimensionOrder": [2, 1], "amplitude": 2},
    ),
    "sum and flatten": (CUBE.sum(0).ravel("F"), "SumDimension", [CUBE], {"size": [1, 30]}),
    "uniform plane": (24, "SumAllDimensions", [np.full((3, 4), 2)], {"component": "fullSum"}),
    "expand and reorder": (
        np.repeat(PLANE.T[:, None], 3, 1), "ExpandDimension", [PLANE],
        {"inputSize": [5, 6], "outputSize": [6, 3, 5], "dimensionMapping": [3, 1]},
    ),
    "shift round": (
        2 * np.roll(PLANE, (-1, 3), (0, 1)), "ShiftInput", [PLANE],
        {"size": [5, 6], "shiftValue": [-1, 2.5], "circular": 1, "amplitude": 2},
    ),
    "shift and fill": (
        np.pad(2 * PLANE[1:, :4], [(0, 1), (2, 0)], constant_values=9), "ShiftInput", [PLANE],
        {"size": [5, 6], "shiftValue": [-1, 2], "fillValue": 9, "amplitude": 2},
    ),
    "linear": ([3, 2.5, 5, 49, 3], "Interpolation1D", [[SITES**2]], POINTS),
    "nearest": ([3, 4, 4, 49, 3], "Interpolation1D", [[SITES**2]], POINTS | {"method": "nearest"}),
    "next": ([3, 4, 9, 49, 3], "Interpolation1D", [[SITES**2]], POINTS | {"method": "next"}),
    "spline": (
        [3, 1.5**3, 2.2**3, 343, 3], "Interpolation1D", [[SITES**3]], POINTS | {"method": "spline"},
    ),
    "scalar to Gaussian": (
        3 * bell(6.5, 2) / bell(6.5, 2).sum(), "ScalarToGaussian", [[[2]]],
        {"size": 7, "inputScale": 3, "inputOffset": 0.5, "sigma": 2, "amplitude": 3, "circular": 0,
         "normalized": 1},
    ),
    "scalar round a ring": (
        np.roll(bell(4, 1), 3), "ScalarToGaussian", [[[14]]], {"size": 7, "amplitude": 1},
    ),
    "turning rate": (
        -2 * (ROW * np.sin(0.4 - ANGLES)).sum(), "AttractorDynamics", [ROW, [[0.4]]],
        {"size": 7, "amplitude": 2, "zeroPosition": 2, "component": "phiDot"},
    ),
    "all turning rates": (
        [-2 * (ROW * np.sin(angle - ANGLES)).sum() for angle in ANGLES], "AttractorDynamics",
        [ROW, [[0.4]]], {"size": 7, "amplitude": 2, "component": "phiDotAll"},
    ),
    "active": (ROW > 0, "MemoryTrace", [ROW], {"threshold": 0, "component": "activeRegions"}),
    "kernel as a component": (
        2 * bell(4, 1), "GaussKernel1D", [ROW],
        {"size": 7, "amplitude": 2, "normalized": 0, "component": "kernel"},
    ),
    "stimulus between sites": (
        np.zeros(7), "GaussStimulus1D", [],
        {"size": 7, "sigma": 0, "position": 2.5, "amplitude": 1},
    ),
    "narrow stimulus between sites": (
        bell(2.5, 0.2), "GaussStimulus1D", [],
        {"size": 7, "sigma": 0.2, "position": 2.5, "amplitude": 1},
    ),
    "stimulus far outside": (
        bell(20, 2) / bell(20, 2).sum(), "GaussStimulus1D", [],
        {"size": 7, "sigma": 2, "position": 20, "amplitude": 1, "circular": 0, "normalized": 1},
    ),
    "normalised ridge": (
        np.tile(bell(3, 1) / bell(3, 1).sum(), (2, 1)), "GaussStimulus2D", [],
        {"size": [2, 7], "sigmaY": np.inf, "positionX": 3, "amplitude": 2, "circularX": 0,
         "normalized": 1},
    ),
    "timed stimuli are never normalised": (
        bell(4, 1), "TimedGaussStimulus1D", [],
        {"size": 7, "position": 4, "amplitude": 1, "normalized": 1, "onTimes": [0, 5]},
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_arithmetic(gives, case):
    expected, kind, patterns, parameters = CASES[case]
    gives(np.asarray(expected, float), kind, *patterns, **parameters)


@given(
    st.sampled_from([1, 0.5, 2, 0.1]),
    st.sampled_from([0, -3, 2.5]),
    st.lists(st.tuples(*[st.integers(-5, 40).map(lambda n: n / 10)] * 2), min_size=1, max_size=3),
)
def test_on_times_are_closed_and_the_first_period_wins(course, dt, start, periods):
    amplitudes = [[row + 1] for row in range(len(periods))]
    boost = element("e", "TimedBoost", amplitude=amplitudes, onTimes=periods)
    times = list(itertools.accumulate([dt] * 12, initial=start))[1:]
    expected = [next((i + 1 for i, (a, b) in enumerate(periods) if a <= t <= b), 0) for t in times]
    assert_allclose(course(boost, steps=12, deltaT=dt, tZero=start).ravel(), expected, atol=1e-5)


def test_switch_and_sequence(course):
    sequence = element(
        "x", "CustomStimulusSequence", stimulusPatterns=SQUARE[:3], startTimes=[1.5, 3, 5]
    )
    switch = element("e", "TimedSwitch", "x", onTimes=[[1, 3], [5, np.inf]])
    expected = [[0] * 4, SQUARE[0], SQUARE[1], [0] * 4, SQUARE[2], SQUARE[2]]
    assert_allclose(course(sequence, switch, shape=(1, 4), steps=6)[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("component", ["activation", "rateOfChange"])
def test_single_node_moves_by_the_previous_rate(course, component):
    u, expected = -1.0, {"activation": [], "rateOfChange": []}
    rate = (-u - 1 + 3 * expit(4 * u)) / 2
    for _ in range(6):
        u += 0.5 * rate
        rate = (-u - 1 + 3 * expit(4 * u) + 1.5) / 2
        expected["activation"].append(u)
        expected["rateOfChange"].append(rate)
    node = element("e", "SingleNodeDynamics", "x", tau=2, h=-1, selfExcitation=3)
    found = course(given_as("x", [[1.5]]), node, component=component, steps=6, deltaT=0.5)
    assert_allclose(found.ravel(), expected[component], atol=1e-5)


def test_single_node_noise_is_not_divided_by_tau(course):
    node = element("e", "SingleNodeDynamics", tau=1e4, h=0, noiseLevel=3)
    steps = np.diff(course(node, component="activation", steps=2000, deltaT=0.25).ravel())
    assert steps.std() == pytest.approx(3 * 0.25**0.5, rel=4 / (2 * 2000) ** 0.5)


@pytest.mark.parametrize("dt", [1, 0.25])
def test_traces_and_adaptive_weights_count_in_updates(course, dt):
    trace = element("e", "MemoryTrace", "x", tauBuild=4, tauDecay=np.inf)
    assert_allclose(course(given_as("x", [[1]]), trace, steps=3, deltaT=dt)[-1], 1 - 0.75**3, 1e-5)

    x = np.abs(ROW)
    weights = element("e", "AdaptiveWeightMatrix", "x", "x", size=[7, 7], learningRate=0.2)
    found = course(given_as("x", x), weights, shape=(1, 7), steps=4, deltaT=dt)
    assert_allclose(found[-1], x @ (x * (1 - (1 - 0.2 * x.T) ** 3)), atol=1e-5)


@pytest.mark.parametrize(("gate", "instar"), [(0.95, 0), (0.95, 1), (0.85, 0)])
def test_hebbian_connection(course, gate, instar):
    x, y = np.abs(ROW), np.abs(ROW[:, :3])
    sources = given_as("x", x), given_as("y", y), given_as("gate", [[gate]])
    parameters = {"learningRate": 0.5, "tau": 2, "tauDecay": 4, "biDirectional": "TRUE"}
    link = element("e", "HebbianConnection", "x", "y", "gate", instar=instar, **parameters)
    weights = (gate > 0.9) * 0.5 * 2 * (y / 2 + (1 - y) / 4) * x.T * y
    if gate > 0.9:
        change = x.T * (y - weights) if instar else y * (x.T - weights)
        weights = weights + 0.5 * 2 * (y / 2 + (1 - y) / 4) * change
    for component, expected in [("output", x @ weights), ("reverse_output", y @ weights.T)]:
        found = course(*sources, link, shape=expected.shape, component=component, steps=3, deltaT=2)
        assert_allclose(found[-1], expected, atol=1e-5)
