"""How a result is shown, as plain data: sentences, tables, plots, matrices, maps and graphs.

`rigapp.output.figures` draws it into files, and the window on the screen. No numerical library is imported.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    from analysis.signals.sampling import Array

Values: TypeAlias = "Sequence[float] | Array"
"""NaN is a value that is not known. It breaks a line, and leaves a cell empty."""
Rows: TypeAlias = Sequence[Sequence[object]]

Colour = Literal["blue", "red", "green", "orange", "purple", "sky", "ink", "grey"]
Line = Literal["solid", "dashed", "dotted"]
Marker = Literal["circle", "ring", "square", "diamond", "plus", "up", "down", "left", "right"]
Role = Literal["found", "extra", "missing", "open", "intended"]

COLOURS: dict[Colour, str] = {
    "blue": "#0072B2",
    "red": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "ink": "#1B1F24",
    "grey": "#7A828C",
}
"""Okabe and Ito's palette, distinct in the common kinds of colour blindness. Ink is the colour of text."""
ROLES: dict[Role, tuple[Colour, Line]] = {
    "found": ("blue", "solid"),
    "extra": ("red", "solid"),
    "missing": ("orange", "dashed"),
    "open": ("purple", "dotted"),
    "intended": ("grey", "dotted"),
}
"""A link is found; found but not wired; wired but not found; not decided; or wired and not checked."""


@dataclass(frozen=True)
class Axis:
    label: str = ""
    unit: str = ""
    log: bool = False
    """Where the values reach zero, the axis is linear below the least positive one."""
    limits: tuple[float | None, float | None] = (None, None)
    ticks: Mapping[float, str] | None = None
    """Names in place of numbers, such as those of the channels."""

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


@dataclass(frozen=True)
class Curve:
    x: Values
    y: Values
    label: str = ""
    """For the legend. Curves with the same label share one entry, and those with none have none."""
    low: "Values | None" = None
    high: "Values | None" = None
    """The ends of each point's error bar, or with `band` the edges of a shaded band."""
    band: bool = False
    line: Line | None = "solid"
    marker: Marker | None = "circle"
    colour: Colour | None = None
    """By default, that of the curve's place in its plot."""
    weight: float = 1.0
    """Scales the line's width and the markers' size: 0.2 for a cloud of points, 3 for a bar of time."""
    name: str = ""
    """Tells apart, in the figure's numbers, curves that share a label."""
    names: Sequence[str] = ()
    """A name to write beside each point."""


@dataclass(frozen=True)
class Mark:
    """A line across a plot where `axis` has the value `at`, or a shaded span from there `to` another."""

    axis: Literal["x", "y"]
    at: float
    to: float | None = None
    label: str = ""
    colour: Colour = "grey"


@dataclass(frozen=True)
class Edge:
    """A link of two nodes, or a hyperedge of more. If `directed`, the others act on the last."""

    nodes: tuple[int, ...]
    role: Role = "found"
    directed: bool = False
    weight: float | None = None


@dataclass(frozen=True, kw_only=True)
class Item:
    name: str = ""
    """The stem of its files, and its identity from one run to another."""
    title: str = ""
    caption: str = ""
    detail: bool = False
    """Shown on request: folded in a report, or left to the window, and not printed in a terminal."""


@dataclass(frozen=True, kw_only=True)
class Table(Item):
    header: Sequence[str]
    rows: Rows

    def numbers(self) -> tuple[Sequence[str], Rows]:
        """The header and the rows of the item as CSV."""
        return self.header, self.rows


@dataclass(frozen=True, kw_only=True)
class Plot(Item):
    x: Axis
    y: Axis
    curves: Sequence[Curve]
    marks: Sequence[Mark] = ()
    equal_scales: bool = False
    """True if a unit is as long on one axis as on the other, so that a circle is round."""

    def coloured(self) -> Iterator[tuple[Curve, Colour]]:
        palette = list(COLOURS)
        for place, curve in enumerate(self.curves):
            yield curve, curve.colour or palette[place % len(palette)]

    def numbers(self) -> tuple[Sequence[str], Rows]:
        rows: list[Sequence[object]] = []
        for curve in self.curves:
            ends = [[None] * len(curve.x) if end is None else end for end in (curve.low, curve.high)]
            name = ", ".join(filter(None, (curve.name, curve.label)))
            rows += [[name, *point] for point in zip(curve.x, curve.y, *ends, strict=True)]
        return ["curve", self.x.title, self.y.title, "low", "high"], rows


@dataclass(frozen=True, kw_only=True)
class Matrix(Item):
    """A value for each pair of nodes. If `directed`, columns are sources and rows are targets."""

    nodes: Sequence[str]
    values: "Array"
    quantity: Axis
    directed: bool = False
    errors: "Array | None" = None
    marked: Sequence[tuple[int, int]] = ()
    """The cells, as row and column, that carry a dot."""

    @property
    def sides(self) -> tuple[str, str]:
        """The labels of the columns and of the rows."""
        return ("Source", "Target") if self.directed else ("", "")

    def numbers(self) -> tuple[Sequence[str], Rows]:
        matrices = {self.quantity.title: self.values}
        if self.errors is not None:
            matrices["standard error"] = self.errors
        return [*(("target", "source") if self.directed else ("a", "b")), *matrices], [
            [self.nodes[i], self.nodes[j], *(float(matrix[i, j]) for matrix in matrices.values())]
            for i, j in product(range(len(self.nodes)), repeat=2)
            if (i != j if self.directed else i < j)
        ]


@dataclass(frozen=True, kw_only=True)
class Map(Item):
    """A quantity over two axes: `values[row, column]` lies at `xs[column]` and `ys[row]`, both rising."""

    x: Axis
    y: Axis
    xs: Values
    ys: Values
    values: "Array"
    quantity: Axis

    def numbers(self) -> tuple[Sequence[str], Rows]:
        return [self.x.title, self.y.title, self.quantity.title], [
            [x, y, float(self.values[row, column])]
            for (row, y), (column, x) in product(enumerate(self.ys), enumerate(self.xs))
        ]


@dataclass(frozen=True, kw_only=True)
class Graph(Item):
    nodes: Sequence[str]
    edges: Sequence[Edge]
    left_out: Sequence[int] = ()
    """The nodes that took no part, which are drawn pale."""
    layout: Literal["circle", "spring"] = "circle"
    named: bool = True
    """False to leave the names out of the drawing."""

    def places(self) -> "Array":
        """Each node's x and y, from -1 to 1: clockwise from the top, or with linked nodes close together."""
        import numpy as np

        turns = np.pi / 2 - 2 * np.pi * np.arange(len(self.nodes)) / len(self.nodes)
        circle = np.column_stack([np.cos(turns), np.sin(turns)])
        if self.layout == "circle" or not self.edges:
            return circle
        import networkx

        graph = networkx.empty_graph(len(self.nodes))
        graph.add_edges_from((node, edge.nodes[-1]) for edge in self.edges for node in edge.nodes[:-1])
        hops = networkx.floyd_warshall_numpy(graph)
        # Parts with no link between them stand a little farther apart than any two nodes of one part.
        hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
        distances = {i: dict(enumerate(row)) for i, row in enumerate(hops)}
        return np.array(
            list(networkx.kamada_kawai_layout(graph, distances, dict(enumerate(circle))).values())
        )

    def numbers(self) -> tuple[Sequence[str], Rows]:
        return ["source", "target", "directed", "role", "weight"], [
            [" & ".join(self.nodes[k] for k in sources), self.nodes[target], e.directed, e.role, e.weight]
            for e in self.edges
            for *sources, target in [e.nodes]
        ]


Panel = Plot | Matrix | Map | Graph


@dataclass(frozen=True, kw_only=True)
class Panels(Item):
    """Several panels that make one figure, row by row, with one legend."""

    panels: Sequence[Panel]
    columns: int = 3

    def numbers(self) -> tuple[Sequence[str], Rows]:
        tables = [(panel.name or panel.title, *panel.numbers()) for panel in self.panels]
        header = list(dict.fromkeys(title for _, titles, _ in tables for title in titles))
        return ["panel", *header], [
            [name, *map(dict(zip(titles, row, strict=True)).get, header)]
            for name, titles, rows in tables
            for row in rows
        ]


Figure = Panel | Panels


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """What a study shows. It is read in the order of these fields."""

    warnings: Sequence[str] = ()
    """What puts the whole result in doubt."""
    headline: str
    sentences: Sequence[str] = ()
    items: Sequence[Table | Figure] = ()
    notes: Sequence[str] = ()
    """Sentences about single steps or channels."""
    doubtful: bool = False
    """True for a result that is undetermined, or not as intended."""

    def __getitem__(self, name: str) -> Table | Figure:
        return {item.name: item for item in self.items}[name]

    @property
    def figures(self) -> list[Figure]:
        return [item for item in self.items if not isinstance(item, Table)]

    @property
    def tables(self) -> list[Table]:
        return [item for item in self.items if isinstance(item, Table)]
