"""Add notes and tags to any recording, whether it is finished, running or another lab's."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from rigapp.errors import RigappError
from rigapp.model.log import now
from rigapp.storage.logbook import Annotations, Note, editing_annotations
from rigapp.storage.opening import first_log, is_run, run_name


def add_note(recording: str | PathLike[str], text: str) -> None:
    """Add a note to any recording, at any time. It is kept in `<recording>.notes.json`."""
    if not text.strip():
        raise RigappError("The note is empty.")
    with _editing(Path(recording)) as kept:
        kept.notes.append(Note(now(), text.strip()))


def set_tags(recording: str | PathLike[str], tags: Iterable[str]) -> None:
    """Replace a recording's tags, by which the window's list can be searched."""
    with _editing(Path(recording)) as kept:
        kept.tags = list(
            dict.fromkeys(filter(None, map(str.strip, [tags] if isinstance(tags, str) else tags)))
        )


@contextmanager
def _editing(recording: Path) -> Iterator[Annotations]:
    if not (is_run(recording) or recording.exists()):
        raise RigappError(f"There is no recording {recording}.")
    run_id = first_log(recording).run_id if is_run(recording) else ""
    with editing_annotations(run_name(recording.absolute()), run_id) as kept:
        yield kept
