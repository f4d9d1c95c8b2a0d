"""Keeping a neighbour that was not recorded from passing for a link to one that was.

An unrecorded circuit follows its other neighbours, so they stand in for it in the regression. But it follows
them only near its own frequency, while a wire passes the whole shape of a signal, spikes and all. So where a
circuit seems to be driven from outside, each channel's band about the main frequency gets free columns of its
own, and links are judged on what lies outside that band.
"""

import numpy as np
from numpy.typing import NDArray

from analysis.circuit.fitting import Drives, Fit, fit_rows, join
from analysis.circuit.traces import Traces
from analysis.decision import decide
from analysis.signals import Array, Progress

_BAND = 0.25
"""Half its width, as a share of the main frequency."""
_DRIVEN_SCORE = 5.0


def allow_for_outside_drive(
    traces: Traces, fit: Fit, progress: Progress, drives: Drives | None = None
) -> tuple[Fit, list[int]]:
    """Return the fit with the circuits that are driven from outside fitted anew, and those circuits.

    `drives` are those with which `fit` was made.
    """
    suspects = np.flatnonzero(_suspects(traces, fit)).tolist()
    if not suspects:
        return fit, []
    bands = _bands(traces)

    def with_bands(i: int) -> Array:
        return np.vstack([*([drives(i)] if drives else []), *np.delete(bands, i, axis=1)])

    refitted = {row.i: row for row in fit_rows(traces, fit.about, suspects, progress, with_bands)}
    tried = join(traces, fit.about, [refitted.get(row.i, row) for row in fit.rows]).links
    count = 2 * (len(fit.rows) - 1)
    driven = []
    for i in suspects:
        weights, covariance = tried.drives[i][-count:], tried.drive_covariances[i][-count:, -count:]
        if weights @ np.linalg.solve(covariance, weights) > count + _DRIVEN_SCORE * np.sqrt(2 * count):
            driven.append(i)
    return join(traces, fit.about, [refitted[row.i] if row.i in driven else row for row in fit.rows]), driven


def _suspects(traces: Traces, fit: Fit) -> NDArray[np.bool_]:
    """The circuits with any sign of an outside drive. Suspecting one wrongly only costs time."""
    links = fit.links
    noise = np.array([equation.noise for equation in fit.improved.equations])
    # A drive near the main frequency acts like white noise of its variance times the time that it is coherent.
    forcing = (
        noise[:, 1] + noise[:, 3] * np.pi / traces.omegas + noise[:, 0] * traces.omegas**2 / 20
    ) / traces.tops**2
    decision = decide(links.strengths, links.errors)
    shown = links.strengths > 4 * links.errors
    unusual = abs(links.strengths - decision.typical) > 0.2 * decision.typical + 3 * links.errors
    lopsided = abs(links.strengths - links.strengths.T) > 0.3 * links.strengths + 3 * links.errors
    return np.asarray(
        (links.misfits > 1.7)
        | (forcing > 2.5 * np.quantile(forcing, 0.2))
        | (shown & (unusual | lopsided)).any(axis=1)
    )


def _bands(traces: Traces) -> Array:
    """Return each channel's band and its Hilbert transform: 2 x channels x samples."""
    samples, omega = traces.x.shape[1], np.median(traces.omegas)
    length = -(-(samples + 256) // 4096) * 4096
    passed = np.exp(-0.5 * ((2 * np.pi * np.fft.rfftfreq(length) - omega) / (_BAND * omega)) ** 4)
    bands = np.empty((2, *traces.x.shape))
    for k, series in enumerate(traces.x):
        bands[:, k] = np.fft.irfft(np.outer([1, 1j], np.fft.rfft(series, length) * passed))[:, :samples]
    return bands
