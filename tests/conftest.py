import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    """Keep tests away from the user's settings and cached results, and from each other's."""
    monkeypatch.setenv("RIGAPP_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def outside_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("Other people's measured files are not part of the project, and are absent here.")
    return folder


@pytest.fixture
def command(tmp_path):
    """Run `rigapp ...` as its own process, in a scratch folder."""

    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "rigapp", *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
