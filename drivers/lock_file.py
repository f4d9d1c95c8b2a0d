"""A lock between programs, which the system frees when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock


@contextmanager
def holding(path: Path, *, wait_s: float, refusal: Exception) -> Iterator[None]:
    """Hold the lock, or raise `refusal`. The file goes with it, since another account could not open it."""
    lock = filelock.FileLock(path, thread_local=False)
    try:
        lock.acquire(timeout=wait_s)
    except filelock.Timeout:
        raise refusal from None
    try:
        yield
    finally:
        # Windows refuses this while the lock is held, but there filelock removes the file itself.
        with suppress(OSError):
            path.unlink()
        lock.release()


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with filelock.FileLock(path, timeout=0):
            return False
    except filelock.Timeout:
        return True
