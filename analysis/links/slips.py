"""Whether a circuit's potentiometer keeps in step with the rest of its bank through a sweep.

The model is S_ci = g_i (1 + d_c) K_ci for the links into circuit c at step i: a level g_i that all circuits
share, and one gain error d_c that the circuit keeps throughout. A wiper that misses pulses fits no such d_c.
This resolves fewer taps than `labels`, which must allow for d_c at each step anew.
"""

from collections.abc import Sequence

import numpy as np

from analysis.links.labels import Mask, measurements
from analysis.links.results import Inference
from analysis.models.wiring import adjacency
from analysis.signals.sampling import Array

_GAIN_ERROR = 0.09
"""The most that d_c can be: two channels' gains of 2 % each, and a coupler's resistor of 5 %."""
_TAPS = 1.0
"""The X9C104's linearity."""
_SHARE = 0.03
"""How the fit's bias differs between circuits."""
_STANDARD_ERRORS = 4.0
"""A sweep has some hundred such measurements."""
_SUNK_SHARE = 0.75
"""A link under this share of its due is beyond any gain error."""
_SUSPECT_SHARE, _CLEAR_SHARE = 0.5, 0.25
"""Of a wiper that is known to slip, a step is suspect from the first share of its slack, and clear only under
the second."""


def slipping_circuits(
    results: Sequence[Inference], couplings: Array, weights: Array | None, tap_size: float
) -> dict[int, int]:
    """Return each circuit that fits no one gain, with the step after its last that is verified.

    `couplings` is the labelled K, steps x circuits. `weights` are those of the links that it drives.
    """
    strengths, variances = measurements(results)
    variances[[result.verdict != "ok" for result in results]] = np.inf
    found = adjacency({link for result in results for link in result.sure_links}, couplings.shape[1])
    shown = found & (strengths > _STANDARD_ERRORS * np.sqrt(variances)).any(axis=0)
    links = shown * (1.0 if weights is None else weights)
    variances[_bad_wires(strengths, links * couplings[:, :, None], np.isfinite(variances))] = np.inf
    precision = (links**2 / variances).sum(axis=2)
    seen = precision > 0
    seen &= seen.sum(axis=1, keepdims=True) > 1
    measured = np.ma.masked_array((links * strengths / variances).sum(axis=2), ~seen) / precision
    levels = _medians(measured / couplings)
    if np.isnan(levels).all() or not (scale := float(np.nanmedian(levels))) > 0:
        return {}
    excess = (measured - np.nan_to_num(levels, nan=scale)[:, None] * couplings) / scale
    errors = np.ma.masked_array(np.where(seen, precision, 1) ** -0.5, ~seen) / scale
    slack = _TAPS * tap_size + _SHARE * couplings + _STANDARD_ERRORS * errors
    # At zero coupling no gain explains anything, which a tiny divisor says.
    divisor = np.maximum(couplings, 1e-9 * tap_size)
    least = ((excess - slack) / divisor).filled(-np.inf).max(axis=0, initial=-_GAIN_ERROR)
    most = ((excess + slack) / divisor).filled(np.inf).min(axis=0, initial=_GAIN_ERROR)
    return {
        circuit: _onset(excess[:, circuit].filled(0), slack[:, circuit].filled(np.inf))
        for circuit in np.flatnonzero(least > most).tolist()
    }


def _medians(steps: Array) -> Array:
    """Of what is not masked at each step. NaN where all is."""
    return np.array([np.median(seen) if seen.size else np.nan for seen in map(np.ma.compressed, steps)])


def _bad_wires(strengths: Array, due: Array, measured: Mask) -> Mask:
    """Steps x N x N: where a link has sunk both ways, or alone among those into its circuit, as at a cut."""
    ratios = np.ma.masked_array(strengths, ~(measured & (due > 0))) / due
    usual = _medians(ratios)[:, None, None]
    sunk = np.ma.filled(ratios < _SUNK_SHARE * usual, False)
    alone = np.ma.filled(ratios < _SUNK_SHARE**2 * ratios.max(axis=2, keepdims=True), False)
    bad: Mask = sunk & (sunk.transpose(0, 2, 1) | alone)
    return bad


def _onset(excess: Array, slack: Array) -> int:
    """Go back from the first suspect step to one that clears the wiper of so much.

    A later step that looks right clears nothing, since pulses missed on the way up and down can cancel.
    """
    off = excess / slack
    first = int(np.argmax(abs(off) >= min(_SUSPECT_SHARE, abs(off).max())))
    clear = (slack < abs(excess).max()) & (abs(off) < _CLEAR_SHARE)
    return int(np.flatnonzero(clear[:first]).max(initial=-1)) + 1
