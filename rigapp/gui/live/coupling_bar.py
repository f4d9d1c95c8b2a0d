"""The coupling, as tap and K, with the controls that set it."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QFrame, QSlider, QSpinBox

from drivers.potentiometers import TOP_TAP
from rigapp.gui.live.connection import Connection
from rigapp.gui.shortcuts import add_shortcut
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import button, label, row, set_tip

_MOVING = "Setting the coupling"
_HAND_RESTS_MS = 120


class CouplingBar(QFrame):
    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        set_role(self, "card")
        self.reading = label(
            role="heading", tip="The chips cannot be read back, so the tap is a count of pulses."
        )
        self.reading.setMinimumWidth(230)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(TOP_TAP)
        self.tap = QSpinBox(maximum=TOP_TAP, prefix="tap ")
        self.tap.setKeyboardTracking(False)
        for editor in (self.slider, self.tap):
            set_tip(editor, "Set the tap. The first move homes the potentiometers.")
            editor.valueChanged.connect(self._want)
        self.home = button("Home", "Run every wiper to the stop at tap 0, and back to this tap", self._home)
        self.park = button("Park", "Home, and go to the rig's parking tap", self._park)
        layout = row(self.reading, (self.slider, 1), self.tap, self.home, self.park)
        layout.setContentsMargins(10, 4, 6, 4)
        self.setLayout(layout)
        self._wanted: int | None = None
        self._rest = QTimer(self, singleShot=True, interval=_HAND_RESTS_MS)
        self._rest.timeout.connect(self._move)
        # On the box itself, so that they are disabled with it.
        add_shortcut(self.tap, "Ctrl+Up", "One tap up", self.tap.stepUp)
        add_shortcut(self.tap, "Ctrl+Down", "One tap down", self.tap.stepDown)
        connection.busy_changed.connect(self.refresh)
        connection.frame.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        feed, busy = self._connection.feed, self._connection.busy
        free = self._connection.bench_feed is not None and busy in (None, _MOVING)
        for control in (self.slider, self.tap, self.home, self.park):
            control.setEnabled(free)
        if not free:
            self._wanted = None
        if feed is None or feed.tap is None:
            until = " until homed" * (self._connection.bench_feed is not None)
            self.reading.setText(f"Coupling: unknown{until}")
            return
        coupling = "" if feed.coupling is None else f", K = {feed.coupling:.4f}"
        self.reading.setText(f"Coupling: tap {feed.tap}{coupling}")
        if self._wanted is None and busy != _MOVING and self.slider.value() != feed.tap:
            self._set_editors(feed.tap)

    def _set_editors(self, tap: int) -> None:
        for editor in (self.slider, self.tap):
            with QSignalBlocker(editor):
                editor.setValue(tap)

    def _want(self, tap: int) -> None:
        self._wanted = tap
        self._set_editors(tap)
        self._rest.start()

    def _move(self) -> None:
        if self._connection.busy:
            self._rest.start()
        elif (tap := self._wanted) is not None:
            self._wanted = None
            self._connection.on_bench(_MOVING, lambda bench, progress: bench.set_tap(tap))

    def _home(self) -> None:
        if not self._connection.busy:
            tap = self.slider.value()
            self._connection.on_bench(_MOVING, lambda bench, progress: bench.set_tap(tap, home=True))

    def _park(self) -> None:
        if not self._connection.busy:
            self._connection.on_bench(_MOVING, lambda bench, progress: bench.park())
