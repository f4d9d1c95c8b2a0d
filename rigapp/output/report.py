"""The report on one recording or many: a self-contained page, and a folder of its figures."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from analysis.signals.sampling import Progress, no_progress
from rigapp.compute.batch import Failure, Workers
from rigapp.errors import RigappError
from rigapp.formats.options import ReadOptions
from rigapp.model.recording import Recording
from rigapp.output.figures import save_chart
from rigapp.output.pages import write_page
from rigapp.output.report_files import figures_folder, files_of, remove_leftovers
from rigapp.output.section import Section, section_of
from rigapp.studies.archive import each_recording, recordings_in
from rigapp.studies.survey import Survey, survey
from rigapp.studies.wording import origin

SECTIONS_ON_THE_PAGE = 20
"""Further recordings get a page each, so that neither the page nor the memory grows without end."""

PathName = str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class _Entry:
    """A row of the table that opens a report on several recordings."""

    name: str
    headline: str
    origin: str = ""
    link: str | None = None
    """None for a file that failed."""
    doubtful: bool = True


class Report:
    """Takes the survey of each of `count` recordings in turn, and writes the page when it is closed."""

    def __init__(self, page: Path, count: int) -> None:
        if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
            raise RigappError(f"A report is an HTML file, such as report.html, and {page} is none.")
        self._page, self._folder, self._several = page, figures_folder(page), count > 1
        # A place that cannot be written should fail before the analysis, not after it.
        page.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=page.parent).close()
        self._earlier = files_of(page)
        self._entries: list[_Entry] = []
        self._sections: dict[int, Section] = {}

    def add(self, path: Path, result: Survey | Failure) -> None:
        place = len(self._entries) + 1
        if isinstance(result, Failure):
            self._entries.append(_Entry(name=str(path), headline=f"Failed. {result.message}"))
            return
        if len(self._sections) < SECTIONS_ON_THE_PAGE:
            prefix = f"{place}_" * self._several
            section = section_of(result, lambda c: save_chart(replace(c, name=prefix + c.name), self._folder))
            self._sections[place], link = section, f"#recording-{place}"
        else:
            page = self._folder / f"{place}.html"
            section = section_of(result, partial(save_chart, folder=figures_folder(page)))
            write_page(page, "report.html", entries=[], sections={place: section})
            link = f"{self._folder.name}/{page.name}"
        self._entries.append(
            _Entry(
                name=str(path),
                headline=section.headline,
                origin=origin(section.simulated),
                link=link,
                doubtful=section.doubtful,
            )
        )

    def close(self) -> None:
        entries = self._entries if self._several or not self._sections else []
        write_page(self._page, "report.html", entries=entries, sections=self._sections)
        remove_leftovers(self._earlier, self._page)


def write_report(
    recordings: Recording | PathName | Iterable[Recording | PathName],
    out: PathName,
    *,
    reading: ReadOptions | None = None,
    workers: Workers | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> Path:
    """Write the page `out` on recordings, files or folders, and return its path.

    Its figures go, as PDF, SVG and CSV, into the folder NAME_figures beside it. `settings` are the keywords
    of `rigapp.infer`, and `brief=True` to skip the comparison of methods. Among several files, one that
    fails is named on the page.
    """
    page = Path(out)
    given = [recordings] if isinstance(recordings, Recording | str | PathLike) else list(recordings)
    opened = [each for each in given if isinstance(each, Recording)]
    files = [each for each in given if not isinstance(each, Recording)]
    paths = recordings_in(files, [figures_folder(page)]) if files or not opened else []
    sources: list[Recording | Path] = [*opened, *paths]
    results = each_recording(
        sources, partial(survey, **settings), reading=reading, workers=workers, progress=progress
    )
    report = Report(page, len(sources))
    for path, result in results:
        if isinstance(result, Failure) and len(sources) == 1:
            raise result.error
        report.add(path, result)
    report.close()
    return page
