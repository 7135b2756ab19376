"""Whether this build finds as good a winner as another does, in less time. Each build tunes its own
built-ins from cold caches, and its winners run through its own libkerf."""

import json
from pathlib import Path
from statistics import geometric_mean, mean

from race import CONTESTS, NOISE
from retime import Entry, retime_entries
from session import ROOT, judge, print_table, trial_count

MOST_SLOWDOWN = 0.02


def document_of(space):
    path = Path(space) if space.endswith(".json") else ROOT / "spaces" / f"{space}.json"
    return json.loads(path.read_text())


def both_builds(session, seconds):
    return zip([session.options.baseline.resolve(), session.build], seconds, strict=True)


def search(session, space, size, build, seconds, seed):
    folder = session.new_folder(f"sooner-{len(session.runs)}")
    words = [word for name, length in size.items() for word in ("--set", f"{name}={length}")]
    run = session.tune(folder, space, *words, "--seed", seed, seconds=seconds, build=build)
    return Entry(build, folder / "kerf.db", space, run.result["size"]), trial_count(run.result)


def sooner(session):
    options, seeds = session.options, session.options.seeds
    sizes = {name: size for name, (size, _) in CONTESTS.items()}
    sizes |= {str(path.resolve()): {} for path in options.spaces}
    searches = {
        space: [
            search(session, space, size, build, seconds, seed)
            for build, seconds in both_builds(session, options.sooner_seconds)
            for seed in range(seeds)
        ]
        for space, size in sizes.items()
    }
    heats = [(document_of(space), [e for e, _ in own]) for space, own in searches.items()]
    rows = []
    for space, times in zip(searches, retime_entries(session, heats, ["cold"]), strict=True):
        ms, trials = times["cold"], [count for _, count in searches[space]]
        ratio = mean(ms[seeds:]) / mean(ms[:seeds])
        row = [Path(space).stem]
        for side in (slice(seeds), slice(seeds, None)):
            row += [" ".join(map(str, trials[side])), " ".join(f"{1e3 * t:.1f}" for t in ms[side])]
        rows.append([*row, f"{ratio:.3f}", judge(f"<= {1 + NOISE}", ratio <= 1 + NOISE)])
    print_table(
        "Each seed's winner: the baseline's after {:g} s, and this build's after {:g} s".format(
            *options.sooner_seconds
        ),
        ["kernel", "its trials", "its us", "own trials", "own us", "ratio", "target"],
        *rows,
    )


def plain(session):
    runs, sides = [], []
    for build, seconds in both_builds(session, session.options.plain_seconds):
        folder = session.new_folder(f"plain-{len(runs)}")
        runs.append(session.tune(folder, seconds=seconds, build=build))
        sides.append((build, folder / "kerf.db"))
    problems = runs[0].results
    heats = []
    for own in problems:
        asked = own["space"], own["size"] | own["constants"], own["objective"] != "kernel"
        heats.append((document_of(own["space"]), [Entry(*side, *asked) for side in sides]))
    times = [heat["cold"] for heat in retime_entries(session, heats, ["cold"])]
    print_table(
        "Plain kerf tune, on the baseline's problems",
        ["space", "size", "objective", "baseline us", "own us", "ratio"],
        *(
            [own["space"], "x".join(map(str, own["size"].values())), own["objective"]]
            + [f"{1e3 * before:.1f}", f"{1e3 * after:.1f}", f"{after / before:.3f}"]
            for own, (before, after) in zip(problems, times, strict=True)
        ),
    )
    for name, run in zip(["The baseline", "This build"], runs, strict=True):
        trials = sum(map(trial_count, run.results))
        print(f"{name}: {len(run.results)} problems, {trials} trials, {run.wall_s:.0f} s")
    ratio = geometric_mean(after / before for before, after in times)
    most = 1 + MOST_SLOWDOWN
    print(f"Geometric mean: {ratio:.3f}, {judge(f'<= {most}', ratio <= most)}")
