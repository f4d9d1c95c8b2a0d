"""The child's side of `hardware_sim.process`: settings in, address out, and serve until the pipe closes."""

import os
import signal
import sys
from contextlib import suppress

from hardware_sim.process import SETTINGS
from hardware_sim.server import serve

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if line := sys.stdin.buffer.readline():
        with serve(SETTINGS.validate_json(line)) as address, suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), f"{address}\n".encode())
            sys.stdin.buffer.read()
