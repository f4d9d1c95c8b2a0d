"""Steady tones, through which channels that never met seem to know each other.

Two oscillators at one steady frequency predict each other, because each averages out the other's noise. So
do channels that share hum or a periodic drive. With the tone itself among its columns, a channel gains
nothing from such a partner, while a real link still shows in everything that is not steady.
"""

import numpy as np
from numpy.typing import NDArray

from analysis.signals import Array

# A tone's amplitude and phase may wander as a polynomial of this degree over the recording.
_WANDER = 3
_MOST_SHARED = 3
_PADDING = 2
# Half-widths, in units of 1 / duration, of a line and of the surroundings that it must stand out of.
_LINE, _SURROUNDINGS = 2, 20
_LEAST_LINE_SHARE = 0.8


def find_tones(x: Array, spacing: int) -> list[list[float]]:
    """Return for each channel, in radians a sample, its main line if it is steady, and those most share."""
    boxes = len(x) // spacing
    points = 1 << (_PADDING * boxes - 1).bit_length()
    cell = points / boxes
    taper = np.hanning(boxes).astype(np.float32)
    tones, shared = [], np.zeros(points // 2 + 1, np.float32)
    for channel in x.T:
        means = channel[: boxes * spacing].reshape(boxes, spacing) @ np.ones(spacing)
        power = (
            np.abs(
                np.fft.rfft(
                    taper * ((means - means.mean()) / (means.std() or 1.0)).astype(np.float32), points
                )
            )
            ** 2
        )
        peak = int(power.argmax())
        tones.append([peak] if _is_line(power, peak, cell) else [])
        shared += np.log(power + 1e-20)
    shared = np.exp(shared / x.shape[1])
    reach = round(_SURROUNDINGS * cell)
    bands = np.pad(shared, (0, -len(shared) % reach), mode="reflect").reshape(-1, reach)
    heights = bands.max(axis=1) / np.median(bands, axis=1)
    peaks = [int(band * reach + bands[band].argmax()) for band in np.argsort(-heights)[: 2 * _MOST_SHARED]]
    lines = [peak for peak in peaks if _is_line(shared, peak, cell)][:_MOST_SHARED]
    return [
        [
            2 * np.pi * peak / (points * spacing)
            for peak in own + [k for k in lines if not own or abs(k - own[0]) > cell]
        ]
        for own in tones
    ]


def _is_line(power: Array, peak: int, cell: float) -> bool:
    line, around = (
        power[max(0, peak - round(k * cell)) : peak + round(k * cell) + 1] for k in (_LINE, _SURROUNDINGS)
    )
    return bool(
        _SURROUNDINGS * cell < peak < len(power) - _SURROUNDINGS * cell
        and power[peak] == line.max()
        and line.sum() > _LEAST_LINE_SHARE * around.sum()
    )


def tone_columns(tones: list[float], instants: NDArray[np.intp]) -> Array:
    """Return the columns that span each of the `tones` as it wanders."""
    times = instants.ravel()
    envelopes = (
        np.linspace(-1, 1, len(times)) ** np.arange(_WANDER + 1)[:, None]
        if tones
        else np.empty((0, len(times)))
    )
    phases = np.multiply.outer(tones, times)
    return (np.concatenate([np.cos(phases), np.sin(phases)])[:, None] * envelopes).reshape(-1, len(times))
