"""Open any recording: one of our runs, another lab's file, or a folder that holds a sweep."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from rigapp.errors import RigappError
from rigapp.formats import labels, sweep_folders
from rigapp.formats.assembly import assemble
from rigapp.formats.errors import naming
from rigapp.formats.file_types import SUFFIXES, Kind, kind_of, own_run, read_contents
from rigapp.formats.options import Decimal, Direction, ReadOptions
from rigapp.formats.selection import select
from rigapp.formats.series import Series
from rigapp.formats.timing import Timing, settled
from rigapp.model.recording import Recording

_NO_RECORDING = re.compile(r"(?i)[.~].*|(readme|licen[cs]e|notes|net_\d+|links|edges|wiring)\.\w+")


def load(
    path: str | os.PathLike[str],
    rate_hz: float | None = None,
    *,
    force_rate: bool = False,
    channels: str | Sequence[str | int] | None = None,
    rows: str | None = None,
    time_column: str | int | None = None,
    dataset: str | None = None,
    decimal: Decimal | None = None,
    channels_in: Direction | None = None,
    axes: str | None = None,
    resample_hz: float | None = None,
) -> Recording:
    """Open a recording, or raise a `RigappError` that names the cause and the option that settles it.

    rate_hz: the sample rate, for a file that has none. With `force_rate`, also for one that has.
    channels: only these, by name or by position from 1, as a list or as "1,2,5-8".
    rows: only the samples "FIRST:LAST", counted from 1.
    time_column: its name, its position from 1, or "none".
    dataset: the variable, dataset, group or sheet to read.
    decimal: the decimal mark of a text file, "point" or "comma".
    channels_in: whether the channels are "columns" or "rows".
    axes: the order of a 3-D array, such as "trials,channels,samples".
    resample_hz: interpolate to this rate, by the time column.
    """
    options = ReadOptions(
        rate_hz=rate_hz,
        force_rate=force_rate,
        channels=channels if channels is None or isinstance(channels, str) else tuple(channels),
        rows=rows,
        time_column=time_column,
        dataset=dataset,
        decimal=decimal,
        channels_in=channels_in,
        axes=axes,
        resample_hz=resample_hz,
    )
    path = Path(path)
    if not path.is_dir():
        return _read_file(path, options)
    with naming(path):
        return sweep_folders.read_sweep(path, options, _read_file)


def _read_file(path: Path, options: ReadOptions) -> Recording:
    run = own_run(path)
    with naming(path):
        found = run or _read_foreign(path, kind_of(path), options)
        if isinstance(found, Series):
            return assemble(path, found, options)
        if options.resample_hz:
            raise RigappError("It is evenly sampled already. Leave out --resample.")
        assumed = found.rate_assumption
        rate_hz, assumption = settled(path, Timing(found.rate_hz, assumed, firm=not assumed), options)
        return select(replace(found, rate_hz=rate_hz, rate_assumption=assumption), options)


def _read_foreign(path: Path, kind: Kind, options: ReadOptions) -> Series | Recording:
    # Each reader is imported when it is needed, as some of their libraries take half a second.
    if kind == "text":
        from rigapp.formats.text import table

        return table.read(path, options)
    if kind == "workbook":
        from rigapp.formats import workbooks

        return workbooks.read(path, options)
    from rigapp.formats.arrays import exported, signals

    contents = read_contents(path, kind)
    if contents.cut_off_at is not None and options.rows is None:
        raise RigappError(
            f"It is cut off. Copy it again, or read what it has with --rows 1:{contents.cut_off_at}."
        )
    own = None if options.dataset else exported.restored(path, contents)
    return own or signals.series_of(contents, options)


def find_recordings(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Return each recording once, in natural order. Folders are searched to any depth.

    A sweep folder is one recording. A path in which none is found stays in the list, for `load` to explain.
    """
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        for each in (_in_folder(path) if path.is_dir() else []) or [_run_name(path)]:
            found.setdefault(each.resolve(), each)
    return list(found.values())


def _in_folder(top: Path) -> list[Path]:
    found = set()
    for folder, subfolders, names in os.walk(top):
        # The figures of a report hold numbers, but no recordings.
        subfolders[:] = [name for name in subfolders if not re.fullmatch(r"(\.|__).*|.*_figures", name)]
        for path in (Path(folder, name) for name in names if not _NO_RECORDING.fullmatch(name)):
            if sweep_folders.is_step_file(path):
                found.add(path.parent)
            elif path.suffix.lower() in SUFFIXES:
                found.add(_run_name(path))
    return sorted(found, key=lambda path: [labels.natural_order(part.casefold()) for part in path.parts])


def _run_name(path: Path) -> Path:
    if path.suffix != ".journal":
        return path
    from rigapp.storage.opening import run_name

    return run_name(path)
