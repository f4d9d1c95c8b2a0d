"""What is written down beside the samples: notes and tags on recordings, and checks of the bench.

A recording's notes are in a file of their own, so adding one never touches its samples.
"""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from drivers.lock_file import holding
from rigapp.errors import RigappError
from rigapp.model.log import now
from rigapp.storage.folders import user_folder
from rigapp.storage.safe_write import write_bytes


@dataclass(frozen=True)
class Note:
    time: datetime
    text: str


@dataclass
class Annotations:
    notes: list[Note] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class SavedCheck:
    """A check, a scan or a calibration."""

    kind: str
    time: datetime = field(default_factory=now)
    simulated: bool
    summary: str
    problems: list[str] = field(default_factory=list)
    text: str
    """The whole result, as its command prints it."""
    result: dict[str, Any]
    """The same, as its command's JSON."""


# By the run's id, so that a later run of the same name does not inherit them. Other files have the id "".
_ANNOTATIONS = TypeAdapter(dict[str, Annotations])
_CHECK = TypeAdapter(SavedCheck)
_CHECK_SUFFIX = ".check.json"


def notes_file(recording: Path) -> Path:
    return recording.with_name(f"{recording.name}.notes.json")


def annotations(recording: Path, run_id: str = "") -> Annotations:
    return _read_annotations(recording).get(run_id, Annotations())


@contextmanager
def editing_annotations(recording: Path, run_id: str) -> Iterator[Annotations]:
    path = notes_file(recording)
    refusal = RigappError(f"Another program is writing {path}. Try again.")
    with holding(path.with_suffix(".lock"), wait_s=5, refusal=refusal):
        kept = _read_annotations(recording)
        yield kept.setdefault(run_id, Annotations())
        write_bytes(path, _ANNOTATIONS.dump_json(kept, indent=1), replace=True)


def save_check(check: SavedCheck) -> Path:
    """Keep a check in the user's data folder, where the catalogue lists it with the runs."""
    stem = f"{check.kind}-{check.time:%Y%m%d-%H%M%S}"
    paths = (user_folder("data") / f"{stem}{f'-{k}' * (k > 1)}{_CHECK_SUFFIX}" for k in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    write_bytes(path, _CHECK.dump_json(check, indent=1), replace=False)
    return path


def saved_checks() -> list[Path]:
    return sorted(user_folder("data").glob(f"*{_CHECK_SUFFIX}"))


def is_check(path: Path) -> bool:
    return path.name.endswith(_CHECK_SUFFIX)


def load_check(path: Path) -> SavedCheck:
    try:
        return _CHECK.validate_json(path.read_bytes())
    except ValidationError as error:
        raise RigappError(f"{path} is damaged, or is no saved check: {error.errors()[0]['msg']}.") from None


def _read_annotations(recording: Path) -> dict[str, Annotations]:
    try:
        return _ANNOTATIONS.validate_json(notes_file(recording).read_bytes())
    except FileNotFoundError:
        return {}
    except ValidationError as error:
        raise RigappError(
            f"The notes in {notes_file(recording)} cannot be read: {error.errors()[0]['msg']}. "
            "Mend that file, or move it away."
        ) from None
