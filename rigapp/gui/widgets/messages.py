"""The banner for errors and news, and the notice in the place of a view that has nothing to show."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from rigapp.errors import EXPLAINED, explain
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import button, column, label, row

Kind = Literal["error", "warning", "info"]
Offer = tuple[str, Callable[[], object]]
"""The text of a button beside the message, and what it does."""

STATUS_HEIGHT = 34
_BANNER_SHARE = 0.66
_NEWS_MS = 8000
_LONGEST_MESSAGE = 900


class Banner(QFrame):
    """Shows one message. News goes by itself; errors, warnings and offers stay until dismissed.

    It lies over the left of the status bar and grows upwards, so that it never moves anything.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        window.installEventFilter(self)
        self.kind: Kind | None = None
        self._heading = label(role="heading")
        self._message = label(wrap=True)
        self._message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._offer: Offer | None = None
        self.offer_button = button("", "", self._take_offer)
        self._expiry = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._expiry.timeout.connect(self.dismiss)
        dismiss = button("Dismiss", "Hide this message (Esc)", self.dismiss, "quiet")
        layout = row(self._heading, (self._message, 1), self.offer_button, dismiss)
        layout.setContentsMargins(10, 3, 6, 3)
        self.setLayout(layout)
        self.hide()

    @property
    def text(self) -> str:
        return self._message.text()

    def error(self, error: BaseException | str, offer: Offer | None = None) -> None:
        if isinstance(error, BaseException) and not isinstance(error, EXPLAINED):
            details = "".join(traceback.format_exception(error))
            offer = offer or ("Copy details", lambda: QApplication.clipboard().setText(details))
        self._show("error", error if isinstance(error, str) else explain(error), offer)

    def warning(self, message: str, offer: Offer | None = None) -> None:
        self._show("warning", message, offer)

    def info(self, message: str, offer: Offer | None = None) -> None:
        self._show("info", message, offer)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Show an error that a user can act on, instead of raising it."""
        try:
            yield
        except EXPLAINED as error:
            self.error(error)

    def dismiss(self) -> None:
        self.kind, self._offer = None, None
        self._message.clear()
        self.hide()

    def _show(self, kind: Kind, message: str, offer: Offer | None) -> None:
        self.kind, self._offer = kind, offer
        set_role(self, f"{kind}-banner")
        self._heading.setText({"error": "Error", "warning": "Warning", "info": "Note"}[kind])
        self._message.setText(message[:_LONGEST_MESSAGE] + "…" * (len(message) > _LONGEST_MESSAGE))
        self.offer_button.setText(offer[0].replace("&", "&&") if offer else "")
        self.offer_button.setVisible(offer is not None)
        self._expiry.stop()
        if kind == "info" and not offer:
            self._expiry.start()
        self._place()
        self.show()
        self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        self.ensurePolished()
        width = round(_BANNER_SHARE * self._window.width())
        height = max(STATUS_HEIGHT, self.heightForWidth(width))
        self.setGeometry(0, self._window.height() - height, width, height)

    def _take_offer(self) -> None:
        offer = self._offer
        self.dismiss()
        if offer:
            offer[1]()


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
        self._text.setText(text[:_LONGEST_MESSAGE])
