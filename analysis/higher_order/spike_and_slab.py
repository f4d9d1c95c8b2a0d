"""The default method on phases: the likeliest couplings, and whether the data can tell their kind."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.higher_order.equations import Equation, list_couplings, undetermined
from analysis.higher_order.motion import make_uniform, strides
from analysis.higher_order.posterior import sample
from analysis.higher_order.results import Interactions
from analysis.higher_order.search import Survey, survey, without_needless_kind
from analysis.higher_order.terms import Family, L
from analysis.higher_order.validity import why_undecided
from analysis.models.couplings import kind_of
from analysis.signals.sampling import Array, Progress, share

NAME = "spike-and-slab"

_SURE = 0.95
_SIDE_EFFECTS = 0.15
_DRIFT_TRENDS = 4
"""Natural frequencies that drift do so as a cubic in time."""


def infer_by_posterior(
    unwrapped: Array, dt: float, families: Sequence[Family], all_shapes: bool, seed: int, progress: Progress
) -> Interactions:
    """Without `all_shapes`, a family past the paper's takes part only if a first fit finds some of it."""
    first = _survey_where_white(unwrapped, families, share(progress, 0, 2))
    if first.noise.colour != 1:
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
    posterior = sample(first, families, seed, share(progress, 1, 2))
    present = np.array(posterior.present) >= _SURE
    if present.all() and len(first.motion.trends) > 1:
        present = _above_side_effects(posterior.equations)
    likely = [
        (each.confidence > 0.5) & present[np.sign(each.terms[:, L] + 1)] for each in posterior.equations
    ]
    equations = [each.only(kept) for each, kept in zip(posterior.equations, likely, strict=True)]
    step_s = dt * first.stride
    result = replace(
        list_couplings(NAME, equations, step_s),
        type=kind_of(*present),
        parameters={
            "cycles": first.motion.cycles,
            "samples_averaged": first.stride,
            "noise_rad_per_sqrt_s": float(np.sqrt(np.median(first.noise.variances) / step_s)),
            "pairwise_probability": float(posterior.present[0]),
            "three_body_probability": float(posterior.present[1]),
            "expected_wrong_terms": sum(
                float(np.abs(each.confidence - kept).sum())
                for each, kept in zip(posterior.equations, likely, strict=True)
            ),
        },
    )
    reason = why_undecided(first.motion, result)
    return result if reason is None else undetermined(NAME, len(unwrapped), reason)


def _above_side_effects(equations: Sequence[Equation]) -> NDArray[np.bool_]:
    """Whether each kind is strong enough not to be what the other kind does by way of the amplitudes."""
    likely = [each.only(each.confidence > 0.5) for each in equations]
    sizes = np.abs(np.concatenate([each.weights for each in likely]))
    three_body = np.concatenate([each.terms[:, L] >= 0 for each in likely])
    strongest = np.array([sizes[three_body == kind].max(initial=0) for kind in (False, True)])
    return np.asarray(strongest > _SIDE_EFFECTS * strongest.max())


def _survey_where_white(unwrapped: Array, families: Sequence[Family], progress: Progress) -> Survey:
    """Find a time step at which the residuals are white. The last one tried is returned if there is none."""
    ladder = strides(unwrapped)
    first = survey(unwrapped, ladder[0], 1, families, progress)
    while first.finer_stride < first.stride:
        first = survey(unwrapped, first.finer_stride, 1, families, _holding(progress))
    if first.noise.colour == 1:
        return first
    uniform = make_uniform(unwrapped)
    for stride in ladder:
        first = survey(uniform, stride, _DRIFT_TRENDS, families, _holding(progress))
        if first.noise.colour == 1:
            break
    # Noise that has only just become white is not trusted to be exactly so.
    return replace(first, noise=replace(first.noise, variances=first.noise.variances * first.noise.slack))


def _holding(progress: Progress) -> Progress:
    """Repeated work shows no advance, but can still be cancelled."""
    return lambda _: progress(1.0)
