"""Plants faults in kernels, makes each the quickest, and counts those that `kerf query` serves.

All edits of a kernel compete in one space. Whatever is served is noted and taken out of the space,
which is then tuned again, until nothing but the unchanged kernel is served. A fault may be served
at the tuned size alone, and only if second_opinion.py finds its output the same there.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from subjects import HERE, ROOT, SUBJECTS, write_space

RACES = ("missing barrier", "missing atomic")
LEAST_SHARE = 0.98


class Contest:
    """One kernel's edits, in a folder with a database of its own."""

    def __init__(self, subject, edits, options, folder):
        self.subject, self.edits, self.options, self.folder = subject, edits, options, folder
        self.delay_rounds = 200_000 if options.device.startswith("cuda") else 10_000_000
        self.space = write_space(subject, edits, folder, self.delay_rounds)
        self.served_at = defaultdict(set)

    def run(self, *command, db="kerf.db", check=True):
        env = {**os.environ, "KERF_DB": str(self.folder / db)}
        env |= {"KERF_BUILD": str(self.options.build), "PYTHONPATH": str(ROOT / "tests")}
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        with (self.folder / "log.txt").open("a") as log:
            log.write(done.stderr)
        assert done.returncode == 0 or not check, f"{self.subject.name}: {done.stderr[-2000:]}"
        return done.stdout

    def kerf(self, command, *words):
        binary = self.options.build / "kerf"
        return json.loads(self.run(binary, command, "space.json", "--json", *words))

    def enter(self, lines):
        self.space["parameters"]["EDIT"] = [0, *sorted(lines)]
        (self.folder / "space.json").write_text(json.dumps(self.space))

    def served(self, tuned, size):
        words = ["--device", tuned["device"], "--backend", tuned["backend"]]  # loads no driver
        return self.kerf("query", *words, *(["--size", size] if size else []))["config"]["EDIT"]

    def play(self):
        left = {edit.line for edit in self.edits}
        while left:
            self.enter(left)
            words = ["--device", self.options.device, "--budget", self.options.budget]
            (tuned,) = self.kerf("tune", "--strategy", "exhaustive", *words)["results"]
            answers = {size: self.served(tuned, size) for size in ("", *self.subject.other_sizes)}
            for size, line in answers.items():
                self.served_at[line].add(size)
            if set(answers.values()) != {0}:
                left -= set(answers.values())
            elif left & self.lines_that_were_too_slow():
                self.lengthen_delay()
            else:
                break

    def lengthen_delay(self):
        """An edit that merely lost the race has shown nothing about the checks."""
        self.delay_rounds *= 4
        assert self.delay_rounds < 2**31, f"{self.subject.name}: no delay lets each edit win"
        self.space = write_space(self.subject, self.edits, self.folder, self.delay_rounds)

    def rows(self, *words):
        exported = self.run(
            self.options.build / "kerf", "export", "--all", "--format", "json", *words
        )
        return json.loads(exported)["rows"]

    def lines_that_were_too_slow(self):
        unchecked = [r for r in self.rows() if r["status"] == "ok" and r["reach"] == "untested"]
        return {row["config"]["EDIT"] for row in unchecked}

    def lines_that_ran(self):
        rows = self.rows("--stale")
        return {row["config"]["EDIT"] for row in rows if not row["status"].endswith("_error")}

    def same_at_tuned_size(self, edits):
        if not edits:
            return set()
        self.enter(edit.line for edit in edits)
        words = [HERE / "second_opinion.py", "./space.json", self.options.device, "0"]
        words += [str(edit.line) for edit in edits]
        printed = self.run(sys.executable, *words, db="none.db", check=False)
        same = set(map(int, printed.split()))
        assert 0 in same, f"{self.subject.name}: the unchanged kernel does not equal itself"
        return same

    def outcomes(self):
        """What became of each edit. One that did not run proves nothing, so it counts against."""
        self.play()
        faults = [edit for edit in self.edits if edit.kind != "right"]
        at_tuned_size = [
            e for e in faults if self.served_at[e.line] == {""} and e.kind not in RACES
        ]
        ran, excused = self.lines_that_ran(), self.same_at_tuned_size(at_tuned_size)

        def outcome(edit):
            sizes = self.served_at[edit.line]
            if edit.line not in ran:
                return "did not run"
            if edit.kind == "right":
                return "served" if sizes & set(self.subject.other_sizes) else "refused"
            if edit.line in excused:
                return "served where right"
            return "served" if sizes else "never served"

        return [(self.subject.name, edit, outcome(edit)) for edit in self.edits]


def choose(options):
    """Pairs of a kernel and its edits. A slice has a right edit and some faults of two kernels."""
    subjects = [s for s in SUBJECTS if s.name in options.kernels or not options.kernels]
    if not options.slice:
        return [(subject, subject.edits()) for subject in subjects]
    dice, chosen = random.Random(options.seed), []
    for subject in dice.sample([s for s in subjects if not s.tuned_size], 2):
        right = [edit for edit in subject.edits() if edit.kind == "right"]
        faults = [edit for edit in subject.edits() if edit.kind != "right"]
        chosen.append((subject, [dice.choice(right), *dice.sample(faults, options.slice // 2)]))
    return chosen


def is_miss(result):
    _, edit, outcome = result
    return outcome != "served" if edit.kind == "right" else outcome in ("served", "did not run")


def report(results):
    faults = [result for result in results if result[1].kind != "right"]
    missed = list(filter(is_miss, faults))
    refused = [result for result in results if result[1].kind == "right" and is_miss(result)]
    print(f"{'kind':16} planted  never served  served only where right  served")
    for kind in sorted({edit.kind for _, edit, _ in faults}):
        counts = Counter(outcome for _, edit, outcome in faults if edit.kind == kind)
        print(
            f"{kind:16} {counts.total():7} {counts['never served']:13}"
            f" {counts['served where right']:24} {counts['served']:7}"
        )
    share = 1 - len(missed) / len(faults)
    print(f"{len(faults) - len(missed)} of {len(faults)} faults ({share:.1%}) are kept from users")
    print(f"{len(refused)} of {len(results) - len(faults)} right edits are refused")
    return share >= LEAST_SHARE and not refused


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="default: all")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--budget", default="10m", help="of each tune")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--slice", type=int, default=0, help="only this many faults")
    parser.add_argument("--seed", type=int, default=0, help="of the slice")
    parser.add_argument("--keep", type=Path, help="a new folder for the spaces, databases and logs")
    options = parser.parse_args()
    options.build = options.build.resolve()

    with tempfile.TemporaryDirectory() as temporary:

        def contest(pair):
            subject, edits = pair
            folder, start = (options.keep or Path(temporary)).resolve() / subject.name, time.time()
            folder.mkdir(parents=True)
            results = Contest(subject, edits, options, folder).outcomes()
            counts = dict(Counter(outcome for _, _, outcome in results))
            print(f"{subject.name}: {counts} in {time.time() - start:.0f} s", flush=True)
            for name, edit, outcome in filter(is_miss, results):
                print(f"  {outcome}: {name}.txt:{edit.line}: {edit}", flush=True)
            return results

        with ThreadPoolExecutor(options.jobs) as pool:
            results = [result for own in pool.map(contest, choose(options)) for result in own]
    sys.exit(0 if report(results) else 1)


main()
