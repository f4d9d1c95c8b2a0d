"""What every method needs checked first: channels that cannot take part, and data that can decide nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.signals.health import CircuitHealth, health
from analysis.signals.sampling import (
    Array,
    Signals,
    as_inputs,
    as_samples_by_channels,
    channel_names,
    join_trials,
)
from analysis.signals.skew import checked_delays_s

SYNCHRONY_REMEDY = "Lower the coupling until their signals differ, or sweep it up from zero."

_FEWEST_CYCLES = 20
_EXCERPT_VALUES = 400_000
_SMOOTH = 0.5
"""The correlation of successive samples above which a signal is a sampled flow, and not a map or noise."""
_PREDICTED_SAMPLES = 2000
_NOISE = 0.5
"""The predictability under which a signal is taken for noise."""
_COPY = 1e-8
"""The share of a channel's variance that must be its own. No measured signal has less."""
_STUCK = 0.01
"""A channel is stuck if it shows only noise of less than this share of its level."""
_FAINT = 0.05
_IN_STEP = 0.005
"""Channels are synchronised if their common signal leaves less than this share of their variance."""


@dataclass(frozen=True, kw_only=True)
class Screening:
    channels: int
    signals: Signals
    """The channels that take part."""
    left_out: dict[int, str]
    obstacle: str | None
    """Why no method can decide on these signals, and what to change."""
    synchronised: bool

    def spread(self, matrix: Array, fill: float = 0.0) -> Array:
        """Return a matrix over the channels that took part as one over all, with `fill` for the others."""
        whole = np.full((self.channels, self.channels), fill)
        whole[np.ix_(self.signals.positions, self.signals.positions)] = matrix
        return whole


def screen(
    x: ArrayLike | Sequence[ArrayLike],
    rate_hz: float,
    delays_s: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    *,
    pairwise: bool = False,
    inputs: ArrayLike | Sequence[ArrayLike] | None = None,
    bench: bool = False,
) -> Screening:
    """Check the input, and leave out dead, constant and duplicated channels.

    A channel that is a mixture of others is left out too, unless the method only compares them `pairwise`.
    """
    joined, joins = join_trials(x)
    values = as_samples_by_channels(joined)
    samples, channels = values.shape
    names = channel_names(names, channels)
    circuits = health(values, rate_hz, names=names).circuits
    delays = None if delays_s is None else checked_delays_s(values, rate_hz, delays_s)

    length = max(_EXCERPT_VALUES // channels, 10_000)
    rows = _standardised(values[max(0, (samples - length) // 2) :][:length])
    smoothness = np.einsum("ij,ij->i", rows[:, 1:], rows[:, :-1])
    predictability = np.array([_predictability(row) for row in rows])
    left_out = _unusable(circuits, rows, predictability, pairwise)
    kept = np.array([k for k in range(channels) if k not in left_out], np.intp)
    flows = kept.size > 0 and np.median(smoothness[kept]) > _SMOOTH
    obstacle = None
    if len(kept) < 2:
        obstacle = (
            f"Only {len(kept)} of the {channels} channels are live and distinct. "
            f"{next(iter(left_out.values()))} "
            "If the circuits are synchronised or have run to their rails, lower the coupling."
        )
    elif _still(circuits, predictability):
        obstacle = (
            "Nothing oscillates: every channel shows only noise about a fixed level. Check the power, and "
            "lower the coupling, which can hold circuits still or at their rails."
        )
    elif flows:
        obstacle = _at_rails([circuits[k] for k in kept]) or _too_few_cycles(values, kept)
    return Screening(
        channels=channels,
        signals=Signals(
            x=values[:, kept] if left_out else values,
            rate_hz=float(rate_hz),
            delays_s=None if delays is None else delays[kept],
            positions=kept,
            names=tuple(names[k] for k in kept),
            joins=joins,
            inputs=None if inputs is None else as_inputs(inputs, samples),
            bench=bench,
        ),
        left_out=left_out,
        obstacle=obstacle,
        synchronised=bool(flows) and len(kept) > 1 and _in_step(rows[kept]),
    )


def _standardised(values: Array) -> Array:
    """Return a row for each channel, with zero mean and unit length, or all zero if it is constant."""
    rows = np.ascontiguousarray(values.T - values[0, :, None])
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-300)[:, None]
    return rows


def _predictability(row: Array) -> float:
    """Return the correlation of a sample with its forecast by a cubic in the two before it.

    A map or a coarsely sampled flow can be as rough as noise, but only noise is unpredictable.
    """
    now = np.arange(2, len(row), 1 + len(row) // _PREDICTED_SAMPLES)
    samples, last, earlier = (row[now - back] * np.sqrt(len(row)) for back in range(3))
    lasts, earliers = ([np.ones(len(now)), v, v * v, v * v * v] for v in (last, earlier))
    terms = np.array([lasts[a] * earliers[b] for a in range(4) for b in range(4 - a)])
    freedom = len(now) - len(terms)
    if freedom <= 0 or not samples.var():
        return 0.0
    left = samples - np.linalg.lstsq(terms @ terms.T, terms @ samples)[0] @ terms
    return float(np.sqrt(max(1 - left @ left / freedom / samples.var(), 0)))


def _unusable(
    circuits: tuple[CircuitHealth, ...], rows: Array, predictability: Array, pairwise: bool
) -> dict[int, str]:
    rms = np.array([circuit.rms_v for circuit in circuits])
    usual_rms, usual_predictability = np.quantile([rms, predictability], 0.75, axis=1, method="higher")
    correlation = rows @ rows.T
    likeness = abs(correlation - np.diag(correlation.diagonal()))
    left_out: dict[int, str] = {}
    unexplained = correlation.copy()
    for k, circuit in enumerate(circuits):
        faults = [
            finding
            for finding in circuit.findings
            if (finding.kind in ("dead", "copy") and finding.status == "fault")
            or (finding.kind == "copy" and _differ_by_white_noise(rows[k], rows[likeness[k].argmax()]))
        ]
        # A faint channel may merely be in other units, but then it is as clean as the rest and its own.
        noise_or_ghost = predictability[k] < 0.9 * usual_predictability or likeness[k].max() > 0.995
        check = "Check its circuit's power and its lead to the card."
        if correlation[k, k] == 0:
            left_out[k] = f"{circuit.name} is constant at {circuit.mean_v:.3g}. {check}"
        elif rms[k] < _STUCK * abs(circuit.mean_v) and predictability[k] < _NOISE:
            left_out[k] = f"{circuit.name} is stuck at {circuit.mean_v:.3g}, as if at a rail. {check}"
        elif unexplained[k, k] < _COPY or likeness[k, :k].max(initial=0) > 1 - _COPY:
            source = int(likeness[k, :k].argmax())
            what = (
                "duplicates" if likeness[k, source] > 1 - _COPY else "is a mixture of other channels, chiefly"
            )
            left_out[k] = f"{circuit.name} {what} {circuits[source].name}. Check the list of channels."
        elif rms[k] < _FAINT * usual_rms and noise_or_ghost:
            left_out[k] = f"{circuit.name} is dead: {rms[k]:.2g} rms against {usual_rms:.2g}. {check}"
        elif faults and likeness[k].max() <= 1 - _COPY:
            left_out[k] = f"{circuit.name}: {faults[0]}"
        elif not pairwise:
            unexplained -= np.outer(unexplained[k], unexplained[k] / unexplained[k, k])
    return left_out


def _differ_by_white_noise(row: Array, other: Array) -> bool:
    """Two circuits in step can be as alike as a copy, but their difference is smooth."""
    left = row - (row @ other) * other
    return bool(abs(left[1:] @ left[:-1]) < 0.05 * (left @ left))


def _still(circuits: tuple[CircuitHealth, ...], predictability: Array) -> bool:
    """Whether the channels are noisy, and move far less than their levels differ."""
    moves, levels = np.array([(circuit.rms_v, circuit.mean_v) for circuit in circuits]).T
    return bool(moves.max() < 2 * _STUCK * np.ptp(levels) and np.median(predictability) < 0.85)


def _at_rails(circuits: list[CircuitHealth]) -> str | None:
    clipped = [circuit.name for circuit in circuits if any(f.kind == "clipped" for f in circuit.findings)]
    if len(clipped) < len(circuits) / 4:
        return None
    return (
        f"{len(clipped)} of {len(circuits)} channels are clipped at their rails, such as {clipped[0]}. "
        "Lower the coupling if the circuits have run away, or else widen the card's input range."
    )


def _too_few_cycles(values: Array, kept: NDArray[np.intp]) -> str | None:
    counts = []
    for k in kept[:: -(-len(kept) // 5)]:
        series = values[:, k] - values[:, k].mean()
        # Only swings well past the mean count, so noise adds none.
        above = series[abs(series) > 0.3 * series.std()] > 0
        counts.append(np.count_nonzero(np.diff(above)) // 2)
    cycles = int(np.median(counts))
    if cycles >= _FEWEST_CYCLES:
        return None
    return f"The signals hold only about {cycles} cycles, which is too few. Record some hundreds."


def _in_step(rows: Array) -> bool:
    """Whether the usual channel is all but a copy of the others' mean, give or take a small delay."""
    left = []
    total = rows.sum(axis=0)
    for row in rows[:: -(-len(rows) // 5)]:
        others = total - row
        shifted = np.array([others[:-2], others[1:-1], others[2:]])
        products = shifted @ row[1:-1]
        left.append(1 - products @ np.linalg.lstsq(shifted @ shifted.T, products)[0])
    return bool(np.median(left) < _IN_STEP)
