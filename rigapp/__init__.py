"""Sweep, watch and record a bench of coupled Rössler circuits, and infer its wiring."""

from importlib.util import find_spec
from pathlib import Path

import lazy_loader

import rigapp.compute.source  # noqa: F401  It notes the state of the source before any of it runs.


def _refuse_shadowed_packages() -> None:
    for package in ("analysis", "drivers", "hardware_sim"):
        spec = find_spec(package)
        ours = Path(__file__).resolve().parents[1] / package / "__init__.py"
        if spec and spec.origin and Path(spec.origin).resolve() != ours:
            raise ImportError(
                f"{spec.origin} hides rigapp's own package '{package}'. Rename it, or work elsewhere."
            )


_refuse_shadowed_packages()
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
