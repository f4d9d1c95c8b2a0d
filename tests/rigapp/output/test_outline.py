import numpy as np
import pytest

from rigapp.model.recording import Step
from rigapp.output.outline import COLUMNS, Outline

SAMPLES, SPIKE = 3_000_000, 1_234_567


@pytest.fixture
def reads():
    return []


@pytest.fixture
def outline(reads):
    def source(start, stop):
        reads.append(stop - start)
        rows = np.arange(start, stop)
        return np.column_stack([rows % 7, np.where(rows == SPIKE, 9.0, np.where(rows % 5, 0, np.nan))])

    return Outline(Step(samples=SAMPLES, source=source), 2)


def test_a_short_span_is_its_samples_and_is_cut_to_the_step(outline):
    trace = outline.trace(-5, 10)
    assert trace.positions.tolist() == list(range(10))
    assert trace.values[:, 0].tolist() == [k % 7 for k in range(10)]
    assert not len(outline.trace(SAMPLES + 1, SAMPLES + 9).values)


def test_a_long_span_is_first_probed_and_then_exact(outline, reads):
    assert not outline.trace(0, SAMPLES).exact
    assert sum(reads) < SAMPLES / 100
    outline.summarise()
    for start, stop in ((0, SAMPLES), (SPIKE - 3, SAMPLES), (SPIKE - 50_000, SPIKE + 1)):
        trace = outline.trace(start, stop)
        assert trace.exact
        assert len(trace.values) <= 2 * COLUMNS + 2
        assert trace.values.max(axis=0).tolist() == [6, 9]
        assert 0 <= SPIKE - trace.positions[trace.values[:, 1].argmax()] < 1.1 * (stop - start) / COLUMNS
