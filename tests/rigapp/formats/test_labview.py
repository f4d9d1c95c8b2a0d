import numpy as np
import pytest

import rigapp
from rigapp import RigappError

FILE_HEADER = (
    "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nMulti_Headings\tYes\nX_Columns\t{}\n"
    "Date\t2024/05/01\nTime\t09:00:00.5\n***End_of_Header***\t\n"
)


def segment(x, start_s=0.0, times="No", intervals=("5.000000E-5",) * 3):
    gap = "\t\t" if times == "Multi" else "\t"
    fields = {
        "Samples": [str(len(x))] * 3,
        "Time": [f"09:00:{start_s:09.6f}"] * 3,
        "Y_Unit_Label": ["Volts", "mV", "Volts"],
        "X_Dimension": ["Time"] * 3,
        "X0": ["0.000E+0"] * 3,
        "Delta_X": intervals,
    }
    lines = ["\t", "Channels\t3\t\t\t", *(f"{label}\t{gap.join(cells)}\t" for label, cells in fields.items())]
    lines.append("***End_of_Header***\t\t\t\t")
    named = [("X_Value", "a", "b", "c")]
    for time, *cells in named + [
        (f"{start_s + k / 20000:.6f}", *row) for k, row in enumerate(x * [1, 1000, 1])
    ]:
        time = time if times != "No" or time == "X_Value" else ""
        between = f"\t{time}\t" if times == "Multi" else "\t"
        lines.append(f"{time}\t" + between.join(map(str, cells)) + "\tComment" * (time == "X_Value"))
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("times", ["No", "One", "Multi"])
@pytest.mark.parametrize(("old", "new"), [("", ""), (".", ","), ("\t", ","), ("\n", "\r\n")])
def test_segments_that_follow_on_each_other_are_one_step(times, old, new, x, saved):
    text = FILE_HEADER.format(times) + segment(x[:100], 0, times) + segment(x[100:], 0.005, times)
    recording = rigapp.load(saved(text.replace(old, new), "a.lvm"))
    assert (recording.channels, recording.rate_hz, len(recording.steps)) == (["a", "b", "c"], 20000, 1)
    np.testing.assert_allclose(recording.steps[0].signals, x)


@pytest.mark.parametrize("times", ["No", "One"])
def test_separate_acquisitions_are_not_joined(times, x, saved):
    text = FILE_HEADER.format(times) + segment(x[:120], 0, times) + segment(x[120:], 7, times)
    recording = rigapp.load(saved(text, "a.lvm"))
    assert [step.samples for step in recording.steps] == [120, 80]
    np.testing.assert_allclose(recording.steps[1].signals, x[120:])


def test_channels_that_shift_in_a_later_segment_are_refused(x, saved):
    shifted = segment(x, 7).replace("X0\t0.000E+0", "X0\t1.000E-3")
    with pytest.raises(RigappError, match="shift in time"):
        rigapp.load(saved(FILE_HEADER + segment(x) + shifted))


def test_without_its_header_it_is_a_table(x, saved):
    text = segment(x).partition("Comment\n")[2]
    recording = rigapp.load(saved(text.replace(".", ","), "a.lvm"), 20000)
    np.testing.assert_allclose(recording.steps[0].signals, x * [1, 1000, 1])


def test_channels_of_different_rates_are_chosen_between(x, saved):
    path = saved(FILE_HEADER + segment(x, intervals=("5E-5", "5E-5", "0.001")), "a.lvm")
    with pytest.raises(RigappError, match=r"1000 Hz.*20000 Hz.*--channels"):
        rigapp.load(path)
    assert rigapp.load(path, channels=["c"]).rate_hz == 1000


def test_a_spectrum_is_no_time_series(x, saved):
    with pytest.raises(RigappError, match="Frequency"):
        rigapp.load(saved(FILE_HEADER + segment(x).replace("Dimension\tTime", "Dimension\tFrequency")))


def test_a_cut_anywhere_is_told(x, saved, caplog):
    text = FILE_HEADER + segment(x[:30])
    for end in range(0, len(text) - 12, 17):
        caplog.clear()
        try:
            rigapp.load(saved(text[:end], "a.lvm"))
        except RigappError:
            continue
        assert "cut off" in caplog.text
