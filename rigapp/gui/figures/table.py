"""Rows of plain values that can be sorted, and that stay quick however many there are."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtWidgets import QAbstractItemView, QTableView

from rigapp.gui.figures.card import Card
from rigapp.gui.widgets.controls import as_tip
from rigapp.studies.presentation import Table
from rigapp.studies.wording import number

Index = QModelIndex | QPersistentModelIndex
Formats = Mapping[str, Callable[[Any], str]]
Rows = Sequence[Sequence[Any]]

_TOP = QModelIndex()
_WIDEST_COLUMN = 240
_ROWS_MEASURED = 30


class _Model(QAbstractTableModel):
    def __init__(self, header: Sequence[str], formats: Formats) -> None:
        super().__init__()
        self.header, self._formats = header, formats
        self.rows: Rows = []
        self.order: list[int] = []

    def text(self, place: int, column: int) -> str:
        value = self.rows[self.order[place]][column]
        return "" if value is None else self._formats.get(self.header[column], number)(value)

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.header)

    def data(self, index: Index, role: int = 0) -> str | None:
        if role == _TEXT:
            return self.text(index.row(), index.column())
        return as_tip(self.text(index.row(), index.column())) if role == _TIP else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        return self.header[section] if role == _TEXT and orientation == Qt.Orientation.Horizontal else None


_TEXT, _TIP = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.ToolTipRole)


class RowTable(QTableView):
    """Rows are known by their position in the list given, whatever the order on the screen.

    `formats` says how to write the values of a column, by its heading. None leaves a cell empty.
    """

    row_selected = Signal(int)
    row_activated = Signal(int)

    def __init__(self, header: Sequence[str], formats: Formats | None = None) -> None:
        super().__init__()
        self._model = _Model(header, formats or {})
        self.setModel(self._model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(24)
        headings = self.horizontalHeader()
        headings.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        headings.setStretchLastSection(True)
        headings.setHighlightSections(False)
        headings.setSortIndicatorShown(True)
        headings.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        headings.sortIndicatorChanged.connect(self._sort_again)
        self.selectionModel().currentRowChanged.connect(self._tell_selected)
        self.activated.connect(self._tell_activated)

    @property
    def rows(self) -> Rows:
        """In the order on the screen."""
        return [self._model.rows[position] for position in self._model.order]

    @property
    def selected(self) -> int | None:
        index = self.currentIndex()
        return self._model.order[index.row()] if index.isValid() else None

    @property
    def all_selected(self) -> list[int]:
        return [self._model.order[index.row()] for index in self.selectionModel().selectedRows()]

    def set_rows(self, rows: Rows, selected: int | None = None) -> None:
        headings, model = self.horizontalHeader(), self._model
        column, order = headings.sortIndicatorSection(), list(range(len(rows)))
        if column >= 0:
            falling = headings.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            known = [k for k in order if rows[k][column] is not None]
            known.sort(key=lambda k: (isinstance(rows[k][column], str), rows[k][column]), reverse=falling)
            order = known + [k for k in order if rows[k][column] is None]
        model.beginResetModel()
        model.rows, model.order = rows, order
        model.endResetModel()
        if selected is not None:
            self.select(selected)

    def select(self, position: int) -> None:
        """Unlike `selectRow`, this does not heed the Ctrl and Shift that the user may be holding."""
        flag = QItemSelectionModel.SelectionFlag
        index = self._model.index(self._model.order.index(position), 0)
        self.selectionModel().setCurrentIndex(index, flag.ClearAndSelect | flag.Rows)

    def set_header(self, header: Sequence[str]) -> None:
        if header != self._model.header:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            self._model.header = header
            self.set_rows([])

    def fit_columns(self) -> None:
        """Measure a few rows here, since Qt's own way asks Python seven questions for each cell."""
        model, width_of = self._model, self.fontMetrics().horizontalAdvance
        self.horizontalHeader().setStretchLastSection(False)
        places = range(0, len(model.order), 1 + len(model.order) // _ROWS_MEASURED)
        for column, heading in enumerate(model.header):
            widest = max([width_of(heading) + 6, *(width_of(model.text(k, column)) for k in places)])
            self.setColumnWidth(column, min(widest + 16, _WIDEST_COLUMN))
        self.horizontalHeader().setStretchLastSection(True)

    def _sort_again(self) -> None:
        self.set_rows(self._model.rows, self.selected)

    def _tell_selected(self, index: QModelIndex) -> None:
        if index.isValid():
            self.row_selected.emit(self._model.order[index.row()])

    def _tell_activated(self, index: QModelIndex) -> None:
        self.row_activated.emit(self._model.order[index.row()])


class TableView(Card[Table]):
    def __init__(self, title: str = "", empty: str = "") -> None:
        self.table = RowTable([])
        super().__init__(self.table, title, empty)

    def draw(self, item: Table, before: Table | None) -> None:
        if before is None or (item.header, item.rows) != (before.header, before.rows):
            self.table.set_header(item.header)
            self.table.set_rows(item.rows)
            self.table.fit_columns()
