"""Write signals in volts, a block at a time, so that memory does not grow with the recording."""

import io
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np

from analysis.signals.sampling import Progress
from rigapp.formats import labels
from rigapp.formats.arrays import exported
from rigapp.formats.arrays.contents import Values
from rigapp.formats.tables import write_rows
from rigapp.model.recording import Recording, Volts

_BLOCK_VALUES = 2**20
MAT_5_BYTES = 2**27
"""scipy writes version 5 only from memory, so more than this goes to version 7.3."""


@dataclass(frozen=True)
class _Block:
    position: int
    """Of its step."""
    start: int
    """Its first row within the step."""
    row: int
    """Its first row within the recording."""
    volts: Volts


def _shape(recording: Recording) -> tuple[int, int]:
    return sum(step.samples for step in recording.steps), len(recording.channels)


def _blocks(recording: Recording, progress: Progress) -> Iterator[_Block]:
    (total, width), row = _shape(recording), 0
    for position, step in enumerate(recording.steps):
        for start in range(0, step.samples, _BLOCK_VALUES // width):
            progress(row / total)
            volts = step.read(start, start + _BLOCK_VALUES // width)
            yield _Block(position, start, row, volts)
            row += len(volts)
    progress(1.0)


def _write_csv(recording: Recording, path: Path, progress: Progress) -> None:
    import orjson

    marks, notes = _marks(recording), exported.notes(recording)
    # Seconds that were only assumed stay so.
    time = "time" if recording.rate_assumption else "time_s"
    titles = [time, *map(_title, labels.distinct(recording.channels))]
    with path.open("wb") as file:
        file.write(_line([*marks, *titles, *["note"][: len(notes)]]) + b"\n")
        for block in _blocks(recording, progress):
            lead = _line([*(values[block.position] for values in marks.values()), 0])[:-1]
            end = b",\n" if notes else b"\n"
            times_s = np.arange(block.start, block.start + len(block.volts)) / recording.rate_hz
            # orjson writes the shortest digits that read back the same, many times faster than csv.
            table = np.ascontiguousarray(np.column_stack([times_s, block.volts]))
            nested = orjson.dumps(table, option=orjson.OPT_SERIALIZE_NUMPY)
            rows = nested[2:-2].replace(b"],[", end + lead) + end
            if notes and not block.row:
                rows = rows.replace(b"\n", _line([" | ".join(" ".join(n.split()) for n in notes)]) + b"\n", 1)
            file.writelines([lead, rows])


def _line(cells: list[Any]) -> bytes:
    text = io.StringIO()
    write_rows(text, [cells])
    return text.getvalue().removesuffix("\n").encode()


def _marks(recording: Recording) -> dict[str, list[Any]]:
    """The columns that describe each step, of those that have something to say."""
    count, delays_s = len(recording.steps), recording.delays_s
    skew_s = delays_s[1] - delays_s[0] if delays_s and len(delays_s) > 1 else None
    even = delays_s and skew_s is not None and np.allclose(np.diff(delays_s), skew_s, rtol=1e-6, atol=0)
    columns: dict[str, list[Any]] = {
        "step": list(range(1, count + 1)) if count > 1 else [None],
        "tap": [step.tap for step in recording.steps],
        "coupling": [step.coupling for step in recording.steps],
        **{labels.SETTING_PREFIX + name: values for name, values in _controls(recording).items()},
        "skew_s": [skew_s if even else None] * count,
        "simulated": [None if recording.simulated is None else int(recording.simulated)] * count,
    }
    return {name: values for name, values in columns.items() if any(value is not None for value in values)}


def _controls(recording: Recording) -> dict[str, list[float | None]]:
    """Each step's setting of every control but the coupling."""
    names = dict.fromkeys(name for step in recording.steps for name in step.settings if name != "coupling")
    return {name: [step.settings.get(name) for step in recording.steps] for name in names}


def _title(name: str) -> str:
    """A unit keeps a channel called "time" or "tap" a channel when the table is read again."""
    reserved = labels.marks_steps(name) or labels.names_axis(name) or labels.names_comments(name)
    misleading = labels.split_unit(name)[1] or labels.stated_rates_hz([(name, 2, "")])
    numeric = not any(letter.isalpha() for letter in name.strip("eE")) or name.casefold() in ("nan", "inf")
    return f"{name} (V)" if reserved or misleading or numeric else name


def _beside_signals(recording: Recording) -> dict[str, Values]:
    """What a script needs to use the matrix. NaN stands for an unknown tap or coupling."""
    arrays = {
        "rate_hz": np.array(recording.rate_hz, float),
        "channels": np.array(labels.distinct(recording.channels)),
        "step_samples": np.array([step.samples for step in recording.steps]),
        "step_taps": np.array([step.tap for step in recording.steps], float),
        "step_couplings": np.array([step.coupling for step in recording.steps], float),
        exported.DESCRIPTION: np.array(exported.description(recording)),
    }
    if controls := _controls(recording):
        arrays["controls"] = np.array(labels.distinct(list(controls)))
        arrays["step_settings"] = np.array(list(controls.values()), float).T
    return arrays | ({"delays_s": np.array(recording.delays_s)} if recording.delays_s else {})


def _write_npz(recording: Recording, path: Path, progress: Progress) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open(f"{exported.SIGNALS}.npy", "w", force_zip64=True) as member:
            header = {"descr": "<f8", "fortran_order": False, "shape": _shape(recording)}
            np.lib.format.write_array_header_1_0(member, header)
            for block in _blocks(recording, progress):
                member.write(block.volts.astype("<f8", copy=False).tobytes())
        for name, values in _beside_signals(recording).items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, values)


def _write_hdf5(recording: Recording, path: Path, progress: Progress) -> None:
    import h5py

    with h5py.File(path, "w") as file:
        signals = file.create_dataset(exported.SIGNALS, _shape(recording), np.float64)
        signals.attrs["units"] = "V"
        for block in _blocks(recording, progress):
            signals[block.row : block.row + len(block.volts)] = block.volts
        for name, values in _beside_signals(recording).items():
            is_text = values.dtype.kind == "U"
            file[name] = values.astype(object).astype(h5py.string_dtype()) if is_text else values


def _write_mat(recording: Recording, path: Path, progress: Progress) -> None:
    shape = _shape(recording)
    if 8 * shape[0] * shape[1] > MAT_5_BYTES:
        _write_mat_73(recording, path, progress)
        return
    import scipy.io

    signals = np.empty(shape, order="F")
    for block in _blocks(recording, progress):
        signals[block.row : block.row + len(block.volts)] = block.volts
    arrays = _beside_signals(recording) | {"channels": np.array(labels.distinct(recording.channels), object)}
    scipy.io.savemat(path, {exported.SIGNALS: signals, **arrays}, appendmat=False)


def _write_mat_73(recording: Recording, path: Path, progress: Progress) -> None:
    """HDF5 behind a header of 512 bytes, with every array turned round and marked with its MATLAB class."""
    import h5py

    with h5py.File(path, "w", userblock_size=512) as file:
        signals = file.create_dataset(exported.SIGNALS, _shape(recording)[::-1], np.float64)
        signals.attrs["MATLAB_class"] = np.bytes_("double")
        for block in _blocks(recording, progress):
            signals[:, block.row : block.row + len(block.volts)] = block.volts.T
        for name, values in _beside_signals(recording).items():
            is_text = values.dtype.kind == "U"
            file[name] = (_characters(values) if is_text else np.atleast_2d(values).astype(float)).T
            file[name].attrs["MATLAB_class"] = np.bytes_("char" if is_text else "double")
            if is_text:
                file[name].attrs["MATLAB_int_decode"] = np.int32(2)
    with path.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(116) + bytes(8) + b"\x00\x02IM")


def _characters(texts: Values) -> Values:
    """A MATLAB char matrix: UTF-16, a text in each row, padded with spaces."""
    rows = [np.frombuffer(str(text).encode("utf-16-le"), "<u2") for text in texts.flat]
    longest = max(map(len, rows))
    return np.array([np.pad(row, (0, longest - len(row)), constant_values=ord(" ")) for row in rows])


def _write_tdms(recording: Recording, path: Path, progress: Progress) -> None:
    from nptdms import ChannelObject, GroupObject, RootObject, TdmsWriter

    names = labels.distinct(recording.channels)
    delays_s = recording.delays_s or (0.0,) * len(names)
    with path.open("wb") as file, TdmsWriter(file) as writer:
        writer.write_segment([RootObject({exported.DESCRIPTION: exported.description(recording)})])
        for block in _blocks(recording, progress):
            step, group = recording.steps[block.position], exported.group_name(block.position)
            setting = step.settings | ({} if step.tap is None else {"tap": step.tap})
            waveform = {"unit_string": "V", "wf_increment": 1 / recording.rate_hz, "wf_samples": step.samples}
            if step.started:
                waveform["wf_start_time"] = np.datetime64(
                    step.started.astimezone(UTC).replace(tzinfo=None), "us"
                )
            channels = [
                ChannelObject(group, name, column, waveform | {"wf_start_offset": float(delay_s)})
                for name, column, delay_s in zip(names, block.volts.T.copy(), delays_s, strict=True)
            ]
            writer.write_segment([GroupObject(group, setting), *channels])


WRITERS: dict[str, Callable[[Recording, Path, Progress], None]] = {
    ".csv": _write_csv,
    ".npz": _write_npz,
    ".mat": _write_mat,
    ".h5": _write_hdf5,
    ".tdms": _write_tdms,
}
