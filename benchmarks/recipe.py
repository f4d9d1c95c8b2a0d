"""The 2025 paper's adaptive LASSO as its authors compute it, with numpy and scikit-learn."""

from itertools import combinations

import numpy as np
from sklearn.linear_model import LassoLarsIC, LinearRegression

from analysis.higher_order.results import Interactions
from analysis.models.couplings import kind_of


def fit_node(phases, dt, i, adaptive=True):
    """Return the couplings into oscillator i as rows of its sources and the weight."""
    others = [j for j in range(phases.shape[1]) if j != i]
    sources = [(j,) for j in others] + list(combinations(others, 2))
    at = np.ascontiguousarray(phases[:-1].T)
    columns = np.empty((len(phases) - 1, len(sources)), order="F")
    for k, (j, *rest) in enumerate(sources):
        if rest:
            other = at[rest[0]]
            columns[:, k] = np.sin(2 * at[j] - other - at[i]) + np.sin(2 * other - at[j] - at[i])
        else:
            columns[:, k] = np.sin(at[j] - at[i])
    velocity = np.diff(phases[:, i]) / dt
    scale = np.abs(LinearRegression().fit(columns, velocity).coef_) if adaptive else 1.0
    columns *= scale
    weights = LassoLarsIC("bic").fit(columns, velocity).coef_ * scale
    return [(i, *sources[k], float(weights[k])) for k in np.flatnonzero(weights)]


def fit(phases, dt, adaptive=True):
    rows = [row for i in range(phases.shape[1]) for row in fit_node(phases, dt, i, adaptive)]
    pairwise, three_body = ([row for row in rows if len(row) == size] for size in (3, 4))
    return Interactions(
        method="recipe",
        oscillators=phases.shape[1],
        type=kind_of(bool(pairwise), bool(three_body)),
        pairwise=pairwise,
        three_body=three_body,
    )
