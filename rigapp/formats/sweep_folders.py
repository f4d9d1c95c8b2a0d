"""Read a folder of ST_<step>_<repeat>.dat or TS_<step>.dat files as one sweep, a file at a time."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats.errors import FileError
from rigapp.formats.options import ReadOptions
from rigapp.model.recording import Recording, Step, Volts

log = logging.getLogger(__name__)

ReadFile = Callable[[Path, ReadOptions], Recording]

_STEP_FILE = re.compile(r"(?i)(ST|TS)_(\d+)(?:_(\d+))?\.(?:dat|txt|csv|tsv|lvm)")


def is_step_file(path: Path) -> bool:
    return bool(_STEP_FILE.fullmatch(path.name))


@dataclass(frozen=True)
class _StepFile:
    read_file: ReadFile
    path: Path
    options: ReadOptions
    expected: tuple[tuple[str, ...], int, float]
    """The channels, samples and rate that the sweep has taken the file to have."""

    def __call__(self, start: int, stop: int) -> Volts:
        return _checked(self, self.path.stat().st_mtime_ns).read(start, stop)


@lru_cache(maxsize=3)
def _checked(file: _StepFile, _modified_ns: int) -> Step:
    """Kept for a while, as a view or a study reads a step in many pieces."""
    recording = file.read_file(file.path, file.options)
    channels, samples, rate_hz = file.expected
    found = [step.samples for step in recording.steps]
    names = [name.casefold() for name in recording.channels]
    if len(names) != len(channels):
        difference = f"It has {len(names)} channels, and the sweep {len(channels)}"
    elif names != [name.casefold() for name in channels]:
        difference = "Its channels are named otherwise than those of the sweep"
    elif not np.isclose(recording.rate_hz, rate_hz, rtol=1e-3, atol=0):
        difference = f"Its rate is {recording.rate_hz:g} Hz, and that of the sweep {rate_hz:g} Hz"
    elif found != [samples]:
        difference = f"It has {sum(found)} rows, where the sweep expected {samples}"
    else:
        return recording.steps[0]
    raise FileError(f"{file.path}: {difference}. Mend it, or move it out of the folder.")


def read_sweep(folder: Path, options: ReadOptions, read_file: ReadFile) -> Recording:
    """A step's tap is the step number in its file's name. The files do not say the coupling."""
    files = _step_files(folder)
    model_path, model = _first_readable(files, options, read_file)
    model_breaks = _breaks(model_path)
    steps, usual, complete = [], model.steps[0].samples, True
    for path, tap in files.items():
        samples = usual
        if (breaks := _breaks(path)) != model_breaks:
            try:
                samples = read_file(path, options).steps[0].samples
            except RigappError as error:
                log.warning("%s", error)
                samples, complete = max(usual * breaks // max(model_breaks, 1), 1), False
            else:
                if samples < usual:
                    log.warning("%s: It has %d samples, and the first file %d.", path, samples, usual)
        expected = tuple(model.channels), samples, model.rate_hz
        source = _StepFile(read_file, path.absolute(), options, expected)
        steps.append(Step(tap=tap, samples=samples, source=source))
    return replace(model, path=folder, steps=steps, complete=complete)


def _step_files(folder: Path) -> dict[Path, int]:
    named = {path: match for path in folder.iterdir() if (match := _STEP_FILE.fullmatch(path.name))}
    if not named:
        raise RigappError(
            "This folder has no ST_<step>_<repeat>.dat or TS_<step>.dat files. Name one recording in it."
        )
    if len({match[1].upper() for match in named.values()}) > 1:
        raise RigappError("It has both ST_ and TS_ files, which are two sweeps. Put each in its own folder.")
    order = {path: (int(match[2]), int(match[3] or 0)) for path, match in named.items()}
    if len(set(order.values())) < len(order):
        raise RigappError("It has two files for one step and repeat. Move one of them out of the folder.")
    return {path: order[path][0] for path in sorted(order, key=order.__getitem__)}


def _first_readable(
    files: dict[Path, int], options: ReadOptions, read_file: ReadFile
) -> tuple[Path, Recording]:
    """One bad file at the start must not hide the rest. If three fail, the cause is common to all."""
    errors = []
    for path in list(files)[:3]:
        try:
            return path, read_file(path, options)
        except RigappError as error:
            errors.append(error)
    raise errors[0]


def _breaks(path: Path) -> int:
    """Tabs and line ends: as many mean as many samples, also where LabVIEW wrote a row for each channel."""
    with path.open("rb") as file:
        pieces = iter(lambda: file.read(2**18), b"")
        return sum(int(np.count_nonzero(np.frombuffer(piece, np.uint8) <= ord("\r"))) for piece in pieces)


def is_plain_folder(path: Path) -> bool:
    """Whether this is a folder, and not one whose files are the steps of one sweep."""
    return path.is_dir() and not any(map(is_step_file, path.glob("*")))
