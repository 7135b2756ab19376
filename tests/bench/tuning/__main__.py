"""Benchmarks tuning itself on the first CUDA device. Exits with 1 if a part could not be measured.

race     trials a second, and time to a good winner, against Kernel Tuner
compile  trials a second on kernels that are slow to compile, against another build of kerf
sooner   winners after a short search, against another build's after a longer one
plain    the same for plain kerf tune
second   a second size from the first one's results, against an exhaustive search
range    what a range's rule and KERF_MEASURE give at untuned sizes, against tuning at those
memory   host and device memory over a long run, and the start in a huge space"""

import argparse
import sys
import tempfile
import time
import traceback
from importlib.util import find_spec
from pathlib import Path

from compiling import compiling
from memory import memory
from race import race
from ranges import ranges
from session import Session
from sizes import second
from sooner import plain, sooner

# With the Python packages that each needs.
PARTS = {
    "race": (race, ["torch", "kernel_tuner"]),
    "compile": (compiling, []),
    "sooner": (sooner, ["torch"]),
    "plain": (plain, ["torch"]),
    "second": (second, ["torch"]),
    "range": (ranges, ["torch"]),
    "memory": (memory, ["pynvml"]),
}


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def add(name, default, meaning, **more):
        more.setdefault("type", type(default))
        parser.add_argument(name, default=default, help=f"{meaning} (%(default)s)", **more)

    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--keep", type=Path, help="a new folder for the databases, logs and caches")
    parser.add_argument(
        "--side-by-side",
        action="store_true",
        help="run Kernel Tuner's jobs at once, each on cores of its own",
    )
    add("--build", Path("build"), "the folder of kerf and libkerf.so", type=Path)
    add(
        "--baseline", None, "compile, sooner, plain: the folder of another build of kerf", type=Path
    )
    add("--kernels", None, "compile: which, of those in its table", type=str, nargs="+")
    add("--compile-trials", 200, "compile: configurations of each row sum")
    add("--seeds", 3, "race, compile, sooner, second: runs of each search")
    add("--same-trials", 100, "race, compile: configurations that both tuners measure")
    add("--kerf-seconds", [12.0, 4.0], "race: kerf's budgets", type=float, nargs="+")
    add("--peer-seconds", 120.0, "race: Kernel Tuner's time limit")
    add("--peer-backend", "NVCUDA", "race: Kernel Tuner's back end", choices=["NVCUDA", "CUPY"])
    add("--spaces", [], "sooner: further space files", type=Path, nargs="+")
    add("--sooner-seconds", [12.0, 6.0], "sooner: the baseline's, then ours", type=float, nargs=2)
    add("--plain-seconds", [300.0, 150.0], "plain: the same", type=float, nargs=2)
    add("--first-seconds", 12.0, "second: the first size's budget")
    add("--second-seconds", 1.5, "second: the second size's budget")
    add("--filters", ["gaussian", "bilateral"], "range: which", type=str, nargs="+")
    add("--range-seconds", 30.0, "range: the budget for the range")
    add("--range-sizes", 20, "range: how many sizes to draw")
    add("--other-seconds", 120.0, "range: the budget for tuning at all of those")
    add("--long-trials", 16000, "memory: the length of the run")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part {unknown.pop()}; choose from {', '.join(PARTS)}")
    if not (options.build / "kerf").exists():
        parser.error(f"no kerf in {options.build}; run make first")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists, so its caches may not be cold; name a new folder")
    return options


def run_part(name, session):
    part, packages = PARTS[name]
    if missing := [package for package in packages if not find_spec(package)]:
        print(f"\n{name}: SKIPPED, since Python lacks {' and '.join(missing)}")
        return True
    if part in (sooner, plain) and not session.options.baseline:
        print(f"\n{name}: SKIPPED, since it needs --baseline")
        return True
    start = time.monotonic()
    try:
        part(session)
    except Exception:
        traceback.print_exc()
        print(f"{name}: FAILED")
        return False
    print(f"({name} took {time.monotonic() - start:.0f} s)")
    return True


def main():
    options = parse_options()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        session = Session(options, options.keep or Path(scratch))
        if not session.device:
            print("bench-tuning: SKIPPED, since kerf finds no CUDA device")
            return 0
        print(f"{session.device['name']}, {session.device['compiler']}")
        completed = [run_part(name, session) for name in options.parts or PARTS]
        session.print_limits()
    return int(not all(completed))


if __name__ == "__main__":
    sys.exit(main())
