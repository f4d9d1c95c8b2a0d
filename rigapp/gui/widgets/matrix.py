"""A matrix of channels against channels, whose cells can be clicked."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from analysis.models.wiring import Link
from rigapp.gui import theme
from rigapp.gui.widgets.figure import Drawing, Table, write

_LINE = 16
_LONGEST_NAME = 64
_BAR_ROOM = 84
# Up to here cells are drawn one by one, which stays sharp in a vector file.
_MOST_DRAWN_SINGLY = 40


class MatrixView(Drawing):
    """Row i and column j show the influence of j on i. NaN and the diagonal stay blank."""

    pair_clicked = Signal(int, int)

    def __init__(self, title: str, *, colour_bar: bool = True, empty: str = "", tip: str = "") -> None:
        super().__init__(title, empty=empty, tip=tip)
        self.values = np.zeros((0, 0))
        self._names: Sequence[str] = ()
        self._quantity = ""
        self._limits = (0.0, 1.0)
        self._marked: list[Link] = []
        self._selected: Link | None = None
        self._colour_bar = colour_bar
        self._shades = pg.colormap.get("viridis").getLookupTable(nPts=256, alpha=True)

    def set_matrix(
        self,
        values: ArrayLike,
        names: Sequence[str],
        quantity: str = "",
        *,
        limits: tuple[float, float] | None = None,
        marked: Iterable[Link] = (),
    ) -> None:
        """`quantity` labels the colour bar, unit included. A `marked` pair gets a dot in both cells."""
        self.values = np.array(values, float)
        np.fill_diagonal(self.values, np.nan)
        known = self.values[np.isfinite(self.values)]
        self._limits = limits or ((float(known.min()), float(known.max())) if known.size else (0.0, 1.0))
        self._names, self._quantity = names, quantity
        self.show_message("")
        self.set_marked(marked)

    def set_marked(self, marked: Iterable[Link]) -> None:
        self._marked = list(marked)
        self.canvas.update()

    def select(self, pair: Link | None) -> None:
        self._selected = pair
        self.canvas.update()

    def cell(self, i: int, j: int) -> QRectF:
        """Where a cell is on the canvas."""
        return _cell(self._square(), len(self.values), i, j)

    def numbers(self) -> Table:
        header = [f"{self._quantity} (column acts on row)".strip(), *self._names]
        return header, ([name, *row] for name, row in zip(self._names, self.values.tolist(), strict=True))

    def tip_at(self, point: QPointF) -> str:
        if not (pair := self._pair_at(point)):
            return ""
        return f"{self._names[pair[1]]} → {self._names[pair[0]]}\n{self._quantity} {self.values[pair]:.4g}"

    def click_at(self, point: QPointF) -> None:
        if pair := self._pair_at(point):
            self.pair_clicked.emit(*pair)

    def draw(self, painter: QPainter) -> None:
        if not (count := len(self.values)):
            return
        square = self._square()
        self._draw_cells(painter, square)
        self._draw_names(painter, square)
        if self._colour_bar:
            self._draw_bar(painter, QRectF(square.right() + 10, square.top(), 10, square.height()))
        radius = min(3.0, 0.25 * square.width() / count)
        painter.setPen(QPen(QColor("black"), radius / 4))
        painter.setBrush(QColor("white"))
        for i, j in self._marked if radius > 0.8 else ():
            for pair in ((i, j), (j, i)):
                painter.drawEllipse(_cell(square, count, *pair).center(), radius, radius)
        if self._selected and max(self._selected) < count:
            painter.setPen(QPen(QColor(theme.VERMILION), 2.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(_cell(square, count, *self._selected))

    def _name_room(self) -> int:
        widths = map(self.canvas.fontMetrics().horizontalAdvance, self._names)
        return min(_LONGEST_NAME, max(widths, default=0)) + 6

    def _square(self) -> QRectF:
        names = self._name_room()
        width = self.canvas.width() - names - (_BAR_ROOM if self._colour_bar else 4)
        height = self.canvas.height() - names - _LINE // 2
        side = max(1, min(width, height))
        return QRectF(names + (width - side) // 2, _LINE // 2 + (height - side) // 2, side, side)

    def _pair_at(self, point: QPointF) -> Link | None:
        square, count = self._square(), len(self.values)
        place = (point - square.topLeft()) * (count / square.width())
        i, j = math.floor(place.y()), math.floor(place.x())
        return (i, j) if i != j and 0 <= min(i, j) <= max(i, j) < count else None

    def _draw_cells(self, painter: QPainter, square: QRectF) -> None:
        (low, high), count = self._limits, len(self.values)
        levels = np.nan_to_num((self.values - low) / ((high - low) or 1)).clip(0, 1)
        if self._colour_bar:
            pixels = self._shades[(255 * levels).astype(int)]
        else:
            pixels = np.tile(np.array(theme.tint(theme.BLUE, 1).getRgb(), np.uint8), (count, count, 1))
            pixels[..., 3] = 30 + 225 * levels
        pixels[~np.isfinite(self.values)] = 0
        if count > _MOST_DRAWN_SINGLY:
            painter.drawImage(square, QImage(pixels.data, count, count, QImage.Format.Format_RGBA8888))
            return
        for i, colours in enumerate(pixels.tolist()):
            for j, colour in enumerate(colours):
                painter.fillRect(_cell(square, count, i, j).adjusted(0.4, 0.4, -0.4, -0.4), QColor(*colour))

    def _draw_names(self, painter: QPainter, square: QRectF) -> None:
        room, pitch = self._name_room(), square.width() / len(self.values)
        for k in range(0, len(self.values), math.ceil((_LINE - 4) / pitch)):
            middle = (k + 0.5) * pitch - _LINE / 2
            box = QRectF(square.left() - room, square.top() + middle, room - 4, _LINE)
            write(painter, box, self._names[k], Qt.AlignmentFlag.AlignRight)
            if room - 6 <= pitch:
                box = QRectF(square.left() + k * pitch, square.bottom() + 2, pitch, _LINE)
                write(painter, box, self._names[k])
            else:
                _write_upwards(painter, square.bottomLeft() + QPointF(middle, room), room - 4, self._names[k])

    def _draw_bar(self, painter: QPainter, bar: QRectF) -> None:
        shades = np.ascontiguousarray(self._shades[::-1])
        painter.drawImage(bar, QImage(shades.data, 1, len(shades), QImage.Format.Format_RGBA8888))
        for value, y in zip(self._limits, (bar.bottom() - _LINE + 3, bar.top() - 3), strict=True):
            box = QRectF(bar.right() + 4, y, _BAR_ROOM - 24, _LINE)
            write(painter, box, f"{value:.{4 if abs(value) >= 100 else 3}g}", Qt.AlignmentFlag.AlignLeft)
        start, length = bar.bottomRight() + QPointF(4, -_LINE), bar.height() - 2 * _LINE
        _write_upwards(painter, start, length, self._quantity, Qt.AlignmentFlag.AlignHCenter)


def _cell(square: QRectF, count: int, i: int, j: int) -> QRectF:
    pitch = square.width() / count
    return QRectF(square.left() + j * pitch, square.top() + i * pitch, pitch, pitch)


def _write_upwards(
    painter: QPainter,
    start: QPointF,
    length: float,
    text: str,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignRight,
) -> None:
    painter.save()
    painter.translate(start)
    painter.rotate(-90)
    write(painter, QRectF(0, 0, length, _LINE), text, align)
    painter.restore()
