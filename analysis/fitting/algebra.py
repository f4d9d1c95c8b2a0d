"""Steps on small matrices. A fit takes thousands, so NumPy's general forms would cost more than the sums."""

import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Array


def solve(gram: Array, products: Array) -> Array:
    """Solve normal equations, or a stack of them, with just enough ridge for empty or repeated columns."""
    ridged = gram.copy()
    diagonals = ridged.reshape(*gram.shape[:-2], -1)[..., :: gram.shape[-1] + 1]
    diagonals *= 1 + 1e-12
    diagonals[diagonals == 0] = 1e-30
    return np.asarray(np.linalg.solve(ridged, products))


def inverse(gram: Array) -> Array:
    """The covariance that goes with normal equations, or a stack of them, with the ridge of `solve`."""
    return solve(gram, np.eye(gram.shape[-1]))


def eliminated(gram: Array, count: int) -> Array:
    """The products of the other columns, once the first `count` are projected out of them."""
    return gram[count:, count:] - gram[count:, :count] @ solve(gram[:count, :count], gram[:count, count:])


def part(matrix: Array, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Array:
    """`matrix[np.ix_(rows, columns)]`."""
    return matrix.take(rows, axis=0).take(columns, axis=1)


def mix(weights: Array, matrices: Array) -> Array:
    """Weighted sums of matrices: `np.tensordot(weights, matrices, 1)`."""
    return (weights @ matrices.reshape(len(matrices), -1)).reshape(*weights.shape[:-1], *matrices.shape[1:])


def middle(values: Array) -> float:
    """The median, or the lower of the two in the middle."""
    return float(np.sort(values)[(len(values) - 1) // 2])
