"""Runs configurations once each, through plans, under compute-sanitizer or Oclgrind."""

import subprocess

from applications import PROGRAMS, run, with_libraries
from harness import BUILD, ROOT
from known_answers import variant
from numeric import load_space

SANITIZERS = ["memcheck", "racecheck"]

# What stands in, on OpenCL, for the values that only CUDA has.
PORTABLE = {
    ("STAGES", 3): 2,
    ("STAGES", 4): 2,
    ("CLUSTER", 1): 0,
    ("REDUCE", "SHUFFLE"): "UNROLLED_TREE",
    ("FINISH", "LAST_BLOCK"): "ATOMIC",
}

FAULTY = """#include "portable.h"
#ifdef __CUDACC__
#define __local __shared__
#endif
__kernel void square(__global float *y, __global const float *x, int n, int zero) {
    volatile __local int last[1];
    int i = get_global_id(0);
    last[0] = i;
    y[i] = x[i + STRAY] + last[0];
}
"""


def build_run_once(kerf):
    program = kerf.folder / "run_once"
    run("gcc", f"-I{ROOT}", PROGRAMS / "run_once.c", f"-L{BUILD}", "-lkerf", "-o", program)
    return program


def run_plans(kerf, *lines):
    """Through OpenCL, with no checker. Each line is as run_once.c takes it."""
    options = {"env": with_libraries(kerf.env, BUILD), "text": True, "capture_output": True}
    done = subprocess.run([build_run_once(kerf), "opencl"], input="\n".join(lines), **options)
    assert done.stdout == "ran\n" * len(lines), done.stderr


def run_under(kerf, checker, space, runs):
    """Each run is a dictionary of settings. Returns the process, and the checker's log."""
    program, log = build_run_once(kerf), kerf.folder / "checker.log"
    if checker == "oclgrind":
        tool = ["oclgrind", "--data-races", "--local-mem-size", "262144", "--log", log]
        command = [*tool, program, "Oclgrind"]
    else:
        tool = ["compute-sanitizer", "--tool", checker, "--log-file", log]
        command = ["timeout", "-k", "1", "120", *tool, program, "cuda"]  # a GPU may be shared
    lines = [
        " ".join([str(space), "end-to-end" if "BANDS" in settings else "kernel"])
        + "".join(f" {name}={value}" for name, value in settings.items())
        for settings in runs
    ]
    options = {"env": with_libraries(kerf.env, BUILD), "text": True}
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, **options)
    return done, log.read_text()


def assert_finds_nothing(kerf, checker, name, sizes, configs, constants=None):
    """Each configuration is given as changes to the built-in's default."""
    if checker == "oclgrind":
        configs = [{key: PORTABLE.get((key, v), v) for key, v in c.items()} for c in configs]
    axes = load_space(name)["size"]
    problems = [dict(zip(axes, size.split("x"), strict=True)) | (constants or {}) for size in sizes]
    runs = [problem | config for config in configs for problem in problems]
    done, log = run_under(kerf, checker, name, runs)
    assert done.returncode == 0, done.stderr + log
    assert done.stdout == "ran\n" * len(runs)
    clean = {"memcheck": "SUMMARY: 0 errors", "racecheck": "(0 errors, 0 warnings)"}
    assert clean[checker] in log if checker in clean else log == "", log


def complaints_of_a_faulty_kernel(kerf, checker):
    """It races on shared memory, and except under racecheck reads one element past its input."""
    space = variant(kerf.folder, "ragged", FAULTY, constants={"STRAY": int(checker != "racecheck")})
    return run_under(kerf, checker, space, [{"n": 64, "BLOCK": 64}])[1]
