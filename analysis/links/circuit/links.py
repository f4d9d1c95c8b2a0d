"""From the circuits' regressions to link strengths, with the channels' delays that they all share.

Each neighbour has two columns, in phase and in quadrature. A real link's quadrature part is only its strength
times a phase error, from the two channels' delays and from b. That gives the delays. Whatever quadrature
they leave should be noise, so it also shows how far the errors can be trusted.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.fitting.algebra import middle, part, solve
from analysis.links.circuit.stretches import Regression
from analysis.links.circuit.traces import Traces
from analysis.signals.sampling import Array

_PHASE_SLACK = 0.03
"""In radians. Parts that differ by 10 % in b leave each link such a phase of its own."""
_LEAD_SPREAD = 0.2
"""How far the phase that b gives to all links may lie from what the diodes showed, in radians."""
_LASTING_ERROR = 0.012
"""The share of a circuit's links that can leak to other pairs, as a ghost of 1 % in a neighbour does."""
RESOLUTION = 6e-5
"""As a share of the angular frequency: no model of a real circuit holds better than this."""
_LEAST_MISFIT = 1.2
"""The pieces of a long stretch share their end samples, so variances come out too small by about this."""
_FEEDBACK = 2.0
"""A neighbour also echoes the circuit's own noise. On simulated benches that about doubles the dilution."""
_LEAK_ERROR = 2.5
"""The error allowed for strength that noise hands on, in units of its first-order size."""
_GHOST_SCORE = 4.5


class Row:
    """One circuit's regression, with all but the links' columns eliminated."""

    def __init__(self, regression: Regression, i: int, ghost_source: int) -> None:
        self.regression, self.i = regression, i
        columns, gram = regression.columns, regression.gram / regression.residual_variance
        self.others = np.delete(columns.links, i)
        side = columns.ghosts[i]
        self.wanted = np.concatenate([self.others, columns.quadratures[self.others], columns.drives])
        own = np.concatenate([columns.late_ghost, columns.recurrence, columns.offset, columns.powers])

        # A file need not keep the order of the scan, so any channel may prove to be a ghost's source.
        every = np.concatenate([columns.ghosts[self.others], own[1:], self.wanted])
        covariance = solve(part(gram, every, every), np.eye(len(every), len(self.others)))
        scores = gram[side, every] @ covariance / np.sqrt(abs(covariance.diagonal()))
        # Noise that all channels share raises all their scores, and is no ghost.
        usual = middle(abs(scores)) if len(scores) > 2 else 0
        proven = abs(scores) > _GHOST_SCORE * max(1, usual)
        self.ghost_source = int(self.others[abs(scores).argmax()]) if proven.any() else ghost_source
        self.nuisance = np.append(columns.ghosts[self.others[proven | (self.others == ghost_source)]], own)

        kept = np.append(self.wanted, side)
        self._nuisance_by = solve(part(gram, self.nuisance, self.nuisance), part(gram, self.nuisance, kept))
        reduced = part(gram, kept, kept) - part(gram, kept, self.nuisance) @ self._nuisance_by
        ridge = np.diag(1e-11 * gram.diagonal()[self.wanted])
        self.covariance = solve(reduced[:-1, :-1] + ridge, np.eye(len(self.wanted)))
        self.estimate = self.covariance @ reduced[:-1, -1]
        self.k, self.q = (slice(half * len(self.others), (half + 1) * len(self.others)) for half in (0, 1))

    def given_phases(self, phases: Array, spreads: Array) -> tuple[Array, Array, float]:
        """Return the estimate and its covariance where each link has that phase, within its spread.

        Last comes the mean square, in standard errors, by which the quadratures miss those phases.
        """
        constraint = np.zeros((len(self.others), len(self.wanted)))
        constraint[:, self.k], constraint[:, self.q] = -np.diag(phases), np.eye(len(self.others))
        shared = constraint @ self.covariance
        miss = constraint @ self.estimate
        gain = solve(shared @ constraint.T + np.diag(spreads**2), np.column_stack([shared, miss]))
        return (
            self.estimate - shared.T @ gain[:, -1],
            self.covariance - shared.T @ gain[:, :-1],
            float(miss @ gain[:, -1]) / len(miss),
        )

    def clear_strengths(self) -> Array:
        """The strengths that stand out whatever their phase, and zero for the other pairs."""
        k = self.estimate[self.k]
        return np.where(k**2 > 16 * self.covariance.diagonal()[self.k], k, 0)

    def coefficients(self, estimate: Array) -> Array:
        """Return the coefficients that go with `estimate`, of all the regression's columns but the drives."""
        every = np.zeros(self.regression.columns.count)
        every[self.wanted], every[self.nuisance] = estimate, self._nuisance_by @ np.append(-estimate, 1)
        return np.delete(every, self.regression.columns.drives)


@dataclass(frozen=True, kw_only=True)
class Links:
    """Strengths are per sample. Entry [i][j] is the influence of j on i."""

    strengths: Array
    errors: Array
    """Of whatever could make a link appear."""
    dilutions: Array
    """The share of a link that noise would hide. It is large for two circuits that are nearly in step."""
    delays: Array
    lead: float
    """How far the links' phases run ahead of what b gives, in radians."""
    coefficients: list[Array]
    """Of the columns of each circuit's regression, up to the drives."""
    drives: list[Array]
    """For each circuit, the coefficients of the further terms that were tried."""
    drive_covariances: list[Array]
    ghosts: Array
    """The share of each channel that it took over from the one that it is most mixed with."""
    misfits: Array
    """For each circuit, by what factor its errors had to be widened."""
    noise_shares: Array
    """For each circuit, the largest share that the card's noise has in what tells its neighbours apart."""


def expected_delays(traces: Traces) -> tuple[Array, Array]:
    """Return the mean and covariance of the channels' delays before the fit.

    Unstated, they likely rise evenly along the columns, by up to one sample, but they may take any order.
    """
    own = np.eye(len(traces.x))
    if traces.stated_delays is not None:
        return traces.stated_delays, (0.05 / traces.averaged) ** 2 * own
    ramp = traces.positions / (traces.positions.max() + 1) / traces.averaged
    return ramp / 2, np.outer(ramp, ramp) + (0.3 / traces.averaged) ** 2 * own


def lasting_error(pulls: Array, omega: float) -> float:
    """The error that no length of recording removes, for a circuit with links of these strengths."""
    return float(np.hypot(_LASTING_ERROR * np.linalg.norm(pulls), RESOLUTION * omega))


def solve_links(traces: Traces, rows: list[Row], delays: Array, expected_lead: float) -> Links:
    """Join regressions that were built with `delays`, and with a b that may be off by `expected_lead`."""
    count = len(rows)
    # For each row, the derivatives of its links' phases by the delays, and last by the lead.
    slopes = [
        np.column_stack([omega * (np.eye(count)[row.i] - np.eye(count)[row.others]), np.ones(count - 1)])
        for row, omega in zip(rows, traces.omegas, strict=True)
    ]
    step, uncertainty = _timing(traces, rows, slopes, delays, expected_lead)
    card_noise = np.array([row.regression.noise[0] for row in rows])
    strengths, errors, dilutions = np.zeros((3, count, count))
    misfits, noise_shares = np.zeros((2, count))
    coefficients, drives, drive_covariances = [], [], []
    for row, slope in zip(rows, slopes, strict=True):
        phases = slope @ step
        slack = np.sqrt(_PHASE_SLACK**2 + ((slope @ uncertainty) * slope).sum(axis=1))
        estimate, covariance, misfit = row.given_phases(phases, slack * abs(row.estimate[row.k]))
        coefficients.append(row.coefficients(estimate))
        k = estimate[row.k] * np.hypot(1, phases)

        # Noise in a neighbour's signal dilutes its strength, and hands some of it to channels like it.
        noise = (card_noise * row.regression.link_noise)[row.others] / row.regression.residual_variance
        of_links = covariance[row.k, row.k]
        moved = of_links * (noise * k)
        handed = _LEAK_ERROR * (moved - np.diag(moved.diagonal()))
        dilutions[row.i, row.others] = of_links.diagonal() * noise
        noise_shares[row.i] = np.linalg.eigvalsh(of_links * np.sqrt(np.outer(noise, noise)))[-1]

        misfits[row.i] = np.sqrt(max(misfit, _LEAST_MISFIT))
        variances = misfits[row.i] ** 2 * abs(of_links.diagonal()) + (handed**2).sum(axis=1)
        strengths[row.i, row.others] = k + _FEEDBACK * moved.sum(axis=1)
        errors[row.i, row.others] = np.sqrt(variances + lasting_error(k, traces.omegas[row.i]) ** 2)
        drives.append(estimate[row.q.stop :])
        drive_covariances.append(covariance[row.q.stop :, row.q.stop :])
    return Links(
        strengths=strengths,
        errors=errors,
        dilutions=dilutions,
        delays=delays + step[:-1],
        lead=float(step[-1]),
        coefficients=coefficients,
        drives=drives,
        drive_covariances=drive_covariances,
        ghosts=np.array(
            [
                own[row.regression.columns.ghosts[row.ghost_source]]
                for own, row in zip(coefficients, rows, strict=True)
            ]
        ),
        misfits=misfits,
        noise_shares=noise_shares,
    )


def _timing(
    traces: Traces, rows: list[Row], slopes: list[Array], delays: Array, expected_lead: float
) -> tuple[Array, Array]:
    """Return the change of the delays and the lead that explains the quadratures, and its covariance."""
    mean, covariance = expected_delays(traces)
    information = np.diag(np.full(len(rows) + 1, _LEAD_SPREAD**-2))
    information[:-1, :-1] = np.linalg.inv(covariance)
    evidence = information @ np.append(mean - delays, expected_lead)
    for row, slope in zip(rows, slopes, strict=True):
        k = row.clear_strengths()
        effect = k[:, None] * slope
        weighted = solve(row.covariance[row.q, row.q] + np.diag((_PHASE_SLACK * k) ** 2), effect)
        information += effect.T @ weighted
        evidence += row.estimate[row.q] @ weighted
    uncertainty: NDArray[np.float64] = solve(information, np.eye(len(information)))
    return uncertainty @ evidence, uncertainty
