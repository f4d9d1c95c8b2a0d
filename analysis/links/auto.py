"""The default method: the circuit fit where its model holds, and Granger's everywhere else."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from analysis.errors import AnalysisError
from analysis.links.circuit.method import conclude
from analysis.links.circuit.model_check import Accepted, check_model, probe
from analysis.links.circuit.thresholds import FEWEST_SAMPLES
from analysis.links.granger.options import GrangerOptions
from analysis.links.methods import NoOptions
from analysis.links.results import Inference
from analysis.signals.sampling import Array, Progress, Signals, no_progress, share
from analysis.signals.screening import screen

_TRIED_CHANNELS = 32
"""Of a wide recording. Enough of them are left to probe even if most are dead."""


def check_size(shape: tuple[int, int], excerpts: Iterable[Array], rate_hz: float, options: NoOptions) -> None:
    """Only circuits can be more than Granger's method takes."""
    from analysis.links.granger import method as granger

    try:
        granger.check_size(shape)
    except AnalysisError as error:
        if not any(_could_be_circuits(x, rate_hz) for x in excerpts):
            raise AnalysisError(f"These signals do not follow the circuit's equation. {error}") from None


def _could_be_circuits(x: Array, rate_hz: float) -> bool:
    some = x[:, :: x.shape[1] // _TRIED_CHANNELS]
    if len(some) < FEWEST_SAMPLES or not np.isfinite(some).all():
        return True  # The analysis itself says what is wrong.
    signals = screen(some, rate_hz).signals
    return len(signals.names) < 2 or not probe(signals, no_progress)


def infer(signals: Signals, options: NoOptions, progress: Progress) -> Inference:
    checked = check_model(signals, share(progress, 0, 2), give_up_early=True)
    progress = share(progress, 1, 2)
    if not isinstance(checked, Accepted):
        return replace(_model_free(signals, progress), choice=checked.evidence)
    fitted = replace(conclude(checked, signals, progress), choice=checked.evidence)
    if fitted.verdict == "ok" or not checked.traces.readout.low_pass:
        return fitted
    # Behind a filter the fit gives up the spikes and their ringing, which are much of the signal.
    other = _model_free(signals, lambda _: progress(1.0))
    agrees = set(fitted.sure_links) <= set(other.links) <= {*fitted.sure_links, *fitted.open_pairs}
    if other.verdict == "ok" and other.links and agrees:
        return replace(
            other, choice=f"{checked.evidence} But its fit left pairs open, which this method decides."
        )
    return fitted


def _model_free(signals: Signals, progress: Progress) -> Inference:
    # Imported here because a sweep of the bench never needs it.
    from analysis.links.granger import method as granger

    return granger.infer(signals, GrangerOptions(), progress)
