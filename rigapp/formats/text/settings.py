"""The settings that instruments and people write above a table, or beside it."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rigapp.formats import labels
from rigapp.formats.series import Heading
from rigapp.formats.text.dialect import CLOCK, COMMA, EITHER_MARK, POINT, Dialect, clock_s, sample, trimmed

_SETTING = re.compile(
    r"(?:(?<!\w)(?P<label>[tTxX]0|[^\W\d][^:=,;|\t\d]{0,40}?)|^\W*?)(?P<gap>[\s:=,;|]+|^)"
    r"(?P<value>[-+]?(?:\d{1,3}(?: \d{3})+(?!\d)|\d*[.,]?\d+(?:[.,]\d+)*)(?:[eE][-+]?\d+)?)(?![\d:])"
    r"(?=(?P<before>[\s,;|]*)(?P<unit>(?:[^\W\d][\w/]*+(?!\s*[:=]))?))"
)
_STAMP_SETTING = re.compile(r"(?i)\W*(start ?time|start|t0)[\s:=,;]+([-\d\s/.,:TZ+]+)")
_CHANNEL = re.compile(r"(?i)\W*(?:(?:channel|kanal|source)\W+|(?=ch\d))(\w+)\W*")
_UNIT_LABEL = r"(?:vertical |y_)?units?(?:_label)?"
_LONGEST_LINE = 2000
_LINES_OF_SIDE_SETTINGS = 100


def settings_in(line: str, dialect: Dialect) -> list[labels.Setting]:
    """Find "Sample Interval,4e-7", "fs = 20 kHz" and their like."""
    stamp = _STAMP_SETTING.fullmatch(line[:_LONGEST_LINE])
    if stamp and math.isfinite(seconds := clock_s(stamp[2])):
        return [(stamp[1], seconds, CLOCK)]
    found = []
    for match in _SETTING.finditer(re.sub(r'"|\bCH\d:', "", line[:_LONGEST_LINE])):
        text, unit = match["value"], match["unit"]
        if dialect.separator == "," and "," in match["gap"] and not dialect.paired:
            text = text.partition(",")[0]
        comma = dialect.decimal_marks == "," or dialect.paired
        value = (COMMA if comma else POINT).number(text)
        value = EITHER_MARK.number(text) if math.isnan(value) else value
        in_next_cell = match["before"].strip(" ")
        if in_next_cell and not (labels.seconds_in(unit) or re.search(r"(?i)hz|/s", unit)):
            unit = ""
        found.append((match["label"] or "", value, unit))
    return found


def word_setting(lines: Iterable[str], label: str) -> str:
    """The value of a setting such as "#CHANNEL:CH1", whose label matches that pattern."""
    found = (re.fullmatch(rf"(?i)\W*(?:{label})\s*[:=,;\t]\s*([^\s,;]+).*", line) for line in lines)
    return next((match[1] for match in found if match), "")


def channel_in(lines: Iterable[str]) -> str:
    """The one channel that a line such as "Source,CH1" or "# Channel a" names."""
    return next((match[1] for match in map(_CHANNEL.fullmatch, lines) if match), "")


def described(heading: Heading, lines: Sequence[str], dialect: Dialect) -> Heading:
    """Complete a heading from lines that are all about its channel."""
    settings = [each for line in lines for each in settings_in(line, dialect)]
    return Heading(
        heading.name or channel_in(lines), heading.unit or word_setting(lines, _UNIT_LABEL), settings
    )


def by_column(headings: list[Heading], columns: list[int], line: str, dialect: Dialect) -> None:
    """Give each column its own cell of a line such as "t0, 0, 0.02" or "Units, V, mV"."""
    label, *cells = trimmed(dialect.split(line)) or [""]
    if len(cells) < 2 or len(columns) - len(cells) not in (0, 1):
        return
    # A line with more voltages than the table has channels speaks of other columns.
    if labels.volts_in(cells[0]) and labels.names_axis(headings[columns[-len(cells)]].name):
        return
    readings = list(map(dialect.reading, cells))
    for k, cell, reading in zip(columns[-len(cells) :], cells, readings, strict=True):
        if re.fullmatch(_UNIT_LABEL, label, re.I):
            headings[k] = replace(headings[k], unit=headings[k].unit or cell)
        elif all(math.isfinite(value) for value, _ in readings):
            headings[k] = replace(headings[k], settings=[*headings[k].settings, (label, *reading)])


def take_side_settings(lines: list[str], dialect: Dialect) -> dict[int, list[str]]:
    """Blank the labels, values and units that stand beside the first rows, and return them by column."""
    head = [dialect.split(line) for line in lines[:_LINES_OF_SIDE_SETTINGS]]
    last = dialect.split("".join(sample(lines)[-1:]))
    data = [k for k, cell in enumerate(last) if not math.isnan(dialect.number(cell))]
    found: dict[int, list[str]] = {}
    for cells in head if data and dialect.separator != " " else []:
        if len(cells) <= data[-1] or any(math.isnan(dialect.number(cells[k])) for k in data):
            continue
        for k, label in enumerate(cells[:-1]):
            free = not any(last[k : k + 2]) and not found.keys() & {k - 2, k - 1}
            if free and label[:1].isalpha() and cells[k + 1]:
                found[k] = []
    for number, cells in enumerate(head if found else []):
        for k, settings in found.items():
            taken = range(len(cells))[k : k + 2 + (k + 2 not in data)]
            if set(data) <= set(range(len(cells))) and any(cells[k:][:1]):
                settings.append("\t".join(cells[c] for c in taken))
                cells[taken.start : taken.stop] = [""] * len(taken)
                lines[number] = dialect.separator.join(
                    f'"{c}"' if dialect.separator in c else c for c in cells
                )
    return found
