"""The figures of a network: its graph and matrices, and how it comes out along a sweep."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from analysis.links.results import Inference
from analysis.links.scoring import best_threshold, pair_values, roc
from analysis.models.wiring import Link, Wiring, adjacency
from rigapp.studies.presentation import (
    Axis,
    Colour,
    Curve,
    Edge,
    Figure,
    Graph,
    Map,
    Mark,
    Marker,
    Matrix,
    Panels,
    Plot,
    Role,
)
from rigapp.studies.sweeps import Sweep

if TYPE_CHECKING:
    from rigapp.studies.network_results import NetworkStudy, StepNetwork

METHOD_STYLES: dict[str, tuple[Colour, Marker]] = {
    # auto coincides with the method that it chose, which must stay visible inside its ring.
    "auto": ("ink", "ring"),
    "circuit": ("orange", "plus"),
    "granger": ("purple", "down"),
    "var": ("sky", "diamond"),
    # The 2015 paper draws CC as red squares, MI as green circles and MIOP as blue triangles.
    "cc": ("red", "square"),
    "mi": ("green", "circle"),
    "miop": ("blue", "up"),
}
RATES = {
    "tpr": Axis("True positive rate", limits=(0, 1)),
    "fpr": Axis("False positive rate", limits=(0, 1)),
    "density_error": Axis("Density error Δp"),
}
BARS = (
    "An undetermined step has no point. Bars are standard errors over repeated steps or, for a single step, "
    "68 % Wilson intervals over the pairs."
)

SCORES = {
    "cc": Axis("Correlation"),
    "mi": Axis("Mutual information", "nats"),
    "miop": Axis("Ordinal MI", "nats"),
}
_STRENGTH = Axis("Strength", "1/s")
_Estimate = tuple[float, float, float]
"""A value, and the ends of its error bar."""
_UNKNOWN = (math.nan,) * 3


def directions(links: Iterable[Link], arrows: Iterable[Link]) -> dict[Link, list[Link]]:
    """For each of `links`, those of its two directions, as (source, target), that are among `arrows`."""
    known = set(arrows)
    return {link: [way for way in (link, link[::-1]) if way in known] for link in links}


def graph(result: Inference, channels: Sequence[str], truth: Sequence[Link] | None = None) -> Graph:
    """The sure links and the open pairs, drawn over the intended wiring where that is known."""
    sure, undecided = set(result.sure_links), set(result.open_pairs)
    roles: dict[Link, Role] = dict.fromkeys(undecided if sure or result.ruled_out else (), "open")
    for link in set(truth or ()) - roles.keys():
        unchecked = link in undecided or any(end in result.left_out for end in link)
        roles[link] = "intended" if unchecked else "missing"
    roles |= {link: "found" if truth is None or link in roles else "extra" for link in sure}
    ways = directions(roles, Wiring(truth or ()).one_way) | directions(sure, result.directed_links)
    edges = [
        Edge(ways[link][0], role, directed=True) if len(ways[link]) == 1 else Edge(link, role)
        for link, role in sorted(roles.items())
    ]
    counts = ", ".join(f"{count} {role}" for role, count in Counter(roles.values()).most_common())
    arrows = " An arrow marks a link of which one direction is sure." * any(edge.directed for edge in edges)
    return Graph(
        name="network",
        caption=f"Links: {counts or 'none'}.{arrows}"
        if sure or result.verdict == "ok"
        else "The data do not decide the network, so no link is claimed.",
        nodes=channels,
        edges=edges,
        left_out=sorted(result.left_out),
    )


def of_network(study: "NetworkStudy") -> Iterator[Figure]:
    pooled, quantity = study.pooled, SCORES.get(study.method, Axis("Score"))
    title = "Functional network" if study.functional else "Network"
    yield replace(graph(pooled, study.channels, study.truth), title=title)
    sure = directions(study.sure_links, study.directed_links)
    cells = [way[::-1] for link, ways in sure.items() for way in ways or (link, link[::-1])]
    scores = Matrix(
        name="scores",
        title="Similarity" if study.functional else "Scores",
        caption=f"The score of each pair by {study.method}. Higher is likelier, and a dot is a sure link.",
        nodes=study.channels,
        values=study.scores,
        quantity=quantity,
        directed=not study.functional,
        marked=cells,
        detail=pooled.strengths is not None,
    )
    yield scores
    if pooled.strengths is not None:
        at = ", scaled to the most strongly coupled step used" * (len(study.steps) > 1)
        yield replace(
            scores,
            name="strengths",
            title="Strengths",
            caption=f"The fitted strength of each source's influence on each target{at}. A dot marks a link.",
            values=pooled.strengths,
            errors=pooled.errors,
            quantity=replace(_STRENGTH, limits=(0, None)),
            detail=False,
        )
    yield _sorted_scores(study, quantity)
    if study.truth and study.score and study.score.auc is not None:
        curve, best = roc(study.scores, study.truth), best_threshold(study.scores, study.truth)
        curves = [
            Curve(curve.fpr, curve.tpr, "ROC", marker=None),
            Curve([best.fpr], [best.tpr], "tuned against the truth", line=None, colour="grey", weight=2),
            Curve([study.score.fpr or 0], [study.score.tpr or 0], "now", line=None, colour="red", weight=1.4),
        ]
        yield Plot(name="roc", title="ROC", x=RATES["fpr"], y=RATES["tpr"], curves=curves, detail=True)


def along_sweep(study: "NetworkStudy", sweep: Sweep) -> Iterator[Figure]:
    counts = [len(step.links) if step.verdict == "ok" else None for step in study.steps]
    figure = sweep.figure(
        "link_count", Axis("Links", limits=(0, None)), {"found": np.array(counts, float)}, title="Links found"
    )
    if isinstance(figure, Plot):
        undecided = np.unique(sweep.control.values[[count is None for count in counts]])
        marks = Curve(undecided, 0 * undecided, "undetermined", line=None, colour="purple", marker="ring")
        wired = [] if study.truth is None else [Mark("y", len(study.truth), label="intended")]
        figure = replace(figure, curves=[*figure.curves, *[marks] * bool(undecided.size)], marks=wired)
    yield replace(figure, detail=True)
    if study.truth is not None:
        rows = study.to_rows()
        rates = {name.upper(): np.array([row[name] for row in rows], float) for name in ("tpr", "fpr", "auc")}
        figure = sweep.figure(
            "rates", Axis("Rate", limits=(0, 1)), rates, title="Against the intended wiring"
        )
        yield replace(figure, detail=True)
    if study.pooled.measured_coupling is not None and study.links:
        yield _measured_coupling(study, sweep)
    linked = pair_values(adjacency(study.sure_links, len(study.channels))) > 0
    if linked.any() and not linked.all() and len(sweep.controls) == 1:
        yield _margin(study, sweep, linked)


def accuracy(
    studies: Mapping[str, "NetworkStudy"], sweep: Sweep, *, name: str, title: str, caption: str
) -> Panels:
    """TPR, FPR and density error of each method, or its link density where the wiring is not known."""
    scored = next(iter(studies.values())).truth is not None
    panels: list[Plot | Map] = []
    for quantity, axis in (RATES if scored else {"density": Axis("Link density", limits=(0, 1))}).items():
        curves = []
        for method, study in studies.items():
            value, *bounds = np.transpose([_estimate(step, quantity) for step in study.steps])
            colour, marker = METHOD_STYLES.get(method, ("grey", "left"))
            own = sweep.curves(value, method.upper() if study.functional else method, (bounds[0], bounds[1]))
            curves += [replace(curve, colour=colour, marker=marker) for curve in own]
        panels.append(Plot(name=quantity, x=sweep.control.axis, y=axis, curves=curves))
    return Panels(name=name, title=title, caption=caption, panels=panels)


def _sorted_scores(study: "NetworkStudy", quantity: Axis) -> Plot:
    values = pair_values(study.scores)
    order = np.argsort(values, kind="stable")
    values, ranks = values[order], np.arange(1.0, len(order) + 1)
    kinds: dict[str, tuple[np.ndarray, Colour]] = {"pairs": (np.ones(len(order), bool), "blue")}
    if study.truth is not None:
        wired = pair_values(adjacency(study.truth, len(study.channels)))[order] > 0
        kinds = {"not wired": (~wired, "grey"), "wired": (wired, "blue")}
    threshold = study.cut if study.cut is not None or len(study.steps) > 1 else study.steps[0].threshold
    label = study.cut_origin or "the method's threshold"
    return Plot(
        name="sorted_scores",
        title="Sorted scores",
        x=Axis("Rank of the pair"),
        y=quantity,
        curves=[
            Curve(ranks[own], values[own], kind, line=None, colour=c) for kind, (own, c) in kinds.items()
        ],
        marks=[] if threshold is None else [Mark("y", threshold, label=label, colour="red")],
        detail=True,
    )


def _measured_coupling(study: "NetworkStudy", sweep: Sweep) -> Figure:
    decided = np.array([step.verdict == "ok" for step in study.steps])[:, None]
    values, errors = (
        np.where(decided, np.asarray(each, float), np.nan)
        for each in (study.pooled.measured_coupling, study.pooled.measured_coupling_errors)
    )
    axis, title = Axis("Measured coupling", "1/s"), "Measured coupling"
    if len(sweep.controls) == 2:
        mean = np.ma.masked_invalid(values).mean(axis=1).filled(np.nan)
        return sweep.figure("coupling", axis, {"": mean}, title=title, caption="The mean strength of a link.")
    curves = [
        replace(curve, colour=curve.colour or "blue", weight=0.5, name=name)
        for name, value, error in zip(study.channels, values.T, errors.T, strict=True)
        for curve in sweep.curves(value, bounds=(value - error, value + error))
    ]
    advice = " A line that leaves the others is a potentiometer or a coupler that does not follow the tap."
    return Plot(
        name="coupling",
        title=title,
        caption="The mean strength of the links into each circuit, one line a circuit, with standard errors."
        + advice * study.bench,
        x=replace(sweep.control.axis, log=False),
        y=axis,
        curves=curves,
    )


def _margin(study: "NetworkStudy", sweep: Sweep, linked: np.ndarray) -> Plot:
    own = [step.method == study.method and not step.failed for step in study.steps]
    levels = sweep.control.values[own]
    scores = np.array([pair_values(step.scores) for step in study.steps])[own]
    at, curves = np.unique(levels), []
    kinds: dict[str, tuple[np.ndarray, Colour]] = {
        "links found": (linked, "blue"),
        "other pairs": (~linked, "grey"),
    }
    for kind, (chosen, colour) in kinds.items():
        low, middle, high = np.transpose(
            [np.quantile(scores[levels == k][:, chosen], (0, 0.5, 1)) for k in at]
        )
        curves.append(Curve(at, middle, kind, low, high, band=True, colour=colour))
    return Plot(
        name="margin",
        title="Links against other pairs",
        caption="The median and range of the scores. Where the bands part, one step shows the network.",
        x=sweep.control.axis,
        y=Axis(f"Score by {study.method}"),
        curves=curves,
    )


def _estimate(step: "StepNetwork", quantity: str) -> _Estimate:
    """One of `RATES`, or "density", with Wilson's 68 % interval for each pair of channels as one trial."""
    pairs = math.comb(len(step.scores), 2)
    if step.verdict != "ok":
        return _UNKNOWN
    if quantity == "density" or not (counts := step.score):
        return _proportion(len(step.links), pairs)
    linked = counts.true_positives + counts.false_negatives
    tpr = _proportion(counts.true_positives, linked)
    fpr = _proportion(counts.false_positives, pairs - linked)
    if quantity != "density_error":
        return {"tpr": tpr, "fpr": fpr}[quantity]
    rates = [(rate, trials / pairs) for rate, trials in ((tpr, linked), (fpr, pairs - linked)) if trials]
    below = math.hypot(*(weight * (value - low) for (value, low, _), weight in rates))
    above = math.hypot(*(weight * (high - value) for (value, _, high), weight in rates))
    return counts.density_error, counts.density_error - below, counts.density_error + above


def _proportion(hits: int, trials: int) -> _Estimate:
    if not trials:
        return _UNKNOWN
    share, centre = hits / trials, (hits + 0.5) / (trials + 1)
    half = math.sqrt(hits * (1 - share) + 0.25) / (trials + 1)
    return share, min(share, centre - half), max(share, centre + half)
