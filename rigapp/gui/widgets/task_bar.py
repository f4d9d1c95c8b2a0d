"""The status bar's view of the work in the background."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from rigapp.gui.tasks import Task, Tasks
from rigapp.gui.widgets.controls import button, label, row

_LONGEST_TITLE = 70


class TaskBar(QWidget):
    """Shows the newest task, with its progress and a button that cancels it."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._title = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(180, 10)
        self.cancel_button = button("Cancel", "Stop this work", self._cancel, "quiet")
        self.setLayout(row(None, self._title, self._bar, self.cancel_button))
        # Progress is polled, so work may report it as often as it likes.
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._refresh)
        tasks.changed.connect(self._refresh)
        self.hide()

    def _shown(self) -> list[Task]:
        return [task for task in self._tasks.active if not task.quiet]

    def _refresh(self) -> None:
        shown = self._shown()
        self.setVisible(bool(shown))
        if not shown:
            self._timer.stop()
            return
        if not self._timer.isActive():
            self._timer.start()
        task = shown[-1]
        others = f" (and {len(shown) - 1} more)" if len(shown) > 1 else ""
        self._title.setText(("Stopping: " if task.cancelled else "") + task.title[:_LONGEST_TITLE] + others)
        self._bar.setMaximum(1000 if task.fraction else 0)
        self._bar.setValue(int(1000 * task.fraction))

    def _cancel(self) -> None:
        for task in self._shown()[-1:]:
            task.cancel()
        self._refresh()
