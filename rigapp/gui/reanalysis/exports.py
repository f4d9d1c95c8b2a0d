"""The files that the Export menu writes."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu

import rigapp
from rigapp.errors import EXPLAINED, RigappError
from rigapp.formats.tables import write_csv
from rigapp.gui.reanalysis.computation import NotReady, cached_study
from rigapp.gui.reanalysis.desk import Desk
from rigapp.gui.reanalysis.view import View
from rigapp.gui.tasks import Progress
from rigapp.gui.widgets import dialogs

Writer = Callable[[Path, Progress], object]

_SAMPLE_KINDS = "Samples (*.csv *.mat *.npz *.h5 *.tdms)"


class ExportMenu(QMenu):
    """Filled as it opens, with what the view in front can give."""

    def __init__(self, desk: Desk, current: Callable[[], View]) -> None:
        super().__init__()
        self._desk, self._current = desk, current
        self.aboutToShow.connect(self.fill)

    def fill(self) -> None:
        self.clear()
        view, subject = self._current(), self._desk.subject
        self.addAction("Report of the whole recording (HTML)…", self.write_report)
        try:
            study, own = view.study(), view.exports()
        except (NotReady, *EXPLAINED):
            pass
        else:
            name = "-" + view.title.lower().replace(" ", "-")
            self._offer("These results as a table (CSV)…", f"{name}.csv", partial(_write_table, study))
            self._offer("These results in full (JSON)…", f"{name}.json", partial(_write_json, study))
            for text, ending, write in own:
                self._offer(text, ending, write)
        self._offer(
            "The samples in another format…",
            "-samples.csv",
            lambda path, progress: rigapp.export(subject.recording, path, progress=progress),
            _SAMPLE_KINDS,
        )

    def write_report(self) -> None:
        subject, chosen = self._desk.subject, self._desk.method.keywords()

        def write(path: Path, progress: Progress) -> None:
            cached_study("write_report", subject.recording, path, scope=subject.scope(), **chosen)(progress)

        self._save("-report.html", write)

    def _offer(self, text: str, ending: str, write: Writer, kinds: str = "") -> None:
        self.addAction(text, lambda: self._save(ending, write, kinds))

    def _save(self, ending: str, write: Writer, kinds: str = "") -> None:
        shell, source = self._desk.shell, self._desk.subject.path
        if not (path := dialogs.file_to_save(self._current(), "Export", source.stem + ending, kinds)):
            return

        def work(progress: Progress) -> None:
            if path.exists() and path.samefile(source):
                raise RigappError(f"{path} is the recording itself. Give the export another name.")
            write(path, progress)

        offer = ("Open it", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path)))
        shell.tasks.start(f"Writing {path.name}", work, lambda _: shell.banner.info(f"Wrote {path}.", offer))


def _write_table(study: Any, path: Path, progress: Progress) -> None:
    rows = study.to_rows()
    write_csv(path, list(rows[0]), (row.values() for row in rows))


def _write_json(study: Any, path: Path, progress: Progress) -> None:
    path.write_text(json.dumps(study.to_json(), allow_nan=False), "utf-8")
