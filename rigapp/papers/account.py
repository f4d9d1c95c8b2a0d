"""The account of a reproduced study, and its files: a page, figures, and every number as CSV and JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from rigapp.output.own_files import refuse_others_file, write_own
from rigapp.output.pages import Page
from rigapp.studies.documents import jsonable
from rigapp.studies.presentation import Figure, Presentation, Table

PAGE, _RESULTS = "report.html", "results.json"


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One thing that the paper states, beside what we find."""

    quantity: str
    published: float | str
    ours: float | str | None
    """By the paper's method."""
    default: float | str | None = None
    """By rigapp's default method, on the same data."""
    agrees: Literal["yes", "partly", "no"]
    """Worked out from the values."""
    note: str = ""
    """Where the values differ, what is known of why."""


def compare(
    quantity: str, published: str, ours: str, *holds: object, default: str | None = None, why: str = ""
) -> Comparison:
    """`holds` is true for each part of the statement that we find too. `why` is kept only if one fails."""
    return Comparison(
        quantity=quantity,
        published=published,
        ours=ours,
        default=default or None,
        agrees="yes" if all(holds) else "partly" if any(holds) else "no",
        note="" if all(holds) else " ".join(why.split()) or "The cause is not known.",
    )


@dataclass(frozen=True, kw_only=True)
class Section:
    title: str
    text: Sequence[str] = ()
    """Paragraphs of plain text."""
    charts: Sequence[Figure] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True, kw_only=True)
class Account:
    title: str
    text: Sequence[str]
    """Paragraphs of plain text: the paper, and how many realisations were used."""
    comparisons: Sequence[Comparison]
    sections: Sequence[Section]

    def comparison_table(self) -> Table:
        return Table(
            name="comparison",
            caption="What the paper states, beside what we find.",
            header=["Quantity", "Published", "Ours", "Our default method", "Agrees", "Note"],
            rows=[[c.quantity, c.published, c.ours, c.default, c.agrees, c.note] for c in self.comparisons],
        )

    def tables(self) -> list[Table]:
        return [self.comparison_table(), *(table for section in self.sections for table in section.tables)]

    def document(self) -> Any:
        """Return the text, the comparisons and the tables as plain data."""
        tables = [
            {name: getattr(table, name) for name in ("name", "caption", "header", "rows")}
            for table in self.tables()[1:]
        ]
        return jsonable(
            {"title": self.title, "text": self.text, "comparisons": self.comparisons, "tables": tables}
        )


def account_page(folder: Path) -> Page:
    """Fails at once where the folder holds a page or results that are someone else's."""
    refuse_others_file(folder / _RESULTS)
    return Page(folder / PAGE, folder / "figures")


def write_account(account: Account, folder: Path) -> None:
    """Write report.html, results.json, figures/ and tables/ into `folder`."""
    page = account_page(folder)
    write_own(folder / _RESULTS, json.dumps(account.document(), indent=1).encode())
    sections = [
        page.section(
            each.title,
            Presentation(headline="", sentences=each.text, items=[*each.charts, *each.tables]),
            tables=folder / "tables",
        )
        for each in (
            Section(title="Comparison with the paper", tables=[account.comparison_table()]),
            *account.sections,
        )
    ]
    page.write("sections.html", title=account.title, badge="simulated", text=account.text, sections=sections)
