"""What is written down during a run: its log, each take's samples, health and doubts, and its events."""

import dataclasses
import os
import platform
import threading
import uuid
from collections import deque
from collections.abc import Callable
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.models.wiring import Wiring
from analysis.signals.health import Health, worst
from rigapp.bench.circuit_signals import circuit_health, faulty, running_free
from rigapp.bench.connection import Bench
from rigapp.bench.read_back import ReadBack
from rigapp.model.controls.control import COUPLING, Positions
from rigapp.model.log import Event, EventKind, RunLog, Take, now
from rigapp.model.plan import Plan
from rigapp.model.schedule import Schedule
from rigapp.storage.calibration_file import calibration_of
from rigapp.storage.journal import journal_of
from rigapp.storage.journal_writer import JournalWriter
from rigapp.storage.rig_file import changed, rig_text

_EXAMINED_SAMPLES = 30_000
_EXAMINED_EVERY_S = 10.0


def new_log(bench: Bench, plan: Plan, schedule: Schedule, step_samples: int | None) -> RunLog:
    rig, columns = bench.rig, dict(schedule.columns)
    wiring = _among_channels(bench, schedule)
    layers = (wiring and wiring.layers) or [COUPLING]
    return RunLog(
        run_id=uuid.uuid4().hex,
        started=now(),
        versions={"python": platform.python_version()}
        | {name: version(name) for name in ("rigapp", "nidaqmx", "numpy", "h5py")},
        rig=rig_text(changed(rig, coupling={"calibration": None})),
        calibration=calibration_of(rig.coupling.calibration, simulated=bench.facts.simulated),
        channels=tuple(rig.channels),
        inputs=rig.inputs,
        wiring=None if wiring is None else tuple(wiring),
        edges=None if wiring is None else wiring.edges,
        speeds=rig.circuits.speeds,
        layer_controls={name: each for name, each in rig.layer_controls.items() if name in layers},
        layer_switches={name: each for name, each in rig.layer_switches.items() if name in layers},
        units=rig.units,
        card=bench.facts,
        seed=rig.simulator.seed if rig.starts_simulator else None,
        fast=bench.fast,
        plan=plan,
        taps=tuple(map(int, columns.pop(COUPLING))),
        positions={name: tuple(map(float, column)) for name, column in columns.items()},
        step_samples=step_samples,
    )


def _among_channels(bench: Bench, schedule: Schedule) -> Wiring | None:
    """The intended links between channels, less those of relays that stay off throughout."""
    if bench.wiring is None:
        return None
    ever_on = {name: max(schedule.columns.get(name, [1]), default=1) for name in bench.controls}
    return bench.rig.among_channels(bench.rig.connected(bench.wiring, ever_on))


class WrittenTake:
    """A take in the journal. Any thread may amend it for as long as the run lasts."""

    def __init__(self, take: Take, journal: JournalWriter) -> None:
        self.take, self._journal = take, journal
        self._doubts: dict[str, str | None] = {}
        self._lock = threading.RLock()
        journal.add_take(take)

    def amend(self, **changes: Any) -> None:
        with self._lock:
            before, self.take = self.take, dataclasses.replace(self.take, **changes)
            if self.take != before:
                self._journal.add_take(self.take)

    def doubt(self, witness: str, reason: str | None) -> None:
        """Mark the take's label. None withdraws what the same witness said before."""
        with self._lock:
            self._doubts[witness] = reason
            self.amend(doubt=" ".join(filter(None, self._doubts.values())) or None)


class Recorder:
    """Writes a run's journal. Any thread may `tell` it of an event."""

    def __init__(
        self, bench: Bench, path: Path, log: RunLog, on_event: Callable[[Event], None] = lambda event: None
    ) -> None:
        self._bench, self._log, self._on_event = bench, log, on_event
        self._folders = [
            f"{folder}{os.sep}" for folder in (path.absolute().parent, path.parent) if folder.name
        ]
        self._journal = JournalWriter(journal_of(path), log, on_event)
        self._read_back = ReadBack(bench, log, lambda text: self.tell("warning", text))
        self._lock = threading.Lock()
        self._takes = len(log.takes)
        self._latest: deque[NDArray[np.int16]] = deque()
        self._told_faults: set[tuple[str, str]] = set()
        self.holds_samples = any(take.samples for take in log.takes)

    def close(self) -> None:
        try:
            self.await_read_back()
        finally:
            self._journal.close()

    def await_read_back(self) -> None:
        self._read_back.close()

    def tell(self, kind: EventKind, text: str) -> None:
        # A run is handed to others, who need not learn the folders of this machine from an error.
        for folder in () if kind == "note" else self._folders:
            text = text.replace(folder, "")
        event = Event(kind=kind, time=now(), text=text, take=self._takes)
        with self._lock:
            self._journal.add_event(event)
        self._on_event(event)

    def begin(
        self, step: int, positions: Positions | None, first_sample: int, started: datetime
    ) -> WrittenTake:
        settings = self._bench.settings_at(positions or {})
        taps = {name: int(at) for name, at in (positions or {}).items() if self._bench.controls[name].law}
        take = Take(
            number=self._takes,
            step=step,
            tap=taps.pop(COUPLING, None),
            coupling=settings.get(COUPLING),
            settings=settings,
            other_taps=taps,
            started=started,
            first_sample=first_sample,
        )
        self._written = WrittenTake(take, self._journal)
        self._takes += 1
        self._latest.clear()
        self._samples = self._examined = 0
        return self._written

    def add(self, counts: NDArray[np.int16]) -> None:
        self._journal.add_samples(counts)
        self.holds_samples = True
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
        return dataclasses.replace(self._written.take, samples=self._samples)

    def _examine(self) -> None:
        written, log = self._written, self._log
        counts = np.concatenate(self._latest)[-_EXAMINED_SAMPLES:]
        found = circuit_health(self._bench, log.card.volts(counts), written.take.settings)
        self._examined, before = self._samples, written.take.health
        if before is None or worst([before.status, found.status]) != before.status:
            written.amend(health=found)
        if 2 * len(faulty(found, ["dead"])) > len(found.circuits):
            written.doubt("health", "Most circuits were dead, as on a bench with no power.")
        self._warn_of_news(found, written.take)
        if written.take.settings:
            self._read_back.submit(written.take, counts, written.doubt)

    def _warn_of_news(self, found: Health, take: Take) -> None:
        """Each circuit's fault is told once in a run. Every step stores its own."""
        faults = {(c.name, f.kind) for c in found.circuits for f in c.findings if f.status == "fault"}
        if faults <= self._told_faults:
            return
        self._told_faults |= faults
        # A strong coupling can stop a sound circuit (amplitude death), or drive it to a limit.
        excused = not running_free(self._bench, take.settings) and any(kind != "hum" for _, kind in faults)
        caused = "The settings may do this by themselves. " * excused
        text = f"Unhealthy signals at step {take.step + 1}: {found.summary()}. {caused}"
        self.tell("warning", f"{text}`rigapp check` gives the evidence.")
