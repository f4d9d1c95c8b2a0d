"""The Reanalyse page: opens a file, asks how to read it if need be, and hands it to the workspace."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget

from rigapp.errors import EXPLAINED, explain
from rigapp.formats.options import ReadOptions
from rigapp.gui.page import Page, Shell
from rigapp.gui.reanalysis.reading_form import ReadingForm, fields_named_in
from rigapp.gui.shortcuts import Listing
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import GAP, button, column
from rigapp.gui.widgets.messages import Notice

if TYPE_CHECKING:
    from rigapp.gui.reanalysis.open_recording import OpenRecording
    from rigapp.gui.reanalysis.workspace import Workspace

_EMPTY = (
    "No recording is open",
    "Drop a file anywhere on this window: one of rigapp's runs, LabVIEW's LVM or TDMS, a table of text, "
    "an oscilloscope's CSV, MATLAB, NumPy or HDF5.",
)


class ReanalysePage(Page):
    title, hint = "Reanalyse", "Look at a recording again, and infer its network"
    opened = Signal(Path)
    folder_given = Signal(Path)
    """A folder that is not itself one recording."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.workspace: Workspace | None = None
        self._state: dict[str, Any] = {}
        self.notice = Notice(
            *_EMPTY,
            button("Open a file…", "Choose a recording (Ctrl+O)", self._choose, "primary"),
            button("Browse recordings", "Search your runs", lambda: shell.show_page("Recordings")),
        )
        self.reading_form = ReadingForm()
        self.reading_form.accepted.connect(self.open)
        self.reading_form.rejected.connect(self._show_what_is_open)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.notice)
        self._stack.addWidget(self.reading_form)
        self.setLayout(layout := column(self._stack))
        layout.setContentsMargins(GAP, 3, GAP, GAP)

    def open(self, path: Path, reading: ReadOptions | None = None) -> None:
        path, options = path.absolute(), reading or ReadOptions()

        def work(progress: object) -> "OpenRecording":
            from rigapp.gui.reanalysis import workspace  # noqa: F401 (so that `_show` does not wait)
            from rigapp.gui.reanalysis.open_recording import open_recording

            return open_recording(path, options)

        def failed(error: Exception) -> None:
            from rigapp.formats.sweep_folders import is_plain_folder

            if is_plain_folder(path):
                self._show_what_is_open()
                self.folder_given.emit(path)
            elif reading or fields_named_in(str(error)):
                self._ask(path, options, explain(error))
            else:
                self._show_what_is_open()
                offer = ("Read options…", lambda: self._ask(path, options))
                self.shell.banner.error(
                    error, offer if isinstance(error, EXPLAINED) and path.exists() else None
                )

        self.shell.show_page(self.title)
        self.shell.banner.dismiss()
        self.notice.say(f"Opening {path.name[:60]}…")
        self._stack.setCurrentWidget(self.notice)
        self.shell.tasks.start(
            f"Opening {path.name}",
            work,
            self._show,
            failed=failed,
            stopped=self._show_what_is_open,
            key="open",
        )

    def list_shortcuts(self) -> Listing:
        from rigapp.gui.reanalysis.workspace import TABS, Workspace

        groups = {self.title: Workspace.shortcuts}
        groups |= {f"{self.title}: {title}": tab.shortcuts for title, tab in TABS.items()}
        return {title: [(each.keys, each.text) for each in own] for title, own in groups.items()}

    def save_state(self) -> dict[str, Any]:
        return self.workspace.save_state() if self.workspace else self._state

    def restore_state(self, state: dict[str, Any]) -> None:
        self._state = state

    def _choose(self) -> None:
        if path := dialogs.file_to_open(self, "Open a recording"):
            self.shell.open_recording(path)

    def _ask(self, path: Path, reading: ReadOptions, problem: str = "") -> None:
        self._stack.setCurrentWidget(self.reading_form)
        self.reading_form.ask(path, reading, problem)

    def _show(self, opened: "OpenRecording") -> None:
        if self.workspace:
            self.workspace.open(opened)
            self._show_what_is_open()
        else:
            # Made at first use, so that the window does not wait for it.
            from rigapp.gui.reanalysis.workspace import Workspace

            self.workspace = Workspace(self.shell, opened, self._state)
            self.workspace.reading_requested.connect(self._ask)
            self.workspace.reread_requested.connect(self.open)
            self._stack.addWidget(self.workspace)
            # Showing it makes the first view, and the two together would hold the window up.
            QTimer.singleShot(0, self, self._show_what_is_open)
        self.opened.emit(opened.path)

    def _show_what_is_open(self) -> None:
        self.notice.say(*_EMPTY)
        self._stack.setCurrentWidget(self.workspace or self.notice)
        self.setFocus()
