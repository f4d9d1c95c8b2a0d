"""The bytes of a journal: a signature, and then checked records. docs/file-format.md describes them."""

import mmap
import os
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO

from rigapp.model.log import FORMAT_VERSION

SIGNATURE = b"rigapp journal %d\n" % FORMAT_VERSION
# Kind, length of the payload, CRC of the payload; then the CRC of those three.
_FIELDS, _CHECK = struct.Struct("<BII"), struct.Struct("<I")
_HEAD_BYTES = _FIELDS.size + _CHECK.size
# A kind, and a length under 1 GiB.
_LIKE_A_HEAD = re.compile(rb"[\x01-\x04](?=...[\x00-\x3f])", re.DOTALL)


class Kind(IntEnum):
    LOG = 1
    TAKE = 2
    EVENT = 3
    SAMPLES = 4
    """Rows of little-endian int16 that continue the latest take."""


@dataclass(frozen=True)
class Record:
    kind: int
    payload: bytes
    offset: int
    """Of the payload, in the file."""


@dataclass(frozen=True)
class Damage:
    """Bytes that fail their checksum."""

    start: int
    stop: int
    kind: int | None
    """Where they are known to be exactly one record."""


@dataclass(frozen=True)
class Torn:
    """The end of a file whose last record was never written whole, or is being written now."""

    start: int


def packed(kind: Kind, payload: bytes) -> bytes:
    fields = _FIELDS.pack(kind, len(payload), zlib.crc32(payload))
    return fields + _CHECK.pack(zlib.crc32(fields)) + payload


def records(file: BinaryIO) -> Iterator[Record | Damage | Torn]:
    """Account for every byte from the file's position to its present end, reading on past damage."""
    start, size = file.tell(), os.fstat(file.fileno()).st_size
    while start < size:
        kind, length, checksum = _fields(file.read(_HEAD_BYTES)) or (None, 0, None)
        stop = start + _HEAD_BYTES + length
        if stop <= size and kind and zlib.crc32(payload := file.read(length)) == checksum:
            yield Record(kind, payload, start + _HEAD_BYTES)
            start = stop
            continue
        following, written = _look_ahead(file, start, size)
        # A power cut can leave zeros where the last bytes were to be.
        if following == size and (stop > size or (written < stop < size)):
            yield Torn(start)
        else:
            yield Damage(start, following, kind if following == stop else None)
        start = file.seek(following)


def _fields(head: bytes) -> tuple[int, int, int] | None:
    fields = head[: _FIELDS.size]
    return (
        _FIELDS.unpack(fields) if head[_FIELDS.size :] == _CHECK.pack(zlib.crc32(fields)) and fields else None
    )


def _look_ahead(file: BinaryIO, start: int, size: int) -> tuple[int, int]:
    """Return where the next sound head lies, or else `size`, and the end of the bytes before it but zeros."""
    # On Windows, mapping a file moves its position behind its reader's back, so it is opened anew.
    with (
        Path(file.name).open("rb") as again,
        mmap.mmap(again.fileno(), size, access=mmap.ACCESS_READ) as view,
    ):
        at = start
        while at < size and (at == start or not _fields(view[at : at + _HEAD_BYTES])):
            at = _next_like_a_head(view, at + 1)
        return at, start + len(view[start:at].rstrip(b"\0"))


def _next_like_a_head(view: mmap.mmap, start: int) -> int:
    found = _LIKE_A_HEAD.search(view, start)
    return found.start() if found else len(view)
