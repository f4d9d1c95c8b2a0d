from dataclasses import replace

import numpy as np
import pytest

from analysis import (
    Circuit,
    Edge,
    Twin,
    Wiring,
    deviations,
    drift,
    predict_route,
    stability,
    synchrony,
    trims,
)
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, ConverterSettings, Parts

CHAIN = Wiring([(0, 1), (1, 2), (2, 3)])
CHAOTIC = Circuit(b_per_s=1400.0)
EXACT = ConverterSettings(noise_v=0, gain_error=0, offset_v=0, ghosting=0)


def twin_of(wiring=CHAIN, count=4, circuit=CHAOTIC, error=0.001):
    parameters = np.array([circuit] * count)
    return Twin(
        names=tuple("abcd"[:count]),
        parameters=parameters,
        covariances=np.array([np.diag((error * row) ** 2) for row in parameters]),
        coupled="x",
        weights=wiring.matrix(count),
        weight_errors=0.01 * wiring.matrix(count),
        noise_v_per_sqrt_s=0.2,
    )


def bench(wiring, coupling, count=4, **settings):
    circuits = CircuitSettings(count=count, tolerance=0, parts=Parts(delta=8.0), **settings)
    return simulate(wiring, coupling, samples=6000, circuits=circuits, converter=EXACT, skew_s=0.0)


def test_the_simulated_bench_stays_in_the_band_and_leaves_it_when_a_link_is_cut():
    couplings, twin = [0.0, 0.02, 0.04, 0.06], twin_of().detuned({0: 0.02})
    route = predict_route(twin, couplings, seconds=0.3)

    def orders(wiring):
        return [
            synchrony(bench(wiring, k, speeds=(1.02, 1, 1, 1)), 20_000).order_parameter for k in couplings
        ]

    assert not route.outside(couplings, orders(CHAIN)).any()
    cut = orders([(1, 2), (2, 3)])
    assert route.outside(couplings, cut)[2:].all()
    assert (
        not predict_route(twin.with_links({(0, 1): 0}), couplings, seconds=0.3).outside(couplings, cut).any()
    )
    assert route.at(route.onset())[0] == pytest.approx(0.9)


def test_the_band_widens_with_the_errors_of_the_fit():
    sure, unsure = (predict_route(twin_of(error=error), [0.05], seconds=0.1) for error in (1e-4, 0.02))
    assert unsure.high - unsure.low > 2 * (sure.high - sure.low)


def test_circuits_that_run_away_have_no_order_parameter():
    assert np.isnan(predict_route(twin_of(), [2.0], seconds=0.1, runs=3).order_parameter).all()


@pytest.mark.parametrize(
    "wiring", [Wiring([(0, 1), (1, 2)]), Wiring(edges=[Edge(k, (k + 1) % 3) for k in range(3)])]
)
def test_identical_circuits_synchronise_where_the_master_stability_function_says(wiring):
    found = stability(twin_of(wiring, 3))

    def apart_v(coupling):
        return np.ptp(bench(wiring, coupling, 3, noise_v_per_sqrt_s=0)[-2000:], axis=1).max()

    assert apart_v(0.85 * found.lowest_coupling) > 0.1
    assert apart_v(1.2 * found.lowest_coupling) < 0.001
    assert apart_v(0.9 * found.highest_coupling) < 0.001
    assert apart_v(1.1 * found.highest_coupling) > 0.1


def test_no_coupling_synchronises_a_wiring_in_two_parts():
    found = stability(twin_of().with_links({(1, 2): 0}))
    assert (found.connected, found.lowest_coupling) == (False, None)


def test_one_wrong_capacitor_shows_in_its_own_stage_and_as_drift():
    before = twin_of()
    parameters = before.parameters.copy()
    parameters[2] *= [1, 0.9**0.5, 0.9, 1, 0.9**-0.5, 1, 1]
    after = replace(before, parameters=parameters).with_links({(0, 3): None})
    assert deviations(after).beyond(0.02) == [(2, "y stage")]
    assert deviations(after).shares[2] == pytest.approx([0, -0.1, 0, 0, 0, 0], abs=1e-9)
    assert drift(before, after).stages.beyond(0) == [(2, "y stage")]
    assert drift(before, after).links == [(3, 0, 0.0, 1.0), (0, 3, 0.0, 1.0)]


def test_the_advised_rc_brings_a_periodic_circuit_into_chaos():
    (trim,) = trims(twin_of(Wiring(), 1, Circuit(b_per_s=200 * (9.2 - 1))))
    assert (trim.regime, trim.rough) == ("periodic", False)
    assert trims(twin_of(Wiring(), 1, error=0.5))[0].rough
    trimmed = Circuit(b_per_s=200 * (9.2 / (1 + trim.rc_change) - 1))
    assert trims(twin_of(Wiring(), 1, trimmed))[0].regime == "chaotic"
