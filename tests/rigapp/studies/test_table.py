import json
import re
import sys
import types
from dataclasses import replace
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import rigapp
from rigapp.cli import studies
from rigapp.studies.table import STUDIES


def test_the_manuals_example_is_a_command_and_a_section_of_the_report(five_circuits, tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs" / "extending.md").read_text("utf-8")
    module = types.ModuleType("rigapp.studies.amplitudes")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for code in re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)[:2]:
        exec(code, vars(module))
    monkeypatch.setitem(STUDIES, "amplitudes", module.entry)
    monkeypatch.setattr(studies, "commands", typer.Typer())
    studies.add_command(module.entry)

    run = rigapp.export(five_circuits(0, 0.01), tmp_path / "run.npz")
    arguments = [str(run), "--quantile", "0.5", "--json", "--out", str(tmp_path / "a.svg")]
    done = CliRunner().invoke(studies.commands, arguments, catch_exceptions=False)
    assert json.loads(done.stdout) == module.amplitudes(rigapp.load(run), quantile=0.5).to_json()
    assert "Amplitude (V)" in (tmp_path / "a.svg").read_text("utf-8")
    text = rigapp.write_report(five_circuits(0.01), tmp_path / "r.html", brief=True).read_text("utf-8")
    assert "<h2>Amplitude</h2>" in text
    assert module.entry.description[:30] in text


@pytest.mark.parametrize("name", ["infer", "synchrony", "health", "track", "interactions"])
def test_each_study_says_doubts_and_an_assumed_rate_first_and_names_a_dead_channel(five_circuits, name):
    recording = five_circuits(0.01)
    x = recording.steps[0].signals * [1, 1, 1, 1, 0]
    step = replace(recording.steps[0], doubt="The supply failed.", source=lambda a, b: x[a:b])
    recording = replace(recording, steps=[step], rate_assumption="Times are taken as seconds.")
    result = STUDIES[name].run(recording)
    shown = result.present()
    assert shown.doubtful
    assert shown.warnings[0] == "The settings of step 1 are in doubt. The supply failed."
    assert shown.warnings[1].endswith("Times are taken as seconds.")
    assert result.to_json()["warnings"] == shown.warnings[:2]
    assert re.search(r"\be (is|have)\b", " ".join([*shown.warnings, *shown.sentences]))
