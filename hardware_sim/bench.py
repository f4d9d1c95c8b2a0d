"""The simulated bench short of its card: circuits, potentiometers, leads, supply, faults and a clock."""

import dataclasses
import threading
import time
from collections.abc import Callable, Sequence

import numpy as np

from hardware_sim.circuits import Circuits
from hardware_sim.faults import Fault, FaultKind
from hardware_sim.integrator import A1, A2, A3, DELTA, KNEE, Array
from hardware_sim.potentiometers import Levels, Potentiometers
from hardware_sim.settings import BenchSettings, Link

NOMINAL_SUPPLY_V = 15.0
_MAINS_HZ = 50.0
# Circuits that nobody samples have forgotten their state after this long, so more need not be computed.
_MEMORY_S = 0.3
# With delta at this share of its value, a circuit is on a limit cycle. Under 0.41 it stops.
_PERIODIC_DELTA = 0.43


class SimulatedBench:
    """Hold `lock`, and call `catch_up`, before looking at it from a server's thread."""

    def __init__(self, settings: BenchSettings) -> None:
        self.settings = settings
        circuit_seed, self.converter_seed, chip_seed = np.random.SeedSequence(settings.seed).spawn(3)
        self.lock = threading.RLock()
        self.circuits = Circuits(settings.circuits, circuit_seed)
        self.circuits.wait(0.013 * settings.restarts)
        self.circuits.triangles = settings.triangles
        self.potentiometers = Potentiometers(settings.circuits.count, chip_seed)
        self.links: Sequence[Link] = settings.links
        self.supply_v = NOMINAL_SUPPLY_V
        self.probed = 0
        """The circuit whose potentiometer the meter is clipped to."""
        self.time_s = 0.0
        self.faults = list(settings.faults)
        self.active: list[Fault] = []
        self.sample_until: Callable[[float], bool] = lambda time_s: False
        """Set by the card. It runs the circuits up to a time if it is acquiring, and says whether it did."""
        self.on_fault: Callable[[FaultKind], None] = lambda kind: None
        self._healthy_parts = self.circuits.parts.copy()
        self._started_s = time.perf_counter()
        self.apply_faults()

    def has(self, kind: FaultKind) -> bool:
        return any(fault.kind == kind for fault in self.active)

    def inject(self, fault: Fault) -> None:
        self.faults.append(dataclasses.replace(fault, at_s=self.time_s + fault.at_s))
        self.apply_faults()

    def catch_up(self, unpaced_s: float = 0.0) -> None:
        """Run to the present: by the wall clock if paced, otherwise for `unpaced_s`."""
        goal_s = time.perf_counter() - self._started_s if self.settings.paced else self.time_s + unpaced_s
        while self.time_s < goal_s:
            changes_s = [t for fault in self.faults for t in (fault.at_s, fault.until_s) if t > self.time_s]
            next_s = min([goal_s, *changes_s])
            if not self.sample_until(next_s):
                self.circuits.wait(min(next_s - self.time_s, _MEMORY_S))
            self.time_s = next_s
            if next_s in changes_s:
                self.apply_faults()

    def drive(self, levels: dict[str, bool]) -> None:
        """Set some of the card's digital lines. CS is tied low where it has no line."""
        cabled = {getattr(self.settings, line): line for line in Levels._fields}
        changes = {cabled[name]: level for name, level in levels.items() if name in cabled}
        self.potentiometers.drive(self.potentiometers.levels._replace(**changes), self.time_s)
        self._follow_taps()

    def leads(self, start_s: float, samples: int, rate_hz: float, delays_s: Array) -> Array:
        """Run the circuits, and return the volts at the card's end of their leads."""
        volts = self.circuits.advance(samples, rate_hz, delays_s)
        for fault in self.active:
            if fault.kind == "hum":
                phase = 2 * np.pi * _MAINS_HZ * (start_s + np.arange(samples) / rate_hz)
                volts[:, fault.columns] += fault.amount * np.sin(phase)[:, None]
            elif fault.kind == "clipped":
                volts[:, fault.columns] = volts[:, fault.columns].clip(-fault.amount, fault.amount)
            elif fault.kind == "railed":
                volts[:, fault.columns] = self.circuits.rails_v[fault.columns]
        return volts

    def apply_faults(self) -> None:
        """Rebuild the bench from its healthy state and the faults of this moment."""
        before = self.active
        self.active = [fault for fault in self.faults if fault.at_s <= self.time_s < fault.until_s]
        if any(fault.kind == "power-cycle" for fault in before) and not self.has("power-cycle"):
            self.potentiometers.power_up()
        circuits, missed = self.circuits, self.potentiometers.missed_fraction
        sags = [fault.amount for fault in self.active if fault.kind == "sagging-supply"]
        supplied = 0.0 if self.has("power-cycle") else max(0.0, 1 - sum(sags))
        self.supply_v = NOMINAL_SUPPLY_V * supplied
        circuits.parts[:] = self._healthy_parts
        # The diode's threshold is divided down from the supply.
        circuits.parts[KNEE] *= supplied
        circuits.rails_v[:] = self.settings.circuits.rail_v * supplied
        circuits.links = self.links
        missed[:] = 0
        for fault in self.active:
            match fault.kind:
                case "dead":
                    circuits.rails_v[fault.columns] = 0
                case "periodic":
                    circuits.parts[DELTA, fault.columns] *= _PERIODIC_DELTA
                case "detuned":
                    circuits.parts[[A1, A2, A3], fault.columns] *= 1 + fault.amount
                case "missed-pulses":
                    missed[fault.columns] = fault.amount
                case "stuck-pot":
                    missed[fault.columns] = 1
                case "cut-link":
                    ends = {fault.circuit, fault.other}
                    circuits.links = [(i, j) for i, j in circuits.links if {i + 1, j + 1} != ends]
            if fault not in before:
                self.on_fault(fault.kind)
        self._follow_taps()

    def _follow_taps(self) -> None:
        self.circuits.coupling[:] = np.take(self.settings.coupling_by_tap, self.potentiometers.taps)
        self.circuits.three_body_coupling[:] = self.settings.three_body_ratio * self.circuits.coupling
