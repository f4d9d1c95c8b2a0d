"""The description of a bench."""

import dataclasses
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self, cast

from pydantic import BeforeValidator, Field, NonNegativeFloat, field_validator, model_validator

from analysis.models.wiring import MAIN_LAYER, Edge, Wiring
from drivers.serial_port import SerialPort
from hardware_sim.faults import Fault
from hardware_sim.settings import CardName, CircuitDesign, ConverterSettings, SupplyModel, Topology
from rigapp.model.controls.bank import BankLines, BankSection, TapLaw
from rigapp.model.controls.control import COUPLING, Control, ControlSection, Positions
from rigapp.model.controls.kinds import AnyControlSection
from rigapp.model.controls.output import OutputSection
from rigapp.model.recording import Input
from rigapp.model.rig_mistakes import first_mistake
from rigapp.model.section import Circuit, Name, Section
from rigapp.model.twin import TwinSection
from rigapp.model.wiring import Links, WiringSection

MAX_CIRCUITS = 256
_ONE_CARD = "rigapp reads one card, and cannot keep the clocks of two in step. Use a card with more inputs"
_Terminal = Annotated[Literal["RSE", "NRSE", "DIFF"], BeforeValidator(lambda text: str(text).upper())]


class CardSection(Section):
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
        description="The analog input of circuit 1, circuit 2, and so on, unless records says otherwise.",
    )
    records: tuple[str, ...] | None = Field(
        default=None,
        description="What each input records: x, y or z of a circuit, or an output by its name.",
        examples=[["x1", "x2", "y1", "drive"]],
    )
    names: tuple[str, ...] | None = Field(
        default=None,
        description="A name for each input, in place of x1, x2, ...",
        examples=[["hub", "leaf"]],
    )
    terminal: _Terminal = Field(
        default="RSE", description="RSE, NRSE or DIFF. DIFF takes pin N + 8 as the minus side of input N."
    )
    range_v: float = Field(default=10.0, gt=0, le=42, description="The input range, either side of ground.")
    rate_hz: float = Field(
        default=20_000.0, ge=100, le=10_000_000, description="Samples a second for each input."
    )
    silent_below_v: NonNegativeFloat = Field(
        default=0.15,
        description="If most signals stay under this, hum aside, the power is lost. 0 turns the watch off.",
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

    @field_validator("device", mode="before")
    @classmethod
    def _check_one_card(cls, device: object) -> object:
        if isinstance(device, list | tuple) or "," in str(device):
            raise ValueError(_ONE_CARD)
        return device

    @field_validator("inputs", mode="before")
    @classmethod
    def _check_own_inputs(cls, inputs: object) -> object:
        if isinstance(inputs, list | tuple) and any("/" in str(pin) for pin in inputs):
            raise ValueError(f"these are plain numbers, since {_ONE_CARD}")
        return inputs

    @field_validator("inputs", "records", "names")
    @classmethod
    def _check_distinct(cls, values: tuple[int | str, ...] | None) -> tuple[int | str, ...] | None:
        if values and (len(set(values)) < len(values) or "" in values):
            raise ValueError("each input needs one of its own")
        return values


class CouplingSection(TapLaw):
    """How the tap, from 0 to 99, sets the coupling K. This is the control named coupling."""

    calibration: Path | None = Field(
        default=None,
        description="The file of rigapp calibrate, by default <this file's name>.calibration.json beside it.",
        examples=["calibration.json"],
    )


class CircuitSection(Section):
    """How the circuits are meant to differ. rigapp check expects it, and the simulator builds it."""

    speeds: tuple[Annotated[float, Field(ge=0.1, le=5)], ...] | None = Field(
        default=None,
        description="How many times as fast as the usual circuit each one is built to run.",
        examples=[[1.49, 1.0, 1.0]],
    )


class InstrumentSection(Section):
    """Optional instruments, by VISA address. The simulator brings its own."""

    meter: str | None = Field(
        default=None, description="A 34401A-class meter, for rigapp calibrate.", examples=["GPIB0::22::INSTR"]
    )
    supply: str | None = Field(
        default=None, description="An E3631A or DP832, which is only read.", examples=["GPIB0::5::INSTR"]
    )
    supply_v: float = Field(default=15.0, gt=0, description="What the op-amps' supply should give.")
    meter_serial: SerialPort = Field(default=SerialPort(), description="Over RS-232, as in the meter's menu.")
    supply_serial: SerialPort = Field(
        default=SerialPort(),
        description='The same for the supply. A DP832 needs "crlf" and handshake "none".',
    )


class SimulatorSection(Links):
    """The simulated bench, which a real one ignores. Links given here are wired in place of the intended."""

    seed: int = Field(default=0, ge=0, lt=2**32, description="Fixes the parts and the noise.")
    card: CardName = Field(default="USB-6363", description="Such as USB-6363, USB-6341 or USB-6211.")
    supply: SupplyModel = Field(default="E3631A", description="E3631A or DP832.")
    topology: Topology = Field(
        default="random", description="With no links given: random, ring, small-world or scale-free."
    )
    link_count: Annotated[int, Field(ge=0)] | None = Field(
        default=None, description="Links in that wiring, by default 1.5 for each circuit.", examples=[18]
    )
    wiring_seed: int = Field(default=0, ge=0, lt=2**32, description="Fixes that wiring.")
    triangles: tuple[tuple[Circuit, Circuit, Circuit], ...] = Field(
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


class Rig(Section):
    """A bench. With no settings, it is the simulated one."""

    card: CardSection = CardSection()
    potentiometers: BankLines = BankLines()
    coupling: CouplingSection = CouplingSection()
    controls: dict[Name, AnyControlSection] = Field(
        default={},
        description="Further controls, each as [controls.NAME] of kind potentiometers, output or switch.",
    )
    circuits: CircuitSection = CircuitSection()
    wiring: WiringSection = WiringSection()
    instruments: InstrumentSection = InstrumentSection()
    simulator: SimulatorSection = SimulatorSection()
    twin: TwinSection | None = None

    @property
    def starts_simulator(self) -> bool:
        return self.card.address == "simulator"

    @property
    def channels(self) -> list[str]:
        card = self.card
        return list(card.names or card.records or (f"x{k + 1}" for k in range(len(card.inputs))))

    @property
    def inputs(self) -> tuple[Input, ...]:
        """What each channel records."""
        if self.card.records is None:
            variable = self.simulator.circuits.recorded if self.starts_simulator else "x"
            return tuple(Input(variable, k) for k in range(len(self.card.inputs)))
        return tuple(
            Input("drive") if name in self.outputs else Input(cast(Literal["x"], name[0]), int(name[1:]) - 1)
            for name in self.card.records
        )

    @property
    def circuit_channels(self) -> list[int]:
        """For each circuit, the channel that stands for it: its x, or else its y or z."""
        ranked = sorted(enumerate(self.inputs), key=lambda each: each[1].variable, reverse=True)
        channel_of = {each.circuit: channel for channel, each in ranked if each.circuit is not None}
        return [channel_of[circuit] for circuit in sorted(channel_of)]

    @property
    def circuit_names(self) -> list[str]:
        names = self.channels
        return [names[channel] for channel in self.circuit_channels]

    @property
    def control_sections(self) -> dict[str, ControlSection]:
        law = self.coupling.model_dump(exclude={"calibration"})
        return {COUPLING: BankSection(**self.potentiometers.model_dump(), **law), **self.controls}

    @property
    def control_table(self) -> dict[str, Control]:
        """All that a plan can set, by name. The first is coupling."""
        sections = self.control_sections.items()
        return {control.name: control for name, section in sections for control in section.controls(name)}

    @property
    def units(self) -> dict[str, str]:
        return {name: control.unit for name, control in self.control_table.items() if control.unit}

    @property
    def banks(self) -> dict[str, BankSection]:
        return {name: each for name, each in self.control_sections.items() if isinstance(each, BankSection)}

    @property
    def outputs(self) -> dict[str, OutputSection]:
        return {name: each for name, each in self.controls.items() if isinstance(each, OutputSection)}

    @property
    def layer_controls(self) -> dict[str, str]:
        """The control that sets each layer's coupling."""
        return (
            {MAIN_LAYER: COUPLING}
            | {name: name for name in self.circuits_taken_over.values()}
            | {
                name: layer.control or (name if name in self.controls and name != layer.switch else COUPLING)
                for name, layer in self.wiring.layers.items()
            }
        )

    @property
    def layer_switches(self) -> dict[str, str]:
        """The switch of each layer that is connected by relays."""
        return {name: layer.switch for name, layer in self.wiring.layers.items() if layer.switch}

    @property
    def intended_wiring(self) -> Wiring | None:
        """Between circuits, numbered from 0."""
        main = self.wiring.edges(MAIN_LAYER)
        return None if main is None and not self.wiring.layers else self.with_layers(main or ())

    def chips(self, bank: str) -> list[int]:
        """The circuits, from 0, that have a potentiometer in the bank."""
        if circuits := getattr(self.control_sections[bank], "circuits", None):
            return [circuit - 1 for circuit in circuits]
        edges = self.with_layers(()).edges if bank != COUPLING else ()
        ends = {edge.target for edge in edges if self.layer_controls[edge.layer] == bank}
        return sorted(ends or range(len(self.circuit_channels)))

    def with_layers(self, main: Iterable[Edge]) -> Wiring:
        """Return the whole wiring, given the links that are in no further layer."""
        taken = self.circuits_taken_over
        further = [edge for name, layer in self.wiring.layers.items() for edge in layer.edges(name) or ()]
        main = (dataclasses.replace(edge, layer=taken.get(edge.target, MAIN_LAYER)) for edge in main)
        return Wiring(edges=[*main, *further])

    def connected(self, wiring: Wiring, positions: Positions) -> Wiring:
        """Return the wiring less the links whose relays are off."""
        off = [layer for layer, switch in self.layer_switches.items() if not positions[switch]]
        return Wiring(edges=(edge for edge in wiring.edges if edge.layer not in off))

    def among_channels(self, wiring: Wiring) -> Wiring:
        """Number a wiring of circuits by the channels that stand for them."""
        at = self.circuit_channels
        return Wiring(
            edges=(dataclasses.replace(e, source=at[e.source], target=at[e.target]) for e in wiring.edges)
        )

    def with_seed(self, seed: int | None) -> Self:
        """Return the rig with the simulator's seed replaced, unless `seed` is None."""
        if seed is None:
            return self
        return self.model_copy(update={"simulator": self.simulator.model_copy(update={"seed": seed})})

    @property
    def circuits_taken_over(self) -> dict[int, str]:
        """The circuits whose incoming links have a bank of their own. They form a layer of its name."""
        banks = ((name, bank) for name, bank in self.banks.items() if bank.sets == "coupling")
        return {circuit - 1: name for name, bank in banks for circuit in bank.circuits or ()}

    @model_validator(mode="before")
    @classmethod
    def _check_one_card(cls, sections: object) -> object:
        for name, keys in sections.items() if isinstance(sections, dict) else ():
            if re.fullmatch(r"cards|card[_-]?\d+", str(name)) or (name == "card" and isinstance(keys, list)):
                raise ValueError(_ONE_CARD)
        return sections

    @model_validator(mode="after")
    def _check_across_keys(self) -> Self:
        if mistake := first_mistake(self):
            raise ValueError(mistake)
        return self
