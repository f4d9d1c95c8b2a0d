"""The state machine that takes the steps of a plan on a connected bench."""

import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from analysis.signals.sampling import Progress
from drivers.errors import DeviceError, DeviceLostError, OverrunError
from rigapp.bench.connection import ATTEMPTS, Bench, Block, Lapse
from rigapp.bench.recorder import Recorder, WrittenTake
from rigapp.bench.run_controls import Controls
from rigapp.errors import RigappError
from rigapp.model.controls.control import Positions
from rigapp.model.log import Ending, RunLog, now
from rigapp.storage.ownership import check_room

_DISK_LOOK_S = 2.0
# A silent bench is parked this often, in case its settings have stopped the circuits. If they start again
# within the second time of that, and do so twice at one step, it was the settings and not the power.
_PARK_IN_SILENCE_S, _RESTART_S, _STOPPAGES = 2.0, 1.0, 2
_STOPPED = "The circuits stop at these settings, so a loss of power would not have been seen."
# The supply is read each second, and a reply can take some seconds more.
_RECENT_S = 20.0


class _Aborted(Exception):
    pass


class _Lapsed(Exception):
    """The positions became unknown while samples kept coming."""


class Run:
    """Carries out what remains of `log`'s plan. However it ends, it parks the controls and stores why."""

    def __init__(
        self,
        bench: Bench,
        path: Path,
        log: RunLog,
        recorder: Recorder,
        controls: Controls,
        progress: Progress,
    ) -> None:
        self._bench, self._path, self._log, self._schedule = bench, path, log, log.schedule
        self._recorder, self._controls, self._progress = recorder, controls, progress
        self._done = set() if log.plan.free else {take.step for take in log.steps}
        self._to_do = deque(step for step in range(len(log.taps)) if step not in self._done)
        self._kept = sum(take.samples for take in log.steps) if log.plan.free else 0
        """Samples that count towards the step in hand. A free recording keeps them through a gap."""
        self._approached: int | None = None
        self._recent: deque[tuple[WrittenTake, int]] = deque()
        """The latest takes that are steps, each with the sample that follows it."""
        self._stopping_points: list[Positions] = []
        self._disk_seen_s = 0.0
        self._started_s, self._first_fraction = time.monotonic(), self._fraction()

    def execute(self, *, park: bool = True) -> None:
        self._parks = park
        try:
            self._controls.show(
                earlier=self._log,
                steps=len(self._schedule),
                steps_done=len(self._done),
                fraction=self._first_fraction,
            )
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
            self._take_again(self._controls.retakes.get())
        return bool(self._to_do)

    def _take_again(self, step: int) -> None:
        if step in self._done:
            self._done.remove(step)
            self._to_do.appendleft(step)

    def _take_step(self) -> None:
        failures = stoppages = 0
        while True:
            kept_before = self._kept
            try:
                self._wait_while_paused()
                self._next_step()
                stoppages += self._wait_for_power()
                if stoppages == _STOPPAGES:
                    return self._take_stopped_step(self._to_do[0])
                self._approach(self._to_do[0])
                return self._record(self._to_do[0])
            except (OverrunError, DeviceLostError, _Lapsed) as error:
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

    def _take_stopped_step(self, step: int) -> None:
        self._bench.minds_silence = False
        try:
            self._approach(step)
            self._record(step, _STOPPED)
            self._stopping_points.append(self._schedule[step])
        finally:
            self._bench.minds_silence = True
            self._bench.forget()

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

    def _wait_for_power(self) -> bool:
        """Return whether it was parking that brought the signals back."""
        bench, card = self._bench, self._bench.rig.card
        began, parked_at = bench.next_sample, None
        while bench.silent:
            if bench.next_sample > began + card.reconnect_s * bench.rate_hz:
                raise RigappError(
                    f"The signals have stayed under {card.silent_below_v:g} V for {card.reconnect_s:g} s. "
                    "Switch the bench on, or lower card.silent_below_v in the rig file."
                )
            if bench.next_sample > (parked_at or began) + _PARK_IN_SILENCE_S * bench.rate_hz:
                bench.move(bench.parked)
                parked_at = bench.next_sample + bench.backlog
            self._read()
        return (
            parked_at is not None
            and bench.next_sample < parked_at + (_RESTART_S + 2 * bench.block_s) * bench.rate_hz
        )

    def _approach(self, step: int) -> None:
        bench, target = self._bench, self._schedule[step]
        self._controls.show(
            state="settling", step=step, samples=self._kept, settings=bench.settings_at(target)
        )
        points = [target]
        if bench.positions is None or self._approached not in (step - 1, step):
            points[:0] = [at for at in self._schedule.approach(step)[:-1] if at not in self._stopping_points]
            if self._approached is not None:
                bench.forget()
        self._approached = None
        for point in points:
            bench.move(point)
            if point is target:
                bench.reset_circuits()
            while not bench.settled:
                self._read_labelled()
        self._approached = step

    def _record(self, step: int, doubt: str | None = None) -> None:
        bench, wanted = self._bench, self._log.step_samples
        written = self._recorder.begin(step, bench.positions, bench.next_sample, now())
        written.doubt("silence", doubt)
        self._controls.show(state="recording")
        try:
            while wanted is None or self._kept < wanted:
                counts = self._read_labelled(wanted and wanted - self._kept).counts
                self._recorder.add(counts)
                self._kept += len(counts)
                if self._log.plan.free or self._kept == wanted:
                    self._remember(written)
                self._show_progress()
        finally:
            take = self._recorder.finish()
        self._done.add(self._to_do.popleft())
        self._kept = 0
        self._show_progress()
        self._controls.on_step(take)

    def _remember(self, written: WrittenTake) -> None:
        recent, end = self._recent, self._bench.next_sample
        if recent and recent[-1][0] is written:
            recent.pop()
        recent.append((written, end))
        while recent[0][1] < end - _RECENT_S * self._bench.rate_hz:
            recent.popleft()

    def _distrust(self, lapse: Lapse) -> None:
        """Mark the steps that were taken before the news of a lapse came, and take them again."""
        while self._recent and self._recent[-1][1] > lapse.since:
            written, _ = self._recent.pop()
            written.doubt("lapse", lapse.reason)
            self._take_again(written.take.step)

    def _read_labelled(self, at_most: int | None = None) -> Block:
        block = self._read(at_most)
        if self._bench.positions is None:
            raise _Lapsed(f"{self._bench.lapse.reason} The controls are homed again.")
        return block

    def _read(self, at_most: int | None = None) -> Block:
        self._heed_controls()
        if time.monotonic() - self._disk_seen_s > _DISK_LOOK_S:
            self._disk_seen_s = time.monotonic()
            self._controls.show(disk=check_room(self._path, 0))
        block = self._bench.read(at_most)
        if self._bench.positions is None:
            self._distrust(self._bench.lapse)
        return block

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
            samples=self._kept,
            fraction=fraction,
            remaining_s=spent_s * (1 - fraction) / gained if gained > 0 and spent_s > 2 else None,
            buffer_fraction=self._bench.backlog / self._bench.facts.buffer_samples,
        )

    def _end(self, ending: Ending, text: str) -> None:
        """Raises a `DeviceError` if the controls could not be parked, once all else is stored."""
        self._controls.show(state="parking")
        try:
            if self._parks:
                self._bench.park()
        except DeviceError as error:
            self._recorder.tell("warning", str(error))
            raise
        finally:
            self._recorder.await_read_back()
            self._store_notes()
            self._recorder.tell(ending, text)
