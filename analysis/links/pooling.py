"""One wiring from all the steps of a sweep, or from the blocks of one long recording."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis.errors import AnalysisError
from analysis.links.decision import THRESHOLD, decide
from analysis.links.labels import USUAL_TAP_SIZE, WrongLabel, check_labels, measurements
from analysis.links.results import Inference, RuledOut
from analysis.links.voting import vote
from analysis.models.wiring import MAIN_LAYER, Link, adjacency, links_of
from analysis.signals.numbering import ranges
from analysis.signals.sampling import Array, channel_names

_LASTING_ERROR = 0.015
"""What a step gets wrong in proportion to its links comes back in every step, and does not average out."""
_STEP_ERROR = 0.05
"""Keeps the strongest steps, which are the nearest to synchrony, from outweighing all others."""
_GONE_SHARE, _GONE_ERRORS = 0.5, 3.0
"""A link is gone from a step if it lies, by so many standard errors, under this share of its due strength."""

Couplings = Sequence[float | None]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class StepChange:
    """A link that went or came between two steps, given by their places among the results."""

    link: Link
    kind: Literal["cut", "made"]
    after_step: int
    before_step: int


@dataclass(frozen=True, kw_only=True)
class Pooled(Inference):
    """The network behind several steps.

    Scores are standard errors from zero where strengths were measured, and otherwise the share of the steps'
    votes. Strengths are scaled to the most strongly coupled of the steps used.
    """

    steps_used: list[int] = field(default_factory=list)
    measured_coupling: Array | None = None
    """Steps x circuits: the mean strength in 1/s of the links into each circuit. NaN where not measured."""
    measured_coupling_errors: Array | None = None
    fixed_pairs: list[Link] = field(default_factory=list)
    """Pairs that are coupled equally at every tap while the links follow it. They are not among `links`."""
    layers: dict[str, list[Link]] = field(default_factory=dict)
    """The links that follow each control."""
    changes: list[StepChange] = field(default_factory=list)
    """These links are among `links`, with the strength that they had while they were there."""
    wrong_labels: list[WrongLabel] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """The wrong labels and the changes in words. They come before all else that is said of the wiring."""


def pool(
    results: Sequence[Inference],
    couplings: Couplings | Mapping[str, Couplings] | None = None,
    *,
    names: Sequence[str] | None = None,
    step_numbers: Sequence[int] | None = None,
    tap_size: float = USUAL_TAP_SIZE,
    strength_per_coupling: float | None = None,
    equal_links: bool = True,
) -> Pooled:
    """Join the `results` of several steps of one bench, given in order of time.

    `couplings` are their set values where known: one list, or one for each control that drives a layer.
    Measured strengths are fitted in proportion to the control that each pair follows. Results without
    strengths vote. `names` and `step_numbers` are for messages, and the rest for `check_labels`. Labels are
    checked only on `equal_links`, since a link's weight cannot be told from the error of its potentiometer.
    """
    controls = _checked_levels(results, couplings)
    levels = np.abs(list(controls.values())).max(axis=0)
    # A step at zero coupling looks the same whatever the wiring.
    steps = [k for k in range(len(results)) if levels[k] != 0] or list(range(len(results)))
    method = _leading_method([results[k] for k in steps])
    steps = [k for k in steps if results[k].method == method]
    decided = [k for k in steps if results[k].verdict == "ok"]
    undecided = [k for k in steps if results[k].verdict != "ok"]
    if not any(results[k].links for k in decided) and len(decided) <= len(undecided):
        return _undetermined(results, undecided, levels)

    names = channel_names(names, len(results[0].scores))
    if all(results[k].errors is not None for k in decided):
        pooled = _fit_strengths(results, decided, controls)
        wrong = [
            label
            for name, links in pooled.layers.items()
            if equal_links
            for label in check_labels(
                results,
                controls[name],
                weights=adjacency(links, len(names)),
                strength_per_coupling=strength_per_coupling if name == MAIN_LAYER else None,
                tap_size=tap_size,
                names=names,
            )
        ]
        if len(controls) == 1 and any(label.whole_bank for label in wrong):
            pooled = _fit_strengths(results, decided, dict.fromkeys(controls, np.nan * levels))
        pooled = replace(pooled, wrong_labels=sorted(wrong, key=lambda label: label.step))
    else:
        pooled = Pooled(**vars(vote([results[k] for k in decided], levels[decided])), steps_used=decided)
    if undecided and pooled.verdict == "ok":
        strongest = max(steps, key=lambda k: levels[k])
        if not pooled.links and np.isfinite(levels[steps]).all() and strongest in undecided:
            return _undetermined(results, [strongest], levels)
        # The steps that decide may be too weakly coupled to show all that the others are sure of.
        others = _undetermined(results, undecided, levels)
        if set(others.sure_links) - {*pooled.links, *pooled.fixed_pairs}:
            sure = sorted({*others.sure_links, *pooled.links})
            return replace(others, sure_links=sure, open_pairs=sorted(set(others.open_pairs) - set(sure)))
    left_out = results[decided[0]].left_out.items()
    return replace(
        pooled,
        left_out={i: why for i, why in left_out if all(i in results[k].left_out for k in decided)},
        warnings=list(_warnings(pooled, names, step_numbers or range(1, len(results) + 1))),
    )


def _checked_levels(
    results: Sequence[Inference], couplings: Couplings | Mapping[str, Couplings] | None
) -> dict[str, Array]:
    if not results:
        raise AnalysisError("There are no steps to pool. Record or infer at least one.")
    if len({result.scores.shape for result in results}) > 1:
        raise AnalysisError("These results differ in their number of channels. Pool one bench at a time.")
    if not isinstance(couplings, Mapping):
        couplings = {MAIN_LAYER: [None] * len(results) if couplings is None else couplings}
    if not couplings or any(len(values) != len(results) for values in couplings.values()):
        raise AnalysisError(f"There are {len(results)} results. Give one coupling for each.")
    return {name: np.array(values, float) for name, values in couplings.items()}


def _leading_method(results: list[Inference]) -> str:
    """Where `auto` changed method within a sweep, the one to go by. Measured links outweigh any others."""

    def merit(method: str) -> tuple[bool, int, int, int]:
        own = [result for result in results if result.method == method]
        with_links = [result for result in own if result.links]
        measured = any(result.errors is not None for result in with_links)
        sure = sum(bool(result.sure_links) for result in own)
        return measured, len(with_links), sure, sum(bool(result.scores.any()) for result in own)

    return max(sorted({result.method for result in results}), key=merit)


def _undetermined(results: Sequence[Inference], steps: list[int], levels: Array) -> Pooled:
    first, chosen = results[steps[0]], [results[k] for k in steps]
    # A step that leaves every pair open has no opinion.
    telling = [k for k in steps if results[k].sure_links or results[k].ruled_out] or steps
    return replace(
        Pooled(**vars(vote([results[k] for k in telling], levels[telling]))),
        reason=first.reason if len(results) == 1 else f"No step decides the wiring. {first.reason}",
        scores=np.mean([result.scores for result in chosen], axis=0),
        left_out=first.left_out,
    )


def _fit_strengths(results: Sequence[Inference], steps: list[int], controls: dict[str, Array]) -> Pooled:
    every_strength, every_variance = measurements(results)
    typical = np.array(
        [decide(s, np.sqrt(v)).typical for s, v in zip(every_strength, every_variance, strict=True)]
    )
    # A step's own links will not do for its level: at tap 0, those of a stuck potentiometer are all it shows.
    ever = adjacency({link for k in steps for link in results[k].links}, every_strength.shape[1])
    usual = np.median(every_strength[:, ever], axis=1).clip(0) * (typical > 0) if ever.any() else typical
    laws = np.array([_relative_levels(levels, usual, steps) for levels in controls.values()])
    # Steps at zero coupling add nothing to the fit, but they show best which pairs ignore the tap.
    uncoupled = [k for k, result in enumerate(results) if not laws[:, k].any() and result.verdict == "ok"]
    used = sorted({*steps, *uncoupled})
    measured, variances = every_strength[used], every_variance[used]
    if len(steps) > 1:
        variances = variances + (_STEP_ERROR * typical[used, None, None]) ** 2
    misfits = np.array([_in_proportion(law[used, None, None], measured, variances)[2] for law in laws])
    followed = (misfits + misfits.transpose(0, 2, 1)).argmin(axis=0)
    levels = np.moveaxis(laws[:, used][followed], -1, 0)

    changes = []
    for link in sorted({link for k in steps for link in results[k].links}):
        there, gone = _presence(link, levels, measured, every_variance[used], variances)
        for before, after in pairwise(np.flatnonzero(there | gone).tolist() if there.any() else []):
            if there[before] != there[after]:
                kind: Literal["cut", "made"] = "cut" if there[before] else "made"
                changes.append(
                    StepChange(link=link, kind=kind, after_step=used[before], before_step=used[after])
                )
                variances[~there, *link] = variances[~there, *link[::-1]] = np.inf

    strengths, errors, misfit = _in_proportion(levels, measured, variances)
    first = results[steps[0]]
    if len(steps) > 1:
        resolution = float(first.parameters.get("resolution_per_s", 0))
        errors = np.hypot(errors, max(_LASTING_ERROR * decide(strengths, errors).typical, resolution))
    decision = decide(strengths, errors)
    # With a single step that shows links there is nothing to weigh it against.
    links = first.links if len(steps) == 1 else decision.links
    fixed = _ignoring_the_tap(links, measured, variances, misfit)
    links = sorted({*links, *(change.link for change in changes)} - set(fixed))
    coupling, coupling_errors = _coupling_of_circuits(every_strength, every_variance, links)
    finite = np.isfinite(errors)
    least_link = THRESHOLD * float(np.median(errors[finite])) if finite.any() else math.inf
    bound = replace(first.ruled_out or RuledOut(least_link=0, unit="/s"), least_link=least_link)
    return Pooled(
        method=first.method,
        verdict="ok",
        scores=decision.scores,
        links=links,
        directed_links=[(int(j), int(i)) for i, j in np.argwhere(decision.scores > THRESHOLD)],
        ruled_out=first.ruled_out if len(steps) == 1 else bound,
        p_values=np.vectorize(math.erfc)(decision.scores / math.sqrt(2)) / 2,
        steps_used=used,
        strengths=strengths,
        errors=np.where(finite, errors, 0),
        measured_coupling=coupling,
        measured_coupling_errors=coupling_errors,
        fixed_pairs=fixed,
        layers={name: [link for link in links if followed[link] == k] for k, name in enumerate(controls)},
        changes=sorted(changes, key=lambda change: change.after_step),
    )


def _relative_levels(levels: Array, usual: Array, steps: list[int]) -> Array:
    """A control's values as shares of the largest. Where they are unknown, the usual link stands in."""
    if not (np.isfinite(levels[steps]).all() and levels[steps].any()):
        levels = usual if usual[steps].any() else np.ones(len(levels))
    relative: Array = levels / np.abs(levels[steps]).max()
    return relative


def _in_proportion(levels: Array, strengths: Array, variances: Array) -> tuple[Array, Array, Array]:
    """Fit strengths (steps x N x N) as `levels` times one matrix. Return it, its errors and the misfit."""
    weight = (levels**2 / variances).sum(axis=0)
    variance = np.divide(1, weight, out=np.full_like(weight, np.inf), where=weight > 0)
    fitted = (levels * strengths / variances).sum(axis=0) / np.where(weight > 0, weight, 1)
    return fitted, np.sqrt(variance), ((strengths - levels * fitted) ** 2 / variances).sum(axis=0)


def _presence(link: Link, levels: Array, strengths: Array, own: Array, widened: Array) -> tuple[Mask, Mask]:
    """The steps at which a link is plainly there, and plainly gone. `own` and `widened` are variances."""
    both = (slice(None), list(link), list(link[::-1]))
    level, strength, error = levels[:, *link], strengths[both], np.sqrt(own[both])
    there = (strength > THRESHOLD * np.sqrt(widened[both])).any(axis=1) & (level > 0)
    if not there.any():
        return there, there
    seen = strength[there].max(axis=1)
    # A pair that ignores the tap is not due to grow with it.
    due = np.minimum(_GONE_SHARE * level * np.median(seen / level[there]), seen.max())
    faint = (strength < THRESHOLD * error) & (strength + _GONE_ERRORS * error < due[:, None])
    return there, faint.all(axis=1) & (level > 0)


def _ignoring_the_tap(links: list[Link], strengths: Array, variances: Array, misfit: Array) -> list[Link]:
    steady, errors, steady_misfit = _in_proportion(np.ones((len(strengths), 1, 1)), strengths, variances)
    follows = steady_misfit - misfit > THRESHOLD**2
    ignores = (misfit - steady_misfit > THRESHOLD**2) & (steady > THRESHOLD * errors)
    return links_of(ignores & ~follows.T) if (follows & adjacency(links, len(steady))).any() else []


def _coupling_of_circuits(strengths: Array, variances: Array, links: list[Link]) -> tuple[Array, Array]:
    measured = adjacency(links, strengths.shape[1]) & np.isfinite(variances)
    count = np.where(measured.any(axis=2), measured.sum(axis=2), np.nan)
    errors = np.sqrt(variances.sum(axis=2, where=measured))
    return strengths.sum(axis=2, where=measured) / count, errors / count


def _warnings(pooled: Pooled, names: Sequence[str], numbers: Sequence[int]) -> Iterator[str]:
    for _, group in groupby(pooled.wrong_labels, lambda label: label.whole_bank or label.circuits):
        labels = list(group)
        worst = max(labels, key=lambda label: abs(label.measured_per_s - label.expected_per_s))
        steps = ranges((numbers[label.step] for label in labels), ", ")
        if len(labels) == 1:
            what = f"Step {steps} was not coupled as labelled. {worst.reason}"
        else:
            what = f"Steps {steps} were not coupled as labelled. Step {numbers[worst.step]}: {worst.reason}"
        yield f"{what} Run `rigapp check` on the potentiometers, and take such steps again."
    for change in pooled.changes:
        yield (
            f"The link between {names[change.link[0]]} and {names[change.link[1]]} was {change.kind} "
            f"between steps {numbers[change.after_step]} and {numbers[change.before_step]}."
        )
