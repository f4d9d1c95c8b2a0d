"""A bank of X9C104s on shared digital lines. Nothing but edges on those lines moves them."""

from typing import NamedTuple

import numpy as np

TOP_TAP = 99
# Intersil FN8222: U/D before INC falls (tDI), INC high or low (tIL, tIH), INC before CS rises (tIC).
_DIRECTION_SETUP_S = 2.9e-6
_PULSE_WIDTH_S = 1e-6
_SELECT_SETUP_S = 100e-9
_WIPER_OHMS = 40.0


class Levels(NamedTuple):
    """The lines as the card's pull-down resistors leave them."""

    up_down: bool = False
    increment: bool = False
    chip_select: bool = False


class Potentiometers:
    def __init__(self, count: int, seed: np.random.SeedSequence) -> None:
        self._random = np.random.default_rng(seed)
        self._stored = self._random.integers(0, TOP_TAP + 1, count)
        self._end_to_end_ohms = 100_000 * self._random.uniform(0.8, 1.2, count)
        self._changed_s = dict.fromkeys(Levels._fields, -1.0)
        self.levels = Levels()
        self.taps = self._stored.copy()
        self.missed_fraction = np.zeros(count)
        self.timing_violations = 0
        self.stores = 0

    def ohms(self, chip: int) -> float:
        """The resistance from the low end to the wiper."""
        return float(_WIPER_OHMS + self._end_to_end_ohms[chip] * self.taps[chip] / TOP_TAP)

    def power_up(self) -> None:
        self.taps = self._stored.copy()

    def drive(self, levels: Levels, time_s: float) -> None:
        was, self.levels = self.levels, levels
        increment_age_s = time_s - self._changed_s["increment"]
        for line, before, after in zip(Levels._fields, was, levels, strict=True):
            if before != after:
                self._changed_s[line] = time_s
        age_s = {line: time_s - changed_s for line, changed_s in self._changed_s.items()}
        if levels.chip_select:
            if not was.chip_select:
                self.timing_violations += age_s["increment"] < _PULSE_WIDTH_S
                if levels.increment:
                    self.stores += 1
                    self._stored = self.taps.copy()
            return
        if was.increment != levels.increment:
            self.timing_violations += increment_age_s < _PULSE_WIDTH_S
        if was.increment and not levels.increment:
            self.timing_violations += (
                age_s["up_down"] < _DIRECTION_SETUP_S or age_s["chip_select"] < _SELECT_SETUP_S
            )
            heard = self._random.random(len(self.taps)) >= self.missed_fraction
            self.taps = np.clip(self.taps + heard * (1 if levels.up_down else -1), 0, TOP_TAP)
        elif not levels.increment:
            # U/D may change only while INC is high (tID).
            self.timing_violations += was.up_down != levels.up_down
