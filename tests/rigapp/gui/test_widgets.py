import csv
from dataclasses import dataclass, field
from typing import Literal
from xml.etree import ElementTree

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage

from analysis.links.methods import METHODS
from rigapp.errors import RigappError
from rigapp.gui import theme
from rigapp.gui.widgets.form import OptionsForm, caption
from rigapp.gui.widgets.matrix import MatrixView
from rigapp.gui.widgets.network import NetworkView
from rigapp.gui.widgets.plot import Plot

NAMES = ["a", "b", "<c>", "d"]


def shown(qtbot, widget):
    qtbot.addWidget(widget)
    widget.resize(420, 340)
    with qtbot.waitExposed(widget):
        widget.show()
    return widget


def click(qtbot, figure, point):
    qtbot.mouseClick(figure.canvas, Qt.MouseButton.LeftButton, pos=point.toPoint())


def plot():
    made = Plot("Traces", ("Time", "s"), ("x", "V"), legend=True)
    made.set_curve("a", [0, 1, 2], [1, 2, 4])
    made.set_curve("<c>", [0, 1, 2], [3, 1, 0.5], style="line+points")
    return made


def matrix():
    made = MatrixView("Scores")
    made.set_matrix(np.arange(16).reshape(4, 4), NAMES, "score", marked=[(0, 1)])
    return made


def network():
    made = NetworkView("Network")
    made.set_network(NAMES, [(1, 0), (0, 2)], [(0, 1), (1, 2), (2, 3)], left_out=[3])
    return made


@pytest.mark.parametrize(
    ("make", "line", "cells"),
    [
        (plot, 0, ["Time (s)", "a: x (V)", "<c>: x (V)"]),
        (plot, 3, ["2.0", "4.0", "0.5"]),
        (matrix, 2, ["b", "4.0"]),
        (network, 2, ["a", "<c>", "", "extra"]),
    ],
)
def test_a_figure_exports_as_image_vector_and_numbers(qtbot, tmp_path, make, line, cells):
    figure = shown(qtbot, make())
    for suffix in ("png", "svg", "pdf", "csv"):
        figure.export(tmp_path / f"out.{suffix}")
    image = QImage(str(tmp_path / "out.png"))
    assert len({image.pixel(x, image.height() // 2) for x in range(image.width())}) > 2
    assert "<c>" in "".join(ElementTree.parse(tmp_path / "out.svg").getroot().itertext())
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows[line][: len(cells)] == cells


@pytest.mark.parametrize("name", ["absent/out.png", "absent/out.svg", "absent/out.pdf", "out.doc"])
def test_an_export_that_cannot_be_written_says_so(qtbot, tmp_path, name):
    with pytest.raises(RigappError, match=r"out\."):
        shown(qtbot, matrix()).export(tmp_path / name)


def test_twelve_curves_differ_in_looks_and_their_legend_covers_none(qtbot):
    made = shown(qtbot, Plot("Strengths", ("Tap", ""), ("K", ""), legend=True))
    curves = [made.set_curve(f"x{k}", [0], [k], style="points") for k in range(12)]
    assert len({(curve.opts["symbol"], curve.opts["symbolBrush"]) for curve in curves}) == 12
    qtbot.wait(1)
    (legend,) = [item for item in made.view.items() if isinstance(item, pg.LegendItem)]
    assert legend.sceneBoundingRect().bottom() <= made.box.geometry().top()


def test_a_trace_is_painted_where_its_latest_data_lie(qtbot):
    made = shown(qtbot, Plot("Traces", ("Time", "s"), ("x", "V")))
    made.set_ranges((0, 1), (0, 10))
    for height in (2, 8):
        made.set_curve("a", [0, 1], [height, height], colour="#ff0000", style="trace")
        image = made.view.grab().toImage()
        place = made.view.mapFromScene(made.box.mapViewToScene(QPointF(0.5, height)))
        red = [y for y in range(image.height()) if image.pixelColor(place.x(), y) == QColor("red")]
        assert red == [pytest.approx(place.y(), abs=1)]


def test_a_click_on_the_matrix_names_its_pair_except_on_the_diagonal(qtbot):
    view, pairs = shown(qtbot, matrix()), []
    view.pair_clicked.connect(lambda *pair: pairs.append(pair))
    click(qtbot, view, view.cell(1, 1).center())
    click(qtbot, view, view.cell(3, 1).center())
    assert pairs == [(3, 1)]
    assert view.tip_at(view.cell(3, 1).center()) == "b → d\nscore 13"


def test_the_network_marks_missing_and_extra_links_and_can_be_clicked(qtbot):
    view, pairs = shown(qtbot, network()), []
    assert view.kinds == {(0, 1): "as intended", (0, 2): "extra", (1, 2): "missing", (2, 3): "intended"}
    view.pair_clicked.connect(lambda *pair: pairs.append(pair))
    places = view.places()
    for point in (places[3], places[1], (places[1] + places[2]) / 2):
        click(qtbot, view, point)
    assert pairs == [(1, 3), (1, 2)]


@dataclass(frozen=True, kw_only=True)
class Options:
    rate_hz: float = field(default=2.5, metadata={"help": "Samples a second"})
    lag: int | None = None
    rule: Literal["gap", "sigma"] = "sigma"
    taps: tuple[int, ...] = (1, 2)
    fast: bool = False


def test_a_form_gives_back_typed_values(qtbot):
    form = shown(qtbot, OptionsForm(Options))
    assert Options(**form.values()) == Options()
    with qtbot.waitSignal(form.changed):
        qtbot.keyClicks(form.entries["lag"].editor, "12")
        qtbot.keyClick(form.entries["lag"].editor, Qt.Key.Key_Return)
    form.set_values({"taps": [5, 6, 7], "rule": "gap", "unknown": 1})
    assert form.differences() == {"lag": 12, "taps": (5, 6, 7), "rule": "gap"}
    assert caption("rate_hz") == "Rate (Hz)"


@pytest.mark.parametrize("text", ["fast", "", "nan"])
def test_a_form_names_the_field_that_is_wrong(qtbot, text):
    form = shown(qtbot, OptionsForm(Options))
    form.entries["rate_hz"].editor.setText(text)
    with pytest.raises(RigappError, match=r"Rate \(Hz\) cannot be"):
        form.values()


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_every_method_has_a_form(qtbot, method):
    assert method.options(**shown(qtbot, OptionsForm(method.options)).values()) == method.options()


def luminance(colour):
    channels = np.array(QColor(colour).getRgbF()[:3])
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK])
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    grounds = (colours.surface, colours.window)
    inks = (colours.text, colours.muted, colours.accent, colours.error, colours.warning)
    for pair in [(ink, ground) for ink in inks for ground in grounds] + [(colours.on_accent, colours.accent)]:
        dark, light = sorted(map(luminance, pair))
        assert (light + 0.05) / (dark + 0.05) >= 4.5, pair
