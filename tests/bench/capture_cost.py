"""What `kerf capture` costs a program: for launches that are not taken, and in host memory.

Usage: capture_cost.py BUILD_FOLDER. It needs an NVIDIA GPU, nvcc, and 8 GB of temporary space.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "programs" / "scenes.cu"
ROUNDS = 3


def launch_times(command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return [float(word) for word in done.stdout.split()]


def peak_megabytes(command):
    """Of the largest process among the command and those that it waited for."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    return os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e6


def main():
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/scenes"
        subprocess.run(["nvcc", "-O2", "-arch=native", SOURCE, "-o", program], check=True)
        capture = [f"{sys.argv[1]}/kerf", "capture", "-o", f"{folder}/taken", "--"]
        rounds = [
            [launch_times([*before, program, "many"]) for before in ([], capture)]
            for _ in range(ROUNDS)
        ]
        for i in range(len(rounds[0][0])):
            alone, watched = (statistics.median(r[side][i] for r in rounds) for side in (0, 1))
            print(f"a launch: {alone:.2f} us alone, {watched:.2f} us ({watched / alone - 1:+.1%})")
        alone, start = peak_megabytes([program, "large"]), time.monotonic()
        watched = peak_megabytes([*capture, program, "large"])
        print(f"4 GB: {alone:.0f} MB alone, {watched:.0f} MB in {time.monotonic() - start:.1f} s")


if __name__ == "__main__":
    main()
