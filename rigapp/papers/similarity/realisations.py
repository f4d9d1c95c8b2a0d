"""One realisation of each experiment. Similarities are kept whole, since the paper tunes its cut later."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.dynamics.synchrony import order_parameter, synchrony
from analysis.links.inference import infer
from analysis.links.results import Inference
from analysis.links.scoring import pair_values
from analysis.links.similarity.layers import infer_layers
from analysis.links.similarity.options import MEASURES, OBSERVABLES, Measure, Observable
from analysis.links.similarity.similarity import similarity
from analysis.models.kuramoto import KuramotoData, simulate_kuramoto
from analysis.models.wiring import Link, adjacency
from analysis.signals.sampling import Array
from hardware_sim.offline import simulate
from hardware_sim.settings import Topology
from hardware_sim.wiring import make_wiring

KURAMOTO_OBSERVABLES = ("phase", "drift", "difference", "Y")
"""The paper's frequency has two readings: the drift term at each sample, and the difference of samples."""
NULL_LENGTHS = (100, 300, 1000, 3000, 10_000, 30_000)
SHORTENED = "drift cc, a quarter as long"
DEFAULT = "default"

_TRANSIENT = 2000.0
_CIRCUITS = 12
_RATE_HZ = 20_000.0
_DELAYS_S = np.arange(_CIRCUITS) / (_CIRCUITS * _RATE_HZ)
# A small world of 12 nodes has 24 links or 12, so the topologies are compared at 24.
_TOPOLOGY_LINKS = 24


@dataclass(frozen=True, kw_only=True)
class Realisation:
    """Each array has one value for each pair."""

    wired: Array
    order_parameter: float
    values: dict[str, Array]
    """The similarities, under the observable and the measure, such as "phase cc"."""
    found: dict[str, Array]
    """The links of methods that do not tune on the truth."""


def uncoupled(seed: int) -> dict[str, list[float]]:
    """Return the highest CC of any pair of uncoupled oscillators, at each of `NULL_LENGTHS`."""
    data = simulate_kuramoto(0, samples=max(NULL_LENGTHS) + 1, transient=0, seed=seed)
    return {
        name: [
            float(similarity(series[:length], "cc", 1, detrend=name == "phase").matrix.max())
            for length in NULL_LENGTHS
        ]
        for name, series in _observables(data).items()
        if name != "drift"
    }


def kuramoto(
    coupling: float,
    seed: int,
    *,
    oscillators: int = 12,
    density: float = 0.27,
    reading: Literal["p", "pi"] = "p",
    topology: Topology | None = None,
    observables: Sequence[str] = KURAMOTO_OBSERVABLES,
    measures: Sequence[Measure] = MEASURES,
) -> Realisation:
    """`reading` is how to read the letter in the text's Omega = 20p/N and its time of 2000 N/p."""
    data = simulate_kuramoto(
        coupling,
        oscillators=oscillators,
        density=density,
        links=_wiring(topology, seed) if topology else None,
        frequency_range=20 * math.pi / oscillators if reading == "pi" else None,
        dt=0.1 * oscillators / math.pi if reading == "pi" else None,
        transient=_TRANSIENT,
        seed=seed,
    )
    series = _observables(data)
    values = {
        f"{name} {measure}": similarity(series[name], measure, detrend=name == "phase", threads=1).matrix
        for name in observables
        for measure in measures
    }
    values[SHORTENED] = similarity(data.drifts[: len(data.drifts) // 4], "cc").matrix
    default = infer(data.drifts, 1 / data.dt, "cc")
    return _realisation(data.links, order_parameter(data.phases), values, {DEFAULT: default})


def circuits(
    coupling: float,
    seed: int,
    *,
    topology: Topology | None = None,
    observables: Sequence[Observable] = OBSERVABLES,
    measures: Sequence[Measure] = MEASURES,
) -> Realisation:
    links = _wiring(topology, seed)
    x = simulate(links, coupling, rate_hz=_RATE_HZ, seed=seed)
    layers = infer_layers(x, _RATE_HZ, delays_s=_DELAYS_S, observables=observables, measures=measures)
    return _realisation(
        links,
        synchrony(x, _RATE_HZ, _DELAYS_S).order_parameter,
        {" ".join(layer): result.scores for layer, result in layers.items()},
        {"x cc": layers["x", "cc"]},
    )


def circuits_by_default(coupling: float, seed: int, *, topology: Topology | None = None) -> Realisation:
    """The same signals as `circuits`, by the default method."""
    links = _wiring(topology, seed)
    x = simulate(links, coupling, rate_hz=_RATE_HZ, seed=seed)
    result = infer(x, _RATE_HZ, delays_s=_DELAYS_S)
    order = synchrony(x, _RATE_HZ, _DELAYS_S).order_parameter
    return _realisation(links, order, {DEFAULT: result.scores}, {DEFAULT: result})


def _wiring(topology: Topology | None, seed: int) -> list[Link]:
    return make_wiring(topology, links=_TOPOLOGY_LINKS, seed=seed) if topology else make_wiring(seed=seed)


def _observables(data: KuramotoData) -> dict[str, Array]:
    series = data.phases, data.drifts, np.diff(data.phases, axis=0), np.sin(data.phases)
    return dict(zip(KURAMOTO_OBSERVABLES, series, strict=True))


def _realisation(
    links: list[Link], order: float, values: dict[str, Array], results: dict[str, Inference]
) -> Realisation:
    nodes = len(next(iter(values.values())))
    return Realisation(
        wired=pair_values(adjacency(links, nodes)),
        order_parameter=order,
        values={name: pair_values(matrix).round(6) for name, matrix in values.items()},
        found={name: pair_values(adjacency(result.links, nodes)) for name, result in results.items()},
    )
