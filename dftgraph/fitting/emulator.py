"""How the mean of one measure depends on the parameters, learned from noisy participants."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.neighbors import KNeighborsRegressor

from dftgraph.nodes import Array
from dftgraph.study import Ring

JITTER = 1e-7  # of the measure's variance, so that a model without noise can be emulated too
LENGTHS = 0.02, 50  # the bounds of a length scale, in ranges of its parameter
LENGTH_DOUBT = 1.2  # the standard deviation of the prior on a length scale's logarithm
# A process takes its length scales and its noise for known, and so understates its own error.
STANDARD_ERROR_INFLATION = 1.5
NEIGHBOURS = 0.15  # the share of the points that tell how noisy a participant is at one of them
LEAST_NOISE = 0.25  # as a share of the noise in the later rounds


class Emulator:
    """A Gaussian process through the mean of the participants at each point.

    Participants differ more in some regions than in others, above all near an instability. So a
    first process with equal noise only serves to measure the noise around each point, and a second
    one gives less weight to the noisy points. The second also has axes of its own, along which the
    measure changes least and most, so that it invents no slope where two parameters trade off.
    """

    def __init__(self, points: Array, participants: Sequence[Array]) -> None:
        """`participants` has the values at each point, in the order in which they were run."""
        counts = np.array([np.isfinite(values).sum() for values in participants])
        sums = np.array([values[np.isfinite(values)].sum() for values in participants])
        known = counts > 0
        x, n, means = points[known], counts[known], sums[known] / counts[known]
        self.centre, self.spread = means.mean(), means.std()
        y = (means - self.centre) / (self.spread or 1)

        lengths = np.full(x.shape[1], _usual_length(x.shape[1]))
        signal = ConstantKernel(1, (0.01, 100)) * Matern(lengths, LENGTHS, nu=2.5)
        first = _process(signal + WhiteKernel(0.2, (JITTER, 10)), JITTER, x, y)
        signal, equal_noise = first.kernel_.k1, first.kernel_.k2.noise_level
        smooth, sd = first.predict(x, return_std=True)
        squares = n * ((y - smooth) ** 2 + np.maximum(sd**2 - equal_noise, 0))

        scaled = x / signal.k2.length_scale
        neighbours = min(max(round(NEIGHBOURS * len(x)), 12), len(x))
        local = KNeighborsRegressor(neighbours).fit(scaled, squares).predict(scaled)
        # A few neighbours may agree by chance, as they often do on a yes-or-no measure.
        noise = (1 - LEAST_NOISE) * local + LEAST_NOISE * squares[len(x) // 2 :].mean()

        self.axes = _principal_slopes(first, x)
        lengths = 1 / np.linalg.norm(self.axes.T / signal.k2.length_scale, axis=1)
        signal.k2.length_scale = lengths.clip(*LENGTHS)
        self.process = _process(signal, noise / n + JITTER, x @ self.axes, y)
        self.residuals = np.zeros(len(points))  # in units of the noise
        self.residuals[known] = (y - smooth) / np.sqrt(noise / n + JITTER)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean of the measure, and the standard error with which it is known."""
        mean, sd = self.process.predict(points @ self.axes, return_std=True)
        return self.centre + self.spread * mean, STANDARD_ERROR_INFLATION * self.spread * sd


class RingEmulator:
    """The mean of positions on a ring is the direction of their mean vector."""

    def __init__(self, points: Array, participants: Sequence[Array], ring: Ring) -> None:
        vectors, self.ring = [ring.vectors(values) for values in participants], ring
        self.cosine = Emulator(points, [each.real for each in vectors])
        self.sine = Emulator(points, [each.imag for each in vectors])
        angle = self.predict(points)[0] * 2 * math.pi / ring.length
        self.residuals = self.sine.residuals * np.cos(angle) - self.cosine.residuals * np.sin(angle)

    def predict(self, points: Array) -> tuple[Array, Array]:
        (x, x_se), (y, y_se) = self.cosine.predict(points), self.sine.predict(points)
        se = np.minimum(np.hypot(x * y_se, y * x_se) / np.maximum(x**2 + y**2, JITTER), math.pi)
        per_radian = self.ring.length / (2 * math.pi)
        return self.ring.wrap(np.arctan2(y, x) * per_radian), se * per_radian


def _usual_length(dimensions: int) -> float:
    return 0.5 * math.sqrt(dimensions)


def _principal_slopes(process: Any, x: Array) -> Array:
    """The principal components of a process's gradients at these points, one in each column."""
    steps = 1e-3 * np.eye(x.shape[1])
    slopes = np.array([process.predict(x + step) - process.predict(x - step) for step in steps])
    return np.linalg.eigh(slopes @ slopes.T).eigenvectors


def _process(kernel: Any, noise: Any, x: Array, y: Array) -> Any:
    """Fit a process. A weak prior keeps a few noisy points from declaring a parameter idle."""
    lengths, usual = slice(1, 1 + x.shape[1]), math.log(_usual_length(x.shape[1]))

    def most_probable(objective: Callable[..., Any], start: Array, bounds: Array) -> Any:
        def with_prior(logarithms: Array) -> tuple[float, Array]:
            value, gradient = objective(logarithms)
            deviations = (logarithms[lengths] - usual) / LENGTH_DOUBT
            gradient[lengths] += deviations / LENGTH_DOUBT
            return value + deviations @ deviations / 2, gradient

        options = {"ftol": 1e-3, "maxiter": 40}
        best = minimize(with_prior, start, jac=True, bounds=bounds, options=options)
        return best.x, best.fun

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # at a bound
        return GaussianProcessRegressor(kernel, alpha=noise, optimizer=most_probable).fit(x, y)
