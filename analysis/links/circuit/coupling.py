"""Whether each link acts through x or through y, which its phase shows.

    recorded   through x   through y
    x          c = b       about c = -b
    y          c = b       c = -a1

Where y is recorded and every link acts through it, fitting c is enough. Otherwise c stays b, and a link
through y is fitted as the link through x that would act alike.
"""

from dataclasses import dataclass, replace

import numpy as np

from analysis.links.circuit.fitting import Estimate, Fit, excess_forcing
from analysis.links.circuit.readout import Spectrum
from analysis.links.circuit.stretches import Flags
from analysis.links.circuit.thresholds import COUPLING_SCORE, FEWEST_IN_LAYER, SUSPECT_FORCING
from analysis.links.circuit.traces import Traces, filtered
from analysis.links.decision import DIRECTION, THRESHOLD, decide
from analysis.models.wiring import Link, links_of
from analysis.signals.sampling import Array

_SLOWEST = 0.2
"""As a share of the main frequency. Below it, strong links leave x nothing to say of y."""
_PATH_LENGTH = 3
"""Each further link on a path adds only its strength over the angular frequency."""


@dataclass(frozen=True)
class Coupling:
    variables: str
    """One of "x", "y", "x and y", and "unknown" where the links are too weak to tell."""
    through_y: Flags
    """How each pair is fitted. One that shows no link has the variable of most links."""
    links_through_y: list[Link]
    """Those that show it, on a bench of both kinds."""
    links_in_doubt: list[Link]
    """Those that are too weak to show their variable there, or too few to make a second kind."""


def coupling_of(traces: Traces, fit: Fit) -> Coupling:
    """Read the variables off a fit in which all links were alike."""
    links = fit.links
    beyond = links.phase - (fit.about.expected_phase if traces.readout.variable == "y" else 0.0)
    found = decide(links.strengths, links.errors).scores > THRESHOLD
    found &= links.strengths > DIRECTION * links.errors
    phases = found * np.array([circuit.phases for circuit in links.circuits])
    variances = found * np.array([circuit.phase_variances for circuit in links.circuits])
    # The channels' delays cancel between the two directions of a link.
    linked, both_ways = found | found.T, found & found.T
    errors = np.sqrt(variances + variances.T + ~linked)
    from_common = (phases + phases.T) / errors
    from_middle = from_common + beyond * (found + 1.0 * found.T) / errors
    by_x, by_y = from_middle > COUPLING_SCORE, from_middle < -COUPLING_SCORE
    if min(len(links_of(by_x)), len(links_of(by_y))) >= FEWEST_IN_LAYER:
        through_y = np.where(linked, from_middle < 0, by_y.sum() > by_x.sum())
        return Coupling("x and y", through_y, links_of(by_y), links_of(linked & ~by_x & ~by_y))
    if abs(beyond) <= COUPLING_SCORE * links.phase_error:
        return Coupling("unknown", np.zeros_like(found), [], [])
    # A link with the other variable's phase is fitted with it, or its misfit would pass for an outside drive.
    odd = both_ways & (from_middle * beyond < 0) & (abs(from_common) > COUPLING_SCORE)
    # A true outside drive turns a link's phase too, but it leaves the circuit some unexplained forcing.
    driven = excess_forcing(traces, fit) > SUSPECT_FORCING
    odd[driven] = odd[:, driven] = False
    return Coupling("x" if beyond > 0 else "y", odd != (beyond < 0), [], links_of(odd))


def carrying_y(traces: Traces, fit: Fit, through_y: Flags, b: float) -> tuple[Traces, Estimate]:
    """Return traces in which those pairs carry y, and a start for their fit. `b` is the usual circuit's."""
    omega = float(np.median(traces.omegas))
    phase = float(np.arctan(b / omega))
    equations = [replace(equation, link_phase=phase) for equation in fit.improved.equations]
    c = np.array([[equation.c] for equation in equations])
    if traces.readout.variable == "y":
        # a1 is a third of b, and turns the phase by only 0.07.
        y_sources = filtered(traces.signals, lambda s: (s + b / 3) / (s - c))
    else:
        y_sources = filtered(_y_from_x(traces, fit, through_y, b), lambda s: -1 / (s - c))
    estimate = replace(fit.improved, equations=equations, expected_phase=phase)
    return replace(traces, y_sources=y_sources, through_y=through_y), estimate


def _y_from_x(traces: Traces, fit: Fit, through_y: Flags, b: float) -> Array:
    """Solve (D - b_j) y_j = w_j x_j + sum_l k_jl y_l, with y in the units in which it adds to -dx/dt."""
    poles = np.array([equation.poles for equation in fit.improved.equations])
    # The poles add up to b - a1. Links through x raise a circuit's a1, and those through y lower its b.
    growths = poles.sum(axis=1).real + (fit.links.strengths * ~through_y).sum(axis=1)
    own_b = (b + growths - np.median(growths))[:, None]
    w = (own_b - poles).prod(axis=1, keepdims=True).real
    slowest = _SLOWEST * np.median(traces.omegas)

    def y_by_force(s: Spectrum) -> Spectrum:
        return np.asarray(s**4 / (s**4 + slowest**4) / (s - own_b))

    y = np.zeros_like(traces.signals)
    for _ in range(_PATH_LENGTH):
        y = filtered(w * traces.signals + (fit.links.strengths * through_y) @ y, y_by_force)
    return y
