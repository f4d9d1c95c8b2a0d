"""Read plain HDF5 files, and MATLAB's of version 7.3. Large datasets stay on disk."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from rigapp.formats.arrays.contents import MATLAB_OBJECT, Contents, Values, Variable
from rigapp.formats.errors import naming, parsing
from rigapp.formats.options import refuse_if_too_large

_SMALL = 2**16
"""A dataset with up to this many values is read at once."""
_DEEPEST = 32


@dataclass(frozen=True)
class _Stored:
    path: Path
    name: str
    transposed: bool
    """MATLAB stores columns first, so HDF5 shows its arrays turned round."""

    def __call__(self, index: tuple[slice, ...]) -> Values:
        with naming(self.path), parsing("HDF5"), h5py.File(self.path, "r") as file:
            part: Values = file[self.name][index[::-1]].T if self.transposed else file[self.name][index]
        return part


def read(path: Path) -> Contents:
    contents = Contents(ordered=False)
    with parsing("HDF5"), h5py.File(path, "r") as file:
        contents.ordered = bool(file["/"].id.get_create_plist().get_link_creation_order())
        _visit(contents, path.absolute(), "", file["/"], ())
    return contents


def _visit(contents: Contents, path: Path, name: str, node: h5py.HLObject, above: tuple[object, ...]) -> None:
    if node in above or len(above) > _DEEPEST or node.attrs.get("MATLAB_empty"):
        return
    if "MATLAB_object_decode" in node.attrs or "MATLAB_sparse" in node.attrs:
        contents.refused[name] = MATLAB_OBJECT
        return
    contents.add(name, {key: node.attrs[key] for key in node.attrs if not key.startswith("MATLAB_")})
    if isinstance(node, h5py.Group):
        # Links to other files are not followed, and "#refs#" holds what MATLAB's cells point to.
        keys = [
            key for key in node if isinstance(node.get(key, getlink=True), h5py.HardLink) and key[0] != "#"
        ]
        for key in keys:
            _visit(contents, path, f"{name}/{key}".lstrip("/"), node[key], (*above, node))
    elif isinstance(node, h5py.Dataset) and node.shape is not None:
        if h5py.check_ref_dtype(node.dtype) is not h5py.Reference:
            _add_dataset(contents, path, name, node)
            return
        cells = [node.file[reference] for reference in np.ravel(node[()]) if reference]
        if cells and all(_matlab_class(cell) == "char" for cell in cells):
            contents.texts[name] = ["".join(_matlab_texts(cell)) for cell in cells]
            return
        for k, cell in enumerate(cells, 1):
            _visit(contents, path, f"{name}/{k}", cell, (*above, node))


def _add_dataset(contents: Contents, path: Path, name: str, dataset: h5py.Dataset) -> None:
    matlab_class = _matlab_class(dataset)
    if matlab_class == "char":
        contents.texts[name] = _matlab_texts(dataset)
    elif dataset.dtype.names == ("real", "imag"):
        contents.refused[name] = "complex"
    elif dataset.size <= _SMALL or dataset.dtype.names:
        refuse_if_too_large(dataset.nbytes)
        values = np.asarray(dataset[()])
        contents.add(name, values.T if matlab_class else values)
    else:
        shape = dataset.shape[::-1] if matlab_class else dataset.shape
        stored = _Stored(path, dataset.name, transposed=bool(matlab_class))
        contents.add_array(Variable(name, shape, stored), dataset.dtype)


def _matlab_class(node: h5py.HLObject) -> str:
    found = node.attrs.get("MATLAB_class", "")
    return found.decode() if isinstance(found, bytes) else str(found)


def _matlab_texts(dataset: h5py.Dataset) -> list[str]:
    if dataset.attrs.get("MATLAB_empty"):
        return []
    rows = np.atleast_2d(dataset[()].T).astype("<u2")
    return [row.tobytes().decode("utf-16-le", errors="replace").rstrip(" \0") for row in rows]
