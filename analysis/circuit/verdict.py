"""When a circuit fit does not decide the wiring, and what would."""

from collections.abc import Sequence

import numpy as np

from analysis.circuit.fitting import Fit
from analysis.circuit.traces import Traces
from analysis.decision import Decision
from analysis.screening import SYNCHRONY_REMEDY

_MOST_NOISE_SHARE = 0.6
_BLIND = 0.002
"""Errors above this share of the circuits' angular frequency could hide a whole network."""


def doubt(traces: Traces, fit: Fit, decision: Decision, names: Sequence[str]) -> str | None:
    """Return why the `decision` cannot be trusted, with the remedy, or None if it can."""
    links = fit.links
    if links.noise_shares.max() > _MOST_NOISE_SHARE:
        return f"The circuits are so near synchrony that they differ by little but noise. {SYNCHRONY_REMEDY}"
    if decision.open_pairs:
        i, j = decision.open_pairs[0]
        return (
            f"{len(decision.open_pairs)} pairs may or may not be linked, such as {names[i]} and {names[j]}."
        )
    if not decision.links and np.minimum(links.errors, links.errors.T).max() > _BLIND * np.median(
        traces.omegas
    ):
        return "blind"
    return None
