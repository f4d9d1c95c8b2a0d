from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter

import rigapp
from analysis.errors import AnalysisError
from rigapp.model.recording import Recording, Step
from rigapp.model.scope import WHOLE
from rigapp.studies.networks import refuse_too_wide


def wide(*few_channels, reads):
    """A step for each array, whose channels are repeated, each time 7 samples later, to make 1,000."""

    def step(x):
        def source(start, stop):
            reads.append(stop - start)
            return np.hstack([np.roll(x, 7 * k, axis=0) for k in range(200)])[start:stop]

        return Step(samples=30_000, source=source)

    names = [f"c{k}" for k in range(1000)]
    return Recording(path=Path("wide"), channels=names, rate_hz=20_000, steps=list(map(step, few_channels)))


NO_CIRCUITS = lfilter([1], [1, -1.7, 0.9], np.random.default_rng(0).normal(size=(1500, 5)), axis=0)


@pytest.mark.parametrize(
    ("study", "options", "numbers", "most_reads"),
    [
        ("infer", {}, "do not follow the circuit's equation.*at most 256 channels, but there are 1000", 3),
        ("infer", {"method": "granger"}, "at most 256 channels, but there are 1000", 0),
        ("infer", {"method": "cc"}, "4.8 GB of curves, and the limit is 0.8 GB", 0),
        ("layers", {}, "4.8 GB of curves", 0),
        ("interactions", {}, "1000 oscillators.*The limit is 300", 0),
    ],
)
def test_too_many_channels_are_refused_before_the_steps_are_read(study, options, numbers, most_reads):
    reads = []
    with pytest.raises(AnalysisError, match=numbers):
        getattr(rigapp, study)(wide(*[NO_CIRCUITS] * 20, reads=reads), **options)
    assert len(reads) <= most_reads
    assert all(samples < 30_000 for samples in reads)


def test_a_wide_sweep_is_taken_if_any_step_tried_holds_circuits(five_circuits):
    reads, circuits = [], five_circuits(0.005).steps[0].signals[:3000]
    refuse_too_wide(wide(NO_CIRCUITS, circuits, NO_CIRCUITS, reads=reads), WHOLE, "auto", {})
    assert len(reads) == 2
