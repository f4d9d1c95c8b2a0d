"""The method `circuit`: from the fit to links, strengths in 1/s and a verdict."""

from collections.abc import Sequence

import numpy as np

from analysis.links.circuit.fitting import Fit
from analysis.links.circuit.links import RESOLUTION
from analysis.links.circuit.options import CircuitOptions
from analysis.links.circuit.outside_drive import allow_for_outside_drive
from analysis.links.circuit.trial import Fails, Holds, try_model
from analysis.links.circuit.verdict import judge
from analysis.links.decision import THRESHOLD, decide
from analysis.links.results import Inference
from analysis.signals.sampling import Array, Progress, Signals


def infer(signals: Signals, options: CircuitOptions, progress: Progress) -> Inference:
    trial = try_model(signals, progress)
    if isinstance(trial, Holds):
        return conclude(trial, signals.names, progress)
    return _refusal(trial, len(signals.names))


def conclude(trial: Holds, names: Sequence[str], progress: Progress) -> Inference:
    """Finish the fit that `trial` began, and judge it."""
    traces = trial.traces
    fit, driven = allow_for_outside_drive(traces, trial.complete(progress), lambda _: progress(1.0))
    judgement = judge(traces, fit.links, driven, names)
    decision, reason = judgement.decision, judgement.reason
    return Inference(
        method="circuit",
        verdict="undetermined" if reason else "ok",
        reason=reason,
        scores=decision.scores,
        links=[] if reason else decision.links,
        threshold=THRESHOLD,
        strengths=fit.links.strengths * traces.rate_hz,
        errors=judgement.errors * traces.rate_hz,
        parameters=estimates(trial, fit, [names[i] for i in driven]),
    )


def estimates(trial: Holds, fit: Fit, driven: list[str]) -> dict[str, float | int | str]:
    """What the fit learnt on the way, as medians over the circuits."""
    traces, equations, links = trial.traces, fit.improved.equations, fit.links
    rate_hz = traces.rate_hz
    figures: dict[str, Array | list[float]] = {
        "frequency_hz": traces.omegas * rate_hz / (2 * np.pi),
        "resolution_per_s": RESOLUTION * traces.omegas * rate_hz,
        "b_per_s": [diode.b * rate_hz for diode in trial.diodes],
        "a3_per_s": [equation.a3 * rate_hz for equation in equations],
        "knee_above_mean_v": [diode.knee * traces.polarity for diode in trial.diodes],
        "diode_slope_per_s2": [diode.slope * rate_hz**2 for diode in trial.diodes],
        "card_noise_v": [np.sqrt(equation.noise[0] * traces.averaged) for equation in equations],
        "ghosting": links.ghosts,
    }
    found: dict[str, float | int | str] = {name: float(np.median(each)) for name, each in figures.items()}
    found["samples_averaged"] = traces.averaged
    # Only links show the delays, and without links they do no harm.
    if traces.stated_delays is None and (links.strengths > THRESHOLD * links.errors).any():
        found["estimated_skew_s"] = float(np.polyfit(traces.positions, links.delays, 1)[0] / rate_hz)
    if driven:
        found["driven_from_outside"] = ", ".join(driven)
    return found


def _refusal(trial: Fails, channels: int) -> Inference:
    links = trial.links
    return Inference(
        method="circuit",
        verdict="undetermined",
        reason=f"{trial.evidence} Record some hundreds of cycles of each circuit's x, unfiltered, "
        "or use the method granger.",
        scores=decide(links.strengths, links.errors).scores if links else np.zeros((channels, channels)),
        links=[],
    )
