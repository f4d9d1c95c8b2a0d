"""Every channel's coefficients in every other's prediction, cleared of tones and crosstalk."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.links.granger.columns import inverted, products
from analysis.links.granger.crosstalk import fit_with_crosstalk
from analysis.links.granger.regression import Sources
from analysis.links.granger.tones import tone_columns
from analysis.signals.sampling import Array, Progress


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
        fit = fit_with_crosstalk(sources, target, tone_columns(own_tones, rows.instants))
        parts.append((fit.coefficients, fit.covariances, fit.residuals))
        if sources.route.width == 1:
            inverses.append(_as_correlations(fit.inverse))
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
