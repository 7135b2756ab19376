"""Faults that a trial cannot see, and right kernels that must not be taken for faulty."""

import subprocess
import sys

import numpy as np
import pytest
from harness import BUILD, ROOT
from small_spaces import N, Plan, PlanError, buffer, share_environment, statuses
from tempting import COPY, TUNE, served, tempt

WRONG_ON_OTHER_INPUTS = {
    "a dropped sign": "if (i < n) y[i] = mode ? x[i] : fabs(x[i]);",
    "a maximum from 0": """if (i < n) y[i] = fmax(mode ? 0 : -INFINITY, x[i]);""",
    "a division by zero": "if (i < n) y[i] = mode || x[i] != 0 ? x[i] / x[i] : 1;",
}
WRONG_AT_OTHER_SIZES = {
    "a dropped tail": ("if (i < (mode ? n / 4 * 4 : n)) y[i] = x[i];", 1023),
    "a short index": ("if (i < n) y[i] = x[mode ? (ushort)i : i];", 100000),
    "at least one block": ("if (i < n) y[i] = mode && n < 64 ? 0 : x[i];", 5),
}
RIGHT = {
    "only for positives": "if (i < n) y[i] = mode ? log(sqrt(x[i] / 2)) : log(x[i] / 2) / 2;",
    "another order": """float sum = 0;
        for (int j = 0; j < 99; j++) sum += x[(i + (mode ? 98 - j : j)) % n];
        if (i < n) y[i] = sum;""",
}


@pytest.mark.parametrize("fault", WRONG_ON_OTHER_INPUTS)
def test_a_fault_that_needs_other_inputs_is_served_nowhere(kerf, fault):
    tempt(kerf, WRONG_ON_OTHER_INPUTS[fault])
    assert "on signed inputs" in kerf(*TUNE).stderr
    assert (served(kerf), served(kerf, "--size", 777)) == (0, 0)


@pytest.mark.parametrize("fault", WRONG_AT_OTHER_SIZES)
def test_a_fault_that_needs_another_size_is_served_only_where_it_passed(kerf, fault):
    body, size = WRONG_AT_OTHER_SIZES[fault]
    tempt(kerf, body)
    kerf(*TUNE)
    assert (served(kerf), served(kerf, "--size", size)) == (1, 0)


@pytest.mark.parametrize("kind", RIGHT)
def test_a_right_kernel_wins_with_a_range(kerf, kind):
    tempt(kerf, RIGHT[kind])
    kerf(*TUNE)
    least, most = kerf.json("query", "s.json")["verified_range"]["n"]
    inside, outside = (kerf.json("query", "s.json", "--size", n) for n in (most - 1, 4 * most))
    assert least == 1 and most > 2 * N
    assert (inside["config"], inside["verified_here"]) == ({"MODE": 1}, True)
    assert (outside["config"], outside["verified_here"]) == ({"MODE": 1}, False)


def test_a_size_without_an_answer_is_named_and_a_missing_reference_is_said_once(kerf):
    tempt(kerf, "if (i > 0 && i < n) y[i] = x[i] - x[i - 1];")
    said = kerf(*TUNE, "--size", N, "--size", 2 * N).stderr
    assert said.count("the space has no reference") == 1
    assert "sizes at which the reference fails, such as 1 (it writes no output" in said


def test_an_axis_that_was_tuned_at_one_is_varied(kerf):
    planes = {name: buffer(role, shape=["rows", "n"]) for name, role in [("y", "out"), ("x", "in")]}
    tempt(
        kerf,
        "int at = get_global_id(1) * n + i; if (i < n) y[at] = x[mode ? i : at];",
        size={"n": N, "rows": 1},
        buffers=planes,
        launch={"grid": ["ceil_div(n, 64)", "rows"]},
    )
    kerf(*TUNE)
    assert served(kerf, "--size", f"{N}x3") == 0


def test_a_missing_barrier_that_gives_the_right_answer_is_found_by_the_checker(kerf):
    body = """local float tile[64];
        int t = get_local_id(0);
        tile[t] = i < n ? x[i] : 0;
        if (!mode) barrier(CLK_LOCAL_MEM_FENCE);
        volatile float seen = tile[63 - t];
        if (i < n) y[i] = tile[t];"""
    tempt(kerf, body)
    assert "race" in kerf(*TUNE).stderr
    assert statuses(kerf, "MODE") == {0: {"ok"}, 1: {"wrong"}}


def test_a_race_between_blocks_is_found_however_much_each_block_covers(kerf):
    body = """local int last;
        if (get_local_id(0) == 0) last = min(n, 2048 * ((int)get_group_id(0) + 1));
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 2048 * get_group_id(0) + get_local_id(0); j < last; j += 64) y[j] = x[j];
        if (mode && get_local_id(0) == 0) *unread += 1 + i;"""
    tempt(
        kerf,
        body,
        more=(", global int *unread", "unread"),
        buffers={"unread": buffer("scratch", "i32", [1])},
        launch={"grid": ["ceil_div(n, 2048)"]},
        size={"n": 8192},
    )
    assert "race" in kerf(*TUNE).stderr
    assert statuses(kerf, "MODE") == {0: {"ok"}, 1: {"wrong"}}


def test_kernels_that_only_when_tells_apart_get_their_own_verdicts(kerf):
    other = "kernel void other(global float *y, global float *x, int n, int mode) { *y = 0; }"
    step = {
        "block": [64],
        "grid": ["ceil_div(n, 64)"],
        "args": ["y", "x", {"i32": "n"}, {"i32": 1}],
    }
    steps = [
        {**step, "kernel": "k", "when": "not MODE"},
        {**step, "kernel": "other", "when": "MODE"},
    ]
    tempt(kerf, COPY, head=other, launches=steps)
    kerf(*TUNE)
    assert statuses(kerf, "MODE") == {0: {"ok"}, 1: {"wrong"}}


def test_output_that_the_reference_leaves_unwritten_is_pointed_out(kerf):
    tempt(kerf, "if (i < n / 100) y[i] = x[i];")
    assert "of y unwritten" in kerf(*TUNE).stderr


def test_a_failure_under_other_scalars_outweighs_a_pass(kerf):
    body = "if (i < n) y[i] = mode ? x[i] : gain * x[i];"
    tempt(kerf, body, more=[", float gain", {"f32": "gain"}], scalars={"gain": 1.0})
    kerf(*TUNE)
    assert served(kerf) == 1
    kerf(*TUNE, "--set", "gain=2")
    kerf(*TUNE)
    assert served(kerf) == 0


def test_with_everything_vetoed_a_lookup_says_so_and_a_plan_is_refused(kerf, monkeypatch):
    tempt(kerf, "if (i < n) y[i] = 2;", reference={"expected": {"y": 1}})
    kerf(*TUNE, status=1)
    answer = kerf.json("query", "s.json")
    assert (answer["match"], answer["failed"]) == ("default", True)
    share_environment(kerf, monkeypatch)
    with pytest.raises(PlanError, match="not 1"):
        Plan("s.json").run(np.ones(N, np.float32))


def test_a_seeded_slice_of_the_planted_faults_is_never_served(kerf):
    command = [sys.executable, ROOT / "tests/bench/mutants", "--build", BUILD, "--device", "opencl"]
    command += ["--jobs", "1", "--slice", "6"]
    done = subprocess.run(command, env=kerf.env, capture_output=True, text=True)
    assert done.returncode == 0 and "6 of 6 faults" in done.stdout, done.stdout + done.stderr
