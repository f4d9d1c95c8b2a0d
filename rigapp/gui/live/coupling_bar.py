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
_UNKNOWN = -1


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
        self.tap.setMinimumWidth(76)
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
        self._shown: int | None = 0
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
        if self._wanted is None and busy != _MOVING:
            self._set_editors(feed.tap if feed else None)
        if feed is None or feed.tap is None:
            until = " until homed" * (self._connection.bench_feed is not None)
            self.reading.setText(f"Coupling: unknown{until}")
            return
        coupling = "" if feed.coupling is None else f", K = {feed.coupling:.4f}"
        self.reading.setText(f"Coupling: tap {feed.tap}{coupling}")

    def _set_editors(self, tap: int | None) -> None:
        """An unknown tap has no handle on the slider, and no number in the box."""
        if tap == self._shown:
            return
        self._shown = tap
        set_role(self.slider, "unknown" if tap is None else "")
        set_role(self.reading, "warning" if tap is None else "heading")
        with QSignalBlocker(self.tap), QSignalBlocker(self.slider):
            self.tap.setMinimum(_UNKNOWN if tap is None else 0)
            self.tap.setSpecialValueText("tap ?" * (tap is None))
            self.tap.setValue(_UNKNOWN if tap is None else tap)
            self.slider.setValue(tap or 0)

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

    def uncouple(self) -> None:
        if bench_feed := self._connection.bench_feed:
            law = bench_feed.bench.rig.coupling.law
            self._want(law.index(min(law)))

    @property
    def uncoupled(self) -> bool:
        """Whether the coupling is known to be at its least. A replay's is taken as it comes."""
        bench_feed = self._connection.bench_feed
        return bench_feed is None or bench_feed.coupling == min(bench_feed.bench.rig.coupling.law)

    def _home(self) -> None:
        if not self._connection.busy:
            tap = self.slider.value()
            self._connection.on_bench(_MOVING, lambda bench, progress: bench.set_tap(tap, home=True))

    def _park(self) -> None:
        if not self._connection.busy:
            self._connection.on_bench(_MOVING, lambda bench, progress: bench.park())
