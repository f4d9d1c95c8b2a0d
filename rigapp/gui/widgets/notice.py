"""What stands in the place of a view that has nothing to show."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import column, label, row

_LONGEST_TEXT = 900


class Notice(QFrame):
    """A heading, a few lines and some buttons in the middle of a card."""

    def __init__(self, heading: str = "", text: str = "", *buttons: QWidget) -> None:
        super().__init__()
        set_role(self, "card")
        self._heading, self._text = label(role="title"), label(role="muted", wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        for each in (self._heading, self._text):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = row((column(), 1), (self._text, 3), (column(), 1))
        self.setLayout(column(None, self._heading, middle, row(None, *buttons, None), None, margin=20))
        self.say(heading, text)

    @property
    def text(self) -> str:
        return f"{self._heading.text()}\n{self._text.text()}"

    def say(self, heading: str, text: str = "") -> None:
        self._heading.setText(heading)
        self._text.setText(text[:_LONGEST_TEXT])
