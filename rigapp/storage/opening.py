"""Read a run, whether it is finished, running or interrupted. Nothing is altered."""

from bisect import bisect
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from analysis.models.wiring import Wiring
from drivers.card_facts import CardFacts
from rigapp.errors import RigappError, explain
from rigapp.model.log import Event, RunLog, Take
from rigapp.model.recording import Recording, Step, Volts
from rigapp.storage import hdf5, journal, logbook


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
            contents = journal.JournalContents(hdf5.read_log(self.path))
        else:
            contents = _less_absent_takes(self.path, contents)
        self.log, self._extents = contents.log, contents.extents
        self.unrecovered_from = contents.unrecovered_from

    def counts(self, take: Take, start: int, stop: int) -> NDArray[np.int16]:
        return self._samples(take).counts(start, stop)

    def step(self, take: Take) -> Step:
        return Step(
            tap=take.tap,
            coupling=take.coupling,
            settings=take.settings,
            doubt=take.doubt,
            started=take.started,
            samples=take.samples,
            source=self._samples(take),
        )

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
    first_log(path)
    return run_name(path)


def first_log(path: Path) -> RunLog:
    """Return the log of a finished run, or that with which its journal begins."""
    name = run_name(path)
    if name.is_dir():
        raise RigappError(f"{name} is a folder. Give a run that rigapp recorded, such as run.h5.")
    try:
        log = journal.read_first_log(journal.journal_of(name))
    except FileNotFoundError:
        return hdf5.read_log(name)
    _finalised_takes(name, log)
    return log


def require_earlier_takes(path: Path) -> None:
    """Raise if a resumed run's journal is without the HDF5 file that holds its earlier takes."""
    log = journal.read_first_log(journal.journal_of(path))
    if _finalised_takes(path, log) < len(log.takes):
        raise RigappError(f"{_parted_text(path)} Or save the steps that are here with `rigapp export`.")


def open_run(path: Path) -> Recording:
    run = StoredRun(path)
    log = _with_later_notes(run.path, run.log)
    return Recording(
        path=run.path,
        channels=list(log.channels),
        rate_hz=log.card.rate_hz,
        steps=[run.step(take) for take in log.steps],
        complete=log.complete,
        delays_s=log.card.delays_s,
        wiring=None if log.wiring is None else Wiring(edges=log.edges) if log.edges else Wiring(log.wiring),
        inputs=log.inputs,
        units=log.units,
        layer_controls=log.layer_controls,
        layer_switches=log.layer_switches,
        simulated=log.card.simulated,
        log=log,
    )


def _finalised_takes(path: Path, log: RunLog) -> int:
    """How many of the run's takes are in its HDF5 file."""
    if not path.exists():
        return 0
    if not hdf5.holds_run(path) or (finalised := hdf5.read_log(path)).run_id != log.run_id:
        raise RigappError(
            f"{path} and {journal.journal_of(path)} do not belong to the same run. Rename one of them."
        )
    return len(finalised.takes)


def _less_absent_takes(path: Path, contents: journal.JournalContents) -> journal.JournalContents:
    log = contents.log
    finalised = _finalised_takes(path, log)
    here = tuple(take for take in log.takes if take.number < finalised or take.number in contents.extents)
    if len(here) == len(log.takes):
        return contents
    warning = Event(kind="warning", time=log.started, text=_parted_text(path), take=0)
    return replace(contents, log=replace(log, takes=here, events=(warning, *log.events)))


def _parted_text(path: Path) -> str:
    return (
        f"This run was resumed, and its earlier steps are not here. They are in the {path.name} that was "
        f"beside {journal.journal_of(path).name}. Put the two files together again."
    )


def _with_later_notes(path: Path, log: RunLog) -> RunLog:
    try:
        notes = logbook.annotations(path, log.run_id).notes
    except (RigappError, OSError) as error:
        later = [Event(kind="warning", time=log.started, text=explain(error), take=0)]
    else:
        begun = [take.started for take in log.takes]
        later = [Event(kind="note", time=n.time, text=n.text, take=bisect(begun, n.time)) for n in notes]
    return replace(log, events=(*log.events, *later))
