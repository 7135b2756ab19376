"""Runs kerf, watches what each run costs, and prints tables."""

import json
import multiprocessing
import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
DEVICE = "cuda:0"


@dataclass
class Run:
    """One `kerf tune`, from the start of its process to the end."""

    budget_s: float
    wall_s: float = 0
    first_trial_s: float = float("inf")
    peak_mb: float = 0
    results: list = field(default_factory=list)

    @property
    def result(self):
        (only,) = self.results
        return only


class Session:
    def __init__(self, options, folder):
        self.options = options
        self.build = options.build.resolve()
        self.folder = folder.resolve()
        self.warm_cache = self.new_folder("warm-cache")
        self.runs = []
        devices = self.ask("devices", "--json")["devices"]
        self.device = next((each for each in devices if each["id"] == DEVICE), None)

    def new_folder(self, name):
        folder = self.folder / name
        folder.mkdir(mode=0o700, parents=True)
        return folder

    def ask(self, *args):
        return json.loads(subprocess.check_output([self.build / "kerf", *map(str, args)]))

    def tune(self, folder, *args, seconds, cache=None, on_progress=None, build=None):
        """Tunes into folder/kerf.db, with the caches in folder/cache unless others are given.
        `on_progress` gets the controller's process id and the count of trials so far."""
        cache = cache or folder / "cache"
        cache.mkdir(mode=0o700, exist_ok=True)
        command = [
            (build or self.build) / "kerf",
            "tune",
            *args,
            "--budget",
            f"{seconds:g}s",
            "--json",
        ]
        command += ["--device", DEVICE, "--db", folder / "kerf.db"]
        run, log, answer = Run(seconds), folder / "tune.log", folder / "tune.json"
        with answer.open("w") as out, log.open("w") as err, log.open() as progress:
            start = time.monotonic()
            process = subprocess.Popen(
                list(map(str, command)), stdout=out, stderr=err, env=os.environ | caches_in(cache)
            )
            while process.poll() is None:
                run.peak_mb = max(run.peak_mb, memory_mb(process.pid, "VmHWM"))
                for trials in re.findall(r"(\d+) trials?, best", progress.read()):
                    run.first_trial_s = min(run.first_trial_s, time.monotonic() - start)
                    if on_progress:
                        on_progress(process.pid, int(trials))
                time.sleep(0.01)
            run.wall_s = time.monotonic() - start
        if process.returncode:
            raise RuntimeError(f"kerf tune exited with {process.returncode}:\n{log.read_text()}")
        run.results = json.loads(answer.read_text())["results"]
        run.first_trial_s = min(run.first_trial_s, run.wall_s)
        self.runs.append(run)
        if cache != self.warm_cache:
            shutil.copytree(cache, self.warm_cache, dirs_exist_ok=True)
        return run

    def print_limits(self):
        if not self.runs:
            return
        peak = max(run.peak_mb for run in self.runs)
        over = max(run.wall_s - run.budget_s for run in self.runs)
        held = all(run.wall_s - run.budget_s <= max(2, run.budget_s / 10) for run in self.runs)
        print_table(
            f"Over all {len(self.runs)} runs of kerf tune",
            ["figure", "worst", "target"],
            ["controller's peak", f"{peak:.0f} MB", judge("< 200 MB", peak < 200)],
            ["wall time past --budget", f"{over:+.2f} s", judge("10% or 2 s", held)],
        )


def caches_in(folder):
    """The environment that moves every cache of compiled kernels into a folder."""
    names = {"KERF_CACHE": "kerf", "CUDA_CACHE_PATH": "driver", "CUPY_CACHE_DIR": "cupy"}
    return {variable: str(folder / name) for variable, name in names.items()}


def memory_mb(pid, key):
    """A field of /proc/PID/status; 0 once the process has ended."""
    try:
        found = re.search(rf"{key}:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return int(found[1]) * 1024 / 1e6 if found else 0


def start_apart(function, *args):
    """Calls it in a process of its own, and returns a function that waits for the result. A CUDA
    context left in this process would keep the driver awake, and so flatter kerf's start."""
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    running = pool.submit(function, *args)

    def wait():
        pool.shutdown()
        return running.result()

    return wait


def trial_count(result):
    return sum(result["trials"].values())


def judge(target, is_met):
    return f"{target} {'met' if is_met else 'MISSED'}"


def print_table(title, *rows):
    rows = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print("", title, sep="\n")
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
