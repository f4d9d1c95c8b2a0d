import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

import rigapp
from rigapp import analysis
from rigapp.cli.app import app

NAMES = ["=a", "$b$", "c", "d", "e"]


@pytest.fixture(scope="module")
def data():
    return analysis.simulate_phases(
        oscillators=5, q2=0.3, q3=0.2, k2=0.2, k3=0.6, dt=0.2, duration=1000, seed=2
    )


@pytest.fixture
def path(data, tmp_path):
    np.savetxt(tmp_path / "phases.csv", data.phases, delimiter=",", header=",".join(NAMES), comments="")
    return tmp_path / "phases.csv"


def run(*arguments):
    return CliRunner().invoke(app, ["interactions", "--phases", "--rate", "5", *map(str, arguments)])


def test_the_command_prints_what_python_returns(data, path):
    document = json.loads(run(path, "--json").stdout)
    assert document == rigapp.interactions(rigapp.load(path, rate_hz=5), phases=True).to_json()
    (step,) = document["steps"]
    assert (document["channels"], step["type"], step["reason"]) == (NAMES, "mixture", None)
    assert step["dominant"] == analysis.interactions(data.phases, data.dt).dominant
    assert np.array(step["pairwise"]) == pytest.approx(np.array(data.pairwise), rel=0.2)
    assert np.array(step["three_body"]) == pytest.approx(np.array(data.three_body), rel=0.2)


def test_couplings_are_saved_as_a_hypergraph_a_table_and_a_drawing(data, path, tmp_path):
    hif, table, drawing = (tmp_path / f"out.{suffix}" for suffix in ("hif", "csv", "svg"))
    assert "Mixture" in run(path, "--out", hif, "--out", table, "--out", drawing).stdout
    graph = json.loads(hif.read_text())
    edges = {
        tuple(
            each["node"]
            for end in ("head", "tail")
            for each in graph["incidences"]
            if (each["edge"], each["direction"]) == (edge["edge"], end)
        )
        for edge in graph["edges"]
    }
    assert graph["network-type"] == "directed"
    assert edges == {row[:-1] for row in data.pairwise + data.three_body}
    rows = list(csv.reader(table.read_text().splitlines()))
    assert len(rows) == 1 + len(edges)
    assert not any(cell.startswith("=") for row in rows for cell in row)
    assert "$b$" in drawing.read_text()
    assert "never overwritten" in str(run(path, "--out", table).exception)


def test_blocks_around_a_span_left_out_are_joined(data, path):
    scope = rigapp.Scope(leave_out=[rigapp.Span(480, 520)])
    (step,) = rigapp.interactions(rigapp.load(path, rate_hz=5), phases=True, scope=scope).steps
    assert (step.blocks, step.type) == (2, "mixture")
    assert {row[:2] for row in step.pairwise} == {row[:2] for row in data.pairwise}


def test_many_files_give_one_table_and_a_bad_one_does_not_stop_it(path, tmp_path):
    (tmp_path / "bad.csv").write_text("nothing here")
    done = run(tmp_path / "bad.csv", path, "--method", "adaptive-lasso")
    assert done.exit_code == 1
    assert [row["verdict"] for row in csv.DictReader(done.stdout.splitlines())] == ["failed", "mixture"]


@pytest.mark.parametrize(
    "more", [["--method", "circuit"], ["--method", "ridge"], ["other.csv", "--out", "a.hif"]]
)
def test_wrong_usage_has_status_2(path, more):
    assert run(path, *more).exit_code == 2
