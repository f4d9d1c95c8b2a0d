"""The recordings in some folders, remembered so that a thousand are listed and searched at once."""

import json
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from analysis.signals.sampling import Progress, no_progress
from rigapp.errors import EXPLAINED
from rigapp.storage.folders import user_folder
from rigapp.storage.safe_write import write_bytes


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Only rigapp's own runs are opened. Of other files the catalogue knows the name, date and size."""

    path: str
    stamp: list[int]
    """The size and the time of change of each of its files, which tell whether it must be read again."""
    time: float
    """When it was started or, failing that, last changed, as a POSIX time."""
    size_bytes: int | None
    kind: str
    """A run is a "sweep" or a "recording", and a saved check has its own kind.

    Anything else goes by its suffix, or is a "folder".
    """
    origin: str | None = None
    state: str | None = None
    steps: int | None = None
    seconds: float | None = None
    taps: str | None = None
    rate_hz: float | None = None
    channels: Sequence[str] = ()
    wiring: Sequence[Sequence[int]] | None = None
    notes: Sequence[str] = ()
    tags: Sequence[str] = ()
    problems: Sequence[str] = ()
    """Gaps, warnings, and why the run ended early or cannot be read."""

    @cached_property
    def words(self) -> str:
        parts = (
            self.path,
            date_text(self.time),
            self.kind,
            self.origin,
            self.state,
            *self.notes,
            *self.tags,
            *self.problems,
        )
        return " ".join(filter(None, parts)).casefold()


def date_text(posix_time: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(posix_time))


def search(entries: Iterable[Entry], query: str) -> list[Entry]:
    """Return the entries that hold every word of the query, in their path, date, state, notes or tags."""
    wanted = query.casefold().split()
    return [entry for entry in entries if all(word in entry.words for word in wanted)]


def remembered() -> list[Entry]:
    """Return what the last `scan` found, without looking at the recordings."""
    try:
        return [Entry(**fields) for fields in json.loads(_index().read_bytes())]
    except (OSError, ValueError, TypeError):
        return []


def scan(recordings: Iterable[Path], progress: Progress = no_progress) -> list[Entry]:
    """Return an entry for each of these recordings that exists, and for each saved check, newest first."""
    from rigapp.storage.logbook import saved_checks

    before = remembered()
    known = {entry.path: entry for entry in before}
    paths = [path.absolute() for path in (*recordings, *saved_checks()) if not _is_report_figure(path)]
    entries = []
    for done, path in enumerate(paths):
        progress(done / len(paths))
        if entry := _entry(path, known.get(str(path))):
            entries.append(entry)
    entries.sort(key=lambda entry: -entry.time)
    if entries != before:
        # The index only saves time, so a cache that cannot be written is no failure.
        with suppress(OSError):
            index = json.dumps([asdict(entry) for entry in entries])
            write_bytes(_index(), index.encode(), replace=True, durable=False)
    return entries


def _is_report_figure(path: Path) -> bool:
    return path.parent.name.endswith("_figures") and path.with_suffix(".svg").exists()


def _entry(path: Path, known: Entry | None) -> Entry | None:
    from rigapp.storage import logbook
    from rigapp.storage.journal import journal_of
    from rigapp.storage.opening import is_run
    from rigapp.storage.ownership import is_being_written

    found = []
    for part in (path, journal_of(path)):
        with suppress(OSError):
            found.append(part.stat())
    if not found:
        return None
    stamp = [value for status in found for value in (status.st_size, status.st_mtime_ns)]
    with suppress(OSError):
        stamp.append(logbook.notes_file(path).stat().st_mtime_ns)
    if known and known.stamp == stamp:
        return known
    is_folder = path.is_dir()
    entry = Entry(
        path=str(path),
        stamp=stamp,
        time=found[-1].st_mtime,
        size_bytes=None if is_folder else sum(status.st_size for status in found),
        kind="folder" if is_folder else path.suffix[1:].upper(),
        channels=[],
        notes=[],
        tags=[],
        problems=[],
    )
    try:
        if is_being_written(path):
            # Reading its journal would take the disk from the run.
            return replace(entry, stamp=[], kind="run", state="running")
        if logbook.is_check(path):
            return _with_check(entry)
        return _with_log(entry) if is_run(path) else _with_annotations(entry, "")
    except EXPLAINED as error:
        return replace(entry, stamp=[], state="unreadable", problems=[str(error)])


def _with_check(entry: Entry) -> Entry:
    from rigapp.storage.logbook import load_check

    check = load_check(Path(entry.path))
    return replace(
        entry,
        time=check.time.timestamp(),
        kind=check.kind,
        origin="simulated" if check.simulated else "measured",
        notes=[check.summary],
        problems=check.problems,
    )


def _with_annotations(entry: Entry, run_id: str) -> Entry:
    from rigapp.storage.logbook import annotations

    try:
        later = annotations(Path(entry.path), run_id)
    except EXPLAINED as error:
        return replace(entry, problems=[*entry.problems, str(error)])
    return replace(entry, notes=[*entry.notes, *(note.text for note in later.notes)], tags=later.tags)


def _with_log(entry: Entry) -> Entry:
    from rigapp.storage.opening import StoredRun

    log = StoredRun(Path(entry.path)).log
    taps = sorted({take.tap for take in log.steps if take.tap is not None})
    troubles = log.of_kind("gap", "warning", "aborted", "failed")
    state = "finished" if log.complete else log.ending.kind if log.ending else "interrupted"
    entry = replace(
        entry,
        time=log.started.timestamp(),
        kind="recording" if log.plan.free else "sweep",
        origin="simulated" if log.card.simulated else "measured",
        state=f"{state}, with gaps" if log.of_kind("gap") else state,
        steps=len(log.steps),
        seconds=sum(take.samples for take in log.steps) / log.card.rate_hz,
        taps=" to ".join(map(str, sorted({taps[0], taps[-1]}))) if taps else None,
        rate_hz=log.card.rate_hz,
        channels=list(log.channels),
        wiring=None if log.wiring is None else [list(link) for link in log.wiring],
        notes=[event.text for event in log.of_kind("note")],
        problems=list(dict.fromkeys(event.text for event in troubles if event.text)),
    )
    return _with_annotations(entry, log.run_id)


def _index() -> Path:
    return user_folder("cache") / "catalogue.json"
