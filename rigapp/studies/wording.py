"""Numbers and links in words, the same on the command line and in a report."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from rigapp.model.scope import step_ranges


def number(value: object) -> str:
    """Three significant digits of a float, a dash for None, and anything else as it is."""
    if isinstance(value, float):
        return f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
    return "-" if value is None else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def origin(simulated: bool | None) -> str:
    return {True: "simulated", False: "measured", None: "not stated whether measured or simulated"}[simulated]


def named_links(links: Iterable[tuple[int, int]], channels: Sequence[str], join: str = "-") -> str:
    return ", ".join(f"{channels[i]}{join}{channels[j]}" for i, j in links)


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Return the lines of a table for a terminal."""
    cells = [list(header), *([number(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def title_line(path: Path, simulated: bool | None) -> str:
    return str(path) if simulated is None else f"{path} ({origin(simulated)})"


def named_steps(positions: Collection[int]) -> str:
    """As in "step 3", or "steps 1, 4-6"."""
    return f"step{'s' * (len(positions) > 1)} {step_ranges(positions).replace(',', ', ')}"
