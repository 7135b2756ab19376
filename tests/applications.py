"""Builds and runs programs that use libkerf, as an application's developer would."""

import math
import os
import subprocess

from harness import ROOT

EXAMPLES = ROOT / "docs" / "examples"
PROGRAMS = ROOT / "tests" / "library"

# What the examples print: a point of light after a blur of radius 4 and sigma 1.5.
CENTRE = f"centre {sum(math.exp(-0.5 * (d / 1.5) ** 2) for d in range(-4, 5)) ** -2:.5f}"


def run(*command, **options):
    """Its standard output. It must succeed, and print nothing to standard error."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert (done.returncode, done.stderr) == (0, ""), f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def make(*words, folder=ROOT):
    own = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    run("make", "-s", f"-j{len(os.sched_getaffinity(0))}", *words, cwd=folder, env=own)


def with_libraries(env, folder):
    folders = [str(folder), *filter(None, [env.get("LD_LIBRARY_PATH")])]
    return {**env, "LD_LIBRARY_PATH": ":".join(folders)}
