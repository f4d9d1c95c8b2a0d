"""The Sweep page: plan runs, queue them, steer the one in hand, and record by hand."""

import dataclasses
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

import rigapp
from analysis.signals.sampling import Progress
from rigapp.errors import RigappError
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.control_bar import ControlBar
from rigapp.gui.live.page import LivePage, Pace
from rigapp.gui.live.plan_editor import PlanEditor
from rigapp.gui.live.runner import Runner
from rigapp.gui.live.traces import Traces
from rigapp.gui.page import Shell
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import (
    ElidedLabel,
    button,
    card,
    column,
    label,
    panel,
    row,
    scrolling,
    set_tip,
)
from rigapp.model.plan import Plan
from rigapp.storage.campaign_file import STATE_FILE

_LEFT_WIDTH = 340


def _plan_of(path: Path) -> Plan:
    if (log := rigapp.load(path).log) is None:
        raise RigappError(f"{path} is not one of rigapp's own runs, so it has no plan.")
    return log.plan


def _fresh_path(folder: Path, name: str) -> Path:
    from rigapp.storage.naming import fresh_path

    return fresh_path(folder, name)


class SweepPage(LivePage):
    title, hint = "Sweep", "Step the controls and record"

    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__(shell, connection)
        self.editor, self.runner, self.traces = (
            PlanEditor(),
            Runner(shell, connection),
            Traces(with_knobs=False),
        )
        self.run, self.curves, self.queue = self.runner.view, self.runner.curves, self.runner.queue
        self.bar = ControlBar(shell, connection)
        self.destination = ElidedLabel(role="muted", cut=Qt.TextElideMode.ElideMiddle)
        self.name = QLineEdit("run")
        set_tip(self.name, "The file is named by this and the time, and is never overwritten")
        for changed in (self.name.textChanged, self.queue.changed):
            changed.connect(lambda: self._set_folder(self.runner.folder))
        self.folder_button = button("Folder…", "Choose where runs are saved", self._choose_folder)
        self.start_button = button(
            "Start", "Run the queue, or else this plan (Ctrl+R)", self.start_runs, "primary"
        )
        self.add_button = button("Add to queue", "Take this plan after the others", self.add_to_queue)
        self.resume_button = button(
            "Resume…", "Take the steps that an earlier run or campaign lacks", self._choose_resume
        )
        self.record_button = button("Record", "Record at the present settings until stopped", self.record)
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
        left = scrolling(panel(column(planning, (card("", self.queue), 1), by_hand)))
        left.setFixedWidth(_LEFT_WIDTH)
        results = row((self.curves, 1), (column((self.traces, 1), self.run), 1))
        self.setLayout(row(left, (column(self.bar, self.runner.prompt, (results, 1)), 1), margin=8))
        self.runner.prompt.asked.connect(lambda _: shell.show_page(self.title))
        self._pace = Pace(0.1)
        self.editor.same_as_requested.connect(self._choose_same_as)
        connection.frame.connect(self._follow_run)
        self.add_shortcut("Ctrl+R", "Start", self.start_button.click)
        self.add_shortcut("Ctrl+P", "Pause, or go on", self.run.pause.click)
        self.add_shortcut("Ctrl+S", "Save the last 30 s", self.recent_button.click)
        self.follow_busy()

    def save_state(self) -> dict[str, Any]:
        state: dict[str, Any] = {"folder": str(self.runner.folder), "name": self.name.text()}
        state["twin"] = self.curves.twin_file and str(self.curves.twin_file)
        with suppress(RigappError):
            state["plan"] = dataclasses.asdict(self.editor.plan())
        return state

    def restore_state(self, state: dict[str, Any]) -> None:
        self.queue.restore()
        self.curves.set_twin(Path(state["twin"]) if state.get("twin") else None)
        self._set_folder(Path(state.get("folder", self.runner.folder)))
        self.name.setText(state.get("name", self.name.text()))
        self.editor.set_plan(Plan(**state.get("plan", {})))

    def close_question(self) -> str | None:
        question = "A run is going. Closing stops it, keeps its data and parks the controls."
        return question if self.run.controls else None

    def teardown(self) -> None:
        self.runner.close()

    def draw_frame(self) -> None:
        self.traces.draw_frame()

    def follow_feed(self) -> None:
        self.traces.follow(self.connection.feed, self.connection.absence)
        if bench_feed := self.connection.bench_feed:
            self.editor.set_rig(bench_feed.bench.rig)
            from rigapp.storage.naming import interrupted_runs

            folder = self.runner.folder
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
            plan.schedule(self.connection.rig)
            self.queue.add_run(self.name.text(), plan)

    def start_runs(self) -> None:
        with self.shell.banner.catching():
            if self.queue.list.count():
                self.runner.start_queue()
            else:
                self.runner.sweep(_fresh_path(self.runner.folder, self.name.text()), self.editor.plan())

    def resume(self, path: Path) -> None:
        """A run, or the campaign whose state that file holds."""
        self.shell.show_page(self.title)
        if path.name == STATE_FILE:
            self.runner.campaign(path.parent)
        else:
            self.runner.resume(path)

    def record(self) -> None:
        self.runner.record(_fresh_path(self.runner.folder, self.name.text()))

    def save_recent(self) -> None:
        def save(progress: Progress) -> Path:
            from rigapp.bench.live.recent import save_recent

            assert bench_feed
            return save_recent(bench_feed, _fresh_path(folder, "last 30 s"))

        bench_feed, folder = self.connection.bench_feed, self.runner.folder
        self.shell.tasks.start("Saving the last 30 s", save, self.runner.tell_saved)

    def _follow_run(self) -> None:
        if self._pace.due():
            self.runner.follow()

    def _offer(self, interrupted: list[Path]) -> None:
        if self.shell.banner.kind:
            return
        if folder := self.queue.begun:
            self.shell.banner.warning(
                f"The campaign {folder.name} is unfinished.",
                ("Go on", lambda: self.resume(folder / STATE_FILE)),
            )
        elif interrupted:
            path = interrupted[-1]
            text = f"{path.name} was interrupted. Its finished steps are safe."
            self.shell.banner.warning(text, ("Resume", lambda: self.resume(path)))

    def _set_folder(self, folder: Path) -> None:
        self.runner.folder = folder
        where = f"Saved as {folder / self.name.text()}-<time>.h5"
        if self.queue.list.count():
            where = f"The queue is saved in {self.queue.begun or f'{folder / self.queue.draft.title}-<time>'}"
        self.destination.setText(where)
        set_tip(self.destination, where)

    def _choose_folder(self) -> None:
        if folder := dialogs.folder_to_open(self, "Save runs in"):
            self._set_folder(folder)

    def _choose_resume(self) -> None:
        if path := dialogs.file_to_open(self, "Resume", f"Runs and campaigns (*.h5 *.journal {STATE_FILE})"):
            self.resume(path)

    def _choose_same_as(self) -> None:
        if path := dialogs.file_to_open(self, "Use the plan of", "Runs (*.h5 *.journal)"):
            self.shell.tasks.start(f"Reading {path.name}", lambda _: _plan_of(path), self.editor.set_plan)
