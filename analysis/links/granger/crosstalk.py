"""One channel's regression, with the share of another that its samples hold fitted too.

A link changes the target's course. Crosstalk only adds to its samples, past and future alike, so to first
order it adds the source's future less the own model's answer to the source's past. That is fitted for the
channel scanned before the target, and for whichever other channel the residuals point to.
"""

from dataclasses import dataclass

import numpy as np

from analysis.links.granger.columns import Columns, combine, inverted, products
from analysis.links.granger.regression import Regression, Sources, chi_squares
from analysis.signals.sampling import Array

# The share of one channel that may show up in another's samples: its likely size, and its bound.
_LIKELY, _MOST = 0.01, 0.03
# The first order leaves this much of the crosstalk unexplained.
_MISFIT = 0.25
# Crosstalk of this many standard errors is taken out of the samples, and what remains is fitted anew.
_REFIT = 25.0


@dataclass(frozen=True, kw_only=True)
class ClearedFit:
    coefficients: Array
    covariances: Array
    residuals: Columns
    inverse: Array
    """The inverse Gram matrix of the sources."""
    crosstalk: Columns
    """What the target's delays and future hold of other channels."""
    crosstalk_deviations: float
    """How many standard errors that moved a source's coefficients at most."""


def fit_with_crosstalk(sources: Sources, target: int, tones: Columns) -> ClearedFit:
    values = sources.rows.values[target]
    fit = _first_order(sources, target, tones, values)
    if fit.crosstalk_deviations > _REFIT:
        return _first_order(sources, target, tones, values - fit.crosstalk)
    return fit


def _first_order(sources: Sources, target: int, tones: Columns, values: Columns) -> ClearedFit:
    everyone = sources.rows.values
    regression = Regression(sources, target, tones, values[:-1])
    fit = regression.fit(values[-1:])
    answer = np.vstack([-regression.own.slopes(fit.own_weights[0]), np.ones_like(values[-1])])
    hints = np.abs(everyone.reshape(len(everyone), -1) @ (answer * fit.residuals).ravel())
    hints[[target, target - 1] + [-1] * (target == len(everyone) - 2)] = -1.0
    suspects = everyone[[target - 1, int(hints.argmax())]]
    leaks = regression.fit(np.einsum("kdt,dt->kt", suspects, answer))

    noise = float(fit.residuals.var()) + 1e-12
    doubt = np.linalg.inv(products(leaks.residuals, leaks.residuals) / noise + np.eye(2) / _LIKELY**2)
    shares = np.clip(doubt @ products(fit.residuals, leaks.residuals)[0] / noise, -_MOST, _MOST)
    doubt += np.diag(_MISFIT * shares) ** 2
    residuals = fit.residuals[0] - combine(shares, leaks.residuals)
    moved, covariances = np.tensordot(shares, leaks.coefficients, 1), regression.covariances(residuals)
    return ClearedFit(
        coefficients=fit.coefficients[0] - moved,
        covariances=covariances + np.einsum("kja,kl,ljb->jab", leaks.coefficients, doubt, leaks.coefficients),
        residuals=residuals,
        inverse=regression.inverse,
        crosstalk=combine(shares, suspects.reshape(2, -1)).reshape(values.shape),
        crosstalk_deviations=float(np.sqrt(chi_squares(moved, inverted(covariances)).max())),
    )
