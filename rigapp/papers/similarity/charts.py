"""The study's figures, numbered as in the paper."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from analysis.links.similarity.options import MEASURES
from analysis.signals.sampling import Array
from rigapp.papers.similarity.realisations import DEFAULT, NULL_LENGTHS, SHORTENED
from rigapp.papers.similarity.scans import TOPOLOGIES, Rates, Scan
from rigapp.studies.network_figures import METHOD_STYLES, RATES
from rigapp.studies.presentation import Axis, Colour, Curve, Mark, Marker, Panels, Plot

_COUPLING = Axis("Coupling K", log=True)
_STYLES: tuple[tuple[Colour, Marker], ...] = (("red", "square"), ("green", "circle"), ("blue", "up"))


def null_chart(highest: Mapping[str, Array]) -> Plot:
    """`highest` holds, for each observable, lengths x realisations."""
    return Plot(
        name="fig02-uncoupled",
        caption="Fig. 2. The highest CC among 12 uncoupled Kuramoto oscillators.",
        x=Axis("Samples", log=True),
        y=Axis("Highest CC of any pair", limits=(0, 1)),
        curves=[
            _mean(NULL_LENGTHS, highest[name], name, *style)
            for name, style in zip(("phase", "difference", "Y"), _STYLES, strict=True)
        ],
    )


def rates_chart(name: str, caption: str, scan: Scan, observable: str, default: Rates | None = None) -> Panels:
    """TPR, FPR and density error against the coupling, for the three measures of one observable."""
    return Panels(
        name=name, caption=caption, panels=[_rates(scan, observable, each, default) for each in RATES]
    )


def variation_chart(name: str, caption: str, scans: Mapping[str, Scan], observable: str) -> Panels:
    """TPR above FPR, with a column for each scan."""
    above = [replace(_rates(scan, observable, "tpr"), title=title) for title, scan in scans.items()]
    below = [_rates(scan, observable, "fpr") for scan in scans.values()]
    below = [replace(p, curves=[replace(c, label="", name=c.label) for c in p.curves]) for p in below]
    return Panels(name=name, caption=caption, panels=[*above, *below])


def gap_chart(scan: Scan) -> Panels:
    shown: dict[str, list[tuple[str, float, Colour, str]]] = {
        "CC": [("drift cc", 16.0, "blue", "K = 16"), ("drift cc", 28.0, "red", "K = 28")],
        "MI": [("drift mi", 16.0, "blue", "K = 16"), ("drift mi", 28.0, "red", "K = 28")],
        "CC at K = 28": [("drift cc", 28.0, "green", "whole"), (SHORTENED, 28.0, "orange", "a quarter")],
    }
    panels = []
    for title, series in shown.items():
        curves, marks = [], []
        for layer, coupling, colour, label in series:
            position = scan.couplings.index(coupling)
            values = scan.values(layer)[position, 0]
            order = values.argsort()
            ranks, wired = np.arange(1.0, len(order) + 1), scan.wired[position, 0][order] > 0
            points = Curve(ranks[wired], values[order][wired], label, line=None, colour=colour, name="linked")
            others = {
                "x": ranks[~wired],
                "y": values[order][~wired],
                "label": "",
                "name": f"not linked, {label}",
            }
            curves += [points, replace(points, marker="ring", weight=0.4, **others)]
            marks.append(Mark("y", values.mean() + scan.tuned(layer).n * values.std(), colour=colour))
        panels.append(Plot(name=title, x=Axis("Pairs, in order"), y=Axis(title), curves=curves, marks=marks))
    caption = (
        "Fig. 5. The sorted similarities of the frequencies in the first network. Filled marks are links, "
        "and lines are the thresholds."
    )
    return Panels(name="fig05-gap", caption=caption, panels=panels)


def topology_chart(scans: Mapping[str, Scan]) -> Panels:
    shown = {
        "Kuramoto": ("Kuramoto, CC of frequencies", "drift cc"),
        "circuits": ("Circuits, CC of x", "x cc"),
        "circuits by default": ("Circuits, default method", DEFAULT),
    }
    panels = []
    for system, (title, layer) in shown.items():
        curves = [
            _mean(scan.couplings, scan.aucs(layer), topology, *style)
            for topology, style in zip(TOPOLOGIES, _STYLES, strict=True)
            for scan in [scans[f"{topology} {system}"]]
        ]
        panels.append(Plot(title=title, x=_COUPLING, y=Axis("AUC", limits=(0.3, 1)), curves=curves))
    caption = (
        "How well the scores rank links above other pairs, on three kinds of wiring of 12 nodes. "
        "Random and small-world ones have 24 links, and scale-free ones 20."
    )
    return Panels(name="topology", caption=caption, panels=panels)


def _rates(scan: Scan, observable: str, quantity: str, default: Rates | None = None) -> Plot:
    tuned = {measure: scan.tuned(f"{observable} {measure}") for measure in MEASURES}
    curves = [
        _mean(
            scan.couplings,
            getattr(rates, quantity),
            f"{measure.upper()}, n = {rates.n:g}",
            *METHOD_STYLES[measure],
        )
        for measure, rates in tuned.items()
    ]
    if default:
        blind = _mean(scan.couplings, getattr(default, quantity), "our default, blind", "ink", "diamond")
        curves.append(replace(blind, line="dotted"))
    marks = [Mark("y", 0)] * (quantity == "density_error")
    return Plot(name=f"{scan.name}: {quantity}", x=_COUPLING, y=RATES[quantity], curves=curves, marks=marks)


def _mean(x: Sequence[float], values: Array, label: str, colour: Colour, marker: Marker) -> Curve:
    """Each row's mean, with the paper's one-sided standard deviations."""
    mean = values.mean(axis=1)
    offsets = values - mean[:, None]
    below, above = (
        np.sqrt((offsets**2).sum(axis=1, where=side) / np.maximum(side.sum(axis=1), 1))
        for side in (offsets < 0, offsets > 0)
    )
    return Curve(x, mean, label, mean - below, mean + above, colour=colour, marker=marker)
