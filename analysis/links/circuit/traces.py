"""The signals as the fit wants them: centred, a row for each channel, and at most 25 samples a cycle."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from analysis.links.circuit.equation import MARGIN
from analysis.links.circuit.readout import Readout, Spectrum
from analysis.links.circuit.thresholds import DETUNING
from analysis.signals import interference
from analysis.signals.measurements import Spectra
from analysis.signals.sampling import Array, Signals
from analysis.signals.skew import remove_skew

_SAMPLES_PER_CYCLE = 12.5
"""Averaging neighbouring samples down to this loses nothing: the equation's solutions keep their form."""
_FEWEST_PER_CYCLE = 9.0
"""What the fastest circuit of a detuned bench keeps."""
_RESOLVED_CYCLES = 50
_PADDING = 128


@dataclass(frozen=True, kw_only=True)
class Traces:
    """Arrays are channels x samples. Inside the fit, time is counted in these samples."""

    signals: Array
    readout: Readout
    y_sources: Array | None = None
    """What takes the place of `signals` in the links `through_y`."""
    through_y: NDArray[np.bool_] | None = None
    inputs: Array
    """Each recorded drive at three successive samples, so that it may act with any delay and phase."""
    means: Array
    """What was taken off each channel to centre it."""
    highest: Array
    """The highest level that x reaches between each sample and the next. It is infinite across a join."""
    tops: Array
    """The level of the highest peaks of each x."""
    omegas: Array
    """Each channel's main frequency, in radians a sample."""
    rate_hz: float
    averaged: int
    """How many of the card's samples make one of these."""
    stated_delays: Array | None
    positions: Array

    @property
    def circuits(self) -> int:
        return len(self.signals)

    @property
    def samples(self) -> int:
        return int(self.signals.shape[1])

    @cached_property
    def sources(self) -> Array:
        """What most links carry."""
        mostly_y = self.through_y is not None and self.through_y.mean() > 0.5
        return self.y_sources if mostly_y and self.y_sources is not None else self.signals

    @cached_property
    def single_precision(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """`sources` and `signals`, for the screen, whose time goes into reading them."""
        signals = self.signals.astype(np.float32)
        return signals if self.sources is self.signals else self.sources.astype(np.float32), signals

    def middle(self, samples: int) -> "Traces":
        """Return at most so many samples from the middle."""
        start = max(0, (self.samples - samples) // 2)
        kept = np.s_[:, start : start + samples]
        return replace(
            self,
            signals=self.signals[kept],
            y_sources=None if self.y_sources is None else self.y_sources[kept],
            inputs=self.inputs[kept],
            highest=self.highest[kept],
        )

    def read_as(self, readout: Readout) -> "Traces":
        """Return the traces in that readout's polarity, with the level of x worked out from it."""
        sign = readout.polarity * self.readout.polarity
        signals = sign * self.signals
        highest, tops = np.empty_like(signals), np.empty(self.circuits)
        for k, omega in enumerate(self.omegas):
            x = filtered(signals[k], partial(readout.inverse, omega=omega))
            highest[k], tops[k] = _highest(x, x, omega), _top(x)
        highest[np.isinf(self.highest)] = np.inf
        return replace(
            self,
            signals=signals,
            readout=readout,
            highest=highest,
            tops=tops,
            means=sign * self.means,
        )


def make_traces(signals: Signals) -> Traces:
    """Prepare `signals` as if they were x, turned over if need be so that the diodes conduct at the peaks."""
    values, delays_s = signals.x, signals.delays_s
    if delays_s is not None and np.ptp(delays_s) * signals.rate_hz > 1:
        values, delays_s = remove_skew(values, signals.rate_hz, delays_s), np.zeros_like(delays_s)
    frequencies_hz = _frequencies_hz(values, signals.rate_hz)
    main_hz = float(np.median(frequencies_hz))
    own = (frequencies_hz > DETUNING[0] * main_hz) & (frequencies_hz < DETUNING[1] * main_hz)
    frequencies_hz = np.where(own, frequencies_hz, main_hz)
    needed_hz = max(main_hz * _SAMPLES_PER_CYCLE, frequencies_hz.max() * _FEWEST_PER_CYCLE)
    averaged = max(1, int(min(signals.rate_hz / needed_hz, len(values) / 256)))
    rate_hz, samples = signals.rate_hz / averaged, len(values) // averaged
    omegas = np.clip(2 * np.pi * frequencies_hz / rate_hz, np.pi / _SAMPLES_PER_CYCLE / 2, 2.5)
    polarity = _polarity(values[: 4096 * averaged : averaged])
    x, highest = np.empty((2, values.shape[1], samples))
    means, tops = np.empty((2, len(x)))
    for k, omega in enumerate(omegas):
        series = values[: samples * averaged, k] * polarity
        means[k] = series.mean()
        series -= means[k]
        turns = [series[turn::averaged] for turn in range(averaged)]
        x[k], peaks = (np.mean(turns, axis=0), np.max(turns, axis=0)) if averaged > 1 else (series, series)
        interference.mend_glitches(x[k])
        wander = interference.wander(x[k], rate_hz, main_hz)
        x[k] -= wander
        highest[k], tops[k] = _highest(x[k], peaks - wander, omega), _top(x[k])
    for join in signals.joins:
        highest[:, max(0, join // averaged - MARGIN - 1) : join // averaged + MARGIN + 1] = np.inf
    return Traces(
        signals=x,
        readout=Readout(polarity=polarity),
        inputs=_inputs(signals.inputs, samples, averaged),
        means=means,
        highest=highest,
        tops=tops,
        omegas=omegas,
        rate_hz=rate_hz,
        averaged=averaged,
        stated_delays=None if delays_s is None else delays_s * rate_hz,
        positions=signals.positions.astype(float),
    )


def filtered(series: Array, response: Callable[[Spectrum], Spectrum]) -> Array:
    """Apply a response, given as a function of s = i omega, along the last axis."""
    samples = series.shape[-1]
    length = -(-(samples + 2 * _PADDING) // 1024) * 1024
    # An odd reflection continues both the value and the slope past each end.
    ends = [(0, 0)] * (series.ndim - 1) + [(_PADDING, _PADDING)]
    spectrum = np.fft.rfft(np.pad(series, ends, mode="reflect", reflect_type="odd"), length)
    return np.fft.irfft(spectrum * response(2j * np.pi * np.fft.rfftfreq(length)))[..., _PADDING:][
        ..., :samples
    ]


def _highest(x: Array, peaks: Array, omega: float) -> Array:
    halfway = (x[:-1] + x[1:]) / (2 * np.cos(omega / 2))
    return np.append(np.maximum(np.maximum(peaks[:-1], peaks[1:]), halfway), np.inf)


def _top(x: Array) -> float:
    few = np.sort(x[:: 1 + len(x) // 8192])
    return float(max(few[round(0.997 * (len(few) - 1))], x.std()))


def _inputs(drives: Array | None, samples: int, averaged: int) -> Array:
    if drives is None:
        return np.empty((0, samples))
    rows = drives[: samples * averaged].T.reshape(-1, samples, averaged).mean(axis=2)
    rows -= rows.mean(axis=1, keepdims=True)
    return np.vstack([np.roll(rows, lag, axis=1) for lag in (-1, 0, 1)])


def _frequencies_hz(values: Array, rate_hz: float) -> Array:
    length = 8192
    while True:
        rows = values[:length].T - values[:length].mean(axis=0)[:, None]
        rows /= np.maximum(abs(rows).max(axis=1, keepdims=True), 1e-300)
        frequencies_hz = Spectra(rows.astype(np.float32), rate_hz).main_peak()[0]
        if np.median(frequencies_hz) * length / rate_hz > _RESOLVED_CYCLES or length >= len(values):
            return np.maximum(frequencies_hz, rate_hz / len(values))
        length *= 8


def _polarity(values: Array) -> int:
    """The diode cuts a swing short, so the sharpest bends of x are on its side."""
    bends = np.diff(values, 2, axis=0)
    bends = np.clip(
        bends / np.maximum(np.sort(abs(bends), axis=0)[len(bends) * 99 // 100], 1e-300), -1.5, 1.5
    )
    return -1 if np.median((bends * bends * bends).mean(axis=0)) > 0 else 1
