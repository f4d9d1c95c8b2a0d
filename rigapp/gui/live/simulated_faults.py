"""Cut a link of the simulated bench, or inject a fault, while it runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast, get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from hardware_sim.faults import CircuitFault, Fault, FaultKind
from rigapp.gui.live.connection import Connection
from rigapp.gui.page import Shell
from rigapp.gui.widgets.controls import button, card, choice, column, label, row

if TYPE_CHECKING:
    from hardware_sim.control import BenchState, SimulatorControl

# These show only while connecting.
_AT_CONNECTING = ("reserved", "input-only-lines", "driver-warning", "old-server", "self-calibrated")
_LASTING_S = {
    "unplugged": 3.0,
    "stalled": 5.0,
    "overrun": 0.1,
    "fifo-overflow": 0.1,
    "output-underflow": 0.1,
    "short-read": 0.1,
}


class SimulatedFaults(QWidget):
    """Shows only while a simulator is connected."""

    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__()
        self._shell, self._connection = shell, connection
        kinds = [
            kind
            for kind in get_args(FaultKind)
            if kind not in (*_AT_CONNECTING, "client-stopped", "cut-link")
        ]
        self.kind, self.circuit = choice(kinds, "What goes wrong"), choice([], "The circuit that it strikes")
        self.kind.setCurrentText("dead")
        self.link = choice([], "A link of the simulated bench")
        self.cut = button("Cut", "Pull this link's cable", self._cut)
        self.inject = button("Inject", "Make this go wrong now", self._inject)
        self.repair = button("Repair all", "End every fault, and put cut links back", self._repair)
        self.active = label(role="muted", wrap=True)
        self.active.setAlignment(Qt.AlignmentFlag.AlignTop)
        faults = row((self.kind, 1), self.circuit, self.inject)
        self.setLayout(
            column(
                card(
                    "Break the simulated bench",
                    row((self.link, 1), self.cut),
                    faults,
                    row((self.active, 1), self.repair),
                )
            )
        )
        self._links: list[tuple[int, int]] = []
        self.kind.currentIndexChanged.connect(self._follow_kind)
        connection.changed.connect(self._follow_feed)
        self.hide()

    @property
    def _simulator(self) -> "SimulatorControl | None":
        bench_feed = self._connection.bench_feed
        return bench_feed.bench.simulator if bench_feed else None

    @property
    def _names(self) -> list[str]:
        bench_feed = self._connection.bench_feed
        return bench_feed.bench.rig.circuit_names if bench_feed else []

    def _follow_feed(self) -> None:
        self.setVisible(self._simulator is not None)
        self.circuit.clear()
        self.circuit.addItems(self._names)
        self._send(lambda simulator: simulator.state())

    def showEvent(self, event: QShowEvent) -> None:
        self._send(lambda simulator: simulator.state())

    def _follow_kind(self) -> None:
        self.circuit.setEnabled(self.kind.currentText() in get_args(CircuitFault))

    def _cut(self) -> None:
        i, j = self._links[self.link.currentIndex()]
        self._send(lambda simulator: simulator.inject(Fault("cut-link", i + 1, j + 1)))

    def _inject(self) -> None:
        kind = cast(FaultKind, self.kind.currentText())
        circuit = self.circuit.currentIndex() + 1 if self.circuit.isEnabled() else None
        self._send(lambda simulator: simulator.inject(Fault(kind, circuit, lasts_s=_LASTING_S.get(kind))))

    def _repair(self) -> None:
        self._send(lambda simulator: simulator.repair())

    def _send(self, command: Callable[["SimulatorControl"], "BenchState"]) -> None:
        if simulator := self._simulator:
            self._shell.tasks.start("Simulator", lambda progress: command(simulator), self._show, quiet=True)

    def _show(self, state: "BenchState") -> None:
        names = dict(enumerate(self._names))
        self._links, chosen = state.links, self.link.currentText()
        self.link.clear()
        self.link.addItems([f"{names.get(i, i + 1)} – {names.get(j, j + 1)}" for i, j in state.links])
        self.link.setCurrentText(chosen)
        self.cut.setEnabled(bool(state.links))
        lasting = [fault for fault in state.faults if fault.until_s == float("inf")]
        told = [
            " ".join([fault.kind, *(names.get(k - 1, "") for k in (fault.circuit, fault.other) if k)])
            for fault in lasting
        ]
        self.active.setText(", ".join(told) or "No lasting fault.")
