"""Plain and partial correlations from a covariance matrix."""

import numpy as np

from analysis.signals.sampling import Array


def as_correlations(covariance: Array) -> Array:
    scale = np.sqrt(covariance.diagonal())
    correlations: Array = covariance / np.outer(scale, scale)
    return correlations


def partial_correlations(covariance: Array) -> Array:
    """Return the correlation of each pair given all other channels, with a zero diagonal."""
    identity = np.eye(len(covariance))
    return identity - as_correlations(
        np.asarray(np.linalg.inv(as_correlations(covariance) + 1e-9 * identity))
    )
