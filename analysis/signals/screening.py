"""What every method needs checked first: channels that cannot take part, and data that can decide nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.signals.health import CircuitHealth, health
from analysis.signals.sampling import (
    Array,
    Signals,
    as_inputs,
    as_samples_by_channels,
    channel_names,
    check_rate,
    join_trials,
)
from analysis.signals.skew import checked_delays_s

_CHECK_LEAD = " Check its circuit's power and its lead to the card."

_FEWEST_CYCLES = 20
_EXCERPT_VALUES = 400_000
_COPIED_VALUES = 2**25
"""Most work runs along one channel, so an array of up to 256 MB is laid out anew for that."""
_SMOOTH = 0.5
"""The correlation of successive samples above which a signal is a sampled flow, and not a map or noise."""
_PREDICTED_SAMPLES = 2000
_NOISE = 0.5
"""The predictability under which a signal is taken for noise."""
_OSCILLATOR = 0.9
"""The predictability from which signals count as oscillators, among which mere noise is a dead channel."""
_INTEGRAL = 0.01
"""The share of one channel's slope that another may leave unexplained, if they belong to one oscillator."""
_COPY = 1e-8
"""The share of a channel's variance that must be its own. No measured signal has less."""
_STUCK = 0.01
"""A channel is stuck if it shows only noise of less than this share of its level."""
_FAINT = 0.05
_IN_STEP = 0.005
"""Channels are synchronised if their common signal leaves less than this share of their variance."""


def synchrony_remedy(bench: bool) -> str:
    if bench:
        return "Lower the coupling until their signals differ, or sweep it up from zero."
    return "Weaken the coupling, or perturb the nodes one by one."


@dataclass(frozen=True, kw_only=True)
class Screening:
    channels: int
    signals: Signals
    """The channels that take part."""
    left_out: dict[int, str]
    obstacle: str | None
    """Why no method can decide on these signals, and what to change."""
    flows: Array | None
    """An excerpt of `signals` as standardised rows, if they are sampled flows and not maps or noise."""

    @cached_property
    def synchronised(self) -> bool:
        return self.flows is not None and _in_step(self.flows)

    @cached_property
    def same_oscillator(self) -> list[tuple[int, int]]:
        """Pairs among `signals` that look like variables of one oscillator, if many channels are in one."""
        return [] if self.flows is None else _same_oscillator(self.flows)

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
    if values.size <= _COPIED_VALUES:
        values = np.asfortranarray(values)
    samples, channels = values.shape
    names = channel_names(names, channels)
    check_rate(rate_hz)
    delays = None if delays_s is None else checked_delays_s(values, rate_hz, delays_s)

    # Constant channels go first, so that they have no say in what is usual for the others.
    varies = np.ptp(values, axis=0) > 0
    left_out = {
        k: f"{names[k]} is constant at {values[0, k]:.3g}.{_CHECK_LEAD * bench}"
        for k in np.flatnonzero(~varies).tolist()
    }
    kept, obstacle, flows = np.flatnonzero(varies), None, None
    if len(kept) > 1:
        live = values if varies.all() else values[:, kept]
        circuits = health(live, rate_hz, names=[names[k] for k in kept], thorough=False).circuits
        excerpt = _Excerpt(live, circuits, bench)
        unusable = excerpt.unusable(pairwise)
        left_out |= {int(kept[k]): why for k, why in unusable.items()}
        usable = np.delete(np.arange(len(kept)), list(unusable))
        kept = kept[usable]
    if len(kept) < 2:
        obstacle = (
            f"Only {len(kept)} of the {channels} channels are live and distinct. {left_out[min(left_out)]}"
        )
        obstacle += (
            " If the circuits are synchronised or have run to their rails, lower the coupling." * bench
        )
    elif bench and excerpt.still():
        obstacle = (
            "Nothing oscillates: every channel shows only noise about a fixed level. Check the power, and "
            "lower the coupling, which can hold circuits still or at their rails."
        )
    elif excerpt.smooth(usable):
        # A regression can judge for itself whether a few cycles, or none, are enough.
        obstacle = excerpt.clipping(usable) or (_too_few_cycles(values, kept) if bench or pairwise else None)
        flows = excerpt.rows[usable] if unusable else excerpt.rows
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
        left_out=dict(sorted(left_out.items())),
        obstacle=obstacle,
        flows=flows,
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


class _Excerpt:
    """The middle of a recording with no constant channel, and each channel's health."""

    def __init__(self, values: Array, circuits: tuple[CircuitHealth, ...], bench: bool) -> None:
        length = max(_EXCERPT_VALUES // values.shape[1], 10_000)
        self.rows = _standardised(values[max(0, (len(values) - length) // 2) :][:length])
        self._circuits, self._bench = circuits, bench
        self._predictability = np.array([_predictability(row) for row in self.rows])
        self._rms, self._levels = np.array([(circuit.rms_v, circuit.mean_v) for circuit in circuits]).T

    def unusable(self, pairwise: bool) -> dict[int, str]:
        rows, circuits, rms, predictability = self.rows, self._circuits, self._rms, self._predictability
        usual_rms, usual_predictability = np.quantile([rms, predictability], 0.75, axis=1, method="higher")
        # One smooth channel among rough ones, such as a clock or a temperature, does not make the rest dead.
        oscillators = self._bench or np.mean(predictability > _OSCILLATOR) >= 0.5
        check = _CHECK_LEAD * self._bench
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
            stuck = rms[k] < _STUCK * abs(circuit.mean_v) and predictability[k] < _NOISE
            if correlation[k, k] == 0 or (oscillators and stuck):
                left_out[k] = f"{circuit.name} is stuck at {circuit.mean_v:.3g}.{check}"
            elif unexplained[k, k] < _COPY or likeness[k, :k].max(initial=0) > 1 - _COPY:
                source = int(likeness[k, :k].argmax())
                copy = likeness[k, source] > 1 - _COPY
                what = "duplicates" if copy else "is a mixture of other channels, chiefly"
                left_out[k] = f"{circuit.name} {what} {circuits[source].name}. Check the list of channels."
            elif oscillators and rms[k] < _FAINT * usual_rms and noise_or_ghost:
                left_out[k] = f"{circuit.name} is dead: {rms[k]:.2g} rms against {usual_rms:.2g}.{check}"
            elif oscillators and faults and likeness[k].max() <= 1 - _COPY:
                left_out[k] = f"{circuit.name}: {faults[0] if self._bench else faults[0].evidence}"
            elif not pairwise:
                unexplained -= np.outer(unexplained[k], unexplained[k] / unexplained[k, k])
        return left_out

    def still(self) -> bool:
        """Whether the channels are noisy, and move far less than their levels differ."""
        return bool(
            self._rms.max() < 2 * _STUCK * np.ptp(self._levels) and np.median(self._predictability) < 0.85
        )

    def smooth(self, kept: NDArray[np.intp]) -> bool:
        return bool(np.median(np.vecdot(self.rows[:, 1:], self.rows[:, :-1])[kept]) > _SMOOTH)

    def clipping(self, kept: NDArray[np.intp]) -> str | None:
        circuits = [self._circuits[k] for k in kept]
        clipped = [circuit.name for circuit in circuits if any(f.kind == "clipped" for f in circuit.findings)]
        if len(clipped) < len(circuits) / 4:
            return None
        what = f"{len(clipped)} of {len(circuits)} channels are clipped"
        if not self._bench:
            return f"{what}, such as {clipped[0]}. Record them over a wider range."
        return (
            f"{what} at their rails, such as {clipped[0]}. "
            "Lower the coupling if the circuits have run away, or else widen the card's input range."
        )


def _differ_by_white_noise(row: Array, other: Array) -> bool:
    """Two circuits in step can be as alike as a copy, but their difference is smooth."""
    left = row - (row @ other) * other
    return bool(abs(left[1:] @ left[:-1]) < 0.05 * (left @ left))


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
    if not cycles:
        return "The signals do not swing about their means. Give the sines of phases, or record for longer."
    return f"The signals hold only about {cycles} cycles, which is too few. Record some hundreds."


def _in_step(rows: Array) -> bool:
    """Whether the usual channel is all but a copy of the others' mean, give or take a small delay."""
    # A common trend, as of phases that grow, is no synchrony.
    ramp = _standardised(np.arange(rows.shape[1], dtype=float)[:, None])
    rows, left = _standardised((rows - rows @ ramp.T * ramp).T), []
    total = rows.sum(axis=0)
    for row in rows[:: -(-len(rows) // 5)]:
        others = total - row
        shifted = np.array([others[:-2], others[1:-1], others[2:]])
        products = shifted @ row[1:-1]
        left.append(1 - products @ np.linalg.lstsq(shifted @ shifted.T, products)[0])
    return bool(np.median(left) < _IN_STEP)


def _same_oscillator(rows: Array) -> list[tuple[int, int]]:
    """Return the pairs in which one channel integrates the other and no third, as y does x in a circuit."""
    slopes = _standardised((rows[:, 2:] - rows[:, :-2]).T)
    means = _standardised((rows[:, 2:] + 4 * rows[:, 1:-1] + rows[:, :-2]).T)
    products, alike = slopes @ means.T, means @ means.T
    own = products.diagonal()[:, None]
    left = 1 - own**2 - (products - own * alike) ** 2 / np.maximum(1 - alike**2, _COPY)
    best, second = np.sort(left, axis=1)[:, :2].T
    pairs: list[tuple[int, int]] = []
    for k in np.flatnonzero((best < _INTEGRAL) & (second > 10 * best)).tolist():
        first, last = sorted((k, int(left[k].argmin())))
        if not np.isin((first, last), pairs).any():
            pairs.append((first, last))
    return pairs if len(pairs) >= len(rows) / 4 else []
