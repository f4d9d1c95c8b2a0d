"""Keeping a neighbour that was not recorded from passing for a link to one that was.

An unrecorded circuit follows its other neighbours, so they stand in for it in the regression. But it follows
them only near its own frequency, while a wire passes the whole shape of a signal, spikes and all. So where a
circuit seems to be driven from outside, each channel's band about the main frequency gets free columns of its
own, and links are judged on what lies outside that band.
"""

from copy import copy
from dataclasses import replace
from functools import cache

import numpy as np

from analysis.fitting.algebra import solve
from analysis.links.circuit import thresholds
from analysis.links.circuit.fitting import Estimate, Fit, Terms, fit_rows, join, with_rows
from analysis.links.circuit.links import Links, Row, RowFit
from analysis.links.circuit.stretches import Flags, Indices
from analysis.links.circuit.traces import Traces, filtered
from analysis.links.decision import THRESHOLD, decide
from analysis.signals.sampling import Array, Progress

_BAND = 0.25
"""Half its width, as a share of the main frequency."""


def allow_for_outside_drive(
    traces: Traces, fit: Fit, progress: Progress, terms: Terms | None = None
) -> tuple[Fit, list[int]]:
    """Return the fit with the circuits that are driven from outside fitted anew, and those circuits.

    `terms` are those with which `fit` was made.
    """
    forcing = _excess_forcing(traces, fit)
    suspects = np.flatnonzero((forcing > thresholds.SUSPECT_FORCING) | _irregular(fit.links)).tolist()
    if not suspects:
        return fit, []
    band = cache(lambda k: _band(traces.sources[k], float(np.median(traces.omegas))))

    def with_bands(i: int, channels: Indices) -> Array:
        return np.vstack([*([terms(i, channels)] if terms else []), *(band(k) for k in channels if k != i)])

    def driven_among(circuits: list[int], about: Estimate) -> list[Row]:
        rows = fit_rows(traces, about, fit.screen, circuits, progress, with_bands)
        tried = join(traces, about, fit.screen, with_rows(fit.rows, rows)).links.circuits
        return [row for row in rows if _bands_matter(tried[row.i], 2 * len(row.others), forcing[row.i])]

    rows = driven_among(suspects, fit.about)
    if rows and fit.screen:
        # The screen knows nothing of the bands, so all pairs of these circuits are fitted.
        every_pair = replace(fit.about, candidates=np.ones_like(fit.about.candidates))
        rows = driven_among([row.i for row in rows], every_pair)
    if not rows:
        return fit, []
    fit, driven = join(traces, fit.about, fit.screen, with_rows(fit.rows, rows)), [row.i for row in rows]
    return replace(fit, links=_checked_both_ways(fit.links, driven)), driven


def _bands_matter(circuit: RowFit, count: int, forcing: float) -> bool:
    weights, covariance = circuit.terms[-count:], circuit.term_covariance[-count:, -count:]
    by_chance = 1 + thresholds.DRIVEN_SCORE * np.sqrt(2 / count)
    if forcing < thresholds.PLAIN_FORCING:
        by_chance += thresholds.SYNCHRONY_ALLOWANCE * circuit.noise_share
    return bool(weights @ solve(covariance, weights) / count > by_chance)


def _excess_forcing(traces: Traces, fit: Fit) -> Array:
    """How many times more unexplained forcing each circuit has than the quietest ones."""
    card, dynamics, _, band = np.array([equation.noise for equation in fit.improved.equations]).T
    # Near the main frequency, the other kinds of noise act like so much white noise in the dynamics.
    forcing = (dynamics + band * np.pi / traces.omegas + card * traces.omegas**2 / 20) / traces.tops**2
    return np.asarray(forcing / np.quantile(forcing, 0.2))


def _irregular(links: Links) -> Flags:
    """The circuits that fit badly or have an odd link."""
    strengths, errors = links.strengths, links.errors
    typical = decide(strengths, errors).typical
    odd = (abs(strengths - typical) > thresholds.SUSPECT_SPREAD * typical + 3 * errors) | _asymmetric(links)
    has_odd_link = (odd & (abs(strengths) > 4 * errors)).any(axis=1)
    return np.asarray((links.misfits > thresholds.SUSPECT_MISFIT) | has_odd_link)


def _asymmetric(links: Links) -> Flags:
    strengths, errors = links.strengths, links.errors
    allowed = thresholds.ASYMMETRY * np.maximum(strengths, strengths.T) + 3 * np.hypot(errors, errors.T)
    return np.asarray(abs(strengths - strengths.T) > allowed)


def _checked_both_ways(links: Links, driven: list[int]) -> Links:
    """On a bench of two-way links, distrust one-way strengths that are weak or go into a driven circuit."""
    strengths = links.strengths
    found = strengths > THRESHOLD * links.errors
    if not found.any() or (found & _asymmetric(links)).sum() > found.sum() / 2:
        return links
    doubted = found & (strengths.T < 2 * links.errors.T) & (strengths < np.median(strengths[found]) / 2)
    doubted[driven] = True
    checked = copy(links)
    checked.errors = np.hypot(links.errors, doubted * (strengths - strengths.T) / 2)
    return checked


def _band(series: Array, omega: float) -> Array:
    """Return the band of a series about `omega`, and its Hilbert transform."""
    return filtered(
        series, lambda s: np.outer([1, 1j], np.exp(-0.5 * ((s.imag - omega) / (_BAND * omega)) ** 4))
    )
