"""Memory over a long run, and the start of a search in a huge space."""

from pathlib import Path

from session import ROOT, judge, memory_mb, print_table, trial_count

COLUMNS = ["controller MB", "run worker MB", "device MB"]
# The controller keeps each trial's result, which should come to far less than this.
MOST_GROWTH_MB = 20


def find_run_worker(pid):
    """The controller's child with the most memory: the only one that holds a context."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for each in lists for child in each.read_text().split()]
    return max(children, key=lambda child: memory_mb(child, "VmRSS"), default=0)


def count_libraries(pid):
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return len({line.split()[-1] for line in lines if ".so" in line})


def long_run(session):
    import pynvml

    samples = []

    def sample(pid, trials):
        used = pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByIndex(0)).used
        host = [memory_mb(each, "VmRSS") for each in (pid, find_run_worker(pid))]
        if all(host):
            samples.append((trials, count_libraries(pid), *host, used / 1e6))

    wanted = session.options.long_trials
    pynvml.nvmlInit()
    try:
        run = session.tune(
            session.new_folder("long-run"),
            *(Path(__file__).with_name("strided.json"), "--trials", wanted),
            seconds=600,
            on_progress=sample,
        )
    finally:
        pynvml.nvmlShutdown()
    growth = [max(column) - column[0] for column in list(zip(*samples, strict=True))[2:]]
    verdicts = [judge(f"{mb:.1f} < {MOST_GROWTH_MB}", mb < MOST_GROWTH_MB) for mb in growth]
    shown = sorted({samples[(len(samples) - 1) * step // 11] for step in range(12)})
    print_table(
        f"Memory over {trial_count(run.result)} trials ({run.result['trials']['ok']} right)"
        f" in {run.wall_s:.1f} s",
        ["trials", "controller's libraries", *COLUMNS],
        *([*each[:2], *(f"{mb:.1f}" for mb in each[2:])] for each in shown),
        [f"growth from {samples[0][0]}", "", *verdicts],
    )


def huge_space(session):
    run = session.tune(session.new_folder("huge"), ROOT / "tests/cases/huge.json", seconds=3)
    print_table(
        f"huge.json, about {run.result['configurations']:.1e} configurations, with cold caches",
        ["figure", "measured", "target"],
        ["first trial stored", f"{run.first_trial_s:.2f} s", judge("2 s", run.first_trial_s < 2)],
        ["controller's peak", f"{run.peak_mb:.0f} MB", judge("< 100 MB", run.peak_mb < 100)],
    )


def memory(session):
    huge_space(session)
    long_run(session)
