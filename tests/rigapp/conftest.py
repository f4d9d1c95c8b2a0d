from functools import cache
from pathlib import Path

import pytest

from rigapp.formats.series import InMemory
from rigapp.model.recording import Recording, Step

FIVE_LINKS = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4)]


@cache
def _signals(coupling, samples, links):
    from hardware_sim.offline import simulate
    from hardware_sim.settings import CircuitSettings

    return simulate(links, coupling, samples=samples, seed=3, circuits=CircuitSettings(count=5), skew_s=0)


@pytest.fixture
def five_circuits():
    """Make a recording in memory, with a step of five simulated circuits at each coupling."""

    def make(*couplings, samples=6000, links=FIVE_LINKS):
        steps = [
            Step(
                tap=round(k * 1980),
                coupling=k,
                samples=samples,
                source=InMemory(_signals(k, samples, tuple(links))),
            )
            for k in couplings
        ]
        return Recording(
            path=Path("five.h5"),
            channels=list("abcde"),
            rate_hz=20_000.0,
            steps=steps,
            delays_s=(0.0,) * 5,
            wiring=list(links),
            simulated=True,
        )

    return make
