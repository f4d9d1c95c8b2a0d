"""A control, and the section of a rig file that declares it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from drivers.protocols import ControlSettings
from rigapp.errors import RigappError
from rigapp.model.section import Section

COUPLING = "coupling"
"""The control that every rig has."""

Positions = Mapping[str, float]
"""Where each control stands, by name, in its driver's terms."""


@dataclass(frozen=True, kw_only=True)
class Control:
    """Anything that a plan can set.

    Its driver knows a position, such as a tap. Plans and recordings give the setting, such as K.
    """

    name: str
    driver: ControlSettings
    unit: str = ""
    law: tuple[float, ...] | None = None
    """The setting at each tap from 0. None where the position is the setting itself."""
    usual: float = 0
    """Its position through a plan that does not name it."""
    park: float = 0
    """Its position whenever nothing is being measured."""
    settle_s: float
    tap_s: float = 0.0
    """The time that a move takes for each tap."""
    move_s: float = 0.0
    """The time that any move takes."""
    pulse_s: float | None = None
    """If given, the control is not held at its position, but is there for so long before each step."""

    def setting(self, position: float) -> float:
        return self.law[int(position)] if self.law else float(position)

    def position(self, setting: float) -> float:
        """Return the nearest tap, or the setting itself. Raise if the control cannot go there."""
        if law := self.law:
            if not min(law) - 1e-12 <= setting <= max(law) + 1e-12:
                raise RigappError(
                    f"This rig's {self.name} runs from {min(law):g} to {max(law):g}{f' {self.unit}'.rstrip()}"
                    f", so not {setting:g}."
                )
            return min(range(len(law)), key=lambda tap: abs(law[tap] - setting))
        try:
            self.driver.check(setting)
        except ValueError as error:
            raise RigappError(f"{self.name} cannot be {setting:g}. {error}") from None
        return setting

    def travel_s(self, start: float | None, end: float) -> float:
        """The time of a move. From an unknown position, that includes homing over all taps."""
        if start == end:
            return 0.0
        taps = len(self.law or ()) + end if start is None else abs(end - start)
        return self.move_s + self.tap_s * taps


class ControlSection(Section):
    """`[controls.NAME]`. Each kind of control is a subclass."""

    kind: str

    def controls(self, name: str) -> list[Control]:
        """What a plan can set. Raise `ValueError`, with the reason, if the section cannot work."""
        raise NotImplementedError


def settings_text(settings: Mapping[str, float], units: Mapping[str, str]) -> str:
    return ", ".join(
        f"{name} = {value:.4g} {units.get(name, '')}".rstrip() for name, value in settings.items()
    )


def require_controls(names: Iterable[str], controls: Mapping[str, Control]) -> None:
    if unknown := [name for name in names if name not in controls]:
        raise RigappError(f"This rig has no control {unknown[0]}. It has {', '.join(controls)}.")
