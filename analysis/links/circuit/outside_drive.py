"""Keeping a neighbour that was not recorded from passing for a link to one that was.

An unrecorded circuit follows its other neighbours, so they stand in for it in the regression. But it follows
them only near its own frequency, while a wire passes the whole shape of a signal, spikes and all. So where a
circuit seems to be driven from outside, each channel's band about the main frequency gets free columns of its
own, and links are judged on what lies outside that band.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.fitting.algebra import solve
from analysis.links.circuit.fitting import Drives, Fit, fit_rows, join
from analysis.links.circuit.links import Links
from analysis.links.circuit.traces import Traces
from analysis.links.decision import THRESHOLD, decide
from analysis.signals.sampling import Array, Progress

_BAND = 0.25
"""Half its width, as a share of the main frequency."""
_DRIVEN_SCORE = 5.0
_SYNCHRONY_ALLOWANCE = 20.0


def allow_for_outside_drive(
    traces: Traces, fit: Fit, progress: Progress, drives: Drives | None = None
) -> tuple[Fit, list[int]]:
    """Return the fit with the circuits that are driven from outside fitted anew, and those circuits.

    `drives` are those with which `fit` was made.
    """
    restless = _restlessness(traces, fit)
    suspects = np.flatnonzero((restless > 2.5) | _irregular(fit.links)).tolist()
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
        # Near synchrony the bands also help to average the card's noise, which shows no outside drive.
        from_noise = _SYNCHRONY_ALLOWANCE * tried.noise_shares[i] * (restless[i] < 4)
        if weights @ solve(covariance, weights) / count > 1 + _DRIVEN_SCORE * np.sqrt(2 / count) + from_noise:
            driven.append(i)
    fit = join(traces, fit.about, [refitted[row.i] if row.i in driven else row for row in fit.rows])
    return replace(fit, links=_checked_both_ways(fit.links, driven)), driven


def _restlessness(traces: Traces, fit: Fit) -> Array:
    """How many times more unexplained forcing each circuit has than the quietest ones."""
    card, dynamics, _, band = np.array([equation.noise for equation in fit.improved.equations]).T
    # Near the main frequency, the other kinds of noise act like so much white noise in the dynamics.
    forcing = (dynamics + band * np.pi / traces.omegas + card * traces.omegas**2 / 20) / traces.tops**2
    return np.asarray(forcing / np.quantile(forcing, 0.2))


def _irregular(links: Links) -> NDArray[np.bool_]:
    """The circuits that fit badly or have an odd link. Suspecting one wrongly only costs time."""
    strengths, errors = links.strengths, links.errors
    typical = decide(strengths, errors).typical
    odd = (abs(strengths - typical) > 0.2 * typical + 3 * errors) | _lopsided(links)
    return np.asarray((links.misfits > 1.7) | (odd & (abs(strengths) > 4 * errors)).any(axis=1))


def _lopsided(links: Links) -> NDArray[np.bool_]:
    strengths = links.strengths
    allowed = 0.35 * np.maximum(strengths, strengths.T) + 3 * np.hypot(links.errors, links.errors.T)
    return np.asarray(abs(strengths - strengths.T) > allowed)


def _checked_both_ways(links: Links, driven: list[int]) -> Links:
    """On a bench of two-way links, distrust one-way strengths that are weak or go into a driven circuit."""
    strengths = links.strengths
    found = strengths > THRESHOLD * links.errors
    if not found.any() or (found & _lopsided(links)).sum() > found.sum() / 2:
        return links
    doubted = found & (strengths.T < 2 * links.errors.T) & (strengths < np.median(strengths[found]) / 2)
    doubted[driven] = True
    return replace(links, errors=np.hypot(links.errors, doubted * (strengths - strengths.T) / 2))


def _bands(traces: Traces) -> Array:
    """Return each channel's band and its Hilbert transform: 2 x channels x samples."""
    samples, omega = traces.x.shape[1], np.median(traces.omegas)
    length = -(-(samples + 256) // 4096) * 4096
    passed = np.exp(-0.5 * ((2 * np.pi * np.fft.rfftfreq(length) - omega) / (_BAND * omega)) ** 4)
    bands = np.empty((2, *traces.x.shape))
    for k, series in enumerate(traces.x):
        bands[:, k] = np.fft.irfft(np.outer([1, 1j], np.fft.rfft(series, length) * passed))[:, :samples]
    return bands
