"""One wiring from all the steps of a sweep, or from the blocks of one long recording."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from analysis.errors import AnalysisError
from analysis.links.decision import THRESHOLD, decide
from analysis.links.results import Inference, Verdict
from analysis.models.wiring import Link, adjacency, links_of
from analysis.signals.sampling import Array

# What a step gets wrong in proportion to its links comes back in every step, and does not average out.
_LASTING_ERROR = 0.015
# Keeps the strongest steps, which are the nearest to synchrony, from outweighing all others.
_STEP_ERROR = 0.05


@dataclass(frozen=True, kw_only=True)
class Pooled:
    """The network behind several steps. In each matrix, entry [i][j] is the influence of j on i."""

    method: str
    verdict: Verdict
    reason: str | None = None
    scores: Array
    """Standard errors from zero where strengths were measured, otherwise the share of the steps' votes."""
    links: list[Link]
    steps_used: list[int] = field(default_factory=list)
    strengths: Array | None = None
    """In 1/s, scaled to the most strongly coupled of the steps used."""
    errors: Array | None = None
    measured_coupling: Array | None = None
    """Steps x circuits: the mean strength in 1/s of the links into each circuit. NaN where not measured."""
    measured_coupling_errors: Array | None = None
    fixed_pairs: list[Link] = field(default_factory=list)
    """Pairs that are coupled equally at every tap while the links follow it. They are not among `links`."""
    left_out: dict[int, str] = field(default_factory=dict)
    """Channels that took part in none of the steps used, each with the reason."""


def pool(results: Sequence[Inference], couplings: Sequence[float | None] | None = None) -> Pooled:
    """Join the `results` of several steps of one bench. `couplings` are their set values, where known.

    Measured strengths are fitted in proportion to the coupling. Results without strengths vote.
    """
    if not results:
        raise AnalysisError("There are no steps to pool. Record or infer at least one.")
    if len({result.scores.shape for result in results}) > 1:
        raise AnalysisError("These results differ in their number of channels. Pool one bench at a time.")
    if couplings is not None and len(couplings) != len(results):
        raise AnalysisError(
            f"There are {len(results)} results but {len(couplings)} couplings. Give one each."
        )
    levels = np.array([None] * len(results) if couplings is None else couplings, float)
    # A step at zero coupling looks the same whatever the wiring.
    steps = [k for k in range(len(results)) if levels[k] != 0] or list(range(len(results)))
    method = _leading_method([results[k] for k in steps])
    steps = [k for k in steps if results[k].method == method]
    decided = [k for k in steps if results[k].verdict == "ok"]
    if (
        len(decided) < len(steps)
        and not any(results[k].links for k in decided)
        and len(decided) <= len(steps) / 2
    ):
        return _undetermined(results, steps)
    if all(results[k].errors is not None for k in decided):
        pooled = _fit_strengths(results, decided, levels)
    else:
        pooled = _vote(results, decided)
    if not pooled.links and len(decided) < len(steps) and np.isfinite(levels[steps]).all():
        strongest = max(steps, key=lambda k: levels[k])
        if strongest not in decided:
            return _undetermined(results, [strongest])
    left_out = results[decided[0]].left_out.items()
    return replace(
        pooled, left_out={i: why for i, why in left_out if all(i in results[k].left_out for k in decided)}
    )


def _leading_method(results: list[Inference]) -> str:
    """Where `auto` changed method within a sweep, the one to go by. Measured links outweigh any others."""

    def merit(method: str) -> tuple[bool, int, int]:
        own = [result for result in results if result.method == method]
        with_links = [result for result in own if result.links]
        measured = any(result.errors is not None for result in with_links)
        return measured, len(with_links), sum(bool(result.scores.any()) for result in own)

    return max(sorted({result.method for result in results}), key=merit)


def _undetermined(results: Sequence[Inference], steps: list[int]) -> Pooled:
    first = next(results[k] for k in steps if results[k].verdict != "ok")
    return Pooled(
        method=first.method,
        verdict="undetermined",
        reason=first.reason if len(results) == 1 else f"No step decides the wiring. {first.reason}",
        scores=np.mean([results[k].scores for k in steps], axis=0),
        links=[],
        left_out=first.left_out,
    )


def _vote(results: Sequence[Inference], steps: list[int]) -> Pooled:
    """Keep the links that most steps find. A step's vote weighs as much as the other steps agree with it."""
    channels = len(results[0].scores)
    votes = np.array([adjacency(results[k].links, channels).ravel() for k in steps], float)
    shared = votes @ votes.T
    either = np.add.outer(shared.diagonal(), shared.diagonal()) - shared
    agreement = shared / np.maximum(either, 1)
    if len(steps) > 2:
        np.fill_diagonal(agreement, 0)
    weights = agreement.sum(axis=1)
    share = (weights @ votes / (weights.sum() or 1)).reshape(channels, channels)
    mean_scores = np.mean([results[k].scores for k in steps], axis=0)
    # The steps' own scores put the pairs with equal votes in order.
    order = 1e-3 * mean_scores / (np.abs(mean_scores).max() or 1)
    return Pooled(
        method=results[steps[0]].method,
        verdict="ok",
        scores=share + order,
        links=links_of(share > 0.5 + 1e-9),
        steps_used=steps,
    )


def _measurements(result: Inference) -> tuple[Array, Array]:
    """Return a step's strengths and their variances, which are infinite where nothing was measured."""
    if result.strengths is None or result.errors is None:
        return np.zeros_like(result.scores), np.full_like(result.scores, np.inf)
    return result.strengths, np.where(result.errors > 0, result.errors**2, np.inf)


def _in_proportion(levels: Array, strengths: Array, variances: Array) -> tuple[Array, Array, Array]:
    """Fit strengths (steps x N x N) as `levels` times one matrix. Return it, its errors and the misfit."""
    column = levels[:, None, None]
    weight = (column**2 / variances).sum(axis=0)
    variance = np.divide(1, weight, out=np.full_like(weight, np.inf), where=weight > 0)
    fitted = (column * strengths / variances).sum(axis=0) / np.where(weight > 0, weight, 1)
    return fitted, np.sqrt(variance), ((strengths - column * fitted) ** 2 / variances).sum(axis=0)


def _fit_strengths(results: Sequence[Inference], steps: list[int], levels: Array) -> Pooled:
    every_strength, every_variance = map(np.array, zip(*map(_measurements, results), strict=True))
    typical = np.array(
        [decide(s, np.sqrt(v)).typical for s, v in zip(every_strength, every_variance, strict=True)]
    )
    if not (np.isfinite(levels[steps]).all() and levels[steps].any()):
        levels = typical if typical[steps].any() else np.ones(len(results))
    levels = levels / np.abs(levels[steps]).max()
    # Steps at zero coupling add nothing to the fit, but they show best which pairs ignore the tap.
    used = sorted(
        {*steps, *(k for k, result in enumerate(results) if levels[k] == 0 and result.verdict == "ok")}
    )
    variances = every_variance[used]
    if len(steps) > 1:
        variances = variances + (_STEP_ERROR * typical[used, None, None]) ** 2
    strengths, errors, misfit = _in_proportion(levels[used], every_strength[used], variances)
    if len(steps) > 1:
        resolution = float(results[steps[0]].parameters.get("resolution_per_s", 0))
        errors = np.hypot(errors, max(_LASTING_ERROR * decide(strengths, errors).typical, resolution))
    decision = decide(strengths, errors)
    # With a single step that shows links there is nothing to weigh it against.
    links = results[steps[0]].links if len(steps) == 1 else decision.links

    steady, steady_errors, steady_misfit = _in_proportion(np.ones(len(used)), every_strength[used], variances)
    follows = steady_misfit - misfit > THRESHOLD**2
    ignores = (misfit - steady_misfit > THRESHOLD**2) & (steady > THRESHOLD * steady_errors)
    linked = adjacency(links, len(strengths))
    fixed = links_of(ignores & ~follows.T) if (follows & linked).any() else []
    links = [link for link in links if link not in fixed]

    coupling, coupling_errors = _coupling_of_circuits(every_strength, every_variance, links)
    return Pooled(
        method=results[steps[0]].method,
        verdict="ok",
        scores=decision.scores,
        links=links,
        steps_used=used,
        strengths=strengths,
        errors=np.where(np.isfinite(errors), errors, 0),
        measured_coupling=coupling,
        measured_coupling_errors=coupling_errors,
        fixed_pairs=fixed,
    )


def _coupling_of_circuits(strengths: Array, variances: Array, links: list[Link]) -> tuple[Array, Array]:
    measured = adjacency(links, strengths.shape[1]) & np.isfinite(variances)
    count = np.where(measured.any(axis=2), measured.sum(axis=2), np.nan)
    return strengths.sum(axis=2, where=measured) / count, np.sqrt(
        variances.sum(axis=2, where=measured)
    ) / count
