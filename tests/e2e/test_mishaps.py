"""What tune does about signals, dead workers, a dead device, drift and a damaged cache."""

import os
import platform
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import CASES
from known_answers import LONG, statuses, variant
from processes import read_if_there, workers_of

HUGE = CASES / "huge.json"


def read_until(run, words):
    for line in run.stderr:
        if words in line:
            return line
    raise AssertionError(f"kerf ended without saying {words!r}")


def hanging_space(kerf):
    return variant(kerf.folder, "traps", parameters={"MODE": [1, 4], "BLOCK": [64]})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_work_and_the_next_run_goes_on(kerf, number):
    with kerf.start("tune", HUGE, "--strategy", "random", *LONG) as run:
        reported = int(read_until(run, " trials, best").split(": ")[-1].split()[0])
        run.send_signal(number)
        assert "interrupted" in run.communicate()[1]
    stored = len(kerf.rows())
    assert run.returncode == 130 and stored >= reported
    result = kerf.tune(HUGE, "--strategy", "random", "--trials", 5, *LONG)
    assert (result["reused"], len(kerf.rows())) == (stored, stored + 5)


def test_a_hung_worker_dies_with_the_controller(kerf):
    with kerf.start("tune", hanging_space(kerf), "--run-timeout", "5m", *LONG) as run:
        read_until(run, "1 trial,")
        workers = workers_of(run)
        run.kill()

    def is_alive(pid):
        status = read_if_there(Path(f"/proc/{pid}/status"))
        return status and "\nState:\tZ" not in status

    deadline = time.monotonic() + 60
    while any(map(is_alive, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert workers and not any(map(is_alive, workers))


def test_a_worker_killed_from_outside_blames_no_configuration(kerf):
    with kerf.start("tune", HUGE, "--strategy", "random", "--trials", 1500, *LONG) as run:
        read_until(run, " trials, best")
        for pid in workers_of(run):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        run.communicate()
    assert run.returncode == 0
    assert {row["status"] for row in kerf.rows()} == {"ok"}


def test_a_dead_device_stops_the_run_and_blames_no_configuration(kerf):
    vendors = shutil.copytree("/etc/OpenCL/vendors", kerf.folder / "vendors")
    env = {"OCL_ICD_VENDORS": str(vendors), "OCL_ICD_FILENAMES": ""}
    with kerf.start("tune", hanging_space(kerf), "--run-timeout", "3s", *LONG, env=env) as run:
        read_until(run, "1 trial,")
        shutil.rmtree(vendors)
        assert "no longer runs what worked before" in run.communicate()[1]
    assert run.returncode == 1 and statuses(kerf, "MODE") == {1: "ok"}


def test_the_budget_ends_a_hang_without_a_verdict(kerf):
    kerf.tune(hanging_space(kerf), "--trials", 1, *LONG)
    result = kerf.tune(hanging_space(kerf), "--run-timeout", "20m", "--budget", "3s")
    assert result["ended_by"] == "budget" and statuses(kerf, "MODE") == {1: "ok"}


def test_a_longer_time_out_tries_a_timed_out_configuration_again(kerf):
    def timeouts(limit):
        return kerf.tune(hanging_space(kerf), "--run-timeout", limit, *LONG)["trials"]["timeout"]

    assert [timeouts(limit) for limit in ("0.5s", "0.5s", "0.6s")] == [1, 0, 1]


# Slow once a file named "s" exists: system call 21 is access().
MOODY = """__kernel void square(__global float *y, __global const float *x, int n, int zero) {
    long missing = 21, name = 's';
    __asm__ volatile("syscall" : "+a"(missing) : "D"(&name), "S"(0L) : "rcx", "r11", "memory");
    float v = x[0];
    for (int k = 0; k < (missing ? 20000 : 2000000); k++) v += zero * v;
    y[0] = v;
}
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernel makes an x86 system call")
def test_drift_is_noticed(kerf):
    launch = {"kernel": "square", "block": [1], "grid": [1]}
    launch["args"] = ["y", "x", {"i32": "P"}, {"i32": 0}]
    changes = {"size": {"n": 1}, "parameters": {"P": "range(60000)"}, "launches": [launch]}
    space = variant(kerf.folder, "ragged", MOODY, **changes)
    with kerf.start("tune", space, "--strategy", "random", "--budget", "2m") as run:
        read_until(run, " trials, best")
        read_until(run, " trials, best")  # by now it has its yardstick
        (kerf.folder / "s").touch()
        assert "measuring recent trials again" in read_until(run, "drifted")
        run.terminate()


def test_the_cache_is_private_survives_damage_and_keeps_to_its_limit(kerf):
    space = variant(kerf.folder, "ragged", parameters={"WHOLE_TILES": [0], "BLOCK": [64]})
    folder = kerf.folder / "cache" / "kernels"
    kerf.env["KERF_CACHE"] = str(folder.parent)

    def compiled(size, **options):
        return kerf.tune(space, "--size", size, *LONG, **options)["compiled"]

    assert [compiled(1000), compiled(1001)] == [1, 0]
    assert folder.stat().st_mode & 0o077 == 0
    for entry in folder.iterdir():
        entry.write_bytes(entry.read_bytes()[:-9] + b"damaged!!")
    assert compiled(1002, env={"KERF_CACHE_MB": "0.001"}) == 1
    assert list(folder.iterdir()) == []
    folder.chmod(0o777)
    assert "not private" in kerf("tune", space, "--size", 1003, *LONG).stderr
    assert list(folder.iterdir()) == []
