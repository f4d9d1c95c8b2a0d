"""Work that runs on other threads, so that the window never waits for it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from analysis.signals.sampling import Progress

Result = TypeVar("Result")


class Cancelled(BaseException):
    """Raised inside work by its `progress`. Like KeyboardInterrupt, it passes `except Exception`."""


@dataclass(eq=False)
class Task:
    title: str
    key: str | None
    quiet: bool
    cancellable: bool
    work: Callable[[Progress], Any] = field(repr=False)
    done: Callable[[Any], object] | None
    failed: Callable[[Exception], object]
    stopped: Callable[[], object] | None
    fraction: float = 0.0
    cancelled: bool = False
    superseded: bool = False
    result: Any = field(default=None, repr=False)
    failure: Exception | None = None

    def progress(self, fraction: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.fraction = fraction

    def cancel(self) -> None:
        """Stop the work at its next call of `progress`, and drop its result."""
        self.cancelled = True


class Tasks(QObject):
    """Starts work, and brings each outcome back to the window's thread."""

    changed = Signal()
    _ended = Signal(object)

    def __init__(self, parent: QObject, report: Callable[[Exception], object]) -> None:
        super().__init__(parent)
        self._report = report
        self._threads: dict[Task, threading.Thread] = {}
        self._waiting: dict[str | None, Task] = {}
        self._closed = False
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object] | None = None,
        *,
        failed: Callable[[Exception], object] | None = None,
        stopped: Callable[[], object] | None = None,
        key: str | None = None,
        quiet: bool = False,
        cancellable: bool = True,
    ) -> Task:
        """Run `work(progress)` on a thread. It must touch no widget.

        Then one of `done(result)`, `failed(error)` (by default the banner) or, after a cancel, `stopped()`
        is called on the window's thread. A task supersedes the one with the same `key`, which is cancelled
        and calls nothing, and starts when that has ended. A `quiet` task is not shown in the status bar,
        and one that is not `cancellable` cannot be stopped from there.
        """
        task = Task(title, key, quiet, cancellable, work, done, failed or self._report, stopped)
        if self._closed:
            return task
        if key is not None and self.cancel(key):
            self._waiting[key] = task
        else:
            self._launch(task)
        self.changed.emit()
        return task

    def cancel(self, key: str) -> bool:
        """Drop the task with that key, with no call back. Return whether its thread still runs."""
        self._waiting.pop(key, None)
        running = [task for task in self._threads if task.key == key]
        for task in running:
            task.superseded = task.cancelled = True
        return bool(running)

    @property
    def active(self) -> list[Task]:
        return [task for task in (*self._threads, *self._waiting.values()) if not task.superseded]

    @property
    def idle(self) -> bool:
        return not self._threads

    def close(self) -> None:
        """Cancel everything and wait for the threads. Nothing is called back afterwards."""
        self._closed = True
        self._waiting.clear()
        for task in self._threads:
            task.cancel()
        while self._threads:
            self._threads.popitem()[1].join()

    def _launch(self, task: Task) -> None:
        self._threads[task] = threading.Thread(target=self._run, args=(task,), name=task.title)
        self._threads[task].start()

    def _run(self, task: Task) -> None:
        try:
            task.result = task.work(task.progress)
        except Cancelled:
            task.cancel()
        except Exception as error:
            task.failure = error
        self._ended.emit(task)

    def _deliver(self, task: Task) -> None:
        if self._closed:
            return
        self._threads.pop(task).join()
        if following := self._waiting.pop(task.key, None):
            self._launch(following)
        try:
            if task.cancelled:
                if task.stopped and not task.superseded:
                    task.stopped()
            elif task.failure:
                task.failed(task.failure)
            elif task.done:
                task.done(task.result)
        finally:
            self.changed.emit()
