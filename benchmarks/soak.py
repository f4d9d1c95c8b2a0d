"""Kill runs at random moments, and check that nothing that was finished is lost or changed.

    python benchmarks/soak.py [--kills 200] [--seed N]

Each victim records from one simulated bench that stays powered, and tells what it has taken as it goes. It is
killed while it starts, resumes, records or finalises. Every fifth is a free recording.
"""

import argparse
import hashlib
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from targets import show

import rigapp
from hardware_sim.process import start_simulator
from rigapp.bench.simulation import simulator_settings
from rigapp.storage.opening import is_run
from rigapp.storage.rig_file import make_rig

SWEEP = rigapp.Plan(taps=range(0, 24, 3), samples=3000)
FREE = rigapp.Plan(taps=[10], free=True)
# Each kill comes at a random time after a random one of these, so that a slow machine reaches them all.
CUES = ("starting", "resuming", "settling", *["recording"] * 6, "finalising")
LATEST_KILL_S = 0.6
LATEST_FINALISING_KILL_S = 0.02


def digest(volts: np.ndarray) -> str:
    return hashlib.sha256(volts.tobytes()).hexdigest()


def be_victim(address: str, path: Path) -> None:
    def tell(**news: object) -> None:
        print(json.dumps(news), flush=True)

    sweep, resume, blocks = rigapp.sweep, rigapp.resume, []
    tell(state="starting")
    with rigapp.open_bench(make_rig({"card": {"address": address}, "coupling": {"settle_s": 0.02}})) as bench:
        bench.on_block = lambda block: blocks.append(block.counts)
        controls = rigapp.Controls(
            on_status=lambda status: tell(state=status.state, samples=status.samples),
            on_step=lambda take: tell(
                step=take.step, digest=digest(bench.facts.volts(np.concatenate(blocks)[-take.samples :]))
            ),
        )
        if is_run(path):
            tell(state="resuming")
            resume(path, rig=bench, controls=controls)
        else:
            sweep(path, FREE if path.stem.startswith("free") else SWEEP, rig=bench, controls=controls)
    tell(state="ended")


def kill_one(address: str, path: Path, cue: str, after_s: float) -> list[dict]:
    """Return what the victim told. Its last state is "ended" if it finished before the blow."""
    command = [sys.executable, __file__, "--victim", address, str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as victim:
        lines = []
        while (line := victim.stdout.readline()) and cue not in line:
            lines.append(line)
        time.sleep(after_s)
        victim.kill()
        lines += [line, *victim.stdout]
    if victim.returncode == 1 and sys.platform != "win32":
        raise SystemExit("A victim failed by itself.")
    return [json.loads(line) for line in lines if line.endswith("\n")]


def soak(kills: int, seed: int, folder: Path, address: str) -> None:
    chance, states = random.Random(seed), Counter()
    sweeps = harmed = checked = 0
    finished: dict[int, str] = {}
    longest_loss_s = 0.0
    while (count := states.total()) < kills:
        free = count % 5 == 4
        path = folder / (f"free{count}.h5" if free else f"sweep{sweeps}.h5")
        cue = "recording" if free else chance.choice(CUES)
        latest_s = LATEST_FINALISING_KILL_S if cue == "finalising" else LATEST_KILL_S
        told = kill_one(address, path, cue, chance.uniform(0, latest_s))
        state = [news["state"] for news in told if "state" in news][-1]
        states[state] += state != "ended"
        recording = rigapp.load(path) if is_run(path) else None
        steps = recording.steps if recording else []
        if free:
            taken = max(news.get("samples", 0) for news in told)
            longest_loss_s = max(longest_loss_s, (taken - sum(step.samples for step in steps)) / 20_000)
            continue
        finished |= {news["step"]: news["digest"] for news in told if "step" in news}
        kept = {SWEEP.taps.index(step.tap): digest(step.signals) for step in steps}
        harmed += sum(kept.get(step) != told_digest for step, told_digest in finished.items())
        checked += len(finished)
        finished |= kept
        if state == "ended":
            harmed += not recording.complete
            sweeps, finished = sweeps + 1, {}
    print("Killed while", ", ".join(f"{state} {count}" for state, count in (+states).most_common()))
    show(f"Finished steps lost or changed in {kills} kills ({checked} comparisons)", harmed, at_most=0)
    show("Most that a free recording had read and lost", longest_loss_s, "s", at_most=1)
    show("Sweeps resumed to their end", sweeps, at_least=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--victim", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.victim:
        be_victim(arguments.victim[0], Path(arguments.victim[1]))
    else:
        with (
            tempfile.TemporaryDirectory() as scratch,
            start_simulator(simulator_settings(make_rig({}))) as bench,
        ):
            soak(arguments.kills, arguments.seed, Path(scratch), bench)
