"""A request to the person at the bench, made by work on another thread, which waits for the answer."""

import threading

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from rigapp.gui.widgets.controls import button, card, column, label, row


class Prompt(QWidget):
    asked = Signal(str)

    def __init__(self, title: str) -> None:
        super().__init__()
        self._answered, self._refusing = threading.Event(), False
        self.request = label(wrap=True)
        self.go_on = button("Go on", "It is done", self._answer, "primary")
        self.stop = button("Stop", "What was finished is kept", self.refuse)
        self.setLayout(column(card(title, self.request, row((self.go_on, 1), self.stop))))
        self.asked.connect(self._show)
        self.hide()

    def ask(self, request: str) -> bool:
        """From any other thread. Return whether it was done."""
        self._answered.clear()
        if not self._refusing:
            self.asked.emit(request)
            self._answered.wait()
        return not self._refusing

    def refuse(self) -> None:
        """From any thread: say no to this request and to all others, until `reset`."""
        self._refusing = True
        self._answered.set()

    def reset(self) -> None:
        self._refusing = False
        self.hide()

    def _show(self, request: str) -> None:
        self.request.setText(request)
        self.show()
        self.go_on.setFocus()

    def _answer(self) -> None:
        self.hide()
        self._answered.set()
