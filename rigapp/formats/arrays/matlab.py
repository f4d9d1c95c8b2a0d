"""Read MATLAB files up to version 7. Those of version 7.3 are HDF5."""

import math
import warnings
from pathlib import Path

import scipy.io

from rigapp.formats.arrays.contents import MATLAB_OBJECT, Contents
from rigapp.formats.errors import parsing
from rigapp.formats.options import refuse_if_too_large


def read(path: Path) -> Contents:
    contents = Contents()
    refuse_if_too_large(path.stat().st_size)
    with parsing("a MATLAB file"), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", scipy.io.matlab.MatReadWarning)
        variables = scipy.io.loadmat(file, simplify_cells=True, spmatrix=False)
    for name, value in variables.items():
        if isinstance(value, scipy.io.matlab.MatlabOpaque):
            # scipy may call such a variable "None", and keep its name in the first of its fields.
            own = value.ravel()[0][0] if name == "None" else name
            contents.refused[own.decode("latin-1") if isinstance(own, bytes) else str(own)] = MATLAB_OBJECT
        elif not name.startswith("__"):
            contents.add(name, value.toarray() if _is_small_sparse(value) else value)
    return contents


def _is_small_sparse(value: object) -> bool:
    """Wirings are often kept as sparse matrices."""
    return hasattr(value, "toarray") and math.prod(getattr(value, "shape", ())) <= 2**22
