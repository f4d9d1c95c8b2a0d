"""Run every benchmark in turn, and list the targets that were missed.

    python benchmarks/all.py [NAME ...]

Leave the machine alone meanwhile. A peer that is not installed is skipped.
"""

import subprocess
import sys
from pathlib import Path


def run(script: Path) -> list[str]:
    """Pass on what it prints, and return its misses."""
    print(f"\n== {script.stem}", flush=True)
    with subprocess.Popen([sys.executable, "-u", script], stdout=subprocess.PIPE, text=True) as benchmark:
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
    if unknown := set(sys.argv[1:]) - set(scripts):
        sys.exit(f"There is no benchmark {min(unknown)}. Choose from {', '.join(scripts)}.")
    misses = [miss for name in sys.argv[1:] or scripts for miss in run(scripts[name])]
    print("\n" + "\n".join(["Missed:", *misses] if misses else ["Every target was met."]))
    sys.exit(bool(misses))
