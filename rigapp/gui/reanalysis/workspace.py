"""The side panel, the step bar and the views of an open recording."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QStackedWidget, QTabBar, QWidget

from rigapp.errors import EXPLAINED
from rigapp.formats.options import ReadOptions
from rigapp.gui.page import Shell
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import NotReady, Waiting
from rigapp.gui.reanalysis.exports import ExportMenu
from rigapp.gui.reanalysis.links_in_time import LinksInTimeView
from rigapp.gui.reanalysis.logbook import LogbookView
from rigapp.gui.reanalysis.network import LinksByStepView, NetworkView
from rigapp.gui.reanalysis.open_recording import OpenRecording
from rigapp.gui.reanalysis.side_panel import FileCard, Omissions
from rigapp.gui.reanalysis.signals import SignalsView
from rigapp.gui.reanalysis.step_bar import StepBar
from rigapp.gui.reanalysis.view import StudyView, View
from rigapp.gui.shortcuts import Shortcut, bind
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import as_tip, button, card, column, panel, row, scrolling
from rigapp.gui.widgets.messages import Notice
from rigapp.studies.table import STUDIES


@dataclass(frozen=True)
class Tab:
    hint: str
    make: Callable[[Choices], View]
    shortcuts: Sequence[Shortcut] = ()


def _tabs() -> Iterator[tuple[str, Tab]]:
    yield (
        "Signals",
        Tab("Scroll through the traces, and mark spans to leave out.", SignalsView, SignalsView.shortcuts),
    )
    for study in STUDIES.values():
        kind = {"infer": NetworkView, "track": LinksInTimeView}.get(study.name, StudyView)
        yield study.title, Tab(study.summary, partial(kind, study=study), kind.shortcuts)
        if kind is NetworkView:
            yield (
                "Links by step",
                Tab(
                    "Links, accuracy and strength at each step of a sweep.",
                    partial(LinksByStepView, study=study),
                ),
            )
    yield "Logbook", Tab("The run's notes, gaps and warnings.", LogbookView)


TABS = dict(_tabs())
_SIDE_WIDTH = 250
# An answer from the cache comes sooner than this, and replaces the one before without a flicker.
_PATIENCE_MS = 150


class Workspace(QWidget):
    reading_requested = Signal(Path, ReadOptions)
    reread_requested = Signal(Path, ReadOptions)
    shortcuts: Sequence[Shortcut] = (
        *(
            Shortcut(f"Alt+{k}", title, methodcaller("show_view", title))
            for k, title in zip(range(1, 10), TABS, strict=False)
        ),
        Shortcut("PgUp", "The step before", lambda self: self.step_bar.move_by(-1)),
        Shortcut("PgDown", "The next step", lambda self: self.step_bar.move_by(1)),
        Shortcut("A", "One step or all", lambda self: self.step_bar.switch_all()),
        Shortcut("Ctrl+Shift+C", "Copy the command line", lambda self: self.copy_command()),
        Shortcut("Ctrl+E", "Write the report", lambda self: self.export_menu.write_report()),
        Shortcut("F5", "Read the file again", lambda self: self.read_again()),
    )

    def __init__(self, shell: Shell, opened: OpenRecording, state: dict[str, Any]) -> None:
        super().__init__()
        choices = self.choices = Choices(self, shell, opened)
        self.views: dict[str, View] = {}
        self.tabs = QTabBar(expanding=False)
        set_role(self.tabs, "views")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for title, tab in TABS.items():
            self.tabs.setTabToolTip(self.tabs.addTab(title), as_tip(tab.hint))
        self.file_card = FileCard(
            choices, lambda: self.reading_requested.emit(choices.opened.path, choices.opened.reading)
        )
        self.omissions, self.step_bar = Omissions(choices), StepBar(choices)
        self._settings = column(choices.method)
        self._settings_card = card("Settings", self._settings)
        self.retry = button("Run again", "Start the work again", self._run_again, "primary")
        self._obstacle = NotReady("")
        self.notice = Notice("", "", self.retry)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.notice)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._show_obstacle)
        self._next_turn = QTimer(self, singleShot=True)
        self._next_turn.timeout.connect(self.refresh)
        self.export_menu = ExportMenu(self, choices, lambda: self.view)
        export = button("Export", "Write the report, these results or the samples to a file")
        export.setMenu(self.export_menu)
        self.save_rig = button(
            "Save as a rig…",
            "Write this twin, and then connect with it",
            self.export_menu.write_rig,
            "primary",
        )
        self.copy = button(
            "Copy command", "The command line that gives this (Ctrl+Shift+C)", self.copy_command
        )
        cards = card("", self.file_card), self._settings_card, card("Channels and spans", self.omissions)
        side = scrolling(panel(column(*cards, None)))
        side.setFixedWidth(_SIDE_WIDTH)
        main = column(
            row((panel(column(self.step_bar)), 1), self.save_rig, self.copy, export), (self._stack, 1)
        )
        layout = column(self.tabs, (row(side, (main, 1)), 1))
        layout.setSpacing(2)
        self.setLayout(layout)
        bind(self, self.shortcuts)
        self.show_view(state.get("view", ""))
        choices.method.choice.setCurrentText(str(state.get("method", "")))
        self.tabs.currentChanged.connect(self.refresh)
        choices.changed.connect(self.refresh)
        choices.reread_requested.connect(self.read_again)
        choices.view_requested.connect(self.show_view)

    @property
    def view(self) -> View:
        """The one in front, which is made when it is first needed."""
        if (title := self.title) not in self.views:
            made = self.views[title] = TABS[title].make(self.choices)
            self._stack.addWidget(made)
            if made.settings:
                self._settings.insertWidget(0, made.settings)
        return self.views[title]

    @property
    def title(self) -> str:
        return self.tabs.tabText(self.tabs.currentIndex())

    def open(self, opened: OpenRecording) -> None:
        self._stack.setCurrentWidget(self.notice)
        self.choices.set_opened(opened.with_choices_of(self.choices.opened))

    def read_again(self) -> None:
        self.reread_requested.emit(self.choices.opened.path, self.choices.opened.reading)

    def show_view(self, title: str) -> None:
        with suppress(ValueError):
            self.tabs.setCurrentIndex(list(TABS).index(title))

    def save_state(self) -> dict[str, Any]:
        return {"view": self.title, "method": self.choices.method.name}

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        made_before, view = len(self.views), self.view
        self.save_rig.hide()
        self.file_card.refresh()
        self.omissions.refresh()
        self.step_bar.refresh(view.steps)
        self.choices.method.setVisible(view.uses_method)
        for each in self.views.values():
            if each.settings:
                each.settings.setVisible(each is view)
        self._settings_card.setVisible(view.uses_method or view.settings is not None)
        if len(self.views) > made_before:
            # Making a view and filling it in one go would hold the window up for a tenth of a second.
            self._meet(NotReady(""))
            self._next_turn.start()
            return
        try:
            view.refresh()
        except NotReady as obstacle:
            self._meet(obstacle)
        except EXPLAINED as error:
            self._meet(NotReady("This cannot be analysed", str(error)))
        else:
            self._patience.stop()
            self.save_rig.setVisible(isinstance(view, StudyView) and ".toml" in view.study.saves)
            self._stack.setCurrentWidget(view)

    def copy_command(self) -> None:
        with self.choices.shell.banner.catching():
            command = self.view.command()
            QApplication.clipboard().setText(command)
            self.choices.shell.show_status(f"Copied: {command}")

    def _meet(self, obstacle: NotReady) -> None:
        self._obstacle = obstacle
        if not (isinstance(obstacle, Waiting) and self._stack.currentWidget() is self.view):
            self._show_obstacle()
        elif not self._patience.isActive():
            self._patience.start()

    def _show_obstacle(self) -> None:
        self.notice.say(self._obstacle.heading, self._obstacle.text)
        self.retry.setVisible(self._obstacle.retry is not None)
        self._stack.setCurrentWidget(self.notice)

    def _run_again(self) -> None:
        if self._obstacle.retry:
            self._obstacle.retry()
        self.refresh()
