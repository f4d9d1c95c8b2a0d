"""A bank of X9C104 potentiometers that move together."""

from typing import Literal

from pydantic import Field, NonNegativeFloat

from drivers.potentiometers import TOP_TAP, X9C104Settings
from rigapp.model.controls.control import Control, ControlSection
from rigapp.model.section import Circuit, Line, Section

# Two writes to a USB card, each with the driver's pause.
_TAP_S = 0.004


class BankLines(Section):
    """The digital lines to the X9C104s. A USB-621x has its outputs on port1."""

    up_down: Line = Field(default="port0/line0", description="The line to every U/D pin.")
    increment: Line = Field(default="port0/line1", description="The line to every INC pin.")
    chip_select: Line | None = Field(
        default=None, description="The line to every CS pin, unless CS is tied low.", examples=["port0/line2"]
    )
    inverted: bool = Field(default=False, description="true if tap 0 is at the chip's high end.")


class TapLaw(Section):
    """What a bank gives at each tap, from 0 to 99."""

    minimum: NonNegativeFloat = Field(default=0.0, description="The setting at tap 0.")
    maximum: NonNegativeFloat = Field(default=0.05, description="That at tap 99. Between them it is linear.")
    table: tuple[NonNegativeFloat, ...] | None = Field(
        default=None,
        min_length=TOP_TAP + 1,
        max_length=TOP_TAP + 1,
        description="The setting at each of the 100 taps, in place of the line.",
        examples=[[0.0, 0.0001, 0.0004]],
    )
    settle_s: float = Field(default=0.25, ge=0, le=3600, description="The wait after each move.")
    park_tap: int = Field(default=0, ge=0, le=TOP_TAP, description="Where a run leaves the bank.")

    def at(self, tap: int) -> float:
        return self.table[tap] if self.table else self.minimum + (self.maximum - self.minimum) * tap / TOP_TAP

    @property
    def law(self) -> tuple[float, ...]:
        """The setting at every tap."""
        return tuple(self.at(tap) for tap in range(TOP_TAP + 1))


class BankSection(TapLaw, BankLines, ControlSection):
    """A bank of X9C104s. Banks may share U/D, and INC too if each has a chip_select of its own."""

    kind: Literal["potentiometers"] = "potentiometers"
    sets: Literal["coupling", "three-body", "Rc", "other"] = Field(
        default="coupling", description="coupling, three-body, Rc (in ohms) or other."
    )
    circuits: tuple[Circuit, ...] | None = Field(
        default=None,
        min_length=1,
        description="The circuits whose Rc it sets, or whose incoming links it takes over from [coupling].",
        examples=[[1, 2]],
    )
    unit: str = Field(default="", max_length=20, description="The unit of the setting. For Rc it is ohms.")

    def controls(self, name: str) -> list[Control]:
        if self.sets == "Rc" and min(self.law) < 1000:
            raise ValueError(
                f"Rc is in ohms, about 57000, but here falls to {min(self.law):g}. Give minimum and maximum, "
                "with the fixed resistor in series."
            )
        driver = X9C104Settings(
            up_down=self.up_down,
            increment=self.increment,
            chip_select=self.chip_select,
            inverted=self.inverted,
        )
        return [
            Control(
                name=name,
                driver=driver,
                unit="Ω" if self.sets == "Rc" else self.unit,
                law=self.law,
                usual=self.park_tap,
                park=self.park_tap,
                settle_s=self.settle_s,
                tap_s=_TAP_S,
            )
        ]
