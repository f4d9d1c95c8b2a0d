"""What a fitted delay equation must pass before its links count as the whole wiring."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from analysis.fitting import algebra
from analysis.links.granger.columns import RIDGE, Columns, cholesky, combine, products
from analysis.links.granger.delay_equation import LEAST_TERM, Equation
from analysis.links.granger.embedding import spread
from analysis.links.granger.evidence import Evidence
from analysis.links.granger.findings import Doubt, changing_links, named_pair
from analysis.links.granger.influences import Influences
from analysis.links.granger.own_model import OwnModel
from analysis.links.granger.regression import Sources, as_deviations
from analysis.links.granger.selection import Mask
from analysis.signals.sampling import Signals
from analysis.signals.screening import synchrony_remedy

_IN_STEP = 0.15
"""A channel is synchronised if the others leave under this share of it, and no more than its noise."""
_COHERENT = 0.3
"""Channels are coherent if less than this share of each is its own, or their residuals correlate by more."""
_SHOWN = 2.5
"""Standard errors from which an effect counts towards a pattern, though it would not do by itself."""
_LEAST_TELLING = 0.5
"""The share of the blocks that a fit must rest on in effect. Steady noise gives over 0.8."""
_HELD_OUT_TARGETS = 4
"""So many channels stand for all, since each costs two more fits."""
_MOST_HELD_OUT = 2.0
"""The median squared error on the other half of the rows, over that on the fitted half."""
_MOST_MEMORY = 0.3
"""The autocorrelation of the residuals at which a tenth of their variance could still have been predicted."""
_FEWEST_SCALES = 100
"""An absence of links counts only after this many of the signals' time scales, or about 40 cycles."""
_LARGEST_UNSEEN = 0.2
"""No pair is ruled out if a link of this share of a channel's size could have gone unseen."""
_FEWEST_FOUND = 3
"""So many links tell what size is usual. If that is twice the least that shows, the rest would have shown."""


def synchrony(influences: Influences, signals: Signals) -> Iterator[Doubt]:
    """If a channel is a copy of others to within noise, any of them would predict it."""
    unique, noise = influences.unique, np.hypot(influences.noise, np.sqrt(2 * RIDGE))
    in_step = (unique < _IN_STEP) & (unique < 1.1 * noise)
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


def shared_input(influences: Influences, evidence: Evidence, names: Sequence[str]) -> Iterator[Doubt]:
    """An input to some channels makes triangles of pairs that move together, some predicting each other.

    A link's lagged effect is far the plainer, but for flows with little noise, where it acts within the step.
    """
    lagged, at_once = evidence.deviations, evidence.same_sample_deviations
    sure = (evidence.lagged | evidence.same_sample).sure
    together = at_once > _SHOWN
    mutual = together & (np.minimum(lagged, lagged.T) > _SHOWN)
    in_triangle = together & ((mutual @ together) | (together @ mutual) | mutual & (together @ together))
    pairs = (sure | sure.T) & in_triangle & (np.maximum(lagged, lagged.T) < 2 * at_once)
    if pairs.any() and not influences.deterministic:
        yield Doubt(
            f"Some channels, such as {named_pair(pairs, names)}, seem to share an input that was not "
            "recorded. Record that input too, or sample faster if the links are quicker than the sampling.",
            unsure=pairs,
        )


def bursts(sources: Sources, equations: list[Equation], evidence: Evidence) -> Iterator[Doubt]:
    """Noise that swells in all channels at once leaves the fit to a few blocks, and its errors too small."""
    blocks = sources.rows.instants.shape
    squares = np.array([(each.residuals**2).reshape(blocks).mean(axis=1) for each in equations], float)
    # A block weighs in a coefficient's error as the product of two channels' variances in it.
    weights = np.median(squares / (squares.mean(axis=1, keepdims=True) + RIDGE), axis=0) ** 2
    telling = weights.sum() ** 2 / (weights @ weights + RIDGE) / len(weights)
    strongest = np.maximum(evidence.deviations, evidence.deviations.T)
    weak = evidence.lagged.sure & (strongest < evidence.least_shown)
    if telling < _LEAST_TELLING and weak.any():
        yield Doubt(
            f"The noise comes in bursts that all channels share, so {telling:.0%} of the recording decides "
            "the fit, and weak links cannot be told from chance. Analyse a calm stretch.",
            unsure=weak,
        )


def paths(influences: Influences, evidence: Evidence, names: Sequence[str]) -> Iterator[Doubt]:
    """Links that may be paths: all triangles of a coherent whole in which most pairs seem linked.

    Where a few inputs shake a whole structure, each channel tells of them, and helps to predict most others.
    """
    linked = evidence.lagged.sure | evidence.lagged.sure.T
    coherent = np.median(influences.unique) < _COHERENT or np.abs(influences.same_sample).max() > _COHERENT
    weak = linked & (linked @ linked)
    if coherent and linked.sum() >= math.comb(len(linked), 2) and weak.any():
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
            # A drift that channels share links each of them to all the others.
            unsure=linked & (linked @ linked),
            everywhere=True,
        )


def power(influences: Influences, evidence: Evidence, samples: int, scale: int) -> Iterator[Doubt]:
    """To find nothing between two channels says little, unless a link that matters would have shown.

    A link matters if it moves its target by `_LARGEST_UNSEEN` of its size. Where none was found, so does
    one that moves it more than its noise does: channels that move alike can hide such a link.
    """
    strongest = np.maximum(evidence.deviations, evidence.deviations.T)
    sure = (evidence.lagged | evidence.same_sample).sure
    found = np.triu(sure | sure.T).sum()
    if found >= _FEWEST_FOUND and np.median(evidence.deviations[sure]) > 2 * evidence.least_shown:
        return
    matters = _LARGEST_UNSEEN if found else min(_LARGEST_UNSEEN, float(np.median(influences.noise)))
    needed = max(math.ceil(samples * (evidence.least_link / matters) ** 2), _FEWEST_SCALES * scale)
    if samples < needed:
        yield Doubt(
            f"{samples} samples are too few to rule links out. Record at least {needed}.",
            # Over a few cycles, any two oscillators predict each other a little.
            unsure=(strongest < evidence.least_shown)
            & (samples < _FEWEST_SCALES * scale)
            & ~evidence.undirected,
            everywhere=True,
        )


def all_pairs(influences: Influences, evidence: Evidence) -> Iterator[Doubt]:
    """Where no link shows, one coupling that all pairs share must not show either."""
    precisions = influences.precisions
    pull = np.einsum("ijab,ijb->a", precisions, influences.coefficients)
    pooled = as_deviations(pull @ algebra.solve(precisions.sum(axis=(0, 1)), pull), len(pull))
    if pooled > evidence.least_shown and not evidence.lagged.sure.any():
        yield Doubt(
            "No single link stands out, but all pairs together show more than chance. There may be many weak "
            "links. Record for longer.",
            everywhere=True,
        )


def hidden_drive(evidence: Evidence) -> Iterator[Doubt]:
    """A drive's pattern is learnt from the pairs with no link, so most must have none, and some a link."""
    sure = (evidence.lagged | evidence.same_sample).sure
    linked = sure | sure.T
    # The drive is in every channel's residuals, so one chance effect shows in many pairs. One must do alone.
    plain = np.maximum(evidence.deviations, evidence.same_sample_deviations)[sure] > evidence.least_shown
    if not plain.any() or linked.sum() >= math.comb(len(linked), 2):
        yield Doubt(
            "The residuals of all channels move together, and links cannot be told from that. They share an "
            "input that was not recorded, or each is linked to all. Record that input too, or remove it.",
            unsure=evidence.lagged.sure,
            everywhere=True,
        )


def _held_out_ratio(design: Columns, future: Columns) -> float:
    middle, squares = design.shape[1] // 2, np.full(2, RIDGE)
    for fitted, other in ((np.s_[:middle], np.s_[middle:]), (np.s_[middle:], np.s_[:middle])):
        gram = products(design[:, fitted], design[:, fitted])
        root = algebra.inverse(cholesky(gram, gram.diagonal()))
        errors = (future - combine(products(future[:, fitted], design[:, fitted]) @ root.T @ root, design))[0]
        squares += np.median(errors[other] ** 2), np.median(errors[fitted] ** 2)
    # Fitting p columns to n rows lowers the first by 1 - p/n, and raises the second by as much.
    return float(squares[0] / squares[1] * max(1 - len(design) / middle, 0) ** 2)
