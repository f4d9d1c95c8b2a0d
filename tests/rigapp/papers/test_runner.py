from functools import partial

import numpy as np
import pytest

from rigapp.compute import cache
from rigapp.errors import RigappError
from rigapp.papers.runner import Experiment, run

calls = []


def draw(scale, seed):
    calls.append(seed)
    return {"values": 1 / scale * np.random.default_rng(seed).normal(size=2)}


def study(count, scale=1):
    calls.clear()
    return {"draws": Experiment(partial(draw, scale), count)}


def test_results_depend_on_the_seed_and_not_on_the_workers(tmp_path):
    alone = run(study(4), tmp_path / "a", jobs=1)
    assert run(study(4), tmp_path / "b", jobs=3) == alone != run(study(4), tmp_path / "a", seed=1)
    assert len({tuple(each["values"]) for each in alone["draws"]}) == 4


def test_only_missing_and_damaged_realisations_are_computed(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_is_our_code", lambda function: True)
    first = run(study(3), tmp_path)
    next(tmp_path.iterdir()).write_text('{"val')
    assert run(study(5), tmp_path)["draws"][:3] == first["draws"]
    assert len(calls) == 3


def test_other_settings_are_not_answered_with_old_results(tmp_path):
    assert run(study(1), tmp_path) != run(study(1, scale=2), tmp_path)


def test_a_failure_names_its_experiment(tmp_path):
    with pytest.raises(RigappError, match="Realisation 1 of draws failed"):
        run(study(1, scale=0), tmp_path)
