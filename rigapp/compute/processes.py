"""Running analyses in processes of this machine, for long jobs on more cores than threads can use."""

import signal
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from joblib.externals import loky

from analysis.signals.sampling import Progress
from rigapp.compute.cluster import POLL_S, WorkersLost
from rigapp.model.recording import Volts

Result = TypeVar("Result")

_IDLE_S = 30
"""After which a process ends by itself, so that none outlives a program that was killed."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Processes:
    """They start at the first task and, unlike multiprocessing's, do not run the user's script again."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool: loky.ProcessPoolExecutor | None = None
        self._starting = threading.Lock()

    def run(self, analyse: Callable[..., Result], x: Volts, progress: Progress) -> Result:
        try:
            future = self._started().submit(analyse, x)
            while not future.done():
                progress(0.0)
                with suppress(TimeoutError):
                    future.exception(POLL_S)
            return cast(Result, future.result())
        except loky.BrokenProcessPool:
            raise WorkersLost(
                "A worker process died, perhaps for lack of memory. Run this again with fewer --jobs: "
                "the results so far are in the cache."
            ) from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)

    def _started(self) -> loky.ProcessPoolExecutor:
        """Even an idle pool starts a process that imports NumPy, which would take a core from a short job."""
        with self._starting:
            if self._pool is None:
                # loky replaces a process that has idled or grown, and says so.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                self._pool = loky.ProcessPoolExecutor(
                    self._count,
                    timeout=_IDLE_S,
                    env=_ONE_THREAD,
                    initializer=signal.signal,
                    initargs=(signal.SIGINT, signal.SIG_IGN),
                )
            return self._pool
