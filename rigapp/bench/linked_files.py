"""Read the files of links and of waveforms that a rig names, so that a run can store what they held."""

from pathlib import Path
from typing import Any

import numpy as np

from analysis.models.wiring import MAIN_LAYER
from rigapp.errors import RigappError
from rigapp.formats.errors import MissingRateError
from rigapp.model.controls.output import MAX_WAVEFORM_SAMPLES
from rigapp.model.rig import Rig
from rigapp.model.wiring import as_written
from rigapp.storage.rig_file import file_sections, make_rig


def with_files_read(rig: Rig) -> Rig:
    """Return the rig with each file's contents in the place of its name."""
    settings = rig.model_dump()
    if not (sections := file_sections(settings)):
        return rig
    for key, section in sections.items():
        file, section["file"] = section["file"], None
        if not file.is_file():
            raise RigappError(f"{key}.file: there is no {file}. Correct the name, or put the file there.")
        section |= (
            _waveform(file)
            if key.startswith("controls.")
            else _links(file, key, section["reading"] or {}, rig)
        )
    return make_rig(settings, "The rig, with its files")


def _links(file: Path, key: str, reading: dict[str, Any], rig: Rig) -> dict[str, Any]:
    """Of a file with several layers, each section takes its own."""
    from rigapp.formats.wirings import load_wiring

    try:
        wiring = load_wiring(file, rig.circuit_names, **reading)
    except RigappError as error:
        hint = "In a rig or campaign file, write such an option beside `file`: reading = {first_node = 1}."
        raise RigappError(f"{error} {hint}" if "--" in str(error) else str(error)) from None
    if len(wiring.layers) > 1:
        if unclaimed := set(wiring.layers) - {MAIN_LAYER, *rig.wiring.layers}:
            raise RigappError(f"{file} has the layer {min(unclaimed)}. Add [wiring.layers.{min(unclaimed)}].")
        wiring = wiring.layer(key.removeprefix("wiring.layers.") if "." in key else MAIN_LAYER)
    return {"reading": None, **as_written(wiring.edges)}


def _waveform(file: Path) -> dict[str, Any]:
    from rigapp.formats.loading import load

    try:
        recording = load(file)
        own_rate = {"rate_hz": recording.rate_hz}
    except MissingRateError:
        recording, own_rate = load(file, rate_hz=1.0), {}
    step = recording.steps[0]
    if len(recording.channels) != 1 or step.samples > MAX_WAVEFORM_SAMPLES:
        raise RigappError(
            f"{file} has {len(recording.channels)} columns of {step.samples} samples. A waveform is one "
            f"column of volts, with up to {MAX_WAVEFORM_SAMPLES} samples."
        )
    return {"volts": np.ravel(step.signals).tolist(), **own_rate}
