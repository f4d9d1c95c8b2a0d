"""Whether a circuit's potentiometer keeps in step with the rest of its bank through a sweep.

The model is S_ci = g_i (1 + d_c) K_ci for the links into circuit c at step i: a level g_i that all circuits
share, and one gain error d_c that the circuit keeps throughout. A wiper that misses pulses fits no such d_c.
This resolves fewer taps than `labels`, which must allow for d_c at each step anew.
"""

from collections.abc import Sequence

import numpy as np

from analysis.links.labels import measurements
from analysis.links.results import Inference
from analysis.models.wiring import adjacency
from analysis.signals.sampling import Array

_GAIN_ERROR = 0.12
"""The most that d_c can be: the channels' gains, and the couplers' resistors."""
_TAPS = 1.0
"""The X9C104's linearity."""
_SHARE = 0.03
"""How the fit's bias differs between circuits."""
_STANDARD_ERRORS = 4.0
"""A sweep has some hundred such measurements."""


def slipping_circuits(
    results: Sequence[Inference], couplings: Array, weights: Array | None, tap_size: float
) -> dict[int, int]:
    """Return each circuit that fits no one gain, with the step from which it strays.

    `couplings` is the labelled K, steps x circuits. `weights` are those of the links that it drives.
    """
    strengths, variances = measurements(results)
    variances[[result.verdict != "ok" for result in results]] = np.inf
    found = adjacency({link for result in results for link in result.sure_links}, couplings.shape[1])
    shown = found & (strengths > _STANDARD_ERRORS * np.sqrt(variances)).any(axis=0)
    links = shown * (1.0 if weights is None else weights)
    precision = (links**2 / variances).sum(axis=2)
    seen = precision > 0
    seen &= seen.sum(axis=1, keepdims=True) > 1
    measured = np.ma.masked_array((links * strengths / variances).sum(axis=2), ~seen) / precision
    ratios = [step.compressed() for step in measured / couplings]
    levels = np.array([np.median(step) if step.size else np.nan for step in ratios])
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


def _onset(excess: Array, slack: Array) -> int:
    """Go back from the first step that is out of its slack, to one that clears the wiper of so much."""
    off = excess / slack
    first = int(np.argmax(abs(off) >= min(1, abs(off).max())))
    clear = (slack < abs(excess[first])) & (off * np.sign(off[first]) < 1 / _STANDARD_ERRORS)
    return int(np.flatnonzero(clear[:first]).max(initial=-1)) + 1
