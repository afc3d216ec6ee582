"""Prints the timing table as Markdown.

python -m experiments.scale [GROUP ...]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from experiments.scale.jobs import GROUPS

# A child inherits its parent's peak memory, so a small process starts it.
_MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(arguments: list[str], folder: Path, cold: bool) -> tuple[float, float]:
    """Wall-clock seconds and peak megabytes."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(folder / "cache")} if cold else {})
    command = [sys.executable, "-c", _MEASURED, sys.executable, *arguments]
    started = time.perf_counter()
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(ended.stderr)
    return time.perf_counter() - started, int(ended.stdout) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it for profiling")
    given = parser.parse_args()
    print("| Input | Job | Python, s | Command, s | Peak MB |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.groups or GROUPS:
            label, fill, jobs = GROUPS[name]
            python, command = ((given.keep or Path(scratch)) / name / each for each in ("python", "command"))
            python.mkdir(parents=True)
            fill(python)
            shutil.copytree(python, command)
            for job in jobs:
                found = [
                    job.python and measure(["-c", f"import moaac; {job.python}"], python, job.cold),
                    job.command and measure(["-m", "moaac", *job.command.split()], command, job.cold),
                ]
                seconds = " | ".join(f"{each[0]:.1f}" if each else "–" for each in found)
                peak = max(each[1] for each in found if each)
                print(f"| {label} | {job.label} | {seconds} | {peak:,.0f} |", flush=True)
                label = ""


if __name__ == "__main__":
    main()
