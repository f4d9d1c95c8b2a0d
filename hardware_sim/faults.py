"""The faults that the simulated bench can have."""

from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

CardFault = Literal["overrun", "short-read", "unplugged", "reserved", "stalled", "input-only-lines"]
BenchFault = Literal["power-cycle", "sagging-supply", "hum"]
CircuitFault = Literal[
    "dead", "railed", "clipped", "periodic", "detuned", "loose-lead", "missed-pulses", "stuck-pot", "cut-link"
]
FaultKind = Literal[CardFault, BenchFault, CircuitFault]

_USUAL_SIZES = {"sagging-supply": 0.2, "hum": 0.3, "clipped": 2.8, "detuned": 0.15, "missed-pulses": 0.4}


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    circuit: PositiveInt | None = None
    """Numbered from 1, as on the bench. Hum with no circuit is on every lead."""
    other: PositiveInt | None = None
    """The far end of a cut link."""
    at_s: NonNegativeFloat = 0.0
    """When it begins, in simulated time since the bench started or since the fault was injected."""
    lasts_s: PositiveFloat | None = None
    """None is for ever, except that a power cycle is over after half a second."""
    size: PositiveFloat | None = None
    """Volts of hum or of the clipping level, or the fraction of sag, detuning or pulses missed."""

    def __post_init__(self) -> None:
        if self.kind in get_args(CircuitFault) and self.circuit is None:
            raise ValueError(f"the fault {self.kind} needs a circuit, numbered from 1")
        if self.kind == "cut-link" and self.other is None:
            raise ValueError("the fault cut-link needs other, the circuit at the link's far end")

    @property
    def until_s(self) -> float:
        return self.at_s + (self.lasts_s or (0.5 if self.kind == "power-cycle" else float("inf")))

    @property
    def amount(self) -> float:
        return self.size or _USUAL_SIZES[self.kind]

    @property
    def columns(self) -> slice:
        """The circuits that it strikes."""
        return slice(None) if self.circuit is None else slice(self.circuit - 1, self.circuit)
