"""Read a wiring: a list of links, a matrix or GraphML."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from rigapp.errors import RigappError
from rigapp.formats.errors import naming, parsing
from rigapp.formats.kinds import kind_of, own_run, read_contents
from rigapp.formats.options import MAX_CHANNELS, ReadOptions
from rigapp.formats.selection import Selection, links_among, listed, position_of_name
from rigapp.formats.wiring_tables import Graph, graph_of_rows, rows_of
from rigapp.recording import Recording

Link = tuple[int, int]


def load_wiring(
    path: str | os.PathLike[str],
    channels: Recording | Sequence[str] | int | None = None,
    *,
    first_node: int | None = None,
) -> list[Link]:
    """Return the undirected links of a wiring file, as sorted pairs i < j of positions from 0.

    `channels` is the recording that it belongs to, its channels' names, or their number. If only some
    channels of a file were loaded, the wiring describes all of them, and the links among those are returned.
    `first_node` says whether numbered nodes count from 0 or from 1, where the file leaves that open.
    """
    path = Path(path)
    names = _all_names(channels)
    run = own_run(path)
    with naming(path):
        graph = _graph_of_run(run) if run else _read(path, names)
        if isinstance(channels, Selection) and graph.size == len(channels.channels) != len(names):
            channels = names = channels.channels
        places = _places(graph, names, first_node)
    links = [(places[a], places[b]) for a, b in graph.links if places[a] != places[b]]
    if isinstance(channels, Selection):
        return links_among(links, [names.index(name) for name in channels.channels])
    return sorted({(min(link), max(link)) for link in links})


def _all_names(channels: Recording | Sequence[str] | int | None) -> list[str]:
    """An empty name for each channel if only their number is known, and no names if not even that is."""
    if isinstance(channels, Recording):
        return channels.all_channels if isinstance(channels, Selection) else channels.channels
    return [""] * channels if isinstance(channels, int) else list(channels or [])


def _graph_of_run(run: Recording) -> Graph:
    if run.wiring is None:
        raise RigappError("This run does not know its wiring. Give a list of links, a matrix or GraphML.")
    return Graph([(run.channels[i], run.channels[j]) for i, j in run.wiring], run.channels)


def _read(path: Path, names: list[str]) -> Graph:
    kind = kind_of(path)
    if kind == "workbook":
        from rigapp.formats import workbooks

        sheets = workbooks.read_sheets(path)
        return graph_of_rows(rows_of(list(sheets[workbooks.chosen_sheet(sheets, None)])), names)
    if kind == "text":
        from rigapp.formats.text.lines import Lines, read_text

        text = read_text(path)
        return (
            _read_graphml(text)
            if "<graphml" in text[:4096]
            else graph_of_rows(rows_of(list(Lines(text))), names)
        )
    tables = [each for each in read_contents(path, kind, ReadOptions()).variables if len(each.sizes) == 2]
    square = [each for each in tables if each.sizes[0] == each.sizes[1] <= MAX_CHANNELS]
    tables = square or [
        each for each in tables if each.sizes[1] in (2, 3) and each.sizes[0] <= MAX_CHANNELS**2
    ]
    if len(tables) != 1:
        raise RigappError(f"It has {len(tables)} arrays that could be a wiring. Save the wiring by itself.")
    values = tables[0].rows(0, tables[0].sizes[0]).astype(float)
    return graph_of_rows(list(enumerate([[f"{value:g}" for value in row] for row in values], 1)), names)


def _read_graphml(text: str) -> Graph:
    import networkx

    with parsing("GraphML"):
        found = networkx.parse_graphml(text.strip(), force_multigraph=True)
    links = [(a, b) for a, b, weight in found.edges(data="weight") if weight != 0]
    labels = {node: str(data.get("name", data.get("label", node))) for node, data in found.nodes(data=True)}
    return Graph(links, list(found), labels)


def _places(graph: Graph, names: list[str], first_node: int | None) -> dict[str, int]:
    """The position of each node among the channels: by its name, its number, or its place in the file."""
    nodes = graph.nodes or list(dict.fromkeys(node for link in graph.links for node in link))
    for labels in (graph.labels, {}) if first_node is None else ():
        named = {node: position_of_name(labels.get(node, node), names) for node in nodes}
        places = {node: place for node, place in named.items() if place is not None}
        if len(set(places.values())) == len(nodes) and not graph.positional:
            return places
    if (graph.nodes and names and len(nodes) > len(names)) or (
        graph.positional and names and len(nodes) != len(names)
    ):
        raise RigappError(f"It has {len(nodes)} nodes, and the recording {len(names)} channels.")
    # yEd and igraph call their nodes n0, n1, ...
    numbers = {node: int(match[1]) for node in nodes if (match := re.fullmatch(r"n?(\d+)", node))}
    if len(numbers) == len(nodes):
        first = 0 if graph.positional else _first_node(set(numbers.values()), len(names), first_node)
        return {node: number - first for node, number in numbers.items()}
    if graph.nodes and not any(names) and len(names) in (0, len(nodes)):
        return {node: place for place, node in enumerate(nodes)}
    unknown = next(node for node in nodes if node not in numbers and position_of_name(node, names) is None)
    choice = f"one of the channels {listed(names)}" if any(names) else "known without the recording"
    raise RigappError(
        f"Its node {unknown!r} is no number, and not {choice}. Number the nodes, or rename them."
    )


def _first_node(numbers: set[int], count: int, given: int | None) -> int:
    lowest, highest = min(numbers, default=0), max(numbers, default=0)
    possible = [first for first in (0, 1) if first <= lowest and (not count or highest < count + first)]
    if (given is not None and given not in possible) or not possible:
        raise RigappError(
            f"Its nodes run from {lowest} to {highest}, which does not fit "
            f"{f'{count} channels' if count else 'nodes'} counted from {'0 or 1' if given is None else given}. "
            "Check that it is the wiring of this recording."
        )
    if given is None and len(possible) == 2 and count:
        raise RigappError(
            f"It names neither node 0 nor node {count}, so it could count from 0 or from 1. "
            "Say which with --first-node 0 or --first-node 1."
        )
    return possible[-1] if given is None else given
