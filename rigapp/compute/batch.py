"""Analysing many stretches of samples at once, on this machine's cores or on a Dask cluster.

Each task is read, looked up in the cache and stored by a thread of this process, so memory holds one stretch
for each thread, and a cluster needs neither the files nor the cache.
"""

import inspect
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, Self, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from analysis.signals.sampling import Progress, no_progress
from rigapp.compute.cache import Cache
from rigapp.compute.elsewhere import POLL_S, Cluster, Processes, WorkersLost
from rigapp.errors import RigappError, explain
from rigapp.model.recording import Step

Result = TypeVar("Result")

# Threads start at once, but the methods hold Python's global lock for much of their time. Processes take
# about half a second to start, which a job repays if it has this many tasks and this many samples.
PROCESSES_FROM_TASKS = 8
PROCESSES_FROM_SAMPLES = 240_000
_LEAST_TASK_SAMPLES = 10_000
"""A shorter task takes about as long."""


@dataclass(frozen=True)
class Task(Generic[Result]):
    """One call of `analyse`, with the samples of each of `stretches` as an argument."""

    analyse: Callable[..., Result]
    """A top-level function or a `partial` of one. It is given `progress` too if it takes that."""
    stretches: Sequence[tuple[Step, int, int]] = ()
    """Each a step, its first sample to read, and the one after the last."""
    cost: float = 1.0
    """Its time for a sample, as a share of the time that link inference takes."""


@dataclass(frozen=True)
class Failure:
    """Why one stretch or one file could not be analysed."""

    error: Exception

    @property
    def message(self) -> str:
        return explain(self.error)


class Shares:
    """The progress of `count` parts that run on other threads, and whose outcomes are taken in order.

    A part is cancelled when it next tells its progress after the `with` block has ended, or `stopped` is set.
    """

    def __init__(self, count: int, progress: Progress, stopped: threading.Event | None = None) -> None:
        self._count, self._progress, self._stopped = count, progress, stopped
        self._fractions: dict[int, float] = {}
        self._done, self._abandoned = 0.0, False
        self._adding = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned = True

    def of(self, part: int) -> Progress:
        def advance(fraction: float) -> None:
            if self._abandoned or (self._stopped and self._stopped.is_set()):
                raise CancelledError
            self._raise_to(part, fraction)

        return advance

    def outcome(self, part: int, future: Future[Result]) -> Result:
        """Wait for it, and meanwhile tell the progress of all on this thread."""
        while True:
            self._progress(min(self._done / self._count, 1.0))
            if future.done():
                self._raise_to(part, 1.0)
                return future.result()
            wait([future], POLL_S)

    def _raise_to(self, part: int, fraction: float) -> None:
        with self._adding:
            if (gain := fraction - self._fractions.get(part, 0.0)) > 0:
                self._fractions[part] = fraction
                self._done += gain


class Workers:
    """Where tasks run, for the length of a `with` block. Several studies can share it at the same time.

    `jobs` is how many tasks run at once, by default one for each core. `scheduler` is the address of a Dask
    scheduler. With `cache`, which may name a folder, a result is computed once for the same samples, options
    and code. The size of the first job decides, once, between this machine's threads and its processes.
    """

    def __init__(
        self, *, jobs: int | None = None, scheduler: str | None = None, cache: bool | Path = True
    ) -> None:
        if jobs is not None and jobs < 1:
            raise RigappError(f"jobs must be 1 or more, not {jobs}.")
        self._cache = Cache(None if cache is True else cache) if cache else None
        cluster = None if scheduler is None else Cluster(scheduler)
        self.jobs: int = jobs or (cluster.tasks_at_once if cluster else joblib.cpu_count())
        self.files = 1
        """How many recordings are to be studied. The first stands for the size of the others."""
        self._elsewhere: Cluster | Processes | None = cluster
        self._in_processes: bool | None = None
        self._threads = ThreadPoolExecutor(self.jobs, "rigapp-task")
        self._stopped = threading.Event()
        self._starting = threading.Lock()
        self._blas_limit = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._threads.shutdown(cancel_futures=True)
        self._blas_limit.close()
        if self._elsewhere:
            self._elsewhere.close()
        if self._cache:
            self._cache.trim()

    def map(self, tasks: Sequence[Task[Result]], progress: Progress = no_progress) -> list[Result | Failure]:
        """Return each task's result or failure, in order. `progress` is called on the caller's thread."""
        with self._starting:
            if self._in_processes is None:
                self._in_processes = self.jobs > 1 and self._processes_pay(tasks)
                # Tasks take a core each. Only a loaded BLAS can be limited, and by now the study's is.
                self._blas_limit.enter_context(threadpool_limits(1, "blas"))
        with Shares(len(tasks), progress, self._stopped) as shares:
            futures = [
                self._threads.submit(attempt, self._run, task, shares.of(k)) for k, task in enumerate(tasks)
            ]
            results = [shares.outcome(k, future) for k, future in enumerate(futures)]
        progress(1.0)
        return results

    def _run(self, task: Task[Result], progress: Progress) -> Result:
        try:
            progress(0.0)
            samples = [step.read(start, stop) for step, start, stop in task.stretches]
            compute = partial(self._compute, partial(task.analyse, *samples), progress)
            return self._cache.remembered(task.analyse, samples, compute) if self._cache else compute()
        finally:
            progress(1.0)

    def _compute(self, call: Callable[..., Result], progress: Progress) -> Result:
        with self._starting:
            # Even an idle pool starts a process, which a job that is all in the cache can do without.
            if self._in_processes and not self._elsewhere:
                self._elsewhere = Processes(self.jobs)
        if self._elsewhere:
            return self._elsewhere.run(call, progress)
        return call(progress=progress) if "progress" in inspect.signature(call).parameters else call()

    def _processes_pay(self, tasks: Sequence[Task[Result]]) -> bool:
        samples = sum(
            task.cost * max(sum(stop - start for _, start, stop in task.stretches), _LEAST_TASK_SAMPLES)
            for task in tasks
        )
        return (
            self.files * len(tasks) >= PROCESSES_FROM_TASKS and self.files * samples >= PROCESSES_FROM_SAMPLES
        )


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


@contextmanager
def workers_or_default(workers: Workers | None) -> Iterator[Workers]:
    """Yield the caller's workers, or all cores of this machine with no cache."""
    with ExitStack() as stack:
        yield workers or stack.enter_context(Workers(cache=False))
