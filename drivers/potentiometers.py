"""A bank of X9C104 potentiometers that share U/D, INC and perhaps CS."""

from dataclasses import dataclass

from drivers.protocols import CardOutputs

TOP_TAP = 99
_HOMING_PULSES = TOP_TAP + 6
# Covers the wiper's 500 us, and so every limit of the digital inputs, the longest of which is 2.9 us.
_PAUSE_S = 0.0005


@dataclass(frozen=True, kw_only=True)
class X9C104Settings:
    """Banks may share U/D, and INC too if each has a CS of its own."""

    up_down: str
    increment: str
    chip_select: str | None = None
    """None where CS is tied low."""
    inverted: bool = False
    """Whether tap 0 is the chip's high end."""

    @property
    def lines(self) -> list[str]:
        return [line for line in (self.up_down, self.increment, self.chip_select) if line]

    def check(self, position: float) -> None:
        if position not in range(TOP_TAP + 1):
            raise ValueError(f"A tap is a whole number from 0 to {TOP_TAP}, not {position:g}.")

    def open(self, card: CardOutputs) -> "X9C104Bank":
        return X9C104Bank(self, card)


class X9C104Bank:
    """Counts pulses, since the chip cannot be read back.

    INC rests low: a card's lines fall at a reset, which would otherwise be a step. CS rises only while INC is
    low: with INC high that would store the position, which the chip survives only 100,000 times.
    """

    def __init__(self, settings: X9C104Settings, card: CardOutputs) -> None:
        self._settings, self._card = settings, card
        self.position: int | None = None
        if settings.chip_select:
            # A reset card leaves CS low, where these chips would follow another bank's pulses.
            self._set(settings.increment, False)
            self._set(settings.chip_select, True)

    def move_to(self, position: float) -> None:
        self._settings.check(position)
        if self.position is None:
            self._pulse(-_HOMING_PULSES)
            self.position = 0
        if position != self.position:
            self._pulse(int(position) - self.position)
            self.position = int(position)

    def forget(self) -> None:
        self.position = None

    def close(self) -> None:
        """The chips keep their taps, and the lines are the card's."""

    def _pulse(self, taps: int) -> None:
        lines = self._settings
        self.position = None
        self._set(lines.increment, True)
        if lines.chip_select:
            self._set(lines.chip_select, False)
        # Written for every move, since another bank may share the line.
        self._set(lines.up_down, (taps > 0) != lines.inverted)
        for pulse in range(abs(taps)):
            if pulse:
                self._set(lines.increment, True)
            self._set(lines.increment, False)
        if lines.chip_select:
            self._set(lines.chip_select, True)

    def _set(self, line: str, high: bool) -> None:
        self._card.set_line(line, high)
        self._card.wait(_PAUSE_S)
