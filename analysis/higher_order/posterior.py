"""The probability of each term under a spike-and-slab prior that all oscillators share.

Each family has its own density of terms and its own Gaussian of weights, and both are learnt. A network
with few three-body terms therefore asks more of the next one, and equal weights vouch for each other.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.higher_order.equations import Equation
from analysis.higher_order.sampler import Indices, sweep
from analysis.higher_order.search import GreedyFit
from analysis.higher_order.terms import Family, J, L
from analysis.models.couplings import candidates
from analysis.signals.sampling import Array, Progress

_BURN_IN, _SWEEPS = 60, 300
_DENSITY_PRIOR = (0.3, 2.0)
_STRAY_SHARE = 0.03
"""The share of terms whose weight has nothing to do with the others'."""
_MOST_USUAL = 0.8
"""Terms come and go one at a time, which they could not if a coupling always held all its shapes."""
_FAINTEST = 2.5
"""In standard errors. Fainter couplings could be everywhere without showing, so the prior leaves them out."""


@dataclass(frozen=True)
class Posterior:
    equations: list[Equation]
    """Every candidate, with its probability and its mean weight if it exists."""
    present: tuple[float, float]
    """The probability that there is any pairwise term, and any three-body term."""


class _Slab:
    """What the terms of one family share."""

    def __init__(self, members: Indices, errors: Array, first_weights: Array) -> None:
        self.members = members
        self.error = float(np.median(errors[members]))
        found = first_weights[members][first_weights[members] != 0]
        self.wide = max(6 * self.error, 1.5 * math.sqrt(np.mean(found**2)) if found.size else 0)
        self.spreads = np.geomspace(0.2 * self.error, self.wide, 40)
        self.mean, self.spread = 0.0, self.wide

    def draw_prior(self, weights: Array, random: np.random.Generator) -> Array:
        """Draw what is shared given the weights. Return each member's mean and standard deviation."""
        used = np.flatnonzero(weights[self.members])
        found = weights[self.members[used]]
        stray = random.random(len(self.members)) < _STRAY_SHARE
        usual_odds = (
            math.log((1 / _STRAY_SHARE - 1) * self.wide / self.spread)
            + ((found / self.wide) ** 2 - ((found - self.mean) / self.spread) ** 2) / 2
        )
        stray[used] = random.logistic(size=len(used)) > usual_odds
        usual = found[~stray[used]]

        precision = len(usual) / self.spread**2 + self.wide**-2
        mean = random.normal(usual.sum() / self.spread**2 / precision, precision**-0.5)
        faintest = _FAINTEST * self.error
        if math.hypot(mean, self.spread) >= faintest:
            self.mean = mean
        spreads = self.spreads[np.hypot(self.mean, self.spreads) >= faintest]
        log_likelihoods = -len(usual) * np.log(spreads) - ((usual - self.mean) ** 2).sum() / spreads**2 / 2
        self.spread = spreads[np.argmax(log_likelihoods + random.gumbel(size=len(spreads)))]
        return np.array([np.where(stray, 0, self.mean), np.where(stray, self.wide, self.spread)])


def _draw_odds(counts: Array, couplings: int, possible: int, random: np.random.Generator) -> Array:
    """For each family of one kind, the log odds of a term on its own and beside another of its coupling.

    A coupling exists with some density, and then holds a term of each family with that family's chance.
    """
    density = max(random.beta(_DENSITY_PRIOR[0] + couplings, _DENSITY_PRIOR[1] + possible - couplings), 1e-12)
    chances = np.clip(random.beta(1 + counts, 1 + couplings - counts), 1e-3, _MOST_USUAL)
    empty = np.prod(1 - chances)
    beside = special.logit(chances)
    return np.array([special.logit(density) + beside + special.logit(empty), beside])


def sample(first: GreedyFit, families: Sequence[Family], seed: int, progress: Progress) -> Posterior:
    random = np.random.default_rng(seed)
    count, variances = first.motion.oscillators, first.noise.variances
    regressions, starts = [], []
    for regression, chosen, equation in zip(first.regressions, first.chosen, first.equations, strict=True):
        wanted = np.any([family.holds(regression.terms) for family in families], axis=0)
        weights = np.zeros(len(chosen))
        weights[chosen] = equation.weights
        regressions.append(regression.only(wanted))
        starts.append(weights[wanted])
    sizes = np.array([len(each.terms) for each in regressions], np.intp)
    terms = np.concatenate([each.terms for each in regressions])
    grams = np.concatenate([each.gram.ravel() for each in regressions])
    moments = np.concatenate([each.moments for each in regressions])
    squares = np.concatenate([each.gram.diagonal() for each in regressions])
    errors = np.sqrt(np.repeat(variances, sizes) / np.maximum(squares, 1e-6 * first.motion.steps))
    weights = np.concatenate(starts)
    kinds: list[list[_Slab]] = [[], []]
    for family in families:
        if (members := np.flatnonzero(family.holds(terms))).size:
            kinds[family.three_body].append(_Slab(members, errors, weights))
    sources = [each.terms[:, J] * (count + 1) + each.terms[:, L] for each in regressions]
    couplings = np.concatenate([np.unique(each, return_inverse=True)[1] for each in sources])
    numbers = couplings + np.repeat(np.cumsum(sizes) - sizes, sizes)

    included, three_body = weights != 0, terms[:, L] >= 0
    prior = np.empty((4, len(terms)))
    probabilities, visits, totals = np.zeros((3, len(terms)))
    present = np.zeros(2)
    for turn in range(-_BURN_IN, _SWEEPS):
        for kind, (slabs, possible) in enumerate(zip(kinds, candidates(count), strict=True)):
            if slabs:
                counts = np.array([included[slab.members].sum() for slab in slabs])
                found = len(set(numbers[included & (three_body == kind)].tolist()))
                for slab, odds in zip(slabs, _draw_odds(counts, found, possible, random).T, strict=True):
                    prior[:2, slab.members] = odds[:, None]
                    prior[2:, slab.members] = slab.draw_prior(weights, random)
        chances = np.vstack((random.random((2, len(terms))), random.standard_normal(len(terms))))
        probability, means, weights = sweep(
            grams, moments, variances, sizes, couplings, prior, included, chances
        )
        if turn >= 0:
            probabilities += probability
            visits += included
            totals += means
            present += (included & ~three_body).any(), (included & three_body).any()
        progress((_BURN_IN + turn + 1) / (_BURN_IN + _SWEEPS))
    columns = terms, totals / np.maximum(visits, 1), probabilities / _SWEEPS
    parts = zip(*(np.split(column, np.cumsum(sizes)[:-1]) for column in columns), strict=True)
    return Posterior([Equation(*part) for part in parts], (present[0] / _SWEEPS, present[1] / _SWEEPS))
