"""Keeping a neighbour that was not recorded from passing for a link to one that was.

An unrecorded circuit follows its other neighbours, so they stand in for it in the regression. But it follows
them only near its own frequency, while a wire passes the whole shape of a signal, spikes and all. So where a
circuit seems to be driven from outside, each channel's band about the main frequency gets free columns of its
own, and links are judged on what lies outside that band.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from analysis.fitting.algebra import solve
from analysis.links.circuit import thresholds
from analysis.links.circuit.fitting import Estimate, Fit, Terms, excess_forcing, fit_rows, join, with_rows
from analysis.links.circuit.links import Links, Row, RowFit
from analysis.links.circuit.stretches import Flags, Indices
from analysis.links.circuit.traces import Traces, filtered
from analysis.links.decision import DIRECTION, THRESHOLD, decide
from analysis.signals.sampling import Array, Progress

_BAND = 0.25
"""Half its width, as a share of the main frequency."""


def allow_for_outside_drive(
    traces: Traces, fit: Fit, progress: Progress, terms: Terms | None = None
) -> tuple[Fit, list[int]]:
    """Return the fit with the circuits that are driven from outside fitted anew, and those circuits.

    `terms` are those with which `fit` was made.
    """
    forcing = excess_forcing(traces, fit)
    suspects = np.flatnonzero((forcing > thresholds.SUSPECT_FORCING) | _irregular(fit.links)).tolist()
    if not suspects:
        return fit, []
    band = cache(lambda k: _band(traces.signals[k], float(np.median(traces.omegas))))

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
    if driven := [row.i for row in rows]:
        fit = join(traces, fit.about, fit.screen, with_rows(fit.rows, rows))
    return fit, driven


def possible_stand_ins(traces: Traces, fit: Fit, driven: list[int]) -> Flags:
    """The one-way strengths that could be those of a circuit that was not recorded.

    They are weak beside the unexplained forcing in the main band, or weak on a bench of two-way links, or go
    into a driven circuit without standing out plainly, or come from one, which follows its hidden drive.
    """
    strengths, errors, asymmetric = fit.links.strengths, fit.links.errors, _asymmetric(fit.links)
    found, plain = (strengths > score * errors for score in (THRESHOLD, thresholds.STAND_IN_SCORE))
    # The strength of a link that would force each circuit as much, from a signal of half its peak as rms.
    missing = np.sqrt([equation.noise[3] for equation in fit.improved.equations]) / (traces.tops / 2)
    one_way = found & (strengths.T < DIRECTION * errors.T)
    doubted = one_way & (strengths < missing[:, None] / 2)
    if found.any() and not (plain & asymmetric).any() and (found & asymmetric).sum() <= found.sum() / 2:
        doubted |= found & (strengths < np.median(strengths[found]) / 2) & (strengths.T < 2 * errors.T)
    doubted[driven] |= ~plain[driven]
    doubted[:, driven] |= one_way[:, driven]
    return np.asarray(doubted)


def _bands_matter(circuit: RowFit, count: int, forcing: float) -> bool:
    weights, covariance = circuit.terms[-count:], circuit.term_covariance[-count:, -count:]
    by_chance = 1 + thresholds.DRIVEN_SCORE * np.sqrt(2 / count)
    if forcing < thresholds.PLAIN_FORCING:
        by_chance += thresholds.SYNCHRONY_ALLOWANCE * circuit.noise_share
    return bool(weights @ solve(covariance, weights) / count > by_chance)


def _irregular(links: Links) -> Flags:
    """The circuits that fit badly or have an odd link."""
    strengths, errors = links.strengths, links.errors
    typical = decide(strengths, errors).typical
    odd = (abs(strengths - typical) > thresholds.SUSPECT_SPREAD * typical + 3 * errors) | _asymmetric(links)
    has_odd_link = (odd & (abs(strengths) > 4 * errors)).any(axis=1)
    misfits = np.array([circuit.misfit for circuit in links.circuits])
    return np.asarray((misfits > thresholds.SUSPECT_MISFIT) | has_odd_link)


def _asymmetric(links: Links) -> Flags:
    strengths, errors = links.strengths, links.errors
    allowed = thresholds.ASYMMETRY * np.maximum(strengths, strengths.T) + 3 * np.hypot(errors, errors.T)
    return np.asarray(abs(strengths - strengths.T) > allowed)


def _band(series: Array, omega: float) -> Array:
    """Return the band of a series about `omega`, and its Hilbert transform."""
    return filtered(
        series, lambda s: np.outer([1, 1j], np.exp(-0.5 * (abs(s.imag - omega) / (_BAND * omega)) ** 4))
    )
