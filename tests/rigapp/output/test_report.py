import base64
import csv
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import rigapp
from rigapp.formats.options import ReadOptions
from rigapp.output import demonstration, report
from rigapp.studies import accuracy


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_demo_sweeps_infers_and_reports(tmp_path, monkeypatch):
    monkeypatch.setattr(demonstration, "TAPS", (0, 12))
    monkeypatch.setattr(accuracy, "COMPARED_SAMPLES", 3000)
    study = demonstration.demo(tmp_path)
    assert study.links == rigapp.load(tmp_path / "run.h5").wiring

    page = Page(tmp_path / "report.html")
    order = [
        "exactly as intended",
        "Network",
        "Health",
        "Synchrony",
        "Methods compared",
        "Sci. Rep.",
    ]
    assert sorted(order, key=page.text.index) == order
    assert "These signals are simulated" in page.text
    assert "at most 3000 samples of each step" in page.text
    assert "max lag = 60 samples" in page.text
    assert len(page.values("src")) == 10
    assert all(source.startswith("data:image/svg+xml") for source in page.values("src"))
    assert all((tmp_path / link).is_file() for link in page.values("href"))

    figures = tmp_path / "report_figures"
    for svg in figures.glob("*.svg"):
        assert round(float(ElementTree.parse(svg).getroot().get("width")[:-2]) * 25.4 / 72) in (86, 178)
    drawn = {(row["curve"].lower(), row["panel"]) for row in rows_of(figures / "methods.csv")}
    assert drawn == {(m, q) for m in rigapp.analysis.METHODS for q in ("tpr", "fpr", "density_error")}
    strengths = {
        (r["target"], r["source"]): float(r["Strength (1/s)"]) for r in rows_of(figures / "strengths.csv")
    }
    assert strengths["x2", "x5"] == study.pooled.strengths[1, 4]

    with pytest.raises(rigapp.RigappError, match="exists"):
        demonstration.demo(tmp_path)


def test_names_stay_text_and_the_parameters_are_those_used(five_circuits, tmp_path):
    names = ["<script>a", "=1+1", r"$\frac$", '"><b>{{', "振動"]
    recording = replace(five_circuits(0.01), channels=names, simulated=None)
    path = rigapp.write_report(recording, tmp_path / "a #b.html", method="cc", max_lag=37, brief=True)
    page = Page(path)
    assert not {"script", "b"} & {tag for tag, _ in page.tags}
    assert all(name in page.text for name in names)
    assert "max lag = 37 samples" in page.text
    assert "Not stated whether measured or simulated" in page.text
    graph = ElementTree.fromstring(base64.b64decode(page.values("src")[0].partition(",")[2]))
    assert set(names) <= set(graph.itertext())
    for table in (tmp_path / "a #b_figures").glob("*.csv"):
        assert not re.search(r"(^|,)=", table.read_text(encoding="utf-8"), re.MULTILINE)


def test_many_files_give_one_overview_with_failures_named(five_circuits, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "RECORDINGS_ON_THE_PAGE", 1)
    x = five_circuits(0.01).steps[0].signals
    (tmp_path / "a.npy").write_bytes(b"no array")
    np.save(tmp_path / "b.npy", x)
    np.save(tmp_path / "c.npy", x[:40])
    reading = ReadOptions(rate_hz=20_000)
    page = Page(rigapp.write_report(tmp_path, tmp_path / "all.html", reading=reading, brief=True))
    assert "1 decided with nothing amiss, 1 to look at, 1 failed" in page.text
    assert page.values("id") == ["recording-2"]
    assert "./all_figures/3.html" in page.values("href")
    assert "Undetermined" in Page(tmp_path / "all_figures" / "3.html").text


def test_a_report_made_again_removes_its_old_figures_and_no_others(five_circuits, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "RECORDINGS_ON_THE_PAGE", 1)
    recording, figures = five_circuits(0.01), tmp_path / "a #b_figures"
    page = rigapp.write_report([recording] * 2, tmp_path / "a #b.html", brief=True)
    (figures / "1_mine.pdf").write_bytes((figures / "1_network.pdf").read_bytes())
    (figures / "1_network.svg").write_text("edited")
    rigapp.write_report(recording, page, brief=True)
    linked = {link.rpartition("/")[2] for link in Page(page).values("href")}
    assert {path.name for path in figures.iterdir()} == linked | {"1_mine.pdf", "1_network.svg"}


def test_a_report_never_replaces_a_recording(five_circuits, tmp_path):
    (tmp_path / "run.h5").write_text("data")
    with pytest.raises(rigapp.RigappError, match="HTML"):
        rigapp.write_report(five_circuits(0.01), tmp_path / "run.h5")
    assert (tmp_path / "run.h5").read_text() == "data"
