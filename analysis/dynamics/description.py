"""Each circuit's dynamics in one time series: frequency, spectrum, portrait, peaks and Lyapunov exponent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from analysis.dynamics.divergence import Exponent
from analysis.dynamics.lyapunov import lyapunov
from analysis.dynamics.portraits import cycle_peaks, delay_portrait, spectrum_db
from analysis.dynamics.twin.readout import Channel, checked_channels, circuit_channels
from analysis.errors import AnalysisError
from analysis.signals.observables import main_frequencies_hz
from analysis.signals.sampling import Array, Progress, as_samples_by_channels, check_rate, no_progress

_FEWEST_SAMPLES = 64
_PEAK_DB = 10.0
"""A frequency needs a peak this far above the spectrum's median, which white noise lacks."""
_PORTRAIT_SAMPLES = 2000
_MOST_PEAKS = 400


@dataclass(frozen=True, kw_only=True)
class Dynamics:
    """Of one circuit, from its x, or else its y."""

    frequency_hz: float | None
    """Of the highest peak in the spectrum."""
    exponent: Exponent | None
    spectrum_hz: Array
    spectrum_db: Array
    portrait: Array
    """Two rows: x and y where both were recorded, or else the signal and itself a quarter cycle before."""
    delayed: bool
    peaks_v: Array
    """The maxima of the first cycles, in order. They make the return map and the bifurcation diagram."""


def describe_dynamics(
    x: ArrayLike,
    rate_hz: float,
    *,
    delays_s: ArrayLike | None = None,
    channels: Sequence[Channel] | None = None,
    exponents: Literal["auto", "model-free", "none"] = "auto",
    progress: Progress = no_progress,
) -> list[Dynamics]:
    """Describe each circuit, or any other oscillator, in `x` (samples x channels). See `lyapunov`."""
    values = as_samples_by_channels(x, min_channels=1)
    check_rate(rate_hz)
    if len(values) < _FEWEST_SAMPLES:
        raise AnalysisError(f"Dynamics need at least {_FEWEST_SAMPLES} samples, but there are {len(values)}.")
    if exponents not in ("auto", "model-free", "none"):
        raise AnalysisError(f"exponents must be auto, model-free or none, not {exponents!r}.")
    channels = checked_channels(channels, values.shape[1])
    groups = circuit_channels(channels)
    found: Sequence[Exponent | None] = [None] * len(groups)
    if exponents != "none":
        free = exponents == "model-free"
        found = lyapunov(
            values, rate_hz, delays_s=delays_s, channels=channels, model_free=free, progress=progress
        )
    frequencies_hz = main_frequencies_hz(values[:, [group[0] for group in groups]], rate_hz)
    described = []
    for group, frequency_hz, exponent in zip(groups, frequencies_hz, found, strict=True):
        series, planar = values[:, group[0]], [channels[k][0] for k in group[:2]] == ["x", "y"]
        spectrum_hz, density_db = spectrum_db(series, rate_hz)
        portrait = values[:, group[:2]].T if planar else np.array(delay_portrait(series)[:2])
        # Thinned to some 50 points a cycle, a portrait shows enough cycles however fast it was sampled.
        stride = max(1, int(rate_hz / frequency_hz / 50)) if frequency_hz else 1
        described.append(
            Dynamics(
                frequency_hz=float(frequency_hz)
                if density_db.max() - np.median(density_db) > _PEAK_DB
                else None,
                exponent=exponent,
                spectrum_hz=spectrum_hz,
                spectrum_db=density_db,
                portrait=portrait[:, ::stride][:, :_PORTRAIT_SAMPLES].copy(),
                delayed=not planar,
                peaks_v=cycle_peaks(series)[:_MOST_PEAKS].copy(),
            )
        )
    return described
