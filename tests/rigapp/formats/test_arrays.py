import datetime
import pickle
import tracemalloc

import h5py
import numpy as np
import openpyxl
import psutil
import pytest
import scipy.io
from nptdms import ChannelObject, TdmsWriter

import rigapp
from rigapp import RigappError
from rigapp.formats.errors import MissingRateError

T = np.arange(200) / 20000
NAMES, UNNAMED = ["x1", "x2", "x10"], ["ch1", "ch2", "ch3"]


def flat(variables, above=""):
    for name, value in variables.items():
        yield from flat(value, f"{above}{name}/") if isinstance(value, dict) else [(above + name, value)]


def save_hdf5(path, variables):
    with h5py.File(path, "w") as file:
        for name, value in flat(variables):
            file[name] = value


def save_mat_73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:

        def put(name, value):
            if isinstance(value, str):
                kind, value = "char", np.frombuffer(value.encode("utf-16-le"), "<u2")
            elif isinstance(value, list):
                kind = "cell"
                value = np.array([put(f"#refs#/{text}", text).ref for text in value], h5py.ref_dtype)
            else:
                kind = "double"
            dataset = file.create_dataset(name, data=np.atleast_2d(value).T)
            dataset.attrs["MATLAB_class"] = np.bytes_(kind)
            return dataset

        for name, value in flat(variables):
            put(name, value)
    with path.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file")


SAVERS = {
    "a.npz": lambda path, variables: np.savez(path, **dict(flat(variables))),
    "packed.npz": lambda path, variables: np.savez_compressed(path, **dict(flat(variables))),
    "a.mat": scipy.io.savemat,
    "73.mat": save_mat_73,
    "a.h5": save_hdf5,
}
LAYOUTS = {
    "matrix": (lambda x: {"data": x, "Fs": 20000}, UNNAMED),
    "matrix turned": (lambda x: {"data": x.T, "dt": 5e-5}, UNNAMED),
    "matrix with time": (lambda x: {"data": np.column_stack([T, x])}, UNNAMED),
    "time beside": (lambda x: {"tout": T, "y": x.T, "names": NAMES}, NAMES),
    "with parameters": (lambda x: {"t": T, "x": x, "A": np.eye(3), "omega": np.ones(3), "K": 0.1}, UNNAMED),
    "vectors": (lambda x: {"time_ms": 1000 * T, **dict(zip(NAMES, x.T, strict=True))}, NAMES),
    "struct": (lambda x: {"run": {"fs": 2e4, **dict(zip(NAMES, x.T, strict=True))}, "note": "hello"}, NAMES),
    "settings apart": (lambda x: {"raw": {"v": x}, "meta": {"sample_rate_kHz": 20}}, UNNAMED),
    "value and unit": (lambda x: {"v": x, "meta": {"sample_rate": {"value": 20, "unit": "kHz"}}}, UNNAMED),
    "a rate each": (lambda x: {"v": x, "fs": np.full(3, 2e4)}, UNNAMED),
    "a group each": (
        lambda x: {n: {"values": x[:, k], "interval": 1, "dt": 5e-5} for k, n in enumerate(NAMES)},
        NAMES,
    ),
}


@pytest.fixture(params=SAVERS)
def save(request, tmp_path):
    def write(variables):
        SAVERS[request.param](tmp_path / request.param, variables)
        return tmp_path / request.param

    return write


def assert_read(recording, x, names, rate_hz=20000):
    assert (recording.channels, recording.rate_hz) == (names, rate_hz)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(recording.steps[0])).signals, x, rtol=1e-12)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_reads_the_same_in_each_format(layout, save, x):
    make, names = LAYOUTS[layout]
    assert_read(rigapp.load(save(make(x))), x, names)


def test_two_candidates_are_asked_about(save, x):
    path = save({"raw": x, "filtered": 2 * x, "fs": 20000})
    with pytest.raises(RigappError, match=r"'raw' \(200 x 3\).*--dataset"):
        rigapp.load(path)
    assert_read(rigapp.load(path, dataset="Filtered"), 2 * x, UNNAMED)
    with pytest.raises(RigappError, match="no array 'other'"):
        rigapp.load(path, dataset="other")


def test_each_group_has_its_own_rate(save, x):
    path = save({"slow": {"v": x, "fs": 100}, "fast": {"v": 2 * x, "fs": 20000}})
    assert_read(rigapp.load(path, dataset="slow.v"), x, UNNAMED, 100)
    assert_read(rigapp.load(path, dataset="fast"), 2 * x, UNNAMED)


def test_a_nearly_square_matrix_is_asked_about(save):
    x = np.random.default_rng(0).normal(size=(30, 40))
    path = save({"x": x, "fs": 1})
    with pytest.raises(RigappError, match="--channels-in"):
        rigapp.load(path)
    np.testing.assert_array_equal(rigapp.load(path, channels_in="rows").steps[0].signals, x.T)


def test_vectors_of_unequal_length_are_not_trimmed_unasked(save, x):
    path = save({"a": x[:, 0], "b": x[:150, 1], "fs": 20000})
    with pytest.raises(RigappError, match=r"b has 150 samples.*--rows 1:150"):
        rigapp.load(path)
    assert_read(rigapp.load(path, rows="1:150"), x[:150, :2], ["a", "b"])


@pytest.mark.parametrize(
    "order",
    [
        "trials,channels,samples",
        "samples,channels,trials",
        "trials,samples,channels",
        "channels,samples,trials",
    ],
)
def test_an_array_of_three_dimensions_holds_trials(order, save, x):
    trials = x.reshape(4, 50, 3)
    array = trials.transpose([["trials", "samples", "channels"].index(word) for word in order.split(",")])
    for variables, options in (({"names": NAMES}, {}), ({}, {"axes": order})):
        recording = rigapp.load(save({"x": array, "t": T[:50], **variables}), **options)
        assert (recording.channels, recording.rate_hz) == (variables.get("names", UNNAMED), 20000)
        np.testing.assert_array_equal([step.signals for step in recording.steps], trials)


def test_eeglab_gives_the_order_by_its_counts(x, tmp_path):
    trials, places = x.reshape(4, 50, 3), np.array([(name,) for name in NAMES], [("labels", object)])
    eeg = {"data": trials.T, "nbchan": 3, "pnts": 50, "trials": 4, "srate": 20000}
    for more, names in (({}, UNNAMED), ({"chanlocs": places}, NAMES)):
        scipy.io.savemat(tmp_path / "a.mat", {"EEG": eeg | more})
        recording = rigapp.load(tmp_path / "a.mat")
        assert recording.channels == names
        np.testing.assert_array_equal([step.signals for step in recording.steps], trials)


@pytest.mark.parametrize("cells_at_once", [100, 2**21])
def test_fieldtrip_trials_may_differ_in_length(cells_at_once, x, tmp_path, monkeypatch):
    monkeypatch.setattr("rigapp.formats.assembly._CELLS_CHECKED_AT_ONCE", cells_at_once)
    parts = np.split(x, [70, 120])
    data = {"trial": {k: part.T for k, part in enumerate(parts, 1)}, "label": NAMES, "fsample": 20000}
    data["time"] = {k: T[: len(part)] - 0.001 for k, part in enumerate(parts, 1)}
    save_mat_73(
        tmp_path / "a.mat",
        {
            "data": {
                k: {str(n): m for n, m in v.items()} if isinstance(v, dict) else v for k, v in data.items()
            }
        },
    )
    monkeypatch.setattr("rigapp.formats.arrays.hdf5._SMALL", 10)
    recording = rigapp.load(tmp_path / "a.mat")
    assert (recording.channels, recording.rate_hz) == (NAMES, 20000)
    for step, part in zip(recording.steps, parts, strict=True):
        np.testing.assert_array_equal(step.signals, part)


@pytest.mark.parametrize("start", [lambda s: {"t0": s, "dt": 5e-5}, lambda s: {"time": T + s}])
def test_channels_with_a_start_of_their_own_are_aligned(start, save, x):
    starts = {"x1": 0.0, "x2": 20.25 * 5e-5, "x10": 0.0}
    recording = rigapp.load(save({n: {"y": x[:, k], **start(starts[n])} for k, n in enumerate(NAMES)}))
    assert_read(recording, np.column_stack([x[20:, 0], x[:180, 1], x[20:, 2]]), NAMES)
    assert recording.delays_s == pytest.approx((0, 1.25e-5, 0))


def test_a_tdms_offset_is_in_the_unit_of_its_increment(x, tmp_path):
    timing = {"wf_increment": 0.05, "wf_xunit_string": "ms"}
    with TdmsWriter(tmp_path / "a.tdms") as writer:
        writer.write_segment(
            ChannelObject("g", NAMES[k], x[:, k].copy(), timing | {"wf_start_offset": 1.0 * k})
            for k in (0, 1)
        )
    assert_read(rigapp.load(tmp_path / "a.tdms"), np.column_stack([x[20:, 0], x[:180, 1]]), NAMES[:2])


def test_channels_that_share_no_time_are_chosen_between(save, x):
    path = save({"v": x, "Ts": 5e-5, "t0": np.array([0, 1.0, 0])})
    with pytest.raises(RigappError, match=r"ch2 starts 1 s after ch1.*--channels"):
        rigapp.load(path)
    assert_read(rigapp.load(path, channels="1,3"), x[:, ::2], ["ch1", "ch3"])


def test_a_matlab_object_is_named(tmp_path):
    def element(kind, content):
        return np.array([kind, len(content)], "<u4").tobytes() + content + bytes(-len(content) % 8)

    scipy.io.savemat(tmp_path / "a.mat", {"n": np.ones((1, 1), "u4")})
    whole = (tmp_path / "a.mat").read_bytes()
    words = b"".join(element(1, word) for word in (b"logged", b"MCOS", b"table"))
    opaque = element(14, element(6, np.array([17, 0], "<u4").tobytes()) + words + whole[128:])
    (tmp_path / "a.mat").write_bytes(whole[:128] + opaque)
    with pytest.raises(RigappError, match=r"only logged \(a MATLAB object"):
        rigapp.load(tmp_path / "a.mat")


def test_opening_a_long_matrix_takes_no_memory_for_each_row(tmp_path, monkeypatch):
    monkeypatch.setattr("rigapp.formats.assembly._CELLS_CHECKED_AT_ONCE", 1000)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (10**8, 3), "i2", chunks=True)
    tracemalloc.start()
    samples = rigapp.load(tmp_path / "a.h5", 1).steps[0].samples
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < samples / 10


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.ones((4, 50, 3)), "4 x 50 x 3.*--axes"),
        (np.ones((2, 4, 50, 3)), "2 x 4 x 50 x 3"),
        (np.ones((50, 3)) * 1j, "complex"),
    ],
)
def test_what_cannot_be_signals_is_named(value, cause, save):
    with pytest.raises(RigappError, match=cause):
        rigapp.load(save({"x": value}), 1)


def test_a_cut_off_file_is_refused(save, x):
    path = save({"fs": 1.0, "x": x})
    whole = path.read_bytes()
    for end in range(0, len(whole) - 64, len(whole) // 12):
        path.write_bytes(whole[:end])
        with pytest.raises(RigappError, match=path.name):
            rigapp.load(path)


@pytest.mark.parametrize("turn", [np.asarray, np.transpose, np.asfortranarray, lambda x: x.astype(">f8")])
def test_npy(turn, x, tmp_path):
    np.save(tmp_path / "a.npy", turn(x))
    with pytest.raises(MissingRateError):
        rigapp.load(tmp_path / "a.npy")
    assert_read(rigapp.load(str(tmp_path / "a.npy"), 20000), x, UNNAMED)


def test_records_name_their_columns(x, tmp_path):
    stamps = np.datetime64("2024-05-01") + np.arange(200) * np.timedelta64(50, "us")
    np.save(tmp_path / "a.npy", np.rec.fromarrays([stamps, *x.T], names=["when", *NAMES]))
    assert_read(rigapp.load(tmp_path / "a.npy"), x, NAMES)


def test_python_objects_are_not_unpickled(x, tmp_path):
    np.save(tmp_path / "a.npy", {"x": x})
    with pytest.raises(RigappError, match="Python objects"):
        rigapp.load(tmp_path / "a.npy", 1)
    np.savez(tmp_path / "a.npz", x=x, settings={"gain": 2})
    assert_read(rigapp.load(tmp_path / "a.npz", 20000), x, UNNAMED)


def test_hdf5_attributes_give_rate_names_and_units(x, tmp_path):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file["scan/data"] = 1000 * x
        file["scan/data"].attrs.update({"units": "mV", "channel_names": NAMES})
        file.attrs["SampleRate"] = 20000
    assert_read(rigapp.load(tmp_path / "a.hdf5"), x, NAMES)


def test_a_large_file_is_checked_as_it_is_read(x, tmp_path, monkeypatch):
    monkeypatch.setattr("rigapp.formats.assembly._CELLS_CHECKED_AT_ONCE", 200)
    table = np.column_stack([T, x])
    table[150, 2] = np.nan
    np.save(tmp_path / "a.npy", table)
    step = rigapp.load(tmp_path / "a.npy").steps[0]
    np.testing.assert_array_equal(step.read(100, 150), x[100:150])
    with pytest.raises(RigappError, match=r"a\.npy: Channel ch2 has a missing value in row 151"):
        step.read(100, 200)
    np.save(tmp_path / "a.npy", np.delete(table, 120, axis=0))
    with pytest.raises(RigappError, match="uneven"):
        rigapp.load(tmp_path / "a.npy")


def save_tdms(path, x, groups=("Voltages",)):
    with TdmsWriter(path) as writer:
        for part in np.split(x, 2):
            writer.write_segment(
                ChannelObject(
                    group, f"Dev1/ai{k}", column.copy(), {"wf_increment": 5e-5, "unit_string": "Volts"}
                )
                for group in groups
                for k, column in enumerate(part.T)
            )
    return path


@pytest.mark.parametrize("in_memory_bytes", [0, 2**27])
def test_tdms(in_memory_bytes, x, tmp_path, monkeypatch):
    monkeypatch.setattr("rigapp.formats.arrays.tdms.IN_MEMORY_BYTES", in_memory_bytes)
    names = ["Dev1/ai0", "Dev1/ai1", "Dev1/ai2"]
    assert_read(rigapp.load(save_tdms(tmp_path / "a.tdms", x)), x, names)
    path = save_tdms(tmp_path / "b.tdms", x, ("before", "after"))
    with pytest.raises(RigappError, match="--dataset"):
        rigapp.load(path)
    assert_read(rigapp.load(path, dataset="after"), x, names)


def test_a_large_tdms_is_indexed_once_and_not_held_open(x, tmp_path, monkeypatch):
    monkeypatch.setattr("rigapp.formats.arrays.tdms.IN_MEMORY_BYTES", 0)
    monkeypatch.setattr("rigapp.formats.assembly._CELLS_CHECKED_AT_ONCE", 30)
    step = rigapp.load(save_tdms(tmp_path / "a.tdms", x)).steps[0]
    monkeypatch.delattr("rigapp.formats.arrays.tdms.TdmsFile")
    np.testing.assert_array_equal(step.signals, x)
    assert not any(file.path.endswith("a.tdms") for file in psutil.Process().open_files())


def test_a_cut_off_tdms_gives_its_whole_rows_only_when_asked(x, tmp_path):
    path = save_tdms(tmp_path / "a.tdms", x)
    whole = path.read_bytes()
    for end in range(whole.rindex(b"TDSm") + 1, len(whole), 97):
        path.write_bytes(whole[:end])
        with pytest.raises(RigappError, match=r"cut off.*--rows 1:1\d\d"):
            rigapp.load(path)
        np.testing.assert_array_equal(rigapp.load(path, rows="1:100").steps[0].signals, x[:100])


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "row_of",
    [
        lambda t, row: [t, *row],
        lambda t, row: [str(value).replace(".", ",") for value in (t, *row)],
        lambda t, row: [datetime.datetime(2024, 5, 1) + datetime.timedelta(seconds=t), *row],
    ],
)
def test_a_workbook_with_a_title_and_a_sheet_of_notes(row_of, x, tmp_path):
    rows = [["Bench A"], [], ["Time", *NAMES], *(row_of(k / 100, row) for k, row in enumerate(x.tolist()))]
    path = save_workbook(tmp_path / "a.xlsx", notes=[["Gain", 2]], data=rows)
    assert_read(rigapp.load(path), x, NAMES, 100)


def test_two_sheets_of_numbers_are_asked_about(x, tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", a=x.tolist(), b=(2 * x).tolist(), about=[["Rate (Hz)", 20000]])
    with pytest.raises(RigappError, match=r"a, b.*--dataset"):
        rigapp.load(path)
    assert_read(rigapp.load(path, dataset="b"), 2 * x, UNNAMED)
