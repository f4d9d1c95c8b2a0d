"""Open the window and run it until it closes."""

import gc
import os
import sys
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from rigapp.errors import RigappError
from rigapp.gui.compare import ComparePage
from rigapp.gui.live.check import CheckPage
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.infer import InferPage
from rigapp.gui.live.look import LookPage
from rigapp.gui.live.page import LivePage
from rigapp.gui.live.rig_page import ConnectPage
from rigapp.gui.live.sweep import SweepPage
from rigapp.gui.main_window import MainWindow
from rigapp.gui.page import Shell
from rigapp.gui.reanalysis.page import ReanalysePage
from rigapp.gui.recordings import RecordingsPage
from rigapp.interrupts import on_interrupt

# Painting takes the interpreter's lock many times a frame, and waits this long for a busy task at each.
_SWITCH_INTERVAL_S = 0.0005


def make_window(rig: Path | None = None) -> MainWindow:
    window = MainWindow(rig)
    recordings, reanalyse = RecordingsPage(window.shell), ReanalysePage(window.shell)
    window.recording_requested.connect(reanalyse.open)
    reanalyse.opened.connect(recordings.remember)
    reanalyse.folder_given.connect(recordings.add_folder)
    compare = ComparePage(window.shell)
    recordings.comparison_requested.connect(compare.compare)
    window.add_pages([*live_pages(window.shell), recordings, reanalyse, compare])
    for connect in window.findChildren(ConnectPage):
        window.rig_requested.connect(connect.connect_with)
    return window


def start_qt() -> "Collector":
    """Make the application, and set the interpreter up to share its time with the window."""
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    return Collector(QApplication(["rigapp"]))


def run(file: Path | None = None, rig: Path | None = None) -> None:
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise RigappError(
            "There is no screen to open the window on. Start rigapp from a desktop or over `ssh -X`, or use "
            "the commands that `rigapp --help` lists."
        )
    interrupted = []
    on_interrupt(lambda number, frame: interrupted.append(number))
    collector = start_qt()
    window = make_window(rig)

    def show_failure(kind: type[BaseException], error: BaseException, trace: object) -> None:
        window.shell.banner.error(error)
        if not window.isVisible():
            sys.__excepthook__(kind, error, error.__traceback__)

    def close_if_interrupted() -> None:
        if interrupted:
            watch.stop()
            window.close_without_asking()
            QApplication.quit()

    sys.excepthook = show_failure
    # Python runs a signal's handler only when it has control, which an idle event loop never gives it.
    watch = QTimer(window, interval=100)
    watch.timeout.connect(close_if_interrupted)
    watch.start()
    window.show()
    QTimer.singleShot(0, window.start_pages)
    if file:
        window.shell.open_recording(file)
    QApplication.exec()
    collector.stop()


class Collector(QObject):
    """Collects Python's garbage on the window's thread alone.

    Left to itself, it runs on whichever thread allocates next, and a Qt object that is destroyed on
    another thread than its own crashes the process.
    """

    _FULL_EVERY = 120

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._rounds = 0
        self._modules = 0
        self._timer = QTimer(self, interval=250)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        gc.disable()

    def stop(self) -> None:
        self._timer.stop()
        gc.enable()

    def _collect(self) -> None:
        self._rounds += 1
        gc.collect(1 if self._rounds % self._FULL_EVERY else 2)
        if len(sys.modules) != self._modules:
            # What an import makes lives for ever, and walking it all would stall a full round for 0.2 s.
            self._modules = len(sys.modules)
            gc.freeze()


def live_pages(shell: Shell) -> list[LivePage]:
    """The pages that share one connection to the bench."""
    connection = Connection(shell)
    connect = ConnectPage(shell, connection)
    look, infer, sweep = (
        LookPage(shell, connection),
        InferPage(shell, connection),
        SweepPage(shell, connection),
    )
    pages: list[LivePage] = [connect, look, CheckPage(shell, connection, sweep.editor), infer, sweep]
    for page in pages:
        page.shown.connect(connect.connect_once)
    return pages
