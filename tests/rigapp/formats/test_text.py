import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rigapp
from rigapp import RigappError
from rigapp.formats.errors import MissingRateError

with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)

NAMES = ["x1", "x2", "x3"]
UNNAMED = ["ch1", "ch2", "ch3"]


def rows(x, lead=lambda k: f"{k / 20000:.5f}", separator=",", form="{:.4f}", end=""):
    return "".join(
        separator.join([*([lead(k)] if lead else []), *map(form.format, row)]) + end + "\n"
        for k, row in enumerate(x)
    )


def table(x):
    return "time,x1,x2,x3\n" + rows(x)


def european(text):
    return text.replace(",", ";").replace(".", ",")


def with_line(text, number, line):
    lines = text.splitlines()
    lines[number - 1] = line
    return "\n".join(lines) + "\n"


def stamp(k):
    """Passes midnight."""
    seconds = 59.995 + k / 20000
    return f"23:59:{seconds:08.5f}" if k < 100 else f"00:00:{abs(seconds - 60):08.5f}"


def assert_read(recording, x, names=NAMES, rate_hz=20000):
    assert recording.channels == names
    assert recording.rate_hz == pytest.approx(rate_hz, rel=1e-9)
    assert [(step.tap, step.coupling) for step in recording.steps] == [(None, None)]
    np.testing.assert_allclose(recording.steps[0].signals, x, rtol=1e-12)


SAME = {
    "clean": table,
    "windows": lambda x: "\ufeff" + table(x).replace("\n", "\r\n"),
    "old mac": lambda x: table(x).replace("\n", "\r"),
    "no final line end": lambda x: table(x).rstrip(),
    "european": lambda x: european(table(x)),
    "tabs and decimal commas": lambda x: european(table(x)).replace(";", "\t"),
    "spaces and decimal commas": lambda x: european(table(x)).replace(";", " "),
    "commas for both": lambda x: table(x).replace(".", ","),
    "quoted decimal commas": lambda x: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', table(x)),
    "both decimal marks": lambda x: (
        "time\tx1\tx2\tx3\n" + re.sub(r"(\t-?\d)\.", r"\1,", rows(x, separator="\t"))
    ),
    "bars": lambda x: table(x).replace(",", " | "),
    "aligned": lambda x: "  time     x1     x2   x3\n" + rows(x, separator=" ", form="{:14.6e}", end="  "),
    "trailing separators": lambda x: table(x).replace("\n", ",\n") + ",,,,\n" * 500,
    "leading separators": lambda x: ",,,,\n," + table(x).replace("\n", "\n,"),
    "empty rows": lambda x: table(x).replace("\n", "\n\n") + "  \n",
    "title": lambda x: "Rössler bench, run 3, 5 May 2024\n\n" + table(x),
    "padded title": lambda x: "Run 3,,,\nOperator,A,,\nPoints,200,,\n,,,\n" + table(x),
    "closing words": lambda x: table(x) + "End of data\n",
    "comments": lambda x: "# made by a script\n# time x1 x2 x3\n# 3 channels\n" + rows(x) + "# done\n",
    "ruled": lambda x: "time x1 x2 x3\n---- -- -- --\n" + rows(x, separator=" "),
    "group row": lambda x: "Clock,Bank,,\n" + table(x),
    "units row": lambda x: "time,x1,x2,x3\nms,mV,mV,mV\n" + rows(1000 * x, lambda k: f"{k / 20}"),
    "units in names": lambda x: "Time (µs),x1 [V],x2 (V),x3 in V\n" + rows(x, lambda k: f"{50 * k}"),
    "units among spaces": lambda x: "Time (ms) x1 (V) x2 (V) x3 (V)\n" + rows(x, lambda k: f"{k / 20}", " "),
    "cells of two lines": lambda x: '"Time\n(ms)",x1,x2,x3\n' + rows(x, lambda k: f"{k / 20}"),
    "origin": lambda x: "Time,x1,x2,x3\nms,V,V,V\n,left,mid,right\n" + rows(x, lambda k: f"{k / 20}"),
    "notes aside": lambda x: "t,x1,x2,x3,,gain\n" + rows(x).replace("\n", ",,2\n", 1),
    "lecroy": lambda x: "Segment,TrigTime,Since,A,B\n#1,23-Mar-2020 10:00:00,0\n" + table(x),
    "spaced units row": lambda x: ("X,x1,x2,x3,\nSecond,Volt,Volt,Volt,\n" + rows(x)).replace(",", ", "),
    "time_ms": lambda x: "TIME_MS,x1,x2,x3\n" + rows(x, lambda k: f"{k / 20}"),
    "oddly named time": lambda x: "Laufzeit,x1,x2,x3\n" + rows(x),
    "time last": lambda x: "x1,x2,x3,t\n" + re.sub(r"(?m)^([^,]+),(.+)$", r"\2,\1", rows(x)),
    "index and time": lambda x: ",t,x1,x2,x3\n" + rows(x, lambda k: f"{k},{k / 20000}"),
    "row names of R": lambda x: '"t" "x1" "x2" "x3"\n' + rows(x, lambda k: f'"{k + 1}" {k / 20000}', " "),
    "stated rate": lambda x: "Sampling rate: 20 kHz\nx1,x2,x3\n" + rows(x, None),
    "stated with thousands": lambda x: "Rate (Hz): 20,000\nn,x1,x2,x3\n" + rows(x, str),
    "stated in a comment": lambda x: "# gain=2, fs=20000, n=200\n# x1 x2 x3\n" + rows(x, None, " "),
    "stated interval": lambda x: european("dt,0.05,ms\nx1,x2,x3\n" + rows(x, None)),
    "iso stamps": lambda x: "stamp,x1,x2,x3\n" + rows(x, lambda k: f"2024-05-0{1 + k // 100}T{stamp(k)}Z"),
    "local stamps": lambda x: "Date;Time;x1;x2;x3\n" + rows(x, lambda k: f"01/02/2024;{stamp(k)}", ";"),
    "stamps among spaces": lambda x: "time x1 x2 x3\n" + rows(x, lambda k: f"1.2.2024 {stamp(k)}", " "),
    "typeset minus": lambda x: table(x).replace("-", "\u2212"),
    "fortran": lambda x: "time x1 x2 x3\n" + rows(x, separator=" ", form="{:.5E}").replace("E", "D"),
    "remark": lambda x: table(x).replace("\n0.00050,", ",a glitch?\n0.00050,"),
    "text column": lambda x: "time,x1,x2,x3,state\n" + rows(x, end=",fine"),
    "channels in rows": lambda x: (
        "time," + ",".join(str(k / 20000) for k in range(200)) + "\n" + rows(x.T, lambda k: NAMES[k])
    ),
    "rigol": lambda x: (
        "X,x1,x2,x3,Start,Increment,\nSequence,Volt,Volt,Volt,-5e-3,5e-5\n" + rows(x, str, end=",")
    ),
    "newer rigol": lambda x: "x1,x2,x3,t0 =-5.0e-03, tInc = 5.0e-05,\n" + rows(x, None, end=",,"),
    "settings to the right": lambda x: (
        "x1,x2,x3\n" + rows(x, None).replace("\n", ",,Sample rate,20,kHz\n", 1)
    ),
    "units in cells": lambda x: "t,x1,x2,x3\n" + rows(1000 * x, lambda k: f"{50 * k} us", form="{:.1f} mV"),
    "units in spaced cells": lambda x: "t x1 x2 x3\n" + rows(x, lambda k: f"{k / 20} ms", " ", "{} V"),
    "comments with numbers": lambda x: "time;x1;x2;x3;Kommentar\n" + european(rows(x, end=",25")),
    "end comments": lambda x: "time x1 x2 x3\n" + rows(x, separator=" ", end=" # gain 5"),
    "comment below the header": lambda x: (
        "time x1 x2 x3\n# north rack second shelf\n" + rows(x, separator=" ")
    ),
    "header on every page": lambda x: table(x).replace("\n0.00500,", "\ntime,x1,x2,x3\n0.00500,"),
    "serial monitor": lambda x: (
        "23:59:58.1 -> x1,x2,x3\n" + re.sub(r"(?m)^(.*?),", r"\1 -> ", rows(x, stamp))
    ),
    "terminal": lambda x: "x1;x2;x3\n" + re.sub(r"(?m)^(.*?);", r"[2024-05-01 \1] ", rows(x, stamp, ";")),
    "stamp and space": lambda x: "x1,x2,x3\n" + re.sub(r"(?m)^(.*?),", r"\1 ", rows(x, stamp)),
    "stamp and tab": lambda x: "x1,x2,x3\n" + re.sub(r"(?m)^(.*?),", r"\1\t", rows(x, stamp)),
    "tagged": lambda x: "fs = 20000\nx1,x2,x3\n" + rows(x, lambda k: "ADC").replace("ADC,", "ADC "),
    "framed": lambda x: "fs = 20000\nx1,x2,x3\n" + rows(x, lambda k: "$", end="*").replace("$,", "$"),
    "spaced labels": lambda x: "fs = 20000\n" + "".join(f"x1 {a}, x2 {b}, x3 {c}\n" for a, b, c in x),
    "a numbered label": lambda x: "fs = 20000\nlabel,x1,x2,x3\n" + rows(x, lambda k: f"Rat {1 + k // 99}"),
    "stamps of Tera Term": lambda x: (
        "x1,x2,x3\n" + re.sub(r"(?m)^(.*?),", r"[Wed May 01 \1 2024] ", rows(x, stamp))
    ),
    "a line of units": lambda x: "Vertical Units,V,mV,V\nRecord Length,200\n" + table(x * [1, 1000, 1]),
    "units of unsaved channels": lambda x: "Vertical Units,V,V,V,V\nRecord Length,200\n" + table(x),
    "ngspice": lambda x: "".join(
        f"Index   time   {NAMES[c]}\n------\n" + rows(x[:, c : c + 1], lambda k: f"{k}\t{k / 20000}", "\t")
        for c in range(3)
    ),
    "coloured": lambda x: table(x).replace(",", "\x1b[0m,\x1b[1;32m"),
    "logged": lambda x: "x1,x2,x3\n" + re.sub(r"(?m)^(.*?),", r"\1 [INFO] - ", rows(x, stamp)),
    "rate in a cell": lambda x: "x1,x2,x3,Sample rate\n" + rows(x, None).replace("\n", ",20 kHz\n", 1),
    "rate in a column": lambda x: "fs,x1,x2,x3\n" + rows(x, lambda k: "20000"),
    "rate below its name": lambda x: "Sample rate,Gain\n20000,2\n\nx1,x2,x3\n" + rows(x, None),
    "rate at the end": lambda x: "x1,x2,x3\n" + rows(x, None) + "# fs = 20 kHz\n",
    "titled channels": lambda x: "".join(f"# Channel {NAMES[c]}\n" + rows(x[:, c : c + 1]) for c in range(3)),
    "printed lists": lambda x: "fs = 20000\nx1,x2,x3\n" + "".join(f"{row}\n" for row in x.tolist()),
    "labelled": lambda x: (
        "Ready\n" + "".join(f"{stamp(k)} -> x1: {a} V x2={b}, x3:{c}\n" for k, (a, b, c) in enumerate(x))
    ),
    "labelled time": lambda x: "".join(
        f"t={50 * k}us x1={a} x2={b} x3={c}\n" for k, (a, b, c) in enumerate(x)
    ),
    "a label a line": lambda x: "# 20 kS/s\n" + "".join(f">x1:{a}\n>x2:{b}\n>x3:{c}\n" for a, b, c in x),
    "melted": lambda x: (
        '"","time","variable","value"\n'
        + "".join(
            f'"{200 * c + k + 1}",{k / 20000},"{NAMES[c]}",{x[k, c]}\n' for c in range(3) for k in range(200)
        )
    ),
    "channel after channel": lambda x: "".join(
        f"time,{NAMES[c]}\n" + rows(x[:, c : c + 1]) for c in range(3)
    ),
    "tektronix": lambda x: (
        "Model,MSO2024\nFirmware Version,1.56\n\nSample Interval,5e-05,5e-05,5e-05\n"
        "Record Length,200,200,200\nProbe Attenuation,1,1,1\nLabel,,,\nTIME,x1,x2,x3\n" + rows(x)
    ),
}


@pytest.mark.parametrize("spelling", SAME)
def test_a_table_reads_the_same_however_it_is_saved(spelling, x, saved):
    assert_read(rigapp.load(saved(SAME[spelling](x))), x)


@pytest.mark.parametrize(
    "name",
    [
        "elapsedMs",
        "Time..ms.",
        "Time_ms_",
        "time.ms",
        "tMs",
        "timeInMillis",
        "ms_since_start",
        "millis()",
        "uptime_ms",
        "TIMEMS",
        "Zeit [Millisekunden]",
        "Время, мс",
        "t (msec)",
        "czas.ms.",
    ],
)
def test_a_unit_of_time_is_found_in_any_spelling(name, x, saved):
    text = f"{name};x1..mV.;x2_mV_;x3mV\n" + rows(1000 * x, lambda k: f"{k / 20}", ";")
    recording = rigapp.load(saved(text))
    assert_read(recording, x)
    assert recording.rate_assumption is None


@pytest.mark.parametrize(
    "line",
    [
        "#CLOCK=50.0uS",
        "Abtastrate: 20 kHz",
        "Fréquence d'échantillonnage : 20000 Hz",
        "# Data recorded at 20 kHz",
        "SampleRateHz=20000",
        "ADC sample period (us): 50",
        "% one sample every 0.05 ms",
        "samplingRate_kHz,20",
    ],
)
def test_a_rate_is_found_in_any_setting(line, x, saved):
    assert_read(rigapp.load(saved(f"{line}\nx1,x2,x3\n" + rows(x, None))), x)


@pytest.mark.parametrize("label", ["Frequency", "Trigger rate", "Max sample rate"])
def test_a_frequency_that_may_be_the_rate_is_quoted(label, x, saved):
    with pytest.raises(MissingRateError, match=f"{label} 50 Hz"):
        rigapp.load(saved(f"{label}: 50 Hz\n" + rows(x, None)))


@pytest.mark.parametrize("header", ["# time data test Rate", "time, Rate, y_ms, channel"])
def test_signals_may_have_the_names_of_other_things(header, x, saved):
    path = saved(f"{header}\n" + rows(x, separator=", " if "," in header else " "))
    assert_read(rigapp.load(path), x, re.findall(r"\w+", header)[1:])


@pytest.mark.parametrize("text", [table, lambda x: "dt = 5e-5\n" + rows(x, None)])
def test_seconds_that_are_only_assumed_are_told(text, x, saved):
    assert "taken as seconds" in rigapp.load(saved(text(x))).rate_assumption
    assert rigapp.load(saved(text(x)), 20000).rate_assumption is None


@pytest.mark.parametrize("separator", [" ", ","])
@pytest.mark.parametrize(
    "words",
    [
        "# three coupled oscillators",
        "# Recorded last Monday",
        "% bench A, cold, no drive",
        "Rossler ring voltages",
        "# raw scope output",
    ],
)
def test_a_sentence_names_no_channels(words, separator, x, saved):
    assert_read(rigapp.load(saved(f"{words}\n" + rows(x, None, separator)), 20000), x, UNNAMED)


@pytest.mark.parametrize(
    "capture",
    [
        table,
        rows,
        lambda x: "# x1 x2 x3\n" + rows(x, None, " "),
        lambda x: f"Run {len(x)}\nPoints,{len(x)}\nx1,x2,x3\n" + rows(x, None),
        lambda x: "0,1,2\n" + rows(x, None),
    ],
)
def test_captures_in_one_file_are_steps(capture, x, saved):
    recording = rigapp.load(saved(capture(x[:120]) + capture(x[120:])), 20000)
    assert [step.samples for step in recording.steps] == [120, 80]
    np.testing.assert_array_equal(recording.steps[1].signals, x[120:])


def waves(samples, phase):
    return np.sin(0.7 * np.arange(samples)[:, None] + phase + np.arange(3)).round(4)


@pytest.mark.parametrize(("phase", "steps"), [(0, [120, 80]), (0.7 * 120, [200])])
def test_an_empty_line_parts_captures_where_the_signals_jump(phase, steps, saved, caplog):
    recording = rigapp.load(saved(rows(waves(120, 0), None) + "\n" + rows(waves(80, phase), None)), 1)
    assert [step.samples for step in recording.steps] == steps
    assert ("separate captures" if steps[1:] else "line 121") in caplog.text


def test_a_doubtful_empty_line_is_told_with_a_remedy_that_works(x, saved, caplog):
    text = rows(x[:100], None) + "\n" + rows(x[100:], None)
    assert_read(rigapp.load(saved(text), 20000), x, UNNAMED)
    mended = text.replace("\n\n", "\n{}\n".format(re.search("write '(.*)'", caplog.text)[1]))
    assert len(rigapp.load(saved(mended), 20000).steps) == 2


@pytest.mark.parametrize("line", ["{},{},{};", "10:00:00.{k:03d}\t{},{},{}", "10:00:00:{k:03d} -> {},{},{}"])
def test_counts_of_three_digits_are_not_one_number_with_thousands(line, x, saved):
    counts = (500 + 100 * x).astype(int)
    text = "".join(line.format(*row, k=k) + "\n" for k, row in enumerate(counts))
    assert_read(rigapp.load(saved(text), 1000), counts, UNNAMED, 1000)


@pytest.mark.parametrize("header", ["ref test data", "x data y", "# left mid right"])
def test_plain_words_among_spaces_name_the_channels(header, x, saved):
    assert_read(rigapp.load(saved(f"{header}\n" + rows(x, None, " ")), 20000), x, header.strip("# ").split())


def test_a_note_above_the_table_costs_no_column(x, saved):
    assert len(rigapp.load(saved("Note,cold\n" + rows(x[:, :2], None)), 1).channels) == 2


@pytest.mark.parametrize("starts", [("t0=-0.0005", "t0=0.0005"), ("Start: 10:00:00", "Start: 10:00:00.001")])
def test_channels_saved_in_turn_keep_their_own_starts(starts, x, saved):
    text = "".join(f"#CHANNEL:CH{c}\n#{starts[c]}\n#fs=20000\n" + rows(x[:, [c]], None) for c in (0, 1))
    assert_read(rigapp.load(saved(text)), np.column_stack([x[20:, 0], x[:180, 1]]), ["CH0", "CH1"])


@pytest.mark.parametrize(("second", "cause"), [("CH1", "two rates"), ("CH2", "--channels")])
def test_blocks_of_two_rates_are_refused(second, cause, x, saved):
    block = "#CHANNEL:{}\n#CLOCK={}mS\n" + rows(x[:, :1], None)
    with pytest.raises(RigappError, match=cause):
        rigapp.load(saved(block.format("CH1", 1) + block.format(second, 2)))


def test_a_square_wave_does_not_label_channels(x, saved):
    both = np.column_stack([np.arange(200) // 10 % 2, x[:, 0]])
    path = saved("time,signal,a\n" + rows(both, form="{:g}"))
    assert_read(rigapp.load(path), both, ["signal", "a"])


def test_a_line_of_start_times_aligns_the_columns(x, saved):
    text = "t0,0,0.001,0\ndelta t,5e-5,5e-5,5e-5\nn,x1,x2,x3\n" + rows(x, str)
    assert_read(rigapp.load(saved(text)), np.column_stack([x[20:, 0], x[:180, 1], x[20:, 2]]))


def test_captures_with_their_columns_swapped_are_refused(x, saved):
    with pytest.raises(RigappError, match=r"same columns.*line 202"):
        rigapp.load(saved(table(x) + table(x).replace("x1,x2", "x2,x1")))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_names_and_units_survive_the_encodings_of_windows(encoding, x, saved):
    path = saved("t (µs),Rössler,b,c\n" + rows(x, lambda k: f"{50 * k}"), encoding=encoding)
    assert_read(rigapp.load(path), x, ["Rössler", "b", "c"])


@pytest.mark.parametrize(
    "above",
    ["", "A title\n", "Run 3,,,\n", "Points: 200\n\n", "Run 3, K = 0.02, A, B\n", "t (s),\n", "s,V,V,V\n"],
)
def test_time_is_found_without_a_header(above, x, saved):
    assert_read(rigapp.load(saved(above + rows(x))), x, UNNAMED)


@pytest.mark.parametrize(
    ("header", "lead", "names"),
    [
        ("x-axis,1,3,4\nsecond,Volt,Volt,Volt\n", lambda k: f"{k / 20000}", ["1", "3", "4"]),
        (",0,1,2\n", str, ["0", "1", "2"]),
        ("0,1,2\n", None, ["0", "1", "2"]),
        ("", lambda k: f"{k + 1}", UNNAMED),
        ("Var1,Var2,Var3,Var4\n", lambda k: f"{k / 20000}", ["Var2", "Var3", "Var4"]),
    ],
)
def test_counted_names_are_no_samples_and_an_index_is_no_channel(header, lead, names, x, saved):
    assert_read(rigapp.load(saved(header + rows(x, lead)), 20000), x, names)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("samples", [8, 200])
def test_older_tektronix_has_its_settings_beside_the_data(channels, samples, x, saved):
    x = x[:samples, :channels]
    side = [f"Record Length,{samples},Points", "Sample Interval,5.0e-05,s", "Trigger Point,100,", ",,"]
    side += ["Source,CH{},", "Vertical Scale,2.0,"] + [",,"] * samples
    text = "".join(
        "".join(f"{side[k].format(c + 1)},  {k / 20000 - 0.005:.9f},  {x[k, c]}," for c in range(channels))
        + "\n"
        for k in range(samples)
    )
    assert_read(rigapp.load(saved(text)), x, ["CH1", "CH2"][:channels])


def test_keysight_rows_outside_the_trace_are_left_out(x, saved, caplog):
    text = "x-axis,1,2,3\nsecond,Volt,Volt,Volt\n-50.0E-06,,,\n" + rows(x) + "+10.0E-03,,,\n"
    assert_read(rigapp.load(saved(text)), x, ["1", "2", "3"])
    assert "2 rows" in caplog.text


FAULTS = {
    "empty cell": (lambda t: with_line(t, 50, "0.00240,1.0,,2.0"), "x2 has a missing value in line 50"),
    "word in the first row": (lambda t: with_line(t, 2, "0.0,ERR,1.0,2.0"), "line 2, where 'ERR'"),
    "first time missing": (lambda t: with_line(t, 2, "n/a,1.0,1.0,2.0"), "time column .* line 2"),
    "first row all missing": (lambda t: with_line(t, 2, "0.0,NaN,NaN,NaN"), "line 2"),
    "overload": (lambda t: with_line(t, 50, "0.00240,9.9E37,1.0,2.0"), "x1 has a missing value"),
    "short row": (lambda t: with_line(t, 50, "0.00240,1.0,2.0"), "Line 50 has 3 cells"),
    "long row": (lambda t: with_line(t, 50, "0.00240,1,5,2.0,3.0"), "Line 50 has 5 cells"),
    "words": (lambda t: with_line(t, 50, "Buffer overrun"), "Line 50 is text"),
    "lost row": (lambda t: with_line(t, 50, ""), "uneven.* line 51"),
    "cut between cells": (lambda t: t[: t.rindex(",")], "cut off"),
    "cut in a number": (lambda t: t[:-3], "cut off"),
    "totals": (lambda t: t + "Mean,0.1,0.2,0.3\n", "line 202"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_the_offered_rows_can_be_read(fault, x, saved):
    spoil, cause = FAULTS[fault]
    path = saved(spoil(table(x)))
    with pytest.raises(RigappError, match=cause) as refusal:
        rigapp.load(path)
    offered = re.search(r"--rows (\d+):(\d+)", str(refusal.value))
    recording = rigapp.load(path, rows=f"{offered[1]}:{offered[2]}")
    assert_read(recording, x[int(offered[1]) - 1 : int(offered[2])])


def test_a_channel_with_holes_can_be_left_out(x, saved):
    path = saved(with_line(table(x), 50, f"0.00240,{x[48, 0]},,{x[48, 2]}"))
    assert_read(rigapp.load(path, channels="x1,3"), x[:, ::2], ["x1", "x3"])


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("1,5\n2,5\n1,7\n", [1, 5], [1.5]),
        ("1,234\t2,500\n3,100\t1,250\n2,100\t1,750\n", [1234, 2500], [1.234, 2.5]),
        ("998\t5\n999\t7\n1.000\t3\n1.002\t4\n850\t1\n", [998, 5], [998, 5]),
        ("1.234;0,5\n3.100;0,25\n2.100;0,75\n", None, [1234, 0.5]),
    ],
)
def test_a_doubtful_mark_is_asked_for(text, point, comma, saved):
    path = saved(text)
    with pytest.raises(RigappError, match="--decimal"):
        rigapp.load(path, 1)
    for decimal, first in (("point", point), ("comma", comma)):
        if first:
            assert rigapp.load(path, 1, decimal=decimal).steps[0].signals[0].tolist() == first


def test_two_columns_of_counts_are_not_one_of_decimals(saved):
    counts = np.random.default_rng(1).integers(0, 1024, (300, 2))
    assert_read(rigapp.load(saved(rows(counts, None, form="{}")), 20000), counts, UNNAMED[:2])


@pytest.mark.parametrize("header", ["x1,x2,x3\n", "sample,x1,x2,x3\n", "time,x1,x2,x3\n", "t (d),x1,x2,x3\n"])
def test_no_rate_is_made_up(header, x, saved):
    path = saved(header + rows(x, None if header[0] == "x" else lambda k: f"{k / 2 if '(' in header else k}"))
    with pytest.raises(MissingRateError, match="--rate"):
        rigapp.load(path)
    assert_read(rigapp.load(path, rate_hz=20000), x)


def test_a_stated_rate_that_the_time_column_denies_is_a_doubt(x, saved):
    with pytest.raises(RigappError, match=r"1000 Hz.*20000 Hz.*--rate"):
        rigapp.load(saved("Sample rate: 1000\n" + table(x)))


@pytest.mark.parametrize(
    "text", ["", "\n\n", "time,x1,x2\n", "Dear reader\nall 12 circuits were off today.\n", "\0\1\2" * 99]
)
def test_a_file_without_numbers_is_refused(text, saved):
    with pytest.raises(RigappError, match=r"data\.csv: It (holds no|is not a text)"):
        rigapp.load(saved(text))


def test_too_many_channels_are_refused(saved):
    text = ",".join(f"c{k}" for k in range(1100)) + "\n" + rows(np.ones((3, 1100)), None, form="{}")
    with pytest.raises(RigappError, match="limit is 1024"):
        rigapp.load(saved(text), 1)


@with_fixtures
@given(
    seed=st.integers(0, 99),
    shape=st.tuples(st.integers(25, 60), st.integers(2, 6)),
    separator=st.sampled_from([",", ", ", ";", "\t", " ", "   "]),
    comma=st.booleans(),
    form=st.sampled_from(["{:.4f}", "{}", "{:.6e}", "{:+.5f}", '"{}"']),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    title=st.sampled_from(["", "Bench A\n", "# run 7 of 9\n\n", "Date: 01.02.2024\nTime: 10:15:00\n"]),
    headed=st.booleans(),
    timed=st.booleans(),
    trailing=st.booleans(),
)
def test_any_mix_of_spellings_reads_the_same(
    seed, shape, separator, comma, form, line_end, title, headed, timed, trailing, saved
):
    x = np.random.default_rng(seed).normal(size=shape).round(4)
    names = [f"x{k}" for k in range(shape[1])]
    body = rows(x, (lambda k: f"{k / 20000:.5f}") if timed else None, separator, form, separator * trailing)
    body = body.replace(".", ",") if comma and "," not in separator else body
    header = separator.join(["Time"] * timed + names) + "\n" if headed else ""
    recording = rigapp.load(saved((title + header + body).replace("\n", line_end)), None if timed else 20000)
    assert_read(recording, x, names if headed else recording.channels)


@with_fixtures
@given(
    at=st.integers(0, 10**6),
    lost=st.integers(0, 40),
    put=st.sampled_from(["", ",", "\n", '"', "x", " ", "-", ".", ";", "#", "\r"]),
)
def test_damage_is_refused_or_spoils_only_its_own_row(at, lost, put, x, saved):
    head, body = "time,x1,x2,x3\n", rows(x[:40])
    at %= len(body)
    try:
        recording = rigapp.load(saved(head + body[:at] + put + body[at + lost :]))
    except RigappError:
        return
    assert len(recording.channels) == 3
    found = recording.steps[0].signals
    assert len(found) >= 38
    assert sum(row.tolist() not in x.tolist() for row in found) <= 1
