import numpy as np
import pytest

import rigapp
from rigapp import RigappError
from rigapp.formats import options
from rigapp.formats.errors import MissingRateError
from rigapp.formats.loading import find_recordings
from rigapp.formats.text import table


@pytest.fixture
def sweep(tmp_path, x):
    folder = tmp_path / "R1"
    folder.mkdir()
    for step in (0, 2, 10):
        for repeat in (1, 2):
            np.savetxt(folder / f"ST_{step}_{repeat}.dat", x + 10 * step + repeat, "%.4f", "\t")
    return folder


def test_a_folder_is_one_sweep_in_numeric_order_read_a_file_at_a_time(sweep, x, monkeypatch):
    read, opened = table.read, []
    monkeypatch.setattr(table, "read", lambda path, options: opened.append(path.name) or read(path, options))
    recording = rigapp.load(sweep, 30000, channels=[3, 1])
    assert opened == ["ST_0_1.dat"]
    assert [(step.tap, step.samples) for step in recording.steps] == [(k, 200) for k in (0, 0, 2, 2, 10, 10)]
    np.testing.assert_allclose(recording.steps[5].signals, x[:, [2, 0]] + 102)
    assert opened == ["ST_0_1.dat", "ST_10_2.dat"]


def test_a_sweep_without_a_rate_asks_for_it(sweep):
    with pytest.raises(MissingRateError):
        rigapp.load(sweep)


@pytest.mark.parametrize("name", ["ST_0_1.dat", "ST_2_1.dat"])
def test_a_cut_off_file_fails_only_its_own_step(name, sweep, caplog):
    (sweep / name).write_bytes((sweep / name).read_bytes()[:1004])
    steps = rigapp.load(sweep, 30000).steps
    assert name in caplog.text
    with pytest.raises(RigappError, match=f"{name}.*cut off"):
        steps[0 if "0" in name else 2].read()
    assert steps[1].signals.shape == (200, 3)


def test_files_of_a_sweep_may_differ_in_length_but_not_in_channels(sweep, x):
    np.savetxt(sweep / "ST_2_1.dat", x[:50], header="a title")
    np.savetxt(sweep / "ST_2_2.dat", x[:, :2])
    steps = rigapp.load(sweep, 30000).steps
    assert steps[2].signals.shape == (steps[2].samples, 3) == (50, 3)
    with pytest.raises(RigappError, match=r"ST_2_2\.dat: It has 2 channels"):
        steps[3].read()


def test_recordings_are_found_at_any_depth_and_once(sweep, tmp_path, saved):
    for name in ("b10.CSV", "b2.csv", "README.txt", "~$b.xlsx", "plot.png", "run.h5.journal", "R1/Net_1.dat"):
        saved("", name)
    saved("", "R2/ts_1.DAT")
    found = find_recordings([tmp_path, tmp_path / "b2.csv", tmp_path / "absent.csv"])
    assert [path.name for path in found] == ["b2.csv", "b10.CSV", "R1", "R2", "run.h5", "absent.csv"]


def test_a_missing_file_and_an_empty_folder_are_explained(tmp_path):
    with pytest.raises(RigappError, match=r"absent\.h5: There is no such file"):
        rigapp.load(tmp_path / "absent.h5")
    with pytest.raises(RigappError, match="no ST_"):
        rigapp.load(tmp_path)


@pytest.mark.parametrize("name", ["a.xls", "a.mat", "a.log", "a"])
def test_text_is_read_under_any_name(name, saved):
    assert rigapp.load(saved("1.5\t2.5\n0.5\t1.5\n", name), 1).steps[0].signals.tolist() == [
        [1.5, 2.5],
        [0.5, 1.5],
    ]


def test_a_text_past_the_limit_is_refused_unread(saved, monkeypatch):
    monkeypatch.setattr(options, "MAX_BYTES_IN_MEMORY", 100)
    monkeypatch.setattr("pathlib.Path.read_bytes", None)
    with pytest.raises(RigappError, match="Split it"):
        rigapp.load(saved("1.5 2.5\n" * 20), 1)


@pytest.mark.parametrize("channels", ["0", "4", "ch1,1", "x", ""])
def test_a_wrong_choice_of_channels_lists_the_right_ones(channels, sweep):
    with pytest.raises(RigappError, match="ch1, ch2, ch3"):
        rigapp.load(sweep / "ST_0_1.dat", 1, channels=channels)


@pytest.mark.parametrize(
    ("name", "shape", "rate_hz"),
    [
        ("formats/DS1054Z-A.csv", (1200, 4), 2e9),
        ("formats/DS1102D-A.csv", (1024, 2), 99902),
        ("formats/DS1102E-B.csv", (600, 1), 5e7),
        ("formats/DS2072A-1.csv", (1400, 2), 2e5),
        ("formats/scope_0.csv", (2000, 2), 1e9),
        ("formats/rs_rtp_02.Wfm.csv", (4000, 2), None),
        ("formats/short.lvm", (10, 2), 25600),
        ("formats/long_single_header_multi_ch.lvm", (16384, 3), 1023.5),
        ("formats/multi_time_column.lvm", (3, 2), 51200),
        ("formats/no_decimal_separator.lvm", (4, 3), 4000),
        ("formats/with_empty_fields.lvm", (7, 3), 1000),
        ("formats/raw1.tdms", (2000, 7), 50000),
        ("formats/Digital_Input.tdms", (20000, 1), 2000),
        ("formats/IncrementalMetaInformation.tdms", (6, 2), None),
        ("ring32/ring32.mat", (32768, 32), None),
    ],
)
def test_other_labs_files(name, shape, rate_hz, outside_data):
    recording = rigapp.load(outside_data / name, None if rate_hz else 7.0)
    assert recording.steps[0].signals.shape == shape
    assert recording.rate_hz == pytest.approx(rate_hz or 7.0, rel=1e-4)


def test_the_steps_of_a_sweep_with_a_row_for_each_channel_may_differ_in_length(x, tmp_path):
    for step, samples in enumerate((200, 150)):
        np.savetxt(tmp_path / f"ST_{step}_1.dat", x[:samples].T, "%.4f", "\t")
    np.testing.assert_array_equal(rigapp.load(tmp_path, 1000).steps[1].signals, x[:150])
