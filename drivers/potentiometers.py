"""A bank of X9C104 potentiometers that share U/D, INC and perhaps CS."""

import time
from collections.abc import Callable, Sequence

TOP_TAP = 99
_HOMING_PULSES = TOP_TAP + 6
# Covers the wiper's 500 us, and so every limit of the digital inputs, the longest of which is 2.9 us.
_PAUSE_S = 0.0005


class PotentiometerBank:
    """Counts pulses, since the chip cannot be read back. Tap 0 is the end with the least coupling.

    `write` sets U/D, INC and, with `chip_select`, CS. `inverted` is for a bench whose coupling is least at
    the chip's high end.
    """

    def __init__(
        self, write: Callable[[Sequence[bool]], None], *, chip_select: bool = False, inverted: bool = False
    ) -> None:
        self._write = write
        self._lines = 3 if chip_select else 2
        self._inverted = inverted
        self._up_down = inverted
        self.tap: int | None = None
        """None until homed, and again after any move that did not finish."""

    def home(self) -> None:
        """Run every wiper against the stop at tap 0, wherever it was."""
        self._pulse(_HOMING_PULSES, up=False)
        self.tap = 0

    def move_to(self, tap: int) -> None:
        if not 0 <= tap <= TOP_TAP:
            raise ValueError(f"A tap is from 0 to {TOP_TAP}, not {tap}.")
        if self.tap is None:
            self.home()
        assert self.tap is not None
        if tap != self.tap:
            self._pulse(abs(tap - self.tap), up=tap > self.tap)
            self.tap = tap

    def _pulse(self, count: int, *, up: bool) -> None:
        if self.tap is not None and self._lines == 3:
            self._set(increment=True, deselected=True)
        # From an unknown state, this is the one write that can neither step nor store.
        self.tap = None
        self._set(increment=True)
        if self._up_down != (up != self._inverted):
            self._up_down = not self._up_down
            self._set(increment=True)
        for pulse in range(count):
            if pulse:
                self._set(increment=True)
            self._set(increment=False)
        # INC rests low: a card's lines fall at a reset, which would be a step. And CS rising with INC high
        # would store the position, which the chip survives only 100,000 times.
        if self._lines == 3:
            self._set(increment=False, deselected=True)

    def _set(self, *, increment: bool, deselected: bool = False) -> None:
        self._write((self._up_down, increment, deselected)[: self._lines])
        time.sleep(_PAUSE_S)
