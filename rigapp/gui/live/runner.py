"""Carry runs and campaigns out on the connected bench, and keep their views up to date."""

import queue
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

import rigapp
from analysis.signals.sampling import Progress
from rigapp.bench.run_controls import Controls
from rigapp.errors import EXPLAINED, RigappError
from rigapp.gui.live.campaign_queue import CampaignQueue
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.run_view import RunView
from rigapp.gui.live.sweep_curves import ANALYSED_SAMPLES, Spans, SweepCurves, spans_of
from rigapp.gui.page import Shell
from rigapp.gui.widgets.messages import Offer
from rigapp.gui.widgets.prompt import Prompt
from rigapp.model.campaign import Campaign, CampaignState, PlainAction, RunAction, action_text
from rigapp.model.log import Event, Take, now
from rigapp.model.plan import Plan
from rigapp.model.recording import Recording
from rigapp.storage.folders import user_folder
from rigapp.studies.wording import counted

if TYPE_CHECKING:
    from rigapp.bench.connection import Bench

Result = TypeVar("Result")


class Runner:
    def __init__(self, shell: Shell, connection: Connection) -> None:
        self._shell, self._connection = shell, connection
        self.view, self.curves, self.queue = RunView(), SweepCurves(shell), CampaignQueue(shell, connection)
        self.prompt = Prompt("Rewire the bench")
        self.view.abort.clicked.connect(self.prompt.refuse)
        self.view.noted_later.connect(self._note_later)
        self.folder = user_folder("data")
        """Where new runs and campaigns are saved."""
        self._last_run: Path | None = None
        self._news: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        """What the bench's thread wants shown, in the order in which it happened."""

    def follow(self) -> None:
        while not self._news.empty():
            self._news.get()()
        self.curves.advance()
        if self.view.controls and self._connection.feed:
            self.view.show_status(self.view.controls.status, self._connection.feed.rate_hz)

    def sweep(self, path: Path, plan: Plan) -> None:
        def job(bench: "Bench", controls: Controls, progress: Progress) -> Recording:
            self._announce(bench, controls, path, plan)
            return rigapp.sweep(path, plan, rig=bench, controls=controls, progress=progress)

        self._start(path.name, job, self._finish, self._resuming(path))

    def resume(self, path: Path) -> None:
        def job(bench: "Bench", controls: Controls, progress: Progress) -> Recording:
            self._announce(bench, controls, path, None)
            return rigapp.resume(path, rig=bench, controls=controls, progress=progress)

        self._start(path.name, job, self._finish, self._resuming(path))

    def record(self, path: Path) -> None:
        def job(bench: "Bench", controls: Controls, progress: Progress) -> Recording:
            from rigapp.bench.sweeping import record_in_place

            self._announce(bench, controls, path, Plan(free=True))
            return record_in_place(path, bench, controls)

        self._start(path.name, job, partial(self._finish, go_on=False))

    def campaign(self, folder: Path, new: Campaign | None = None) -> None:
        """Go on with the campaign in `folder`, or begin a `new` one there."""

        def job(bench: "Bench", controls: Controls, progress: Progress) -> CampaignState:
            from rigapp.bench.campaign import Operator, begin, carry_on, run_file
            from rigapp.bench.campaign_plan import prepared

            def announce(place: int, action: PlainAction) -> None:
                self._news.put(partial(self.queue.follow, folder))
                if isinstance(action, RunAction):
                    self._announce(bench, controls, run_file(folder, action), action.plan)
                else:
                    self._news.put(partial(self.view.begin, action_text(action), controls, kind="other"))

            if new:
                begin(prepared(new, bench.rig), folder)
                self._news.put(partial(self.queue.hand_over, new, folder))
            return carry_on(folder, Operator(self.prompt.ask, announce, controls), bench, progress)

        self._start(folder.name, job, partial(self._finish_campaign, folder))

    def start_queue(self) -> None:
        """Go on with the campaign in hand, or else begin the draft in a new folder."""
        from rigapp.storage.naming import fresh_path

        if self.queue.begun:
            self.campaign(self.queue.begun)
        elif self.queue.draft.action:
            self.campaign(fresh_path(self.folder, self.queue.draft.title).with_suffix(""), self.queue.draft)

    def close(self) -> None:
        """The run has ended by now, though the window has not heard of that."""
        self.follow()
        if self.view.controls and self._last_run and (text := _unstored_notes(self.view.controls)):
            rigapp.add_note(self._last_run, text)

    def tell(self, text: str, offer: Offer) -> None:
        """Good news does not take the place of a warning."""
        if self._shell.banner.kind in ("error", "warning"):
            self._shell.show_status(text)
        else:
            self._shell.banner.info(text, offer)

    def tell_saved(self, path: Path) -> None:
        self.tell(f"Saved {path}", ("Open", lambda: self._shell.open_recording(path)))

    def _start(
        self,
        name: str,
        job: Callable[["Bench", Controls, Progress], Result],
        done: Callable[[Result], object],
        resuming: Offer | None = None,
    ) -> None:
        def abort() -> None:
            controls.aborted = True
            self.prompt.refuse()

        def finish(result: Result) -> None:
            self.follow()
            done(result)

        def failed(error: Exception) -> None:
            self.follow()
            resumable = controls.status.steps_done and isinstance(error, EXPLAINED)
            self._shell.banner.error(error, resuming if resumable else None)

        def ended() -> None:
            if text := _unstored_notes(controls):
                self._note_later(text)
            if self.view.controls is controls:
                self._end(f"{name} stopped early.")

        controls = Controls(
            on_event=lambda event: self._news.put(partial(self._show_event, event)), on_step=self._keep
        )
        with self._shell.banner.catching():
            self._connection.on_bench(
                f"Running {name}",
                lambda bench, progress: job(bench, controls, progress),
                finish,
                abort=abort,
                failed=failed,
                ended=ended,
                # Cancel lies in one place for all work, and a click meant for a study must not end the run.
                cancellable=False,
            )
            self.view.begin(name, controls, kind="other")

    def _announce(self, bench: "Bench", controls: Controls, path: Path, plan: Plan | None) -> None:
        """On the bench's thread, as a run begins or is resumed."""
        from rigapp.storage.opening import is_run

        def show(chosen: Plan, spans: Spans) -> None:
            self._last_run = path
            self.view.begin(path.name, controls, kind="free" if chosen.free else "stepped")
            for event in log.events if log else ():
                self.view.show_event(event)
            if chosen.free or not self._connection.feed:
                self.curves.clear("A recording at one setting has no steps.")
            else:
                self.curves.begin(self._connection.feed, spans)
                if earlier:
                    self.curves.catch_up(earlier)
                self.curves.predict(bench.rig, chosen)

        earlier = rigapp.load(path) if is_run(path) else None
        log = earlier.log if earlier else None
        if chosen := log.plan if log else plan:
            self._news.put(partial(show, chosen, spans_of(chosen, bench.rig)))

    def _keep(self, take: Take) -> None:
        """On the reader's thread as a step ends, when the latest samples are that step's."""
        if feed := self._connection.feed:
            self._news.put(
                partial(self.curves.add, take, feed.history.steady(min(take.samples, ANALYSED_SAMPLES)))
            )

    def _show_event(self, event: Event) -> None:
        self.view.show_event(event)
        if event.kind == "warning":
            self._shell.banner.warning(event.text)

    def _note_later(self, text: str) -> None:
        def show(_: object) -> None:
            self.view.show_event(Event(kind="note", time=now(), text=text, take=0))

        def keep(error: Exception) -> None:
            self.view.note.setText(text)
            if self._shell.banner.kind != "error":
                self._shell.banner.error(error)

        if path := self._last_run:
            self._shell.tasks.start(
                "Adding the note", lambda _: rigapp.add_note(path, text), show, failed=keep
            )
        else:
            keep(RigappError("There is no run to add the note to."))

    def _resuming(self, path: Path) -> Offer:
        return "Resume", lambda: self.resume(path)

    def _end(self, outcome: str) -> None:
        self.prompt.reset()
        self.view.end(outcome)

    def _finish(self, recording: Recording, *, go_on: bool = True) -> None:
        path = recording.path
        self.curves.catch_up(recording)
        if not recording.complete:
            self._shell.banner.info(f"{path.name} keeps its finished steps.", self._resuming(path))
            return
        go_on &= not self.view.aborted
        gaps = len(recording.log.of_kind("gap")) if recording.log else 0
        self._end(f"{path.name} is finished" + (f", with {counted(gaps, 'gap')}." if gaps else "."))
        self.tell_saved(path)
        if go_on and not self.queue.begun:
            self.start_queue()

    def _finish_campaign(self, folder: Path, state: CampaignState) -> None:
        def write(progress: Progress) -> Path:
            from rigapp.output.campaign_page import write_page

            return write_page(folder, state, progress).page

        def offer(page: Path) -> None:
            self.tell(f"Wrote {page}", ("Open", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(page))))

        self.queue.follow(folder)
        if not state.complete:
            say = self._shell.banner.info if self.view.aborted else self._shell.banner.error
            say(f"The campaign has stopped. {state.stopped}", ("Go on", lambda: self.campaign(folder)))
            return
        self._end(f"The campaign {folder.name} is finished.")
        self._shell.tasks.start("Writing the campaign's page", write, offer)
        self.start_queue()


def _unstored_notes(controls: Controls) -> str:
    """Those typed while a run's file was finished, or in a campaign after its last run."""
    return "\n".join(controls.notes.get() for _ in range(controls.notes.qsize()))
