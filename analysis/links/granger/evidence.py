"""From the fitted delay equations to a belief in each link, for each kind of effect."""

from dataclasses import dataclass

import numpy as np

from analysis.fitting import algebra
from analysis.links.granger.influences import Influences
from analysis.links.granger.regression import as_deviations, chi_squares
from analysis.links.granger.selection import Belief, Mask, indirect_paths, least_shown, select
from analysis.signals.sampling import Array

LAGGED_DOUBT = 5.0
"""Log odds against any lagged link. They pay for choosing the setting and the filter from the same data."""
_DETERMINISTIC_DOUBT = 15.0
"""Two oscillators can keep their phase difference for most of a recording, which no error bar covers."""
_SAME_SAMPLE_DOUBT = 3.0
"""Nothing is chosen for an effect within one sample, so odds of 20 to 1 will do."""
_PLAIN = 6.5
"""Standard errors that noise does not reach, even in the best of several settings."""
_MOST_UNLIKE = 0.15
"""If more than this share of the strongest links act through other filters, the links have none in common."""
MISFIT = 3.0
"""No polynomial predicts a flow exactly, and channels a path away help with the rest, through any term. So an
effect that is unlike the links must exceed the path (0.35 x 3), and not just a part of it."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    lagged: Belief
    same_sample: Belief
    least_shown: float
    """The standard errors at which a lone link becomes sure."""
    least_link: float
    """The size of such a link between usual channels, in standard deviations of its target."""
    alike: bool
    """Whether the links act through one filter."""
    deviations: Array
    """How many standard errors from zero each source's lagged terms are, indirect paths included."""
    same_sample_deviations: Array

    @property
    def undirected(self) -> Mask:
        """The pairs whose effect within one sample is sure, and plainer than any lagged one."""
        sure = self.lagged.sure
        lagged = np.maximum(self.deviations, self.deviations.T)
        return self.same_sample.sure & (self.same_sample_deviations > 1.5 * lagged * (sure | sure.T))


def common_filter(coefficients: Array, precisions: Array) -> Array:
    """Return the unit vector whose multiples best fit all coefficients, signed so that links are positive."""
    width = coefficients.shape[-1]
    precisions = precisions.reshape(-1, width, width)
    pulls = np.einsum("pab,pb->pa", precisions, coefficients.reshape(-1, width))
    root = algebra.inverse(np.linalg.cholesky(precisions.sum(axis=0)))
    common: Array = np.linalg.eigh(root @ pulls.T @ pulls @ root.T)[1][:, -1] @ root
    for _ in range(10):
        sizes = pulls @ common / np.maximum(precisions @ common @ common, 1e-300)
        common = np.linalg.lstsq(np.tensordot(sizes**2, precisions, 1), sizes @ pulls)[0]
        common /= np.linalg.norm(common) or 1.0
    deviations = pulls @ common / np.sqrt(np.maximum(precisions @ common @ common, 1e-300))
    return common if np.sum(deviations**3) >= 0 else -common


def _units(sizes: Array, errors: Array, scales: Array) -> Array:
    """Return the factors that put sizes in the signals' own units if the links are more alike so, or ones.

    Channels differ in size either through their gains, which mean nothing, or because some oscillators swing
    less, and then equal links into them seem the stronger.
    """
    own, clear = np.outer(scales, 1 / scales), np.abs(sizes) > _PLAIN * errors
    if clear.sum() > 2 and np.log(np.abs(sizes * own)[clear]).std() < np.log(np.abs(sizes[clear])).std():
        return own
    return np.ones_like(own)


def weigh(influences: Influences, *, scales: Array) -> Evidence:
    coefficients, precisions, recent = influences.coefficients, influences.precisions, influences.deviations
    common = common_filter(coefficients, precisions)
    weights = np.maximum(precisions @ common @ common, 1e-100)
    sizes, errors = np.vecdot(coefficients, precisions @ common) / weights, weights**-0.5
    whole = chi_squares(coefficients, precisions)
    unlike = whole - np.maximum(sizes / errors, 0) ** 2
    strongest = (recent > _PLAIN) & (recent >= indirect_paths(recent))
    alike = bool((unlike > 0.75 * whole)[strongest].sum() <= _MOST_UNLIKE * strongest.sum())

    doubt = _DETERMINISTIC_DOUBT if influences.deterministic else LAGGED_DOUBT
    ones, terms = np.ones_like(recent), influences.term_deviations
    at_once = np.abs(influences.same_sample) / influences.same_sample_errors
    other_paths = indirect_paths(np.maximum(terms * (terms > MISFIT * recent), at_once))
    if alike:
        units = _units(sizes, errors, scales)
        sizes, errors = sizes * units, errors * units
    else:
        sizes, errors = recent, ones
    lagged = select(sizes, errors, np.maximum(indirect_paths(sizes), errors * other_paths), doubt=doubt)
    paths = np.maximum(indirect_paths(recent) * (MISFIT if influences.deterministic else 1), other_paths)
    others = np.maximum(terms, as_deviations(unlike, len(common)) * alike)
    same_sample_errors, least = influences.same_sample_errors, least_shown(doubt, len(recent))
    usual_error = np.median(influences.noise) / np.median(influences.unique) / np.sqrt(influences.rows)
    return Evidence(
        lagged=lagged | select(others, ones, np.maximum(paths, influences.shared), doubt=doubt),
        same_sample=select(
            influences.same_sample,
            same_sample_errors,
            paths * same_sample_errors,
            doubt=_SAME_SAMPLE_DOUBT,
            directed=False,
        ),
        least_shown=least,
        least_link=least * float(usual_error),
        alike=alike,
        deviations=np.hypot(recent, terms),
        same_sample_deviations=at_once,
    )
