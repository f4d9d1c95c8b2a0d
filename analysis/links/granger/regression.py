"""Least squares for one channel on its own past and every other's, with standard errors from blocks."""

from dataclasses import dataclass

import numpy as np

from analysis.fitting import algebra
from analysis.links.granger.columns import RIDGE, Columns, cholesky, combine, products, whitening
from analysis.links.granger.embedding import Rows
from analysis.links.granger.own_model import OwnModel, Polynomial
from analysis.signals.sampling import Array

_EVEN_ROWS = 250
"""With this many rows, errors from blocks, which need many, weigh as much as ordinary ones."""
_LONG_BLOCKS = 6
"""Beats between oscillators outlast a block, so the scatter over this many is measured too."""


@dataclass(frozen=True)
class Coupling:
    """The columns through which one channel's recent past may act on another."""

    delays: int
    """So many of its delayed values."""
    image: bool = False
    """What its own past predicts for it, as when maps exchange f(x)."""
    square: bool = False
    """The square of its latest value."""
    inside: bool = False
    """The input acts inside the receiver's map, and so is scaled by that map's slope."""

    @property
    def width(self) -> int:
        return self.delays + self.image + self.square

    def __str__(self) -> str:
        parts = {"delayed values": self.delays, "image": self.image, "square": self.square}
        return ", ".join(name for name, used in parts.items() if used) + " inside the map" * self.inside


class Sources:
    """The columns of every channel's recent past."""

    def __init__(self, rows: Rows, form: Polynomial, coupling: Coupling) -> None:
        self.rows, self.form, self.coupling = rows, form, coupling
        blocks = np.empty((len(rows.past), coupling.width, rows.count), np.float32)
        blocks[:, : coupling.delays] = rows.past[:, : coupling.delays]
        for block, past, future in zip(blocks, rows.past, rows.future[:, :1], strict=True):
            if coupling.image:
                own = OwnModel(past, form)
                block[coupling.delays] = combine(own.weights(future)[0], own.columns)
            if coupling.square:
                block[-1] = past[0] ** 2 - np.mean(past[0] ** 2)
        # One whitening serves all channels, so that equal links have equal coefficients.
        covariance = np.mean([products(block, block) for block in blocks], axis=0) / rows.count
        self.whitening = whitening(covariance)
        self.columns = combine(self.whitening, blocks).reshape(-1, rows.count)
        self.gram = products(self.columns, self.columns)

    def unique(self) -> Array:
        """Return the standard deviation of each channel's main column, given all other channels' columns."""
        inverse = algebra.inverse(self.gram / self.rows.count + RIDGE * np.eye(len(self.gram)))
        each = np.einsum("jajb->jab", inverse.reshape(2 * (len(self.rows.past), self.coupling.width)))
        return np.sqrt(np.abs(algebra.inverse(each)[:, 0, 0]))


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Least squares for several series at once, which are the first axis of each array."""

    coefficients: Array
    """Series x sources x columns of the coupling. The target's own entry is zero."""
    own_weights: Array
    own_residuals: Columns
    """What the target's own columns alone would leave."""
    residuals: Columns


class Regression:
    """The design of one target: its own columns, and the sources with those taken out."""

    def __init__(
        self, sources: Sources, target: int, extra: Columns | None = None, past: Columns | None = None
    ) -> None:
        """`extra` columns join the target's own, and `past` stands in for its delayed values."""
        rows = sources.rows
        extra = rows.inputs if extra is None else np.vstack([rows.inputs, extra])
        self.own = own = OwnModel(rows.past[target] if past is None else past, sources.form, extra)
        self._blocks = rows.instants.shape
        self._layout = (len(rows.past), sources.coupling.width)
        self._sources, gram = sources.columns, sources.gram
        if sources.coupling.inside:
            self._sources = self._sources * own.slopes(own.weights(rows.future[target, :1])[0])[0]
            gram = products(self._sources, self._sources)
        self._shared = own.basis @ products(own.columns, self._sources)
        left = gram - self._shared.T @ self._shared
        # A huge ridge holds the target's own entry at zero.
        mine = np.arange(len(left)) // sources.coupling.width == target
        factor = cholesky(left, np.where(mine, 1e25, gram.diagonal()))
        self._inverse = algebra.inverse(factor @ factor.T)
        self.freedom = max(1, rows.count - len(own.columns) - int((~mine).sum()))

    def fit(self, series: Columns) -> Fit:
        # The own past explains nearly everything. Taking that out first keeps rounding away from the rest.
        first = self.own.weights(series)
        series = series - combine(first, self.own.columns)
        explained = products(series, self.own.columns) @ self.own.basis.T
        weights = (products(series, self._sources) - explained @ self._shared) @ self._inverse
        own_weights = (explained - weights @ self._shared.T) @ self.own.basis
        return Fit(
            coefficients=weights.reshape(-1, *self._layout),
            own_weights=first + own_weights,
            own_residuals=series,
            residuals=series - combine(weights, self._sources) - combine(own_weights, self.own.columns),
        )

    def pulls(self, residuals: Columns) -> Array:
        """Return how far each block of rows moves the coefficients: sources x columns x blocks."""
        own = block_sums(self.own.columns, residuals, self._blocks) @ self.own.basis.T @ self._shared
        pulls: Array = (block_sums(self._sources, residuals, self._blocks) - own) @ self._inverse
        return pulls.T.reshape(*self._layout, -1)

    def covariances(self, residuals: Columns, pulls: Array) -> Array:
        """Return the covariance of each source's coefficients."""
        ordinary = np.einsum("jajb->jab", self._inverse.reshape(2 * self._layout)) * variance(residuals)
        return sandwich(pulls, ordinary, len(residuals)) * len(residuals) / self.freedom


def variance(residuals: Columns) -> float:
    """Never zero, so that an exact fit can be divided by."""
    return float(residuals.var()) + 1e-12


def block_sums(columns: Columns, residuals: Columns, blocks: tuple[int, ...]) -> Columns:
    """Return the products of the columns with the residuals, as blocks x columns."""
    return (columns.reshape(-1, *blocks).transpose(1, 0, 2) @ residuals.reshape(*blocks, 1))[..., 0]


def sandwich(pulls: Array, ordinary: Array, rows: int) -> Array:
    """Return covariances that hold for correlated residuals (Newey and West 1987), from `pulls` by block."""
    # A change between the halves is left to a check of its own, and does not hide in the errors.
    halves = _halves(pulls)
    pulls = pulls - drift(pulls)[..., None] * halves / len(halves)
    lags = np.abs(np.subtract.outer(*2 * [np.arange(len(halves))]))
    scatter = _greater(pulls @ pulls.mT, pulls @ np.maximum(1 - lags / _LONG_BLOCKS, 0) @ pulls.mT)
    trust = rows / (rows + _EVEN_ROWS)
    # Rare events that happen never to coincide do not scatter at all.
    return _greater(trust * scatter + (1 - trust) * ordinary, ordinary / 2)


def _greater(first: Array, second: Array) -> Array:
    """Return a covariance that is in no direction less than either."""
    excess, axes = np.linalg.eigh(second - first)
    greater: Array = first + (axes * np.maximum(excess, 0)[..., None, :]) @ axes.mT
    return greater


def drift(pulls: Array) -> Array:
    """Return half the change of the coefficients from the first half of the rows to the second."""
    return pulls @ _halves(pulls)


def _halves(pulls: Array) -> Array:
    return np.asarray(np.sign(np.linspace(-1, 1, pulls.shape[-1])))


def chi_squares(coefficients: Array, precisions: Array) -> Array:
    """Return Wald's statistic of each block of coefficients."""
    statistics: Array = np.einsum("...a,...ab,...b->...", coefficients, precisions, coefficients)
    return statistics


def as_deviations(chi_square: Array, freedom: Array | int) -> Array:
    """Return how many standard deviations of a normal variable are as unlikely, by Chernoff's bound."""
    ratio = np.maximum(chi_square / freedom, 1.0)
    deviations: Array = np.sqrt(freedom * (ratio - 1 - np.log(ratio)))
    return deviations
