"""A view of the open recording. Every study of `rigapp.studies.table` gets one, with no code of its own."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from PySide6.QtWidgets import QWidget

from rigapp.gui.figures.panes import Panes
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import Computation
from rigapp.gui.shortcuts import Shortcut, bind
from rigapp.gui.widgets.controls import column
from rigapp.gui.widgets.study_settings import StudySettings
from rigapp.output.command_line import command_line
from rigapp.studies.presentation import Presentation
from rigapp.studies.table import Study

if TYPE_CHECKING:
    from rigapp.studies.results import Result


class View(QWidget):
    steps: Literal["one", "one or all", "all"] = "one"
    """What the step bar offers."""
    uses_method = False
    shortcuts: Sequence[Shortcut] = ()

    def __init__(self, choices: Choices) -> None:
        super().__init__()
        self.choices = choices
        self.settings: QWidget | None = None
        """Its own, which stand in the side panel."""
        bind(self, self.shortcuts)

    def refresh(self) -> None:
        """Show what has been chosen, or raise `NotReady` or an error that says why not."""
        raise NotImplementedError

    def command(self) -> str:
        """The command line that gives the same numbers."""
        return command_line("info", self.choices.opened.path, reading=self.choices.opened.reading_of_kept)


class StudyView(View):
    """A subclass adds ways to point and drag, to a study that gains by them."""

    set_by_dragging: Sequence[str] = ()
    """The options that are left out of the form."""

    def __init__(self, choices: Choices, study: Study) -> None:
        super().__init__(choices)
        self.study, self.uses_method = study, study.link_method == "any"
        self.steps = "one" if study.steps == "all, one in detail" else study.steps
        self.settings: StudySettings = StudySettings(study, self.set_by_dragging)
        self.settings.changed.connect(choices.changed)
        self.panes = Panes()
        self.setLayout(column(self.panes))
        self._path = choices.opened.path
        self._presentation: Computation[Presentation] = choices.computation(choices.changed.emit)

    @property
    def step(self) -> int | None:
        """The step that is analysed, or None for all."""
        if self.study.steps == "all, one in detail" or self.steps == "all":
            return None
        return self.choices.step if self.study.steps == "one" else self.choices.chosen_step

    def keywords(self) -> dict[str, Any]:
        return (self.choices.method.keywords() if self.uses_method else {}) | self.settings.keywords()

    def result(self) -> "Result":
        """What `command` prints."""
        return self.choices.result(self.study, self.step, self.keywords())

    def caveat(self) -> str:
        """What an export of `result` must say of itself, if it is not a blind result."""
        return ""

    def presentation(self) -> Presentation:
        """Made in the background, since that takes a while for a grid of thousands of steps."""
        result, against = self.result(), self.settings.against
        step = self.choices.step if self.study.steps == "all, one in detail" else None
        return self._presentation.answer(
            (self.step, self.keywords(), step, against),
            "Drawing",
            lambda _: result.present(step=step, against=against),
        )

    def refresh(self) -> None:
        if self._path != self.choices.opened.path:
            # That one file holds phases, say, tells nothing of the next.
            self._path = self.choices.opened.path
            self.settings.forms[0].reset()
        if self.study.steps != "one":
            self.settings.offer_controls_of(self.choices.opened.whole)
        self.draw()

    def draw(self) -> None:
        self.panes.present(self.presentation())

    def command(self, **more: object) -> str:
        opened = self.choices.opened
        truth = opened.truth_keywords if self.study.scored else {}
        against = self.settings.against or None
        return opened.command(self.study.name, self.step, **self.keywords(), **truth, **more, against=against)
