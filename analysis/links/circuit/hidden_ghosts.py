"""Keeping the ghost of a circuit's y or z from passing for a link from that circuit.

Where the card also scans y or z, the channel read before an x may be one of those, and the fit lacks it.
But y follows from x by (D - b) y = w x, and z is a sum of x, y and dx/dt, so two further columns hold both.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from analysis.fitting.algebra import solve
from analysis.links.circuit.fitting import Estimate, Fit, Terms, fit_rows
from analysis.links.circuit.links import expected_delays
from analysis.links.circuit.readout import USUAL_B, Spectrum
from analysis.links.circuit.thresholds import HIDDEN_GHOST_SCORE, ONE_SIDED_SCORE, SUSPECT_MISFIT
from analysis.links.circuit.traces import Traces, filtered
from analysis.signals.sampling import Array, Progress


def hidden_ghosts(traces: Traces, fit: Fit, progress: Progress) -> tuple[Estimate, Terms] | None:
    """Return a fresh start and terms for each circuit's ghost, or None if no circuit shows one."""
    strengths, errors = fit.links.strengths, fit.links.errors
    one_sided = abs(strengths - strengths.T) > ONE_SIDED_SCORE * errors
    misfitting = [circuit.misfit > SUSPECT_MISFIT for circuit in fit.links.circuits]
    suspects = [row.i for row in fit.rows if one_sided[row.i, row.ghost_source] or misfitting[row.i]]
    if traces.readout.variable != "x" or not suspects:
        return None
    # The false links have any phase, and so have spoilt the delays.
    equations = [replace(each, link_phase=fit.about.expected_phase) for each in fit.improved.equations]
    start = replace(fit.improved, equations=equations, delays=expected_delays(traces)[0])
    ghost = cache(lambda i: _ghost_as_force(traces, start, i))

    def terms(i: int, _: object) -> Array:
        return ghost(i)

    rows = fit_rows(traces, start, fit.screen, suspects, progress, terms)
    squares = [row.estimate[-2:] @ solve(row.covariance[-2:, -2:], row.estimate[-2:]) for row in rows]
    return (start, terms) if max(squares) > HIDDEN_GHOST_SCORE**2 else None


def _ghost_as_force(traces: Traces, start: Estimate, i: int) -> Array:
    """The terms in circuit i's dx/dt that would add y and dx/dt of the circuit scanned before to its x."""
    equation, delays = start.equations[i], start.delays
    source, (first, second), b = equation.ghost_source, equation.poles, USUAL_B * equation.omega
    # The first channel of a scan holds the ghost of the scan before.
    delay = delays[i] + (delays[source] > delays[i]) / traces.averaged

    def response(s: Spectrum) -> Spectrum:
        as_force = np.exp(-delay * s) * (s - first) * (s - second) / (s - equation.c)
        return np.array([as_force / (s - b), as_force * np.sinh(s)])

    return filtered(traces.signals[source], response)
