"""What a fitted delay equation must pass before its links count as the whole wiring."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from analysis.links.granger.columns import RIDGE, Columns, cholesky, combine, inverted, products
from analysis.links.granger.delay_equation import LEAST_TERM, Equation
from analysis.links.granger.embedding import spread
from analysis.links.granger.evidence import Evidence
from analysis.links.granger.findings import Doubt, changing_links, named_pair
from analysis.links.granger.influences import Influences
from analysis.links.granger.own_model import OwnModel
from analysis.links.granger.regression import Sources
from analysis.links.granger.selection import Mask, indirect_paths
from analysis.signals.sampling import Signals
from analysis.signals.screening import synchrony_remedy

_IN_STEP = 0.15
"""A channel is synchronised if the others leave under this share of it, and no more than its noise."""
_HARDLY_OWN = 0.05
"""Where no link shows, a channel with less motion of its own than this cannot be called unlinked."""
_WEAK_SIDE = 0.2
"""A link is selected by its size, but is open if it has less than this share of a path's standard errors."""
_COHERENT = 0.3
"""Channels are coherent if less than this share of each is its own, or their residuals correlate by more."""
_HELD_OUT_TARGETS = 4
_MOST_HELD_OUT = 2.0
"""The median squared error on the other half of the rows, over that on the fitted half."""
_MOST_MEMORY = 0.3
"""The autocorrelation of the residuals at which a tenth of their variance could still have been predicted."""
_FEWEST_SCALES = 100
"""An absence of links counts only after this many of the signals' time scales, or about 40 cycles."""
_LARGEST_UNSEEN = 0.2
"""No pair is ruled out if a link of this share of a channel's size could have gone unseen, unless the usual
link that was found is twice as strong as that."""


def synchrony(influences: Influences, evidence: Evidence, signals: Signals) -> Iterator[Doubt]:
    """If a channel is a copy of others to within noise, any of them would predict it."""
    unique, noise = influences.unique, np.hypot(influences.noise, np.sqrt(2 * RIDGE))
    in_step = (unique < _IN_STEP) & (unique < 1.1 * noise)
    if not evidence.lagged.sure.any():
        in_step |= unique < _HARDLY_OWN
    if in_step.any():
        closest = int(np.where(in_step, unique, np.inf).argmin())
        yield Doubt(
            f"The signals are synchronised: {in_step.sum()} of {len(unique)} channels follow the others "
            f"closely, {signals.names[closest]} to {100 * unique[closest]:.2g} % of its size, so a direct "
            f"link cannot be told from a path. {synchrony_remedy(signals.bench)}",
            unsure=np.ones_like(influences.lags, bool),
            everywhere=True,
        )


def within_one_sample(evidence: Evidence, names: Sequence[str]) -> Iterator[Doubt]:
    """The residuals of two channels are dependent, and no lagged link between them accounts for it."""
    lagged, linked = evidence.lagged.sure, (evidence.lagged | evidence.same_sample).sure
    near = linked | linked.T | np.eye(len(linked), dtype=bool)
    # An input to a group makes every pair in it look linked both ways, and none of them to the outside.
    closed = ((near @ near) == near).all(axis=1)
    slow = lagged & lagged.T & (evidence.same_sample_deviations > 0.3 * evidence.deviations + 2)
    group = np.outer(closed, closed) & (slow | evidence.undirected & (near.sum(axis=1) > 2))
    if (pairs := evidence.undirected | group).any():
        yield Doubt(
            f"Some channels, such as {named_pair(pairs, names)}, move together within one sample. That may "
            "be a link that is faster than the sampling, or an input that was not recorded. Sample faster, "
            "or record that input too.",
            unsure=group,
        )


def paths(influences: Influences, evidence: Evidence, names: Sequence[str]) -> Iterator[Doubt]:
    """Links that may be paths: those with far less evidence than one, and all triangles of a coherent whole.

    Where a few inputs shake a whole structure, each channel tells of them, and helps to predict most others.
    """
    linked = evidence.lagged.sure | evidence.lagged.sure.T
    strongest = np.maximum(evidence.deviations, evidence.deviations.T)
    weak = linked & (strongest < _WEAK_SIDE * indirect_paths(strongest))
    coherent = np.median(influences.unique) < _COHERENT or np.abs(influences.same_sample).max() > _COHERENT
    if coherent and linked.sum() >= math.comb(len(linked), 2):
        weak |= linked & (linked @ linked)
    if weak.any():
        yield Doubt(
            f"Some links, such as {named_pair(weak, names)}, could as well be a path through other channels. "
            "Lower the noise, sample faster, or excite each node on its own.",
            unsure=weak,
        )


def both_halves(influences: Influences, evidence: Evidence, names: Sequence[str]) -> Iterator[Doubt]:
    """A link that acts in one half only differs between the halves by as much as its mean."""
    changing = influences.drifts > np.maximum(LEAST_TERM, 0.7 * evidence.deviations)
    yield from changing_links(changing & evidence.lagged.sure, names)


def white_residuals(sources: Sources, equations: list[Equation], horizon: int) -> Iterator[Doubt]:
    """Rows whose futures do not overlap should have independent residuals."""
    rows = sources.rows
    instants = rows.instants.ravel()
    apart = math.ceil(rows.spacing * horizon / np.median(np.diff(instants)))
    memory = np.median(
        [
            abs(e[apart:] @ e[:-apart]) / (e @ e + RIDGE * len(e))
            for e in (each.residuals for each in equations)
        ]
    )
    if memory > _MOST_MEMORY + 2 / math.sqrt(rows.count):
        yield Doubt(
            f"The model misses part of the dynamics: its residuals have an autocorrelation of {memory:.2f}. "
            "Remove trends and filters, or record longer trials.",
            everywhere=True,
        )


def held_out(sources: Sources, equations: list[Equation], linked: Mask) -> Iterator[Doubt]:
    """Fit each half of the rows with the sure links alone, and predict the other half."""
    rows, ratios = sources.rows, []
    blocks = sources.columns.reshape(len(linked), -1, rows.count)
    for target in spread(len(linked), _HELD_OUT_TARGETS):
        links = [*blocks[linked[target]], *(term.columns(rows) for term in equations[target].terms)]
        design = OwnModel(rows.past[target], sources.form, np.vstack([rows.inputs, *links])).columns
        ratios.append(_held_out_ratio(design, rows.future[target]))
    if (ratio := float(np.median(ratios))) > _MOST_HELD_OUT:
        yield Doubt(
            f"A model of one half of the recording predicts the other half badly, with {ratio:.2g} times the "
            "squared error. Record for longer, or analyse a stretch in which nothing drifts.",
            everywhere=True,
        )


def power(
    evidence: Evidence, least_link: float, samples: int, scale: int, *, driven: bool
) -> Iterator[Doubt]:
    """To find nothing between two channels says little, unless a link would have shown."""
    found = evidence.deviations[(evidence.lagged | evidence.same_sample).sure]
    needed = max(math.ceil(samples * (least_link / _LARGEST_UNSEEN) ** 2), _FEWEST_SCALES * scale)
    if driven and not found.size:
        yield Doubt(
            "Every channel helps to predict every other, and no pair stands out. They share an input that "
            "was not recorded, or each is linked to all. Record that input too, or remove it.",
            everywhere=True,
        )
    elif samples < needed and not (found.size and np.median(found) > 2 * evidence.least_shown):
        yield Doubt(
            f"{samples} samples are too few to rule links out. Record at least {needed}.",
            # Over a few cycles, any two oscillators predict each other a little.
            unsure=(np.maximum(evidence.deviations, evidence.deviations.T) < evidence.least_shown)
            & (samples < _FEWEST_SCALES * scale)
            & ~evidence.undirected,
            everywhere=True,
        )


def _held_out_ratio(design: Columns, future: Columns) -> float:
    middle, squares = design.shape[1] // 2, np.full(2, RIDGE)
    for fitted, other in ((np.s_[:middle], np.s_[middle:]), (np.s_[middle:], np.s_[:middle])):
        gram = products(design[:, fitted], design[:, fitted])
        root = inverted(cholesky(gram, gram.diagonal()))
        errors = (future - combine(products(future[:, fitted], design[:, fitted]) @ root.T @ root, design))[0]
        squares += np.median(errors[other] ** 2), np.median(errors[fitted] ** 2)
    # Fitting p columns to n rows lowers the first by 1 - p/n, and raises the second by as much.
    return float(squares[0] / squares[1] * max(1 - len(design) / middle, 0) ** 2)
