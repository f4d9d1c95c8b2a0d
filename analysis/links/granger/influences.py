"""Every channel's delay equation, side by side. In each matrix, entry [i][j] is about j's effect on i."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.fitting import algebra
from analysis.fitting.correlations import as_correlations
from analysis.links.granger.columns import products
from analysis.links.granger.delay_equation import Equation
from analysis.links.granger.regression import Sources, as_deviations, chi_squares
from analysis.links.granger.same_sample import correlation_errors, direct_correlations
from analysis.signals.sampling import Array

_DETERMINISTIC = 0.25
"""The residuals' share of a signal's standard deviation."""


@dataclass(frozen=True, kw_only=True)
class Influences:
    coefficients: Array
    """Of the recent past: targets x sources x columns of the coupling."""
    covariances: Array
    """Targets x sources x columns x columns."""
    drifts: Array
    lags: Array
    term_deviations: Array
    rows: int
    noise: Array
    """The standard deviation of each channel's residuals."""
    correlations: Array
    """Of the innovations."""
    same_sample: Array
    """The partial correlations of the innovations."""
    same_sample_errors: Array
    shared: Array | float = 0.0
    """How many standard errors a hidden drive gives each pair's correlation."""
    unique: Array
    """The standard deviation of the part of each channel's past that the others do not account for."""

    @cached_property
    def precisions(self) -> Array:
        """The inverse covariances, which are zero for a channel's own entry."""
        off = ~np.eye(len(self.noise), dtype=bool)
        precisions = np.zeros_like(self.covariances)
        precisions[off] = algebra.inverse(self.covariances[off])
        return precisions

    @property
    def deterministic(self) -> bool:
        """Whether so little is left that much of it is the misfit of the model, and not noise."""
        return bool(np.median(self.noise) < _DETERMINISTIC)

    @cached_property
    def deviations(self) -> Array:
        """How many standard errors from zero each source's recent past is."""
        return as_deviations(chi_squares(self.coefficients, self.precisions), self.coefficients.shape[-1])


def gather(sources: Sources, equations: list[Equation]) -> Influences:
    rows = sources.rows
    innovations = np.array([equation.innovations for equation in equations])
    correlations = as_correlations(products(innovations, innovations) + 1e-12 * np.eye(len(equations)))
    return Influences(
        coefficients=np.array([equation.coefficients for equation in equations]),
        covariances=np.array([equation.covariances for equation in equations]),
        drifts=np.array([equation.drifts for equation in equations]),
        lags=np.array([equation.lags for equation in equations]),
        term_deviations=np.array([equation.term_deviations for equation in equations])
        * (1 - np.eye(len(equations))),
        rows=rows.count,
        noise=np.array([equation.residuals.std() + 1e-6 for equation in equations], float),
        correlations=correlations,
        same_sample=direct_correlations(correlations, rows.count),
        same_sample_errors=correlation_errors(innovations, correlations, rows.instants.shape),
        unique=sources.unique(),
    )
