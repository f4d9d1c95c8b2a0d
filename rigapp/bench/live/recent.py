"""Save what has just gone by."""

from contextlib import closing
from datetime import timedelta
from pathlib import Path

from rigapp.bench.live.station import Station
from rigapp.bench.recorder import Recorder, new_log
from rigapp.model.log import Take
from rigapp.model.plan import Plan
from rigapp.storage.finalising import finalise
from rigapp.storage.ownership import new_run


def save_recent(station: Station, path: Path, seconds: float = 30.0) -> Path:
    """Write the last `seconds` as a run, with a step for each tap and each gap.

    Samples that were taken while the coupling was unknown or settling form steps with no tap.
    """
    history, bench = station.history.frozen(), station.bench
    since = max(history.oldest, history.end - round(seconds * history.rate_hz))
    log = new_log(bench, Plan(free=True), [], None)
    with new_run(path, 2 * len(log.channels) * (history.end - since)):
        with closing(Recorder(path, log)) as recorder:
            expected = None
            for stretch in history.stretches():
                start, tap = max(stretch.start, since), stretch.tap
                if start < stretch.stop:
                    if expected not in (None, stretch.first_sample):
                        recorder.tell("gap", "Samples were lost here.")
                    skipped, expected = (
                        start - stretch.start,
                        stretch.first_sample + stretch.stop - stretch.start,
                    )
                    recorder.begin(
                        Take(
                            step=0,
                            tap=tap,
                            coupling=None if tap is None else bench.rig.coupling.at(tap),
                            started=stretch.started + timedelta(seconds=skipped / history.rate_hz),
                            first_sample=stretch.first_sample + skipped,
                        )
                    )
                    recorder.add(history.raw(start, stretch.stop))
                    recorder.finish()
            recorder.tell("finished", f"Saved from the last {seconds:g} s of the live view.")
        finalise(path)
    return path
