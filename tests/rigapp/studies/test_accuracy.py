import math

import numpy as np
import pytest
from scipy import stats

from analysis.links.results import Inference
from rigapp.studies.accuracy import AccuracyStudy
from rigapp.studies.networks import gather, scored


@pytest.fixture
def study(five_circuits):
    recording = five_circuits(0, 0.005, 0.005, 0.01)
    wiring = recording.wiring
    scores = np.zeros((5, 5))
    scores[*zip(*wiring, strict=True)] = 1

    def found(links, verdict="ok"):
        return [Inference(method="cc", verdict=verdict, scores=scores + scores.T, links=links)]

    steps = [found([*wiring[:2], (0, 4)]), found(wiring), found(wiring[:3]), found([], "undetermined")]
    return scored(gather(recording, dict(enumerate(steps)), "cc", {}), wiring)


def figure(study, name):
    compared = AccuracyStudy(
        path=study.path, channels=study.channels, simulated=True, direct={}, similarity={("x", "cc"): study}
    )
    return {panel.name: panel.curves[0] for panel in compared.present()[name].panels}


def test_bars_are_wilson_for_one_step_and_standard_errors_for_repeats(study):
    curves = figure(study, "methods")
    tpr = curves["tpr"]
    wilson = stats.binomtest(2, 5).proportion_ci(math.erf(0.5**0.5), "wilson")
    assert (tpr.y[0], tpr.low[0], tpr.high[0]) == pytest.approx((0.4, *wilson))
    assert (tpr.y[1], tpr.high[1]) == pytest.approx((0.8, 0.8 + stats.sem([1, 0.6])))
    assert math.isnan(tpr.y[2])
    assert [curves[name].y[0] for name in ("fpr", "density_error")] == [0.2, -0.2]


def test_the_tuned_threshold_finds_what_the_scores_allow(study):
    curves = figure(study, "similarity_x")
    assert (curves["tpr"].y.tolist(), curves["fpr"].y.tolist()) == ([1, 1, 1], [0, 0, 0])
