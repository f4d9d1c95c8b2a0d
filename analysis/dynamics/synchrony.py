"""How far the oscillators move as one, and whether that depends on the way the coupling was reached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.errors import AnalysisError
from analysis.links.scoring import pair_values
from analysis.signals.observables import hilbert_phases
from analysis.signals.sampling import Array, as_samples_by_channels, channel_names
from analysis.signals.screening import screen
from analysis.signals.skew import remove_skew

_MOST_DIFFERENCES = 100_000_000
"""For the pairs' own errors. Beyond it, as with a hundred channels, only every so many samples are used."""
_ROUGH, _SMOOTH = 0.2, 0.5
"""Correlations of successive samples: below the first lies noise, and above the second a sampled flow."""
_GHOST = 0.01
"""A drive under this share of the signals is off: its lead then shows a ghost of its neighbour."""
_JUDGED_SAMPLES = 5000
_SUMMED_AT_ONCE = 2048
_COPY = 0.99
"""The correlation with another channel above which one that screening rejects is a copy, and not dead."""


@dataclass(frozen=True, kw_only=True)
class GroupSynchrony:
    """The measures of `Synchrony` within one set of channels. NaN if fewer than two of them take part."""

    order_parameter: float
    error_v: float
    mean_phase_locking: float


@dataclass(frozen=True, kw_only=True)
class Synchrony:
    """Channels that are left out are zero in the arrays, and take no part in the means."""

    order_parameter: float
    """The time average of |mean of exp(i phase)|: about 0.9 / sqrt(channels) when uncoupled, at most 1."""
    error_v: float
    """The synchronisation error: |x_i - x_j| averaged over time and pairs, each channel less its mean."""
    errors_v: Array
    """The same for each pair."""
    phase_locking: Array
    """For each pair, |time average of exp(i (phase_i - phase_j))|."""
    mean_phase_locking: float
    frequencies_hz: Array
    """The mean speed of each channel's phase."""
    drive_locking: Array
    """Drives x channels: the phase-locking value of each channel with each drive."""
    groups: dict[str, GroupSynchrony]
    left_out: dict[int, str]
    """Channels that are dead, copied or only noise, each with the reason."""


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


def synchrony(
    x: ArrayLike,
    rate_hz: float,
    delays_s: ArrayLike | None = None,
    *,
    names: Sequence[str] | None = None,
    drives: int = 0,
    groups: Mapping[str, Sequence[int]] | None = None,
    bench: bool = False,
) -> Synchrony:
    """Measure the synchrony of signals (samples x channels), with skew removed where it is given.

    The last `drives` channels are recorded drives, with which even one circuit can lock.
    `groups` names sets of channels to measure apart.
    """
    values = np.asfortranarray(as_samples_by_channels(x))
    channels = values.shape[1] - drives
    left_out = (
        _without_phase(values[:, :channels], rate_hz, channel_names(names, channels), bench)
        if channels > 1
        else {}
    )
    live = [k for k in range(channels) if k not in left_out]
    if (count := len(live)) < (1 if drives else 2):
        why = next(iter(left_out.values()), "")
        raise AnalysisError(
            f"Synchrony needs two channels that oscillate, but there are {count}. {why}".strip()
        )
    aligned = remove_skew(values, rate_hz, delays_s)[:, [*live, *range(channels, channels + drives)]]
    phases = hilbert_phases(aligned, rate_hz)
    rotors = _rotors(phases)
    if drives:
        rms = aligned.std(axis=0)
        rotors[count:][rms[count:] <= _GHOST * np.median(rms[:count])] = 0
    locking = np.minimum(np.abs(_products(rotors)) / len(phases), 1.0)
    centred = aligned[:, :count] - aligned[:, :count].mean(axis=0)

    def within(members: Sequence[int]) -> GroupSynchrony:
        if (size := len(own := [k for k, channel in enumerate(live) if channel in members])) < 2:
            return GroupSynchrony(order_parameter=np.nan, error_v=np.nan, mean_phase_locking=np.nan)
        # The k-th smallest of n values is the larger in k pairs and the smaller in n - 1 - k.
        ranked = np.sort(centred[:, own], axis=1).mean(axis=0)
        return GroupSynchrony(
            order_parameter=float(np.abs(rotors[own].mean(axis=0)).mean(dtype=float)),
            error_v=float(ranked @ (2 * np.arange(size) - size + 1)) / (size * (size - 1) / 2),
            mean_phase_locking=float(pair_values(locking[np.ix_(own, own)]).mean()),
        )

    spread = np.eye(channels)[live]
    turns = (phases[-1, :count] - phases[0, :count]) / (2 * np.pi)
    return Synchrony(
        **vars(within(live)),
        errors_v=spread.T @ _pair_errors(centred) @ spread,
        phase_locking=spread.T @ locking[:count, :count] @ spread,
        frequencies_hz=turns * rate_hz / (len(phases) - 1) @ spread,
        drive_locking=locking[count:, :count] @ spread,
        groups={name: within(members) for name, members in (groups or {}).items()},
        left_out=left_out,
    )


def _rotors(phases: Array) -> NDArray[np.complex64]:
    """exp(i phase), with a row for each channel. In single precision it is ten times as fast, to 1e-7."""
    rotors = np.empty(phases.T.shape, np.complex64)
    for row, phase in zip(rotors, phases.T, strict=True):
        wrapped = (phase - 2 * np.pi * np.rint(phase / (2 * np.pi))).astype(np.float32)
        row.real, row.imag = np.cos(wrapped), np.sin(wrapped)
    return rotors


def _products(rotors: NDArray[np.complex64]) -> NDArray[np.complex128]:
    """Summed in short pieces, so that single precision loses nothing over a long recording."""
    sums = np.zeros((len(rotors),) * 2, complex)
    for piece in np.array_split(rotors, 1 + rotors.shape[1] // _SUMMED_AT_ONCE, axis=1):
        sums += piece.conj() @ piece.T
    return sums


def _without_phase(x: Array, rate_hz: float, names: Sequence[str], bench: bool) -> dict[int, str]:
    """The channels that every study leaves out, and noise among oscillators however loud it is."""
    left_out = screen(x, rate_hz, names=names, pairwise=True, bench=bench).left_out
    rows = np.array(x[:_JUDGED_SAMPLES].T, order="C")
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    kept = [k for k in range(len(rows)) if k not in left_out]
    copies = [k for k in left_out if np.abs(rows[kept] @ rows[k]).max(initial=0) > _COPY]
    # A lead in the wrong place copies one channel. Where many are copies, the circuits are synchronised.
    if len(copies) > len(rows) / 4:
        left_out = {k: why for k, why in left_out.items() if k not in copies}
    smoothness = np.einsum("ij,ij->i", rows[:, 1:], rows[:, :-1])
    if np.sum(smoothness > _SMOOTH) > 1:
        noise = np.flatnonzero(np.abs(smoothness) < _ROUGH).tolist()
        left_out = {
            k: f"{names[k]} holds only noise, and has no phase." for k in noise if _is_white(rows[k])
        } | left_out
    return left_out


def _is_white(row: Array) -> bool:
    """An oscillation of four samples a cycle has no correlation at one lag either, but it has at two."""
    return bool(abs(row[2:] @ row[:-2]) < _ROUGH and row.any())


def _pair_errors(centred: Array) -> Array:
    samples, count = centred.shape
    rows = np.ascontiguousarray(centred[:: 1 + samples * count**2 // (2 * _MOST_DIFFERENCES)].T, np.float32)
    errors = np.zeros((count, count))
    for i in range(count - 1):
        errors[i, i + 1 :] = np.abs(rows[i + 1 :] - rows[i]).mean(axis=1)
    return errors + errors.T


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
