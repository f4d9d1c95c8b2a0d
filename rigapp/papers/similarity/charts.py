"""The study's figures, numbered as in the paper."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from analysis.links.similarity.options import MEASURES
from analysis.signals.sampling import Array
from rigapp.output.figures import BLUE, GREEN, GREY, INK, ORANGE, RED, Chart, method_style, new_figure
from rigapp.papers.similarity.realisations import DEFAULT, NULL_LENGTHS, SHORTENED
from rigapp.papers.similarity.scans import TOPOLOGIES, Rates, Scan, TunedRates

_QUANTITIES = {"tpr": "TPR", "fpr": "FPR", "density_error": "Density error"}
_RATE_HEADER = ("scan", "method", "n", "K", "quantity", "mean", "deviation_below", "deviation_above")
_BLIND_STYLE = {"color": INK, "marker": "D", "linestyle": ":", "label": "our default, blind"}
_NULL_STYLES = {"phase": (RED, "s"), "difference": (GREEN, "o"), "Y": (BLUE, "^")}
_TOPOLOGY_STYLES = dict(zip(TOPOLOGIES, ((BLUE, "o"), (ORANGE, "s"), (GREEN, "^")), strict=True))

Rows = list[Sequence[object]]


def null_chart(highest: Mapping[str, Array]) -> Chart:
    """`highest` holds, for each observable, lengths x realisations."""
    figure, (axes,) = new_figure()
    rows: Rows = []
    for name, (colour, marker) in _NULL_STYLES.items():
        points = _error_bars(axes, NULL_LENGTHS, highest[name], color=colour, marker=marker, label=name)
        rows += [(name, *point) for point in points]
    axes.set(xscale="log", xlabel="Samples", ylabel="Highest CC of any pair", ylim=(0, 1.15))
    axes.legend(ncols=3, loc="upper center", borderaxespad=0)
    return Chart(
        name="fig02-uncoupled",
        caption="Fig. 2. The highest CC among 12 uncoupled Kuramoto oscillators.",
        figure=figure,
        header=("observable", "samples", *_RATE_HEADER[-3:]),
        rows=rows,
    )


def rates_chart(name: str, caption: str, scan: Scan, observable: str, default: Rates | None = None) -> Chart:
    """TPR, FPR and density error against the coupling, for the three measures of one observable."""
    figure, panels = new_figure(1, 3, wide=True, height_in=2.2)
    rows: Rows = []
    for axes, quantity in zip(panels, _QUANTITIES, strict=True):
        rows += _rates_panel(axes, scan, observable, quantity, default)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return Chart(name=name, caption=caption, figure=figure, header=_RATE_HEADER, rows=rows)


def variation_chart(name: str, caption: str, scans: Mapping[str, Scan], observable: str) -> Chart:
    """TPR above FPR, with a column for each scan."""
    figure, panels = new_figure(2, 3, wide=True, height_in=3.8, sharex="col", sharey=True)
    rows: Rows = []
    for top, bottom, (title, scan) in zip(panels[:3], panels[3:], scans.items(), strict=True):
        rows += _rates_panel(top, scan, observable, "tpr") + _rates_panel(bottom, scan, observable, "fpr")
        top.set(title=title)
        top.legend(fontsize=6, loc="lower right")
    for axes in panels:
        axes.label_outer()
    return Chart(name=name, caption=caption, figure=figure, header=_RATE_HEADER, rows=rows)


def gap_chart(scan: Scan) -> Chart:
    figure, panels = new_figure(1, 3, wide=True, height_in=2.3)
    shown = {
        "CC": [("drift cc", 16.0, BLUE, "K = 16"), ("drift cc", 28.0, RED, "K = 28")],
        "MI": [("drift mi", 16.0, BLUE, "K = 16"), ("drift mi", 28.0, RED, "K = 28")],
        "CC at K = 28": [("drift cc", 28.0, GREEN, "whole"), (SHORTENED, 28.0, ORANGE, "a quarter")],
    }
    rows: Rows = []
    for axes, (title, series) in zip(panels, shown.items(), strict=True):
        for layer, coupling, colour, label in series:
            position = scan.couplings.index(coupling)
            values, wired = scan.values(layer)[position, 0], scan.wired[position, 0]
            cut = values.mean() + scan.tuned(layer).n * values.std()
            order = values.argsort()
            faces = [colour if linked else "none" for linked in wired[order]]
            axes.scatter(range(1, len(order) + 1), values[order], 9, faces, edgecolors=colour, linewidths=0.5)
            axes.axhline(cut, color=colour, linewidth=0.6, label=label)
            rows += [(layer, coupling, k, values[pair], wired[pair], cut) for k, pair in enumerate(order, 1)]
        axes.set(xlabel="Pairs, in order", ylabel=title)
        axes.legend(loc="upper left")
    return Chart(
        name="fig05-gap",
        caption="Fig. 5. The sorted similarities of the frequencies in the first network. Filled marks are "
        "links, and lines are the thresholds.",
        figure=figure,
        header=("layer", "K", "rank", "value", "linked", "threshold"),
        rows=rows,
    )


def topology_chart(scans: Mapping[str, Scan]) -> Chart:
    figure, panels = new_figure(1, 3, wide=True, height_in=2.3)
    shown = {
        "Kuramoto": ("Kuramoto, CC of frequencies", "drift cc"),
        "circuits": ("Circuits, CC of x", "x cc"),
        "circuits by default": ("Circuits, default method", DEFAULT),
    }
    rows: Rows = []
    for axes, (system, (title, layer)) in zip(panels, shown.items(), strict=True):
        for topology, (colour, marker) in _TOPOLOGY_STYLES.items():
            scan = scans[f"{topology} {system}"]
            points = _error_bars(
                axes, scan.couplings, scan.aucs(layer), color=colour, marker=marker, label=topology
            )
            rows += [(title, topology, *point) for point in points]
        axes.set(title=title, ylabel="AUC", ylim=(0.3, 1.02))
        _coupling_axis(axes, scan.couplings)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return Chart(
        name="topology",
        caption="How well the scores rank links above other pairs, on three kinds of wiring of 12 nodes. "
        "Random and small-world ones have 24 links, and scale-free ones 20.",
        figure=figure,
        header=("system", "topology", "K", "mean_auc", *_RATE_HEADER[-2:]),
        rows=rows,
    )


def _rates_panel(
    axes: Axes, scan: Scan, observable: str, quantity: str, default: Rates | None = None
) -> Rows:
    curves: dict[str, Rates] = {measure: scan.tuned(f"{observable} {measure}") for measure in MEASURES}
    rows: Rows = []
    for method, rates in (curves | ({DEFAULT: default} if default else {})).items():
        n = rates.n if isinstance(rates, TunedRates) else None
        style = (
            _BLIND_STYLE if n is None else method_style(method) | {"label": f"{method.upper()}, n = {n:g}"}
        )
        for coupling, *point in _error_bars(axes, scan.couplings, getattr(rates, quantity), **style):
            rows.append((scan.name, method, n, coupling, quantity, *point))
    axes.set(ylabel=_QUANTITIES[quantity])
    if quantity == "density_error":
        axes.axhline(0, color=GREY, linewidth=0.5, zorder=0)
    else:
        axes.set(ylim=(-0.03, 1.03))
    _coupling_axis(axes, scan.couplings)
    return rows


def _coupling_axis(axes: Axes, couplings: Sequence[float]) -> None:
    least = min(k for k in couplings if k)
    axes.set_xscale("symlog", linthresh=least / 2, linscale=0.2)
    ticks = couplings[:: -1 - len(couplings) // 5]
    axes.set_xticks(ticks, [f"{k:g}" for k in ticks])
    axes.set_xticks([], minor=True)
    axes.set(xlabel="Coupling K", xlim=(0.8 * couplings[0] or -least / 5, 1.25 * couplings[-1]))


def _error_bars(axes: Axes, x: Sequence[float], values: Array, **style: Any) -> list[tuple[float, ...]]:
    """Draw each row's mean with the paper's one-sided standard deviations, and return those numbers."""
    mean = values.mean(axis=1)
    offsets = values - mean[:, None]
    below, above = (
        np.sqrt((offsets**2).sum(axis=1, where=side) / np.maximum(side.sum(axis=1), 1))
        for side in (offsets < 0, offsets > 0)
    )
    axes.errorbar(x, mean, (below, above), elinewidth=0.5, **style)
    return list(zip(x, mean.tolist(), below.tolist(), above.tolist(), strict=True))
