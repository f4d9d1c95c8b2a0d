"""Write a network or a hypergraph as CSV, GraphML or HIF, the JSON that XGI and HyperNetX read."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rigapp.formats.tables import write_csv

if TYPE_CHECKING:
    from rigapp.studies.interaction_types import InteractionStudy, StepInteractions
    from rigapp.studies.network_results import NetworkStudy

Record = tuple[tuple[int, ...], Mapping[str, Any]]
"""The nodes of an edge, with the target last, and what is known of it."""

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""XML 1.0 has no way to write most of these, and turns the others into spaces."""
_COLUMNS = ("score", "strength_per_s", "method", "verdict", "directed")
_FURTHER_COLUMNS = ("weight", "lag_s", "p_value", "layer", "threshold")
"""Each only where it is known."""


def _links(study: "NetworkStudy") -> list[Record]:
    """One record for each sure link. It is `directed` if it is sure from source to target, and not back."""
    from rigapp.studies.network_figures import directions

    pooled = study.pooled
    layers = {link: name for name, links in pooled.layers.items() for link in links if len(pooled.layers) > 1}
    records: list[Record] = []
    for link, ways in directions(study.sure_links, study.directed_links).items():
        cells = [way[::-1] for way in ways or (link, link[::-1])]
        best = max(cells, key=study.scores.__getitem__)
        values: dict[str, object] = {"score": float(study.scores[best]), "directed": len(ways) == 1}
        if pooled.strengths is not None:
            values["strength_per_s"] = values["weight"] = float(
                sum(pooled.strengths[c] for c in cells)
            ) / len(cells)
        for name, matrix in (("lag_s", study.lags_s), ("p_value", study.p_values)):
            if matrix is not None:
                values[name] = float(matrix[best])
        if link in layers:
            values["layer"] = layers[link]
        records.append((ways[0] if len(ways) == 1 else link, values))
    return records


def _arcs(study: "NetworkStudy") -> tuple[list[Record], bool]:
    """The links, and whether any is one-way. Then each of the others stands once for each direction."""
    links = _links(study)
    if not any(values["directed"] for _, values in links):
        return links, False
    return links + [(nodes[::-1], values) for nodes, values in links if not values["directed"]], True


def _about(study: "NetworkStudy") -> dict[str, object]:
    about = {
        "file": study.path.name,
        "method": study.method,
        "network": "functional" if study.functional else "direct",
        "verdict": study.verdict,
        "reason": study.reason,
        "warnings": " ".join(study.warnings) or None,
        "open_pairs": json.dumps(study.open_pairs),
        "ruled_out": study.ruled_out and str(study.ruled_out),
        "simulated": study.simulated,
        "cut": study.cut,
        "threshold": study.cut_origin,
    }
    return {name: value for name, value in about.items() if value is not None}


def _write_csv(study: "NetworkStudy", path: Path) -> None:
    names, about, links = study.channels, _about(study), _links(study)
    known = {name for _, values in links for name in values} | about.keys()
    columns = [*_COLUMNS, *(name for name in _FURTHER_COLUMNS if name in known)]
    rows = ([names[i], names[j], *map((about | {**values}).get, columns)] for (i, j), values in links)
    write_csv(path, ["source", "target", *columns], rows)


def _write_graphml(study: "NetworkStudy", path: Path) -> None:
    import networkx

    def legal(value: Any) -> Any:
        """A control character is spelt out, so that names that differ only in one stay apart."""
        return (
            _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], value) if isinstance(value, str) else value
        )

    names, (arcs, directed) = list(map(legal, study.channels)), _arcs(study)
    graph = networkx.DiGraph() if directed else networkx.Graph()
    graph.graph |= {name: legal(value) for name, value in _about(study).items()}
    graph.add_nodes_from((name, {"position": position}) for position, name in enumerate(names))
    graph.add_edges_from((names[i], names[j], {k: legal(v) for k, v in own.items()}) for (i, j), own in arcs)
    networkx.write_graphml(graph, path)


def _write_network_hif(study: "NetworkStudy", path: Path) -> None:
    _write_hif(path, study.channels, *_arcs(study), _about(study))


def _write_hif(
    path: Path,
    channels: Sequence[str],
    edges: Iterable[Record],
    directed: bool,
    metadata: Mapping[str, object],
) -> None:
    """Nodes are positions, with a `name`."""
    records, incidences = [], []
    for number, (nodes, values) in enumerate(edges):
        # The format has a field for the weight, but XGI reads only the attributes.
        weight = {"weight": values["weight"]} if "weight" in values else {}
        records.append({"edge": number, **weight, "attrs": values})
        for node in nodes:
            end = {"direction": "head" if node == nodes[-1] else "tail"} if directed else {}
            incidences.append({"edge": number, "node": node, **end})
    document = {
        "network-type": "directed" if directed else "undirected",
        "metadata": metadata,
        "nodes": [{"node": node, "attrs": {"name": name}} for node, name in enumerate(channels)],
        "edges": records,
        "incidences": incidences,
    }
    path.write_text(json.dumps(document, indent=1, allow_nan=False), encoding="utf-8")


NETWORK_WRITERS: dict[str, Callable[["NetworkStudy", Path], None]] = {
    ".csv": _write_csv,
    ".graphml": _write_graphml,
    ".hif": _write_network_hif,
    ".json": _write_network_hif,
}


def hypergraph_writers(
    study: "InteractionStudy", step: "StepInteractions"
) -> dict[str, Callable[[Path], None]]:
    from rigapp.studies.interaction_types import COUPLING_COLUMNS, coupling_rows, couplings

    edges = [
        ((*nodes[1:], nodes[0]), {"weight": weight, "unit": unit, "confidence": confidence})
        for nodes, weight, unit, confidence in couplings(step)
    ]
    about = {"file": study.path.name, "simulated": study.simulated, "warnings": study.warnings}
    about |= {name: getattr(step, name) for name in ("method", "type", "reason", "tap", "coupling")}
    hif = partial(_write_hif, channels=study.channels, edges=edges, directed=True, metadata=about)
    table = partial(write_csv, header=COUPLING_COLUMNS, rows=coupling_rows(step, study.channels))
    return {".hif": hif, ".json": hif, ".csv": table}
