"""The files beside a report's page. Those of an earlier report must not pass for the new one's."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote


def figures_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}_figures")


def files_of(page: Path) -> dict[Path, int]:
    """The figures and further pages that a report links to, each with the time in ns when it was finished."""
    try:
        text, finished_ns = page.read_text("utf-8", errors="replace"), page.stat().st_mtime_ns
    except OSError:
        return {}
    if "The analysis was made with rigapp" not in text:
        return {}
    files: dict[Path, int] = {}
    for link in re.findall(r'<a href="\./([^"]+)">', text):
        if (path := page.parent / unquote(link)).parent == figures_folder(page):
            files |= {path: finished_ns} | (files_of(path) if path.suffix == ".html" else {})
    return files


def remove_leftovers(earlier: dict[Path, int], page: Path) -> None:
    """Remove those of `earlier` that `page` no longer has. One that was changed since is the user's."""
    left = earlier.keys() - files_of(page).keys()
    for path in left:
        with suppress(OSError):
            if path.stat().st_mtime_ns <= earlier[path]:
                path.unlink()
    for folder in sorted({path.parent for path in left}, reverse=True):
        # Only an empty folder can be removed.
        with suppress(OSError):
            folder.rmdir()
