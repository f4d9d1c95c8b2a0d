"""Cells coloured by their value: a matrix of pairs, whose cells can be clicked, or a map over two axes."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from rigapp.gui import theme
from rigapp.gui.figures.card import Drawing, write
from rigapp.gui.figures.curves import Scale
from rigapp.studies.presentation import Axis, Map, Matrix, Values

_LINE = 16
_LONGEST_NAME = 64
_BAR_ROOM = 70
# Between smaller cells, hairlines would hide the colours.
_LEAST_RULED_CELL = 5
# As in the files, a matrix goes from pale to blue, and a map is in viridis. Pale lets either theme through.
_BLUES = np.array([theme.tint(theme.colour("blue"), k).getRgb() for k in np.linspace(0.09, 1, 256)], np.uint8)


class MatrixView(Drawing[Matrix | Map]):
    """NaN and a matrix's diagonal stay blank. A map has a cell of one size for each setting."""

    pair_clicked = Signal(int, int)
    """Row and column."""

    def __init__(self, title: str = "", empty: str = "", *, colour_bar: bool = True) -> None:
        super().__init__(title, empty)
        self.canvas.setStyleSheet("font-size: 11px")
        self._values = np.zeros((0, 0))
        """With its rows from the top down."""
        self._rows: Sequence[str] = ()
        self._columns: Sequence[str] = ()
        self._sides = ("", "")
        self._selected: tuple[int, int] | None = None
        self._colour_bar = colour_bar
        self._shades = _BLUES

    def draw(self, item: Matrix | Map, before: Matrix | Map | None) -> None:
        self._values = np.array(item.values, float)
        if isinstance(item, Matrix):
            np.fill_diagonal(self._values, np.nan)
            self._shades = _BLUES
            self._rows, self._columns, self._sides = item.nodes, item.nodes, item.sides
        else:
            self._shades = pg.colormap.get("viridis").getLookupTable(nPts=256, alpha=True)
            self._values, self._sides = self._values[::-1], (item.x.title, item.y.title)
            self._rows, self._columns = _names(item.y, item.ys)[::-1], _names(item.x, item.xs)
        self.canvas.update()

    def select(self, pair: tuple[int, int] | None) -> None:
        self._selected = pair
        self.canvas.update()

    def cell(self, i: int, j: int, area: QRectF | None = None) -> QRectF:
        """Where a cell is on the canvas."""
        area = area or self._area()
        width, height = area.width() / len(self._columns), area.height() / len(self._rows)
        return QRectF(area.left() + j * width, area.top() + i * height, width, height)

    def tip_at(self, point: QPointF) -> str:
        if not (self.item and (cell := self._cell_at(point))):
            return ""
        row, column = self._rows[cell[0]], self._columns[cell[1]]
        if isinstance(self.item, Map):
            place = f"{self._sides[0]} {column}, {self._sides[1]} {row}"
        else:
            place = f"{column} {'→' if self.item.directed else '–'} {row}"
        return f"{place}\n{self.item.quantity.title} {self._values[cell]:.4g}"

    def click_at(self, point: QPointF) -> None:
        if cell := self._cell_at(point):
            self.pair_clicked.emit(*cell)

    def paint(self, painter: QPainter, item: Matrix | Map) -> None:
        area, scale = self._area(), Scale(item.quantity, [self._values.ravel()])
        self._paint_cells(painter, area, scale)
        self._paint_names(painter, area)
        if self._colour_bar:
            self._paint_bar(
                painter, QRectF(area.right() + 8, area.top(), 9, area.height()), item.quantity, scale
            )
        radius = min(3.0, 0.25 * area.width() / len(self._columns))
        painter.setPen(QPen(QColor("black"), radius / 4))
        painter.setBrush(QColor("white"))
        for i, j in item.marked if isinstance(item, Matrix) and radius > 0.8 else ():
            painter.drawEllipse(self.cell(i, j, area).center(), radius, radius)
        if self._selected and max(self._selected) < len(self._rows):
            painter.setPen(QPen(QColor(theme.colour("red")), 2.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.cell(*self._selected, area))

    def _room(self, names: Sequence[str]) -> int:
        return min(_LONGEST_NAME, max(map(self.canvas.fontMetrics().horizontalAdvance, names), default=0)) + 6

    def _area(self) -> QRectF:
        square = isinstance(self.item, Matrix)
        left = self._room(self._rows) + _LINE * bool(self._sides[1])
        below = max(square * self._room(self._columns), _LINE + 2) + _LINE * bool(self._sides[0])
        width = max(1, self.canvas.width() - left - (_BAR_ROOM if self._colour_bar else 4))
        height = max(1, self.canvas.height() - below - 4)
        across, down = (min(width, height),) * 2 if square else (width, height)
        return QRectF(left + (width - across) // 2, 4 + (height - down) // 2, across, down)

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        if not (area := self._area()).adjusted(0, 0, -0.01, -0.01).contains(point):
            return None
        place, size = point - area.topLeft(), self.cell(0, 0, area).size()
        i, j = int(place.y() / size.height()), int(place.x() / size.width())
        return None if i == j and isinstance(self.item, Matrix) else (i, j)

    def _paint_cells(self, painter: QPainter, area: QRectF, scale: Scale) -> None:
        low, high = scale.span()
        levels = np.nan_to_num((scale.place(self._values) - low) / (high - low)).clip(0, 1)
        pixels = self._shades[(255 * levels).astype(int)]
        pixels[~np.isfinite(self._values)] = 0
        rows, columns = levels.shape
        pixels = np.ascontiguousarray(pixels)
        painter.drawImage(area, QImage(pixels.data, columns, rows, QImage.Format.Format_RGBA8888))
        if isinstance(self.item, Matrix) and area.width() / columns >= _LEAST_RULED_CELL:
            painter.setPen(QPen(QColor(theme.colours().surface), 0.8))
            for x in np.linspace(area.left(), area.right(), columns + 1):
                painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            for y in np.linspace(area.top(), area.bottom(), rows + 1):
                painter.drawLine(QLineF(area.left(), y, area.right(), y))

    def _paint_names(self, painter: QPainter, area: QRectF) -> None:
        left, below, size = self._room(self._rows), self._room(self._columns), self.cell(0, 0, area).size()
        # A map's first setting is at the bottom.
        rows = range(len(self._rows))[:: 1 if isinstance(self.item, Matrix) else -1]
        for i in rows[:: math.ceil((_LINE - 5 * isinstance(self.item, Matrix)) / size.height())]:
            box = QRectF(area.left() - left, self.cell(i, 0, area).center().y() - _LINE / 2, left - 4, _LINE)
            write(painter, box, self._rows[i], Qt.AlignmentFlag.AlignRight)
        upright = isinstance(self.item, Matrix) and below - 6 > size.width()
        needed = _LINE - 5 if upright else below - 6 if isinstance(self.item, Matrix) else below + 6
        for j in range(0, len(self._columns), max(1, math.ceil(needed / size.width()))):
            middle = self.cell(0, j, area).center().x()
            if upright:
                start = QPointF(middle - _LINE / 2, area.bottom() + below)
                _write_upwards(painter, start, below - 4, self._columns[j], Qt.AlignmentFlag.AlignRight)
            else:
                write(painter, QRectF(middle - below / 2, area.bottom() + 2, below, _LINE), self._columns[j])
        under = area.bottom() + (below if upright else _LINE + 2)
        write(painter, QRectF(area.left(), under, area.width(), _LINE), self._sides[0])
        _write_upwards(painter, area.bottomLeft() - QPointF(left + _LINE, 0), area.height(), self._sides[1])

    def _paint_bar(self, painter: QPainter, bar: QRectF, quantity: Axis, scale: Scale) -> None:
        shades = np.ascontiguousarray(self._shades[::-1])
        painter.drawImage(bar, QImage(shades.data, 1, len(shades), QImage.Format.Format_RGBA8888))
        for value, y in zip(
            map(scale.value, scale.span()), (bar.bottom() - _LINE + 3, bar.top() - 3), strict=True
        ):
            box = QRectF(bar.right() + 3, y, _BAR_ROOM - 20, _LINE)
            shown = value if quantity.log or abs(value) > np.ptp(scale.span()) / 1000 else 0
            write(painter, box, f"{shown:.{4 if abs(shown) >= 100 else 3}g}", Qt.AlignmentFlag.AlignLeft)
        if painter.fontMetrics().horizontalAdvance(quantity.title) <= bar.height() - 2 * _LINE:
            _write_upwards(painter, bar.bottomRight() + QPointF(4, 0), bar.height(), quantity.title)
        else:
            # Beyond the numbers, it has the whole height.
            start = QPointF(bar.right() + _BAR_ROOM - 2 * _LINE, self.canvas.height())
            _write_upwards(painter, start, self.canvas.height(), quantity.title)


def _names(axis: Axis, values: Values) -> list[str]:
    """With as few digits as tell the settings apart."""
    digits = next((k for k in range(3, 9) if len({f"{value:.{k}g}" for value in values}) == len(values)), 9)
    return [(axis.ticks or {}).get(value, f"{float(f'{value:.{digits}g}'):.9g}") for value in values]


def _write_upwards(
    painter: QPainter,
    start: QPointF,
    length: float,
    text: str,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignHCenter,
) -> None:
    painter.save()
    painter.translate(start)
    painter.rotate(-90)
    write(painter, QRectF(0, 0, length, _LINE), text, align)
    painter.restore()
