"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
import typer

import rigapp
from rigapp.bench.campaign_plan import prepared
from rigapp.cli.app import app
from rigapp.model.controls.kinds import KINDS
from rigapp.model.rig import Rig
from rigapp.storage.rig_file import parse_rig

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual") / "run.h5"
    return rigapp.sweep(path, rigapp.Plan(taps=[0, 10, 20], samples=12_000), fast=True).path


@each_page
@patch.dict(KINDS)
def test_the_examples_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(run.parent, tmp_path / "scratch"))
    names = {"__name__": "example"}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)
    for text in blocks(page, "toml"):
        if "[[action]]" in text:
            Path("campaign.toml").write_text(text, "utf-8")
            Path("ring.csv").write_text("1,2\n2,12\n12,1\n", "utf-8")
            Path("rig.toml").touch()
            assert prepared(rigapp.load_campaign("campaign.toml")).actions
        else:
            parse_rig(text)


@each_page
def test_the_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for target, heading in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@each_page
def test_the_commands_shown_have_the_options_shown(page):
    commands = typer.main.get_command(app).commands
    for name, rest in re.findall(
        r"(?:^    |`)rigapp ([a-z][a-z-]*)\b([^`#\n]*)", page.read_text("utf-8"), re.MULTILINE
    ):
        command = commands[name]
        leaves = getattr(command, "commands", {name: command}).values()
        known = {flag for leaf in leaves for each in leaf.params for flag in each.opts + each.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= known | {"--help"}, (name, rest)


def test_the_readme_leads_to_every_page_and_the_source_names_no_other():
    pages = {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")}
    assert set(re.findall(r"docs/[\w-]+\.md", (ROOT / "README.md").read_text("utf-8"))) == pages
    for folder in ("analysis", "benchmarks", "drivers", "hardware_sim", "rigapp"):
        for source in (ROOT / folder).rglob("*.py"):
            assert set(re.findall(r"docs/[\w-]+\.md", source.read_text("utf-8"))) <= pages, source


def test_the_reference_names_every_command_and_key_of_the_rig_file():
    named = set(re.findall(r"`\[?([\w-]+)", (ROOT / "docs" / "reference.md").read_text("utf-8")))
    assert set(typer.main.get_command(app).commands) - named == set()
    assert {
        key for name, section in Rig().model_dump().items() for key in [name, *(section or ())]
    } - named == set()
