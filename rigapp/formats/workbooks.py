"""Read a sheet of a spreadsheet as the text table that it shows."""

import datetime
import re
import zipfile
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineWorkbook

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.errors import parsing
from rigapp.formats.options import ReadOptions, refuse_if_too_large
from rigapp.formats.selection import listed, position_of_name
from rigapp.formats.series import Series
from rigapp.formats.text.dialect import Dialect, lines_of
from rigapp.formats.text.settings import settings_in
from rigapp.formats.text.table import read_table

_FEW = 10
"""A sheet with this many times fewer numbers than another holds notes or settings."""
_TOP = 200


def read(path: Path, options: ReadOptions) -> Series:
    sheets = read_sheets(path)
    name = chosen_sheet(sheets, options.dataset)
    series = read_table(sheets[name], options)
    if labels.stated_rates_hz(series.settings):
        return series
    notes = [lines for other, lines in sheets.items() if other != name and len(lines) < _TOP]
    settings = [each for lines in notes for line in lines for each in settings_in(line, Dialect("\t"))]
    return replace(series, settings=[*series.settings, *settings])


def read_sheets(path: Path) -> dict[str, list[str]]:
    with parsing("a spreadsheet"), path.open("rb") as file:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                refuse_if_too_large(sum(member.file_size for member in archive.infolist()))
        book = CalamineWorkbook.from_filelike(file)
        # The empty area is kept, so that a line in a message is the row of the sheet.
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
        return {
            name: lines_of([list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)])
            for name, sheet in sheets.items()
        }


def chosen_sheet(sheets: dict[str, list[str]], wanted: str | None, flag: str = "--dataset") -> str:
    names = list(sheets)
    if wanted is not None:
        if (place := position_of_name(wanted, names)) is None:
            raise RigappError(f"It has no sheet {wanted!r}. Give {flag} one of: {listed(names)}.")
        return names[place]
    numbers = {name: _numbers(lines) for name, lines in sheets.items()}
    large = [name for name in names if numbers[name] * _FEW > max(numbers.values())] or names[:1]
    if len(large) > 1:
        raise RigappError(f"It has several sheets of numbers: {listed(large)}. Choose one with {flag}.")
    return large[0]


def _numbers(lines: list[str]) -> int:
    """About how many cells hold a number. A sheet of notes has digits too, but among words."""
    top = [cell for line in lines[:_TOP] for cell in re.split(r"[\t;]", line)]
    return sum(bool(re.fullmatch(r"[-+\d.,eE ]+", cell)) for cell in top) * max(len(lines), _TOP) // _TOP


def _text(cell: object) -> str:
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if type(cell) is datetime.date:
        # A stamp that falls on midnight.
        cell = datetime.datetime.combine(cell, datetime.time())
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
