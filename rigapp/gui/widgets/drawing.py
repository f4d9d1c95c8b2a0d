"""A figure that is painted by hand, with parts that can be pointed at."""

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QToolTip, QWidget

from rigapp.gui import theme
from rigapp.gui.widgets.controls import as_tip
from rigapp.gui.widgets.figure import Figure


class Drawing(Figure):
    """A subclass overrides `draw`, and `tip_at` and `click_at` if it can be pointed at."""

    def __init__(self, title: str, *, empty: str = "", tip: str = "") -> None:
        super().__init__(title, QWidget(), empty=empty, tip=tip)
        self.canvas.setMinimumSize(160, 140)
        self.canvas.installEventFilter(self)

    def tip_at(self, point: QPointF) -> str:
        return ""

    def click_at(self, point: QPointF) -> None:
        pass

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            with QPainter(self.canvas) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.draw(painter)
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
