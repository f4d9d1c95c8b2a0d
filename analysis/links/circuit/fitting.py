"""One Gauss-Newton step for all circuits, and repeating it until the fit settles."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.fitting.algebra import part
from analysis.fitting.threads import circuit_map
from analysis.links.circuit import thresholds
from analysis.links.circuit.equation import Equation, first_guess
from analysis.links.circuit.links import Links, Row, RowFit, expected_delays, solve_links
from analysis.links.circuit.readout import LowPass
from analysis.links.circuit.screen import Screen, Screened
from analysis.links.circuit.stretches import KINDS, Coefficients, Flags, Indices, Regression, regress
from analysis.links.circuit.traces import Traces
from analysis.links.decision import decide
from analysis.signals.sampling import Array, Progress, share

Terms = Callable[[int, Indices], Array]
"""Gives further terms to try in one circuit's dx/dt, a row each. It is told the channels that are fitted."""

_MOST_PASSES = 4
_BATCHES = 16
"""The circuits are screened in so many batches, each of which then needs less memory than the signals."""
_MOST_FILTER_STEP = 0.15
_MOST_PROMISING = 8
"""New candidates for one circuit in one rough pass. A hub gets the rest from its neighbours, or later."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """The point about which a pass makes the problem linear."""

    equations: list[Equation]
    delays: Array
    candidates: Flags
    """Entry [i][j] says that channel j has columns in the regression of circuit i."""
    coefficients: list[Coefficients] | None = None
    """From the pass before, if there was one."""
    expected_phase: float
    """The `Equation.link_phase` that the diodes suggest. That of the equations follows the links."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    about: Estimate
    screen: Screen | None
    rows: list[Row]
    links: Links
    improved: Estimate
    settled: bool


def first_estimate(traces: Traces, progress: Progress) -> Estimate:
    """Return a start from the circuits' frequencies and amplitudes, with the likely links of a wide bench."""
    delays, count = expected_delays(traces)[0], traces.circuits
    scan = np.argsort(delays, kind="stable")
    scanned_before = np.roll(scan, 1)[np.argsort(scan)]
    all_links = count <= thresholds.MOST_UNSCREENED
    equations = [
        first_guess(*each, traces.readout, all_links=all_links)
        for each in zip(traces.omegas, traces.tops, scanned_before, strict=True)
    ]
    candidates = np.eye(count, dtype=bool) | all_links
    candidates[np.arange(count), scanned_before] = True
    start = Estimate(
        equations=equations, delays=delays, candidates=candidates, expected_phase=equations[0].link_phase
    )
    if candidates.all():
        return start
    # With no link fitted, all else that this pass gives is biased.
    screen = Screen(traces, equations, share(progress, 0, 2))
    rows = fit_rows(traces, start, screen, range(count), share(progress, 1, 2))
    return replace(start, candidates=candidates | _promising(rows))


def settle(
    traces: Traces,
    estimate: Estimate,
    progress: Progress,
    terms: Terms | None = None,
    *,
    rough: bool = False,
    fewest: int = 1,
) -> Fit:
    """Take steps until they are small. Most fits need no more than the `fewest`."""
    for done in range(_MOST_PASSES):
        part = share(progress, done, fewest) if done < fewest else lambda _: progress(1.0)
        fit = step(traces, estimate, part, terms, rough=rough)
        if fit.settled and done + 1 >= fewest:
            break
        estimate = fit.improved
    return fit


def step(
    traces: Traces, about: Estimate, progress: Progress, terms: Terms | None = None, *, rough: bool = False
) -> Fit:
    """Fit every circuit once. Unless the step is `rough`, no pair that matters is left to the screen."""
    screen = None
    if not about.candidates.all():
        screen, progress = Screen(traces, about.equations, share(progress, 0, 2)), share(progress, 1, 2)
    rows = fit_rows(traces, about, screen, range(traces.circuits), progress, terms)
    fit = join(traces, about, screen, rows)
    if screen and rough:
        candidates = pruned(fit).candidates | _promising(rows)
        return replace(fit, improved=replace(fit.improved, candidates=candidates))
    while screen and (added := _undecided(traces, fit) & ~about.candidates).any():
        about = replace(about, candidates=about.candidates | added)
        circuits = np.flatnonzero(added.any(axis=1)).tolist()
        rows = fit_rows(traces, about, screen, circuits, lambda _: progress(1.0), terms)
        fit = join(traces, about, screen, with_rows(fit.rows, rows))
    return fit


def fit_rows(
    traces: Traces,
    about: Estimate,
    screen: Screen | None,
    circuits: Sequence[int],
    progress: Progress,
    terms: Terms | None = None,
) -> list[Row]:
    def regression_of(i: int, adjoint: Array | None = None) -> Regression:
        equation, known = about.equations[i], about.coefficients[i] if about.coefficients else None
        channels = np.flatnonzero(about.candidates[i])
        further = terms(i, channels) if terms else None
        return regress(traces, i, channels, equation, about.delays, known, further, adjoint)

    def fit_batch(batch: Sequence[int]) -> Iterable[tuple[Regression, Screened | None]]:
        if screen is None or about.candidates[list(batch)].all():
            return [(regression_of(i), None) for i in batch]
        adjoints = np.zeros((len(batch), KINDS, traces.samples))
        regressions = {i: regression_of(i, adjoint) for i, adjoint in zip(batch, adjoints, strict=True)}
        return zip(regressions.values(), screen(traces, regressions, adjoints), strict=True)

    size = 1 + traces.circuits // _BATCHES
    fitted: list[tuple[Regression, Screened | None]] = []
    with circuit_map(about.candidates.sum(axis=1).mean(), traces.samples) as each:
        for batch in each(fit_batch, [circuits[k : k + size] for k in range(0, len(circuits), size)]):
            fitted += batch
            progress(len(fitted) / len(circuits))
        return [
            Row(
                regression,
                i,
                about.equations[i].ghost_source,
                None if about.candidates[i].all() else screened,
            )
            for i, (regression, screened) in zip(circuits, fitted, strict=True)
        ]


def pruned(fit: Fit) -> Estimate:
    """Return the improved estimate without the candidates that proved to be nothing."""
    if fit.screen is None:
        return fit.improved
    candidates = _standing_out(fit.rows, fit.links)
    for row in fit.rows:
        candidates[row.i, [row.i, row.ghost_source]] = True
    return replace(fit.improved, candidates=candidates)


def excess_forcing(traces: Traces, fit: Fit) -> Array:
    """How many times more unexplained forcing each circuit has than the quietest ones."""
    card, dynamics, _, band = np.array([equation.noise for equation in fit.improved.equations]).T
    # Near the main frequency, the other kinds of noise act like so much white noise in the dynamics.
    forcing = dynamics + band * np.pi / traces.omegas + card * traces.omegas**2 / 20
    # A circuit that its links hold almost still has no more noise for that.
    forcing /= np.maximum(traces.tops, np.median(traces.tops)) ** 2
    return np.asarray(forcing / np.quantile(forcing, 0.2))


def with_rows(rows: list[Row], newer: Iterable[Row]) -> list[Row]:
    by_circuit = {row.i: row for row in newer}
    return [by_circuit.get(row.i, row) for row in rows]


def join(traces: Traces, about: Estimate, screen: Screen | None, rows: list[Row]) -> Fit:
    """Solve all circuits' rows together."""
    phase = about.equations[0].link_phase
    links = solve_links(traces, rows, about.delays, phase, about.expected_phase)
    equations = [
        _improved(*each, float(np.clip(links.phase, -1, 1)))
        for each in zip(about.equations, rows, links.circuits, traces.tops, strict=True)
    ]
    omega = float(np.median(traces.omegas))
    changes = [_changes(row, circuit, omega) for row, circuit in zip(rows, links.circuits, strict=True)]
    damping, transients, noise = np.quantile(np.abs(changes), 0.8, axis=0)
    turn = abs(links.phase - phase) + omega * np.ptp(links.delays - about.delays)
    near = damping < 1
    if about.coefficients is None:
        # The step from the first guess is never the last, so it may land further off.
        guessed, found = _dynamical_share(about.equations), _dynamical_share(equations)
        near = damping < 2 and found < thresholds.GUESSED_DYNAMICS * guessed
    # Behind a filter, its corner and z's decay go on trading places long after the links have stopped moving.
    steady = transients < 1 or _links_stayed(about, links)
    settled = bool(near and steady and noise < 1 and turn < 0.25)
    improved = replace(
        about,
        equations=equations,
        delays=links.delays,
        candidates=about.candidates | _standing_out(rows, links) if screen else about.candidates,
        coefficients=[circuit.coefficients for circuit in links.circuits],
    )
    return Fit(about=about, screen=screen, rows=rows, links=links, improved=improved, settled=settled)


def _improved(equation: Equation, row: Row, fitted: RowFit, top: float, link_phase: float) -> Equation:
    r1, r2, decay, *of_filter = fitted.recurrence
    least_noise = (thresholds.LEAST_NOISE * top) ** 2 * np.array([1, equation.omega, 0, 0])
    if low_pass := equation.low_pass:
        corner, damping = np.clip(of_filter, -_MOST_FILTER_STEP, _MOST_FILTER_STEP)
        low_pass = LowPass(
            float(np.clip(low_pass.corner + corner, equation.omega / 2, np.pi)),
            float(np.clip(low_pass.damping + damping, 0.4, 1.9)),
        )
    return replace(
        equation,
        resonance=np.clip(equation.resonance + np.array([0, r1, r2]), [1, -3, 0.05], [1, 3, 3]),
        decay=min(max(float(equation.decay + decay), 0), 0.95),
        low_pass=low_pass,
        link_phase=link_phase,
        noise=np.maximum(row.regression.noise, least_noise),
        ghost_source=row.ghost_source,
    )


def _changes(row: Row, fitted: RowFit, omega: float) -> list[float]:
    """How far a step moved the damping, the transients and the noise, where 1 is too far to stay linear."""
    regression, transients = row.regression, row.regression.columns.recurrence[2:]
    # Where z has died away before a stretch begins, the decay is both unknown and of no consequence.
    change = fitted.recurrence[2:]
    square = abs(float(change @ part(regression.gram, transients, transients) @ change))
    effect = np.sqrt(square / max(regression.rows, 1))
    return [fitted.recurrence[1] / omega / 0.1, effect / 0.3, np.log(regression.residual_variance) / 0.7]


def _links_stayed(about: Estimate, links: Links) -> bool:
    """Whether the step moved no fitted strength by half of its error."""
    if about.coefficients is None:
        return False
    before = np.array([each.channels[0] for each in about.coefficients])
    after = np.array([each.coefficients.channels[0] for each in links.circuits])
    return bool((abs(after - before) <= links.errors / 2)[before != 0].all())


def _dynamical_share(equations: list[Equation]) -> float:
    """The usual circuit's noise in the dynamics, over that at the card."""
    return float(np.median([equation.noise[1] / equation.noise[0] for equation in equations]))


def _promising(rows: list[Row]) -> Flags:
    """The pairs left out that are worth a try while the fit is rough."""
    found = np.zeros((len(rows), len(rows)), bool)
    for row in rows:
        if row.screened is not None:
            scores = row.screened.scores[0]
            scores[row.regression.channels] = 0
            best = np.argsort(scores)[-_MOST_PROMISING:]
            found[row.i, best] = scores[best] > thresholds.FIRST_CANDIDATE_SCORE
    return found | found.T


def _standing_out(rows: list[Row], links: Links) -> Flags:
    """The pairs that show something, as a link in either direction, in quadrature or as a ghost."""
    found = abs(decide(links.strengths, links.errors).scores) > thresholds.CANDIDATE_SCORE
    found |= found.T
    for row in rows:
        if row.screened is not None:
            found[row.i] |= (
                abs(row.screened.scores[1:]) > thresholds.GHOST_SCORE * links.circuits[row.i].misfit
            ).any(axis=0)
    return found


def _undecided(traces: Traces, fit: Fit) -> Flags:
    """The pairs that the screen cannot safely rule out."""
    links = fit.links
    decision = decide(links.strengths, links.errors)
    both_ways = np.minimum(links.errors, links.errors.T) / np.sqrt(2)
    could_hide = (thresholds.CANDIDATE_MARGIN * both_ways > decision.weakest) & bool(decision.links)
    undecided = fit.improved.candidates | could_hide | (links.dilutions > thresholds.CANDIDATE_DILUTION)
    # A link that is left out can pass for noise. The screen, which takes the noise to be the usual
    # circuit's, then scores it far too low.
    undecided[excess_forcing(traces, fit) > thresholds.PLAIN_FORCING] = True
    return np.asarray(undecided)
