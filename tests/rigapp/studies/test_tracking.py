from dataclasses import replace

import numpy as np
import pytest

import rigapp
from rigapp import Scope, Span
from rigapp.formats.series import InMemory
from rigapp.studies import tracking


@pytest.fixture
def cut_at_600_ms(five_circuits):
    before = five_circuits(0.01, samples=12_000)
    after = five_circuits(0.01, samples=12_000, links=before.wiring[1:])
    x = np.concatenate([before.steps[0].signals, after.steps[0].signals])
    return replace(before, steps=[replace(before.steps[0], samples=len(x), source=InMemory(x))])


def test_a_cut_is_located_around_a_span_that_is_left_out(cut_at_600_ms):
    study = rigapp.track_links(cut_at_600_ms, window_s=0.2, scope=Scope(leave_out=[Span(0.59, 0.61)]))
    ((change,),) = [step.changes for step in study.steps]
    assert (change.link, change.kind) == ((0, 1), "cut")
    assert abs(change.time_s - 0.6) < change.within_s < 0.3
    assert np.abs(study.steps[0].times_s - 0.6).min() > 0.1
    assert [(row["link"], row["verdict"]) for row in study.to_rows()] == [("a-b", "ok")]
    assert change.message in study.present().sentences


def test_the_windows_are_those_of_the_array_function(cut_at_600_ms):
    options = {"method": "cc", "threshold": "paper", "max_lag": 10}
    (step,) = rigapp.track_links(cut_at_600_ms, **options).steps
    direct = rigapp.analysis.track_links(cut_at_600_ms.steps[0].signals, 20_000, **options)
    np.testing.assert_allclose(step.times_s, direct.times_s)
    assert [window.links for window in step.windows] == [window.links for window in direct.windows]


def test_the_default_window_grows_with_a_long_step(cut_at_600_ms, monkeypatch):
    monkeypatch.setattr(tracking, "USUAL_MOST_WINDOWS", 6)
    (step,) = rigapp.track_links(cut_at_600_ms, "cc", threshold="paper", max_lag=10).steps
    assert (step.window_s, len(step.windows)) == (pytest.approx(0.4), 5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window_s": 0.2, "scope": Scope(block_s=0.1)}, "--block"),
        ({"scope": Scope(leave_out=[Span(0, 9)])}, "Leave out less"),
    ],
)
def test_impossible_windows_give_the_remedy(cut_at_600_ms, settings, message):
    with pytest.raises(rigapp.RigappError, match=message):
        rigapp.track_links(cut_at_600_ms, **settings)
