"""The question about what a file does not say of itself, such as its sample rate."""

import re
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from rigapp.errors import EXPLAINED
from rigapp.formats.options import ReadOptions
from rigapp.gui.widgets.controls import ElidedLabel, button, card, column, label, row
from rigapp.gui.widgets.form import OptionsForm, caption
from rigapp.output.command_line import flag

_FIELD_OF_FLAG = {flag(name): name for name in vars(ReadOptions())}
_FLAG = re.compile(r"--[a-z]+(?:-[a-z]+)*")


def fields_named_in(message: str) -> list[str]:
    """The read options that an error offers as its remedy."""
    return [_FIELD_OF_FLAG[word] for word in _FLAG.findall(message) if word in _FIELD_OF_FLAG]


class ReadingForm(QWidget):
    accepted = Signal(Path, ReadOptions)
    rejected = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._path = Path()
        self._last_rate_hz: float | None = None
        self._heading, self.message = ElidedLabel(role="title"), label(role="warning", wrap=True)
        self.form = OptionsForm(ReadOptions)
        self.open_button = button("Open", "Read the file in this way (Enter)", self._accept, "primary")
        buttons = row(None, button("Cancel", "Leave the file unread", self.rejected.emit), self.open_button)
        sheet = card("", self._heading, self.message, self.form, buttons)
        sheet.setFixedWidth(560)
        self.setLayout(column(None, row(None, sheet, None), None))

    def ask(self, path: Path, reading: ReadOptions, problem: str = "") -> None:
        self._path = path
        self._heading.setText(f"How to read {path.name}")
        self._say(problem.removeprefix(f"{path}: ").replace(str(path), path.name))
        wanted = (fields_named_in(problem) or ["rate_hz"])[0]
        self.form.set_values(vars(reading))
        if problem and wanted == "rate_hz" and reading.rate_hz is None:
            self.form.set_values({"rate_hz": self._last_rate_hz})
        editor = self.form.entries[wanted].editor
        editor.setFocus()
        if isinstance(editor, QLineEdit):
            editor.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._accept()
        else:
            super().keyPressEvent(event)

    def _say(self, problem: str) -> None:
        """The readers' messages name flags of the command line, which here are rows of the form."""

        def as_row(found: re.Match[str]) -> str:
            return f"“{caption(_FIELD_OF_FLAG[found[1]])}”" if found[1] in _FIELD_OF_FLAG else found[0]

        self.message.setText(
            re.sub(rf"({_FLAG.pattern})(?: HZ\b)?(?: \(in Python[^)]*\))?", as_row, problem[:900])
        )
        self.message.setVisible(bool(problem))

    def _accept(self) -> None:
        try:
            reading = ReadOptions(**self.form.values())
        except EXPLAINED as error:
            self._say(str(error))
        else:
            self._last_rate_hz = reading.rate_hz or self._last_rate_hz
            self.accepted.emit(self._path, reading)
