"""Which oscillator drives which. Nodes are positions from 0; entry [i][j] is the influence of j on i."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.errors import AnalysisError
from analysis.signals.sampling import Array

Link = tuple[int, int]
Links = Iterable[Sequence[int]]
MAIN_LAYER = "coupling"


@dataclass(frozen=True, order=True)
class Edge:
    """One direction of a link. `weight` multiplies the coupling of its layer."""

    source: int
    target: int
    weight: float = 1.0
    layer: str = MAIN_LAYER


class Wiring(list[Link]):
    """The linked pairs, i < j, as a sorted list. `edges` adds each link's directions, weight and layer."""

    edges: tuple[Edge, ...]

    def __init__(self, links: Links = (), *, edges: Iterable[Edge] = ()) -> None:
        """Each of `links` runs both ways with weight 1, unless `links` is a `Wiring` and says otherwise."""
        if isinstance(links, Wiring):
            edges = [*links.edges, *edges]
        else:
            edges = [*(Edge(int(a), int(b)) for i, j in links for a, b in ((i, j), (j, i))), *edges]
        self.edges = tuple(sorted(set(edges)))
        super().__init__(sorted({(min(e.source, e.target), max(e.source, e.target)) for e in self.edges}))

    @property
    def one_way(self) -> list[Link]:
        """(source, target) of each link that has no way back."""
        arrows = {(edge.source, edge.target) for edge in self.edges}
        return sorted(arrow for arrow in arrows if arrow[::-1] not in arrows)

    @property
    def weighted(self) -> bool:
        return any(edge.weight != 1 for edge in self.edges)

    @property
    def layers(self) -> list[str]:
        return sorted({edge.layer for edge in self.edges})

    def layer(self, name: str) -> Self:
        return type(self)(edges=(edge for edge in self.edges if edge.layer == name))

    def matrix(self, nodes: int) -> Array:
        """Return the weights, summed over the layers."""
        weights = np.zeros((nodes, nodes))
        for edge in self.edges:
            weights[edge.target, edge.source] += edge.weight
        return weights


def adjacency(links: Links, channels: int) -> NDArray[np.bool_]:
    """Return the symmetric matrix that is true for each link."""
    linked, known = np.zeros((channels, channels), bool), set(range(channels))
    for link in links:
        if len(link) != 2 or link[0] == link[1] or not known.issuperset(link):
            raise AnalysisError(
                f"A link joins two different channels, numbered from 0 to {channels - 1}, "
                f"but one is {np.asarray(link).tolist()}."
            )
        linked[int(link[0]), int(link[1])] = True
    return linked | linked.T


def links_of(linked: NDArray[np.bool_]) -> list[Link]:
    """Return the undirected links of a matrix that is true in either direction."""
    return [(int(i), int(j)) for i, j in np.argwhere(np.triu(linked | linked.T, 1))]
