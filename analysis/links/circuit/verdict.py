"""Which links of a circuit fit are sure, which pairs stay open, and what would decide them."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.links.circuit import thresholds
from analysis.links.circuit.fitting import Fit
from analysis.links.circuit.links import Links
from analysis.links.circuit.outside_drive import possible_stand_ins
from analysis.links.circuit.traces import Traces
from analysis.links.decision import DIRECTION, LEAST_SHOWN, THRESHOLD, Decision, decide, p_values
from analysis.models.wiring import Link, adjacency, links_of
from analysis.signals.sampling import Array, Signals
from analysis.signals.screening import synchrony_remedy

_TOO_WEAK_REMEDY = "Raise the coupling, or record for longer."


@dataclass(frozen=True, kw_only=True)
class Judgement:
    decision: Decision
    """Its links are the sure ones."""
    errors: Array
    """Of the strengths, with what noise may have hidden."""
    p_values: Array
    least_link: float | None
    """What would have shown in the usual pair that is ruled out, if any is."""
    reason: str | None
    """Why the wiring is not decided, with the remedy."""


def judge(traces: Traces, fit: Fit, driven: list[int], signals: Signals) -> Judgement:
    """Decide the links. `driven` are the circuits that something drives from outside."""
    stand_ins, count = possible_stand_ins(traces, fit, driven), traces.circuits
    unmatched = (fit.links.strengths - fit.links.strengths.T) / 2
    links = replace(fit.links, errors=np.hypot(fit.links.errors, stand_ins * unmatched))
    decision = decide(links.strengths, links.errors)
    # Dilution cannot make a link, but it can hide one.
    errors = np.hypot(links.errors, thresholds.DILUTION_ERROR * links.dilutions * decision.typical)
    plain_stand_ins = links_of(stand_ins & (_scores(fit.links) > thresholds.STAND_IN_SCORE))
    could_hide = [*decision.open_pairs, *decide(links.strengths, errors).open_pairs, *plain_stand_ins]
    linked = adjacency(decision.links, count)
    undecided = adjacency(could_hide, count) & ~linked
    best_scores = np.maximum(decision.scores, decision.scores.T)
    if decision.typical > thresholds.LOCKING * np.median(traces.omegas):
        undecided |= linked & (best_scores < thresholds.LOCKED_SCORE)

    reason, doubted = _fault(links, signals)
    if links.noise_share > thresholds.MOST_NOISE_SHARE:
        reason = "The circuits are nearly synchronised, and differ by little but noise. "
        reason += synchrony_remedy(signals.bench)
        shown = (_scores(links) > DIRECTION) & (links.dilutions < thresholds.MOST_DILUTION)
        undecided = ~(shown & shown.T & (best_scores > thresholds.SYNCHRONISED_SCORE))
    elif reason is None and undecided.any():
        reason = _why_open(traces, links, decision, links_of(undecided), driven, signals)
    elif reason is None and not decision.links:
        reason = _why_not_empty(traces, links, decision, driven, signals)
        undecided[:] = reason is not None
    undecided[doubted] = undecided[:, doubted] = True
    ruled_out = ~(linked | undecided | np.eye(count, dtype=bool))
    return Judgement(
        decision=replace(decision, links=links_of(linked & ~undecided), open_pairs=links_of(undecided)),
        errors=errors,
        p_values=p_values(links.strengths, links.errors),
        least_link=LEAST_SHOWN * float(np.median(errors[ruled_out])) if ruled_out.any() else None,
        reason=reason,
    )


def _fault(links: Links, signals: Signals) -> tuple[str | None, list[int]]:
    """Return what makes the errors themselves untrustworthy, if anything, and for which circuits."""
    names = signals.names
    if abs(links.ghosts).max() > thresholds.MOST_GHOST:
        remedy = "Leave it out."
        if signals.bench:
            remedy = "Check that each input has a lead to its own circuit, and is measured against ground."
        name = names[int(abs(links.ghosts).argmax())]
        return f"{name} is largely another channel's signal. {remedy}", list(range(len(names)))
    scores = _scores(links)
    if scores.min() < thresholds.REPULSION_SCORE:
        i, j = divmod(int(scores.argmin()), len(names))
        reason = (
            f"{names[j]} seems to repel {names[i]}, which no link between circuits does. Check that neither "
            "signal is inverted, and that every coupled circuit is recorded."
        )
        return reason, np.unique(np.argwhere(scores < thresholds.REPULSION_SCORE)).tolist()
    return None, []


def _why_open(
    traces: Traces, links: Links, decision: Decision, pairs: list[Link], driven: list[int], signals: Signals
) -> str:
    (i, j), names = pairs[0], signals.names
    what = f"The data leave {len(pairs)} of the pairs open, such as {names[i]} and {names[j]}"
    return f"{what}: {_cause(traces, links, decision, pairs[0], driven, signals)}"


def _why_not_empty(
    traces: Traces, links: Links, decision: Decision, driven: list[int], signals: Signals
) -> str | None:
    """Why the circuits cannot be called uncoupled, though no link shows."""
    errors = np.minimum(links.errors, links.errors.T)
    if errors.max() > thresholds.BLIND * np.median(traces.omegas):
        cause = _cause(traces, links, decision, divmod(int(errors.argmax()), len(errors)), driven, signals)
        return (
            f"No link shows, but one of {THRESHOLD * errors.max() * traces.rate_hz:.3g} /s may hide: {cause}"
        )
    if _faintly_coupled(_scores(links)):
        return f"The circuits are coupled, but too weakly to tell which pairs are linked. {_TOO_WEAK_REMEDY}"
    return None


def _cause(
    traces: Traces, links: Links, decision: Decision, pair: Link, driven: list[int], signals: Signals
) -> str:
    if set(pair) <= set(driven):
        first, second = (signals.names[k] for k in pair)
        return (
            f"something that the fit lacks drives both {first} and {second}. Record every coupled circuit "
            "and every drive, look for three-body terms with `rigapp interactions`, or record for longer."
        )
    strong = decision.typical > thresholds.STRONG * np.median(traces.omegas)
    if strong and links.noise_share > thresholds.ALIKE_NOISE_SHARE:
        return f"the circuits are nearly synchronised. {synchrony_remedy(signals.bench)}"
    return f"the signals are too short or too noisy for so weak a coupling. {_TOO_WEAK_REMEDY}"


def _scores(links: Links) -> Array:
    return np.asarray(links.strengths / (links.errors + np.eye(len(links.errors))))


def _faintly_coupled(scores: Array) -> bool:
    """Whether the pairs together show more attraction than noise would, though no one pair stands out."""
    joint = np.maximum(scores + scores.T, 0)[np.triu_indices(len(scores), 1)] / np.sqrt(2)
    # From noise alone, each square has a mean of 1/2 and a variance of 5/4, and their sum has a long tail.
    return bool(joint @ joint > len(joint) / 2 + 4 * np.sqrt(1.25 * len(joint)) + 10)
