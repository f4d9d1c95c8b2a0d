"""Write the network of a whole recording as CSV, GraphML or HIF. Nodes are the channels."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from rigapp.formats.tables import write_csv
from rigapp.output.hif import Hyperedge, write_hif

if TYPE_CHECKING:
    from rigapp.studies.network_results import NetworkStudy


def _links(study: "NetworkStudy") -> dict[tuple[int, int], dict[str, float]]:
    """Links are undirected, so each gets the higher score and the mean strength of its two directions."""
    scores, strengths = study.scores, study.pooled.strengths
    links = {(i, j): {"score": float(max(scores[i, j], scores[j, i]))} for i, j in study.links}
    if strengths is not None:
        for (i, j), values in links.items():
            values["strength_per_s"] = float(strengths[i, j] + strengths[j, i]) / 2
    return links


def _about(study: "NetworkStudy") -> dict[str, object]:
    about = {
        "file": study.path.name,
        "method": study.method,
        "network": "functional" if study.functional else "direct",
        "verdict": study.verdict,
        "reason": study.reason,
        "simulated": study.simulated,
        "cut": study.cut,
        "threshold": study.cut_origin,
    }
    return {name: value for name, value in about.items() if value is not None}


def _write_csv(study: "NetworkStudy", path: Path) -> None:
    names = study.channels
    about = {name: value for name, value in _about(study).items() if name in ("method", "threshold")}
    rows = (
        [names[i], names[j], values["score"], values.get("strength_per_s"), *about.values()]
        for (i, j), values in _links(study).items()
    )
    write_csv(path, ["source", "target", "score", "strength_per_s", *about], rows)


def _write_graphml(study: "NetworkStudy", path: Path) -> None:
    import networkx

    names = study.channels
    graph = networkx.Graph(**_about(study))
    graph.add_nodes_from((name, {"position": position}) for position, name in enumerate(names))
    graph.add_edges_from((names[i], names[j], values) for (i, j), values in _links(study).items())
    networkx.write_graphml(graph, path)


def _write_hif(study: "NetworkStudy", path: Path) -> None:
    edges = (
        Hyperedge(link, weight=values.get("strength_per_s"), attrs=values)
        for link, values in _links(study).items()
    )
    write_hif(path, study.channels, edges, _about(study))


WRITERS: dict[str, Callable[["NetworkStudy", Path], None]] = {
    ".csv": _write_csv,
    ".graphml": _write_graphml,
    ".hif": _write_hif,
    ".json": _write_hif,
}
