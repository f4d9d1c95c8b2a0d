"""The wiring found, set against the wiring intended, in words for the bench."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, compress
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.errors import AnalysisError
from analysis.links.pooling import Pooled
from analysis.links.results import Inference, Verdict
from analysis.models.wiring import Link, Wiring, adjacency, links_of
from analysis.signals.sampling import Array, channel_names

_WEAK, _STANDARD_ERRORS = 0.7, 3.0
"""A link is weak if it lies, by so many standard errors, below this share of what the other links suggest."""

Mask = NDArray[np.bool_]
Finding = tuple[str, str]
"""What was seen, and what to do about it at a bench."""


@dataclass(frozen=True, kw_only=True)
class WiringCheck:
    """What differs from the intended wiring. Pairs are numbered as intended, with swapped leads put back."""

    verdict: Verdict
    missing: list[Link] = field(default_factory=list)
    extra: list[Link] = field(default_factory=list)
    weak: list[Link] = field(default_factory=list)
    swapped: list[Link] = field(default_factory=list)
    """Pairs of channels whose leads to the card are exchanged, in the order in which to put them back."""
    unchecked: list[Link] = field(default_factory=list)
    """Intended links of channels that were left out."""
    wrong_way: list[Link] = field(default_factory=list)
    """Links that run one way where both are meant, or in a direction that is not meant."""
    findings: list[str] = field(default_factory=list)
    """One message for each fault, with what to do about it. Empty if the wiring is as intended."""

    @property
    def ok(self) -> bool:
        """Whether the whole wiring was checked and is as intended."""
        return not self.findings

    def __str__(self) -> str:
        return "\n".join(self.findings) or "The wiring is as intended."


@runtime_checkable
class Study(Protocol):
    """What is needed of the result for a whole recording."""

    @property
    def channels(self) -> list[str]: ...
    @property
    def pooled(self) -> Pooled: ...


def check_wiring(
    result: Inference | Study,
    intended: ArrayLike | Iterable[Link],
    names: Sequence[str] | None = None,
    *,
    bench: bool = True,
) -> WiringCheck:
    """Name each missing, extra, weak and misdirected link, and any swapped leads.

    `intended` is pairs of positions from 0, a `Wiring`, or a matrix whose entry [i][j] is the relative
    strength meant for the influence of j on i. Without `names`, messages call the channels by their position.
    Only for a `bench` do they go on to say which part to look at.
    """
    if isinstance(result, Study):
        names = names or result.channels
        result = result.pooled
    channels = len(result.scores)
    wanted = _as_matrix(intended, channels)
    names = channel_names(names, channels)
    live = np.array([k not in result.left_out for k in range(channels)])
    seen = np.outer(live, live)
    meant = (wanted + wanted.T) > 0
    found, ok = adjacency(result.sure_links, channels), result.verdict == "ok"
    swapped, order = _swapped_leads(found, meant, live) if ok and bench else ([], list(range(channels)))
    restored = np.ix_(order, order)
    found = found[restored]
    missing = links_of(meant & ~found & seen) if ok else []
    extra = links_of(found & ~meant)

    findings = [] if ok else [(f"The wiring cannot be checked whole. {result.reason}", "")]
    findings += [(warning, "") for warning in result.warnings] if isinstance(result, Pooled) else []
    findings += [(f"{why} Its links were not checked.", "") for why in result.left_out.values() if ok]
    findings += [
        (
            f"The leads of {names[i]} and {names[j]} are swapped: each shows the other's links.",
            "Exchange them at the card's inputs.",
        )
        for i, j in swapped
    ]
    findings += _missing_findings(missing, found, names)
    findings += [
        (f"Extra link between {names[i]} and {names[j]}.", "Look for a wire or a short between the two.")
        for i, j in extra
    ]
    findings += [
        (
            f"{names[i]} and {names[j]} are coupled equally at every step.",
            "Look for a path between them that bypasses the potentiometers, and so acts at every tap.",
        )
        for i, j in (result.fixed_pairs if isinstance(result, Pooled) else [])
    ]
    arrows = np.zeros_like(found)
    for source, target in result.directed_links:
        arrows[target, source] = True
    arrows = arrows[restored]
    weak, one_way = np.zeros_like(found), np.zeros_like(found)
    if ok and result.strengths is not None and result.errors is not None:
        for layer in _layers(intended, wanted):
            faint, absent, messages = _weak_links(
                result.strengths[restored], result.errors[restored], layer * found, names
            )
            weak, one_way, findings = weak | faint, one_way | absent, findings + messages
    # Without strengths, a direction that is not sure may be there all the same.
    unmeant = arrows & meant & (wanted == 0)
    findings += [
        (f"{names[j]} drives {names[i]}, but the link is meant to run the other way only.", "Check its ends.")
        for i, j in np.argwhere(unmeant).tolist()
    ]
    return WiringCheck(
        verdict=result.verdict,
        missing=missing,
        extra=extra,
        weak=links_of(weak),
        swapped=swapped,
        unchecked=links_of(meant & ~seen) if ok else [],
        wrong_way=links_of(one_way | unmeant),
        findings=[f"{fact} {advice}" if bench and advice else fact for fact, advice in findings],
    )


def _layers(intended: object, wanted: Array) -> list[Array]:
    """Weights compare only within a layer, since each has a coupling of its own."""
    if not isinstance(intended, Wiring):
        return [wanted]
    layers = [intended.layer(name).matrix(len(wanted)) for name in intended.layers]
    return [layer * (layer == wanted) for layer in layers]


def _as_matrix(intended: ArrayLike | Iterable[Link], channels: int) -> Array:
    advice = f"Give pairs of positions from 0 to {channels - 1}, or a {channels} x {channels} matrix."
    if isinstance(intended, Wiring):
        adjacency(intended, channels)
        return abs(intended.matrix(channels))
    try:
        given = np.array(list(intended) if isinstance(intended, Iterable) else intended, float)
    except (TypeError, ValueError) as error:
        raise AnalysisError(f"The intended wiring is not a table of numbers. {advice}") from error
    if given.shape == (channels, channels):
        if not (np.isfinite(given) & (given >= 0)).all():
            raise AnalysisError("The intended wiring has negative or NaN entries. Use 0 for no link.")
        np.fill_diagonal(given, 0)
        return given
    if given.size and (given.ndim != 2 or given.shape[1] != 2):
        raise AnalysisError(f"The intended wiring has shape {given.shape}. {advice}")
    for i, j in given.reshape(-1, 2):
        if i == j or i not in range(channels) or j not in range(channels):
            raise AnalysisError(
                f"The intended link ({i:g}, {j:g}) does not join two of the channels. {advice}"
            )
    return adjacency([(int(i), int(j)) for i, j in given], channels).astype(float)


def _swapped_leads(found: Mask, meant: Mask, live: Mask) -> tuple[list[Link], list[int]]:
    """Return the exchanges of leads that explain the wrong links, and the channel that shows each circuit."""
    seen = np.outer(live, live)
    swaps: list[Link] = []
    order = list(range(len(found)))

    def wrong_with(trial: list[int]) -> Mask:
        wrong: Mask = (found[np.ix_(trial, trial)] != meant) & seen
        return wrong

    while True:
        wrong = wrong_with(order)
        best, best_gain = None, 0
        for i, j in combinations(np.flatnonzero(wrong.any(axis=0)).tolist(), 2):
            trial = order.copy()
            trial[i], trial[j] = order[j], order[i]
            after = wrong_with(trial)
            mended, broken = int((wrong & ~after).sum()) // 2, int((after & ~wrong).sum()) // 2
            # Among many wrong links, some exchange always mends a few more than it breaks.
            if mended >= 2 + 2 * broken and mended - broken > best_gain:
                best, best_gain = ((i, j), trial), mended - broken
        if best is None:
            return swaps, order
        swaps.append(best[0])
        order = best[1]


def _missing_findings(missing: list[Link], found: Mask, names: Sequence[str]) -> list[Finding]:
    if missing and not found.any():
        return [
            (
                f"None of the {len(missing)} intended links is present.",
                "Raise the tap, or check the couplers.",
            )
        ]
    lost = adjacency(missing, len(found))
    cut_off = np.flatnonzero((lost.sum(axis=1) > 1) & ~found.any(axis=1)).tolist()
    return [
        (
            f"{names[i]} has none of its links, to {', '.join(compress(names, lost[i]))}.",
            "Check its connection to the couplers.",
        )
        for i in cut_off
    ] + [
        (f"Missing link between {names[i]} and {names[j]}.", "Check that its wire is in place at both ends.")
        for i, j in missing
        if i not in cut_off and j not in cut_off
    ]


def _weak_links(
    strengths: Array, errors: Array, wanted: Array, names: Sequence[str]
) -> tuple[Mask, Mask, list[Finding]]:
    """Return the directions that are weak, those that are absent from a link that is there, and the words."""
    present = wanted > 0
    shown = present & (strengths > _STANDARD_ERRORS * errors)
    if not shown.any():
        return shown, shown, []
    expected = wanted * np.median(strengths[shown] / wanted[shown])
    weak = present & (strengths + _STANDARD_ERRORS * errors < _WEAK * expected)
    share = np.maximum(strengths, 0) / np.where(present, expected, 1)
    absent = weak & ~shown & shown.T
    # One potentiometer sets all the links into a circuit, and none of those out of it.
    starved = (weak == present).all(axis=1) & ((weak & ~weak.T & ~absent).sum(axis=1) > 1)
    findings = [
        (
            f"All links into {names[i]} are weak, at {share[i, present[i]].mean():.0%} of the others.",
            "Check its potentiometer and coupler.",
        )
        for i in np.flatnonzero(starved).tolist()
    ]
    findings += [
        (
            f"The link from {names[i]} into {names[j]} runs one way only, and the intended wiring has both.",
            f"If that is meant, say so in the wiring. If not, check the coupler of {names[i]}.",
        )
        for i, j in np.argwhere(absent).tolist()
    ]
    weak &= ~absent
    for i, j in links_of(weak & ~starved[:, None]):
        if weak[i, j] and weak[j, i]:
            what = f"between {names[i]} and {names[j]}, at {(share[i, j] + share[j, i]) / 2:.0%}"
        else:
            to, source = (i, j) if weak[i, j] else (j, i)
            what = f"from {names[source]} into {names[to]}, at {share[to, source]:.0%}"
        findings.append((f"Weak link {what} of the others.", "Check its contacts and its resistor."))
    return weak, absent, findings
