"""Predict channels from their own past and from every other channel's, with errors from blocks."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.granger.embedding import Rows, whitening
from analysis.granger.own_model import Shape, orthonormalising, own_columns
from analysis.signals import Array

# With this many rows, the errors from blocks and those of ordinary least squares weigh the same.
_EVEN_ROWS = 250


@dataclass(frozen=True)
class Route:
    """What one channel may pass on to another."""

    delays: int
    """So many of its delayed values."""
    extra: Literal["", "forecast", "forecast and square"] = ""
    """What its own past predicts for it, as when maps exchange their images, and its latest value squared."""
    modulated: bool = False
    """The input acts before the receiver's own dynamics, and so is scaled by their slope."""

    @property
    def width(self) -> int:
        return self.delays + ("forecast" in self.extra) + ("square" in self.extra)


@dataclass(frozen=True, kw_only=True)
class Fit:
    """One channel's prediction at each horizon. Its own entry among the sources is zero."""

    coefficients: Array
    """Horizons x sources x columns of the route."""
    precisions: Array
    """Horizons x sources x columns x columns: the inverse covariance of each source's coefficients."""
    residuals: Array
    """Horizons x instants."""
    unique: Array
    """For each source, the variance of its main column that no other channel accounts for."""


class Regression:
    def __init__(self, rows: Rows, shape: Shape, route: Route) -> None:
        self.rows, self.shape, self.route = rows, shape, route
        sources = rows.past[:, : route.delays]
        if route.extra:
            sources = np.concatenate([sources, [self._extras(k) for k in range(len(sources))]], axis=1)
        # One whitening serves all channels, so that equal links have equal coefficients.
        covariance = (sources @ sources.transpose(0, 2, 1)).mean(axis=0) / rows.count
        self._sources = (whitening(covariance) @ sources).reshape(-1, rows.count)
        self._gram = self._sources @ self._sources.T

    def _forecast(self, channel: int) -> tuple[Array, Array]:
        """Return a channel's own columns and the weights that predict its nearest future from them."""
        own = own_columns(self.rows.past[channel], self.shape)
        basis = orthonormalising(own)
        return own, basis @ (own @ self.rows.future[channel, 0]) @ basis

    def _extras(self, channel: int) -> Array:
        own, weights = self._forecast(channel)
        square = own[0] ** 2
        return np.array([weights @ own, square - square.mean()])[: self.route.width - self.route.delays]

    def _slope(self, channel: int) -> Array:
        """Return how a channel's forecast answers to its latest value, at each instant."""
        past = self.rows.past[channel]
        nudged = past + 1e-3 * (np.arange(len(past)) == 0)[:, None]
        own, weights = self._forecast(channel)
        slope: Array = weights @ (own_columns(nudged, self.shape) - own) / 1e-3
        return slope

    def fit(self, target: int) -> Fit:
        rows, width = self.rows, self.route.width
        channels, (blocks, length) = len(rows.past), rows.instants.shape
        own, future = own_columns(rows.past[target], self.shape), rows.future[target]
        sources, gram = self._sources, self._gram
        if self.route.modulated:
            sources = sources * self._slope(target)
            gram = sources @ sources.T
        basis = orthonormalising(own)
        shared, explained = basis @ (own @ sources.T), basis @ (own @ future.T)
        left = gram - shared.T @ shared
        # A huge penalty holds the target's own entry at zero, and a tiny one keeps copies apart.
        mine = np.arange(channels * width) // width == target
        left[np.diag_indices_from(left)] += rows.count * np.where(mine, 1e12, 1e-9)
        inverse = np.linalg.inv(left)
        weights = inverse @ (sources @ future.T - shared.T @ explained)
        residuals = future - weights.T @ sources - (explained - shared @ weights).T @ basis @ own

        by_block = residuals.reshape(-1, blocks, length).transpose(1, 0, 2)

        def block_sums(columns: Array) -> Array:
            return by_block @ columns.reshape(-1, blocks, length).transpose(1, 2, 0)

        pulls = block_sums(sources).reshape(-1, len(sources))
        pulls -= block_sums(own).reshape(-1, len(own)) @ (basis.T @ shared)
        pulls = (pulls @ inverse).reshape(blocks, -1, channels, width).transpose(1, 2, 3, 0)
        each = np.einsum("jajb->jab", inverse.reshape(channels, width, channels, width))
        variance = np.maximum(np.mean(residuals**2, axis=1), 1e-12)
        trust = rows.count / (rows.count + _EVEN_ROWS)
        covariances = (
            trust * pulls @ pulls.swapaxes(2, 3) + (1 - trust) * variance[:, None, None, None] * each
        )
        covariances *= rows.count / (rows.count - len(own) - len(sources) + width)
        precisions = np.linalg.inv(covariances)
        coefficients = weights.T.reshape(-1, channels, width)
        precisions[:, target] = coefficients[:, target] = 0.0
        return Fit(
            coefficients=coefficients,
            precisions=precisions,
            residuals=residuals,
            unique=np.linalg.inv(each)[:, 0, 0] / rows.count,
        )
