"""The LASSO path by least-angle regression (Efron et al., Ann. Stat. 32, 407), and its point of least BIC."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Array

_DEGENERATE = 1e-12


def lasso_by_bic(gram: Array, moments: Array, term_cost: float) -> Array:
    """Return the knot of the path that minimises the residual sum of squares + `term_cost` a term."""
    from sklearn.linear_model import lars_path_gram

    # Its path ends at a fixed level of correlation, so the problem is brought to unit size.
    gram_unit, unit = gram.diagonal().max(), abs(moments).max()
    if not (gram_unit and unit):
        return np.zeros_like(moments)
    knots = lars_path_gram(
        moments / unit, gram / gram_unit, n_samples=1, method="lasso", max_iter=20 * len(moments)
    )
    path: Array = knots[2].T * unit / gram_unit
    criterion = ((path @ gram - 2 * moments) * path).sum(axis=1) + term_cost * np.count_nonzero(path, axis=1)
    return np.asarray(path[criterion.argmin()])


def adaptive_lasso_by_bic(
    gram: Array, moments: Array, scale: Array, explainable: float, term_cost: float
) -> Array:
    """The same, with term k penalised by |w_k| / scale_k.

    `explainable` is the sum of squares that all terms together
    explain. It bounds what the rest of the path can gain, so the path ends early but has no fixed limit.
    scikit-learn's cannot end early, and takes about 50 times as long.
    """
    return np.asarray(_best_knot(gram, moments, scale, explainable, term_cost) * scale)


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _best_knot(gram: Array, moments: Array, scale: Array, explainable: float, term_cost: float) -> Array:
    size = len(moments)
    correlations = moments * scale
    weights, best = np.zeros(size), np.zeros(size)
    direction, slopes = np.zeros(size), np.zeros(size)
    factor = np.empty((size, size))
    active = np.empty(size, np.intp)
    barred = np.zeros(size, np.bool_)
    count, entering, level, least = 0, -1, 0.0, 0.0
    for k in range(size):
        if abs(correlations[k]) > level:
            entering, level = k, abs(correlations[k])
    last_level = 1e-14 * level
    for _ in range(20 * size):
        # Terms can leave again further along, so the path is followed a little past the bound.
        if level <= last_level or (0.8 * count - 5) * term_cost - explainable > least:
            break
        if entering >= 0:
            barred[entering] = True
            active[count] = entering
            count += _extend_factor(factor, gram, scale, active, count)
        for a in range(count):
            direction[a] = math.copysign(1.0, correlations[active[a]])
        _solve(factor, direction, count)
        slopes[:] = 0
        for a in range(count):
            row, push = gram[active[a]], direction[a] * scale[active[a]]
            for k in range(size):
                slopes[k] += row[k] * push
        step, entering, leaving = level, -1, -1
        for k in range(size):
            slopes[k] *= scale[k]
            for sign in (-1.0, 1.0):
                gap, closing = level - sign * correlations[k], 1 - sign * slopes[k]
                if not barred[k] and closing > 0 and _DEGENERATE * level < gap < step * closing:
                    step, entering = gap / closing, k
        for a in range(count):
            if weights[active[a]] * direction[a] < 0 and -weights[active[a]] / direction[a] < step:
                step, entering, leaving = -weights[active[a]] / direction[a], -1, a
        level -= step
        for k in range(size):
            correlations[k] -= step * slopes[k]
        criterion = 0.0
        for a in range(count):
            k = active[a]
            weights[k] = 0.0 if a == leaving else weights[k] + step * direction[a]
            criterion += (a != leaving) * term_cost - weights[k] * (moments[k] * scale[k] + correlations[k])
        if criterion < least:
            least, best = criterion, weights.copy()
        if leaving >= 0:
            barred[active[leaving]] = False
            count -= 1
            for a in range(leaving, count):
                active[a] = active[a + 1]
                _extend_factor(factor, gram, scale, active, a)
    return best


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _extend_factor(factor: Array, gram: Array, scale: Array, active: NDArray[np.intp], row: int) -> bool:
    """Fill one row of the active terms' Cholesky factor. False if the earlier terms span this one."""
    k = active[row]
    own = left = gram[k, k] * scale[k] ** 2
    for a in range(row):
        value = gram[k, active[a]] * scale[k] * scale[active[a]]
        for b in range(a):
            value -= factor[row, b] * factor[a, b]
        factor[row, a] = value / factor[a, a]
        left -= factor[row, a] ** 2
    factor[row, row] = math.sqrt(max(left, _DEGENERATE * own))
    return bool(left > _DEGENERATE * own)


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _solve(factor: Array, x: Array, count: int) -> None:
    for a in range(count):
        value = x[a]
        for b in range(a):
            value -= factor[a, b] * x[b]
        x[a] = value / factor[a, a]
    for a in range(count - 1, -1, -1):
        x[a] /= factor[a, a]
        for b in range(a):
            x[b] -= factor[a, b] * x[a]
