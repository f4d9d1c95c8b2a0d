"""The default method: the circuit fit where its model holds, and Granger's everywhere else."""

from dataclasses import replace

from analysis.links.circuit.method import conclude
from analysis.links.circuit.model_check import Accepted, check_model
from analysis.links.granger.options import GrangerOptions
from analysis.links.methods import AutoOptions
from analysis.links.results import Inference
from analysis.signals.sampling import Progress, Signals


def infer(signals: Signals, options: AutoOptions, progress: Progress) -> Inference:
    checked = check_model(signals, progress, give_up_early=True)
    if isinstance(checked, Accepted):
        return replace(conclude(checked, signals, progress), choice=checked.evidence)
    # Imported here because a sweep of the bench never needs it.
    from analysis.links.granger import method as granger

    return replace(granger.infer(signals, GrangerOptions(), progress), choice=checked.evidence)
