"""A recording in words: its size, and the lines in which notes and tags are added at any time."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

import rigapp
from rigapp.gui.page import Shell
from rigapp.gui.widgets.controls import column, set_tip
from rigapp.model.plan import duration_text
from rigapp.studies.wording import counted


class NoteEntry(QWidget):
    written = Signal()

    def __init__(self, shell: Shell, *, with_tags: bool) -> None:
        super().__init__()
        self._shell, self._path = shell, Path()
        self.note = QLineEdit(placeholderText="Type a note, and press Enter")
        set_tip(self.note, "It is kept with the time, in a file beside the recording")
        self.tags = QLineEdit(placeholderText="Tags, with commas between them")
        self.note.returnPressed.connect(self._add_note)
        self.tags.editingFinished.connect(self._set_tags)
        self.setLayout(column(*[self.tags] * with_tags, self.note))

    def follow(self, path: Path, tags: Sequence[str] = ()) -> None:
        if path != self._path or not self.tags.isModified():
            self.tags.setText(", ".join(tags))
        self._path = path

    def _add_note(self) -> None:
        def done() -> None:
            if self.note.text() == text:
                self.note.clear()

        path, text = self._path, self.note.text()
        if text.strip():
            self._write(lambda: rigapp.add_note(path, text), done)

    def _set_tags(self) -> None:
        path, tags = self._path, [tag.strip() for tag in self.tags.text().split(",") if tag.strip()]
        if self.tags.isModified():
            self.tags.setModified(False)
            self._write(lambda: rigapp.set_tags(path, tags))

    def _write(self, write: Callable[[], object], then: Callable[[], None] = lambda: None) -> None:
        def done(_: object) -> None:
            then()
            self.written.emit()

        self._shell.tasks.start("Writing in the logbook", lambda _: write(), done)


def length_text(seconds: float) -> str:
    return str(pg.siFormat(seconds, suffix="s")) if seconds < 10 else duration_text(seconds)


def channels_text(channels: int, rate_hz: float) -> str:
    return f"{counted(channels, 'channel')} at {pg.siFormat(rate_hz, precision=6, suffix='S/s')}"
