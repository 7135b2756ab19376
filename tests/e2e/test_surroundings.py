"""Shortages and interruptions are named, and leave no verdict."""

import os
import resource
import signal
import time

import pytest
from harness import wait_until
from processes import cpu_seconds, workers_of
from small_spaces import statuses
from tempting import COPY, TUNE, served, tempt

BOTH_RIGHT = {0: {"ok"}, 1: {"ok"}}


@pytest.mark.parametrize(
    ("resource_name", "limit", "remedy"),
    [
        (resource.RLIMIT_FSIZE, 200_000, "ulimit -f"),
        (resource.RLIMIT_NOFILE, 9, "ulimit -n"),
        (resource.RLIMIT_AS, 150 << 20, "ulimit -v"),  # the driver does not load
        (resource.RLIMIT_AS, 300 << 20, "ulimit -v"),
        (resource.RLIMIT_AS, 460 << 20, "ulimit -v"),  # the compiler aborts, past any handler
        (resource.RLIMIT_DATA, 170 << 20, "-d)"),
    ],
)
def test_a_limit_is_named_and_the_next_run_tries_again(kerf, resource_name, limit, remedy):
    tempt(kerf, COPY)
    cold = {name: str(kerf.folder / name) for name in ("KERF_CACHE", "POCL_CACHE_DIR")}

    def restrict():
        resource.setrlimit(resource_name, (limit, limit))

    assert remedy in kerf(*TUNE, env=cold, preexec_fn=restrict, status=1).stderr
    assert not kerf.db.exists() or kerf.rows() == []
    kerf(*TUNE)
    assert statuses(kerf, "MODE") == BOTH_RIGHT


def test_a_crash_far_below_a_limit_is_the_kernels_own(kerf):
    tempt(kerf, "if (i < n) y[i + (mode ? 1L << 40 : 0)] = x[i];")
    limit = 64 << 30
    kerf(*TUNE, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    assert statuses(kerf, "MODE") == {0: {"ok"}, 1: {"crashed"}}


def test_a_suspend_is_no_time_out(kerf):
    tempt(
        kerf, "if (mode && !i) for (volatile int j = 0; j < 100000 * min(n, 1024); j++) {}" + COPY
    )
    kerf(*TUNE, "--size", 8, "--trials", 1, "--db", "warm-up.db")
    with kerf.start(*TUNE, "--run-timeout", "3s") as run:
        wait_until(lambda: any(cpu_seconds(pid) > 0.3 for pid in workers_of(run)))
        everyone = [*workers_of(run), run.pid]
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for pid in everyone:
                os.kill(pid, number)
            time.sleep(4 if number == signal.SIGSTOP else 0)
        run.communicate()
    assert statuses(kerf, "MODE") == BOTH_RIGHT


def test_a_closed_pipe_does_not_end_a_tune(kerf):
    tempt(kerf, COPY)
    reader, writer = os.pipe()
    os.close(reader)
    with kerf.start(*TUNE, stdout=writer, stderr=writer):
        os.close(writer)
    assert served(kerf, "--exact") == 1
