"""Each circuit's frequency, spectrum, portrait, return map and Lyapunov exponent, against any control."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from analysis.dynamics.description import Dynamics, describe_dynamics
from analysis.dynamics.divergence import Exponent
from analysis.signals.sampling import Progress, no_progress
from rigapp.compute.batch import Failure, Workers
from rigapp.compute.blocks import over_blocks
from rigapp.formats.selection import positions
from rigapp.model.recording import Recording
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies.channels import circuit_variables, circuits_of
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.presentation import Axis, Curve, Figure, Mark, Panels, Plot, Presentation, Table
from rigapp.studies.results import Result, about, failed_steps, left_out_sentences
from rigapp.studies.steps import AtStep, place, step_table
from rigapp.studies.sweeps import Sweep
from rigapp.studies.wording import counted, number

_DRAWN = 12
_PEAKS_DRAWN = 60_000
"""In all bifurcation diagrams together. More would make a slow and heavy figure."""
_EXPONENT, _FREQUENCY = Axis("Largest Lyapunov exponent", "1/s"), Axis("Frequency", "Hz")
_METHODS = {
    "equations": "from the fitted equations of the Rössler circuit",
    "return map": "from the slope of the signal's return map, free of any model",
    "rosenstein": "by Rosenstein's model-free method, which tends to read a fifth low",
    None: "cannot be told: the signal is too short, too noisy, or of too many dimensions",
}


@dataclass(frozen=True, kw_only=True)
class StepDynamics(AtStep):
    """Each list has one entry for each circuit, which is None where it cannot be told."""

    frequency_hz: list[float | None]
    lyapunov_per_s: list[float | None]
    lyapunov_error_per_s: list[float | None]
    lyapunov_method: list[str | None]
    circuits: list[Dynamics] = field(repr=False)
    """The spectra, portraits and peaks. Of a long step, those of its first block."""


@dataclass(frozen=True, kw_only=True)
class DynamicsStudy(Result):
    steps: list[StepDynamics]
    drawn: list[int]
    """The circuits that get a panel."""
    exponents: str

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        swept = len(self.steps) > 1
        chosen = next((each for each in self.steps if each.position == step), self.steps[0])
        along = self._along(Sweep(self.steps, self.units, against)) if swept else ()
        methods = [method for each in self.steps for method in each.lyapunov_method]
        silent = {
            each.position: {
                k: f"{name} shows no oscillation."
                for k, name in enumerate(self.channels)
                if each.frequency_hz[k] is None and each.lyapunov_per_s[k] is None
            }
            for each in self.steps
        }
        return Presentation(
            warnings=left_out_sentences(silent),
            headline=f"Frequency: {_span(self.steps, 'frequency_hz', 'Hz')}."
            + f" Largest Lyapunov exponent: {_span(self.steps, 'lyapunov_per_s', '/s')}."
            * (self.exponents != "none"),
            sentences=[
                f"{counted(methods.count(method), 'exponent')} {words}."
                for method, words in _METHODS.items()
                if method in methods and self.exponents != "none"
            ],
            items=[
                *along,
                *self._of_step(chosen),
                self._step_table() if swept and step is None else self._circuit_table(chosen),
            ],
        )

    def to_rows(self) -> list[Row]:
        quantities = ("frequency_hz", "lyapunov_per_s", "lyapunov_error_per_s", "lyapunov_method")
        return [
            step.first_columns(self.path)
            | {"circuit": name}
            | {key: getattr(step, key)[k] for key in quantities}
            for step in self.steps
            for k, name in enumerate(self.channels)
        ]

    def to_json(self) -> dict[str, Any]:
        steps = [
            {key: value for key, value in vars(step).items() if key != "circuits"} for step in self.steps
        ]
        return Result.to_json(replace(self, steps=[])) | {"steps": jsonable(steps)}

    def _along(self, sweep: Sweep) -> Iterator[Figure]:
        kept = max(20, _PEAKS_DRAWN // len(self.steps) // len(self.drawn))

        def diagram(k: int) -> Plot:
            peaks = [step.circuits[k].peaks_v[:kept] for step in self.steps]
            cloud = Curve(
                np.repeat(sweep.control.values, [len(each) for each in peaks]),
                np.concatenate(peaks),
                line=None,
                weight=0.2,
            )
            return Plot(x=sweep.control.axis, y=Axis("Peak", "V"), curves=[cloud])

        yield self._panels("bifurcation", "Bifurcation diagram", "The maximum of each cycle.", diagram)
        if self.exponents != "none":
            yield self._panels(
                "lyapunov",
                "Largest Lyapunov exponent",
                "Bars are standard errors.",
                partial(self._exponents, sweep),
            )
        yield self._panels(
            "frequency",
            "Frequency",
            "Of the highest peak in the spectrum.",
            lambda k: sweep.panels(
                "", _FREQUENCY, {"": np.array([step.frequency_hz[k] for step in self.steps], float)}
            )[0],
        )

    def _exponents(self, sweep: Sweep, k: int) -> Any:
        values, errors = np.array(
            [(each.lyapunov_per_s[k], each.lyapunov_error_per_s[k]) for each in self.steps], float
        ).T
        axis = replace(_EXPONENT, label="Exponent")
        if len(sweep.controls) == 2:
            return sweep.map(axis, values)
        curves = sweep.curves(values, bounds=(values - errors, values + errors))
        return Plot(x=sweep.control.axis, y=axis, curves=curves, marks=[Mark("y", 0.0)])

    def _of_step(self, step: StepDynamics) -> Iterator[Figure]:
        at = f" at step {step.position + 1}" * (len(self.steps) > 1)

        def portrait(k: int) -> Plot:
            found = step.circuits[k]
            x, y = ("Signal", "A quarter cycle before") if found.delayed else ("x", "y")
            return Plot(
                x=Axis(x, "V"),
                y=Axis(y, "V"),
                curves=[Curve(found.portrait[0], found.portrait[1], marker=None, weight=0.25)],
            )

        def return_map(k: int) -> Plot:
            peaks = step.circuits[k].peaks_v
            return Plot(
                x=Axis("Peak", "V"),
                y=Axis("Next peak", "V"),
                curves=[Curve(peaks[:-1], peaks[1:], line=None, weight=0.3)],
            )

        def spectrum(k: int) -> Plot:
            found = step.circuits[k]
            unit, hertz = ("kHz", 1e3) if found.spectrum_hz[-1] > 2000 else ("Hz", 1)
            frequencies, power = np.array([found.spectrum_hz / hertz, found.spectrum_db], float)
            curve = Curve(frequencies, power, marker=None, weight=0.5)
            return Plot(x=Axis("Frequency", unit), y=Axis("Power", "dB V²/Hz"), curves=[curve])

        yield self._panels("portraits", f"Phase portrait{at}", "", portrait)
        yield self._panels(
            "return_maps", f"Return map{at}", "Each cycle's maximum against the one before.", return_map
        )
        yield self._panels("spectra", f"Spectrum{at}", "Welch's power density.", spectrum)

    def _panels(self, name: str, title: str, caption: str, panel: Callable[[int], Any]) -> Panels:
        panels = [replace(panel(k), name=self.channels[k], title=self.channels[k]) for k in self.drawn]
        return Panels(
            name=name, title=title, caption=caption, panels=panels, columns=4 if len(panels) > 6 else 3
        )

    def _circuit_table(self, step: StepDynamics) -> Table:
        columns = step.frequency_hz, step.lyapunov_per_s, step.lyapunov_error_per_s, step.lyapunov_method
        return Table(
            name="circuits",
            title="Each circuit",
            header=["circuit", "frequency (Hz)", "exponent (1/s)", "error (1/s)", "method"],
            rows=list(zip(self.channels, *columns, strict=True)),
        )

    def _step_table(self) -> Table:
        rows = [
            step.first_columns(self.path)
            | {key: _span([step], key, "").strip() for key in ("frequency_hz", "lyapunov_per_s")}
            | {"method": ", ".join(sorted(set(filter(None, step.lyapunov_method)))) or None}
            for step in self.steps
        ]
        columns = {"frequency_hz": "frequency (Hz)", "lyapunov_per_s": "exponent (1/s)", "method": "method"}
        return step_table(
            rows,
            self.steps,
            columns if self.exponents != "none" else {"frequency_hz": columns["frequency_hz"]},
        )


def dynamics(
    recording: Recording,
    *,
    exponents: Literal["auto", "model-free", "none"] = "auto",
    draw: Sequence[str] = (),
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> DynamicsStudy:
    """Describe each circuit at each step. `draw` names those that get a panel, by default twelve."""
    signals, variables = circuit_variables(recording)
    circuits = circuits_of(signals)
    drawn = positions(circuits.channels, draw) if draw else list(range(len(circuits.channels)))[:_DRAWN]
    analyse = partial(
        describe_dynamics,
        rate_hz=recording.rate_hz,
        delays_s=signals.delays_s,
        channels=variables,
        exponents=exponents,
    )
    found = over_blocks(signals, analyse, scope, workers, progress, cost=0.1 if exponents == "none" else 10)
    steps = [
        _step(recording, position, each) for position, each in found.items() if not isinstance(each, Failure)
    ]
    return DynamicsStudy(
        **about(circuits, found), failures=failed_steps(found), steps=steps, drawn=drawn, exponents=exponents
    )


def _step(recording: Recording, position: int, blocks: list[list[Dynamics]]) -> StepDynamics:
    circuits = list(zip(*blocks, strict=True))
    frequencies = [[each.frequency_hz for each in own if each.frequency_hz] for own in circuits]
    exponents = [_mean([each.exponent for each in own if each.exponent]) for own in circuits]
    return StepDynamics(
        **place(recording, position),
        frequency_hz=[float(np.mean(own)) if own else None for own in frequencies],
        lyapunov_per_s=[each.per_s if each else None for each in exponents],
        lyapunov_error_per_s=[each.error_per_s if each else None for each in exponents],
        lyapunov_method=[each.method if each else None for each in exponents],
        circuits=blocks[0],
    )


def _mean(blocks: list[Exponent]) -> Exponent | None:
    """Over the blocks of the best method. A model-free error is a bias, which does not average out."""
    by_method = ([each for each in blocks if each.method == method] for method in _METHODS)
    if not (used := next(filter(None, by_method), None)):
        return None
    error = float(np.mean([each.error_per_s for each in used]))
    independent = len(used) if used[0].method == "equations" else 1
    return Exponent(
        float(np.mean([each.per_s for each in used])), error / math.sqrt(independent), used[0].method
    )


def _span(steps: Sequence[StepDynamics], quantity: str, unit: str) -> str:
    values = [value for step in steps for value in getattr(step, quantity) if value is not None]
    if not values:
        return "not told"
    return f"{' to '.join(dict.fromkeys(map(number, (min(values), max(values)))))} {unit}"
