"""The Check page: check the bench, scan for the taps worth a sweep, and calibrate the potentiometers."""

import dataclasses
import importlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

import rigapp
from analysis.signals.sampling import Progress
from rigapp.gui import theme
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.figures.table import TableView
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.page import LivePage
from rigapp.gui.live.plan_editor import PlanEditor
from rigapp.gui.page import Shell
from rigapp.gui.tasks import Cancelled
from rigapp.gui.widgets.controls import button, card, choice, column, label, panel, row, set_tip
from rigapp.gui.widgets.prompt import Prompt
from rigapp.model.calibration import Source
from rigapp.model.plan import parse_taps
from rigapp.studies.presentation import Axis, Curve, Marker, Plot, Table

if TYPE_CHECKING:
    from rigapp.bench.checks.bench_check import BenchCheck
    from rigapp.bench.checks.calibrating import CalibrationRun
    from rigapp.bench.checks.quick_scan import QuickScan
    from rigapp.bench.connection import Bench

Result = TypeVar("Result")

_SOURCES: dict[str, Source | None] = {
    "The meter if there is one": None,
    "The meter, in ohms": "ohms",
    "The meter, in volts": "volts",
    "The circuit fit": "fit",
}
_MARKERS: tuple[Marker, ...] = ("circle", "square", "up", "diamond", "down")
_NOTHING_YET = "Check the bench before a sweep."


class CheckPage(LivePage):
    title, hint = "Check", "Check the bench, find the taps worth a sweep, and calibrate"

    def __init__(self, shell: Shell, connection: Connection, editor: PlanEditor) -> None:
        super().__init__(shell, connection)
        self._editor, self._taps = editor, ""
        self.check_button = button("Check the bench", "Takes about 20 s (Ctrl+K)", self.check, "primary")
        self.scan_button = button("Quick scan", "Takes about 15 s", self.scan)
        self.use_button = button("Use in Sweep", "Make these taps the Sweep page's plan", self._use_taps)
        self.calibrate_button = button(
            "Calibrate", "Go on where the last calibration stopped", self.calibrate
        )
        self.source = choice(_SOURCES, "What measures the potentiometers")
        self.bank = choice([], "The bank to calibrate")
        self.again = QCheckBox("Start anew")
        set_tip(self.again, "Drop the tables that were made before")
        self.prompt = Prompt("Move the meter")
        self.verdict = label(role="title", wrap=True)
        self.remarks = QPlainTextEdit(
            readOnly=True, placeholderText="The verdict and what to do about it appear here."
        )
        self.table = TableView("Results")
        self.plot = PlotView()

        left = panel(
            column(
                _job_card("Check", "The signals, wiring, potentiometers and supply.", self.check_button),
                _job_card("Range", "From independence to synchrony.", self.scan_button, self.use_button),
                card("Tap tables", self.bank, self.source, row((self.calibrate_button, 1), self.again)),
                self.prompt,
                None,
            )
        )
        left.setFixedWidth(300)
        results = column((row((self.table, 1), (self.plot, 1)), 3), (card("", self.verdict, self.remarks), 2))
        self.setLayout(row(left, (results, 1), margin=8))
        self.prompt.asked.connect(lambda _: shell.show_page(self.title))
        self.add_shortcut("Ctrl+K", "Check the bench", self.check_button.click)
        self.follow_feed()

    def follow_feed(self) -> None:
        self._clear(
            _NOTHING_YET if self.connection.bench_feed else "This page needs a card or the simulator."
        )
        self.bank.clear()
        self.bank.addItems(list(self.connection.rig.banks))
        self.bank.setVisible(self.bank.count() > 1)
        self.follow_busy()

    def follow_busy(self) -> None:
        free = self.connection.bench_feed is not None and not self.connection.busy
        for control in (self.check_button, self.scan_button, self.calibrate_button):
            control.setEnabled(free)

    def check(self) -> None:
        self._begin("Checking the bench", lambda *given: rigapp.check_bench(*given), self._show_check)

    def scan(self) -> None:
        self._begin("Scanning", lambda *given: rigapp.quick_scan(*given), self._show_scan)

    def calibrate(self) -> None:
        def job(bench: "Bench", progress: Progress) -> "CalibrationRun":
            return rigapp.calibrate(
                bench, control=bank, source=source, again=again, ask=self._ask, progress=progress
            )

        bank, source, again = (
            self.bank.currentText(),
            _SOURCES[self.source.currentText()],
            self.again.isChecked(),
        )
        # Left on, it would drop the tables of a calibration that was only interrupted.
        self.again.setChecked(False)
        self._begin("Calibrating", job, self._show_calibration)

    def _begin(
        self, title: str, job: Callable[["Bench", Progress], Result], show: Callable[[Result], None]
    ) -> None:
        def work(bench: "Bench", progress: Progress) -> Result:
            result = job(bench, progress)
            # Loading the checks takes too long for the window's own thread, which words their results.
            importlib.import_module("rigapp.bench.checks.wording")
            return result

        def ended() -> None:
            self.prompt.reset()
            if self.table.message:
                self._clear(f"{title} stopped early.")

        with self.shell.banner.catching():
            self.connection.on_bench(title, work, show, abort=self.prompt.refuse, ended=ended)
            self._clear(f"{title}…")

    def _ask(self, instruction: str) -> None:
        """Runs on the bench's thread."""
        if not self.prompt.ask(instruction):
            raise Cancelled

    def _clear(self, message: str) -> None:
        self._taps = ""
        self.use_button.setEnabled(False)
        self.verdict.clear()
        self.remarks.clear()
        self.table.show_message(message)
        self.plot.show_message(message, "Against the tap")

    def _show(
        self, table: tuple[list[str], list[list[object]]], verdict: str, remarks: Iterable[str]
    ) -> None:
        self.table.show_item(Table(header=table[0], rows=table[1]))
        self.verdict.setText(verdict)
        self.remarks.setPlainText("\n".join(remarks))

    def _draw(self, title: str, quantity: Axis, curves: list[Curve]) -> None:
        if curves:
            self.plot.show_item(Plot(title=title, x=Axis("Tap"), y=quantity, curves=curves))
        else:
            self.plot.show_message("Nothing could be measured.")

    def _show_check(self, check: "BenchCheck") -> None:
        from rigapp.bench.checks.wording import check_remarks, check_table, check_verdict

        curves = []
        for k, circuit in enumerate(check.circuits):
            if (response := circuit.potentiometer).strengths:
                trusted = np.array(response.trusted)
                taps, strengths, errors = np.array([check.taps, response.strengths, response.errors], float)[
                    :, trusted
                ]
                bars = strengths - errors, strengths + errors
                colour, marker = theme.channel_colour(k), _MARKERS[k // 6 % len(_MARKERS)]
                curves.append(
                    Curve(taps, strengths, circuit.name, *bars, line=None, colour=colour, marker=marker)
                )
        self._draw("Strength of the links, where the fit can be trusted", Axis("Strength", "1/s"), curves)
        self._show(check_table(check), check_verdict(check), check_remarks(check))

    def _show_scan(self, scan: "QuickScan") -> None:
        from rigapp.bench.checks.wording import scan_table, scan_verdict

        taps = [point.tap for point in scan.points]
        curves = [
            Curve(taps, [getattr(point, name) for point in scan.points], name.replace("_", " "))
            for name in ("order_parameter", "phase_locking")
        ]
        self._draw("From independence to synchrony", Axis("Synchrony", limits=(0, 1)), curves)
        suggestion = [f"Suggested taps: {scan.taps}"] if scan.taps else []
        self._show(scan_table(scan), scan_verdict(scan), [*suggestion, *scan.notes])
        self._taps = scan.taps or ""
        self.use_button.setEnabled(bool(self._taps))

    def _show_calibration(self, run: "CalibrationRun") -> None:
        from rigapp.bench.checks.wording import calibration_remarks, calibration_table, calibration_verdict

        curves = [
            Curve(
                range(len(table.couplings)),
                table.couplings,
                name,
                marker=None,
                line="dashed" if k // 6 % 2 else "solid",
                colour=theme.channel_colour(k),
            )
            for k, (name, table) in enumerate(run.tables.items())
        ]
        self._draw("The law of each potentiometer", Axis("Coupling K"), curves)
        self._show(calibration_table(run), calibration_verdict(run), calibration_remarks(run))

    def _use_taps(self) -> None:
        with self.shell.banner.catching():
            plan = dataclasses.replace(self._editor.plan(), taps=parse_taps(self._taps), couplings=None)
            self._editor.set_plan(plan)
            self.shell.show_page("Sweep")


def _job_card(title: str, text: str, *buttons: QWidget) -> QWidget:
    return card(title, label(text, "muted", wrap=True), row(*((each, 1) for each in buttons)))
