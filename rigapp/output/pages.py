"""A self-contained HTML page, and the folder beside it with its figures as PDF, SVG and CSV.

Every value is escaped, so names and notes stay text. Nothing is replaced or removed that is not rigapp's own.
"""

import base64
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count
from pathlib import Path
from urllib.parse import unquote

import jinja2

from rigapp.formats.tables import csv_bytes
from rigapp.output.own_files import is_replaceable, refuse_others_file, write_own
from rigapp.studies.presentation import Figure, Presentation, Table
from rigapp.studies.wording import counted, number


@dataclass(frozen=True, kw_only=True)
class Drawing:
    files: dict[str, bytes]
    """By suffix."""
    wide: bool


def draw(figure: Figure) -> Drawing:
    # Imported here because a report draws in other processes, where it has them.
    from rigapp.output.figures import is_wide, render

    return Drawing(files=render(figure, (".svg", ".pdf", ".csv")), wide=is_wide(figure))


def page_figures(shown: Presentation) -> list[Figure]:
    return [figure for figure in shown.figures if not figure.detail]


@dataclass(frozen=True, kw_only=True)
class SavedFigure:
    caption: str
    files: str
    """The path of its files from the page, without the suffix."""
    data_uri: str
    wide: bool


@dataclass(frozen=True, kw_only=True)
class Section:
    """A presentation whose figures have been drawn. It holds no arrays."""

    title: str
    sentences: Sequence[str]
    figures: Sequence[SavedFigure] = ()
    tables: Sequence[tuple[Table, str | None]] = ()
    """Each with the path of its CSV from the page, if it has one."""
    notes: Sequence[str] = ()


class Page:
    """Fails at once if the page cannot be written, and not after the analysis."""

    def __init__(self, path: Path, figures: Path) -> None:
        refuse_others_file(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
        self.path, self.figures = path, figures
        self._earlier = _linked_files(path)

    def section(
        self,
        title: str,
        shown: Presentation,
        *,
        prefix: str = "",
        tables: Path | None = None,
        drawings: Mapping[str, Drawing] | None = None,
    ) -> Section:
        """Save the figures that are no detail. With a folder for `tables`, write those as CSV too.

        `drawings` holds the figures by name, if they have been drawn already.
        """
        return Section(
            title=title,
            sentences=list(filter(None, [*shown.warnings, shown.headline, *shown.sentences])),
            figures=[
                self._figure(prefix, figure, drawings[figure.name] if drawings else draw(figure))
                for figure in page_figures(shown)
            ],
            tables=[(table, self._table(tables, table) if tables else None) for table in shown.tables],
            notes=shown.notes,
        )

    def write(self, template: str, /, **values: object) -> None:
        """Fill a template of output/templates, and remove the files that only the earlier page linked to."""
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("rigapp.output"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters |= {"number": number, "counted": counted}
        text = templates.get_template(template).render(version=version("rigapp"), **values)
        write_own(self.path, text.encode(errors="replace"))
        # A copy of a page links to the figures of its original, which are not the copy's to remove.
        left = {path for path in self._earlier - _linked_files(self.path) if self.figures in path.parents}
        for path in filter(is_replaceable, left):
            path.unlink(missing_ok=True)
        for folder in sorted({path.parent for path in left}, reverse=True):
            with suppress(OSError):  # Only an empty folder can be removed.
                folder.rmdir()

    def _figure(self, prefix: str, figure: Figure, drawing: Drawing) -> SavedFigure:
        return SavedFigure(
            caption=figure.caption or f"{figure.title}.",
            files=self._save(self.figures, prefix + figure.name, drawing.files),
            data_uri="data:image/svg+xml;base64," + base64.b64encode(drawing.files[".svg"]).decode(),
            wide=drawing.wide,
        )

    def _table(self, folder: Path, table: Table) -> str:
        return self._save(folder, table.name, {".csv": csv_bytes(*table.numbers())}) + ".csv"

    def _save(self, folder: Path, name: str, files: dict[str, bytes]) -> str:
        stem = free_stem(folder, name, list(files))
        for suffix, content in files.items():
            write_own(folder / (stem + suffix), content)
        return f"{folder.name}/{stem}"


def figures_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}_figures")


def free_stem(folder: Path, name: str, suffixes: Sequence[str]) -> str:
    """`name`, or where the user has a file of that name, the same with a number."""
    stems = (name + f"-{k}" * (k > 1) for k in count(1))
    return next(stem for stem in stems if all(is_replaceable(folder / (stem + each)) for each in suffixes))


def _linked_files(page: Path) -> set[Path]:
    """The files below a page of ours that it links to, and those of the further pages among them."""
    if not (page.is_file() and is_replaceable(page)):
        return set()
    links = re.findall(r'<a href="\./([^"]+)">', page.read_text("utf-8", errors="replace"))
    files = {page.parent / unquote(link) for link in links}
    return files.union(*(_linked_files(path) for path in files if path.suffix == ".html"))
