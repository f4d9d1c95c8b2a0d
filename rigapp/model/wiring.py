"""The links between circuits, as a rig file gives them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    GetPydanticSchema,
    PlainSerializer,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from analysis.models.wiring import Edge, Wiring
from rigapp.model.section import Circuit, Name, Section


def _with_optional_weight(link: object, check: ValidatorFunctionWrapHandler) -> tuple[float, ...]:
    if not isinstance(link, list | tuple) or len(link) not in (2, 3):
        raise ValueError("a link is two circuits and perhaps a weight, such as [1, 2] or [1, 2, 0.5]")
    first, second, weight = check((*link, 1.0)[:3])
    if not weight:
        raise ValueError("a link of weight 0 is no link, so leave it out")
    return (first, second) if weight == 1 else (first, second, weight)


WrittenLink = Annotated[
    tuple[Any, ...],
    GetPydanticSchema(lambda _, schema_of: schema_of(tuple[Circuit, Circuit, float])),
    WrapValidator(_with_optional_weight),
    PlainSerializer(list),
]
"""Two circuits, and the link's weight unless that is 1."""


@dataclass(frozen=True, kw_only=True)
class FileReading:
    """The keywords of `rigapp.load_wiring`."""

    first_node: Literal[0, 1] | None = None
    directed: bool | None = None
    sheet: str | None = None
    layout: str | None = None


class Links(Section):
    links: tuple[WrittenLink, ...] | None = Field(
        default=None,
        description="Pairs of circuits, numbered from 1. A third number is the link's weight.",
        examples=[[[1, 2], [2, 3, 0.5]]],
    )
    one_way: tuple[WrittenLink, ...] | None = Field(
        default=None, description="Links by which the first circuit drives the second.", examples=[[[1, 4]]]
    )
    file: Path | None = Field(
        default=None,
        description="A list of links, a matrix or GraphML, in place of links and one_way.",
        examples=["links.csv"],
    )
    reading: FileReading | None = Field(
        default=None,
        description="Where that file leaves it open: first_node, directed, sheet or layout.",
        examples=[{"first_node": 1, "directed": False}],
    )

    @property
    def written(self) -> list[tuple[Any, ...]]:
        return [*(self.links or ()), *(self.one_way or ())]

    def edges(self, layer: str) -> list[Edge] | None:
        """Numbered from 0. None where the links are not given, or their file has not been read."""
        if self.links is None and self.one_way is None:
            return None
        arrows = [*self.written, *((j, i, *weight) for i, j, *weight in self.links or ())]
        return [Edge(i - 1, j - 1, weight[0] if weight else 1.0, layer) for i, j, *weight in arrows]

    @model_validator(mode="after")
    def _check_once_each(self) -> Self:
        if self.file and self.edges("") is not None:
            raise ValueError("give the links here or in a file, and not both")
        weights: dict[tuple[int, int], float] = {}
        for edge in self.edges("") or ():
            if weights.setdefault((edge.source, edge.target), edge.weight) != edge.weight:
                raise ValueError(f"the link from {edge.source + 1} to {edge.target + 1} has two weights")
        return self


class LayerSection(Links):
    """A further layer of links."""

    control: str | None = Field(
        default=None,
        description="The control that sets its coupling: by default that of the layer's name, or coupling.",
        examples=["inter"],
    )
    switch: str | None = Field(
        default=None, description="The switch whose relays connect these links while on.", examples=["relay"]
    )
    through: Literal["x", "y"] | None = Field(
        default=None,
        description="The variable that it couples, if not the bench's usual one.",
        examples=["y"],
    )


class WiringSection(Links):
    """The intended wiring, if known. Results are compared with it, but inference never sees it."""

    layers: dict[Name, LayerSection] = Field(
        default={}, description="Further layers, each as [wiring.layers.NAME] with the keys above."
    )


def as_written(edges: Iterable[Edge]) -> dict[str, list[tuple[float, ...]] | None]:
    """The keys `links` and `one_way` for these edges of one layer."""
    arrows = {(edge.source + 1, edge.target + 1, edge.weight) for edge in Wiring(edges=edges).edges}
    mutual = {(i, j, weight) for i, j, weight in arrows if (j, i, weight) in arrows}
    return {
        "links": sorted(link for link in mutual if link[0] < link[1]),
        "one_way": sorted(arrows - mutual) or None,
    }
