"""Stage: a hidden drive, an input that was not recorded and reaches many channels.

Every channel's past then tells a little about the input, so every channel helps to predict every other. The
input also makes the residuals correlate, and the false coefficients follow the same pattern as those
correlations do. That pattern is fitted and taken out.
"""

from dataclasses import replace

import numpy as np

from analysis.fitting import algebra
from analysis.fitting.correlations import partial_correlations
from analysis.links.granger.influences import Influences
from analysis.links.granger.regression import chi_squares
from analysis.signals.sampling import Array

_FEWEST_CHANNELS = 4
"""One factor fits any correlations among three."""
_ROUNDS = 15
"""Of each of the two iterations, fixed so that the time is bounded."""
_MISFIT = 0.3
"""How far the pattern may be off for one pair, as a share of it."""


def without_hidden_drive(influences: Influences) -> Influences | None:
    """Return the influences less what a common input explains, or None if there is no sign of one."""
    channels = len(influences.noise)
    if channels < _FEWEST_CHANNELS:
        return None
    off = ~np.eye(channels, dtype=bool)
    loadings = _loadings(influences.correlations)
    modelled = np.where(off, np.outer(loadings, loadings), 1.0)
    measured, explained = partial_correlations(influences.correlations), partial_correlations(modelled)
    signs = np.sign(explained)
    aligned = (measured * signs)[off] * np.sqrt(influences.rows)
    # An input reaches even the pairs that are least alike, while links leave those as noise, whose lower
    # quartile is -0.67 with a standard error of 1.36 / sqrt(pairs). The signs chosen add 2 / sqrt(channels).
    chance = np.hypot(4 * 1.36 / np.sqrt(off.sum() / 2), 2 / np.sqrt(channels))
    if np.quantile(aligned, 0.25) + 0.67 < max(
        chance, 0.7 * np.median(np.abs(explained[off])) * np.sqrt(influences.rows)
    ):
        return None
    inverse = algebra.inverse(modelled)
    noise = influences.noise
    pattern = -inverse / inverse.diagonal()[:, None] * np.outer(noise, 1 / noise) * off

    coefficients, precisions = influences.coefficients, influences.precisions
    shape = np.zeros(coefficients.shape[-1])
    weights = np.ones_like(pattern)
    # Least absolute deviations, so that real links do not bend the fit.
    for _ in range(_ROUNDS):
        pulls = np.einsum("ij,ijab,ijb->a", weights * pattern, precisions, coefficients)
        shape = np.linalg.solve(np.tensordot(weights * pattern**2, precisions, 2), pulls)
        left = coefficients - pattern[..., None] * shape
        weights = 1 / np.sqrt(1 + chi_squares(left, precisions))
    doubt = _MISFIT**2 * (pattern**2 + np.median(pattern[off] ** 2))
    covariances = influences.covariances + doubt[..., None, None] * np.outer(shape, shape)
    # To tell the input from a channel's past, what its links brought must be taken off. So the sources of
    # those links get false coefficients too, at other lags than the pattern's.
    passed_on = pattern**2 @ (np.vecdot(left, left) * off) * (shape @ shape)
    covariances += passed_on[..., None, None] * np.eye(len(shape)) / len(shape)
    return replace(
        influences,
        coefficients=left,
        covariances=covariances,
        shared=np.abs(modelled) * np.sqrt(influences.rows),
        same_sample=signs * np.maximum(signs * (measured - explained), 0),
        same_sample_errors=np.hypot(influences.same_sample_errors, _MISFIT * explained),
    )


def _loadings(correlations: Array) -> Array:
    """Return each channel's correlation with the one factor that best explains the `correlations`."""
    reduced = correlations.copy()
    for _ in range(_ROUNDS):
        variances, axes = np.linalg.eigh(reduced)
        loadings: Array = np.clip(axes[:, -1] * np.sqrt(variances[-1]), -0.999, 0.999)
        np.fill_diagonal(reduced, loadings**2)
    return loadings
