import pytest

from rigapp.storage import finalising


@pytest.fixture(autouse=True)
def finalise_in_this_process(monkeypatch):
    """It spares a process for each run. The tests of storage and of the commands use the real one."""
    monkeypatch.setattr(finalising, "_write_in_child", finalising._write_draft)
