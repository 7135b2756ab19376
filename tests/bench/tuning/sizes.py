"""How well results carry over from one size to another."""

import shutil
from statistics import mean

from narrowed import Space
from retime import retime
from session import judge, print_table, trial_count

FIRST_SIZE, SECOND_SIZE = "3840x2160", "1920x1080"
# The largest first, since a run's first size gets the longest turn.
OTHER_SIZES = [
    *("10240x5760", "5001x3333", "3024x4032", "2560x1440", "1921x1081"),
    *("1080x1920", "1024x1024", "333x517", "320x240", "64x64"),
]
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


def size_text(size):
    return "x".join(map(str, size.values()))


def serve_filter(session, name):
    options, space = session.options, Space(session, name)
    folder = session.new_folder(f"{name}-usual")
    cache = session.warm_cache
    usual = session.tune(
        folder, space.path, "--suite", "usual", seconds=options.usual_seconds, cache=cache
    )
    where = ["--db", folder / "kerf.db", "--device", session.device["name"]]
    answers = [session.ask("query", space.path, *where, "--size", s, "--json") for s in OTHER_SIZES]
    # From a copy of the database, so that a short search is as strong as it can be.
    copy = shutil.copytree(folder, session.folder / f"{name}-other")
    sizes = [word for size in OTHER_SIZES for word in ("--size", size)]
    tuned = session.tune(copy, space.path, *sizes, seconds=options.other_seconds, cache=cache)
    pairs = list(zip(answers, tuned.results, strict=True))
    heats = [(space, own["size"], [answer["config"], own["config"]]) for answer, own in pairs]
    rows, slowdowns = [], []
    for (answer, own), times in zip(pairs, retime(session, heats), strict=True):
        served_ms, tuned_ms = times["cold"]
        slowdowns.append(served_ms / tuned_ms - 1)
        rows.append(
            [size_text(own["size"]), size_text(answer["tuned_size"] or {}) or "default"]
            + [f"{1e3 * served_ms:.1f}", f"{1e3 * tuned_ms:.1f}", trial_count(own)]
            + [f"{slowdowns[-1]:+.1%}"]
        )
    average = mean(max(slowdown, 0) for slowdown in slowdowns)
    trials = " ".join(str(trial_count(result)) for result in usual.results)
    print_table(
        f"{name}: served from the usual sizes ({usual.wall_s:.0f} s in all; {trials} trials),"
        f"\nagainst tuning at each size ({tuned.wall_s:.0f} s in all)",
        ["size", "served from", "served us", "tuned us", "trials", "slowdown"],
        *rows,
    )
    verdict = judge("<= 5%", average <= MOST_SLOWDOWN)
    print(f"Mean slowdown, with a negative one counted as none: {average:.1%}, {verdict}")


def served(session):
    for name in ("gaussian", "bilateral"):
        serve_filter(session, name)
