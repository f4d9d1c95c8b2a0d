import json


def test_a_sound_bench_passes_with_advice_on_a_periodic_window(command, tmp_path):
    (tmp_path / "rig.toml").write_text("[card]\ninputs = [0, 1, 2, 3]\n[simulator]\nseed = 1\n")
    done = command("check", "--rig", "rig.toml", "--fast", "--json")
    check = json.loads(done.stdout)
    assert "simulated" in done.stderr
    assert (check["status"], check["unverified"], check["wiring"]["findings"]) == ("advice", [], [])
    assert {f["kind"] for circuit in check["circuits"] for f in circuit["findings"]} == {"periodic"}
    assert {circuit["potentiometer"]["verdict"] for circuit in check["circuits"]} == {"follows"}


def test_calibrate_writes_beside_the_rig_file_and_fails_on_a_stuck_chip(command, tmp_path):
    fault = '[simulator]\nfaults = [{kind = "stuck-pot", circuit = 2}]\n'
    (tmp_path / "lab.toml").write_text(f"[card]\ninputs = [0, 1]\n{fault}")
    done = command("calibrate", "--rig", "lab.toml", "--fast", status=1, input="")
    assert done.stderr.count("Clip the meter") == 2
    assert "Fault in x2" in done.stdout
    assert list(json.loads((tmp_path / "lab.calibration.json").read_text())["tables"]) == ["x1"]
