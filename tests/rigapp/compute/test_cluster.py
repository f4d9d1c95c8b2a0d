"""A real Dask scheduler and two workers, each a process that listens on 127.0.0.1 only."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest

import rigapp
from rigapp.compute import elsewhere
from rigapp.formats.options import ReadOptions

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start(program, *arguments):
            line = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        yield start


def test_a_batch_outlives_a_worker_and_says_when_the_scheduler_is_lost(start, tmp_path):
    announcement = tmp_path / "scheduler.json"
    scheduler = start("scheduler", "--port", "0", "--scheduler-file", announcement)
    address = json.loads(wait_for(lambda: announcement.exists() and announcement.read_text()))["address"]
    processes = {n: start("worker", address, "--nthreads", "1", "--no-nanny", "--name", n) for n in "ab"}
    rng = np.random.default_rng(0)
    paths = [tmp_path / f"{k}.npy" for k in range(10)]
    for path in paths:
        np.save(path, rng.normal(size=(2000, 4)).cumsum(axis=0))
    np.save(paths[7], np.full((2000, 4), 1.0)[:, :1])
    study = partial(rigapp.infer, method="cc", threshold="paper")
    batch = partial(rigapp.each_recording, paths, study, reading=ReadOptions(rate_hz=100))

    with distributed.Client(address, set_as_default=False) as watcher:
        watcher.wait_for_workers(2)
        names = {where: worker["name"] for where, worker in watcher.scheduler_info()["workers"].items()}
        killed = []

        def kill_a_busy_worker(fraction):
            if not killed and (busy := [where for where, tasks in watcher.processing().items() if tasks]):
                killed.append(processes[names[busy[0]]])
                killed[0].kill()

        with rigapp.Workers(scheduler=address, cache=False) as workers:
            remote = [result for _, result in batch(workers=workers, progress=kill_a_busy_worker)]
            assert len(watcher.nthreads()) == len(killed) == 1
            watcher.close()
            scheduler.kill()
            with pytest.raises(rigapp.RigappError, match="was lost"):
                list(batch(workers=workers))

    local = [result for _, result in batch()]
    assert remote.pop(7).message == local.pop(7).message
    for ours, theirs in zip(local, remote, strict=True):
        assert ours.links == theirs.links
        np.testing.assert_allclose(ours.scores, theirs.scores)


def test_an_address_where_nothing_answers_gives_the_remedy(monkeypatch):
    monkeypatch.setattr(elsewhere, "CONNECT_S", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(rigapp.RigappError, match="No Dask scheduler answers"):
            rigapp.Workers(scheduler=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
