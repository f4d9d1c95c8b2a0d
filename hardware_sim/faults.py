"""The faults that the simulated bench can have."""

import random
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

CardFault = Literal[
    "overrun",
    "fifo-overflow",
    "short-read",
    "unplugged",
    "reserved",
    "stalled",
    "input-only-lines",
    "output-underflow",
    "self-calibrated",
    "driver-warning",
    "old-server",
]
BenchFault = Literal["power-cycle", "sagging-supply", "hum", "client-stopped"]
CircuitFault = Literal[
    "dead", "railed", "clipped", "periodic", "detuned", "loose-lead", "missed-pulses", "stuck-pot", "cut-link"
]
FaultKind = Literal[CardFault, BenchFault, CircuitFault]

_USUAL_SIZES = {
    "sagging-supply": 0.2,
    "hum": 0.3,
    "clipped": 2.8,
    "detuned": 0.15,
    "missed-pulses": 0.4,
    "self-calibrated": 5e-5,
}
_USUAL_LENGTHS_S = {"power-cycle": 0.5, "client-stopped": 13.0}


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
    """None is for ever, except that a power cycle lasts half a second, and a stopped client 13 s."""
    size: PositiveFloat | None = None
    """Volts of hum or of the clipping level, or the fraction of sag, detuning, pulses missed or rescaling."""
    bank: str | None = None
    """The bank of a faulty potentiometer. By default, the first."""

    def __post_init__(self) -> None:
        if self.kind in get_args(CircuitFault) and self.circuit is None:
            raise ValueError(f"the fault {self.kind} needs a circuit, numbered from 1")
        if self.kind == "cut-link" and self.other is None:
            raise ValueError("the fault cut-link needs other, the circuit at the link's far end")

    @property
    def until_s(self) -> float:
        return self.at_s + (self.lasts_s or _USUAL_LENGTHS_S.get(self.kind, float("inf")))

    @property
    def amount(self) -> float:
        return self.size or _USUAL_SIZES[self.kind]

    @property
    def columns(self) -> slice:
        """The circuits that it strikes."""
        return slice(None) if self.circuit is None else slice(self.circuit - 1, self.circuit)


def random_faults(seed: int, circuits: int, until_s: float) -> list[Fault]:
    """Return two or three mishaps that can put a wiper off its label, each beginning before `until_s`.

    The bench works again after each, though hum on one lead and a bad potentiometer stay.
    """
    draw = random.Random(seed)

    def mishap() -> list[Fault]:
        at_s, circuit = draw.uniform(0, until_s), draw.randint(1, circuits)
        lasts_s = draw.uniform(0.05, 1.0)
        cut = Fault("power-cycle", at_s=at_s + 0.01, lasts_s=lasts_s)
        around = lasts_s + 0.05
        return draw.choice(
            [
                [cut],
                [cut, Fault("hum", circuit)],
                [cut, Fault("hum", at_s=at_s, lasts_s=around)],
                [cut, Fault("overrun", at_s=at_s), Fault("client-stopped", at_s=at_s, lasts_s=around)],
                [cut, Fault("client-stopped", at_s=at_s)],
                [cut, Fault("unplugged", at_s=at_s, lasts_s=around)],
                [Fault("unplugged", at_s=at_s, lasts_s=lasts_s)],
                [Fault("stuck-pot", circuit, at_s=at_s)],
                [Fault("missed-pulses", circuit, at_s=at_s)],
            ]
        )

    return [fault for _ in range(draw.randint(2, 3)) for fault in mishap()]
