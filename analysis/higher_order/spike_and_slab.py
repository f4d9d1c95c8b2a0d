"""The default method on phases: the likeliest couplings, and whether the data can tell their kind."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.higher_order.equations import Equation, list_couplings, undetermined
from analysis.higher_order.motion import Joins, Motion, make_uniform, strides
from analysis.higher_order.omissions import why_incomplete
from analysis.higher_order.posterior import sample
from analysis.higher_order.results import Interactions
from analysis.higher_order.search import GreedyFit, fit_greedily, without_needless_kind
from analysis.higher_order.terms import Family, L, regress
from analysis.higher_order.validity import why_like_pairs, why_undecided
from analysis.models.couplings import kind_of
from analysis.signals.sampling import Array, Progress, halves, share

NAME = "spike-and-slab"
Mask = NDArray[np.bool_]

_SURE = 0.95
_SIDE_EFFECTS = 0.15
"""The amplitudes, or the error of a coarse step, can make one kind mimic the other up to this share."""
_LONE_T = 6.0
"""Standard errors. Among thousands of candidates, noise a quarter stronger than measured gives one of 5."""
_COARSE_RAD = 0.35
"""From this relative step on, its error stands out of the noise of clean phases."""
_RIVALLING = 0.75
"""Expected errors for each term found. Fits of the paper's model whose type is right stay under it."""
_DRIFT_TRENDS = 4
"""Natural frequencies that drift do so as a cubic in time."""


def infer_by_posterior(
    unwrapped: Array,
    joins: Joins,
    dt: float,
    families: Sequence[Family],
    all_shapes: bool,
    seed: int,
    progress: Progress,
) -> Interactions:
    """Without `all_shapes`, a family past the paper's takes part only if a first fit finds some of it."""
    first = _fit_where_white(unwrapped, joins, families, share(progress, 0, 5, size=3))
    if first.noise.colour != 1 and not first.noise.of_measurement:
        return undetermined(
            NAME,
            len(unwrapped),
            "What the couplings leave unexplained varies as slowly as they do, and would pass for more of "
            "them. Chaotic amplitudes and locked phases do that. Record for longer or at weaker coupling, "
            "and for the bench's circuits give the signals and not their phases.",
        )
    first, families = without_needless_kind(first, families)
    chosen = np.concatenate([equation.terms for equation in first.equations])
    families = [family for family in families if all_shapes or family.plain or family.holds(chosen).any()]
    posterior = sample(first, families, seed, share(progress, 3, 5))
    equations = _above_step_error(posterior.equations, first.motion)
    present = np.array(posterior.present) >= _SURE
    if present.all() and (len(first.motion.trends) > 1 or first.motion.relative_step_rad > _COARSE_RAD):
        present = _above_side_effects(equations)
        equations = [each.only(present[_kinds(each)]) for each in equations]
    present &= _more_than_a_stray(first, equations)
    listed = [(each.confidence > 0.5) & present[_kinds(each)] for each in equations]
    doubts = np.concatenate(
        [abs(each.confidence - kept) for each, kept in zip(equations, listed, strict=True)]
    )
    step_s = dt * first.stride
    result = replace(
        list_couplings(NAME, [each.only(kept) for each, kept in zip(equations, listed, strict=True)], step_s),
        type=kind_of(*present),
        parameters={
            "cycles": first.motion.cycles,
            "trials": 1 + len(joins),
            "samples_averaged": first.stride,
            "noise_rad_per_sqrt_s": float(np.sqrt(np.median(first.noise.variances) / step_s)),
            "pairwise_probability": float(posterior.present[0]),
            "three_body_probability": float(posterior.present[1]),
            "expected_wrong_terms": float(doubts.sum()),
        },
    )
    likely = np.array(posterior.present) > 0.5
    kinds = np.concatenate([_kinds(each) for each in equations])
    strongest = max(np.abs(each.weights).max(initial=0) for each in first.equations)
    reason = (
        why_undecided(first.motion, result)
        or (why_like_pairs(first.motion, result) if all(each.three_body for each in families) else None)
        or why_incomplete(first, _SIDE_EFFECTS * strongest, step_s, share(progress, 4, 5))
        or _why_doubtful(
            present, likely, ~_above_side_effects(equations), kinds, np.concatenate(listed), doubts
        )
    )
    progress(1.0)
    if reason:
        return replace(undetermined(NAME, len(unwrapped), reason), parameters=result.parameters)
    return result


def _kinds(equation: Equation) -> NDArray[np.intp]:
    """0 for each pairwise term, and 1 for each three-body one."""
    return np.asarray(equation.terms[:, L] >= 0, np.intp)


def _above_step_error(equations: Sequence[Equation], motion: Motion) -> list[Equation]:
    """Drop the terms that a path of two couplings could leave in a finite step.

    The midpoint rule errs by about an eighth of the product of the two weights and the relative step, and two
    such paths may add up.
    """
    strongest = [np.abs(each.weights[each.confidence > 0.5]).max(initial=0) for each in equations]
    share = min(_SIDE_EFFECTS, max(strongest) * motion.relative_step_rad / 4)
    return [
        each.only(abs(each.weights) >= share * own) for each, own in zip(equations, strongest, strict=True)
    ]


def _why_doubtful(
    present: Mask, likely: Mask, faint: Mask, kinds: NDArray[np.intp], listed: Mask, doubts: Array
) -> str | None:
    """Say so if the expected errors rival what was found. `doubts` is each term's chance of being wrong."""
    # Where the other kind is unlikely, missed terms of the kind found would not change the type.
    bearing = listed | ~present[kinds] | likely.all()
    # In a mixture, the strong terms of one kind do not vouch for faint ones of the other.
    for among in bearing, (faint & present.all())[kinds]:
        wrong, found = doubts[among].sum(), listed[among].sum()
        if present[kinds[among]].any() and wrong >= _RIVALLING * found:
            return (
                f"The fit finds {found} terms where it expects {wrong:.0f} errors, so it cannot tell which "
                "kinds of coupling are there. Record for longer, sample faster, or couple more weakly."
            )
    return None


def _more_than_a_stray(first: GreedyFit, equations: Sequence[Equation]) -> Mask:
    """For each kind, false if it rests on one term that a slight misfit of the model could have made."""
    t_values: tuple[list[float], list[float]] = ([], [])
    for target, (equation, variance) in enumerate(zip(equations, first.noise.variances, strict=True)):
        likely = equation.only(equation.confidence > 0.5)
        # Among locked phases a term hardly varies, and then tells little however large its weight.
        squares = regress(first.motion, target, likely.terms).gram.diagonal()
        for kind, t in zip(_kinds(likely), abs(likely.weights) * np.sqrt(squares / variance), strict=True):
            t_values[kind].append(t)
    return np.array([len(each) != 1 or each[0] > _LONE_T for each in t_values])


def _above_side_effects(equations: Sequence[Equation]) -> Mask:
    """Whether each kind is stronger than what the other does through the amplitudes, or within a step."""
    likely = [each.only(each.confidence > 0.5) for each in equations]
    sizes = np.abs(np.concatenate([each.weights for each in likely]))
    three_body = np.concatenate([each.terms[:, L] >= 0 for each in likely])
    strongest = np.array([sizes[three_body == kind].max(initial=0) for kind in (False, True)])
    return np.asarray(strongest > _SIDE_EFFECTS * strongest.max())


def _fit_where_white(
    unwrapped: Array, joins: Joins, families: Sequence[Family], progress: Progress
) -> GreedyFit:
    """Find a time step at which the residuals are white or noise of measurement, or else the last tried."""
    ladder, parts = strides(unwrapped, joins), halves(progress)
    first = fit_greedily(unwrapped, joins, ladder[0], 1, families, next(parts))
    while first.finer_stride < first.stride:
        first = fit_greedily(unwrapped, joins, first.finer_stride, 1, families, next(parts))
    # Averaging takes noise of measurement out, until the error of the longer step begins to show.
    for stride in ladder[1:] if first.noise.of_measurement else ():
        coarser = fit_greedily(unwrapped, joins, stride, 1, families, next(parts))
        if coarser.finer_stride < stride or not (coarser.noise.of_measurement or coarser.noise.colour == 1):
            break
        if (first := coarser).noise.colour == 1:
            return _distrusted(first)
    if first.noise.colour == 1 or first.noise.of_measurement:
        return first
    uniform = make_uniform(unwrapped)
    for stride in ladder:
        first = fit_greedily(uniform, joins, stride, _DRIFT_TRENDS, families, next(parts))
        if first.noise.colour == 1:
            break
    return _distrusted(first)


def _distrusted(first: GreedyFit) -> GreedyFit:
    """Noise that has only just become white is not trusted to be exactly so."""
    return replace(first, noise=replace(first.noise, variances=first.noise.variances * first.noise.slack))
