"""Run every benchmark in turn, and list the targets that were missed.

    uv run --with netrd --with tigramite --with pyunicorn python benchmarks/all.py [--full] [NAME ...]

Leave the machine alone meanwhile. A peer that is not installed is skipped. --full takes the counts and
durations that the manual reports, and some hours.
"""

import argparse
import subprocess
import sys
from pathlib import Path

FULL = {
    "accuracy": ["--patience 90"],
    "check": ["--benches 100 --astray 15"],
    "circuit": [
        "sweeps --networks 100",
        "synchrony other_benches y_benches directed three_body cut_links speed --networks 24",
    ],
    "commands": ["--full"],
    "controls": ["--minutes 10 --side 100"],
    "interactions": ["--networks 40 --recordings 5", "large-recipe"],
    "studies": ["--wide"],
    "thresholds": ["--recordings 100"],
    "window_live": ["--minutes 30", "--minutes 10 --rate 83000"],
    "window_reanalysis": ["--sizes small usual tenfold grid long 28 120 --patience 120"],
}


def run(script: Path, options: str) -> list[str]:
    """Pass on what it prints, and return its misses."""
    print(f"\n== {script.stem} {options}", flush=True)
    command = [sys.executable, "-u", script, *options.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as benchmark:
        missed = []
        for line in benchmark.stdout:
            print(line, end="", flush=True)
            missed += [f"{script.stem}: {line.strip()}"] * ("MISSED" in line)
    return missed + [f"{script.stem} failed"] * bool(benchmark.returncode)


if __name__ == "__main__":
    scripts = {
        script.stem: script
        for script in sorted(Path(__file__).parent.glob("*.py"))
        if script.stem != "all" and '__name__ == "__main__"' in script.read_text("utf-8")
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(scripts))
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(scripts):
        parser.error(f"There is no benchmark {min(unknown)}. Choose from {', '.join(scripts)}.")
    misses = [
        miss
        for name in arguments.names or scripts
        for options in (FULL if arguments.full else {}).get(name, [""])
        for miss in run(scripts[name], options)
    ]
    print("\n" + "\n".join(["Missed:", *misses] if misses else ["Every target was met."]))
    sys.exit(bool(misses))
