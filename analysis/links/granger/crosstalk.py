"""Stage: crosstalk, the share of another channel that a channel's samples hold.

A link changes the target's course. Crosstalk only adds to its samples, past and future alike, so to first
order it adds the source's future less the own model's answer to the source's past. That is fitted for the
channel scanned before the target, and for whichever other channel the residuals point to.
"""

from dataclasses import dataclass

import numpy as np

from analysis.fitting import algebra
from analysis.links.granger.columns import Columns, combine, products
from analysis.links.granger.regression import Fit, Regression, variance
from analysis.signals.sampling import Array

_LIKELY, _MOST = 0.01, 0.03
"""The share that a multiplexed card may leak, and the bound past which it is taken for a link."""
_MISFIT = 0.25
"""The first order leaves this much of the crosstalk unexplained."""


@dataclass(frozen=True, kw_only=True)
class Crosstalk:
    values: Columns
    """What the target's delays and future hold of other channels."""
    residuals: Columns
    """What that adds to the residuals."""
    coefficients: Array
    """What it adds to the sources' coefficients."""
    covariances: Array
    """What its uncertainty adds to their covariances."""


def fit_crosstalk(regression: Regression, fit: Fit, everyone: Columns, target: int) -> Crosstalk:
    """`everyone` is the `values` of the rows, and `fit` that of the target's future."""
    answer = np.vstack([-regression.own.slopes(fit.own_weights[0]), np.ones_like(fit.residuals)])
    hints = np.abs(everyone.reshape(len(everyone), -1) @ (answer * fit.residuals).ravel())
    hints[[target, target - 1] + [-1] * (target == len(everyone) - 2)] = -1.0
    suspects = everyone[[target - 1, int(hints.argmax())]]
    leaks = regression.fit(np.einsum("kdt,dt->kt", suspects, answer))

    noise = variance(fit.residuals)
    precision, pull = (
        products(leaks.residuals, leaks.residuals) / noise,
        products(fit.residuals, leaks.residuals)[0] / noise,
    )
    possible = np.abs(pull) < _MOST * precision.diagonal() + 3 * np.sqrt(precision.diagonal())
    doubt = algebra.inverse(precision * np.outer(possible, possible) + np.eye(2) / _LIKELY**2) * np.outer(
        possible, possible
    )
    shares = np.clip(doubt @ pull, -_MOST, _MOST)
    doubt += np.diag(_MISFIT * shares) ** 2
    # A source holds some of the channel scanned before it too, which then helps to predict by undoing that.
    undone = _LIKELY * np.roll(fit.coefficients[0], -1, axis=0)
    return Crosstalk(
        values=combine(shares, suspects.reshape(2, -1)).reshape(answer.shape),
        residuals=combine(shares, leaks.residuals),
        coefficients=np.tensordot(shares, leaks.coefficients, 1),
        covariances=np.einsum("kja,kl,ljb->jab", leaks.coefficients, doubt, leaks.coefficients)
        + np.einsum("ja,jb->jab", undone, undone),
    )
