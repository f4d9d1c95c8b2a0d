"""Couplings drawn as in the 2025 paper's Fig. 2: arrows for pairs, and triangles for threes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch

from analysis.higher_order.results import Interactions
from analysis.higher_order.statistics import Couplings
from rigapp.output.circle import circle_of_nodes
from rigapp.output.figures import BLUE, GREY, INK, ORANGE, RED, house_style, new_figure

# The paper's colours: black and yellow where right, red and blue where false.
_ARROWS = {"found": INK, "false": RED, "missed": GREY}
_TRIANGLES = {"found": ORANGE, "false": BLUE, "missed": GREY}
_MOST_ARROWS = 1500


def draw_hypergraph(
    axes: Axes,
    found: Couplings,
    channels: Sequence[str],
    truth: Couplings | None = None,
    *,
    widest: float | None = None,
) -> None:
    """An arrow is as wide as its weight is near `widest`. A triangle has a dot at the node it acts on.

    With `truth`, false and missed couplings have colours of their own. Empty names are not drawn.
    """
    places = circle_of_nodes(axes, channels)
    true = found if truth is None else truth
    widest = widest or max((abs(w) for *_, w in (*found.pairwise, *true.pairwise)), default=1.0)
    scale = min(1.0, (20 / len(channels)) ** 0.5)
    pairs = sorted(_judged(found.pairwise, true.pairwise), key=lambda each: -abs(each[1]))
    for (i, j), weight, verdict in pairs[:_MOST_ARROWS]:
        arrow = FancyArrowPatch(
            tuple(places[j]),
            tuple(places[i]),
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.08",
            mutation_scale=6 * scale,
            shrinkA=3 * scale,
            shrinkB=3 * scale,
            color=_ARROWS[verdict],
            linestyle="dotted" if verdict == "missed" else "solid",
            linewidth=scale * (0.25 + 1.2 * min(abs(weight) / widest, 1.5)),
            zorder=2,
        )
        axes.add_artist(arrow)
    triples = _judged(found.three_body, true.three_body)
    opacity = float(np.clip(1.1 / np.sqrt(len(triples) or 1), 0.02, 0.35))
    for verdict, colour in _TRIANGLES.items():
        if corners := [places[list(nodes)] for nodes, _, own in triples if own == verdict]:
            filled = (colour, 0 if verdict == "missed" else opacity)
            outline = (colour, min(1.0, 3 * opacity))
            style = "dotted" if verdict == "missed" else "solid"
            axes.add_collection(
                PolyCollection(
                    corners, facecolor=filled, edgecolor=outline, lw=0.4, linestyle=style, zorder=1
                )
            )
            dots = np.array([0.82 * each[0] + 0.09 * (each[1] + each[2]) for each in corners])
            axes.scatter(dots[:, 0], dots[:, 1], s=5 * scale**2, color=colour, linewidths=0, zorder=2)


def legend_handles(*, judged: bool) -> list[Artist]:
    verdicts = {"found": ", true", "false": ", false"} if judged else {"found": ""}
    handles: list[Artist] = []
    for verdict, words in verdicts.items():
        handles.append(Line2D([], [], color=_ARROWS[verdict], label=f"pairwise{words}"))
        handles.append(Patch(color=_TRIANGLES[verdict], alpha=0.5, label=f"three-body{words}"))
    if judged:
        handles.append(Line2D([], [], color=GREY, linestyle="dotted", label="missed"))
    return handles


@house_style()
def save_hypergraph(path: Path, result: Interactions, channels: Sequence[str]) -> None:
    figure, (axes,) = new_figure(height_in=3.3)
    draw_hypergraph(axes, result, channels)
    axes.set_title(f"{result.type.capitalize()}, by {result.method}")
    figure.legend(handles=legend_handles(judged=False), loc="outside lower center", ncols=2)
    figure.savefig(path)


def _judged(
    found: Sequence[Sequence[float]], truth: Sequence[Sequence[float]]
) -> list[tuple[tuple[int, ...], float, str]]:
    got, true = ({tuple(map(int, row[:-1])): row[-1] for row in rows} for rows in (found, truth))
    return [
        (nodes, weight, "missed" if nodes not in got else "found" if nodes in true else "false")
        for nodes, weight in (true | got).items()
    ]
