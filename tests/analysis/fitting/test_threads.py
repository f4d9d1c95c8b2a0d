import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import analysis
from analysis.fitting import threads
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings
from hardware_sim.wiring import make_wiring


def blas_threads():
    return min(each["num_threads"] for each in ThreadpoolController().select(user_api="blas").info())


def test_threads_give_the_same_as_one(monkeypatch):
    links = make_wiring(circuits=8, seed=3)
    x = simulate(links, 0.005, samples=4000, seed=3, circuits=CircuitSettings(count=8))
    alone = analysis.infer(x, 20_000.0)
    monkeypatch.setattr(threads, "_WIDE", 8)
    shared = analysis.infer(x, 20_000.0)
    assert shared.links == links
    assert np.allclose(shared.scores, alone.scores)


def test_blas_gets_its_threads_back_when_the_last_of_two_overlapping_fits_ends():
    with ThreadpoolController().limit(limits=2, user_api="blas"):
        if blas_threads() != 2:
            pytest.skip("This BLAS cannot use two threads.")
        first, second = threads.circuit_map(4), threads.circuit_map(4)
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert blas_threads() == 1
        assert blas_threads() == 2
