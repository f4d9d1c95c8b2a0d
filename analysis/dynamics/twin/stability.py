"""The master stability function of a twin, and the couplings at which its synchronous state is stable.

Identical circuits in step stay so if Lambda(k mu) < 0 for every eigenvalue mu of the Laplacian but its
first zero, where k is the strength of a link of weight 1, and Lambda(sigma) is the largest exponent of one
circuit whose coupled variable is damped at the rate sigma (Pecora and Carroll, PRL 80, 2109).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.dynamics.tangents import free_exponents
from analysis.dynamics.twin.fitted import Twin
from analysis.models.circuit import OMEGA, laplacian_matrix
from analysis.signals.sampling import Array, Progress, no_progress

_DAMPINGS = np.append(0, np.geomspace(0.004, 8, 63))
"""Over omega. Through x, the function turns positive again near 4.4."""
_CYCLES = 1500
_ANGLE_RAD = np.pi / 36
"""One-way links give complex eigenvalues. Those within this angle of each other share one curve."""
_ZERO = 1e-9


@dataclass(frozen=True, kw_only=True)
class Stability:
    """For the bench's mean circuit."""

    dampings_per_s: Array
    exponents_per_s: Array
    errors_per_s: Array
    """The master stability function along the real axis. It is NaN if the mean circuit runs away."""
    eigenvalues: NDArray[np.complex128]
    """Of the Laplacian of the weights, less its first zero, in rising order of the real part."""
    lowest_coupling: float | None
    highest_coupling: float | None
    """The range of K that synchronises. The highest is None if none was found, and both if no K does."""
    connected: bool


def stability(twin: Twin, progress: Progress = no_progress) -> Stability:
    mean = twin.parameters.mean(axis=0)
    dampings = _DAMPINGS * mean[OMEGA]
    eigenvalues = np.sort_complex(np.linalg.eigvals(laplacian_matrix(twin.weights)))[1:]
    connected = bool(eigenvalues.size and eigenvalues[0].real > _ZERO * twin.weights.max())
    angles = np.rint(abs(np.angle(eigenvalues)) / _ANGLE_RAD) * _ANGLE_RAD * connected
    copies = np.tile(mean, (len(dampings), 1))
    curves, distinct = dict[float, tuple[Array, Array]](), {0.0, *angles.tolist()}
    for angle in distinct:
        progress(len(curves) / len(distinct))
        curves[angle] = free_exponents(copies, _CYCLES, dampings * np.exp(1j * angle), twin.coupled)
    lowest = highest = None
    if connected:
        rates = abs(eigenvalues) * twin.strength_per_coupling
        couplings = np.geomspace(dampings[1] / rates.max() / 10, dampings[-1] / rates.min(), 4000)
        modes = [
            np.interp(couplings * rate, dampings, curves[a][0]) for rate, a in zip(rates, angles, strict=True)
        ]
        lowest, highest = _widest_range(couplings, np.max(modes, axis=0) < 0)
    return Stability(
        dampings_per_s=dampings,
        exponents_per_s=curves[0.0][0],
        errors_per_s=curves[0.0][1],
        eigenvalues=eigenvalues.astype(np.complex128),
        lowest_coupling=lowest,
        highest_coupling=highest,
        connected=connected,
    )


def _widest_range(couplings: Array, stable: NDArray[np.bool_]) -> tuple[float | None, float | None]:
    ranges = np.flatnonzero(np.diff(stable, prepend=False, append=False)).reshape(-1, 2)
    if not ranges.size:
        return None, None
    start, stop = max(ranges, key=lambda each: couplings[each[1] - 1] - couplings[each[0]])
    return float(couplings[start]) if start else 0.0, float(couplings[stop]) if stop < len(stable) else None
