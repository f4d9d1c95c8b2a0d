"""Signals of the simulated bench straight into an array, for studies that need no driver."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from hardware_sim.circuits import Circuits
from hardware_sim.converter import Converter, volts_per_count
from hardware_sim.integrator import Array
from hardware_sim.settings import CircuitSettings, ConverterSettings, Link, Triangle


def simulate(
    links: Sequence[Link],
    coupling: ArrayLike,
    *,
    samples: int = 30_000,
    rate_hz: float = 20_000.0,
    seed: int = 0,
    circuits: CircuitSettings | None = None,
    converter: ConverterSettings | None = None,
    skew_s: float | None = None,
    triangles: Sequence[Triangle] = (),
    three_body_coupling: float = 0.0,
    range_v: float = 10.0,
    settle_s: float = 0.25,
) -> Array:
    """Return volts (samples x circuits) as the card measures them at a coupling K, one or one a circuit.

    Channel k is read k `skew_s` after the sample clock; by default the scan fills the whole sample period.
    The seed fixes the parts and the card's errors, so calls that differ in coupling alone share one bench.
    """
    circuit_seed, converter_seed = np.random.SeedSequence(seed).spawn(2)
    bench = Circuits(circuits or CircuitSettings(), circuit_seed)
    count = bench.settings.count
    bench.links, bench.triangles = links, triangles
    bench.coupling[:] = coupling
    bench.three_body_coupling[:] = three_body_coupling
    bench.wait(settle_s)
    delays_s = np.arange(count) * (1 / (count * rate_hz) if skew_s is None else skew_s)
    card = Converter(converter or ConverterSettings(), count, converter_seed)
    counts = card.convert(bench.advance(samples, rate_hz, delays_s), list(range(count)), range_v)
    return np.multiply(counts, volts_per_count(range_v), out=np.empty(counts.shape))
