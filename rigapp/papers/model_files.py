"""Writing a phase model's data with its truth, for users to try their own methods on."""

import json
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from analysis.links.similarity.options import check_choice
from analysis.models.kuramoto import KuramotoData
from analysis.models.three_body import PhaseData
from analysis.signals.sampling import Array
from rigapp.errors import RigappError
from rigapp.formats import signal_writers
from rigapp.model.recording import Recording, Step
from rigapp.output.exporting import export, refuse_taken_name
from rigapp.storage.safe_write import write_bytes
from rigapp.studies.documents import jsonable

ModelObservable = Literal["phase", "sine", "drift"]


def write_phase_model(
    data: KuramotoData | PhaseData, path: str | PathLike[str], observable: ModelObservable = "phase"
) -> Path:
    """Write the samples to a new file in a format of `export`, and the truth to NAME.truth.json beside it.

    The `observable` is the unwrapped phase, its sine, or the Kuramoto model's drift. Return the truth's path.
    """
    path = Path(path)
    truth_path = check_model_path(path)
    series = _series(data, observable)
    couplings: dict[str, object]
    if isinstance(data, KuramotoData):
        links = data.links
        pairwise = sorted((i, j, data.weight) for link in links for i, j in (link, link[::-1]))
        couplings = {
            "type": "pairwise" if links and data.weight else "none",
            "pairwise": pairwise,
            "three_body": [],
        }
    else:
        links = sorted({(min(i, j), max(i, j)) for i, j, _ in data.pairwise})
        couplings = {"type": data.type, "pairwise": data.pairwise, "three_body": data.three_body}
    recording = Recording(
        path=path,
        channels=[f"{observable}{k}" for k in range(series.shape[1])],
        rate_hz=1 / data.dt,
        steps=[Step(samples=len(series), source=lambda start, stop: series[start:stop])],
        wiring=links,
        simulated=True,
    )
    export(recording, path)
    truth = {"observable": observable, "dt": data.dt, "frequencies": data.frequencies, "links": links}
    write_bytes(truth_path, json.dumps(jsonable(truth | couplings)).encode(), replace=False)
    return truth_path


def check_model_path(path: Path) -> Path:
    """Refuse a name that cannot be written, and return the path of its truth."""
    if path.suffix.lower() not in signal_writers.WRITERS:
        raise RigappError(f"{path.name} names no format. End it in {', '.join(signal_writers.WRITERS)}.")
    truth_path = path.with_suffix(".truth.json")
    refuse_taken_name(path)
    refuse_taken_name(truth_path)
    return truth_path


def _series(data: KuramotoData | PhaseData, observable: ModelObservable) -> Array:
    check_choice("observable", observable, ModelObservable)
    if observable != "drift":
        return np.sin(data.phases) if observable == "sine" else data.phases
    if not isinstance(data, KuramotoData):
        raise RigappError("Only the Kuramoto model keeps its drift. Choose phase or sine.")
    return data.drifts
