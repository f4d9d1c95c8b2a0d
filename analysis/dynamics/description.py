"""Each circuit's dynamics in one time series: frequency, spectrum, portrait, peaks and Lyapunov exponent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
_FEWEST_CYCLES = 2.5
"""A step, a pulse or a drift has its peak below this many cycles in the record."""
_SPECTRUM_CYCLES = 32
"""A window holds at least so many, however fast the signal was sampled."""
_PORTRAIT_SAMPLES = 2000
_MOST_PEAKS = 400


@dataclass(frozen=True, kw_only=True)
class Dynamics:
    """Of one circuit, from its x, or else its y."""

    frequency_hz: float | None
    """Of the highest peak in the spectrum."""
    exponent: Exponent | None
    spectrum_hz: NDArray[np.float32]
    spectrum_db: NDArray[np.float32]
    portrait: NDArray[np.float32]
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
    planes = [
        group[:2] if [channels[k][0] for k in group[:2]] == ["x", "y"] else group[:1] for group in groups
    ]
    return [_describe(values[:, plane], rate_hz, each) for plane, each in zip(planes, found, strict=True)]


def _describe(x: Array, rate_hz: float, exponent: Exponent | None) -> Dynamics:
    """`x` holds one circuit's signal, and then its y if the signal is its x."""
    series, frequency_hz = x[:, 0], float(main_frequencies_hz(x[:, :1], rate_hz)[0])
    cycle = rate_hz / frequency_hz if frequency_hz * len(x) >= _FEWEST_CYCLES * rate_hz else 0
    spectrum_hz, density_db = spectrum_db(series, rate_hz, round(_SPECTRUM_CYCLES * cycle))
    portrait = x.T if x.shape[1] == 2 else np.array(delay_portrait(series)[:2])
    return Dynamics(
        frequency_hz=frequency_hz if cycle and density_db.max() - np.median(density_db) > _PEAK_DB else None,
        exponent=exponent,
        spectrum_hz=spectrum_hz.astype(np.float32),
        spectrum_db=density_db.astype(np.float32),
        # Thinned to some 50 points a cycle, a portrait shows enough cycles however fast it was sampled.
        portrait=portrait[:, :: max(1, int(cycle / 50))][:, :_PORTRAIT_SAMPLES].astype(np.float32),
        delayed=x.shape[1] == 1,
        peaks_v=cycle_peaks(series)[:_MOST_PEAKS].copy(),
    )
