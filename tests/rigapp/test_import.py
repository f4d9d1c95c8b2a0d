import subprocess
import sys

import rigapp

HEAVY = ["PySide6", "nidaqmx", "pyvisa", "grpc", "numba", "scipy", "matplotlib", "h5py", "numpy", "pydantic"]


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)


def test_the_package_and_the_commands_load_nothing_heavy():
    done = python(
        f"import sys, rigapp, rigapp.cli.app; print([name for name in {HEAVY} if name in sys.modules])"
    )
    assert done.stdout == "[]\n", done.stderr


def test_a_users_own_analysis_file_is_named(tmp_path):
    (tmp_path / "analysis.py").write_text("")
    assert "analysis.py hides rigapp's own package" in python("import rigapp", cwd=tmp_path).stderr


def test_every_public_name_exists():
    for package in (rigapp, rigapp.analysis):
        assert [name for name in package.__all__ if not hasattr(package, name)] == []
