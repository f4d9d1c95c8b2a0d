"""A relay on a digital line, which changes the wiring or resets the circuits."""

from typing import Literal

from pydantic import Field

from drivers.switches import SwitchSettings
from rigapp.model.controls.control import Control, ControlSection
from rigapp.model.section import Circuit, Line


class SwitchSection(ControlSection):
    """A switch on a digital line: 0 is off, and 1 is on."""

    kind: Literal["switch"] = "switch"
    line: Line = Field(description="The line to the relay.")
    inverted: bool = Field(default=False, description="true if it is on while the line is low.")
    park: Literal[0, 1] = Field(default=0, description="Where a run leaves it.")
    settle_s: float = Field(default=0.25, ge=0, le=3600, description="The wait after each change.")
    reset_s: float | None = Field(
        default=None,
        gt=0,
        le=2,
        description="For a switch that resets the circuits: at 1, it is on for so long before each step.",
        examples=[0.02],
    )
    circuits: tuple[Circuit, ...] | None = Field(
        default=None, min_length=1, description="Those that it resets, if not all.", examples=[[1, 2]]
    )

    def controls(self, name: str) -> list[Control]:
        if self.reset_s and self.park:
            raise ValueError("A switch that resets the circuits must park at 0.")
        return [
            Control(
                name=name,
                driver=SwitchSettings(line=self.line, inverted=self.inverted),
                usual=self.park,
                park=self.park,
                settle_s=self.settle_s,
                pulse_s=self.reset_s,
            )
        ]
