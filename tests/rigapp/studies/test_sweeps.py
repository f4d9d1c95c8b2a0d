import io
from itertools import product

import numpy as np
import pytest
from matplotlib.image import imread

import rigapp
from rigapp.output.figures import Style, render
from rigapp.studies.comparison import _overlaid_curves
from rigapp.studies.presentation import Axis, Curve, Panels, Plot
from rigapp.studies.steps import AtStep
from rigapp.studies.sweeps import Sweep


def steps_at(*settings):
    return [
        AtStep(position=k, tap=None, coupling=own.get("coupling"), settings=own)
        for k, own in enumerate(settings)
    ]


def figure(steps, values, *against):
    return Sweep(steps, {"drive": "V"}, against).figure("f", Axis("y"), {"": values})


def test_each_leg_has_its_own_errors_over_repeats():
    drives = np.repeat([0, 1, 2, 1, 0], 2)
    plot = figure(steps_at(*({"coupling": 0.1, "drive": v} for v in drives)), [0, 2, 1, 3, 5, 5, 7, 13, 0, 0])
    up, down = plot.curves
    assert (plot.x.title, up.label, down.label) == ("drive (V)", "up", "down")
    assert (up.y.tolist(), (up.high - up.y).tolist()) == ([1, 2, 5], [1, 1, 0])
    assert (down.y.tolist(), (down.high - down.y).tolist()) == ([0, 10, 5], [0, 3, 0])


def test_a_grid_is_a_map_or_a_curve_for_each_setting_of_the_other_control():
    steps = steps_at(*({"coupling": k, "drive": v} for k, v in product([1, 2, 3], [10, 20])))
    values = [11, 21, 12, 22, 13, np.nan]
    np.testing.assert_array_equal(figure(steps, values).values, [[11, 12, 13], [21, 22, np.nan]])
    assert figure(steps, values, "drive", "coupling").values.shape == (3, 2)
    curves = figure(steps, values, "coupling").curves
    assert [(curve.label, curve.y[0], curve.low) for curve in curves] == [
        ("drive 10", 11, None),
        ("drive 20", 21, None),
    ]
    with pytest.raises(rigapp.RigappError, match="coupling, drive, step"):
        figure(steps, values, "Rc")


def test_a_path_through_two_controls_is_one_curve():
    (curve,) = figure(steps_at(*({"coupling": k, "drive": 2 * k} for k in range(3))), [4, 5, 6]).curves
    assert curve.y.tolist() == [4, 5, 6]


def test_runs_are_overlaid_or_averaged_where_their_settings_meet(five_circuits):
    runs = {
        "a": rigapp.synchrony(five_circuits(0, 0.01)),
        "b": rigapp.synchrony(five_circuits(0.01, 0.05, links=[(0, 1)])),
    }
    overlaid = rigapp.compare(runs)["synchrony"].panels[0].curves
    assert [(curve.label, curve.colour) for curve in overlaid] == [("a", "blue"), ("b", "red")]
    averaged = rigapp.compare(runs, average=True)
    (mean,) = averaged["synchrony"].panels[0].curves
    shared = overlaid[0].y[1], overlaid[1].y[0]
    assert mean.y == pytest.approx([overlaid[0].y[0], np.mean(shared), overlaid[1].y[1]])
    assert mean.high[1] == pytest.approx(max(shared))
    assert averaged["errors"].values[0, 1] == pytest.approx(
        np.mean([r.steps[-1].errors_v[0, 1] for r in runs.values()])
    )


@pytest.mark.parametrize(("width_mm", "stacked"), [(178, False), (86, True)])
def test_a_row_of_panels_is_stacked_where_it_would_be_too_narrow(width_mm, stacked):
    plot = figure(steps_at({"drive": 0}, {"drive": 1}), [0, 1])
    png = render(Panels(panels=[plot] * 3), [".png"], Style(width_mm=width_mm), dpi=20)[".png"]
    height, width, _ = imread(io.BytesIO(png)).shape
    assert (height > width) == stacked


def test_curves_that_have_no_mean_are_overlaid(five_circuits):
    runs = {str(k): rigapp.infer(five_circuits(k)) for k in (0.005, 0.01)}
    averaged = rigapp.compare(runs, average=True)
    assert {"0.005, ROC", "0.01, ROC"} <= {curve.label for curve in averaged["roc"].curves}
    assert averaged.sentences[1:] == ["Overlaid, since the runs have no points in common to average: roc."]


def test_overlaid_curves_of_one_run_keep_different_markers():
    markers = {"cc": "square", "auto": "ring", "mi": "circle", "miop": "up"}
    curves = [Curve([0, 1], [0, 1], label, marker=marker) for label, marker in markers.items()]
    plot = Plot(name="rates", x=Axis("K"), y=Axis("TPR"), curves=curves)
    assert len({curve.marker for curve in _overlaid_curves({"a": plot})}) == 4
