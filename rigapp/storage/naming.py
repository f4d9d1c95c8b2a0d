"""Runs in a folder: a name for a new one, and those that a crash left."""

import itertools
import re
from pathlib import Path

from rigapp.model.log import now
from rigapp.storage.journal import SUFFIX, journal_of
from rigapp.storage.ownership import is_being_written


def fresh_path(folder: Path, name: str) -> Path:
    """Return a free name that is made of `name` and the time, and that any system allows."""
    stem = "-".join([*re.findall(r"\w+", name[:80]), f"{now():%Y%m%d-%H%M%S}"])
    paths = (folder / f"{stem}{f'-{count}' * (count > 1)}.h5" for count in itertools.count(1))
    return next(path for path in paths if not (path.exists() or journal_of(path).exists()))


def interrupted_runs(folder: Path) -> list[Path]:
    """Return the runs with a journal that nobody is writing, the latest last."""
    journals = sorted(folder.glob(f"*{SUFFIX}"), key=lambda journal: journal.stat().st_mtime)
    return [run for journal in journals if not is_being_written(run := journal.with_suffix(""))]
