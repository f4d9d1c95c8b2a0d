"""Terms beyond a source's recent past: long lags, squares and products, and the search for them.

There are too many to fit at once. As in sure independence screening (Fan and Lv 2008), only those that
correlate with a channel's residuals are fitted.
"""

from dataclasses import dataclass

import numpy as np

from analysis.fitting import algebra
from analysis.links.granger.columns import RIDGE, Columns, products
from analysis.links.granger.embedding import Rows
from analysis.links.granger.regression import as_deviations
from analysis.signals.joins import elapsed
from analysis.signals.sampling import Array

LAGS = 128
"""Lags tried, in steps of a spacing, or an eighth of the time scale: six cycles of an oscillator or more."""
_WINDOW = 3
"""A term spans this many successive lags, since a hidden state spreads an input over several samples."""
_MOST_TERMS = 4
"""Added to one channel's model in one search."""
_MOST_FACTORS = 64
"""Products take the latest two values of each channel while there are no more than this, else only one."""


@dataclass(frozen=True)
class Delayed:
    """A source's values, and perhaps their squares, at a few successive lags."""

    source: int
    lag: int
    """The first, in samples before the row's instant."""
    step: int
    squared: bool

    @property
    def sources(self) -> tuple[int, ...]:
        return (self.source,)

    @property
    def lags(self) -> list[int]:
        """Of each column."""
        return [self.lag + k * self.step for k in range(_WINDOW)] * (1 + self.squared)

    def columns(self, rows: Rows) -> Columns:
        ends = rows.instants.ravel() - np.array(self.lags[:_WINDOW])[:, None]
        values = rows.trials.means(ends, self.step, self.source)
        # The square is about an unknown centre, so it comes with the values themselves.
        return np.vstack([values, values**2]) if self.squared else values


@dataclass(frozen=True)
class Product:
    """The product of two channels' delayed values. One of them may be the target."""

    sources: tuple[int, ...]
    delays: tuple[int, ...]
    step: int

    @property
    def lags(self) -> list[int]:
        return [self.step * max(self.delays)]

    def columns(self, rows: Rows) -> Columns:
        columns: Columns = rows.past[self.sources, self.delays].prod(axis=0, keepdims=True)
        return columns


Term = Delayed | Product


@dataclass(frozen=True)
class Library:
    step: int
    """Between the lags tried, in samples."""
    lags: int

    @property
    def longest_lag(self) -> int:
        return self.step * self.lags

    def candidates(self, rows: Rows, residuals: Columns, least: Array) -> list[list[Term]]:
        """Return for each target the terms that reach `least` standard errors, given by target and source."""
        residuals = residuals / (residuals.std(axis=1, keepdims=True) + 1e-12)
        found: list[list[tuple[float, Term]]] = [[] for _ in residuals]
        if self.lags >= _WINDOW:
            deviations = self._lag_scan(rows, residuals)
            for target, source in np.argwhere(deviations.max(axis=(2, 3)) > least).tolist():
                own = deviations[target, source]
                squared = bool(own[1].max() > least[target, source])
                term = Delayed(source, self.step * int(own.max(axis=0).argmax()), self.step, squared)
                found[target].append((own.max(), term))
        for target, residual in enumerate(residuals):
            found[target] += _products(rows, residual, least[target])
        return [[term for _, term in sorted(own, key=lambda t: -t[0])[:_MOST_TERMS]] for own in found]

    def _lag_scan(self, rows: Rows, residuals: Columns) -> Array:
        """Return the score test of each window of lags: targets x sources x (value, square) x first lag."""
        trials, instants, channels = rows.trials, rows.instants.ravel(), len(residuals)
        values = trials.means(np.arange(trials.samples + 1), self.step, slice(channels)).T
        values = np.stack([values, values**2], axis=2).reshape(len(values), -1)
        values -= values[instants].mean(axis=0)
        before = elapsed(instants, trials.edges)
        sums = np.empty((self.lags, channels, 2 * channels), np.float32)
        for k in range(self.lags):
            lagged = values.take(instants - k * self.step, axis=0, mode="clip")
            lagged[before < (k + 1) * self.step] = 0
            sums[k] = residuals @ lagged
        window = values.take(instants - self.step * np.arange(_WINDOW)[:, None], axis=0, mode="clip")
        window = np.ascontiguousarray(window.transpose(2, 0, 1))
        grams = np.array([products(own, own) for own in window]) + RIDGE * rows.count * np.eye(_WINDOW)
        roots = algebra.inverse(np.linalg.cholesky(grams)).astype(np.float32)
        windows = np.lib.stride_tricks.sliding_window_view(sums, _WINDOW, axis=0).transpose(1, 2, 0, 3)
        statistics = np.square(windows @ roots.mT).sum(axis=-1)
        return as_deviations(statistics, _WINDOW).reshape(channels, channels, 2, -1)


def _products(rows: Rows, residual: Columns, least: Array) -> list[tuple[float, Term]]:
    """Return the products that correlate with the `residual` by `least` standard errors of either factor."""
    channels = len(rows.past)
    delays = min(rows.delays, 2 if 2 * channels <= _MOST_FACTORS else 1)
    factors = rows.past[:, :delays].reshape(-1, rows.count)
    weighted = factors * residual
    deviations = np.abs(weighted @ factors.T) / np.sqrt(np.square(weighted) @ np.square(factors).T + 1e-12)
    deviations = deviations.reshape(channels, delays, channels, delays).transpose(0, 2, 1, 3)
    best = deviations.max(axis=(2, 3))
    return [
        (best[j, k], Product((j, k), divmod(int(deviations[j, k].argmax()), delays), rows.spacing))
        for j, k in np.argwhere(np.triu(best > np.minimum.outer(least, least), 1)).tolist()
    ]
