"""Signals of the simulated bench straight into an array, for studies that need no driver."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hardware_sim.cabling import MAIN_LAYER, Drive, Layer, Lead, Links, Triangle, edges_of
from hardware_sim.circuits import Circuits
from hardware_sim.converter import Converter, volts_per_count
from hardware_sim.settings import CircuitSettings, ConverterSettings
from hardware_sim.waveform import Array, Waveform


def simulate(
    links: Links,
    coupling: ArrayLike | Mapping[str, ArrayLike],
    *,
    samples: int = 30_000,
    rate_hz: float = 20_000.0,
    seed: int = 0,
    circuits: CircuitSettings | None = None,
    converter: ConverterSettings | None = None,
    skew_s: float | None = None,
    triangles: Sequence[Triangle] = (),
    three_body_coupling: ArrayLike = 0.0,
    range_v: float = 10.0,
    settle_s: float = 0.25,
    layers: Sequence[Layer] = (),
    drives: Sequence[Drive] = (),
    outputs: Mapping[str, Waveform] | None = None,
    leads: Sequence[Lead] | None = None,
) -> Array:
    """Return volts (samples x leads) as the card measures them. By default, each circuit has one lead.

    The coupling K is one number or one for each circuit, for all layers or by a layer's name. `outputs` says
    what plays on each channel of the `drives`, from the start of the settling time.

    Channel k is read k `skew_s` after the sample clock; by default the scan fills the whole sample period.
    The seed fixes the parts and the card's errors, so calls that differ in coupling alone share one bench.
    """
    circuit_seed, converter_seed = np.random.SeedSequence(seed).spawn(2)
    bench = Circuits(circuits or CircuitSettings(), circuit_seed, leads=leads, layers=layers, drives=drives)
    bench.links, bench.triangles, bench.outputs = links, triangles, outputs or {}
    if isinstance(coupling, Mapping):
        given = {MAIN_LAYER: 0.0, **{layer.name: 0.0 for layer in layers}, **coupling}
        into = {name: np.full(bench.settings.count, k, float) for name, k in given.items()}
        if missing := {edge.layer for edge in edges_of(bench.links)} - set(into):
            raise ValueError(f"No coupling is given for the layer {min(missing)}.")
        bench.links = [
            dataclasses.replace(edge, weight=edge.weight * into[edge.layer][edge.target])
            for edge in edges_of(bench.links)
        ]
        coupling = 1.0
    bench.coupling[:] = coupling
    bench.three_body_coupling[:] = three_body_coupling
    bench.wait(settle_s)
    pins = list(range(len(bench.leads)))
    delays_s = np.arange(len(pins)) * (1 / (len(pins) * rate_hz) if skew_s is None else skew_s)
    card = Converter(converter or ConverterSettings(), len(pins), converter_seed, pins)
    counts = card.convert(bench.advance(samples, rate_hz, delays_s), pins, range_v)
    return np.multiply(counts, volts_per_count(range_v), out=np.empty(counts.shape))
