"""The settings that instruments and people write above a table, or beside it."""

import math
import re
from dataclasses import dataclass

from rigapp.formats import labels
from rigapp.formats.text.dialect import COMMA, EITHER_MARK, POINT, Dialect
from rigapp.formats.text.lines import Lines

_SETTING = re.compile(
    r"(?<!\w)(?P<label>[^\W\d][^:=,;|\t\d]{0,40}?)(?P<gap>[\s:=,;|]+)"
    r"(?P<value>\+?(?:\d{1,3}(?: \d{3})+(?!\d)|\d*[.,]?\d+(?:[.,]\d+)*)(?:[eE][-+]?\d+)?)(?![\d:])"
    r"(?=(?P<before>[\s,;|]*)(?P<unit>(?:[^\W\d][\w/]*+(?!\s*[:=]))?))"
)
_LONGEST_LINE = 2000
_LINES_OF_SIDE_SETTINGS = 40


def settings_in(line: str, dialect: Dialect) -> list[labels.Setting]:
    """Find "Sample Interval,4e-7", "fs = 20 kHz" and their like."""
    found = []
    for match in _SETTING.finditer(line[:_LONGEST_LINE].replace('"', "")):
        text, unit = match["value"], match["unit"]
        if dialect.separator == "," and "," in match["gap"] and not dialect.paired:
            text = text.partition(",")[0]
        comma = dialect.decimal_marks == "," or dialect.paired
        value = (COMMA if comma else POINT).number(text)
        value = EITHER_MARK.number(text) if math.isnan(value) else value
        in_next_cell = match["before"].strip(" ")
        if in_next_cell and not (labels.seconds_in(unit) or re.search(r"(?i)hz|/s", unit)):
            unit = ""
        found.append((match["label"], value, unit))
    return found


@dataclass(frozen=True)
class SideSettings:
    """The older Tektronix kind gives each channel five columns: label, value, unit, time and volts."""

    ignored: frozenset[int]
    names: dict[int, str]
    settings: list[labels.Setting]


def side_settings(lines: Lines, dialect: Dialect) -> SideSettings:
    head = [lines[k] for k in range(min(len(lines), _LINES_OF_SIDE_SETTINGS))]
    starts = [
        k
        for cells in (dialect.split(line) for line in head if "record length" in line.casefold())
        for k, cell in enumerate(cells[:-4])
        if cell.casefold() == "record length"
        and [math.isnan(dialect.number(each)) for each in cells[k + 2 : k + 5]] == [True, False, False]
    ]
    names, settings = {}, []
    for start in starts:
        names[start + 3] = "time (s)"
        for cells in map(dialect.split, head):
            label, value, unit = [*cells[start : start + 3], "", "", ""][:3]
            settings.append((label, dialect.number(value), unit))
            if label.casefold() == "source":
                names[start + 4] = value
    return SideSettings(frozenset(start + k for start in starts for k in range(3)), names, settings)
