"""The queue, which is a campaign: it is saved at each change, and is there again at the next start."""

import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem, QMenu, QWidget

from analysis.models.wiring import Wiring
from rigapp.errors import RigappError
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.plan_editor import cost_text
from rigapp.gui.page import Shell
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import button, column, label, row, set_tip
from rigapp.gui.widgets.form import typed_number
from rigapp.gui.widgets.wiring_file import choose_wiring
from rigapp.model.campaign import (
    Action,
    Campaign,
    CheckAction,
    LoopAction,
    RewireAction,
    RunAction,
    StudyRequest,
    WaitAction,
    action_text,
)
from rigapp.model.plan import Plan
from rigapp.model.wiring import Links, as_written
from rigapp.storage.campaign_file import STATE_FILE, load_campaign, load_state, save_campaign
from rigapp.storage.folders import user_folder
from rigapp.storage.toml_file import checked

_PLACE = Qt.ItemDataRole.UserRole
_BEGUN = "campaign in hand"
_CAMPAIGN_FILES = "Campaign files (*.toml)"


class CampaignQueue(QWidget):
    """Lists what remains of the campaign that was `begun`, and under it the `draft` of the next."""

    changed = Signal()

    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__()
        self._shell, self._connection = shell, connection
        self._file = user_folder("config") / "queue.toml"
        self.draft = Campaign()
        self.begun: Path | None = None
        self._remaining: Sequence[Action] = ()
        self.list = QListWidget()
        self.list.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.list.setMinimumHeight(50)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.model().rowsMoved.connect(self._take_order, Qt.ConnectionType.QueuedConnection)
        set_tip(self.list, "Start works through these from the top, as one campaign. Drag one to move it.")
        self.up = button("Up", "Do this sooner", lambda: self._move(-1), "quiet")
        self.down = button("Down", "Do this later", lambda: self._move(1), "quiet")
        self.remove = button("Remove", "Drop this from the queue", self._remove, "quiet")
        self.menu = QMenu(self)
        self.menu.addAction("Add a wait…", self._add_wait)
        self.menu.addAction("Add a check of the bench", lambda: self.add(CheckAction(check="stop")))
        self.menu.addAction("Add a rewiring…", self._add_rewiring)
        self.menu.addSeparator()
        self.menu.addAction("Add a campaign file…", self._open)
        self.menu.addAction("Save as a campaign file…", self._save_as)
        more = button("More…", "Waits, checks, rewirings and campaign files", role="quiet")
        more.setMenu(self.menu)
        tools = row((label("Queue", "heading"), 1), self.up, self.down, self.remove, more)
        tools.setSpacing(0)
        self.setLayout(column(tools, (self.list, 1)))
        connection.changed.connect(self._follow_rig)
        self._follow_rig()

    def restore(self) -> None:
        """Either file may be damaged, which must not hide what the other holds."""
        with self._shell.banner.catching():
            if self._file.exists():
                self.draft = load_campaign(self._file)
                self._list()
        with self._shell.banner.catching():
            if (begun := self._shell.settings.get(_BEGUN, "")) and Path(begun, STATE_FILE).exists():
                self.follow(Path(begun))

    def follow(self, begun: Path | None) -> None:
        """Show what remains of the campaign in that folder, and remember it for as long as anything does."""
        state = load_state(begun) if begun else None
        self._remaining = state.actions[len(state.outcomes) :] if state else ()
        self.begun = begun if self._remaining else None
        self._shell.settings.set(_BEGUN, str(self.begun or ""))
        self._list()

    def hand_over(self, started: Campaign, folder: Path) -> None:
        """That draft has been begun in `folder`. What was added to it since stays."""
        self.follow(folder)
        later = [each for each in self.draft.action if not any(each is one for one in started.action)]
        self._change(later, Campaign())

    def add(self, action: Action) -> None:
        self._change([*self.draft.action, action])
        self.list.setCurrentRow(self.list.count() - 1)

    def add_run(self, name: str, plan: Plan) -> None:
        stem = "-".join(re.findall(r"\w+", name[:50])) or "run"
        taken = {each.run.casefold() for each in self.draft.action if isinstance(each, RunAction)}
        names = (stem + f"-{count}" * (count > 1) for count in itertools.count(1))
        studies = StudyRequest(name="infer"), StudyRequest(name="synchrony")
        self.add(
            RunAction(
                run=next(each for each in names if each.casefold() not in taken), plan=plan, studies=studies
            )
        )

    def _change(self, actions: Sequence[Action], about: Campaign | None = None) -> None:
        self.draft = (about or self.draft).model_copy(update={"action": tuple(actions), "rig": None})
        self._list()
        with self._shell.banner.catching():
            save_campaign(self.draft, self._file, replace=True)

    def _follow_rig(self) -> None:
        self._cost_text = cache(partial(cost_text, self._connection.rig))
        self._list()

    def _list(self) -> None:
        self.list.clear()
        for action in self._remaining:
            item = QListWidgetItem(f"▸ {self._text(action)}", self.list)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
        for place, action in enumerate(self.draft.action):
            # A drag copies an item's data through Qt, which a number survives.
            QListWidgetItem(self._text(action), self.list).setData(_PLACE, place)
        self.changed.emit()

    def _text(self, action: Action) -> str:
        if isinstance(action, LoopAction):
            passes = action.repeat * (len(action.wirings) or 1)
            return f"{passes} times: " + "; ".join(map(self._text, action.action))
        text = action_text(action)
        if isinstance(action, RunAction):
            with suppress(RigappError):
                text += f": {self._cost_text(action.plan)}"
        return text

    def _take_order(self) -> None:
        places = (self.list.item(k).data(_PLACE) for k in range(self.list.count()))
        self._change([self.draft.action[place] for place in places if place is not None])

    def _move(self, places: int) -> None:
        position = self.list.currentRow()
        if len(self._remaining) <= min(position, position + places) and position + places < self.list.count():
            self.list.insertItem(position + places, self.list.takeItem(position))
            self._take_order()
            self.list.setCurrentRow(position + places)

    def _remove(self) -> None:
        if (position := self.list.currentRow()) >= len(self._remaining):
            self.list.takeItem(position)
            self._take_order()
        elif position >= 0 and self._connection.busy:
            self._shell.banner.info("This belongs to the campaign in hand. Abort that first.")
        elif position >= 0 and dialogs.confirm(
            self, f"Leave the campaign in {self.begun} unfinished?", "Leave it"
        ):
            self.follow(None)

    def _add_wait(self) -> None:
        if typed := dialogs.text_given(self, "The time to wait, in minutes:"):
            with self._shell.banner.catching():
                self.add(checked(WaitAction, {"wait_s": 60 * typed_number(typed, "The wait")}, "The wait"))

    def _add_rewiring(self) -> None:
        def take(wiring: Wiring, *_: object) -> None:
            self.add(RewireAction(rewire=checked(Links, as_written(wiring.edges), "The wiring")))

        choose_wiring(self, self._shell, self._connection.rig.circuit_names, take)

    def _open(self) -> None:
        if path := dialogs.file_to_open(self, "Add a campaign file", _CAMPAIGN_FILES):
            with self._shell.banner.catching():
                campaign = load_campaign(path)
                self._change([*self.draft.action, *campaign.action], campaign)
                if (rig := campaign.rig) and rig.resolve() != self._connection.rig_file:
                    offer = "Connect with it", lambda: self._shell.open_rig(rig)
                    self._shell.banner.warning(
                        f"The queue runs on the connected bench. This campaign is for {rig}.", offer
                    )

    def _save_as(self) -> None:
        if path := dialogs.file_to_save(self, "Save the campaign", "campaign.toml"):
            with self._shell.banner.catching():
                save_campaign(
                    self.draft.model_copy(update={"rig": self._connection.rig_file}), path, replace=True
                )
                if not self._connection.rig_file:
                    self._shell.banner.warning(
                        f"{path.name} names no rig file, so `rigapp campaign` would simulate it."
                    )
