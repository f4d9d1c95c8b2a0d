"""When a circuit fit does not decide the wiring, and what would."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.links.circuit.links import Links
from analysis.links.circuit.traces import Traces
from analysis.links.decision import THRESHOLD, Decision, decide
from analysis.models.wiring import links_of
from analysis.signals.sampling import Array
from analysis.signals.screening import SYNCHRONY_REMEDY

_MOST_NOISE_SHARE = 0.6
_MOST_GHOST = 0.5
_ALIKE_NOISE_SHARE = 0.03
_DILUTION_ERROR = 1.2
_STRONG = 0.02
"""Links above this share of the angular frequency can pull circuits into step."""
_LOCKING = 0.06
"""Links above this share hold them nearly in step."""
_BLIND = 0.002
"""Errors above this share of the circuits' angular frequency could hide a whole network."""
_TOO_WEAK_REMEDY = "Raise the coupling, or record for longer."


@dataclass(frozen=True, kw_only=True)
class Judgement:
    decision: Decision
    errors: Array
    """Of the strengths, with what noise may have hidden."""
    reason: str | None
    """Why the decision cannot be trusted, with the remedy."""


def judge(traces: Traces, links: Links, driven: list[int], names: Sequence[str]) -> Judgement:
    """Decide the links. `driven` are the circuits that something drives from outside."""
    decision = decide(links.strengths, links.errors)
    # Dilution cannot make a link, but it can hide one.
    errors = np.hypot(links.errors, _DILUTION_ERROR * links.dilutions * decision.typical)
    hidden = set(decide(links.strengths, errors).open_pairs) - set(decision.links)
    if decision.typical > _LOCKING * np.median(traces.omegas):
        # The errors are least sure near synchrony, so a link that only just passes is left open.
        hidden |= set(decision.links) - set(links_of(decision.scores > 1.3 * THRESHOLD))
    decision = replace(decision, open_pairs=sorted({*decision.open_pairs, *hidden}))
    return Judgement(decision=decision, errors=errors, reason=_doubt(traces, links, decision, driven, names))


def _doubt(
    traces: Traces, links: Links, decision: Decision, driven: list[int], names: Sequence[str]
) -> str | None:
    if links.noise_shares.max() > _MOST_NOISE_SHARE:
        return f"The circuits are nearly synchronised, and differ by little but noise. {SYNCHRONY_REMEDY}"
    if abs(links.ghosts).max() > _MOST_GHOST:
        return (
            f"{names[int(abs(links.ghosts).argmax())]} is largely another channel's signal. Check that each "
            "input has a lead to its own circuit, and is measured against ground."
        )
    pairs = ~np.eye(len(names), dtype=bool)
    scores = links.strengths / np.where(pairs, links.errors, 1)
    if scores.min() < -1.2 * THRESHOLD:
        i, j = divmod(int(scores.argmin()), len(names))
        return (
            f"{names[j]} seems to repel {names[i]}, which no link between circuits does. Check that neither "
            "signal is inverted, and that every coupled circuit is recorded."
        )

    errors, omega = np.minimum(links.errors, links.errors.T), np.median(traces.omegas)
    if decision.open_pairs:
        (i, j), count = decision.open_pairs[0], len(decision.open_pairs)
        what = f"The data leave {count} of the pairs open, such as {names[i]} and {names[j]}"
    elif decision.links:
        return None
    elif errors.max() > _BLIND * omega:
        i, j = divmod(int(errors.argmax()), len(names))
        what = f"No link shows, but one of {THRESHOLD * errors.max() * traces.rate_hz:.3g} /s may hide"
    elif _faintly_coupled(scores):
        return f"The circuits are coupled, but too weakly to tell which pairs are linked. {_TOO_WEAK_REMEDY}"
    else:
        return None
    if i in driven and j in driven:
        return (
            f"{what}: something that the fit lacks drives both {names[i]} and {names[j]}. Record every "
            "coupled circuit, look for three-body terms with `rigapp interactions`, or record for longer."
        )
    if links.noise_shares.max() > _ALIKE_NOISE_SHARE and decision.typical > _STRONG * omega:
        return f"{what}: the circuits are nearly synchronised. {SYNCHRONY_REMEDY}"
    return f"{what}: the signals are too short or too noisy for so weak a coupling. {_TOO_WEAK_REMEDY}"


def _faintly_coupled(scores: Array) -> bool:
    """Whether the pairs together show more attraction than noise would, though no one pair stands out."""
    joint = np.maximum(scores + scores.T, 0)[np.triu_indices(len(scores), 1)] / np.sqrt(2)
    # From noise alone, each square has a mean of 1/2 and a variance of 5/4, and their sum has a long tail.
    return bool(joint @ joint > len(joint) / 2 + 4 * np.sqrt(1.25 * len(joint)) + 10)
