import numpy as np
import pytest


@pytest.fixture
def x():
    """200 samples of three channels, with digits that every format keeps."""
    return np.random.default_rng(0).normal(size=(200, 3)).round(4)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return save
