import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def systems():
    """The simulated networks that the benchmarks use."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[4] / "benchmarks" / "systems.py")))
