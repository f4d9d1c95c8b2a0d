"""Which code gives the results: a digest of the source, for as long as the source is what was imported.

`import rigapp` imports this module, so its first look at the files comes before any of them is run.
"""

import hashlib
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGES = ("analysis", "hardware_sim", "rigapp.compute", "rigapp.studies", "rigapp.papers")
"""Those whose code can decide a stored result. The simulator decides the papers' realisations."""

_ROOT = Path(__file__).parents[2]


def source_digest() -> str | None:
    """None once a file has changed: this process may then run the old code, the new, or some of each."""
    if _look() != _AT_IMPORT:
        return None
    return _digest()


def is_ours(module: str) -> bool:
    return f"{module}.".startswith(tuple(f"{package}." for package in PACKAGES))


def _look() -> dict[str, tuple[int, int]]:
    """The size and the time of the last change of each source file."""
    return {
        entry.path: (entry.stat().st_size, entry.stat().st_mtime_ns)
        for package in PACKAGES
        for entry in _sources(_ROOT.joinpath(*package.split(".")))
    }


def _sources(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        # An editor's lock file can end in .py too, and be a link that leads nowhere.
        if entry.name.endswith(".py") and entry.is_file():
            yield entry
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry.path)


@cache
def _digest() -> str:
    digest = hashlib.sha256()
    for path in _AT_IMPORT:
        digest.update(Path(path).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


_AT_IMPORT = _look()
