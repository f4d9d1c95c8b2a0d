"""The renderer for files: any figure of a presentation as PDF, SVG or PNG, and its numbers as CSV.

PDF and SVG hold only vectors and text. Every label is shown as it is written, and never read as mathematics.
"""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import matplotlib as mpl
import matplotlib.figure
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rigapp.errors import RigappError
from rigapp.formats.tables import csv_bytes
from rigapp.output.panels import draw_panel, printable
from rigapp.studies.presentation import Figure, Graph, Map, Matrix, Panel, Panels, Plot

COLUMN_MM, PAGE_MM = 86.0, 178.0

_MM_PER_INCH = 25.4
# A row of panels that are narrower than so many lines of text would cut their labels, and is stacked.
_NARROWEST_LINES = 9
_NO_DATES = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}
# matplotlib's settings are global, and the window draws on background threads.
_styling = threading.RLock()


@dataclass(frozen=True, kw_only=True)
class Style:
    width_mm: float | None = None
    """By default a journal's column, or its page for panels side by side."""
    font_pt: float = 8.0
    log_x: bool | None = None
    log_y: bool | None = None
    """None leaves the choice to the study."""

    def __post_init__(self) -> None:
        if not (
            30 <= (COLUMN_MM if self.width_mm is None else self.width_mm) <= 1200 and 4 <= self.font_pt <= 48
        ):
            raise RigappError("A figure is 30 to 1200 mm wide, with a font of 4 to 48 pt.")


JOURNAL = Style()


def render(
    figure: Figure, suffixes: Sequence[str], style: Style = JOURNAL, dpi: int = 300
) -> dict[str, bytes]:
    """Return the content of the figure's file for each suffix."""
    files = {".csv": csv_bytes(*figure.numbers())} if ".csv" in suffixes else {}
    if pictures := [suffix for suffix in suffixes if suffix != ".csv"]:
        with _house_style(style.font_pt):
            drawing = _drawing(figure, style)
            for suffix in pictures:
                content = io.BytesIO()
                drawing.savefig(content, format=suffix[1:], dpi=dpi, metadata=_NO_DATES[suffix])
                drawing.set_layout_engine(None)  # The layout is done, and any engine would draw it all twice.
                files[suffix] = content.getvalue()
    return files


def is_wide(figure: Figure) -> bool:
    return isinstance(figure, Panels) and min(figure.columns, len(figure.panels)) > 1


def _drawing(figure: Figure, style: Style) -> mpl.figure.Figure:
    panels = figure.panels if isinstance(figure, Panels) else [figure]
    columns = min(figure.columns, len(panels)) if isinstance(figure, Panels) else 1
    width_in = (style.width_mm or (PAGE_MM if is_wide(figure) else COLUMN_MM)) / _MM_PER_INCH
    line_in = 1.5 * style.font_pt / 72
    if columns == len(panels) and width_in / columns < _NARROWEST_LINES * line_in:
        columns = 1
    rows = math.ceil(len(panels) / columns)
    drawing = mpl.figure.Figure(layout="constrained")
    legends = []
    for place, panel in enumerate(panels, 1):
        axes = drawing.add_subplot(rows, columns, place)
        colour_bar = not (place % columns and _share_colours(panels[place - 1 : place + 1]))
        legends.append((axes, draw_panel(axes, _with_log_axes(panel, style), colour_bar=colour_bar)))
        if isinstance(locator := axes.xaxis.get_major_locator(), MaxNLocator):
            # A number with its gap is about 2.5 lines wide, and a colour bar leaves less room.
            room = width_in / columns / line_in - (3 if isinstance(panel, Plot) else 6)
            locator.set_params(nbins=min(5, max(3, int(room / 2.5))))
        # A letter is about 0.4 lines wide, and a plot's own labels take 3 lines of the panel.
        letters = max(8, int((width_in / columns / line_in - 3) / 0.38))
        for side in ("left", "center"):
            axes.set_title(textwrap.fill(axes.get_title(side), letters), loc=side)
        below, before = panels[place - 1 + columns : place + columns], panels[place - 2 : place - 1]
        if _share(panel, below, "x"):
            axes.set_xlabel("")
        if (place - 1) % columns and _share(panel, before, "y"):
            axes.set_ylabel("")
    if isinstance(figure, Panels) and figure.title:
        drawing.suptitle(printable(figure.title), x=0.01, ha="left", size="large")
    lines = _add_legends(drawing, legends, width_in / line_in) + 1.5 * bool(figure.title)
    panel_in = max(_height(panel, width_in / columns, line_in) for panel in panels)
    drawing.set_size_inches(width_in, rows * panel_in + lines * line_in)
    return drawing


def _share(panel: Panel, neighbours: Sequence[Panel], side: str) -> bool:
    """Whether a neighbour has the same quantity on that axis, so that one label serves both."""
    plots = [each for each in (panel, *neighbours) if isinstance(each, Plot | Map)]
    return len(plots) == 2 and len({getattr(each, side).title for each in plots}) == 1


def _share_colours(neighbours: Sequence[Panel]) -> bool:
    scales = [each.quantity for each in neighbours if isinstance(each, Matrix | Map)]
    return len(scales) == 2 and scales[0] == scales[1] and None not in scales[0].limits


def _height(panel: Panel, width_in: float, line_in: float) -> float:
    if isinstance(panel, Plot):
        return max(0.45 * width_in + 6 * line_in, 0.85 * line_in * (len(panel.y.ticks or ()) + 3))
    return (
        0.55 * width_in + 4 * line_in
        if isinstance(panel, Map)
        else 0.85 * width_in + line_in * isinstance(panel, Graph)
    )


def _add_legends(
    drawing: mpl.figure.Figure, legends: Sequence[tuple[Axes, dict[str, Artist]]], width_lines: float
) -> int:
    """Put one legend under the figure, where it hides nothing, and return its number of lines.

    Plots that name different curves each keep their own.
    """
    shared = {label: handle for _, own in legends for label, handle in own.items()}
    if not any(own.keys() == shared.keys() or not axes.axison for axes, own in legends):
        for axes, own in legends:
            if own:
                axes.legend(own.values(), own.keys(), fontsize="x-small")
        return 0
    if not shared:
        return 0
    # A letter is about a third of a line wide, and a key with its gaps about two lines.
    most_columns = max(1, int(width_lines / (2 + max(map(len, shared)) / 3)))
    lines = math.ceil(len(shared) / most_columns)
    drawing.legend(
        shared.values(), shared.keys(), loc="outside lower center", ncols=math.ceil(len(shared) / lines)
    )
    return lines


def _with_log_axes(panel: Panel, style: Style) -> Panel:
    if not isinstance(panel, Plot | Map):
        return panel
    x, y = (
        axis if log is None or axis.ticks else replace(axis, log=log)
        for axis, log in ((panel.x, style.log_x), (panel.y, style.log_y))
    )
    return replace(panel, x=x, y=y)


@contextmanager
def _house_style(font_pt: float) -> Iterator[None]:
    settings: dict[Any, Any] = {
        "font.size": font_pt,
        "font.family": "sans-serif",
        "font.sans-serif": ["DejaVu Sans"],
        "text.usetex": False,
        "text.parse_math": False,
        "axes.titlesize": font_pt,
        "axes.titlelocation": "left",
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.use_mathtext": False,
        "axes.formatter.useoffset": False,
        "xtick.labelsize": 0.875 * font_pt,
        "ytick.labelsize": 0.875 * font_pt,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "xtick.minor.width": 0.4,
        "ytick.minor.width": 0.4,
        "legend.fontsize": 0.875 * font_pt,
        "legend.frameon": False,
        "legend.columnspacing": 1.0,
        "legend.handlelength": 1.8,
        "legend.handletextpad": 0.5,
        "savefig.bbox": "standard",
        "pdf.fonttype": 42,  # Journals refuse the default Type 3 fonts.
        "svg.fonttype": "none",
        "svg.hashsalt": "rigapp",
    }
    with _styling, mpl.rc_context(settings), warnings.catch_warnings():
        # The SVG holds text as text, so the viewer's own fonts show a script that ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield
