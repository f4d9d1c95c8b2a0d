"""The sampler against the posterior summed over every subset of terms."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from analysis.higher_order.sampler import climb, sweep


@pytest.fixture
def problem():
    random = np.random.default_rng(3)
    columns = random.normal(size=(30, 6))
    columns[:, 1] = columns[:, 0] + 0.2 * columns[:, 1]
    return columns, columns @ [0.6, 0, 0, -0.4, 0, 0] + random.normal(size=30)


def test_sweeps_visit_each_term_as_often_as_it_is_probable(problem):
    columns, y = problem
    alone, beside, mean, spread = -1.5, 0.5, 0.2, 0.6
    subsets = np.array(list(product([False, True], repeat=6)))
    logs, weights = [], np.zeros(subsets.shape)
    for subset, weight in zip(subsets, weights, strict=True):
        used, held = columns[:, subset], subset.reshape(3, 2).sum(axis=1)
        covariance, centre = np.eye(30) + spread**2 * used @ used.T, mean * used.sum(axis=1)
        prior = alone * (held > 0).sum() + beside * (held > 1).sum()
        logs.append(prior + stats.multivariate_normal.logpdf(y, centre, covariance))
        weight[subset] = mean + spread**2 * used.T @ np.linalg.solve(covariance, y - centre)
    exact = np.exp(logs - np.logaddexp.reduce(logs))

    random, included = np.random.default_rng(0), np.zeros(6, bool)
    prior = np.repeat([[alone], [beside], [mean], [spread]], 6, axis=1)
    given = (columns.T @ columns).ravel(), columns.T @ y, np.ones(1), np.array([6]), np.arange(6) // 2, prior
    sweeps = [
        sweep(*given, included, np.vstack((random.random((2, 6)), random.normal(size=6))))
        for _ in range(6000)
    ]
    probabilities, means, draws = np.mean(sweeps, axis=0)
    assert probabilities == pytest.approx(exact @ subsets, abs=0.02)
    assert means == pytest.approx(exact @ weights, abs=0.02)
    assert draws == pytest.approx(exact @ weights, abs=0.02)


@pytest.mark.parametrize("start", [False, True])
def test_no_single_change_improves_on_the_end_of_a_climb(problem, start):
    columns, y = problem

    def worth(subset):
        return y @ columns[:, subset] @ np.linalg.lstsq(columns[:, subset], y)[0] - 3 * subset.sum()

    score, kept = climb(columns.T @ columns, columns.T @ y, 1.0, np.full(6, 3.0), np.full(6, start))
    assert kept.any()
    assert score == pytest.approx(worth(kept))
    assert all(worth(kept ^ change) < score for change in np.eye(6, dtype=bool))
