"""Results kept on disk by content, options and version, so that an interrupted batch can go on."""

import hashlib
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TypeVar, cast

import joblib
import numpy as np

from rigapp.model.recording import Volts
from rigapp.storage.folders import user_folder

Result = TypeVar("Result")

LIMIT_BYTES = 4 * 2**30
"""Room for a report on each of the 6,060 files of the public 28-circuit set."""


def remembered(analyse: Callable[..., Result], x: Volts, compute: Callable[[], Result]) -> Result:
    """Return the stored result of `analyse` on these samples, or `compute` and store it."""
    digest = hashlib.sha256(
        f"{code_version()} {np.__version__} {joblib.hash(analyse)} {x.shape} {x.dtype}".encode()
    )
    digest.update(np.ascontiguousarray(x).data)
    # The cache only saves time, so one that is damaged, full or read-only must not fail a study.
    with suppress(Exception):
        entry = _folder() / digest.hexdigest()
        stored = pickle.loads(entry.read_bytes())
        entry.touch()
        return cast(Result, stored)
    result = compute()
    with suppress(OSError):
        partial = _folder() / uuid.uuid4().hex
        partial.write_bytes(pickle.dumps(result))
        partial.replace(_folder() / digest.hexdigest())
    return result


def trim() -> None:
    """Drop the results that were used longest ago, down to `LIMIT_BYTES`."""
    with suppress(OSError):
        entries = sorted(
            ((entry.stat(), entry) for entry in _folder().iterdir()), key=lambda e: -e[0].st_mtime
        )
        kept_bytes = 0
        for status, entry in entries:
            kept_bytes += status.st_size
            if kept_bytes > LIMIT_BYTES:
                entry.unlink()


def _folder() -> Path:
    folder = user_folder("cache") / "results"
    folder.mkdir(exist_ok=True)
    return folder


@cache
def code_version() -> str:
    """A digest of the source, since an edited method must not be answered from the cache of the old one."""
    digest = hashlib.sha256()
    for package in ("analysis", "rigapp.studies", "rigapp.compute"):
        for source in sorted(Path(str(files(package))).rglob("*.py")):
            digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
