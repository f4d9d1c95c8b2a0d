"""Figs. 1 to 5 of the 2025 paper and its supplementary figure, with our default method added."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from analysis.higher_order.statistics import weights_side_by_side
from rigapp.output.figures import BLUE, GREEN, GREY, INK, ORANGE, RED, Chart, new_figure
from rigapp.output.hypergraph import draw_hypergraph, legend_handles
from rigapp.papers.higher_order.cases import COMPARED, DENSITIES, Findings
from rigapp.papers.higher_order.published import KINDS
from rigapp.papers.higher_order.realisations import DEFAULT, NAMES, PROPOSED, Network, Trial
from rigapp.studies.wording import counted

_SHOWN = (*COMPARED, DEFAULT)
_STYLES = dict(zip(_SHOWN, ((RED, "o"), (BLUE, "s"), (GREEN, "^"), (INK, "D")), strict=True))
_SCATTERED_NETWORKS = 5
_COUPLING_HEADER = ["on", "from", "and", "weight"]


def dynamics_chart(findings: Findings) -> Chart:
    figure, panels = new_figure(3, 2, wide=True, height_in=4, width_ratios=[4, 1])
    rows: list[list[object]] = []
    turn = np.linspace(0, 2 * np.pi, 100)
    for kind, series, circle in zip(KINDS, panels[::2], panels[1::2], strict=True):
        run = findings.dynamics[kind][0]
        series.plot(run.times, run.order, color=BLUE, lw=0.7)
        series.set(title=f"{kind.capitalize()}: mean r = {np.mean(run.order):.2f}", ylabel="r", ylim=(0, 1))
        z = np.exp(1j * np.array(run.snapshot))
        circle.plot(np.cos(turn), np.sin(turn), color=GREY, lw=0.5)
        circle.plot(z.real, z.imag, "o", color=RED, ms=4)
        circle.set(title=f"r = {abs(z.mean()):.2f}", aspect="equal")
        circle.axis("off")
        rows += [[kind, time, order] for time, order in zip(run.times, run.order, strict=True)]
    panels[-2].set_xlabel("Time")
    caption = "Fig. 1. The order parameter of 10 oscillators, and their phases at one moment."
    return Chart(
        name="fig1-dynamics", caption=caption, figure=figure, header=["type", "time", "r"], rows=rows
    )


def networks_chart(findings: Findings) -> Chart:
    figure, panels = new_figure(3, 1 + len(_SHOWN), wide=True, height_in=4.9)
    rows: list[list[object]] = []
    for axes, (kind, method) in zip(panels, product(KINDS, (None, *_SHOWN)), strict=True):
        trial = findings.of("sparse", kind)[0]
        network = trial.found[method] if method else trial.truth
        draw_hypergraph(axes, network, [""] * network.oscillators, trial.truth)
        axes.set_title(NAMES[method] if method else f"True: {kind}", loc="center")
        rows += [[kind, method or "truth", *row] for row in _coupling_rows(network)]
    figure.legend(handles=legend_handles(judged=True), loc="outside lower center", ncols=5)
    return Chart(
        name="fig2-networks",
        caption="Fig. 2. The couplings found in one sparse network of each type. A dot marks the oscillator "
        "on which a triangle acts.",
        figure=figure,
        header=["type", "method", *_COUPLING_HEADER],
        rows=rows,
    )


def scan_chart(
    findings: Findings, scan: str, values: Sequence[float], label: str, name: str, caption: str
) -> Chart:
    figure, panels = new_figure(3, 3, wide=True, height_in=5, sharex=True, sharey=True)
    rows: list[list[object]] = []
    for axes, (kind, q) in zip(panels, product(KINDS, DENSITIES), strict=True):
        for method, (colour, marker) in _STYLES.items():
            mcc = [findings.mcc(method, scan, kind, q, value) for value in values]
            axes.plot(values, mcc, color=colour, marker=marker, label=NAMES[method])
            rows += [[kind, q, method, *point] for point in zip(values, mcc, strict=True)]
        axes.set(title=f"{kind.capitalize()}, q = {q:g}", xlabel=label, ylabel="MCC", ylim=(-0.05, 1.05))
        axes.label_outer()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return Chart(
        name=name, caption=caption, figure=figure, header=["type", "q", "method", scan, "mcc"], rows=rows
    )


def weights_chart(findings: Findings) -> Chart:
    figure, panels = new_figure(3, len(_SHOWN), wide=True, height_in=5.4, sharex="row", sharey="row")
    rows: list[list[object]] = []
    for axes, (kind, method) in zip(panels, product(KINDS, _SHOWN), strict=True):
        trials = findings.of("lognormal", kind)[:_SCATTERED_NETWORKS]
        rows += [[kind, method, *row] for row in _scatter_weights(axes, trials, method)]
        axes.set_title(f"{NAMES[method]}, {kind}")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return Chart(
        name="fig4-weights",
        caption=f"Fig. 4. Found against true weights, which are lognormal, in "
        f"{counted(len(trials), 'network')} of each type. Missed couplings lie on the horizontal axis, and "
        "false ones on the vertical.",
        figure=figure,
        header=["type", "method", "kind", "true W", "found W"],
        rows=rows,
    )


def large_charts(findings: Findings) -> list[Chart]:
    trial = findings.large
    count, methods = trial.truth.oscillators, (PROPOSED, DEFAULT)
    networks = {"True": trial.truth} | {NAMES[method]: trial.found[method] for method in methods}
    figure, panels = new_figure(2, 3, wide=True, height_in=5.1)
    for axes, (kind, name) in zip(panels, product(("pairwise", "three-body"), networks), strict=True):
        found, truth = (
            replace(each, three_body=[]) if kind == "pairwise" else replace(each, pairwise=[])
            for each in (networks[name], trial.truth)
        )
        draw_hypergraph(axes, found, [""] * count, truth)
        axes.set_title(f"{name}, {kind}", loc="center")
    figure.legend(handles=legend_handles(judged=True), loc="outside lower center", ncols=5)
    scatter, panels = new_figure(1, 2, wide=True, height_in=3, sharex=True, sharey=True)
    rows: list[list[object]] = []
    for axes, method in zip(panels, methods, strict=True):
        rows += [[method, *row] for row in _scatter_weights(axes, [trial], method)]
        axes.set_title(NAMES[method])
    panels[0].legend()
    return [
        Chart(
            name="fig5a-large-network",
            caption=f"Fig. 5A. The couplings of {count} oscillators, from 200 cycles.",
            figure=figure,
            header=["network", *_COUPLING_HEADER],
            rows=[[name, *row] for name, network in networks.items() for row in _coupling_rows(network)],
        ),
        Chart(
            name="fig5b-large-weights",
            caption="Fig. 5B. Their weights.",
            figure=scatter,
            header=["method", "kind", "true W", "found W"],
            rows=rows,
        ),
    ]


def _coupling_rows(network: Network) -> list[list[object]]:
    return [[*row] for row in (*((i, j, None, w) for i, j, w in network.pairwise), *network.three_body)]


def _scatter_weights(axes: Axes, trials: Sequence[Trial], method: str) -> list[list[object]]:
    rows: list[list[object]] = []
    for k, (kind, colour, marker) in enumerate((("pairwise", INK, "o"), ("three_body", ORANGE, "^"))):
        points = [
            (true / each.units[k], found / each.units[k])
            for each in trials
            for true, found in weights_side_by_side(
                getattr(each.found[method], kind), getattr(each.truth, kind)
            )
        ]
        label = kind.replace("_", "-")
        axes.plot(*np.reshape(points, (-1, 2)).T, marker, color=colour, ms=3.5, alpha=0.8, mew=0, label=label)
        rows += [[label, *point] for point in points]
    axes.axline((0, 0), slope=1, color=GREY, lw=0.5)
    axes.set(xlabel="True W", ylabel="Found W" if axes.get_subplotspec().is_first_col() else "")  # type: ignore[union-attr]
    return rows
