"""Hold each step's label against its own signals while the run goes on.

The measured strength of the links is the only read-back that a potentiometer has. The fits run on a thread of
their own, and a step is passed over before the reader would have to wait.
"""

import math
import queue
import threading
from bisect import insort
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.errors import AnalysisError
from analysis.links.labels import WrongLabel, check_labels, nominal_strength_per_s
from analysis.links.results import Inference
from analysis.links.slips import slipping_circuits
from analysis.models.wiring import MAIN_LAYER
from analysis.signals.sampling import Array
from rigapp.bench.circuit_signals import circuit_links
from rigapp.bench.connection import Bench
from rigapp.errors import explain
from rigapp.model.calibration import circuit_laws
from rigapp.model.controls.control import COUPLING
from rigapp.model.log import RunLog, Take
from rigapp.model.plan import NOMINAL_FREQUENCY_HZ

Doubt = Callable[[str, str | None], None]
"""Marks a take for a witness, or withdraws the mark."""

# From so many cycles, the fit's error is about that of the potentiometer itself. Under the least, it fails.
_CYCLES, _LEAST_CYCLES = 400, 50
_WAITING_STEPS = 32
# Steps are judged together, since they show the bench's scale. The first stay, as they follow a homing.
_FIRST_STEPS, _LATEST_STEPS = 12, 24
# The hurried simulator gives steps faster than they can be fitted. A wiper that is astray stays so, and there
# it is enough to fit some steps and the last, and to go back for the others once one of them disagrees.
_HURRIED_FITS, _LONGEST_STRIDE = 3, 16
# How far back the steps of a slipping potentiometer can be marked, fitted or not.
_MARKED_STEPS = 200
_REMEDY = "`rigapp check` finds the cause."


@dataclass(frozen=True)
class _Submitted:
    take: Take
    doubt: Doubt
    counts: NDArray[np.int16] | None
    """None where too many steps were waiting."""


@dataclass(frozen=True)
class _Measured:
    take: Take
    doubt: Doubt
    links: Inference


@dataclass(frozen=True)
class _Disagreements:
    labels: list[tuple[str, WrongLabel]]
    """Each with its bank."""
    slips: dict[tuple[str, int], int]
    """For a bank and a circuit, the place of the first measured step that is not verified."""


class ReadBack:
    def __init__(self, bench: Bench, log: RunLog, warn: Callable[[str], None]) -> None:
        self._bench, self._log, self._warn = bench, log, warn
        self._samples_per_cycle = bench.rate_hz / NOMINAL_FREQUENCY_HZ
        hurried = bench.fast and len(log.taps) > 2 * _HURRIED_FITS
        self._stride = min(math.ceil(len(log.taps) / _HURRIED_FITS), _LONGEST_STRIDE) if hurried else 1
        self._measured: list[_Measured] = []
        self._latest: deque[tuple[int, Doubt]] = deque(maxlen=_MARKED_STEPS)
        """By the take's number."""
        self._warned: set[object] = set()
        self._slips: dict[str, int] = {}
        """What is wrong, and from which take. Such a potentiometer is not trusted again in this run."""
        self._waiting: queue.SimpleQueue[_Submitted | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="read-back", daemon=True)
        self._thread.start()

    def submit(self, take: Take, counts: NDArray[np.int16], doubt: Doubt) -> None:
        if self._thread.is_alive():
            end = counts[-round(_CYCLES * self._samples_per_cycle) :]
            self._waiting.put(
                _Submitted(take, doubt, end.copy() if self._waiting.qsize() < _WAITING_STEPS else None)
            )

    def close(self) -> None:
        """Finish with the steps that wait."""
        self._waiting.put(None)
        self._thread.join()

    def _serve(self) -> None:
        try:
            self._judge_until_closed()
        except Exception as error:
            # The samples matter more than their check. A failed disk is the run's to tell.
            with suppress(OSError):
                self._warn(f"From here on, labels are not held against the signals. {explain(error)}")

    def _judge_until_closed(self) -> None:
        passed_over: deque[_Submitted] = deque(maxlen=_WAITING_STEPS)
        for turn, step in enumerate(iter(self._waiting.get, None)):
            self._latest.append((step.take.number, step.doubt))
            self._mark_slips(step.take.number, step.doubt)
            if step.counts is not None:
                self._judge_drives(step.take, step.counts, step.doubt)
                passed_over.append(step)
                if turn % self._stride == self._stride // 3:
                    self._judge_links(passed_over, last=self._log.plan.free)
        self._judge_links(passed_over, last=True)

    def _judge_drives(self, take: Take, counts: NDArray[np.int16], doubt: Doubt) -> None:
        rig, card = self._bench.rig, self._log.card
        for channel, name in enumerate(rig.card.records or ()):
            if (output := rig.outputs.get(name)) and (
                wrong := output.discrepancy(name, take.settings, card.volts(counts)[:, channel], card.rate_hz)
            ):
                doubt(name, wrong)
                self._warn_once(take, f"{wrong} {_REMEDY}", name)

    def _judge_links(self, passed_over: deque[_Submitted], *, last: bool) -> None:
        """Fit the latest step, and the others too if any disagrees. `last` if no other K is to come."""
        if passed_over:
            self._measure(passed_over.pop())
        found = self._disagreements()
        if passed_over and (found.labels or found.slips):
            while passed_over:
                self._measure(passed_over.pop())
            found = self._disagreements()
        for (bank, circuit), place in found.slips.items():
            self._note_slip(bank, circuit, place)
        reasons: dict[int, dict[str, str]] = {}
        for bank, label in found.labels:
            take, cause = self._measured[label.step].take, self._other_scale(bank, label)
            reasons.setdefault(take.number, {}).setdefault(bank, f"{label.reason} {cause}".rstrip())
            if last or not label.scale_assumed:
                culprits = [(bank, circuit) for circuit in label.circuits]
                self._warn_once(
                    take, f"{label.reason} {cause or _REMEDY}", *[bank] if label.whole_bank else culprits
                )
        for step in self._measured:
            step.doubt("links", " ".join(reasons.get(step.take.number, {}).values()) or None)
        del self._measured[_FIRST_STEPS:-_LATEST_STEPS]

    def _measure(self, step: _Submitted) -> None:
        counts = step.counts
        if (
            counts is None
            or len(counts) < _LEAST_CYCLES * self._samples_per_cycle
            or len(self._bench.rig.circuit_channels) < 2
        ):
            return
        # Signals that cannot be fitted say nothing of the label.
        with suppress(AnalysisError):
            links = circuit_links(self._bench, self._log.card.volts(counts), "circuit")
            insort(self._measured, _Measured(step.take, step.doubt, links), key=lambda each: each.take.number)

    def _disagreements(self) -> _Disagreements:
        rig, results = self._bench.rig, [step.links for step in self._measured]
        found = _Disagreements([], {})
        for layer, bank in self._log.layer_controls.items():
            law = self._bench.controls[bank].law
            # The fit has one coupled variable, so it misjudges a layer that goes through another.
            if not (results and law) or getattr(rig.wiring.layers.get(layer), "through", None):
                continue
            laws = np.array(circuit_laws(self._log.calibration, bank, law, rig.circuit_names))
            couplings = np.array([self._couplings(step.take, layer, laws) for step in self._measured])
            weights, tap_size = self._weights(layer), float(np.abs(np.diff(law)).max())
            labels = check_labels(
                results,
                couplings,
                weights=weights,
                strength_per_coupling=nominal_strength_per_s(results),
                tap_size=tap_size,
                names=rig.circuit_names,
            )
            found.labels.extend((bank, label) for label in labels)
            for circuit, place in slipping_circuits(results, couplings, weights, tap_size).items():
                found.slips[bank, circuit] = place
        return found

    def _note_slip(self, bank: str, circuit: int, place: int) -> None:
        """Mark every step since the last that was verified, whether or not it was fitted."""
        take = self._measured[place].take
        since = min(take.number, self._measured[place - 1].take.number + 1 if place else 0)
        name = self._bench.rig.circuit_names[circuit]
        text = f"The potentiometer of {name} does not keep in step with {bank}."
        if since < self._slips.get(text, math.inf):
            self._slips[text] = since
            for number, doubt in self._latest:
                self._mark_slips(number, doubt)
        self._warn_once(take, f"{text} {_REMEDY}", (bank, circuit))

    def _mark_slips(self, number: int, doubt: Doubt) -> None:
        doubt("slips", " ".join(text for text, since in self._slips.items() if number >= since) or None)

    def _other_scale(self, bank: str, label: WrongLabel) -> str:
        """The likelier cause and its remedy, where all links of an uncalibrated bench are off alike."""
        calibration = self._log.calibration
        if not (label.whole_bank and label.scale_assumed) or (calibration and calibration.of_bank(bank)):
            return ""
        key = COUPLING if bank == COUPLING else f"controls.{bank}"
        return (
            f"The tap may well be right, and the rig file's K not this bench's. If so, multiply "
            f"{key}.maximum by {label.measured_per_s / label.expected_per_s:.2g}, or run "
            "`rigapp calibrate --source fit`."
        )

    def _couplings(self, take: Take, layer: str, laws: Array) -> Array:
        """The K that each circuit should have in that layer, allowing for its speed."""
        name, switch = self._log.layer_controls[layer], self._log.layer_switches.get(layer)
        tap = take.tap if name == COUPLING else take.other_taps[name]
        couplings: Array = laws[:, tap] * (self._bench.rig.circuits.speeds or 1)
        return couplings * (take.settings[switch] if switch else 1)

    def _weights(self, layer: str) -> Array | None:
        """Of the links that are in this layer and in no other."""
        wiring, count = self._bench.wiring, len(self._bench.rig.circuit_channels)
        if wiring is None or (layer == MAIN_LAYER and not wiring.edges):
            return None
        own = wiring.layer(layer).matrix(count)
        others = [name for name in self._log.layer_controls if name != layer]
        alone: Array = own * ~np.any([wiring.layer(name).matrix(count) for name in others], axis=0)
        return alone

    def _warn_once(self, take: Take, reason: str, *culprits: object) -> None:
        if not self._warned.issuperset(culprits):
            self._warned.update(culprits)
            self._warn(f"Step {take.step + 1} may not be as labelled, and such steps are marked. {reason}")
