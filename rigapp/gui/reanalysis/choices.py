"""What the user has chosen, which all views share: the recording, the step and the method."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from rigapp.gui.page import Shell
from rigapp.gui.reanalysis.computation import Computation, cached_study
from rigapp.gui.reanalysis.open_recording import OpenRecording
from rigapp.gui.widgets.method_panel import MethodPanel

if TYPE_CHECKING:
    from rigapp.studies.network_results import NetworkStudy


class Choices(QObject):
    changed = Signal()
    """The view in front should be brought up to date."""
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
        self._of_all: Computation[NetworkStudy] = self.computation()
        self._of_step: Computation[NetworkStudy] = self.computation()

    @property
    def chosen_step(self) -> int | None:
        """None for the whole recording."""
        return None if self.all_steps or len(self.opened.whole.steps) == 1 else self.step

    def computation(self, ended: Callable[[], object] | None = None) -> Computation[Any]:
        """Make one that stops with the recording. Its end refreshes the view, or else calls `ended`."""
        self._computations.append(Computation(self.shell, ended or self.changed.emit, quiet=bool(ended)))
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

    def networks(self, step: int | None = None) -> "NetworkStudy":
        """The study of one step, or of all, by the chosen method. One step does not wait for the rest."""
        opened, chosen = self.opened, self.method.keywords()
        study = self._of_all.known((None, chosen))
        if study and step is not None and not study.steps[step].failed:
            from rigapp.studies.networks import gather, scored

            found = {step: [study.steps[step]]}
            return scored(gather(opened.recording, found, study.requested_method, study.options), study.truth)
        work = cached_study("infer", opened.recording, scope=opened.scope(step), **chosen)
        computation = self._of_all if step is None else self._of_step
        return computation.answer((step, chosen), "Inferring the network", work)
