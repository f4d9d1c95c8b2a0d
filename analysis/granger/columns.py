"""Arithmetic on the long columns of a regression, which are kept as rows of single precision.

That halves the time and the memory. Every small matrix is double, and a ridge outweighs the rounding.
"""

import numpy as np
from numpy.typing import NDArray

from analysis.signals import Array

Columns = NDArray[np.float32]

RIDGE = 1e-5
"""The share by which a Gram matrix's diagonal is raised, so that it stays positive through rounding."""
_CHUNK = 3072


def products(left: Columns, right: Columns) -> Array:
    """Return `left @ right.T`, summed in chunks so that rounding does not grow with the length."""
    total = np.zeros((len(left), len(right)))
    for start in range(0, left.shape[1], _CHUNK):
        total += left[:, start : start + _CHUNK] @ right[:, start : start + _CHUNK].T
    return total


def combine(weights: Array, columns: Columns) -> Columns:
    """Return `weights @ columns` without making a double copy of the columns."""
    return weights.astype(np.float32) @ columns


def whitening(covariance: Array) -> Array:
    """Return the matrix that gives uncorrelated values of unit variance, the largest component first."""
    variances, axes = np.linalg.eigh(covariance)
    matrix: Array = (axes / np.sqrt(np.maximum(variances, RIDGE / 10))).T[::-1]
    return matrix
