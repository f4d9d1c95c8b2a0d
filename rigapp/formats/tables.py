"""Write tables that a spreadsheet opens without running anything in them."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from rigapp.storage.safe_write import drafting

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{cell}" if cell.lstrip("' ").startswith(_FORMULA_STARTS) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and as_text(cell) != cell else cell


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Write rows to an open file. None and NaN give empty cells."""
    csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in rows)


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    write_rows(text, [header, *rows])
    return text.getvalue().encode(errors="replace")


def write_csv(path: str | Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a UTF-8 table, replacing any file of that name."""
    with (
        drafting(Path(path), replace=True, durable=False) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        write_rows(file, [header])
        write_rows(file, rows)


def _cell(value: object) -> object:
    if isinstance(value, str | Path):
        return as_text(str(value))
    return None if isinstance(value, float) and math.isnan(value) else value
