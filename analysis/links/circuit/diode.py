"""The diode's curve and b, learnt from what the linear part of the equation leaves over.

That leftover is (D - b) G(x), and G is fitted as a sum of hinges. The regression runs on the spectrum under a
Gaussian, which is the weak form with Gaussian test functions: noise is never differentiated.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.fitting.algebra import solve
from analysis.links.circuit.equation import Equation
from analysis.links.circuit.traces import Traces
from analysis.signals.sampling import Array

_SAMPLES = 2048
_UPSAMPLING = 3
_BANDWIDTH = 1.33
"""Of the Gaussian, in units of the circuit's frequency. In time that is a width of 0.12 periods."""
_KNOTS = np.array([0.2, 0.35, 0.47, 0.57, 0.65, 0.71, 0.76, 0.8, 0.84, 0.88, 0.92, 0.96])
"""Where the hinges bend, as shares of the way from the signal's mean to its highest peaks."""


@dataclass(frozen=True, kw_only=True)
class Diode:
    knee: float
    """Above the signal's mean."""
    slope: float
    """Of G above the knee, which is a1 a3 Gamma mu."""
    b: float
    explained: float
    """The share of the leftover's variance that the curve explains."""
    size: float
    """The leftover's rms, as a share of that of q a3 x."""
    plausible: bool
    """Whether it is a Rössler circuit's: it explains the leftover, opens near the peaks, and has such a b."""


def learn_diodes(traces: Traces, equations: list[Equation], strengths: Array, delays: Array) -> list[Diode]:
    """Fit each circuit's diode, given the linear part of its equation and its links."""
    part = traces.middle(min(_SAMPLES, traces.x.shape[1] // 64 * 64))
    s = 2j * np.pi * np.fft.rfftfreq(part.x.shape[1])
    spectra = np.fft.rfft(part.x)
    shifts = np.exp(np.outer(delays, s))
    couplings = strengths @ (spectra / shifts) * shifts
    return [_learn(s, *circuit) for circuit in zip(spectra, couplings, equations, traces.tops, strict=True)]


def _learn(
    s: NDArray[np.complex128],
    spectrum: NDArray[np.complex128],
    coupling: NDArray[np.complex128],
    equation: Equation,
    top: float,
) -> Diode:
    fine = _UPSAMPLING * np.fft.irfft(spectrum, _UPSAMPLING * 2 * (len(s) - 1))
    knots = _KNOTS * top
    band = np.flatnonzero((s.imag > 0.2 * equation.omega) & (s.imag < 3 * _BANDWIDTH * equation.omega))
    above = np.subtract(fine / top, _KNOTS[:, None], dtype=np.float32)
    hinges = np.fft.rfft(np.maximum(above, 0, out=above))[:, band].astype(complex) * (top / _UPSAMPLING)
    s, spectrum, coupling = s[band], spectrum[band], coupling[band]
    first, second = equation.poles
    leftover = (s + equation.a3) * ((s - equation.b) * coupling - (s - first) * (s - second) * spectrum)
    # The stretch is not periodic. Its two ends add a polynomial in s, which is projected out.
    columns = np.vstack([s ** np.arange(3)[:, None], leftover, hinges, s * hinges], dtype=complex)
    columns = np.ascontiguousarray(columns * np.exp(-0.5 * (s.imag / (_BANDWIDTH * equation.omega)) ** 2))
    gram = columns.view(float) @ columns.view(float).T
    gram = gram[3:, 3:] - gram[3:, :3] @ solve(gram[:3, :3], gram[:3, 3:])
    levels, slopes = np.eye(len(gram))[1:].reshape(2, len(knots), -1)

    def fit(*mixtures: Array) -> tuple[Array, float]:
        chosen = np.vstack(mixtures)
        weights = solve(chosen @ gram @ chosen.T, chosen @ gram[0])
        return weights, float(weights @ chosen @ gram[0] / (gram[0, 0] or 1))

    # First each hinge by itself.
    pairs = np.stack([levels, slopes], axis=1)
    products = pairs @ gram[:, :1]
    single = solve(pairs @ gram @ pairs.mT, products)
    best = int((single * products).sum(axis=(1, 2)).argmax())
    by_level, slope = single[best, :, 0]
    curve, _ = fit(slope * slopes + by_level * levels)
    (by_level, by_slope), explained = fit(curve @ levels, curve @ slopes)
    b = float(-by_level / by_slope) if by_slope else 0.0
    size = float(np.sqrt(abs(gram[0, 0])) / (np.linalg.norm(spectrum) * equation.omega**2 * equation.a3 or 1))
    return Diode(
        knee=float(knots[best]),
        slope=float(slope),
        b=b,
        explained=explained,
        size=size,
        plausible=bool(
            explained > 0.55 and slope > 0 and best > 0 and 0 < b < 0.7 * equation.omega and size < 0.7
        ),
    )
