"""What is written down during a run: its log, each take's samples and health, and its events."""

import dataclasses
import platform
import threading
import uuid
from collections import deque
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from analysis.signals.health import Health, health, worst
from rigapp.bench.connection import Bench
from rigapp.model.calibration import calibration_of
from rigapp.model.log import Event, EventKind, RunLog, Take, now
from rigapp.model.plan import Plan
from rigapp.storage.journal import journal_of
from rigapp.storage.journal_writer import JournalWriter
from rigapp.storage.rig_file import rig_text

_EXAMINED_SAMPLES = 30_000
_EXAMINED_EVERY_S = 10.0


def new_log(bench: Bench, plan: Plan, taps: list[int], step_samples: int | None) -> RunLog:
    rig = bench.rig
    return RunLog(
        run_id=uuid.uuid4().hex,
        started=now(),
        versions={"python": platform.python_version()}
        | {name: version(name) for name in ("rigapp", "nidaqmx", "numpy", "h5py")},
        rig=rig_text(rig),
        calibration=calibration_of(rig.coupling.calibration, simulated=bench.facts.simulated),
        channels=tuple(rig.channels),
        wiring=None if bench.wiring is None else tuple(bench.wiring),
        card=bench.facts,
        seed=rig.simulator.seed if rig.starts_simulator else None,
        fast=bench.fast,
        plan=plan,
        taps=tuple(taps),
        step_samples=step_samples,
    )


class Recorder:
    """Writes a run's journal. Any thread may `tell` it of an event."""

    def __init__(
        self, path: Path, log: RunLog, on_event: Callable[[Event], None] = lambda event: None
    ) -> None:
        self._log, self._on_event = log, on_event
        self._journal = JournalWriter(journal_of(path), log)
        self._lock = threading.Lock()
        self._takes = len(log.takes)
        self._latest: deque[NDArray[np.int16]] = deque()
        self._complaint = ""

    def close(self) -> None:
        self._journal.close()

    def tell(self, kind: EventKind, text: str) -> None:
        event = Event(kind=kind, time=now(), text=text, take=self._takes)
        with self._lock:
            self._journal.add_event(event)
        self._on_event(event)

    def begin(self, take: Take) -> None:
        self._take = dataclasses.replace(take, number=self._takes)
        self._takes += 1
        self._journal.add_take(self._take)
        self._latest.clear()
        self._samples = self._examined = 0

    def add(self, counts: NDArray[np.int16]) -> None:
        self._journal.add_samples(counts)
        self._samples += len(counts)
        self._latest.append(counts)
        while sum(map(len, self._latest)) - len(self._latest[0]) >= _EXAMINED_SAMPLES:
            self._latest.popleft()
        if self._samples - self._examined > _EXAMINED_EVERY_S * self._log.card.rate_hz:
            self._examine()

    def finish(self) -> Take:
        """Store the take's health, the worst seen if it is long, and return the take once it is written."""
        if self._samples - self._examined >= len(self._log.channels):
            self._examine()
        self._journal.flush()
        return dataclasses.replace(self._take, samples=self._samples)

    def _examine(self) -> None:
        card, before = self._log.card, self._take.health
        found = health(
            card.volts(np.concatenate(self._latest)[-_EXAMINED_SAMPLES:]),
            card.rate_hz,
            range_v=card.range_v,
            names=self._log.channels,
            uncoupled=self._take.coupling == 0,
        )
        self._examined = self._samples
        if before is None or worst([before.status, found.status]) != before.status:
            self._take = dataclasses.replace(self._take, health=found)
            self._journal.add_take(self._take)
        self._warn_of_change(found)

    def _warn_of_change(self, found: Health) -> None:
        faulty = ", ".join(circuit.name for circuit in found.circuits if circuit.status == "fault")
        if faulty and faulty != self._complaint:
            self.tell("warning", f"Unhealthy signals: {found.summary()}. `rigapp check` gives the evidence.")
        self._complaint = faulty
