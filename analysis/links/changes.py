"""Links that change during a recording, from inference in sliding windows."""

import math
from collections import Counter
from collections.abc import Sequence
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


@dataclass(frozen=True, kw_only=True)
class LinkChange:
    link: Link
    kind: Literal["cut", "made"]
    time_s: float
    within_s: float
    """The change lies no farther than this from `time_s`."""
    message: str


@dataclass(frozen=True, kw_only=True)
class LinkHistory:
    """The network in each window, and the changes in order of time."""

    times_s: Array
    """The middle of each window."""
    window_s: float
    windows: list[Inference]
    changes: list[LinkChange]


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
    methods = Counter(window.method for window in windows if window.verdict == "ok")
    method = max(methods, key=methods.__getitem__, default=None)
    decided = [k for k, window in enumerate(windows) if window.verdict == "ok" and window.method == method]
    linked = {k: set(windows[k].links) for k in decided}
    measured = all(windows[k].strengths is not None for k in decided)
    changes = []
    for link in sorted(set().union(*linked.values())):
        levels = np.array([_level(window, link, measured) for window in windows])
        seen = [k for k in decided if not any(end in windows[k].left_out for end in link)]
        for before, after in pairwise(_spells(seen, {k for k in seen if link in linked[k]})):
            cut = link in linked[before[-1]]
            old, new = (float(np.median(levels[spell])) for spell in (before[-5:], after[:5]))
            # A link that hovers about the threshold has not changed.
            faint = not any(_clear(windows[k], link) for k in (before if cut else after))
            if faint or (new if cut else old) > 0.4 * (old if cut else new):
                continue
            first, last = before[-1], after[0]
            time_s = (times_s[first] + times_s[last]) / 2
            within_s = (times_s[last] - times_s[first] + window_s) / 2
            if measured:
                # A window's strength is a mean over its time, so the area under them dates the step.
                near = np.arange(before[-min(3, len(before))], after[min(2, len(after) - 1)] + 1)
                near = near[np.isfinite(levels[near])]
                old_share = np.clip((levels[near] - new) / (old - new), 0, 1)
                time_s = times_s[near[0]] + np.trapezoid(old_share, times_s[near])
                within_s = np.diff(times_s[near]).max() / 2 + window_s / 4
            kind: Literal["cut", "made"] = "cut" if cut else "made"
            changes.append(
                LinkChange(
                    link=link,
                    kind=kind,
                    time_s=float(time_s),
                    within_s=float(within_s),
                    message=f"The link between {names[link[0]]} and {names[link[1]]} was {kind} at "
                    f"{time_s:.3f} s, within {within_s:.2g} s.",
                )
            )
    changes.sort(key=lambda change: change.time_s)
    return LinkHistory(times_s=times_s, window_s=window_s, windows=list(windows), changes=changes)


def _level(window: Inference, link: Link, measured: bool) -> float:
    """A pair's strength where the method measures one, else its score. NaN if this window has none."""
    matrix = window.strengths if measured else window.scores
    if matrix is None or any(end in window.left_out for end in link):
        return math.nan
    return float(matrix[link] + matrix[link[::-1]]) / 2


def _clear(window: Inference, link: Link) -> bool:
    """Whether `link` passes the threshold by more than the luckiest of many windows would."""
    score = max(window.scores[link], window.scores[link[::-1]])
    return window.threshold is None or bool(score > 1.4 * window.threshold)


def _spells(windows: list[int], linked: set[int]) -> list[list[int]]:
    """Split `windows` where the link comes or goes for good."""
    runs = [list(run) for _, run in groupby(windows, linked.__contains__)]
    lasting = [k for run in runs if len(run) >= _LASTING_WINDOWS for k in run]
    return [list(run) for _, run in groupby(lasting, linked.__contains__)]
