"""Replacing only what rigapp wrote and nobody has changed since.

The proof is the SHA-256 of each file written, kept in the user's data folder. It holds wherever the file is
moved to, and ends with the first changed byte.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from rigapp.errors import RigappError
from rigapp.storage.folders import user_folder
from rigapp.storage.safe_write import drafting


def is_replaceable(path: Path) -> bool:
    """True if the name is free, or its file is empty or provably rigapp's."""
    if not os.path.lexists(path):
        return True
    with suppress(OSError, sqlite3.Error):
        if path.is_file() and not path.is_symlink():
            if not path.stat().st_size:
                return True
            with _digests() as table:
                return bool(
                    table.execute("SELECT 1 FROM written WHERE sha256 = ?", [_digest(path)]).fetchone()
                )
    return False


def refuse_others_file(path: Path) -> None:
    if not is_replaceable(path):
        raise RigappError(
            f"{path} exists, and rigapp did not write it or it has been changed since. "
            "Give another name, or delete it first."
        )


@contextmanager
def replacing_own(path: Path) -> Iterator[Path]:
    """Yield a name to write to, whose file takes the place of `path` unless that is someone else's."""
    with drafting(path, replace=True, durable=False) as draft:
        yield draft
        # Without the proof, the worst is a refusal to replace this file later.
        with suppress(OSError, sqlite3.Error), _digests() as table:
            table.execute("INSERT OR IGNORE INTO written VALUES (?)", [_digest(draft)])
        refuse_others_file(path)


def write_own(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing_own(path) as draft:
        draft.write_bytes(content)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@contextmanager
def _digests() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(user_folder("data") / "written.sqlite")) as connection, connection:
        # A report has dozens of files, and waiting for the disk after each would outlast drawing them.
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("CREATE TABLE IF NOT EXISTS written (sha256 BLOB PRIMARY KEY) WITHOUT ROWID")
        yield connection
