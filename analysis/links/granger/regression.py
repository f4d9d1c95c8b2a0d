"""Predict channels from their own past and from every other channel's, with errors from blocks."""

from dataclasses import dataclass

import numpy as np

from analysis.links.granger.columns import RIDGE, Columns, cholesky, combine, inverted, products, whitening
from analysis.links.granger.embedding import Rows
from analysis.links.granger.own_model import OwnModel, Shape
from analysis.signals.sampling import Array

# With this many rows, the errors from blocks and those of ordinary least squares weigh the same.
_EVEN_ROWS = 250
_LONG_BLOCKS = 6


@dataclass(frozen=True)
class Route:
    """What one channel may pass on to another."""

    delays: int
    """So many of its delayed values."""
    forecast: bool = False
    """What its own past predicts for it, as when maps exchange their images."""
    squares: int = 0
    """So many of the three products of its latest two values, for links that ignore its sign."""
    modulated: bool = False
    """The input acts before the receiver's own dynamics, and so is scaled by their slope."""

    @property
    def width(self) -> int:
        return self.delays + self.forecast + self.squares

    def __str__(self) -> str:
        parts = {"delays": self.delays, "forecast": self.forecast, "squares": self.squares}
        return "modulated " * self.modulated + ", ".join(name for name, used in parts.items() if used)


class Sources:
    """The columns through which every channel may act on the others."""

    def __init__(self, rows: Rows, shape: Shape, route: Route) -> None:
        self.rows, self.shape, self.route = rows, shape, route
        blocks = np.empty((len(rows.past), route.width, rows.count), np.float32)
        blocks[:, : route.delays] = rows.past[:, : route.delays]
        for block, past, future in zip(blocks, rows.past, rows.future[:, :1], strict=True):
            if route.forecast:
                own = OwnModel(past, shape)
                block[route.delays] = combine(own.weights(future)[0], own.columns)
            for square, (a, b) in zip(
                block[route.delays + route.forecast :], ((0, 0), (0, 1), (1, 1)), strict=False
            ):
                square[:] = past[a] * past[b]
                square -= square.mean()
        # One whitening serves all channels, so that equal links have equal coefficients.
        covariance = np.mean([products(block, block) for block in blocks], axis=0) / rows.count
        self.columns = combine(whitening(covariance), blocks).reshape(-1, rows.count)
        self.gram = products(self.columns, self.columns)

    def unique(self) -> Array:
        """Return the standard deviation of each channel's main column, given all other channels' columns."""
        inverse = np.linalg.inv(self.gram / self.rows.count + RIDGE * np.eye(len(self.gram)))
        each = np.einsum("jajb->jab", inverse.reshape(2 * (len(self.rows.past), self.route.width)))
        return np.sqrt(np.abs(np.linalg.inv(each)[:, 0, 0]))


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Least squares for several series at once, which are the first axis of each array."""

    coefficients: Array
    """Series x sources x columns of the route. The target's own entry is zero."""
    own_weights: Array
    residuals: Columns


class Regression:
    """The design of one target: its own columns, and the sources with those taken out."""

    def __init__(
        self, sources: Sources, target: int, extra: Columns | None = None, past: Columns | None = None
    ) -> None:
        """`extra` columns join the target's own, and `past` stands in for its delayed values."""
        rows = sources.rows
        self.own = own = OwnModel(rows.past[target] if past is None else past, sources.shape, extra)
        self._blocks = rows.instants.shape
        self._layout = (len(rows.past), sources.route.width)
        self._sources, gram = sources.columns, sources.gram
        if sources.route.modulated:
            self._sources = self._sources * own.slopes(own.weights(rows.future[target, :1])[0])[0]
            gram = products(self._sources, self._sources)
        self._shared = own.basis @ products(own.columns, self._sources)
        left = gram - self._shared.T @ self._shared
        # A huge ridge holds the target's own entry at zero.
        mine = np.arange(len(left)) // sources.route.width == target
        factor = cholesky(left, np.where(mine, 1e25, gram.diagonal()))
        self.inverse = inverted(factor @ factor.T)
        self.freedom = rows.count - len(own.columns) - int((~mine).sum())

    def fit(self, series: Columns) -> Fit:
        # The own past explains nearly everything. Taking that out first keeps rounding away from the rest.
        first = self.own.weights(series)
        series = series - combine(first, self.own.columns)
        explained = products(series, self.own.columns) @ self.own.basis.T
        weights = (products(series, self._sources) - explained @ self._shared) @ self.inverse
        own_weights = (explained - weights @ self._shared.T) @ self.own.basis
        return Fit(
            coefficients=weights.reshape(-1, *self._layout),
            own_weights=first + own_weights,
            residuals=series - combine(weights, self._sources) - combine(own_weights, self.own.columns),
        )

    def covariances(self, residuals: Columns) -> Array:
        """Return the covariance of each source's coefficients, from their scatter between blocks of rows."""
        by_block = residuals.reshape(*self._blocks, 1)

        def block_sums(columns: Columns) -> Columns:
            return (columns.reshape(-1, *self._blocks).transpose(1, 0, 2) @ by_block)[..., 0]

        pulls = block_sums(self._sources) - block_sums(self.own.columns) @ self.own.basis.T @ self._shared
        pulls = (pulls @ self.inverse).T.reshape(*self._layout, -1)
        scatter = pulls @ pulls.transpose(0, 2, 1)
        # Slow beats between channels outlast a block. Wherever longer blocks scatter more, they count.
        lags = np.abs(np.subtract.outer(*2 * [np.arange(pulls.shape[-1])]))
        slow = pulls @ np.maximum(1 - lags / _LONG_BLOCKS, 0) @ pulls.transpose(0, 2, 1)
        excess, axes = np.linalg.eigh(slow - scatter)
        scatter += (axes * np.maximum(excess, 0)[:, None]) @ axes.transpose(0, 2, 1)
        ordinary = np.einsum("jajb->jab", self.inverse.reshape(2 * self._layout))
        trust = len(residuals) / (len(residuals) + _EVEN_ROWS)
        mixed = trust * scatter + (1 - trust) * (float(residuals.var()) + 1e-12) * ordinary
        covariances: Array = mixed * len(residuals) / self.freedom
        return covariances


def chi_squares(coefficients: Array, precisions: Array) -> Array:
    """Return Wald's statistic of each source's block of coefficients."""
    statistics: Array = np.einsum("...a,...ab,...b->...", coefficients, precisions, coefficients)
    return statistics


def as_deviations(chi_square: Array, freedom: int) -> Array:
    """Return how many standard deviations of a normal variable are as unlikely, by Chernoff's bound."""
    ratio = np.maximum(chi_square / freedom, 1.0)
    deviations: Array = np.sqrt(freedom * (ratio - 1 - np.log(ratio)))
    return deviations
