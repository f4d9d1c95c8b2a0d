"""The method `circuit`: from the fit to links, strengths in 1/s and a verdict."""

from collections.abc import Sequence

import numpy as np

from analysis.circuit.fitting import Fit, Trial, complete, try_model
from analysis.circuit.options import CircuitOptions
from analysis.circuit.traces import Traces
from analysis.circuit.verdict import doubt
from analysis.decision import THRESHOLD, decide
from analysis.results import Inference
from analysis.signals import Progress, Signals


def infer(signals: Signals, options: CircuitOptions, progress: Progress) -> Inference:
    return conclude(try_model(signals, lambda _: progress(0.0)), signals.names, progress)


def conclude(trial: Trial, names: Sequence[str], progress: Progress) -> Inference:
    """Finish the fit that `trial` began, if the model holds, and judge it."""
    traces, fit = trial.traces, trial.fit
    if traces is None or fit is None or not trial.holds:
        return Inference(
            method="circuit",
            verdict="undetermined",
            reason=f"{trial.evidence} Record some hundreds of cycles of each circuit's x, unfiltered, "
            "or use the method granger.",
            scores=np.zeros((len(names),) * 2)
            if fit is None
            else decide(fit.links.strengths, fit.links.errors).scores,
            links=[],
        )
    fit = complete(traces, fit, trial.diodes, progress)
    decision = decide(fit.links.strengths, fit.links.errors)
    reason = doubt(traces, fit, decision, names)
    return Inference(
        method="circuit",
        verdict="undetermined" if reason else "ok",
        reason=reason,
        scores=decision.scores,
        links=[] if reason else decision.links,
        threshold=THRESHOLD,
        strengths=fit.links.strengths * traces.rate_hz,
        errors=fit.links.errors * traces.rate_hz,
        parameters=estimates(trial, traces, fit),
    )


def estimates(trial: Trial, traces: Traces, fit: Fit) -> dict[str, float | int | str]:
    """What the fit learnt on the way, as medians over the circuits."""
    rate_hz, equations, diodes = traces.rate_hz, fit.equations, trial.diodes
    ghosts = [
        coefficients[regression.columns.ghosts[equation.ghost_source]]
        for coefficients, regression, equation in zip(
            fit.links.coefficients, fit.regressions, equations, strict=True
        )
    ]
    figures = {
        "frequency_hz": traces.omegas * rate_hz / (2 * np.pi),
        "b_per_s": [diode.b * rate_hz for diode in diodes],
        "a3_per_s": [equation.a3 * rate_hz for equation in equations],
        "knee_above_mean_v": [diode.knee * traces.polarity for diode in diodes],
        "diode_slope_per_s2": [diode.slope * rate_hz**2 for diode in diodes],
        "card_noise_v": [np.sqrt(equation.noise[0] * traces.averaged) for equation in equations],
        "ghosting": ghosts,
    }
    found: dict[str, float | int | str] = {name: float(np.median(each)) for name, each in figures.items()}
    # Only links show the delays, and without links they do no harm.
    if traces.stated_delays is None and (fit.links.strengths > THRESHOLD * fit.links.errors).any():
        found["estimated_skew_s"] = float(np.polyfit(traces.positions, fit.links.delays, 1)[0] / rate_hz)
    return found | {"samples_averaged": traces.averaged}
