"""The cables of a simulated bench: among the circuits, and to the card. Circuits are numbered from 0."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Link = tuple[int, int]
Triangle = tuple[int, int, int]
Variable = Literal["x", "y", "z"]
MAIN_LAYER = "coupling"


@dataclass(frozen=True)
class Edge:
    """One direction of a link. `weight` multiplies the coupling of its layer."""

    source: int
    target: int
    weight: float = 1.0
    layer: str = MAIN_LAYER

    @property
    def pair(self) -> Link:
        return (self.source, self.target) if self.source < self.target else (self.target, self.source)


Links = Iterable[Sequence[int] | Edge]


def edges_of(links: Links) -> tuple[Edge, ...]:
    """A pair runs both ways with weight 1. A wiring that has `edges` is taken by those."""
    edges: list[Edge] = []
    given: Iterable[Any] = getattr(links, "edges", links)
    for link in given:
        if isinstance(link, Edge):
            edges.append(link)
        elif hasattr(link, "source"):
            edges.append(Edge(link.source, link.target, link.weight, link.layer))
        else:
            edges += Edge(int(link[0]), int(link[1])), Edge(int(link[1]), int(link[0]))
    return tuple(edges)


@dataclass(frozen=True)
class Layer:
    name: str
    through: Literal["x", "y"] | None = None
    """By default, the variable that the circuits are built to couple through."""


@dataclass(frozen=True, kw_only=True)
class Bank:
    """X9C104s on the same lines, one for each of `circuits`. It sets the links of `layers` into that one."""

    name: str = MAIN_LAYER
    up_down: str
    increment: str
    chip_select: str | None = None
    by_tap: tuple[float, ...]
    """What it sets, at each of the 100 wiper positions from the chip's low end."""
    sets: Literal["coupling", "three-body", "Rc", "other"] = "coupling"
    layers: tuple[str, ...] = (MAIN_LAYER,)
    circuits: tuple[int, ...] | None = None
    """By default, all."""


@dataclass(frozen=True, kw_only=True)
class Relay:
    """It connects the links of `layers` while it is on."""

    name: str
    line: str
    inverted: bool = False
    """Whether it is on while the line is low."""
    layers: tuple[str, ...] = ()
    resets: tuple[int, ...] = ()
    """Circuits whose capacitors it shorts."""


@dataclass(frozen=True, kw_only=True)
class Drive:
    """An analog output u fed into circuits. It adds gain u to dv/dt, or when pinning gain (u - v)."""

    channel: str
    circuits: tuple[int, ...]
    through: Variable = "x"
    gain_per_s: float = 1000.0
    pinning: bool = False


@dataclass(frozen=True)
class Lead:
    """A wire to an analog input, from a circuit or from an analog output."""

    pin: int
    circuit: int | None = None
    variable: Variable | None = None
    """By default, the one that the circuits are built to record."""
    output: str | None = None

    def __post_init__(self) -> None:
        if (self.circuit is None) == (self.output is None):
            raise ValueError(f"The lead to ai{self.pin} comes from a circuit or from an output.")


@dataclass(frozen=True, kw_only=True)
class Cabling:
    leads: tuple[Lead, ...]
    edges: tuple[Edge, ...] = ()
    layers: tuple[Layer, ...] = ()
    triangles: tuple[Triangle, ...] = ()
    banks: tuple[Bank, ...] = ()
    relays: tuple[Relay, ...] = ()
    drives: tuple[Drive, ...] = ()


def terminal(name: str) -> str:
    """Return a line or an output without its device: port0/line1, or ao0."""
    parts = name.lower().split("/")
    return "/".join(parts[-2:] if parts[-1].startswith("line") else parts[-1:])
