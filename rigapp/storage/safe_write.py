"""The one way to write a file: under another name, so that a crash leaves the old file or the new, whole."""

import glob
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Windows will not replace or remove a file that a reader has open. Our readers hold one for a block at most.
_READER_PATIENCE_S = 10.0
_STILL_OPEN = "Another program has it open, or it is read-only. Close it there, and try again"
# File systems allow 255 bytes in a name, and a character takes up to 4.
_NAME_CHARACTERS = 58


@contextmanager
def drafting(path: Path, *, replace: bool, durable: bool = True) -> Iterator[Path]:
    """Yield a name to write to, which becomes `path` if the block ends well, and is removed if not.

    Unless `replace`, a file that has the name by then stays, and `FileExistsError` is raised. A file that can
    be made again need not be `durable`, which is to be forced to the disk before it takes the name.
    """
    draft = path.with_name(f"{_draft_prefix(path)}{uuid.uuid4().hex[:8]}.draft")
    try:
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        if not replace:
            path.touch(exist_ok=False)
        despite_readers(path, lambda: draft.replace(path))
        if durable:
            _sync_folder(path.parent)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_bytes(path: Path, content: bytes, *, replace: bool, durable: bool = True) -> None:
    with drafting(path, replace=replace, durable=durable) as draft:
        draft.write_bytes(content)


def remove_drafts(path: Path) -> None:
    """Remove what killed writers of `path` left. The caller holds a lock on that name."""
    for draft in path.parent.glob(f"{glob.escape(_draft_prefix(path))}{'[0-9a-f]' * 8}.draft"):
        with suppress(OSError):
            draft.unlink()


def despite_readers(path: Path, rename_or_remove: Callable[[], object]) -> None:
    """Try again while Windows refuses because a reader has the file open."""
    deadline_s = time.monotonic() + _READER_PATIENCE_S
    while True:
        try:
            rename_or_remove()
            return
        except PermissionError as error:
            if os.name != "nt":
                raise
            if time.monotonic() > deadline_s:
                raise PermissionError(error.errno, _STILL_OPEN, str(path)) from error
            time.sleep(0.05)


def _draft_prefix(path: Path) -> str:
    return f".{path.name[:_NAME_CHARACTERS]}."


def _sync_folder(folder: Path) -> None:
    """Make a new name outlast a power cut. Windows and some network file systems cannot sync a folder."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
