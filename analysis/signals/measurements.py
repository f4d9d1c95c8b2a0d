"""The measurements behind `signal_health`: numbers only, no verdicts.

They run several times a second in the window, so they use numpy alone and share one spectrum. Arrays in this
module are channels x samples, scaled to zero mean and unit variance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Array

Rows = NDArray[np.float32]

MAINS_HZ = (50.0, 60.0)
_LONGEST_PERIOD = 12
_COARSE_BINS = 256


class Spectra:
    """The Hann-windowed spectrum of each channel. `power` sums to about 1 along each row."""

    def __init__(self, rows: Rows, rate_hz: float) -> None:
        # Dropping under 1/16 of the samples leaves a length with no large prime factor.
        unit = 2 ** max(0, rows.shape[1].bit_length() - 5)
        length = rows.shape[1] // unit * unit
        window = np.hanning(length).astype(np.float32)
        window *= np.sqrt(2 / (window @ window))
        self.amplitudes = np.empty((len(rows), length // 2 + 1), np.complex64)
        for row, out in zip(rows, self.amplitudes, strict=True):
            np.fft.rfft(row[:length] * window, norm="ortho", out=out)
        self.power = abs(self.amplitudes) ** 2
        self.bin_hz = rate_hz / length
        self._pooled = max(4, self.power.shape[1] // _COARSE_BINS)
        whole = self.power.shape[1] // self._pooled * self._pooled
        self._coarse = self.power[:, :whole].reshape(len(rows), -1, self._pooled).mean(axis=2)

    def is_noise(self) -> NDArray[np.bool_]:
        """Whether each spectrum is flat, within the scatter of its pooled bins."""
        return np.asarray(self._coarse.max(axis=1) < 8 * np.median(self._coarse, axis=1))

    def main_peak(self) -> tuple[Array, Array]:
        """The centre in Hz, and the sum, of the power within 15 % of the strongest part of each spectrum."""
        found, share = np.zeros((2, len(self.power)))
        for k, power in enumerate(self.power):
            start = int(self._coarse[k].argmax()) * self._pooled
            peak = start + int(power[start : start + self._pooled].argmax())
            near = np.arange(max(0, int(0.85 * peak) - 1), min(int(1.15 * peak) + 3, len(power)))
            share[k] = power[near].sum()
            found[k] = near @ power[near] / max(share[k], 1e-30)
        return found * self.bin_hz, share

    def hum(self) -> tuple[Array, Array]:
        """Each channel's strongest mains line: its rms as a share of the channel's, and its frequency.

        The share is 0 where no line stands out, or where the record is too short to resolve one.
        """
        share, line_hz = np.zeros((2, len(self.power)))
        for hz in np.outer((1, 2, 3), MAINS_HZ).ravel():
            # A Hann window spreads a line over four bins, and the mains drift by some tenths of a percent.
            centre, half = round(hz / self.bin_hz), 2 + int(0.004 * hz / self.bin_hz)
            reach = min(8 * half, centre - 2)
            if reach < half + 3 or centre + reach >= self.power.shape[1]:
                continue
            line = self.power[:, centre - half : centre + half + 1]
            around = np.median(self.power[:, centre - reach : centre + reach + 1], axis=1)
            on_centre = abs(line.argmax(axis=1) - half) < half
            rms = np.sqrt(line.sum(axis=1)) * (on_centre & (line.max(axis=1) > 50 * around))
            line_hz[rms > share] = hz
            share = np.maximum(share, rms)
        return share, line_hz


@dataclass(frozen=True)
class Likeness:
    """How well a channel is explained by a filtered copy of the channel most like it."""

    partner: int
    unexplained: float
    """The share of the channel's rms, around the main frequency, that the copy leaves over."""
    resonance: float
    """The leftover's power at the main frequency over that beside it.

    A mere copy leaves the card's white noise, about 1. Two circuits in step still ring against each other.
    """


def likenesses(spectra: Spectra, main_hz: float) -> list[Likeness | None]:
    """Compare each channel with its closest partner. None where it has no close one."""
    count, bins = spectra.power.shape
    first, last = (min(int(edge * main_hz / spectra.bin_hz), bins) for edge in (0.5, 1.5))
    if last - first < 60:
        return [None] * count
    band = spectra.amplitudes[:, first:last].astype(np.complex128)
    products = band @ band.conj().T
    power = products.diagonal().real + 1e-30
    # Any two limit cycles of one frequency are coherent, but a copy also lags by no more than one scan.
    prompt = abs(np.angle(products)) < 1.2 * np.pi * main_hz / (bins * spectra.bin_hz)
    coherence = prompt * abs(products) / np.sqrt(np.outer(power, power)) - np.eye(count)
    slope = np.linspace(-1, 1, band.shape[1])
    found: list[Likeness | None] = [None] * count
    for k in np.flatnonzero(coherence.max(axis=1) > 0.98):
        j = int(coherence[k].argmax())
        # Powers of the frequency stand for any short delay or smooth filter. The channels scanned just
        # before the two leave their ghosts in them.
        ghosts = sorted({(j - 1) % count, (k - 1) % count} - {j, k})
        columns = np.vstack([band[j] * slope ** np.arange(3)[:, None], band[ghosts]])
        weights = np.linalg.lstsq(columns.conj() @ columns.T, columns.conj() @ band[k], rcond=1e-13)[0]
        left = np.abs(band[k] - weights @ columns) ** 2 + 1e-30
        resonance = left[abs(slope) < 0.25].mean() / left[abs(slope) > 0.5].mean()
        found[k] = Likeness(j, float(np.sqrt(left.sum() / power[k])), float(resonance))
    return found


def mirrors_previous(rows: Rows, k: int) -> bool:
    """Whether channel k is the conversion made just before it, scaled, plus nothing but white noise.

    That is what an open input reads. A circuit in step with its neighbour differs from it in a smooth way.
    """
    scan = rows[:, :8192].T.ravel().astype(float)
    at = np.arange(k + 2 * len(rows), len(scan), len(rows))
    earlier = np.column_stack([scan[at - 1], scan[at - 2]])
    left = scan[at] - earlier @ np.linalg.lstsq(earlier, scan[at])[0]
    return all(abs(left[lag:] @ left[:-lag]) <= 0.1 * (left @ left) for lag in (1, 2))


def flat_top_share(row: Rows) -> float:
    """The share of the samples that lie on a flat top, or 0 if the peaks are round.

    Round peaks put at most half of the samples within 4 d of the top in the first d, as a sine does.
    """
    span = np.ptp(row)
    highest = np.sort(row[row >= row.max() - 0.08 * span])
    top = highest[-min(1 + len(row) // 2000, len(highest))]
    depths = span * np.outer((0.002, 0.005, 0.012), (1, 4))
    near, wider = (len(highest) - np.searchsorted(highest, top - depths)).T
    # Coarse converter steps can leave the wider band with no level of its own.
    flat = (near - 2 * np.sqrt(near) > 0.62 * wider) & (wider > near) & (near > len(row) / 200)
    return float((near * flat).max() / len(row))


def repetition(row: Rows, samples_per_cycle: float) -> tuple[int, float] | None:
    """Return after how many cycles the troughs' depths repeat best, and the miss as a share of the rms.

    None where there are too few cycles, or too few samples in each, to tell.
    """
    if samples_per_cycle < 7 or len(row) < 60 * samples_per_cycle:
        return None
    stride = max(1, int(samples_per_cycle / 14))
    length = min(len(row), int(600 * samples_per_cycle)) // stride * stride
    y = row[:length].reshape(-1, stride).mean(axis=1) if stride > 1 else row[:length]
    at = 1 + np.flatnonzero((y[1:-1] < y[:-2]) & (y[1:-1] <= y[2:]) & (y[1:-1] < 0))
    if len(at) < 4 * _LONGEST_PERIOD:
        return None
    before, lowest, after = y[at - 1], y[at], y[at + 1]
    depths = lowest - (after - before) ** 2 / (8 * ((before - lowest) + (after - lowest)))
    runs = np.lib.stride_tricks.sliding_window_view(depths, _LONGEST_PERIOD + 1)
    misses = np.sqrt(np.mean((runs[:, 1:] - runs[:, :1]) ** 2, axis=0))
    period = int(np.argmax(misses <= 1.5 * misses.min()))
    return period + 1, float(misses[period])
