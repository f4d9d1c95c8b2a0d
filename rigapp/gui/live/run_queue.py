"""Plans that wait their turn, in an order that can be changed."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem, QWidget

from rigapp.gui.widgets.controls import button, column, label, row, set_tip
from rigapp.model.plan import Plan


@dataclass(frozen=True)
class QueuedRun:
    name: str
    plan: Plan


class RunQueue(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._runs: list[QueuedRun] = []
        self.list = QListWidget()
        self.list.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.list.setMinimumHeight(50)
        set_tip(self.list, "Start works through these from the top. Drag a run to move it.")
        self.up = button("Up", "Take this run sooner", lambda: self._move(-1), "quiet")
        self.down = button("Down", "Take this run later", lambda: self._move(1), "quiet")
        self.remove = button(
            "Remove", "Drop this run", lambda: self.list.takeItem(self.list.currentRow()), "quiet"
        )
        tools = row((label("Queue", "heading"), 1), self.up, self.down, self.remove)
        self.setLayout(column(tools, (self.list, 1)))

    def __len__(self) -> int:
        return self.list.count()

    def add(self, run: QueuedRun, summary: str) -> None:
        item = QListWidgetItem(f"{run.name}: {summary}", self.list)
        # A drag copies an item's data through Qt, which a number survives.
        item.setData(Qt.ItemDataRole.UserRole, len(self._runs))
        self._runs.append(run)
        self.list.setCurrentItem(item)

    def pop(self) -> QueuedRun:
        self._popped = self.list.takeItem(0)
        return self._runs[int(self._popped.data(Qt.ItemDataRole.UserRole))]

    def put_back(self) -> None:
        """Undo the last `pop`, for a run that could not begin."""
        self.list.insertItem(0, self._popped)

    def _move(self, places: int) -> None:
        position = self.list.currentRow()
        if position >= 0 and 0 <= position + places < len(self):
            self.list.insertItem(position + places, self.list.takeItem(position))
            self.list.setCurrentRow(position + places)
