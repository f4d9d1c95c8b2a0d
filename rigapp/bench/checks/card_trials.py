"""Does the card behave as NI documents it, and as the drivers assume? Each trial says what it measured."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.signals.sampling import Progress
from drivers.errors import OverrunError
from rigapp.bench.connection import Bench
from rigapp.bench.sweeping import sweep
from rigapp.model.plan import Plan

_TIMED_S = 10.0
# Over that time, blocks arrive within about 0.1 s of when they were taken.
_CLOCK_TOLERANCE = 0.03
# The rate is a timebase over a whole number, which is at least 50 on a card fit for these circuits.
_COERCION_TOLERANCE = 0.02
# A converter spans 5 to 10 % more than its nominal range, to leave room for calibration.
_SPAN_TOLERANCE = 0.15
_SWEPT_TAPS = [0, 20, 40]

Verdict = tuple[bool, str]


@dataclass(frozen=True)
class Trial:
    name: str
    run: Callable[[Bench, Progress], Verdict]


def _rate(bench: Bench, progress: Progress) -> Verdict:
    arrivals: list[tuple[float, float]] = []
    end_s = time.perf_counter() + _TIMED_S
    while (left_s := end_s - time.perf_counter()) > 0 or len(arrivals) < 3:
        bench.read()
        arrivals.append((time.perf_counter(), bench.next_sample))
        progress(min(1, 1 - left_s / _TIMED_S))
    # A block can be late but never early, so the promptest at either end give the rate.
    first, _, last = np.array_split(np.array(arrivals), 3)
    start, stop = (part[np.argmin(part[:, 0] - part[:, 1] / bench.rate_hz)] for part in (first, last))
    measured_hz, asked_hz = (stop[1] - start[1]) / (stop[0] - start[0]), bench.rig.card.rate_hz
    return (
        abs(bench.rate_hz / asked_hz - 1) < _COERCION_TOLERANCE
        and abs(measured_hz / bench.rate_hz - 1) < _CLOCK_TOLERANCE,
        f"Asked for {asked_hz:g} S/s, the card reports {bench.rate_hz:g} and delivers {measured_hz:.0f}.",
    )


def _scaling(bench: Bench, progress: Progress) -> Verdict:
    facts = bench.facts
    ends_v = facts.volts(np.array([[-(2**15)], [2**15 - 1]], np.int16).repeat(len(facts.scaling), axis=1))
    return (
        np.abs(ends_v / [[-facts.range_v], [facts.range_v]] - 1).max() < _SPAN_TOLERANCE,
        f"On the range of ±{facts.range_v:g} V, the counts span {ends_v.min():.2f} to {ends_v.max():.2f} V.",
    )


def _skew(bench: Bench, progress: Progress) -> Verdict:
    lag = bench.delays_s[-1] * bench.rate_hz
    if bench.facts.convert_rate_hz is None:
        return True, "The card reports no convert clock, so its inputs count as read at the same moment."
    return lag < 1, f"The last input is read {lag:.2f} of a sample after the first."


def _overrun(bench: Bench, progress: Progress) -> Verdict:
    facts = bench.facts
    idle_s = 1.2 * facts.buffer_samples / bench.rate_hz + 1
    end_s = time.monotonic() + idle_s
    while (left_s := end_s - time.monotonic()) > 0:
        progress(1 - left_s / idle_s)
        time.sleep(min(left_s, 0.1))
    try:
        bench.read()
    except OverrunError as error:
        bench.recover(error)
        bench.read()
        return True, f"Left unread for {idle_s:.0f} s, it reported the loss and started again: {error}"
    kept = facts.buffer_samples + facts.fifo_samples > idle_s * bench.rate_hz
    why = "Its own memory holds that much." if kept else "It should have lost samples by then."
    return kept, f"Left unread for {idle_s:.0f} s, it reported no loss. {why}"


def _sweep(bench: Bench, progress: Progress) -> Verdict:
    with tempfile.TemporaryDirectory() as folder:
        run = sweep(Path(folder, "run.h5"), Plan(taps=_SWEPT_TAPS), rig=bench, progress=progress)
        gaps = [event.text for event in run.log.of_kind("gap")] if run.log else []
        said = f"{len(run.steps)} of {len(_SWEPT_TAPS)} steps were recorded, with {len(gaps) or 'no'} gaps."
        return run.complete and not gaps, " ".join([said, *dict.fromkeys(gaps)])


CARD_TRIALS = (
    Trial("rate", _rate),
    Trial("scaling", _scaling),
    Trial("skew", _skew),
    Trial("overrun", _overrun),
    Trial("sweep", _sweep),
)
