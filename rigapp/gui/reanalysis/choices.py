"""What the user has chosen, which all views share: the recording, the step and the method."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

import rigapp
from analysis.signals.sampling import Progress
from rigapp.gui.page import Shell
from rigapp.gui.reanalysis.computation import Computation, Waiting
from rigapp.gui.reanalysis.open_recording import OpenRecording
from rigapp.gui.widgets.study_settings import MethodPanel
from rigapp.studies.table import Study

if TYPE_CHECKING:
    from rigapp.studies.results import Result


class Choices(QObject):
    changed = Signal()
    """The view in front should be brought up to date."""
    reread_requested = Signal()
    view_requested = Signal(str)

    def __init__(self, parent: QObject, shell: Shell, opened: OpenRecording) -> None:
        super().__init__(parent)
        self.shell, self.opened = shell, opened
        self.step = 0
        self.all_steps = True
        """Whether a view that can pool the steps does so."""
        self.method = MethodPanel()
        self.method.changed.connect(self.changed)
        self._computations: list[Computation[Any]] = []
        self._results: dict[tuple[str, bool], Computation[Result]] = defaultdict(
            lambda: self.computation(self._study_ended, quiet=False)
        )

    @property
    def chosen_step(self) -> int | None:
        """None for the whole recording."""
        return None if self.all_steps or len(self.opened.whole.steps) == 1 else self.step

    def computation(self, ended: Callable[[], object], *, quiet: bool = True) -> Computation[Any]:
        """Make one that stops with the recording."""
        self._computations.append(Computation(self.shell, ended, quiet=quiet))
        return self._computations[-1]

    def set_opened(self, opened: OpenRecording) -> None:
        if opened.path != self.opened.path:
            self.step, self.all_steps = 0, True
        self.opened, self.step = opened, min(self.step, len(opened.whole.steps) - 1)
        for computation in self._computations:
            computation.forget()
        self.changed.emit()

    def go_to(self, step: int, *, all_steps: bool = False) -> None:
        self.step, self.all_steps = max(0, min(step, len(self.opened.whole.steps) - 1)), all_steps
        self.changed.emit()

    def result(self, study: Study, step: int | None, keywords: dict[str, Any]) -> "Result":
        """The study of one step, or of all. One step does not wait for the rest."""

        def work(progress: Progress) -> "Result":
            with rigapp.Workers() as workers:
                result = study.run(recording, scope=scope, workers=workers, progress=progress, **keywords)
            # For the views that present it on the window's thread, which its imports would stall.
            result.present()
            return result

        recording, scope = self.opened.recording, self.opened.scope(step)
        try:
            return self._results[study.name, step is None].answer(
                (step, keywords), f"Analysing: {study.title}", work
            )
        except Waiting:
            # Each study takes every core and a process for each, so the one in front goes first.
            for (name, _), other in self._results.items():
                if name != study.name:
                    other.suspend()
            raise

    def known_of_all(self, study: Study, keywords: dict[str, Any]) -> "Result | None":
        return self._results[study.name, True].known((None, keywords))

    def _study_ended(self) -> None:
        """Go on with one that had to wait, whose finished steps are in the cache."""
        self.changed.emit()
        studies = self._results.values()
        for study in studies:
            if not any(each.running for each in studies):
                study.go_on()
