"""The append-only file that a run is written to. Whatever precedes a crash can be read back."""

import dataclasses
import os
import queue
import struct
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from rigapp.errors import RigappError
from rigapp.model.log import FORMAT_VERSION, Event, RunLog, Take
from rigapp.storage.log_json import EVENT, LOG, TAKE

SUFFIX = ".journal"
_MAGIC = b"rigapp journal "
_SIGNATURE = _MAGIC + b"%d\n" % FORMAT_VERSION
# Kind, length of the payload, CRC of the payload; then the CRC of those three.
_FIELDS, _CHECK = struct.Struct("<BII"), struct.Struct("<I")
_HEAD_BYTES = _FIELDS.size + _CHECK.size
_SYNC_S = 1.0
_QUEUED_RECORDS = 1000


class _Kind(IntEnum):
    LOG = 1
    TAKE = 2
    EVENT = 3
    SAMPLES = 4
    """Rows of little-endian int16 that continue the latest take."""


def journal_of(run: Path) -> Path:
    return run.with_name(run.name + SUFFIX)


@dataclass
class Extents:
    """Where the samples of one take lie: block k holds the rows from `rows[k]` up to `rows[k + 1]`."""

    offsets: list[int] = field(default_factory=list)
    rows: list[int] = field(default_factory=lambda: [0])


@dataclass(frozen=True)
class JournalContents:
    log: RunLog
    extents: dict[int, Extents]
    """By take. The takes from before a resume have none, since they are in the HDF5 file."""
    unread_bytes: int


class JournalWriter:
    """Writes on a thread of its own, so that a slow disk does not hold up the card's reader.

    A failed write is raised by the next call. The caller holds the run's lock.
    """

    def __init__(self, path: Path, log: RunLog) -> None:
        # A journal appears with its log or not at all.
        draft = path.with_name(path.name + ".new")
        try:
            with draft.open("wb") as file:
                file.write(_SIGNATURE + _record(_Kind.LOG, LOG.dump_json(log)))
                _sync(file)
            rename_durably(draft, path)
        finally:
            draft.unlink(missing_ok=True)
        self._file = path.open("ab")
        self._queue: queue.Queue[tuple[_Kind, bytes] | None] = queue.Queue(_QUEUED_RECORDS)
        self._failure: OSError | None = None
        self._thread = threading.Thread(target=self._write_queued, name="journal", daemon=True)
        self._thread.start()

    def add_take(self, take: Take) -> None:
        """Begin a take, or bring the latest one up to date."""
        self._add(_Kind.TAKE, TAKE.dump_json(take))

    def add_samples(self, counts: NDArray[np.int16]) -> None:
        self._add(_Kind.SAMPLES, counts.astype("<i2", copy=False).tobytes())

    def add_event(self, event: Event) -> None:
        self._add(_Kind.EVENT, EVENT.dump_json(event))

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

    def _add(self, kind: _Kind, payload: bytes) -> None:
        if self._failure:
            raise self._failure
        self._queue.put((kind, payload))

    def _write_queued(self) -> None:
        synced_s = time.monotonic()
        while True:
            item = self._queue.get()
            try:
                if item and not self._failure:
                    self._file.write(_record(*item))
                    self._file.flush()
                if not item or item[0] != _Kind.SAMPLES or time.monotonic() - synced_s >= _SYNC_S:
                    _sync(self._file)
                    synced_s = time.monotonic()
            except OSError as error:
                self._failure = self._failure or error
            self._queue.task_done()
            if not item:
                return


def read_journal(path: Path) -> JournalContents:
    """Return everything before the first record that is cut off or damaged."""
    with path.open("rb") as file:
        log = _read_opening(file, path)
        takes, events = {take.number: take for take in log.takes}, list(log.events)
        extents: dict[int, Extents] = {}
        latest, read_to = Extents(), file.tell()
        for kind, payload in _records(file):
            read_to = file.tell()
            if kind == _Kind.SAMPLES:
                latest.offsets.append(read_to - len(payload))
                latest.rows.append(latest.rows[-1] + len(payload) // (2 * len(log.channels)))
            elif kind == _Kind.TAKE:
                take = TAKE.validate_json(payload)
                takes[take.number], latest = take, extents.setdefault(take.number, Extents())
            else:
                events.append(EVENT.validate_json(payload))
        unread_bytes = file.seek(0, os.SEEK_END) - read_to
    for number, extent in extents.items():
        takes[number] = dataclasses.replace(takes[number], samples=extent.rows[-1])
    log = dataclasses.replace(log, takes=tuple(takes.values()), events=tuple(events))
    return JournalContents(log, extents, unread_bytes)


def read_first_log(path: Path) -> RunLog:
    """Return the log that the journal begins with. No samples are read."""
    with path.open("rb") as file:
        return _read_opening(file, path)


def read_rows(path: Path, extents: Extents, channels: int, start: int, stop: int) -> NDArray[np.int16]:
    counts = np.empty((stop - start, channels), "<i2")
    block = int(np.searchsorted(extents.rows, start, "right")) - 1
    with path.open("rb") as file:
        row = start
        while row < stop:
            end = min(stop, extents.rows[block + 1])
            file.seek(extents.offsets[block] + 2 * channels * (row - extents.rows[block]))
            piece = np.frombuffer(file.read(2 * channels * (end - row)), "<i2")
            counts[row - start : end - start] = piece.reshape(end - row, channels)
            row, block = end, block + 1
    return counts


def rename_durably(source: Path, target: Path) -> None:
    """Replace `target`, and on POSIX make the new name outlast a power cut."""
    source.replace(target)
    if os.name == "posix":
        folder = os.open(target.parent, os.O_RDONLY)
        # Some network file systems cannot sync a folder.
        with suppress(OSError):
            os.fsync(folder)
        os.close(folder)


def _read_opening(file: BinaryIO, path: Path) -> RunLog:
    signature = file.readline(len(_SIGNATURE) + 8)
    if signature.startswith(_MAGIC) and signature.endswith(b"\n") and signature != _SIGNATURE:
        raise RigappError(f"{path} was written by a later version of rigapp. Upgrade to read it.")
    first = next(_records(file), None) if signature == _SIGNATURE else None
    if not first:
        raise RigappError(f"{path} does not begin as a run's journal does. It is damaged, or another file.")
    return LOG.validate_json(first[1])


def _record(kind: _Kind, payload: bytes) -> bytes:
    fields = _FIELDS.pack(kind, len(payload), zlib.crc32(payload))
    return fields + _CHECK.pack(zlib.crc32(fields)) + payload


def _records(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    while len(head := file.read(_HEAD_BYTES)) == _HEAD_BYTES:
        fields = head[: _FIELDS.size]
        if head[_FIELDS.size :] != _CHECK.pack(zlib.crc32(fields)):
            return
        kind, length, checksum = _FIELDS.unpack(fields)
        payload = file.read(length)
        if len(payload) < length or zlib.crc32(payload) != checksum:
            return
        yield kind, payload


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
