"""The options of this method, importable without a numerical library."""

from dataclasses import dataclass
from typing import Literal

Measure = Literal["cc", "mi", "miop"]
Observable = Literal["x", "phase", "frequency"]


@dataclass(frozen=True, kw_only=True)
class CcOptions:
    pass


@dataclass(frozen=True, kw_only=True)
class MiOptions:
    pass


@dataclass(frozen=True, kw_only=True)
class MiopOptions:
    pass
