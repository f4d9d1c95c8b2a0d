"""A network on a circle, drawn over the intended wiring."""

import math
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from analysis.models.wiring import Link
from rigapp.gui import theme
from rigapp.gui.widgets.figure import Drawing, Table, write
from rigapp.studies.wording import counted

Triangle = tuple[int, int, int]

# Each kind differs in its dashes as well as its colour.
_PENS = {
    "intended": (theme.GREY, 1.0, Qt.PenStyle.SolidLine),
    "link": (theme.BLUE, 2.0, Qt.PenStyle.SolidLine),
    "as intended": (theme.BLUE, 2.0, Qt.PenStyle.SolidLine),
    "extra": (theme.ORANGE, 2.4, Qt.PenStyle.DotLine),
    "missing": (theme.VERMILION, 2.0, Qt.PenStyle.DashLine),
}
_TRIANGLE_KEY = QPen(theme.tint(theme.PURPLE, 0.5), 9, c=Qt.PenCapStyle.FlatCap)
_KEY_HEIGHT = 20
_REACH = 6
_LONGEST_NAME = 80


class NetworkView(Drawing):
    """A click on a link, or on two nodes in turn, names a pair (i < j)."""

    pair_clicked = Signal(int, int)

    def __init__(self, title: str, *, empty: str = "", tip: str = "") -> None:
        super().__init__(title, empty=empty, tip=tip)
        self.canvas.setStyleSheet("font-size: 11px")
        self.kinds: dict[Link, str] = {}
        """Every link that is drawn, as "link", "as intended", "extra", "missing" or "intended"."""
        self.triangles: list[Triangle] = []
        self._names: Sequence[str] = ()
        self._left_out: set[int] = set()
        self._key: list[str] = []
        self._caption = ""
        self._selected: tuple[int, ...] | None = None
        self._first_node: int | None = None

    def set_network(
        self,
        names: Sequence[str],
        links: Iterable[Link] | None,
        intended: Iterable[Link] | None = None,
        *,
        left_out: Iterable[int] = (),
        triangles: Iterable[Triangle] = (),
    ) -> None:
        """Where nothing is known of a link (`links` is None, or a node is left out), it is not missing."""
        if len(names) != len(self._names):
            self._first_node = self._selected = None
        self._names, self._left_out = names, set(left_out)
        self.triangles = sorted({(i, j, k) for i, j, k in map(sorted, triangles)})
        found, wanted = _ordered(links or ()), _ordered(intended or ())
        self.kinds = {
            link: "intended" if links is None or self._left_out.intersection(link) else "missing"
            for link in wanted
        }
        for link in found:
            self.kinds[link] = "link" if intended is None else "as intended" if link in wanted else "extra"
        if intended is None or links is None:
            self._key = ["link" if intended is None else "intended"]
        else:
            self._key = ["as intended", "missing", "extra"]
        self.show_message("")
        self.canvas.update()

    def set_caption(self, caption: str) -> None:
        """A warning that is drawn with the network, and so stays on an exported figure."""
        self._caption = caption
        self.canvas.update()

    def select(self, nodes: tuple[int, ...] | None) -> None:
        """Pick out a link or a triangle."""
        self._selected = nodes
        self.canvas.update()

    def places(self) -> list[QPointF]:
        """Where each node is on the canvas."""
        count = len(self._names)
        across, down = self._margins()
        height = self.canvas.height() - _KEY_HEIGHT * (1 + bool(self._caption))
        centre = QPointF(self.canvas.width() / 2, height / 2)
        radius = max(10.0, min(centre.x() - across, centre.y() - down))
        return [centre + _direction(k, count) * radius for k in range(count)]

    def numbers(self) -> Table:
        rows = [[self._names[i], self._names[j], "", kind] for (i, j), kind in sorted(self.kinds.items())]
        rows += [[*(self._names[k] for k in triangle), "three-body"] for triangle in self.triangles]
        return ["channel", "second channel", "third channel", "kind"], rows

    def tip_at(self, point: QPointF) -> str:
        if (node := self._node_at(point)) is not None:
            return self._names[node] + " (left out)" * (node in self._left_out)
        if link := self._link_at(point):
            return f"{self._names[link[0]]} – {self._names[link[1]]}: {self.kinds[link]}"
        return ""

    def click_at(self, point: QPointF) -> None:
        first, node = self._first_node, self._node_at(point)
        self._first_node = node if first is None else None
        self.canvas.update()
        if node is not None:
            if first is not None and first != node:
                self.pair_clicked.emit(min(first, node), max(first, node))
        elif link := self._link_at(point):
            self.pair_clicked.emit(*link)

    def draw(self, painter: QPainter) -> None:
        places = self.places()
        # Many triangles lie one over another, so each is made the fainter.
        opacity = min(0.3, 2.5 / max(len(self.triangles), 1))
        painter.setPen(QPen(theme.tint(theme.PURPLE, min(0.9, 0.2 + 6 * opacity)), 1))
        painter.setBrush(theme.tint(theme.PURPLE, opacity) if opacity > 0.02 else Qt.BrushStyle.NoBrush)
        for triangle in self.triangles:
            painter.drawPolygon(QPolygonF([places[k] for k in triangle]))
        if self._selected and max(self._selected) < len(places):
            painter.setPen(QPen(theme.tint(theme.colours().text, 0.3), 9, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolygon(QPolygonF([places[k] for k in self._selected]))
        crowded = len(self.kinds) > 100
        for kind in _PENS:
            painter.setPen(QPen(QColor(_PENS[kind][0]), 0, _PENS[kind][2]) if crowded else _pen(kind))
            lines = [QLineF(places[i], places[j]) for (i, j), each in self.kinds.items() if each == kind]
            if lines:
                painter.drawLines(lines)
        self._draw_nodes(painter, places)
        self._draw_key(painter)
        box = QRectF(0, self.canvas.height() - 2 * _KEY_HEIGHT, self.canvas.width(), _KEY_HEIGHT)
        write(painter, box, self._caption, colour=theme.colours().warning)

    def _name_width(self) -> int:
        return min(
            _LONGEST_NAME, max(map(self.canvas.fontMetrics().horizontalAdvance, self._names), default=0)
        )

    def _node_radius(self) -> float:
        """Large enough to hold the name where there is room, and otherwise a dot with the name beside it."""
        room = 1.2 * (min(self.canvas.width(), self.canvas.height()) - 50) / max(1, len(self._names))
        holding = max(10.0, self._name_width() / 2 + 2)
        return holding if holding <= min(room, 20) else max(1.5, min(room, 5.0))

    def _margins(self) -> tuple[float, float]:
        radius = self._node_radius()
        return (radius + 3, radius + 3) if radius > 5 else (self._name_width() + 14, 24)

    def _draw_nodes(self, painter: QPainter, places: list[QPointF]) -> None:
        colours, radius, width = theme.colours(), self._node_radius(), self._name_width() + 2
        written: list[QRectF] = []
        for k, (name, place) in enumerate(zip(self._names, places, strict=True)):
            absent, chosen = k in self._left_out, k == self._first_node
            outline = Qt.PenStyle.DotLine if absent else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(colours.accent if chosen else colours.muted), 1 + 2 * chosen, outline))
            painter.setBrush(QColor(colours.surface if absent else colours.highlight))
            painter.drawEllipse(place, radius, radius)
            box = QRectF(0, 0, width, 16)
            outwards = _direction(k, len(places))
            beside = QPointF(outwards.x() * (width / 2 + 9), outwards.y() * 15)
            box.moveCenter(place if radius > 5 else place + beside)
            if radius > 5 or not any(map(box.intersects, written[:1] + written[-1:])):
                written.append(box)
                write(painter, box, name, colour=theme.GREY if absent else colours.text)

    def _draw_key(self, painter: QPainter) -> None:
        kinds = list(self.kinds.values())
        texts = {kind: f"{kinds.count(kind)} {kind}" for kind in self._key}
        if "link" in texts:
            texts["link"] = counted(len(kinds), "link")
        if self.triangles:
            texts["triangle"] = counted(len(self.triangles), "triangle")
        widths = [painter.fontMetrics().horizontalAdvance(text) + 32 for text in texts.values()]
        x, y = max(0.0, (self.canvas.width() - sum(widths)) / 2), self.canvas.height() - _KEY_HEIGHT / 2
        for (kind, text), width in zip(texts.items(), widths, strict=True):
            painter.setPen(_pen(kind) if kind in _PENS else _TRIANGLE_KEY)
            painter.drawLine(QLineF(x + 2, y, x + 18, y))
            write(painter, QRectF(x + 24, y - 8, width, 16), text, Qt.AlignmentFlag.AlignLeft)
            x += width

    def _node_at(self, point: QPointF) -> int | None:
        distances = [QLineF(point, place).length() for place in self.places()]
        near = distances and min(distances) <= self._node_radius() + 3
        return distances.index(min(distances)) if near else None

    def _link_at(self, point: QPointF) -> Link | None:
        places = self.places()
        distances = {(i, j): _distance(point, places[i], places[j]) for i, j in self.kinds}
        nearest = min(distances, key=distances.__getitem__, default=None)
        return nearest if nearest and distances[nearest] <= _REACH else None


def _ordered(links: Iterable[Link]) -> set[Link]:
    return {(i, j) if i < j else (j, i) for i, j in links if i != j}


def _pen(kind: str) -> QPen:
    colour, width, dashes = _PENS[kind]
    return QPen(QColor(colour), width, dashes)


def _direction(k: int, count: int) -> QPointF:
    """Clockwise from the top."""
    return QPointF(math.sin(math.tau * k / count), -math.cos(math.tau * k / count))


def _distance(point: QPointF, start: QPointF, end: QPointF) -> float:
    along = end - start
    fraction = QPointF.dotProduct(point - start, along) / QPointF.dotProduct(along, along)
    return QLineF(point, start + along * min(1.0, max(0.0, fraction))).length()
