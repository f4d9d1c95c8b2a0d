import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


def _benchmark(name):
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[4] / "benchmarks" / f"{name}.py")))


@pytest.fixture(scope="session")
def systems():
    """The simulated networks that the benchmarks use."""
    return _benchmark("systems")


@pytest.fixture(scope="session")
def without():
    return _benchmark("stages").without


@pytest.fixture
def outside(outside_data):
    return _benchmark("outside")
