"""libkerf-tune as a guest in other programs."""

import json
import re

import pytest
from applications import EXAMPLES, PROGRAMS, build_with_tsan, run
from harness import BUILD, ROOT
from shards import STRIDED

# MODE 1 is wrong, and 2 crashes. With "1,5" for the gain, none would compile.
SOURCE = """kernel void k(global float *y, int n, int zero) {
    int i = get_global_id(0);
    if (MODE == 2) *(volatile global float *)(size_t)zero = 1;
    if (i < n) y[i] = GAIN + (MODE == 1);
}"""
SPACE = {
    "name": "guest",
    "source": {"opencl": SOURCE},
    "size": {"n": 4096},
    "constants": {"GAIN": 1.5},
    "parameters": {"MODE": [0, 1, 2]},
    "buffers": {"y": {"type": "f32", "shape": ["n"], "role": "out"}},
    "launches": [
        {
            "kernel": "k",
            "block": [16],
            "grid": ["ceil_div(n, 16)"],
            "args": ["y", {"i32": "n"}, {"i32": 0}],
        }
    ],
    "reference": {"expected": {"y": 1.5}},
}


@pytest.fixture(scope="module")
def host(installed):
    return installed.build(PROGRAMS / "host.c", f"-I{ROOT}", "-pthread", package="kerf-tune")


def results_of(output):
    return [result for call in json.loads(output) for result in call["results"]]


def assert_judged_rightly(result):
    counts = {status: count for status, count in result["trials"].items() if count}
    assert counts == {"ok": 1, "wrong": 1, "crashed": 1}
    assert (result["config"], result["constants"]) == ({"MODE": 0}, {"GAIN": 1.5})


def test_the_example_tunes_its_own_arrays_and_the_command_serves_the_winner(installed, kerf):
    program = installed.build(EXAMPLES / "tune.c", "-std=c99", "-pedantic", package="kerf-tune")
    (result,) = json.loads(installed.run(kerf, program))["results"]
    assert result["trials"]["ok"] == 4
    assert kerf.json("query", "halve", "--exact")["config"] == result["config"]


@pytest.mark.parametrize("habit", ["comma", "ignores-signals", "forks"])
def test_a_hosts_habits_change_no_result(installed, host, kerf, habit):
    locale = {"LOCPATH": str(kerf.folder), "LC_ALL": "comma"} if habit == "comma" else {}
    if locale:
        run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", kerf.folder / "comma")
    (result,) = results_of(installed.run(kerf, host, json.dumps(SPACE), habit, **locale))
    assert_judged_rightly(result)


def test_a_callback_cancels_and_the_work_is_kept(installed, host, kerf):
    endless = json.loads(STRIDED.read_text())
    endless |= {"source": str(STRIDED.with_suffix(".cl")), "constraints": []}
    (result,) = results_of(installed.run(kerf, host, json.dumps(endless), "cancels"))
    assert result["ended_by"] == "interrupted"
    assert 0 < sum(result["trials"].values()) == len(kerf.rows())


def test_two_threads_tune_at_once(kerf):
    command = build_with_tsan(PROGRAMS / "host.c", kerf.folder)
    env = {**kerf.env, "KERF_WORKER": str(BUILD / "kerf-worker")}
    first, second = results_of(run(*command, json.dumps(SPACE), "threads", env=env))
    assert_judged_rightly(first)
    assert_judged_rightly(second)
    assert len(kerf.rows()) == 6


def test_a_failed_allocation_is_an_error_value(installed, kerf):
    program = installed.build(PROGRAMS / "starved_tune.c", f"-I{ROOT}", package="kerf-tune")
    assert int(installed.run(kerf, program, STRIDED, "16").split()[0]) >= 4


def test_it_cannot_exit_or_print(installed):
    used = set(re.findall(r" U (\w+)", run("nm", "-Du", installed.lib / "libkerf-tune.so")))
    assert not used & {"exit", "_exit", "abort", "fork", "setlocale", "stderr", "stdout", "puts"}


@pytest.mark.parametrize("script", ["exit 3", "head -c 4096 /dev/zero >&3", "yes >&3"])
def test_a_worker_that_is_not_kerfs_own_is_refused(kerf, script):
    worker = kerf.folder / "worker"
    worker.write_text(f"#!/bin/sh\n{script}\n")
    worker.chmod(0o755)
    said = kerf("tune", STRIDED, env={"KERF_WORKER": str(worker)}, status=1).stderr
    assert "did not start as kerf's worker" in said and not kerf.db.exists()


def test_a_worker_of_another_version_is_refused(kerf):
    version = kerf("--version").stdout.split()[1].encode()
    worker = kerf.folder / "worker"
    worker.write_bytes((BUILD / "kerf-worker").read_bytes().replace(version, b"9" * len(version)))
    worker.chmod(0o755)
    said = kerf("tune", STRIDED, env={"KERF_WORKER": str(worker)}, status=1).stderr
    assert "install the two together" in said
