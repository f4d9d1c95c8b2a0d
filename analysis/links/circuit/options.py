"""The options of this method, importable without a numerical library."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class CircuitOptions:
    """The circuit fit takes every setting from the data."""
