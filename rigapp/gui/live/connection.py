"""The rig in use and its feed of samples, which all live pages share."""

import importlib
import sys
import time
from collections.abc import Callable
from concurrent.futures import wait
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from threadpoolctl import threadpool_limits

from analysis.signals.sampling import Progress
from rigapp.bench.live.feed import Feed
from rigapp.errors import DeviceError, RigappError
from rigapp.gui.page import Shell
from rigapp.gui.tasks import Cancelled
from rigapp.model.rig import Rig

if TYPE_CHECKING:
    from rigapp.bench.connection import Bench
    from rigapp.bench.live.bench_feed import BenchFeed

Result = TypeVar("Result")
_FRAME_MS = 25
_POLL_S = 0.05
# Longer than any move of the controls holds the reading up.
_STALLED_S = 2.0


class Connection(QObject):
    changed = Signal()
    """The feed is another one, or there is none."""
    busy_changed = Signal()
    frame = Signal()
    """Time to draw the latest samples."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.feed: Feed | None = None
        self.bench_feed: BenchFeed | None = None
        """The feed, if it is a bench."""
        self.rig = Rig()
        self.rig_file: Path | None = None
        """What was last connected with, and its file if it has one and was not edited."""
        self.busy: str | None = None
        """The work that has the bench to itself."""
        self._opened: Feed | None = None
        """Set on the task's thread, so that `close` finds a feed that the window has not yet heard of."""
        self._trouble: str | None = None
        self._rows_seen, self._seen_s = 0, 0.0
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def stalled(self) -> bool:
        """Whether a bench has stopped giving samples, so that its latest say nothing of the present."""
        return self.bench_feed is not None and time.monotonic() - self._seen_s > _STALLED_S

    @property
    def absence(self) -> str:
        """What an empty view says."""
        if self.feed:
            return "No samples are coming from the card." if self.stalled else "Waiting for samples…"
        if self.busy:
            return f"{self.busy}…"
        return "Nothing is connected. Choose a card, the simulator or a replay under Connect."

    def require_free(self) -> None:
        if self.busy:
            raise RigappError(f"The bench is busy ({self.busy}). Wait for that, or stop it.")

    def open_bench(self, rig: Rig, file: Path | None = None) -> None:
        def connect() -> Feed:
            from rigapp.bench.live.bench_feed import BenchFeed

            return BenchFeed(rig)

        self.require_free()
        self.rig, self.rig_file = rig, file
        self._switch("Starting the simulator" if rig.starts_simulator else "Connecting", connect, bench=True)

    def replay(self, path: Path) -> None:
        def play() -> Feed:
            from rigapp.bench.live.replay import Replay
            from rigapp.formats.loading import load

            return Replay(load(path))

        self._switch(f"Opening {path.name}", play)

    def release(self) -> None:
        self._switch("Disconnecting", lambda: None)

    def close(self) -> None:
        self._timer.stop()
        try:
            self._close_opened()
        except DeviceError as error:
            # The window is gone by now.
            print(error, file=sys.stderr)

    def on_bench(
        self,
        title: str,
        job: Callable[["Bench", Progress], Result],
        done: Callable[[Result], object] | None = None,
        *,
        abort: Callable[[], object] = lambda: None,
        **outcomes: Any,
    ) -> None:
        """Give the bench to `job`, as `exclusively` does. A cancel calls `abort`, and is waited out."""
        bench_feed = self.bench_feed
        if bench_feed is None:
            raise RigappError("This needs a bench. Connect to a card or the simulator first.")

        def work(progress: Progress) -> Result:
            fraction = 0.0

            def advance(part: float) -> None:
                nonlocal fraction
                progress(fraction := part)

            future = bench_feed.submit(lambda bench: job(bench, advance))
            while not wait([future], _POLL_S).done:
                try:
                    progress(fraction)
                except Cancelled:
                    abort()
            return future.result()

        self.exclusively(title, work, done, **outcomes)

    def exclusively(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object] | None = None,
        *,
        failed: Callable[[Exception], object] | None = None,
        ended: Callable[[], object] = lambda: None,
        cancellable: bool = True,
    ) -> None:
        """Keep the bench from all other use while `work` runs. `ended` follows any outcome."""
        self._claim(title)

        def finish(then: Callable[[], object]) -> None:
            self._set_busy(None)
            try:
                then()
            finally:
                ended()

        self._shell.tasks.start(
            title,
            work,
            lambda result: finish(lambda: done and done(result)),
            failed=lambda error: finish(lambda: (failed or self._shell.banner.error)(error)),
            stopped=lambda: finish(lambda: None),
            cancellable=cancellable,
        )

    def _switch(self, title: str, open_feed: Callable[[], Feed | None], *, bench: bool = False) -> None:
        def work(progress: Progress) -> None:
            self._close_opened()
            self._opened = open_feed()
            # The window's own thread needs these from now on, and loading them would stall it.
            for module in (
                "analysis.dynamics.synchrony",
                "networkx",
                "scipy.optimize",
                "rigapp.storage.naming",
            ):
                importlib.import_module(module)
            # BLAS's threads spin while they wait, on the cores that the reader and the drawing need.
            threadpool_limits(1, "blas")

        def show(error: Exception | None = None) -> None:
            self.busy = None
            self._show(self._opened, bench=bench)
            if error:
                self._shell.banner.error(error)

        self._claim(title)
        self._show(None)
        self._shell.tasks.start(title, work, lambda _: show(), failed=show, stopped=show)

    def _close_opened(self) -> None:
        feed, self._opened = self._opened, None
        if feed:
            feed.close()

    def _claim(self, title: str) -> None:
        self.require_free()
        self._set_busy(title)

    def _set_busy(self, title: str | None) -> None:
        self.busy = title
        self.busy_changed.emit()

    def _show(self, feed: Feed | None, *, bench: bool = False) -> None:
        self.feed, self.bench_feed = feed, cast("BenchFeed | None", feed if bench else None)
        if feed is None:
            self._timer.stop()
            self._shell.source.set_source("none")
        else:
            self._seen_s = time.monotonic()
            self._timer.start()
            if bench:
                self._shell.source.set_source("simulated" if feed.simulated else "real", feed.name)
            else:
                self._shell.source.set_source("replay", feed.name + ", simulated" * bool(feed.simulated))
        self.changed.emit()
        self.busy_changed.emit()

    def _tick(self) -> None:
        trouble, banner = self.feed.trouble if self.feed else None, self._shell.banner
        # The error of a run that this trouble has ended says as much, and offers to resume.
        if trouble != self._trouble and not (banner.kind == "error" and banner.offer_button.isVisible()):
            if trouble:
                banner.warning(trouble)
            elif banner.text == self._trouble:
                banner.info("The signals are back.")
            self._trouble = trouble
        if self.feed and self.feed.history.end != self._rows_seen:
            self._rows_seen, self._seen_s = self.feed.history.end, time.monotonic()
        self.frame.emit()
