"""The method `var`: linear Granger causality in a vector autoregression."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.fitting.algebra import inverse
from analysis.links.baselines.options import BaselineOptions
from analysis.links.results import Inference, too_few_samples
from analysis.models.wiring import links_of
from analysis.signals.joins import elapsed
from analysis.signals.sampling import Array, Progress, Signals

_HIGHEST_ORDER = 10
_ROWS_PER_COLUMN = 3
_MOST_COLUMNS = 2048
_ROWS_AT_ONCE = 4096


def infer(signals: Signals, options: BaselineOptions, progress: Progress) -> Inference:
    samples, channels = signals.x.shape
    x = signals.x if signals.inputs is None else np.hstack([signals.x, signals.inputs])
    x, count = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-300), x.shape[1]
    before = elapsed(np.arange(samples), signals.joins)
    orders = [
        order
        for order in range(1, min(_HIGHEST_ORDER, _MOST_COLUMNS // count) + 1)
        if np.count_nonzero(before >= order) >= _ROWS_PER_COLUMN * order * count
    ]
    if not orders:
        return too_few_samples("var", samples, channels)
    now = np.flatnonzero(before >= orders[-1])
    gram = _lagged_gram(x, now, orders[-1], progress)

    def fit(order: int) -> tuple[Array, Array, Array]:
        past = slice(count, count * (order + 1))
        inverted = inverse(gram[past, past])
        weights = inverted @ gram[past, :channels]
        return weights, inverted, gram[:channels, :channels] - gram[:channels, past] @ weights

    cost = channels * count * np.log(len(now))
    order = min(orders, key=lambda order: len(now) * np.linalg.slogdet(fit(order)[2])[1] + order * cost)
    weights, inverted, squares = fit(order)
    freedom = len(now) - order * count - 1
    by_source = weights.reshape(order, count, channels)[:, :channels]
    precisions = np.linalg.inv(np.einsum("ajbj->jab", inverted.reshape(2 * (order, count))))[:channels]
    gains = np.einsum("aji,jab,bji->ij", by_source, precisions, by_source) * (1 - np.eye(channels))
    f = gains / order / (np.maximum(squares.diagonal(), 1e-12)[:, None] / freedom)
    threshold = float(special.fdtri(order, freedom, 1 - options.alpha / (channels * (channels - 1))))
    return Inference(
        method="var",
        verdict="ok",
        scores=f,
        threshold=threshold,
        links=links_of(f > threshold),
        directed_links=[(source, target) for target, source in np.argwhere(f > threshold).tolist()],
        p_values=special.fdtrc(order, freedom, f),
        parameters={"order": order, "alpha": options.alpha},
    )


def _lagged_gram(x: Array, now: NDArray[np.intp], order: int, progress: Progress) -> Array:
    """Return the centred products of all channels at lags 0 to `order`, lag by lag."""
    sums = np.zeros((x.shape[1] * (order + 1) + 1,) * 2)
    for start in range(0, len(now), _ROWS_AT_ONCE):
        progress(start / len(now))
        at = now[start : start + _ROWS_AT_ONCE]
        design = np.column_stack([*(x[at - lag] for lag in range(order + 1)), np.ones(len(at))])
        sums += design.T @ design
    progress(1.0)
    gram: Array = sums[:-1, :-1] - np.outer(sums[-1, :-1], sums[-1, :-1]) / len(now)
    return gram
