"""One network from results that measure no strengths: each step votes for the links that it is sure of."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.links.methods import METHODS
from analysis.links.results import Inference
from analysis.models.wiring import adjacency, links_of
from analysis.signals.sampling import Array

_SURE_SHARE = 1 / 3
"""A link needs more than this share of all steps, those that saw nothing included. It is under a half because
a sweep's weaker steps see only some of the links."""
_STRAY_SHARE = 1 / 8
"""A method errs in about one step of twenty, so a pair that is seen this seldom is a slip, and not open."""


def vote(results: Sequence[Inference], levels: Array) -> Inference:
    """Keep the links that most steps find. `levels` are their couplings, NaN where unknown.

    A step's vote weighs as much as the other steps agree with it. A step that saw nothing votes against every
    link, unless it is more weakly coupled than all that saw one.
    """
    first, count = results[0], len(results[0].scores)
    saw = np.array([bool(result.sure_links) for result in results])
    onset = abs(levels[saw]).min(initial=np.inf) if saw.any() else 0
    voters = [result for result, level in zip(results, levels, strict=True) if not abs(level) < onset]
    votes = np.array([adjacency(result.sure_links, count) for result in voters], float)
    share = np.tensordot(_agreement(votes.reshape(len(voters), -1)), votes, 1)
    sightings = votes.sum(axis=0)
    majority = share > 0.5 + 1e-9
    often = (sightings > _SURE_SHARE * len(voters)) & (sightings >= min(2, len(voters)))
    sure = majority & often
    left_open = np.mean([adjacency(result.open_pairs, count) for result in voters], axis=0) >= 0.5
    if not (first.method in METHODS and METHODS[first.method].functional):
        left_open |= often | (majority & (sightings > _STRAY_SHARE * len(voters)))
    open_pairs = links_of(left_open & ~sure)
    decided = not open_pairs and all(result.verdict == "ok" for result in voters)

    arrows = np.zeros((len(voters), count, count), bool)
    for step, result in enumerate(voters):
        for source, target in result.directed_links:
            arrows[step, target, source] = True
    directed = sure & (2 * arrows.sum(axis=0) > sightings)
    mean_scores = np.mean([result.scores for result in voters], axis=0)
    bounds = sorted((each.ruled_out for each in voters if each.ruled_out), key=lambda bound: bound.least_link)
    p_values = [result.p_values for result in voters if result.p_values is not None]
    return Inference(
        method=first.method,
        verdict="ok" if decided else "undetermined",
        reason=None if decided else _reason(voters, len(open_pairs)),
        # The steps' own scores put the pairs with equal votes in order.
        scores=share + 1e-3 * mean_scores / (np.abs(mean_scores).max() or 1),
        links=links_of(sure) if decided else [],
        sure_links=links_of(sure),
        open_pairs=open_pairs,
        directed_links=[(int(j), int(i)) for i, j in np.argwhere(directed)],
        ruled_out=bounds[len(bounds) // 2] if bounds else None,
        lags_s=_usual_lags(voters, arrows & directed),
        p_values=np.median(p_values, axis=0) if p_values else None,
    )


def _agreement(votes: Array) -> Array:
    """Each step's weight: its Jaccard index with the others, summed. The weights add up to 1."""
    # Steps that vote alike are compared once. `np.unique` along an axis takes seconds on a wide network.
    keys = np.array([np.packbits(step > 0).tobytes() for step in votes])
    _, firsts, which, repeats = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    patterns = votes[firsts]
    shared = patterns @ patterns.T
    jaccard = shared / np.maximum(np.add.outer(shared.diagonal(), shared.diagonal()) - shared, 1)
    weights: Array = (jaccard @ repeats)[which]
    if (others := weights - jaccard.diagonal()[which]).any() and len(votes) > 2:
        weights = others
    return weights / (weights.sum() or 1)


def _usual_lags(voters: Sequence[Inference], arrows: NDArray[np.bool_]) -> Array | None:
    lags = [result.lags_s for result in voters if result.lags_s is not None]
    if len(lags) < len(voters):
        return None
    usual, every = np.zeros_like(lags[0]), np.array(lags)
    for i, j in np.argwhere(arrows.any(axis=0)):
        usual[i, j] = np.median(every[arrows[:, i, j], i, j])
    return usual


def _reason(voters: Sequence[Inference], open_pairs: int) -> str:
    return next(
        (result.reason for result in voters if result.verdict != "ok" and result.reason),
        f"The steps disagree on {open_pairs} of the pairs. Record longer steps, or look at each step.",
    )
