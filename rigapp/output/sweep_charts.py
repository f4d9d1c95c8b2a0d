"""Figures against the coupling: measured strength, synchrony, and how well each method does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from analysis.links.scoring import pair_values
from analysis.models.wiring import adjacency
from rigapp.output.figures import BLUE, GREY, INK, PALE, RED, Chart, method_style, new_figure
from rigapp.studies.accuracy import Point, curve, mean_point
from rigapp.studies.network_results import NetworkStudy
from rigapp.studies.steps import Axis, axis_of
from rigapp.studies.synchronisation import QUANTITIES, SynchronyStudy

_ACCURACY = {"tpr": "True positive rate", "fpr": "False positive rate", "density_error": "Density error Δp"}
_POINT_COLUMNS = ["steps", "value", "low", "high"]


def coupling_chart(study: NetworkStudy) -> Chart | None:
    """Each circuit's measured coupling against the tap. None for a method that measures no strength."""
    measured, errors = study.pooled.measured_coupling, study.pooled.measured_coupling_errors
    if measured is None or errors is None or not study.links:
        return None
    chosen = [k for k, step in enumerate(study.steps) if step.verdict == "ok"]
    steps = [study.steps[k] for k in chosen]
    taps = [step.tap for step in steps if step.tap is not None]
    axis = Axis("tap", "Tap", list(taps)) if len(taps) == len(steps) else axis_of(steps)
    figure, (axes,) = new_figure()
    order = np.argsort(axis.values, kind="stable")
    for circuit in np.flatnonzero(np.isfinite(measured[chosen]).any(axis=0)):
        values, bars = (each[chosen, circuit][order] for each in (measured, errors))
        axes.errorbar(np.sort(axis.values), values, bars, color=BLUE, marker="o", ms=1.8, lw=0.5, alpha=0.6)
    axes.set(xlabel=axis.label, ylabel="Measured coupling (1/s)")
    _even_ticks(axes, axis)
    return Chart(
        name="coupling",
        caption="The mean strength of the links into each circuit, one line a circuit, with standard errors. "
        "A line that leaves the others is a potentiometer or a coupler that does not follow the tap.",
        figure=figure,
        header=["step", "tap", "coupling", "circuit", "strength_per_s", "error_per_s"],
        rows=[
            [step.position + 1, step.tap, step.coupling, name, float(measured[k, i]), float(errors[k, i])]
            for k, step in zip(chosen, steps, strict=True)
            for i, name in enumerate(study.channels)
        ],
    )


def margin_chart(study: NetworkStudy) -> Chart | None:
    """How far the links stand above the other pairs at each step. None where there is only one kind."""
    linked = pair_values(adjacency(study.links, len(study.channels))) > 0
    if linked.all() or not linked.any():
        return None
    steps = [step for step in study.steps if step.method == study.method and not step.failed]
    axis = axis_of(steps)
    levels, scores = np.array(axis.values), np.array([pair_values(step.scores) for step in steps])
    figure, (axes,) = new_figure()
    rows: list[list[object]] = []
    for kind, chosen, colour in (("links found", linked, BLUE), ("other pairs", ~linked, GREY)):
        at = np.unique(levels)
        low, middle, high = np.transpose(
            [np.quantile(scores[levels == k][:, chosen], (0, 0.5, 1)) for k in at]
        )
        axes.fill_between(at, low, high, color=colour, alpha=0.2, lw=0)
        axes.plot(at, middle, color=colour, marker="o", ms=1.8, label=kind)
        rows += [[kind, *row] for row in np.column_stack([at, low, middle, high]).tolist()]
    _along(axes, axis)
    axes.set_ylabel(f"Score ({study.method})")
    axes.legend()
    return Chart(
        name="margin",
        caption="The median and range of the scores. Where the bands part, one step shows the network.",
        figure=figure,
        header=["pairs", axis.name, "least", "median", "greatest"],
        rows=rows,
    )


def synchrony_chart(study: SynchronyStudy) -> Chart:
    axis = axis_of(study.steps)
    figure, panels = new_figure(1, len(QUANTITIES), wide=True, height_in=2.1)
    rows: list[list[object]] = []
    for axes, (quantity, label) in zip(panels, QUANTITIES.items(), strict=True):
        values = np.array([getattr(step, quantity) for step in study.steps])
        levels = np.array(axis.values)
        legs = {"all": [mean_point(at, values[levels == at].tolist()) for at in sorted(set(axis.values))]}
        if loop := study.hysteresis.get(quantity):
            legs = {
                leg: [Point(at, 1, value) for at, value in zip(loop.couplings.tolist(), along, strict=True)]
                for leg, along in (("up", loop.up.tolist()), ("down", loop.down.tolist()))
            }
        for leg, points in legs.items():
            colour, marker = {"all": (INK, "o"), "up": (BLUE, ">"), "down": (RED, "<")}[leg]
            _draw(axes, points, leg, color=colour, marker=marker)
            rows += [[quantity, leg, *vars(point).values()] for point in points]
        _along(axes, axis)
        axes.set(ylabel=label, ylim=(0, None if quantity == "error_v" else 1.04))
    if study.hysteresis:
        panels[0].legend(loc="lower right")
    repeated = len(set(axis.values)) < len(axis.values) and not study.hysteresis
    return Chart(
        name="synchrony",
        caption="Kuramoto's order parameter and the mean phase-locking value of the Hilbert phases, "
        "and the mean distance between two signals, in their own unit."
        + " Bars are standard errors over repeated steps."
        * repeated,
        figure=figure,
        header=["quantity", "leg", axis.name, *_POINT_COLUMNS],
        rows=rows,
    )


def accuracy_chart(name: str, title: str, caption: str, studies: Mapping[str, NetworkStudy]) -> Chart:
    """TPR, FPR and density error of each method, or its link density where the wiring is not known."""
    first = next(iter(studies.values()))
    quantities = {"density": "Link density"} if first.truth is None else _ACCURACY
    wide = len(quantities) > 1
    axis = axis_of(first.steps)
    figure, panels = new_figure(1, len(quantities), wide=wide, height_in=2.5 if wide else 2.8)
    rows: list[list[object]] = []
    for letter, axes, (quantity, label) in zip("abc", panels, quantities.items(), strict=False):
        axes.axhline(quantity == "tpr", color=PALE, lw=0.8, zorder=0)
        for method, study in studies.items():
            points = curve(study, quantity)
            style = method_style(method)
            if method == "auto":
                # It coincides with the method that it chose, which must stay visible inside it.
                style |= {"mfc": "none", "ms": 5, "mew": 0.7, "lw": 0.7, "zorder": 4}
            _draw(axes, points, method if len(method) > 4 or method == "auto" else method.upper(), **style)
            rows += [[method, quantity, *vars(point).values()] for point in points]
        _along(axes, axis)
        axes.set(ylabel=label, title=f"({letter})" * wide)
        if quantity != "density_error":
            axes.set_ylim(-0.04, 1.04)
    figure.suptitle(title, x=0.01, ha="left", size=9)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6 if wide else 3)
    return Chart(
        name=name,
        caption=caption,
        figure=figure,
        header=["method", "quantity", axis.name, *_POINT_COLUMNS],
        rows=rows,
    )


def _draw(axes: Axes, points: Sequence[Point], label: str, **style: Any) -> None:
    level, _, value, low, high = np.array([list(vars(point).values()) for point in points]).T
    axes.vlines(level, low, high, color=style["color"], lw=0.6, alpha=0.45)
    if len(points) > 40:
        style["ms"] = 1.5
    axes.plot(level, value, label=label, **style)


def _along(axes: Axes, axis: Axis) -> None:
    """Label the axis, and make it logarithmic where the steps crowd towards zero."""
    levels = np.unique(axis.values)
    positive = levels[levels > 0]
    if len(positive) > 4 and np.median(positive) < positive[-1] / 4 and positive[-1] > 20 * positive[0]:
        axes.set_xscale("symlog", linthresh=positive[0], linscale=0.4, subs=range(2, 10))
        decades = 10.0 ** np.arange(np.ceil(np.log10(positive[0])), np.log10(positive[-1]) + 1e-9)
        axes.set_xticks([*levels[levels == 0], *decades[:: 1 + len(decades) // 5]])
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.tick_params(axis="x", which="minor", color=GREY, width=0.4)
    else:
        _even_ticks(axes, axis)
    # Undetermined steps have no point, but the axis still shows that they were taken.
    axes.update_datalim([(levels[0], 0), (levels[-1], 0)], updatey=False)
    axes.autoscale_view()
    axes.set_xlabel(axis.label)


def _even_ticks(axes: Axes, axis: Axis) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=axis.name != "coupling"))
