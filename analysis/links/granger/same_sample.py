"""Effects within one sample, which show as partial correlations between the channels' innovations."""

import numpy as np

from analysis.fitting import algebra
from analysis.fitting.correlations import partial_correlations
from analysis.links.granger.columns import Columns, combine
from analysis.links.granger.regression import sandwich
from analysis.signals.sampling import Array

_NEIGHBOUR = 3.0
"""Standard errors from which a channel is conditioned on. To take all would waste a short recording."""


def direct_correlations(correlations: Array, rows: int) -> Array:
    """Return each pair's correlation given the neighbours of its ends (Meinshausen and Bühlmann 2006)."""
    given = np.array([_given_neighbours(correlations, target, rows) for target in range(len(correlations))])
    # Two channels that drive a third are correlated given that third, though they are not otherwise.
    direct: Array = np.clip((given + given.T) / 2, np.minimum(correlations, 0), np.maximum(correlations, 0))
    return direct


def _given_neighbours(correlations: Array, target: int, rows: int) -> Array:
    left, chosen = correlations.copy(), [target]
    while True:
        partial: Array = left[target] / np.sqrt(np.maximum(left[target, target] * left.diagonal(), 1e-12))
        partial[chosen] = 0
        best = int(np.abs(partial).argmax())
        if abs(partial[best]) * np.sqrt(rows) < _NEIGHBOUR:
            partial[chosen] = partial_correlations(correlations[np.ix_(chosen, chosen)])[0]
            return partial
        chosen.append(best)
        left -= np.outer(left[best], left[best] / left[best, best])


def correlation_errors(innovations: Columns, correlations: Array, blocks: tuple[int, ...]) -> Array:
    """Return the standard errors of the partial correlations, from their scatter between blocks."""
    channels, rows = innovations.shape
    precision = algebra.inverse(correlations + 1e-9 * np.eye(channels))
    left = combine(precision / (innovations.std(axis=1) + 1e-6), innovations)
    left = (left / (left.std(axis=1, keepdims=True) + 1e-6)).reshape(channels, *blocks).transpose(1, 0, 2)
    sums = (left @ left.mT).transpose(1, 2, 0)[:, :, None].astype(float)
    pulls = (sums - sums.mean(axis=-1, keepdims=True)) / rows
    return np.sqrt(sandwich(pulls, np.array(1 / rows), rows)[..., 0, 0])
