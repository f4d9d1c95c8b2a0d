"""Evidence that the bench lost its power, from its signals and from its supply.

At power-up each X9C104 goes to the tap that it last stored, so every such loss makes the taps unknown.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from drivers.card_facts import CardFacts
from drivers.errors import DeviceError
from rigapp.model.log import EventKind

if TYPE_CHECKING:
    from drivers.instruments import Supply, SupplyReading

# The shortest silence that is sure to be seen: some cycles, so that no live circuit passes for silent.
_SILENCE_S, _SILENCE_SAMPLES = 0.005, 64
# In this time a circuit moves by about its amplitude, and mains hum by under a tenth of its own.
_LAG_S = 0.0002
# In a window of 3.75 ms, a sine of 50 Hz spans a sixth of its peak or more. An op-amp at its rail does not.
_HUM_PEAK_PER_SPAN = 6

_POLL_S = 1.0
_LOGGED_EVERY_S = 60.0
_TOLERANCE = 0.05
_LOGIC_V = 5.0
# The X9C104 is specified from 4.5 V.
_LOWEST_LOGIC_V = 4.5


class SilenceWatch:
    """Looks at a stream for moments in which the circuits give nothing but ground and mains hum."""

    def __init__(self, facts: CardFacts, channels: Sequence[int], limit_v: float) -> None:
        self._channels = list(channels)
        self._ground = facts.counts_near_ground(0.0)[self._channels]
        self._limit = limit_v / np.abs(np.transpose(facts.scaling)[1, self._channels])
        self._lag = max(1, round(_LAG_S * facts.rate_hz))
        # Any silence of the shortest length covers three quarters in a row, however it falls among them.
        self._quarter = (max(_SILENCE_SAMPLES, math.ceil(_SILENCE_S * facts.rate_hz)) - self._lag) // 4
        self._tail = np.empty((0, len(channels)), np.int32)
        self._ever_live: NDArray[np.bool_] | None = None
        self.silent = False
        """Whether, at some moment of the last block, most circuits that have ever been live were silent."""

    def lost_power(self, counts: NDArray[np.int16]) -> bool:
        """Take the next block, and say whether the bench was without power in it or just before."""
        quiet = self._quiet(counts)
        if not len(quiet):
            return self.silent
        live = ~quiet.all(axis=0)
        before = ~quiet[0] if self._ever_live is None else self._ever_live
        self._ever_live = known = before | live
        self.silent = bool((2 * quiet[:, known].sum(axis=1) > known.sum()).any() or not known.any())
        # A noisy lead hides a bench that was off from the start, until the other circuits wake.
        return self.silent or bool((live & ~before).sum() > before.sum())

    def _quiet(self, counts: NDArray[np.int16]) -> NDArray[np.bool_]:
        """Windows x channels, for the windows of three quarters that end in this block."""
        lag, quarter = self._lag, self._quarter
        levels = np.concatenate([self._tail, counts[:, self._channels].astype(np.int32) - self._ground])
        self._tail = levels[1 - 3 * quarter - lag :]
        if (quarters := (len(levels) - lag) // quarter) < 3:
            return np.empty((0, len(self._channels)), bool)

        def highest(values: NDArray[np.int32]) -> NDArray[np.int32]:
            each = values[-quarters * quarter :].reshape(quarters, quarter, -1).max(axis=1)
            windows: NDArray[np.int32] = np.maximum.reduce([each[:-2], each[1:-1], each[2:]])
            return windows

        high, low, swing = highest(levels), -highest(-levels), highest(abs(levels[lag:] - levels[:-lag]))
        peak = np.maximum(high, -low)
        hum = (swing < self._limit) & (peak < self._limit + _HUM_PEAK_PER_SPAN * (high - low))
        quiet: NDArray[np.bool_] = (peak < self._limit) | hum
        return quiet


def supply_complaint(reading: "SupplyReading", supply_v: float) -> str | None:
    """Say what is wrong, if a live output gives neither the op-amps' `supply_v` nor the logic's 5 V."""
    off = [
        output
        for output in reading.outputs
        if abs(output.volts) > 1 and not (_near(output.volts, supply_v) or _near(output.volts, _LOGIC_V))
    ]
    if not off and any(_near(output.volts, supply_v) for output in reading.outputs):
        return None
    gives = " and ".join(f"{output.volts:.2f} V on {output.name}" for output in off or reading.outputs)
    return (
        f"The supply gives {gives}, where the circuits need {supply_v:g} V. Check its current limit, and "
        "look for a short."
    )


@contextmanager
def watching_supply(
    supply: "Supply",
    supply_v: float,
    tell: Callable[[EventKind, str], None],
    next_sample: Callable[[], int],
    on_cut: Callable[[int], None],
) -> Iterator[None]:
    """Read the supply on a thread of its own, so that a slow reply costs no sample.

    A reading is told each minute, and a warning whenever the supply goes wrong or stops answering. Whenever
    an output goes off or comes on, `on_cut` gets what `next_sample` was at the reading before.
    """
    done = threading.Event()

    def watch() -> None:
        state, logged_s, on_before, sample_before = "", 0.0, None, 0
        with closing(supply):
            while True:
                sample = next_sample()
                try:
                    reading = supply.read()
                except DeviceError as error:
                    if state != "unreadable":
                        tell("warning", str(error))
                    state = "unreadable"
                else:
                    on = [abs(output.volts) >= _LOWEST_LOGIC_V for output in reading.outputs]
                    if on_before not in (None, on):
                        on_cut(sample_before)
                    on_before, sample_before = on, sample
                    complaint = supply_complaint(reading, supply_v)
                    before, state = state, "wrong" if complaint else "good"
                    if state != before or time.monotonic() - logged_s > _LOGGED_EVERY_S:
                        outputs = (f"{o.name} {o.volts:.3f} V {o.amps:.3f} A" for o in reading.outputs)
                        tell("supply", ", ".join(outputs))
                        logged_s = time.monotonic()
                    if complaint and state != before:
                        tell("warning", complaint)
                if done.wait(_POLL_S):
                    return

    thread = threading.Thread(target=watch, name="supply")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _near(volts: float, nominal_v: float) -> bool:
    return abs(abs(volts) - nominal_v) <= _TOLERANCE * nominal_v
