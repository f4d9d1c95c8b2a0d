"""Filling an HTML template. Every value is escaped, so names and notes stay text."""

from importlib.metadata import version
from pathlib import Path

import jinja2

from rigapp.studies.wording import counted, number


def write_page(path: Path, template: str, /, **values: object) -> None:
    """Fill `template`, a file in reports/templates that extends base.html, and write the page."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rigapp.output"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "counted": counted}
    page = templates.get_template(template).render(version=version("rigapp"), **values)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="replace")
