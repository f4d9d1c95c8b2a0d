"""The card around every plot, matrix, graph and table: a title, an empty state, and export."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QToolTip, QWidget

from rigapp.gui import theme
from rigapp.gui.figures.export import ExportDialog, save_numbers
from rigapp.gui.widgets.controls import ElidedLabel, as_tip, button, column, label, row, set_tip
from rigapp.studies.presentation import Panel, Panels, Rows, Table

Shown = TypeVar("Shown", bound=Panel | Table)


class _Title(ElidedLabel):
    """Takes two small lines if it must, since figures side by side often differ only in their last word."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.fontMetrics().horizontalAdvance(self.text()) <= self.width():
            super().paintEvent(event)
            return
        font = self.font()
        font.setPixelSize(10)
        with QPainter(self) as painter:
            painter.setFont(font)
            room = round(1.7 * self.width())
            fitted = painter.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, room)
            painter.drawText(self.rect(), int(self.alignment()) | Qt.TextFlag.TextWordWrap, fitted)


class Card(QFrame, Generic[Shown]):
    """A subclass gives the `canvas`, and says how to `draw` an item on it."""

    def __init__(self, canvas: QWidget, title: str = "", empty: str = "") -> None:
        super().__init__()
        theme.set_role(self, "card")
        self.canvas = canvas
        self.item: Shown | None = None
        self.whole: Panels | None = None
        """The figure that the item is one panel of, which can be exported too."""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._title = _Title(title, "heading")
        self._title.setMinimumHeight(24)
        self._message = label(role="muted", wrap=True)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._message.setMargin(12)
        self._message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._export = button("Export", "Save this for a paper, or its numbers", self.export, "quiet")
        self.tools, self.footer = row(), column()
        """Room for controls in the title's row, and under the canvas."""
        self.tools.setSpacing(0)
        self._stack = QStackedWidget()
        self._stack.addWidget(canvas)
        self._stack.addWidget(self._message)
        heading = row((self._title, 1), self.tools, self._export)
        heading.setSpacing(0)
        layout = column(heading, (self._stack, 1), self.footer)
        layout.setContentsMargins(10, 5, 6, 6)
        layout.setSpacing(2)
        self.setLayout(layout)
        self.show_message(empty)

    def sizeHint(self) -> QSize:
        """The same for every kind of card, so that those in a row share it equally."""
        return QSize(380, 280)

    def hasHeightForWidth(self) -> bool:
        return False

    @property
    def title(self) -> str:
        return self._title.text()

    @property
    def message(self) -> str:
        return self._message.text()

    def show_item(self, item: Shown) -> None:
        before, self.item = self.item, item
        if before is None or (item.title, item.caption) != (before.title, before.caption):
            self._title.setText(item.title or item.name.replace("_", " ").capitalize() or self.title)
            set_tip(self._title, f"{item.title}\n{item.caption}".strip())
        if self.message or before is None:
            self._turn_to("")
        self.draw(item, before)

    def show_message(self, message: str, title: str = "") -> None:
        """Show why there is nothing to see, and what to do."""
        self.item = None
        self._title.setText(title or self.title)
        self._turn_to(message)

    def draw(self, item: Shown, before: Shown | None) -> None:
        raise NotImplementedError

    def numbers(self) -> tuple[Sequence[str], Rows]:
        return self.item.numbers() if self.item else ([], [])

    def export(self) -> None:
        item: Panel | Table | None = self.item
        if isinstance(item, Table):
            save_numbers(self, self.title, self.numbers())
        elif item:
            ExportDialog(self, self.title, item, self.numbers(), self.whole).open()

    def _turn_to(self, message: str) -> None:
        self._message.setText(message)
        self._stack.setCurrentIndex(int(self.item is None))
        self._export.setEnabled(self.item is not None)


class Drawing(Card[Shown]):
    """A card that is painted by hand. A subclass overrides `paint`, `tip_at` and `click_at`."""

    def __init__(self, title: str = "", empty: str = "") -> None:
        super().__init__(QWidget(), title, empty)
        self.canvas.setMinimumSize(160, 130)
        self.canvas.installEventFilter(self)

    def paint(self, painter: QPainter, item: Shown) -> None:
        raise NotImplementedError

    def tip_at(self, point: QPointF) -> str:
        raise NotImplementedError

    def click_at(self, point: QPointF) -> None:
        raise NotImplementedError

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self.item is None:
            return False
        if event.type() == QEvent.Type.Paint:
            with QPainter(self.canvas) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.paint(painter, self.item)
        elif isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), as_tip(self.tip_at(QPointF(event.pos()))), self.canvas)
        elif (
            isinstance(event, QMouseEvent)
            and event.type() == QEvent.Type.MouseButtonRelease
            and event.button() == Qt.MouseButton.LeftButton
        ):
            self.click_at(event.position())
        else:
            return False
        return True


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignHCenter,
    colour: str | None = None,
) -> None:
    """Write one line in a box, shortened in the middle if it does not fit."""
    painter.setPen(QColor(colour or theme.colours().muted))
    fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()) + 1)
    painter.drawText(box, int(align | Qt.AlignmentFlag.AlignVCenter) | Qt.TextFlag.TextDontClip, fitted)
