"""How the mean of one measure depends on the parameters, learned from noisy participants."""

import math
from collections.abc import Sequence

import numpy as np
from sklearn.neighbors import KNeighborsRegressor

from dftgraph.fitting.gaussian_process import (
    JITTER,
    LENGTHS,
    GaussianProcess,
    Kernel,
    most_probable,
    usual_length,
)
from dftgraph.nodes import Array
from dftgraph.study import Ring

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

        usual = Kernel(1, np.full(x.shape[1], usual_length(x.shape[1])))
        first = most_probable(usual, None, x, y)
        smooth, variance = first.predict(x)
        squares = n * ((y - smooth) ** 2 + variance)

        scaled = x / first.kernel.lengths
        neighbours = min(max(round(NEIGHBOURS * len(x)), 12), len(x))
        local = KNeighborsRegressor(neighbours).fit(scaled, squares).predict(scaled)
        # A few neighbours may agree by chance, as they often do on a yes-or-no measure.
        noise = (1 - LEAST_NOISE) * local + LEAST_NOISE * squares[len(x) // 2 :].mean()

        self.axes = _principal_slopes(first, x)
        lengths = 1 / np.linalg.norm(self.axes.T / first.kernel.lengths, axis=1)
        start = Kernel(first.kernel.variance, lengths.clip(*LENGTHS))
        self.process = most_probable(start, noise / n, x @ self.axes, y)
        self.residuals = np.zeros(len(points))  # in units of the noise
        self.residuals[known] = (y - smooth) / np.sqrt(noise / n + JITTER)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean of the measure, and the standard error with which it is known."""
        mean, variance = self.process.predict(points @ self.axes)
        se = STANDARD_ERROR_INFLATION * self.spread * np.sqrt(variance)
        return self.centre + self.spread * mean, se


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


def _principal_slopes(process: GaussianProcess, x: Array) -> Array:
    """The principal components of a process's gradients at these points, one in each column."""
    steps = 1e-3 * np.eye(x.shape[1])
    slopes = np.array([process.predict(x + s)[0] - process.predict(x - s)[0] for s in steps])
    return np.linalg.eigh(slopes @ slopes.T).eigenvectors
