"""How soon the window starts, lists, opens and answers, and the longest that its event loop stalls.

    python benchmarks/window_reanalysis.py [--minutes 60] [--runs 1000] [--only start catalogue traces views]

The signals are simulated. A long or a wide recording repeats them, which costs the same to read and draw.
With no screen it draws off-screen. An hour takes 1.8 GB of the temporary folder.
"""

import argparse
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from targets import show

import rigapp
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings
from hardware_sim.wiring import make_wiring
from rigapp.formats.series import InMemory
from rigapp.gui import application
from rigapp.gui.main_window import MainWindow
from rigapp.gui.reanalysis.workspace import TABS, Workspace
from rigapp.storage import catalogue, hdf5
from rigapp.storage.folders import user_folder
from rigapp.storage.opening import StoredRun

FIRST_PICTURE = """
import gc
from rigapp.cli.app import main
gc.disable()  # As the command does before it imports the window.
from rigapp.gui.main_window import MainWindow

start = MainWindow.start_pages
MainWindow.start_pages = lambda window: (window.grab(), print(flush=True), start(window))
main()
"""


class Driver:
    """Acts on a window, and waits in its event loop for the picture."""

    def __init__(self) -> None:
        with patch.object(application, "live_pages", lambda shell: []):
            self.window: MainWindow = application.make_window()
        self.window.show_page("Reanalyse")
        self.window.show()
        self.stall_s = 0.0

    def seconds(self, act: Callable[[], object], until: Callable[[], bool] | None = None) -> float:
        """How long until the work has ended, or `until` holds, and the window has been painted."""
        loop, beat = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        start = last = time.perf_counter()
        beats_ready = 0

        def listen() -> None:
            nonlocal last, beats_ready
            self.stall_s, last = max(self.stall_s, time.perf_counter() - last), time.perf_counter()
            ready = until() if until else self.window.shell.tasks.idle
            beats_ready = beats_ready + 1 if ready else 0
            # A view is made, filled and painted in separate turns of the loop.
            if beats_ready == 4:
                loop.quit()

        beat.timeout.connect(listen)
        beat.start()
        QTimer.singleShot(0, act)
        loop.exec()
        beat.stop()
        if self.window.shell.banner.kind == "error":
            raise SystemExit(self.window.shell.banner.text)
        return time.perf_counter() - start

    def median_ms(self, act: Callable[..., object], values: object) -> float:
        return 1000 * statistics.median(self.seconds(partial(act, value)) for value in values)

    def open(self, path: Path) -> float:
        if workspace := self.window.pages["Reanalyse"].workspace:
            self.seconds(partial(workspace.show_view, "Signals"))
        return self.seconds(partial(self.window.shell.open_recording, path))

    @property
    def workspace(self) -> Workspace:
        return self.window.pages["Reanalyse"].workspace

    def show_stall(self, what: str) -> None:
        show(f"Longest stall, {what}", 1000 * self.stall_s, "ms", at_most=100)
        self.stall_s = 0.0


def starting() -> None:
    shown_s, closed_s = [], []
    for _ in range(4):
        start = time.perf_counter()
        with subprocess.Popen([sys.executable, "-c", FIRST_PICTURE], stdout=subprocess.PIPE) as window:
            window.stdout.readline()
            shown_s.append(time.perf_counter() - start)
            window.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
        closed_s.append(time.perf_counter() - start - shown_s[-1])
    show("Warm start, from the command to the first picture", statistics.median(shown_s[1:]), "s", at_most=2)
    show("From Ctrl-C at that moment to the end of the process", statistics.median(closed_s[1:]), "s")


def stretched(run: StoredRun, path: Path, samples: int, *, steps: int = 1) -> Path:
    """Write a run whose steps repeat the samples of one real take."""
    take = run.log.steps[1]
    counts = run.counts(take, 0, take.samples)
    takes = tuple(replace(take, number=k, step=k, samples=samples) for k in range(steps))
    log = replace(run.log, takes=takes, taps=(take.tap,) * steps, step_samples=samples)
    hdf5.write(path, log, lambda take, start, stop: counts[np.arange(start, stop) % len(counts)])
    return path


def listing(driver: Driver, run: StoredRun, runs: int) -> None:
    folder = user_folder("data")
    model = stretched(run, folder / "run 0.h5", 10, steps=34)
    for k in range(1, runs):
        shutil.copy(model, folder / f"run {k}.h5")
    to_page = partial(driver.window.show_page, "Recordings")
    show(f"{runs} runs of 34 steps, never seen before: all listed", driver.seconds(to_page), "s")
    driver.show_stall("reading them")
    again = Driver()
    page = again.window.pages["Recordings"]
    listed_s = again.seconds(partial(again.window.show_page, "Recordings"), lambda: len(page.shown) == runs)
    show("The same at the next start", 1000 * listed_s, "ms", at_most=100)
    again.seconds(lambda: None)
    typed = ["simulated run 12"[:k] for k in range(1, 17)]
    show(
        "A key typed in the search, to the picture",
        again.median_ms(page.query.setText, typed),
        "ms",
        at_most=33,
    )
    assert page.shown == catalogue.search(page.entries, typed[-1]) != []
    again.window.close()


def traces(driver: Driver, run: StoredRun, folder: Path, minutes: float) -> None:
    long = stretched(run, folder / "long.h5", round(60 * minutes * run.log.card.rate_hz))
    show(f"{minutes:g} min of 12 channels: opened and drawn", driver.open(long), "s", at_most=1)
    view = driver.workspace.view
    places = np.random.default_rng(0).integers(view.bar.maximum(), size=40).tolist()
    show("A jump to anywhere in it", driver.median_ms(view.bar.setValue, places), "ms", at_most=33)
    whole = partial(view.show_span, 0, 60 * minutes)
    show(
        "All of it, from short pieces",
        driver.seconds(whole, lambda: not view.plot.trace.exact),
        "s",
        at_most=1,
    )
    show("All of it, from every sample", driver.seconds(lambda: None), "s")
    for width_s in (5, 300):
        spans = [(start_s, start_s + width_s) for start_s in np.linspace(0, 30 * minutes, 20)]
        show(f"A jump with {width_s} s in view", driver.median_ms(lambda s: view.show_span(*s), spans), "ms")
    driver.show_stall("opening and scrolling")
    short = stretched(run, folder / "short.h5", 3_000_000)
    ours_s = driver.open(short)
    show(
        "3,000,000 samples opened, against loading them into pyqtgraph",
        plain_plot_s(short) / ours_s,
        "x",
        at_least=2,
    )


def plain_plot_s(path: Path) -> float:
    """The usual way: read everything, and let pyqtgraph clip and thin it."""
    import pyqtgraph as pg

    start = time.perf_counter()
    plot = pg.PlotWidget()
    plot.resize(1070, 500)
    plot.setXRange(0, 1500)
    for k, channel in enumerate(rigapp.load(path).steps[0].signals.T):
        curve = plot.plot(channel - 9 * k, skipFiniteCheck=True)
        curve.setClipToView(True)
        curve.setDownsampling(auto=True, method="peak")
    plot.grab()
    return time.perf_counter() - start


def views(driver: Driver, path: Path, name: str, titles: list[str]) -> None:
    driver.open(path)
    workspace, driver.stall_s = driver.workspace, 0.0
    for title in titles:
        show(f"{name}: {title}", driver.seconds(partial(workspace.show_view, title)), "s")
        assert workspace.view.isVisible(), workspace.notice.text
    driver.show_stall(name)
    driver.seconds(partial(workspace.show_view, "Network"))
    scores = workspace.view.sorted
    levels = np.quantile(np.concatenate([curve.y for curve in scores.item.curves]), np.linspace(0.5, 1, 20))
    show(f"{name}: a move of the threshold", driver.median_ms(scores.dragged.emit, levels), "ms", at_most=33)
    steps = len(workspace.choices.opened.whole.steps)
    show(
        f"{name}: the next step",
        driver.median_ms(workspace.choices.go_to, [*range(steps)] * 3),
        "ms",
        at_most=100,
    )


def wide_recording(path: Path) -> Path:
    links = make_wiring(circuits=100)
    x = [simulate(links, k, samples=20_000, circuits=CircuitSettings(count=100)) for k in (0.002, 0.004)]
    steps = [rigapp.Step(samples=len(each), source=InMemory(each)) for each in x]
    channels = [f"x{k + 1}" for k in range(100)]
    return rigapp.export(
        rigapp.Recording(path=path, channels=channels, rate_hz=2e4, steps=steps, wiring=links), path
    )


def main(folder: Path) -> None:
    parts = ["start", "catalogue", "traces", "views"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    asked = parser.parse_args()
    os.environ["RIGAPP_HOME"] = str(folder)
    if sys.platform == "linux" and "DISPLAY" not in os.environ:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if "start" in asked.only:
        starting()
    sweep = rigapp.sweep(folder / "sweep.h5", rigapp.Plan(taps=[4, 10, 16, 30]), fast=True, seed=1).path
    collector = application.start_qt()
    driver, run = Driver(), StoredRun(sweep)
    if "catalogue" in asked.only:
        listing(driver, run, asked.runs)
    if "traces" in asked.only:
        traces(driver, run, folder, asked.minutes)
    if "views" in asked.only:
        views(driver, sweep, "4 steps of 12 x 30,000", list(TABS)[1:])
        views(
            driver, wide_recording(folder / "wide.npz"), "2 steps of 100 x 20,000", ["Network", "Synchrony"]
        )
    show("From light to dark", 1000 * driver.seconds(driver.window.switch_theme), "ms")
    driver.window.close()
    collector.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
