import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import oslex
import pytest
from typer.testing import CliRunner

import rigapp
from analysis.links import inference
from rigapp.cli.app import app
from rigapp.formats.options import ReadOptions
from rigapp.output.command_line import command_line

QUICK = ["--rate", "20000", "--method", "cc", "--threshold", "paper"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, five_circuits):
    monkeypatch.chdir(tmp_path)
    Path("archive").mkdir()
    for name, step in zip("ac", five_circuits(0.005, 0.01).steps, strict=True):
        np.save(f"archive/{name}.npy", step.signals)
    Path("archive/b.npy").write_bytes(b"not an array")


def run(*arguments, status=0):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def test_infer_prints_one_document_and_scores_it_against_a_file(command):
    Path("wiring.txt").write_text("1 2\n1 3\n2 3\n3 4\n4 5\n")
    done = command(
        "infer", "archive/a.npy", "--rate", 20000, "--observable", "x", "--truth", "wiring.txt", "--json"
    )
    document = json.loads(done.stdout)
    assert document["links"] == document["truth"] == [[0, 1], [0, 2], [1, 2], [2, 3], [3, 4]]
    assert (document["steps"][0]["tap"], document["steps"][0]["coupling"]) == (None, None)
    assert "100%" in done.stderr


def test_one_bad_file_is_reported_and_the_rest_are_done():
    done = run("infer", "archive", "absent.csv", *QUICK, status=1)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [(Path(row["file"]).name, row["verdict"]) for row in rows] == [
        ("a.npy", "ok"),
        ("b.npy", "failed"),
        ("c.npy", "ok"),
        ("absent.csv", "failed"),
    ]
    assert rows[1]["reason"] in done.stderr
    documents = json.loads(run("infer", "archive", *QUICK, "--json", status=1).stdout)["recordings"]
    assert ["error" in each for each in documents] == [False, True, False]


def test_an_interrupted_batch_goes_on_where_it_stopped(monkeypatch):
    analysed, usual = [], inference.screen
    run("infer", "archive/a.npy", *QUICK)
    Path("archive/a.npy").replace("archive/b.npy")
    monkeypatch.setattr(inference, "screen", lambda x, *a, **k: analysed.append(x) or usual(x, *a, **k))
    run("infer", "archive", *QUICK)
    assert len(analysed) == 1
    np.testing.assert_array_equal(analysed[0], [np.load("archive/c.npy")])


def test_a_table_is_not_taken_for_a_recording_and_never_replaces_data():
    Path("archive/b.npy").unlink()
    for _ in range(2):
        run("infer", "archive", *QUICK, "--table", "archive/table.csv")
    assert len(Path("archive/table.csv").read_text().splitlines()) == 3
    Path("data.csv").write_text("1,2\n")
    with pytest.raises(rigapp.RigappError, match="another name"):
        run("infer", "--table", "data.csv", "archive", *QUICK)
    assert Path("data.csv").read_text() == "1,2\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--method", "magic"], "magic"),
        (["--observable", "phase"], "Add --method cc|mi|miop"),
        (["--method", "cc", "--bins", "8"], "Add --method mi"),
        (["--method", "mi", "--bins", "many"], "--bins many"),
        (["--method", "mi", "--observable", "y"], "'frequency'"),
        (["--leave-out", "3"], "FROM:TO"),
        (["--steps", "0"], "from 1"),
        (["--block", "nan"], "more than 0 s"),
    ],
)
def test_wrong_usage_is_status_two_with_the_remedy(flags, message):
    assert message in run("infer", "archive/a.npy", *flags, status=2).stderr


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("infer", {"method": "mi", "observable": "phase", "threshold": "paper", "n": -0.5, "max_lag": 20}),
        ("infer", {"method": "cc", "cut": 0.25}),
        (
            "layers",
            {"measures": ["cc"], "observables": ["x", "phase"], "rule": "intersect", "threshold": "gap"},
        ),
        ("synchrony", {}),
        ("track", {"method": "cc", "threshold": "paper", "window_s": 0.05}),
    ],
)
def test_the_equivalent_command_gives_what_python_gives(name, keywords):
    path = Path("archive/c.npy").rename("it's & $(odd).npy")
    reading = ReadOptions(rate_hz=20_000.0, channels=[1, 2, 3, 5])
    scope = rigapp.Scope(steps=[0], leave_out=[rigapp.Span(0, 0.05, step=0)], block_s=0.2)
    line = command_line(name, path, reading=reading, scope=scope, **keywords)
    in_python = getattr(rigapp, name.replace("track", "track_links"))(
        rigapp.load(path, **vars(reading)), scope=scope, **keywords
    )
    assert json.loads(run(*oslex.split(line)[1:], "--json").stdout) == in_python.to_json()


def test_report_writes_the_page_and_the_table():
    done = run("report", "archive/a.npy", *QUICK, "--brief", "--out", "out/page.html", "--table", "t.csv")
    assert done.stdout.strip() in Path("out/page.html").read_text(encoding="utf-8")
    assert Path("t.csv").read_text().startswith("file,step,")


def test_help_imports_no_numerical_library():
    code = "import sys, rigapp.cli.app; print({'numpy', 'pydantic', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_report_and_its_table_replace_only_their_own_unchanged_files():
    line = ["report", "archive/a.npy", *QUICK, "--brief", "--out", "index.html", "--table", "logbook.csv"]
    mine = {"index.html": "<p>Mine", "logbook.csv": "file,who\n", "index_figures/network.csv": "a,b\n"}
    Path("index_figures").mkdir()
    for name, text in mine.items():
        Path(name).write_text(text)
    for name in ("logbook.csv", "index.html"):
        with pytest.raises(rigapp.RigappError, match=f"{name} exists"):
            run(*line)
        assert Path(name).read_text() == mine[name]
        Path(name).unlink()
    for _ in range(2):
        run(*line)
    assert Path("index_figures/network.csv").read_text() == "a,b\n"
    assert "index_figures/network-2.csv" in Path("index.html").read_text("utf-8")
    assert not [svg for svg in Path("index_figures").glob("*.svg") if b"<image" in svg.read_bytes()]
    assert not [pdf for pdf in Path("index_figures").glob("*.pdf") if b"/Subtype /Image" in pdf.read_bytes()]
    with Path("logbook.csv").open("a") as table:
        table.write("my own note\n")
    with pytest.raises(rigapp.RigappError, match="changed since"):
        run(*line)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "a.xyz"], ".graphml"),
        (["--out", "a.graphml", "--overlay"], "End it in .pdf"),
        (["--out", "a.pdf", "--width", "3"], "30 to 1200 mm"),
    ],
)
def test_a_file_that_cannot_be_written_is_refused_before_any_is_read(flags, message):
    with pytest.raises(rigapp.RigappError, match=message):
        run("infer", "absent.csv", *flags)


def test_several_files_are_drawn_as_one_figure():
    files = ["synchrony", "archive/a.npy", "archive/c.npy", "--rate", "20000", "--out", "both.svg"]
    assert "--overlay" in run(*files, status=2).stderr
    run(*files, "--overlay", "--figure", "frequencies", "--width", "127")
    assert all(
        text in Path("both.svg").read_text("utf-8") for text in ('width="360pt"', ">a<", "Frequency (Hz)")
    )


@pytest.mark.skipif(os.name == "nt", reason="Windows has neither the signal nor these descriptors.")
def test_a_kill_leaves_no_draft_and_a_closed_standard_error_fails_nothing():
    script = """
import os, signal, sys
from rigapp.cli.app import main
from rigapp.formats import signal_writers
signal_writers.WRITERS[".mat"] = lambda recording, draft, progress: (draft.touch(), signal.raise_signal(15))
main()
"""
    export = [sys.executable, "-c", script, "export", "archive/a.npy", "--rate", "20000", "--to"]
    assert subprocess.run([*export, "killed.mat"]).returncode == 143
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run([*export, "broken.npz"], stderr=writer, check=True)
    os.close(writer)
    subprocess.run(["sh", "-c", '"$@" 2>&-', "sh", *export, "closed.npz"], check=True)
    assert sorted(path.name for path in Path().iterdir()) == ["archive", "broken.npz", "closed.npz"]
