"""Read TDMS files, scaled as their properties say. The channels of a large file stay on disk."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from nptdms import TdmsFile
from nptdms.log import log_manager

from rigapp.formats.arrays.contents import SLASH, Contents, Values, Variable
from rigapp.formats.errors import naming, parsing

IN_MEMORY_BYTES = 2**27
_LEAD_IN_BYTES = 28
_BIG_ENDIAN = 1 << 6

log_manager.set_level(logging.ERROR)


class _Reopening:
    """The file as npTDMS sees it. Its segments are indexed once, and it is closed between reads."""

    def __init__(self, path: Path, _modified_ns: int) -> None:
        self._path, self._lock = path, threading.Lock()
        self._tdms: TdmsFile | None = None
        self._file: IO[bytes]

    def __getattr__(self, name: str) -> object:
        return getattr(self._file, name)

    @contextmanager
    def opened(self, *, whole: bool = False) -> Iterator[TdmsFile]:
        with self._lock, parsing("TDMS"), self._path.open("rb") as self._file:
            if self._tdms is None:
                # Given no name, npTDMS ignores a .tdms_index, which a crash leaves out of date.
                self._tdms = TdmsFile(self, raw_timestamps=True, read_metadata_only=not whole, keep_open=True)
            yield self._tdms


_indexed = lru_cache(maxsize=4)(_Reopening)


@dataclass(frozen=True)
class _Channel:
    path: Path
    group: str
    name: str

    def __call__(self, index: tuple[slice, ...]) -> Values:
        with naming(self.path), _indexed(self.path, self.path.stat().st_mtime_ns).opened() as file:
            part: Values = file[self.group][self.name][index[0]]
        return part


def read(path: Path) -> Contents:
    contents = Contents()
    small = path.stat().st_size <= IN_MEMORY_BYTES
    # Read by itself, each channel is looked for in every segment, which is slow in a file of many groups.
    with _Reopening(path, 0).opened(whole=small) as file:
        contents.add("", _plain(file.properties))
        lengths = []
        for group in file.groups():
            contents.add(_part(group.name), _plain(group.properties))
            for channel in (each for each in group.channels() if len(each)):
                name = f"{_part(group.name)}/{_part(channel.name)}"
                contents.add(name, _plain(channel.properties))
                lengths.append(len(channel))
                if small or channel.dtype.kind not in "biufc":
                    contents.add(name, _dated(channel[:]))
                else:
                    stored = _Channel(path.absolute(), group.name, channel.name)
                    contents.add_array(Variable(name, (len(channel),), stored), channel.dtype)
    if _is_cut_off(path):
        contents.cut_off_at = min(lengths, default=1)
    return contents


def _is_cut_off(path: Path) -> bool:
    """Follow the segments to the end. npTDMS drops without a sign one that is cut in its metadata."""
    size, position = path.stat().st_size, 0
    with path.open("rb", buffering=0) as file:
        while position + _LEAD_IN_BYTES <= size:
            file.seek(position)
            lead_in = file.read(_LEAD_IN_BYTES)
            length = int.from_bytes(lead_in[12:20], "big" if lead_in[4] & _BIG_ENDIAN else "little")
            position += _LEAD_IN_BYTES + length
    return position != size


def _part(name: str) -> str:
    """DAQmx calls its channels Dev1/ai0, and that slash parts no groups."""
    return name.replace("/", SLASH)


def _plain(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _dated(value) for key, value in properties.items()}


def _dated(value: Any) -> Any:
    """LabVIEW's dates, to the nanosecond."""
    return value.as_datetime64("ns") if hasattr(value, "as_datetime64") else value
