"""The Sweep page: plan runs, queue them, steer the one in hand, and record by hand."""

import dataclasses
import queue
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

import rigapp
from analysis.signals.sampling import Progress
from rigapp.bench.run_controls import Controls
from rigapp.errors import RigappError
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.control_bar import ControlBar
from rigapp.gui.live.page import LivePage, Pace
from rigapp.gui.live.plan_editor import PlanEditor
from rigapp.gui.live.run_queue import QueuedRun, RunQueue
from rigapp.gui.live.run_view import RunView
from rigapp.gui.live.sweep_curves import SweepCurves, spans_of
from rigapp.gui.live.traces import Traces
from rigapp.gui.page import Shell
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import ElidedLabel, button, card, column, label, panel, row, set_tip
from rigapp.model.log import Event, RunLog
from rigapp.model.plan import Plan
from rigapp.model.recording import Recording
from rigapp.storage.folders import user_folder
from rigapp.studies.wording import counted

if TYPE_CHECKING:
    from rigapp.bench.connection import Bench

Job = Callable[["Bench", Controls, Progress], Recording]
_LEFT_WIDTH = 340


def _stored(path: Path) -> tuple[Recording, RunLog]:
    recording = rigapp.load(path)
    if recording.log is None:
        raise RigappError(f"{path} is not one of rigapp's own runs, so it has no plan.")
    return recording, recording.log


def _fresh_path(folder: Path, name: str) -> Path:
    from rigapp.storage.naming import fresh_path

    return fresh_path(folder, name)


class SweepPage(LivePage):
    title, hint = "Sweep", "Step the coupling and record"

    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__(shell, connection)
        self.folder = user_folder("data")
        self.editor, self.queue = PlanEditor(), RunQueue()
        self.run, self.curves, self.traces = RunView(), SweepCurves(shell), Traces(with_knobs=False)
        self.bar = ControlBar(shell, connection)
        self.destination = ElidedLabel(role="muted", cut=Qt.TextElideMode.ElideMiddle)
        self.name = QLineEdit("run")
        set_tip(self.name, "The file is named by this and the time, and is never overwritten")
        self.name.textChanged.connect(lambda: self._set_folder(self.folder))
        self.folder_button = button("Folder…", "Choose where runs are saved", self._choose_folder)
        self.start_button = button(
            "Start", "Run the queue, or else this plan (Ctrl+R)", self.start_runs, "primary"
        )
        self.add_button = button("Add to queue", "Take this plan after the others", self.add_to_queue)
        self.resume_button = button(
            "Resume…", "Take the steps that an earlier run lacks", self._choose_resume
        )
        self.record_button = button("Record", "Record at the present tap until stopped", self.record)
        self.recent_button = button(
            "Save the last 30 s", "Keep what has just gone by (Ctrl+S)", self.save_recent
        )
        planning = card(
            "",
            self.editor,
            row(label("Name"), (self.name, 1), self.folder_button),
            self.destination,
            row((self.start_button, 1), self.add_button, self.resume_button),
        )
        by_hand = card("By hand", row((self.record_button, 1), (self.recent_button, 1)))
        left = panel(column(planning, (card("", self.queue), 1), by_hand))
        left.setFixedWidth(_LEFT_WIDTH)
        results = row((self.curves, 1), (column((self.traces, 1), self.run), 1))
        self.setLayout(row(left, (column(self.bar, (results, 1)), 1), margin=8))
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._pace = Pace(0.1)
        self.editor.same_as_requested.connect(self._choose_same_as)
        connection.frame.connect(self._follow_run)
        self.add_shortcut("Ctrl+R", "Start", self.start_button.click)
        self.add_shortcut("Ctrl+P", "Pause, or go on", self.run.pause.click)
        self.add_shortcut("Ctrl+S", "Save the last 30 s", self.recent_button.click)
        self.follow_busy()

    def save_state(self) -> dict[str, Any]:
        state: dict[str, Any] = {"folder": str(self.folder), "name": self.name.text()}
        with suppress(RigappError):
            state["plan"] = dataclasses.asdict(self.editor.plan())
        return state

    def restore_state(self, state: dict[str, Any]) -> None:
        self._set_folder(Path(state.get("folder", self.folder)))
        self.name.setText(state.get("name", self.name.text()))
        self.editor.set_plan(Plan(**state.get("plan", {})))

    def close_question(self) -> str | None:
        question = "A run is going. Closing stops it, keeps its data and parks the coupling."
        return question if self.run.controls else None

    def draw_frame(self) -> None:
        self.traces.draw_frame()

    def follow_feed(self) -> None:
        self.traces.follow(self.connection.feed, self.connection.absence)
        if bench_feed := self.connection.bench_feed:
            self.editor.set_rig(bench_feed.bench.rig)
            from rigapp.storage.naming import interrupted_runs

            folder = self.folder
            self.shell.tasks.start(
                "Interrupted runs", lambda _: interrupted_runs(folder), self._offer, quiet=True
            )

    def follow_busy(self) -> None:
        connected = self.connection.bench_feed is not None
        for control in (self.start_button, self.resume_button, self.record_button):
            control.setEnabled(connected and not self.connection.busy)
        self.recent_button.setEnabled(connected)

    def add_to_queue(self) -> None:
        with self.shell.banner.catching():
            plan = self.editor.plan()
            self.queue.add(QueuedRun(self.name.text(), plan), self.editor.summary(plan))

    def start_runs(self) -> None:
        if len(self.queue):
            self._start(self.queue.pop(), refused=self.queue.put_back)
        else:
            with self.shell.banner.catching():
                self._start(QueuedRun(self.name.text(), self.editor.plan()))

    def resume(self, path: Path) -> None:
        def job(bench: "Bench", controls: Controls, progress: Progress) -> Recording:
            return rigapp.resume(path, rig=bench, controls=controls, progress=progress)

        def begin(stored: tuple[Recording, RunLog]) -> None:
            self._begin(path, stored[1].plan, job, earlier=stored[0])

        self.shell.show_page(self.title)
        self.shell.tasks.start(f"Reading {path.name}", lambda progress: _stored(path), begin)

    def record(self) -> None:
        def job(bench: "Bench", controls: Controls, progress: Progress) -> Recording:
            from rigapp.bench.sweeping import record_in_place

            return record_in_place(path, bench, controls)

        path = _fresh_path(self.folder, self.name.text())
        self._begin(path, Plan(free=True), job)

    def save_recent(self) -> None:
        def save(progress: Progress) -> Path:
            from rigapp.bench.live.recent import save_recent

            assert bench_feed
            return save_recent(bench_feed, _fresh_path(folder, "last 30 s"))

        bench_feed, folder = self.connection.bench_feed, self.folder
        self.shell.tasks.start("Saving the last 30 s", save, self._tell_saved)

    def _start(self, run: QueuedRun, refused: Callable[[], None] = lambda: None) -> None:
        def job(bench: "Bench", controls: Controls, progress: Progress) -> Recording:
            return rigapp.sweep(path, run.plan, rig=bench, controls=controls, progress=progress)

        path = _fresh_path(self.folder, run.name)
        self._begin(path, run.plan, job, refused)

    def _begin(
        self,
        path: Path,
        plan: Plan,
        job: Job,
        refused: Callable[[], None] = lambda: None,
        earlier: Recording | None = None,
    ) -> None:
        def ended() -> None:
            self._clear(controls, f"{path.name} stopped early.")
            if controls.status.state == "starting":
                refused()

        controls = Controls(on_event=self._events.put)
        with self.shell.banner.catching():
            if (bench_feed := self.connection.bench_feed) and not self.connection.busy:
                if plan.free:
                    self.curves.clear("A recording by hand has no steps.")
                else:
                    self.curves.begin(bench_feed, spans_of(plan, bench_feed.bench.rig), earlier)
                    controls.on_step = self.curves.keep
            self.connection.on_bench(
                f"Recording {path.name}",
                lambda bench, progress: job(bench, controls, progress),
                lambda recording: self._finish(recording, go_on=not (plan.free or controls.aborted)),
                abort=lambda: setattr(controls, "aborted", True),
                ended=ended,
            )
            self.run.begin(path.name, controls, stepped=not plan.free)
            for event in earlier.log.events if earlier and earlier.log else ():
                self.run.show_event(event)

    def _finish(self, recording: Recording, *, go_on: bool) -> None:
        path = recording.path
        if not recording.complete:
            self.shell.banner.info(
                f"{path.name} keeps its finished steps.", ("Resume", lambda: self.resume(path))
            )
            return
        gaps = len(recording.log.of_kind("gap")) if recording.log else 0
        self._clear(
            self.run.controls,
            f"{path.name} is finished" + (f", with {counted(gaps, 'gap')}." if gaps else "."),
        )
        self._tell_saved(path)
        if go_on and len(self.queue):
            self.start_runs()

    def _clear(self, controls: Controls | None, outcome: str) -> None:
        if controls is self.run.controls:
            self._show_run()
            self.run.end(outcome)

    def _tell_saved(self, path: Path) -> None:
        if self.shell.banner.kind in ("error", "warning"):
            self.shell.show_status(f"Saved {path}")
        else:
            self.shell.banner.info(f"Saved {path}", ("Open", lambda: self.shell.open_recording(path)))

    def _follow_run(self) -> None:
        if self._pace.due():
            self.curves.advance()
            self._show_run()

    def _show_run(self) -> None:
        if self.run.controls and self.connection.feed:
            self.run.show_status(self.run.controls.status, self.connection.feed.rate_hz)
        while not self._events.empty():
            self.run.show_event(event := self._events.get())
            if event.kind == "warning":
                self.shell.banner.warning(event.text)

    def _offer(self, interrupted: list[Path]) -> None:
        if interrupted and not self.shell.banner.kind:
            path = interrupted[-1]
            text = f"{path.name} was interrupted. Its finished steps are safe."
            self.shell.banner.warning(text, ("Resume", lambda: self.resume(path)))

    def _set_folder(self, folder: Path) -> None:
        self.folder = folder
        where = f"Saved as {folder / self.name.text()}-<time>.h5"
        self.destination.setText(where)
        set_tip(self.destination, where)

    def _choose_folder(self) -> None:
        if folder := dialogs.folder_to_open(self, "Save runs in"):
            self._set_folder(folder)

    def _choose_resume(self) -> None:
        if path := dialogs.file_to_open(self, "Resume a run", "Runs (*.h5 *.journal)"):
            self.resume(path)

    def _choose_same_as(self) -> None:
        if path := dialogs.file_to_open(self, "Use the plan of", "Runs (*.h5 *.journal)"):
            self.shell.tasks.start(
                f"Reading {path.name}", lambda _: _stored(path)[1].plan, self.editor.set_plan
            )
