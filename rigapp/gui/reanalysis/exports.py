"""The files that the Export menu writes. Each figure has a button of its own."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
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
from rigapp.gui.reanalysis.computation import NotReady
from rigapp.gui.reanalysis.view import StudyView, View
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.messages import Offer
from rigapp.storage.safe_write import write_bytes
from rigapp.studies.table import Study

if TYPE_CHECKING:
    from rigapp.studies.results import Result


@dataclass(frozen=True)
class _Export:
    text: str
    ending: str
    """Added to the recording's stem, for the name that is suggested."""
    write: Callable[[Path, Progress], object]
    """Called in the background."""
    kinds: str = ""
    """The file dialog's filter, where more than the ending's suffix is allowed."""
    replaces: bool = True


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
            with rigapp.Workers() as workers:
                rigapp.write_report(
                    opened.recording, path, scope=opened.scope(), workers=workers, progress=progress, **chosen
                )

        self._save(_Export("", "-report.html", write))

    def write_rig(self) -> None:
        """Save the twin of the view in front."""
        for export in self._exports():
            if export.ending.endswith(".toml"):
                self._save(export)

    def _exports(self) -> Iterator[_Export]:
        view, opened = self._current(), self._choices.opened
        if isinstance(view, StudyView):
            with suppress(NotReady, *EXPLAINED):
                yield from _of_result(view.result(), view.study, view.caveat())
        yield _Export(
            "The samples (CSV, MAT, NPZ, HDF5, TDMS)",
            "-samples.csv",
            lambda path, progress: rigapp.export(opened.recording, path, progress=progress),
            "Samples (*.csv *.mat *.npz *.h5 *.tdms)",
            replaces=False,
        )

    def _save(self, export: _Export) -> None:
        shell, source = self._choices.shell, self._choices.opened.path
        name = source.stem + export.ending
        path = dialogs.file_to_save(self._current(), "Export", name, export.kinds, replaces=export.replaces)
        if not path:
            return

        def work(progress: Progress) -> None:
            if path.resolve() == source.resolve():
                raise RigappError(f"{path} is the recording itself. Give the export another name.")
            export.write(path, progress)

        offer: Offer = ("Open it", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path)))
        if path.suffix == ".toml":
            offer = ("Open it as a rig", lambda: shell.open_rig(path))
        shell.tasks.start(f"Writing {path.name}", work, lambda _: shell.banner.info(f"Wrote {path}.", offer))


def _of_result(result: "Result", study: Study, caveat: str) -> Iterator[_Export]:
    def write_table(path: Path, progress: Progress) -> None:
        rows = [row | marks for row in result.to_rows()]
        write_csv(path, list(rows[0]), (row.values() for row in rows))

    def write_json(path: Path, progress: Progress) -> None:
        write_bytes(path, json.dumps(result.to_json() | marks, allow_nan=False).encode(), replace=True)

    name, marks = study.name, {"caveat": caveat} if caveat else {}
    yield _Export("These results as a table (CSV)", f"-{name}.csv", write_table)
    yield _Export("These results in full (JSON)", f"-{name}.json", write_json)
    if suffixes := study.saves:
        what = "rig file" if ".toml" in suffixes else "network"
        yield _Export(
            f"This {what} ({', '.join(suffix[1:].upper() for suffix in suffixes)})",
            f"-{name}{suffixes[0]}",
            lambda path, progress: rigapp.save(result, path),
            ";;".join(f"{suffix[1:].upper()} (*{suffix})" for suffix in suffixes),
            replaces=False,
        )
