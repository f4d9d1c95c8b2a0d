"""A relay, or any other switch, on one digital line."""

from dataclasses import dataclass

from drivers.protocols import CardOutputs


@dataclass(frozen=True, kw_only=True)
class SwitchSettings:
    line: str
    inverted: bool = False
    """Whether the switch is on while the line is low, as on many relay boards."""

    @property
    def lines(self) -> list[str]:
        return [self.line]

    def check(self, position: float) -> None:
        if position not in (0, 1):
            raise ValueError(f"A switch is 0 (off) or 1 (on), not {position:g}.")

    def open(self, card: CardOutputs) -> "Switch":
        return Switch(self, card)


class Switch:
    def __init__(self, settings: SwitchSettings, card: CardOutputs) -> None:
        self._settings, self._card = settings, card
        self.position: int | None = None

    def move_to(self, position: float) -> None:
        self._settings.check(position)
        if position != self.position:
            self.position = None
            self._card.set_line(self._settings.line, bool(position) != self._settings.inverted)
            self.position = int(position)

    def forget(self) -> None:
        self.position = None

    def close(self) -> None:
        """The line keeps its level."""
