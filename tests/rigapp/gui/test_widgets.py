import csv
from dataclasses import dataclass, field, replace
from typing import Literal
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

import rigapp
from analysis.links.methods import METHODS
from rigapp.errors import RigappError
from rigapp.gui import theme
from rigapp.gui.figures.export import ExportDialog
from rigapp.gui.figures.graph import GraphView
from rigapp.gui.figures.matrix import MatrixView
from rigapp.gui.figures.panes import Panes
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.live.rig_form import RigForm
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.form import OptionsForm, caption
from rigapp.storage.rig_file import load_rig, make_rig
from rigapp.studies.presentation import (
    ROLES,
    Axis,
    Curve,
    Edge,
    Graph,
    Map,
    Matrix,
    Panels,
    Plot,
    Presentation,
)
from rigapp.studies.table import STUDIES

NAMES = ["a", "b", "<c>", "d"]
MATRIX = Matrix(nodes=NAMES, values=np.arange(16.0).reshape(4, 4), quantity=Axis("score"), directed=True)
PLOT = Plot(x=Axis("K"), y=Axis("r"), curves=[Curve([1, 2], [3, 4], "<c>")])


def shown(qtbot, widget, item=None):
    qtbot.addWidget(widget)
    widget.resize(420, 340)
    if item:
        widget.show_item(item)
    with qtbot.waitExposed(widget):
        widget.show()
    return widget


def click(qtbot, figure, point):
    qtbot.mouseClick(figure.canvas, Qt.MouseButton.LeftButton, pos=point.toPoint())


def colour_at(widget, point):
    return widget.grab().toImage().pixelColor(point.toPoint()).name()


def test_a_figure_is_previewed_and_saved_by_the_renderer_of_files(qtbot, tmp_path, monkeypatch):
    view = shown(qtbot, PlotView(), PLOT)
    view.export()
    dialog = view.findChild(ExportDialog)
    qtbot.waitUntil(dialog.copy.isEnabled, timeout=60_000)
    dialog.width_mm.setValue(127)
    for name, button in (("a.csv", dialog.numbers), ("absent/a.pdf", dialog.save)):
        monkeypatch.setattr(dialogs, "file_to_save", lambda *_, name=name: tmp_path / name)
        button.click()
    qtbot.waitUntil(lambda: "absent" in dialog.preview.text(), timeout=60_000)
    monkeypatch.setattr(dialogs, "file_to_save", lambda *_: tmp_path / "a.svg")
    with qtbot.waitSignal(dialog.accepted, timeout=60_000):
        dialog.save.click()
    drawing = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert drawing.get("width") == "360pt"
    assert "<c>" in "".join(drawing.itertext())
    assert list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))[1][:3] == [
        "<c>",
        "1",
        "3",
    ]


@pytest.mark.parametrize("log", [False, True])
def test_curves_bars_and_bands_are_painted_where_their_latest_data_lie(qtbot, log):
    view = shown(qtbot, PlotView())
    for height in (2, 8):
        line = Curve([0, 1, 100], [height] * 3, marker=None, colour="red", weight=3)
        band = Curve([0, 1, 100], [0] * 3, low=[-2] * 3, high=[1] * 3, band=True, line=None, marker=None)
        view.show_item(Plot(x=Axis("K", log=log), y=Axis("r", limits=(-5, 10)), curves=[line, band]))
        qtbot.wait(1)
        assert colour_at(view.view, view.point_at(0.5, height)) == theme.colour("red")
    empty = colour_at(view.view, view.point_at(10, 2))
    assert empty == theme.colours().surface != colour_at(view.view, view.point_at(10, -1))
    assert (view.point_at(10, 0).x() > view.view.width() / 2) == log


def test_a_cloud_of_points_on_a_short_axis_is_not_smeared(qtbot):
    cloud = Curve(np.repeat([0, 0.01], 1000), np.tile(np.linspace(0, 1, 1000), 2), line=None, colour="red")
    view = shown(qtbot, PlotView(), replace(PLOT, curves=[cloud]))
    painted = [colour_at(view.view, view.point_at(x, 0.5)) == theme.colour("red") for x in (0, 0.002, 0.01)]
    assert painted == [True, False, True]


def test_a_click_on_the_matrix_names_its_pair_except_on_the_diagonal(qtbot):
    view, pairs = shown(qtbot, MatrixView(), MATRIX), []
    view.pair_clicked.connect(lambda *pair: pairs.append(pair))
    click(qtbot, view, view.cell(1, 1).center())
    click(qtbot, view, view.cell(3, 1).center())
    assert pairs == [(3, 1)]
    assert view.tip_at(view.cell(3, 1).center()) == "b → d\nscore 13"


def test_a_map_has_its_second_control_rising_upwards(qtbot):
    grid = Map(
        x=Axis("K"),
        y=Axis("inter"),
        xs=[0, 1, 2],
        ys=[5, 6],
        values=np.arange(6.0).reshape(2, 3),
        quantity=Axis("r"),
    )
    view = shown(qtbot, MatrixView(), grid)
    assert view.tip_at(view.cell(0, 2).center()) == "K 2, inter 6\nr 5"


def test_a_graph_has_the_reports_colours_and_arrows_and_can_be_clicked(qtbot):
    graph = Graph(nodes=NAMES, edges=[Edge((0, 1)), Edge((2, 0), "extra", directed=True), Edge((2, 3))])
    view, pairs = shown(qtbot, GraphView(), graph), []
    view.pair_clicked.connect(lambda *pair: pairs.append(pair))
    places = view.places()
    shaft, red = places[0] + type(places[0])(-0.5, 60), theme.colour(ROLES["extra"][0])
    image, start = view.canvas.grab().toImage(), places[0].toPoint()
    widths = [
        sum(image.pixelColor(start.x() + across, start.y() + down).name() == red for across in range(-8, 9))
        for down in range(61)
    ]
    assert max(widths) > widths[-1] + 1 > 1
    for point in (places[3], places[1], shaft):
        click(qtbot, view, point)
    assert pairs == [(3, 1), (2, 0)]
    view.structure.click()
    assert view.places() != places
    assert view.item.layout == "spring", "an export has the layout that is on the screen"


def test_a_presentation_of_many_items_has_pages_and_its_warnings_first(qtbot):
    panes = shown(qtbot, Panes())
    panels = Panels(name="many", panels=[replace(PLOT, name=f"p{k}") for k in range(7)])
    panes.present(Presentation(warnings=["<b>In doubt"], headline="Fine", items=[panels, MATRIX]))
    assert panes.words.text == "<b>In doubt\nFine"
    assert [card.isVisible() for card in panes.cards.values()] == [True] * 4
    panes.pages.setCurrentIndex(1)
    assert [card.isVisible() for card in panes.cards.values()] == [False] * 4 + [True] * 4


def test_figures_with_a_panel_for_each_of_many_circuits_show_the_chosen_one(qtbot):
    panes, panels = shown(qtbot, Panes()), [replace(PLOT, name=f"x{k}", title=f"x{k}") for k in range(7)]
    panes.present(
        Presentation(headline="", items=[Panels(name=each, title=each, panels=panels) for each in "ab"])
    )
    qtbot.keyClick(panes.panel, Qt.Key.Key_Down)
    assert [card.title for card in panes.cards.values()] == ["x1: a", "x1: b"]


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
    form.entries["taps"].editor.setText("0-2, 9, 12 - 11")
    assert form.values()["taps"] == (0, 1, 2, 9, 12, 11)
    form.set_values({"taps": [*range(28), 40]})
    assert form.entries["taps"].editor.text() == "0-27, 40"
    assert caption("rate_hz") == "Rate (Hz)"


@pytest.mark.parametrize("text", ["fast", "", "nan"])
def test_a_form_names_the_field_that_is_wrong(qtbot, text):
    form = shown(qtbot, OptionsForm(Options))
    form.entries["rate_hz"].editor.setText(text)
    with pytest.raises(RigappError, match=r"Rate \(Hz\) cannot be"):
        form.values()


@pytest.mark.parametrize("method", [*METHODS.values(), *STUDIES.values()], ids=[*METHODS, *STUDIES])
def test_every_method_and_study_has_a_form(qtbot, method):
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


@pytest.mark.parametrize("example", ["multiplex", "explosive", "forcing", "bifurcation", "wirings"])
def test_the_rig_form_gives_back_the_rig_that_it_shows(qtbot, tmp_path, example):
    rigapp.write_example(example, tmp_path / "rig.toml")
    with (tmp_path / "rig.toml").open("a") as file:
        file.write("\n[instruments.meter_serial]\nbaud = 4800\n")
    rig, form = load_rig(tmp_path / "rig.toml"), shown(qtbot, RigForm())
    form.show_settings(rig.model_dump())
    assert make_rig(form.settings()) == rig


def test_the_legend_of_many_runs_names_each_kind_of_curve_once_and_leaves_the_plot_its_room(qtbot):
    curves = [
        Curve(
            [0, 1],
            [run, run],
            f"run-20250301-1200{run:02}, {kind}",
            marker=marker,
            colour=theme.channel_colour(run),
        )
        for run in range(30)
        for kind, marker in (("TPR", "circle"), ("FPR", "square"))
    ]
    view = shown(qtbot, PlotView(), replace(PLOT, curves=curves))
    assert view.legend.text().count("TPR") == 1
    assert view.view.height() > 0.7 * view.height()
    assert "120029" in view.legend.toolTip()
    assert colour_at(view.view, view.point_at(1, 29)) == theme.colour(curves[-1].colour)


def test_all_panels_are_exported_in_as_many_columns_as_the_width_has_room_for(qtbot, monkeypatch):
    drawn, view = [], shown(qtbot, PlotView(), PLOT)
    monkeypatch.setattr("rigapp.output.figures.render", lambda figure, *_, **__: drawn.append(figure))
    view.whole = Panels(panels=[PLOT] * 12, columns=4)
    view.export()
    dialog = view.findChild(ExportDialog)
    dialog.all_panels.click()
    for width_mm, columns in ((86, 2), (178, 4)):
        dialog.width_mm.setValue(width_mm)
        qtbot.waitUntil(lambda: dialog.tasks.idle)
        assert drawn[-1].columns == columns
    dialog.reject()


def test_curves_with_no_known_point_are_drawn_as_nothing(qtbot):
    curves = [
        Curve(x, x, low=x, high=x, band=band, names=["a"]) for x in ([], [np.nan]) for band in (False, True)
    ]
    view = shown(qtbot, PlotView(), replace(PLOT, curves=curves))
    assert colour_at(view.view, view.point_at(0, 0)) == theme.colours().surface
