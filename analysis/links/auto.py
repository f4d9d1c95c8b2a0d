"""The default method: the circuit fit where its model holds, and Granger's everywhere else."""

from dataclasses import replace

from analysis.links.circuit.method import conclude
from analysis.links.circuit.trial import Holds, try_model_quickly
from analysis.links.granger.options import GrangerOptions
from analysis.links.methods import AutoOptions
from analysis.links.results import Inference
from analysis.signals.sampling import Progress, Signals


def infer(signals: Signals, options: AutoOptions, progress: Progress) -> Inference:
    trial = try_model_quickly(signals, progress)
    if isinstance(trial, Holds):
        return replace(conclude(trial, signals.names, progress), choice=trial.evidence)
    # Imported here because a sweep of the bench never needs it.
    from analysis.links.granger import method as granger

    return replace(granger.infer(signals, GrangerOptions(), progress), choice=trial.evidence)
