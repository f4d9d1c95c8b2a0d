"""The default method: the circuit fit where its model holds, and Granger's everywhere else."""

from dataclasses import replace

from analysis.circuit.method import conclude
from analysis.circuit.trial import Holds, try_model_quickly
from analysis.granger.options import GrangerOptions
from analysis.methods import AutoOptions
from analysis.results import Inference
from analysis.signals import Progress, Signals


def infer(signals: Signals, options: AutoOptions, progress: Progress) -> Inference:
    trial = try_model_quickly(signals, progress)
    if isinstance(trial, Holds):
        return replace(conclude(trial, signals.names, progress), choice=trial.evidence)
    # Imported here because a sweep of the bench never needs it.
    from analysis.granger import method as granger

    return replace(granger.infer(signals, GrangerOptions(), progress), choice=trial.evidence)
