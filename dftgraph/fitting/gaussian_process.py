"""A Gaussian process with a Matern 5/2 kernel (Rasmussen & Williams, 2006, chapters 2 and 5).

A fit makes ten of these for each measure and asks each of them hundreds of times. On so few points,
scikit-learn's takes longer to check its arguments than to compute.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from dftgraph.nodes import Array

JITTER = 1e-7  # of the measure's variance, so that a model without noise can be emulated too
VARIANCES, NOISES = (0.01, 100), (JITTER, 10)  # bounds, in variances of the measure
LENGTHS = 0.02, 50  # the bounds of a length scale, in ranges of its parameter
LENGTH_DOUBT = 1.2  # the standard deviation of the prior on a length scale's logarithm


class Kernel(NamedTuple):
    variance: float
    lengths: Array  # along each axis

    def distances(self, points: Array, others: Array) -> Array:
        scale = math.sqrt(5) / self.lengths
        return cdist(points * scale, others * scale)

    def covariances(self, distances: Array) -> Array:
        return self.variance * (1 + distances * (1 + distances / 3)) * np.exp(-distances)


class GaussianProcess:
    """What the values `y` at the points `x`, each with a variance of `noise`, say of a function."""

    def __init__(self, kernel: Kernel, noise: Array | float, x: Array, y: Array) -> None:
        self.kernel, self.noise, self.x, self.y = kernel, noise, x, y
        covariances = kernel.covariances(kernel.distances(x, x))
        covariances[np.diag_indices(len(x))] += noise + JITTER
        self.factor = np.asfortranarray(np.linalg.cholesky(covariances))
        self.weights, _ = lapack.dpotrs(self.factor, y, lower=True)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and the variance of the function itself, without the noise."""
        covariances = self.kernel.covariances(self.kernel.distances(points, self.x))
        explained = blas.dtrsm(1, self.factor, covariances.T, lower=True)
        variance = self.kernel.variance - np.einsum("ij,ij->j", explained, explained)
        return covariances @ self.weights, np.maximum(variance, 0)

    def misfit(self) -> tuple[float, Array]:
        """Minus the log-likelihood, and its slopes by the logs of variance, lengths and noise."""
        x, (variance, lengths) = self.x, self.kernel
        value = self.y @ self.weights / 2 + np.log(np.diag(self.factor) * math.sqrt(math.tau)).sum()
        lower, _ = lapack.dpotri(self.factor, lower=True)
        by_covariance = (lower + np.tril(lower, -1).T - np.outer(self.weights, self.weights)) / 2
        distances = self.kernel.distances(x, x)
        by_distance = by_covariance * (5 / 3 * variance) * (1 + distances) * np.exp(-distances)
        slopes = [
            np.vdot(by_covariance, self.kernel.covariances(distances)),
            *(np.vdot(by_distance, np.subtract.outer(c, c) ** 2) for c in (x / lengths).T),
            np.sum(np.diag(by_covariance) * self.noise),
        ]
        return value, np.array(slopes)


def usual_length(dimensions: int) -> float:
    return 0.5 * math.sqrt(dimensions)


def most_probable(start: Kernel, noise: Array | None, x: Array, y: Array) -> GaussianProcess:
    """Fit the kernel, and also an equal noise for all points if none is given.

    A weak prior keeps a few noisy points from declaring a parameter idle.
    """
    lengths, usual = slice(1, 1 + x.shape[1]), math.log(usual_length(x.shape[1]))
    values, bounds = [start.variance, *start.lengths], [VARIANCES, *[LENGTHS] * x.shape[1]]
    if noise is None:
        values, bounds = [*values, 0.2], [*bounds, NOISES]

    def process(logarithms: Array) -> GaussianProcess:
        values = np.exp(logarithms)
        own_noise = values[-1] if noise is None else noise
        return GaussianProcess(Kernel(values[0], values[lengths]), own_noise, x, y)

    def with_prior(logarithms: Array) -> tuple[float, Array]:
        try:
            value, slopes = process(logarithms).misfit()
        except np.linalg.LinAlgError:
            return math.inf, np.zeros(len(logarithms))
        deviations = (logarithms[lengths] - usual) / LENGTH_DOUBT
        slopes[lengths] += deviations / LENGTH_DOUBT
        return float(value + deviations @ deviations / 2), slopes[: len(logarithms)]

    options = {"ftol": 1e-3, "maxiter": 40}
    best = minimize(with_prior, np.log(values), jac=True, bounds=np.log(bounds), options=options)
    return process(best.x)
