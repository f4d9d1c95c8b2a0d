"""Read a wiring: a list of links, a matrix or GraphML."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from analysis.models.wiring import Link
from rigapp.errors import RigappError
from rigapp.formats.arrays.contents import Contents
from rigapp.formats.errors import naming, parsing
from rigapp.formats.kinds import kind_of, own_run, read_contents
from rigapp.formats.options import MAX_CHANNELS, ReadOptions
from rigapp.formats.selection import Selection, links_among, listed, position_of_name
from rigapp.formats.text.lines import read_as_utf8
from rigapp.formats.wiring_tables import Graph, graph_of_rows, rows_of
from rigapp.model.recording import Recording

_MAX_TEXT_BYTES = 64 * MAX_CHANNELS**2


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
        if isinstance(channels, Selection) and len(graph.nodes) == len(channels.channels) != len(names):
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
        lines = list(sheets[workbooks.chosen_sheet(sheets, None)])
    elif kind == "text":
        if path.stat().st_size > _MAX_TEXT_BYTES:
            raise RigappError(f"It is larger than any wiring of up to {MAX_CHANNELS} nodes. Check the name.")
        text = read_as_utf8(path).decode()
        if "<graphml" in text[:4096]:
            return _read_graphml(text)
        lines = text.splitlines()
    else:
        lines = _lines_of_array(read_contents(path, kind, ReadOptions()))
    return graph_of_rows(rows_of(lines), names)


def _lines_of_array(contents: Contents) -> list[str]:
    tables = [each for each in contents.variables if len(each.sizes) == 2]
    square = [each for each in tables if each.sizes[0] == each.sizes[1] <= MAX_CHANNELS]
    lists = [each for each in tables if each.sizes[1] <= 3 and each.sizes[0] <= MAX_CHANNELS**2]
    if len(found := square or lists) != 1:
        raise RigappError(f"It has {len(found)} arrays that could be a wiring. Save the wiring by itself.")
    return [" ".join(map(str, row)) for row in found[0].rows(0, found[0].sizes[0]).tolist()]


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
    if first_node is None and not graph.positional:
        for labels in (graph.labels, {}):
            named = {node: position_of_name(labels.get(node, node), names) for node in nodes}
            if None not in named.values():
                return {node: place for node, place in named.items() if place is not None}
    if names and (len(graph.nodes) > len(names) or (graph.positional and len(nodes) < len(names))):
        raise RigappError(
            f"It has {len(nodes)} nodes, and the recording {len(names)} channels. "
            "Check that it is the wiring of this recording."
        )
    # yEd and igraph call their nodes n0, n1, ...
    numbers = {node: int(match[1]) for node in nodes if (match := re.fullmatch(r"n?(\d+)", node))}
    if len(numbers) == len(nodes):
        first = 0 if graph.positional else _first_node(set(numbers.values()), len(names), first_node)
        return {node: number - first for node, number in numbers.items()}
    if graph.nodes and not any(names) and len(names) in (0, len(nodes)):
        return {node: place for place, node in enumerate(nodes)}
    strangers = [node for node in nodes if position_of_name(node, names) is None]
    stranger = next((node for node in strangers if node not in numbers), (strangers or nodes)[0])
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
