"""The simulated bench as a child process, which ends when its parent does."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import TypeAdapter

from hardware_sim.settings import BenchSettings

SETTINGS = TypeAdapter(BenchSettings)


@contextmanager
def start_simulator(settings: BenchSettings) -> Iterator[str]:
    """Yield the address of its card."""
    # -P keeps the user's folder off the path. Its own session keeps Ctrl-C from it until it has been parked.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "hardware_sim"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as child:
        assert child.stdin
        assert child.stdout
        try:
            child.stdin.write(SETTINGS.dump_json(settings) + b"\n")
            child.stdin.flush()
            if not (address := child.stdout.readline().decode().strip()):
                raise ChildProcessError("The simulator did not start. Its own message stands above.")
            yield address
        finally:
            child.kill()
