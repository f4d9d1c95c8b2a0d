"""The ways in which a terminal or the system asks a program to end."""

import _thread
import functools
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType

# Windows ends a process as soon as the handler of a closed console returns, and after 5 s at the latest.
_CTRL_CLOSE_EVENT, _CLOSING_S = 2, 5.0


def on_interrupt(handler: Callable[[int, FrameType | None], object]) -> None:
    """Handle Ctrl-C, a plain kill and a closed terminal alike, so that each can park the controls."""
    for name in {"SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"} & set(signal.Signals.__members__):
        # Under nohup, a run is meant to outlive its terminal.
        if name != "SIGHUP" or signal.getsignal(signal.Signals[name]) != signal.SIG_IGN:
            signal.signal(signal.Signals[name], handler)
    _watch_console()


def hold_closing_console(event: int) -> bool:
    """Windows calls this on a thread of its own. It interrupts the main one, and gives that time to park."""
    if event != _CTRL_CLOSE_EVENT:
        return False
    _thread.interrupt_main()
    time.sleep(_CLOSING_S)
    return True


@functools.cache
def _watch_console() -> object:
    """The cache keeps the callback alive, which Windows holds only by its address."""
    callback = None
    if sys.platform == "win32":
        import ctypes
        from ctypes import wintypes

        callback = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)(hold_closing_console)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(callback, True)
    return callback
