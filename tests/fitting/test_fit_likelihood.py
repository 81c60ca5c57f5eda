"""The Gaussian process beside scikit-learn's, and the likelihood beside its plain formula."""

import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from dftgraph.fitting.gaussian_process import JITTER, GaussianProcess, Kernel
from dftgraph.fitting.likelihood import STATED_LOG_PRIOR, STATED_SIZES, PoolLikelihood
from dftgraph.fitting.targets import Condition, Target
from dftgraph.measures.quantities import Quantity, Value


def test_a_gaussian_process_agrees_with_that_of_scikit_learn():
    random = np.random.default_rng(0)
    x, y, points = random.random((30, 2)), random.normal(size=30), random.random((9, 2))
    ours = GaussianProcess(Kernel(2, np.array([0.3, 0.8])), 0.1, x, y)
    kernel = ConstantKernel(2) * Matern([0.3, 0.8], nu=2.5) + WhiteKernel(0.1)
    theirs = GaussianProcessRegressor(kernel, alpha=JITTER, optimizer=None).fit(x, y)

    mean, sd = theirs.predict(points, return_std=True)
    np.testing.assert_allclose(ours.predict(points), [mean, sd**2 - 0.1], rtol=1e-9)
    value, slopes = theirs.log_marginal_likelihood(kernel.theta, eval_gradient=True)
    np.testing.assert_allclose(np.hstack(ours.misfit()), [-value, *-slopes], rtol=1e-9)


@pytest.mark.parametrize("papers", [1, 3, 120])
def test_the_likelihood_is_the_sum_over_all_sizes_of_correlated_errors(papers):
    random, count = np.random.default_rng(0), 120
    human, se = random.normal(size=count), random.uniform(0.5, 1, count)
    paper, rows = np.arange(count) % papers, random.integers(20, size=count)
    values = [
        Value(measure=f"m{rows[i]}", value=human[i], se=se[i], paper=f"p{paper[i]}")
        for i in range(count)
    ]
    targets = [
        Target(Condition("s", "all"), v, "fitted", None, None, "", Quantity()) for v in values
    ]
    residuals = random.normal(size=(20, 16))
    pool = PoolLikelihood(None, targets, rows, np.zeros((20, 1)), residuals)
    means = random.normal(size=(20, 50)) * np.geomspace(0.01, 3000, 50)  # from good fits to bad
    model_se = random.random((20, 50))

    latest = residuals[rows, 8:] / np.linalg.norm(residuals[rows, 8:], axis=1, keepdims=True)
    variances, directions = np.linalg.eigh((paper == paper[:, None]) * (latest @ latest.T))
    sd = np.hypot(STATED_SIZES[:, None, None] * se, model_se[rows].T)
    z = (means[rows].T - human) / sd @ (directions / np.sqrt(np.maximum(variances, 1)))
    expected = logsumexp(STATED_LOG_PRIOR[:, None] - (z**2 / 2 + np.log(sd)).sum(axis=2), axis=0)
    np.testing.assert_allclose(pool(means, model_se, 1), expected, rtol=1e-9)
