"""Tell a file's format by its first bytes, since LabVIEW calls text .xls and MATLAB can call it .mat."""

import zipfile
from importlib import import_module
from pathlib import Path
from typing import Literal

from rigapp.formats.arrays.contents import Contents
from rigapp.model.recording import Recording

Kind = Literal["text", "workbook", "numpy_files", "matlab", "hdf5", "tdms", "wav"]
"""All but the first two name the module of `arrays` that reads the format."""

_BY_SUFFIX: dict[str, Kind] = {
    **dict.fromkeys((".csv", ".tsv", ".dat", ".txt", ".asc", ".lvm"), "text"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".journal"), "hdf5"),
    **dict.fromkeys((".npy", ".npz"), "numpy_files"),
    ".mat": "matlab",
    ".tdms": "tdms",
    ".wav": "wav",
}
_BY_START: dict[bytes, Kind] = {
    b"\x89HDF": "hdf5",
    b"MATLAB 7.3 MAT-file": "hdf5",
    b"MATLAB 5.0 MAT-file": "matlab",
    b"\x93NUMPY": "numpy_files",
    b"TDSm": "tdms",
    **dict.fromkeys((b"RIFF", b"RIFX", b"RF64"), "wav"),
    b"\xd0\xcf\x11\xe0": "workbook",
}
SUFFIXES = frozenset(_BY_SUFFIX)
"""Those that a search of folders looks for. A file that is named directly may have any."""


def kind_of(path: Path) -> Kind:
    with path.open("rb") as file:
        start = file.read(512)
    for signature, kind in _BY_START.items():
        if start.startswith(signature):
            return kind
    if start.startswith(b"PK\x03\x04") and zipfile.is_zipfile(path):
        return "numpy_files" if b".npy" in start else "workbook"
    return _BY_SUFFIX.get(path.suffix.lower(), "text") if b"\0" in start else "text"


def own_run(path: Path) -> Recording | None:
    """Open the path if it names one of our runs, which may so far exist only as a journal."""
    if path.is_file() and kind_of(path) != "hdf5":
        return None
    from rigapp.storage.opening import is_run, open_run

    return open_run(path) if is_run(path) else None


def read_contents(path: Path, kind: Kind) -> Contents:
    """Read a file of named arrays, and import no library but its own."""
    contents: Contents = import_module(f"rigapp.formats.arrays.{kind}").read(path)
    return contents
