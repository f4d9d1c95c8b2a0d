"""A long recording at the full rate beside a noise output, a large grid, and long campaigns. Simulated.

python benchmarks/controls.py [--minutes 10] [--side 100]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from targets import show

import rigapp
from rigapp.bench.campaign import begin, carry_on
from rigapp.bench.campaign_plan import prepared
from rigapp.storage.rig_file import make_rig

RATE_HZ = 83_000


def full_rate(folder: Path, minutes: float) -> None:
    """Eleven circuits and the drive make the twelve channels that a USB-6363 can read at this rate."""
    records = [*(f"x{k}" for k in range(1, 12)), "noise"]
    noise = {"kind": "output", "waveform": "noise", "limit_v": 2, "frequency_hz": 3000, "circuits": [1]}
    rig = make_rig({"card": {"rate_hz": RATE_HZ, "records": records}, "controls": {"noise": noise}})
    plan = rigapp.Plan(taps=[10], settings={"noise.amplitude": 0.3}, seconds=60 * minutes, free=True)
    fullest = 0.0

    def watch(status):
        nonlocal fullest
        fullest = max(fullest, status.buffer_fraction)

    began_s = time.monotonic()
    run = rigapp.sweep(folder / "long.h5", plan, rig=rig, controls=rigapp.Controls(on_status=watch))
    taken_s = time.monotonic() - began_s
    show(
        f"Gaps in {minutes:g} min of 12 channels at {run.rate_hz:.0f} S/s",
        len(run.log.of_kind("gap")),
        at_most=0,
    )
    show("Samples missing", run.log.step_samples - run.steps[0].samples, at_most=0)
    show("Steps in doubt", sum(bool(step.doubt) for step in run.steps), at_most=0)
    show("The driver's buffer at its fullest", 100 * fullest, "%")
    show("The recorded noise at the end, over its setting", run.steps[-1].read(-RATE_HZ)[:, -1].std() / 0.3)
    show("The time taken, over the dry run's", taken_s / plan.cost(rig).seconds)


def grid(folder: Path, side: int) -> None:
    bank = {"kind": "potentiometers", "up_down": "port0/line2", "increment": "port0/line3", "settle_s": 0.001}
    rig = make_rig(
        {
            "coupling": {"settle_s": 0.001},
            "controls": {"inter": bank},
            "wiring": {
                "links": [[k + shift, k % 6 + 1 + shift] for k in range(1, 7) for shift in (0, 6)],
                "layers": {"inter": {"links": [[k, k + 6] for k in range(1, 7)]}},
            },
        }
    )
    values = np.arange(side) * 0.05 / 99
    plan = rigapp.Plan(settings={"inter": values, "coupling": values}, grid="snake", samples=1000)
    process, resident_mb = psutil.Process(os.getpid()), []
    controls = rigapp.Controls(on_step=lambda take: resident_mb.append(process.memory_info().rss / 1e6))
    run = rigapp.sweep(folder / "grid.h5", plan, rig=rig, fast=True, controls=controls)
    warm_mb = resident_mb[len(resident_mb) // 5]
    show(f"Steps of a {side} x {side} grid", len(run.steps), at_least=side**2)
    show("Memory after a fifth of it", warm_mb, "MB")
    show("Its growth from there to the last step", resident_mb[-1] - warm_mb, "MB", at_most=10)
    show("Memory once the finished run is open", process.memory_info().rss / 1e6, "MB")


def campaigns(folder: Path) -> None:
    """Hurried waits cost nothing, which leaves the bookkeeping. It should be the same for any number."""
    for actions in (1000, 10_000):
        (file := folder / "campaign.toml").write_text("action = [" + "{wait_s = 1}," * actions + "]")
        state = prepared(rigapp.load_campaign(file), fast=True)
        began_s = time.process_time()
        begin(state, folder / str(actions))
        carry_on(folder / str(actions), rigapp.Operator())
        show(
            f"Processor time for each of {actions} actions",
            1e3 * (time.process_time() - began_s) / actions,
            "ms",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=0.5)
    parser.add_argument("--side", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        full_rate(Path(scratch), arguments.minutes)
        grid(Path(scratch), arguments.side)
        campaigns(Path(scratch))
