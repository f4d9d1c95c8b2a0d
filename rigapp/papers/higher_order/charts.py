"""Figs. 1 to 5 of the 2025 paper and its supplementary figure, with our default method added."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from analysis.higher_order.statistics import weights_side_by_side
from rigapp.papers.higher_order.cases import COMPARED, DENSITIES, Findings
from rigapp.papers.higher_order.published import KINDS
from rigapp.papers.higher_order.realisations import DEFAULT, NAMES, PROPOSED, Network, Trial
from rigapp.studies.interaction_types import hyperedges
from rigapp.studies.presentation import Axis, Colour, Curve, Graph, Marker, Panels, Plot
from rigapp.studies.wording import counted

_SHOWN = (*COMPARED, DEFAULT)
_STYLES: tuple[tuple[Colour, Marker], ...] = (
    ("red", "circle"),
    ("blue", "square"),
    ("green", "up"),
    ("ink", "diamond"),
)
_SCATTERED_NETWORKS = 5


def dynamics_chart(findings: Findings) -> Panels:
    turn = np.linspace(0, 2 * np.pi, 100)
    series, circles = [], []
    for kind in KINDS:
        run = findings.dynamics[kind][0]
        z = np.exp(1j * np.array(run.snapshot))
        series.append(
            Plot(
                title=f"{kind.capitalize()}: mean r = {np.mean(run.order):.2f}",
                x=Axis("Time"),
                y=Axis("r", limits=(0, 1)),
                curves=[Curve(run.times, run.order, marker=None, weight=0.7)],
            )
        )
        circles.append(
            Plot(
                name=f"{kind} phases",
                title=f"r = {abs(z.mean()):.2f}",
                x=Axis("cos φ"),
                y=Axis("sin φ"),
                curves=[
                    Curve(np.cos(turn), np.sin(turn), name="circle", marker=None, colour="grey", weight=0.5),
                    Curve(z.real, z.imag, name="oscillators", line=None, colour="red", weight=1.5),
                ],
                equal_scales=True,
            )
        )
    caption = "Fig. 1. The order parameter of 10 oscillators, and their phases at one moment."
    return Panels(name="fig1-dynamics", caption=caption, panels=[*series, *circles])


def networks_chart(findings: Findings) -> Panels:
    panels = []
    for kind in KINDS:
        trial = findings.of("sparse", kind)[0]
        panels.append(_graph(f"True: {kind}", trial.truth, trial.truth))
        panels += [
            replace(_graph(NAMES[m], trial.found[m], trial.truth), name=f"{m}: {kind}") for m in _SHOWN
        ]
    return Panels(
        name="fig2-networks",
        caption="Fig. 2. The couplings found in one sparse network of each type. A dot marks the oscillator "
        "on which a triangle acts.",
        panels=panels,
        columns=1 + len(_SHOWN),
    )


def scan_chart(
    findings: Findings, scan: str, values: Sequence[float], label: str, name: str, caption: str
) -> Panels:
    panels = [
        Plot(
            title=f"{kind.capitalize()}, q = {q:g}",
            x=Axis(label),
            y=Axis("MCC", limits=(0, 1)),
            curves=[
                Curve(
                    values,
                    [findings.mcc(m, scan, kind, q, v) for v in values],
                    NAMES[m],
                    colour=colour,
                    marker=marker,
                )
                for m, (colour, marker) in zip(_SHOWN, _STYLES, strict=True)
            ],
        )
        for kind, q in product(KINDS, DENSITIES)
    ]
    return Panels(name=name, caption=caption, panels=panels)


def weights_chart(findings: Findings) -> Panels:
    trials = {kind: findings.of("lognormal", kind)[:_SCATTERED_NETWORKS] for kind in KINDS}
    return Panels(
        name="fig4-weights",
        caption=f"Fig. 4. Found against true weights, which are lognormal, in "
        f"{counted(len(trials[KINDS[0]]), 'network')} of each type. Missed couplings lie on the "
        "horizontal axis, and false ones on the vertical.",
        panels=[_weights(f"{NAMES[m]}, {kind}", trials[kind], m) for kind, m in product(KINDS, _SHOWN)],
        columns=len(_SHOWN),
    )


def large_charts(findings: Findings) -> list[Panels]:
    trial, methods = findings.large, (PROPOSED, DEFAULT)
    networks = {"True": trial.truth} | {NAMES[method]: trial.found[method] for method in methods}
    graphs = [
        replace(whole, edges=[edge for edge in whole.edges if len(edge.nodes) == size])
        for size, kind in ((2, "pairwise"), (3, "three-body"))
        for whole in (_graph(f"{name}, {kind}", found, trial.truth) for name, found in networks.items())
    ]
    caption = f"Fig. 5A. The couplings of {trial.truth.oscillators} oscillators, from 200 cycles."
    weights = [_weights(NAMES[method], [trial], method) for method in methods]
    return [
        Panels(name="fig5a-large-network", caption=caption, panels=graphs),
        Panels(name="fig5b-large-weights", caption="Fig. 5B. Their weights.", panels=weights),
    ]


def _graph(title: str, found: Network, truth: Network) -> Graph:
    nodes = [str(k) for k in range(truth.oscillators)]
    return Graph(title=title, nodes=nodes, edges=hyperedges(found, truth), named=False)


def _weights(title: str, trials: Sequence[Trial], method: str) -> Plot:
    curves = []
    styles: dict[str, tuple[Colour, Marker]] = {"pairwise": ("ink", "circle"), "three_body": ("green", "up")}
    for k, (kind, (colour, marker)) in enumerate(styles.items()):
        points = [
            (true / each.units[k], found / each.units[k])
            for each in trials
            for true, found in weights_side_by_side(
                getattr(each.found[method], kind), getattr(each.truth, kind)
            )
        ]
        true, found = np.reshape(points, (-1, 2)).T
        curves.append(Curve(true, found, kind.replace("_", "-"), line=None, colour=colour, marker=marker))
    ends = [0, max(float(np.max(curve.x, initial=0)) for curve in curves)]
    equal = Curve(ends, ends, name="found = true", marker=None, colour="grey", weight=0.5)
    return Plot(title=title, x=Axis("True W"), y=Axis("Found W"), curves=[equal, *curves])
