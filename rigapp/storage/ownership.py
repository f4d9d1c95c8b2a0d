"""Who may write a run, and whether there is room for it."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import oslex

from drivers.lock_file import holding, is_held
from rigapp.errors import RigappError
from rigapp.model.plan import size_text
from rigapp.storage.journal import SUFFIX, journal_of

_SPARE_BYTES = 20_000_000


@dataclass(frozen=True)
class Disk:
    free_bytes: int
    total_bytes: int


def owning(path: Path) -> AbstractContextManager[None]:
    """Keep other programs from writing this run."""
    refusal = RigappError(f"Another program is writing {path}. Wait for it, or choose another name.")
    return holding(_lock_of(path), wait_s=0.5, refusal=refusal)


@contextmanager
def new_run(path: Path, size_bytes: int) -> Iterator[Path]:
    """Own a name that is not yet taken, on a disk with room for a run of that size."""
    path.parent.mkdir(parents=True, exist_ok=True)
    refuse_taken_name(path)
    with owning(path):
        # Another program may have taken it while we waited for the lock.
        refuse_taken_name(path)
        check_room(path, size_bytes)
        yield path


def is_being_written(path: Path) -> bool:
    return is_held(_lock_of(path))


def refuse_taken_name(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise RigappError(f"{path} exists already, and is never overwritten. Choose another name.")
    if path.suffix == SUFFIX:
        raise RigappError(f"The ending {SUFFIX} is kept for unfinished runs. Choose a name such as run.h5.")
    if journal_of(path).exists():
        raise RigappError(
            f"{path} exists already, as a run that is still going or was interrupted. Choose another name, "
            f"or go on with `rigapp sweep --resume {oslex.quote(str(path))}`."
        )


def check_room(path: Path, to_come_bytes: int) -> Disk:
    """Return the run's disk, or raise if the run could not be finalised after it had grown by so many.

    At its end a run is on the disk twice, as the journal and as the HDF5 file.
    """
    stored_bytes = sum(part.stat().st_size for part in (path, journal_of(path)) if part.exists())
    needed = 2 * to_come_bytes + stored_bytes + _SPARE_BYTES
    # The run's folder may have been removed, in which case the journal's writer makes it again.
    total, _, free = shutil.disk_usage(next(folder for folder in path.absolute().parents if folder.exists()))
    if free < needed:
        raise RigappError(
            f"{path} needs {size_text(needed)} free, with room to finalise it, but its disk has "
            f"{size_text(free)}. Make room, or record less or elsewhere."
        )
    return Disk(free, total)


def _lock_of(path: Path) -> Path:
    return path.with_name(path.name + ".lock")
