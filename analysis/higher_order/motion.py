"""Phases, wrapped or not, as positions on the circle and the velocities that follow them."""

from dataclasses import dataclass

import numpy as np

from analysis.signals import Array

TURN = 2 * np.pi


@dataclass(frozen=True)
class Motion:
    """Arrays are oscillators x steps, so that a stretch of one oscillator is contiguous.

    Time is counted in samples throughout, so nothing depends on the caller's unit of time.
    """

    cos: Array
    sin: Array
    surplus: Array
    """Each step in radians, less the oscillator's mean step."""
    mean_step: Array

    @classmethod
    def of(cls, unwrapped: Array, *, midpoints: bool = False) -> "Motion":
        """Pair each step with the phases at its start, as the paper does, or half way through it."""
        steps = np.diff(unwrapped)
        at = unwrapped[:, :-1] + steps / 2 if midpoints else unwrapped[:, :-1]
        mean_step = steps.mean(axis=1)
        steps -= mean_step[:, None]
        return cls(np.cos(at), np.sin(at), steps, mean_step)

    @property
    def oscillators(self) -> int:
        return len(self.surplus)

    @property
    def steps(self) -> int:
        return int(self.surplus.shape[1])

    @property
    def cycles(self) -> float:
        """How many turns the typical oscillator makes."""
        return float(np.median(np.abs(self.mean_step))) * self.steps / TURN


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
