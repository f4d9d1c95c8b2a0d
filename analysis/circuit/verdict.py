"""When a circuit fit does not decide the wiring, and what would."""

from collections.abc import Sequence

import numpy as np

from analysis.circuit.links import Links
from analysis.circuit.traces import Traces
from analysis.decision import THRESHOLD, Decision
from analysis.screening import SYNCHRONY_REMEDY
from analysis.signals import Array

_MOST_NOISE_SHARE = 0.6
_ALIKE_NOISE_SHARE = 0.03
_BLIND = 0.002
"""Errors above this share of the circuits' angular frequency could hide a whole network."""
_TOO_WEAK_REMEDY = "Raise the coupling, or record for longer."


def doubt(
    traces: Traces, links: Links, decision: Decision, driven: list[int], names: Sequence[str]
) -> str | None:
    """Return why the `decision` cannot be trusted, with the remedy, or None if it can.

    `driven` are the circuits that something drives from outside.
    """
    if links.noise_shares.max() > _MOST_NOISE_SHARE:
        return f"The circuits are nearly synchronised, and differ by little but noise. {SYNCHRONY_REMEDY}"
    pairs = ~np.eye(len(names), dtype=bool)
    scores = links.strengths / np.where(pairs, links.errors, 1)
    if scores.min() < -1.2 * THRESHOLD:
        i, j = np.unravel_index(scores.argmin(), scores.shape)
        return (
            f"{names[j]} seems to repel {names[i]}, which no link between circuits does. Check that neither "
            "signal is inverted, and that every coupled circuit is recorded."
        )

    errors = np.minimum(links.errors, links.errors.T)
    if decision.open_pairs:
        (i, j), count = decision.open_pairs[0], len(decision.open_pairs)
        what = f"The data leave {count} of the pairs open, such as {names[i]} and {names[j]}"
    elif decision.links:
        return None
    elif errors.max() > _BLIND * np.median(traces.omegas):
        i, j = np.unravel_index(errors.argmax(), errors.shape)
        what = f"No link shows, but one of {THRESHOLD * errors.max() * traces.rate_hz:.3g} /s may hide"
    elif _faintly_coupled(scores):
        return f"The circuits are coupled, but too weakly to tell which pairs are linked. {_TOO_WEAK_REMEDY}"
    else:
        return None
    if i in driven and j in driven:
        return (
            f"{what}: something that the fit lacks drives both {names[i]} and {names[j]}. Record every coupled "
            "circuit, or look for three-body terms with `rigapp interactions`. A longer recording helps too."
        )
    if links.noise_shares.max() > _ALIKE_NOISE_SHARE and decision.typical > 10 * _BLIND * np.median(
        traces.omegas
    ):
        return f"{what}: the circuits are nearly synchronised. {SYNCHRONY_REMEDY}"
    return f"{what}: the signals are too short or too noisy for so weak a coupling. {_TOO_WEAK_REMEDY}"


def _faintly_coupled(scores: Array) -> bool:
    """Whether the pairs together show more attraction than noise would, though no one pair stands out."""
    joint = np.maximum(scores + scores.T, 0)[np.triu_indices(len(scores), 1)] / np.sqrt(2)
    # From noise alone, each square has a mean of 1/2 and a variance of 5/4, and their sum has a long tail.
    return bool(joint @ joint > len(joint) / 2 + 4 * np.sqrt(1.25 * len(joint)) + 10)
