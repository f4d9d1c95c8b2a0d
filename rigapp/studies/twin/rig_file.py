"""A twin as a rig whose simulator is the fitted bench, and back again."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from analysis.dynamics.twin.fitted import Twin
from analysis.models.circuit import VOLTS_PER_UNIT, Circuit
from analysis.models.wiring import MAIN_LAYER, Edge, Wiring
from hardware_sim.settings import CircuitDesign, OwnParts, Parts
from rigapp.errors import RigappError
from rigapp.model.rig import Rig
from rigapp.model.wiring import as_written
from rigapp.storage.rig_file import RigSource, changed, load_rig, rig_text

_DIGITS = 6
_ABOVE_DIAGONAL = np.triu_indices(len(Circuit()), 1)


def with_twin(rig: Rig, twin: Twin, origin: Mapping[str, object] | None = None) -> Rig:
    """Return `rig` with the twin's circuits, links and errors. `origin` gives the first keys of [twin]."""
    errors = np.array(twin.errors)
    products = errors[:, :, None] * errors[:, None]
    correlations = np.divide(twin.covariances, products, out=np.zeros(products.shape), where=products > 0)
    edges = [Edge(edge.source, edge.target, _rounded(edge.weight)) for edge in twin.wiring.edges]
    circuits = asdict(rig.simulator.circuits) | {
        "own": [_parts(k, circuit) for k, circuit in enumerate(twin.circuits)],
        "coupled": twin.coupled,
        "noise_v_per_sqrt_s": _rounded(twin.noise_v_per_sqrt_s),
    }
    return changed(
        rig,
        circuits={"speeds": None},
        wiring=as_written(edges),
        simulator={"links": None, "one_way": None, "circuits": circuits},
        twin={
            **(origin or {}),
            "errors": np.round(errors / abs(twin.parameters), _DIGITS).tolist(),
            "correlations": np.round(correlations[:, *_ABOVE_DIAGONAL], 4).tolist(),
            "weight_errors": [
                (e.source + 1, e.target + 1, _rounded(twin.weight_errors[e.target, e.source], 3))
                for e in edges
            ],
        },
    )


def write_twin(rig: Rig, path: Path) -> None:
    path.write_text(rig_text(rig), "utf-8")


def load_twin(source: RigSource) -> Twin:
    """Return the twin in a rig file that `rigapp twin` wrote, with any edits to its parts and links."""
    rig = load_rig(source)
    name, count = "This rig" if isinstance(source, Rig) else source, len(rig.circuit_names)
    if rig.twin is None:
        raise RigappError(
            f"{name} is not a twin. `rigapp twin FILE --out twin.toml` fits one to a recording."
        )
    if len(rig.twin.errors) != count or len(rig.twin.correlations) != count:
        raise RigappError(
            f"{name} has {count} circuits, so twin.errors and twin.correlations need {count} rows."
        )
    if rig.wiring.layers or rig.wiring.file or rig.simulator.file or rig.simulator.triangles:
        raise RigappError(
            f"{name} has layers, triangles or a file of links, which a prediction does not take. "
            "Sweep it with --rig instead."
        )
    design, speeds = rig.simulator.circuits, np.array(rig.circuits.speeds or [1.0] * count)
    own = {parts.circuit - 1: parts for parts in design.own}
    circuits = np.array([_circuit(design, own.get(k), speeds[k]) for k in range(count)])
    correlations = np.zeros((count, len(Circuit()), len(Circuit())))
    correlations[:, *_ABOVE_DIAGONAL] = rig.twin.correlations
    correlations += correlations.transpose(0, 2, 1) + np.eye(len(Circuit()))
    errors = np.multiply(rig.twin.errors, circuits)
    edges = rig.simulator.edges(MAIN_LAYER)
    weights = Wiring(edges=rig.wiring.edges(MAIN_LAYER) or () if edges is None else edges).matrix(count)
    stated = Wiring(
        edges=(Edge(i - 1, j - 1, error) for i, j, error in rig.twin.weight_errors if max(i, j) <= count)
    )
    return Twin(
        names=tuple(rig.circuit_names),
        parameters=circuits,
        covariances=correlations * errors[:, :, None] * errors[:, None],
        coupled=design.coupled,
        weights=weights * speeds[:, None],
        weight_errors=stated.matrix(count) * (weights != 0),
        noise_v_per_sqrt_s=design.noise_v_per_sqrt_s,
    )


def _parts(position: int, circuit: Circuit) -> dict[str, Any]:
    """Carroll's symbols hold two more numbers than x can tell: gamma and the scale of z stay as designed."""
    a1, omega, b, a3, slope, knee_v, width_v = circuit
    y_v, z_v, gamma = VOLTS_PER_UNIT["y"], VOLTS_PER_UNIT["z"], Parts().gamma
    a2 = omega * y_v / gamma
    values = {
        "a1": a1,
        "a2": a2,
        "a3": a3,
        "beta": omega / (a1 * y_v),
        "big_gamma": omega / (a1 * z_v),
        "gamma": gamma,
        "delta": 1 + b / a2,
        "mu": slope * z_v,
        "knee_v": knee_v,
        "knee_width_v": width_v,
    }
    return {"circuit": position + 1} | {name: _rounded(value) for name, value in values.items()}


def _circuit(design: CircuitDesign, own: OwnParts | None, speed: float) -> Circuit:
    given = {name: value for name, value in (asdict(own) if own else {}).items() if value is not None}
    part = asdict(design.parts) | {"knee_width_v": design.knee_width_v} | given
    omega = math.sqrt(part["a1"] * part["a2"] * part["beta"] * part["gamma"])
    return Circuit(
        a1_per_s=speed * part["a1"],
        omega_per_s=speed * omega,
        b_per_s=speed * part["a2"] * (part["delta"] - 1),
        a3_per_s=speed * part["a3"],
        slope=part["a1"] * part["big_gamma"] * part["mu"] / omega,
        knee_v=part["knee_v"],
        # The equations divide by the width.
        width_v=max(part["knee_width_v"], 1e-6),
    )


def _rounded(value: float, digits: int = _DIGITS) -> float:
    return float(f"{value:.{digits}g}")
