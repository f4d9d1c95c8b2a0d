"""Rows of figures, whose borders can be dragged, and any of which can be given all the room."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSplitter, QWidget

from rigapp.gui.widgets.controls import GAP, button
from rigapp.gui.widgets.figure import Figure


class Panes(QSplitter):
    def __init__(
        self, *rows: Sequence[QWidget], heights: Sequence[int] = (), widths: Sequence[int] = ()
    ) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._lines = [_filled(QSplitter(), each, widths) for each in rows]
        _filled(self, self._lines, heights)
        self._parts = [part for each in rows for part in each]
        self._toggles: list[QPushButton] = []
        for part in self._parts:
            if isinstance(part, Figure):
                toggle = button("⤢", "Give this figure all the room, or go back", role="quiet")
                toggle.setCheckable(True)
                toggle.toggled.connect(partial(self._enlarge, part))
                part.tools.addWidget(toggle)
                self._toggles.append(toggle)

    def show_row(self, position: int, visible: bool) -> None:
        line = self._lines[position]
        for toggle in self._toggles:
            if not visible and line.isAncestorOf(toggle):
                toggle.setChecked(False)
        line.setVisible(visible)

    def _enlarge(self, figure: QWidget, alone: bool) -> None:
        for part in self._parts:
            part.setVisible(part is figure or not alone)


def _filled(splitter: QSplitter, parts: Sequence[QWidget], shares: Sequence[int]) -> QSplitter:
    splitter.setHandleWidth(GAP)
    for part in parts:
        splitter.addWidget(part)
    splitter.setSizes([1000 * share for share in shares or [1] * len(parts)])
    return splitter
