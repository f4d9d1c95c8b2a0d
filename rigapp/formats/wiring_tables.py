"""Tell a list of links from a matrix, in rows of text."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rigapp.errors import RigappError
from rigapp.formats.options import MAX_CHANNELS
from rigapp.formats.selection import position_of_name
from rigapp.formats.tables import from_text
from rigapp.formats.text.dialect import SPACES, Dialect, is_comment

Rows = list[tuple[int, list[str]]]
"""The number of each line that has cells, and those cells."""

_ENDS = re.compile(r"(?i)(source|from|src|target|to|dst|dest|node|circuit|channel|i$|j$|u$|v$|a$|b$).*")
_WEIGHT = re.compile(r"(?i)(weight|w$|strength|coupling|linked|connected|k$).*")
_number = Dialect(SPACES).number


@dataclass(frozen=True)
class Graph:
    links: list[tuple[str, str]]
    nodes: list[str] = field(default_factory=list)
    """All of them, where the file lists them."""
    labels: Mapping[str, str] = field(default_factory=dict)
    positional: bool = False
    """True for a bare matrix, whose nodes are its rows counted from 0."""

    @property
    def size(self) -> int:
        return len(self.nodes)


def rows_of(lines: Sequence[str]) -> Rows:
    if len(lines) > MAX_CHANNELS**2:
        raise RigappError(f"It has more lines than a wiring of {MAX_CHANNELS} nodes can have.")
    # networkx ends each link with its attributes in braces.
    kept = {
        k: re.sub(r"\s(#.*|\{.*\})\s*$", "", line) for k, line in enumerate(lines, 1) if not is_comment(line)
    }
    kept = {k: line for k, line in kept.items() if re.search(r"\w", line)}
    usual = (each for each in "\t;|," if sum(each in line.strip() for line in kept.values()) > len(kept) / 2)
    dialect = Dialect(next(usual, SPACES))
    rows = []
    for number, line in kept.items():
        line = (
            re.sub(r"(?<=\d)\s*(?:<?-+>?|\u2013)\s*(?=\d+\s*$)", " ", line)
            if line.count("-") in (1, 2) and re.fullmatch(r"\s*\d+\s*<?-+>?\s*\d+\s*", line)
            else line
        )
        cells = [from_text(cell) for cell in dialect.split(line)]
        rows.append((number, [_plain(cell) for cell in cells]))
    return rows


def _plain(cell: str) -> str:
    """MATLAB writes node 3 as 3.0000000e+00."""
    value = {"true": 1.0, "false": 0.0}.get(cell.casefold(), _number(cell))
    return str(int(value)) if value.is_integer() else cell


def graph_of_rows(rows: Rows, names: list[str]) -> Graph:
    if not rows:
        raise RigappError("It holds no links. Write one link a line, as two numbers or channel names.")
    return _matrix(rows, names) or _link_list(rows, names)


def _is_number(cell: str) -> bool:
    return math.isfinite(_number(cell))


def _matrix(rows: Rows, names: list[str]) -> Graph | None:
    """The last rows, if they are a square of numbers, with or without names above and before them."""
    width = max(k for k, cell in enumerate(rows[-1][1]) if cell) + 1
    for labelled in (False, True):
        size = width - labelled
        body, above = rows[len(rows) - size :], rows[: max(len(rows) - size, 0)]
        if not 1 < size <= len(rows):
            continue
        cells = [row[labelled:width] for _, row in body]
        header = [cell for cell in above[-1][1] if cell][-size:] if above else []
        counted = header in ([str(k) for k in range(first, first + size)] for first in (0, 1))
        if labelled and (header != [row[0] for _, row in body]) and _is_number(body[0][1][0]):
            continue
        if any(map(_is_number, header)) and len(header) == size and not ((counted and size > 3) or labelled):
            continue
        diagonal = {row[k] for k, row in enumerate(cells) if k < len(row)}
        if size <= 3 and (diagonal != {"0"} or (names and size != len(names)) or not _is_number(cells[0][1])):
            continue
        if size > 3 and not all(map(_is_number, filter(None, cells[-1][:2]))):
            continue
        nodes = [row[0] for _, row in body] if labelled else header if len(header) == size else []
        return _graph_of_matrix(
            [(number, row) for (number, _), row in zip(body, cells, strict=True)], nodes, names
        )
    return None


def _graph_of_matrix(rows: Rows, nodes: list[str], names: list[str]) -> Graph:
    size = len(rows)
    named = bool(nodes) and any(position_of_name(node, names) is not None for node in nodes)
    nodes = nodes if named else [str(k) for k in range(size)]
    links = []
    for i, (number, cells) in enumerate(rows):
        if len(cells) != size:
            raise RigappError(f"Line {number} has {len(cells)} cells, in a matrix of {size} rows. Mend it.")
        for j, cell in enumerate(cells):
            if i != j and not _is_number(cell):
                raise RigappError(
                    f"Line {number} has {cell!r} in column {j + 1}. Write 0 where there is no link."
                )
            if i != j and _number(cell):
                links.append((nodes[i], nodes[j]))
    return Graph(links, nodes, positional=not named)


def _link_list(rows: Rows, names: list[str]) -> Graph:
    def is_node(cell: str) -> bool:
        return cell.isdecimal() or (bool(cell) and position_of_name(cell, names) is not None)

    def is_title(cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell]
        return not filled or (
            not any(map(is_node, filled[:1]))
            and not (len(filled) == width and is_node(filled[1]) and not re.search(r"[^\W\d]{2}", filled[0]))
        )

    width = Counter(sum(map(bool, cells)) for _, cells in rows).most_common(1)[0][0]
    first = next((k for k, (_, cells) in enumerate(rows) if not is_title(cells)), None)
    if first is None:
        headed = all(map(_ENDS.fullmatch, rows[0][1][:2]))
        first = int(headed)
    titles = [cells for _, cells in rows[:first] if sum(bool(_ENDS.fullmatch(cell)) for cell in cells) >= 2]
    header = titles[-1] if titles else []
    body = rows[first:]
    if not body:
        return Graph([])
    filled = [k for k, cell in enumerate(body[0][1]) if cell]
    ends = [k for k, cell in enumerate(header) if _ENDS.fullmatch(cell)][:2] or filled[:2]
    weights = [k for k, cell in enumerate(header) if _WEIGHT.fullmatch(cell)] if header else filled[2:]
    if not header and len(filled) > 3 and all(_is_number(body[0][1][k]) for k in filled):
        raise RigappError(
            f"It has {len(body)} rows of {len(filled)} numbers, so it is neither a square matrix nor a list of "
            "links, with two nodes and at most a weight in each line."
        )
    links = []
    for number, cells in body:
        pair = [cells[k] for k in ends if k < len(cells) and cells[k]]
        weight = cells[weights[0]] if weights and weights[0] < len(cells) else ""
        surplus = not header and sum(map(_is_number, cells)) > sum(map(_is_number, body[0][1]))
        if (
            len(pair) < 2
            or surplus
            or any(not is_node(cell) and is_node(body[-1][1][ends[0]]) for cell in pair)
        ):
            raise RigappError(
                f"Line {number} is no link: {' '.join(cells).strip()!r}. Write two whole numbers or channel "
                "names in each line."
            )
        if _number(weight) != 0:
            links.append((pair[0], pair[1]))
    return Graph(links)
