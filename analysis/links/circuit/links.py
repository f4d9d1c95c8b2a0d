"""From the circuits' regressions to link strengths, with the channels' delays that they all share.

Each neighbour has two columns, in phase and in quadrature. A real link's quadrature part is only its strength
times a phase error, from the two channels' delays and from c. That gives the delays, and c. Whatever
quadrature they leave should be noise, so it also shows how far the errors can be trusted.
"""

from dataclasses import dataclass

import numpy as np

from analysis.fitting.algebra import inverse, middle, part, solve
from analysis.links.circuit import thresholds
from analysis.links.circuit.screen import Screened
from analysis.links.circuit.stretches import KINDS, Coefficients, Regression
from analysis.links.circuit.traces import Traces
from analysis.signals.sampling import Array


class Row:
    """One circuit's regression, with all but the columns of its links and further terms eliminated.

    `others` are the channels that were fitted. `screened` has the rest, if there are any.
    """

    def __init__(self, regression: Regression, i: int, ghost_source: int, screened: Screened | None) -> None:
        self.regression, self.i, self.screened = regression, i, screened
        columns, gram = regression.columns, regression.gram / regression.residual_variance
        self.is_other = is_other = regression.channels != i
        self.others = others = regression.channels[is_other]
        side, ghosts = columns.side, columns.ghosts[is_other]
        self.wanted = np.concatenate([columns.links[is_other], columns.quadratures[is_other], columns.terms])
        own = np.concatenate(
            [columns.late_ghost, columns.recurrence, columns.offset, columns.powers, columns.inputs]
        )

        # A file need not keep the order of the scan, so any channel may prove to be a ghost's source.
        every = np.concatenate([ghosts, own[1:], self.wanted])
        covariance = solve(part(gram, every, every), np.eye(len(every), len(others)))
        scores = abs(gram[side, every] @ covariance) / np.sqrt(abs(covariance.diagonal()))
        all_scores = scores if screened is None else np.append(scores, self.left_out(abs(screened.scores[2])))
        # Noise that all channels share raises all their scores, and is no ghost.
        proven = scores > thresholds.GHOST_SCORE * max(1, middle(all_scores) if len(all_scores) > 2 else 0)
        self.ghost_source = int(others[scores.argmax()]) if proven.any() else ghost_source
        self.nuisance = np.append(ghosts[proven | (others == ghost_source)], own)

        kept = np.append(self.wanted, side)
        self._nuisance_by = solve(part(gram, self.nuisance, self.nuisance), part(gram, self.nuisance, kept))
        reduced = part(gram, kept, kept) - part(gram, kept, self.nuisance) @ self._nuisance_by
        self.covariance = inverse(reduced[:-1, :-1] + np.diag(1e-11 * gram.diagonal()[self.wanted]))
        self.estimate = self.covariance @ reduced[:-1, -1]
        self.k, self.q = (slice(half * len(others), (half + 1) * len(others)) for half in (0, 1))

    def left_out(self, by_channel: Array) -> Array:
        return np.delete(by_channel, self.regression.channels)

    def given_phases(self, phases: Array, spreads: Array) -> tuple[Array, Array, float]:
        """Return the estimate and its covariance where each link has that phase, within its spread.

        Last comes the mean square, in standard errors, by which the quadratures miss those phases.
        """
        shared = self.covariance[self.q] - phases[:, None] * self.covariance[self.k]
        miss = self.estimate[self.q] - phases * self.estimate[self.k]
        variance = shared[:, self.q] - shared[:, self.k] * phases + np.diag(spreads**2)
        gain = solve(variance, np.column_stack([shared, miss]))
        screened = np.empty(0) if self.screened is None else self.left_out(self.screened.scores[1])
        return (
            self.estimate - shared.T @ gain[:, -1],
            self.covariance - shared.T @ gain[:, :-1],
            float(miss @ gain[:, -1] + screened @ screened) / (len(miss) + len(screened)),
        )

    def clear_strengths(self) -> Array:
        """The strengths that stand four errors out whatever their phase, and zero for the other pairs."""
        k = self.estimate[self.k]
        return np.where(k**2 > 16 * self.covariance.diagonal()[self.k], k, 0)

    def coefficients(self, estimate: Array) -> Array:
        """Return the coefficients of all the regression's columns that go with `estimate`."""
        every = np.zeros(self.regression.columns.count)
        every[self.wanted], every[self.nuisance] = estimate, self._nuisance_by @ np.append(-estimate, 1)
        return every


@dataclass(frozen=True, kw_only=True)
class RowFit:
    """One circuit's part of `Links`. The first five have an entry for every channel."""

    strengths: Array
    errors: Array
    dilutions: Array
    phases: Array
    """By which each link leads what the delays and the common phase give it."""
    phase_variances: Array
    misfit: float
    """By what factor its errors had to be widened."""
    noise_share: float
    """The largest share that the card's noise has in what tells its neighbours apart."""
    ghost: float
    """The share of its signal that it took over from the channel that it is most mixed with."""
    coefficients: Coefficients
    recurrence: Array
    """The changes of the recurrence's parameters."""
    inputs: Array
    """The gains of the recorded drives."""
    terms: Array
    """The coefficients of the further terms that were tried."""
    term_covariance: Array


@dataclass(frozen=True, kw_only=True)
class Links:
    """Strengths are per sample. Entry [i][j] is the influence of j on i."""

    circuits: list[RowFit]
    strengths: Array
    errors: Array
    """Of whatever could make a link appear."""
    dilutions: Array
    """The share of a link that noise would hide. It is large for two circuits that are nearly in step."""
    delays: Array
    phase: float
    """The `Equation.link_phase` that the links show."""
    phase_error: float

    @property
    def noise_share(self) -> float:
        return max(circuit.noise_share for circuit in self.circuits)

    @property
    def ghosts(self) -> Array:
        return np.array([circuit.ghost for circuit in self.circuits])


def expected_delays(traces: Traces) -> tuple[Array, Array]:
    """Return the mean and covariance of the channels' delays before the fit.

    Unstated, they likely rise evenly along the columns, by up to one sample, but they may take any order.
    """
    own, low_pass = np.eye(traces.circuits), traces.readout.low_pass
    # A third-order Butterworth filter delays by 2 / corner.
    by_filter = (thresholds.FILTER_SPREAD * 2 / low_pass.corner) ** 2 * own if low_pass else 0
    if traces.stated_delays is not None:
        return traces.stated_delays, (0.05 / traces.averaged) ** 2 * own + by_filter
    ramp = traces.positions / (traces.positions.max() + 1) / traces.averaged
    return ramp / 2, np.outer(ramp, ramp) + (0.3 / traces.averaged) ** 2 * own + by_filter


def systematic_error(strengths: Array, omega: float) -> float:
    """The error that no length of recording removes, for a circuit with links of these strengths."""
    leak = thresholds.SYSTEMATIC_ERROR * np.linalg.norm(strengths)
    return float(np.hypot(leak, thresholds.RESOLUTION * omega))


def solve_links(traces: Traces, rows: list[Row], delays: Array, phase: float, expected_phase: float) -> Links:
    """Join regressions that were built with `delays` and the link phase `phase`."""
    unit = np.eye(traces.circuits + 1)
    # For each row, the derivatives of its links' phases by the delays, and last by the common phase.
    slopes = [traces.omegas[row.i] * (unit[row.i] - unit[row.others]) + unit[-1] for row in rows]
    step, uncertainty = _timing(traces, rows, slopes, delays, expected_phase - phase)
    card_noise = np.array([row.regression.noise[0] for row in rows])
    circuits = []
    for row, slope in zip(rows, slopes, strict=True):
        spreads = np.sqrt(thresholds.LINK_PHASE_SPREAD**2 + ((slope @ uncertainty) * slope).sum(axis=1))
        circuits.append(_solve_row(row, slope @ step, spreads, card_noise, traces.omegas[row.i]))
    return Links(
        circuits=circuits,
        strengths=np.array([circuit.strengths for circuit in circuits]),
        errors=np.array([circuit.errors for circuit in circuits]),
        dilutions=np.array([circuit.dilutions for circuit in circuits]),
        delays=delays + step[:-1],
        phase=float(phase + step[-1]),
        phase_error=float(np.sqrt(uncertainty[-1, -1])),
    )


def _solve_row(row: Row, phases: Array, spreads: Array, card_noise: Array, omega: float) -> RowFit:
    regression, columns, count = row.regression, row.regression.columns, len(card_noise)
    estimate, covariance, mean_miss = row.given_phases(phases, spreads * abs(row.estimate[row.k]))
    k, of_links = estimate[row.k] * np.hypot(1, phases), covariance[row.k, row.k]
    strengths, variances, leaks = np.zeros((3, count))
    if row.screened is not None:
        strengths[:], variances[:] = row.screened.coefficients[0], row.screened.variances[0]
    variances[row.others] = abs(of_links.diagonal())

    # Noise in a neighbour's signal dilutes its strength, and hands some of it to channels like it.
    noise = np.full(count, regression.link_noise[~row.is_other][0])
    noise[regression.channels] = regression.link_noise
    noise *= card_noise / regression.residual_variance
    fitted_noise = noise[row.others]
    moved = of_links * (fitted_noise * k)
    leaks[row.others] = ((thresholds.LEAK_ERROR * (moved - np.diag(moved.diagonal()))) ** 2).sum(axis=1)
    strengths[row.others] = k + thresholds.FEEDBACK * moved.sum(axis=1)

    misfit = float(np.sqrt(max(mean_miss, thresholds.LEAST_MISFIT)))
    errors = np.sqrt(misfit**2 * variances + leaks + systematic_error(k, omega) ** 2)
    strengths[row.i] = errors[row.i] = variances[row.i] = 0
    phase_misses, phase_variances = np.zeros((2, count))
    unconstrained = np.maximum(row.estimate[row.k], errors[row.others])
    phase_misses[row.others] = row.estimate[row.q] / unconstrained - phases
    phase_variances[row.others] = row.covariance.diagonal()[row.q] / unconstrained**2 + spreads**2
    every, by_channel = row.coefficients(estimate), np.zeros((KINDS, count))
    by_channel[:, regression.channels] = every[: columns.late_ghost[0]].reshape(KINDS, -1)
    return RowFit(
        strengths=strengths,
        errors=errors,
        dilutions=variances * noise,
        phases=phase_misses,
        phase_variances=phase_variances,
        misfit=misfit,
        noise_share=np.linalg.eigvalsh(of_links * np.sqrt(np.outer(fitted_noise, fitted_noise)))[-1],
        ghost=by_channel[2, row.ghost_source],
        coefficients=Coefficients(
            by_channel, every[columns.late_ghost[0] : columns.count - len(columns.terms)]
        ),
        recurrence=every[columns.recurrence],
        inputs=every[columns.inputs],
        terms=estimate[row.q.stop :],
        term_covariance=covariance[row.q.stop :, row.q.stop :],
    )


def _timing(
    traces: Traces, rows: list[Row], slopes: list[Array], delays: Array, expected_turn: float
) -> tuple[Array, Array]:
    """Return the step in the delays and the common phase that the quadratures ask for, with covariance."""
    mean, covariance = expected_delays(traces)
    information = np.diag(np.full(len(rows) + 1, thresholds.COMMON_PHASE_SPREAD**-2))
    information[:-1, :-1] = np.linalg.inv(covariance)
    evidence = information @ np.append(mean - delays, expected_turn)
    for row, slope in zip(rows, slopes, strict=True):
        k = row.clear_strengths()
        effect = k[:, None] * slope
        weighted = solve(
            row.covariance[row.q, row.q] + np.diag((thresholds.LINK_PHASE_SPREAD * k) ** 2), effect
        )
        information += effect.T @ weighted
        evidence += row.estimate[row.q] @ weighted
    uncertainty = inverse(information)
    return uncertainty @ evidence, uncertainty
