"""One result from the fits to x and to y of the same circuits at the same time.

The card's noise differs between the two, so together they show weaker links. z adds nothing here: between the
spikes it only decays, and the recurrence removes that exactly.
"""

from dataclasses import replace

import numpy as np

from analysis.links.circuit.thresholds import SHARED_ERROR
from analysis.links.decision import LEAST_SHOWN, decide, p_values
from analysis.links.results import Inference
from analysis.models.wiring import adjacency


def combine_fits(from_x: Inference, from_y: Inference) -> Inference:
    """Weigh two fits by their errors. Unless both have strengths of the same circuits, return `from_x`."""
    x_strengths, x_errors = from_x.strengths, from_x.errors
    y_strengths, y_errors = from_y.strengths, from_y.errors
    if x_strengths is None or x_errors is None or y_strengths is None or y_errors is None:
        return from_x
    if from_x.left_out.keys() != from_y.left_out.keys():
        return from_x
    x_share = y_errors**2 / np.maximum(x_errors**2 + y_errors**2, 1e-300)
    strengths = x_share * x_strengths + (1 - x_share) * y_strengths
    x_part, y_part = x_share * x_errors, (1 - x_share) * y_errors
    errors = np.sqrt(x_part**2 + y_part**2 + 2 * SHARED_ERROR * x_part * y_part)
    decision = decide(strengths, np.where(errors > 0, errors, np.inf))

    # Each fit knows best when its errors cannot be trusted, so a link must be sure in one of them.
    shown = {*from_x.sure_links, *from_y.sure_links}
    sure = sorted(shown & set(decision.links))
    x_open, y_open = set(from_x.open_pairs), set(from_y.open_pairs)
    undecided = x_open & y_open if sure else x_open | y_open
    open_pairs = sorted({*undecided, *decision.open_pairs, *decision.links, *shown} - set(sure))
    reason = None
    if open_pairs:
        cause = from_x.reason or from_y.reason or "They disagree, so check which channel is which circuit's."
        reason = f"The fits to x and to y together leave {len(open_pairs)} of the pairs open. {cause}"
    unlinked = errors[(errors > 0) & ~adjacency([*sure, *open_pairs], len(errors))]
    ruled_out = (from_x.ruled_out or from_y.ruled_out) if unlinked.size else None
    return replace(
        from_x,
        verdict="undetermined" if reason else "ok",
        reason=reason,
        scores=decision.scores,
        links=[] if reason else sure,
        sure_links=sure,
        open_pairs=open_pairs,
        directed_links=decision.directed_links,
        ruled_out=ruled_out and replace(ruled_out, least_link=LEAST_SHOWN * float(np.median(unlinked))),
        p_values=p_values(strengths, errors),
        strengths=strengths,
        errors=errors,
        parameters={**from_x.parameters, "also_fitted": "y"},
    )
