"""The curves of a plot, the scales that place them, and their legend."""

import html
from functools import cache

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import renderSymbol
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from analysis.signals.sampling import Array
from rigapp.gui import theme
from rigapp.studies.presentation import Axis, Colour, Curve, Line, Marker, Plot, Values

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
_MOST_FINE_POINTS, _MOST_FINE_CURVES = 600, 100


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


class Curves(pg.GraphicsObject):
    """All the curves of a plot. With an item of pyqtgraph's for each, a hundred would stall the window."""

    def __init__(self) -> None:
        super().__init__()
        self._curves: list[_Placed] = []
        self._in_view = QRectF()

    def show_plot(self, plot: Plot, x: Scale, y: Scale) -> None:
        self._curves = [_Placed(curve, colour, x, y) for curve, colour in plot.coloured()]
        self.update()

    def viewRangeChanged(self, *_: object) -> None:
        self.prepareGeometryChange()
        if isinstance(box := self.getViewBox(), pg.ViewBox):
            self._in_view = box.viewRect()

    def boundingRect(self) -> QRectF:
        """All that is in view, since searching the data for its bounds takes as long as drawing it."""
        return self._in_view

    def paint(self, painter: QPainter, *_: object) -> None:
        # Points and names would be stretched by the plot's own transform.
        to_pixels = painter.transform()
        painter.resetTransform()
        for curve in self._curves:
            curve.paint(painter, to_pixels, among_many=len(self._curves) > _MOST_FINE_CURVES)


class _Placed:
    """One curve along the scales of its plot. NaN lifts the pen."""

    def __init__(self, curve: Curve, colour: Colour, x_scale: Scale, y_scale: Scale) -> None:
        self._curve, self._colour = curve, colour
        self._x, self._y = x, y = x_scale.place(curve.x), y_scale.place(curve.y)
        self._line = _path(x, y) if curve.line else None
        self._errors = None
        if curve.low is not None and curve.high is not None:
            ends = np.array([x, y_scale.place(curve.low), y_scale.place(curve.high)])
            x, low, high = ends[:, np.isfinite(ends).all(axis=0)]
            if curve.band:
                self._errors = _path(np.r_[x, x[::-1]], np.r_[low, high[::-1]])
            else:
                self._errors = pg.arrayToQPath(x.repeat(2), np.column_stack([low, high]).ravel(), "pairs")

    def paint(self, painter: QPainter, to_pixels: QTransform, *, among_many: bool) -> None:
        curve, shade = self._curve, theme.colour(self._colour)
        crowded = among_many or len(curve.x) > _MOST_FINE_POINTS
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        if self._errors is not None and curve.band:
            painter.fillPath(to_pixels.map(self._errors), theme.tint(shade, 0.22))
        elif self._errors is not None:
            painter.strokePath(to_pixels.map(self._errors), _pen(shade))
        if self._line is not None:
            thin = curve.weight < 1 or (crowded and curve.weight == 1)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, not thin)
            pen = _pen(shade, 1 if thin else 1.6 * curve.weight, curve.line)
            painter.strokePath(to_pixels.map(self._line), pen)
        if curve.marker and (known := np.isfinite(self._x + self._y)).any():
            points = to_pixels.map(_polygon(self._x[known], self._y[known]))
            if crowded:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                painter.setPen(_pen(shade, max(1.5, 4 * curve.weight)))
                painter.drawPoints(points)
            else:
                sign = _sign(
                    curve.marker, shade, max(3, 7 * curve.weight), painter.device().devicePixelRatio()
                )
                points.translate(-QRectF(QPointF(), sign.deviceIndependentSize()).center())
                for corner in points.toList():
                    painter.drawImage(corner, sign)
        for name, x, y in zip(curve.names, self._x, self._y, strict=False):
            box = QRectF(painter.fontMetrics().boundingRect(name))
            box.moveCenter(to_pixels.map(QPointF(x, y)))
            if curve.marker:
                box.translate(box.width() / 2 + 4, -box.height() / 2 - 3)
            painter.setPen(_pen(theme.colours().muted))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, name)


def legend(plot: Plot) -> dict[str, str]:
    """The markup of each entry. Labels such as "run, method" are split where colour tells the first part."""
    named = {curve.label: (curve, colour) for curve, colour in plot.coloured() if curve.label}
    colours = {(label.partition(", ")[0], colour): None for label, (_, colour) in named.items()}
    kinds = {label.partition(", ")[2]: curve for label, (curve, _) in named.items()}
    heads = {head for head, _ in colours}
    if 1 < len(heads) == len(colours) < len(named):
        signs = {kind: _entry(_character(curve), kind, "ink") for kind, curve in kinds.items() if kind}
        return signs | {head: _entry("▇", head, colour) for head, colour in colours}
    return {label: _entry(_character(curve), label, colour) for label, (curve, colour) in named.items()}


def _character(curve: Curve) -> str:
    return _MARKERS[curve.marker][1] if curve.marker else _LINE_SIGNS[curve.line] if curve.line else "▇"


def _entry(sign: str, label: str, colour: Colour) -> str:
    words = html.escape(label).replace(" ", "&nbsp;")
    return f'<span style="color: {theme.colour(colour)}">{sign}</span>&nbsp;{words}'


@cache
def _pen(shade: str, width: float = 1, line: Line = "solid") -> QPen:
    pen: QPen = pg.mkPen(shade, width=width, style=theme.DASHES[line])
    return pen


@cache
def _sign(marker: Marker, shade: str, size: float, density: float) -> QImage:
    pen, brush = (_pen(shade, 1.5), None) if marker == "ring" else (pg.mkPen(None), shade)
    image: QImage = renderSymbol(_MARKERS[marker][0], size, pen, pg.mkBrush(brush), dpr=density)
    return image


def _path(x: Array, y: Array) -> QPainterPath:
    path = QPainterPath()
    if len(x) and np.isfinite(x @ y):
        path.addPolygon(_polygon(x, y))
    else:
        path = pg.arrayToQPath(x, y, connect="finite")
    return path


def _polygon(x: Array, y: Array) -> QPolygonF:
    """Of one point or more: pyqtgraph cannot make an empty one, and PySide maps that to another type."""
    polygon: QPolygonF = pg.functions.arrayToQPolygonF(x, y)
    return polygon
