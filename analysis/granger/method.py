"""Conditional Granger causality: who helps to predict whom, given everyone else."""

import numpy as np

from analysis.decision import THRESHOLD
from analysis.granger.evidence import weigh
from analysis.granger.options import GrangerOptions
from analysis.granger.regression import Regression
from analysis.granger.tuning import choose_setting
from analysis.results import Inference, links_of
from analysis.signals import Progress, Signals, share


def infer(signals: Signals, options: GrangerOptions, progress: Progress) -> Inference:
    samples, channels = signals.x.shape
    setting = choose_setting(signals.x, options, share(progress, 0, 2))
    if setting is None:
        return Inference(
            method="granger",
            verdict="undetermined",
            reason=f"{samples} samples are too few to tell {channels} channels apart. Record for longer.",
            scores=np.zeros((channels, channels)),
            links=[],
        )
    regression = Regression(setting.rows, setting.shape, setting.route)
    fits = []
    for target in range(channels):
        fits.append(regression.fit(target))
        share(progress, 1, 2)((target + 1) / channels)
    evidence = weigh(np.array([f.coefficients[0] for f in fits]), np.array([f.precisions[0] for f in fits]))
    links = links_of(evidence.scores > THRESHOLD)
    reason = None
    if evidence.alike and len(evidence.usual.open_pairs) > len(links) // 20:
        reason = f"{len(evidence.usual.open_pairs)} pairs could be linked or not. Record for longer."
    return Inference(
        method="granger",
        verdict="undetermined" if reason else "ok",
        reason=reason,
        scores=evidence.scores,
        links=[] if reason else links,
        threshold=THRESHOLD,
        parameters={
            "spacing": setting.spacing,
            "delays": setting.route.delays,
            "horizon": setting.horizon,
            "degree": setting.shape.degree,
            "route": f"{setting.route.extra[:1]}{setting.route.modulated:d}{evidence.alike:d}",
        },
    )
