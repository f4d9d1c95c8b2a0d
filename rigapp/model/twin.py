"""What a twin's rig file says beyond the simulated bench: where the fit came from, and its errors."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat

from rigapp.model.section import Circuit, Section

_Errors = Annotated[tuple[NonNegativeFloat, ...], Field(min_length=7, max_length=7)]
_Correlations = Annotated[
    tuple[Annotated[float, Field(ge=-1, le=1)], ...], Field(min_length=21, max_length=21)
]


class TwinSection(Section):
    """Written by rigapp twin. The fitted values themselves are under wiring and simulator.circuits.own."""

    recording: str = Field(description="The file that was fitted.")
    step: int = Field(ge=1, description="Its step, counted from 1.")
    coupling: NonNegativeFloat = Field(description="K at that step.")
    errors: tuple[_Errors, ...] = Field(
        description="Each circuit's relative errors of a1, omega, b, a3, slope, knee and width."
    )
    correlations: tuple[_Correlations, ...] = Field(
        description="For each circuit, the correlations of those errors above the diagonal, row by row."
    )
    weight_errors: tuple[tuple[Circuit, Circuit, NonNegativeFloat], ...] = Field(
        description="The source, the target and the standard error of each link's weight."
    )
