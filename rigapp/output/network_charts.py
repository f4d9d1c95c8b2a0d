"""Figures of one network: its graph, its matrices, and the signals behind it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from analysis.models.wiring import Link
from analysis.signals.sampling import Array
from rigapp.model.recording import Recording
from rigapp.output.circle import MOST_LABELS, circle_of_nodes, label_size, labelled
from rigapp.output.figures import BLUE, GREY, ORANGE, PALE, RED, Chart, new_figure, plain
from rigapp.studies.network_results import NetworkStudy
from rigapp.studies.steps import AtStep

_MOST_TRACES = 16


def graph_chart(study: NetworkStudy) -> Chart:
    names, decided = study.channels, study.verdict == "ok"
    found, truth = set(study.links), set(study.truth or ())
    kinds: dict[str, tuple[set[Link], str, str]] = {"found": (found, BLUE, "solid")}
    if study.truth is not None and decided:
        kinds = {
            "as intended": (found & truth, BLUE, "solid"),
            "extra": (found - truth, RED, "solid"),
            "missing": (truth - found, ORANGE, "dashed"),
        }
    elif study.truth is not None:
        kinds = {"intended, not checked": (truth, GREY, "dotted")}
    figure, (axes,) = new_figure(height_in=3.1)
    places = circle_of_nodes(axes, names, pale=study.pooled.left_out)
    for kind, (links, colour, style) in kinds.items():
        lines = [places[list(link)] for link in sorted(links)]
        width = 1.2 if len(found | truth) < 80 else 0.5
        label = f"{kind} ({len(links)})"
        axes.add_collection(LineCollection(lines, colors=colour, linestyles=style, lw=width, label=label))
    figure.legend(loc="outside lower center", ncols=3, columnspacing=1, handlelength=1.6)
    what = "The functional network" if study.functional else "The network"
    return Chart(
        name="network",
        caption=f"{what}{' from all steps together' * (len(study.steps) > 1)}."
        if decided
        else "The data do not decide the network, so no link is claimed.",
        figure=figure,
        header=["a", "b", "link"],
        rows=[[names[i], names[j], kind] for kind, (links, *_) in kinds.items() for i, j in sorted(links)],
    )


def evidence_chart(study: NetworkStudy) -> Chart:
    pooled, names = study.pooled, study.channels
    if pooled.strengths is None or pooled.errors is None:
        label = "Mean score" if len(study.steps) > 1 else "Score"
        caption = f"{label} of each pair, by {study.method}. A higher one means a likelier link."
        return matrix_chart("scores", caption, names, {label: study.scores}, directed=not study.functional)
    at = ", scaled to the most strongly coupled step used" * (len(study.steps) > 1)
    return matrix_chart(
        "strengths",
        f"The fitted strength of each column's influence on each row{at}.",
        names,
        {"Strength (1/s)": pooled.strengths, "Standard error (1/s)": pooled.errors},
        directed=True,
    )


def matrix_chart(
    name: str, caption: str, channels: Sequence[str], matrices: dict[str, Array], *, directed: bool
) -> Chart:
    """Draw the first of `matrices`. All of them go into the CSV."""
    label, values = next(iter(matrices.items()))
    figure, (axes,) = new_figure(height_in=3.1)
    shown = np.ma.masked_array(values, np.eye(len(values), dtype=bool))
    cells = np.arange(len(values))
    top, large = max(shown.max(), 0) or 1, len(values) > MOST_LABELS
    image = axes.pcolormesh(cells, cells, shown, cmap="Blues", vmin=0, vmax=top, rasterized=large)
    axes.set_aspect("equal")
    axes.invert_yaxis()
    figure.colorbar(image, label=label, shrink=0.75).outline.set_visible(False)
    ticks = labelled(len(channels))
    labels = [plain(channels[k], 12) for k in ticks]
    axes.set_xticks(ticks, labels, rotation=90, fontsize=label_size(len(channels)))
    axes.set_yticks(ticks, labels, fontsize=label_size(len(channels)))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_facecolor(PALE)
    if directed:
        axes.set(xlabel="From", ylabel="Into")
    return Chart(
        name=name,
        caption=caption,
        figure=figure,
        header=[*(("into", "from") if directed else ("a", "b")), *matrices],
        rows=[
            [channels[i], channels[j], *(float(matrix[i, j]) for matrix in matrices.values())]
            for i, j in np.ndindex(values.shape)
            if (i != j if directed else i < j)
        ],
    )


def signals_chart(recording: Recording, pieces: Sequence[tuple[AtStep, int, int]]) -> Chart:
    """Draw, side by side, the samples from each start up to each stop of some steps."""
    names = recording.channels[:_MOST_TRACES]
    figure, panels = new_figure(
        1, len(pieces), wide=True, height_in=0.7 + 0.17 * max(len(names), 6), sharey=True
    )
    signals = [
        recording.steps[step.position].read(start, stop)[:, : len(names)] for step, start, stop in pieces
    ]
    spans = np.ptp(np.concatenate(signals), axis=0)
    rows: list[list[object]] = []
    for axes, (step, start, stop), x in zip(panels, pieces, signals, strict=True):
        times_s = np.arange(start, stop) / recording.rate_hz
        _draw_traces(axes, times_s, (x - x.mean(axis=0)) / np.where(spans > 0, spans, 1))
        tap = "" if step.tap is None else f", tap {step.tap}"
        setting = tap if step.coupling is None else f", K = {step.coupling:.3g}"
        axes.set_title(f"Step {step.position + 1}{setting}" * (len(recording.steps) > 1))
        rows += [[step.position + 1, *row] for row in np.column_stack([times_s, x]).tolist()]
    panels[0].set_yticks(-np.arange(len(names)), [plain(name, 16) for name in names])
    which = "each channel" if names == recording.channels else f"the first {len(names)} channels"
    return Chart(
        name="signals",
        caption=f"A short piece of {which}, each scaled to its own range.",
        figure=figure,
        header=["step", "time_s", *names],
        rows=rows,
    )


def _draw_traces(axes: Axes, times_s: Array, scaled: Array) -> None:
    unit, factor = ("ms", 1e3) if times_s[-1] < 1 else ("s", 1)
    axes.plot(factor * times_s, 0.9 * scaled - np.arange(scaled.shape[1]), color=BLUE, lw=0.6)
    axes.set(xlabel=f"Time ({unit})", xmargin=0, ymargin=0.02)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
