"""Arithmetic on the long columns of a regression, which are kept as rows of single precision.

That halves the time and the memory. Every small matrix is double, and a ridge outweighs the rounding.
"""

import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Array

Columns = NDArray[np.float32]

RIDGE = 1e-5
"""The share by which a Gram matrix's diagonal is raised, so that it stays positive through rounding."""
_CHUNK = 3072
"""Single precision sums so many products to well within the ridge."""


def products(left: Columns, right: Columns) -> Array:
    """Return `left @ right.T`, summed in chunks so that rounding does not grow with the length."""
    total = np.zeros((len(left), len(right)))
    for start in range(0, left.shape[1], _CHUNK):
        total += left[:, start : start + _CHUNK] @ right[:, start : start + _CHUNK].T
    return total


def combine(weights: Array, columns: Columns) -> Columns:
    """Return `weights @ columns` without making a double copy of the columns."""
    return weights.astype(np.float32) @ columns


def cholesky(gram: Array, sizes: Array) -> Array:
    """Return the factor of `gram` plus a ridge, in proportion to `sizes`, that is enough to make it positive.

    Signals that rest at one value for long round the same way every time, and need more than the usual ridge.
    """
    ridge = RIDGE
    while True:
        try:
            return np.asarray(np.linalg.cholesky(gram + np.diag(ridge * (sizes + 1))))
        except np.linalg.LinAlgError:
            if ridge > 1:
                raise
            ridge *= 10


def whitening(covariance: Array) -> Array:
    """Return the matrix that gives uncorrelated values of unit variance, the largest component first."""
    variances, axes = np.linalg.eigh(covariance)
    matrix: Array = (axes / np.sqrt(np.maximum(variances, RIDGE / 10))).T[::-1]
    return matrix
