"""How well an inferred network matches the true wiring. Links are undirected throughout."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.errors import AnalysisError
from analysis.models.wiring import Link, Links, adjacency, links_of
from analysis.signals.sampling import Array


@dataclass(frozen=True, kw_only=True)
class Score:
    """A figure is None where it is undefined, such as the TPR of a wiring with no links."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    tpr: float | None
    fpr: float | None
    density_error: float
    """The inferred link density less the true one."""
    mcc: float
    """Matthews' correlation: 1 for the exact wiring, and otherwise 0 where it is undefined."""
    auc: float | None
    """The chance that a link outscores a pair that is not linked. None without scores."""
    missing: list[Link]
    extra: list[Link]

    @property
    def errors(self) -> int:
        return self.false_positives + self.false_negatives


@dataclass(frozen=True, kw_only=True)
class Roc:
    """The rates when the pairs that score above each threshold are links, from no link to all."""

    thresholds: Array
    tpr: Array
    fpr: Array
    auc: float


@dataclass(frozen=True, kw_only=True)
class BestThreshold:
    """The threshold that comes nearest to TPR 1 and FPR 0. It needs the truth, so it is no inference."""

    threshold: float
    n: float
    """The same threshold, in standard deviations above the mean score."""
    tpr: float
    fpr: float


def pair_values(scores: ArrayLike) -> Array:
    """Return each pair's higher score of its two directions, in the order of `numpy.triu_indices`."""
    matrix = np.asarray(scores, float)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise AnalysisError(f"Scores must be channels x channels, but these have shape {matrix.shape}.")
    values: Array = np.maximum(matrix, matrix.T)[np.triu_indices(len(matrix), 1)]
    if not np.isfinite(values).all():
        raise AnalysisError("Scores must be finite, but some are NaN or infinite.")
    return values


def score(links: Links, truth: Links, channels: int, scores: ArrayLike | None = None) -> Score:
    """Compare `links` with the `truth` among that many channels. The matrix of `scores` adds the AUC."""
    found, wired = adjacency(links, channels), adjacency(truth, channels)
    if scores is not None and np.shape(scores) != wired.shape:
        raise AnalysisError(f"Scores must be {channels} x {channels}, not of shape {np.shape(scores)}.")
    missing, extra = links_of(wired & ~found), links_of(found & ~wired)
    pairs = math.comb(channels, 2)
    tp, fp, fn = int((found & wired).sum()) // 2, len(extra), len(missing)
    tn = pairs - tp - fp - fn
    return Score(
        true_positives=tp,
        false_positives=fp,
        false_negatives=fn,
        true_negatives=tn,
        tpr=tp / (tp + fn) if tp + fn else None,
        fpr=fp / (fp + tn) if fp + tn else None,
        density_error=(fp - fn) / max(pairs, 1),
        mcc=matthews(tp, fp, fn, tn),
        auc=_auc(scores, wired) if scores is not None and 0 < tp + fn < pairs else None,
        missing=missing,
        extra=extra,
    )


def _auc(scores: ArrayLike, wired: NDArray[np.bool_]) -> float:
    """The area under `roc`, by ranks. scikit-learn's takes ten times as long, and half a second to load."""
    values, linked = pair_values(scores), pair_values(wired) > 0
    others = np.sort(values[~linked])
    beaten = sum(others.searchsorted(values[linked], side).mean() for side in ("left", "right"))
    return float(beaten / (2 * len(others)))


def roc(scores: ArrayLike, truth: Links) -> Roc:
    """Return the receiver operating characteristic of a matrix of scores. Thresholds lie between scores."""
    values = pair_values(scores)
    wired = pair_values(adjacency(truth, np.shape(scores)[0])) > 0
    if wired.all() or not wired.any():
        raise AnalysisError("A ROC curve needs a wiring with at least one link and one pair without.")
    from sklearn import metrics

    fpr, tpr, least_linked = metrics.roc_curve(wired, values, drop_intermediate=False)
    levels = least_linked[1:]
    thresholds = np.concatenate(
        (levels[:1], (levels[:-1] + levels[1:]) / 2, np.nextafter(levels[-1:], -np.inf))
    )
    return Roc(thresholds=thresholds, tpr=tpr, fpr=fpr, auc=float(metrics.auc(fpr, tpr)))


def best_threshold(scores: ArrayLike, truth: Links) -> BestThreshold:
    """Tune the threshold against the truth, as the 2015 paper does."""
    curve, values = roc(scores, truth), pair_values(scores)
    best = int(np.hypot(1 - curve.tpr, curve.fpr).argmin())
    threshold = float(curve.thresholds[best])
    return BestThreshold(
        threshold=threshold,
        n=float((threshold - values.mean()) / values.std()) if values.std() else 0.0,
        tpr=float(curve.tpr[best]),
        fpr=float(curve.fpr[best]),
    )


def matthews(tp: int, fp: int, fn: int, tn: int) -> float:
    """Matthews' correlation coefficient. Where it is undefined, 1 for an exact result and otherwise 0.

    scikit-learn's gives 0 for an exact result with no links, and loading it doubles a short command's time.
    """
    spread = math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return (tp * tn - fp * fn) / spread if spread else float(fp + fn == 0)
