"""Whether signals obey the circuit's equation, tried on a short piece before the fit takes all samples."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.links.circuit import thresholds
from analysis.links.circuit.diode import Diode, learn_diodes, likely_readouts
from analysis.links.circuit.fitting import Estimate, Fit, first_estimate, pruned, settle
from analysis.links.circuit.links import Links
from analysis.links.circuit.readout import LowPass, Readout
from analysis.links.circuit.traces import Traces, make_traces
from analysis.signals.sampling import Progress, Signals, share

_PIECE_SAMPLES = 3000
_PIECE_SAMPLES_PER_CHANNEL = 40
_PROBED_CHANNELS = 8
_PROBED_SAMPLES = 500_000


@dataclass(frozen=True, kw_only=True)
class Accepted:
    """The equation holds, and the fit can go on from `estimate`."""

    evidence: str
    traces: Traces
    estimate: Estimate
    diodes: list[Diode]
    """The plausible ones."""

    @property
    def b(self) -> float:
        return float(np.median([diode.b for diode in self.diodes]))


@dataclass(frozen=True, kw_only=True)
class Rejected:
    evidence: str
    hopeless: bool = True
    """False if some channels could yet be circuits."""
    links: Links | None = None
    """As far as the fit came."""


def check_model(signals: Signals, progress: Progress, *, give_up_early: bool = False) -> Accepted | Rejected:
    """Fit a short piece and look for the diodes.

    With `give_up_early`, a few of many channels are tried first, and can rule the model out.
    """
    samples, count = signals.x.shape
    if samples < max(thresholds.FEWEST_SAMPLES, 8 * count):
        return Rejected(evidence=f"{samples} samples are too few to try the circuit's equation on.")
    if give_up_early and count >= 2 * _PROBED_CHANNELS and (rejected := probe(signals, progress)):
        return rejected
    traces = make_traces(signals)
    return _check_each(traces, list(likely_readouts(traces)), progress)


def probe(signals: Signals, progress: Progress) -> Rejected | None:
    """Try a few of many channels, and return the evidence if they rule the model out."""
    traces = make_traces(_few_channels(signals))
    readouts = likely_readouts(traces)
    if max(readouts.values(), default=0) < thresholds.LEAST_EXPLAINED:
        checked = _check_each(traces, list(readouts), lambda _: progress(0.0))
        if isinstance(checked, Rejected) and checked.hopeless:
            return Rejected(evidence=checked.evidence)
    return None


def _check_each(traces: Traces, readouts: list[Readout], progress: Progress) -> Accepted | Rejected:
    """`traces` are read as plain x, which is also what is tried if the search found nothing."""
    if not readouts or readouts[0] == traces.readout:
        return _check(traces, progress)
    checked = _strictly(_check(traces.read_as(readouts[0]), progress))
    if isinstance(checked, Accepted) or traces.readout not in readouts:
        return checked
    as_x = _strictly(_check(traces, lambda _: progress(1.0)))
    return as_x if isinstance(as_x, Accepted) else checked


def _strictly(checked: Accepted | Rejected) -> Accepted | Rejected:
    """A filter blurs any spike into a diode's, so more is then asked of the rest of the equation."""
    if isinstance(checked, Rejected):
        return checked
    traces = checked.traces
    per_sample = np.array([equation.noise[1] for equation in checked.estimate.equations])
    forcing = float(np.median(np.sqrt(per_sample / traces.omegas) / traces.tops))
    if forcing > thresholds.MOST_FORCING:
        fault = (
            f"between the spikes the signals stray from it by {forcing:.1%} of their amplitude in a radian"
        )
    elif checked.b < np.median([equation.poles.sum().real for equation in checked.estimate.equations]):
        # The poles add up to b - a1, and a1 is positive.
        fault = "the swings grow faster than the shape of the spikes allows"
    else:
        return checked
    return Rejected(evidence=f"The circuit's equation does not hold: {fault}.", hopeless=False)


def _few_channels(signals: Signals) -> Signals:
    few = np.unique(np.linspace(0, len(signals.names) - 1, _PROBED_CHANNELS).astype(int))
    return replace(
        signals,
        x=signals.x[:_PROBED_SAMPLES, few],
        inputs=None if signals.inputs is None else signals.inputs[:_PROBED_SAMPLES],
        delays_s=None if signals.delays_s is None else signals.delays_s[few],
        positions=signals.positions[few],
        names=tuple(signals.names[k] for k in few),
    )


def _check(traces: Traces, progress: Progress) -> Accepted | Rejected:
    samples = max(_PIECE_SAMPLES, _PIECE_SAMPLES_PER_CHANNEL * traces.circuits)
    # Behind a filter, each stretch loses three more samples to the ringing.
    piece = traces.middle(2 * samples if traces.readout.low_pass else samples)
    start = first_estimate(piece, share(progress, 0, 3))
    # A second pass is spared only where it would be a third of all the work. A screen and a filter need it.
    spared = piece.samples == traces.samples and start.candidates.all() and not traces.readout.low_pass
    fit = settle(piece, start, share(progress, 1, 3, size=2), rough=True, fewest=1 if spared else 2)
    return _check_diodes(traces, fit)


def _check_diodes(traces: Traces, fit: Fit) -> Accepted | Rejected:
    count, readout = traces.circuits, traces.readout
    equations = fit.improved.equations
    if readout.low_pass:
        fitted = [(each.low_pass.corner, each.low_pass.damping) for each in equations if each.low_pass]
        traces = traces.read_as(replace(readout, low_pass=LowPass(*np.median(fitted, axis=0))))

    diodes = learn_diodes(traces, equations, fit.links)
    plausible = [diode for diode in diodes if diode.plausible]
    obeying = sum(diode.plausible or diode.residual < thresholds.QUIET_RESIDUAL for diode in diodes)
    if not plausible or obeying < count / 2:
        return Rejected(
            evidence=f"The circuit's equation does not hold: {len(plausible)} of {count} channels "
            "tried show its diode.",
            hopeless=not plausible and obeying < count / 2,
            links=fit.links,
        )
    phase = readout.link_phase(float(np.median([diode.b for diode in plausible]) / np.median(traces.omegas)))
    equations = [
        replace(
            equation,
            link_phase=phase,
            linear_below=thresholds.KNEE_MARGIN * diode.knee if diode.plausible else equation.linear_below,
        )
        for equation, diode in zip(equations, diodes, strict=True)
    ]
    read = "" if readout.direct else f", read as {'filtered ' * bool(readout.low_pass)}{readout.variable}"
    return Accepted(
        evidence=f"The circuit's equation holds for {obeying} of {count} channels{read}: a diode explains "
        f"{np.median([diode.explained for diode in plausible]):.0%} of what its linear part leaves.",
        traces=traces,
        estimate=replace(pruned(fit), equations=equations, expected_phase=phase),
        diodes=plausible,
    )
