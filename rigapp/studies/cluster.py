"""Running analyses on a Dask cluster, whose workers have the same rigapp installed."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from threadpoolctl import threadpool_limits

from analysis.signals import Progress
from rigapp.errors import RigappError
from rigapp.recording import Volts

Result = TypeVar("Result")

CONNECT_S = 10
FIRST_WORKER_S = 60
_POLL_S = 0.2


class SchedulerLost(RigappError):
    """Unlike a bad file, this ends the whole batch."""


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise RigappError(
                "A scheduler needs Dask. Install it with: pip install 'rigapp[cluster]'"
            ) from None
        try:
            self._client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RigappError(
                f"No Dask scheduler answers at {address} ({error}). Give the address that "
                "`dask scheduler` printed, or leave it out to work on this machine."
            ) from None
        try:
            self._client.wait_for_workers(1, FIRST_WORKER_S)
        except TimeoutError:
            self.close()
            raise RigappError(
                f"The scheduler at {address} has no workers. Start some with `dask worker {address}`."
            ) from None
        self._address = address
        # Dask advises against samples in a task, but scattered ones would be lost with their worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        # Twice the workers' threads, so that a stretch is on its way while the one before is analysed.
        self.tasks_at_once = 2 * sum(self._client.nthreads().values())

    def run(self, analyse: Callable[..., Result], x: Volts, progress: Progress) -> Result:
        """Return `analyse(x)`. The scheduler holds the samples, and hands them on if a worker dies."""
        import distributed

        try:
            future = self._client.submit(_on_one_thread, analyse, x, pure=False)
            while not future.done():
                progress(0.0)
                with suppress(TimeoutError):
                    distributed.wait(future, _POLL_S)
            return cast(Result, future.result())
        except (
            distributed.client.FutureCancelledError,
            distributed.client.ClosedClientError,
            OSError,
        ) as error:
            raise SchedulerLost(
                f"The scheduler at {self._address} was lost ({error}). Start it and run this again: "
                "the results so far are in the cache."
            ) from None

    def close(self) -> None:
        self._client.close()


def _on_one_thread(analyse: Callable[..., Result], x: Volts) -> Result:
    with threadpool_limits(1, "blas"):
        return analyse(x)
