"""The Compare page: any study of several recordings, overlaid or averaged."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QStackedWidget

from analysis.signals.sampling import Progress, share
from rigapp.errors import EXPLAINED
from rigapp.gui.figures.panes import Panes
from rigapp.gui.page import Page, Shell
from rigapp.gui.reanalysis.computation import Computation, NotReady
from rigapp.gui.widgets.controls import (
    GAP,
    as_tip,
    button,
    card,
    choice,
    column,
    panel,
    row,
    scrolling,
    set_tip,
)
from rigapp.gui.widgets.messages import Notice
from rigapp.gui.widgets.study_settings import MethodPanel, StudySettings
from rigapp.model.recording import Recording
from rigapp.studies.presentation import Presentation
from rigapp.studies.table import STUDIES, Study

if TYPE_CHECKING:
    from rigapp.studies.results import Result

_Studied = list[tuple[Recording, "Result"]]


class ComparePage(Page):
    title, hint = "Compare", "Overlay or average a study of several recordings"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._paths: list[Path] = []
        self.runs = QListWidget()
        self.runs.setFixedHeight(150)
        self.runs.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.runs.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.study = choice(study.title for study in STUDIES.values())
        self.study.setCurrentText(STUDIES["synchrony"].title)
        self.average = QCheckBox("Average the recordings")
        set_tip(self.average, "Draw their mean with its standard error, instead of a curve for each")
        self.method = MethodPanel()
        self._settings: dict[str, StudySettings] = {}
        self._forms = column(self.method)
        self._results: Computation[_Studied] = Computation(shell, self.refresh)
        self._shown: Computation[Presentation] = Computation(shell, self.refresh, quiet=True)
        self.panes = Panes()
        self.retry = button("Run again", "Start the work again", self._run_again, "primary")
        self.notice = Notice("", "", self.retry)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.notice)
        self._stack.addWidget(self.panes)
        choose = button(
            "Choose recordings…", "Select them in the list", lambda: shell.show_page("Recordings")
        )
        side = scrolling(
            panel(
                column(
                    card("Recordings", self.runs, choose),
                    card("Study", self.study, self.average, self._forms),
                    None,
                )
            )
        )
        side.setFixedWidth(270)
        self.setLayout(row(side, (self._stack, 1), margin=GAP))
        for changed in (
            self.runs.itemChanged,
            self.study.currentIndexChanged,
            self.average.toggled,
            self.method.changed,
        ):
            changed.connect(self.refresh)

    def compare(self, paths: Sequence[Path]) -> None:
        self._paths = list(paths)
        self._results.forget()
        self._shown.forget()
        self.runs.clear()
        stems = Counter(path.stem for path in paths)
        for path in paths:
            item = QListWidgetItem(path.stem if stems[path.stem] == 1 else f"{path.parent.name}/{path.stem}")
            item.setToolTip(as_tip(f"{path}\nDouble-click to change its label in the figures."))
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setCheckState(Qt.CheckState.Checked)
            self.runs.addItem(item)
        self.shell.show_page(self.title)
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        study = list(STUDIES.values())[self.study.currentIndex()]
        if study.name not in self._settings:
            self._settings[study.name] = made = StudySettings(study)
            made.changed.connect(self.refresh)
            self._forms.insertWidget(0, made)
        for name, settings in self._settings.items():
            settings.setVisible(name == study.name)
        self.method.setVisible(study.link_method == "any")
        try:
            self._draw(study, self._settings[study.name])
        except (NotReady, *EXPLAINED) as error:
            obstacle = (
                error if isinstance(error, NotReady) else NotReady("These cannot be compared", str(error))
            )
            self.notice.say(obstacle.heading, obstacle.text)
            self.retry.setVisible(obstacle.retry is not None)
            self._stack.setCurrentWidget(self.notice)

    def _draw(self, study: Study, settings: StudySettings) -> None:
        ticked: dict[str, Path] = {}
        for k, path in enumerate(self._paths):
            if (item := self.runs.item(k)).checkState() == Qt.CheckState.Checked:
                ticked[f"{item.text()} ({k + 1})" if item.text() in ticked else item.text()] = path
        labels, paths = list(ticked), list(ticked.values())
        if len(paths) < 2:
            raise NotReady(
                "Choose two or more recordings",
                "Under Recordings, click them with Ctrl or Shift held, and press Compare.",
            )
        keywords = settings.keywords() | (self.method.keywords() if study.link_method == "any" else {})
        question, average, against = (study, paths, keywords), self.average.isChecked(), settings.against
        studied = self._results.answer(
            question, f"{study.title} of {len(paths)} recordings", partial(_study_each, *question)
        )
        settings.offer_controls_of(studied[0][0])
        work = partial(_compare, labels, studied, average, against)
        self.panes.present(self._shown.answer((question, labels, average, against), "Drawing", work))
        self._stack.setCurrentWidget(self.panes)

    def _run_again(self) -> None:
        self._results.forget()
        self._shown.forget()
        self.refresh()


def _compare(
    labels: list[str], studied: _Studied, average: bool, against: Sequence[str], progress: Progress
) -> Presentation:
    from rigapp.studies.comparison import compare

    results = {label: result for label, (_, result) in zip(labels, studied, strict=True)}
    return compare(results, average=average, against=against)


def _study_each(study: Study, paths: list[Path], keywords: dict[str, Any], progress: Progress) -> _Studied:
    import rigapp

    with rigapp.Workers() as workers:
        workers.files = len(paths)
        return [
            (
                recording,
                study.run(recording, workers=workers, progress=share(progress, k, len(paths)), **keywords),
            )
            for k, recording in enumerate(map(rigapp.load, paths))
        ]
