"""Wirings to build a simulated bench on. Circuits are numbered from 0."""

import networkx as nx

from hardware_sim.cabling import Link
from hardware_sim.settings import Topology

_REWIRED_FRACTION = 0.2


def make_wiring(
    topology: Topology = "random", *, circuits: int = 12, links: int | None = None, seed: int = 0
) -> list[Link]:
    """Return sorted links (i < j), by default 1.5 for each circuit: the paper's 18 among 12.

    A random wiring has exactly `links` links, and is connected where that many allow it. Small-world and
    scale-free wirings come as near to `links` as their construction does. A ring has one for each circuit.
    """
    possible = circuits * (circuits - 1) // 2
    links = min(round(1.5 * circuits), possible) if links is None else links
    if not 0 <= links <= possible:
        raise ValueError(f"{circuits} circuits can have 0 to {possible} links, not {links}.")
    per_circuit = min(max(1, round(links / circuits)), circuits - 1)
    match topology:
        case "ring":
            graph = nx.cycle_graph(circuits)
        case "small-world":
            graph = nx.watts_strogatz_graph(circuits, min(2 * per_circuit, circuits), _REWIRED_FRACTION, seed)
        case "scale-free":
            graph = nx.barabasi_albert_graph(circuits, per_circuit, seed)
        case "random":
            graph = _random_graph(circuits, links, seed)
    return sorted((min(i, j), max(i, j)) for i, j in graph.edges if i != j)


def _random_graph(circuits: int, links: int, seed: int) -> nx.Graph:
    if links < circuits - 1:
        return nx.gnm_random_graph(circuits, links, seed)
    # Drawing until a sparse graph is connected takes for ever at 100 circuits, so start from a random tree.
    graph = nx.random_labeled_tree(circuits, seed=seed)
    free = sorted(nx.non_edges(graph))
    graph.add_edges_from(nx.utils.create_py_random_state(seed + 1).sample(free, links - circuits + 1))
    return graph
