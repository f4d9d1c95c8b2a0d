import os
import subprocess
import sys
from contextlib import ExitStack, closing
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":
    # Off screen, Qt finds no fonts there, and lays every letter out as a box of twice its width.
    os.environ.setdefault("QT_QPA_FONTDIR", str(files("matplotlib") / "mpl-data" / "fonts" / "ttf"))
# Tests run side by side, where BLAS's own threads would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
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
            encoding="utf-8",
            **options,
        )
        assert done.returncode == status, done.stderr
        assert "traceback" not in done.stderr.lower()
        return done

    return run


@pytest.fixture
def bench_with():
    """Connect through the real drivers to a simulator in this process. Keywords are a rig's sections."""
    from hardware_sim.server import serve
    from rigapp.bench.connecting import connect as connect_bench
    from rigapp.bench.simulation import simulator_settings
    from rigapp.storage.rig_file import make_rig

    with ExitStack() as stack:

        def connect(*faults, fast=True, **sections):
            sections["simulator"] = {"faults": faults, **sections.get("simulator", {})}
            rig = make_rig(sections)
            address = stack.enter_context(serve(simulator_settings(rig, fast=fast)))
            return stack.enter_context(closing(connect_bench(rig, address, fast=fast)))

        yield connect
