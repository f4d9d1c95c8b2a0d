"""The one rule that selects links: their posterior probability under a prior that is learnt from all pairs.

An estimate s with standard error e comes from one of two groups (Efron 2008):

    no link:  s ~ N(0, e^2 + (a p)^2)        p is the strongest indirect path between the pair
    link:     s ~ N(m, e^2 + (0.2 m)^2)      m is on a geometric grid of either sign

The weights of each a and each m, and the shares of pairs linked in no direction, one and both, are fitted by
expectation maximisation (as in Stephens 2017). A pair has no say in its own prior.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Array

Mask = NDArray[np.bool_]

_SURE = 0.95
"""The probability from which a link is listed."""
_SURE_UNDIRECTED = 0.7
"""The same within one sample, where it lists about what a test at 1 % would. No such result is ever `ok`."""
THRESHOLD = math.sqrt(-2 * math.log(1 - _SURE))
"""The score of a link that is just listed."""
_WEAKEST = 2.5
"""The grid starts at so many standard errors. Weaker links could not be told from none, however many."""
_GRID_RATIO, _SCATTER = 1.4, 0.2
"""Neighbouring sizes lie two of their scatters apart, so that together they are smooth."""
_LEAKS = np.array([0.05, 0.1, 0.2])
"""Shares of an indirect path that show as a direct effect, because noise hides the channels on the way."""
LEAST_SHARE = 0.35
"""Of an indirect path. Below it, a leak that many pairs have in common would be learnt as a kind of link."""
_LONG_PATH = 0.7
"""A path of more than two steps leaks this much less."""
_MISCALIBRATION = 0.1
"""The log likelihood that a pair may gain with no link, if its errors are a quarter too small."""
_SPARE = 0.25
"""So many imagined estimates are spread over all components, so that none is impossible."""
_OPPOSED = 0.2
"""The prior odds of a link that is negative, or of the other sign than most."""
_ROUNDS = 20
"""Of expectation maximisation. A fixed number keeps the time bounded."""


@dataclass(frozen=True)
class Belief:
    scores: Array
    """For each direction, sqrt(-2 log(1 - probability)), which grows like a number of standard errors."""
    chances: Array
    """The probability of a link in either direction."""
    likely: bool
    """Whether the data come near to outweighing the odds against any link."""

    @property
    def sure(self) -> Mask:
        return self.scores > THRESHOLD

    def __or__(self, other: "Belief") -> "Belief":
        """Believe in a link of either kind. A kind that shows nothing would only blur the other's ranking."""
        if not (self.likely and other.likely):
            return other if other.likely else self
        return Belief(np.maximum(self.scores, other.scores), np.maximum(self.chances, other.chances), True)


def indirect_paths(sizes: Array) -> Array:
    """Return, for each pair, the weakest step of the strongest path between them, in any direction."""
    steps = np.maximum(np.abs(sizes), np.abs(sizes.T)) * (1 - np.eye(len(sizes)))
    of_two, of_any = np.zeros_like(steps), steps
    for k in range(len(steps)):
        of_two = np.maximum(of_two, np.minimum.outer(steps[k], steps[k]))
        of_any = np.maximum(of_any, np.minimum.outer(of_any[k], of_any[k]))
    # `of_any` counts the direct step too. Where that is the strongest, a longer path is of no concern.
    return np.maximum(of_two, _LONG_PATH * of_any * (of_any > steps))


def select(sizes: Array, errors: Array, paths: Array, *, doubt: float, directed: bool = True) -> Belief:
    """Weigh the estimates of one kind of effect. `doubt` is the log odds against any such link."""
    i, j = np.triu_indices(len(sizes), 1)
    at = (np.array([i, j]), np.array([j, i])) if directed else (i[None], j[None])
    size, error, path = (values[at][..., None] for values in (sizes, errors, paths))
    weakest = _WEAKEST * np.median(error)
    steps = np.log(max(np.abs(size).max() / weakest, 4.0)) / np.log(_GRID_RATIO)
    grid = np.outer([1, -1], weakest * _GRID_RATIO ** np.arange(steps + 1)).ravel()
    too_weak = np.abs(grid) < np.minimum(LEAST_SHARE * path, grid.max())
    if_link = _Mixture(
        _log_normal(size - grid, np.hypot(error, _SCATTER * grid)) - 1e9 * too_weak,
        np.where(grid > 0, 1, _OPPOSED),
    )
    if_none = _Mixture(_log_normal(size, np.hypot(error, _LEAKS * path)), np.ones(len(_LEAKS)))

    # Each state says which directions are linked. States with as many links are equally likely.
    states = np.array([[0, 0], [1, 0], [0, 1], [1, 1]] if directed else [[0], [1]])
    alike = states.sum(axis=1)[:, None] == states.sum(axis=1)
    alike = alike / alike.sum(axis=1)
    prior = alike @ np.array([1, 0.5, 0, 0.5] if directed else [1, 1])
    chances = np.zeros((len(states), len(i)))
    for _ in range(_ROUNDS):
        counts = prior[:, None] + alike @ (chances.sum(axis=1, keepdims=True) - chances)
        ratios = if_link.likelihood() - if_none.likelihood()
        joint = np.log(counts / counts.sum(axis=0)) + states @ ratios
        total = np.logaddexp.reduce(joint)
        chances = np.exp(joint - total)
        if_link.learn(states.T @ chances)
        if_none.learn(1 - states.T @ chances)

    # One pair may show that there are links, or all together, beyond what slightly wrong errors would.
    support = max(ratios.max() - np.log(len(i)), total.sum() - _MISCALIBRATION * len(i) * directed)
    any_link = support - doubt
    unlinked = [np.logaddexp.reduce(joint[state == 0]) for state in states.T]
    absent = np.logaddexp(
        np.array([*unlinked, joint[0]]) - total - np.logaddexp(0, -any_link), -np.logaddexp(0, any_link)
    )
    one_way, pairs = np.zeros((2, *sizes.shape))
    one_way[i, j], one_way[j, i] = absent[0], absent[-2]
    pairs[i, j] = pairs[j, i] = absent[-1]
    bar = _SURE if directed else _SURE_UNDIRECTED
    return Belief(
        THRESHOLD * np.sqrt(np.abs(one_way / math.log(1 - bar))),
        np.abs(np.expm1(pairs)),
        bool(any_link > -1),
    )


def least_shown(doubt: float, channels: int) -> float:
    """Return the standard errors at which a lone link becomes sure, if its size costs odds of 100 to 1."""
    return math.sqrt(2 * (doubt + math.log(math.comb(channels, 2) * 100 / (1 - _SURE))))


def _log_normal(values: Array, deviations: Array) -> Array:
    densities: Array = -0.5 * (values / deviations) ** 2 - np.log(deviations)
    return densities


class _Mixture:
    """Components, on the last axis, whose weights for each estimate are learnt from all other estimates."""

    def __init__(self, log_densities: Array, prior: Array) -> None:
        self._largest = log_densities.max(axis=-1)
        self._densities = np.exp(log_densities - self._largest[..., None])
        self._weights = self._prior = prior / prior.sum()

    def likelihood(self) -> Array:
        """Return the log likelihood of each estimate."""
        logs: Array = self._largest + np.log(np.vecdot(self._weights, self._densities))
        return logs

    def learn(self, membership: Array) -> None:
        """Take the probability that each estimate belongs here."""
        shares = self._weights * self._densities
        shares *= (membership / shares.sum(axis=-1))[..., None]
        counts = shares.sum(axis=(0, 1)) - shares
        # As in variational Bayes, a component with less than one member fades, and cannot feed on noise.
        counts = counts**2 / (counts + 0.5) + _SPARE * self._prior
        self._weights = counts / counts.sum(axis=-1, keepdims=True)
