"""Each circuit's largest Lyapunov exponent: from its fitted equations, or else free of any model."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from analysis.dynamics.divergence import Exponent, model_free_exponent, regular_exponent
from analysis.dynamics.tangents import drivers, exponents_along
from analysis.dynamics.twin.estimation import LOCKING_CYCLES
from analysis.dynamics.twin.fit import fit_equations
from analysis.dynamics.twin.leads import source_columns
from analysis.dynamics.twin.readout import Channel, checked_channels, circuit_channels
from analysis.errors import AnalysisError
from analysis.models.circuit import CORNER, OMEGA, STATES, advance, parameter_columns
from analysis.signals.observables import main_frequencies_hz
from analysis.signals.sampling import Array, Progress, as_samples_by_channels, check_rate, no_progress, share
from analysis.signals.skew import checked_delays_s

_STEP_RAD = 0.05
_WEAK = 0.03
"""Over omega. A periodic orbit meets the diode at a few voltages only, which leaves its slope there so open
that the equations may give this, of either sign. It yields to a signal that is seen to repeat."""


def lyapunov(
    x: ArrayLike,
    rate_hz: float,
    *,
    delays_s: ArrayLike | None = None,
    channels: Sequence[Channel] | None = None,
    model_free: bool = False,
    progress: Progress = no_progress,
) -> list[Exponent | None]:
    """Return the exponent of each circuit in `x` (samples x channels), or None where it cannot be told.

    `channels` is as for `fit_twin`. A periodic circuit has 0. A coupled circuit has the largest
    exponent of all that drives it, since that is how fast a disturbance grows in its own signal.
    """
    values = as_samples_by_channels(x, min_channels=1)
    check_rate(rate_hz)
    channels = checked_channels(channels, values.shape[1])
    groups = circuit_channels(channels)
    live = [i for i, group in enumerate(groups) if np.ptp(values[:, group], axis=0).all()]
    exponents: list[Exponent | None] = [None] * len(groups)
    parts_fitting = 0 if model_free else 4
    if live and not model_free:
        kept = sorted(k for i in live for k in groups[i])
        delays = None if delays_s is None else checked_delays_s(values, rate_hz, delays_s)[kept]
        found = _from_equations(
            values[:, kept],
            rate_hz,
            delays,
            [channels[k] for k in kept],
            share(progress, 0, 5, parts_fitting),
        )
        for position, exponent in found.items():
            exponents[live[position]] = exponent
    for done, i in enumerate(live):
        progress((parts_fitting + done / len(live)) / (parts_fitting + 1))
        series, fitted = values[:, groups[i][0]], exponents[i]
        if not fitted:
            exponents[i] = model_free_exponent(series, rate_hz)
        elif _weak(fitted, series, rate_hz):
            exponents[i] = regular_exponent(series, rate_hz) or fitted
    return exponents


def _weak(exponent: Exponent, series: Array, rate_hz: float) -> bool:
    omega = 2 * np.pi * main_frequencies_hz(series[:, None], rate_hz)[0]
    return bool(2 * exponent.error_per_s < abs(exponent.per_s) < _WEAK * omega)


def _from_equations(
    x: Array, rate_hz: float, delays_s: Array | None, channels: list[Channel], progress: Progress
) -> dict[int, Exponent]:
    """Return a circuit's exponent if the equations hold for it and for all that drive it."""
    try:
        fit, readout, forecasts = fit_equations(x, rate_hz, delays_s, channels, progress, any_diode=True)
    except AnalysisError:
        return {}
    # In close synchrony the links are unknown, and the exponent depends on them.
    if len(fit.couplings.open_pairs) >= len(fit.leads) / 2:
        return {}
    coefficients = fit.coefficients
    coupled, first = fit.couplings.coupled, fit.leads[0]
    # While any pair is open, the fit keeps a strength for every pair. Only sure links may join two exponents.
    driven = drivers(fit.couplings.linked.astype(float))
    strengths = coefficients[:, source_columns(coupled, len(coefficients))] * driven
    doubtful = np.array([each.misfit is not None for each in forecasts])
    # An orbit that only grazes the diode leaves its slope open, and with it an undriven circuit's exponent.
    doubtful |= ~np.array([each.shows_diode for each in forecasts]) & ~fit.couplings.linked.any(axis=1)
    for i, j in fit.couplings.open_pairs:
        doubtful[[i, j]] |= not (driven[i, j] and driven[j, i])
    holds = np.flatnonzero(~driven[:, doubtful].any(axis=1))
    if not holds.size:
        return {}
    latest_s = max(leads.delays_s[0] for leads in fit.leads)
    paths = [
        _later(
            fit.passes[i].path,
            coefficients[i, :CORNER],
            readout.junction,
            latest_s - fit.leads[i].delays_s[0],
        )
        for i in holds
    ]
    locked = np.stack(paths, axis=2)[round(LOCKING_CYCLES * first.cycle) :]
    circuits, among = coefficients[holds, :CORNER], strengths[np.ix_(holds, holds)]
    values, errors = exponents_along(circuits, readout.junction, among, coupled, locked, first.rate_hz)
    return {
        int(i): Exponent(float(v), float(e), "equations")
        for i, v, e in zip(holds, values, errors, strict=True)
    }


def _later(path: Array, circuit: Array, junction: bool, seconds: float) -> Array:
    """Move each state of a path on by the equations. z is too sharp to be interpolated."""
    states, parameters = np.zeros((STATES, len(path))), parameter_columns(np.tile(circuit, (len(path), 1)))
    states[:3] = path[:, :3].T
    steps = math.ceil(seconds * circuit[OMEGA] / _STEP_RAD)
    for _ in range(steps):
        advance(states, parameters, seconds / steps, junction)
    return states[:3].T
