"""The card around every plot, matrix and graph: a title, an empty state, and export."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMarginsF, QObject, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QImage, QMouseEvent, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QSizePolicy, QStackedWidget, QToolTip, QWidget

from rigapp.errors import RigappError
from rigapp.gui import theme
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import as_tip, button, clipped_label, column, label, row, set_tip

Table = tuple[Sequence[str], Iterable[Sequence[object]]]
"""A header, and rows."""

_KINDS = {".png": "Image (PNG)", ".svg": "Vector (SVG)", ".pdf": "Vector (PDF)", ".csv": "Numbers (CSV)"}
_IMAGE_SCALE = 3


class Figure(QFrame):
    """A subclass gives the `canvas`, and says how to `draw` it and what its `numbers` are."""

    suffixes: tuple[str, ...] = tuple(_KINDS)

    def __init__(self, title: str, canvas: QWidget, *, empty: str = "", tip: str = "") -> None:
        super().__init__()
        theme.set_role(self, "card")
        self.canvas = canvas
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._title = clipped_label(title, "heading")
        set_tip(self._title, tip)
        self._message = label(role="muted", wrap=True)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._message.setMargin(12)
        self._message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._export = button("Export", "Save this as an image, a vector drawing or numbers", role="quiet")
        menu = QMenu(self)
        if ".png" in self.suffixes:
            menu.addAction("Copy image", lambda: QApplication.clipboard().setImage(self._image()))
        for suffix in self.suffixes:
            menu.addAction(f"{_KINDS[suffix]}…", partial(self._choose_file, suffix))
        self._export.setMenu(menu)
        self.tools = row()
        """Room in the title's row for a control or two."""
        self._stack = QStackedWidget()
        self._stack.addWidget(canvas)
        self._stack.addWidget(self._message)
        layout = column(row((self._title, 1), self.tools, self._export), (self._stack, 1))
        layout.setContentsMargins(10, 5, 6, 6)
        layout.setSpacing(2)
        self.setLayout(layout)
        self.show_message(empty)

    def sizeHint(self) -> QSize:
        """The same for every kind of figure, so that those in a row share it equally."""
        return QSize(380, 280)

    def hasHeightForWidth(self) -> bool:
        return False

    @property
    def title(self) -> str:
        return self._title.text()

    @property
    def message(self) -> str:
        return self._message.text()

    def set_title(self, title: str) -> None:
        self._title.setText(title)

    def show_message(self, message: str) -> None:
        """Show why there is nothing to see and what to do, or the canvas again if `message` is empty."""
        self._message.setText(message)
        self._stack.setCurrentIndex(int(bool(message)))
        self._export.setEnabled(not message)

    def draw(self, painter: QPainter) -> None:
        """Paint the canvas at its size on the screen."""
        raise NotImplementedError

    def numbers(self) -> Table:
        raise NotImplementedError

    def export(self, path: Path) -> None:
        """Write the kind of file that the suffix names, in place of any that is there."""
        size = self.canvas.size()
        match path.suffix.lower():
            case ".csv":
                from rigapp.formats.tables import write_csv

                write_csv(path, *self.numbers())
            case ".png":
                if not self._image().save(str(path)):
                    raise _unwritable(path)
            case ".svg":
                svg = QSvgGenerator()
                svg.setFileName(str(path))
                svg.setSize(size)
                svg.setViewBox(self.canvas.rect())
                svg.setResolution(self.logicalDpiX())
                svg.setTitle(self.title)
                self._paint_on(svg, path)
            case ".pdf":
                pdf = QPdfWriter(str(path))
                pdf.setResolution(self.logicalDpiX())
                inches = QSizeF(size) / self.logicalDpiX()
                pdf.setPageSize(
                    QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
                )
                pdf.setPageMargins(QMarginsF())
                self._paint_on(pdf, path)
            case _:
                raise RigappError(
                    f"A plot cannot be saved as {path.name}. End the name in {', '.join(_KINDS)}."
                )

    def _image(self) -> QImage:
        image = QImage(self.canvas.size() * _IMAGE_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_IMAGE_SCALE)
        self._paint_on(image, Path("the image"))
        return image

    def _paint_on(self, device: QImage | QSvgGenerator | QPdfWriter, path: Path) -> None:
        painter = QPainter()
        if not painter.begin(device):
            raise _unwritable(path)
        try:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(QRectF(self.canvas.rect()), QColor(theme.colours().surface))
            painter.setFont(self.canvas.font())
            self.draw(painter)
        finally:
            painter.end()

    def _choose_file(self, suffix: str) -> None:
        name = re.sub(r"\W+", "-", self.title.lower()).strip("-")[:60] or "plot"
        if path := dialogs.file_to_save(self, "Export", name + suffix):
            self.export(path)


def _unwritable(path: Path) -> RigappError:
    return RigappError(f"{path} cannot be written. Choose a folder that exists and that you may write to.")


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
