"""The state machine that takes the steps of a plan on a connected bench."""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from analysis.signals.sampling import Progress
from drivers.errors import DeviceError, DeviceLostError, OverrunError
from rigapp.bench.connection import ATTEMPTS, Bench, Block
from rigapp.bench.controls import Controls
from rigapp.bench.recorder import Recorder
from rigapp.errors import RigappError
from rigapp.model.log import Ending, RunLog, Take, now
from rigapp.storage.ownership import check_room

_DISK_LOOK_S = 2.0


class _Aborted(Exception):
    pass


class _PowerLost(Exception):
    def __init__(self) -> None:
        super().__init__("The bench lost its power, so the potentiometers are homed again.")


class Run:
    """Carries out what remains of `log`'s plan. However it ends, it parks the coupling and stores why."""

    def __init__(
        self,
        bench: Bench,
        path: Path,
        log: RunLog,
        recorder: Recorder,
        controls: Controls,
        progress: Progress,
    ) -> None:
        self._bench, self._path, self._log = bench, path, log
        self._recorder, self._controls, self._progress = recorder, controls, progress
        self._done = set() if log.plan.free else {take.step for take in log.steps}
        self._to_do = deque(step for step in range(len(log.taps)) if step not in self._done)
        self._kept = sum(take.samples for take in log.steps) if log.plan.free else 0
        """Samples that count towards the step in hand. A free recording keeps them through a gap."""
        self._approached: int | None = None
        self._disk_seen_s = 0.0
        self._started_s, self._first_fraction = time.monotonic(), self._fraction()

    def execute(self, *, park: bool = True) -> None:
        self._parks = park
        try:
            while self._next_step():
                self._take_step()
        except _Aborted:
            self._end("finished" if self._log.step_samples is None else "aborted", "Stopped by the user.")
        except BaseException as error:
            interrupted = not isinstance(error, Exception)
            with suppress(OSError, DeviceError):
                self._end("aborted" if interrupted else "failed", str(error) or "Stopped by the user.")
            raise
        else:
            self._end("finished", "Every step was taken.")

    def _next_step(self) -> bool:
        """Put the steps to be taken again first, and say whether any step remains."""
        while not self._controls.retakes.empty():
            if (step := self._controls.retakes.get()) in self._done:
                self._done.remove(step)
                self._to_do.appendleft(step)
        return bool(self._to_do)

    def _take_step(self) -> None:
        failures = 0
        while True:
            kept_before = self._kept
            try:
                self._wait_while_paused()
                self._next_step()
                self._approach(self._to_do[0])
                return self._record(self._to_do[0])
            except (OverrunError, DeviceLostError, _PowerLost) as error:
                self._kept *= self._log.plan.free
                failures = 1 if self._kept > kept_before else failures + 1
                self._recorder.tell("gap", str(error))
                if failures == ATTEMPTS:
                    raise RigappError(
                        f"Step {self._to_do[0] + 1} failed {ATTEMPTS} times. Last: {error}"
                    ) from None
                self._controls.show(state="recovering")
                if isinstance(error, DeviceError):
                    self._recover(error)

    def _recover(self, error: DeviceError) -> None:
        try:
            self._bench.recover(error, stop=lambda: self._controls.aborted)
        except DeviceError:
            self._heed_controls()
            raise

    def _wait_while_paused(self) -> None:
        if not self._controls.paused:
            return
        self._recorder.tell("pause", "Paused.")
        self._controls.show(state="paused")
        while self._controls.paused:
            self._read()
        self._recorder.tell("pause", "Went on.")
        self._bench.settle()

    def _approach(self, step: int) -> None:
        bench, taps = self._bench, self._log.taps
        self._controls.show(state="settling", step=step, samples=self._kept)
        route = [taps[step]]
        # After homing or a retake, a step is reached from where its leg began, or hysteresis would be lost.
        if bench.tap is None or self._approached not in (step - 1, step):
            route[:0] = [turn] if (turn := _leg_start(taps, step)) != (bench.tap or 0) else []
        self._approached = None
        for tap in route:
            self._wait_for_power()
            bench.set_tap(tap)
            while not bench.settled:
                self._read_powered()
        self._approached = step

    def _wait_for_power(self) -> None:
        bench, card = self._bench, self._bench.rig.card
        give_up_at = bench.position + card.reconnect_s * bench.rate_hz
        while bench.silent:
            if bench.position > give_up_at:
                raise RigappError(
                    f"Every signal has stayed under {card.silent_below_v:g} V for {card.reconnect_s:g} s. "
                    "Switch the bench on, or lower card.silent_below_v in the rig file."
                )
            self._read()

    def _record(self, step: int) -> None:
        bench, tap, wanted = self._bench, self._log.taps[step], self._log.step_samples
        coupling = bench.rig.coupling.at(tap)
        self._recorder.begin(
            Take(step=step, tap=tap, coupling=coupling, started=now(), first_sample=bench.position)
        )
        self._controls.show(state="recording")
        try:
            while wanted is None or self._kept < wanted:
                counts = self._read_powered(wanted and wanted - self._kept).counts
                self._recorder.add(counts)
                self._kept += len(counts)
                self._show_progress()
        finally:
            take = self._recorder.finish()
        self._done.add(self._to_do.popleft())
        self._kept = 0
        self._show_progress()
        self._controls.on_step(take)

    def _read_powered(self, at_most: int | None = None) -> Block:
        block = self._read(at_most)
        if self._bench.tap is None:
            raise _PowerLost
        return block

    def _read(self, at_most: int | None = None) -> Block:
        self._heed_controls()
        if time.monotonic() - self._disk_seen_s > _DISK_LOOK_S:
            self._disk_seen_s = time.monotonic()
            self._controls.show(disk=check_room(self._path, 0))
        return self._bench.read(at_most)

    def _heed_controls(self) -> None:
        self._store_notes()
        if self._controls.aborted:
            raise _Aborted

    def _store_notes(self) -> None:
        while not self._controls.notes.empty():
            self._recorder.tell("note", self._controls.notes.get())

    def _fraction(self) -> float:
        wanted = self._log.step_samples
        return (len(self._done) + self._kept / wanted) / len(self._log.taps) if wanted else 0.0

    def _show_progress(self) -> None:
        fraction, spent_s = self._fraction(), time.monotonic() - self._started_s
        self._progress(fraction)
        gained = fraction - self._first_fraction
        self._controls.show(
            steps_done=len(self._done),
            steps=len(self._log.taps),
            samples=self._kept,
            fraction=fraction,
            remaining_s=spent_s * (1 - fraction) / gained if gained > 0 and spent_s > 2 else None,
            buffer_fraction=self._bench.backlog / self._bench.facts.buffer_samples,
        )

    def _end(self, ending: Ending, text: str) -> None:
        """Raises a `DeviceError` if the coupling could not be parked, once all else is stored."""
        self._controls.show(state="parking")
        try:
            if self._parks:
                self._bench.park()
        except DeviceError as error:
            self._recorder.tell("warning", str(error))
            raise
        finally:
            self._store_notes()
            self._recorder.tell(ending, text)


def _leg_start(taps: Sequence[int], step: int) -> int:
    """The tap from which the plan, begun at tap 0, last set out in the direction that reaches `step`."""
    start, direction = taps[step], 0
    for tap in reversed([0, *taps[:step]]):
        if (start - tap) * direction < 0:
            break
        start, direction = tap, direction or start - tap
    return start
