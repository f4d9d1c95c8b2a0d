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
from analysis.models.wiring import Link, adjacency, links_of
from analysis.signals.sampling import Array, channel_names

_WEAK = 0.7
"""A link is weak if it lies, by three standard errors, below this share of what the other links suggest."""

Mask = NDArray[np.bool_]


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
    result: Inference | Pooled | Study,
    intended: ArrayLike | Iterable[Link],
    names: Sequence[str] | None = None,
) -> WiringCheck:
    """Name each missing, extra and weak link and any swapped leads.

    `intended` is pairs of positions from 0, or a matrix whose entry [i][j] is the relative strength meant for
    the influence of j on i. Without `names`, messages call the channels by their position.
    """
    if isinstance(result, Study):
        names = names or result.channels
        result = result.pooled
    channels = len(result.scores)
    wanted = _as_matrix(intended, channels)
    names = channel_names(names, channels)
    if result.verdict != "ok":
        return WiringCheck(
            verdict=result.verdict, findings=[f"The wiring cannot be checked. {result.reason}"]
        )

    live = np.array([k not in result.left_out for k in range(channels)])
    seen = np.outer(live, live)
    meant = (wanted + wanted.T) > 0
    found = adjacency(result.links, channels)
    swapped, order = _swapped_leads(found, meant, live)
    restored = np.ix_(order, order)
    found = found[restored]
    missing, extra = links_of(meant & ~found & seen), links_of(found & ~meant)
    unchecked = links_of(meant & ~seen)

    findings = [f"{why} Its links were not checked." for why in result.left_out.values()]
    findings += [
        f"The leads of {names[i]} and {names[j]} are swapped: each shows the other's links. "
        "Exchange them at the card's inputs."
        for i, j in swapped
    ]
    findings += _missing_findings(missing, found, names)
    findings += [
        f"Extra link between {names[i]} and {names[j]}. Look for a wire or a short between the two."
        for i, j in extra
    ]
    if isinstance(result, Pooled):
        findings += [
            f"{names[i]} and {names[j]} are coupled equally at every tap. "
            "Look for a path between them that bypasses the potentiometers."
            for i, j in result.fixed_pairs
        ]
    weak: list[Link] = []
    if result.strengths is not None and result.errors is not None:
        weak, messages = _weak_links(
            result.strengths[restored], result.errors[restored], wanted * found, names
        )
        findings += messages
    return WiringCheck(
        verdict="ok",
        missing=missing,
        extra=extra,
        weak=weak,
        swapped=swapped,
        unchecked=unchecked,
        findings=findings,
    )


def _as_matrix(intended: ArrayLike | Iterable[Link], channels: int) -> Array:
    advice = f"Give pairs of positions from 0 to {channels - 1}, or a {channels} x {channels} matrix."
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


def _missing_findings(missing: list[Link], found: Mask, names: Sequence[str]) -> list[str]:
    if missing and not found.any():
        return [
            f"None of the {len(missing)} intended links is present. Raise the tap, or check the couplers."
        ]
    lost = adjacency(missing, len(found))
    cut_off = np.flatnonzero((lost.sum(axis=1) > 1) & ~found.any(axis=1)).tolist()
    return [
        f"{names[i]} has none of its links, to {', '.join(compress(names, lost[i]))}. "
        "Check its connection to the couplers."
        for i in cut_off
    ] + [
        f"Missing link between {names[i]} and {names[j]}. Check that its wire is in place at both ends."
        for i, j in missing
        if i not in cut_off and j not in cut_off
    ]


def _weak_links(
    strengths: Array, errors: Array, wanted: Array, names: Sequence[str]
) -> tuple[list[Link], list[str]]:
    present = wanted > 0
    if not present.any():
        return [], []
    expected = wanted * np.median(strengths[present] / wanted[present])
    weak = present & (strengths + 3 * errors < _WEAK * expected)
    share = np.maximum(strengths, 0) / np.where(present, expected, 1)
    # One potentiometer sets all the links into a circuit, and none of those out of it.
    starved = (weak == present).all(axis=1) & ((weak & ~weak.T).sum(axis=1) > 1)
    messages = [
        f"All links into {names[i]} are weak, at {share[i, present[i]].mean():.0%} of the others. "
        "Check its potentiometer and coupler."
        for i in np.flatnonzero(starved).tolist()
    ]
    for i, j in links_of(weak & ~starved[:, None]):
        if weak[i, j] and weak[j, i]:
            what = f"between {names[i]} and {names[j]}, at {(share[i, j] + share[j, i]) / 2:.0%}"
        else:
            to, source = (i, j) if weak[i, j] else (j, i)
            what = f"from {names[source]} into {names[to]}, at {share[to, source]:.0%}"
        messages.append(f"Weak link {what} of the others. Check its contacts and its resistor.")
    return links_of(weak), messages
