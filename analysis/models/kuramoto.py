"""The 2015 paper's noisy Kuramoto oscillators on an undirected network.

d theta_i = (omega_i + K / N sum_j A_ij sin(theta_j - theta_i)) dt + D dW_i
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.errors import MAX_CHANNELS, AnalysisError
from analysis.models.wiring import Link, Links, adjacency, links_of
from analysis.signals.sampling import Array, Progress, no_progress

DENSITY = 0.27
"""The paper's p."""

# The step times the fastest rate. Heun's method then has the variance of every mode right to 7 % or better.
_STEP_RATE = 0.5
_MOST_VALUES = 2**27
_MOST_WORK = 10**12
_WORK_A_CALL = 10**7


@dataclass(frozen=True, kw_only=True)
class KuramotoData:
    """Simulated phases with their truth. Arrays are samples x oscillators."""

    phases: Array
    """Unwrapped, in radians."""
    drifts: Array
    """The speed of each phase without its noise, at the time of each sample."""
    dt: float
    frequencies: Array
    """The natural frequencies omega."""
    links: list[Link]
    weight: float
    """K / N, the coefficient of each sine."""


def simulate_kuramoto(
    coupling: float = 28.0,
    *,
    oscillators: int = 12,
    density: float = DENSITY,
    links: Links | None = None,
    noise: float = 0.05,
    frequency_range: float | None = None,
    samples: int = 10_000,
    dt: float | None = None,
    transient: float | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> KuramotoData:
    """Integrate the model at the `coupling` K, on `links` or else on a random network of that `density`.

    Natural frequencies are uniform within plus and minus `frequency_range`, by default 20 p / N with the
    paper's p = 0.27. A sample is taken every `dt`, by default 0.1 N / p, after a `transient` that by default
    is as long as the samples last.
    """
    if not (2 <= oscillators <= MAX_CHANNELS and 1 <= samples <= _MOST_VALUES // oscillators):
        raise AnalysisError(
            f"The model takes 2 to {MAX_CHANNELS} oscillators and 1 to {_MOST_VALUES:,} values in all, "
            f"not {samples} samples of {oscillators} oscillators."
        )
    spread = 20 * DENSITY / oscillators if frequency_range is None else frequency_range
    dt = 0.1 * oscillators / DENSITY if dt is None else dt
    transient = samples * dt if transient is None else transient
    if not (0 <= density <= 1 and 0 < dt < math.inf and math.isfinite(coupling)):
        raise AnalysisError("density must be from 0 to 1, dt above 0, and the coupling finite.")
    if not all(0 <= value < math.inf for value in (noise, spread, transient)):
        raise AnalysisError("noise, frequency_range and transient must be 0 or more.")

    random = np.random.default_rng(seed)
    drawn = np.triu(random.random((oscillators, oscillators)) < density, 1)
    wired = drawn | drawn.T if links is None else adjacency(links, oscillators)
    frequencies = random.uniform(-spread, spread, oscillators)
    theta = random.uniform(0, 2 * np.pi, oscillators)
    weight = coupling / oscillators
    relaxation = abs(weight) * np.linalg.eigvalsh(np.diag(wired.sum(axis=1)) - wired)[-1]
    # Without coupling the phases are straight lines plus noise, which one step gets exactly.
    fastest = max(relaxation, 2 * spread, noise**2) if relaxation else 0
    pairs = np.argwhere(np.triu(wired))
    work = max(1, dt * fastest / _STEP_RATE) * (oscillators + len(pairs))
    if work * (samples + transient / dt) > _MOST_WORK:
        raise AnalysisError("This would take hours. Lower the samples, dt, the transient or the coupling.")
    steps = max(1, math.ceil(dt * fastest / _STEP_RATE))
    dropped, batch = round(transient / dt), max(1, int(_WORK_A_CALL / work))
    phases, drifts = np.empty((2, samples, oscillators))
    for first, last in ((-dropped, 0), (0, samples)):
        for start in range(first, last, batch):
            stop = min(start + batch, last)
            kicks = random.standard_normal((stop - start, steps, oscillators), np.float32)
            kept = _advance(
                theta, frequencies, pairs, weight, kicks, noise * math.sqrt(dt / steps), dt / steps
            )
            if start >= 0:
                phases[start:stop], drifts[start:stop] = kept
            progress((stop + dropped) / (samples + dropped))
    return KuramotoData(
        phases=phases, drifts=drifts, dt=dt, frequencies=frequencies, links=links_of(wired), weight=weight
    )


@njit(cache=True, nogil=True)
def _advance(
    theta: Array,
    frequencies: Array,
    pairs: NDArray[np.intp],
    weight: float,
    kicks: NDArray[np.float32],
    kick_size: float,
    step: float,
) -> Array:
    """Move `theta` on by Heun's method. Return the phases and the drifts after each sample's kicks."""
    samples, steps, count = kicks.shape
    kept = np.empty((2, samples, count))
    drift, later_drift, sines, cosines = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    _drift(theta, frequencies, pairs, weight, sines, cosines, drift)
    for sample in range(samples):
        for k in range(steps):
            for i in range(count):
                theta[i] += step * drift[i] + kick_size * kicks[sample, k, i]
            _drift(theta, frequencies, pairs, weight, sines, cosines, later_drift)
            for i in range(count):
                theta[i] += step / 2 * (later_drift[i] - drift[i])
            _drift(theta, frequencies, pairs, weight, sines, cosines, drift)
        for i in range(count):
            kept[0, sample, i], kept[1, sample, i] = theta[i], drift[i]
    return kept


@njit(cache=True, nogil=True, inline="always")
def _drift(
    theta: Array,
    frequencies: Array,
    pairs: NDArray[np.intp],
    weight: float,
    sines: Array,
    cosines: Array,
    drift: Array,
) -> None:
    for i in range(len(theta)):
        sines[i], cosines[i], drift[i] = math.sin(theta[i]), math.cos(theta[i]), frequencies[i]
    for k in range(len(pairs)):
        i, j = pairs[k, 0], pairs[k, 1]
        pull = weight * (sines[j] * cosines[i] - cosines[j] * sines[i])
        drift[i] += pull
        drift[j] -= pull
