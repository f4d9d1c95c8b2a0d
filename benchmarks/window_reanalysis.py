"""How soon the window starts, lists, opens and answers, and the longest that its event loop stalls.

    python benchmarks/window_reanalysis.py [--only start catalogue traces views compare editors]
        [--sizes small usual tenfold grid long 28 120] [--patience 40] [--minutes 60] [--runs 1000]

The signals are simulated. The larger recordings repeat those of the default sweep, which costs the same to
read and draw, and lets the cache spare their analysis. A stall is the CPU time of the window's thread in one
turn of its loop. A study that outlasts the patience, in seconds, is cancelled. With no screen it draws
off-screen. An hour of traces takes 1.8 GB of the temporary folder.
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
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from targets import show

import rigapp
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings
from hardware_sim.wiring import make_wiring
from rigapp.formats.series import InMemory
from rigapp.gui import application
from rigapp.gui.figures.export import ExportDialog
from rigapp.gui.figures.panes import Panes
from rigapp.gui.main_window import MainWindow
from rigapp.gui.reanalysis.workspace import TABS, Workspace
from rigapp.gui.widgets import dialogs
from rigapp.model.campaign import Campaign, RunAction
from rigapp.model.log import Take
from rigapp.storage import catalogue, hdf5
from rigapp.storage.campaign_file import save_campaign
from rigapp.storage.folders import user_folder
from rigapp.storage.opening import StoredRun
from rigapp.storage.rig_file import make_rig, save_rig
from rigapp.studies.table import STUDIES, Study

SIZES = {
    "small": "3 steps of 4 x 3,000",
    "usual": "34 steps of 12 x 30,000",
    "tenfold": "340 steps of 12 x 30,000",
    "grid": "30 x 30 steps of 12 x 3,000",
    "long": "12 x 300,000",
    "28": "2 steps of 28 x 30,000",
    "120": "120 x 30,000",
}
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
        self.window: MainWindow = application.make_window()
        self.window.show_page("Reanalyse")
        self.window.show()
        self.stall_s = self.frozen_s = self.resident_mb = 0.0

    def seconds(self, act: Callable[[], object], until: Callable[[], bool] | None = None) -> float:
        """How long until the work has ended, or `until` holds, and the window has been painted."""
        loop, beat = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        start = last = time.perf_counter()
        last_cpu, beats_ready, process = time.thread_time(), 0, psutil.Process()

        def listen() -> None:
            nonlocal last, last_cpu, beats_ready
            self.stall_s = max(self.stall_s, time.thread_time() - last_cpu)
            self.frozen_s = max(self.frozen_s, time.perf_counter() - last)
            self.resident_mb = max(self.resident_mb, process.memory_info().rss / 1e6)
            last, last_cpu = time.perf_counter(), time.thread_time()
            ready = until() if until else self.window.shell.tasks.idle
            beats_ready = beats_ready + 1 if ready else 0
            # A quicker beat would slow a long study down.
            beat.setInterval(1 if ready or last - start < 0.3 else 20)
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

    def beside_studies(self, act: Callable[[], object], patience_s: float) -> tuple[float, float] | None:
        """The time spent in the studies' Python calls, and the rest. None if the patience runs out."""
        calls_s, run, tasks = [], Study.run, self.window.shell.tasks

        def timed(*arguments: object, **keywords: object) -> object:
            began = time.perf_counter()
            try:
                return run(*arguments, **keywords)
            finally:
                calls_s.append(time.perf_counter() - began)

        with patch.object(Study, "run", timed):
            give_up = time.perf_counter() + patience_s
            whole_s = self.seconds(act, lambda: tasks.idle or time.perf_counter() > give_up)
        return (sum(calls_s), whole_s - sum(calls_s)) if tasks.idle else None

    def turn_pages(self, panes: Panes) -> None:
        for page in reversed(range(panes.pages.count())):
            self.seconds(partial(panes.pages.setCurrentIndex, page))

    def open(self, path: Path) -> float:
        if workspace := self.window.pages["Reanalyse"].workspace:
            self.seconds(partial(workspace.show_view, "Signals"))
        return self.seconds(partial(self.window.shell.open_recording, path))

    @property
    def workspace(self) -> Workspace:
        return self.window.pages["Reanalyse"].workspace

    def show_stall(self, what: str) -> None:
        show(f"  longest stall, {what}", 1000 * self.stall_s, "ms", at_most=100)
        self.stall_s = 0.0

    def show_totals(self, what: str) -> None:
        show(f"{what}: longest stall by the clock, other threads' too", 1000 * self.frozen_s, "ms")
        show(f"{what}: most memory of the window's process", self.resident_mb, "MB")
        self.frozen_s = self.resident_mb = 0.0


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


def repeated(run: StoredRun, path: Path, taken: Sequence[Take], samples: int) -> Path:
    """Write a run with a step for each of `taken`, whose samples are cut short or repeated."""
    counts = cache(lambda number: run.counts(run.log.takes[number], 0, run.log.step_samples))
    takes = tuple(replace(take, number=k, step=k, samples=samples) for k, take in enumerate(taken))
    log = replace(run.log, takes=takes, taps=tuple(take.tap for take in takes), step_samples=samples)
    hdf5.write(
        path,
        log,
        lambda take, start, stop: counts(taken[take.number].number)[
            np.arange(start, stop) % run.log.step_samples
        ],
    )
    return path


def recording_of(size: str, usual: StoredRun) -> Path:
    path, steps = usual.path.with_name(f"{size}.h5"), usual.log.steps
    if path.exists():
        return path
    if size == "tenfold":
        return repeated(usual, path, 10 * steps, 30_000)
    if size == "grid":
        rows = (replace(t, settings=t.settings | {"inter": k / 1000}) for k in range(30) for t in steps[:30])
        return repeated(usual, path, list(rows), 3000)
    if size == "120":
        links, channels = make_wiring(circuits=120), [f"x{k + 1}" for k in range(120)]
        x = simulate(links, 0.004, samples=30_000, circuits=CircuitSettings(count=120))
        step = rigapp.Step(coupling=0.004, samples=len(x), source=InMemory(x))
        wide = rigapp.Recording(path=path, channels=channels, rate_hz=2e4, steps=[step], wiring=links)
        return rigapp.export(wide, path)
    circuits, plan = {
        "small": (4, rigapp.Plan(taps=[5, 12, 25], samples=3000)),
        "long": (12, rigapp.Plan(taps=[11], samples=300_000)),
        "28": (28, rigapp.Plan(taps=[7, 13])),
    }[size]
    rig = make_rig({"card": {"inputs": list(range(circuits))}})
    return rigapp.sweep(path, plan, rig=rig, fast=True, seed=5).path


def listing(driver: Driver, run: StoredRun, runs: int) -> None:
    folder = user_folder("data")
    model = repeated(run, folder / "run 0.h5", run.log.steps, 10)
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
    again.seconds(page.query.clear)
    again.seconds(page.table.selectAll)
    again.show_stall("listing, searching and selecting all")
    again.window.close()


def traces(driver: Driver, run: StoredRun, folder: Path, minutes: float) -> None:
    long = repeated(run, folder / "traces.h5", run.log.steps[3:4], round(60 * minutes * run.log.card.rate_hz))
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
    short = repeated(run, folder / "short.h5", run.log.steps[3:4], 3_000_000)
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


def study(
    driver: Driver, what: str, act: Callable[[], object], panes: Callable[[], Panes], patience_s: float
) -> None:
    if times_s := driver.beside_studies(act, patience_s):
        refused = ", refused" * (not panes().isVisible())
        show(f"{what}{refused}: added to a call of {times_s[0]:.2g} s", times_s[1], "s", at_most=1)
        driver.turn_pages(panes())
    else:
        done = driver.window.shell.tasks.active[-1].fraction
        stop_s = driver.seconds(driver.window.task_bar.cancel_button.click)
        show(f"{what}, cancelled at {done:.0%}: stopped after", stop_s, "s", at_most=2)
    driver.show_stall("on all its pages")


def views(driver: Driver, path: Path, name: str, patience_s: float) -> None:
    show(f"{name}: opened and drawn", driver.open(path), "s", at_most=1)
    driver.show_stall("opening")
    workspace = driver.workspace

    def turn_to(title: str) -> None:
        workspace.show_view(title)
        if title == STUDIES["dynamics"].title:
            # The exponents add one figure, and would take a minute of each sweep.
            workspace.view.settings.forms[0].set_values({"exponents": "none"})
            workspace.choices.changed.emit()

    for title in list(TABS)[1:]:
        study(driver, f"{name}: {title}", partial(turn_to, title), lambda: workspace.view.panes, patience_s)
    driver.seconds(partial(workspace.show_view, "Network"))
    if workspace.view.isVisible():
        network(driver, path.parent, name)
    driver.show_totals(name)


def network(driver: Driver, folder: Path, name: str) -> None:
    def export_dialog() -> ExportDialog | None:
        return next(filter(ExportDialog.isVisible, driver.window.findChildren(ExportDialog)), None)

    view, choices = driver.workspace.view, driver.workspace.choices
    scores = np.concatenate([curve.y for curve in view.sorted.item.curves])
    levels = np.quantile(scores, np.linspace(0.9, 1, 20))
    show(
        f"{name}: a move of the threshold",
        driver.median_ms(view.sorted.dragged.emit, levels),
        "ms",
        at_most=33,
    )
    steps = np.arange(12) % len(choices.opened.whole.steps)
    show(f"{name}: the next step", driver.median_ms(choices.go_to, steps.tolist()), "ms", at_most=100)
    driver.seconds(partial(choices.go_to, 0, all_steps=True))
    driver.seconds(view.network.structure.click)
    driver.seconds(view.network.structure.click)
    driver.show_stall("in these, and laying the graph out")
    for card in (view.matrix, view.network):
        what = f"{name}: {card.item.name} as PDF"
        shown_s = driver.seconds(card.export, lambda: (new := export_dialog()) and new.copy.isEnabled())
        dialog = export_dialog()
        with patch.object(dialogs, "file_to_save", lambda *_: folder / "figure.pdf"):
            saved_s = driver.seconds(dialog.save.click, lambda tasks=dialog.tasks: tasks.idle)
        show(f"{what}, after a preview in {shown_s:.2g} s", saved_s, "s")
    driver.show_stall("exporting")


def comparison(driver: Driver, run: StoredRun, patience_s: float) -> None:
    page = driver.window.pages["Compare"]
    for count in (3, 30):
        paths = [run.path.with_name(f"alike {k}.h5") for k in range(count)]
        for path in paths:
            if not path.exists():
                repeated(run, path, run.log.steps[:8], 30_000)
        for name in ("synchrony", "infer"):
            page.compare([])
            page.study.setCurrentText(STUDIES[name].title)
            what = f"{count} runs of 8 steps: {STUDIES[name].title}"
            study(driver, f"{what} overlaid", partial(page.compare, paths), lambda: page.panes, patience_s)
            study(driver, f"{what} averaged", page.average.toggle, lambda: page.panes, patience_s)
            page.compare([])
            page.average.toggle()
    driver.show_totals("Comparing")


def editors(driver: Driver, folder: Path) -> None:
    """No bench is connected, since the pages have not been started."""
    connect, sweep = (driver.window.pages[title] for title in ("Connect", "Sweep"))
    driver.seconds(partial(driver.window.show_page, "Connect"))
    for circuits in (4, 12, 28, 120):
        links = [[i + 1, j + 1] for i, j in make_wiring(circuits=circuits)]
        path = folder / f"rig {circuits}.toml"
        save_rig(make_rig({"card": {"inputs": list(range(circuits))}, "wiring": {"links": links}}), path)
        driver.seconds(partial(connect.open_file, path))
        click_ms = driver.median_ms(partial(connect.wiring.toggle, 0), [1, 2, 3] * 2)
        show(f"A link clicked in the wiring editor of {circuits} circuits", click_ms, "ms", at_most=100)
        driver.show_stall("opening that rig and editing it")
    driver.seconds(partial(driver.window.show_page, "Sweep"))
    for runs in (10, 100):
        actions = [RunAction(run=f"run-{k}", plan=rigapp.Plan(repeats=1 + k % 30)) for k in range(runs)]
        save_campaign(Campaign(action=actions), user_folder("config") / "queue.toml", replace=True)
        sweep.queue.restore()
        add_ms = driver.median_ms(lambda _: sweep.add_button.click(), range(3))
        show(f"A plan added to a queue of {runs} runs", add_ms, "ms", at_most=100)
        driver.show_stall("adding to it")


def main(folder: Path) -> None:
    parts = ["start", "catalogue", "traces", "views", "compare", "editors"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--patience", type=float, default=40)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["small", "usual", "tenfold", "grid"])
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    asked = parser.parse_args()
    os.environ["RIGAPP_HOME"] = str(folder)
    if sys.platform == "linux" and "DISPLAY" not in os.environ:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if "start" in asked.only:
        starting()
    run = StoredRun(rigapp.sweep(folder / "usual.h5", fast=True, seed=1).path)
    collector = application.start_qt()
    driver = Driver()
    if "catalogue" in asked.only:
        listing(driver, run, asked.runs)
    if "traces" in asked.only:
        traces(driver, run, folder, asked.minutes)
    for size in asked.sizes if "views" in asked.only else ():
        views(driver, recording_of(size, run), SIZES[size], asked.patience)
    if "compare" in asked.only:
        comparison(driver, run, asked.patience)
    if "editors" in asked.only:
        editors(driver, folder)
    show("From light to dark", 1000 * driver.seconds(driver.window.switch_theme), "ms")
    driver.window.close()
    collector.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
