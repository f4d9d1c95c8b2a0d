"""Append to a run's journal on a thread of its own, so that a slow disk does not hold up the reader."""

import os
import queue
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rigapp.model.log import Event, RunLog, Take, now
from rigapp.storage.journal_records import SIGNATURE, Kind, packed
from rigapp.storage.log_json import EVENT, LOG, TAKE
from rigapp.storage.safe_write import drafting, write_bytes

_SYNC_S = 1.0
_QUEUED_RECORDS = 1000
# Between two records, a tenth of a second apart: far more than the card gives, and less than a disk takes.
_COPIED_BYTES = 4_000_000


class JournalWriter:
    """A failed write is raised by the next call. The caller holds the run's lock."""

    def __init__(
        self, path: Path, log: RunLog, on_event: Callable[[Event], None] = lambda event: None
    ) -> None:
        """`on_event` hears of the events that the writer adds by itself."""
        self._on_event = on_event
        # No sample can be read without the log, so it stands twice.
        self._opening = SIGNATURE + 2 * packed(Kind.LOG, LOG.dump_json(log))
        write_bytes(path, self._opening, replace=True)
        self._open(path.absolute())
        self._wanted_path, self._takes = self._path, len(log.takes)
        self._restoring: Iterator[None] | None = None
        self._queue: queue.Queue[tuple[Kind, bytes] | None] = queue.Queue(_QUEUED_RECORDS)
        self._failure: OSError | None = None
        self._thread = threading.Thread(target=self._write_queued, name="journal", daemon=True)
        self._thread.start()

    def add_take(self, take: Take) -> None:
        """Begin a take, or bring one up to date."""
        self._takes = max(self._takes, take.number + 1)
        self._add(Kind.TAKE, TAKE.dump_json(take))

    def add_samples(self, counts: NDArray[np.int16]) -> None:
        self._add(Kind.SAMPLES, counts.astype("<i2", copy=False).tobytes())

    def add_event(self, event: Event) -> None:
        self._add(Kind.EVENT, EVENT.dump_json(event))

    def flush(self) -> None:
        """Wait until all that was added has reached the operating system."""
        self._queue.join()
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()
        # After a failed write, closing tries the same bytes again.
        with suppress(OSError):
            self._file.close()
        if self._failure:
            raise self._failure
        if self._path != self._wanted_path:
            raise OSError(f"another file took its journal's name, so the run is {self._path.with_suffix('')}")

    def _open(self, path: Path) -> None:
        self._path, self._file, self._identity = path, path.open("a+b"), path.stat()

    def _add(self, kind: Kind, payload: bytes) -> None:
        if self._failure:
            raise self._failure
        self._queue.put((kind, payload))

    def _write_queued(self) -> None:
        synced_s = time.monotonic()
        while True:
            item = self._queue.get()
            try:
                if item and not self._failure:
                    self._file.write(packed(*item))
                    self._file.flush()
                if not item or item[0] != Kind.SAMPLES or time.monotonic() - synced_s >= _SYNC_S:
                    os.fsync(self._file.fileno())
                    synced_s = time.monotonic()
                self._keep_name(at_once=not item)
            except OSError as error:
                self._failure = self._failure or error
            self._queue.task_done()
            if not item:
                return

    def _keep_name(self, *, at_once: bool) -> None:
        """If the journal was moved or deleted, write it again from the open file, a piece at each call."""
        if self._restoring is None:
            with suppress(FileNotFoundError):
                if os.path.samestat(self._identity, self._path.stat()):
                    return
            self._restoring = self._restore()
        for _ in self._restoring:
            if not at_once:
                return
        self._restoring = None

    def _restore(self) -> Iterator[None]:
        path = self._path
        path.parent.mkdir(parents=True, exist_ok=True)
        # What has the name now may be replaced only if it is a copy of ours, as a sync client makes.
        with suppress(FileNotFoundError), path.open("rb") as other:
            if other.read(len(self._opening)) != self._opening:
                path = path.with_name(f"{uuid.uuid4().hex[:8]}-{path.name}")
        with drafting(path, replace=True) as draft, draft.open("wb") as copy:
            while True:
                self._file.seek(copy.tell())
                if copy.write(self._file.read(_COPIED_BYTES)) < _COPIED_BYTES:
                    break
                yield
            text = (
                "The journal was moved or deleted during the run. It was written again, and nothing is lost."
            )
            event = Event(kind="warning", time=now(), text=text, take=self._takes)
            copy.write(packed(Kind.EVENT, EVENT.dump_json(event)))
        self._file.close()
        self._open(path)
        self._on_event(event)
