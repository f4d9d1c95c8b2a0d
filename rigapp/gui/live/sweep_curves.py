"""Curves and maps against the controls, which grow as a sweep's steps end."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from analysis.signals.sampling import Progress
from rigapp.bench.live.feed import Feed
from rigapp.errors import RigappError
from rigapp.gui.figures.matrix import MatrixView
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.live.page import Follower, recording_of
from rigapp.gui.page import Shell
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import button, column
from rigapp.model.controls.control import COUPLING
from rigapp.model.log import Take
from rigapp.model.plan import Plan
from rigapp.model.recording import Recording, Volts
from rigapp.model.rig import Rig
from rigapp.studies.presentation import ROLES, Axis, Map, Mark, Plot
from rigapp.studies.steps import AtStep

if TYPE_CHECKING:
    from analysis.dynamics.twin.route import SynchronyRoute

Spans = Mapping[str, tuple[float, float]]
"""The controls that a plan sweeps, with the least and the greatest setting of each."""

ANALYSED_SAMPLES = 30_000
_MOST_WAITING = 30
_PREDICTING = "Predicting the sweep"
_EMPTY = "A point appears here after each step."
_TITLES = ("Route to synchrony", "Links")


@dataclass(frozen=True, kw_only=True)
class Point(AtStep):
    order_parameter: float
    found: float
    """The links, less the `extra` ones that were not intended. Both are NaN for an undetermined step."""
    extra: float


class _Growing(QStackedWidget):
    """A plot for one control, or a map for two."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.plot, self.map = PlotView(title), MatrixView(title)
        self.addWidget(self.plot)
        self.addWidget(self.map)

    def show_figure(self, figure: Plot | Map) -> None:
        if isinstance(figure, Plot):
            self.plot.show_item(figure)
        else:
            self.map.show_item(figure)
        self.setCurrentIndex(isinstance(figure, Map))

    def show_message(self, message: str) -> None:
        self.plot.show_message(message)
        self.setCurrentWidget(self.plot)


class SweepCurves(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.order, self.links = map(_Growing, _TITLES)
        self._shell = shell
        self.twin_file: Path | None = None
        self.twin_button = button("", "Draw a twin's prediction under the next sweep", role="quiet")
        menu = QMenu(self)
        menu.addAction("Choose a twin…", self._choose_twin)
        menu.addAction("None, unless the rig is a twin", lambda: self.set_twin(None))
        self.twin_button.setMenu(menu)
        self.order.plot.tools.addWidget(self.twin_button)
        self.set_twin(None)
        self._route: SynchronyRoute | None = None
        self._measured: Plot | Map | None = None
        self.setLayout(column((self.order, 1), (self.links, 1)))
        self.points: dict[int, Point] = {}
        self._waiting: deque[tuple[Take, Callable[[], Volts]]] = deque(maxlen=_MOST_WAITING)
        self._earlier: deque[tuple[Take, Callable[[], Volts]]] = deque()
        self._follower = Follower(shell, "Sweep curves", 0, self._show, self.links.show_message)
        self._feed: Feed | None = None
        self._spans: Spans = {}
        self.clear(_EMPTY)

    def clear(self, message: str) -> None:
        self._feed = self._route = self._measured = None
        self._follower.drop()
        self._shell.tasks.cancel(_PREDICTING)
        for kept in (self._waiting, self._earlier, self.points):
            kept.clear()
        for view in (self.order, self.links):
            view.show_message(message)

    def begin(self, feed: Feed, spans: Spans) -> None:
        self.clear(_EMPTY)
        self._feed, self._spans = feed, spans

    def catch_up(self, run: Recording) -> None:
        """Read the steps that have no point: those from before a resume, or that outran the analysis."""
        self._earlier = deque(
            (take, partial(step.read, 0, ANALYSED_SAMPLES))
            for take, step in zip(run.log.steps if run.log else (), run.steps, strict=False)
            if take.step not in self.points
        )

    def set_twin(self, file: Path | None) -> None:
        self.twin_file = file
        self.twin_button.setText(f"Twin: {file.stem[:20]}".replace("&", "&&") if file else "Twin…")

    def predict(self, rig: Rig, plan: Plan) -> None:
        """Draw the band of the chosen twin, or of the rig if it is one, where only the coupling is swept."""

        def work(progress: Progress) -> "SynchronyRoute":
            from rigapp.studies.twin.prediction import route_up_to
            from rigapp.studies.twin.rig_file import load_twin

            twin, circuits = load_twin(source), len(rig.circuit_names)
            if len(twin.names) != circuits:
                raise RigappError(
                    f"No band is drawn: the twin has {len(twin.names)} circuits, and the bench {circuits}."
                )
            samples = min(plan.step_samples(rig.card.rate_hz) or ANALYSED_SAMPLES, ANALYSED_SAMPLES)
            return route_up_to(twin, highest, samples / rig.card.rate_hz, progress)

        def take(route: "SynchronyRoute") -> None:
            self._route = route
            self._show_order()

        if (self.twin_file or rig.twin) and list(self._spans) == [COUPLING]:
            source, highest = self.twin_file or rig, self._spans[COUPLING][1]
            self._shell.tasks.start(_PREDICTING, work, take, key=_PREDICTING, quiet=True)

    def add(self, take: Take, volts: Volts) -> None:
        self._waiting.append((take, lambda: volts))

    def advance(self) -> None:
        if self._feed and (queue := self._waiting or self._earlier) and self._follower.ready():
            take, read = queue.popleft()
            if queue is self._waiting or take.step not in self.points:
                self._follower.start(
                    partial(_with_step, self._feed, self._spans, dict(self.points), take, read)
                )

    def _show(self, grown: tuple[dict[int, Point], Plot | Map, Plot | Map]) -> None:
        self.points, self._measured, links = grown
        self.links.show_figure(links)
        self._show_order()

    def _show_order(self) -> None:
        figure, route = self._measured, self._route
        if route and isinstance(figure, Plot):
            from rigapp.studies.twin.prediction import band, measured_curves

            steps = [(point.coupling or 0, point.order_parameter) for point in self.points.values()]
            marked = measured_curves(route, *np.transpose(steps).tolist())
            own = [replace(curve, colour=colour) for curve, colour in figure.coloured()]
            outside = [curve for curve in marked if curve.colour == "red"]
            figure = replace(figure, curves=[band(route, "the twin's prediction", "green"), *own, *outside])
        if figure:
            self.order.show_figure(figure)

    def _choose_twin(self) -> None:
        if file := dialogs.file_to_open(self, "Choose a twin", "Twins (*.toml)"):
            self.set_twin(file)


def spans_of(plan: Plan, rig: Rig) -> Spans:
    """The control that changes fastest comes first. Along a path, one stands for all."""
    controls, columns = rig.control_table, plan.schedule(rig).columns
    swept = sorted(
        (name for name in columns if len(set(columns[name])) > 1),
        key=lambda name: -np.count_nonzero(np.diff(columns[name])),
    )
    settings = {
        name: [*map(controls[name].setting, set(columns[name]))]
        for name in swept[: 1 if plan.grid == "path" else 2]
    }
    return {name: (min(values), max(values)) for name, values in settings.items()}


def _with_step(
    feed: Feed,
    spans: Spans,
    points: dict[int, Point],
    take: Take,
    read: Callable[[], Volts],
    progress: Progress,
) -> tuple[dict[int, Point], Plot | Map, Plot | Map]:
    from analysis import synchrony
    from rigapp.studies.channels import circuits_of
    from rigapp.studies.networks import inference_of, network_of

    recording = recording_of(feed, read())
    circuits, (signals, analyse) = circuits_of(recording), inference_of(recording, "auto", {})
    study = network_of(recording, analyse(signals.steps[0].signals, progress=progress))
    extra = (study.score.false_positives if study.score else 0) if study.verdict == "ok" else np.nan
    points[take.step] = Point(
        position=take.step,
        tap=take.tap,
        coupling=take.coupling,
        settings=take.settings,
        order_parameter=synchrony(circuits.steps[0].signals, feed.rate_hz, circuits.delays_s).order_parameter,
        found=len(study.links) - extra,
        extra=extra,
    )
    return points, *_figures([points[step] for step in sorted(points)], spans, circuits)


def _figures(points: Sequence[Point], spans: Spans, recording: Recording) -> tuple[Plot | Map, Plot | Map]:
    from rigapp.studies.sweeps import Sweep

    sweep, wiring = Sweep(points, recording.units, list(spans) or ["step"]), recording.wiring
    (order,) = sweep.panels(
        "order", Axis("Order parameter r", limits=(0, 1)), {"": [p.order_parameter for p in points]}
    )
    (links,) = sweep.panels("links", Axis("Links found", limits=(0, None)), {"": [p.found for p in points]})
    if isinstance(order, Plot) and isinstance(links, Plot):
        x = replace(order.x, log=False, limits=spans.get(sweep.control.name, (None, None)))
        order, links = replace(order, x=x), replace(links, x=x)
        if wiring is not None:
            curves = [
                replace(curve, label=role, colour=ROLES[role][0])
                for role in ("found", "extra")
                for curve in sweep.curves([getattr(point, role) for point in points])
            ]
            links = replace(links, curves=curves, marks=[Mark("y", len(wiring), label="intended")])
    caption = "From each step alone. An undetermined step leaves a gap."
    return replace(order, title=_TITLES[0]), replace(links, title=_TITLES[1], caption=caption)
