"""Channels as dots on a circle, which is how every network is drawn."""

from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.axes import Axes

from analysis.signals.sampling import Array
from rigapp.output.figures import INK, PALE, plain

MOST_LABELS = 34


def circle_of_nodes(axes: Axes, names: Sequence[str], pale: Collection[int] = ()) -> Array:
    """Draw the channels clockwise from the top, and return their places."""
    count = len(names)
    turns = np.pi / 2 - 2 * np.pi * np.arange(count) / count
    places = np.column_stack([np.cos(turns), np.sin(turns)])
    shades = [PALE if k in pale else INK for k in range(count)]
    axes.scatter(
        places[:, 0], places[:, 1], s=min(24, 400 / count), c=shades, edgecolors=INK, linewidths=0.5, zorder=3
    )
    for k in labelled(count):
        x, y = places[k]
        side = "center" if abs(x) < 0.1 else "left" if x > 0 else "right"
        axes.text(1.09 * x, 1.13 * y, plain(names[k], 12), ha=side, va="center", fontsize=label_size(count))
    axes.set(xlim=(-1.25, 1.25), ylim=(-1.22, 1.22), aspect="equal")
    axes.axis("off")
    return places


def labelled(channels: int) -> range:
    return range(0, channels, -(-channels // MOST_LABELS))


def label_size(channels: int) -> float:
    return 7 if channels <= 20 else 5.5
