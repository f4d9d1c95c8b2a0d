"""For a lab to run on its own card: set RIGAPP_TEST_RIG to a rig file. These move the potentiometers."""

import os
import time

import numpy as np
import pytest

import rigapp
from drivers.errors import OverrunError

RIG = os.environ.get("RIGAPP_TEST_RIG")
pytestmark = pytest.mark.skipif(not RIG, reason="Set RIGAPP_TEST_RIG to a rig file to try a card.")


@pytest.fixture
def bench():
    with rigapp.open_bench(RIG) as connected:
        yield connected
        connected.park()


def test_the_card_keeps_the_rate_that_it_reports(bench):
    def read_for(seconds):
        end = bench.position + seconds * bench.rate_hz
        while bench.position < end:
            bench.read()
        return time.perf_counter(), bench.position

    (start_s, first), (stop_s, last) = read_for(1), read_for(10)
    assert bench.rate_hz == pytest.approx(bench.rig.card.rate_hz, rel=0.02)
    assert (last - first) / (stop_s - start_s) == pytest.approx(bench.rate_hz, rel=0.03)


def test_the_scaling_spans_the_range_and_the_scan_fits_a_sample(bench):
    ends = bench.facts.volts(np.int16([[-32768], [32767]]).repeat(len(bench.delays_s), axis=1))
    assert np.abs(ends) == pytest.approx(bench.facts.range_v, rel=0.15)
    assert bench.delays_s[-1] < 1 / bench.rate_hz


def test_an_overrun_is_noticed_and_ridden_out(bench):
    time.sleep(1.2 * bench.facts.buffer_samples / bench.rate_hz + 1)
    with pytest.raises(OverrunError):
        bench.read()
    assert len(bench.capture(1000)) == 1000


def test_a_sweep_has_no_gap(bench, tmp_path):
    recording = rigapp.sweep(tmp_path / "run.h5", rigapp.Plan(taps=[0, 20, 40]), rig=bench)
    assert (recording.complete, recording.log.of_kind("gap")) == (True, [])


def test_the_bench_passes_its_check(bench):
    found = rigapp.check_bench(bench)
    assert found.ok, found
