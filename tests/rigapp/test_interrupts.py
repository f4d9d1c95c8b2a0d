import signal
import threading

from rigapp import interrupts


def test_a_closing_console_is_held_open_until_the_main_thread_has_been_told(monkeypatch):
    told = threading.Event()
    monkeypatch.setattr(interrupts.time, "sleep", told.wait)
    before = signal.signal(signal.SIGINT, lambda *_: told.set())
    try:
        assert not interrupts.hold_closing_console(0)
        handler = threading.Thread(target=interrupts.hold_closing_console, args=[2])
        handler.start()
        while handler.is_alive():
            handler.join(0.01)
    finally:
        signal.signal(signal.SIGINT, before)
    assert told.is_set()
