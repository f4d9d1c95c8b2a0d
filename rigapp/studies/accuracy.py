"""How well a method does along a sweep, with error bars."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

from analysis.links.scoring import best_threshold, score
from analysis.models.wiring import links_of
from rigapp.studies.network_results import NetworkStudy, StepNetwork
from rigapp.studies.steps import axis_of


@dataclass(frozen=True)
class Point:
    level: float
    """The coupling, or its stand-in."""
    steps: int
    """How many steps at this level gave a value."""
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def curve(study: NetworkStudy, quantity: str) -> list[Point]:
    """Return "tpr", "fpr", "density_error" or "density" at each level, over the steps that are decided.

    The bar is the standard error over repeated steps. For a single step it is Wilson's 68 % interval, with
    each pair of channels as one trial.
    """
    pairs = math.comb(len(study.channels), 2)
    at_level: dict[float, list[tuple[float, float, float]]] = defaultdict(list)
    for level, step in zip(axis_of(study.steps).values, study.steps, strict=True):
        estimate = _estimate(step, quantity, pairs) if step.verdict == "ok" else None
        at_level[level] += [estimate] if estimate else []
    return [
        Point(level, 1, *found[0]) if len(found) == 1 else mean_point(level, [value for value, *_ in found])
        for level, found in sorted(at_level.items())
    ]


def mean_point(level: float, values: Sequence[float]) -> Point:
    """The mean of repeated values, with its standard error where there are several."""
    if not values:
        return Point(level, 0)
    mean = fmean(values)
    error = stdev(values) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return Point(level, len(values), mean, mean - error, mean + error)


def tuned(study: NetworkStudy) -> NetworkStudy | None:
    """Cut each step where it best matches the true wiring, as the 2015 paper does. That is no inference.

    None without a wiring that has both links and pairs without.
    """
    truth, count = study.truth, len(study.channels)
    if not truth or len(truth) == math.comb(count, 2):
        return None

    def at_best(step: StepNetwork) -> StepNetwork:
        threshold = best_threshold(step.scores, truth).threshold
        links = links_of(step.scores > threshold)
        return replace(
            step,
            verdict="ok",
            links=links,
            threshold=threshold,
            score=score(links, truth, count, step.scores),
        )

    return replace(study, steps=[step if step.failed else at_best(step) for step in study.steps])


def _estimate(step: StepNetwork, quantity: str, pairs: int) -> tuple[float, float, float] | None:
    if quantity == "density":
        return _proportion(len(step.links), pairs)
    if (counts := step.score) is None:
        return None
    linked = counts.true_positives + counts.false_negatives
    tpr = _proportion(counts.true_positives, linked)
    fpr = _proportion(counts.false_positives, pairs - linked)
    if quantity != "density_error":
        return {"tpr": tpr, "fpr": fpr}[quantity]
    rates = [(rate, trials / pairs) for rate, trials in ((tpr, linked), (fpr, pairs - linked)) if rate]
    below = math.hypot(*(weight * (value - low) for (value, low, _), weight in rates))
    above = math.hypot(*(weight * (high - value) for (value, _, high), weight in rates))
    return counts.density_error, counts.density_error - below, counts.density_error + above


def _proportion(hits: int, trials: int) -> tuple[float, float, float] | None:
    if not trials:
        return None
    share, centre = hits / trials, (hits + 0.5) / (trials + 1)
    half = math.sqrt(hits * (1 - share) + 0.25) / (trials + 1)
    return share, min(share, centre - half), max(share, centre + half)
