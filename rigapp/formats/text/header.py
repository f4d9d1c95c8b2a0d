"""Tell the rows that name the columns and their units from titles, settings and samples."""

import re

from rigapp.formats import labels
from rigapp.formats.text.dialect import SPACES, is_comment, is_missing, trimmed
from rigapp.formats.text.shape import Shape

_SETTING_LINE = re.compile(r"\d:\d\d:\d\d|^[^:,;\t]+:(\s[^:]*|[,;][^:]*)$")
_ASSIGNMENT = re.compile(r"\w\s*=\s*[\d.]")


def as_header(line: str, shape: Shape) -> list[str] | None:
    """The cells of a line, if they could name the columns."""
    dialect = shape.dialect
    text = re.sub(r"(?i)^[#%/ ]*((columns?|channels?):\s)?", "", line) if is_comment(line) else line
    if _SETTING_LINE.search(text):
        return None
    timed = starts_with_time(text)
    splits = [] if dialect.separator == SPACES and '"' not in text else [dialect.split(text)]
    if dialect.separator == SPACES or is_comment(line) or timed:
        spaced = re.split(r"\s*[,;\t]\s*|\s{2,}", text.strip())
        splits += [cells for cells in (spaced, _words(text), text.split()) if _fits(cells, shape)]
    for cells in splits:
        if len(cells) == shape.width - 1 > 1 and _has_row_labels(shape, timed):
            cells = ["", *cells]
        used = [cells[k] for k in shape.needed if k < len(cells)]
        if shape.found_in(cells) and not counts_columns(cells, shape):
            continue
        if any(map(_ASSIGNMENT.search, used)) and not any(map(_names_time, used)):
            continue
        # Only a time column, whose unit matters, is worth a header that names few columns.
        mostly = len(used) == len(shape.needed) and sum(map(bool, used)) >= (len(used) + bool(used[0])) / 2
        if mostly or (timed and len(used) > 1 and _names_time(used[0])):
            return trimmed(cells)
    return None


def names_and_units(rows: list[list[str]], shape: Shape) -> tuple[list[str], list[str]]:
    """Choose among the rows that could be headers. Origin has a third, of comments, below the units."""
    used = [[cells[k] for k in shape.needed if k < len(cells) and cells[k]] for cells in rows]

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
    if (
        last >= 2
        and are_units(last - 1)
        and _names_time(used[last - 2][0])
        and not _names_time(used[last][0])
    ):
        return rows[last - 2], rows[last - 1]
    return (rows[last] if rows else []), []


def counts_columns(cells: list[str], shape: Shape) -> bool:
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
    return axis or (not is_numeral(lead) and len(numbers) > 1 and numbers[0] in (0, 1) and in_turn(numbers))


def is_numeral(cell: str) -> bool:
    """A number, or what is left of one."""
    return is_missing(cell) or bool(
        re.search(r"^[-+]?\d[\d.,]*[eE][-+]?\d*$|\d[.,]\d+(?!.*[^\W\d_eE]{3})", cell)
    )


def starts_with_time(line: str) -> bool:
    return _names_time(re.split(r"[,;]", _words(line)[0])[0])


def _names_time(cell: str) -> bool:
    name = labels.split_unit(cell)[0]
    return (labels.names_time(name) or name.casefold() == "t") and ":" not in cell


def _words(line: str) -> list[str]:
    """Split at spaces, but keep a unit in brackets with the name before it."""
    return re.findall(r"\S+(?:\s+[(\[][^)\]]*[)\]])?", line.lstrip("#%/ \t")) or [""]


def _fits(cells: list[str], shape: Shape) -> bool:
    return len(cells) == shape.width or (len(cells) == shape.width - 1 and _has_row_labels(shape, False))


def _has_row_labels(shape: Shape, timed: bool) -> bool:
    """R gives its column of row numbers no name, and a space parts a date from its time."""
    columns = [[shape.value(cells, k) for cells in shape.examples] for k in range(1 + timed)]
    return 0 not in shape.numbers or all(len(each) > 2 and each == sorted(set(each)) for each in columns)
