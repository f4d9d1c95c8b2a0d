import math

import numpy as np
import pytest
from scipy import stats

from analysis.links.results import Inference
from rigapp.studies.accuracy import curve, tuned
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


def test_bars_are_wilson_for_one_step_and_standard_errors_for_repeats(study):
    single, repeated, undetermined = curve(study, "tpr")
    wilson = stats.binomtest(2, 5).proportion_ci(math.erf(0.5**0.5), "wilson")
    assert (single.value, single.low, single.high) == pytest.approx((0.4, *wilson))
    assert (repeated.steps, repeated.value, repeated.high) == pytest.approx(
        (2, 0.8, 0.8 + stats.sem([1, 0.6]))
    )
    assert undetermined.steps == 0
    assert math.isnan(undetermined.value)
    assert [curve(study, name)[0].value for name in ("fpr", "density_error", "density")] == [0.2, -0.2, 0.3]


def test_the_tuned_threshold_finds_what_the_scores_allow(study):
    assert [point.value for point in curve(tuned(study), "tpr")] == [1, 1, 1]
    assert [point.value for point in curve(tuned(study), "fpr")] == [0, 0, 0]
