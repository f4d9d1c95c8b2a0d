"""The passes of the circuit fit: quick ones on a short piece to try the model, then on all samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from analysis.circuit.diode import Diode, learn_diodes
from analysis.circuit.equation import Equation, first_guess
from analysis.circuit.links import Links, Row, expected_delays, solve_links
from analysis.circuit.stretches import Regression, regress
from analysis.circuit.traces import Traces, make_traces
from analysis.signals import Array, Progress, Signals

_TRIAL_SAMPLES = 3000
_TRIAL_SAMPLES_PER_CHANNEL = 40
_SETTLING_SAMPLES = 40_000
_FEWEST_SAMPLES = 256
_MOST_PASSES = 4
_KNEE_MARGIN = 0.87
"""The share of the knee's level up to which a circuit counts as linear. It allows for a rounded knee."""
_QUIET = 0.07
"""A circuit with less left over than this has been damped by its links, so that it never reaches its knee."""
_LEAST_NOISE = 1e-4
"""As a share of the amplitude. It keeps noiseless data from dividing by zero."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    equations: list[Equation]
    """Improved by this pass."""
    regressions: list[Regression]
    links: Links
    settled: bool


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Whether the signals obey the circuit's equation, and the fit so far."""

    holds: bool
    evidence: str
    traces: Traces | None = None
    """None, like `fit`, where there are too few samples to try."""
    fit: Fit | None = None
    diodes: tuple[Diode, ...] = ()
    """The plausible ones."""


def try_model(signals: Signals, progress: Progress) -> Trial:
    """Fit a short piece, knowing nothing of the circuits but their frequencies and amplitudes."""
    samples, count = signals.x.shape
    if samples < max(_FEWEST_SAMPLES, 8 * count):
        return Trial(holds=False, evidence=f"{samples} samples are too few to try the circuit's equation on.")
    traces = make_traces(signals)
    piece = traces.middle(max(_TRIAL_SAMPLES, _TRIAL_SAMPLES_PER_CHANNEL * count))
    delays = expected_delays(traces)[0]
    scan = np.argsort(delays, kind="stable")
    scanned_before = np.roll(scan, 1)[np.argsort(scan)]
    guesses = [first_guess(traces.omegas[i], traces.tops[i], scanned_before[i]) for i in range(count)]
    fit = _settle(piece, one_pass(piece, guesses, delays, None, 0.0, progress), 0.0, progress)

    diodes = learn_diodes(traces, fit.equations, fit.links.strengths, fit.links.delays)
    plausible = tuple(diode for diode in diodes if diode.plausible)
    obeying = sum(diode.plausible or diode.size < _QUIET for diode in diodes)
    if not plausible or obeying < count / 2:
        evidence = (
            f"The circuit's equation does not hold: {len(plausible)} of {count} channels show its diode."
        )
        return Trial(holds=False, evidence=evidence, traces=traces, fit=fit)
    b = _common_b(plausible)
    equations = [
        replace(
            equation,
            b=b,
            linear_below=_KNEE_MARGIN * diode.knee if diode.plausible else equation.linear_below,
        )
        for equation, diode in zip(fit.equations, diodes, strict=True)
    ]
    explained = np.median([diode.explained for diode in plausible])
    return Trial(
        holds=True,
        evidence=f"The circuit's equation holds for {obeying} of {count} channels: a diode explains "
        f"{explained:.0%} of what its linear part leaves.",
        traces=traces,
        fit=replace(fit, equations=equations),
        diodes=plausible,
    )


def complete(traces: Traces, fit: Fit, diodes: tuple[Diode, ...], progress: Progress) -> Fit:
    """Carry a trial's fit on to all samples."""
    b = _common_b(diodes)
    if traces.x.shape[1] <= 2 * _SETTLING_SAMPLES:
        return _settle(traces, fit, b, progress)
    fit = _settle(traces.middle(_SETTLING_SAMPLES), fit, b, lambda _: progress(0.0))
    return one_pass(traces, fit.equations, fit.links.delays, fit.links.coefficients, b, progress)


def one_pass(
    traces: Traces,
    equations: list[Equation],
    delays: Array,
    known: list[Array] | None,
    expected_b: float,
    progress: Progress,
    drives: Callable[[int], Array] | None = None,
) -> Fit:
    """Take one Gauss-Newton step from `equations`, `delays` and the last pass's coefficients.

    `drives` gives further terms to try in each circuit's dx/dt.
    """
    rows = []
    for i, equation in enumerate(equations):
        progress(i / len(equations))
        regression = regress(
            traces, i, equation, delays, known[i] if known else None, drives(i) if drives else None
        )
        rows.append(Row(regression, i, equation.ghost_source))
    omega = float(np.median(traces.omegas))
    lead = np.arctan(equations[0].b / omega)
    links = solve_links(traces, rows, delays, np.arctan(expected_b / omega) - lead)
    b = float(omega * np.tan(np.clip(lead + links.lead, -1, 1)))

    improved, changes = [], []
    for equation, row, coefficients, top in zip(
        equations, rows, links.coefficients, traces.tops, strict=True
    ):
        r1, r2, decay = coefficients[row.regression.columns.recurrence]
        improved.append(
            replace(
                equation,
                resonance=np.clip(equation.resonance + np.array([0, r1, r2]), [1, -3, 0.05], [1, 3, 3]),
                decay=float(np.clip(equation.decay + decay, 0, 0.95)),
                b=b,
                noise=np.maximum(row.regression.noise, [(_LEAST_NOISE * top) ** 2, 0, 0, 0]),
                ghost_source=row.ghost_source,
            )
        )
        changes.append([r2 / omega / 0.1, decay / 0.05, np.log(row.regression.residual_variance) / 0.7])
    turn = abs(links.lead) + omega * np.ptp(links.delays - delays)
    return Fit(
        equations=improved,
        regressions=[row.regression for row in rows],
        links=links,
        settled=bool(np.quantile(np.abs(changes), 0.8, axis=0).max() < 1 and turn < 0.25),
    )


def _settle(traces: Traces, fit: Fit, b: float, progress: Progress) -> Fit:
    for repeat in range(_MOST_PASSES):
        told = progress if repeat == 0 else lambda _: progress(1.0)
        fit = one_pass(traces, fit.equations, fit.links.delays, fit.links.coefficients, b, told)
        if fit.settled:
            break
    return fit


def _common_b(diodes: tuple[Diode, ...]) -> float:
    return float(np.median([diode.b for diode in diodes]))
