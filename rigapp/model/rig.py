"""The description of a bench. Each setting is declared once, for the rig file, its comments and the form."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    field_validator,
    model_validator,
)

from drivers.potentiometers import TOP_TAP
from hardware_sim.faults import Fault
from hardware_sim.settings import CardName, CircuitDesign, ConverterSettings, Link, SupplyModel, Topology

MAX_CIRCUITS = 256
_Circuit = Annotated[int, Field(ge=1)]
_Terminal = Annotated[Literal["RSE", "NRSE", "DIFF"], BeforeValidator(lambda text: str(text).upper())]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class CardSection(_Section):
    """The NI card that samples the circuits."""

    address: str = Field(
        default="simulator",
        description='"simulator", "local" for a card in this PC, or "host:port" of an NI gRPC Device Server.',
    )
    device: str = Field(default="Dev1", min_length=1, description="The card's name in NI MAX.")
    inputs: tuple[Annotated[int, Field(ge=0)], ...] = Field(
        default=tuple(range(12)),
        min_length=1,
        max_length=MAX_CIRCUITS,
        description="The analog input of circuit 1, circuit 2, and so on.",
    )
    names: tuple[str, ...] | None = Field(
        default=None,
        description="A name for each circuit, in place of x1, x2, ...",
        examples=[["hub", "leaf"]],
    )
    terminal: _Terminal = Field(
        default="RSE", description="RSE, NRSE or DIFF. DIFF takes pin N + 8 as the minus side of input N."
    )
    range_v: float = Field(default=10.0, gt=0, le=42, description="The input range, either side of ground.")
    rate_hz: float = Field(
        default=20_000.0, ge=100, le=10_000_000, description="Samples a second for each circuit."
    )
    silent_below_v: NonNegativeFloat = Field(
        default=0.15,
        description="If every signal stays under this, the bench has lost its power. 0 turns the watch off.",
    )
    reconnect_s: NonNegativeFloat = Field(
        default=60.0, description="How long a run waits for a lost card or for power, before it stops."
    )

    @property
    def server(self) -> str | None:
        """The gRPC server's host and port, where the address names one."""
        return self.address if ":" in self.address else None

    @property
    def port(self) -> int | None:
        return int(self.address.rpartition(":")[2]) if self.server else None

    @field_validator("address")
    @classmethod
    def _check_address(cls, address: str) -> str:
        named = re.fullmatch(r"simulator|local|[\w.\[\]:-]+:(\d+)", address := address.strip().lower())
        if not named or (named[1] and not 0 < int(named[1]) < 2**16):
            raise ValueError('it must be "simulator", "local", or a host and port such as "bench-pc:31763"')
        return address

    @field_validator("inputs", "names")
    @classmethod
    def _check_distinct(cls, values: tuple[int | str, ...] | None) -> tuple[int | str, ...] | None:
        if values and (len(set(values)) < len(values) or "" in values):
            raise ValueError("each circuit needs one of its own")
        return values


class PotentiometerSection(_Section):
    """The digital lines to the X9C104s. A USB-621x has its outputs on port1."""

    up_down: str = Field(default="port0/line0", description="The line to every U/D pin.")
    increment: str = Field(default="port0/line1", description="The line to every INC pin.")
    chip_select: str | None = Field(
        default=None, description="The line to every CS pin, unless CS is tied low.", examples=["port0/line2"]
    )
    inverted: bool = Field(default=False, description="true if the coupling is least at the chip's high end.")

    @field_validator("up_down", "increment", "chip_select")
    @classmethod
    def _check_line(cls, line: str | None) -> str | None:
        if line is not None and not re.fullmatch(r"port\d+/line\d+", line := line.lower()):
            raise ValueError('it must be a line such as "port0/line1", with no device name')
        return line

    @property
    def lines(self) -> list[str]:
        return [line for line in (self.up_down, self.increment, self.chip_select) if line]


class CouplingSection(_Section):
    """How the tap, from 0 to 99, sets the coupling K."""

    minimum: NonNegativeFloat = Field(default=0.0, description="K at tap 0.")
    maximum: NonNegativeFloat = Field(default=0.05, description="K at tap 99. Between them, K is linear.")
    table: tuple[NonNegativeFloat, ...] | None = Field(
        default=None,
        min_length=TOP_TAP + 1,
        max_length=TOP_TAP + 1,
        description="K at each of the 100 taps, in place of the line.",
        examples=[[0.0, 0.0001, 0.0004]],
    )
    settle_s: float = Field(default=0.25, ge=0, le=3600, description="The wait after each move.")
    park_tap: int = Field(default=0, ge=0, le=TOP_TAP, description="Where a run leaves the coupling.")
    calibration: Path | None = Field(
        default=None,
        description="The file of rigapp calibrate, by default <this file's name>.calibration.json beside it.",
        examples=["calibration.json"],
    )

    def at(self, tap: int) -> float:
        return self.table[tap] if self.table else self.minimum + (self.maximum - self.minimum) * tap / TOP_TAP

    @property
    def law(self) -> tuple[float, ...]:
        """K at every tap."""
        return tuple(self.at(tap) for tap in range(TOP_TAP + 1))


class WiringSection(_Section):
    """The intended wiring, if known. Results are compared with it, but inference never sees it."""

    links: tuple[tuple[_Circuit, _Circuit], ...] | None = Field(
        default=None, description="Pairs of circuits, numbered from 1.", examples=[[[1, 2], [2, 3]]]
    )


class InstrumentSection(_Section):
    """Optional instruments, by VISA address. The simulator brings its own."""

    meter: str | None = Field(
        default=None, description="A 34401A-class meter, for rigapp calibrate.", examples=["GPIB0::22::INSTR"]
    )
    supply: str | None = Field(
        default=None, description="An E3631A or DP832, which is only read.", examples=["GPIB0::5::INSTR"]
    )
    supply_v: float = Field(default=15.0, gt=0, description="What the op-amps' supply should give.")


class SimulatorSection(_Section):
    """The simulated bench. A real one ignores all of this."""

    seed: int = Field(default=0, ge=0, lt=2**32, description="Fixes the parts and the noise.")
    card: CardName = Field(default="USB-6363", description="USB-6363, USB-6341 or USB-6211.")
    supply: SupplyModel = Field(default="E3631A", description="E3631A or DP832.")
    topology: Topology = Field(
        default="random", description="With no links given: random, ring, small-world or scale-free."
    )
    link_count: Annotated[int, Field(ge=0)] | None = Field(
        default=None, description="Links in that wiring, by default 1.5 for each circuit.", examples=[18]
    )
    wiring_seed: int = Field(default=0, ge=0, lt=2**32, description="Fixes that wiring.")
    links: tuple[tuple[_Circuit, _Circuit], ...] | None = Field(
        default=None, description="What is really wired, if not wiring.links.", examples=[[[1, 2], [2, 4]]]
    )
    triangles: tuple[tuple[_Circuit, _Circuit, _Circuit], ...] = Field(
        default=(), description="Triples of circuits with three-body coupling."
    )
    three_body_ratio: NonNegativeFloat = Field(default=0.13, description="K3 over K for those triples.")
    faults: tuple[Fault, ...] = Field(
        default=(), description='Such as [{kind = "dead", circuit = 3}, {kind = "overrun", at_s = 5}].'
    )
    circuits: CircuitDesign = Field(
        default=CircuitDesign(), description="How each circuit is built. filter_hz adds an anti-alias filter."
    )
    converter: ConverterSettings = Field(default=ConverterSettings(), description="The card's analog errors.")


class Rig(_Section):
    """A bench. With no settings, it is the simulated one."""

    card: CardSection = CardSection()
    potentiometers: PotentiometerSection = PotentiometerSection()
    coupling: CouplingSection = CouplingSection()
    wiring: WiringSection = WiringSection()
    instruments: InstrumentSection = InstrumentSection()
    simulator: SimulatorSection = SimulatorSection()

    @property
    def channels(self) -> list[str]:
        return list(self.card.names or (f"x{k + 1}" for k in range(len(self.card.inputs))))

    @property
    def starts_simulator(self) -> bool:
        return self.card.address == "simulator"

    @property
    def intended_links(self) -> list[Link] | None:
        """Numbered from 0."""
        return None if self.wiring.links is None else links_from_zero(self.wiring.links)

    def with_seed(self, seed: int | None) -> Self:
        """Return the rig with the simulator's seed replaced, unless `seed` is None."""
        if seed is None:
            return self
        return self.model_copy(update={"simulator": self.simulator.model_copy(update={"seed": seed})})

    @model_validator(mode="after")
    def _check_across_keys(self) -> Self:
        card, simulator, count = self.card, self.simulator, len(self.card.inputs)
        if card.names is not None and len(card.names) != count:
            raise ValueError(f"card.names has {len(card.names)} names, but card.inputs has {count} inputs")
        if len(set(lines := self.potentiometers.lines)) < len(lines):
            raise ValueError(f"potentiometers has the lines {', '.join(lines)}, but each must differ")
        if (simulator.link_count or 0) > (pairs := count * (count - 1) // 2):
            raise ValueError(f"simulator.link_count = {simulator.link_count}: {count} circuits allow {pairs}")
        groups: dict[str, Sequence[Sequence[int]]] = {
            "wiring.links": self.wiring.links or (),
            "simulator.links": simulator.links or (),
            "simulator.triangles": simulator.triangles,
            "simulator.faults": [[k for k in (f.circuit, f.other) if k] for f in simulator.faults],
        }
        for key, members in groups.items():
            for circuits in members:
                if max(circuits, default=1) > count or len(set(circuits)) < len(circuits):
                    raise ValueError(
                        f"{key} has {list(circuits)}: these must be different circuits from 1 to {count}"
                    )
        return self


def links_from_zero(links: Sequence[Link]) -> list[Link]:
    """Return each link of a rig file once, as sorted positions."""
    return sorted({(min(link) - 1, max(link) - 1) for link in links})
