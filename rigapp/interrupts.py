"""The ways in which a terminal or the system asks a program to end."""

import signal
from collections.abc import Callable
from types import FrameType


def on_interrupt(handler: Callable[[int, FrameType | None], object]) -> None:
    """Handle Ctrl-C, a plain kill and a closed terminal alike, so that each can park the coupling.

    Closing a console on Windows gives no time for that.
    """
    for name in {"SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"} & set(signal.Signals.__members__):
        # Under nohup, a run is meant to outlive its terminal.
        if name != "SIGHUP" or signal.getsignal(signal.Signals[name]) != signal.SIG_IGN:
            signal.signal(signal.Signals[name], handler)
