"""The twin itself: every circuit's parameters and every link's weight, with their errors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analysis.errors import AnalysisError
from analysis.models.circuit import A1, A3, KNEE, OMEGA, STRENGTH_PER_COUPLING, WIDTH, B, Circuit, Coupled
from analysis.models.wiring import Edge, Link, Wiring
from analysis.signals.sampling import Array

_MOST_DETUNING = 0.9


@dataclass(frozen=True, kw_only=True)
class Twin:
    """Entry [i][j] of a matrix is the influence of j on i. Voltages are as the card reads them."""

    names: tuple[str, ...]
    parameters: Array
    """A row for each circuit, in the order of `Circuit`."""
    covariances: Array
    """Of each circuit's parameters, circuits x 7 x 7."""
    coupled: Coupled
    weights: Array
    """A link's strength is its weight, times K, times 10,000 /s through x or 2,000 /s through y."""
    weight_errors: Array
    noise_v_per_sqrt_s: float

    @property
    def circuits(self) -> tuple[Circuit, ...]:
        return tuple(Circuit(*row) for row in self.parameters.tolist())

    @property
    def omega_per_s(self) -> float:
        """Of the median circuit."""
        return float(np.median(self.parameters[:, OMEGA]))

    @property
    def knee_v(self) -> float:
        """Of the median circuit."""
        return float(np.median(self.parameters[:, KNEE]))

    @property
    def errors(self) -> tuple[Circuit, ...]:
        """The standard error of each parameter."""
        return tuple(Circuit(*np.sqrt(np.diag(each)).tolist()) for each in self.covariances)

    @property
    def wiring(self) -> Wiring:
        return Wiring(
            edges=(Edge(j, i, float(self.weights[i, j])) for i, j in np.argwhere(self.weights).tolist())
        )

    @property
    def strength_per_coupling(self) -> float:
        return STRENGTH_PER_COUPLING[self.coupled]

    def strengths_per_s(self, coupling: float) -> Array:
        return self.weights * coupling * self.strength_per_coupling

    def with_links(self, weights: Mapping[Link, float | None]) -> Self:
        """Return the twin with each pair linked both ways: 0 cuts, and None is the median link's weight."""
        changed, errors, linked = self.weights.copy(), self.weight_errors.copy(), self.weights != 0
        for (i, j), weight in weights.items():
            self._check(i, j)
            if weight is not None and not 0 <= weight < np.inf:
                raise AnalysisError(f"A link's weight must be 0 or more, not {weight:g}.")
            typical = np.median(self.weights[linked]) if linked.any() else 1.0
            changed[[i, j], [j, i]] = typical if weight is None else weight
            # A new link will be off by as much as those that are there.
            errors[[i, j], [j, i]] = self.weights[linked].std() if weight is None and linked.any() else 0
        return replace(self, weights=changed, weight_errors=errors)

    def detuned(self, shares: Mapping[int, float]) -> Self:
        """Return the twin with each of these circuits faster by its share, as by three smaller capacitors."""
        factors = np.ones(self.parameters.shape)
        for i, share in shares.items():
            self._check(i)
            if not abs(share) <= _MOST_DETUNING:
                raise AnalysisError(
                    f"A circuit can be detuned by up to {_MOST_DETUNING:.0%}, not {share:.0%}."
                )
            factors[i, [A1, OMEGA, B, A3]] += share
        return self._times(factors)

    def amplified(self, gain: float) -> Self:
        """Return the twin with every voltage `gain` times as large."""
        factors = np.ones(self.parameters.shape)
        factors[:, [KNEE, WIDTH]] = gain
        return replace(self._times(factors), noise_v_per_sqrt_s=gain * self.noise_v_per_sqrt_s)

    def drawn(self, random: np.random.Generator) -> Self:
        """Return a twin that the recording allows as well: each number moved at random by its error."""
        circuits = self.parameters.copy()
        for circuit, covariance in zip(circuits, self.covariances, strict=True):
            values, vectors = np.linalg.eigh(covariance / np.outer(circuit, circuit))
            circuit *= np.exp(
                vectors @ (np.sqrt(np.maximum(values, 0)) * random.standard_normal(len(values)))
            )
        weights = np.maximum(random.normal(self.weights, self.weight_errors), 0)
        return replace(self, parameters=circuits, weights=weights)

    def _times(self, factors: Array) -> Self:
        covariances = self.covariances * factors[:, :, None] * factors[:, None]
        return replace(self, parameters=self.parameters * factors, covariances=covariances)

    def _check(self, *circuits: int) -> None:
        if len(set(circuits)) < len(circuits) or not set(circuits) <= set(range(len(self.names))):
            raise AnalysisError(
                f"{list(circuits)} must be different circuits, numbered from 0 to {len(self.names) - 1}."
            )
