"""The default method: the circuit fit where its model holds, and Granger's everywhere else."""

from dataclasses import replace

from analysis.links.circuit.method import conclude
from analysis.links.circuit.model_check import Accepted, check_model
from analysis.links.granger.options import GrangerOptions
from analysis.links.methods import NoOptions
from analysis.links.results import Inference
from analysis.signals.sampling import Progress, Signals, share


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
