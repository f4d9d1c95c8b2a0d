"""Analysing many stretches of samples at once, on this machine's cores or on a Dask cluster.

Each task is read, looked up in the cache and stored by a thread of this process, so memory holds one stretch
for each thread, and a cluster needs neither the files nor the cache.
"""

import inspect
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Generic, Self, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from analysis.signals.sampling import Progress, no_progress
from rigapp.compute import cache
from rigapp.compute.cluster import POLL_S, Cluster, WorkersLost
from rigapp.compute.processes import Processes
from rigapp.errors import RigappError, explain
from rigapp.model.recording import Step, Volts

Result = TypeVar("Result")

THREADS_FOR_S = 0.5
"""Threads start at once, but the methods hold Python's global lock for much of their time on short steps.

So a job goes on in processes once it has lasted this long, if enough is left to repay their start.
"""
PROCESSES_PAY_S = 3.0


@dataclass(frozen=True)
class Task(Generic[Result]):
    """One call of `analyse` on the samples of `step` from `start` up to `stop`."""

    analyse: Callable[..., Result]
    """A top-level function or a `partial` of one. It is given `progress` too if it takes that."""
    step: Step
    start: int = 0
    stop: int | None = None


@dataclass(frozen=True)
class Failure:
    """Why one stretch or one file could not be analysed."""

    error: Exception

    @property
    def message(self) -> str:
        return explain(self.error)


class Workers:
    """Where tasks run, for the length of a `with` block. Several studies can share it at the same time.

    `jobs` is how many tasks run at once, by default one for each core. `scheduler` is the address of a Dask
    scheduler. With `cache`, a result is computed once for the same samples, options and version.
    """

    def __init__(self, *, jobs: int | None = None, scheduler: str | None = None, cache: bool = True) -> None:
        if jobs is not None and jobs < 1:
            raise RigappError(f"jobs must be 1 or more, not {jobs}.")
        self._cache = cache
        self._cluster = None if scheduler is None else Cluster(scheduler)
        self.jobs: int = jobs or (self._cluster.tasks_at_once if self._cluster else joblib.cpu_count())
        self._threads = ThreadPoolExecutor(self.jobs, "rigapp-task")
        self._processes = Processes(self.jobs) if self.jobs > 1 and not self._cluster else None
        self._started_s = math.inf
        self._in_processes = False
        self._map_done = 0.0
        self.job_done: float | None = None
        """The fraction done of a job of many calls of `map`, where its caller knows that."""
        self._stopped = threading.Event()
        self._blas_limit = ExitStack()
        self._first_map = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._threads.shutdown(cancel_futures=True)
        self._blas_limit.close()
        if elsewhere := self._cluster or self._processes:
            elsewhere.close()
        if self._cache:
            cache.trim()

    def map(self, tasks: Sequence[Task[Result]], progress: Progress = no_progress) -> list[Result | Failure]:
        """Return each task's result or failure, in order. `progress` is called on the caller's thread."""
        if self._first_map.acquire(blocking=False):
            self._started_s = time.monotonic()
            # Tasks take a core each. Only a BLAS that is loaded can be limited, and by now the study's is.
            self._blas_limit.enter_context(threadpool_limits(1, "blas"))
        fractions = [0.0] * len(tasks)
        abandoned = threading.Event()

        def advance(position: int, fraction: float) -> None:
            if abandoned.is_set() or self._stopped.is_set():
                raise CancelledError
            fractions[position] = fraction

        def tell() -> None:
            self._map_done = sum(fractions) / len(tasks)
            progress(self._map_done)

        futures = [
            self._threads.submit(attempt, self._run, task, partial(advance, k))
            for k, task in enumerate(tasks)
        ]
        try:
            results = [outcome(future, tell) for future in futures]
        finally:
            abandoned.set()
        progress(1.0)
        return results

    def _run(self, task: Task[Result], progress: Progress) -> Result:
        try:
            progress(0.0)
            x = task.step.read(task.start, task.stop)
            compute = partial(self._compute, task.analyse, x, progress)
            return cache.remembered(task.analyse, x, compute) if self._cache else compute()
        finally:
            progress(1.0)

    def _compute(self, analyse: Callable[..., Result], x: Volts, progress: Progress) -> Result:
        if self._cluster:
            return self._cluster.run(analyse, x, progress)
        if self._processes and self._processes_pay():
            return self._processes.run(analyse, x, progress)
        if "progress" in inspect.signature(analyse).parameters:
            return analyse(x, progress=progress)
        return analyse(x)

    def _processes_pay(self) -> bool:
        spent_s = time.monotonic() - self._started_s
        done = self._map_done if self.job_done is None else self.job_done
        if spent_s >= THREADS_FOR_S and spent_s * (1 - done) >= PROCESSES_PAY_S * done:
            self._in_processes = True
        return self._in_processes


def attempt(work: Callable[..., Result], *arguments: object) -> Result | Failure:
    """Return the result of `work`, or its `Failure`."""
    try:
        return work(*arguments)
    except (CancelledError, WorkersLost):
        raise
    except Exception as error:
        # Tracebacks would keep the samples in memory for as long as the failure is kept.
        error.__cause__ = error.__context__ = None
        return Failure(error.with_traceback(None))


def outcome(future: Future[Result], while_waiting: Callable[[], None]) -> Result:
    while_waiting()
    while not future.done():
        wait([future], POLL_S)
        while_waiting()
    return future.result()


@contextmanager
def workers_or_default(workers: Workers | None) -> Iterator[Workers]:
    """Yield the caller's workers, or all cores of this machine with no cache."""
    with ExitStack() as stack:
        yield workers or stack.enter_context(Workers(cache=False))
