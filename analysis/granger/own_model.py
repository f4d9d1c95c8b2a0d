"""The polynomial that predicts a channel from its own past, and the choice of its shape."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.granger.embedding import Rows, spread, whitening
from analysis.granger.options import HIGHEST_DEGREE
from analysis.signals import Array

# Standard deviations at which a coordinate is held, so that a glitch is not raised to a high power.
_BOUND = 5.0
_MOST_TERMS = 90
_ROWS_PER_TERM = 10
_TRIAL_CHANNELS = 3
_TRIAL_ROWS = 2000
_WINDOWS_AND_COORDINATES = ((1, 1), (2, 2), (3, 3), (4, 3), (4, 4))


@dataclass(frozen=True)
class Shape:
    """A polynomial in the leading principal components of the latest `window` delays."""

    window: int
    coordinates: int
    degree: int


def own_columns(past: Array, shape: Shape) -> Array:
    """Return all delayed values, then the polynomial's terms, lowest degree first."""
    latest = past[: shape.window]
    axes = whitening(latest @ latest.T / past.shape[1])[: shape.coordinates]
    bounded = np.clip(axes @ latest, -_BOUND, _BOUND) / 2
    columns = np.empty((len(past) + math.comb(shape.coordinates + shape.degree, shape.degree), past.shape[1]))
    columns[: len(past)] = past
    columns[len(past)] = 1.0
    # The terms of the last degree that start with coordinate k or a later one begin at starts[k].
    starts, filled = [len(past)] * shape.coordinates, len(past) + 1
    for _ in range(shape.degree):
        end = filled
        for k, coordinate in enumerate(bounded):
            lower = columns[starts[k] : end]
            starts[k] = filled
            np.multiply(lower, coordinate, out=columns[filled : filled + len(lower)])
            filled += len(lower)
    return columns


def orthonormalising(columns: Array) -> Array:
    """Return the lower triangular matrix that makes each column orthonormal to those before it."""
    gram = columns @ columns.T
    # The polynomial's linear terms repeat the delayed values, unless the bound was reached.
    gram[np.diag_indices_from(gram)] += 1e-11 * gram.diagonal() + 1e-11
    return np.linalg.inv(np.linalg.cholesky(gram))


def choose_shape(rows: Rows, degree: int | None = None) -> Shape:
    """Return the shape with the least Bayesian information criterion on a few channels."""
    every = math.ceil(rows.count / _TRIAL_ROWS)
    delays = rows.past.shape[1]
    most_terms = min(_MOST_TERMS, rows.count // _ROWS_PER_TERM)
    costs: dict[Shape, float] = {}
    for channel in spread(len(rows.past), _TRIAL_CHANNELS):
        past, future = rows.past[channel, :, ::every].copy(), rows.future[channel, 0, ::every]
        for window, coordinates in _WINDOWS_AND_COORDINATES:
            terms = {
                power: math.comb(coordinates + power, power)
                for power in ([degree] if degree else range(1, HIGHEST_DEGREE + 1))
            }
            terms = {power: n for power, n in terms.items() if n <= most_terms or window == power == 1}
            if window > delays or not terms:
                continue
            columns = own_columns(past, Shape(window, coordinates, max(terms)))
            left = future @ future - np.cumsum((orthonormalising(columns) @ (columns @ future)) ** 2)
            for power, n in terms.items():
                misfit = len(future) * math.log(max(left[delays + n - 1] / len(future), 1e-10))
                shape = Shape(window, coordinates, power)
                costs[shape] = (
                    costs.get(shape, 0.0) + misfit + (n - coordinates) * math.log(rows.count) / every
                )
    return min(costs, key=costs.__getitem__, default=Shape(1, 1, degree or 1))
