"""The simulated bench short of its card: circuits, potentiometers, relays, supply, faults and a clock."""

import dataclasses
import threading
import time
from collections.abc import Callable, Mapping

import numpy as np

from hardware_sim.cabling import MAIN_LAYER, Bank, Edge, terminal
from hardware_sim.circuits import Circuits
from hardware_sim.control import Truth
from hardware_sim.faults import Fault, FaultKind
from hardware_sim.history import History
from hardware_sim.integrator import A1, A2, A3, DELTA, KNEE
from hardware_sim.potentiometers import Levels, Potentiometers
from hardware_sim.settings import BenchSettings
from hardware_sim.waveform import Array, Waveform

NOMINAL_SUPPLY_V = 15.0
_MAINS_HZ = 50.0
# Circuits that nobody samples have forgotten their state after this long, so more need not be computed.
_MEMORY_S = 0.3
# With delta at this share of its value, a circuit is on a limit cycle. Under 0.41 it stops.
_PERIODIC_DELTA = 0.43
# delta is this over Rc, the resistor that feeds y back.
_DELTA_OHMS = 500e3


class SimulatedBench:
    """Hold `lock`, and call `catch_up`, before looking at it from a server's thread."""

    def __init__(self, settings: BenchSettings) -> None:
        self.settings, cabling = settings, settings.cabling
        circuit_seed, self.converter_seed, chip_seed = np.random.SeedSequence(settings.seed).spawn(3)
        self.lock = threading.RLock()
        self.circuits = Circuits(
            settings.circuits, circuit_seed, leads=cabling.leads, layers=cabling.layers, drives=cabling.drives
        )
        self.circuits.wait(0.013 * settings.restarts)
        self.circuits.triangles = cabling.triangles
        # Each link's K goes into its weight.
        self.circuits.coupling[:] = 1
        self._chips = {bank.name: bank.circuits or range(settings.circuits.count) for bank in cabling.banks}
        """The circuit of each chip."""
        seeds = [chip_seed, *chip_seed.spawn(len(cabling.banks))]
        self.banks = {
            name: Potentiometers(len(chips), seed)
            for (name, chips), seed in zip(self._chips.items(), seeds, strict=False)
        }
        self.edges = cabling.edges
        self.lines: dict[str, bool] = {}
        """The card's digital lines. One that was never driven is pulled low."""
        self.outputs: dict[str, Waveform] = {}
        self.circuits.outputs = self.outputs
        self.history = History()
        self.supply_v = NOMINAL_SUPPLY_V
        self.in_remote_mode: set[str] = set()
        """The instruments that ignore their keys."""
        self.probed = 0
        """The chip that the meter is clipped to."""
        self.probed_bank: str | None = None
        self.time_s = 0.0
        self.faults = list(settings.faults)
        self.active: list[Fault] = []
        self.sample_until: Callable[[float], bool] = lambda time_s: False
        """Set by the card. It runs the circuits up to a time if it is acquiring, and says whether it did."""
        self.on_fault: Callable[[FaultKind], None] = lambda kind: None
        self._healthy_parts = self.circuits.parts.copy()
        self._started_s = time.perf_counter()
        self.apply_faults()

    def bank(self, name: str | None = None) -> Potentiometers:
        """By default, the first."""
        return self.banks[name or next(iter(self.banks))]

    @property
    def potentiometers(self) -> Potentiometers:
        return self.bank()

    def has(self, kind: FaultKind) -> bool:
        return any(fault.kind == kind for fault in self.active)

    def inject(self, fault: Fault) -> None:
        self.faults.append(dataclasses.replace(fault, at_s=self.time_s + fault.at_s))
        self.apply_faults()

    def catch_up(self, unpaced_s: float = 0.0) -> None:
        """Run to the present: by the wall clock if paced, otherwise for `unpaced_s`."""
        goal_s = time.perf_counter() - self._started_s if self.settings.paced else self.time_s + unpaced_s
        while self.time_s < (goal_s := max(goal_s, self._client_wakes_s())):
            changes_s = [t for fault in self.faults for t in (fault.at_s, fault.until_s) if t > self.time_s]
            next_s = min([goal_s, *changes_s])
            if not self.sample_until(next_s):
                self.circuits.time_s = max(self.time_s, next_s - _MEMORY_S)
                self.circuits.wait(min(next_s - self.time_s, _MEMORY_S))
            self.time_s = next_s
            if next_s in changes_s:
                self.apply_faults()

    def drive(self, levels: Mapping[str, bool]) -> None:
        """Set some of the card's digital lines. CS is tied low where it has no line."""
        self.lines.update(levels)
        for bank in self.settings.cabling.banks:
            pins = Levels(*(self._is_high(getattr(bank, pin)) for pin in Levels._fields))
            self.banks[bank.name].drive(pins, self.time_s)
        if self._now() != self.truth:
            self._follow_taps()

    def play(self, waveforms: Mapping[str, Waveform]) -> None:
        """Set some of the card's analog outputs."""
        self.outputs.update(waveforms)
        self.truth = self._now()

    def leads(self, start_s: float, samples: int, rate_hz: float, delays_s: Array) -> Array:
        """Run the circuits, and return the volts at the card's end of the leads."""
        self.circuits.time_s = start_s
        volts = self.circuits.advance(samples, rate_hz, delays_s)
        for fault in self.active:
            struck = self.leads_of(fault)
            if fault.kind == "hum":
                phase = 2 * np.pi * _MAINS_HZ * (start_s + np.arange(samples) / rate_hz)
                volts[:, struck] += fault.amount * np.sin(phase)[:, None]
            elif fault.kind == "clipped":
                volts[:, struck] = volts[:, struck].clip(-fault.amount, fault.amount)
            elif fault.kind == "railed":
                volts[:, struck] = self.circuits.rails_v[fault.columns]
        return volts

    def leads_of(self, fault: Fault) -> list[int]:
        leads = enumerate(self.settings.cabling.leads)
        return [k for k, lead in leads if fault.circuit is None or lead.circuit == fault.circuit - 1]

    def apply_faults(self) -> None:
        """Bring the bench into line with the faults of this moment."""
        before = self.active
        self.active = [fault for fault in self.faults if fault.at_s <= self.time_s < fault.until_s]
        powered_up = any(fault.kind == "power-cycle" for fault in before) and not self.has("power-cycle")
        for chips in self.banks.values():
            chips.missed_fraction[:] = 0
            if powered_up:
                chips.power_up()
        sags = [fault.amount for fault in self.active if fault.kind == "sagging-supply"]
        self.supply_v = NOMINAL_SUPPLY_V * (0.0 if self.has("power-cycle") else max(0.0, 1 - sum(sags)))
        for fault in self.active:
            if fault.kind in ("missed-pulses", "stuck-pot") and self.banks:
                name = fault.bank or next(iter(self.banks))
                struck = [circuit + 1 == fault.circuit for circuit in self._chips[name]]
                self.banks[name].missed_fraction[struck] = 1 if fault.kind == "stuck-pot" else fault.amount
        self._follow_taps()
        for fault in self.active:
            if fault not in before:
                self.on_fault(fault.kind)

    def _client_wakes_s(self) -> float:
        """Unpaced, a stopped client is the bench running on within one of its calls."""
        stops = [fault.until_s for fault in self.active if fault.kind == "client-stopped"]
        return 0.0 if self.settings.paced else max(stops, default=0.0)

    def _is_high(self, line: str | None) -> bool:
        return line is not None and self.lines.get(terminal(line), False)

    def _now(self) -> Truth:
        return Truth(
            first_sample=0,
            wipers={name: chips.taps.tolist() for name, chips in self.banks.items()},
            relays={
                each.name: self._is_high(each.line) != each.inverted for each in self.settings.cabling.relays
            },
            outputs={name: waveform.summary for name, waveform in self.outputs.items()},
            powered=not self.has("power-cycle"),
        )

    def _follow_taps(self) -> None:
        """Rebuild the circuits from their healthy state, the controls and the faults."""
        self.truth = self._now()
        self._set_parts()
        self._set_links()

    def _set_by_banks(self, quantity: str) -> list[tuple[Bank, int, float]]:
        """Each chip that sets it: its bank, its circuit and its value."""
        return [
            (bank, circuit, bank.by_tap[tap])
            for bank in self.settings.cabling.banks
            if bank.sets == quantity
            for circuit, tap in zip(self._chips[bank.name], self.truth.wipers[bank.name], strict=True)
        ]

    def _set_parts(self) -> None:
        circuits, supplied = self.circuits, self.supply_v / NOMINAL_SUPPLY_V
        circuits.parts[:] = self._healthy_parts
        for _, circuit, ohms in self._set_by_banks("Rc"):
            # The circuit keeps its own departure from the nominal value.
            circuits.parts[DELTA, circuit] *= _DELTA_OHMS / ohms / circuits.settings.parts.delta
        # The diode's threshold is divided down from the supply.
        circuits.parts[KNEE] *= supplied
        circuits.rails_v[:] = circuits.settings.rail_v * supplied
        for relay in self.settings.cabling.relays:
            if self.truth.relays[relay.name]:
                circuits.rails_v[list(relay.resets)] = 0
        for fault in self.active:
            match fault.kind:
                case "dead":
                    circuits.rails_v[fault.columns] = 0
                case "periodic":
                    circuits.parts[DELTA, fault.columns] *= _PERIODIC_DELTA
                case "detuned":
                    circuits.parts[[A1, A2, A3], fault.columns] *= 1 + fault.amount

    def _set_links(self) -> None:
        chips = self._set_by_banks("coupling")
        into = {(layer, circuit): coupling for bank, circuit, coupling in chips for layer in bank.layers}
        relays = self.settings.cabling.relays
        off = {layer for relay in relays if not self.truth.relays[relay.name] for layer in relay.layers}
        cut = [{fault.circuit, fault.other} for fault in self.active if fault.kind == "cut-link"]
        self.connected = [
            e for e in self.edges if e.layer not in off and {e.source + 1, e.target + 1} not in cut
        ]
        self.circuits.links = [
            Edge(e.source, e.target, e.weight * into.get((e.layer, e.target), 0), e.layer)
            for e in self.connected
        ]
        three_body, ratio = self.circuits.three_body_coupling, self.settings.three_body_ratio
        three_body[:] = [ratio * into.get((MAIN_LAYER, k), 0) for k in range(len(three_body))]
        for _, circuit, coupling in self._set_by_banks("three-body"):
            three_body[circuit] = coupling
