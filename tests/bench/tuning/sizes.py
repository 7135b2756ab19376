"""How well results carry over from one size to another."""

import shutil

from narrowed import Space
from retime import retime
from session import judge, print_table, trial_count

FIRST_SIZE, SECOND_SIZE = "3840x2160", "1920x1080"
MOST_SLOWDOWN = 0.05


def second(session):
    options, space = session.options, Space(session, "gaussian")
    folder = session.new_folder("first-size")
    first = session.tune(folder, space.path, "--size", FIRST_SIZE, seconds=options.first_seconds)
    problem, runs = [space.path, "--size", SECOND_SIZE], []
    for seed in range(options.seeds):
        copy = shutil.copytree(folder, session.folder / f"second-size-{seed}")
        runs.append(session.tune(copy, *problem, "--seed", seed, seconds=options.second_seconds))
    whole = session.tune(
        session.new_folder("exhaustive"),
        *problem,
        *("--strategy", "exhaustive"),
        seconds=3600,
        cache=session.warm_cache,
    )
    winners = [run.result["config"] for run in [whole, *runs]]
    (times,) = retime(session, [(space, whole.result["size"], winners)])
    names = ["exhaustive", *(f"seed {seed}" for seed in range(options.seeds))]
    rows = []
    for name, run, ms in zip(names, [whole, *runs], times["cold"], strict=True):
        slowdown = ms / times["cold"][0] - 1
        is_met = slowdown <= MOST_SLOWDOWN and run.wall_s < 2
        rows.append(
            [name, f"{run.wall_s:.2f}", trial_count(run.result), run.result["compiled"]]
            + [f"{1e3 * ms:.2f}", f"{slowdown:+.1%}"]
            + ["" if run is whole else judge("5% in 2 s", is_met)]
        )
    print_table(
        f"gaussian at {SECOND_SIZE}, all {whole.result['configurations']} configurations. Each seed"
        f" has --budget {options.second_seconds:g}s, and only\nthe database and compile cache of"
        f" {first.wall_s:.1f} s ({trial_count(first.result)} trials) at {FIRST_SIZE}",
        ["search", "wall s", "trials", "compiles", "winner us", "slowdown", "target"],
        *rows,
    )
