"""Labels, buttons and layouts in the window's design. Text given to them is never read as markup."""

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from rigapp.gui.theme import set_role

GAP = 8
_NARROWEST_CHOICE = 56
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or layout, one with its stretch, or None for space that stretches."""


def set_tip(widget: QWidget, text: str) -> None:
    widget.setToolTip(as_tip(text))


def as_tip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, and wraps it only if so."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def label(text: str = "", role: str = "", *, wrap: bool = False, tip: str = "") -> QLabel:
    """The roles are title, heading, muted, warning and error."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    set_role(made, role)
    set_tip(made, tip)
    return made


class ElidedLabel(QLabel):
    """One line whose text, however long, cannot widen the window. Give it stretch in its row."""

    def __init__(
        self, text: str = "", role: str = "", *, cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight
    ) -> None:
        super().__init__(text)
        self._cut = cut
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        set_role(self, role)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            fitted = self.fontMetrics().elidedText(self.text(), self._cut, self.width())
            painter.drawText(self.rect(), int(self.alignment()), fitted)


def button(text: str, tip: str, clicked: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    """The roles are primary, danger and quiet."""
    made = QPushButton(text)
    set_role(made, role)
    set_tip(made, tip)
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


class _WheelNeedsFocus(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False


def choice(items: Iterable[str], tip: str = "") -> QComboBox:
    """A drop-down list that scrolling the panel around it does not change."""
    made = QComboBox()
    made.addItems(list(items))
    made.setMinimumWidth(_NARROWEST_CHOICE)
    made.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    made.installEventFilter(_WheelNeedsFocus(made))
    set_tip(made, tip)
    return made


def row(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin)


def column(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin)


def panel(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def card(title: str, *parts: Part) -> QFrame:
    """A column of parts on a raised surface, under a heading if there is a title."""
    made = QFrame()
    set_role(made, "card")
    made.setLayout(column(*([label(title, "heading")] if title else []), *parts, margin=10))
    return made


def scrolling(content: QWidget) -> QScrollArea:
    """Let a tall panel scroll on a small screen."""
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


def _filled(layout: QBoxLayout, parts: Iterable[Part], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(GAP)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, stretch)
        else:
            layout.addLayout(item, stretch)
    return layout
