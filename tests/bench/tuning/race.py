"""kerf against Kernel Tuner, on the same source, options, launch and configurations."""

from statistics import mean

from narrowed import Space
from retime import retime
from session import judge, print_table, trial_count

# Kernel Tuner times one launch.
CONTESTS = {
    "gaussian": ({"width": 3840, "height": 2160}, ["fused"]),
    "conv2d": (
        {"width": 52, "height": 52, "channels": 128, "filters": 128},
        ["not two_launches"],
    ),
}
NOISE = 0.01
LEAST_GAIN = 12


class Contest:
    """Runs kerf's side when made, each run with cold caches and an empty database."""

    def __init__(self, session, name):
        self.session, self.name, options = session, name, session.options
        self.space = Space(session, name, f"{name}-one-launch", *CONTESTS[name])
        folder = session.new_folder(f"{name}-kerf-same")
        drawn = ["--strategy", "random", "--trials", options.same_trials]
        self.same = session.tune(folder, self.space.path, *drawn, seconds=600)
        table = session.ask("export", "--db", folder / "kerf.db", "--all", "--format", "json")
        self.configs = [row["config"] for row in table["rows"]]
        self.searches = {
            seconds: [self.search(seconds, seed) for seed in range(options.seeds)]
            for seconds in options.kerf_seconds
        }

    def search(self, seconds, seed):
        folder = self.session.new_folder(f"{self.name}-kerf-{seconds:g}s-{seed}")
        return self.session.tune(folder, self.space.path, "--seed", seed, seconds=seconds)

    def peer_jobs(self, make_job):
        """The same configurations first, then a search for each seed."""
        options = self.session.options
        tasks = [{"configs": self.configs}]
        tasks += [{"seconds": options.peer_seconds, "seed": seed} for seed in range(options.seeds)]
        folders = [self.session.new_folder(f"{self.name}-peer-{i}") for i in range(len(tasks))]
        return [
            make_job(self.space, folder, options.peer_backend, **task)
            for folder, task in zip(folders, tasks, strict=True)
        ]

    def take_outcomes(self, outcomes):
        self.peer_same, *self.peer_searches = outcomes
        counts = {self.same.result["configurations"], self.peer_same.configurations}
        if len(counts) > 1:
            raise RuntimeError(f"{self.name}: the tuners count different spaces, {counts}")

    def heat(self):
        winners = [outcome.winner for outcome in self.peer_searches]
        winners += [run.result["config"] for runs in self.searches.values() for run in runs]
        return self.space, self.same.result["size"], winners

    def rate_row(self):
        result, peer = self.same.result, self.peer_same
        rate, peer_rate = trial_count(result) / self.same.wall_s, peer.trials / peer.seconds
        return [
            self.name,
            peer.configurations,
            f"{trial_count(result)} ({result['trials']['ok']} ok, {result['compiled']} compiles)",
            f"{self.same.wall_s:.1f}",
            f"{rate:.1f}",
            f"{peer.seconds:.1f}",
            f"{peer_rate:.2f}",
            f"{rate / peer_rate:.1f}x",
            judge(f">= {LEAST_GAIN}x", rate >= LEAST_GAIN * peer_rate),
        ]

    def winner_rows(self, times):
        seeds = len(self.peer_searches)
        limit = self.session.options.peer_seconds
        entries = {f"Kernel Tuner {limit:g} s": [(o.seconds, o.trials) for o in self.peer_searches]}
        for seconds, runs in self.searches.items():
            entries[f"kerf {seconds:g} s"] = [(r.wall_s, trial_count(r.result)) for r in runs]
        for index, (tuner, costs) in enumerate(entries.items()):
            own = {state: ms[index * seeds : (index + 1) * seeds] for state, ms in times.items()}
            ratio = {state: mean(own[state]) / mean(times[state][:seeds]) for state in times}
            yield [
                self.name,
                tuner,
                " ".join(f"{seconds:.1f}" for seconds, _ in costs),
                " ".join(str(trials) for _, trials in costs),
                " ".join(f"{1e3 * ms:.1f}" for ms in own["cold"]),
                f"{ratio['cold']:.3f}",
                " ".join(f"{1e3 * ms:.1f}" for ms in own["warm"]),
                f"{ratio['warm']:.3f}",
                judge(f"<= {1 + NOISE}", ratio["cold"] <= 1 + NOISE) if index else "",
            ]


def race(session):
    import peer

    options = session.options
    contests = [Contest(session, name) for name in CONTESTS]
    jobs = [job for contest in contests for job in contest.peer_jobs(peer.Job)]
    outcomes = peer.run_jobs(jobs, options.side_by_side)
    for index, contest in enumerate(contests):
        contest.take_outcomes(outcomes[index * (options.seeds + 1) :][: options.seeds + 1])
    print(f"\nKernel Tuner {peer.VERSION}, {options.peer_backend} back end. All caches start cold.")
    print("kerf verifies every trial, and its time is its whole process's. Kernel Tuner verifies")
    print("none, and its time starts at its first trial. kerf never runs while it does.")
    print(f"Its trials that failed: {sum(outcome.failures for outcome in outcomes)}.")
    if options.side_by_side:
        print("Its jobs ran side by side on cores of their own, and took turns to time; the waits")
        print(f"(at most {max(o.waited_s for o in outcomes):.2f} s a job) were given back.")
    print_table(
        "Trials a second on the same configurations",
        ["kernel", "space", "trials", "kerf s", "a second", "peer s", "a second", "gain", "target"],
        *(contest.rate_row() for contest in contests),
    )
    times = retime(session, [contest.heat() for contest in contests])
    print_table(
        "Each seed's winner, timed again together. kerf tunes for a cold L2, the genetic algorithm"
        " for a warm one.\nRatios are of the means, to the peer's",
        ["kernel", "tuner", "took s", "trials", "cold us", "ratio", "warm us", "ratio", "target"],
        *(row for c, own in zip(contests, times, strict=True) for row in c.winner_rows(own)),
    )
