import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import get_args

import pytest

import rigapp
from hardware_sim.control import simulator_at
from hardware_sim.server import serve
from rigapp import RigappError
from rigapp.bench.campaign import begin, carry_on
from rigapp.bench.campaign_plan import prepared
from rigapp.bench.simulation import simulator_settings
from rigapp.storage.campaign_file import load_state, save_campaign
from rigapp.storage.examples import Example

RIG = "[card]\ninputs = [0, 1, 2]\n[coupling]\nsettle_s = 0.02\n[wiring]\nlinks = [[1, 2], [2, 3]]\n"
RUN = '[[action]]\nrun = "{}"\nplan.taps = "10,20"\nplan.samples = 6000\n'
REWIRE = "[[action]]\nrewire.links = [[1, 2], [1, 3]]\n"


@pytest.fixture
def write(tmp_path):
    def write(actions, rig=RIG):
        (tmp_path / "rig.toml").write_text(rig)
        (tmp_path / "campaign.toml").write_text(f'rig = "rig.toml"\n{actions}', "utf-8")
        return tmp_path / "campaign.toml"

    return write


@pytest.mark.parametrize("name", get_args(Example))
def test_each_example_is_sound_and_replaces_no_file(tmp_path, name):
    file = rigapp.write_example(name, tmp_path / "bench.toml")
    assert prepared(rigapp.load_campaign(file), fast=True).actions
    with pytest.raises(RigappError, match="exists already"):
        rigapp.write_example(name, tmp_path / "other.toml")
    assert not (tmp_path / "other.toml").exists()


def test_loops_are_unrolled_with_their_rewirings_and_the_file_can_be_written_back(write, tmp_path):
    (tmp_path / "star.csv").write_text("source,target\n1,2\n1,3\n")
    campaign = rigapp.load_campaign(
        write(
            '[[action]]\nrepeat = 2\n[[action.action]]\nrun = "a"\nwiring = "star.csv"\n'
            "[[action.action]]\nwait_s = 5\n[[action]]\ncheck = true\n"
        )
    )
    actions = prepared(campaign).actions
    told = [getattr(each, "run", type(each).__name__) for each in actions]
    assert told == ["RewireAction", "a-1", "WaitAction", "a-2", "WaitAction", "CheckAction"]
    save_campaign(campaign, tmp_path / "copy.toml")
    assert rigapp.load_campaign(tmp_path / "copy.toml") == campaign


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ("", "from 1 to 10000 actions"),
        ('[action]\nrun = "a"', "double brackets"),
        ('[[action]]\nrun = "a"\nwait_s = 1', "action 1 .* exactly one of"),
        ('[[action]]\nrun = "../a"', "action 1: run"),
        (RUN.format("a") + '[[action]]\nrun = "b"\nplan.tpas = [1]', "action 2: .*Did you mean taps"),
        ('[[action]]\nrun = "a"\ntaps = [1]', r"belongs under \[plan\]"),
        ('[[action]]\nrun = "a"\nplan.taps = "0:200"', "action 1: A tap is"),
        ('[[action]]\nrun = "a"\nplan.free = true', "needs plan.seconds"),
        ('[[action]]\nrun = "a"\nplan.settings.drive.amplitude = 1', "run a: .*no control drive.amplitude"),
        (RUN.format("a") + RUN.format("A"), "Two runs have this name"),
        (RUN.format("a") + 'studies = ["synchronny"]', "no study synchronny"),
        (RUN.format("a") + 'studies = [{ name = "infer", method = "cc", window = 3 }]', "no option window"),
        (RUN.format("a") + 'studies = [{ name = "track", window_s = "long" }]', "track.window_s"),
        (RUN.format("a") + 'studies = [{ name = "infer", against = ["inter"] }]', "no control inter"),
        (RUN.format("a") + "[[action]]\nrewire.links = [[1, 4]]", "from 1 to 3"),
        (RUN.format("a") + '[[action]]\nrewire = "absent.csv"', "absent.csv"),
        (
            "[[action]]\nrepeat = 9999\n[[action.action]]\nrepeat = 9999\naction = [{wait_s = 1}]",
            "10000",
        ),
    ],
)
def test_a_mistake_is_named_before_anything_is_done(write, tmp_path, actions, cause):
    with pytest.raises(RigappError, match=cause):
        rigapp.campaign(write(actions), tmp_path / "out", fast=True)
    assert not (tmp_path / "out").exists()


def test_a_person_is_asked_until_the_signals_show_the_wiring(write, tmp_path, bench_with, monkeypatch):
    monkeypatch.setattr("rigapp.bench.checks.potentiometers._TAPS", (0, 5, 12))
    bench = bench_with(
        card={"inputs": [0, 1, 2]}, coupling={"settle_s": 0.02}, wiring={"links": [[1, 2], [2, 3]]}
    )
    hands, bench.simulator = bench.simulator, None
    requests, attempts = [], iter([[(0, 1)], [(0, 1), (0, 2)]])

    def ask(request):
        requests.append(request)
        return bool(hands.rewire(next(attempts)))

    file = write(REWIRE + RUN.format("star") + 'note = "<b>new</b> leads"')
    unattended = rigapp.campaign(file, tmp_path / "out", bench=bench)
    assert (unattended.complete, unattended.runs[0].verdict) == (False, "Not begun.")
    assert "Remove x2-x3. Add x1-x3." in unattended.stopped
    summary = rigapp.resume_campaign(tmp_path / "out", bench=bench, operator=rigapp.Operator(ask))
    assert "not as intended" in requests[0]
    assert "Missing link between x1 and x3" in requests[1]
    assert summary.complete
    assert "exactly as intended" in summary.runs[0].verdict
    recording = rigapp.load(summary.runs[0].path)
    assert (recording.wiring, recording.log.of_kind("note")[0].text) == ([(0, 1), (0, 2)], "<b>new</b> leads")
    with pytest.raises(RigappError, match="holds a campaign already"):
        rigapp.campaign(file, tmp_path / "out", bench=bench)


def test_a_bench_that_fails_its_check_is_not_run(write, tmp_path):
    file = write(
        "[[action]]\ncheck = true\n" + RUN.format("a"),
        RIG + '[simulator]\nfaults = [{kind = "dead", circuit = 2}]',
    )
    summary = rigapp.campaign(file, tmp_path / "out", fast=True)
    assert "not fit to measure" in summary.stopped
    assert "not fit to measure" in summary.page.read_text("utf-8")
    assert not summary.runs[0].path.exists()


def test_a_killed_campaign_resumes_without_its_files_and_its_page_tells_of_gaps(write, tmp_path, command):
    slow = RUN.format("b").replace("6000", "20000")
    file = write(
        RUN.format("a") + "studies = []\n" + slow,
        RIG + '[simulator]\nfaults = [{kind = "overrun", at_s = 0.9}]',
    )
    line = [sys.executable, "-m", "rigapp", "campaign", file, "--out", "out"]
    with subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        steps = []
        while not steps and process.poll() is None:
            time.sleep(0.1)
            with suppress(RigappError):
                steps = rigapp.load(tmp_path / "out" / "b.h5").steps
        process.kill()
    first = (tmp_path / "out" / "a.h5").read_bytes()
    assert not load_state(tmp_path / "out").complete
    file.unlink()
    (tmp_path / "rig.toml").unlink()
    summary = json.loads(command("campaign", "--resume", "out", "--fast", "--json").stdout)
    assert [(run["name"], run["complete"], run["steps"]) for run in summary["runs"]] == [
        ("a", True, 2),
        ("b", True, 2),
    ]
    assert summary["runs"][1]["gaps"]
    assert (tmp_path / "out" / "a.h5").read_bytes() == first
    assert "2 links among 3 channels" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_no_action_rewrites_the_state_and_a_torn_line_costs_only_its_own(write, tmp_path):
    out, begun = tmp_path / "out", {}
    begin(prepared(rigapp.load_campaign(write("[[action]]\nrepeat = 6\naction = [{wait_s = 0}]"))), out)

    def crash_at_every_third(place, action):
        begun[place] = (out / "campaign.json").read_bytes()
        if len(begun) % 3 == 0:
            raise KeyboardInterrupt

    for done in (2, 4):
        begun.clear()
        with pytest.raises(KeyboardInterrupt):
            carry_on(out, rigapp.Operator(on_action=crash_at_every_third))
        with (out / "campaign.done.jsonl").open("a") as file:
            file.write(f'[{done},{{"summ')
        assert (len(set(begun.values())), len(load_state(out).outcomes)) == (1, done)
    left = (out / "campaign.done.jsonl").read_bytes()
    assert carry_on(out, rigapp.Operator()).complete
    (out / "campaign.done.jsonl").write_bytes(left)
    assert load_state(out).complete


def test_a_simulator_that_stays_on_is_rewired_back_to_the_first_wiring(write, tmp_path):
    rig = rigapp.load_rig(write("").with_name("rig.toml"))
    there_and_back = f"{REWIRE}verify = false\n[[action]]\nrewire.links = [[1, 2], [2, 3]]\nverify = false"
    with serve(simulator_settings(rig)) as address:
        file = write(there_and_back, RIG.replace("[card]", f'[card]\naddress = "{address}"'))
        assert rigapp.campaign(file, tmp_path / "out").complete
        assert list(simulator_at(address).state().plugged_links) == [(0, 1), (1, 2)]


def test_the_page_is_written_after_a_stop_in_the_studies_and_after_one_that_cannot_be_shown(
    write, tmp_path, bench_with, monkeypatch
):
    def refuse(*_, **__):
        raise RigappError("These do not compare.")

    bench, operator = bench_with(card={"inputs": [0, 1, 2]}), rigapp.Operator()
    operator.on_studies = lambda: studying.append(True)
    studying, out = [], tmp_path / "out"

    def stop_in_studies(fraction):
        operator.controls.aborted = bool(studying)

    file = write('compare = "overlay"\n' + RUN.format("a") + 'studies = ["synchrony"]')
    stopped = rigapp.campaign(file, out, bench=bench, operator=operator, progress=stop_in_studies)
    assert (stopped.complete, stopped.runs[0].complete, stopped.runs[0].verdict) == (False, True, "Recorded.")
    assert "Not finished. Stopped by the user." in stopped.page.read_text("utf-8")
    monkeypatch.setattr("rigapp.output.campaign_page.compare", refuse)
    assert rigapp.resume_campaign(out).complete
    assert "It cannot be shown. These do not compare." in stopped.page.read_text("utf-8")


def test_another_run_that_has_taken_a_name_is_not_adopted(write, tmp_path):
    begin(prepared(rigapp.load_campaign(write(RUN.format("a")))), out := tmp_path / "out")
    shutil.copy(Path(__file__).parents[1] / "storage" / "version2.h5", out / "a.h5")
    assert "another plan" in carry_on(out, rigapp.Operator()).stopped
