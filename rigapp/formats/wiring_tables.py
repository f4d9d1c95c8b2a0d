"""Tell a list of links from a matrix, in rows of text."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rigapp.errors import RigappError
from rigapp.formats.selection import position_of_name
from rigapp.formats.tables import from_text
from rigapp.formats.text.dialect import EITHER_MARK, SPACES, Dialect, is_comment, is_missing, trimmed

Rows = dict[int, list[str]]
"""The cells of each line that has any, by the number of the line."""

_END_TITLE = re.compile(r"(?i)(source|src|target|dst|dest|node|circuit|channel).*|from|to|[ijuvab]")
_WEIGHT_TITLE = re.compile(r"(?i)(weight|coupling|linked|connected).*|strength|[wk]")
_AFTERWORD = re.compile(r"\s(#\s.*|\{.*\}\s*)$")
"""A comment, or the attributes in braces with which networkx ends each link."""
_ARROW = re.compile(r"\s*(\d+)\s*<?[-\u2013]+>?\s*(\d+)\s*")
_number = EITHER_MARK.number


@dataclass(frozen=True)
class Graph:
    links: list[tuple[str, str]]
    nodes: list[str] = field(default_factory=list)
    """All of them, where the file lists them."""
    labels: Mapping[str, str] = field(default_factory=dict)
    positional: bool = False
    """True for a bare matrix, whose nodes are its rows counted from 0."""


def rows_of(lines: Sequence[str]) -> Rows:
    kept = {
        number: _AFTERWORD.sub("", line)
        for number, line in enumerate(lines, 1)
        if re.search(r"\w", line) and not is_comment(line)
    }
    last = list(kept.values())[-3:]
    usual = (each for each in "\t;|," if sum(each in line.strip() for line in last) > len(last) / 2)
    dialect = Dialect(next(usual, SPACES))
    rows = {}
    for number, line in kept.items():
        cells = list(arrow.groups()) if (arrow := _ARROW.fullmatch(line)) else trimmed(dialect.split(line))
        rows[number] = [_plain(from_text(cell)) for cell in cells]
    margin = min((next(k for k, cell in enumerate(cells) if cell) for cells in rows.values()), default=0)
    return {number: cells[margin:] for number, cells in rows.items()}


def _plain(cell: str) -> str:
    """MATLAB writes node 3 as 3.0000000e+00."""
    value = {"true": 1.0, "false": 0.0}.get(cell.casefold(), _number(cell))
    return str(int(value)) if value.is_integer() else cell


def _is_number(cell: str) -> bool:
    return math.isfinite(_number(cell))


def graph_of_rows(rows: Rows, names: list[str]) -> Graph:
    if not rows:
        raise RigappError("It holds no links. Write one link a line, as two numbers or channel names.")
    for arranged in _arrangements(rows):
        if graph := _labelled_matrix(arranged, names):
            return graph
    return _bare_matrix(rows, names) or _link_list(rows, names)


def _arrangements(rows: Rows) -> Iterator[Rows]:
    """The rows as they are, and then with a last column of words taken for remarks, and for their labels."""
    yield rows
    last = max(map(len, rows.values())) - 1
    if last > 1 and not any(_is_number(cell) for cells in rows.values() for cell in cells[last:]):
        yield {number: trimmed(cells[:last]) or [""] for number, cells in rows.items()}
        yield {number: ["".join(cells[last:]), *cells[:last]] for number, cells in rows.items()}


def _labelled_matrix(rows: Rows, names: list[str]) -> Graph | None:
    """A matrix whose rows begin with the names that stand above its columns. An empty cell is no link."""
    numbers, table = list(rows), list(rows.values())
    for top, header in enumerate(table[:-2]):
        size = len(table) - top - 1
        if len(header) not in (size, size + 1) or (size <= 3 and _is_number(header[0])):
            continue
        # The last three links of a list can begin in the same way, but hold no entries.
        if size == 2 and not any(_is_number(cell) for cells in table[-2:] for cell in cells[1:]):
            continue
        nodes = [cells[0] for cells in table[top + 1 :]]
        columns = [k for node in nodes if (k := position_of_name(node, header[-size:])) is not None]
        if set(columns) == set(range(size)):
            body = {k: dict(enumerate(rows[k][1:])) for k in numbers[top + 1 :]}
            return _matrix({k: [row.get(c) or "0" for c in columns] for k, row in body.items()}, nodes, names)
    return None


def _bare_matrix(rows: Rows, names: list[str]) -> Graph | None:
    """A square of numbers at the end, perhaps under a row of names."""
    size = len(list(rows.values())[-1])
    if not 1 < size <= len(rows):
        return None
    body = dict(list(rows.items())[-size:])
    header = list(rows.values())[-size - 1] if len(rows) > size else []
    counted = size > 3 and header in ([str(first + k) for k in range(size)] for first in (0, 1))
    table = list(body.values())
    numeric = all(sum(map(_is_number, cells[:2])) for cells in table)
    if not numeric or (sum(map(_is_number, header)) > size / 2 and not counted):
        return None
    if size <= 3:
        # Three links with their weights are a square too, but have no even diagonal.
        diagonal = {cell for k, cells in enumerate(table) for cell in cells[k : k + 1]}
        symmetric = table == [list(column) for column in zip(*table, strict=False)]
        if not (diagonal == {"0"} or (diagonal == {"1"} and symmetric)) or size == 2 < len(names):
            return None
    return _matrix(body, header if len(header) == size else [], names)


def _matrix(rows: Rows, nodes: list[str], names: list[str]) -> Graph:
    size = len(rows)
    named = any(position_of_name(node, names) is not None and not node.isdecimal() for node in nodes)
    nodes = nodes if named else [str(k) for k in range(size)]
    links = []
    for i, (number, cells) in enumerate(rows.items()):
        if len(cells) != size:
            raise RigappError(f"Line {number} has {len(cells)} cells, in a matrix of {size} rows. Mend it.")
        if not _is_number(cells[0]) and _is_channel(cells[0], names):
            raise RigappError(
                "Its rows and its columns do not name the same channels. Give each channel one row and one "
                "column, with no totals."
            )
        for j, cell in enumerate(cells):
            if i != j and not _is_number(cell):
                raise RigappError(f"Line {number} has {cell!r} in column {j + 1}. Write 0 for no link.")
            if i != j and _number(cell):
                links.append((nodes[i], nodes[j]))
    return Graph(links, nodes, positional=not named)


def _link_list(rows: Rows, names: list[str]) -> Graph:
    def is_node(cell: str) -> bool:
        return cell.isdecimal() or _is_channel(cell, names)

    first = next((number for number, cells in rows.items() if not _is_title(cells, names)), None)
    headers = {
        k: cells for k, cells in rows.items() if sum(bool(_END_TITLE.fullmatch(c)) for c in cells) >= 2
    }
    if first is None:
        first = min(headers, default=0) + 1
    header = next((cells for k, cells in reversed(headers.items()) if k < first), [])
    body = {number: cells for number, cells in rows.items() if number >= first}
    usual = (
        sorted(sum(map(_is_number, cells)) for cells in body.values())[(len(body) - 1) // 2] if body else 0
    )
    if usual > 3 and not header:
        raise RigappError(
            f"It has {len(body)} rows of {usual} numbers, so it is neither a square matrix nor a list of "
            "links, with two nodes and at most a weight in each line."
        )
    ends = [k for k, cell in enumerate(header) if _END_TITLE.fullmatch(cell)][:2] or [0, 1]
    weights = [k for k, cell in enumerate(header) if _WEIGHT_TITLE.fullmatch(cell)] if header else [2]
    known = any(is_node(cell) for cells in body.values() for cell in cells[ends[0] :][:1])
    links = []
    for number, cells in body.items():
        a, b, weight = ("".join(cells[k : k + 1]) for k in (*ends, *(weights or [len(cells)])[:1]))
        surplus = not header and sum(map(_is_number, cells)) > max(usual, 2)
        unweighed = usual > sum(map(_is_number, (a, b))) and weights and not _is_number(weight)
        if not (a and b) or surplus or unweighed or (known and not (is_node(a) and is_node(b))):
            raise RigappError(
                f"Line {number} is no link: {' '.join(cells).strip()!r}. Write two whole numbers or channel "
                "names in each line, and a weight in all or none."
            )
        if _number(weight) != 0:
            links.append((a, b))
    return Graph(links)


def _is_channel(cell: str, names: list[str]) -> bool:
    return bool(cell) and position_of_name(cell, names) is not None


def _is_title(cells: list[str], names: list[str]) -> bool:
    """A line that starts with a word, and is not a link with one end mistyped."""
    word = next(filter(None, cells))
    if _is_number(word) or is_missing(word) or any(_is_channel(cell, names) for cell in cells[:2]):
        return False
    return not (re.search(r"\d", word) and len(cells) in (2, 3) and _is_number(cells[1]))
