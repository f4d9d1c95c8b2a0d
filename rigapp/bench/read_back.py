"""Hold each step's label against its own signals while the run goes on.

The measured strength of the links is the only read-back that a potentiometer has. The fits run on a thread of
their own, and a step is passed over before the reader would have to wait.
"""

import itertools
import math
import queue
import threading
from bisect import insort
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.errors import AnalysisError
from analysis.links.labels import WrongLabel, check_labels
from analysis.links.results import Inference
from analysis.links.slips import slipping_circuits
from analysis.models.wiring import MAIN_LAYER
from analysis.signals.sampling import Array
from rigapp.bench.circuit_signals import circuit_links, strength_per_coupling
from rigapp.bench.connection import Bench
from rigapp.errors import explain
from rigapp.model.calibration import circuit_laws
from rigapp.model.controls.control import COUPLING
from rigapp.model.log import RunLog, Take
from rigapp.model.plan import NOMINAL_FREQUENCY_HZ

Doubt = Callable[[str, str | None], None]
"""Marks a take for a witness, or withdraws the mark."""
_Job = tuple[Take, NDArray[np.int16], Doubt]

# From so many cycles, the fit's error is about that of the potentiometer itself. Under the least, it fails.
_CYCLES, _LEAST_CYCLES = 400, 50
_WAITING_STEPS = 32
# Steps are judged together, since they show the bench's scale. The first stay, as they follow a homing.
_FIRST_STEPS, _LATEST_STEPS = 12, 24
# The hurried simulator gives steps faster than they can be fitted. A wiper that is astray stays so, and there
# it is enough to fit some steps and the last, and to go back for the others once one of them disagrees.
_HURRIED_FITS, _LONGEST_STRIDE = 4, 16
_REMEDY = "Such steps are marked. `rigapp check` finds the cause."


@dataclass(frozen=True)
class _Measured:
    take: Take
    links: Inference
    doubt: Doubt


class ReadBack:
    def __init__(self, bench: Bench, log: RunLog, warn: Callable[[str], None]) -> None:
        self._bench, self._log, self._warn = bench, log, warn
        self._samples_per_cycle = bench.rate_hz / NOMINAL_FREQUENCY_HZ
        hurried = bench.fast and len(log.taps) > 2 * _HURRIED_FITS
        self._stride = min(math.ceil(len(log.taps) / _HURRIED_FITS), _LONGEST_STRIDE) if hurried else 1
        self._measured: list[_Measured] = []
        self._warned: set[str | int] = set()
        self._slips: dict[str, int] = {}
        """What is wrong, and from which take."""
        self._waiting: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="read-back", daemon=True)
        self._thread.start()

    def submit(self, take: Take, counts: NDArray[np.int16], doubt: Doubt) -> None:
        if self._waiting.qsize() < _WAITING_STEPS:
            self._waiting.put((take, counts[-round(_CYCLES * self._samples_per_cycle) :].copy(), doubt))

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
        passed_over: deque[_Job] = deque(maxlen=_WAITING_STEPS)
        for turn in itertools.count():
            if job := self._waiting.get():
                take, counts, doubt = job
                passed_over.append(job)
                self._judge_drives(take, counts, doubt)
            if passed_over and (turn % self._stride == self._stride // 3 or not job):
                self._measure(*passed_over.pop())
            while passed_over and self._warned:
                self._measure(*passed_over.pop())
            if not job:
                return

    def _measure(self, take: Take, counts: NDArray[np.int16], doubt: Doubt) -> None:
        if len(self._bench.rig.circuit_channels) < 2 or len(counts) < _LEAST_CYCLES * self._samples_per_cycle:
            return
        # Signals that cannot be fitted say nothing of the label.
        with suppress(AnalysisError):
            links = circuit_links(self._bench, self._log.card.volts(counts), "circuit")
            insort(self._measured, _Measured(take, links, doubt), key=lambda step: step.take.number)
            self._judge_links()
            del self._measured[_FIRST_STEPS:-_LATEST_STEPS]

    def _judge_drives(self, take: Take, counts: NDArray[np.int16], doubt: Doubt) -> None:
        rig, card = self._bench.rig, self._log.card
        for channel, name in enumerate(rig.card.records or ()):
            if (output := rig.outputs.get(name)) and (
                wrong := output.discrepancy(name, take.settings, card.volts(counts)[:, channel], card.rate_hz)
            ):
                doubt(name, wrong)
                self._warn_once(take, wrong, name)

    def _judge_links(self) -> None:
        wrong: dict[int, list[WrongLabel]] = {}
        for label in self._wrong_labels():
            wrong.setdefault(label.step, []).append(label)
        # One step cannot tell a whole bank that is astray from a bench of another scale.
        sure = self._log.plan.free or len({each.take.coupling for each in self._measured}) > 1
        for place, step in enumerate(self._measured):
            labels = wrong.get(place, [])
            slips = [text for text, since in self._slips.items() if step.take.number >= since]
            step.doubt("links", " ".join([label.reason for label in labels] + slips) or None)
            for label in labels:
                if sure or not label.whole_bank:
                    self._warn_once(
                        step.take, label.reason, *(["bank"] if label.whole_bank else label.circuits)
                    )

    def _wrong_labels(self) -> Iterator[WrongLabel]:
        """It also notes the potentiometers that slip, which are not trusted again in this run."""
        rig, results = self._bench.rig, [step.links for step in self._measured]
        for layer, name in self._log.layer_controls.items():
            # The fit has one coupled variable, so it misjudges a layer that goes through another.
            if not (law := self._bench.controls[name].law) or getattr(
                rig.wiring.layers.get(layer), "through", None
            ):
                continue
            laws = np.array(circuit_laws(self._log.calibration, name, law, rig.circuit_names))
            couplings = np.array([self._couplings(step.take, layer, laws) for step in self._measured])
            weights, tap_size = self._weights(layer), float(np.abs(np.diff(law)).max())
            yield from check_labels(
                results,
                couplings,
                weights=weights,
                strength_per_coupling=strength_per_coupling(results),
                tap_size=tap_size,
                names=rig.circuit_names,
            )
            for circuit, onset in slipping_circuits(results, couplings, weights, tap_size).items():
                take = self._measured[onset].take
                text = f"The potentiometer of {rig.circuit_names[circuit]} does not keep in step with {name}."
                self._slips[text] = min(take.number, self._slips.get(text, take.number))
                self._warn_once(take, text, circuit)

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

    def _warn_once(self, take: Take, reason: str, *causes: str | int) -> None:
        if not self._warned.issuperset(causes):
            self._warned.update(causes)
            self._warn(f"Step {take.step + 1} is not as labelled. {reason} {_REMEDY}")
