import json

import numpy as np
import pytest

import rigapp
from rigapp import analysis


@pytest.mark.parametrize("suffix", [".npz", ".csv"])
def test_kuramoto_data_come_back_with_their_truth(tmp_path, suffix):
    data = analysis.simulate_kuramoto(2, samples=200)
    path = tmp_path / f"model{suffix}"
    truth = json.loads(rigapp.write_phase_model(data, path, "drift").read_text())
    recording = rigapp.load(path)
    assert recording.steps[0].signals == pytest.approx(data.drifts)
    assert recording.rate_hz == pytest.approx(1 / data.dt)
    assert [tuple(link) for link in truth["links"]] == data.links
    assert [*data.links[0][::-1], 2 / 12] in truth["pairwise"]
    with pytest.raises(rigapp.RigappError, match="never overwritten"):
        rigapp.write_phase_model(data, path)


def test_the_command_writes_what_python_simulates(command, tmp_path):
    command("model", "higher-order", "--out", "m.npz", "--duration", 5, "--seed", 3)
    data = analysis.simulate_phases(duration=5, seed=3)
    assert np.array_equal(rigapp.load(tmp_path / "m.npz").steps[0].signals, data.phases)
    truth = json.loads((tmp_path / "m.truth.json").read_text())
    assert [tuple(term) for term in truth["three_body"]] == data.three_body
