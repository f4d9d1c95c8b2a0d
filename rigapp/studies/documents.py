"""Results as plain data."""

from typing import Any, Protocol

import pydantic_core

Row = dict[str, object]
"""One line of a tidy table: a value for each column."""


class Study(Protocol):
    """What a study of one recording returns."""

    @property
    def failures(self) -> list[str]:
        """Which steps could not be read or analysed, and why."""

    def to_json(self) -> dict[str, Any]: ...

    def to_rows(self) -> list[Row]:
        """Rows that all have the same columns, among them file, verdict and reason."""


def jsonable(value: object) -> Any:
    """Return dataclasses, tuples and arrays as dicts and lists, with None for a number that is not finite."""
    text = pydantic_core.to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist())
    return pydantic_core.from_json(text)
