"""The rate equation, for signals that hold the whole state: dx_i/dt as a sparse sum of terms in all channels.

This is the sparse identification of Brunton et al. (2016), integrated over each step by Simpson's rule. Terms
are added and dropped under the extended Bayesian information criterion (Chen and Chen 2008).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.links.granger.columns import Columns, inverted
from analysis.links.granger.embedding import Indices, Trials, spread
from analysis.signals.joins import elapsed
from analysis.signals.sampling import Array

FORMS = ("linear", "squares", "products", "cubes", "sines of differences")
_MOST_ROWS, _MOST_VALUES = 2000, 20_000_000
"""Of the library, which bounds the time and the memory."""
_ROWS_PER_TERM = 8
_MOST_TERMS = 40
_EXACT = 1e-8
"""The share of a sum of squares that single precision can resolve."""
_SIMPSON = np.array([1, 4, 1], np.float32) / 6


@dataclass(frozen=True, kw_only=True)
class RateFit:
    """Of one channel. Arrays are by source."""

    gains: Array
    """Wald's statistic of the terms that hold the source, or else of the best that might, less its luck."""
    half_gains: Array
    """The lesser of that statistic in the two halves of the rows."""
    error: float
    """Of each half of the rows as predicted from the other, in standard deviations of the signal."""
    step: float
    """The root mean square of the steps themselves, likewise."""


class RateLibrary:
    def __init__(self, x: Array, trials: Trials, inputs: Array | None) -> None:
        self.channels = x.shape[1]
        x = x if inputs is None else np.hstack([x, inputs])
        count = x.shape[1]
        first, second = np.triu_indices(count)
        usable = trials.instants(1, 1)
        at = (
            usable[spread(len(usable), min(_MOST_ROWS, _MOST_VALUES // len(first)))]
            if usable.size
            else usable
        )
        self.rows, self._scales = len(at), x.std(axis=0) + 1e-300
        self._steps = ((x[at] - x[at - 1]) / self._scales).T
        self._nodes = np.array([x[at - 1], _midpoints(x, at, trials), x[at]]).transpose(2, 0, 1)
        nodes = ((self._nodes - x.mean(axis=0)[:, None, None]) / self._scales[:, None, None]).astype(
            np.float32
        )
        products = [_SIMPSON @ (nodes[k] * nodes[k:]) for k in range(count)]
        self._columns = _centred(np.vstack([_SIMPSON @ nodes, _SIMPSON @ nodes**3, *products]))
        each = np.arange(count)
        self._factors = np.array(
            [[*each, *each, *first, *np.tile(each, 4)], [*each, *each, *second, *np.tile(each, 4)]]
        )

    def fit(self, target: int) -> RateFit:
        # Only signals that are phases, in radians, have a use for these.
        angles = np.fmod(self._nodes - self._nodes[target], 2 * np.pi).astype(np.float32)
        waves = [_SIMPSON @ wave(harmonic * angles) for harmonic in (1, 2) for wave in (np.sin, np.cos)]
        columns = np.vstack([self._columns, _centred(np.vstack(waves))])
        steps = self._steps[target] - self._steps[target].mean()
        chosen, hopes = _stepwise(columns, steps)
        holds = (self._factors[:, :, None] == np.arange(self.channels)).any(axis=0)
        design = np.vstack([columns[chosen], np.full(self.rows, self.rows**-0.5)]).astype(float)
        groups = np.vstack([holds[chosen], np.zeros(self.channels, bool)]).T
        halves = np.array_split(np.arange(self.rows), 2)
        fits = [_least_squares(design[:, half], steps[half], groups) for half in halves]
        missed = [
            steps[half] - weights @ design[:, half]
            for half, (weights, _) in zip(halves[::-1], fits, strict=True)
        ]
        luck = 2 * np.log(holds.sum(axis=0))
        unchosen = np.maximum(np.where(holds, hopes[:, None], 0).max(axis=0) - luck, 0)
        return RateFit(
            gains=np.where(groups.any(axis=1), _least_squares(design, steps, groups)[1], unchosen),
            half_gains=np.minimum(fits[0][1], fits[1][1]),
            error=float(np.sqrt(np.mean(np.concatenate(missed) ** 2))),
            step=float(np.sqrt(np.mean(self._steps[target] ** 2))),
        )


def _midpoints(x: Array, at: Indices, trials: Trials) -> Array:
    """Interpolate by a cubic, or at the ends of a trial by a parabola."""
    bends = (
        x[np.clip([at - 2, at - 1], 0, None)]
        - 2 * x[[at - 1, at]]
        + x[np.clip([at, at + 1], None, len(x) - 1)]
    )
    known = np.array([elapsed(at, trials.edges) > 1, ~np.isin(at + 1, trials.edges)])[..., None]
    bend = (bends * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    midpoints: Array = (x[at - 1] + x[at]) / 2 - bend / 8
    return midpoints


def _centred(columns: Columns) -> Columns:
    columns -= columns.mean(axis=1, keepdims=True)
    columns /= np.linalg.norm(columns, axis=1, keepdims=True) + 1e-6
    return columns


def _stepwise(columns: Columns, steps: Array) -> tuple[list[int], Array]:
    """Return the columns chosen, and Wald's statistic for adding each of the others."""
    rows = len(steps)
    cost = math.log(rows) + 2 * math.log(len(columns))
    most = min(_MOST_TERMS, rows // _ROWS_PER_TERM)
    floor = _EXACT * steps @ steps + 1e-300
    overlaps: dict[int, Columns] = {}
    chosen: list[int] = []
    seen: set[frozenset[int]] = set()
    while True:
        design = columns[chosen].astype(float)
        inverse = inverted(design @ design.T + _EXACT * np.eye(len(chosen)))
        weights = inverse @ (design @ steps)
        left = steps - weights @ design
        squares = left @ left + floor
        shared = np.reshape([overlaps[k] for k in chosen], (len(chosen), len(columns)))
        novel = np.maximum(1 - np.einsum("ak,ak->k", shared, inverse @ shared), 1e-4)
        hopes = (columns @ left.astype(np.float32)) ** 2 / novel / squares
        losses = weights**2 / inverse.diagonal() / squares
        if frozenset(chosen) in seen:
            return chosen, rows * hopes
        seen.add(frozenset(chosen))
        best = int(hopes.argmax())
        if chosen and rows * math.log1p(losses.min()) < cost:
            del chosen[losses.argmin()]
        elif len(chosen) < most and hopes[best] > -math.expm1(-cost / rows):
            chosen.append(best)
            overlaps[best] = columns @ columns[best]


def _least_squares(design: Array, steps: Array, groups: NDArray[np.bool_]) -> tuple[Array, Array]:
    """Return the weights, and Wald's statistic of each group of columns."""
    inverse = inverted(design @ design.T + _EXACT * np.eye(len(design)))
    weights = inverse @ (design @ steps)
    squares = np.sum((steps - weights @ design) ** 2) + _EXACT * steps @ steps + 1e-300
    losses = [weights[g] @ np.linalg.solve(inverse[np.ix_(g, g)], weights[g]) for g in groups]
    return weights, np.array(losses) / squares * (len(steps) - len(design))
