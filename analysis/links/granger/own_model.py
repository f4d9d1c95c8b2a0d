"""The polynomial that predicts a channel from its own past, and the choice of its degree."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import chain, combinations_with_replacement

import numpy as np

from analysis.fitting import algebra
from analysis.links.granger.columns import RIDGE, Columns, cholesky, combine, products, whitening
from analysis.links.granger.embedding import Rows, spread
from analysis.links.granger.options import HIGHEST_DEGREE
from analysis.signals.sampling import Array

_BOUND = 5.0
"""Standard deviations at which a coordinate is held, so that a glitch is not raised to a high power."""
_MOST_TERMS, _ROWS_PER_TERM = 90, 10
"""The first bounds the time, and allows degree 6 in three coordinates. The second is against overfitting."""
_TRIAL_CHANNELS, _TRIAL_ROWS = 3, 1500
"""The polynomial is chosen on so few, since about 30 are compared at every spacing."""
_WINDOWS_AND_COORDINATES = ((1, 1), (2, 2), (3, 3), (4, 3), (4, 4))
"""States of one to four dimensions. Three components of four delays average out some of the noise."""


@dataclass(frozen=True)
class Polynomial:
    """A polynomial in the leading principal components of the latest `window` delays."""

    window: int
    coordinates: int
    degree: int


class OwnModel:
    """The columns that stand for one channel's own past."""

    def __init__(self, past: Columns, form: Polynomial, extra: Columns | None = None) -> None:
        self._delays, self._form = len(past), form
        latest = past[: form.window]
        self._axes = whitening(products(latest, latest) / past.shape[1])[: form.coordinates] / 2
        self._terms = _terms(form.coordinates, form.degree)
        end = len(past) + len(self._terms)
        self.columns = np.empty((end + (0 if extra is None else len(extra)), past.shape[1]), np.float32)
        """The delayed values, the polynomial's terms by rising degree, then any `extra` columns."""
        self.columns[: len(past)], self.columns[end:] = past, 0 if extra is None else extra
        self._polynomial = self.columns[len(past) : end]
        self._polynomial[0] = 1.0
        coordinates = np.clip(combine(self._axes, latest), -_BOUND / 2, _BOUND / 2)
        for term, row in list(self._terms.items())[1:]:
            np.multiply(
                self._polynomial[self._terms[term[:-1]]], coordinates[term[-1]], out=self._polynomial[row]
            )
        gram = products(self.columns, self.columns)
        self.basis = algebra.inverse(cholesky(gram, gram.diagonal()))
        """The lower triangular matrix that makes each column orthonormal to those before it."""

    def weights(self, series: Columns) -> Array:
        """Return the weights of the columns that fit each of the `series` best."""
        return products(series, self.columns) @ self.basis.T @ self.basis

    def slopes(self, weights: Array) -> Columns:
        """Return the derivative of the weighted columns by each delayed value, at each instant."""
        derived = np.zeros((self._form.coordinates, len(self._terms)))
        for term, row in self._terms.items():
            for k, coordinate in enumerate(term):
                derived[coordinate, self._terms[term[:k] + term[k + 1 :]]] += weights[self._delays + row]
        by_coordinate = combine(derived, self._polynomial)
        by_coordinate[np.abs(self._polynomial[1 : 1 + len(derived)]) == _BOUND / 2] = 0.0
        slopes = np.repeat(weights[: self._delays, None].astype(np.float32), self.columns.shape[1], axis=1)
        slopes[: self._form.window] += combine(self._axes.T, by_coordinate)
        return slopes


@cache
def _terms(coordinates: int, degree: int) -> dict[tuple[int, ...], int]:
    """Number the polynomial's terms, each of which is the tuple of its factors."""
    terms = (combinations_with_replacement(range(coordinates), power) for power in range(degree + 1))
    return {term: row for row, term in enumerate(chain.from_iterable(terms))}


def choose_polynomial(rows: Rows, degree: int | None = None) -> Polynomial:
    """Return the polynomial with the least Bayesian information criterion on a few channels."""
    every = math.ceil(rows.count / _TRIAL_ROWS)
    delays = rows.past.shape[1]
    most_terms = min(_MOST_TERMS, rows.count // _ROWS_PER_TERM)
    costs: dict[Polynomial, float] = {}
    for channel in spread(len(rows.past), _TRIAL_CHANNELS):
        past, future = rows.past[channel, :, ::every].copy(), rows.future[channel, :1, ::every].copy()
        for window, coordinates in _WINDOWS_AND_COORDINATES:
            terms = {
                power: math.comb(coordinates + power, power)
                for power in ([degree] if degree else range(1, HIGHEST_DEGREE + 1))
            }
            terms = {power: n for power, n in terms.items() if n <= most_terms or window == power == 1}
            if window > delays or not terms:
                continue
            own = OwnModel(past, Polynomial(window, coordinates, max(terms)))
            explained = np.cumsum((products(future, own.columns) @ own.basis.T) ** 2)
            left = (products(future, future)[0] - explained) / future.size
            for power, n in terms.items():
                misfit = future.size * math.log(max(left[delays + n - 1], RIDGE))
                form = Polynomial(window, coordinates, power)
                costs[form] = costs.get(form, 0.0) + misfit + (n - coordinates) * math.log(rows.count) / every
    return min(costs, key=costs.__getitem__, default=Polynomial(1, 1, degree or 1))
