"""The files that the Export menu writes."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QWidget

import rigapp
from analysis.signals.sampling import Progress
from rigapp.errors import EXPLAINED, RigappError
from rigapp.formats.tables import write_csv
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import NotReady, cached_study
from rigapp.gui.reanalysis.view import Export, View
from rigapp.gui.widgets import dialogs

if TYPE_CHECKING:
    from rigapp.studies.results import Result as Study


class ExportMenu(QMenu):
    """Filled as it opens, with what the view in front can give."""

    def __init__(self, parent: QWidget, choices: Choices, current: Callable[[], View]) -> None:
        super().__init__(parent)
        self._choices, self._current = choices, current
        self.aboutToShow.connect(self.fill)

    def fill(self) -> None:
        self.clear()
        self.addAction("Report of the whole recording (HTML)…", self.write_report)
        for export in self._exports():
            self.addAction(f"{export.text}…", partial(self._save, export))

    def write_report(self) -> None:
        opened, chosen = self._choices.opened, self._choices.method.keywords()

        def write(path: Path, progress: Progress) -> None:
            cached_study("write_report", opened.recording, path, scope=opened.scope(), **chosen)(progress)

        self._save(Export("", "-report.html", write))

    def _exports(self) -> Iterator[Export]:
        view, opened = self._current(), self._choices.opened
        with suppress(NotReady, *EXPLAINED):
            study, name = view.study(), "-" + view.title.lower().replace(" ", "-")
            marks = {"caveat": view.caveat()} if view.caveat() else {}
            yield Export("These results as a table (CSV)", f"{name}.csv", partial(_write_table, study, marks))
            yield Export("These results in full (JSON)", f"{name}.json", partial(_write_json, study, marks))
            yield from view.exports()
        yield Export(
            "The samples (CSV, MAT, NPZ, HDF5, TDMS)",
            "-samples.csv",
            lambda path, progress: rigapp.export(opened.recording, path, progress=progress),
            "Samples (*.csv *.mat *.npz *.h5 *.tdms)",
            replaces=False,
        )

    def _save(self, export: Export) -> None:
        shell, source = self._choices.shell, self._choices.opened.path
        name = source.stem + export.ending
        path = dialogs.file_to_save(self._current(), "Export", name, export.kinds, replaces=export.replaces)
        if not path:
            return

        def work(progress: Progress) -> None:
            if path.resolve() == source.resolve():
                raise RigappError(f"{path} is the recording itself. Give the export another name.")
            export.write(path, progress)

        offer = ("Open it", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path)))
        shell.tasks.start(f"Writing {path.name}", work, lambda _: shell.banner.info(f"Wrote {path}.", offer))


def _write_table(study: "Study", marks: dict[str, str], path: Path, progress: Progress) -> None:
    rows = [row | marks for row in study.to_rows()]
    write_csv(path, list(rows[0]), (row.values() for row in rows))


def _write_json(study: "Study", marks: dict[str, str], path: Path, progress: Progress) -> None:
    path.write_text(json.dumps(study.to_json() | marks, allow_nan=False), "utf-8")
