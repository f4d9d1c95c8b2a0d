"""The diode, learnt from what the linear part of the equation leaves over, and the readout that shows it.

For x that residual is (D - b) G(x), and G is fitted as a sum of hinges. For y, or behind a filter, the same
holds once the signal is turned back into x. The regression runs on the spectrum under a Gaussian, which is
the weak form with Gaussian test functions: noise is never differentiated.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from analysis.fitting.algebra import eliminated, solve
from analysis.links.circuit import thresholds
from analysis.links.circuit.equation import Equation
from analysis.links.circuit.links import Links
from analysis.links.circuit.readout import USUAL_B, LowPass, Readout, Spectrum, Variable
from analysis.links.circuit.traces import Traces, filtered
from analysis.signals.sampling import Array

_SAMPLES = 2048
_EDGE = 24
"""Samples at each end of a piece that undoing a filter spoils."""
_UPSAMPLING = 3
_BANDWIDTH = 1.33
"""Of the Gaussian, in units of the circuit's frequency. In time that is a width of 0.12 periods."""
_MOST_EMPHASIS = 5.0
"""The harmonics that a readout weakens are raised again by up to this. More would raise mostly noise."""
_KNOTS = np.array([0.2, 0.35, 0.47, 0.57, 0.65, 0.71, 0.76, 0.8, 0.84, 0.88, 0.92, 0.96])
"""Where the hinges bend, as shares of the way from the mean of x to its highest peaks."""

_SEARCH_CHANNELS = 5
_SEARCH_SAMPLES = 704
_SEARCH_KNOTS = np.array([0.62, 0.74, 0.83, 0.91])
_SEARCH_CORNERS = (0.9, 1.1, 1.35, 1.65, 2.1, 2.8)
"""Of the filter, over the circuits' frequency. The fit refines it. A faster filter does no harm."""
_VARIABLES: tuple[Variable, ...] = ("x", "y")


@dataclass(frozen=True, kw_only=True)
class Diode:
    knee: float
    """Above the mean of x."""
    slope: float
    """Of G above the knee, which is a1 a3 Gamma mu."""
    b: float
    explained: float
    """The share of the residual's variance that the curve explains."""
    residual: float
    """The residual's rms, as a share of that of q a3 x."""
    plausible: bool
    """Whether it is a Rössler circuit's: it explains the residual, opens near the peaks, and has such a b."""


def likely_readouts(traces: Traces) -> dict[Readout, float]:
    """Return those worth a fit, the best first, with what a diode explains of a few channels under each."""
    few = np.unique(np.linspace(0, traces.circuits - 1, _SEARCH_CHANNELS).astype(int)).tolist()
    signals = _piece(traces, _SEARCH_SAMPLES).signals

    def explained(readout: Readout, channels: list[int]) -> Array:
        forms = (_WeakForm(signals[k], readout, traces.omegas[k]) for k in channels)
        # Circuits that their links damp show little, so only the two best count.
        return np.asarray(np.sort([_explained_by_a_hinge(form) for form in forms], axis=0)[-2:].mean(axis=0))

    if (share := explained(traces.readout, few[:2])[0]) > thresholds.PLAINLY_X:
        return {traces.readout: share}
    omega = float(np.median(traces.omegas))
    low_passes = [None, *(LowPass(corner * omega) for corner in _SEARCH_CORNERS)]
    readouts = [Readout(*each) for each in product(_VARIABLES, low_passes)]
    shares = np.array([explained(readout, few) for readout in readouts])
    handicaps = np.array([[thresholds.FILTER_EVIDENCE * bool(readout.low_pass)] for readout in readouts])
    best, turned = divmod(int((shares - handicaps).argmax()), 2)
    chosen = replace(readouts[best], polarity=traces.readout.polarity * (-1 if turned else 1))
    found = {chosen: shares[best, turned], traces.readout: shares[0, 0]}
    return {readout: share for readout, share in found.items() if share > thresholds.WORTH_TRYING}


def learn_diodes(traces: Traces, equations: list[Equation], links: Links) -> list[Diode]:
    """Fit each circuit's diode, given the linear part of its equation and its links."""
    piece = _piece(traces, _SAMPLES)
    signals, inputs = (np.fft.rfft(series[:, _EDGE:-_EDGE]) for series in (piece.signals, piece.inputs))
    shifts = np.exp(np.outer(links.delays, 2j * np.pi * np.fft.rfftfreq(piece.samples - 2 * _EDGE)))
    gains = np.array([circuit.inputs for circuit in links.circuits])
    forces = (links.strengths @ (signals / shifts) + gains @ inputs) * shifts
    diodes = []
    for series, force, equation, top in zip(piece.signals, forces, equations, traces.tops, strict=True):
        form = _WeakForm(series, Readout(traces.readout.variable, equation.low_pass), equation.omega)
        diodes.append(_learn(form, force[form.band], equation, top))
    return diodes


def _piece(traces: Traces, samples: int) -> Traces:
    return traces.middle(min(samples, (traces.samples - 2 * _EDGE) // 64 * 64) + 2 * _EDGE)


class _WeakForm:
    """One channel's spectrum in the band that is fitted, and what hinges in its x would add to it."""

    def __init__(self, series: Array, readout: Readout, omega: float) -> None:
        self.omega = omega
        x = series if readout.direct else filtered(series, partial(readout.inverse, omega=omega))
        series, x = series[_EDGE:-_EDGE], x[_EDGE:-_EDGE]
        # Interpolated, so that a hinge's corner does not alias.
        self.x = _UPSAMPLING * np.fft.irfft(np.fft.rfft(x), _UPSAMPLING * len(x))
        frequencies = 2 * np.pi * np.fft.rfftfreq(len(x))
        self.band = slice(*np.searchsorted(frequencies, [0.2 * omega, 3 * _BANDWIDTH * omega]))
        self.s = s = 1j * frequencies[self.band]
        self.spectrum = np.fft.rfft(series)[self.band]
        self._response = readout.response(s, omega)
        emphasis = np.minimum(1 / abs(self._response), _MOST_EMPHASIS)
        self._weights = np.exp(-0.5 * (s.imag / (_BANDWIDTH * omega)) ** 2) * emphasis

    def hinges(self, top: float, knots: Array) -> Spectrum:
        """The spectra of max(x - knot top, 0) as the readout passes them. A negative `top` takes minima."""
        above = (self.x / (top or 1)).astype(np.float32) - knots[:, None].astype(np.float32)
        # Without a norm, NumPy would transform them in double precision.
        spectra = np.fft.rfft(np.maximum(above, 0, out=above), norm="forward")[:, self.band]
        return np.asarray(spectra * (self._response * top * len(self.x) / _UPSAMPLING))

    def products(self, *columns: Spectrum) -> Array:
        """The piece is not periodic. Its two ends add a polynomial in s, which is projected out."""
        rows = (np.vstack([np.vander(self.s, 3).T, *columns]) * self._weights).view(float)
        return eliminated(rows @ rows.T, 3)


def _explained_by_a_hinge(form: _WeakForm) -> Array:
    """What one hinge at the peaks, or at the troughs, explains of the best linear equation's residual."""
    s, levels = form.s, np.sort(form.x)
    tops = levels[round(0.99 * len(levels))], levels[round(0.01 * len(levels))]
    hinges = np.vstack([form.hinges(top, _SEARCH_KNOTS) for top in tops]) * (USUAL_B * form.omega - s)
    gram = eliminated(form.products(s ** np.arange(4)[:, None] * form.spectrum, hinges), 3)
    shares = np.maximum(gram[0, 1:], 0) ** 2 / (abs(gram[0, 0] * gram.diagonal()[1:]) + 1e-300)
    return np.asarray(shares.reshape(2, -1).max(axis=1))


def _learn(form: _WeakForm, force: Spectrum, equation: Equation, top: float) -> Diode:
    s, spectrum, omega, knots = form.s, form.spectrum, form.omega, _KNOTS * top
    first, second = equation.poles
    residual = (s + equation.a3) * ((s - equation.c) * force - (s - first) * (s - second) * spectrum)
    hinges = form.hinges(top, _KNOTS)
    gram = form.products(residual, hinges, s * hinges)
    levels, slopes = np.eye(len(gram))[1:].reshape(2, len(knots), -1)

    def fit(*mixtures: Array) -> tuple[Array, float]:
        chosen = np.vstack(mixtures)
        shares = solve(chosen @ gram @ chosen.T, chosen @ gram[0])
        return shares, float(shares @ chosen @ gram[0] / (gram[0, 0] or 1))

    # First each hinge by itself.
    pairs = np.stack([levels, slopes], axis=1)
    products = pairs @ gram[:, :1]
    single = solve(pairs @ gram @ pairs.mT, products)
    best = int((single * products).sum(axis=(1, 2)).argmax())
    by_level, slope = single[best, :, 0]
    curve, _ = fit(slope * slopes + by_level * levels)
    (by_level, by_slope), explained = fit(curve @ levels, curve @ slopes)
    b = float(-by_level / by_slope) if by_slope else 0.0
    size = float(np.sqrt(abs(gram[0, 0])) / (np.linalg.norm(spectrum) * omega**2 * equation.a3 or 1))
    return Diode(
        knee=float(knots[best]),
        slope=float(slope),
        b=b,
        explained=explained,
        residual=size,
        plausible=bool(
            explained > thresholds.LEAST_EXPLAINED
            and slope > 0
            and best > 0
            and 0 < b < thresholds.MOST_B * omega
            and size < thresholds.MOST_RESIDUAL
        ),
    )
