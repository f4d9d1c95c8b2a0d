"""The readers of plain rows against float(), bit for bit."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigapp.formats.text.bulk import read_plain_rows
from rigapp.formats.text.dialect import Dialect
from rigapp.formats.text.lines import Lines
from rigapp.formats.text.plain import fill_by_numpy


def read(texts, separator=",", marks=".", needed=(0,), width=1):
    lines = Lines("".join(f"{text}\n" for text in texts).encode())
    values = np.full((len(texts), width), np.nan)
    left = read_plain_rows(lines.data, lines.starts, separator, marks, needed, values)
    return values, left


@pytest.mark.parametrize("form", ["{!r}", "{:.18e}", "{:.7E}", "{:+.6f}", "{:.17g}", '"{:g}"'])
def test_numbers_are_rounded_as_python_rounds_them(form):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=20_000) * 10.0 ** rng.integers(-30, 8, 20_000)
    texts = [form.format(number) for number in [0.0, -0.0, *numbers.tolist()]]
    values, left = read(texts)
    assert not left
    assert values.tobytes() == np.array([float(text.strip('"')) for text in texts]).tobytes()


def test_what_it_cannot_round_is_left_to_python():
    texts = [str(2**53 + 1), "1e-300", "1" * 25, str(2**64), "1e" + "9" * 30]
    assert read(texts)[1] == list(range(len(texts)))


@settings(max_examples=400)
@given(
    cells=st.lists(
        st.sampled_from(["1", "25", "-", "+", ".", ",", "e", '"', " ", "a", "", "\t"]), max_size=4
    ),
    place=st.integers(0, 3),
    separator=st.sampled_from(",; \t"),
    marks=st.sampled_from([".", ",", ".,"]),
)
def test_a_plain_line_is_read_as_the_reader_of_cells_reads_it(cells, place, separator, marks):
    row = ["1", "word", "2", ""]
    row[place] = "".join(cells)
    line = separator.join(row)
    values, left = read([line], separator, marks, (0, 2), 3)
    if not left:
        dialect = Dialect(separator, marks)
        np.testing.assert_array_equal(values[0], [dialect.number(cell) for cell in dialect.split(line)[:3]])


@settings(max_examples=400)
@given(
    cell=st.lists(st.sampled_from([*'12-+.,e_d#" \t\xa0', "nan", "inf", "0x"]), max_size=4).map("".join),
    separator=st.sampled_from(",; \t"),
)
def test_what_numpy_takes_is_read_as_the_reader_of_cells_reads_it(cell, separator):
    line, values = f"1{separator}{cell}", np.full((1, 2), np.nan)
    if fill_by_numpy(f"{line}\n".encode(), separator, values):
        dialect = Dialect(separator, ".")
        assert values[0].tolist() == [dialect.number(each) for each in dialect.split(line)]


def test_the_compiled_reader_is_loaded_only_once_it_pays(tmp_path):
    np.savetxt(tmp_path / "a.dat", np.random.default_rng(0).normal(size=(5000, 12)), footer="The end")
    script = """
import sys, rigapp
first = rigapp.load(sys.argv[1], 1000).steps[0].signals
assert not {"numba", "bs4"} & set(sys.modules)
for _ in range(40):
    last = rigapp.load(sys.argv[1], 1000).steps[0].signals
assert "numba" in sys.modules and first.tobytes() == last.tobytes()
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.dat"], check=True)
