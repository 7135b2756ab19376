"""Tunes under compute-sanitizer and Oclgrind, whose complaints come from kerf's workers."""

import copy
import shlex

from known_answers import variant
from numeric import assert_all_right

SANITIZERS = ["memcheck", "racecheck"]

# Right whatever the order of its threads, so that only a checker can tell.
HARMLESS_FAULTS = """#include "portable.h"
#ifdef __CUDACC__
#define __local __shared__
#endif
__kernel void square(__global float *y, __global const float *x, int n, int zero) {
    volatile __local int last[1];
    int i = get_global_id(0);
    last[0] = i;
    int seen = last[0] + (i == n - 1 ? (int)x[n + STRAY] : 0);
    if (i < n) y[i] = x[i] * x[i] + zero * seen;
}
"""


def under(kerf, checker):
    """A kerf that runs under "oclgrind" or one of SANITIZERS, and the file of its complaints."""
    log, wrapper = kerf.folder / "complaints.log", kerf.folder / "checked-kerf"
    log.write_text("")
    tool = (
        "oclgrind --data-races --local-mem-size 262144"
        if checker == "oclgrind"
        else f"compute-sanitizer --tool {checker} --target-processes all --log-file {log}"
    )
    wrapper.write_text(f'#!/bin/sh\nexec {tool} {shlex.quote(str(kerf.binary))} "$@"\n')
    wrapper.chmod(0o755)
    checked = copy.copy(kerf)
    checked.binary = wrapper
    checked.env = kerf.env | ({"KERF_WORKER_LOG": str(log)} if checker == "oclgrind" else {})
    return checked, log


def device_for(checker):
    """Oclgrind interprets. On a GPU the usual time-out ends a hang, and frees it for others."""
    if checker == "oclgrind":
        return ["--device", "opencl", "--run-timeout", "10m"]
    return ["--device", "cuda"]


def assert_finds_nothing(kerf, checker, space, sizes, trials, *args):
    checked, log = under(kerf, checker)
    assert_all_right(checked, space, sizes, trials, *device_for(checker), *args)
    if checker == "oclgrind":
        assert log.read_text() == ""
    else:
        assert " 0 errors" in log.read_text() or "(0 errors, 0 warnings)" in log.read_text()


def complaints_of_a_faulty_kernel(kerf, checker):
    """It races on shared memory; for memcheck it also reads far outside a buffer."""
    stray = {"STRAY": 1 << 28 if checker == "memcheck" else -1}
    space = variant(
        kerf.folder, "ragged", HARMLESS_FAULTS, constants=stray, parameters={"BLOCK": [64]}
    )
    checked, log = under(kerf, checker)
    checked("tune", space, "--size", 64, *device_for(checker), status=None)
    return log.read_text()
