"""Analysis of plain arrays, samples x channels: the name under which users reach the `analysis` package."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analysis import *  # noqa: F403
else:
    from analysis import __all__, __dir__, __getattr__  # noqa: F401
