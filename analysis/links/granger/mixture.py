"""How likely each pair is to be linked, when the sizes of all pairs are seen together.

Each influence is either zero or drawn from one bell curve, and a pair is linked in no direction, one or both.
The curve and the shares of those three are fitted by expectation maximisation.
"""

from dataclasses import dataclass

import numpy as np

from analysis.signals.sampling import Array

_ROUNDS = 25
# The least scatter of the links, as a share of a typical one.
_LINK_SCATTER = 0.15


@dataclass(frozen=True, kw_only=True)
class Mixture:
    chances: Array
    """That j influences i."""
    pair_chances: Array
    """That there is an influence in either direction."""
    log_ratio: float
    """The log likelihood of the fit over that of no links at all."""


def fit_mixture(sizes: Array, errors: Array, echoes: Array, correlations: Array | None = None) -> Mixture:
    """Fit sizes (targets x sources), which scatter by `errors`, and by `echoes` too where there is no link.

    Sources that resemble each other share the blame for an influence. Given each target's `correlations` of
    the errors, expectation propagation uses what is believed of the others to narrow down each one.
    """
    off = ~np.eye(len(sizes), dtype=bool)
    sizes, variances = np.where(off, sizes, 0.0), np.where(off, errors**2, 1.0)
    narrowing = None if correlations is None else _Narrowing(sizes, variances, correlations)
    likely = off & (sizes >= np.minimum(2.5 * errors, (sizes / errors)[off].max() * errors * 0.99))
    likely[0, 1] |= not likely.any()
    typical = max(float(np.average(sizes[likely], weights=1 / variances[likely])), 1e-12)
    scatter, shares = 0.3 * typical, np.array([0.7, 0.1, 0.2])
    for _ in range(_ROUNDS):
        of_zero, of_link = variances + echoes**2, variances + scatter**2
        odds = (sizes**2 / of_zero - (sizes - typical) ** 2 / of_link + np.log(of_zero / of_link)) / 2
        priors = np.log(shares / [1, 2, 1])
        states = np.array(
            [0 * odds + priors[0], odds + priors[1], odds.T + priors[1], odds + odds.T + priors[2]]
        )
        total = np.logaddexp.reduce(states)
        none, forward, _, both = np.exp(states - total)
        chances = (forward + both) * off
        counts = np.array([none[off].sum(), 2 * forward[off].sum(), both[off].sum()]) / 2 + 0.5
        shares = counts / counts.sum()
        if_link = typical + scatter**2 / of_link * (sizes - typical)
        if_link_variance = scatter**2 * variances / of_link
        if narrowing:
            pull = 1 - variances / of_zero
            mean = chances * if_link + (1 - chances) * pull * sizes
            square = chances * (if_link**2 + if_link_variance) + (1 - chances) * pull * (
                pull * sizes**2 + variances
            )
            narrowed = narrowing.update(mean, square - mean**2)
        weights = chances + 1e-300
        typical = max(float(np.average(sizes, weights=weights / of_link)), 1e-12)
        scatter = float(np.sqrt(np.average((if_link - typical) ** 2 + if_link_variance, weights=weights)))
        scatter = max(scatter, _LINK_SCATTER * typical)
        if narrowing:
            sizes, variances = narrowed
    return Mixture(chances=chances, pair_chances=(1 - none) * off, log_ratio=float(total[off].sum() / 2))


class _Narrowing:
    """Expectation propagation: each belief is replaced by the normal factor that has the same effect."""

    def __init__(self, sizes: Array, variances: Array, correlations: Array) -> None:
        errors = np.sqrt(variances)
        self._precisions = np.linalg.inv(correlations) / (errors[:, :, None] * errors[:, None, :])
        self._pulls = np.einsum("ijk,ik->ij", self._precisions, sizes)
        self._weights, self._shifts = np.zeros_like(sizes), np.zeros_like(sizes)
        self._sizes, self._variances = sizes, variances

    def update(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        """Take each size's posterior moments, and return what the data and all other beliefs say of it."""
        weights = np.clip(1 / np.maximum(variance, 1e-300) - 1 / self._variances, 0, 1e4 / self._variances)
        shifts = mean * (weights + 1 / self._variances) - self._sizes / self._variances
        self._weights, self._shifts = (self._weights + weights) / 2, (self._shifts + shifts) / 2
        covariances = np.linalg.inv(self._precisions + self._weights[:, :, None] * np.eye(len(mean)))
        posterior = np.einsum("ijj->ij", covariances)
        centre = np.einsum("ijk,ik->ij", covariances, self._pulls + self._shifts)
        self._variances = 1 / (1 / posterior - self._weights)
        self._sizes = self._variances * (centre / posterior - self._shifts)
        return self._sizes, self._variances
