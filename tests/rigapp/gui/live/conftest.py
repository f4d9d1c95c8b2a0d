import pytest
from PySide6.QtCore import Qt

import rigapp
from rigapp.gui import application
from rigapp.gui.application import live_pages
from rigapp.storage.folders import user_folder
from rigapp.storage.rig_file import load_rig

PATIENCE_MS = 90_000


class Lab:
    """The live pages of a window, and ways to work them."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.banner = qtbot, window, window.shell.banner
        self.connect, self.look, self.infer, self.sweep = (
            window.pages[title] for title in ("Connect", "Look", "Infer", "Sweep")
        )
        self.connection = self.look.connection

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def click(self, button):
        self.until(button.isEnabled)
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def set_tap(self, tap):
        self.until(self.look.bar.tap.isEnabled)
        self.look.bar.tap.setValue(tap)
        self.until(lambda: self.connection.feed.tap == tap and not self.connection.busy)

    def start(self, plan):
        self.window.show_page("Sweep")
        self.sweep.editor.set_plan(plan)
        self.click(self.sweep.start_button)
        return self.sweep.run.controls

    def saved_runs(self):
        paths = sorted(user_folder("data").glob("*.h5"), key=lambda path: path.stat().st_mtime)
        return [rigapp.load(path) for path in paths]

    @property
    def simulator(self):
        return self.connection.bench_feed.bench.simulator


@pytest.fixture
def lab_with(qtbot, window_with):
    return lambda rig=None: Lab(qtbot, window_with(live_pages, rig))


@pytest.fixture
def whole_lab(qtbot):
    """With every page, and not yet connected."""
    window = application.make_window()
    window.show_page("Recordings")
    window.show()
    yield Lab(qtbot, window)
    window.close_without_asking()


@pytest.fixture
def served_rig(tmp_path):
    """A rig file that names a bench which outlives the window."""
    from hardware_sim.control import SimulatorControl
    from hardware_sim.server import serve
    from rigapp.bench.simulation import simulator_settings

    with serve(simulator_settings(load_rig())) as address:
        path = tmp_path / "rig.toml"
        path.write_text(f'# ours\n[card]\naddress = "{address}"\n[coupling]\nsettle_s = 0.05\n')
        yield path, SimulatorControl(address)


@pytest.fixture
def lab(served_rig, lab_with):
    return lab_with(served_rig[0])
