"""Every control's setting, and the means to set any one of them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QSlider, QSpinBox

from drivers.switches import SwitchSettings
from rigapp.gui.live.connection import Connection
from rigapp.gui.page import Shell
from rigapp.gui.shortcuts import add_shortcut
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import ElidedLabel, button, choice, column, label, row, set_tip
from rigapp.gui.widgets.form import typed_number
from rigapp.model.controls.control import COUPLING, Control, Positions, settings_text
from rigapp.model.rig import Rig

if TYPE_CHECKING:
    from rigapp.bench.connection import Bench

_MOVING = "Setting the controls"
_HAND_RESTS_MS = 120
_UNKNOWN = -1


class ControlBar(QFrame):
    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__()
        self._shell, self._connection = shell, connection
        set_role(self, "card")
        self.chooser = choice([], "The control to set")
        self.chooser.setSizeAdjustPolicy(self.chooser.SizeAdjustPolicy.AdjustToContents)
        self.reading = label(role="heading", tip="Nothing can be read back, so a tap is a count of pulses.")
        self.reading.setMinimumWidth(215)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.tap = QSpinBox(prefix="tap ")
        self.tap.setKeyboardTracking(False)
        self.tap.setMinimumWidth(76)
        for editor in (self.slider, self.tap):
            set_tip(editor, "Set the tap. The first move homes the potentiometers.")
            editor.valueChanged.connect(self._want)
        self.value = QLineEdit(placeholderText="Type a setting, and press Enter")
        self.value.returnPressed.connect(self._take_value)
        self.switch = QCheckBox("On")
        self.switch.clicked.connect(lambda on: self._want(int(on)))
        self.home = button("Home", "Run every wiper to its stop, and back to where it was", self._home)
        self.park = button(
            "Park", "Home, and park every control", lambda: self._act(lambda bench: bench.park())
        )
        self.others = ElidedLabel(role="muted")
        editors = (self.slider, 1), self.tap, (self.value, 1), (self.switch, 1)
        layout = column(row(self.chooser, self.reading, *editors, self.home, self.park), self.others)
        layout.setContentsMargins(10, 4, 6, 4)
        layout.setSpacing(2)
        self.setLayout(layout)
        self._controls: dict[str, Control] = {}
        self._uncoupled: Positions = {}
        self._wanted: dict[str, float] = {}
        self._shown: object = None
        self._rest = QTimer(self, singleShot=True, interval=_HAND_RESTS_MS)
        self._rest.timeout.connect(self._move)
        # On the box itself, so that they are disabled with it.
        add_shortcut(self.tap, "Ctrl+Up", "One tap up", self.tap.stepUp)
        add_shortcut(self.tap, "Ctrl+Down", "One tap down", self.tap.stepDown)
        connection.changed.connect(self._list_controls)
        for signal in (connection.busy_changed, connection.frame, self.chooser.currentIndexChanged):
            signal.connect(self.refresh)
        self._list_controls()

    @property
    def uncoupled(self) -> bool:
        """Whether every coupling and drive is known to be at its least. A replay is taken as it comes."""
        return (
            self._connection.bench_feed is None or self._uncoupled.items() <= (self._positions or {}).items()
        )

    def uncouple(self) -> None:
        with self._shell.banner.catching():
            self._act(lambda bench: bench.move(self._uncoupled))

    def refresh(self) -> None:
        feed, busy = self._connection.feed, self._connection.busy
        free = self._connection.bench_feed is not None and busy in (None, _MOVING)
        if not free:
            self._wanted.clear()
        shown = (
            free,
            busy,
            self.chooser.currentText(),
            feed and (feed.tap, feed.settings),
            bool(self._wanted),
        )
        if shown == self._shown:
            return
        self._shown = shown
        for part in (self.slider, self.tap, self.value, self.switch):
            part.setEnabled(free)
        for command in (self.home, self.park):
            command.setEnabled(free and not (busy or self._wanted))
        control, positions = self._control, self._positions
        if not (self._wanted or (busy and positions is None)):
            self._show_editors(control, (positions or {}).get(control.name))
        self._show_settings(control, positions)

    @property
    def _control(self) -> Control:
        return self._controls[self.chooser.currentText()]

    @property
    def _positions(self) -> Positions | None:
        bench_feed = self._connection.bench_feed
        return bench_feed.bench.positions if bench_feed else None

    def _list_controls(self) -> None:
        bench_feed = self._connection.bench_feed
        rig = bench_feed.bench.rig if bench_feed else Rig()
        self._controls, self._shown = rig.control_table, None
        self._uncoupled = {f"{name}.amplitude": 0 for name in rig.outputs} | {
            name: bank.law.index(min(bank.law))
            for name, bank in rig.banks.items()
            if bank.sets in ("coupling", "three-body")
        }
        with QSignalBlocker(self.chooser):
            self.chooser.clear()
            self.chooser.addItems(list(self._controls))
        self.chooser.setVisible(len(self._controls) > 1)
        self._show_editors(self._control, None)
        self.refresh()

    def _show_settings(self, control: Control, positions: Positions | None) -> None:
        feed, title = self._connection.feed, "Coupling" if control.name == COUPLING else control.name
        settings, units = (feed.settings or {}, feed.units) if feed else ({}, {})
        tap = (
            feed.tap
            if feed and control.name == COUPLING
            else control.law and (positions or {}).get(control.name)
        )
        words = [f"tap {tap:g}"] if isinstance(tap, int | float) else []
        if (setting := settings.get(control.name)) is not None:
            words.append(
                f"K = {setting:.4f}" if control.name == COUPLING else f"{setting:.5g} {control.unit}".strip()
            )
        if not words and self._connection.bench_feed:
            unknown = "moving" if self._connection.busy else "unknown until homed"
        else:
            unknown = "unknown"
        self.reading.setText(f"{title}: {', '.join(words) or unknown}")
        set_role(self.reading, "heading" if words or self._connection.busy or not feed else "warning")
        self.others.setText(settings_text(settings, units) or "No setting is known.")
        self.others.setVisible(max(len(self._controls), len(settings)) > 1)

    def _show_editors(self, control: Control, position: float | None) -> None:
        """An unknown tap has no handle on the slider, and no number in the box."""
        is_switch = isinstance(control.driver, SwitchSettings)
        for editor in (self.slider, self.tap):
            editor.setVisible(bool(control.law))
        self.switch.setVisible(is_switch)
        self.switch.setChecked(bool(position))
        self.value.setVisible(not (control.law or is_switch))
        self.value.clear()
        if not control.law:
            return
        set_role(self.slider, "unknown" if position is None else "")
        with QSignalBlocker(self.tap), QSignalBlocker(self.slider):
            self.slider.setMaximum(len(control.law) - 1)
            self.slider.setValue(int(position or 0))
            self.tap.setRange(_UNKNOWN if position is None else 0, len(control.law) - 1)
            self.tap.setSpecialValueText("tap ?" * (position is None))
            self.tap.setValue(_UNKNOWN if position is None else int(position))

    def _take_value(self) -> None:
        with self._shell.banner.catching():
            self._want(self._control.position(typed_number(self.value.text(), self._control.name)))

    def _want(self, position: float) -> None:
        self._wanted[self._control.name] = position
        self._show_editors(self._control, position)
        self._rest.start()
        self.refresh()

    def _move(self) -> None:
        if self._connection.busy == _MOVING:
            self._rest.start()
        elif wanted := self._wanted:
            self._wanted = {}
            self._act(lambda bench: bench.move(wanted))

    def _home(self) -> None:
        def home(bench: "Bench") -> None:
            before = bench.positions or bench.parked
            bench.forget()
            bench.move(before)

        self._act(home)

    def _act(self, job: Callable[["Bench"], object]) -> None:
        self._connection.on_bench(_MOVING, lambda bench, progress: job(bench))
