"""Where a table's numbers begin, and what stands above them."""

import math
import re
from dataclasses import dataclass, replace

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.tables import from_text
from rigapp.formats.text.dialect import is_comment, trimmed
from rigapp.formats.text.header import (
    as_header,
    counts_columns,
    is_numeral,
    names_and_units,
    starts_with_time,
)
from rigapp.formats.text.lines import Lines
from rigapp.formats.text.settings import settings_in
from rigapp.formats.text.shape import Shape

MAX_LINES_ABOVE = 10_000
_RULE = re.compile(r"\W*([-=*])\1\1\W*")


@dataclass(frozen=True)
class Layout:
    shape: Shape
    first_line: int
    names: list[str]
    units: list[str]
    settings: list[labels.Setting]
    warnings: list[str]


def find_layout(lines: Lines, shape: Shape) -> Layout:
    first = _first_line(lines, shape)
    above = _lines_above(lines, first)
    rows = [cells for line in above if (cells := as_header(line, shape))]
    names, units = names_and_units(rows, shape)
    settings = [each for line in above for each in settings_in(line, shape.dialect)]
    warnings = []
    if names and all(name.isdecimal() for name in names):
        warnings.append("Its first row counts the columns, and is taken for their names.")
    elif not names and above and starts_with_time(above[-1]):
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
    # What stands beyond an empty column is a note beside the table.
    gap = next((k for k in range(shape.needed[-1] + 1, width) if not names[k]), width)
    if aside := [name for name in names[gap:] if name]:
        warnings.append(f"Left out, as they stand apart from the table: {', '.join(aside)}.")
    width = max(gap, shape.width)
    names, units = names[:width], units[:width]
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
        if whole and not counts_columns(cells, shape) and not _gives_rate(lines[first], shape):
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
    if counts_columns(cells, shape):
        return False
    used = [cells[k] for k in shape.needed if k < len(cells)]
    numbers = shape.found_in(cells)
    words = [cell for cell in used if re.search(r"[^\W\d]", cell) and not is_numeral(cell)]
    if not words:
        spoilt = [cell for cell in used if is_numeral(cell) and not re.search(r"[=:]|^-$", cell)]
        return numbers > 0 or (bool(spoilt) and len(used) == len(shape.needed))
    # A label with a value or two is a setting.
    return (len(used) == len(shape.needed) and numbers > len(words)) or (numbers >= 1 and words[0] != used[0])
