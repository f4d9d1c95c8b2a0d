"""The score of every pair that a circuit's regression left out, so that a wide bench fits few exactly.

With g the products of the residual and the columns left out, and H the products of the columns, adding them
all would give them the coefficients H^-1 g, with covariance H^-1. This is Rao's score test. g is exact and
cheap. H is costly, but nearly the same for every circuit, so it is worked out once, and scaled to each
circuit by the columns that were fitted. As true links are fitted exactly, its error multiplies only noise.
"""

from dataclasses import dataclass

import numpy as np

from analysis.fitting.algebra import inverse, middle, part
from analysis.links.circuit.equation import Equation
from analysis.links.circuit.stretches import KINDS, Regression, channel_products
from analysis.links.circuit.traces import Traces
from analysis.signals.sampling import Array, Progress


@dataclass(frozen=True)
class Screened:
    """Kinds of column x all channels. Only the entries of channels that were left out have a meaning."""

    coefficients: Array
    variances: Array

    @property
    def scores(self) -> Array:
        return self.coefficients / np.sqrt(self.variances)


class Screen:
    def __init__(self, traces: Traces, equations: list[Equation], progress: Progress) -> None:
        usual = equations[int(np.argsort(traces.omegas)[traces.circuits // 2])]
        # In synchrony all diodes open together, and hide the spikes that would best tell the circuits apart.
        levels = np.array([equation.linear_below for equation in equations])
        mostly_shut = (traces.highest < levels[:, None]).mean(axis=0) > 0.5
        self._products = channel_products(traces, usual, mostly_shut, progress)
        # As in the exact fit, a link is judged with the quadratures and ghosts held at zero.
        self._covariance = np.zeros_like(self._products)
        for end in traces.circuits * np.arange(1, KINDS + 1):
            kind = slice(end - traces.circuits, end)
            self._covariance[kind, :end] = inverse(self._products[:end, :end])[kind]

    def __call__(self, traces: Traces, regressions: dict[int, Regression], adjoints: Array) -> list[Screened]:
        """Score several circuits at once, because the time goes into reading all channels.

        `adjoints` are those that `regress` gave for them.
        """
        sources, signals = traces.single_precision
        link, quadrature, ghost = adjoints.swapaxes(0, 1).astype(np.float32, order="C")
        gradients = np.stack([link @ sources.T, quadrature @ sources.T, ghost @ signals.T], axis=1)
        for gradient, regression in zip(gradients, regressions.values(), strict=True):
            gradient[:, regression.channels] = 0
        roots = np.sqrt(
            [[[self._scale(*each, kind)] for kind in range(KINDS)] for each in regressions.items()]
        )
        steps = ((roots * gradients).reshape(len(roots), -1) @ self._covariance.T).reshape(gradients.shape)
        variances = abs(self._covariance.diagonal()).reshape(KINDS, -1)
        return [
            Screened(root * step, root**2 * regression.residual_variance * variances)
            for root, step, regression in zip(roots, steps, regressions.values(), strict=True)
        ]

    def _scale(self, i: int, regression: Regression, kind: int) -> float:
        """The variance of the fitted columns of one kind, over what the shared products give them."""
        columns, others, circuits = regression.columns, regression.channels != i, len(self._products) // KINDS
        fitted = (columns.links, columns.quadratures, columns.ghosts)[kind][others]
        exact = np.concatenate([fitted, columns.recurrence, columns.offset, columns.powers])
        # The circuit's own link and quadrature stand for its recurrence.
        shared = np.append(regression.channels[others] + kind * circuits, [i, i + circuits])
        variances = inverse(part(regression.gram, exact, exact)).diagonal()[: len(fitted)]
        return middle(
            abs(variances / inverse(part(self._products, shared, shared)).diagonal()[: len(fitted)])
        )
