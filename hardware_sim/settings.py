"""What a simulated bench is built from. Importing this compiles nothing."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from hardware_sim.faults import Fault

Link = tuple[int, int]
Triangle = tuple[int, int, int]
Topology = Literal["random", "ring", "small-world", "scale-free"]
CardName = Literal["USB-6363", "USB-6341", "USB-6211"]
SupplyModel = Literal["E3631A", "DP832"]
_Fraction = Annotated[float, Field(ge=0, le=0.5)]


@dataclass(frozen=True)
class Parts:
    """Nominal values in the equations of `hardware_sim.integrator`. Rates are in 1/s."""

    a1: PositiveFloat = 500.0
    a2: PositiveFloat = 200.0
    a3: Annotated[float, Field(gt=0, le=100_000)] = 10_000.0
    beta: PositiveFloat = 10.0
    big_gamma: PositiveFloat = 20.0
    gamma: PositiveFloat = 50.0
    delta: PositiveFloat = 8.772
    mu: PositiveFloat = 15.0
    knee_v: PositiveFloat = 3.0


@dataclass(frozen=True, kw_only=True)
class CircuitDesign:
    """How a circuit is built. Each part of each circuit lies within `tolerance` of its nominal value."""

    parts: Parts = Parts()
    tolerance: _Fraction = 0.01
    noise_v_per_sqrt_s: NonNegativeFloat = 0.2
    knee_width_v: NonNegativeFloat = 0.05
    rail_v: PositiveFloat = 13.5
    coupled: Literal["x", "y"] = "x"
    recorded: Literal["x", "y", "z"] = "x"
    filter_hz: Annotated[float, Field(gt=0, le=20_000)] | None = None


@dataclass(frozen=True, kw_only=True)
class CircuitSettings(CircuitDesign):
    count: int = 12


@dataclass(frozen=True, kw_only=True)
class ConverterSettings:
    """The errors of the analog path. Gains and offsets are drawn for each input within their bounds."""

    noise_v: NonNegativeFloat = 0.01
    gain_error: _Fraction = 0.02
    offset_v: NonNegativeFloat = 0.02
    ghosting: _Fraction = 0.003


@dataclass(frozen=True, kw_only=True)
class BenchSettings:
    """A whole bench with its cables. Circuits are numbered from 0."""

    circuits: CircuitSettings
    converter: ConverterSettings
    links: tuple[Link, ...]
    triangles: tuple[Triangle, ...]
    coupling_by_tap: tuple[float, ...]
    """K at each of the 100 wiper positions, from the chip's low end."""
    three_body_ratio: float
    """K3 over K: one potentiometer sets both."""
    card: CardName
    supply: SupplyModel
    inputs: tuple[int, ...]
    """The analog input that each circuit is cabled to."""
    up_down: str
    increment: str
    chip_select: str | None
    faults: tuple[Fault, ...]
    seed: int
    restarts: int
    """A bench that is started again has the same parts, but is elsewhere on its attractor."""
    paced: bool
