"""The method `circuit`: from the fit to links, strengths in 1/s and a verdict."""

from collections.abc import Sequence

import numpy as np

from analysis.links.circuit.coupling import Coupling, carrying_y, coupling_of
from analysis.links.circuit.fitting import Estimate, Fit, Terms, settle, step
from analysis.links.circuit.hidden_ghosts import hidden_ghosts
from analysis.links.circuit.model_check import Accepted, Rejected, check_model
from analysis.links.circuit.outside_drive import allow_for_outside_drive
from analysis.links.circuit.thresholds import RESOLUTION, STAGE_GAIN_ERROR
from analysis.links.circuit.traces import Traces
from analysis.links.circuit.verdict import judge
from analysis.links.decision import THRESHOLD, decide
from analysis.links.methods import NoOptions
from analysis.links.results import Inference, RuledOut
from analysis.signals.sampling import Array, Progress, Signals, share

_SETTLING_SAMPLES = 40_000


def infer(signals: Signals, options: NoOptions, progress: Progress) -> Inference:
    checked = check_model(signals, share(progress, 0, 2))
    if isinstance(checked, Accepted):
        return conclude(checked, signals, share(progress, 1, 2))
    return _refusal(checked, len(signals.names))


def conclude(accepted: Accepted, signals: Signals, progress: Progress) -> Inference:
    """Finish the fit that the check of the model began, and judge it."""
    traces, fit, coupling, ghosts = fit_links(accepted, progress)
    fit, driven = allow_for_outside_drive(traces, fit, _finished(progress), ghosts)
    judgement = judge(traces, fit, driven, signals)
    decision, reason = judgement.decision, judgement.reason
    indirect = coupling.through_y != (traces.readout.variable == "y")
    errors = np.hypot(judgement.errors, indirect * STAGE_GAIN_ERROR * fit.links.strengths)
    ruled_out = None
    if judgement.least_link is not None:
        through = f"through {'x or y' if coupling.variables == 'unknown' else coupling.variables}"
        ruled_out = RuledOut(
            least_link=judgement.least_link * traces.rate_hz, unit="/s", forms=(f"linear {through}",)
        )
    return Inference(
        method="circuit",
        verdict="undetermined" if reason else "ok",
        reason=reason,
        scores=decision.scores,
        links=[] if reason else decision.links,
        sure_links=decision.links,
        open_pairs=decision.open_pairs,
        directed_links=decision.directed_links,
        ruled_out=ruled_out,
        p_values=judgement.p_values,
        threshold=THRESHOLD,
        strengths=fit.links.strengths * traces.rate_hz,
        errors=errors * traces.rate_hz,
        parameters=estimates(accepted, fit, coupling, driven, signals.names),
    )


def fit_links(accepted: Accepted, progress: Progress) -> tuple[Traces, Fit, Coupling, Terms | None]:
    """Fit all samples. Last come the terms for the ghosts of y and z, if the fit needed them."""
    traces, fit, coupling = _fit_with_coupling(accepted, accepted.estimate, progress)
    if not (found := hidden_ghosts(traces, fit, _finished(progress))):
        return traces, fit, coupling, None
    estimate, ghosts = found
    return *_fit_with_coupling(accepted, estimate, _finished(progress), ghosts), ghosts


def estimates(
    accepted: Accepted, fit: Fit, coupling: Coupling, driven: list[int], names: Sequence[str]
) -> dict[str, float | int | str]:
    """What the fit learnt on the way, as medians over the circuits."""
    traces, diodes, equations, links = accepted.traces, accepted.diodes, fit.improved.equations, fit.links
    rate_hz = traces.rate_hz
    figures: dict[str, Array | list[float]] = {
        "frequency_hz": traces.omegas * rate_hz / (2 * np.pi),
        "resolution_per_s": RESOLUTION * traces.omegas * rate_hz,
        "b_per_s": [diode.b * rate_hz for diode in diodes],
        "a3_per_s": [equation.a3 * rate_hz for equation in equations],
        "knee_above_mean_v": [diode.knee * traces.readout.polarity for diode in diodes],
        "diode_slope_per_s2": [diode.slope * rate_hz**2 for diode in diodes],
        "card_noise_v": [np.sqrt(equation.noise[0] * traces.averaged) for equation in equations],
        "ghosting": links.ghosts,
    }
    if low_passes := [equation.low_pass for equation in equations if equation.low_pass]:
        figures["filter_hz"] = [low_pass.corner * rate_hz / (2 * np.pi) for low_pass in low_passes]
        figures["filter_damping"] = [low_pass.damping for low_pass in low_passes]
    found: dict[str, float | int | str] = {
        "recorded": traces.readout.variable,
        "coupled": coupling.variables,
        "polarity": traces.readout.polarity,
        **{name: float(np.median(each)) for name, each in figures.items()},
        "samples_averaged": traces.averaged,
    }
    # Only links show the delays, and without links they do no harm.
    if traces.stated_delays is None and (links.strengths > THRESHOLD * links.errors).any():
        found["estimated_skew_s"] = float(np.polyfit(traces.positions, links.delays, 1)[0] / rate_hz)
    if driven:
        found["driven_from_outside"] = ", ".join(names[i] for i in driven)
    for through, pairs in (("y", coupling.links_through_y), ("x_or_y", coupling.links_in_doubt)):
        if pairs:
            found[f"links_through_{through}"] = ", ".join(f"{names[i]} - {names[j]}" for i, j in pairs)
    return found


def _finished(progress: Progress) -> Progress:
    """For the passes that most fits do not need. They can still be cancelled."""
    return lambda _: progress(1.0)


def _fit_with_coupling(
    accepted: Accepted, estimate: Estimate, progress: Progress, terms: Terms | None = None
) -> tuple[Traces, Fit, Coupling]:
    traces = accepted.traces
    fit = _fit_all_samples(traces, estimate, progress, terms)
    coupling = coupling_of(traces, fit)
    if coupling.through_y.any() and not (coupling.through_y.all() and traces.readout.variable == "y"):
        # A y that is worked out from x rests at first on the strengths and poles of the wrong model.
        for _ in range(2 if traces.readout.variable == "x" else 1):
            traces, estimate = carrying_y(traces, fit, coupling.through_y, accepted.b)
            fit = _fit_all_samples(traces, estimate, _finished(progress), terms)
    return traces, fit, coupling


def _fit_all_samples(traces: Traces, estimate: Estimate, progress: Progress, terms: Terms | None) -> Fit:
    if terms or traces.samples <= 2 * _SETTLING_SAMPLES:
        return settle(traces, estimate, progress, terms)
    fit = settle(traces.middle(_SETTLING_SAMPLES), estimate, lambda _: progress(0.0), rough=True)
    return step(traces, fit.improved, progress)


def _refusal(rejected: Rejected, channels: int) -> Inference:
    links = rejected.links
    return Inference(
        method="circuit",
        verdict="undetermined",
        reason=f"{rejected.evidence} Record some hundreds of cycles of each circuit's x or y, "
        "or use the method granger.",
        scores=decide(links.strengths, links.errors).scores if links else np.zeros((channels, channels)),
        links=[],
    )
