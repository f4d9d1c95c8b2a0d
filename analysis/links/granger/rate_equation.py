"""The rate equation, for signals that hold the whole state: dx_i/dt as a sparse sum of terms in all channels.

This is the sparse identification of Brunton et al. (2016), integrated over each step by Simpson's rule. Terms
are added and dropped under the extended Bayesian information criterion (Chen and Chen 2008).
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from analysis.fitting import algebra
from analysis.links.granger.columns import Columns
from analysis.links.granger.embedding import Indices, spread
from analysis.signals.joins import elapsed
from analysis.signals.sampling import Array, Signals

FORMS = ("linear", "squares", "products", "cubes", "sines of differences")
QUADRATURE = 0.06
"""The share of the strongest terms that the error of Simpson's rule can put into others, at coarse steps."""
_MOST_ROWS, _MOST_VALUES = 2000, 20_000_000
"""Of the library, which bounds the time and the memory."""
_MOST_TERMS, _ROWS_PER_TERM = 40, 8
"""Of one equation. More is not sparse, and would leave each half of the rows too little freedom."""
_EXACT = 1e-5
"""The share of a sum of squares below which a fit is taken as exact: what is left is the rule's own error."""
_ROUNDING = 1e-8
"""A ridge for columns of unit length, which are rounded to single precision."""
_SIMPSON = np.array([1, 4, 1], np.float32) / 6


@dataclass(frozen=True, kw_only=True)
class RateFit:
    """Of one channel. Arrays are by source."""

    gains: Array
    """The chi-square by which the best model with the source beats the best without it."""
    half_gains: Array
    """Wald's statistic of the source's terms, in the half of the rows where it is less."""
    contested: NDArray[np.bool_]
    """The sources that can stand in for each other."""
    locking: Array
    """The phase locking value, if the signals are phases."""
    error: float
    """Of each half of the rows as predicted from the other, in standard deviations of the signal."""
    step: float
    """The root mean square of the steps themselves, likewise."""
    unsteady: float
    """Their standard deviation, which leaves out the steady turning of a phase."""


class RateLibrary:
    """Every term, integrated over the steps between means of `spacing` samples."""

    def __init__(self, signals: Signals, edges: Indices, spacing: int) -> None:
        self.channels, self.spacing = signals.x.shape[1], spacing
        x = signals.x if signals.inputs is None else np.hstack([signals.x, signals.inputs])
        whole = [trial[: len(trial) - len(trial) % spacing] for trial in np.split(x, edges[1:-1])]
        means = [trial.reshape(-1, spacing, x.shape[1]).mean(axis=1) for trial in whole]
        x, edges = np.vstack(means), np.cumsum([0, *map(len, means)])
        count = x.shape[1]
        first, second = np.triu_indices(count)
        usable = np.flatnonzero(elapsed(np.arange(len(x)), edges))
        at = (
            usable[spread(len(usable), min(_MOST_ROWS, _MOST_VALUES // len(first)))]
            if usable.size
            else usable
        )
        self.rows, self._scales = len(at), x.std(axis=0) + 1e-300
        self._steps = ((x[at] - x[at - 1]) / self._scales).T
        self._nodes = np.array([x[at - 1], _midpoints(x, at, edges), x[at]]).transpose(2, 0, 1)
        nodes = ((self._nodes - x.mean(axis=0)[:, None, None]) / self._scales[:, None, None]).astype(
            np.float32
        )
        products = [_SIMPSON @ (nodes[k] * nodes[k:]) for k in range(count)]
        self._columns = _centred(np.vstack([_SIMPSON @ nodes, _SIMPSON @ nodes**3, *products]))
        each = np.arange(count)
        self._factors = np.array(
            [[*each, *each, *first, *np.tile(each, 4)], [*each, *each, *second, *np.tile(each, 4)]]
        )

    def fit(self, target: int, *, pilot: bool = False) -> RateFit:
        """A `pilot` fit is made for its errors alone, and does not weigh the sources that it chooses."""
        # Only signals that are phases, in radians, have a use for these.
        angles = np.fmod(self._nodes - self._nodes[target], 2 * np.pi).astype(np.float32)
        waves = [_SIMPSON @ wave(harmonic * angles) for harmonic in (1, 2) for wave in (np.sin, np.cos)]
        columns = np.vstack([self._columns, _centred(np.vstack(waves))])
        holds = (self._factors[:, :, None] == np.arange(self.channels)).any(axis=0)
        steps = self._steps[target] - self._steps[target].mean()
        search = _Stepwise(columns, steps)
        best = search.run([], np.zeros(len(columns), bool))

        design = np.vstack([columns[best.chosen], np.full(self.rows, self.rows**-0.5)]).astype(float)
        groups = np.vstack([holds[best.chosen], np.zeros(self.channels, bool)]).T
        used, wald = groups.any(axis=1), _least_squares(design, steps, groups)[1]
        luck = 2 * np.log(holds.sum(axis=0))
        gains = np.maximum(np.where(holds, best.hopes[:, None], 0).max(axis=0) - luck, 0)
        contested = np.zeros_like(used)
        for source in np.flatnonzero(used & (np.arange(self.channels) != target) & (not pilot)):
            # Other terms may stand in for a source, as when two oscillators are locked.
            other = search.run([k for k in best.chosen if not holds[k, source]], holds[:, source])
            extra = max(len(other.chosen) - len(best.chosen), 0)
            gains[source] = max(self.rows * (other.squares / best.squares - 1) + search.cost * extra, 0)
            matters = wald[source] > max(2 * search.cost, QUADRATURE**2 * wald.max())
            if matters and gains[source] < 2 * search.cost:
                contested |= holds[other.chosen].any(axis=0) & ~used
                contested[source] = True

        halves = np.array_split(np.arange(self.rows), 2)
        weights, statistics = zip(
            *(_least_squares(design[:, h], steps[h], groups) for h in halves), strict=True
        )
        missed = [
            steps[half] - fitted @ design[:, half] for half, fitted in zip(halves[::-1], weights, strict=True)
        ]
        return RateFit(
            gains=gains,
            half_gains=np.min(statistics, axis=0),
            contested=contested,
            locking=np.hypot(waves[0].mean(axis=1), waves[1].mean(axis=1))[: self.channels],
            error=float(np.sqrt(np.mean(np.concatenate(missed) ** 2))),
            step=float(np.sqrt(np.mean(self._steps[target] ** 2))),
            unsteady=float(steps.std()),
        )


def _midpoints(x: Array, at: Indices, edges: Indices) -> Array:
    """Interpolate by a cubic, or at the ends of a trial by a parabola."""
    bends = (
        x[np.clip([at - 2, at - 1], 0, None)]
        - 2 * x[[at - 1, at]]
        + x[np.clip([at, at + 1], None, len(x) - 1)]
    )
    known = np.array([elapsed(at, edges) > 1, ~np.isin(at + 1, edges)])[..., None]
    bend = (bends * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    midpoints: Array = (x[at - 1] + x[at]) / 2 - bend / 8
    return midpoints


def _centred(columns: Columns) -> Columns:
    columns -= columns.mean(axis=1, keepdims=True)
    columns /= np.linalg.norm(columns, axis=1, keepdims=True) + 1e-6
    return columns


@dataclass(frozen=True)
class _Model:
    chosen: list[int]
    squares: float
    hopes: Array
    """Wald's statistic for adding each other column."""


class _Stepwise:
    """Adds and drops columns of unit length, one at a time, for as long as the criterion improves."""

    def __init__(self, columns: Columns, steps: Array) -> None:
        self._columns, self._steps = columns, steps
        self._overlaps = cache(lambda k: columns @ columns[k])
        self.cost = math.log(len(steps)) + 2 * math.log(len(columns))
        """Of one term."""

    def run(self, chosen: list[int], banned: NDArray[np.bool_]) -> _Model:
        columns, steps, rows = self._columns, self._steps, len(self._steps)
        seen: set[frozenset[int]] = set()
        while True:
            design = columns[chosen].astype(float)
            inverse = algebra.inverse(design @ design.T + _ROUNDING * np.eye(len(chosen)))
            weights = inverse @ (design @ steps)
            left = steps - weights @ design
            squares = left @ left + _EXACT * steps @ steps + 1e-300
            shared = np.reshape([self._overlaps(k) for k in chosen], (len(chosen), len(columns)))
            novel = np.maximum(1 - np.einsum("ak,ak->k", shared, inverse @ shared), _EXACT)
            hopes = (columns @ left.astype(np.float32)) ** 2 / novel / squares * ~banned
            if frozenset(chosen) in seen:
                return _Model(chosen, squares, rows * hopes)
            seen.add(frozenset(chosen))
            losses = weights**2 / inverse.diagonal() / squares
            room = len(chosen) < min(_MOST_TERMS, rows // _ROWS_PER_TERM)
            if chosen and rows * math.log1p(losses.min()) < self.cost:
                del chosen[losses.argmin()]
            elif room and hopes.max() > -math.expm1(-self.cost / rows):
                chosen.append(int(hopes.argmax()))


def _least_squares(design: Array, steps: Array, groups: NDArray[np.bool_]) -> tuple[Array, Array]:
    """Return the weights, and Wald's statistic of each group of columns."""
    inverse = algebra.inverse(design @ design.T + _ROUNDING * np.eye(len(design)))
    weights = inverse @ (design @ steps)
    squares = np.sum((steps - weights @ design) ** 2) + _EXACT * steps @ steps + 1e-300
    losses = [weights[g] @ np.linalg.solve(inverse[np.ix_(g, g)], weights[g]) for g in groups]
    return weights, np.array(losses) / squares * (len(steps) - len(design))
