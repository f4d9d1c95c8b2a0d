"""The simulated bench as a child process, which ends when its parent does."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import TypeAdapter

from hardware_sim.settings import BenchSettings

SETTINGS = TypeAdapter(BenchSettings)
if sys.platform == "win32":
    _OWN_CONSOLE = subprocess.CREATE_NO_WINDOW
else:
    _OWN_CONSOLE = 0


@contextmanager
def start_simulator(settings: BenchSettings) -> Iterator[str]:
    """Yield the address of its card."""
    # -P keeps the user's folder off the path. Its own session, or on Windows its own hidden console, keeps
    # Ctrl-C and the closing of the user's console from it until it has been parked.
    with (
        tempfile.TemporaryFile() as complaints,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "hardware_sim"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=complaints,
            start_new_session=True,
            creationflags=_OWN_CONSOLE,
        ) as child,
    ):
        assert child.stdin
        assert child.stdout
        try:
            child.stdin.write(SETTINGS.dump_json(settings) + b"\n")
            child.stdin.flush()
            if not (address := child.stdout.readline().decode().strip()):
                child.wait()
                complaints.seek(0)
                last_line = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise ChildProcessError(f"The simulator did not start. {last_line}")
            yield address
        finally:
            child.kill()
