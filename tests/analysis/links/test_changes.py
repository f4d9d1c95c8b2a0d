from dataclasses import replace

import numpy as np
import pytest

import analysis
from analysis.links.changes import history
from analysis.models.wiring import adjacency
from hardware_sim.circuits import Circuits
from hardware_sim.settings import CircuitSettings

LINKS = [(0, 1), (0, 3), (1, 2), (2, 3)]


def test_locates_a_link_that_is_cut_and_put_back():
    bench = Circuits(CircuitSettings(count=4), 0)
    bench.coupling[:] = 0.005
    parts = []
    for bench.links, samples in [(LINKS, 17_000), (LINKS[1:], 21_000), (LINKS, 14_000)]:
        parts.append(bench.advance(samples, 20_000))
    x = np.vstack(parts) + np.random.default_rng(0).normal(0, 0.01, (52_000, 4))
    found = analysis.track_links(x, 20_000, names="abcd")
    assert [(change.link, change.kind) for change in found.changes] == [((0, 1), "cut"), ((0, 1), "made")]
    for change, true_s in zip(found.changes, (0.85, 1.9), strict=True):
        assert abs(change.time_s - true_s) <= change.within_s < found.window_s
    assert "between a and b was cut" in found.changes[0].message
    assert len(found.times_s) == len(found.windows)


def windows_with(scores):
    return [
        analysis.Inference(
            method="granger",
            verdict="undetermined" if score is None else "ok",
            scores=adjacency([(0, 1)], 2) * float(score or 0),
            threshold=5,
            links=[(0, 1)] if score and score > 5 else [],
        )
        for score in scores
    ], [(k, k + 2) for k in range(len(scores))]


@pytest.mark.parametrize(
    "scores",
    [[9, 9, 9, 0, 9, 9], [9, 9, 4.5, 4.5, 9, 9], [0, 0, 6, 6, 0, 0], [9, 9, None, None, 9, 9], [None] * 4],
)
def test_a_slip_a_marginal_link_and_undetermined_windows_are_no_change(scores):
    assert history(*windows_with(scores)).changes == []


def test_undetermined_windows_widen_the_time_of_a_change():
    (change,) = history(*windows_with([9, 9, None, None, 0, 0])).changes
    assert (change.kind, change.time_s, change.within_s) == ("cut", 3.5, 2.5)


@pytest.mark.parametrize("window_s", [0, np.nan, 1e-9, 900])
def test_a_window_that_does_not_suit_is_refused(window_s):
    with pytest.raises(analysis.AnalysisError, match="indow"):
        analysis.track_links(np.random.default_rng(0).random((1000, 3)), 1.0, window_s=window_s)


def test_a_lasting_change_of_score_is_reported_however_small_but_a_wavering_one_is_not():
    (change,) = history(*windows_with([6.5, 6.6, 6.4, 6.5, 3.1, 3, 3.2, 3])).changes
    assert (change.kind, change.time_s) == ("cut", 4.5)
    assert history(*windows_with([5.1, 6.6, 5.2, 6.5, 4.9, 3.6, 4.8, 3.7])).changes == []


def test_an_undetermined_window_counts_for_the_pairs_that_it_decides():
    windows, bounds = windows_with([9, 9, 0, 0])
    windows[:2] = [replace(each, verdict="undetermined", links=[]) for each in windows[:2]]
    assert [change.kind for change in history(windows, bounds).changes] == ["cut"]


def test_a_circuit_that_dies_is_named_and_its_links_are_unknown():
    windows, bounds = windows_with([9, 9, 2, 0, 0, 0])
    windows[4:] = [replace(each, left_out={1: "b is flat."}) for each in windows[4:]]
    found = history(windows, bounds, "ab")
    assert found.changes == []
    assert found.outages[0].message.startswith("b is lost from 4.000 s to the end")
    np.testing.assert_array_equal(found.levels((0, 1)), [9, 9, *[np.nan] * 4])
