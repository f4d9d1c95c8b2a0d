"""A wiring that is edited by clicking its graph or its matrix, or filled from a file or a preset."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QMenu, QSplitter, QWidget

from analysis.models.wiring import MAIN_LAYER, Edge, Link, Wiring
from rigapp.gui.figures.graph import GraphView, wiring_graph
from rigapp.gui.figures.matrix import MatrixView
from rigapp.gui.page import Shell
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import GAP, button, choice, column, label, row, set_tip
from rigapp.gui.widgets.wiring_file import choose_wiring
from rigapp.studies.presentation import Axis, Matrix


def _ring(nodes: range) -> list[Link]:
    return [(i, j) for i, j in zip(nodes, [*nodes[1:], *nodes[:1]], strict=True) if i != j]


def _two_layers(count: int) -> Wiring:
    """Two equal rings, with each circuit linked to its replica through the layer "inter"."""
    half = count // 2
    replicas = Wiring((k, k + half) for k in range(half))
    rings = _ring(range(half)) + _ring(range(half, 2 * half))
    return Wiring(rings, edges=(replace(edge, layer="inter") for edge in replicas.edges))


PRESETS: dict[str, Callable[[int], Wiring]] = {
    "Ring": lambda count: Wiring(_ring(range(count))),
    "Star": lambda count: Wiring((0, leaf) for leaf in range(1, count)),
    "Two layers": _two_layers,
    "Clear": lambda count: Wiring(),
}
_HINT = "Click a cell, a link or two circuits, to add that link or take it away."


class WiringEditor(QWidget):
    changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.wiring = Wiring()
        self._names: list[str] = []
        self.graph, self.matrix = GraphView(), MatrixView(colour_bar=False)
        self.graph.key = {"found": "in this layer", "intended": "in other layers"}
        self.graph.pair_clicked.connect(self.toggle)
        self.matrix.pair_clicked.connect(lambda target, source: self.toggle(source, target))
        self.layer = choice([MAIN_LAYER], "The layer whose links are edited")
        self.layer.currentIndexChanged.connect(self._draw)
        self.one_way = QCheckBox("One-way")
        set_tip(self.one_way, "The circuit clicked first, or the cell's column, drives the other")
        self.weight = QDoubleSpinBox(minimum=0.01, maximum=100, singleStep=0.1, value=1, prefix="× ")
        set_tip(self.weight, "The weight of the links that you click")
        self.menu = QMenu(self)
        self.menu.addAction(
            "Import…", lambda: choose_wiring(self, shell, self._names, lambda wiring, *_: self._edit(wiring))
        )
        self.menu.addAction("New layer…", self._add_layer)
        self.menu.addSeparator()
        for name, make in PRESETS.items():
            self.menu.addAction(name, partial(self._fill, make))
        fill = button("Links", "Import the wiring, clear it, or take a usual one")
        fill.setMenu(self.menu)
        tools = row(fill, label("Layer"), (self.layer, 1), self.one_way, self.weight)
        # Of many circuits, either picture needs all the room to be clicked.
        pictures = QSplitter(Qt.Orientation.Vertical, handleWidth=GAP)
        pictures.addWidget(self.graph)
        pictures.addWidget(self.matrix)
        self.setLayout(column(tools, (pictures, 1)))

    def show_wiring(self, names: list[str], wiring: Iterable[Link], layers: Iterable[str] = ()) -> None:
        self._names, self.wiring, chosen = names, Wiring(wiring), self.layer.currentText()
        with QSignalBlocker(self.layer):
            self.layer.clear()
            self.layer.addItems(list(dict.fromkeys([MAIN_LAYER, *self.wiring.layers, *layers])))
            self.layer.setCurrentText(chosen)
        self._draw()

    def toggle(self, source: int, target: int) -> None:
        layer = self.layer.currentText()
        arrows = {(source, target)} if self.one_way.isChecked() else {(source, target), (target, source)}
        there = {edge for edge in self.wiring.layer(layer).edges if (edge.source, edge.target) in arrows}
        wanted = {Edge(*arrow, self.weight.value(), layer) for arrow in arrows}
        self._edit(Wiring(edges=set(self.wiring.edges) - there | (set() if there == wanted else wanted)))

    def _fill(self, make: Callable[[int], Wiring]) -> None:
        self.layer.setCurrentText(MAIN_LAYER)
        self._edit(make(len(self._names)))

    def _edit(self, wiring: Wiring) -> None:
        self.show_wiring(self._names, wiring, [self.layer.currentText()])
        self.changed.emit()

    def _add_layer(self) -> None:
        if name := dialogs.text_given(self, "The name of the layer:"):
            self.layer.addItem(name)
            self.layer.setCurrentText(name)

    def _draw(self) -> None:
        layer = self.wiring.layer(self.layer.currentText())
        others = Wiring(edges=set(self.wiring.edges) - set(layer.edges))
        graph = wiring_graph(self._names, layer)
        behind = [replace(edge, role="intended") for edge in wiring_graph(self._names, others).edges]
        self.graph.show_item(
            replace(graph, title="Intended wiring", caption=_HINT, edges=[*behind, *graph.edges])
        )
        weights = layer.matrix(len(self._names))
        weight = Axis("Weight", limits=(0, max(1, weights.max())))
        self.matrix.show_item(
            Matrix(
                title="Click to link or unlink",
                caption=_HINT,
                nodes=self._names,
                values=weights,
                quantity=weight,
                directed=True,
            )
        )
