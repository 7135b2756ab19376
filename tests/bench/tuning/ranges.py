"""What a range's rule, and a plan's own race, lose against tuning at each size."""

import json
import os
import random
import shutil
import sys
import time
from statistics import mean, median

from narrowed import Space
from retime import retime
from session import ROOT, caches_in, judge, print_table, start_apart, trial_count

LEAST, GREATEST = (64, 64), (7680, 4320)
NO_DIFFERENCE_MS = 0.0005
TARGETS = {"the rule": (0.04, 0.12), "KERF_MEASURE": (0.025, 0.08)}


def draw_sizes(count):
    """Even in doublings on each axis. Every other one is odd."""
    draw = random.Random(1).random
    sizes = [
        [a * (b / a) ** draw() for a, b in zip(LEAST, GREATEST, strict=True)] for _ in range(count)
    ]
    return [
        {"width": int(w) // 2 * 2 + i % 2, "height": int(h) // 2 * 2 + i % 2}
        for i, (w, h) in enumerate(sizes)
    ]


def race_in_plans(build, cache, db, space, sizes):
    """For each size: the choice, and the ms that the first plan took, and the second."""
    import torch

    sys.path.append(str(ROOT / "tests" / "bench" / "peers"))
    from libkerf import Plan

    os.environ.update(caches_in(cache))
    torch.zeros(1, device="cuda")
    rows = []
    for size in sizes:
        times = []
        for _ in range(2):
            start = time.perf_counter()
            plan = Plan(build / "libkerf.so", db, str(space), size, exact=False, measure=True)
            times.append(1e3 * (time.perf_counter() - start))
        rows.append((json.loads(plan.answer_json())["config"], *times))
    return rows


def compare(session, name):
    options, space, cache = session.options, Space(session, name), session.warm_cache
    folder = session.new_folder(f"{name}-range")
    span = "..".join("x".join(map(str, end)) for end in (LEAST, GREATEST))
    ranged = session.tune(folder, space.path, "--range", span, seconds=options.range_seconds)
    sizes = draw_sizes(options.range_sizes)
    texts = [f"{size['width']}x{size['height']}" for size in sizes]
    where = ["--db", folder / "kerf.db", "--device", session.device["name"], "--json"]
    ruled = [session.ask("query", space.path, *where, "--size", text)["config"] for text in texts]
    raced = start_apart(
        race_in_plans, session.build, cache, folder / "kerf.db", space.path, sizes
    )()
    # From a copy of the database, so that a short search is as strong as it can be.
    copy = shutil.copytree(folder, session.folder / f"{name}-each")
    flags = [word for text in texts for word in ("--size", text)]
    tuned = session.tune(
        copy, space.path, *flags, seconds=options.other_seconds, cache=cache
    ).results
    heats = [
        (space, s, [t["config"], r, m[0]])
        for s, t, r, m in zip(sizes, tuned, ruled, raced, strict=True)
    ]
    times = [heat["cold"] for heat in retime(session, heats)]
    losses = [[(ms / t[0] - 1) * (ms - t[0] >= NO_DIFFERENCE_MS) for ms in t[1:]] for t in times]
    print_table(
        f"{name}: --range in {ranged.wall_s:.0f} s, "
        f"timed at {ranged.results[-1].get('surveyed_sizes')} sizes;"
        f" {len({str(config) for config in ruled})} configurations served",
        ["size", "tuned us", "trials", *TARGETS, "first plan ms", "second"],
        *(
            [
                text,
                f"{1e3 * t[0]:.1f}",
                trial_count(own),
                *(f"{x:.1%}" for x in loss),
                f"{m[1]:.0f}",
                f"{m[2]:.1f}",
            ]
            for text, t, own, loss, m in zip(texts, times, tuned, losses, raced, strict=True)
        ),
    )
    for (way, (usual, most)), own in zip(TARGETS.items(), zip(*losses, strict=True), strict=True):
        print(
            f"{way}: mean {mean(own):.1%}, {judge(f'{usual:.1%}', mean(own) <= usual)};"
            f" worst {max(own):.1%}, {judge(f'{most:.0%}', max(own) <= most)}"
        )
    print(f"A plan that races takes {median(m[1] for m in raced):.0f} ms (the median)")


def ranges(session):
    for name in session.options.filters:
        compare(session, name)
