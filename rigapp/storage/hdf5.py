"""The finished form of a run. docs/file-format.md describes it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from rigapp.errors import RigappError
from rigapp.model.log import FORMAT_VERSION, RunLog, Take
from rigapp.storage.log_json import LOG, parse_log

ReadCounts = Callable[[Take, int, int], NDArray[np.int16]]

_FORMAT = "rigapp run"
_CHUNK_VALUES = 50_000
_COPIED_VALUES = 4_000_000


def holds_run(path: Path) -> bool:
    try:
        with h5py.File(path, "r", locking=False) as file:
            return str(file.attrs.get("format")) == _FORMAT
    except OSError:
        return False


def read_log(path: Path) -> RunLog:
    with _opened(path) as file:
        if str(file.attrs.get("format")) != _FORMAT:
            raise RigappError(f"{path} is not a run that rigapp recorded.")
        if (version := file.attrs["format_version"]) > FORMAT_VERSION:
            raise RigappError(
                f"{path} has format version {version}, from a later rigapp. Upgrade to read it."
            )
        return parse_log(file["log"][()])


def read_rows(path: Path, run_id: str, take: int, start: int, stop: int) -> NDArray[np.int16] | None:
    """Return counts, or None where the file does not hold that take."""
    with _opened(path) as file:
        if file.attrs.get("run_id") != run_id:
            raise RigappError(f"{path} has been replaced by another file since it was opened. Open it again.")
        dataset = file.get(_name("takes", take))
        return None if dataset is None else dataset[start:stop]


def write(path: Path, log: RunLog, read: ReadCounts) -> None:
    with h5py.File(path, "x", locking=False) as file:
        log = _without_paths(log)
        card, ending = log.card, log.ending
        file.attrs.update(
            format=_FORMAT,
            format_version=FORMAT_VERSION,
            run_id=log.run_id,
            started=log.started.isoformat(),
            rate_hz=card.rate_hz,
            convert_rate_hz=card.convert_rate_hz or np.nan,
            simulated=int(card.simulated),
            complete=int(log.complete),
            ended=ending.kind if ending else "interrupted",
        )
        # HDF5 reads a string of variable length through several copies, and a grid's log has tens of MB.
        text = LOG.dump_json(log)
        file["log"], file["rig"] = np.array(text, h5py.string_dtype(length=len(text))), log.rig
        file["channels"] = np.array(log.channels, h5py.string_dtype())
        file["scaling"], file["delays_s"] = card.scaling, card.delays_s
        if log.wiring is not None:
            file["wiring"] = np.reshape(log.wiring, (-1, 2)).astype(int)
        for layer in sorted({edge.layer for edge in log.edges or ()}):
            edges = [(e.source, e.target, e.weight) for e in log.edges or () if e.layer == layer]
            file[f"layers/{layer}"] = np.array(edges, float)
            file[f"layers/{layer}"].attrs["control"] = log.layer_controls.get(layer, "")
        file.create_group("units").attrs.update(log.units)
        file.create_group("takes")
        file.create_group("steps")
        for take in log.takes:
            _write_take(file, take, len(log.channels), read)
        for position, take in enumerate(log.steps):
            file[_name("steps", position)] = file[_name("takes", take.number)]


def holds_same(path: Path, log: RunLog, read: ReadCounts) -> bool:
    """Read the whole file back, and compare it with its source."""
    with _opened(path) as file:
        return file["log"][()] == LOG.dump_json(_without_paths(log)) and all(
            np.array_equal(file[_name("takes", take.number)][start:stop], read(take, start, stop))
            for take in log.takes
            for start, stop in _pieces(take, len(log.channels))
        )


def _without_paths(log: RunLog) -> RunLog:
    """A run that was begun in format version 1 names its calibration file. The log has the tables."""
    return replace(log, rig=re.sub(r"^calibration = .*\n", "", log.rig, flags=re.MULTILINE))


def _write_take(file: h5py.File, take: Take, channels: int, read: ReadCounts) -> None:
    # Chunks of equal length waste no space in the last one.
    chunks = -(-take.samples * channels // _CHUNK_VALUES)
    checked = {"chunks": (-(-take.samples // chunks), channels), "fletcher32": True} if chunks else {}
    dataset = file.create_dataset(_name("takes", take.number), (take.samples, channels), "<i2", **checked)
    facts = {
        "tap": take.tap,
        "coupling": take.coupling,
        "started": take.started.isoformat(),
        "doubt": take.doubt,
    }
    facts |= {
        f"setting:{name}": value for name, value in ({"coupling": take.coupling} | take.settings).items()
    }
    facts |= {f"tap:{name}": tap for name, tap in take.other_taps.items()}
    dataset.attrs.update({name: value for name, value in facts.items() if value is not None})
    for start, stop in _pieces(take, channels):
        dataset[start:stop] = read(take, start, stop)


def _pieces(take: Take, channels: int) -> list[tuple[int, int]]:
    rows = _COPIED_VALUES // channels
    return [(start, min(start + rows, take.samples)) for start in range(0, take.samples, rows)]


def _name(group: str, number: int) -> str:
    return f"{group}/{number:06d}"


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    # A finished file is never changed in place, so it needs no lock, which network shares may refuse.
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except FileNotFoundError:
        raise RigappError(f"There is no run {path}. It may have been moved or renamed.") from None
    except (OSError, KeyError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise RigappError(f"{path} is damaged or cut off, or is no run: {cause}. Copy it again.") from None
