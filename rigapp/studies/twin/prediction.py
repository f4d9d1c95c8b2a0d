"""The route to synchrony that a twin predicts: by itself, after a change, or under a measured sweep."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.dynamics.twin.fitted import Twin
from analysis.dynamics.twin.route import SYNCHRONISED, SynchronyRoute, predict_route
from analysis.signals.sampling import Progress, no_progress, share
from rigapp.compute.batch import Workers
from rigapp.errors import RigappError
from rigapp.model.recording import Recording
from rigapp.model.rig import Rig
from rigapp.model.scope import WHOLE, Scope, step_ranges
from rigapp.studies.channels import circuit_variables
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.presentation import Axis, Colour, Curve, Plot, Presentation, Table
from rigapp.studies.results import Result
from rigapp.studies.steps import AtStep, place
from rigapp.studies.synchronisation import QUANTITIES, synchrony
from rigapp.studies.twin.fitting import coupling_at
from rigapp.studies.twin.rig_file import with_twin, write_twin
from rigapp.studies.twin.sources import TwinSource, open_twin, what_if
from rigapp.studies.wording import counted, number

_LEVELS = np.linspace(0, 1, 21) ** 1.5
"""The couplings that are run, over the highest. The order parameter changes fastest among the weak ones."""
_HIGHEST_STRENGTH = 0.113
"""A link's strength over omega up to which a route is drawn by default: K = 0.08 in the design."""
_CYCLES = (200, 550, 1100)
"""The shortest, the usual and the longest run. A longer step is given the band of the longest."""


@dataclass(frozen=True, kw_only=True)
class MeasuredStep(AtStep):
    order_parameter: float


@dataclass(frozen=True, kw_only=True)
class Prediction(Result):
    route: SynchronyRoute
    changes: list[str]
    unchanged: SynchronyRoute | None
    """The route without the `changes`, if there are any."""
    steps: list[MeasuredStep]
    """Of the recording, where it gives their couplings."""
    rig: Rig
    """The twin with its changes."""

    @property
    def outside(self) -> list[int]:
        """The positions of the steps that leave the band."""
        return [s.position for s in self.steps if self.route.outside(s.coupling or 0, s.order_parameter)]

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        curves = [band(self.route, "with the change" if self.changes else "predicted")]
        if self.unchanged:
            curves.append(band(self.unchanged, "as fitted", "grey"))
        couplings = [each.coupling or 0 for each in self.steps]
        curves += measured_curves(self.route, couplings, [each.order_parameter for each in self.steps])
        plot = Plot(
            name="route",
            title="The route to synchrony",
            caption=f"The band is the fit's errors and the scatter of a step of {self.route.seconds:.2g} s.",
            x=Axis("Coupling K"),
            y=QUANTITIES["order_parameter"],
            curves=curves,
        )
        rows = [{key: row[key] for key in list(row)[1:] if row[key] is not None} for row in self.to_rows()]
        header = list(dict.fromkeys(key for row in rows for key in row))
        table = Table(
            name="steps",
            title="The order parameter at each coupling",
            header=[key.replace("_", " ").replace("coupling", "K") for key in header],
            rows=[[row.get(key) for key in header] for row in rows],
        )
        changed = f"With {', '.join(self.changes)}, the" if self.changes else "The"
        return Presentation(
            headline=f"{changed} twin's order parameter {_onset(self.route)}.",
            sentences=list(self._sentences()),
            items=[plot, table],
            doubtful=bool(self.outside),
        )

    def to_rows(self) -> list[Row]:
        rows: list[Row] = [
            each.first_columns(self.path) | {"measured": each.order_parameter} for each in self.steps
        ] or [{"file": str(self.path), "coupling": level} for level in self.route.couplings.tolist()]
        couplings = np.array([row["coupling"] for row in rows], float)
        columns = dict[str, object](zip(("predicted", "low", "high"), self.route.at(couplings), strict=True))
        if self.unchanged:
            columns["as_fitted"] = self.unchanged.at(couplings)[0]
        if self.steps:
            columns["outside"] = self.route.outside(couplings, [each.order_parameter for each in self.steps])
        values = jsonable(columns)
        return [row | {name: values[name][k] for name in values} for k, row in enumerate(rows)]

    def to_json(self) -> dict[str, Any]:
        document = {key: value for key, value in super().to_json().items() if key != "rig"}
        return document | {"onset_coupling": self.route.onset(), "outside": self.outside}

    def files(self) -> dict[str, Callable[[Path], None]]:
        return {".toml": partial(write_twin, self.rig)}

    def _sentences(self) -> Iterator[str]:
        if not self.rig.wiring.written:
            yield "The twin has no links. To get them, fit a recording at a K such as 0.005."
        if self.unchanged:
            yield f"As fitted, it {_onset(self.unchanged)}."
        if (lost := self.route.couplings[np.isnan(self.route.order_parameter)]).size:
            yield f"Circuits run to their rails, first at K = {number(float(lost[0]))}."
        if outside := self.outside:
            yield (
                f"Outside the band, of {counted(len(self.steps), 'step')}: {step_ranges(outside)}. "
                "Chance does that to 1 in 200. More mean that a link, a circuit or K is not as in the twin."
            )
        elif self.steps:
            yield f"No recorded step is outside the band, of {len(self.steps)}."


def predict(
    source: TwinSource,
    *,
    twin: TwinSource | None = None,
    coupling: float | None = None,
    up_to: float | None = None,
    add: Sequence[str] = (),
    cut: Sequence[str] = (),
    weight: Sequence[str] = (),
    detune: Sequence[str] = (),
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> Prediction:
    """Predict the order parameter from K = 0 `up_to` another, for a twin or for a recording's bench.

    A recording's steps are laid over the prediction, which comes from `twin` if one is given. To try changes:
    `add=["1-5"]`, `cut=["x2-x3"]`, `weight=["1-2=0.5"]` or `detune=["3=+2%"]`, with circuits from 1.
    """
    recording = source if isinstance(source, Recording) else None
    if twin and not recording:
        raise RigappError("--twin is held against a recording. To predict from a twin, give that alone.")
    fitting = (twin, None, WHOLE) if twin else (source, coupling, scope)
    opened = open_twin(*fitting, workers, share(progress, 0, 4))
    changed, changes = what_if(opened.twin, add, cut, weight, detune)
    common, steps, seconds = opened.about, list[MeasuredStep](), None
    # A recording that was itself fitted cannot show the changes.
    if recording and (twin or not changes):
        steps, common = _measured(
            recording, len(changed.names), coupling, scope, workers, share(progress, 1, 4)
        )
        seconds = min(recording.steps[each.position].samples for each in steps) / recording.rate_hz
    levels = {each.coupling or 0.0 for each in steps}
    highest = up_to or max(levels if len(levels) > 2 else {coupling_at(changed, _HIGHEST_STRENGTH), *levels})
    return Prediction(
        **common,
        route=route_up_to(changed, highest, seconds, share(progress, 2, 4)),
        changes=changes,
        unchanged=route_up_to(opened.twin, highest, seconds, share(progress, 3, 4)) if changes else None,
        steps=steps,
        rig=with_twin(opened.rig, changed),
    )


def _measured(
    recording: Recording,
    circuits: int,
    coupling: float | None,
    scope: Scope,
    workers: Workers | None,
    progress: Progress,
) -> tuple[list[MeasuredStep], dict[str, Any]]:
    """Return each step's order parameter, and the fields of `Result`."""
    study = synchrony(circuit_variables(recording)[0], scope=scope, workers=workers, progress=progress)
    if len(study.channels) != circuits:
        raise RigappError(f"The twin has {circuits} circuits, but {study.path} has {len(study.channels)}.")
    steps = [
        MeasuredStep(**place(recording, each.position), order_parameter=each.order_parameter)
        for each in study.steps
    ]
    if coupling is not None and len(steps) == 1:
        steps = [replace(steps[0], coupling=coupling, settings={})]
    elif coupling is not None or any(each.coupling is None for each in steps):
        raise RigappError("Each step needs its K. Where the file does not say, give --coupling and one step.")
    return steps, {each.name: getattr(study, each.name) for each in fields(Result)}


def route_up_to(
    twin: Twin, highest: float, seconds: float | None = None, progress: Progress = no_progress
) -> SynchronyRoute:
    """Predict from K = 0 to `highest`, with the band of steps that last `seconds`."""
    cycle_s = 2 * np.pi / twin.omega_per_s
    shortest, usual, longest = (cycles * cycle_s for cycles in _CYCLES)
    return predict_route(
        twin, highest * _LEVELS, seconds=min(max(seconds or usual, shortest), longest), progress=progress
    )


def band(route: SynchronyRoute, label: str = "predicted", colour: Colour = "blue") -> Curve:
    return Curve(
        route.couplings,
        route.order_parameter,
        label,
        route.low,
        route.high,
        band=True,
        marker=None,
        colour=colour,
    )


def measured_curves(
    route: SynchronyRoute, couplings: Sequence[float], order_parameters: Sequence[float]
) -> list[Curve]:
    """The steps inside the band, and those outside it."""
    x, y = np.array(couplings, float), np.array(order_parameters, float)
    outside = route.outside(x, y)
    curves = (
        Curve(x[~outside], y[~outside], "recorded", line=None, colour="ink"),
        Curve(
            x[outside], y[outside], "outside the band", line=None, marker="diamond", colour="red", weight=1.4
        ),
    )
    return [curve for curve in curves if len(curve.x)]


def _onset(route: SynchronyRoute) -> str:
    if (onset := route.onset()) is None:
        return f"stays under {SYNCHRONISED} up to K = {number(float(route.couplings[-1]))}"
    earliest, latest = route.onset(route.high), route.onset(route.low)
    within = (
        f"from {number(earliest)} to {number(latest)}"
        if latest is not None
        else f"{number(earliest)} or more"
    )
    return f"passes {SYNCHRONISED} at K = {number(onset)} (in one sweep, {within})"
