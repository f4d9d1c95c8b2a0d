"""Results kept on disk by samples, options and code, so that an interrupted batch can go on.

An entry is a SHA-256 checksum and then JSON. Reading one builds only arrays and rigapp's own dataclasses.
"""

import base64
import hashlib
import json
import pkgutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast

import joblib
import numpy as np

from rigapp.compute.source import is_ours, source_digest
from rigapp.model.recording import Volts
from rigapp.storage.folders import user_folder
from rigapp.storage.safe_write import write_bytes

Result = TypeVar("Result")

LIMIT_BYTES = 4 * 2**30
"""Room for a report on each of the 6,060 files of the public 28-circuit set."""

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")
_HEX_DIGITS = 64


class Cache:
    """It only saves time, so one that is damaged, full or read-only fails nothing."""

    def __init__(self, folder: Path | None = None) -> None:
        self._given = folder

    def remembered(
        self, analyse: Callable[..., Result], samples: Sequence[Volts], compute: Callable[[], Result]
    ) -> Result:
        """Return the stored result of `analyse` on these samples, or `compute` and store it."""
        if not (key := _key(analyse, samples)):
            return compute()
        with suppress(OSError, ValueError, TypeError):
            entry = self._folder() / key
            checksum, _, content = entry.read_bytes().partition(b"\n")
            if checksum == _checksum(key, content):
                stored = json.loads(content, object_hook=_decoded)
                entry.touch()
                return cast(Result, stored)
        result = compute()
        with suppress(OSError, TypeError):
            # The source may have changed while it ran, and a worker may have imported the new one.
            if source_digest():
                content = json.dumps(_encoded(result)).encode()
                whole = _checksum(key, content) + b"\n" + content
                write_bytes(self._folder() / key, whole, replace=True, durable=False)
        return result

    def trim(self) -> None:
        """Drop the results that were used longest ago, down to `LIMIT_BYTES`."""
        with suppress(OSError):
            entries = [(entry.stat(), entry) for entry in self._folder().glob("[0-9a-f]" * _HEX_DIGITS)]
            kept_bytes = 0
            for status, entry in sorted(entries, key=lambda each: -each[0].st_mtime):
                kept_bytes += status.st_size
                if kept_bytes > LIMIT_BYTES:
                    entry.unlink()

    def _folder(self) -> Path:
        folder = self._given or user_folder("cache") / "results"
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def _key(analyse: Callable[..., object], samples: Sequence[Volts]) -> str | None:
    """None where the code that runs is not known: it has been edited, or is not rigapp's."""
    source = source_digest()
    if not source or not _is_our_code(analyse):
        return None
    layout = [(x.shape, x.dtype) for x in samples]
    digest = hashlib.sha256(f"{source} {_library_versions()} {joblib.hash(analyse)} {layout}".encode())
    for x in samples:
        digest.update(np.ascontiguousarray(x).data)
    return digest.hexdigest()


def _is_our_code(function: Callable[..., object]) -> bool:
    if isinstance(function, partial):
        parts = (function.func, *function.args, *function.keywords.values())
        return all(_is_our_code(part) for part in parts if callable(part))
    return is_ours(getattr(function, "__module__", ""))


@cache
def _library_versions() -> list[str]:
    return [version(name) for name in _LIBRARIES]


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).hexdigest().encode()


def _encoded(value: Any) -> Any:
    """Whatever JSON has no form for becomes an object that names its kind. JSON refuses all else."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return {"array": [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]}
    if isinstance(value, np.generic):
        return value.item()
    if is_dataclass(value):
        own = {each.name: getattr(value, each.name) for each in fields(value) if each.init}
        return {"dataclass": [f"{type(value).__module__}:{type(value).__qualname__}", _encoded(own)]}
    if type(value) is list:
        return [_encoded(each) for each in value]
    if type(value) is tuple:
        return {"tuple": _encoded(list(value))}
    if type(value) is dict:
        return {"dict": [[_encoded(key), _encoded(each)] for key, each in value.items()]}
    if isinstance(value, list | tuple | dict):
        raise TypeError(f"A {type(value).__name__} would not come back as itself.")
    return value


def _decoded(tagged: dict[str, Any]) -> object:
    match tagged:
        case {"array": [dtype, shape, text]}:
            return np.frombuffer(bytearray(base64.b64decode(text)), dtype).reshape(shape)
        case {"tuple": items}:
            return tuple(items)
        case {"dict": items}:
            return dict(items)
        case {"dataclass": [name, own]} if is_ours(name.partition(":")[0]):
            kind = pkgutil.resolve_name(name)
            if isinstance(kind, type) and is_dataclass(kind) and is_ours(kind.__module__):
                return kind(**own)
    raise ValueError("The entry holds something other than data.")
