"""Write networks in the Hypergraph Interchange Format, the JSON that XGI and HyperNetX read."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Hyperedge:
    """Channels, by position, that act together on `target`, or on each other where there is no target."""

    sources: tuple[int, ...]
    target: int | None = None
    weight: float | None = None
    attrs: Mapping[str, object] = field(default_factory=dict)


def write_hif(
    path: str | Path,
    channels: Sequence[str],
    edges: Iterable[Hyperedge],
    metadata: Mapping[str, object] | None = None,
) -> None:
    """Write edges that all have a target, or none of which has. Nodes are positions, with a `name`."""
    edges = list(edges)
    directed = any(edge.target is not None for edge in edges)
    incidences: list[dict[str, object]] = []
    for number, edge in enumerate(edges):
        tail = {"direction": "tail"} if directed else {}
        incidences += [{"edge": number, "node": node, **tail} for node in edge.sources]
        if directed:
            incidences.append({"edge": number, "node": edge.target, "direction": "head"})
    document = {
        "network-type": "directed" if directed else "undirected",
        "metadata": dict(metadata or {}),
        "nodes": [{"node": node, "attrs": {"name": name}} for node, name in enumerate(channels)],
        "edges": [_edge_record(number, edge) for number, edge in enumerate(edges)],
        "incidences": incidences,
    }
    Path(path).write_text(json.dumps(document, indent=1, allow_nan=False), encoding="utf-8")


def _edge_record(number: int, edge: Hyperedge) -> dict[str, object]:
    # The format has a field for the weight, but XGI reads only the attributes.
    weight = {} if edge.weight is None else {"weight": edge.weight}
    return {"edge": number, **weight, "attrs": {**weight, **edge.attrs}}
