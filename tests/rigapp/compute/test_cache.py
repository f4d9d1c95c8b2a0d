import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import rigapp
from rigapp import analysis
from rigapp.compute import cache

X = np.random.default_rng(0).normal(size=(400, 3)).cumsum(axis=0)
ANALYSE = partial(analysis.infer, rate_hz=1.0, method="cc", threshold="paper")


def test_a_result_comes_back_as_it_was(tmp_path):
    first = cache.Cache(tmp_path).remembered(ANALYSE, [X], lambda: {("x", 1): [ANALYSE(X)], None: np.nan})
    again = cache.Cache(tmp_path).remembered(ANALYSE, [X], pytest.fail)
    assert repr(again) == repr(first)
    np.testing.assert_array_equal(again["x", 1][0].scores, first["x", 1][0].scores)


@pytest.mark.parametrize("name", ["pathlib:Path", "rigapp.compute.cache:Path"])
def test_an_entry_can_build_nothing_but_results(tmp_path, name):
    store = cache.Cache(tmp_path)
    store.remembered(ANALYSE, [X], lambda: 1)
    (entry,) = tmp_path.iterdir()
    content = json.dumps({"dataclass": [name, {"dict": []}]}).encode()
    entry.write_bytes(cache._checksum(entry.name, content) + b"\n" + content)
    assert store.remembered(ANALYSE, [X], lambda: 2) == 2


def test_code_that_is_not_rigapps_is_not_cached(tmp_path):
    store, analyse = cache.Cache(tmp_path), partial(analysis.infer, progress=lambda fraction: None)
    assert [store.remembered(analyse, [X], lambda k=k: k) for k in range(2)] == [0, 1]


def test_an_edit_under_an_open_process_neither_reads_nor_leaves_a_stale_result(tmp_path):
    root = Path(rigapp.__file__).parents[1]
    for package in ("analysis", "drivers", "hardware_sim", "rigapp"):
        shutil.copytree(root / package, tmp_path / package, ignore=shutil.ignore_patterns("gui", "*.nb?"))
    (tmp_path / "hardware_sim" / "answer.py").write_text("def answer(): return 1")
    script = """
import pathlib, sys, rigapp
from hardware_sim.answer import answer
from rigapp.compute.cache import Cache
if sys.argv[1]:
    pathlib.Path("hardware_sim/answer.py").write_text(f"def answer(): return {sys.argv[1]}")
print(Cache().remembered(answer, [], answer))
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    answers = [
        int(subprocess.check_output([sys.executable, "-c", script, edit], cwd=tmp_path, env=environment))
        for edit in ("", "22", "")
    ]
    assert answers == [1, 1, 22]
