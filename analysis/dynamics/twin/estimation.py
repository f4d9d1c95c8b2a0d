"""One circuit's coefficients, by Gauss-Newton steps on the errors of the observer's predictions."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.polynomial.polynomial import polymul, polypow
from numpy.typing import NDArray

from analysis.dynamics.twin.leads import Indices, Leads, Sources, source_columns
from analysis.dynamics.twin.observer import (
    GAINS,
    NOISE,
    OFFSETS,
    PARAMETERS,
    PICKUPS,
    SOURCES,
    Model,
    Tracked,
    blank_memory,
    track,
)
from analysis.models.circuit import (
    A1,
    A3,
    CORNER,
    FILTERED,
    KNEE,
    OMEGA,
    SLOPE,
    VOLTS_PER_UNIT,
    WIDTH,
    B,
    Circuit,
)
from analysis.signals.sampling import Array

LOCKING_CYCLES = 5
"""The observer starts knowing nothing, so its first predictions are left out."""
BLOCKS = 25
FITTED_BLOCKS = 20
"""The rest of the recording is held out until the fit has settled and been judged."""
_FIRST_CORNER = 1.5
"""The first guess at a filter's corner, over the circuit's frequency."""
_JUNCTION_WIDTH = 4.0
"""A silicon diode's knee is so much wider than the design's. From a sharp one, the fit may not find it."""
_SPREAD = np.array([1.0, 0.2, 0.5, 0.5, 0.5, 0.3, 4.0, 0.5])
"""How far each parameter may lie from its first guess, as a share of it: a prior that only matters where the
data say nothing, as of a diode that hardly conducts."""
_LEAST = 0.1
_FARTHEST = 5.0
"""A parameter that must be positive stays above that share of its first guess, and within so many spreads."""
_SOURCE_SPREAD = 0.3
"""The same prior for a link, over omega, and for a stray capacitance, over the circuit's own."""
_PICKUP_SPREADS = (0.01, 1.0)
_NOISE_SPREAD = 3.0
_LOST = 1e30
"""Squared derivatives grow past this, or to NaN, where the observer has lost the signal."""
_RIDGE = 1e-12
"""Keeps the normal equations solvable where two sources are the same."""
_LONGEST_STEP = 0.5
"""In spreads. The problem is far from linear until the knee is nearly right."""
_LEAST_NOISE = 1e-3
"""Of the card over the signal's spread, and of the dynamics in one radian: the integrator's own error."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    coefficients: Array
    card_variances: Array
    least_card_variances: Array
    """Until the links are known, the fit would put all noise in the dynamics, and be slow to recover."""
    filtered: bool
    junction: bool
    guess: Array
    spreads: Array
    """The prior's standard deviations about `guess`. A coefficient with none is not fitted."""

    @property
    def circuits(self) -> int:
        """How many circuits it has as sources."""
        return (len(self.coefficients) - SOURCES) // 3

    @property
    def own(self) -> Indices:
        """The fitted coefficients that belong to no source."""
        return np.flatnonzero(self.spreads[:SOURCES])

    def with_sources(self, circuits: int) -> "Estimate":
        spreads = _SOURCE_SPREAD * np.repeat([self.guess[OMEGA], 1, self.guess[OMEGA]], circuits)
        return replace(
            self,
            coefficients=np.pad(self.coefficients, (0, 3 * circuits)),
            guess=np.pad(self.guess, (0, 3 * circuits)),
            spreads=np.append(self.spreads, spreads),
        )


@dataclass(frozen=True, kw_only=True)
class Pass:
    """The least-squares problem that one run of the observer leaves."""

    grams: Array
    """Of the fitted blocks of time together, and of those held out."""
    scores: Array
    """Blocks x coefficients."""
    squares: Array
    """The mean square of the errors over what the observer expected of it, blocks x leads."""
    errors: Array
    path: Array

    def size_of(self, step: Array) -> float:
        """By how much a step of the coefficients moves the predictions, in chi-squared."""
        return float(step @ self.grams.sum(axis=0) @ step / self.squares.mean())

    def fitted(self) -> "Pass":
        blocks = slice(FITTED_BLOCKS)
        return replace(self, grams=self.grams[:1], scores=self.scores[blocks], squares=self.squares[blocks])


@dataclass(frozen=True, kw_only=True)
class Solution:
    coefficients: Array
    errors: Array
    covariance: Array
    """Of the seven parameters of `Circuit`."""
    gain: float
    """By how much the step lowers chi-squared."""


def first_estimate(leads: Leads, *, filtered: bool, junction: bool, sign: float) -> Estimate:
    """Return the published design, scaled to the signal's frequency and height."""
    count, main = len(leads.variables), leads.main
    gains = sign * np.array([VOLTS_PER_UNIT[variable] for variable in leads.variables])
    parameters = np.append(Circuit(), _FIRST_CORNER * Circuit().omega_per_s)
    parameters[[A1, OMEGA, B, A3, CORNER]] *= leads.omega / Circuit().omega_per_s
    # x turns round a little above the knee, and y swings about as far.
    top = np.quantile(
        leads.readings[:, main] / gains[main] - np.mean(leads.readings[:, main] / gains[main]), 0.97
    )
    parameters[[KNEE, WIDTH]] *= top / Circuit().knee_v
    parameters[WIDTH] *= _JUNCTION_WIDTH if junction else 1
    guess, spreads = np.zeros(SOURCES), np.zeros(SOURCES)
    guess[:PARAMETERS], spreads[:PARAMETERS] = parameters, _SPREAD * parameters
    spreads[CORNER] *= filtered
    guess[NOISE], spreads[NOISE] = np.log((0.03 * top) ** 2 * leads.omega), _NOISE_SPREAD
    guess[GAINS:][:count], spreads[GAINS:][:count] = gains, abs(gains) * (np.arange(count) != main)
    guess[OFFSETS:][:count], spreads[OFFSETS:][:count] = leads.readings.mean(axis=0), top
    spreads[PICKUPS:][: 2 * count] = _PICKUP_SPREADS * count
    return Estimate(
        coefficients=guess,
        card_variances=np.full(count, (0.02 * top) ** 2),
        least_card_variances=np.maximum(_rough_card_noise_v(leads) / 2, _LEAST_NOISE * top / 3) ** 2,
        filtered=filtered,
        junction=junction,
        guess=guess,
        spreads=spreads,
    )


def _rough_card_noise_v(leads: Leads) -> Array:
    """What a double notch at the circuit's frequency leaves between spikes: up to twice the noise."""
    notch = polypow(polymul([1, -2 * np.cos(leads.omega / leads.rate_hz), 1], [1, -1]), 2)
    left = np.array([np.convolve(readings, notch, "valid") for readings in leads.readings.T])
    # A quarter of a normal variable's values lie within 0.319 standard deviations.
    return np.asarray(np.quantile(abs(left), 0.25, axis=1) / (0.319 * np.linalg.norm(notch)))


def model_of(estimate: Estimate, leads: Leads) -> Model:
    parameters = estimate.coefficients[:PARAMETERS].copy()
    parameters[A1] += estimate.coefficients[source_columns("x", estimate.circuits)].sum()
    parameters[B] -= estimate.coefficients[source_columns("y", estimate.circuits)].sum()
    rows = np.array(["xyz".index(variable) for variable in leads.variables])
    return Model(
        coefficients=estimate.coefficients,
        parameters=parameters,
        junction=estimate.junction,
        filtered=int(rows[0]) if estimate.filtered else -1,
        rows=np.array([FILTERED]) if estimate.filtered else rows,
        times_s=np.append(leads.delays_s - leads.delays_s[0], 1 / leads.rate_hz),
        card_variances=estimate.card_variances,
        into_x=2 * estimate.circuits,
    )


def observe(
    estimate: Estimate,
    leads: Leads,
    sources: Sources | None = None,
    *,
    blocks: int = 1,
    heeded: NDArray[np.bool_] | None = None,
) -> Pass:
    model, samples = model_of(estimate, leads), len(leads.readings)
    memory = blank_memory(model)
    heeded = np.ones(samples, bool) if heeded is None else heeded
    edges = [0, *np.linspace(LOCKING_CYCLES * leads.cycle, samples, blocks + 1).astype(int)]
    grams = np.zeros((2, len(estimate.coefficients), len(estimate.coefficients)))
    scores, squares, errors, path = [], [], [], []
    for block, (start, stop) in enumerate(pairwise(edges), -1):
        within = slice(start, stop)
        reached = sources.at(leads.delays_s[0], start, stop) if sources else np.empty((stop - start + 3, 0))
        tracked = track(model, memory, leads.readings[within], leads.pickups[within], reached, heeded[within])
        with np.errstate(all="ignore"):
            gram = tracked.jacobian.T @ tracked.jacobian
        if not gram.trace() < _LOST:
            # This stretch teaches nothing, and its errors are the signal itself.
            tracked = Tracked(
                errors=leads.readings[within] - leads.readings.mean(axis=0),
                variances=np.tile(leads.readings.var(axis=0), (stop - start, 1)),
                jacobian=np.zeros(tracked.jacobian.shape),
                path=np.zeros(tracked.path.shape),
            )
            memory = blank_memory(model)
        elif block >= 0:
            grams[int(block >= FITTED_BLOCKS)] += gram
        scaled = tracked.errors / np.sqrt(tracked.variances)
        scores.append(scaled.ravel() @ tracked.jacobian)
        squares.append((scaled**2).mean(axis=0))
        errors.append(tracked.errors)
        path.append(tracked.path)
    # A link also pulls on the circuit itself, which the observer counted in a1 or b.
    chain = np.eye(len(estimate.coefficients))
    chain[A1, source_columns("x", estimate.circuits)] = 1
    chain[B, source_columns("y", estimate.circuits)] = -1
    return Pass(
        grams=chain.T @ grams @ chain,
        scores=np.array(scores[1:]) @ chain,
        squares=np.array(squares[1:]),
        errors=np.vstack(errors),
        path=np.vstack(path),
    )


def solve(estimate: Estimate, found: Pass, sources: Indices | None = None) -> Solution:
    """Fit the circuit's own coefficients and those of `sources`. Every other source is set to zero.

    The errors are the larger of Gauss-Newton's and those from the scatter between blocks, which also hold
    where the residuals are not white.
    """
    free = estimate.own if sources is None else np.append(estimate.own, sources)
    variance, spreads = found.squares.mean(), estimate.spreads[free]
    gram, score = found.grams.sum(axis=0) / variance, found.scores.sum(axis=0) / variance
    step = np.zeros(len(score))
    step[SOURCES:] = -estimate.coefficients[SOURCES:]
    step[free] = 0
    curvature = gram[np.ix_(free, free)] + np.diag(spreads**-2)
    inverse = np.linalg.inv(curvature + _RIDGE * np.diag(np.diag(curvature)))
    step[free] = inverse @ (
        (score - gram @ step)[free] + (estimate.guess - estimate.coefficients)[free] / spreads**2
    )
    pulls = found.scores[:, free] @ inverse / variance
    scatter = len(pulls) * pulls.var(axis=0, ddof=1) if len(pulls) > 1 else 0
    widening = np.sqrt(np.maximum(scatter / np.diag(inverse), 1))
    covariance, errors = inverse * np.outer(widening, widening), np.zeros(len(step))
    errors[free] = np.sqrt(np.diag(covariance))
    return Solution(
        coefficients=estimate.coefficients + step,
        errors=errors,
        covariance=covariance[:CORNER, :CORNER].copy(),
        gain=float(2 * score @ step - step @ gram @ step),
    )


def bounded(estimate: Estimate, coefficients: Array) -> Array:
    positive, kept = [OMEGA, A3, SLOPE, KNEE, WIDTH, CORNER], coefficients.copy()
    most = estimate.guess + _FARTHEST * estimate.spreads
    kept[positive] = np.clip(coefficients[positive], _LEAST * estimate.guess[positive], most[positive])
    return kept


def plausible(estimate: Estimate, coefficients: Array) -> bool:
    """Whether the parameters are positive and off their bounds, but for the width: a knee can be sharp."""
    held = [OMEGA, A3, SLOPE, KNEE]
    inside = all(
        np.array_equal(bounded(estimate, share * coefficients)[held], share * coefficients[held])
        for share in (0.99, 1.01)
    )
    return inside and bool(coefficients[[A1, B]].min() > 0)


def stepped(estimate: Estimate, found: Pass, solution: Solution) -> Estimate:
    """Move toward the solution, and scale the noise to the errors that were seen."""
    step, guess = solution.coefficients - estimate.coefficients, estimate.guess.copy()
    noise_step = np.clip(step[NOISE], -2, 2)
    step[NOISE] = 0
    reach = np.abs(step[:NOISE] / np.where(estimate.spreads, estimate.spreads, np.inf)[:NOISE]).max()
    coefficients = bounded(estimate, estimate.coefficients + step / max(1, reach / _LONGEST_STEP))
    squares, least = found.squares.mean(axis=0), (_LEAST_NOISE * estimate.guess[KNEE]) ** 2
    noise = coefficients[NOISE] + noise_step + np.log(squares).mean()
    coefficients[NOISE] = max(noise, np.log(least * estimate.guess[OMEGA] / 10))
    guess[NOISE] = coefficients[NOISE]
    variances = np.maximum(estimate.card_variances * squares, estimate.least_card_variances)
    return replace(estimate, coefficients=coefficients, card_variances=variances, guess=guess)


def fit_alone(estimate: Estimate, leads: Leads, most_steps: int) -> tuple[Estimate, float]:
    """Fit a circuit as if it had no links. Also return the mean square of its main lead's errors."""
    square = np.inf
    for _ in range(most_steps):
        found = observe(estimate, leads)
        square = float(np.mean(found.errors[round(LOCKING_CYCLES * leads.cycle) :, leads.main] ** 2))
        solution = solve(estimate, found)
        estimate = stepped(estimate, found, solution)
        if solution.gain < 0.01 * len(leads.readings):
            break
    return estimate, square
