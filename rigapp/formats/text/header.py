"""Where a table's numbers begin, and which lines above them name the columns and their units."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.series import Heading
from rigapp.formats.tables import from_text
from rigapp.formats.text.dialect import CLOCK, EITHER_MARK, SPACES, is_comment, is_missing, is_number, trimmed
from rigapp.formats.text.rows import RowFormat
from rigapp.formats.text.settings import by_column, described, settings_in, word_setting

MAX_LINES_ABOVE = 10_000
CAPTURE = re.compile(r"(?i)\W*(new |next )?(capture|run|trial|segment|step|repeat|block|sweep|messung)\b")
_RULE = re.compile(r"\W*([-=*])\1\1\W*")
_SETTING_LINE = re.compile(r"\d:\d\d:\d\d|^[^:,;\t]+:(\s[^:]*|[,;][^:]*)$|^\W*\w+[:=][^\s,;]+$")
_COMMENT_START = re.compile(r"(?i)^[#%/ ]*((columns?|channels?):\s|channel (?=\w+$))?")
_ASSIGNMENT = re.compile(r"\w\s*=\s*[\d.]")
_PROSE = re.compile(
    r"(?i)(?<![\w.(\[/])(the|of|on|at|by|for|from|with|and|is|are|was|this|no|not|my|our|some|one|two|three"
    r"|four|der|die|das|und|mit|vo[mn]|les?|des?|du|avec|con|del|^\w{4,}(ed|ic)|^raw .* (data|output)$"
    r"|bench|lab|experiment|measurements?|recording|(oscillo)?scope|signals|channels|circuits|oscillators"
    r"|voltages|values|messung|datos|données|(?-i:^[A-Z][a-z]+ [a-z ]*data$))(?![\w.)\]]\w*)|[^\W\d]{3}[.!?]$"
)
"""Words that join a sentence or speak of a whole recording. No channel has such a name."""


@dataclass(frozen=True)
class Header:
    form: RowFormat
    first_line: int
    """Of the data."""
    lines: list[str]
    """All that stand above the data and say something."""
    headings: list[Heading]
    settings: list[labels.Setting]
    warnings: list[str]

    @property
    def names(self) -> list[str]:
        return [heading.name for heading in self.headings]

    @property
    def axes(self) -> list[int]:
        """The columns that are headed as time or an index."""
        headed = [(k, self.headings[k]) for k in self.form.needed]
        return [k for k, each in headed if labels.names_axis(each.name) or labels.seconds_in(each.unit)]


def find_header(lines: list[str], form: RowFormat) -> Header:
    first = _first_line(lines, form)
    return read_header(_lines_above(lines, first), first, lines[first], form)


def read_header(above: list[str], first_line: int, first_row: str, form: RowFormat) -> Header:
    dialect = form.dialect
    names, units, warnings = _titles(above, form)
    width = max(form.width, len(names))
    names, units = (cells[:width] + [""] * (width - len(cells)) for cells in (names, units))
    settings = [each for line in above for each in settings_in(line, dialect)]
    for upper, lower in pairwise(map(dialect.split, above)):
        settings += _rates_below(upper, lower).values()

    # Comments, and a column that only states the rate, hold no signal. No table begins with its comments.
    unused = {k for k in range(width) if labels.names_comments(names[k])} - {form.needed[0]}
    cells = dialect.split(first_row)
    for k, setting in _rates_below(names, cells).items():
        if all(row[k:][:1] in ([], [""], [cells[k]]) for row in form.examples):
            settings.append(setting)
            unused.add(k)
    # The names end at a gap or a setting. What stands beyond is a note beside the table.
    beyond = range(form.needed[-1] + 1, width)
    for k in (k for k in beyond if "=" in names[k] or is_number(units[k])):
        names[k] = ""
    gap = next((k for k in beyond if not names[k]), width)
    if aside := [name for k, name in enumerate(names) if name and k > gap and k not in unused]:
        warnings.append(f"Left out, as they stand apart from the table: {', '.join(aside)}.")
    width = max(gap, form.width)
    comments = unused & set(range(width)) if set(form.numbers) - unused else ()
    form = replace(form, width=width, comments=frozenset(comments))
    return Header(form, first_line, above, _headings(names, units, above, form), settings, warnings)


def _headings(names: list[str], units: list[str], above: list[str], form: RowFormat) -> list[Heading]:
    """A unit may stand in a column's cells, below its name, or in a setting."""
    headings = []
    for k in range(form.width):
        in_cells = "s" if form.units.get(k) == CLOCK else form.units.get(k)
        below = "" if units[k].strip("()[]-") in ("", "unit", "units") else units[k]
        setting = word_setting(above, "horizontal units?|time units?") if _names_time(names[k]) else ""
        name = "" if k in form.comments else from_text(names[k])
        headings.append(Heading(name, in_cells or below or setting))
    *others, last = form.needed
    if not others or (len(others) == 1 and labels.names_axis(names[others[0]] or headings[others[0]].unit)):
        name = "" if CAPTURE.match(names[last]) else headings[last].name
        headings[last] = described(replace(headings[last], name=name), above, form.dialect)
    for line in above:
        by_column(headings, form.needed, line, form.dialect)
    return headings


def _titles(above: list[str], form: RowFormat) -> tuple[list[str], list[str], list[str]]:
    """The names, the units, and any doubt about them."""
    rows = [(line, cells) for line in above if (cells := as_header(line, form))]
    # A comment of plain words may be a sentence, and yields to any other header.
    sure = [cells for line, cells in rows if not (is_comment(line) and _are_plain_words(cells))]
    names, units = _names_and_units(sure or [cells for _, cells in rows], form)
    if names and all(name.isdecimal() for name in names):
        return names, units, ["Its first row counts the columns, and is taken for their names."]
    if names and not sure:
        return names, units, [f"The words of a comment are taken for names: {', '.join(names)}."]
    if not names and above and _starts_with_time(above[-1]):
        return [], [], [f"{above[-1][:60]!r} is not taken for the header, as it does not fit the columns."]
    return names, units, []


def _are_plain_words(cells: list[str]) -> bool:
    return all(len(cell) > 2 and cell.isalpha() for cell in cells) and not labels.names_axis(cells[0])


def _rates_below(upper: list[str], lower: list[str]) -> dict[int, labels.Setting]:
    """The rates and intervals that stand below their labels, by column."""
    pairs = [] if any(map(is_number, upper)) else enumerate(zip(upper, lower, strict=False))
    found = {k: (label, *EITHER_MARK.quantity(value)) for k, (label, value) in pairs}
    return {k: setting for k, setting in found.items() if labels.stated_rates_hz([setting])}


def _lines_above(lines: list[str], first: int) -> list[str]:
    """Those that say something. A spreadsheet's cell in quotation marks can run over several lines."""
    text = "\n".join(lines[:first])
    if text.count('"') % 2 == 0:
        text = re.sub(r'"[^"]*"', lambda quoted: quoted[0].replace("\n", " "), text)
    return [line for line in text.split("\n") if re.search(r"[^\W_]", line)]


def _first_line(lines: list[str], form: RowFormat) -> int:
    """The first whole row, or a faulty one just above it, which must not pass for a title."""
    for first in range(min(len(lines), MAX_LINES_ABOVE)):
        cells = form.dialect.split(lines[first])
        whole = not is_comment(lines[first]) and form.found_in(cells) == len(form.needed)
        if whole and not _counts_columns(cells, form) and not _gives_rate(lines[first], form):
            break
    else:
        raise RigappError(
            f"It has no whole row of numbers in its first {MAX_LINES_ABOVE} lines. Remove what is above them."
        )
    for number in reversed(range(first)):
        line = lines[number]
        cells = trimmed(form.dialect.split(line) if form.width > 1 else [line.strip(",; \t")])
        if cells and not is_comment(line) and not _RULE.fullmatch(line):
            if not _is_data(cells, form) or _gives_rate(line, form):
                break
            first = number
    return first


def _gives_rate(line: str, form: RowFormat) -> bool:
    return bool(labels.stated_rates_hz(settings_in(line, form.dialect)))


def _is_data(cells: list[str], form: RowFormat) -> bool:
    """Whether a line that is no whole row is a spoilt one."""
    if _counts_columns(cells, form):
        return False
    used = [cells[k] for k in form.needed if k < len(cells)]
    numbers = form.found_in(cells)
    words = [cell for cell in used if re.search(r"[^\W\d]", cell) and not _is_numeral(cell)]
    if not words:
        spoilt = [cell for cell in used if _is_numeral(cell) and not re.search(r"[=:]|^-$", cell)]
        return numbers > 0 or (bool(spoilt) and len(used) == len(form.needed))
    if numbers and all(re.fullmatch(r"[-+]?[\d.,]+ ?\D{1,3}", word) for word in words):
        return True
    # A label with a value or two is a setting.
    return (len(used) == len(form.needed) and numbers > len(words)) or (numbers >= 1 and words[0] != used[0])


def as_header(line: str, form: RowFormat) -> list[str] | None:
    """The cells of a line, if they could name the columns."""
    dialect = form.dialect
    text = _COMMENT_START.sub("", line) if is_comment(line) else line
    if _SETTING_LINE.search(text):
        return None
    timed = _starts_with_time(text)
    splits = [] if dialect.separator == SPACES and '"' not in text else [dialect.split(text)]
    if dialect.separator == SPACES or is_comment(line) or timed or labels.names_index(_words(text)[0]):
        spaced = re.split(r"\s*[,;\t]\s*|\s{2,}", text.strip())
        splits += [cells for cells in (spaced, _words(text), text.split()) if _fits(cells, form)]
    for cells in splits:
        if len(cells) == form.width - 1 > 1 and _has_row_labels(form, timed):
            cells = ["", *cells]
        used = [cells[k] for k in form.needed if k < len(cells)]
        if form.found_in(cells) and not _counts_columns(cells, form):
            continue
        if any(map(_ASSIGNMENT.search, used)) and not any(map(_names_time, used)):
            continue
        if (is_comment(line) or dialect.separator == SPACES) and _is_prose(cells, line, dialect.separator):
            continue
        # Only a time column, whose unit matters, is worth a header that names few columns.
        mostly = len(used) == len(form.needed) and sum(map(bool, used)) >= (len(used) + bool(used[0])) / 2
        if mostly or (timed and len(used) > 1 and _names_time(used[0])):
            return trimmed(cells)
    return None


def _is_prose(cells: list[str], line: str, separator: str) -> bool:
    """Whether a title or comment only happens to have as many words as the table has columns."""
    if len(cells) < 2 or any(re.fullmatch(r"[^\W\d]+_?\d+|.*[_(\[].*", cell) for cell in cells[1:]):
        return False
    words = [cell for cell in cells if len(cell) > 2]
    if labels.names_axis(cells[0]) and cells[1].casefold() != "series":
        return False
    if is_comment(line) and len(words) > 1:
        sentence_case = words[0].istitle() and all(map(str.islower, words[1:]))
        parted_as_data = separator == SPACES or re.search(r"[,;|\t]|\w  +\w", line)
        if sentence_case or not parted_as_data:
            return True
    running = " ".join(cells) in line or any(" " in cell for cell in cells)
    return bool(words and running and _PROSE.search(" ".join(cells)))


def _names_and_units(rows: list[list[str]], form: RowFormat) -> tuple[list[str], list[str]]:
    """Choose among the rows that could be headers. Origin has a third, of comments, below the units."""
    used = [[cells[k] for k in form.needed if k < len(cells) and cells[k]] for cells in rows]

    def are_units(k: int) -> bool:
        known = [labels.is_unit(cell) for cell in used[k]]
        if k == 0:
            return all(known) and (len(set(used[k])) < len(used[k]) or bool(labels.seconds_in(used[k][0])))
        timed = labels.seconds_in(used[k][0]) or used[k][0].casefold() == "sequence"
        repeats = len(set(used[k])) < len(used[k]) == len(set(used[k - 1])) and not _names_time(used[k][0])
        return bool(timed or repeats or sum(known) > len(known) / 2)

    last = len(rows) - 1
    if last >= 0 and are_units(last):
        return (rows[last - 1] if last else []), rows[last]
    timed = [_names_time(cells[0]) for cells in used[-3::2]]
    if timed == [True, False] and are_units(last - 1):
        return rows[last - 2], rows[last - 1]
    return (rows[last] if rows else []), []


def _counts_columns(cells: list[str], form: RowFormat) -> bool:
    """Whether a row is a header such as Keysight's "x-axis,1,2" or pandas's "0,1,2"."""

    def counted(row: list[str]) -> list[int]:
        return [int(row[k]) for k in form.numbers if k < len(row) and re.fullmatch(r"\d{1,4}", row[k])]

    def in_turn(numbers: list[int]) -> bool:
        return numbers == list(range(numbers[0], numbers[0] + len(numbers))) if numbers else False

    numbers = counted(cells)
    lead = cells[form.needed[0]] if len(cells) > form.needed[0] else ""
    if len(numbers) == len(form.needed):
        data = [row for row in form.examples if row != trimmed(cells)]
        decimals = all(len(counted(row)) <= 1 for row in data[-3:])
        telling = len(numbers) >= 3 or any(len(row[form.numbers[-1]]) > 12 for row in data)
        unlike = (decimals and telling) or (len(numbers) >= 6 and not any(in_turn(counted(r)) for r in data))
        return bool(data) and numbers[0] in (0, 1) and in_turn(numbers) and unlike
    if not numbers or len(numbers) != form.found_in(cells) or numbers != sorted(set(numbers)):
        return False
    name = labels.split_unit(lead)[0]
    axis = labels.names_time(name) or labels.names_index(name) or name.casefold() in ("t", "x")
    return axis or (not _is_numeral(lead) and len(numbers) > 1 and numbers[0] in (0, 1) and in_turn(numbers))


def _is_numeral(cell: str) -> bool:
    """A number, or what is left of one."""
    return is_missing(cell) or bool(
        re.search(r"^[-+]?\d[\d.,]*[eE][-+]?\d*$|\d[.,]\d+(?!.*[^\W\d_eE]{3})", cell)
    )


def _starts_with_time(line: str) -> bool:
    return _names_time(re.split(r"[,;]", _words(line)[0])[0])


def _names_time(cell: str) -> bool:
    return labels.may_name_time(labels.split_unit(cell)[0]) and ":" not in cell


def _words(line: str) -> list[str]:
    """Split at spaces, but keep a unit in brackets with the name before it."""
    return re.findall(r"\S+(?:\s+[(\[][^)\]]*[)\]])?", line.lstrip("#%/ \t")) or [""]


def _fits(cells: list[str], form: RowFormat) -> bool:
    return len(cells) == form.width or (len(cells) == form.width - 1 and _has_row_labels(form, False))


def _has_row_labels(form: RowFormat, timed: bool) -> bool:
    """R gives its column of row numbers no name, and a space parts a date from its time."""
    columns = [[form.value(cells, k) for cells in form.examples] for k in range(1 + timed)]
    return 0 not in form.numbers or all(len(each) > 2 and each == sorted(set(each)) for each in columns)
