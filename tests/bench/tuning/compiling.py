"""Trials a second where the compiler is what a run waits for."""

import json
from pathlib import Path
from statistics import median

from narrowed import Space
from race import CONTESTS
from session import judge, print_table, trial_count

ROW_SUMS = {
    "size": {"width": 4096, "height": 1024},
    "parameters": {"BLOCK": "range(64, 513, 32)", "ITEMS": "range(1, 9)", "UNROLL": [1, 2, 3, 4]},
    "buffers": {
        "sums": {"type": "f32", "shape": ["height"], "role": "out"},
        "rows": {"type": "f32", "shape": ["height", "width"], "role": "in"},
    },
    "launches": [
        {
            "kernel": "row_sums",
            "block": ["BLOCK"],
            "grid": ["height"],
            "args": ["sums", "rows", {"i32": "width"}],
        }
    ],
}
LEAST_GAINS = {"cub": 4, "groups": 4}
LEAST_RATE_WITH_NVCC = 8


def write_row_sums(session, name):
    source = Path(__file__).resolve().with_name("row_sums") / f"{name}.cu"
    path = session.folder / f"{name}.json"
    path.write_text(json.dumps({"name": name, "source": str(source), **ROW_SUMS}))
    return path


def measure_rates(session, path, trials, build=None):
    """For each seed, from cold caches and over the whole process."""
    rates = []
    for seed in range(session.options.seeds):
        folder = session.new_folder(f"compile-{path.stem}-{'baseline' if build else 'own'}-{seed}")
        drawn = ["--strategy", "random", "--trials", trials, "--seed", seed]
        run = session.tune(folder, path, *drawn, seconds=600, build=build)
        rates.append(trial_count(run.result) / run.wall_s)
    return rates


def listed(rates):
    return " ".join(f"{rate:.1f}" for rate in rates)


def compare(session, name, path, trials):
    rates = measure_rates(session, path, trials)
    if name == "host_code":  # only nvcc compiles it
        is_met = median(rates) >= LEAST_RATE_WITH_NVCC
        return [name, trials, listed(rates), "", "", judge(f">= {LEAST_RATE_WITH_NVCC}", is_met)]
    if not session.options.baseline:
        return [name, trials, listed(rates), "", "", ""]
    others = measure_rates(session, path, trials, session.options.baseline)
    gain, least = median(rates) / median(others), LEAST_GAINS.get(name)
    verdict = judge(f">= {least}x", gain >= least) if least else ""
    return [name, trials, listed(rates), listed(others), f"{gain:.2f}x", verdict]


def compiling(session):
    options = session.options
    subjects = [
        (name, Space(session, name, f"{name}-compile", *contest).path, options.same_trials)
        for name, contest in CONTESTS.items()
    ]
    for name in [*LEAST_GAINS, "host_code"]:
        subjects.append((name, write_row_sums(session, name), options.compile_trials))
    subjects = [own for own in subjects if own[0] in (options.kernels or own)]
    print_table(
        "Trials a second on random configurations, for each seed",
        ["kernel", "trials", "this build", "baseline", "gain", "target"],
        *(compare(session, *subject) for subject in subjects),
    )
