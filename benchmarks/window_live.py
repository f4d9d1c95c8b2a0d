"""The window under load: traces drawn, the simulator running, a recording going, and live inference on top.

    python benchmarks/window_live.py [--minutes 1] [--rate 20000]

The load test is `--minutes 10 --rate 83000`, and the memory test `--minutes 30`. With no screen it draws
off-screen. The recording takes up to twice 2 MB a second of the temporary folder.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from targets import show

import rigapp
from hardware_sim.faults import Fault
from rigapp.gui.application import make_window, start_qt

CUTS = 5
USUAL_RATE_HZ = 20_000


class PaintCounter(QObject):
    paints = 0

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        self.paints += event.type() == QEvent.Type.Paint
        return False


def wait_until(condition: Callable[[], object], patience_s: float = 120) -> list[float]:
    """Run the event loop, and return the times at which it got round to a 5 ms timer."""
    loop, ticks_s = QEventLoop(), [time.perf_counter()]
    timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)

    def tick() -> None:
        ticks_s.append(time.perf_counter())
        if condition() or ticks_s[-1] - ticks_s[0] > patience_s:
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return ticks_s


def resident_mb() -> float:
    ours = psutil.Process()
    return sum(process.memory_info().rss for process in (ours, *ours.children())) / 1e6


def measure(folder: Path, minutes: float, rate_hz: float) -> None:
    def usual(target: float) -> float | None:
        """At other rates, only the samples and the memory have targets."""
        return target if rate_hz == USUAL_RATE_HZ else None

    (folder / "rig.toml").write_text(f"[card]\nrate_hz = {rate_hz}\n")
    window = make_window(folder / "rig.toml")
    window.show()
    window.start_pages()
    look, infer, sweep = (window.pages[title] for title in ("Look", "Infer", "Sweep"))
    connection, counter = look.connection, PaintCounter()
    look.traces.view.viewport().installEventFilter(counter)
    # Inference rests while its page is hidden. Here it must not.
    connection.frame.connect(infer.draw_frame)
    wait_until(lambda: connection.bench_feed and not connection.busy)
    look.bar.tap.setValue(15)
    wait_until(lambda: "exactly as intended" in infer.words.text)
    simulator, delays_s = connection.bench_feed.bench.simulator, []
    for i, j in connection.bench_feed.wiring[:CUTS]:
        simulator.inject(Fault("cut-link", i + 1, j + 1))
        ticks_s = wait_until(lambda link=(i, j): infer.network.roles.get(link) == "missing")
        delays_s.append(ticks_s[-1] - ticks_s[0])
        simulator.repair()
        wait_until(lambda: "exactly as intended" in infer.words.text)
    show(f"A cut link shows after, at worst of {CUTS}", max(delays_s), "s", at_most=usual(3))

    sweep.record()
    rates, stalls_s, sizes_mb, frames_s = [], [], [], []
    for _ in range(round(6 * minutes)):
        counter.paints, before_s = 0, time.thread_time()
        ticks_s = wait_until(lambda: False, 10)
        rates.append(counter.paints / (ticks_s[-1] - ticks_s[0]))
        frames_s.append((time.thread_time() - before_s) / counter.paints)
        stalls_s.append(np.diff(ticks_s).max())
        sizes_mb.append(resident_mb())
    window.close_without_asking()
    [path] = (folder / "data").glob("*.h5")
    log = rigapp.load(path).log
    held_s = sum(take.samples for take in log.steps) / log.card.rate_hz
    print(f"12 channels at {log.card.rate_hz:.0f} S/s for {minutes:g} min; {held_s:.0f} s recorded")
    show("Gaps in the recording", len(log.of_kind("gap")), at_most=0)
    show("Frames painted a second, mean", np.mean(rates), at_least=usual(30))
    show("Frames painted a second, worst 10 s", min(rates), at_least=usual(30))
    show("CPU time of the window's thread for each frame", 1000 * np.mean(frames_s), "ms")
    show("Longest stall of the event loop", 1000 * max(stalls_s), "ms", at_most=usual(100))
    # The history takes its 40 s to fill.
    if len(settled_mb := sizes_mb[6:]) >= 6:
        third = len(settled_mb) // 3
        show("Memory of window and simulator", np.median(settled_mb), "MB")
        growth_mb = np.median(settled_mb[-third:]) - np.median(settled_mb[:third])
        show("Its growth from the first third to the last", growth_mb, "MB", at_most=20)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--rate", type=float, default=USUAL_RATE_HZ)
    arguments = parser.parse_args()
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RIGAPP_HOME"] = scratch
        collector = start_qt()
        measure(Path(scratch), arguments.minutes, arguments.rate)
