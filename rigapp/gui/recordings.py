"""The Recordings page: the user's runs and other files, to search and open."""

import os
import time
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QPlainTextEdit, QStackedWidget

from analysis.models.wiring import Wiring
from analysis.signals.sampling import Progress
from rigapp.gui.figures.graph import GraphView, wiring_graph
from rigapp.gui.figures.table import Formats, RowTable
from rigapp.gui.page import Page, Shell
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import GAP, button, card, column, label, panel, row, set_tip
from rigapp.gui.widgets.logbook import NoteEntry, channels_text, length_text
from rigapp.gui.widgets.messages import Notice
from rigapp.model.plan import size_text
from rigapp.storage import catalogue
from rigapp.storage.catalogue import Entry
from rigapp.storage.folders import user_folder
from rigapp.studies.wording import counted

_HEADER = (
    "Name",
    "Date",
    "Kind",
    "Origin",
    "State",
    "Steps",
    "Taps",
    "Length",
    "Size",
    "Tags",
    "Warnings",
    "Notes",
)
_FORMATS: Formats = {"Date": catalogue.date_text, "Length": length_text, "Size": size_text}
_MOST_RECENT = 50
# The remembered list is painted before a scan competes with it for the interpreter.
_FIRST_PICTURE_S = 0.15


class RecordingsPage(Page):
    title, hint = "Recordings", "The logbook: search your runs and checks, add notes, open or compare"
    comparison_requested = Signal(list)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.folders: list[str] = []
        self._recent: list[str] = []
        self.entries: list[Entry] | None = None
        self.shown: list[Entry] = []
        self._rows: dict[str, tuple[object, ...]] = {}
        self.query = QLineEdit(
            placeholderText="Search names, folders, dates, states, tags, warnings and notes"
        )
        self.query.setClearButtonEnabled(True)
        set_tip(self.query, "Every word must occur, as in: ring 2025-03 measured (Ctrl+F)")
        self.query.textChanged.connect(self._filter)
        self.query.returnPressed.connect(self.open_selected)
        self._count = label(role="muted")
        self._folder_menu = QMenu(self)
        self._folder_menu.aboutToShow.connect(self._list_folders)
        folders = button("Folders", "The folders that are listed here, with all that is under them")
        folders.setMenu(self._folder_menu)
        self.table = RowTable(_HEADER, _FORMATS)
        self.table.setSelectionMode(RowTable.SelectionMode.ExtendedSelection)
        self.table.selectionModel().selectionChanged.connect(self._count_chosen)
        self.table.row_selected.connect(lambda position: self._describe(self.shown[position]))
        self.table.row_activated.connect(lambda position: self.open_selected())
        self.notice = Notice("", "", button("Add a folder…", "List its recordings here", self.choose_folder))
        self._stack = QStackedWidget()
        self._stack.addWidget(self.notice)
        self._stack.addWidget(self.table)
        self.details = QPlainTextEdit(readOnly=True)
        self.wiring = GraphView("Intended wiring")
        self.open_button = button("Open", "Reanalyse this recording (Enter)", self.open_selected, "primary")
        tip = "Overlay or average a study of the chosen recordings. Choose them with Ctrl or Shift."
        self.compare_button = button("Compare", tip, lambda: self.comparison_requested.emit(self._chosen()))
        self.entry = NoteEntry(shell, with_tags=True)
        self.entry.written.connect(self.rescan)
        buttons = row((self.open_button, 1), (self.compare_button, 1))
        self._side = panel(column((card("Details", self.details, self.entry, buttons), 5), (self.wiring, 4)))
        self._side.setFixedWidth(290)
        top = row((self.query, 1), self._count, folders, button("Refresh", "Look again (F5)", self.rescan))
        self.setLayout(row((column(top, (self._stack, 1)), 1), self._side, margin=GAP))
        self.add_shortcut("Ctrl+F", "Search", self.query.setFocus)
        self.add_shortcut("F5", "Look for recordings again", self.rescan)

    def save_state(self) -> dict[str, Any]:
        return {"folders": self.folders, "recent": self._recent}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.folders, self._recent = (
            [str(each) for each in state.get(key, [])] for key in ("folders", "recent")
        )

    def showEvent(self, event: QShowEvent) -> None:
        first_time = self.entries is None
        if first_time:
            self._take(catalogue.remembered() or None)
        self.query.setFocus()
        self.rescan(after_s=_FIRST_PICTURE_S if first_time and self.entries else 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let the arrows move through the list while the search keeps the focus."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self.query.hasFocus():
            self.table.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def remember(self, path: Path) -> None:
        """List a file that was opened, wherever it lies."""
        self._recent = list(dict.fromkeys([str(path), *self._recent]))[:_MOST_RECENT]

    def add_folder(self, folder: Path) -> None:
        self.folders = list(dict.fromkeys([*self.folders, str(folder.absolute())]))
        self.shell.show_page(self.title)
        self.rescan()

    def choose_folder(self) -> None:
        if folder := dialogs.folder_to_open(self, "Add a folder of recordings"):
            self.add_folder(folder)

    def rescan(self, after_s: float = 0) -> None:
        def scan(progress: Progress) -> list[Entry]:
            from rigapp.formats.loading import find_recordings
            from rigapp.formats.sweep_folders import is_plain_folder

            time.sleep(after_s)
            found = [path for path in find_recordings(places) if not is_plain_folder(path)]
            return catalogue.scan(found, progress)

        places = [user_folder("data"), *map(Path, self.folders + self._recent)]
        self.shell.tasks.start(
            "Looking for recordings",
            scan,
            self._take,
            stopped=lambda: self._take(self.entries or []),
            key="catalogue",
        )

    def open_selected(self) -> None:
        from rigapp.storage.logbook import is_check, load_check

        if self.table.selected is None:
            return
        if is_check(path := Path(self.shown[self.table.selected].path)):
            with self.shell.banner.catching():
                dialogs.show_text(self, path.name, load_check(path).text)
        else:
            self.shell.open_recording(path)

    def _chosen(self) -> list[Path]:
        return [Path(self.shown[position].path) for position in self.table.all_selected]

    def _count_chosen(self) -> None:
        self.compare_button.setEnabled(len(self.table.all_selected) > 1)

    def _list_folders(self) -> None:
        self._folder_menu.clear()
        self._folder_menu.addAction("Add a folder…", self.choose_folder)
        for folder in self.folders:
            self._folder_menu.addAction(
                f"Stop listing {folder}".replace("&", "&&"), partial(self._drop, folder)
            )

    def _drop(self, folder: str) -> None:
        self.folders.remove(folder)
        self.rescan()

    def _take(self, entries: list[Entry] | None) -> None:
        if entries is None or entries != self.entries:
            self.entries = entries
            self._rows = {entry.path: _row(entry) for entry in entries or ()}
            self._filter()
            self.table.fit_columns()

    def _filter(self) -> None:
        selected, entries = self.table.selected, self.entries or []
        kept = None if selected is None else self.shown[selected].path
        self.shown = catalogue.search(entries, self.query.text())
        paths = [entry.path for entry in self.shown]
        self.table.set_rows(
            [self._rows[path] for path in paths], paths.index(kept) if kept in paths else None
        )
        if self.table.selected is None:
            self.table.selectRow(0)
        self._count.setText(
            f"{len(paths)} of " * (len(paths) < len(entries)) + counted(len(entries), "recording")
        )
        self._stack.setCurrentWidget(self.table if paths else self.notice)
        self._side.setVisible(bool(paths))
        if self.entries is None:
            self.notice.say("Looking for recordings…")
        elif entries:
            self.notice.say("Nothing matches", "Try fewer words, or add the folder that holds the recording.")
        else:
            self.notice.say(
                "No recordings yet",
                f"Runs are saved in {user_folder('data')} and appear here. Add a folder of older data, "
                "or drop a file on this window.",
            )

    def _describe(self, entry: Entry) -> None:
        lines = [entry.path]
        if entry.rate_hz:
            lines.append(channels_text(len(entry.channels), entry.rate_hz))
        lines += [f"Note: {note}" for note in entry.notes]
        self.details.setPlainText("\n\n".join([*lines, *(f"Warning: {text}" for text in entry.problems)]))
        self.entry.follow(Path(entry.path), entry.tags)
        if entry.wiring is None:
            self.wiring.show_message("The wiring is not known.")
        else:
            self.wiring.show_item(wiring_graph(entry.channels, Wiring(entry.wiring)))


def _row(entry: Entry) -> tuple[object, ...]:
    described = (
        entry.kind,
        entry.origin,
        entry.state,
        entry.steps,
        entry.taps,
        entry.seconds,
        entry.size_bytes,
    )
    # Making a Path of each would take a third of the time to list a thousand.
    name = os.path.basename(entry.path)  # noqa: PTH119
    return (
        name,
        entry.time,
        *described,
        ", ".join(entry.tags),
        len(entry.problems) or None,
        "; ".join(entry.notes),
    )
