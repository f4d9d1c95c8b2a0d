"""What a file of named arrays holds, whatever its format. Names are paths such as "run1/x3"."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigapp.formats.labels import Setting
from rigapp.model.recording import Volts

Values = NDArray[Any]

_NUMBER_AND_UNIT = re.compile(r"(\d+(?:\.\d+)?(?:[eE][-+]?\d+)?) ?([^\d]*)")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?")
BARE = "its array"
"""The name of the one array in a format that has no names."""
MATLAB_OBJECT = "a MATLAB object, such as a table or timeseries; convert it with table2array or .Data"
SLASH = "\0"
"""Stands for a slash inside one part of a path."""


@dataclass(frozen=True)
class Held:
    values: Values

    def __call__(self, index: tuple[slice, ...]) -> Values:
        return self.values[index]


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    shape: tuple[int, ...]
    read: Callable[[tuple[slice, ...]], Values]
    """Takes a slice for each axis. It can be pickled, and leaves no file open."""

    @property
    def sizes(self) -> tuple[int, ...]:
        """The shape without axes of length one, of which MATLAB gives every vector one."""
        return tuple(size for size in self.shape if size != 1)

    @property
    def parent(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def owners(self) -> list[str]:
        """Its own name and those of the groups around it, from the inside out."""
        parts = self.name.split("/")
        return ["/".join(parts[:count]) for count in range(len(parts), -1, -1)]

    @property
    def leaf(self) -> str:
        """The last part of its name that is more than its place in a cell array."""
        return next((part for part in reversed(self.name.split("/")) if not part.isdecimal()), self.name)

    def rows(self, start: int, stop: int, axis: int = 0) -> Values:
        """Return samples x columns, where samples run along that axis of `sizes`."""
        along = [k for k, size in enumerate(self.shape) if size != 1][axis]
        index = tuple(slice(start, stop) if k == along else slice(None) for k in range(len(self.shape)))
        part = np.moveaxis(self.read(index), along, 0)
        return part.reshape(len(part), int(np.prod(part.shape[1:])))


@dataclass(frozen=True)
class Trial:
    """One position along an axis of a variable."""

    whole: Variable
    axis: int
    position: int

    def __call__(self, index: tuple[slice, ...]) -> Values:
        here = slice(self.position, self.position + 1)
        return self.whole.read((*index[: self.axis], here, *index[self.axis + 1 :]))


@dataclass(frozen=True)
class Joined:
    """One table, of trials end to end and of each trial's variables side by side."""

    trials: list[list[tuple[Variable, int]]]
    """Each variable comes with the axis along which its samples run."""
    bounds: list[int]
    """The row at which each trial begins, and the end. What lies before row 0 is left out."""
    width: int

    def __call__(self, start: int, stop: int) -> Volts:
        values = np.full((stop - start, self.width), np.nan)
        for k in range(bisect_right(self.bounds, start) - 1, bisect_left(self.bounds, stop)):
            first, row, column = self.bounds[k], max(self.bounds[k] - start, 0), 0
            for variable, axis in self.trials[k]:
                part = variable.rows(max(start - first, 0), min(stop, self.bounds[k + 1]) - first, axis)
                values[row : row + len(part), column : column + part.shape[1]] = part
                column += part.shape[1]
        return values


@dataclass
class Contents:
    variables: list[Variable] = field(default_factory=list)
    numbers: dict[str, float] = field(default_factory=dict)
    texts: dict[str, list[str]] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    """What each array is that cannot be signals."""
    ordered: bool = True
    """False if the format keeps names in the order of the alphabet, with x10 before x2."""
    first_moment: Values | None = None
    """Dates count from this, as a float of seconds since 1970 would round away a fraction of a sample."""
    cut_off_at: int | None = None
    """How many rows are whole, if the file is cut off."""

    def add(self, name: str, value: object) -> None:
        """Sort in a value that is in memory, and all that is nested in it."""
        if isinstance(value, Mapping):
            for key, each in value.items():
                self.add(f"{name}/{key}".lstrip("/"), each)
            return
        array = np.fromiter(value, object) if isinstance(value, list) else np.asarray(value)
        if array.dtype.names:
            self.add(name, {key: array[key] for key in array.dtype.names})
        elif array.dtype.kind in "SU" or (array.size and all(isinstance(x, str | bytes) for x in array.flat)):
            self.texts[name] = [
                (text.decode(errors="replace") if isinstance(text, bytes) else str(text)).rstrip(" \0")
                for text in array.flat
            ]
            if array.size == 1 and (moment := _MOMENT.match(self.texts[name][0])):
                with suppress(ValueError):
                    self.add(name, np.datetime64(moment[0]))
        elif array.dtype.kind == "O":
            if array.ndim:
                self.add(name, {str(k): each for k, each in enumerate(array.flat, 1)})
        elif array.dtype.kind == "M" and not array.ndim:
            self.first_moment = array if self.first_moment is None else self.first_moment
            self.numbers[name] = float((array - self.first_moment) / np.timedelta64(1, "s"))
        elif array.dtype.kind in "mM":
            self.add(f"{name} (s)", (array - array.flat[:1]) / np.timedelta64(1, "s"))
        elif array.size == 1 and array.dtype.kind in "biuf":
            self.numbers[name] = float(array.item())
        else:
            self.add_array(Variable(name, array.shape, Held(array)), array.dtype)

    def add_array(self, variable: Variable, dtype: np.dtype[Any]) -> None:
        if dtype.kind not in "biuf":
            self.refused[variable.name] = "complex" if dtype.kind == "c" else "not numbers"
        elif len(variable.sizes) > 3:
            self.refused[variable.name] = " x ".join(map(str, variable.sizes))
        elif variable.sizes and all(variable.sizes):
            self.variables.append(variable)

    def text_of(self, owners: Iterable[str], labels: Iterable[str]) -> list[str]:
        """The first of these attributes that any of the variables or groups has, whatever its case."""
        names = (
            f"{owner}/{spelt}".lstrip("/")
            for owner in owners
            for label in labels
            for spelt in (label, label.title(), label.upper())
        )
        return next((self.texts[name] for name in names if self.texts.get(name)), [""])

    def settings_of(self, owner: str) -> list[Setting]:
        """The single numbers, also those kept as text, of a variable, a group, or with "" the file."""
        settings = []
        for name, value in self.numbers.items():
            parent, _, label = name.rpartition("/")
            if parent == owner:
                units = [f"{owner}/wf_xunit_string"] * (label in ("wf_increment", "wf_start_offset"))
                units += [f"{name}{ending}" for ending in ("_unit", "_units", "/unit", "/units")]
                units += [f"{owner}/unit", f"{owner}/units"] * (label == "value")
                label = owner.rpartition("/")[2] if label == "value" else label
                unit = next(("".join(self.texts[each]) for each in units if each in self.texts), "")
                settings.append((label, value, unit))
        for name, texts in self.texts.items():
            parent, _, label = name.rpartition("/")
            if parent == owner and len(texts) == 1 and (spelled := _NUMBER_AND_UNIT.fullmatch(texts[0])):
                settings.append((label, float(spelled[1]), spelled[2]))
        return settings
