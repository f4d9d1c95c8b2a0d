import threading
from datetime import UTC, datetime

import numpy as np
import pytest

from drivers.card_facts import CardFacts
from rigapp.gui import application
from rigapp.gui.main_window import MainWindow
from rigapp.model.log import Event, RunLog, Take
from rigapp.model.plan import Plan
from rigapp.storage import hdf5


@pytest.fixture(autouse=True)
def no_leaked_thread():
    before = set(threading.enumerate())
    yield
    assert not [thread for thread in set(threading.enumerate()) - before if not thread.daemon]


@pytest.fixture
def window_with(qtbot):
    """Show a window with the pages that `make(shell)` returns, and close it after the test."""
    windows = []

    def show(make=lambda shell: [], rig=None):
        window = MainWindow(rig)
        windows.append(window)
        window.add_pages(make(window.shell))
        with qtbot.waitActive(window):
            window.show()
        window.start_pages()
        return window

    yield show
    for window in windows:
        window.close_without_asking()
        window.deleteLater()


@pytest.fixture
def app(qtbot, monkeypatch):
    """The window with no live pages. `app.settle()` waits for its background work."""
    monkeypatch.setattr(application, "live_pages", lambda shell: [])
    window = application.make_window()

    def settle():
        for _ in range(4):
            qtbot.wait(1)
            qtbot.waitUntil(lambda: window.shell.tasks.idle, timeout=200_000)

    window.settle = settle
    with qtbot.waitActive(window):
        window.show()
    yield window
    window.close_without_asking()
    window.deleteLater()


@pytest.fixture
def write_run(five_circuits):
    """Store a sweep of the five circuits as one of rigapp's own runs."""
    volts_per_count = 10 / 2**15

    def write(path, *couplings, note="", day=1, planned=0, doubted=None, **shape):
        recording, started = five_circuits(*couplings, **shape), datetime(2025, 3, day, 12, tzinfo=UTC)
        counts = [np.round(step.signals / volts_per_count).astype(np.int16) for step in recording.steps]
        taps = tuple(step.tap for step in recording.steps) + (99,) * planned
        card = CardFacts(
            product="USB-6211",
            serial=0,
            simulated=True,
            rate_hz=recording.rate_hz,
            convert_rate_hz=None,
            range_v=10.0,
            scaling=((0.0, volts_per_count),) * 5,
            buffer_samples=1,
            fifo_samples=1,
        )
        log = RunLog(
            run_id=path.name,
            started=started,
            versions={},
            rig="",
            calibration=None,
            channels=tuple(recording.channels),
            wiring=tuple(recording.wiring),
            card=card,
            seed=None,
            fast=True,
            plan=Plan(taps=taps),
            taps=taps,
            step_samples=len(counts[0]),
            takes=tuple(
                Take(
                    number=k,
                    step=k,
                    tap=s.tap,
                    coupling=s.coupling,
                    started=started,
                    first_sample=0,
                    samples=s.samples,
                    doubt="The bench went unwatched." if k == doubted else None,
                )
                for k, s in enumerate(recording.steps)
            ),
            events=(Event(kind="note", time=started, text=note, take=0),) * bool(note),
        )
        hdf5.write(path, log, lambda take, start, stop: counts[take.number][start:stop])
        return path

    return write
