"""Results as plain data."""

from typing import Any

import pydantic_core

Row = dict[str, object]
"""One line of a tidy table: a value for each column."""


def jsonable(value: object) -> Any:
    """Return dataclasses, tuples and arrays as dicts and lists, with None for a number that is not finite."""
    text = pydantic_core.to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist())
    return pydantic_core.from_json(text)
