"""Save what has just gone by."""

from contextlib import closing
from datetime import timedelta
from pathlib import Path

from rigapp.bench.live.bench_feed import BenchFeed
from rigapp.bench.recorder import Recorder, new_log
from rigapp.model.controls.control import COUPLING
from rigapp.model.plan import Plan
from rigapp.model.schedule import Schedule
from rigapp.storage.finalising import finalise
from rigapp.storage.ownership import new_run


def save_recent(feed: BenchFeed, path: Path, seconds: float = 30.0) -> Path:
    """Write the last `seconds` as a run, with a step for each setting and each gap.

    Samples that were taken while a control was unknown or settling form steps with no label.
    """
    history, bench = feed.history.frozen(), feed.bench
    since = max(history.oldest, history.end - round(seconds * history.rate_hz))
    log = new_log(bench, Plan(free=True), Schedule({COUPLING: []}), None)
    with new_run(path, 2 * len(log.channels) * (history.end - since)):
        with closing(Recorder(bench, path, log)) as recorder:
            expected = None
            for stretch in history.stretches():
                start = max(stretch.start, since)
                if start < stretch.stop:
                    if expected not in (None, stretch.first_sample):
                        recorder.tell("gap", "Samples were lost here.")
                    skipped = start - stretch.start
                    expected = stretch.first_sample + stretch.stop - stretch.start
                    started = stretch.started + timedelta(seconds=skipped / history.rate_hz)
                    recorder.begin(0, stretch.positions, stretch.first_sample + skipped, started)
                    recorder.add(history.raw(start, stretch.stop))
                    recorder.finish()
            recorder.tell("finished", f"Saved from the last {seconds:g} s of the live view.")
        finalise(path)
    return path
