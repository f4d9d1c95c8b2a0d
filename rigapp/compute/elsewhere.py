"""Running calls in other processes of this machine, or on a Dask cluster that has the same rigapp."""

import logging
import signal
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from joblib.externals import loky
from threadpoolctl import threadpool_limits

from analysis.signals.sampling import Progress
from rigapp.compute.source import source_digest
from rigapp.errors import RigappError

Result = TypeVar("Result")

CONNECT_S = 10
FIRST_WORKER_S = 60
POLL_S = 0.1
"""How often a waiting caller is told the progress, which is its chance to cancel."""

_IDLE_S = 30
"""After which a process ends by itself, so that none outlives a program that was killed."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkersLost(RigappError):
    """Unlike a bad file, this ends the whole batch."""


class Processes:
    """Unlike multiprocessing's, they do not run the user's script again. They start at the first call."""

    def __init__(self, count: int) -> None:
        # loky replaces a process that has idled or grown, and says so.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        self._pool = loky.ProcessPoolExecutor(
            count,
            timeout=_IDLE_S,
            env=_ONE_THREAD,
            initializer=signal.signal,
            initargs=(signal.SIGINT, signal.SIG_IGN),
        )

    def run(self, call: Callable[[], Result], progress: Progress) -> Result:
        try:
            future = self._pool.submit(call)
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
        self._pool.shutdown(kill_workers=True)


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise RigappError(
                "A scheduler needs Dask. In the folder of rigapp's source, run: pip install '.[cluster]'"
            ) from None
        # Dask logs a traceback for each failure that is explained here.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        # Dask advises against samples in a task, but scattered ones would be lost with their worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        self._address = address
        try:
            # A client that is given half an address cannot be closed again.
            distributed.comm.addressing.get_address_host_port(address)
            self._client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RigappError(
                f"No Dask scheduler answers at {address!r} ({error}). Give the address that "
                "`dask scheduler` printed, or leave it out to work on this machine."
            ) from None
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise
        # Twice the workers' threads, so that a stretch is on its way while the one before is analysed.
        self.tasks_at_once: int = 2 * sum(self._client.nthreads().values())

    def run(self, call: Callable[[], Result], progress: Progress) -> Result:
        """Return `call()`. The scheduler holds the samples, and hands them on if a worker dies."""
        future = None
        try:
            future = self._client.submit(_on_one_thread, call, pure=False)
            while self._client.status == "running":
                if future.done():
                    return cast(Result, future.result())
                progress(0.0)
                with suppress(TimeoutError):
                    future.exception(POLL_S)
        except Exception:
            # A lost connection shows as one of several errors, according to the moment at which it breaks.
            if self._client.status == "running" and not (future and future.cancelled()):
                raise
        raise WorkersLost(
            f"The scheduler at {self._address} was lost. Start it and run this again: "
            "the results so far are in the cache."
        )

    def close(self) -> None:
        self._client.close()

    def _check_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, FIRST_WORKER_S)
        except TimeoutError:
            raise RigappError(
                f"The scheduler at {self._address} has no workers. Start some with `dask worker ADDRESS`."
            ) from None
        versions = self._client.run(source_digest, on_error="return")
        if not (ours := source_digest()):
            raise RigappError("rigapp's source has changed since this program started. Start it again.")
        if others := [worker for worker, version in versions.items() if version != ours]:
            raise RigappError(
                f"The worker at {others[0]} has another rigapp than this machine, or none. "
                "Install the same one for the scheduler and every worker, and restart them."
            )


def _on_one_thread(call: Callable[[], Result]) -> Result:
    with threadpool_limits(1, "blas"):
        return call()
