"""The lines of a text, how it separates their cells, and how it spells its numbers."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

import chardet

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.options import MAX_CHANNELS, Decimal, refuse_if_too_large

SPACES = " "
CLOCK = "clock"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SEPARATORS = ("\t", ";", "|", ",", SPACES)

_CELLS_TRIED, _CHARACTERS_TRIED = 8, 4096
"""The first cells of a row tell its separator as well as all of them, and a row may have 100,000."""

_CLOCK = re.compile(
    r"(?:.*?[ T_])??(?:(\d+):)?(\d\d?):(\d\d(?:[.,]\d+)?) ?([ap]m)?(?: ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?", re.I
)
_NUMBER_LIKE = re.compile(r'[-+.,;|\s"]*\d[-+\d.,;|\s"eE]*')
_MISSING = re.compile(r"(?i)[-+]?(n/?an?|null|none|inf(inity)?|∞|#[A-Z/0]+[!?]?|\?+|\*+|-)")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[^{mark}\d]\d+)?") for mark in ",."}
_SPACED_DIGITS = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_SPELLINGS = str.maketrans("\u2212\u2013Dd", "--ee")
_DECIMAL_COMMA = re.compile(r"(?<![\w.])(\d+),(\d+(?:[eE][-+]?\d+)?)")
_QUANTITY = re.compile(r"(.*\d) ?((?![eE]$)[^\W\d_]{1,7}|%|°[CF]?)")
_SPACED_UNIT = re.compile(r"(?<!\S)([-+\d.,eE]*\d) ([munµμk]?[sV])(?!\S)")
_END_COMMENT = re.compile(r"(?<=[\d,;\s])\s(#|//)(\s|(?![A-Z/0]+[!?]|N/A)[^\W\d]).*")


def read_text(path: Path) -> str:
    refuse_if_too_large(path.stat().st_size)
    raw = path.read_bytes()
    text = raw.decode(chardet.detect(raw, include_encodings=_ENCODINGS)["encoding"] or "utf-8", "replace")
    if "\0" in text[:4096]:
        raise RigappError(
            "It is not a text table, nor a LabVIEW, MATLAB, NumPy, HDF5, WAV or spreadsheet file. "
            "Export it as CSV, in UTF-8, from the program that made it."
        )
    # A terminal's log keeps its colour codes, and DOS programs end a file with Ctrl-Z.
    return re.sub(r"\x1b\[[\d;]*m", "", text).removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def lines_of(rows: Iterable[Iterable[str]]) -> list[str]:
    """Cells as tab-separated lines. As in any text that was not cut off, the last line is empty."""
    return [*("\t".join(" ".join(cell.split()) for cell in row) for row in rows), ""]


def sample(lines: list[str], count: int = 12) -> list[str]:
    """Lines with digits, but no comments. Most come from the later part of the text, which is data."""
    has_digits, last = re.compile("[0-9]").search, len(lines) - 1
    spread = (round(last * (k / count) ** 0.5) for k in range(1, count))
    places = sorted({*spread, *range(last + 1)[-count // 2 - 2 :]})
    picked = [lines[k] for k in places if has_digits(lines[k])]
    # A spreadsheet can leave mostly empty rows below its data.
    picked = picked if len(picked) >= count / 2 else list(filter(has_digits, lines[: 100 * count]))
    return [line for line in picked[-2 * count :] if not is_comment(line)]


def trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def is_missing(cell: str) -> bool:
    """Whether a cell is some program's way to say that there is no number."""
    return bool(_MISSING.fullmatch(cell))


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%", "//")) and not re.match(r"\s*#[A-Z/0]+[!?]|\s*#N/A", line)


def clock_s(cell: str) -> float:
    """The time of day in a stamp, or NaN. The date is not needed, so its spelling cannot mislead."""
    if ":" not in cell or not (match := _CLOCK.fullmatch(cell)):
        return math.nan
    hours = int(match[1] or 0)
    if match[4]:
        hours = hours % 12 + 12 * (match[4].lower() == "pm")
    return 3600 * hours + 60 * int(match[2]) + float(match[3].replace(",", "."))


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal_marks: str = ".,"
    thousands_mark: str = ""
    paired: bool = False
    """Commas both separate the cells and stand in every number."""

    def split(self, line: str) -> list[str]:
        if self.paired:
            line = _DECIMAL_COMMA.sub(r"\1.\2", line)
        if "#" in line or "//" in line:
            line = _END_COMMENT.sub("", line)
        if self.separator == SPACES and ("s" in line or "V" in line):
            line = _SPACED_UNIT.sub(r"\1\2", line)
        if '"' not in line:
            cells = line.split(None if self.separator == SPACES else self.separator)
        else:
            line = " ".join(line.split()) if self.separator == SPACES else line
            try:
                cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
            except csv.Error as error:
                raise RigappError(f"Its quotation marks do not pair up ({error}). Mend the file.") from None
        return [cell.strip() for cell in cells]

    def number(self, cell: str) -> float:
        """NaN for a cell that holds no number."""
        if self.thousands_mark and self.thousands_mark in cell:
            if not _GROUPED[self.thousands_mark].fullmatch(cell):
                return math.nan
            cell = cell.replace(self.thousands_mark, "")
        if "," in cell and "," in self.decimal_marks:
            cell = cell.replace(",", ".") if cell[0] != "," != cell[-1] else ""
        elif "_" in cell or ("." in cell and "." not in self.decimal_marks):
            return math.nan
        try:
            return float(cell)
        except ValueError:
            return _respelled(cell) if cell else math.nan

    def quantity(self, cell: str) -> tuple[float, str]:
        """The number in a cell such as "1.5 ms", and its unit. Times are in "s", and voltages in "V"."""
        if not (match := _QUANTITY.fullmatch(cell)):
            return self.number(cell), ""
        seconds, volts = labels.seconds_in(match[2]), labels.volts_in(match[2])
        return self.number(match[1]) * (seconds or volts or 1), "s" if seconds else "V" if volts else match[2]

    def reading(self, cell: str) -> tuple[float, str]:
        """A quantity, or a time stamp with the unit `CLOCK`."""
        return (clock_s(cell), CLOCK) if ":" in cell else self.quantity(cell)


EITHER_MARK, POINT, COMMA = Dialect(SPACES), Dialect(SPACES, ".", ","), Dialect(SPACES, ",", ".")
"""For a number that stands by itself."""


def is_number(cell: str) -> bool:
    return math.isfinite(EITHER_MARK.number(cell))


def _respelled(cell: str) -> float:
    """Read the minus signs of typesetters and accountants, spaced digits, and Fortran's 1.0D-3."""
    cell = _SPACED_DIGITS.sub("", unicodedata.normalize("NFKC", cell)).translate(_SPELLINGS)
    if negative := re.fullmatch(r"\((\d*\.\d+)\)|([\d.]+)-", cell):
        cell = f"-{negative[1] or negative[2]}"
    try:
        return float(cell)
    except ValueError:
        return math.nan


def find_dialect(lines: list[str], decimal: Decimal | None) -> Dialect:
    examples = sample(lines)
    dialect = Dialect(find_separator(examples))
    # A longer row is a whole channel, whose start shows its marks as well.
    rows = [dialect.split(line)[:MAX_CHANNELS] for line in examples]
    if dialect.separator == "," and '"' not in "".join(examples[-2:]) and _commas_are_decimal(lines, decimal):
        return Dialect(",", ".", paired=True)
    marks, thousands_mark = _marks(rows, dialect, decimal)
    return replace(dialect, decimal_marks=marks, thousands_mark=thousands_mark)


def _is_numeric(cell: str) -> bool:
    return any(not math.isnan(each.quantity(cell)[0]) for each in (EITHER_MARK, POINT, COMMA))


def find_separator(lines: Sequence[str]) -> str:
    """The separator that finds numbers in the lines, and leaves the fewest of them stuck together."""
    found, lines = {}, [line[:_CHARACTERS_TRIED] for line in lines]
    for separator in _SEPARATORS:
        rows = [Dialect(separator).split(line) for line in lines if separator in line or separator == SPACES]
        odd = [[cell for cell in row[:_CELLS_TRIED] if not _is_numeric(cell)] for row in rows]
        stuck = [
            sum(bool(_NUMBER_LIKE.fullmatch(cell)) for cell in cells)
            for cells, row in zip(odd, rows, strict=True)
            if len(cells) < len(row[:_CELLS_TRIED])
        ]
        found[separator] = len(stuck), sorted(stuck or [0])[len(stuck) // 2]
    most = max(rows for rows, _ in found.values())
    usual = [each for each in found if found[each][0] > most / 2]
    return min(usual, key=lambda each: found[each][1], default=",")


def _commas_are_decimal(lines: list[str], decimal: Decimal | None) -> bool:
    """Whether "1,25" is one number, in a file where commas are all that could separate cells."""
    if decimal == "point":
        return False
    whole = re.compile(r"\s*[-+]?\d+(,\s*[-+]?\d+([eE][-+]?\d+)?)+,?\s*")
    examples = sample(lines)
    if sum(bool(whole.fullmatch(line)) for line in examples) <= len(examples) / 2:
        return False
    rows = [line.strip().rstrip(",").split(",") for line in sample(lines, 100) if whole.fullmatch(line)]
    wholes, fractions = ([cell for row in rows for cell in row[k::2]] for k in (0, 1))
    could_pair = all(len(row) % 2 == 0 for row in rows) and all(cell[0].isdecimal() for cell in fractions)
    padded = [any(re.match(r"-?0\d", cell) for cell in cells) for cells in (wholes, fractions)]
    surely = "-0" in wholes + fractions or padded == [False, True]
    if decimal == "comma" or surely:
        if not could_pair:
            raise RigappError(
                "It has commas both between its cells and inside its numbers. Save it with tabs or "
                "semicolons between the cells, or, if these are all whole numbers, add --decimal point."
            )
        return True
    above = (line for line in lines[:50] if not whole.fullmatch(line))
    headed = any(line.count(",") >= len(rows[0]) - 1 for line in above)
    # Among many decimals, some would start with a zero, unless there is only one digit.
    many = len(fractions) >= 60 and max(map(len, fractions)) > 1
    if could_pair and len(rows[0]) == 2 and not headed and not many:
        raise RigappError(
            f"{','.join(rows[0])!r} could be one number or two. Say which with --decimal comma or "
            "--decimal point."
        )
    return False


def _points_could_group(rows: Sequence[list[str]], pointed: list[str]) -> bool:
    """Whether a column goes on like 998, 999, 1.000, with no other kind of point anywhere."""
    return all(map(_GROUPED["."].fullmatch, pointed)) and any(
        any("." in cell for cell in column) and any(re.fullmatch(r"-?\d{3}", cell) for cell in column)
        for column in zip_longest(*rows, fillvalue="")
    )


def _marks(rows: Sequence[list[str]], dialect: Dialect, decimal: Decimal | None) -> tuple[str, str]:
    """Return the decimal marks and the mark of thousands. LabVIEW can use both decimal marks in one file."""
    if decimal:
        return (".", ",") if decimal == "point" else (",", ".")
    marked = {mark: [cell for row in rows for cell in row if mark in cell] for mark in ",."}
    if not any(map(_is_numeric, marked[","])) and not _points_could_group(rows, marked["."]):
        return ".", ""
    grouped = {}
    for mark, other in (",.", ".,"):
        numbers = list(filter(_is_numeric, marked[mark]))
        if any(_GROUPED[mark].fullmatch(c) and (other in c or c.count(mark) > 1) for c in numbers):
            return other, mark
        marked[mark] = numbers
        grouped[mark] = bool(numbers) and all(map(_GROUPED[mark].fullmatch, numbers))
    if not marked["."] and (dialect.separator == ";" or not grouped[","]):
        return ",", ""
    for mark in ",.":
        if grouped[mark]:
            raise RigappError(
                f"In {marked[mark][0]!r}, {mark!r} could mark decimals or thousands. Say which mark the "
                "decimals have with --decimal point or --decimal comma."
            )
    return ".,", ""
