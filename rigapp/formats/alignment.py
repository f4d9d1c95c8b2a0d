"""Bring channels that began at different times, or that have uneven steps, onto one grid of samples."""

from collections.abc import Mapping, Sequence

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats.options import refuse_if_too_large
from rigapp.formats.time_columns import Column
from rigapp.model.recording import Volts

_NEGLIGIBLE = 1e-3
"""Of a sample: rounding in the stated times, and no delay."""


def align(
    signals: Sequence[Column], clocks: Mapping[int, Column], stretch: range, rate_hz: float
) -> tuple[list[int], Volts]:
    """Return each channel's rows before all have begun, and the fraction of a sample by which it is late.

    Their own time columns in that stretch of rows decide, or else their stated start times.
    """
    starts = np.zeros(len(signals))
    if clocks:
        starts = np.array([_lag(clocks[each.index], clocks[signals[0].index], stretch) for each in signals])
    if np.ptp(starts) < _NEGLIGIBLE:
        starts_s = np.array([each.heading.start_s for each in signals])
        starts = (starts_s - starts_s.min()) * rate_hz
    # The channels of one scan of a multiplexer stay in one row.
    skipped = (starts.max() - starts).round() * (np.ptp(starts) > 1 - _NEGLIGIBLE)
    if skipped.max() >= max(len(stretch) - 1, 1):
        early, late = signals[int(starts.argmin())].name, signals[int(starts.argmax())].name
        raise RigappError(
            f"Channel {late} starts {np.ptp(starts) / rate_hz:.6g} s after {early}, when that has ended. "
            "Choose channels that were recorded together with --channels."
        )
    delays = starts + skipped - (starts + skipped).min()
    return skipped.astype(int).tolist(), np.where(delays < _NEGLIGIBLE, 0.0, delays)


def _seconds(clock: Column, stretch: range) -> Volts:
    return clock.values[stretch.start : stretch.stop] * clock.unit_s


def _lag(clock: Column, reference: Column, stretch: range) -> float:
    """In samples."""
    step_s = reference.usual_step * reference.unit_s
    lags = (_seconds(clock, stretch) - _seconds(reference, stretch)) / (step_s or 1.0)
    lags = lags[np.isfinite(lags)]
    if not len(lags) or np.ptp(np.quantile(lags, [0.01, 0.99])) > 0.9:
        raise RigappError(
            f"Its time columns {reference.index + 1} and {clock.index + 1} disagree in their steps. Choose "
            "channels of one rate with --channels, or interpolate them all with --resample HZ."
        )
    return float(np.median(lags))


def resampled(signals: Sequence[Column], clocks: Sequence[Column], stretch: range, rate_hz: float) -> Volts:
    """Interpolate each signal over the time that all share. Unlike a spline, PCHIP does not ring."""
    from scipy.interpolate import PchipInterpolator

    curves = []
    shared = len(set(clocks)) == 1
    for signal, clock in zip(signals, clocks, strict=True):
        times_s, values = _seconds(clock, stretch), signal.values[stretch.start : stretch.stop]
        times_s, values = times_s[np.isfinite(times_s)], values[np.isfinite(times_s)]
        # At a discontinuity, a solver gives one time twice.
        later = np.diff(times_s, append=np.inf)
        if later.min(initial=0) < 0 or np.count_nonzero(later) < 2 or not np.isfinite(values).all():
            raise RigappError(
                f"Channel {signal.name} lacks a value, or its time does not rise. Mend the file."
            )
        start_s = shared * signal.heading.start_s
        curves.append(PchipInterpolator(start_s + times_s[later > 0], values[later > 0]))
    first_s, last_s = max(curve.x[0] for curve in curves), min(curve.x[-1] for curve in curves)
    samples = int((last_s - first_s) * rate_hz + _NEGLIGIBLE) + 1
    if samples < 2:
        raise RigappError(
            f"Its channels share only {max(last_s - first_s, 0):g} s, under two samples at {rate_hz:g} Hz."
        )
    refuse_if_too_large(8 * samples * len(curves))
    grid_s = first_s + np.arange(samples) / rate_hz
    return np.column_stack([curve(grid_s) for curve in curves])
