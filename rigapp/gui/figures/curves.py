"""One curve of a plot as pyqtgraph's items, which take new data without being made again."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from analysis.signals.sampling import Array
from rigapp.gui import theme
from rigapp.studies.presentation import Axis, Colour, Curve, Line, Marker, Values

# pyqtgraph's symbol, and the character that stands for it in the legend.
_MARKERS: dict[Marker, tuple[str, str]] = {
    "circle": ("o", "●"),
    "ring": ("o", "○"),
    "square": ("s", "■"),
    "diamond": ("d", "◆"),
    "plus": ("+", "✚"),
    "up": ("t1", "▲"),
    "down": ("t", "▼"),
    "left": ("t3", "◄"),
    "right": ("t2", "►"),
}
_LINE_SIGNS: dict[Line, str] = {"solid": "━", "dashed": "╍╍", "dotted": "···"}
# Beyond this, only a line one pixel wide and points with no shape are drawn within a frame.
_MOST_FINE_POINTS = 600


class Scale:
    """Where values lie along an axis. A log axis is linear below the least positive value, to show 0."""

    def __init__(self, axis: Axis, values: list[Values]) -> None:
        self._axis, self._values = axis, values
        positive = [
            kept for each in values if axis.log and len(kept := np.extract(np.greater(each, 0), each))
        ]
        self._floor = float(min(each.min() for each in positive)) if positive else None

    def place(self, values: "Values | float") -> Array:
        numbers = np.asarray(values, float)
        if self._floor is None:
            return numbers
        below = np.clip(numbers / self._floor, -1, 1) - 1
        return np.asarray(np.log10(np.maximum(numbers, self._floor)) + below / 2)

    def value(self, place: float) -> float:
        if self._floor is None:
            return place
        decades = place - np.log10(self._floor)
        return float(self._floor * (10**decades if decades > 0 else 1 + 2 * decades))

    def span(self) -> tuple[float, float]:
        """The axis's limits, with the reach of the values where it has none."""
        low, high = (None if end is None else float(self.place(end)) for end in self._axis.limits)
        if low is None or high is None:
            places = self.place(np.concatenate([[], *self._values]))
            places = places[np.isfinite(places)] if np.isfinite(places).any() else np.zeros(1)
            low, high = places.min() if low is None else low, places.max() if high is None else high
        room = 0 if high > low else abs(low) / 10 or 1
        return low - room, high + room

    def ticks(self) -> list[tuple[float, str]] | None:
        """None leaves them to pyqtgraph."""
        if self._floor is None:
            return None if self._axis.ticks is None else list(self._axis.ticks.items())
        first, last = int(np.floor(np.log10(self._floor))), int(np.ceil(self.span()[1]))
        decades = range(first, last + 1, 1 + (last - first) // 8)
        values = [
            step * 10.0**decade for decade in decades for step in ((1, 3) if last - first < 5 else (1,))
        ]
        return [(float(self.place(v)), f"{v:g}") for v in (0, *values) if not 0 < v < self._floor]


class _Line(pg.GraphicsObject):
    """Takes half the time of pyqtgraph's PlotCurveItem for each frame. NaN lifts the pen."""

    def __init__(self, pen: QPen, *, smooth: bool = False) -> None:
        super().__init__()
        self._pen, self._smooth = pen, smooth
        self._path, self._in_view = QPainterPath(), QRectF()

    def setData(self, x: Array, y: Array) -> None:
        self._path = QPainterPath()
        if np.isfinite(x @ y):
            self._path.addPolygon(_polygon(x, y))
        else:
            self._path = pg.arrayToQPath(x, y, connect="finite")
        self.update()

    def viewRangeChanged(self, *_: object) -> None:
        self.prepareGeometryChange()
        if isinstance(box := self.getViewBox(), pg.ViewBox):
            self._in_view = box.viewRect()

    def boundingRect(self) -> QRectF:
        """All that is in view, since searching the data for its bounds takes as long as drawing it."""
        return self._in_view

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, self._smooth)
        painter.strokePath(self._path, self._pen)


class _Cloud(_Line):
    _points = QPolygonF()

    def setData(self, x: Array, y: Array) -> None:
        self._points = _polygon(x, y)
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        # Qt draws a point as a short line, which the plot's own transform would stretch.
        points = painter.transform().map(self._points)
        painter.resetTransform()
        painter.setPen(self._pen)
        painter.drawPoints(points)


def look_of(curve: Curve, colour: Colour) -> tuple[object, ...]:
    """What a `DrawnCurve` is made for. Curves that agree in it differ only in their data."""
    bars = curve.low is not None and curve.high is not None
    style = curve.line, curve.marker, curve.weight, curve.band, tuple(curve.names)
    return theme.colour(colour), curve.label, *style, bars, len(curve.x) > _MOST_FINE_POINTS


def legend_entry(curve: Curve, colour: Colour) -> str:
    sign = _MARKERS[curve.marker][1] if curve.marker else _LINE_SIGNS[curve.line] if curve.line else "▇"
    words = html.escape(curve.label).replace(" ", "&nbsp;")
    return f'<span style="color: {theme.colour(colour)}">{sign}</span>&nbsp;{words}'


class DrawnCurve:
    def __init__(self, curve: Curve, colour: Colour) -> None:
        shade, crowded = theme.colour(colour), len(curve.x) > _MOST_FINE_POINTS
        self._band: QGraphicsPolygonItem | None = None
        self._bars: _Line | None = None
        self._line: _Line | None = None
        self._points: _Cloud | pg.ScatterPlotItem | None = None
        if curve.low is not None and curve.high is not None:
            if curve.band:
                self._band = QGraphicsPolygonItem()
                self._band.setPen(Qt.PenStyle.NoPen)
                self._band.setBrush(theme.tint(shade, 0.22))
            else:
                self._bars = _Line(pg.mkPen(shade))
        if curve.line:
            thin = curve.weight < 1 or (crowded and curve.weight == 1)
            line = pg.mkPen(shade, width=1 if thin else 1.6 * curve.weight, style=theme.DASHES[curve.line])
            self._line = _Line(line, smooth=not thin)
        if curve.marker and crowded:
            self._points = _Cloud(pg.mkPen(shade, width=max(1.5, 4 * curve.weight)))
        elif curve.marker:
            ring = curve.marker == "ring"
            self._points = pg.ScatterPlotItem(
                symbol=_MARKERS[curve.marker][0],
                size=max(3, 7 * curve.weight),
                pen=pg.mkPen(shade, width=1.5) if ring else QPen(Qt.PenStyle.NoPen),
                brush=None if ring else shade,
            )
        anchor = (0, 1) if curve.marker else (0.5, 0.5)
        self._names = [pg.TextItem(name, theme.colours().muted, anchor=anchor) for name in curve.names]
        parts = self._band, self._bars, self._line, self._points, *self._names
        self.items: list[Any] = [part for part in parts if part is not None]

    def set_data(self, curve: Curve, x_scale: Scale, y_scale: Scale) -> None:
        x, y = x_scale.place(curve.x), y_scale.place(curve.y)
        if self._line is not None:
            self._line.setData(x, y)
        if self._points is not None:
            known = np.isfinite(x + y)
            self._points.setData(x[known], y[known])
        for name, *place in zip(self._names, x, y, strict=False):
            name.setPos(*place)
        if curve.low is not None and curve.high is not None:
            ends = np.array([x, y_scale.place(curve.low), y_scale.place(curve.high)])
            x, low, high = ends[:, np.isfinite(ends).all(axis=0)]
            if self._band is not None:
                self._band.setPolygon(_polygon(np.r_[x, x[::-1]], np.r_[low, high[::-1]]))
            elif self._bars is not None:
                self._bars.setData(np.repeat(x, 3), np.column_stack([low, high, np.nan * x]).ravel())


def _polygon(x: Array, y: Array) -> QPolygonF:
    polygon: QPolygonF = pg.functions.arrayToQPolygonF(x, y)
    return polygon
