"""Drawing one plot, matrix, map or graph on matplotlib's axes."""

from collections.abc import Sequence
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.path import Path

from analysis.signals.sampling import Array
from rigapp.studies.presentation import COLOURS, ROLES, Axis, Edge, Graph, Map, Marker, Matrix, Panel, Plot

Legend = dict[str, Artist]

_PALE = "#E4E7EB"
_MARKERS: dict[Marker | None, str] = {
    None: "",
    "circle": "o",
    "ring": "o",
    "square": "s",
    "diamond": "D",
    "plus": "P",
    "up": "^",
    "down": "v",
    "left": "<",
    "right": ">",
}
_MOST_NAMES = 34
_MOST_ARROWS = 400
"""Beyond it the heads cannot be told apart, and plain lines are drawn."""
_SHADES = 128
_SEAM_PT = 0.5
"""An outline of a cell's own colour closes the seams that viewers leave between polygons."""


def draw_panel(axes: Axes, panel: Panel, *, colour_bar: bool) -> Legend:
    """Draw it, and return the entries of its legend."""
    axes.set_title(printable(panel.title), loc="center" if isinstance(panel, Graph) else "left")
    match panel:
        case Plot():
            return _draw_plot(axes, panel)
        case Graph():
            return _draw_graph(axes, panel)
    scale = _draw_matrix(axes, panel) if isinstance(panel, Matrix) else _draw_map(axes, panel)
    if colour_bar:
        bar = axes.figure.colorbar(scale, ax=axes, label=printable(panel.quantity.title), shrink=0.8)
        bar.outline.set_visible(False)
        if bar.solids:
            bar.solids.set(rasterized=False, edgecolor="face", linewidth=_SEAM_PT)
    return {}


def printable(text: str, longest: int = 80) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"


def _draw_plot(axes: Axes, plot: Plot) -> Legend:
    legend: Legend = {}
    for curve, name in plot.coloured():
        colour, x = COLOURS[name], np.asarray(curve.x, float)
        if curve.low is not None and curve.high is not None:
            if curve.band:
                axes.fill_between(x, curve.low, curve.high, color=colour, alpha=0.2, lw=0)
            else:
                axes.vlines(x, curve.low, curve.high, color=colour, lw=0.6, alpha=0.6)
        size = curve.weight * (1.6 if curve.line and len(x) > 25 else 3)
        ring = curve.marker == "ring"
        (line,) = axes.plot(
            x,
            curve.y,
            color=colour,
            linestyle=curve.line or "",
            linewidth=curve.weight,
            solid_capstyle="butt",
            marker=_MARKERS[curve.marker],
            markersize=size + 1.5 * ring,
            markerfacecolor="none" if ring else colour,
            markeredgewidth=0.6 * ring,
        )
        beside = {"xytext": (3, 3), "textcoords": "offset points"}
        place: dict[str, Any] = beside if curve.marker else {"ha": "center", "va": "center"}
        for text, *point in zip(curve.names, curve.x, curve.y, strict=False):
            axes.annotate(printable(text, 12), (point[0], point[1]), size="small", **place)
        legend.setdefault(printable(curve.label, 40), line)
    for mark in plot.marks:
        style: dict[str, Any] = {"color": COLOURS[mark.colour], "zorder": 0}
        rule, span = (axes.axvline, axes.axvspan) if mark.axis == "x" else (axes.axhline, axes.axhspan)
        drawn = (
            rule(mark.at, lw=0.6, **style)
            if mark.to is None
            else span(mark.at, mark.to, alpha=0.2, lw=0, **style)
        )
        legend.setdefault(printable(mark.label, 40), drawn)
    xs, ys = (np.concatenate([[], *(getattr(c, side) for c in plot.curves)]).astype(float) for side in "xy")
    # A step with no value has no point, but the axis still shows that it was taken.
    axes.update_datalim(np.column_stack([xs, xs]), updatey=False)
    _lay_axis(axes, "x", plot.x, xs)
    _lay_axis(axes, "y", plot.y, ys)
    axes.set_aspect("equal" if plot.equal_scales else "auto")
    return {label: handle for label, handle in legend.items() if label}


def _lay_axis(
    axes: Axes, side: Literal["x", "y"], axis: Axis, values: Array, *, margins: bool = True
) -> None:
    own, set_scale = (axes.xaxis, axes.set_xscale) if side == "x" else (axes.yaxis, axes.set_yscale)
    own.set_label_text(printable(axis.title))
    values = values[np.isfinite(values)]
    low, high = axis.limits
    if axis.log and (positive := values[values > 0]).size:
        least, most = positive.min(), positive.max()
        if reaches_zero := positive.size < values.size:
            set_scale("symlog", linthresh=least, linscale=0.4)
        else:
            set_scale("log")
            low = low if low and low > 0 else None
        ticks = _log_ticks(least, most, (1,))
        ticks = ticks if len(ticks) > 1 else _log_ticks(least, most, (1, 2, 5))
        ticks = (
            ticks[:: 1 + len(ticks) // 6]
            if len(ticks) > 1
            else [float(f"{end:.2g}") for end in (least, most)]
        )
        own.set_major_locator(ticker.FixedLocator([0.0] * reaches_zero + ticks))
        own.set_minor_locator(ticker.FixedLocator(_log_ticks(least, most, range(1, 10))))
        own.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        own.set_minor_formatter(ticker.NullFormatter())
    else:
        whole = bool(np.ptp(values) > 2 and (values % 1 == 0).all()) if values.size else False
        own.set_major_locator(ticker.MaxNLocator(5, integer=whole, steps=[1, 2, 2.5, 5, 10]))
    if axis.ticks:
        _name_ticks(axes, side, list(axis.ticks), list(axis.ticks.values()))
    axes.autoscale_view()
    if (low, high) != (None, None):
        # Points on a limit stay whole.
        room = 0.03 * (high - low) if margins and not axis.log and low is not None and high is not None else 0
        axes.set(
            **{f"{side}lim": (low if low is None else low - room, high if high is None else high + room)}
        )


def _log_ticks(least: float, most: float, digits: Sequence[int]) -> list[float]:
    decades = range(int(np.floor(np.log10(least))), int(np.log10(most)) + 1)
    return [t for k in decades for digit in digits if 0.99 * least <= (t := digit * 10.0**k) <= 1.01 * most]


def _name_ticks(axes: Axes, side: Literal["x", "y"], places: Sequence[float], names: Sequence[str]) -> None:
    every = -(-len(names) // _MOST_NAMES)
    (axes.xaxis if side == "x" else axes.yaxis).set_ticks(
        places[::every],
        [printable(name, 16) for name in names[::every]],
        rotation=90 if side == "x" and sum(map(len, names[::every])) > 20 else 0,
        fontsize=_name_size(len(names)),
    )


def _name_size(count: int) -> float:
    return float(mpl.rcParams["font.size"]) * (0.875 if count <= 20 else 0.68)


def _draw_matrix(axes: Axes, matrix: Matrix) -> ScalarMappable:
    count = len(matrix.nodes)
    edges = np.arange(-0.5, count, dtype=float)
    values = np.where(np.eye(count, dtype=bool), np.nan, matrix.values)
    scale = _draw_cells(axes, edges, edges, values, matrix.quantity, "Blues")
    if matrix.marked:
        rows, columns = np.transpose(matrix.marked)
        axes.scatter(
            columns, rows, min(7, 1200 / count**2), "white", edgecolors=COLOURS["ink"], linewidths=0.3
        )
    _name_ticks(axes, "x", range(count), matrix.nodes)
    _name_ticks(axes, "y", range(count), matrix.nodes)
    across, down = matrix.sides
    axes.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]], aspect="equal", xlabel=across, ylabel=down)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return scale


def _draw_map(axes: Axes, chart: Map) -> ScalarMappable:
    xs, ys = np.asarray(chart.xs, float), np.asarray(chart.ys, float)
    x_edges, y_edges = _cell_edges(xs, chart.x.log), _cell_edges(ys, chart.y.log)
    scale = _draw_cells(axes, x_edges, y_edges, chart.values, chart.quantity, "viridis")
    _lay_axis(axes, "x", chart.x, xs, margins=False)
    _lay_axis(axes, "y", chart.y, ys, margins=False)
    axes.set(xlim=x_edges[[0, -1]], ylim=y_edges[[0, -1]])
    return scale


def _cell_edges(centres: Array, log: bool) -> Array:
    """Half way between the centres, as the axis measures distance."""
    if log and (centres > 0).sum() > 1 and centres[0] >= 0:
        edges: Array = np.exp(_cell_edges(np.log(centres[centres > 0]), False))
        return np.concatenate([[-edges[0]], edges]) if centres[0] == 0 else edges
    if len(centres) == 1:
        return np.array(centres + np.array([-0.5, 0.5]) * (abs(centres[0]) or 1))
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])


def _draw_cells(
    axes: Axes, xs: Array, ys: Array, values: Array, quantity: Axis, colours: str
) -> ScalarMappable:
    """All cells of one shade are one path: `pcolormesh` gives each its own, which makes huge files."""
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = (
        own if limit is None else limit
        for limit, own in zip(quantity.limits, (known.min(), known.max()), strict=True)
    )
    scale = ScalarMappable(
        Normalize(low, high if high > low else low + 1), mpl.colormaps[colours].resampled(_SHADES)
    )
    shades = np.floor(np.clip(np.ma.filled(scale.norm(values), np.nan), 0, 1 - 1e-9) * _SHADES)
    used = np.unique(shades[np.isfinite(shades)]).astype(int)
    paths = []
    for shade in used:
        row, column = np.nonzero(shades == shade)
        corners = [(xs[column + i], ys[row + j]) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))]
        paths.append(Path.make_compound_path_from_polys(np.transpose(corners, (2, 0, 1))))
    seam_pt = min(_SEAM_PT, 25 / max(values.shape))
    axes.add_collection(PathCollection(paths, color=scale.cmap(used), linewidths=seam_pt), autolim=False)
    axes.set_facecolor(_PALE)
    return scale


def _draw_graph(axes: Axes, graph: Graph) -> Legend:
    places, count = graph.places(), len(graph.nodes)
    scale = min(1.0, (20 / count) ** 0.5)
    shades = [_PALE if k in graph.left_out else COLOURS["ink"] for k in range(count)]
    axes.scatter(
        places[:, 0],
        places[:, 1],
        min(24, 400 / count),
        shades,
        edgecolors=COLOURS["ink"],
        linewidths=0.5,
        zorder=3,
    )
    for k in range(0, count, -(-count // _MOST_NAMES)) if graph.named else ():
        x, y = 7 * places[k] / (np.hypot(*places[k]) or 1)
        side = "center" if abs(x) < 0.7 else "left" if x > 0 else "right"
        offset: dict[str, Any] = {
            "xytext": (0.7 * x, y),
            "textcoords": "offset points",
            "size": _name_size(count),
        }
        axes.annotate(printable(graph.nodes[k], 12), tuple(places[k]), ha=side, va="center", **offset)
    reach = 1.25 if graph.named else 1.08
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    axes.axis("off")
    links = [edge for edge in graph.edges if len(edge.nodes) == 2]
    hyperedges = [edge for edge in graph.edges if len(edge.nodes) > 2]
    _draw_links(axes, links, places, scale * (1.2 if len(links) < 80 else 0.6))
    _draw_hyperedges(axes, hyperedges, places, scale)
    legend: Legend = {}
    for role in dict.fromkeys(edge.role for edge in links):
        legend[role] = Line2D([], [], color=COLOURS[ROLES[role][0]], linestyle=ROLES[role][1])
    for role in dict.fromkeys(edge.role for edge in hyperedges):
        legend[f"{role}, three-body"] = Patch(color=COLOURS[ROLES[role][0]], alpha=0.35, lw=0)
    return legend


def _draw_links(axes: Axes, links: Sequence[Edge], places: Array, width: float) -> None:
    """A link is as wide as its weight is near the greatest."""
    heaviest = max((abs(edge.weight or 0) for edge in links), default=0) or 1
    arrows = sum(edge.directed for edge in links) <= _MOST_ARROWS
    lines: list[tuple[Array, str, str, float]] = []
    for edge in links:
        (colour, style), ends = ROLES[edge.role], places[list(edge.nodes)]
        own = width * (
            0.6
            if edge.role == "open"
            else 1
            if edge.weight is None
            else 0.25 + 0.75 * abs(edge.weight) / heaviest
        )
        if edge.directed and arrows:
            arrow = FancyArrowPatch(
                *map(tuple, ends),
                arrowstyle="-|>",
                connectionstyle="arc3,rad=0.08",
                mutation_scale=3 + 5 * width,
                shrinkA=2.5 * width,
                shrinkB=2.5 * width,
                color=COLOURS[colour],
                linestyle=style,
                linewidth=own,
                zorder=2,
            )
            axes.add_artist(arrow)
        else:
            lines.append((ends, COLOURS[colour], style, own))
    if lines:
        segments, colours, styles, widths = map(list, zip(*lines, strict=True))
        axes.add_collection(LineCollection(segments, colors=colours, linestyles=styles, linewidths=widths))


def _draw_hyperedges(axes: Axes, edges: Sequence[Edge], places: Array, scale: float) -> None:
    """Each is a shaded polygon, with a dot near the node on which it acts."""
    opacity = float(np.clip(1.1 / np.sqrt(len(edges) or 1), 0.02, 0.3))
    for role, (name, style) in ROLES.items():
        if own := [edge for edge in edges if edge.role == role]:
            colour, corners = COLOURS[name], [places[list(edge.nodes)] for edge in own]
            face, outline = (colour, opacity), (colour, min(1.0, 3 * opacity))
            axes.add_collection(
                PolyCollection(corners, facecolor=face, edgecolor=outline, lw=0.4, linestyle=style, zorder=1)
            )
            dots = [
                0.82 * c[-1] + 0.18 * c[:-1].mean(axis=0)
                for c, e in zip(corners, own, strict=True)
                if e.directed
            ]
            x, y = np.reshape(dots, (-1, 2)).T
            axes.scatter(x, y, 5 * scale**2, colour, linewidths=0, zorder=2)
