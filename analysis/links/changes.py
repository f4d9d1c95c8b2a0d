"""Links that change during a recording, from inference in sliding windows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from analysis.errors import AnalysisError
from analysis.links.inference import infer
from analysis.links.results import Inference
from analysis.models.wiring import Link
from analysis.signals.observables import main_frequencies_hz
from analysis.signals.sampling import (
    Array,
    Progress,
    as_samples_by_channels,
    channel_names,
    check_rate,
    no_progress,
    share,
)

_WINDOW_CYCLES = 400
_SHORTEST_WINDOW = 1000
_SAMPLES_PER_CHANNEL = 100
_MOST_WINDOWS = 100_000
_LASTING_WINDOWS = 2
"""A link must stay cut or made for so many decided windows. One alone may be a slip of the method."""
_PARTLY_DEAD_WINDOWS = 2
"""Windows overlap by half, so that many hold the moment at which a circuit dies."""
_CLEAR_SCORE, _LEFT_SHARE = 1.4, 0.4
"""A brief change counts if the link passed this multiple of the threshold, which the luckiest of many windows
does not, and less than this share of it is left."""
_LONG_WINDOWS, _SCATTERS = 4, 3.0
"""A change between two spells of so many windows counts if it is so many times their own scatter. A link that
hovers about the threshold fails both tests."""


@dataclass(frozen=True, kw_only=True)
class LinkChange:
    link: Link
    kind: Literal["cut", "made"]
    time_s: float
    within_s: float
    """The change lies no farther than this from `time_s`."""
    message: str


@dataclass(frozen=True, kw_only=True)
class Outage:
    """A time for which a channel was left out, so that nothing is known of its links."""

    channel: int
    start_s: float
    stop_s: float
    message: str


@dataclass(frozen=True, kw_only=True)
class LinkHistory:
    """The network in each window, and the changes in order of time."""

    times_s: Array
    """The middle of each window."""
    window_s: float
    windows: list[Inference]
    changes: list[LinkChange]
    outages: list[Outage]

    def levels(self, link: Link) -> Array:
        """A pair's strength in each window, or its score if none is measured. NaN where it was not seen."""
        return _levels(self.windows, link)


def track_links(
    x: ArrayLike,
    rate_hz: float,
    method: str = "auto",
    *,
    window_s: float | None = None,
    delays_s: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> LinkHistory:
    """Infer the network in windows that overlap by half, and locate each link that is cut or made.

    By default a window holds 400 cycles. The other arguments are those of `infer`.
    """
    values = as_samples_by_channels(x)
    check_rate(rate_hz)
    if window_s is None:
        window_s = window_samples(values, rate_hz) / rate_hz
    bounds = window_bounds(len(values), values.shape[1], rate_hz, window_s)
    windows = [
        infer(
            values[start:stop],
            rate_hz,
            method,
            delays_s=delays_s,
            names=names,
            progress=share(progress, k, len(bounds)),
            **options,
        )
        for k, (start, stop) in enumerate(bounds)
    ]
    return history(windows, [(start / rate_hz, stop / rate_hz) for start, stop in bounds], names)


def window_bounds(samples: int, channels: int, rate_hz: float, window_s: float) -> list[tuple[int, int]]:
    """Return the start and stop of windows that overlap by about half and reach both ends."""
    if not 0 < window_s < math.inf:
        raise AnalysisError(f"window_s must be above 0, not {window_s}.")
    length = round(window_s * rate_hz)
    count = round(2 * samples / max(length, 1)) - 1
    if not (length > channels and 2 * _LASTING_WINDOWS <= count <= _MOST_WINDOWS):
        raise AnalysisError(
            f"Windows of {window_s:g} s do not suit {samples / rate_hz:g} s of signals. Following links "
            f"takes {2 * _LASTING_WINDOWS} to {_MOST_WINDOWS} windows that overlap by half, each of some "
            "hundreds of cycles. Change the window, or record for longer."
        )
    return [
        (round(start), round(start) + length) for start in np.linspace(0, samples - length, count).tolist()
    ]


def window_samples(x: Array, rate_hz: float) -> int:
    """Return the default length of a window for signals like `x`, which it divides into four at least."""
    cycles = _WINDOW_CYCLES * rate_hz / (np.median(main_frequencies_hz(x, rate_hz)) or rate_hz)
    return max(1, min(round(max(cycles, _SHORTEST_WINDOW, _SAMPLES_PER_CHANNEL * x.shape[1])), len(x) // 4))


def history(
    windows: Sequence[Inference], bounds_s: Sequence[tuple[float, float]], names: Sequence[str] | None = None
) -> LinkHistory:
    """Find the changes in the results of windows, given in order with the start and stop of each."""
    if not windows or len(windows) != len(bounds_s):
        raise AnalysisError(f"There are {len(windows)} windows and {len(bounds_s)} bounds. Give one each.")
    names = channel_names(names, len(windows[0].scores))
    times_s, window_s = np.mean(bounds_s, axis=1), float(np.median(np.diff(bounds_s)))
    sure, unsure = ([set(getattr(each, name)) for each in windows] for name in ("sure_links", "open_pairs"))
    changes = []
    for link in sorted(set().union(*sure)):
        known = [k for k in range(len(windows)) if link not in unsure[k] and _sees(windows, k, link)]
        for before, after in pairwise(_spells(known, {k for k in known if link in sure[k]})):
            kind: Literal["cut", "made"] = "cut" if link in sure[before[-1]] else "made"
            if _has_changed(windows, link, *((before, after) if kind == "cut" else (after, before))):
                time_s, within_s = _dated(windows, link, before, after, times_s, window_s)
                message = (
                    f"The link between {names[link[0]]} and {names[link[1]]} was {kind} at {time_s:.3f} s, "
                    f"within {within_s:.2g} s."
                )
                changes.append(
                    LinkChange(link=link, kind=kind, time_s=time_s, within_s=within_s, message=message)
                )
    return LinkHistory(
        times_s=times_s,
        window_s=window_s,
        windows=list(windows),
        changes=sorted(changes, key=lambda change: change.time_s),
        outages=sorted(_outages(windows, bounds_s, names), key=lambda outage: outage.start_s),
    )


def _sees(windows: Sequence[Inference], k: int, link: Link) -> bool:
    """Whether both ends are alive in window k. One that is only partly dead is not yet left out."""
    near = windows[max(0, k - _PARTLY_DEAD_WINDOWS) : k + _PARTLY_DEAD_WINDOWS + 1]
    return not any(end in window.left_out for window in near for end in link)


def _levels(windows: Sequence[Inference], link: Link) -> Array:
    measured = any(window.strengths is not None for window in windows)
    levels = np.full(len(windows), np.nan)
    for k, window in enumerate(windows):
        matrix = window.strengths if measured else window.scores
        if matrix is not None and _sees(windows, k, link) and window.scores.any() | (window.verdict == "ok"):
            both = matrix[link], matrix[link[::-1]]
            levels[k] = np.mean(both) if measured else max(both)
    return levels


def _spells(windows: list[int], linked: set[int]) -> list[list[int]]:
    """Split `windows` where the link comes or goes for good."""
    runs = [list(run) for _, run in groupby(windows, linked.__contains__)]
    lasting = [k for run in runs if len(run) >= _LASTING_WINDOWS for k in run]
    return [list(run) for _, run in groupby(lasting, linked.__contains__)]


def _has_changed(windows: Sequence[Inference], link: Link, there: list[int], gone: list[int]) -> bool:
    with_link, without = ([windows[k] for k in spell] for spell in (there, gone))
    if not (methods := {each.method for each in with_link} & {each.method for each in without}):
        # Two methods' levels do not compare. Keeping the other links shows that they see alike.
        others = set(with_link[0].sure_links) - {link}
        return 2 * len(others & set(without[0].sure_links)) > len(others)
    with_link, without = (
        [each for each in spell if each.method == min(methods)] for spell in (with_link, without)
    )
    high, low = _levels(with_link, link), _levels(without, link)
    clear = any(
        each.threshold is None
        or max(each.scores[link], each.scores[link[::-1]]) > _CLEAR_SCORE * each.threshold
        for each in with_link
    )
    if clear and np.median(low) <= _LEFT_SHARE * np.median(high):
        return True
    long = min(len(high), len(low)) >= _LONG_WINDOWS
    return long and bool(np.median(high) - np.median(low) > _SCATTERS * np.sqrt((high.var() + low.var()) / 2))


def _dated(
    windows: Sequence[Inference],
    link: Link,
    before: list[int],
    after: list[int],
    times_s: Array,
    window_s: float,
) -> tuple[float, float]:
    """Return the time of a change between two spells, and how far off that may be."""
    first, last = times_s[before[-1]], times_s[after[0]]
    if any(windows[k].strengths is None for k in (*before[-5:], *after[:5])):
        return float(first + last) / 2, float(last - first + window_s) / 2
    # A window's strength is a mean over its time, so the area under them dates the step.
    old, new = (np.median(_levels([windows[k] for k in spell], link)) for spell in (before[-5:], after[:5]))
    near = slice(before[-3:][0], after[:3][-1] + 1)
    levels = _levels(windows[near], link)
    times_s, levels = times_s[near][np.isfinite(levels)], levels[np.isfinite(levels)]
    time_s = times_s[0] + np.trapezoid(np.clip((levels - new) / (old - new), 0, 1), times_s)
    return float(time_s), float(np.diff(times_s).max() / 2 + window_s / 4)


def _outages(
    windows: Sequence[Inference], bounds_s: Sequence[tuple[float, float]], names: Sequence[str]
) -> Iterator[Outage]:
    for channel in set().union(*(window.left_out for window in windows)):
        out = {k for k, window in enumerate(windows) if channel in window.left_out}
        for is_out, run in groupby(range(len(windows)), out.__contains__):
            spell = list(run)
            if is_out:
                start_s, stop_s = bounds_s[spell[0]][0], bounds_s[spell[-1]][1]
                until = "the end" if spell[-1] == len(windows) - 1 else f"{stop_s:.3f} s"
                why = windows[spell[len(spell) // 2]].left_out[channel]
                message = f"{names[channel]} is lost from {start_s:.3f} s to {until}, links and all. {why}"
                yield Outage(channel=channel, start_s=start_s, stop_s=stop_s, message=message)
