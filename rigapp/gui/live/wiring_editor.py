"""A wiring that is edited by clicking its graph or its matrix."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.models.wiring import Link
from rigapp.gui.widgets.controls import column
from rigapp.gui.widgets.matrix import MatrixView
from rigapp.gui.widgets.network import NetworkView


class WiringEditor(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.links: set[Link] = set()
        self._names: list[str] = []
        self.graph = NetworkView(
            "Intended wiring", tip="Click two circuits to link them, or a link to remove it."
        )
        self.matrix = MatrixView("Click a cell, a link or two circuits", colour_bar=False)
        for view in (self.graph, self.matrix):
            view.pair_clicked.connect(self.toggle)
        self.setLayout(column((self.graph, 1), (self.matrix, 1)))

    def show_wiring(self, names: list[str], links: Iterable[Link]) -> None:
        self._names, self.links = names, {link for link in links if max(link) < len(names)}
        linked = np.zeros((len(names), len(names)))
        for i, j in self.links:
            linked[i, j] = linked[j, i] = 1
        self.graph.set_network(names, self.links)
        self.matrix.set_matrix(linked, names, "Linked", limits=(0, 1))

    def toggle(self, i: int, j: int) -> None:
        self.show_wiring(self._names, self.links ^ {(min(i, j), max(i, j))})
        self.changed.emit()
