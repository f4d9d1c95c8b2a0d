"""The Connect page: where the signals come from, and the description of the rig."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QLineEdit, QListWidget, QTabWidget

from analysis.models.wiring import MAIN_LAYER, Wiring
from analysis.signals.sampling import Progress
from rigapp.errors import EXPLAINED
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.first_day import check_first_day
from rigapp.gui.live.page import LivePage
from rigapp.gui.live.rig_edits import drop_absent_circuits, set_wiring
from rigapp.gui.live.rig_form import RigForm
from rigapp.gui.live.simulated_faults import SimulatedFaults
from rigapp.gui.live.terminals import Terminals
from rigapp.gui.live.wiring_editor import WiringEditor
from rigapp.gui.page import Shell
from rigapp.gui.theme import set_role
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import (
    ElidedLabel,
    button,
    card,
    column,
    label,
    panel,
    row,
    scrolling,
    set_tip,
)
from rigapp.model.rig import Rig
from rigapp.storage.rig_file import (
    changed,
    file_sections,
    load_rig,
    make_rig,
    parse_rig,
    rig_text,
    save_rig,
    usual_calibration,
)
from rigapp.studies.wording import counted

if TYPE_CHECKING:
    from drivers.card_facts import DetectedCard


def _with_files_read(rig: Rig) -> Rig:
    from rigapp.bench.linked_files import with_files_read

    return with_files_read(rig)


def _same_simulator(one: Rig, other: Rig) -> bool:
    return one.simulator == other.simulator and len(one.circuit_names) == len(other.circuit_names)


class ConnectPage(LivePage):
    title, hint = "Connect", "Choose a card, the simulator or a replay, and describe the rig"

    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__(shell, connection)
        self.rig = self._saved = Rig()
        self.path: Path | None = None
        self._may_connect = self._started = False
        self._unread: dict[str, Any] = {}
        """The saved state, kept for the next start where a rig file could not be read at this one."""
        self.sources = QListWidget()
        self._cards: list[tuple[str, str | None]] = []
        self.server = QLineEdit(placeholderText="host:port, if remote")
        set_tip(self.server, "An NI gRPC Device Server, such as bench-pc:31763")
        self.search_note = label(role="muted", wrap=True)
        self.connect_button = button(
            "Connect", "Connect with these settings (Ctrl+Return)", self.connect_rig, "primary"
        )
        self.disconnect_button = button(
            "Disconnect", "Park the controls, and free the card", connection.release
        )
        self.replay_button = button("Replay a recording…", "Play a file through the live views", self._replay)
        self.first_day_button = button(
            "First-day check…",
            "Try a new card, and write its answers to a file for a bug report",
            lambda: check_first_day(self, shell, connection, self.rig),
        )
        source = card(
            "Source",
            (self.sources, 1),
            row((self.server, 1), button("Find cards", "List the cards there", self.find_cards)),
            self.search_note,
            row((self.connect_button, 1), self.disconnect_button),
            self.first_day_button,
            self.replay_button,
        )
        self.form, self.wiring, self.faults = (
            RigForm(),
            WiringEditor(shell),
            SimulatedFaults(shell, connection),
        )
        self.file_name, self.problem = ElidedLabel(role="heading"), label(wrap=True)
        files = row(
            (self.file_name, 1),
            button("Open rig…", "Read a rig file", self._choose_file),
            button(
                "Save rig…", "Write these settings as a rig file, which commands take as --rig", self._save
            ),
        )
        left = panel(column((source, 1), self.faults))
        left.setFixedWidth(300)
        self.terminals, self.pictures = Terminals(), QTabWidget()
        self.pictures.addTab(self.wiring, "Wiring")
        self.pictures.addTab(scrolling(card("", self.terminals, None)), "Which pin goes where")
        self.drop_button = button("", "", self._drop_absent, "primary")
        middle = column(files, (self.form, 1), self.problem, self.drop_button)
        self.setLayout(row(left, (middle, 1), (self.pictures, 1), margin=8))
        self.form.changed.connect(self._read_form)
        self.wiring.changed.connect(lambda: self._read_form(self.wiring.wiring))
        self.sources.currentRowChanged.connect(self._choose_source)
        self.add_shortcut("Ctrl+Return", "Connect", self.connect_button.click)

    def save_state(self) -> dict[str, Any]:
        if self._unread and self.path is None and self.rig == Rig():
            return self._unread
        edited = rig_text(self.rig) if self.rig != self._saved else None
        return {"path": self.path and str(self.path.absolute()), "edited": edited}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._use(Rig())
        self._unread = state
        with self.shell.banner.catching():
            if path := self.shell.rig_path or state.get("path"):
                self.open_file(Path(path))
            if state.get("edited") and not self.shell.rig_path:
                self._use(parse_rig(state["edited"]))
            # After a rig file that cannot be read, the simulator must not stand in for it unasked.
            self._may_connect, self._unread = True, {}

    def start(self) -> None:
        self._started = True
        super().start()

    def connect_once(self) -> None:
        """Connect when a live page is first seen, so that someone who only reanalyses takes no card."""
        if self._may_connect and self._started:
            self._may_connect = False
            self._connect()

    def teardown(self) -> None:
        self._may_connect = False
        self.connection.close()

    def connect_rig(self) -> None:
        with self.shell.banner.catching():
            self._use(make_rig(self.form.settings()))
            self._unread = {}
            self._connect()

    def connect_with(self, path: Path) -> None:
        with self.shell.banner.catching():
            self.connection.require_free()
            if self._may_drop_edits():
                self.open_file(path)
                self._may_connect = False
                self.connect_rig()
                self.shell.show_page(self.title)

    def open_file(self, path: Path) -> None:
        self._saved, self.path = load_rig(path), path
        self._use(self._saved)

    def save_as(self, path: Path) -> None:
        rig = make_rig(self.form.settings())
        if self.path and rig.coupling.calibration == usual_calibration(self.path):
            # A rig file under a new name is another bench, which must not share this one's tables.
            rig = changed(rig, coupling={"calibration": usual_calibration(path)})
        save_rig(rig, path)
        self.open_file(path)

    def find_cards(self) -> None:
        address = self.server.text().strip() or "local"

        def search(progress: Progress) -> "list[DetectedCard]":
            from drivers.devices import find_cards

            return find_cards(changed(Rig(), card={"address": address}).card.server)

        self.search_note.setText("Looking…")
        self.shell.tasks.start(
            "Looking for cards",
            search,
            lambda cards: self._list_sources(address, cards),
            failed=lambda error: self.search_note.setText(str(error)),
            stopped=self.search_note.clear,
            key="cards",
        )

    def follow_feed(self) -> None:
        self._describe()

    def follow_busy(self) -> None:
        free = self.connection.busy is None
        for control in (self.connect_button, self.first_day_button, self.replay_button):
            control.setEnabled(free)
        self.disconnect_button.setEnabled(free and self.connection.feed is not None)

    def _connect(self) -> None:
        self.connection.open_bench(
            self.rig, self.path.resolve() if self.path and self.rig == self._saved else None
        )

    def _use(self, rig: Rig) -> None:
        self.rig = rig
        self.form.show_settings(rig.model_dump())
        self._describe()

    def _describe(self) -> None:
        """All but the form, in which someone may be typing."""
        rig, bench_feed = self.rig, self.connection.bench_feed
        self.terminals.show_rig(rig)
        if file_sections(rig.model_dump()):
            self.shell.tasks.start(
                "Reading the rig's files", lambda _: _with_files_read(rig), self._show_wiring, key="rig files"
            )
        else:
            self.shell.tasks.cancel("rig files")
            self._show_wiring(rig)
        self.file_name.setText(
            (self.path.name if self.path else "Built-in rig") + ", edited" * (rig != self._saved)
        )
        stale = bench_feed is not None and self.connection.rig != rig
        self._tell("These settings take effect when you connect again." * stale, "warning")
        self.connect_button.setText("Connect again" if bench_feed else "Connect")
        self._list_sources()
        self.follow_busy()

    def _tell(self, text: str, role: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))
        set_role(self.problem, role)
        self.drop_button.hide()

    def _list_sources(self, address: str = "", found: "list[DetectedCard] | None" = None) -> None:
        if found is not None:
            self.search_note.setText("" if found else "The driver sees no card. Check its cable.")
            self._cards += [(address, each.device) for each in found]
        present = self.rig.card.address, None if self.rig.starts_simulator else self.rig.card.device
        self._cards = list(dict.fromkeys([("simulator", None), *self._cards, present]))
        with QSignalBlocker(self.sources):
            self.sources.clear()
            for place, device in self._cards:
                self.sources.addItem(
                    f"{device} on {'this PC' if place == 'local' else place}" if device else "Simulator"
                )
            self.sources.setCurrentRow(self._cards.index(present))

    def _choose_source(self, position: int) -> None:
        address, device = self._cards[position]
        rig = changed(self.rig, card={"address": address, "device": device or Rig().card.device})
        # The list is rebuilt, which it must not be while it is still handling the click.
        QTimer.singleShot(0, self, lambda: self._use(rig))

    def _show_wiring(self, rig: Rig) -> None:
        """Where the rig gives none, a simulator's own is shown."""
        main, feed = rig.wiring.edges(MAIN_LAYER), self.connection.bench_feed
        if main is None and feed and feed.bench.wiring and _same_simulator(feed.bench.rig, rig):
            main = [
                replace(edge, layer=MAIN_LAYER)
                for edge in feed.bench.wiring.edges
                if edge.layer not in feed.bench.rig.wiring.layers
            ]
        further = [edge for name, layer in rig.wiring.layers.items() for edge in layer.edges(name) or ()]
        self.wiring.show_wiring(rig.circuit_names, Wiring(edges=[*(main or ()), *further]), rig.wiring.layers)

    def _read_form(self, wiring: Wiring | None = None) -> None:
        try:
            settings = self.form.settings()
            if wiring is not None:
                set_wiring(settings, wiring)
                self.form.show_settings(settings)
            self._use(make_rig(settings))
        except EXPLAINED as error:
            self._tell(str(error), "error")
            with suppress(*EXPLAINED):
                links = drop_absent_circuits(settings := self.form.settings())
                circuits = counted(len(make_rig(settings).circuit_names), "circuit")
                self.drop_button.setText(f"Keep {circuits}, and drop {counted(links, 'link')} of the others")
                self.drop_button.show()

    def _drop_absent(self) -> None:
        with self.shell.banner.catching():
            drop_absent_circuits(settings := self.form.settings())
            self._use(make_rig(settings))

    def _may_drop_edits(self) -> bool:
        question = "The rig has changes that are not saved. Drop them, and open the other?"
        return self.rig == self._saved or dialogs.confirm(self, question, "Drop them")

    def _choose_file(self) -> None:
        path = dialogs.file_to_open(self, "Open a rig file", "Rig files (*.toml)")
        if path and self._may_drop_edits():
            with self.shell.banner.catching():
                self.open_file(path)

    def _save(self) -> None:
        if path := dialogs.file_to_save(self, "Save the rig file", str(self.path or "rig.toml")):
            with self.shell.banner.catching():
                self.save_as(path)

    def _replay(self) -> None:
        if path := dialogs.file_to_open(self, "Replay a recording"):
            self.connection.replay(path)
