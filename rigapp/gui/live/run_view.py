"""The run in hand: its progress, meters, controls, notes and events."""

from datetime import datetime, timedelta
from typing import Literal

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QPlainTextEdit, QProgressBar, QSpinBox

from rigapp.bench.run_controls import Controls, Status
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import ElidedLabel, button, column, label, row, set_tip
from rigapp.model.log import Event
from rigapp.model.plan import duration_text, size_text

_IDLE = "No run is going. Make a plan, and press Start."


class RunView(QFrame):
    noted_later = Signal(str)
    """A note that was typed after the run had ended."""

    def __init__(self) -> None:
        super().__init__()
        set_role(self, "card")
        self.controls: Controls | None = None
        self._name, self._kind = "", "other"
        self.state, self.finish = ElidedLabel(_IDLE, "heading"), label(role="muted")
        self.progress, self.buffer, self.disk = (
            QProgressBar(maximum=1000, value=0, textVisible=False) for _ in range(3)
        )
        for bar in (self.progress, self.buffer, self.disk):
            bar.setFixedHeight(12)
        self.free = label("Disk")
        set_tip(self.buffer, "How full the driver's buffer is. If it fills, the step is taken again.")
        set_tip(self.disk, "How full the run's disk is")
        self.pause = button("Pause", "Wait after this step, and settle again afterwards (Ctrl+P)")
        self.pause.setCheckable(True)
        self.abort = button("Abort", "Stop now, keep the data and park the coupling", self._abort, "danger")
        self.step = QSpinBox(minimum=1, prefix="step ")
        self.again = button(
            "Take again", "Repeat that step next. The old take stays in the file.", self._again
        )
        self.note = QLineEdit(placeholderText="Type a note, and press Enter to store it with the time")
        self.events = QPlainTextEdit(readOnly=True, maximumBlockCount=2000)
        self.events.setPlaceholderText("Notes, gaps and warnings appear here.")
        self.events.setFixedHeight(72)
        meters = row(label("Buffer"), (self.buffer, 1), self.free, (self.disk, 1))
        buttons = row(self.pause, self.abort, None, self.step, self.again)
        self.setLayout(
            column(
                self.state,
                row((self.progress, 1), self.finish),
                meters,
                buttons,
                self.events,
                self.note,
                margin=10,
            )
        )
        self.pause.toggled.connect(self._pause)
        self.note.returnPressed.connect(self._note)
        self.end("")

    @property
    def aborted(self) -> bool:
        return self.controls is not None and self.controls.aborted

    def begin(self, name: str, controls: Controls, *, kind: Literal["stepped", "free", "other"]) -> None:
        """What is "other", such as a campaign's wait, takes no samples."""
        self._name, self.controls, self._kind = name, controls, kind
        self.state.setText(name)
        self.abort.setText("Stop" if kind == "free" else "Abort")
        self._enable(running=True, stepped=kind == "stepped")
        if kind != "other":
            self.events.appendPlainText(f"— {name} —")

    def end(self, outcome: str) -> None:
        self.controls = None
        self.state.setText(outcome or _IDLE)
        self.finish.clear()
        self.progress.reset()
        self._enable(running=False, stepped=False)
        with QSignalBlocker(self.pause):
            self.pause.setChecked(False)
        self.pause.setText("Pause")

    def show_event(self, event: Event) -> None:
        self.events.appendPlainText(f"{event.time:%H:%M:%S}  {event.kind}: {event.text}")

    def show_status(self, status: Status, rate_hz: float) -> None:
        if self._kind == "other":
            return
        place = f"{status.samples / rate_hz:.0f} s"
        if self._kind == "stepped" and status.step is not None and status.steps:
            place = f"step {status.step + 1} of {status.steps}"
        self.state.setText(f"{self._name}: {status.state}, {place}")
        self.step.setMaximum(max(1, status.steps_done))
        self.progress.setValue(round(1000 * status.fraction))
        self.buffer.setValue(round(1000 * status.buffer_fraction))
        if status.disk:
            self.disk.setValue(round(1000 * (1 - status.disk.free_bytes / status.disk.total_bytes)))
            self.free.setText(f"Disk, {size_text(status.disk.free_bytes)} free")
        if status.remaining_s is not None:
            done_at = datetime.now() + timedelta(seconds=status.remaining_s)
            self.finish.setText(f"{duration_text(status.remaining_s)} left, done at {done_at:%H:%M}")

    def _enable(self, *, running: bool, stepped: bool) -> None:
        self.abort.setEnabled(running)
        self.note.setEnabled(bool(self._name))
        for steering in (self.pause, self.step, self.again):
            steering.setEnabled(stepped)

    def _pause(self, paused: bool) -> None:
        self.pause.setText("Go on" if paused else "Pause")
        if self.controls:
            self.controls.paused = paused

    def _abort(self) -> None:
        if self.controls:
            self.controls.aborted = True

    def _again(self) -> None:
        if self.controls:
            self.controls.take_again(self.step.value() - 1)

    def _note(self) -> None:
        if not (text := self.note.text().strip()):
            return
        if self.controls:
            self.controls.note(text)
        else:
            self.noted_later.emit(text)
        self.note.clear()
