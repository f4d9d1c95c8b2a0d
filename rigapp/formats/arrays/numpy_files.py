"""Read NumPy's .npy and .npz files. Nothing in them is ever unpickled."""

import os
import struct
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np

from rigapp.formats.arrays.contents import BARE, Contents, Values, Variable
from rigapp.formats.errors import naming, parsing
from rigapp.formats.options import refuse_if_too_large


@dataclass(frozen=True)
class _Mapped:
    """An array that lies in a file as it would in memory."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype[np.generic]

    def __call__(self, index: tuple[slice, ...]) -> Values:
        order: Literal["F", "C"] = "F" if self.fortran_order else "C"
        with naming(self.path), parsing("a NumPy file"):
            return np.array(np.memmap(self.path, self.dtype, "r", self.offset, self.shape, order)[index])


def read(path: Path) -> Contents:
    contents = Contents()
    with parsing("a NumPy file"), path.open("rb") as file:
        if file.peek().startswith(np.lib.format.MAGIC_PREFIX):
            _add(contents, BARE, path, file)
            return contents
        archive = zipfile.ZipFile(file)
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        # A large member that is not compressed can stay on disk. A small one gets its checksum tested.
        staying = [m for m in members if m.compress_type == zipfile.ZIP_STORED and m.file_size > 2**26]
        refuse_if_too_large(sum(member.file_size for member in members if member not in staying))
        for member in members:
            name = member.filename.removesuffix(".npy")
            if member in staying:
                # The 30 bytes before a member's name end with the lengths of that and of the extra field.
                file.seek(member.header_offset + 26)
                file.seek(sum(struct.unpack("<HH", file.read(4))), os.SEEK_CUR)
                _add(contents, name, path, file)
                continue
            try:
                contents.add(name, np.lib.format.read_array(archive.open(member), allow_pickle=False))
            except ValueError as error:
                if "pickle" not in str(error):
                    raise
                contents.refused[name] = "Python objects"
    return contents


def _add(contents: Contents, name: str, path: Path, file: BinaryIO) -> None:
    first_version = np.lib.format.read_magic(file) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
    shape, fortran_order, dtype = header(file)
    mapped = _Mapped(path.absolute(), file.tell(), shape, fortran_order, dtype)
    size_bytes = int(np.prod(shape)) * dtype.itemsize
    if dtype.hasobject:
        contents.refused[name] = "Python objects"
    elif mapped.offset + size_bytes > path.stat().st_size:
        raise EOFError(f"it is shorter than its shape {shape} needs")
    elif dtype.names:
        refuse_if_too_large(size_bytes)
        contents.add(name, mapped(()))
    else:
        contents.add_array(Variable(name, shape, mapped), dtype)
