"""Every channel's coefficients in every other's prediction, cleared of tones and crosstalk."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.granger.columns import Columns, combine, inverted, products
from analysis.granger.regression import Regression, Sources
from analysis.granger.tones import tone_columns
from analysis.signals import Array, Progress

# The share of one channel that may show up in another's samples: its likely size, and its bound.
_LIKELY_CROSSTALK = 0.01
_MOST_CROSSTALK = 0.03
# The own model's slopes are themselves fitted, and leave this much of the crosstalk unexplained.
_CROSSTALK_MISFIT = 0.25


@dataclass(frozen=True, kw_only=True)
class Influences:
    coefficients: Array
    """Targets x sources x columns of the route."""
    covariances: Array
    """Targets x sources x columns x columns."""
    rows: int
    scales: Array
    """What each channel was divided by."""
    noise: Array
    """The standard deviation of each channel's residuals."""
    residual_correlations: Array
    instantaneous: Array
    """The partial correlations of the residuals, in standard errors."""
    unique: Array
    """The standard deviation of the part of each channel's past that the others do not account for."""
    error_correlations: Array | None
    """Targets x sources x sources, for a route of one column."""

    @cached_property
    def precisions(self) -> Array:
        """The inverse covariances, which are zero for a channel's own entry."""
        off = ~np.eye(len(self.noise), dtype=bool)
        precisions = np.zeros_like(self.covariances)
        precisions[off] = np.linalg.inv(self.covariances[off])
        return precisions


def partial_correlations(correlations: Array) -> Array:
    """Return the correlation of each pair given all other channels, with a zero diagonal."""
    identity = np.eye(len(correlations))
    return identity - _as_correlations(inverted(correlations + 1e-9 * identity))


def measure(sources: Sources, tones: list[list[float]], progress: Progress) -> Influences:
    """Fit every channel, each with its own `tones`."""
    rows = sources.rows
    parts, inverses = [], []
    for target, own_tones in enumerate(tones):
        progress(target / len(tones))
        regression = Regression(sources, target, tone_columns(own_tones, rows.instants))
        parts.append(_without_crosstalk(regression, sources, target))
        if sources.route.width == 1:
            inverses.append(_as_correlations(regression.inverse))
    coefficients, covariances, residuals = map(np.array, zip(*parts, strict=True))
    covariance = products(residuals, residuals) / rows.count + 1e-12 * np.eye(len(residuals))
    correlations = _as_correlations(covariance)
    return Influences(
        coefficients=coefficients,
        covariances=covariances,
        rows=rows.count,
        scales=rows.scales,
        noise=np.sqrt(covariance.diagonal()),
        residual_correlations=correlations,
        instantaneous=partial_correlations(correlations) * np.sqrt(rows.count),
        unique=sources.unique(),
        error_correlations=np.array(inverses) if inverses else None,
    )


def _as_correlations(covariance: Array) -> Array:
    scale = np.sqrt(covariance.diagonal())
    correlations: Array = covariance / np.outer(scale, scale)
    return correlations


def _without_crosstalk(regression: Regression, sources: Sources, target: int) -> tuple[Array, Array, Columns]:
    """Return a target's coefficients, their covariances and its residuals, with crosstalk fitted too.

    A link changes the target's course. Crosstalk only adds to its samples, past and future alike, so to first
    order it adds the source's future less the own model's answer to the source's past. That is fitted for the
    channel scanned before the target, and for whichever other channel the residuals point to.
    """
    rows = sources.rows
    fit = regression.fit(rows.future[target])
    answer = np.vstack([-regression.own.slopes(fit.own_weights[0]), np.ones(rows.count, np.float32)])
    hints = np.abs(rows.values.reshape(len(rows.values), -1) @ (answer * fit.residuals).ravel())
    hints[[target, target - 1] + [-1] * (target == len(rows.past) - 1)] = -1.0
    suspects = [target - 1, int(hints.argmax())]
    leaks = regression.fit(np.array([np.einsum("dt,dt->t", rows.values[k], answer) for k in suspects]))
    noise = float(fit.residuals.var()) + 1e-12
    doubt = np.linalg.inv(
        products(leaks.residuals, leaks.residuals) / noise + np.eye(2) / _LIKELY_CROSSTALK**2
    )
    shares = np.clip(
        doubt @ products(fit.residuals, leaks.residuals)[0] / noise, -_MOST_CROSSTALK, _MOST_CROSSTALK
    )
    doubt += np.diag(_CROSSTALK_MISFIT * shares) ** 2
    residuals = fit.residuals[0] - combine(shares, leaks.residuals)
    return (
        fit.coefficients[0] - np.tensordot(shares, leaks.coefficients, 1),
        regression.covariances(residuals)
        + np.einsum("kja,kl,ljb->jab", leaks.coefficients, doubt, leaks.coefficients),
        residuals,
    )
