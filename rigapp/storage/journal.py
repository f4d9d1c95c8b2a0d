"""Read the append-only file that a run is written to. Damage costs only the step that it hit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from rigapp.errors import RigappError
from rigapp.model.log import FORMAT_VERSION, Event, RunLog, Take
from rigapp.storage.journal_records import SIGNATURE, Damage, Kind, Record, Torn, records
from rigapp.storage.log_json import EVENT, parse_log, parse_take

SUFFIX = ".journal"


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
    extents: dict[int, Extents] = field(default_factory=dict)
    """By take. The takes from before a resume have none, since they are in the HDF5 file."""
    unrecovered_from: int | None = None
    """The bytes from here on hold something that could not be read. It is 0 for a damaged journal."""


def read_journal(path: Path) -> JournalContents:
    """Return all that passes its checksums. Each damaged place is logged as a gap, with its cost."""
    with path.open("rb") as file:
        found = _records_after_signature(file, path)
        log, intact = _opening_log(found, path)
        reading = _Reading(log)
        unrecovered_from = None if intact else 0
        for item in found:
            if isinstance(item, Record):
                reading.add(item)
            elif isinstance(item, Damage):
                reading.skip(item)
                unrecovered_from = 0
            elif unrecovered_from is None:
                unrecovered_from = item.start
    return JournalContents(reading.log(), reading.extents, unrecovered_from)


def read_first_log(path: Path) -> RunLog:
    """Return the log that the journal begins with. No samples are read."""
    with path.open("rb") as file:
        return _opening_log(_records_after_signature(file, path), path)[0]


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


@dataclass
class _Loss:
    damage: Damage
    event: int
    """Its place among the events."""
    takes_before: int
    samples_follow: bool = False


class _Reading:
    """The log so far. Takes are numbered anew, since damage can remove one or cut one in two."""

    def __init__(self, opening: RunLog) -> None:
        self._opening = opening
        self._takes, self._events = list(opening.takes), list(opening.events)
        self._numbers = {take.number: [take.number] for take in opening.takes}
        """For each number as written, those of its pieces."""
        self._losses: list[_Loss] = []
        self._open: Extents | None = None
        self._latest: Take | None = None
        self.extents: dict[int, Extents] = {}

    def add(self, record: Record) -> None:
        if record.kind == Kind.SAMPLES:
            self._add_samples(record)
        elif record.kind == Kind.TAKE:
            self._add_take(parse_take(record.payload))
        elif record.kind == Kind.EVENT:
            event = EVENT.validate_json(record.payload)
            self._events.append(replace(event, take=len(self._takes)) if self._losses else event)

    def skip(self, damage: Damage) -> None:
        if damage.kind == Kind.LOG:
            return
        time = self._latest.started if self._latest else self._opening.started
        self._losses.append(_Loss(damage, len(self._events), len(self._takes)))
        self._events.append(Event(kind="gap", time=time, text="", take=len(self._takes)))
        if damage.kind != Kind.EVENT:
            self._open = None

    def log(self) -> RunLog:
        takes = [
            replace(take, samples=self.extents[take.number].rows[-1]) if take.number in self.extents else take
            for take in self._takes
        ]
        log = replace(self._opening, takes=tuple(takes))
        events, whole = list(self._events), {take.step for take in log.steps}
        for loss in self._losses:
            place = f"{loss.damage.stop - loss.damage.start} bytes from byte {loss.damage.start}"
            text = f"The journal is damaged ({place}). {self._cost(loss, whole)}"
            events[loss.event] = replace(events[loss.event], text=text)
        return replace(log, events=tuple(events))

    def _add_take(self, take: Take) -> None:
        for number in self._numbers.get(take.number, ()):
            self._takes[number] = replace(take, number=number, first_sample=self._takes[number].first_sample)
        # Late news of a take that damage has removed must not claim the samples of the take in hand.
        if take.number > next(reversed(self._numbers), -1):
            self._begin(take, take.first_sample)

    def _begin(self, take: Take, first_sample: int) -> None:
        number, self._latest = len(self._takes), take
        self._numbers.setdefault(take.number, []).append(number)
        self._takes.append(replace(take, number=number, first_sample=first_sample))
        self._open = self.extents[number] = Extents()

    def _add_samples(self, record: Record) -> None:
        # In a sweep, damage may hide a change of step, so samples behind it have no label.
        # A free recording has one setting throughout, and goes on in a new piece.
        if self._open is None and self._latest and self._opening.plan.free:
            before = self._takes[-1]
            self._begin(self._latest, before.first_sample + self.extents[before.number].rows[-1])
        if self._open is None:
            self._losses[-1].samples_follow = True
            return
        self._open.offsets.append(record.offset)
        self._open.rows.append(self._open.rows[-1] + len(record.payload) // (2 * len(self._opening.channels)))

    def _cost(self, loss: _Loss, whole: set[int]) -> str:
        if loss.damage.kind == Kind.EVENT:
            return "A note or another event is lost, but no sample."
        if self._opening.plan.free:
            return "Any samples in those bytes are lost, and the recording goes on in a new step."
        before = self._takes[loss.takes_before - 1].step if loss.takes_before else 0
        if after := self._takes[loss.takes_before :][:1]:
            last = after[0].step - bool(self.extents[after[0].number].offsets)
        else:
            last = before + (before in whole and (loss.samples_follow or loss.damage.kind == Kind.SAMPLES))
        lost = [step + 1 for step in range(before, last + 1) if step not in whole]
        if not lost:
            return "No finished step is known to be lost."
        steps = f"Step {lost[0]} is" if len(lost) == 1 else f"Steps {', '.join(map(str, lost))} are"
        return f"{steps} lost, as the plan counts them. `rigapp sweep --resume` takes what is missing."


def _records_after_signature(file: BinaryIO, path: Path) -> Iterator[Record | Damage | Torn]:
    signature = file.readline(len(SIGNATURE) + 8)
    if not (version := re.fullmatch(rb"rigapp journal (\d+)\n", signature)):
        # One spoilt byte is damage, and more than that is another kind of file.
        if sum(a == b for a, b in zip(signature, SIGNATURE, strict=False)) < len(SIGNATURE) - 2:
            return iter(())
        file.seek(len(SIGNATURE))
    elif int(version[1]) > FORMAT_VERSION:
        raise RigappError(f"{path} was written by a later version of rigapp. Upgrade to read it.")
    return records(file)


def _opening_log(found: Iterator[Record | Damage | Torn], path: Path) -> tuple[RunLog, bool]:
    """Return the first sound copy of the log, and whether no damage came before it."""
    for place, item in enumerate(found):
        if isinstance(item, Record):
            if item.kind == Kind.LOG:
                return parse_log(item.payload), place == 0
            break
    raise RigappError(f"{path} does not begin as a run's journal does. It is damaged, or another file.")
