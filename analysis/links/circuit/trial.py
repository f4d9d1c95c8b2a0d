"""Whether signals obey the circuit's equation, tried on a short piece before the fit takes all samples."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.links.circuit.diode import Diode, learn_diodes
from analysis.links.circuit.fitting import Estimate, Fit, first_estimate, settle, step
from analysis.links.circuit.links import Links
from analysis.links.circuit.traces import Traces, make_traces
from analysis.signals.sampling import Progress, Signals

_FEWEST_SAMPLES = 256
_TRIAL_SAMPLES = 3000
_TRIAL_SAMPLES_PER_CHANNEL = 40
_SETTLING_SAMPLES = 40_000
_PROBED_CHANNELS = 8
_PROBED_SAMPLES = 500_000
_KNEE_MARGIN = 0.87
"""The share of the knee's level up to which a circuit counts as linear. It allows for a rounded knee."""
_QUIET = 0.07
"""A circuit with less left over than this has been damped by its links, so that it never reaches its knee."""


@dataclass(frozen=True, kw_only=True)
class Holds:
    """The equation holds, and the fit can go on from `estimate`."""

    evidence: str
    traces: Traces
    estimate: Estimate
    diodes: list[Diode]
    """The plausible ones."""

    def complete(self, progress: Progress) -> Fit:
        """Fit all samples."""
        if self.traces.x.shape[1] <= 2 * _SETTLING_SAMPLES:
            return settle(self.traces, self.estimate, progress)
        fit = settle(self.traces.middle(_SETTLING_SAMPLES), self.estimate, lambda _: progress(0.0))
        return step(self.traces, fit.improved, progress)


@dataclass(frozen=True, kw_only=True)
class Fails:
    evidence: str
    hopeless: bool = True
    """False if some channels could yet be circuits."""
    links: Links | None = None
    """As far as the fit came."""


def try_model_quickly(signals: Signals, progress: Progress) -> Holds | Fails:
    """Like `try_model`, but among many channels a few are tried first, and can rule the model out."""
    count = len(signals.names)
    if count >= 2 * _PROBED_CHANNELS:
        few = np.linspace(0, count - 1, _PROBED_CHANNELS).astype(int)
        probe = replace(
            signals,
            x=signals.x[:_PROBED_SAMPLES, few],
            delays_s=None if signals.delays_s is None else signals.delays_s[few],
            positions=signals.positions[few],
            names=tuple(signals.names[k] for k in few),
        )
        trial = try_model(probe, progress)
        if isinstance(trial, Fails) and trial.hopeless:
            return Fails(evidence=trial.evidence)
    return try_model(signals, progress)


def try_model(signals: Signals, progress: Progress) -> Holds | Fails:
    """Fit a short piece and look for the diodes. `progress` is only told 0, so that it can cancel."""
    samples, count = signals.x.shape
    if samples < max(_FEWEST_SAMPLES, 8 * count):
        return Fails(evidence=f"{samples} samples are too few to try the circuit's equation on.")
    traces = make_traces(signals)
    piece = traces.middle(max(_TRIAL_SAMPLES, _TRIAL_SAMPLES_PER_CHANNEL * count))
    fit = settle(piece, first_estimate(traces), lambda _: progress(0.0))

    diodes = learn_diodes(traces, fit.improved.equations, fit.links.strengths, fit.links.delays)
    plausible = [diode for diode in diodes if diode.plausible]
    obeying = sum(diode.plausible or diode.size < _QUIET for diode in diodes)
    if not plausible or obeying < count / 2:
        return Fails(
            evidence=f"The circuit's equation does not hold: {len(plausible)} of {count} channels "
            "tried show its diode.",
            hopeless=not plausible and obeying < count / 2,
            links=fit.links,
        )
    b = float(np.median([diode.b for diode in plausible]))
    equations = [
        replace(
            equation,
            b=b,
            linear_below=_KNEE_MARGIN * diode.knee if diode.plausible else equation.linear_below,
        )
        for equation, diode in zip(fit.improved.equations, diodes, strict=True)
    ]
    return Holds(
        evidence=f"The circuit's equation holds for {obeying} of {count} channels: a diode explains "
        f"{np.median([diode.explained for diode in plausible]):.0%} of what its linear part leaves.",
        traces=traces,
        estimate=replace(fit.improved, equations=equations, expected_b=b),
        diodes=plausible,
    )
