from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import AnalysisError
from analysis.signals.sampling import no_progress
from rigapp.compute.batch import Failure
from rigapp.compute.blocks import BLOCK_VALUES, blocks, over_blocks
from rigapp.errors import RigappError
from rigapp.model.recording import Recording, Step
from rigapp.model.scope import WHOLE, Scope, Span, parse_steps, step_ranges


def ramps(*lengths):
    steps = [Step(samples=n, source=lambda a, b: np.arange(a, b)[:, None] * np.ones(2)) for n in lengths]
    return Recording(path=Path("ramps"), channels=["a", "b"], rate_hz=8.0, steps=steps)


def ends(x):
    if len(x) < 5:
        raise AnalysisError("Too short.")
    return int(x[0, 0]), int(x[-1, 0])


@given(st.lists(st.tuples(st.integers(0, 120), st.integers(1, 40)), max_size=4), st.integers(2, 150))
def test_blocks_cover_exactly_what_is_not_left_out(cuts, longest):
    scope = Scope(leave_out=[Span(at / 8, (at + length) / 8) for at, length in cuts], block_s=longest / 8)
    found = blocks(ramps(100), 0, scope)
    wanted = [k for k in range(100) if not any(at <= k < at + length for at, length in cuts)]
    assert [k for start, stop in found for k in range(start, stop)] == wanted
    assert all(0 < stop - start <= longest for start, stop in found)


def test_hours_of_samples_are_cut_into_blocks_that_fit_in_memory():
    found = blocks(ramps(10**9), 0, WHOLE)
    assert max(stop - start for start, stop in found) * 2 <= BLOCK_VALUES
    assert sum(stop - start for start, stop in found) == 10**9


def test_a_sliver_is_passed_over_and_a_short_step_fails_alone():
    scope = Scope(steps=[2, 0, 1], leave_out=[Span(0.25, 5, step=2)])
    found = over_blocks(ramps(80, 3, 80, 80), ends, scope, None, no_progress)
    assert list(found) == [0, 1, 2]
    assert (found[0], found[2]) == ([(0, 79)], [(40, 79)])
    assert isinstance(found[1], Failure)


@pytest.mark.parametrize(
    ("recording", "scope", "message"),
    [
        (ramps(), WHOLE, "no finished step"),
        (ramps(80), Scope(steps=[1]), "no step 2"),
        (ramps(80), Scope(leave_out=[Span(0, 1, step=3)]), "no step 4"),
        (ramps(80), Scope(leave_out=[Span.parse(":")]), "No samples are left"),
        (ramps(80), Scope(block_s=1e-9), "too short"),
    ],
)
def test_an_impossible_scope_says_why(recording, scope, message):
    with pytest.raises(RigappError, match=message):
        over_blocks(recording, ends, scope, None, no_progress)


@given(st.sets(st.integers(0, 30), min_size=1))
def test_steps_survive_being_written_and_read(positions):
    assert set(parse_steps(step_ranges(positions))) == positions


@pytest.mark.parametrize("span", [Span(0.1, 2), Span(1e-5, float("inf"), step=2)])
def test_spans_survive_being_written_and_read(span):
    assert Span.parse(str(span)) == span


@pytest.mark.parametrize("text", ["", "0", "3-1", "a", "1-99999999999"])
def test_wrong_steps_are_refused(text):
    with pytest.raises(RigappError, match="--steps"):
        parse_steps(text)


@pytest.mark.parametrize("text", ["1", "2:1", "nan:1", "-1:1", "0:1@x"])
def test_wrong_spans_are_refused(text):
    with pytest.raises(RigappError):
        Span.parse(text)
