import json
import re
from dataclasses import replace
from pathlib import Path

import networkx
import numpy as np
import pytest

import rigapp
from analysis.models.wiring import Edge, Wiring
from hardware_sim.cabling import Lead
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings
from rigapp import Scope, Span, analysis
from rigapp.formats.series import InMemory
from rigapp.model.recording import Input, Recording, Step
from rigapp.output.description import result_lines as describe
from rigapp.studies.network_presentation import headline
from rigapp.studies.networks import cut_at, network_of


def spoiled(recording, position, change):
    x = recording.steps[position].signals.copy()
    change(x)
    steps = list(recording.steps)
    steps[position] = replace(steps[position], source=InMemory(x))
    return replace(recording, steps=steps)


def test_a_sweep_gives_its_wiring_and_a_coupling_that_follows_the_tap(five_circuits):
    recording, told = five_circuits(0, 0.005, 0.01), []
    study = rigapp.infer(recording, progress=told.append)
    assert (study.method, study.links, study.steps[0].links) == ("circuit", recording.wiring, [])
    assert study.wiring_check.ok
    assert study.score.errors == 0
    assert [row["measured_coupling_per_s"] for row in study.to_rows()] == pytest.approx([0, 50, 100], abs=10)
    assert told == sorted(told)
    assert told[-1] == 1
    assert headline(study) == "5 links among 5 channels, exactly as intended."


def test_a_step_has_the_numbers_of_the_array_function(five_circuits):
    recording = five_circuits(0.005)
    direct = analysis.infer(recording.steps[0].signals, 20_000, "cc", delays_s=[0] * 5, observable="phase")
    study = rigapp.infer(recording, "cc", observable="phase")
    np.testing.assert_allclose(study.steps[0].scores, direct.scores)
    assert study.links == direct.links
    assert study.wiring_check is None
    assert "functional network" in headline(study)


def test_the_truth_changes_the_score_and_nothing_else(five_circuits):
    recording = five_circuits(0.005)
    blind = rigapp.infer(replace(recording, wiring=None))
    misled = rigapp.infer(recording, truth=[(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (4, 0)])
    assert blind.score is None
    assert blind.links == misled.links
    np.testing.assert_allclose(blind.scores, misled.scores)
    assert misled.score.missing == [(0, 4)]
    assert any("Missing link between a and e" in line for line in describe(misled))


def test_the_document_has_the_public_fields(five_circuits):
    recording = five_circuits(0, 0.005)
    document = json.loads(json.dumps(rigapp.infer(recording).to_json(), allow_nan=False))
    assert (document["channels"], document["method"]) == (list("abcde"), "circuit")
    assert document["links"] == [list(link) for link in recording.wiring]
    step = document["steps"][1]
    assert (step["tap"], step["coupling"], step["verdict"], step["reason"]) == (10, 0.005, "ok", None)
    assert np.shape(step["scores"]) == np.shape(step["strengths"]) == (5, 5)


def test_a_bad_step_is_named_and_a_span_left_out_mends_it(five_circuits):
    recording = spoiled(five_circuits(0.005, 0.01), 1, lambda x: x[3000:3010].fill(np.nan))
    study = rigapp.infer(recording)
    assert [failure[:7] for failure in study.failures] == ["step 2:"]
    assert study.links == recording.wiring
    mended = rigapp.infer(recording, scope=Scope(steps=[1], leave_out=[Span(0.149, 0.152)]))
    assert [(step.position, step.blocks) for step in mended.steps] == [(1, 2)]
    assert mended.links == recording.wiring
    with pytest.raises(analysis.AnalysisError, match="NaN"):
        rigapp.infer(recording, scope=Scope(steps=[1]))


def test_a_long_step_is_read_in_blocks_and_gives_what_the_whole_would(five_circuits):
    recording, lengths = five_circuits(0.005, samples=24_000), []

    def source(start, stop):
        lengths.append(stop - start)
        return recording.steps[0].source(start, stop)

    watched = replace(recording, steps=[replace(recording.steps[0], source=source)])
    (step,) = rigapp.infer(watched, scope=Scope(block_s=0.3)).steps
    (whole,) = rigapp.infer(recording).steps
    assert lengths == [6000] * 4
    assert step.links == recording.wiring
    np.testing.assert_allclose(step.strengths, whole.strengths, atol=2.5)


def test_a_cut_by_hand_links_the_pairs_above_it_and_is_scored_anew(five_circuits):
    study = rigapp.infer(five_circuits(0.005, 0.01), "cc", threshold="paper")
    cut = cut_at(study, np.unique(study.scores)[-3:-1].mean())
    assert len(cut.links) == cut.score.true_positives + cut.score.false_positives == 2
    assert all(step.scores[link] > cut.cut for step in cut.steps for link in step.links)


def test_the_links_under_a_cut_by_hand_are_not_called_ruled_out(five_circuits):
    study = rigapp.infer(five_circuits(0.005))
    cut = cut_at(study, np.unique(study.scores)[-2:].mean())
    assert ["ruled out" in " ".join(describe(each)) for each in (study, cut)] == [True, False]
    assert cut.to_json()["ruled_out"] is cut.steps[0].ruled_out is None


def test_a_cut_leaves_the_scores_that_it_was_made_in(five_circuits):
    study = rigapp.infer(five_circuits(0.005, 0.01), "cc", threshold="paper", n=0.0)
    cut = cut_at(study, float(np.mean([step.scores.max() for step in study.steps])))
    assert sorted(bool(step.links) for step in cut.steps) == [False, True]
    np.testing.assert_array_equal(cut.scores, study.scores)


def test_layers_are_the_single_methods_and_their_intersection(five_circuits):
    recording = five_circuits(0.01)
    study = rigapp.layers(recording, ["cc", "mi"], ["x", "phase"], "intersect", threshold="paper", n=0.0)
    alone = rigapp.infer(recording, "mi", observable="phase", threshold="paper", n=0.0)
    assert study.layers["phase", "mi"].links == alone.links
    assert set(study.links) == set.intersection(*(set(layer.links) for layer in study.layers.values()))
    assert study.links
    assert study.functional
    assert len(json.loads(json.dumps(study.to_json()))["layers"]) == 4


def test_a_wrong_label_and_a_link_that_went_are_said_first(five_circuits):
    recording = five_circuits(0.005, 0.01, 0.015, 0.02)
    stuck = replace(
        recording, steps=[*recording.steps[:3], replace(recording.steps[0], tap=40, coupling=0.02)]
    )
    cut = replace(
        recording, steps=recording.steps[:2] + five_circuits(0.015, 0.02, links=recording.wiring[1:]).steps
    )
    doubted = replace(recording, steps=[*recording.steps[:3], replace(recording.steps[3], doubt="No power.")])
    for each, words in ((stuck, "step 4"), (cut, "between steps 2 and 3"), (doubted, "no power")):
        lines = list(describe(rigapp.infer(each)))
        assert words in lines[1].lower()
        assert lines.count(lines[1]) == 1
        assert "exactly as intended" not in " ".join(lines)


def autoregression(trials, samples, drive=0.0):
    """0 drives 1, and a recorded input drives 1 and 2."""
    x = np.random.default_rng(1).normal(size=(trials, samples + 20, 4))
    for t in range(1, samples + 20):
        x[:, t, :3] += 0.4 * x[:, t - 1, :3] + x[:, t - 1, [0, 3]] @ [[0, 0.6, 0], [0, drive, drive]]
    steps = [Step(samples=samples, source=InMemory(trial[20:])) for trial in x]
    return Recording(path=Path("var.mat"), channels=["a\x01", "b", "c", "u"], rate_hz=100, steps=steps)


def test_trials_too_short_for_a_verdict_are_fitted_together():
    study = rigapp.infer(autoregression(100, 12))
    assert (study.sure_links, study.failures) == ([(0, 1)], [])
    assert {step.trials for step in study.steps} == {100}
    assert not [line for line in describe(study) if "undetermined" in line or "Step" in line]


def test_a_drive_is_an_input_and_other_data_get_no_advice_on_wires():
    inputs = (*(Input("x", k) for k in range(3)), Input("drive"))
    recording = replace(autoregression(1, 3000, 0.8), inputs=inputs)
    study = rigapp.infer(recording, truth=[(0, 2)])
    assert (study.channels, study.sure_links) == (recording.channels[:3], [(0, 1)])
    assert not re.search(r"\b(tap|wire|rail)s?\b", " ".join(describe(study)))
    noise = replace(recording, inputs=None)
    for bench in (False, True):
        steps = [replace(noise.steps[0], tap=5 if bench else None)]
        said = " ".join(describe(rigapp.channel_health(replace(noise, steps=steps))))
        assert ("only white noise" in said, "op-amps" in said) == (True, bench)


def test_dynamics_names_a_channel_that_is_dead(five_circuits):
    recording = spoiled(five_circuits(0.005, 0.01), 1, lambda x: x[:, 2].fill(0))
    shown = rigapp.dynamics(recording, exponents="none").present()
    assert shown.warnings == ["Left out of step 2: c shows no oscillation."]


def test_the_y_of_every_circuit_is_fitted_beside_its_x(tmp_path):
    links, order = [(0, 1), (1, 2), (2, 3)], [(k, variable) for k in range(4) for variable in "yx"]
    leads = [Lead(pin, *each) for pin, each in enumerate(order)]
    volts = simulate(links, 0.005, samples=6000, circuits=CircuitSettings(count=4), leads=leads)
    recording = Recording(
        path=Path("both"),
        channels=[f"{variable}{k}" for k, variable in order],
        rate_hz=20_000.0,
        delays_s=tuple(np.arange(8) / 160_000),
        inputs=tuple(Input(variable, k) for k, variable in order),
        steps=[Step(samples=len(volts), source=InMemory(volts))],
    )
    (tmp_path / "truth.txt").write_text("0 1\n1 2\n2 3\n")
    study = rigapp.infer(recording, truth=tmp_path / "truth.txt")
    assert study.truth == links
    step, alone = study.steps[0], analysis.infer(volts[:, 1::2], 20_000)
    assert (step.links, step.parameters["also_fitted"]) == (links, "y")
    assert step.errors[0, 3] < 0.9 * alone.errors[0, 3]


def test_direction_lag_and_odd_names_reach_the_text_the_figure_and_the_exports(tmp_path):
    matrix = np.eye(4, k=1)
    pairs = {"links": [], "sure_links": [(0, 1)], "open_pairs": [(2, 3)], "directed_links": [(1, 0)]}
    found = analysis.Inference(
        method="granger", verdict="undetermined", reason="Few.", scores=matrix, lags_s=matrix / 100, **pairs
    )
    study = network_of(replace(autoregression(1, 10), wiring=Wiring(edges=[Edge(1, 0)])), found)
    shown = study.present()
    assert shown.headline == "Undetermined, with 1 sure link. Few."
    assert "Open, neither shown nor ruled out: c-u" in shown.sentences
    assert shown["links"].rows == [["b", "a\x01", "A into B", "0.01"]]
    assert [(e.nodes, e.role, e.directed) for e in shown["network"].edges] == [
        ((1, 0), "found", True),
        ((2, 3), "open", False),
    ]
    graph = networkx.read_graphml(rigapp.export(study, tmp_path / "n.graphml"))
    ((source, target, values),) = graph.edges(data=True)
    assert (graph.is_directed(), source, target, values["lag_s"]) == (True, "b", r"a\x01", 0.01)
    assert rigapp.load_wiring(rigapp.export(study, tmp_path / "n.csv"), study.channels).one_way == [(1, 0)]
    assert (tmp_path / "n.csv").read_text().startswith("source,target,score,strength_per_s,method,")


def test_a_layer_that_a_relay_connects_is_pooled_by_its_own_controls(five_circuits):
    recording = five_circuits(0.005, 0.01)
    without = five_circuits(0.005, 0.01, links=recording.wiring[1:]).steps
    steps = [
        replace(s, settings={"relay": on}) for on, own in ((1, recording.steps), (0, without)) for s in own
    ]
    controls = {
        "layer_controls": {"coupling": "coupling", "extra": "coupling"},
        "layer_switches": {"extra": "relay"},
    }
    study = rigapp.infer(replace(recording, steps=steps, **controls))
    assert (study.links, study.pooled.layers["extra"], study.warnings) == (recording.wiring, [(0, 1)], [])
