"""The account of a reproduced study, and its files: a page, figures, and every number as CSV and JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from rigapp.formats.tables import write_csv
from rigapp.output.figures import Chart, save_chart
from rigapp.output.pages import write_page
from rigapp.studies.documents import jsonable

PAGE = "report.html"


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
class Table:
    name: str
    """The stem of its file."""
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True, kw_only=True)
class Section:
    title: str
    text: Sequence[str] = ()
    """Paragraphs of plain text."""
    charts: Sequence[Chart] = ()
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
        return jsonable(
            {
                "title": self.title,
                "text": self.text,
                "comparisons": self.comparisons,
                "tables": self.tables()[1:],
            }
        )


def write_account(account: Account, folder: Path) -> None:
    """Write report.html, results.json, figures/ and tables/ into `folder`."""
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    for table in account.tables():
        write_csv(folder / "tables" / f"{table.name}.csv", table.header, table.rows)
    (folder / "results.json").write_text(json.dumps(account.document(), indent=1), encoding="utf-8")
    charts = {
        chart.name: save_chart(chart, folder / "figures")
        for section in account.sections
        for chart in section.charts
    }
    write_page(folder / PAGE, "reproduction.html", account=account, charts=charts)
