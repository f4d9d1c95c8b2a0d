"""Does each control beside the coupling do what the rig file says? The signals are the only witness."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis.models.wiring import Wiring
from analysis.signals.health import Finding
from analysis.signals.sampling import Progress, share
from drivers.potentiometers import TOP_TAP
from rigapp.bench.checks.potentiometers import check_bank
from rigapp.bench.checks.tap_fits import TapFits
from rigapp.bench.checks.tap_readings import bank_alone, signals_at
from rigapp.bench.checks.tap_response import TapResponse
from rigapp.bench.circuit_signals import circuit_links
from rigapp.bench.connection import Bench
from rigapp.model.controls.output import OutputSection
from rigapp.model.controls.switch import SwitchSection
from rigapp.studies.wording import counted, named_links

_CYCLES = 800
# Weak enough to keep the circuits apart, and strong enough for every link to show.
_CLEAR_TAP = 12
# An output is tried at the first share of its limit, at which noise too stays within that.
_TRIED_SHARE = 0.2
# Over some hundred cycles, a circuit's rms repeats within 1 %. Rc moves it by more over a tenth of its value.
_RESPONSE_SHARE = 0.03
# A circuit that is held in reset shows only the card's offset and noise.
_RESET_V, _RESET_SAMPLES = 0.3, 16


@dataclass(frozen=True, kw_only=True)
class ControlCheck:
    name: str
    verdict: Literal["follows", "fault", "cannot verify"]
    evidence: str
    findings: list[Finding] = field(default_factory=list)
    taps: list[int] = field(default_factory=list)
    potentiometers: list[TapResponse] = field(default_factory=list)
    """For a bank that sets a coupling: each circuit's response at `taps`."""


def check_controls(bench: Bench, main: TapFits, progress: Progress) -> list[ControlCheck]:
    """`main` is what the coupling's own bank showed."""
    checks, sections = [], bench.rig.controls
    for turn, (name, section) in enumerate(sections.items()):
        advance, control = share(progress, turn, len(sections)), bench.controls.get(name)
        with bench.parking():
            if isinstance(section, OutputSection):
                checks.append(_output(bench, name, section))
            elif main.spoilt:
                checks.append(_unverified(name, "Mend the faults of the signals first."))
            elif isinstance(section, SwitchSection):
                checks.append(_reset(bench, name, section) if section.reset_s else _relay(bench, name))
            elif (
                control
                and name in bench.rig.layer_controls.values()
                and len(control.law or ()) == TOP_TAP + 1
            ):
                checks.append(_coupling_bank(bench, name, advance))
            else:
                checks.append(_parameter(bench, name))
        advance(1)
    return checks


def _coupling_bank(bench: Bench, name: str, progress: Progress) -> ControlCheck:
    bank = check_bank(bench, name, progress)
    of_circuits = [
        Finding(found.kind, found.status, f"{circuit}: {found.evidence}", found.remedy)
        for circuit, response in zip(bench.rig.circuit_names, bank.responses, strict=True)
        if (found := response.finding())
    ]
    findings = [
        Finding(f.kind, f.status, f"{name}: {f.evidence}", f.remedy) for f in bank.findings + of_circuits
    ]
    following = sum(response.verdict == "follows" for response in bank.responses)
    evidence = " ".join(bank.unverified) or f"The tap is followed by {counted(following, 'potentiometer')}."
    failed = any(finding.status == "fault" for finding in findings)
    return ControlCheck(
        name=name,
        verdict="fault" if failed else "follows" if following and not bank.unverified else "cannot verify",
        evidence=evidence,
        findings=findings,
        taps=bank.fits.taps,
        potentiometers=bank.responses,
    )


def _output(bench: Bench, name: str, output: OutputSection) -> ControlCheck:
    if name not in (records := bench.rig.card.records or ()):
        return _unverified(name, "It is not among card.records.")
    tried = _TRIED_SHARE * output.limit_v / (max(map(abs, output.volts or [1])) or 1)
    for amplitude in (0, tried):
        positions = {**bench.parked, f"{name}.amplitude": amplitude}
        volts = signals_at(bench, positions, _CYCLES)[0][:, records.index(name)]
        if wrong := output.discrepancy(name, positions, volts, bench.rate_hz):
            return _fault(
                name, wrong, f"Check the wire from {output.channel} to its input, and what loads it."
            )
    return ControlCheck(
        name=name,
        verdict="follows",
        evidence=f"It gives {np.sqrt(np.mean(volts**2)):.2f} V rms at an amplitude of {tried:.3g}.",
    )


def _relay(bench: Bench, name: str) -> ControlCheck:
    rig, wiring = bench.rig, bench.wiring or Wiring()
    if not (layers := [layer for layer, switch in rig.layer_switches.items() if switch == name]):
        return _unverified(name, "No layer of the wiring names it as its switch.")
    bank = rig.layer_controls[layers[0]]
    own = {link for layer in layers if rig.layer_controls[layer] == bank for link in wiring.layer(layer)}
    for state, word in enumerate(("off", "on")):
        positions = {**bank_alone(bench, bank), **dict.fromkeys(rig.layer_switches.values(), 0)}
        positions |= {bank: _CLEAR_TAP, name: state}
        found = circuit_links(bench, signals_at(bench, positions, _CYCLES)[0])
        if found.verdict != "ok":
            return _unverified(name, found.reason or "")
        if wrong := sorted(own & (set(found.links) ^ set(rig.connected(wiring, positions)))):
            links = named_links(wrong, rig.circuit_names)
            evidence = f"With {name} {word}, these links are {'missing' if state else 'there'}: {links}."
            return _fault(name, evidence, f"Check its line and its relays, and controls.{name}.inverted.")
    return ControlCheck(
        name=name, verdict="follows", evidence=f"It connects and parts {counted(len(own), 'link')}."
    )


def _reset(bench: Bench, name: str, switch: SwitchSection) -> ControlCheck:
    bench.move({**bench.parked, name: 1})
    if not (block := bench.reset_circuits()):
        return _unverified(name, bench.lapse.reason)
    held = bench.facts.volts(block.counts[-_RESET_SAMPLES:])
    running = np.abs(held[:, bench.rig.circuit_channels]).max(axis=0) > _RESET_V
    if (missed := running & _among(bench, switch.circuits)).any():
        return _fault(
            name, f"{name} does not reset {_named(bench, missed)}.", "Check its line and its relays."
        )
    return ControlCheck(name=name, verdict="follows", evidence=f"It holds {_named(bench, ~running)} at 0 V.")


def _parameter(bench: Bench, name: str) -> ControlCheck:
    """Only that the circuits answer can be seen, and not by how much the parameter changes."""
    control, section = bench.controls.get(name), bench.rig.controls[name]
    if not (control and control.law):
        return _unverified(name, "There is no test for a control of its kind.")
    low, high = (
        np.array(
            [circuit.rms_v for circuit in signals_at(bench, {**bench.parked, name: tap}, _CYCLES)[1].circuits]
        )
        for tap in (0, len(control.law) - 1)
    )
    answers = np.abs(high - low) > _RESPONSE_SHARE * np.maximum(low, high)
    if getattr(section, "sets", None) == "Rc":
        meant = _among(bench, getattr(section, "circuits", None))
        if np.ptp(control.law) > 0.1 * max(control.law) and (meant & ~answers).any():
            evidence = f"{name} changes nothing in {_named(bench, meant & ~answers)}."
            return _fault(name, evidence, "Check the U/D, INC and CS connections there, or replace the chip.")
    if not answers.any():
        return _unverified(name, "The signals are as large at one end of its range as at the other.")
    return ControlCheck(name=name, verdict="follows", evidence=f"It changes {_named(bench, answers)}.")


def _among(bench: Bench, circuits: Sequence[int] | None) -> NDArray[np.bool_]:
    """For each circuit, whether a section names it. One that names none means all."""
    numbers = np.arange(len(bench.rig.circuit_channels)) + 1
    return np.isin(numbers, circuits or numbers)


def _named(bench: Bench, chosen: Iterable[bool]) -> str:
    return ", ".join(
        name for name, is_chosen in zip(bench.rig.circuit_names, chosen, strict=True) if is_chosen
    )


def _fault(name: str, evidence: str, remedy: str) -> ControlCheck:
    finding = Finding("control", "fault", evidence, remedy)
    return ControlCheck(name=name, verdict="fault", evidence=evidence, findings=[finding])


def _unverified(name: str, why: str) -> ControlCheck:
    return ControlCheck(name=name, verdict="cannot verify", evidence=why)
