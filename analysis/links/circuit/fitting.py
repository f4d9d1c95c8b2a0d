"""One Gauss-Newton step for all circuits, and repeating it until the fit settles."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from analysis.fitting.threads import circuit_map
from analysis.links.circuit.equation import Equation, first_guess
from analysis.links.circuit.links import Links, Row, expected_delays, solve_links
from analysis.links.circuit.stretches import regress
from analysis.links.circuit.traces import Traces
from analysis.signals.sampling import Array, Progress

Drives = Callable[[int], Array]
"""Gives further terms to try in one circuit's dx/dt, a row each, on the sample clock."""

_MOST_PASSES = 4
_LEAST_NOISE = 4e-4
"""As a share of the amplitude. Without noise, the fit would take its own rounding for evidence."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """The point about which a pass makes the problem linear."""

    equations: list[Equation]
    delays: Array
    coefficients: list[Array] | None
    """Of each circuit's columns in the pass before, if there was one."""
    expected_b: float
    """From the diodes. The b of the equations also follows the links' phases."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    about: Estimate
    rows: list[Row]
    links: Links
    improved: Estimate
    settled: bool


def first_estimate(traces: Traces) -> Estimate:
    """Return a start that knows nothing of the circuits but their frequencies and amplitudes."""
    delays = expected_delays(traces)[0]
    scan = np.argsort(delays, kind="stable")
    scanned_before = np.roll(scan, 1)[np.argsort(scan)]
    equations = [first_guess(*each) for each in zip(traces.omegas, traces.tops, scanned_before, strict=True)]
    return Estimate(equations=equations, delays=delays, coefficients=None, expected_b=0.0)


def settle(traces: Traces, estimate: Estimate, progress: Progress) -> Fit:
    """Take steps until they are small. Most fits take one, so `progress` follows the first."""
    fit = step(traces, estimate, progress)
    for _ in range(_MOST_PASSES - 1):
        if fit.settled:
            break
        fit = step(traces, fit.improved, lambda _: progress(1.0))
    return fit


def step(traces: Traces, about: Estimate, progress: Progress, drives: Drives | None = None) -> Fit:
    return join(traces, about, fit_rows(traces, about, range(len(traces.x)), progress, drives))


def fit_rows(
    traces: Traces, about: Estimate, circuits: Iterable[int], progress: Progress, drives: Drives | None
) -> list[Row]:
    def fit_row(i: int) -> Row:
        equation, known = about.equations[i], about.coefficients[i] if about.coefficients else None
        regression = regress(traces, i, equation, about.delays, known, drives(i) if drives else None)
        return Row(regression, i, equation.ghost_source)

    rows: list[Row] = []
    with circuit_map(len(traces.x)) as each:
        for row in each(fit_row, circuits):
            progress(row.i / len(traces.x))
            rows.append(row)
    return rows


def join(traces: Traces, about: Estimate, rows: list[Row]) -> Fit:
    """Solve all circuits' rows together."""
    omega = float(np.median(traces.omegas))
    lead = np.arctan(about.equations[0].b / omega)
    links = solve_links(traces, rows, about.delays, np.arctan(about.expected_b / omega) - lead)
    b = float(omega * np.tan(np.clip(lead + links.lead, -1, 1)))

    equations, changes = [], []
    for equation, row, coefficients, top in zip(
        about.equations, rows, links.coefficients, traces.tops, strict=True
    ):
        r1, r2, decay = coefficients[row.regression.columns.recurrence]
        least_noise = (_LEAST_NOISE * top) ** 2 * np.array([1, omega, 0, 0])
        equations.append(
            replace(
                equation,
                resonance=np.clip(equation.resonance + np.array([0, r1, r2]), [1, -3, 0.05], [1, 3, 3]),
                decay=float(np.clip(equation.decay + decay, 0, 0.95)),
                b=b,
                noise=np.maximum(row.regression.noise, least_noise),
                ghost_source=row.ghost_source,
            )
        )
        # Where z has died away before a stretch begins, the decay is both unknown and of no consequence.
        by_decay = row.regression.columns.recurrence[-1]
        effect = decay * np.sqrt(row.regression.gram[by_decay, by_decay] / max(row.regression.rows, 1))
        changes.append([r2 / omega / 0.1, effect / 0.3, np.log(row.regression.residual_variance) / 0.7])
    turn = abs(links.lead) + omega * np.ptp(links.delays - about.delays)
    small = np.quantile(np.abs(changes), 0.8, axis=0).max() < 1 and turn < 0.25
    return Fit(
        about=about,
        rows=rows,
        links=links,
        improved=replace(about, equations=equations, delays=links.delays, coefficients=links.coefficients),
        settled=bool(small) and about.coefficients is not None,
    )
