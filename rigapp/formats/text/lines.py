"""The lines of a text, each within reach without making a string of every one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np
from bs4.dammit import UnicodeDammit

from rigapp.errors import RigappError
from rigapp.formats.options import refuse_if_too_large

_LF, _CR = 10, 13


def read_text(path: Path) -> str:
    refuse_if_too_large(path.stat().st_size)
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text[:4096]:
        raise RigappError(
            "It is not a text table, nor a LabVIEW, MATLAB, NumPy, HDF5 or spreadsheet file. "
            "Export it as CSV, in UTF-8, from the program that made it."
        )
    return text


class Lines:
    def __init__(self, text: str) -> None:
        self._data = text.encode()
        codes = np.frombuffer(self._data, np.uint8)
        ends = np.flatnonzero(codes == _LF)
        if "\r" in text and np.count_nonzero(codes == _CR) > np.count_nonzero(codes[ends - 1] == _CR):
            self._data = self._data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            ends = np.flatnonzero(np.frombuffer(self._data, np.uint8) == _LF)
        self.ended = self._data.endswith(b"\n")
        """False if the last line lacks its line end, as that of a cut-off file does."""
        self._starts = np.concatenate([[0], ends + 1, [len(self._data)][self.ended :]]).astype(np.int64)

    @classmethod
    def of_rows(cls, rows: list[list[str]]) -> Self:
        """Return cells as tab-separated lines."""
        return cls("".join("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in rows))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> str:
        # DOS programs end a file with Ctrl-Z.
        return str(self.block(number, number + 1), "utf-8").rstrip("\r\n\x1a")

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def block(self, start: int, stop: int) -> memoryview:
        return memoryview(self._data)[self._starts[start] : self._starts[stop]]

    def blocks(self, start: int, size_bytes: int) -> Iterator[range]:
        """Part the lines from `start` on into runs of about that size."""
        while start < len(self):
            stop = min(int(np.searchsorted(self._starts, self._starts[start] + size_bytes)), len(self))
            yield range(start, stop)
            start = stop

    def sample(self, count: int = 12) -> list[str]:
        """Lines with digits from all over the text. Most come from its later part, which is surely data."""
        last = len(self) - 1
        spread = (round(last * (k / count) ** 0.5) for k in range(1, count))
        picked = [self[k] for k in sorted({*spread, *range(max(last - count // 2, 0), last + 1)})]
        if sum(map(_has_digits, picked)) < count / 2:
            # Mostly empty rows, as a spreadsheet leaves below its data.
            picked = [self[k] for k in range(min(len(self), 100 * count))]
        return [line for line in picked if _has_digits(line)][-2 * count :]


def _has_digits(line: str) -> bool:
    return any(digit in line for digit in "0123456789")
