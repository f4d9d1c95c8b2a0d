import numpy as np
import pytest

from rigapp.formats.text import plain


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


@pytest.fixture(params=["cell by cell", "by NumPy", "compiled"])
def every_parser(request, monkeypatch):
    monkeypatch.setattr(plain, "BULK_FROM_BYTES", 2**40 if request.param == "cell by cell" else 0)
    monkeypatch.setattr(plain, "COMPILED_AFTER_S", 0 if request.param == "compiled" else np.inf)
