"""Tell a list of links from a matrix in rows of text, and its nodes from row numbers and weights."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from analysis.models.wiring import MAIN_LAYER
from rigapp.errors import RigappError
from rigapp.formats.options import WiringLayout
from rigapp.formats.selection import position_of_name
from rigapp.formats.tables import from_text
from rigapp.formats.text.dialect import (
    EITHER_MARK,
    SPACES,
    Dialect,
    is_comment,
    is_missing,
    is_number,
    trimmed,
)

Rows = dict[int, list[str]]
"""The cells of each line that has any, by the number of the line."""

_SOURCE = r"(source|src|start|quelle|orig[ei]n|driver).*|from|von|de|da|desde"
_TARGET = r"(target|dst|dest|end|ziel|cible).*|to|nach|vers|hacia|à"
_END_TITLE = re.compile(rf"(?i){_SOURCE}|{_TARGET}|(node|circuit|channel|knoten|nodo|noeud).*|[ijuvab]")
_WEIGHT_TITLE = r"(weight|coupling|linked|connected|gewicht|poids|peso).*|strength|[wk]"
_NUMBER_TITLE = r"(link|edge|row)?\W?(n[or°º]?|num\w*|id|index)?\.?|#|unnamed: 0"
_AFTERWORD = re.compile(r"\s(#\s.*|\{(?:.*'weight': ([^,}]+))?.*\}\s*)$")
"""A comment, or the attributes in braces with which networkx ends each link."""
_ARROW = re.compile(
    r"\s*(?:(?:\w+ )?\d+[.):]\s+)?(\w+)\s*(<?-+>|[→↔]|(?<=\d)\s*[-\u2013]+(?=\s*\d+\s*$))\s*(\w+)\s*"
)
_BRACKETED = re.compile(r"[\s\[(]*\d[-\d\s.,;()\[\]]*")
_PANDAS_TITLES = re.compile(r'"?0"?([,;\t])"?1"?(\1"?2"?)?\1*')
"""pandas numbers the columns that have no names. A list that is parted by spaces seldom comes from it."""
_LAYOUTS: dict[WiringLayout, str] = {
    "links": "each line is a link, with any third number its weight",
    "numbered": "the first column numbers the rows",
    "counted": "the first line gives the counts of nodes and links, or numbers the columns as pandas does",
    "neighbours": "each line is a node and its neighbours",
    "rows": "one row holds the sources and the next the targets",
}
_number = EITHER_MARK.number


@dataclass(frozen=True)
class FileLink:
    """A link between nodes as the file spells them."""

    source: str
    target: str
    weight: float = 1.0
    layer: str = MAIN_LAYER
    one_way: bool | None = None
    """None where the file does not say."""


@dataclass(frozen=True)
class Graph:
    links: list[FileLink]
    nodes: list[str] = field(default_factory=list)
    """All of them, where the file lists them."""
    labels: Mapping[str, str] = field(default_factory=dict)
    positional: bool = False
    """True for a bare matrix, whose nodes are its rows counted from 0."""
    triangular: bool = False
    first_may_be_titles: bool = False
    """Whether the first link, 0,1, could as well be the titles that pandas gives to two columns."""


def graph_of_lines(lines: Sequence[str], names: list[str], layout: WiringLayout | None) -> Graph:
    rows = _rows(lines)
    top, *rest = [number for number, cells in rows.items() if len(cells) > 1] or [0]
    like_pandas = bool(not layout and rest and _PANDAS_TITLES.fullmatch(lines[top - 1]))
    # No list gives one link twice, or spells the nodes of only its first line without decimals.
    if like_pandas and any(rows[k][:2] == ["0", "1"] or re.match(r"\d+\.0\W", lines[k - 1]) for k in rest):
        del rows[top]
        like_pandas = False
    if rows and not layout:
        for arranged in _arrangements(rows):
            if graph := _labelled_matrix(arranged, names):
                return graph
        body = {number: cells for number, cells in rows.items() if is_number(cells[0])}
        unnumbered = {number: cells[1:] or [""] for number, cells in rows.items()}
        square = _counts_rows(body) and {len(cells) for cells in body.values()} == {len(body) + 1}
        if graph := _bare_matrix(unnumbered if square else rows, names):
            return graph
    return _link_list(rows, names, layout, like_pandas)


def _rows(lines: Sequence[str]) -> Rows:
    kept = {
        number: _AFTERWORD.sub(lambda end: "" if end[1][0] == "#" else f" {end[2] or 1}", line)
        for number, line in enumerate(lines, 1)
        if re.search(r"\w", line) and not (is_comment(line) and not re.match(r"#[,;\t]", line))
    }
    # Python prints a link as (1, 2), and R a row's number as [1,].
    kept |= {
        k: re.sub(r",?[\])],?|[\[(]", " ", line) for k, line in kept.items() if _BRACKETED.fullmatch(line)
    }
    last = list(kept.values())[-3:]
    usual = (each for each in "\t;|," if sum(each in line.strip() for line in last) > len(last) / 2)
    dialect = Dialect(next(usual, SPACES))
    rows = {}
    for number, line in kept.items():
        if arrow := _ARROW.fullmatch(line):
            rows[number] = [arrow[1], arrow[3], *["directed"] * bool(re.match("-+>|→", arrow[2]))]
        elif neighbours := re.fullmatch(r"\s*(\d+):([\d\s,;]*)", line):
            rows[number] = re.findall(r"\d+", neighbours[0])
        else:
            rows[number] = [_plain(from_text(cell)) for cell in trimmed(dialect.split(line))] or [""]
    margin = min((k for cells in rows.values() for k, cell in enumerate(cells) if cell), default=0)
    return {number: cells[margin:] for number, cells in rows.items() if any(cells)}


def _plain(cell: str) -> str:
    """MATLAB writes node 3 as 3.0000000e+00."""
    value = {"true": 1.0, "false": 0.0}.get(cell.casefold(), _number(cell))
    return str(int(value)) if value.is_integer() else cell


def _counts_rows(rows: Rows) -> bool:
    """Whether the first column only rises, as row numbers do even after some rows were deleted."""
    numbers = [int(cells[0]) for cells in rows.values() if cells[0].isdecimal()]
    return len(numbers) == len(rows) > 0 and numbers == sorted(set(numbers))


def _arrangements(rows: Rows) -> Iterator[Rows]:
    """The rows as they are, and then with a last column of words taken for remarks, and for their labels."""
    yield rows
    last = max(map(len, rows.values())) - 1
    if last > 1 and not any(is_number(cell) for cells in rows.values() for cell in cells[last:]):
        yield {number: trimmed(cells[:last]) or [""] for number, cells in rows.items()}
        yield {number: ["".join(cells[last:]), *cells[:last]] for number, cells in rows.items()}


def _labelled_matrix(rows: Rows, names: list[str]) -> Graph | None:
    """A matrix whose rows begin with the names that stand above its columns. An empty cell is no link."""
    numbers, table = list(rows), list(rows.values())
    for top, header in enumerate(table[:-2]):
        size = len(table) - top - 1
        if len(header) not in (size, size + 1) or (
            size <= 3 and (is_number(header[0]) or (is_number(header[-1]) and size < len(names)))
        ):
            continue
        # The last three links of a list can begin in the same way, but hold no entries.
        if size == 2 and not any(is_number(cell) for cells in table[-2:] for cell in cells[1:]):
            continue
        below = numbers[top + 1 :]
        # networkx lists its nodes in the order in which it met them.
        if all(rows[k][0].isdecimal() for k in below):
            below.sort(key=lambda k: int(rows[k][0]))
        nodes = [rows[k][0] for k in below]
        columns = [k for node in nodes if (k := position_of_name(node, header[-size:])) is not None]
        if set(columns) == set(range(size)):
            body = {k: dict(enumerate(rows[k][1:])) for k in below}
            return _matrix({k: [row.get(c) or "0" for c in columns] for k, row in body.items()}, nodes, names)
    return None


def _bare_matrix(rows: Rows, names: list[str]) -> Graph | None:
    """A square of numbers at the end, perhaps under a row of names."""
    size = len(list(rows.values())[-1])
    if not 1 < size <= len(rows):
        return None
    body = dict(list(rows.items())[-size:])
    header = list(rows.values())[-size - 1] if len(rows) > size else []
    counted = size > 2 and header in ([str(first + k) for k in range(size)] for first in (0, 1))
    table = list(body.values())
    numeric = all(sum(map(is_number, cells[:2])) for cells in table)
    if not numeric or (sum(map(is_number, header)) > size / 2 and not counted):
        return None
    if size <= 3 or (size == 4 and _counts_rows(body)):
        # A few links with their weights or row numbers are a square too, but have no even diagonal.
        diagonal = {cell for k, cells in enumerate(table) for cell in cells[k : k + 1]}
        symmetric = table == [list(column) for column in zip(*table, strict=False)]
        if not (diagonal == {"0"} or (diagonal == {"1"} and symmetric)) or size == 2 < len(names):
            return None
    return _matrix(body, header if len(header) == size else [], names)


def _matrix(rows: Rows, nodes: list[str], names: list[str]) -> Graph:
    size = len(rows)
    known = [node for node in nodes if _is_channel(node, names)]
    named = len(known) == size or not all(map(str.isdecimal, known))
    nodes = nodes if named else [str(k) for k in range(size)]
    weights = {}
    for i, (number, cells) in enumerate(rows.items()):
        if len(cells) != size:
            raise RigappError(f"Line {number} has {len(cells)} cells, in a matrix of {size} rows. Mend it.")
        if not is_number(cells[0]) and _is_channel(cells[0], names):
            raise RigappError(
                "Its rows and its columns do not name the same channels. Give each channel one row and one "
                "column, with no totals."
            )
        for j, cell in enumerate(cells):
            if i != j and not is_number(cell):
                raise RigappError(f"Line {number} has {cell!r} in column {j + 1}. Write 0 for no link.")
            if is_number(cell) and _number(cell):
                weights[i, j] = _number(cell)
    between = {(i, j): weight for (i, j), weight in weights.items() if i != j}
    # A Laplacian has the weights negated, and their sums on its diagonal.
    if all(weight < 0 < weights.get((i, i), 0) for (i, _), weight in between.items()) and between:
        weights = {pair: -weight for pair, weight in between.items()}
    links = [FileLink(nodes[j], nodes[i], weight, one_way=True) for (i, j), weight in weights.items()]
    return Graph(links, nodes, positional=not named, triangular=len({i < j for i, j in between}) == 1)


def _link_list(rows: Rows, names: list[str], layout: WiringLayout | None, like_pandas: bool) -> Graph:
    """Try each layout that the rows could have. If more than one gives a wiring of these channels, ask."""
    header, body = _header_and_body(rows, names)
    if not body:
        raise RigappError("It holds no links. Write one link a line, as two numbers or channel names.")
    readings = _readings(header, body, like_pandas or layout == "counted")
    if layout:
        if layout not in readings and layout != "links":
            raise RigappError(f"It is not laid out as --truth-layout {layout} says. Leave that option out.")
        return Graph(_links(*readings.get(layout, (header, body)), names))
    found: dict[WiringLayout, list[FileLink]] = {}
    errors = []
    for name, reading in readings.items():
        try:
            if (links := _links(*reading, names)) not in found.values():
                found[name] = links
        except RigappError as error:
            errors.append(error)
    faults = {name: _faults(links, names) for name, links in found.items()}
    best = [name for name in found if faults[name] == min(faults.values())]
    if not best or (errors and faults[best[0]][0] and "links" not in found):
        raise errors[0]
    if faults[best[0]][0]:
        return Graph(found[best[0]])  # Its unknown node is named when the nodes are matched to the channels.
    # Lines of unequal length may be neighbours, but also links with a slip.
    if len(best) == 1 and best != ["neighbours"]:
        return Graph(found[best[0]])
    # Most lists that count from 0 begin with this link, so a question would turn away every one of them.
    if like_pandas and best == ["links", "counted"] and len(body[min(body)]) == 2:
        return Graph(found["links"], first_may_be_titles=True)
    choices = "; ".join(f"--truth-layout {name} if {_LAYOUTS[name]}" for name in best)
    cause = errors[0] if len(best) == 1 and errors else "It can be read in more than one way."
    raise RigappError(f"{cause} Add {choices}.")


def _header_and_body(rows: Rows, names: list[str]) -> tuple[list[str], Rows]:
    first = next((number for number, cells in rows.items() if not _is_title(cells, names)), None)
    headers = [k for k, cells in rows.items() if sum(bool(_END_TITLE.fullmatch(c)) for c in cells) >= 2]
    if first is None:
        first = min(headers, default=0) + 1
    body = {number: cells for number, cells in rows.items() if number >= first}
    width = max(map(len, body.values()), default=0)
    above = [k for k in rows if k < first and len(rows[k]) >= max(width - 1, 2)]
    top = [k for k in headers if k < first] or above
    header = rows[top[-1]] if top else []
    # R gives its column of row numbers no title.
    short = {len(cells) for cells in body.values()} == {len(header) + 1} and _counts_rows(body)
    return ([""] * short + header if header else []), body


def _readings(
    header: list[str], body: Rows, may_be_titled: bool
) -> dict[WiringLayout, tuple[list[str], Rows]]:
    """The header and the links, one in a row, that each possible layout gives."""
    table = list(body.values())
    widths = set(map(len, table))
    # The index of a table that pandas has sorted or joined does not rise.
    indexed = header[1:3] == ["0", "1"] and widths == {len(header)}
    numbered = min(widths) > 2 and (indexed or _counts_rows(body))
    # R and pandas number the rows again each time that they save a table.
    skip = 1 + len([title for title in header[1:-2] if re.fullmatch(r"X(\.\d)?|Unnamed: 0(\.\d)?", title)])
    unnumbered = header[skip:], {number: cells[skip:] for number, cells in body.items()}
    weighted = _column(header[2:3], _WEIGHT_TITLE)
    if numbered and header and not weighted and re.fullmatch(_NUMBER_TITLE, header[0], re.I):
        return {"numbered": unnumbered}
    readings: dict[WiringLayout, tuple[list[str], Rows]] = {"links": (header, body)}
    if (len(_ends(header)) == 2 or weighted) and any(cells[:1] != cells[1:2] for cells in table):
        return readings
    if not header and (may_be_titled or _first_row_counts(table)):
        readings["counted"] = [], dict(list(body.items())[1:])
    # A third column of ones and zeros says whether there is a link.
    if not header and {tuple(cells[2:]) for cells in table} <= {("0",), ("1",)}:
        return readings
    if numbered:
        readings["numbered"] = unnumbered
    if max(widths) > 2 and len({cells[0] for cells in table}) == len(table):
        pairs = [[cells[0], neighbour] for cells in table for neighbour in cells[1:]]
        if len(widths) > 1 or not header:
            readings["neighbours"] = [], dict(enumerate(pairs))
    if len(table) == 2 and len(widths) == 1 and min(widths) > 2:
        readings["rows"] = [], dict(enumerate(map(list, zip(*table, strict=True))))
    return readings


def _first_row_counts(table: list[list[str]]) -> bool:
    """Whether it could give the numbers of nodes and links, or number the columns as pandas does."""
    first, *rest = table
    if not rest or not all(map(str.isdecimal, first)):
        return False
    if first == ["0", "1", "2"] and not any(cells[-1].isdecimal() for cells in rest):
        return True
    highest = max((int(c) for cells in rest for c in cells[:2] if c.isdecimal()), default=math.inf)
    return first[1:][-1:] in ([], [str(len(rest))]) and int(first[0]) >= highest


def _column(header: list[str], title: str) -> list[int]:
    return [k for k, cell in enumerate(header) if re.fullmatch(title, cell, re.I)][:1]


def _ends(header: list[str]) -> list[int]:
    """The columns whose titles could be those of a link's two ends, the source first."""
    directed = _column(header, _SOURCE) + _column(header, _TARGET)
    either = [k for k, cell in enumerate(header) if _END_TITLE.fullmatch(cell)]
    return directed if len(directed) == 2 else either


def _links(header: list[str], body: Rows, names: list[str]) -> list[FileLink]:
    titled = len(_ends(header)) >= 2
    ends = _ends(header)[:2] if titled else [0, 1]
    weights = _column(header, _WEIGHT_TITLE) or ([] if titled else [2])
    layers = _column(header, "layer.*")
    usual = sorted(sum(map(is_number, cells)) for cells in body.values())[(len(body) - 1) // 2]
    if usual > 3 and not titled:
        raise RigappError(
            f"It has {len(body)} rows of {usual} numbers, so it is neither a square matrix nor a list of "
            "links, with two nodes and at most a weight in each line."
        )
    links = []
    for number, cells in body.items():
        a, b, weight, layer, directed = (
            "".join(cells[k] for k in column if k < len(cells))
            for column in (ends[:1], ends[1:], weights, layers, _column(header, "directed|one.?way"))
        )
        surplus = not titled and sum(map(is_number, cells)) > max(usual, 2)
        unweighed = usual > sum(map(is_number, (a, b))) and weights and not is_number(weight)
        no_node = any(not n or is_missing(n) or is_number(n) != n.isdecimal() for n in {a, b} - {*names})
        if no_node or not (a and b) or surplus or unweighed:
            raise RigappError(
                f"Line {number} is no link: {' '.join(cells).strip()!r}. Write two whole numbers or channel "
                "names in each line, and a weight in all or none."
            )
        # Gephi has a column of the words Directed and Undirected.
        one_way = directed in ("1", "yes") or "directed" in map(str.casefold, cells)
        if value := _number(weight) if is_number(weight) else 1.0:
            links.append(FileLink(a, b, value, layer or MAIN_LAYER, one_way or None))
    return links


def _faults(links: list[FileLink], names: list[str]) -> tuple[int, bool]:
    """What speaks against a reading: nodes that cannot be channels, and then links of a node to itself."""
    nodes = {node for link in links for node in (link.source, link.target)}
    numbers = {int(node) for node in nodes if node.isdecimal()}
    beyond = [sum(not 0 <= n - first < (len(names) or math.inf) for n in numbers) for first in (0, 1)]
    by_number = min(beyond) + len(nodes) - len(numbers)
    by_name = sum(not _is_channel(node, names) for node in nodes)
    return min(by_number, by_name), any(link.source == link.target for link in links)


def _is_channel(cell: str, names: list[str]) -> bool:
    return bool(cell) and position_of_name(cell, names) is not None


def _is_title(cells: list[str], names: list[str]) -> bool:
    """A line that starts with a word, and is not a link with one end mistyped."""
    if cells[:3] in (["", "0", "1"], ["Unnamed: 0", "0", "1"]):  # As pandas names its columns.
        return True
    word = next(filter(None, cells))
    if is_number(word) or is_missing(word) or any(_is_channel(cell, names) for cell in cells[:2]):
        return False
    return not (re.search(r"\d", word) and len(cells) in (2, 3) and is_number(cells[1]))
