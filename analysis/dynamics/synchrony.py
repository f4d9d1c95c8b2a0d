"""How far the oscillators move as one, and whether that depends on the way the coupling was reached."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.errors import AnalysisError
from analysis.links.scoring import pair_values
from analysis.signals.observables import hilbert_phases
from analysis.signals.sampling import Array, as_samples_by_channels
from analysis.signals.skew import remove_skew


@dataclass(frozen=True, kw_only=True)
class Synchrony:
    """Constant channels have no phase: they are zero in the arrays, and take no part in the means."""

    order_parameter: float
    """The time average of |mean of exp(i phase)|: about 0.9 / sqrt(channels) when uncoupled, at most 1."""
    error_v: float
    """The synchronisation error: |x_i - x_j| averaged over time and pairs, each channel less its mean."""
    phase_locking: Array
    """For each pair, |time average of exp(i (phase_i - phase_j))|."""
    mean_phase_locking: float
    frequencies_hz: Array
    """The mean speed of each channel's phase."""


@dataclass(frozen=True, kw_only=True)
class Hysteresis:
    """A quantity at the couplings that a sweep reached both from below and from above."""

    couplings: Array
    up: Array
    down: Array
    area: float
    """The integral of `down - up` over the coupling. Of the order parameter: positive if synchrony lasts."""
    widest_gap: float
    """The value of `down - up` that is farthest from zero."""
    widest_at: float


def order_in_time(phases: Array) -> Array:
    """Return Kuramoto's order parameter at each sample."""
    return np.asarray(np.hypot(np.cos(phases).mean(axis=1), np.sin(phases).mean(axis=1)))


def order_parameter(phases: Array) -> float:
    """Return Kuramoto's order parameter, averaged over time."""
    return float(order_in_time(phases).mean())


def synchrony(x: ArrayLike, rate_hz: float, delays_s: ArrayLike | None = None) -> Synchrony:
    """Measure the synchrony of signals (samples x channels), with skew removed where it is given."""
    values = as_samples_by_channels(x)
    live = np.ptp(values, axis=0) > 0
    count = int(live.sum())
    if count < 2:
        raise AnalysisError(f"Synchrony needs two channels that vary, but there are {count}.")
    aligned = remove_skew(values, rate_hz, delays_s)[:, live]
    phases = hilbert_phases(aligned, rate_hz)
    rotors = np.exp(1j * phases)
    locking = np.minimum(np.abs(rotors.conj().T @ rotors) / len(rotors), 1.0)
    phase_locking = np.zeros((len(live), len(live)))
    phase_locking[np.ix_(live, live)] = locking
    frequencies_hz = np.zeros(len(live))
    frequencies_hz[live] = (phases[-1] - phases[0]) * rate_hz / (2 * np.pi * (len(phases) - 1))
    # The k-th smallest of n values is the larger in k pairs and the smaller in n - 1 - k.
    ranked = np.sort(aligned - aligned.mean(axis=0), axis=1).mean(axis=0)
    return Synchrony(
        order_parameter=float(np.abs(rotors.mean(axis=1)).mean()),
        error_v=float(ranked @ (2 * np.arange(count) - count + 1)) / (count * (count - 1) / 2),
        phase_locking=phase_locking,
        mean_phase_locking=float(pair_values(locking).mean()),
        frequencies_hz=frequencies_hz,
    )


def legs(settings: Array) -> dict[str, NDArray[np.bool_]]:
    """Mark the steps of the legs "up" and "down", given each step's setting. Empty unless there are both."""
    visit = np.cumsum(np.diff(settings, prepend=np.nan) != 0) - 1
    moves = np.diff(settings[np.cumsum(np.bincount(visit)) - 1])
    # A shuffled sweep turns at two moves in three, and has no legs.
    if len(moves) < 2 or np.count_nonzero(moves[1:] * moves[:-1] < 0) > max(2, len(moves) / 3):
        return {}
    marked = {}
    for name, moved in (("up", moves > 0), ("down", moves < 0)):
        # A single move, such as the jump back before a repeated sweep, does not make a leg.
        sustained = moved & (np.append(moved[1:], False) | np.insert(moved[:-1], 0, False))
        marked[name] = (np.append(sustained, False) | np.insert(sustained, 0, False))[visit]
    return marked if all(leg.any() for leg in marked.values()) else {}


def hysteresis(couplings: ArrayLike, values: ArrayLike) -> Hysteresis | None:
    """Compare the rising and falling legs of a sweep, given each step's coupling and value in time order.

    Repeats are averaged, and a turning point belongs to both legs. Where the legs took different couplings,
    each is interpolated. None if they do not overlap, as in a sweep that only rises.
    """
    coupling, value = np.asarray(couplings, float), np.asarray(values, float)
    if coupling.ndim != 1 or coupling.shape != value.shape or not np.isfinite([coupling, value]).all():
        raise AnalysisError("Hysteresis needs one finite coupling and one finite value for each step.")
    means = []
    for on_leg in legs(coupling).values():
        levels, level = np.unique(coupling[on_leg], return_inverse=True)
        means.append((levels, np.bincount(level, value[on_leg]) / np.bincount(level)))
    if not means:
        return None
    (rising, _), (falling, _) = means
    shared = np.union1d(rising, falling)
    shared = shared[(shared >= max(rising[0], falling[0])) & (shared <= min(rising[-1], falling[-1]))]
    if len(shared) < 2:
        return None
    up, down = (np.interp(shared, *leg) for leg in means)
    widest = int(np.abs(down - up).argmax())
    return Hysteresis(
        couplings=shared,
        up=up,
        down=down,
        area=float(np.trapezoid(down - up, shared)),
        widest_gap=float(down[widest] - up[widest]),
        widest_at=float(shared[widest]),
    )
