"""What a simulated bench is built from. Importing this compiles nothing."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from hardware_sim.cabling import Cabling
from hardware_sim.faults import Fault

Topology = Literal["random", "ring", "small-world", "scale-free"]
CardName = Literal["USB-6363", "USB-6341", "USB-6211", "USB-6366", "USB-6001", "cDAQ-9178"]
SupplyModel = Literal["E3631A", "DP832"]
_Fraction = Annotated[float, Field(ge=0, le=0.5)]
_FastRate = Annotated[float, Field(gt=0, le=100_000)]


@dataclass(frozen=True)
class Parts:
    """Nominal values in the equations of `hardware_sim.integrator`. Rates are in 1/s."""

    a1: PositiveFloat = 500.0
    a2: PositiveFloat = 200.0
    a3: _FastRate = 10_000.0
    beta: PositiveFloat = 10.0
    big_gamma: PositiveFloat = 20.0
    gamma: PositiveFloat = 50.0
    delta: PositiveFloat = 8.772
    mu: PositiveFloat = 15.0
    knee_v: PositiveFloat = 3.0


@dataclass(frozen=True, kw_only=True)
class OwnParts:
    """One circuit's own values. Each that is given is exact, and the others are as designed."""

    circuit: PositiveInt
    """Numbered from 1, as on the bench."""
    a1: PositiveFloat | None = None
    a2: PositiveFloat | None = None
    a3: _FastRate | None = None
    beta: PositiveFloat | None = None
    big_gamma: PositiveFloat | None = None
    gamma: PositiveFloat | None = None
    delta: PositiveFloat | None = None
    mu: PositiveFloat | None = None
    knee_v: PositiveFloat | None = None
    knee_width_v: NonNegativeFloat | None = None
    noise_v_per_sqrt_s: NonNegativeFloat | None = None
    x_offset_v: float | None = None
    y_offset_v: float | None = None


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
    own: tuple[OwnParts, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CircuitSettings(CircuitDesign):
    count: int = 12
    speeds: tuple[PositiveFloat, ...] | None = None
    """For each circuit, how many times as fast its whole equation runs, with the links and drives into it."""

    def __post_init__(self) -> None:
        if self.speeds is not None and len(self.speeds) != self.count:
            raise ValueError(f"There are {len(self.speeds)} speeds for {self.count} circuits.")
        named = [own.circuit for own in self.own]
        if len(set(named)) < len(named) or not all(1 <= circuit <= self.count for circuit in named):
            raise ValueError(
                f"Own parts are given for the circuits {named}. These must differ, and be from 1 to "
                f"{self.count}."
            )


@dataclass(frozen=True, kw_only=True)
class ConverterSettings:
    """The errors of the analog path. Gains and offsets are drawn for each input within their bounds."""

    noise_v: NonNegativeFloat = 0.01
    gain_error: _Fraction = 0.02
    offset_v: NonNegativeFloat = 0.02
    ghosting: _Fraction = 0.003
    gains: tuple[float, ...] | None = None
    """Each input's exact gain, in the order of the leads."""
    offsets_v: tuple[float, ...] | None = None

    def check(self, leads: int) -> None:
        for name, given in (("gains", self.gains), ("offsets_v", self.offsets_v)):
            if given is not None and len(given) != leads:
                raise ValueError(f"The converter has {len(given)} {name} for {leads} inputs.")


@dataclass(frozen=True, kw_only=True)
class BenchSettings:
    """A whole bench with its cables."""

    circuits: CircuitSettings
    converter: ConverterSettings
    cabling: Cabling
    three_body_ratio: float
    """K3 over K, where no bank sets K3 itself: one potentiometer then sets both."""
    card: CardName
    supply: SupplyModel
    faults: tuple[Fault, ...]
    seed: int
    restarts: int
    """A bench that is started again has the same parts, but is elsewhere on its attractor."""
    paced: bool

    def __post_init__(self) -> None:
        self.converter.check(len(self.cabling.leads))
        banks = [bank.name for bank in self.cabling.banks]
        for fault in self.faults:
            if fault.bank not in (None, *banks):
                raise ValueError(
                    f"A fault names the bank {fault.bank}, but there is only {', '.join(banks)}."
                )
