"""The twin of a recording: which step is fitted, and the rig that simulates the result."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.dynamics.twin.fit import TwinFit, fit_twin
from analysis.dynamics.twin.fitted import Twin
from analysis.errors import AnalysisError
from analysis.models.circuit import Circuit
from analysis.signals.sampling import Progress, no_progress
from hardware_sim.settings import CircuitDesign
from rigapp.compute.batch import Failure, Task, Workers, workers_or_default
from rigapp.compute.blocks import blocks, chosen_steps, longest_of
from rigapp.errors import RigappError
from rigapp.model.recording import Recording
from rigapp.model.rig import Rig
from rigapp.model.scope import WHOLE, Scope
from rigapp.storage.rig_file import make_rig, parse_rig
from rigapp.studies.channels import circuit_variables
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.presentation import Graph, Presentation, Table
from rigapp.studies.results import Result, about
from rigapp.studies.steps import AtStep, place
from rigapp.studies.twin.figures import circuit_table, held_out_panels, link_table, network_graph
from rigapp.studies.twin.rig_file import with_twin, write_twin
from rigapp.studies.wording import counted, number

_TRIED_COUPLINGS = (0.005, 0.02, 0.001)
"""The steps nearest these are tried in turn. At 0.005, links are plain and circuits not yet in step."""
_TOP_STRENGTH = 0.07
"""A link's strength over omega at the last tap, where the recording has no rig: that of the simulated one."""
_KNEES_V = (0.1, 5.0)
"""Outside these, the twin's card would lose the signals or clip them."""


@dataclass(frozen=True, kw_only=True)
class TwinStudy(Result):
    step: AtStep
    fit: TwinFit
    rig: Rig
    """Its simulator is the fitted bench."""

    @property
    def twin(self) -> Twin:
        return self.fit.twin

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        fit, twin = self.fit, self.twin
        next_v, noise_v, cycle_v = (
            1e3 * float(np.median([getattr(each, name) for each in fit.forecasts]))
            for name in ("next_sample_error_v", "card_noise_v", "cycle_error_v")
        )
        links: list[Table | Graph] = (
            [network_graph(twin), link_table(twin, fit.coupling)] if twin.wiring else []
        )
        return Presentation(
            headline=f"A twin of {counted(len(twin.names), 'circuit')} and "
            f"{counted(len(twin.wiring), 'link')}, from {number(fit.seconds)} s of step "
            f"{self.step.position + 1} at K = {number(fit.coupling)}.",
            sentences=[
                *self._reading(),
                f"It predicts held-out samples to {next_v:.3g} mV one sample ahead and {cycle_v:.3g} mV two "
                f"cycles ahead, where the card's noise is {noise_v:.3g} mV.",
                *self._strays(),
            ],
            items=[held_out_panels(fit), circuit_table(twin), *links],
        )

    def to_rows(self) -> list[Row]:
        twin = self.twin
        return [
            self.step.first_columns(self.path)
            | {"circuit": name, **circuit._asdict()}
            | {f"error {key}": value for key, value in errors._asdict().items()}
            | {"next_sample_error_v": forecast.next_sample_error_v, "verdict": "ok", "reason": None}
            for name, circuit, errors, forecast in zip(
                twin.names, twin.circuits, twin.errors, self.fit.forecasts, strict=True
            )
        ]

    def to_json(self) -> dict[str, Any]:
        fit, twin = self.fit, self.twin
        held_out = ("next_sample_error_v", "cycle_error_v", "card_noise_v", "spread_v")
        document: dict[str, Any] = jsonable(
            {
                "file": str(self.path),
                "channels": self.channels,
                "simulated": self.simulated,
                "warnings": self.warnings,
                "step": self.step.position,
                "coupling": fit.coupling,
                "recorded": fit.readout.variables,
                "inverted": fit.readout.inverted,
                "filter_hz": fit.filter_hz,
                "coupled": twin.coupled if twin.wiring else None,
                "circuits": [circuit._asdict() for circuit in twin.circuits],
                "errors": [errors._asdict() for errors in twin.errors],
                "links": list(twin.wiring),
                "weights": twin.weights,
                "weight_errors": twin.weight_errors,
                "strays": fit.strays,
                "held_out": {name: [getattr(each, name) for each in fit.forecasts] for name in held_out},
            }
        )
        return document

    def files(self) -> dict[str, Callable[[Path], None]]:
        return {".toml": partial(write_twin, self.rig)}

    def _reading(self) -> Iterator[str]:
        fit = self.fit
        inverted = ", inverted" * fit.readout.inverted
        filtered = f", behind a filter at {number(fit.filter_hz)} Hz" if fit.filter_hz else ""
        yield f"The channels are the circuits' {' and '.join(fit.readout.variables)}{inverted}{filtered}."
        if self.twin.wiring:
            yield f"They are coupled through {self.twin.coupled}."
        elif len(self.twin.names) > 1:
            yield "No link shows, so the twin has none. To get them, record at a K such as 0.005."

    def _strays(self) -> Iterator[str]:
        names = self.twin.names
        if strays := self.fit.strays:
            listed = ", ".join(
                f"{names[s.source]} into {names[s.target]} {1e3 * s.share:.2g} pF" for s in strays
            )
            yield (
                f"Some coupling is a quarter cycle off, as from stray capacitance. Beside 1 nF it is: "
                f"{listed}. Part or shield those wires. The twin does not simulate it."
            )


def twin(
    recording: Recording,
    *,
    coupling: float | None = None,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> TwinStudy:
    """Fit each circuit and each link to one weakly coupled step. `rigapp.save(study, "twin.toml")` keeps it.

    `coupling` is the step's K, where the file does not say. An error says why, if the equations do not fit.
    """
    recording, variables = circuit_variables(recording)
    outcomes: dict[int, TwinFit | Failure] = {}
    with workers_or_default(workers) as pool:
        for position, level in _steps_to_try(recording, scope, coupling).items():
            if not (cut := blocks(recording, position, scope)):
                raise RigappError("No samples are left to analyse. Leave out less.")
            analyse = partial(
                fit_twin,
                rate_hz=recording.rate_hz,
                coupling=level,
                delays_s=recording.delays_s,
                channels=variables,
                names=tuple(recording.channels),
            )
            (found,) = pool.map(
                [Task(analyse, [(recording.steps[position], *longest_of(cut))], 10)], progress
            )
            outcomes[position] = found
            if isinstance(found, TwinFit) and found.twin.wiring:
                break
    fits = {position: found for position, found in outcomes.items() if isinstance(found, TwinFit)}
    if not fits:
        position, failure = next((k, each) for k, each in outcomes.items() if isinstance(each, Failure))
        if len(recording.steps) == 1 or not isinstance(failure.error, AnalysisError):
            raise failure.error
        raise AnalysisError(f"Step {position + 1}: {failure.message}")
    position, fit = max(fits.items(), key=lambda each: len(each[1].twin.wiring))
    common = about(replace(recording, channels=list(fit.twin.names)), [position])
    if len(set(recording.layer_controls.values())) > 1:
        common["warnings"].append(
            "The bench has layers with controls of their own. The twin has one K, which scales every link "
            "in the proportions of this step."
        )
    gain = 1.0
    if not _KNEES_V[0] < fit.twin.knee_v < _KNEES_V[1]:
        gain = 10.0 ** math.floor(math.log10(_KNEES_V[1] / fit.twin.knee_v))
        fit = replace(fit, twin=fit.twin.amplified(gain))
        common["warnings"].append(
            f"So that a card can read them, the twin's volts are {gain:g} of the file's."
        )
    try:
        rig = _rig(recording, position, fit, gain)
    except RigappError as error:
        raise RigappError(
            f"The simulator cannot run these circuits of {number(fit.twin.omega_per_s / math.tau)} Hz. "
            f"Check the sample rate, or give a lower one to slow the twin down. {str(error).splitlines()[0]}"
        ) from error
    return TwinStudy(**common, step=AtStep(**place(recording, position)), fit=fit, rig=rig)


def coupling_at(twin: Twin, strength_over_omega: float) -> float:
    """Return the K, to two digits, at which the twin's median link has that strength."""
    strengths = twin.strengths_per_s(1.0)
    typical = np.median(strengths[strengths > 0]) if twin.wiring else twin.strength_per_coupling
    return float(f"{strength_over_omega * twin.omega_per_s / typical:.2g}")


def _steps_to_try(recording: Recording, scope: Scope, coupling: float | None) -> dict[int, float]:
    positions = chosen_steps(recording, scope)
    stated = {k: level for k in positions if (level := recording.steps[k].coupling) is not None}
    if coupling is None and not stated:
        raise RigappError(
            f"{recording.path} does not say at which coupling it was recorded. Give --coupling K"
            + (", and choose a weakly coupled step with --steps." if len(positions) > 1 else ".")
        )
    if coupling is not None:
        if len(positions) > 1:
            raise RigappError(
                f"--coupling is the K of one step, but there are {len(positions)}. Add --steps."
            )
        return {positions[0]: coupling}

    def unlike(wanted: float, position: int) -> tuple[bool, float]:
        level = stated[position]
        return bool(recording.steps[position].doubt), abs(math.log(level / wanted)) if level > 0 else math.inf

    return {(k := min(stated, key=partial(unlike, wanted))): stated[k] for wanted in _TRIED_COUPLINGS}


def _rig(recording: Recording, position: int, fit: TwinFit, gain: float) -> Rig:
    """The twin is in the volts that the card read, so its own card has noise but no other error."""
    twin, log = fit.twin, recording.log
    law = parse_rig(log.rig).coupling.model_dump(exclude={"calibration"}) if log else {}
    noise_v = round(gain * float(np.median([each.card_noise_v for each in fit.forecasts])), 6)
    bench = {
        "card": {
            "inputs": list(range(len(twin.names))),
            "names": twin.names,
            "rate_hz": min(max(recording.rate_hz, 100), 10_000_000),
            "silent_below_v": 0,
        },
        "coupling": law or {"maximum": coupling_at(twin, _TOP_STRENGTH)},
        "simulator": {
            "circuits": {
                "recorded": fit.readout.variables[0],
                "filter_hz": fit.filter_hz and round(fit.filter_hz, 1),
                "rail_v": round(CircuitDesign().rail_v * max(twin.knee_v / Circuit().knee_v, 1), 1),
            },
            "converter": {"noise_v": noise_v, "gain_error": 0, "offset_v": 0, "ghosting": 0},
        },
    }
    origin = {"recording": recording.path.name, "step": position + 1, "coupling": fit.coupling}
    return with_twin(make_rig(bench, "The twin"), twin, origin)
