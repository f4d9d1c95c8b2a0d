"""Read a wiring from a list of links, a matrix or a graph file, and match its nodes to the channels."""

import io
import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.models.wiring import MAIN_LAYER, Edge, Wiring
from rigapp.errors import RigappError
from rigapp.formats.arrays.contents import Contents
from rigapp.formats.errors import naming, parsing
from rigapp.formats.file_types import kind_of, own_run, read_contents
from rigapp.formats.options import MAX_CHANNELS, WiringLayout
from rigapp.formats.selection import Selection, links_among, listed, position_of_name
from rigapp.formats.text.dialect import read_text
from rigapp.formats.wiring_tables import FileLink, Graph, graph_of_lines
from rigapp.model.recording import Recording

if TYPE_CHECKING:
    import networkx

log = logging.getLogger(__name__)

Channels = Recording | Sequence[str] | int | None
_MAX_TEXT_BYTES = 64 * MAX_CHANNELS**2
_GRAPH_FORMATS = {
    "GraphML": r"<graphml",
    "GEXF": r"<gexf",
    "GML": r"(?m)^\s*graph\s*\[",
    "Pajek": r"(?mi)^\*vertices",
}


def load_wiring(
    path: str | os.PathLike[str],
    channels: Channels = None,
    *,
    first_node: int | None = None,
    sheet: str | None = None,
    directed: bool | None = None,
    layout: WiringLayout | None = None,
) -> Wiring:
    """Return the links of a wiring file: sorted pairs i < j of positions from 0, with their `edges`.

    channels: the recording that it belongs to, its channels' names, or their number. If only some channels
        of a file were loaded, the wiring describes all of them, and the links among those are returned.
    first_node: whether numbered nodes count from 0 or from 1, where the file leaves that open.
    sheet: the sheet or variable that holds the wiring.
    directed: True if each link of a list runs only from its first node to its second, False if every link
        runs both ways. By default a list is two-way, and a matrix or graph file is as it says.
    layout: how a list is laid out, where two readings fit.
    """
    path = Path(path)
    names = _all_names(channels)
    run = own_run(path)
    with naming(path):
        graph = _graph_of_run(run) if run else _read(path, names, sheet, layout)
        if isinstance(channels, Selection) and len(graph.nodes) == len(channels.channels) != len(names):
            channels = names = channels.channels
        untitled = replace(graph, links=graph.links[graph.first_may_be_titles :])
        graph = untitled if first_node == 1 else graph
        places = _places(graph, names, first_node)
    wiring = _wiring(graph, places, directed)
    if graph.first_may_be_titles and wiring.edges != _wiring(untitled, places, directed).edges:
        log.warning(
            "%s: Its first line, 0,1, is read as a link. If it is the column titles that pandas writes, add "
            "--truth-layout counted. If it is a link, --truth-layout links says so.",
            path,
        )
    if loops := sorted({link.source for link in graph.links if places[link.source] == places[link.target]}):
        log.warning("%s: The links of %d nodes to themselves are left out.", path, len(loops))
    if not wiring:
        log.warning("%s: It holds no links between different nodes.", path)
    elif graph.triangular and directed is None:
        log.warning(
            "%s: Half of its matrix is empty, so its links run one way. If not, add --undirected.", path
        )
    if isinstance(channels, Selection):
        return links_among(wiring, [names.index(name) for name in channels.channels])
    return wiring


def _wiring(graph: Graph, places: dict[str, int], directed: bool | None) -> Wiring:
    """A two-way link that is listed from both ends keeps the weight given for each direction."""
    listed_weights, mirrored = {}, {}
    for link in graph.links:
        source, target = places[link.source], places[link.target]
        listed_weights[source, target, link.layer] = link.weight
        if directed is False or not (directed if link.one_way is None else link.one_way):
            mirrored[target, source, link.layer] = link.weight
    weights = mirrored | listed_weights
    return Wiring(edges=(Edge(a, b, weight, layer) for (a, b, layer), weight in weights.items() if a != b))


def _all_names(channels: Channels) -> list[str]:
    """An empty name for each channel if only their number is known, and no names if not even that is."""
    if isinstance(channels, Recording):
        return channels.all_channels if isinstance(channels, Selection) else channels.channels
    return [""] * channels if isinstance(channels, int) else list(channels or [])


def _graph_of_run(run: Recording) -> Graph:
    if run.wiring is None:
        raise RigappError("This run does not know its wiring. Give a list of links, a matrix or GraphML.")
    names, edges = run.channels, Wiring(run.wiring).edges
    linked = {end for link in run.wiring for end in link}
    nodes = [n for k, n in enumerate(names) if k in linked or not run.inputs or run.inputs[k].variable == "x"]
    return Graph([FileLink(names[e.source], names[e.target], e.weight, e.layer, True) for e in edges], nodes)


def _read(path: Path, names: list[str], sheet: str | None, layout: WiringLayout | None) -> Graph:
    kind = kind_of(path)
    if kind == "workbook":
        from rigapp.formats import workbooks

        sheets = workbooks.read_sheets(path)
        lines = sheets[workbooks.chosen_sheet(sheets, sheet, "--truth-sheet")]
    elif kind == "text":
        if path.stat().st_size > _MAX_TEXT_BYTES:
            raise RigappError(f"It is larger than any wiring of up to {MAX_CHANNELS} nodes. Check the name.")
        text = read_text(path)
        if re.match(r'\s*\{\s*"', text):
            raise RigappError("JSON is not read as a wiring. Give a list of links, a matrix or GraphML.")
        for name, start in _GRAPH_FORMATS.items():
            if re.search(start, text[:4096]):
                with parsing(name):
                    return _graph_of_networkx(list(_parsed(name, text.strip())))
        lines = text.splitlines()
    else:
        lines = _lines_of_array(read_contents(path, kind), sheet)
    return graph_of_lines(lines, names, layout or ("neighbours" if path.suffix == ".adjlist" else None))


def _lines_of_array(contents: Contents, wanted: str | None) -> list[str]:
    tables = [each for each in contents.variables if len(each.shape) == 2]
    square = [each for each in tables if each.shape[0] == each.shape[1] <= MAX_CHANNELS]
    lists = [each for each in tables if 2 <= min(each.shape) <= 3 or each.shape == (1, 2)]
    lists = [each for each in lists if max(each.shape) <= MAX_CHANNELS**2]
    found = [each for each in square + lists if each.name == wanted][:1] if wanted else square or lists
    if len(found) != 1:
        choices = listed(list(dict.fromkeys(each.name for each in square + lists)))
        raise RigappError(
            f"Choose the array that is the wiring with --truth-sheet, among: {choices}."
            if choices
            else "It has no square matrix, and no list of links. Check that it is the right file."
        )
    return [" ".join(map(str, row)) for row in found[0].read((slice(None), slice(None))).tolist()]


def _parsed(name: str, text: str) -> "Iterator[networkx.Graph[Any]]":
    import networkx

    if name == "GraphML":
        yield networkx.parse_graphml(text, force_multigraph=True)
    elif name == "GEXF":
        yield networkx.read_gexf(io.StringIO(text))
    elif name == "GML":
        yield networkx.parse_gml(text, label="id")
    else:
        # networkx needs a line for every vertex, and takes all sections for the kind of the first.
        _, vertices, *sections = re.split(
            r"(?mi)^(?=\*(?:vert|arcs|edges|matrix))", re.sub(r"(?m)^%.*", "", text)
        )
        title, *lines = filter(str.strip, vertices.splitlines())
        lines = lines or [f"{k} {k}" for k in range(1, min(int(title.split()[1]), MAX_CHANNELS) + 1)]
        for heading, *links in (filter(str.strip, each.splitlines()) for each in sections or ["*Edges"]):
            if "list" in heading.casefold():
                links = [f"{a} {b}" for a, *neighbours in map(str.split, links) for b in neighbours]
            yield networkx.parse_pajek([title, *lines, heading, *links])


def _graph_of_networkx(parts: "list[networkx.Graph[Any]]") -> Graph:
    nodes = {node: data for part in parts for node, data in part.nodes(data=True)}
    ids = {node: str(data.get("id", node)) for node, data in nodes.items()}
    labels = {ids[node]: str(data.get("name") or data.get("label") or node) for node, data in nodes.items()}
    links = [
        FileLink(ids[a], ids[b], weight, str(data.get("layer", MAIN_LAYER)), part.is_directed() or None)
        for part in parts
        for a, b, data in part.edges(data=True)
        if (weight := float(data.get("weight", 1)))
    ]
    return Graph(links, list(labels), labels)


def _places(graph: Graph, names: list[str], first_node: int | None) -> dict[str, int]:
    """The position of each node among the channels: by its name, its number, or its place in the file."""
    nodes = graph.nodes or list(dict.fromkeys(n for link in graph.links for n in (link.source, link.target)))
    spellings = [{node: graph.labels.get(node, node) for node in nodes}, {node: node for node in nodes}]
    if first_node is None and not graph.positional:
        for spelt in spellings:
            named = {node: position_of_name(word, names) for node, word in spelt.items()}
            if None not in named.values():
                return {node: place for node, place in named.items() if place is not None}
    if names and (len(graph.nodes) > len(names) or (graph.positional and len(nodes) < len(names))):
        raise RigappError(
            f"It has {len(nodes)} nodes, and the recording {len(names)} channels. "
            "Check that it is the wiring of this recording."
        )
    words = [word for word in spellings[0].values() if not word.isdecimal()]
    strangers = [word for word in words if position_of_name(word, names) is None]
    # If some labels are channels, the others are mistyped, and the numbers behind them mean nothing.
    for spelt in spellings if len(strangers) in (0, len(words)) else []:
        # yEd and igraph call their nodes n0, n1, ...
        numbers = {node: int(match[1]) for node in nodes if (match := re.fullmatch(r"n?(\d+)", spelt[node]))}
        if len(numbers) == len(nodes):
            first = 0 if graph.positional else _first_node(set(numbers.values()), len(names), first_node)
            return {node: number - first for node, number in numbers.items()}
    if graph.nodes and not any(names) and len(names) in (0, len(nodes)):
        return {node: place for place, node in enumerate(nodes)}
    stranger = (strangers or [node for node in nodes if node.isdecimal()] or nodes)[0]
    choice = f"all by name ({listed(names)})" if any(names) else "load it together with its recording"
    raise RigappError(f"Its node {stranger!r} is not a channel. Give all nodes by number, or {choice}.")


def _first_node(numbers: set[int], count: int, given: int | None) -> int:
    lowest, highest = min(numbers, default=0), max(numbers, default=0)
    starts = (0, 1) if given is None else (given,)
    possible = [first for first in starts if first <= lowest and (not count or highest < count + first)]
    if not possible:
        raise RigappError(
            f"Its nodes run from {lowest} to {highest}, which does not fit {count or 'the'} channels counted "
            f"from {' or '.join(map(str, starts))}. Check that it is the wiring of this recording."
        )
    if len(possible) == 2 and count:
        raise RigappError(
            f"It names neither node 0 nor node {count}, so it could count from 0 or from 1. "
            "Say which with --first-node 0 or --first-node 1."
        )
    return possible[-1]
