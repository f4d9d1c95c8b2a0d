"""Where a table's numbers begin, and what its columns are called."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.tables import from_text
from rigapp.formats.text.dialect import SPACES, Dialect, clock_s, is_comment, is_missing, trimmed
from rigapp.formats.text.lines import Lines
from rigapp.formats.text.settings import settings_in

MAX_LINES_ABOVE = 10_000
_RULE = re.compile(r"\W*([-=*])\1\1\W*")


@dataclass(frozen=True)
class Shape:
    """What a usual row of data looks like."""

    dialect: Dialect
    numbers: tuple[int, ...]
    clocks: tuple[int, ...]
    """The columns of time stamps."""
    width: int
    ignored: frozenset[int]
    """Columns that hold settings or comments, and never samples."""
    examples: Sequence[list[str]]

    @cached_property
    def needed(self) -> tuple[int, ...]:
        return tuple(sorted(self.numbers + self.clocks))

    def value(self, cells: Sequence[str], column: int) -> float:
        cell = cells[column] if column < len(cells) else ""
        return clock_s(cell) if column in self.clocks else self.dialect.number(cell)

    def found_in(self, cells: Sequence[str]) -> int:
        return sum(not math.isnan(self.value(cells, column)) for column in self.needed)


@dataclass(frozen=True)
class Layout:
    shape: Shape
    first_line: int
    names: list[str]
    units: list[str]
    settings: list[labels.Setting]
    warnings: list[str]


def find_shape(lines: Lines, dialect: Dialect, ignored: frozenset[int] = frozenset()) -> Shape:
    def kinds(cells: list[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        used = [(k, cell) for k, cell in enumerate(cells) if k not in ignored]
        numbers = tuple(k for k, cell in used if not math.isnan(dialect.number(cell)))
        return numbers, tuple(k for k, cell in used if ":" in cell and not math.isnan(clock_s(cell)))

    rows = [trimmed(dialect.split(line)) for line in lines.sample() if not is_comment(line)]
    found = [kinds(cells) for cells in rows]
    counts = Counter(kind for kind in reversed(found) if kind[0])
    if not counts:
        raise RigappError(
            "It holds no rows of numbers. Check that it is the right file, and that it was saved whole."
        )
    usual = max(counts, key=lambda kind: counts[kind] * len(kind[0] + kind[1]))
    examples = [cells for cells, kind in zip(rows, found, strict=True) if kind == usual]
    return Shape(dialect, *usual, min(map(len, examples)), ignored, examples)


def find_layout(lines: Lines, shape: Shape) -> Layout:
    first = _first_line(lines, shape)
    above = _lines_above(lines, first)
    rows = [cells for line in above if (cells := _as_header(line, shape))]
    names, units = _names_and_units(rows, shape)
    settings = [each for line in above for each in settings_in(line, shape.dialect)]
    warnings = []
    if names and all(name.isdecimal() for name in names):
        warnings.append("Its first row counts the columns, and is taken for their names.")
    elif not names and above and _starts_with_time(above[-1]):
        warnings.append(f"{above[-1][:60]!r} is not taken for the header, as it does not fit the columns.")
    width = max(shape.width, len(names))
    names, units = (cells[:width] + [""] * (width - len(cells)) for cells in (names, units))

    # Rigol puts settings beyond the last column: a name above its value, or "name = value".
    for k in range(shape.needed[-1] + 1, width):
        if not math.isnan(value := shape.dialect.number(units[k])):
            settings.append((names[k], value, ""))
            names[k] = ""
        elif "=" in names[k]:
            names[k] = ""
    comments = {k for k, name in enumerate(names) if labels.names_comments(name) and k not in shape.needed}
    shape = replace(shape, width=width, ignored=shape.ignored | comments)
    return Layout(shape, first, [from_text(name) for name in names], units, settings, warnings)


def _lines_above(lines: Lines, first: int) -> list[str]:
    """Those that say something. A spreadsheet's cell in quotation marks can run over several lines."""
    text = "\n".join(lines[k] for k in range(first))
    if text.count('"') % 2 == 0:
        text = re.sub(r'"[^"]*"', lambda quoted: quoted[0].replace("\n", " "), text)
    return [line for line in text.split("\n") if re.search(r"[^\W_]", line)]


def _first_line(lines: Lines, shape: Shape) -> int:
    """The first whole row, or a faulty one just above it, which must not pass for a title."""
    for first in range(min(len(lines), MAX_LINES_ABOVE)):
        cells = shape.dialect.split(lines[first])
        whole = not is_comment(lines[first]) and shape.found_in(cells) == len(shape.needed)
        if whole and not _counts_columns(cells, shape) and not _gives_rate(lines[first], shape):
            break
    else:
        raise RigappError(
            f"It has no whole row of numbers in its first {MAX_LINES_ABOVE} lines. Remove what is above them."
        )
    for number in reversed(range(first)):
        line = lines[number]
        cells = trimmed(shape.dialect.split(line) if shape.width > 1 else [line.strip(",; \t")])
        if cells and not is_comment(line) and not _RULE.fullmatch(line):
            if not _is_data(cells, shape) or _gives_rate(line, shape):
                break
            first = number
    return first


def _gives_rate(line: str, shape: Shape) -> bool:
    return not shape.ignored and bool(labels.stated_rates_hz(settings_in(line, shape.dialect)))


def _is_data(cells: list[str], shape: Shape) -> bool:
    if _counts_columns(cells, shape):
        return False
    used = [cells[k] for k in shape.needed if k < len(cells)]
    numbers = shape.found_in(cells)
    words = [cell for cell in used if re.search(r"[^\W\d]", cell) and not _is_numeral(cell)]
    if not words:
        spoilt = [cell for cell in used if _is_numeral(cell) and not re.search(r"[=:]|^-$", cell)]
        return numbers > 0 or (bool(spoilt) and len(used) == len(shape.needed))
    # A label with a value or two is a setting.
    return (len(used) == len(shape.needed) and numbers > len(words)) or (numbers >= 1 and words[0] != used[0])


def _is_numeral(cell: str) -> bool:
    """A number, or what is left of one."""
    return is_missing(cell) or bool(
        re.search(r"^[-+]?\d[\d.,]*[eE][-+]?\d*$|\d[.,]\d+(?!.*[^\W\d_eE]{3})", cell)
    )


def _counts_columns(cells: list[str], shape: Shape) -> bool:
    """Whether a row is a header such as Keysight's "x-axis,1,2" or pandas's "0,1,2"."""

    def counted(row: list[str]) -> list[int]:
        return [int(row[k]) for k in shape.numbers if k < len(row) and re.fullmatch(r"\d{1,4}", row[k])]

    def in_turn(numbers: list[int]) -> bool:
        return numbers == list(range(numbers[0], numbers[0] + len(numbers))) if numbers else False

    numbers = counted(cells)
    lead = cells[shape.needed[0]] if len(cells) > shape.needed[0] else ""
    if len(numbers) == len(shape.needed):
        data = [row for row in shape.examples if row != trimmed(cells)]
        decimals = all(len(counted(row)) <= 1 for row in data[-3:])
        telling = len(numbers) >= 3 or any(len(row[shape.numbers[-1]]) > 12 for row in data)
        unlike = (decimals and telling) or (len(numbers) >= 6 and not any(in_turn(counted(r)) for r in data))
        return bool(data) and numbers[0] in (0, 1) and in_turn(numbers) and unlike
    if not numbers or len(numbers) != shape.found_in(cells) or numbers != sorted(set(numbers)):
        return False
    name = labels.split_unit(lead)[0]
    axis = labels.names_time(name) or labels.names_index(name) or name.casefold() in ("t", "x")
    return axis or (not _is_numeral(lead) and len(numbers) > 1 and numbers[0] in (0, 1) and in_turn(numbers))


def _words(line: str) -> list[str]:
    """Split at spaces, but keep a unit in brackets with the name before it."""
    return re.findall(r"\S+(?:\s+[(\[][^)\]]*[)\]])?", line.lstrip("#%/ \t")) or [""]


def _starts_with_time(line: str) -> bool:
    word = re.split(r"[,;]", _words(line)[0])[0]
    name = labels.split_unit(word)[0]
    return (labels.names_time(name) or name.casefold() == "t") and ":" not in word


def _as_header(line: str, shape: Shape) -> list[str] | None:
    """The cells of a line, if they could name the columns."""
    dialect = shape.dialect
    text = re.sub(r"(?i)^[#%/ ]*((columns?|channels?):\s)?", "", line) if is_comment(line) else line
    splits = [] if dialect.separator == SPACES and '"' not in text else [dialect.split(text)]
    if re.search(r"\d:\d\d:\d\d", text) or re.fullmatch(r"[^:,;\t]+:\s[^:]*", text):
        return None
    timed = _starts_with_time(text)
    if dialect.separator == SPACES or is_comment(line) or timed:
        spaced = re.split(r"\s*[,;\t]\s*|\s{2,}", text.strip())
        splits += [cells for cells in (spaced, _words(text), text.split()) if _fits(cells, shape)]
    for cells in splits:
        if len(cells) == shape.width - 1 and len(cells) > 1 and _has_row_labels(shape):
            cells = ["", *cells]
        used = [cells[k] for k in shape.needed if k < len(cells)]
        if len(used) < len(shape.needed) or (shape.found_in(cells) and not _counts_columns(cells, shape)):
            continue
        if timed or sum(map(bool, used)) >= len(used) / 2 + 0.5 * bool(used[0]):
            return trimmed(cells)
    return None


def _fits(cells: list[str], shape: Shape) -> bool:
    return len(cells) == shape.width or (len(cells) == shape.width - 1 and _has_row_labels(shape))


def _has_row_labels(shape: Shape) -> bool:
    """R gives its column of row numbers no name, and a space parts a date from its time."""
    firsts = [shape.value(cells, 0) for cells in shape.examples]
    return 0 not in shape.numbers or (len(firsts) > 2 and firsts == sorted(set(firsts)))


def _names_and_units(rows: list[list[str]], shape: Shape) -> tuple[list[str], list[str]]:
    if not rows:
        return [], []
    last = [rows[-1][k] for k in shape.needed if k < len(rows[-1]) and rows[-1][k]]
    units = [labels.is_unit(cell) for cell in last]
    if len(rows) == 1:
        alone = all(units) and (len(set(last)) < len(last) or bool(labels.seconds_in(last[0])))
        return ([], rows[0]) if alone else (rows[0], [])
    timed = labels.seconds_in(last[0]) or last[0].casefold() == "sequence"
    if timed or sum(units) > len(units) / 2 or len(set(last)) < len(set(rows[-2])) == len(rows[-2]) > 2:
        return rows[-2], rows[-1]
    return rows[-1], []
