from itertools import product

import numpy as np
import pytest

from analysis.higher_order.circuits import fit_three_body
from hardware_sim.cabling import Lead
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, ConverterSettings
from hardware_sim.wiring import make_wiring

LINKS = make_wiring(circuits=7, seed=2)
BOTH_WAYS = sorted([*LINKS, *((j, i) for i, j in LINKS)])


def bench(coupling, **options):
    circuits = CircuitSettings(count=7, tolerance=0.05)
    return simulate(LINKS, coupling, samples=12_000, seed=2, circuits=circuits, **options)


@pytest.mark.parametrize(("coupling", "kind"), [(0.003, "mixture"), (0.0, "three-body")])
def test_finds_triangles_and_their_weights(coupling, kind):
    found = fit_three_body(bench(coupling, triangles=[(0, 2, 5)], three_body_coupling=0.0004), 20_000)
    assert found.type == kind
    assert [term[:3] for term in found.three_body] == [(0, 2, 5), (2, 0, 5), (5, 0, 2)]
    np.testing.assert_allclose([term[3] for term in found.three_body], 4, rtol=0.15)
    assert [term[:2] for term in found.pairwise] == (BOTH_WAYS if coupling else [])
    assert min(found.three_body_confidence) > 0.99


@pytest.mark.parametrize(("coupling", "kind"), [(0.0, "none"), (0.02, "pairwise"), (0.25, "undetermined")])
def test_a_pairwise_bench_has_no_triangles(coupling, kind):
    found = fit_three_body(bench(coupling), 20_000)
    assert (found.type, found.three_body) == (kind, [])


def test_the_ghost_of_a_y_that_the_card_also_scans_is_no_coupling():
    leads = [Lead(pin, *lead) for pin, lead in enumerate(product(range(7), "xy"))]
    card = {"leads": leads, "converter": ConverterSettings(ghosting=0.01)}
    x = bench(0.003, triangles=[(0, 2, 5)], three_body_coupling=0.0004, **card)[:, ::2]
    found = fit_three_body(x, 20_000)
    assert [term[:2] for term in found.pairwise] == BOTH_WAYS
    assert [term[:3] for term in found.three_body] == [(0, 2, 5), (2, 0, 5), (5, 0, 2)]


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_units_change_only_the_weights_of_triangles(scale):
    x = bench(0.003, triangles=[(0, 2, 5)], three_body_coupling=0.0004)
    usual, scaled = (fit_three_body(x * factor, 20_000) for factor in (1, scale))
    np.testing.assert_allclose(scaled.pairwise, usual.pairwise, rtol=1e-4)
    np.testing.assert_allclose(
        np.multiply(scaled.three_body, [1, 1, 1, scale**2]), usual.three_body, rtol=1e-4
    )


def test_a_dead_channel_keeps_the_numbering_and_adds_no_triangle():
    x = bench(0.005)
    x[:, 0] = 0
    found = fit_three_body(x, 20_000)
    assert found.three_body == []
    assert [term[:2] for term in found.pairwise] == [pair for pair in BOTH_WAYS if 0 not in pair]
    assert "column 0" in found.parameters["left_out"]


def test_other_signals_are_declined():
    assert fit_three_body(np.random.default_rng(0).standard_normal((3000, 4)), 1.0) is None
