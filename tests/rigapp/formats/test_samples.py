"""Small made-up files in the layouts of real instruments and programs, and the remedies offered."""

import re
from pathlib import Path

import numpy as np
import pytest

import rigapp
from rigapp import RigappError, load_wiring

SAMPLES = Path(__file__).parent / "samples"
FIRST_ROW = [0, 1.703, 1.828]
KEYWORDS = {"rate": "rate_hz", "resample": "resample_hz", "truth-sheet": "sheet", "truth-layout": "layout"}


@pytest.mark.parametrize(
    ("name", "channels", "rate_hz", "steps", "first_row"),
    [
        ("tdms_start_times_differ.tdms", "a b c", 1000, [40], [1.797, 1.703, 0.011]),
        ("lvm_x0_differs.lvm", "a b c", 1000, [40], [1.797, 1.703, 0.011]),
        ("time_ms_camel.csv", "a b", 2000, [60], FIRST_ROW),
        ("arduino_timestamps.txt", "ch1 ch2 ch3", 10, [60], [512, 680, 692]),
        ("arduino_labels.txt", "a b c", None, [60], FIRST_ROW),
        ("hantek.txt", "CH1", 1000, [60], FIRST_ROW),
        ("hantek_two_channels.txt", "CH1 CH2", 1000, [60], FIRST_ROW),
        ("lvm_repeated_captures.lvm", "a b c", 1000, [20, 20, 20], FIRST_ROW),
        ("lvm_comment_number.lvm", "a b c", 1000, [60], FIRST_ROW),
        ("siglent_side_settings.csv", "CH1 CH2", 1000, [60], FIRST_ROW),
        ("units_in_time_cells.csv", "a b", 1000, [60], FIRST_ROW),
        ("sound_card.wav", "ch1 ch2", 8000, [60], [0, 17030]),
        ("logger_axis_in_sibling_group.h5", "CH00 CH01 CH02", 10, [60], FIRST_ROW),
        ("simulink_struct.mat", "left mid right", 1000, [60], FIRST_ROW),
    ],
)
def test_signals(name, channels, rate_hz, steps, first_row):
    recording = rigapp.load(SAMPLES / name, None if rate_hz else 10)
    assert (recording.channels, recording.rate_hz) == (channels.split(), rate_hz or 10)
    assert [step.samples for step in recording.steps] == steps
    np.testing.assert_allclose(recording.steps[0].signals[0], first_row[: len(recording.channels)])


@pytest.mark.parametrize(
    ("name", "options", "links"),
    [
        ("wiring_numbered_rows.csv", {}, "1-2 1-3 1-4 2-5 4-5"),
        ("wiring_pandas_index.csv", {}, "1-2 1-3 1-4 2-5"),
        ("wiring_two_rows.npy", {}, "1-2 1-3 1-4 2-5"),
        ("wiring_two_sheets.xlsx", {"sheet": "today"}, "1-2 1-5 2-3"),
        ("wiring_pajek.net", {}, "1-2 2-3 3-5"),
        ("wiring_count_line.txt", {"layout": "counted"}, "1-2 2-3 4-5"),
        ("wiring_adjacency_list.txt", {"layout": "neighbours"}, "1-2 1-3 1-4 2-4 2-5 3-4 3-5 4-5"),
    ],
)
def test_wirings(name, options, links):
    assert " ".join(f"{i + 1}-{j + 1}" for i, j in load_wiring(SAMPLES / name, 5, **options)) == links


@pytest.mark.parametrize(
    ("name", "cause", "remedies"),
    [
        ("rs_peak_detect.csv", "occurs twice.*peak detection", 1),
        ("value_then_time_gap.csv", "column 2.*jumps.*line 4", 3),
        ("ltspice_variable_step.txt", "step varies.*--resample", 1),
        ("wiring_adjacency_list.txt", "weight.*neighbours", 3),
        ("wiring_count_line.txt", "counts of nodes and links", 2),
        ("wiring_two_sheets.xlsx", "several sheets", 1),
        ("wiring_header_only.csv", "holds no links", 0),
        ("wiring_typo.csv", "'uper' is not a channel", 0),
    ],
)
def test_a_refusal_names_its_cause_and_each_remedy_works(name, cause, remedies):
    def read(**options):
        if name.startswith("wiring"):
            channels = ["left", "right", "upper"] if "typo" in name else 5
            return load_wiring(SAMPLES / name, channels, first_node=None if "typo" in name else 1, **options)
        return rigapp.load(SAMPLES / name, **options).steps[0].signals

    with pytest.raises(RigappError, match=cause) as refusal:
        read()
    offers = re.findall(r" --([a-z-]+) ?([\w:]*)", str(refusal.value))
    assert len(offers) == remedies
    for flag, value in offers:
        value = {"HZ": 1000, "": "today"}.get(value, float(value) if value.isdecimal() else value)
        assert len(read(**{KEYWORDS.get(flag, flag): value})) > 1


def test_the_trials_of_a_fieldtrip_file(outside_data):
    recording = rigapp.load(outside_data / "outside/delayed_lorenz/lorenz_1-2_45ms.mat")
    assert (recording.channels, recording.rate_hz) == (["A1", "A2"], 1000)
    assert [step.samples for step in recording.steps] == [500] * 150
