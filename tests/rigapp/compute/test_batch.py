import os
import subprocess
import sys
import threading
import time
import weakref
from functools import partial

import numpy as np
import pytest

from rigapp.compute import batch, cache
from rigapp.compute.batch import Failure, Task, Workers
from rigapp.errors import RigappError
from rigapp.model.recording import Step
from rigapp.storage.folders import user_folder

CALLS = []
PAIR = threading.Barrier(2, timeout=30)


def step_of(value):
    return [(Step(samples=10, source=lambda start, stop: np.full((stop - start, 2), float(value))), 0, 10)]


def total(x, scale=1):
    CALLS.append(x[0, 0])
    if x[0, 0] < 0:
        raise ZeroDivisionError("negative")
    return scale * x.sum()


def total_with_a_partner(x):
    PAIR.wait()
    return x.sum()


def endless(x, progress):
    while True:
        progress(0.5)
        time.sleep(0.005)


@pytest.fixture(autouse=True)
def no_calls_yet(monkeypatch):
    CALLS.clear()
    monkeypatch.setattr(cache, "_is_our_code", lambda function: True)
    monkeypatch.setattr(cache, "source_digest", lambda: "as imported")


def run(values, analyse=total, **settings):
    with Workers(**settings) as workers:
        return workers.map([Task(analyse, step_of(value)) for value in values])


def test_tasks_run_side_by_side_and_come_back_in_order():
    assert run([3, 1, 4, 2], total_with_a_partner, jobs=2) == [60, 20, 80, 40]


def test_one_failure_leaves_the_rest_and_is_not_cached():
    for _ in range(2):
        first, failure, last = run([1, -1, 2])
        assert (first, last) == (20, 40)
        assert isinstance(failure, Failure)
        assert "fault in rigapp (ZeroDivisionError: negative)" in failure.message
    assert sorted(CALLS) == [-1, -1, 1, 2]


def test_the_cache_goes_by_samples_options_and_version(monkeypatch):
    assert run([1]) == run([1]) == [20]
    assert len(CALLS) == 1
    assert run([2]) == [40]
    assert run([1], partial(total, scale=3)) == [60]
    assert run([1], cache=False) == [20]
    monkeypatch.setattr(cache, "source_digest", lambda: "another")
    assert run([1]) == [20]
    assert len(CALLS) == 5


def test_a_damaged_entry_is_computed_again():
    run([1])
    (entry,) = (user_folder("cache") / "results").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"20.0", b"21.0"))
    assert run([1]) == run([1]) == [20]
    assert len(CALLS) == 2


def test_a_cache_that_cannot_be_made_fails_nothing(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("RIGAPP_HOME", str(tmp_path / "file"))
    assert run([1]) == [20]


def test_the_cache_is_kept_to_its_limit(monkeypatch):
    run([1])
    (entry,) = (user_folder("cache") / "results").iterdir()
    monkeypatch.setattr(cache, "LIMIT_BYTES", 3 * entry.stat().st_size)
    run(range(1, 5))
    assert len(list(entry.parent.iterdir())) == 3


def test_progress_cancels_running_tasks_and_leaves_no_thread():
    def cancel(fraction):
        if fraction > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Workers(jobs=2) as workers:
        workers.map([Task(endless, step_of(k)) for k in range(7)], cancel)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("rigapp-")]


def test_only_the_running_tasks_hold_samples(monkeypatch):
    monkeypatch.setattr(batch, "PROCESSES_FROM_TASKS", 1000)
    read, most = [], []

    def source(start, stop):
        x = np.full((stop - start, 2), (-1.0) ** len(read))
        read.append(weakref.ref(x))
        most.append(sum(each() is not None for each in read))
        return x

    with Workers(jobs=2, cache=False) as workers:
        workers.map([Task(total, [(Step(samples=10, source=source), 0, 10)])] * 200)
    assert len(read) == 200
    assert max(most) <= 4


def test_a_long_job_runs_in_processes_whose_death_is_explained():
    def process_of(x):
        if x[0, 0] < 0:
            os._exit(1)
        return os.getpid(), 1 / int(x[0, 0])

    with Workers(jobs=2, cache=False) as workers:
        failure, *results = workers.map([Task(process_of, step_of(k)) for k in range(30)])
        assert os.getpid() not in dict(results)
        assert isinstance(failure.error, ZeroDivisionError)
        with pytest.raises(RigappError, match="fewer --jobs"):
            workers.map([Task(process_of, step_of(-1))])


def test_a_short_job_starts_no_process():
    script = """
import numpy, psutil, rigapp
from rigapp.compute.batch import Task
with rigapp.Workers(jobs=2, cache=False) as workers:
    step = rigapp.Step(samples=1, source=lambda start, stop: numpy.ones((1, 2)))
    assert workers.map([Task(numpy.sum, [(step, 0, 1)])]) == [2]
    assert not psutil.Process().children()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_jobs_must_be_positive():
    with pytest.raises(RigappError, match="1 or more"):
        Workers(jobs=0)
