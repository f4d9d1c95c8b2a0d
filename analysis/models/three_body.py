"""The 2025 paper's noisy phase oscillators with pairwise and three-body couplings (its Eqs. 1 to 3)."""

import math
from dataclasses import dataclass
from typing import get_args

import numba
import numpy as np
from numpy.typing import NDArray

from analysis.errors import MAX_CHANNELS, AnalysisError
from analysis.models.couplings import Kind, Pair, Triple, candidates, kind_of
from analysis.signals.sampling import Array

_MAX_VALUES = 2**28
_MAX_COUPLINGS = 10**6


@dataclass(frozen=True, kw_only=True)
class PhaseData:
    """Simulated phases with their truth. Weights are whole coefficients, as inference reports them."""

    phases: Array
    """Unwrapped, samples x oscillators."""
    dt: float
    frequencies: Array
    pairwise: list[Pair]
    three_body: list[Triple]
    paper_units: tuple[float, float]
    """1 / (q2 N) and 1 / (q3 N^2): a weight divided by its unit is the paper's W."""

    @property
    def oscillators(self) -> int:
        return len(self.frequencies)

    @property
    def type(self) -> Kind:
        return kind_of(bool(self.pairwise), bool(self.three_body))


def simulate_phases(
    kind: Kind = "mixture",
    *,
    oscillators: int = 12,
    q2: float = 0.1,
    q3: float = 0.1,
    k2: float = 0.1,
    k3: float = 0.6,
    mixture_share: float = 0.5,
    lognormal: bool = False,
    lag_rad: float = 0.0,
    second_harmonic: float = 0.0,
    noise: float = 0.2,
    frequency_spread: float = 0.1,
    duration: float = 600.0,
    transient: float = 100.0,
    dt: float = 0.02,
    seed: int = 0,
) -> PhaseData:
    """Draw a directed random network and integrate it by Euler-Maruyama. The defaults are the paper's.

    A pair couples with probability `q2` and weight k2 / (q2 N), and a triple with `q3` and k3 / (q3 N^2).
    A mixture keeps `mixture_share` of each kind. `lognormal` multiplies weights by lognormal(0.01, 0.5).
    Each sin(a) of the paper becomes sin(a - lag_rad) + second_harmonic sin(2a).
    """
    if kind not in get_args(Kind):
        raise AnalysisError(f"There is no kind {kind!r}. Choose from {', '.join(get_args(Kind))}.")
    if not (0 < q2 <= 1 and 0 < q3 <= 1 and 0 <= mixture_share <= 1):
        raise AnalysisError("q2, q3 and mixture_share are probabilities, and q2 and q3 must be above 0.")
    if not (0 < dt <= duration and transient >= 0 and noise >= 0 and frequency_spread >= 0):
        raise AnalysisError("dt must be within 0..duration, and transient, noise and the spread 0 or more.")
    shares = {"pairwise": (1, 0), "three-body": (0, 1), "mixture": (mixture_share,) * 2, "none": (0, 0)}[kind]
    if not (
        2 <= oscillators <= MAX_CHANNELS
        and oscillators * (duration + transient) / dt <= _MAX_VALUES
        and candidates(oscillators)[1] * q3 * shares[1] <= _MAX_COUPLINGS
    ):
        raise AnalysisError(
            f"The model takes 2 to {MAX_CHANNELS} oscillators, {_MAX_VALUES:,} values in all and "
            f"{_MAX_COUPLINGS:,} couplings. Change oscillators, or lower duration or q3."
        )
    random = np.random.default_rng(seed)
    units = 1 / (q2 * oscillators), 1 / (q3 * oscillators**2)
    frequencies = random.normal(1, frequency_spread, oscillators)
    others = np.arange(oscillators - 1)
    pairs = _draw_couplings(others[:, None], oscillators, q2 * shares[0], random)
    triples = _draw_couplings(
        np.column_stack(np.triu_indices(oscillators - 1, 1)), oscillators, q3 * shares[1], random
    )
    pair_weights, triple_weights = (
        strength * (random.lognormal(0.01, 0.5, len(rows)) if lognormal else np.ones(len(rows)))
        for strength, rows in ((k2 * units[0], pairs), (k3 * units[1], triples))
    )
    dropped = round(transient / dt)
    phases = random.normal(0, noise * math.sqrt(dt), (dropped + round(duration / dt), oscillators))
    phases[0] = random.uniform(0, 2 * np.pi, oscillators)
    shape = complex(np.exp(-1j * lag_rad)), float(second_harmonic)
    _integrate(phases, float(dt), frequencies, pairs, pair_weights, triples, triple_weights, *shape)
    return PhaseData(
        phases=phases[dropped:],
        dt=dt,
        frequencies=frequencies,
        pairwise=[(*row, w) for row, w in zip(pairs.tolist(), pair_weights.tolist(), strict=True) if w],
        three_body=[(*row, w) for row, w in zip(triples.tolist(), triple_weights.tolist(), strict=True) if w],
        paper_units=units,
    )


def _draw_couplings(
    sources: NDArray[np.intp], oscillators: int, probability: float, random: np.random.Generator
) -> NDArray[np.intp]:
    """Rows of a target and its sources. `sources` numbers the oscillators other than the target."""
    possible = oscillators * len(sources)
    drawn = np.sort(random.choice(possible, random.binomial(possible, probability), replace=False))
    targets, rows = np.divmod(drawn, max(len(sources), 1))
    return np.column_stack((targets, sources[rows] + (sources[rows] >= targets[:, None])))


@numba.njit(cache=True, nogil=True)
def _integrate(
    phases: Array,
    dt: float,
    frequencies: Array,
    pairs: NDArray[np.intp],
    pair_weights: Array,
    triples: NDArray[np.intp],
    triple_weights: Array,
    lag: complex,
    second_harmonic: float,
) -> None:
    """Turn `phases`, which holds the start and then each step's noise, into the trajectory."""
    z = np.empty(len(frequencies), np.complex128)
    for t in range(1, len(phases)):
        for i in range(len(z)):
            z[i] = complex(math.cos(phases[t - 1, i]), math.sin(phases[t - 1, i]))
            phases[t, i] += phases[t - 1, i] + dt * frequencies[i]
        for k in range(len(pairs)):
            a = z[pairs[k, 1]] * z[pairs[k, 0]].conjugate()
            phases[t, pairs[k, 0]] += dt * pair_weights[k] * (a * (lag + second_harmonic * a)).imag
        for k in range(len(triples)):
            target, one, other = z[triples[k, 0]], z[triples[k, 1]], z[triples[k, 2]]
            a = one * one * (other * target).conjugate()
            b = other * other * (one * target).conjugate()
            pull = (a + b) * lag + second_harmonic * (a * a + b * b)
            phases[t, triples[k, 0]] += dt * triple_weights[k] * pull.imag
