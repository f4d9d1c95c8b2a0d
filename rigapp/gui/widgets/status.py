"""What the frame says at all times: where the signals come from, and what work is going on."""

from typing import Literal

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from rigapp.gui.tasks import Task, Tasks
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import ElidedLabel, button, label, row, set_tip

Source = Literal["none", "simulated", "real", "replay"]


_LONGEST_TITLE = 36


class SourceBadge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._detail = ElidedLabel(role="muted")
        self._detail.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._badge = label()
        layout = row((self._detail, 1), self._badge)
        layout.setAlignment(self._badge, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout)
        self.set_source("none")

    @property
    def text(self) -> str:
        return self._badge.text()

    def set_source(self, source: Source, detail: str = "") -> None:
        """`detail` stands beside the badge: the device, the rig file or the recording."""
        self._badge.setText("NOT CONNECTED" if source == "none" else source.upper())
        set_role(self._badge, f"{source}-badge")
        self._detail.setText(detail)
        set_tip(self, detail)


class TaskBar(QWidget):
    """Shows the newest task, with its progress and a button that cancels it."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._title = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(110, 10)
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
        self.cancel_button.setEnabled(task.cancellable)
        self._bar.setMaximum(1000 if task.fraction else 0)
        self._bar.setValue(int(1000 * task.fraction))

    def _cancel(self) -> None:
        for task in self._shown()[-1:]:
            task.cancel()
        self._refresh()
