"""Conditional Granger causality: who helps to predict whom, given everyone else."""

from dataclasses import replace

import numpy as np

from analysis.errors import AnalysisError
from analysis.links.granger.embedding import cut, time_scale
from analysis.links.granger.influences import measure
from analysis.links.granger.jumps import smooth_jumps
from analysis.links.granger.options import GrangerOptions
from analysis.links.granger.regression import Sources
from analysis.links.granger.tones import find_tones
from analysis.links.granger.tuning import TRIAL_ROWS, Search, Setting
from analysis.links.granger.verdict import Judgement, judge
from analysis.links.results import Inference
from analysis.models.wiring import links_of
from analysis.signals.sampling import Progress, Signals, share

MOST_CHANNELS = 256
"""Each channel's regression holds all the others, so the time grows with the fourth power of their number."""
_MOST_ROWS = 48_000
_SAMPLES_PER_ROW = 5
# Of a longer recording only the middle is used: so many time scales, which hold all the rows that are fitted.
_MOST_SCALES = 2**16


def infer(signals: Signals, options: GrangerOptions, progress: Progress) -> Inference:
    samples, channels = signals.x.shape
    if channels > MOST_CHANNELS:
        raise AnalysisError(
            f"Granger causality takes at most {MOST_CHANNELS} channels, but there are {channels}. "
            "Choose fewer channels, or the method cc."
        )
    scale = time_scale(signals.x)
    longest = _MOST_SCALES * max(scale, options.spacing or 1)
    signals = replace(signals, x=signals.x[max(0, (samples - longest) // 2) :][:longest])
    search = Search(signals.x, scale, options, lambda _: progress(0.0))
    setting = search.shortest_plain()
    if setting is None:
        remedy = "Record for longer" + ("" if options == GrangerOptions() else ", or leave the options unset")
        return Inference(
            method="granger",
            verdict="undetermined",
            reason=f"{samples} samples are too few to tell {channels} channels apart. {remedy}.",
            scores=np.zeros((channels, channels)),
            links=[],
        )
    tones = find_tones(signals.x, max(1, scale // 4))

    def attempt(setting: Setting, most_rows: int, progress: Progress) -> Judgement:
        rows = cut(
            signals.x,
            spacing=setting.spacing,
            delays=setting.own_delays,
            horizons=(setting.horizon,),
            most=most_rows,
        )
        if setting.jump_shape:
            smooth_jumps(rows, setting.jump_shape)
        influences = measure(Sources(rows, setting.shape, setting.route), tones, progress)
        return judge(influences, signals.names, len(signals.x), scale)

    judgement = attempt(
        setting, int(np.clip(samples // _SAMPLES_PER_ROW, TRIAL_ROWS, _MOST_ROWS // 2)), share(progress, 0, 2)
    )
    if judgement.wants_more:
        clearest = search.clearest()
        if clearest != setting or len(signals.x) // setting.spacing > 1.2 * judgement.rows:
            second = attempt(clearest, _MOST_ROWS, share(progress, 1, 2))
            if second.unsettled < judgement.unsettled:
                setting, judgement = clearest, second
    progress(1.0)
    return _as_inference(judgement, setting, len(signals.x))


def _as_inference(judgement: Judgement, setting: Setting, samples: int) -> Inference:
    evidence = judgement.evidence
    return Inference(
        method="granger",
        verdict="undetermined" if judgement.reason else "ok",
        reason=judgement.reason,
        scores=evidence.scores,
        links=[] if judgement.reason else links_of(evidence.scores > evidence.threshold),
        threshold=evidence.threshold,
        parameters={
            "spacing_samples": setting.spacing,
            "delays": setting.route.delays,
            "horizon_spacings": setting.horizon,
            "degree": setting.shape.degree,
            "rows": judgement.rows,
            "route": str(setting.route),
            "links_alike": "yes" if evidence.alike else "no",
            "common_drive": "allowed for" if judgement.common_drive else "none",
            "expected_misses": round(evidence.expected_misses, 2),
            "samples_used": samples,
        },
    )
