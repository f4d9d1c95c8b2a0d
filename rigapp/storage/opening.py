"""Read a run, whether it is finished, running or interrupted. Nothing is altered."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from drivers.card_facts import CardFacts
from rigapp.errors import RigappError
from rigapp.model.log import RunLog, Take
from rigapp.model.recording import Recording, Step, Volts
from rigapp.storage import hdf5, journal


@dataclass(frozen=True)
class _Samples:
    """One take's samples. They stay within reach when the journal gives way to the HDF5 file."""

    path: Path
    run_id: str
    card: CardFacts
    take: int
    extents: journal.Extents | None

    def __call__(self, start: int, stop: int) -> Volts:
        return self.card.volts(self.counts(start, stop))

    def counts(self, start: int, stop: int) -> NDArray[np.int16]:
        # The HDF5 file comes first, since a resumed run has a new journal under the old name.
        counts = self._finalised(start, stop) if self.path.exists() else None
        if counts is None and self.extents:
            with suppress(FileNotFoundError):
                source = journal.journal_of(self.path)
                counts = journal.read_rows(source, self.extents, len(self.card.scaling), start, stop)
        if counts is None and (counts := self._finalised(start, stop)) is None:
            raise RigappError(f"Take {self.take} is missing from {self.path} and from its journal.")
        return counts

    def _finalised(self, start: int, stop: int) -> NDArray[np.int16] | None:
        return hdf5.read_rows(self.path, self.run_id, self.take, start, stop)


class StoredRun:
    """The log and the raw samples of a run. A journal holds the later news, so it outranks the HDF5 file."""

    def __init__(self, path: Path) -> None:
        self.path = run_name(path)
        self._absolute = self.path.absolute()
        try:
            contents = journal.read_journal(journal.journal_of(self.path))
        except FileNotFoundError:
            contents = journal.JournalContents(hdf5.read_log(self.path), {}, 0)
        else:
            _refuse_stranger(self.path, contents.log)
        self.log, self._extents, self.unread_bytes = contents.log, contents.extents, contents.unread_bytes

    def counts(self, take: Take, start: int, stop: int) -> NDArray[np.int16]:
        return self._samples(take).counts(start, stop)

    def step(self, take: Take) -> Step:
        return Step(tap=take.tap, coupling=take.coupling, samples=take.samples, source=self._samples(take))

    def _samples(self, take: Take) -> _Samples:
        log = self.log
        return _Samples(self._absolute, log.run_id, log.card, take.number, self._extents.get(take.number))


def run_name(path: Path) -> Path:
    """The name of a run, given that or its journal's."""
    return path.with_suffix("") if path.suffix == journal.SUFFIX else path


def is_run(path: Path) -> bool:
    name = run_name(path)
    return bool(name.name) and (journal.journal_of(name).is_file() or hdf5.holds_run(name))


def require_run(path: Path) -> Path:
    """Return the name of a run, or raise as opening it would, without going through its journal."""
    name = run_name(path)
    if name.is_dir():
        raise RigappError(f"{name} is a folder. Give a run that rigapp recorded, such as run.h5.")
    try:
        log = journal.read_first_log(journal.journal_of(name))
    except FileNotFoundError:
        hdf5.read_log(name)
    else:
        _refuse_stranger(name, log)
    return name


def open_run(path: Path) -> Recording:
    run = StoredRun(path)
    log = run.log
    return Recording(
        path=run.path,
        channels=list(log.channels),
        rate_hz=log.card.rate_hz,
        steps=[run.step(take) for take in log.steps],
        complete=log.complete,
        delays_s=log.card.delays_s,
        wiring=None if log.wiring is None else list(log.wiring),
        simulated=log.card.simulated,
        log=log,
    )


def _refuse_stranger(path: Path, log: RunLog) -> None:
    if path.exists() and not (hdf5.holds_run(path) and hdf5.read_log(path).run_id == log.run_id):
        raise RigappError(
            f"{path} and {journal.journal_of(path)} do not belong to the same run. Rename one of them."
        )
