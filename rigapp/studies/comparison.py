"""The same study of several runs, overlaid or averaged. It works on any study's figures, matched by name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rigapp.errors import RigappError
from rigapp.studies.presentation import (
    COLOURS,
    Curve,
    Edge,
    Figure,
    Graph,
    Map,
    Marker,
    Matrix,
    Panel,
    Panels,
    Plot,
    Presentation,
    Table,
)
from rigapp.studies.results import Result
from rigapp.studies.sweeps import mean_curve, spanning
from rigapp.studies.wording import counted


def compare(
    results: Mapping[str, Result], *, average: bool = False, against: Sequence[str] = ()
) -> Presentation:
    """Show the results of one study on several runs, each under its label, as one.

    Overlaid, each run's curves have one colour, and matrices, maps and graphs stand side by side. Averaged,
    each point is the mean of the runs that have that setting, with its standard error.
    """
    if len({type(result).show for result in results.values()}) != 1:
        raise RigappError("A comparison takes the results of one study, on one run or more.")
    shown = {label: result.present(against=against) for label, result in results.items()}
    figures: dict[str, dict[str, Figure]] = {}
    for label, each in shown.items():
        for figure in each.figures:
            figures.setdefault(figure.name, {})[label] = figure
    means = {name: _joined(own, average=True) for name, own in figures.items() if average}
    joined = {name: means.get(name) or _joined(own, average=False) for name, own in figures.items()}
    remarks = {
        "Overlaid, since the runs have no points in common to average": [
            name for name, mean in means.items() if joined[name] and not mean
        ],
        "Not shown, since the runs differ in their controls or channels": [
            name for name, figure in joined.items() if not figure
        ],
        "Only some runs have": [
            f"{k} ({', '.join(own)})" for k, own in figures.items() if len(own) < len(shown)
        ],
    }
    runs = Table(
        name="runs", header=["run", "result"], rows=[[k, each.headline] for k, each in shown.items()]
    )
    return Presentation(
        warnings=[f"{label}: {warning}" for label, each in shown.items() for warning in each.warnings],
        headline=f"{counted(len(shown), 'run')}, {'averaged' if average else 'overlaid'}.",
        sentences=["Bars are standard errors over the runs that have that setting."] * average
        + [f"{remark}: {', '.join(names)}." for remark, names in remarks.items() if names],
        items=[*filter(None, joined.values()), runs],
        doubtful=any(each.doubtful for each in shown.values()),
    )


def labelled(results: Sequence[Result]) -> dict[str, Result]:
    """Each under the stem of its file, or under its whole path where the stems do not tell them apart."""
    stems = Counter(each.path.stem for each in results)
    return {each.path.stem if stems[each.path.stem] == 1 else str(each.path): each for each in results}


def _joined(figures: Mapping[str, Figure], *, average: bool) -> Figure | None:
    """None if they do not show the same things."""
    first = next(iter(figures.values()))
    split = {label: each.panels if isinstance(each, Panels) else [each] for label, each in figures.items()}
    if len(set(map(len, split.values()))) > 1:
        return None
    panels: list[Panel] = []
    for alike in zip(*split.values(), strict=True):
        if not (own := _joined_panels(dict(zip(split, alike, strict=True)), average)):
            return None
        panels += own
    # A caption tells of one run's own links or bars.
    if len(panels) == 1 and not isinstance(first, Panels):
        return replace(panels[0], caption="")
    columns = len(panels) if len(panels) <= 3 else len(figures) if len(figures) <= 4 else 3
    return Panels(name=first.name, title=first.title, detail=first.detail, panels=panels, columns=columns)


def _joined_panels(panels: Mapping[str, Panel], average: bool) -> Sequence[Panel]:
    first, *others = every = list(panels.values())
    if any(type(each) is not type(first) for each in others):
        return []
    if isinstance(first, Plot):
        plots = {label: each for label, each in panels.items() if isinstance(each, Plot)}
        if len({(p.x.title, p.y.title, str(p.x.ticks), str(p.y.ticks)) for p in plots.values()}) > 1:
            return []
        curves = _mean_curves(list(plots.values())) if average else _overlaid_curves(plots)
        marks = [mark for mark in first.marks if all(mark in plot.marks for plot in plots.values())]
        x = (
            first.x
            if len({plot.x.limits for plot in plots.values()}) == 1
            else replace(first.x, limits=(None, None))
        )
        return [replace(first, x=x, curves=curves, marks=marks)] if curves else []
    if not average:
        return _side_by_side(panels)
    if isinstance(first, Map):
        return _mean_map([each for each in every if isinstance(each, Map)])
    if len({tuple(each.nodes) for each in every if isinstance(each, Matrix | Graph)}) > 1:
        return []
    if isinstance(first, Matrix):
        values = np.ma.masked_invalid([each.values for each in every if isinstance(each, Matrix)])
        errors = (
            (values.std(axis=0, ddof=1) / np.sqrt(values.count(axis=0))).filled(np.nan) if others else None
        )
        return [replace(first, values=values.mean(axis=0).filled(np.nan), errors=errors, marked=())]
    graphs = [each for each in every if isinstance(each, Graph)]
    counts = Counter((edge.nodes, edge.role, edge.directed) for graph in graphs for edge in graph.edges)
    edges = [Edge(*edge, weight=count / len(graphs)) for edge, count in counts.items()]
    return [replace(first, title=f"{first.title}: width is the share of runs", edges=edges, left_out=())]


def _overlaid_curves(plots: Mapping[str, Plot]) -> list[Curve]:
    """Colour now tells the run, so the curves within one are told apart by their markers."""
    palette = list(COLOURS)
    every = [curve for plot in plots.values() for curve in plot.curves]
    others: tuple[Marker, ...] = ("square", "up", "diamond", "down", "plus")
    markers: list[Marker] = ["circle", *(each for each in others if all(c.marker != each for c in every))]
    labels = list(dict.fromkeys(curve.label for curve in every if curve.marker == "circle"))
    return [
        replace(
            curve,
            label=", ".join(filter(None, (run, curve.label))),
            colour=palette[place % len(palette)],
            marker=markers[labels.index(curve.label) % len(markers)]
            if curve.marker == "circle"
            else curve.marker,
        )
        for place, (run, plot) in enumerate(plots.items())
        for curve in plot.curves
    ]


def _mean_curves(plots: Sequence[Plot]) -> list[Curve]:
    """Only a curve with one value at each x has a mean. Clouds of points and traces in time have none."""
    alike: dict[tuple[str, str], list[Curve]] = {}
    for plot in plots:
        for curve, colour in plot.coloured():
            if not (curve.marker and (np.diff(np.asarray(curve.x, float)) > 0).all()):
                return []
            alike.setdefault((curve.name, curve.label), []).append(replace(curve, colour=colour))
    curves = []
    for own in alike.values():
        mean = mean_curve(
            *(np.concatenate([np.asarray(getattr(c, side), float) for c in own]) for side in "xy")
        )
        curves.append(replace(own[0], x=mean.x, y=mean.y, low=mean.low, high=mean.high))
    return curves


def _side_by_side(panels: Mapping[str, Panel]) -> list[Panel]:
    """Matrices and maps get one colour scale."""
    cells = [each.values for each in panels.values() if isinstance(each, Matrix | Map)]
    joined: list[Panel] = []
    for run, panel in panels.items():
        if isinstance(panel, Matrix | Map):
            panel = replace(panel, quantity=spanning(panel.quantity, cells))
        joined.append(replace(panel, name=f"{panel.name} {run}", title=run))
    return joined


def _mean_map(maps: Sequence[Map]) -> list[Map]:
    if len({(each.x.title, each.y.title) for each in maps}) > 1:
        return []
    xs, ys = np.unique(np.concatenate([m.xs for m in maps])), np.unique(np.concatenate([m.ys for m in maps]))
    values = np.full((len(maps), len(ys), len(xs)), np.nan)
    for layer, each in zip(values, maps, strict=True):
        layer[np.ix_(np.searchsorted(ys, each.ys), np.searchsorted(xs, each.xs))] = each.values
    return [replace(maps[0], xs=xs, ys=ys, values=np.ma.masked_invalid(values).mean(axis=0).filled(np.nan))]
