"""A network with its arrows and hyperedges, on a circle or laid out by its structure."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from analysis.models.wiring import Link, Wiring
from rigapp.gui import theme
from rigapp.gui.figures.card import Drawing, write
from rigapp.gui.widgets.controls import button
from rigapp.studies.presentation import ROLES, Edge, Graph, Role
from rigapp.studies.wording import counted

_KEY_HEIGHT = 20
_REACH = 6
_LONGEST_NAME = 80
_MOST_WIDE_LINES = 100
_ARROW_LENGTH, _ARROW_ANGLE = 10, 22
# The layout's time grows with the square of the nodes, and these take a tenth of a second.
_MOST_LAID_OUT = 128


class GraphView(Drawing[Graph]):
    """A click on a link, or on two nodes in turn, names a pair: its source, or the first clicked, first."""

    pair_clicked = Signal(int, int)

    def __init__(self, title: str = "", empty: str = "") -> None:
        super().__init__(title, empty)
        self.canvas.setStyleSheet("font-size: 11px")
        self.structure = button(
            "Structure", "Put linked nodes close together, or on a circle", self._turn, "quiet"
        )
        self.structure.setCheckable(True)
        self.tools.addWidget(self.structure)
        self.key: dict[Role, str] = {}
        """Other words for a role than its own name."""
        self._graph = self._laid_out = Graph(nodes=(), edges=())
        self._places = np.zeros((0, 2))
        self._selected: tuple[int, ...] | None = None
        self._first_node: int | None = None

    @property
    def roles(self) -> dict[tuple[int, ...], Role]:
        """Of every edge that is drawn, by its nodes in rising order."""
        return {tuple(sorted(edge.nodes)): edge.role for edge in self.item.edges} if self.item else {}

    def draw(self, item: Graph, before: Graph | None) -> None:
        if len(item.nodes) != len(self._graph.nodes):
            self._first_node = self._selected = None
        self.structure.setEnabled(len(item.nodes) <= _MOST_LAID_OUT)
        self.structure.setChecked(self.structure.isChecked() and len(item.nodes) <= _MOST_LAID_OUT)
        self.item = self._graph = replace(item, layout="spring" if self.structure.isChecked() else "circle")
        # Links that come and go over a known wiring must not shake the nodes about.
        firm = {tuple(sorted(edge.nodes)) for edge in item.edges if edge.role not in ("extra", "open")}
        skeleton = Graph(nodes=item.nodes, edges=list(map(Edge, sorted(firm))), layout=self._graph.layout)
        if skeleton != self._laid_out:
            self._laid_out, self._places = skeleton, skeleton.places()
        self.canvas.update()

    def select(self, nodes: tuple[int, ...] | None) -> None:
        """Pick out a link or a triangle."""
        self._selected = nodes
        self.canvas.update()

    def places(self) -> list[QPointF]:
        """Where each node is on the canvas."""
        radius = self._node_radius()
        margins = (radius + 3, radius + 3) if radius > 5 else (self._name_width() + 14, 24)
        centre = np.array([self.canvas.width(), self.canvas.height() - _KEY_HEIGHT]) / 2
        reach, places = np.maximum(10.0, centre - margins), self._places
        if self._graph.layout == "circle":
            reach[:] = reach.min()
        else:
            places = 2 * (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 0.5) - 1
        return [QPointF(*place) for place in (centre + places * reach * (1, -1)).tolist()]

    def tip_at(self, point: QPointF) -> str:
        names = self._graph.nodes
        if (node := self._node_at(point)) is not None:
            return names[node] + " (left out)" * (node in self._graph.left_out)
        if edge := self._link_at(point):
            pair = (" → " if edge.directed else " – ").join(names[k] for k in edge.nodes)
            return f"{pair}: {self.key.get(edge.role, edge.role)}" + (
                "" if edge.weight is None else f", {edge.weight:.4g}"
            )
        return ""

    def click_at(self, point: QPointF) -> None:
        first, node = self._first_node, self._node_at(point)
        self._first_node = node if first is None else None
        self.canvas.update()
        if node is not None:
            if first is not None and first != node:
                self.pair_clicked.emit(first, node)
        elif edge := self._link_at(point):
            self.pair_clicked.emit(*edge.nodes)

    def paint(self, painter: QPainter, item: Graph) -> None:
        places = self.places()
        links = [edge for edge in item.edges if len(edge.nodes) == 2]
        triangles = {nodes: role for nodes, role in self.roles.items() if len(nodes) > 2}
        # Many triangles lie one over another, so each is made the fainter.
        opacity = min(0.3, 2.5 / max(len(triangles), 1))
        for triangle, role in triangles.items():
            shade = theme.colour(ROLES[role][0])
            painter.setPen(QPen(theme.tint(shade, min(0.5, 0.2 + 6 * opacity)), 1))
            painter.setBrush(theme.tint(shade, opacity) if opacity > 0.02 else Qt.BrushStyle.NoBrush)
            painter.drawPolygon(QPolygonF([places[k] for k in triangle]))
        if self._selected and max(self._selected) < len(places):
            painter.setPen(QPen(theme.tint(theme.colours().text, 0.3), 9, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolygon(QPolygonF([places[k] for k in self._selected]))
        self._paint_links(painter, links, places)
        self._paint_nodes(painter, places)
        self._paint_key(painter, links, len(triangles))

    def _turn(self) -> None:
        if self.item:
            self.draw(self.item, None)

    def _name_width(self) -> int:
        widths = map(self.canvas.fontMetrics().horizontalAdvance, self._graph.nodes)
        return min(_LONGEST_NAME, max(widths, default=0))

    def _node_radius(self) -> float:
        """Large enough to hold the name where there is room, and otherwise a dot with the name beside it."""
        room = 1.2 * (min(self.canvas.width(), self.canvas.height()) - 50) / max(1, len(self._places))
        holding = max(10.0, self._name_width() / 2 + 2)
        return holding if holding <= min(room, 20) else max(1.5, min(room, 5.0))

    def _paint_links(self, painter: QPainter, links: list[Edge], places: list[QPointF]) -> None:
        heaviest, radius = max((abs(edge.weight or 0) for edge in links), default=0), self._node_radius()
        crowded = len(links) > _MOST_WIDE_LINES
        for role in reversed(ROLES):
            pen = _pen(role)
            painter.setBrush(pen.color())
            for edge in (edge for edge in links if edge.role == role):
                share = abs(edge.weight) / heaviest if edge.weight and heaviest else 1
                pen.setWidthF(0 if crowded else _pen(role).widthF() * max(0.35, share))
                painter.setPen(pen)
                painter.drawLine(line := QLineF(*(places[k] for k in edge.nodes)))
                if edge.directed and line.length() > radius:
                    tip = line.pointAt(1 - radius / line.length())
                    barbs = (
                        QLineF.fromPolar(
                            _ARROW_LENGTH / (1 + crowded), line.angle() + 180 + side * _ARROW_ANGLE
                        )
                        for side in (-1, 1)
                    )
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.drawPolygon(QPolygonF([tip, *(tip + barb.p2() for barb in barbs)]))

    def _paint_nodes(self, painter: QPainter, places: list[QPointF]) -> None:
        colours, radius, width = theme.colours(), self._node_radius(), self._name_width() + 2
        written: list[QRectF] = []
        for k, (name, place) in enumerate(zip(self._graph.nodes, places, strict=True)):
            absent, chosen = k in self._graph.left_out, k == self._first_node
            outline = Qt.PenStyle.DotLine if absent else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(colours.accent if chosen else colours.muted), 1 + 2 * chosen, outline))
            painter.setBrush(QColor(colours.surface if absent else colours.highlight))
            painter.drawEllipse(place, radius, radius)
            box, outwards = QRectF(0, 0, width, 16), math.atan2(*self._places[k])
            beside = QPointF(math.sin(outwards) * (width / 2 + 9), -math.cos(outwards) * 15)
            box.moveCenter(place if radius > 5 else place + beside)
            if self._graph.named and (radius > 5 or not any(map(box.intersects, written))):
                written.append(box)
                write(painter, box, name, colour=theme.colour("grey") if absent else colours.text)

    def _paint_key(self, painter: QPainter, links: list[Edge], triangles: int) -> None:
        counts = Counter({frozenset(edge.nodes): edge.role for edge in links}.values())
        pens = {f"{counts[role]} {self.key.get(role, role)}": _pen(role) for role in ROLES if counts[role]}
        if counts.keys() <= {"found"}:
            pens = {counted(counts["found"], "link"): _pen("found")}
        if triangles:
            shade = theme.tint(theme.colour(ROLES["found"][0]), 0.4)
            pens[counted(triangles, "triangle")] = QPen(shade, 9, c=Qt.PenCapStyle.FlatCap)
        widths = [painter.fontMetrics().horizontalAdvance(text) + 32 for text in pens]
        x, y = max(0.0, (self.canvas.width() - sum(widths)) / 2), self.canvas.height() - _KEY_HEIGHT / 2
        for (text, pen), width in zip(pens.items(), widths, strict=True):
            painter.setPen(pen)
            painter.drawLine(QLineF(x + 2, y, x + 18, y))
            write(painter, QRectF(x + 24, y - 8, width, 16), text, Qt.AlignmentFlag.AlignLeft)
            x += width

    def _node_at(self, point: QPointF) -> int | None:
        distances = [QLineF(point, place).length() for place in self.places()]
        near = distances and min(distances) <= self._node_radius() + 3
        return distances.index(min(distances)) if near else None

    def _link_at(self, point: QPointF) -> Edge | None:
        places, links = self.places(), (edge for edge in self._graph.edges if len(edge.nodes) == 2)
        distances = {edge: _distance(point, places[edge.nodes[0]], places[edge.nodes[1]]) for edge in links}
        nearest = min(distances, key=distances.__getitem__, default=None)
        return nearest if nearest and distances[nearest] <= _REACH else None


def wiring_graph(nodes: Sequence[str], links: Sequence[Link]) -> Graph:
    """An intended wiring, with an arrow for each one-way link, and lines as wide as their weights."""
    wiring = Wiring(links)
    arrows, weights = set(wiring.one_way), wiring.matrix(len(nodes))
    edges = [
        Edge(way, directed=way in arrows, weight=max(weights[i, j], weights[j, i]))
        for i, j in wiring
        for way in [(j, i) if (j, i) in arrows else (i, j)]
    ]
    return Graph(nodes=nodes, edges=edges)


def _pen(role: Role) -> QPen:
    colour, line = ROLES[role]
    return QPen(
        QColor(theme.colour(colour)), 1.2 if role in ("open", "intended") else 2.2, theme.DASHES[line]
    )


def _distance(point: QPointF, start: QPointF, end: QPointF) -> float:
    along = end - start
    fraction = QPointF.dotProduct(point - start, along) / (QPointF.dotProduct(along, along) or 1)
    return QLineF(point, start + along * min(1.0, max(0.0, fraction))).length()
