"""Phases, wrapped or not, as positions on the circle and the velocities that follow them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Array

TURN = 2 * np.pi

# Averaging over this much relative movement weakens a three-body term by under 1 %.
_FINE_STEP_RAD = 0.08
_COARSE_STEP_RAD = 0.7
_AMPLE_STEPS, _FEWEST_STEPS = 1000, 100
_STRIDE_SAMPLES = 100_000
_JOIN_RAD, _JOIN_SPREADS = 0.5, 2.5
"""A restart moves the usual phase by about pi / 2. It is told by a jump of most phases that passes this
angle, and this multiple of the usual jump."""

Joins = NDArray[np.intp]
"""The first sample of each trial but the first."""
NO_JOINS: Joins = np.empty(0, np.intp)


@dataclass(frozen=True)
class Motion:
    """Arrays are oscillators x steps, so that a stretch of one oscillator is contiguous.

    Time is counted in samples throughout, so nothing depends on the caller's unit of time.
    """

    cos: Array
    sin: Array
    surplus: Array
    """Each step in radians, less the oscillator's mean step and its other `trends`."""
    mean_step: Array
    trends: Array
    """Orthonormal rows that span what a natural frequency may do on its own. The first is constant."""

    @classmethod
    def of(
        cls,
        unwrapped: Array,
        joins: Joins = NO_JOINS,
        *,
        stride: int = 1,
        midpoints: bool = False,
        trends: int = 1,
    ) -> "Motion":
        """Pair each step with the phases at its start, as the paper does, or half way through it.

        `stride` samples are averaged into each position. Steps across a join are left out.
        """
        positions = block_means(unwrapped, stride) if stride > 1 else unwrapped
        steps = np.diff(positions)
        at = positions[:, :-1] + steps / 2 if midpoints else positions[:, :-1]
        if len(joins):
            first = stride * np.arange(steps.shape[1])
            within = joins.searchsorted(first, "right") == joins.searchsorted(first + 2 * stride - 1, "right")
            steps, at = steps.compress(within, axis=1), at.compress(within, axis=1)
        mean_step = steps.mean(axis=1)
        steps -= mean_step[:, None]
        powers = np.vander(np.linspace(-1, 1, steps.shape[1]), trends, increasing=True)
        basis = np.linalg.qr(powers)[0].T
        steps -= steps @ basis[1:].T @ basis[1:]
        return cls(np.cos(at), np.sin(at), steps, mean_step, basis)

    @property
    def oscillators(self) -> int:
        return len(self.surplus)

    @property
    def steps(self) -> int:
        return int(self.surplus.shape[1])

    @property
    def relative_step_rad(self) -> float:
        """How far the fastest phase difference moves in a step."""
        steps = self.surplus + (self.mean_step - self.mean_step.mean())[:, None]
        return float(np.sqrt(np.mean(steps**2, axis=1)).max())

    @property
    def cycles(self) -> float:
        """How many turns the typical oscillator makes."""
        return float(np.median(np.abs(self.mean_step))) * self.steps / TURN


def block_means(unwrapped: Array, stride: int) -> Array:
    whole = unwrapped[:, : unwrapped.shape[1] // stride * stride]
    return np.asarray(whole.reshape(len(whole), -1, stride).mean(axis=2))


def phase_jumps(unwrapped: Array) -> Joins:
    """Find where transients were put end to end: most phases jump there, as the dynamics never makes them."""
    steps = np.diff(unwrapped)
    steps -= np.median(steps[:, :: 1 + steps.shape[1] // 1000], axis=1, keepdims=True)
    jumps = np.sqrt(np.einsum("it,it->t", steps, steps) / len(steps))
    return 1 + np.flatnonzero(jumps > max(_JOIN_RAD, _JOIN_SPREADS * float(np.median(jumps))))


def without_jumps(unwrapped: Array, joins: Joins) -> Array:
    """Return the phases with each oscillator's usual step in the place of every join."""
    if not len(joins):
        return unwrapped
    steps = np.diff(unwrapped, prepend=0)
    steps[:, joins] = np.median(steps, axis=1, keepdims=True)
    return steps.cumsum(axis=1)


def strides(unwrapped: Array, joins: Joins = NO_JOINS) -> list[int]:
    """How many samples to average into one: first as many as lose nothing, then ever more while any can.

    That depends on how far the phase differences move in a step. Noise of measurement makes short strides
    look worse than longer ones.
    """
    unwrapped, samples = without_jumps(unwrapped, joins), unwrapped.shape[1]
    sums = np.cumsum(unwrapped[:, :_STRIDE_SAMPLES] - unwrapped[:, :1], axis=1)
    longest = max(1, min(samples // _FEWEST_STEPS, sums.shape[1] // 10, samples // (1 + len(joins)) // 10))
    moved = {}
    for stride in np.unique(np.geomspace(1, longest, 1 + math.ceil(5 * math.log(longest))).astype(int)):
        starts = np.linspace(0, sums.shape[1] - 2 * stride - 1, 500).astype(int)
        steps = (sums[:, starts + 2 * stride] - 2 * sums[:, starts + stride] + sums[:, starts]) / stride
        moved[int(stride)] = np.sqrt(((steps - steps.mean(axis=0)) ** 2).mean(axis=1)).max()
    fine = {stride: rad for stride, rad in moved.items() if stride <= max(1, samples // _AMPLE_STEPS)}
    allowed = max(_FINE_STEP_RAD, 1.1 * min(fine.values()))
    chosen = [max(stride for stride, rad in fine.items() if rad <= allowed)]
    for stride, rad in moved.items():
        if stride >= 1.7 * chosen[-1] and rad <= _COARSE_STEP_RAD:
            chosen.append(stride)
    return chosen


def unwrap(phases: Array) -> Array:
    """Return oscillators x samples without jumps. Each step is taken within pi of the usual one."""
    unwrapped = np.array(phases.T, order="C")
    for phase in unwrapped:
        steps = np.diff(phase)
        some = steps[:: 1 + len(steps) // 1000]
        usual = np.angle(np.exp(1j * some).sum())
        usual += TURN * np.round(np.median(some - usual) / TURN)
        phase[1:] -= TURN * np.cumsum(np.round((steps - usual) / TURN))
    return unwrapped


def make_uniform(unwrapped: Array, harmonics: int = 8) -> Array:
    """Remove the speeding up and slowing down within each cycle that a waveform gives its Hilbert phase.

    This is the protophase-to-phase map of Kralemann et al., Phys. Rev. E 77, 066205. It is learnt from the
    density of each phase, so an oscillator that makes few turns is left alone.
    """
    uniform = unwrapped.copy()
    for phase in uniform:
        if abs(phase[-1] - phase[0]) < 20 * TURN:
            continue
        z = np.exp(1j * phase)
        power = np.ones_like(z)
        for order in range(1, harmonics + 1):
            power *= z
            phase += 2 / order * (power * power.mean().conjugate()).imag
    return uniform
