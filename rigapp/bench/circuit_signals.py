"""A bench's signals by circuit: one channel for each, with the recorded drives as known inputs."""

from collections.abc import Mapping, Sequence

import numpy as np

from analysis.links.results import Inference
from analysis.signals.health import Health, health
from rigapp.bench.connection import Bench
from rigapp.model.recording import Volts

_NO_COUPLING = 1e-3
"""As a share of a bank's strongest."""


def circuit_health(bench: Bench, volts: Volts, settings: Mapping[str, float]) -> Health:
    rig = bench.rig
    return health(
        volts.take(rig.circuit_channels, axis=1),
        bench.rate_hz,
        range_v=bench.facts.range_v,
        names=rig.circuit_names,
        uncoupled=running_free(bench, settings),
        speeds=rig.circuits.speeds,
    )


def circuit_links(bench: Bench, volts: Volts, method: str = "auto") -> Inference:
    from analysis.links.inference import infer

    rig, channels = bench.rig, bench.rig.circuit_channels
    drives = [k for k, each in enumerate(rig.inputs) if each.variable == "drive"]
    return infer(
        volts[:, channels],
        bench.rate_hz,
        method,
        delays_s=np.take(bench.delays_s, channels),
        names=rig.circuit_names,
        inputs=volts[:, drives] if drives else None,
        bench=True,
    )


def faulty(verdicts: Health, kinds: Sequence[str]) -> list[int]:
    """The circuits that have a fault of one of these kinds."""
    return [
        k
        for k, circuit in enumerate(verdicts.circuits)
        if any(finding.kind in kinds and finding.status == "fault" for finding in circuit.findings)
    ]


def running_free(bench: Bench, settings: Mapping[str, float]) -> bool:
    """Whether no control can excuse a circuit that is periodic, or that is another's twin."""
    couplings = set(bench.rig.layer_controls.values())
    return bool(settings) and all(
        abs(settings[name]) <= _NO_COUPLING * max(control.law or [0])
        if name in couplings
        else settings[name] == control.setting(control.park)
        for name, control in bench.controls.items()
    )
