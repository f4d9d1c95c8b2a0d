"""The house style of figures, and saving one for a journal: vector files at column width, numbers as CSV.

Draw under `house_style()`, which also works as a decorator, and pass users' words through `plain`.
"""

import base64
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from rigapp.formats.tables import write_csv

COLUMN_IN = 86 / 25.4
PAGE_IN = 178 / 25.4

# Okabe and Ito's palette, whose colours stay distinct in the common kinds of colour blindness.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
INK, GREY, PALE = "#1B1F24", "#7A828C", "#E4E7EB"
PALETTE = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY)

# The 2015 paper draws CC as red squares, MI as green circles and MIOP as blue triangles.
_METHOD_STYLES = {
    "auto": (INK, "D"),
    "circuit": (ORANGE, "P"),
    "granger": (PURPLE, "v"),
    "cc": (RED, "s"),
    "mi": (GREEN, "o"),
    "miop": (BLUE, "^"),
}
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "text.usetex": False,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.0,
    "lines.markersize": 3,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "savefig.bbox": "standard",
    "pdf.fonttype": 42,  # Journals refuse the default Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "rigapp",
}
# matplotlib's settings are global, and the window makes reports on background threads.
_styling = threading.RLock()


@dataclass(frozen=True, kw_only=True)
class Chart:
    """A figure and the numbers drawn in it."""

    name: str
    """The stem of its files."""
    caption: str
    figure: Figure
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True, kw_only=True)
class SavedChart:
    """What the `figure` macro of the templates shows."""

    caption: str
    files: str
    """The path of its files from the page, without the suffix."""
    data_uri: str
    wide: bool


@contextmanager
def house_style() -> Iterator[None]:
    with _styling, mpl.rc_context(_STYLE):
        yield


def new_figure(
    rows: int = 1, columns: int = 1, *, wide: bool = False, height_in: float = 2.4, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure one column wide, or two, and its panels row by row."""
    figure = Figure(figsize=(PAGE_IN if wide else COLUMN_IN, height_in), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def method_style(method: str) -> dict[str, Any]:
    """The colour and marker that a method has in every figure, as keywords of `plot`."""
    colour, marker = _METHOD_STYLES.get(method, (SKY, "X"))
    return {"color": colour, "marker": marker}


def plain(text: str, longest: int = 24) -> str:
    """Return a label that matplotlib shows as it is written, and not as mathematics."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    if len(printable) > longest:
        printable = f"{printable[: longest // 2]}…{printable[1 - longest // 2 :]}"
    return printable.replace("$", r"\$")


@house_style()
def save_chart(chart: Chart, folder: Path) -> SavedChart:
    """Write the chart as SVG, PDF and CSV into `folder`, which stands beside the page that shows it."""
    folder.mkdir(parents=True, exist_ok=True)
    svg = folder / f"{chart.name}.svg"
    with warnings.catch_warnings():
        # The SVG holds text as text, so the viewer's own fonts show a script that ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        chart.figure.savefig(svg, metadata={"Date": None})
        chart.figure.set_layout_engine(None)  # The layout is done, and any engine would draw it all twice.
        chart.figure.savefig(folder / f"{chart.name}.pdf", metadata={"CreationDate": None})
    write_csv(folder / f"{chart.name}.csv", chart.header, chart.rows)
    return SavedChart(
        caption=chart.caption,
        files=f"{folder.name}/{chart.name}",
        data_uri="data:image/svg+xml;base64," + base64.b64encode(svg.read_bytes()).decode(),
        wide=chart.figure.get_figwidth() > COLUMN_IN,
    )
