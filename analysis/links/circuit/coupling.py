"""Whether the circuits are coupled through x or through y, which the phase of their links shows.

    recorded   through x   through y
    x          c = b       about c = -b
    y          c = b       c = -a1

Only x that is coupled through y needs more than another c. Its links carry y, which is then worked out from
the x of all circuits.
"""

from dataclasses import replace

import numpy as np

from analysis.links.circuit.fitting import Estimate, Fit
from analysis.links.circuit.readout import Spectrum, Variable
from analysis.links.circuit.thresholds import COUPLING_SCORE
from analysis.links.circuit.traces import Traces, filtered

_SLOWEST = 0.2
"""As a share of the main frequency. Below it, strong links leave x nothing to say of y."""
_PATH_LENGTH = 3
"""Each further link on a path adds only its strength over the angular frequency."""


def coupled_variable(traces: Traces, fit: Fit) -> Variable | None:
    """Return None where the links are too weak to tell."""
    middle = fit.about.expected_phase if traces.readout.variable == "y" else 0.0
    score = (fit.links.phase - middle) / fit.links.phase_error
    return "x" if score > COUPLING_SCORE else "y" if score < -COUPLING_SCORE else None


def carrying_y(traces: Traces, fit: Fit, b: float) -> tuple[Traces, Estimate]:
    """Return traces of x whose links carry y, and a start for their fit. `b` is the circuits' usual one.

    Circuit j has (D - b_j) y_j = w_j x_j + sum_l k_jl y_l. A term k y_j in dy/dt acts as -k y_j / (D - c)
    would in dx/dt, and that is made the source.
    """
    equations = [replace(each, link_phase=fit.about.expected_phase) for each in fit.improved.equations]
    poles = np.array([equation.poles for equation in equations])
    # The poles add up to b - a1. Links lower each circuit's b by their strengths, and leave a1 alone.
    growths = poles.sum(axis=1).real
    own_b = (b + growths - np.median(growths))[:, None]
    w = (own_b - poles).prod(axis=1, keepdims=True).real
    c, omega = np.array([[equation.c] for equation in equations]), np.median(traces.omegas)

    def y_by_force(s: Spectrum) -> Spectrum:
        return np.asarray(s**4 / (s**4 + (_SLOWEST * omega) ** 4) / (s - own_b))

    y = np.zeros_like(traces.signals)
    for _ in range(_PATH_LENGTH):
        y = filtered(w * traces.signals + fit.links.strengths @ y, y_by_force)
    sources = filtered(y, lambda s: -1 / (s - c))
    return replace(traces, sources=sources), replace(fit.improved, equations=equations)
