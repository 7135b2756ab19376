"""The search's quality and cost on recorded spaces: search_quality.py [FOLDER] [--seeds N].

FOLDER holds complete Kernel Tuner caches, one for each kernel and GPU. Quality is the best recorded
time over the best found, averaged over seeds and then over a kernel's GPUs.
"""

import argparse
import gzip
import json
import os
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

KERF = Path(os.environ.get("KERF_BUILD", Path(__file__).parents[2] / "build")) / "kerf"
WALL_SECONDS = (5, 15, 45, 135)


def group_by_kernel(folder):
    groups = defaultdict(list)
    for path in sorted([*folder.glob("*.json"), *folder.glob("*.json.gz")]):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            groups[json.load(file)["kernel_name"]].append(path)
    return groups


def replay(path, seed, options):
    command = [KERF, "replay", path, "--json", "--seed", seed, *options]
    result = json.loads(subprocess.check_output(list(map(str, command))))
    result["trials"] = len(result.pop("visited"))
    return result


def quality_by(run, key, limit):
    return max((gain["quality"] for gain in run["progress"] if gain[key] <= limit), default=0)


class Bench:
    def __init__(self, groups, workers):
        self.groups = groups
        self.workers = workers

    def runs(self, seeds, *options, warm=False):
        """Each file's results, one for each seed. `warm` gives the other GPUs as priors."""
        started = {}
        for paths in self.groups.values():
            for path in paths:
                priors = [f"--prior={other}" for other in paths if warm and other != path]
                started[path] = [
                    self.workers.submit(replay, path, seed, [*options, *priors])
                    for seed in range(seeds)
                ]
        return {path: [job.result() for job in jobs] for path, jobs in started.items()}

    def heading(self, title):
        print(f"\n| {title} | {' | '.join(self.groups)} |\n|{'---|' * (len(self.groups) + 1)}")

    def row(self, label, of_file, combine=mean, digits=3):
        cells = [f"{combine(map(of_file, paths)):.{digits}f}" for paths in self.groups.values()]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def quality(runs, limit, key="trial"):
    return lambda path: mean(quality_by(run, key, limit) for run in runs[path])


def average(runs, key):
    return lambda path: mean(run[key] for run in runs[path])


def by_trials(bench, seeds):
    bench.heading(f"quality, one trial at a time, {seeds} seeds")
    cold = bench.runs(seeds, "--trials=100")
    for trials in (10, 50, 100):
        bench.row(f"cold, {trials} trials", quality(cold, trials))
    warm = bench.runs(seeds, "--trials=100", warm=True)
    for trials in (10, 100):
        bench.row(f"the other GPUs as priors, {trials} trials", quality(warm, trials))
    bench.row(
        "priors less cold at 100 trials, worst GPU",
        lambda path: quality(warm, 100)(path) - quality(cold, 100)(path),
        combine=min,
    )


def by_wall_time(bench, seeds):
    bench.heading(f"quality by simulated time, {seeds} seeds")
    for strategy, jobs in (("auto", 1), ("auto", 16), ("random", 16)):
        runs = bench.runs(seeds, "--trials=1200", f"--jobs={jobs}", f"--strategy={strategy}")
        for seconds in WALL_SECONDS:
            bench.row(f"{strategy}, --jobs {jobs}, {seconds} s", quality(runs, seconds, "wall_s"))


def stopping(bench, seeds):
    bench.heading(f"stopping by itself, --jobs 16, {seeds} seeds")
    runs = bench.runs(seeds, "--jobs=16")
    bench.row("trials", average(runs, "trials"), digits=0)
    bench.row("quality", average(runs, "quality"))
    bench.row("worst run", lambda path: min(run["quality"] for run in runs[path]), combine=min)


def cost(bench):
    bench.heading("the search's own ms a trial, slowest GPU")
    for trials in (200, 5000):
        for warm in (False, True):
            runs = bench.runs(1, f"--trials={trials}", "--jobs=16", warm=warm)
            label = f"up to {trials} trials, {'with priors' if warm else 'cold'}"
            bench.row(label, average(runs, "search_ms_per_trial"), combine=max, digits=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    if not given.folder:
        print("Skipped: the search benchmark needs recordings; make bench-search RECORDED=FOLDER")
        return
    groups = group_by_kernel(given.folder)
    if not groups:
        parser.error(f"{given.folder} holds no .json or .json.gz file")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as workers:
        bench = Bench(groups, workers)
        by_trials(bench, given.seeds)
        by_wall_time(bench, max(given.seeds // 4, 1))
        stopping(bench, max(given.seeds // 4, 1))
        cost(bench)


if __name__ == "__main__":
    main()
