"""The lines of a text, each within reach without making a string of every one."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rigapp.errors import RigappError
from rigapp.formats.options import refuse_if_too_large

_LF, _CR = 10, 13

# Its one warning names no file, and comes for an empty one too.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def read_as_utf8(path: Path) -> bytes:
    refuse_if_too_large(path.stat().st_size)
    text = path.read_bytes()
    # ASCII is UTF-8 already, which spares the decoder's import and two copies of the file.
    if not text.isascii():
        from bs4.dammit import UnicodeDammit

        text = (UnicodeDammit(text, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "").encode()
    if b"\0" in text[:4096]:
        raise RigappError(
            "It is not a text table, nor a LabVIEW, MATLAB, NumPy, HDF5 or spreadsheet file. "
            "Export it as CSV, in UTF-8, from the program that made it."
        )
    return text


class Lines:
    def __init__(self, text: bytes) -> None:
        self.ended = text.endswith((b"\n", b"\r"))
        """False if the last line lacked its line end, as that of a cut-off file does."""
        self.data = text if text.endswith(b"\n") else text + b"\n"
        """UTF-8, in which every line ends in a line feed."""
        ends = _positions(self.data, _LF)
        if b"\r" in text and not np.array_equal(
            _positions(self.data, _CR) + 1, ends[: len(ends) - 1 + self.ended]
        ):
            self.data = self.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            ends = _positions(self.data, _LF)
        self.starts = np.concatenate([[0], ends + 1], dtype=np.int64)

    @classmethod
    def of_rows(cls, rows: list[list[str]]) -> Self:
        """Return cells as tab-separated lines."""
        return cls("".join("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in rows).encode())

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, number: int) -> str:
        # DOS programs end a file with Ctrl-Z.
        return self.data[self.starts[number] : self.starts[number + 1]].decode().rstrip("\r\n\x1a")

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def sample(self, count: int = 12) -> list[str]:
        """Lines with digits from all over the text. Most come from its later part, which is surely data."""
        last = len(self) - 1
        spread = (round(last * (k / count) ** 0.5) for k in range(1, count))
        picked = [self[k] for k in sorted({*spread, *range(max(last - count // 2, 0), last + 1)})]
        if sum(map(_has_digits, picked)) < count / 2:
            # Mostly empty rows, as a spreadsheet leaves below its data.
            picked = [self[k] for k in range(min(len(self), 100 * count))]
        return [line for line in picked if _has_digits(line)][-2 * count :]


def _positions(data: bytes, code: int) -> NDArray[np.intp]:
    """Where a byte occurs. Pieces that fit the processor's cache halve the time."""
    codes, piece = np.frombuffer(data, np.uint8), 2**18
    starts = range(0, len(codes) + 1, piece)
    return np.concatenate([start + np.flatnonzero(codes[start : start + piece] == code) for start in starts])


def _has_digits(line: str) -> bool:
    return any(digit in line for digit in "0123456789")
