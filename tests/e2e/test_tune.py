"""The tuning run, on PoCL."""

import os
import pty
import subprocess

import known_answers
import pytest
from harness import BUILD, CASES, Kerf
from known_answers import LONG, statuses, variant
from small_spaces import write_space

RAGGED = CASES / "ragged.json"
# BLOCK shapes the launch alone, and UNUSED does nothing. OFF is added to the right answer.
SCALE = """#include "portable.h"
__kernel void square(__global float *y, __global const float *x, int n, int zero) {
    int i = get_global_id(0);
    if (i < n) y[i] = x[i] * x[i] + OFF;
}
"""


def scale_space(kerf, **changes):
    parameters = {"OFF": [0, 0.001], "BLOCK": [64], "UNUSED": [1, 2, 3]}
    return variant(kerf.folder, "ragged", SCALE, **{"parameters": parameters} | changes)


def new_trials(result):
    return {status: count for status, count in result["trials"].items() if count}


@pytest.mark.parametrize("case", ["traps", "inplace", "ragged", "seams"])
def test_known_answers(kerf, case):
    getattr(known_answers, f"check_{case}")(kerf, "opencl")


@pytest.mark.parametrize("in_place", [False, True])
def test_pipeline(kerf, in_place):
    known_answers.check_pipeline(kerf, "opencl", in_place)


def test_a_run_under_the_sanitizers(tmp_path, shared_cache):
    binary = BUILD / "asan" / "kerf"
    if not binary.exists():
        pytest.skip("make sanitized builds it")
    kerf = Kerf(tmp_path, shared_cache, binary)
    # PoCL keeps memory until exit, and a candidate's own fault is no report about kerf.
    (tmp_path / "leaks").write_text("leak:libpocl\nleak:libLLVM\nleak:libclang\nleak:libhwloc\n")
    kerf.env["LSAN_OPTIONS"] = f"suppressions={tmp_path / 'leaks'}:print_suppressions=0"
    kerf.env["ASAN_OPTIONS"] = f"log_path={tmp_path / 'report'}:handle_segv=0:use_sigaltstack=0"
    kerf.env["UBSAN_OPTIONS"] = f"log_path={tmp_path / 'report'}"
    known_answers.check_traps(kerf, "opencl")
    kerf.db.unlink()
    known_answers.check_pipeline(kerf, "opencl", in_place=True)
    kerf("tune", "gaussian", "--size", "67x33", "--size", "40x40", "--trials", 2, *LONG)
    kerf("query", "gaussian", "--size", "99x99")
    kerf("bench", "box")
    kerf("export", "--format", "markdown")
    assert [report.read_text() for report in tmp_path.glob("report.*")] == []


def test_a_finished_search_compiles_nothing_and_one_more_value_costs_its_own_trials(kerf):
    cold = {"KERF_CACHE": str(kerf.folder / "cache")}
    first = kerf.tune(scale_space(kerf), "--strategy", "exhaustive", *LONG, env=cold)
    assert (new_trials(first), first["compiled"]) == ({"ok": 3, "wrong": 3}, 2)
    again = kerf.tune("ragged", "--strategy", "exhaustive", *LONG, env=cold)
    assert (new_trials(again), again["reused"], again["compiled"]) == ({}, 6, 0)
    assert (again["config"], again["time_ms"]) == (first["config"], first["time_ms"])
    wider = scale_space(kerf, parameters={"OFF": [0, 0.001], "BLOCK": [64], "UNUSED": [1, 2, 3, 4]})
    more = kerf.tune(wider, *LONG, env=cold)
    assert (new_trials(more), more["reused"]) == ({"ok": 1, "wrong": 1}, 6)
    assert kerf.tune(wider, "--size", 5000, *LONG, env=cold)["compiled"] == 0


def test_trials_counts_new_rows_with_the_default_and_presets_first(kerf):
    space = scale_space(kerf, presets={"third": {"UNUSED": 3}})
    kerf.tune(space, "--trials", 2, *LONG)
    assert sorted(row["config"]["UNUSED"] for row in kerf.rows()) == [1, 3]
    result = kerf.tune(space, "--trials", 3, *LONG)
    assert (sum(result["trials"].values()), result["reused"], len(kerf.rows())) == (3, 2, 5)


def test_a_wrong_trial_names_the_tolerance_that_then_passes(kerf):
    kerf.tune(scale_space(kerf), *LONG)
    (message,) = {row["message"] for row in kerf.rows() if row["status"] == "wrong"}
    needed = float(message.split("a tolerance of abs ")[1].split()[0])
    result = kerf.tune(scale_space(kerf, tolerance={"abs": needed}), *LONG)
    assert statuses(kerf, "OFF") == {0: "ok", 0.001: "ok"} and not result["trials"]["wrong"]
    kerf.tune(scale_space(kerf, tolerance={"abs": needed, "share": 0.5}), *LONG)
    assert statuses(kerf, "OFF") == {0: "ok", 0.001: "wrong"}


def test_a_pin_narrows_the_search_but_not_the_reference(kerf):
    done = kerf("tune", scale_space(kerf), "--set", "OFF=0.001", *LONG, status=1)
    assert statuses(kerf, "OFF") == {0.001: "wrong"}
    assert "no configuration was verified" in done.stderr


def test_a_default_that_the_others_outvote_is_pointed_out(kerf):
    parameters = {"OFF": [1, 0, "0.0f", "-0.0f"], "BLOCK": [64]}
    done = kerf("tune", scale_space(kerf, parameters=parameters), *LONG)
    assert "no reference" in done.stderr and "agree with each other" in done.stderr


def test_another_serves_as_the_reference_when_the_default_does_not_compile(kerf):
    done = kerf("tune", scale_space(kerf, parameters={"OFF": ["oops", 0], "BLOCK": [64]}), *LONG)
    assert statuses(kerf, "OFF") == {"oops": "compile_error", 0: "ok"}
    assert "serves as the reference" in done.stderr


def test_what_the_device_rules_out_is_not_compiled(kerf):
    space = variant(kerf.folder, "ragged", parameters={"WHOLE_TILES": [0], "BLOCK": [1 << 20, 64]})
    result = kerf.tune(space, *LONG, env={"KERF_CACHE": str(kerf.folder / "cache")})
    assert statuses(kerf, "BLOCK") == {1 << 20: "launch_error", 64: "ok"}
    assert result["compiled"] == 1 and result["default_ms"] == result["time_ms"]


@pytest.mark.parametrize("element", ["f32", "u8"])
def test_padding_is_not_compared(kerf, element):
    kind = {"f32": "float", "u8": "uchar"}[element]
    source = f"""__kernel void square(__global {kind} *y, __global {kind} *x, int n, int zero) {{
        int i = get_global_id(0);
        if (i < n && (MODE == 1 || i % 8 < (MODE == 2 ? 6 : 7))) y[i] = x[i];
    }}"""
    buffers = {
        name: {"type": element, "shape": ["n"], "role": role}
        for name, role in (("x", "in"), ("y", "out"))
    }
    parameters = {"MODE": [0, 1, 2], "BLOCK": [64]}
    kerf.tune(variant(kerf.folder, "ragged", source, buffers=buffers, parameters=parameters), *LONG)
    assert statuses(kerf, "MODE") == {0: "ok", 1: "ok", 2: "wrong"}


def test_a_kernel_that_never_compiles_stops_early_and_harms_nothing(kerf):
    kerf.tune(scale_space(kerf), *LONG)
    before = kerf.json("query", "ragged")
    broken = scale_space(kerf, parameters={"OFF": "range(500)", "BLOCK": [64]})
    (kerf.folder / "ragged.cl").write_text(SCALE.replace("int i =", "itn i ="))
    done = kerf("tune", broken, *LONG, status=1)
    assert (done.stdout + done.stderr).count("ragged.cl:3:") == 1
    assert "the rest were not tried" in done.stderr
    assert kerf.json("query", "ragged") == before


def launch_with(**changes):
    launch = {"kernel": "square", "block": ["BLOCK"], "grid": ["ceil_div(n, BLOCK)"]}
    return [launch | {"args": ["y", "x", {"i32": "n"}, {"i32": 0}]} | changes]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"constraint": []}, 'did you mean "constraints"'),
        ({"constraints": ["BLOK > 1"]}, 'did you mean "BLOCK"'),
        ({"constraints": ["BLOCK // WHOLE_TILES"]}, "division by zero"),
        ({"constraints": ["BLOCK > 64", "WHOLE_TILES > 1"]}, '"WHOLE_TILES > 1" removes the most'),
        ({"launches": launch_with(grid=["n / 1000"])}, "whole number"),
        ({"launches": launch_with(args=["y", "x"])}, "takes 4 arguments"),
        ({"launches": launch_with(args=["y", "x", {"i64": "n"}, {"i32": 0}])}, "argument 3"),
        ({"launches": launch_with(args=["y", "x", {"f32": "n"}, {"i32": 0}])}, "a float"),
        ({"size": {"n": 0}}, "above 0"),
    ],
)
def test_a_broken_space_is_an_input_error(kerf, changes, words):
    assert words in kerf("tune", variant(kerf.folder, "ragged", **changes), *LONG, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["missing.json"], 2, "No such file"),
        (["gausian"], 2, 'did you mean "gaussian"'),
        (["gaussian", "--size", "0x10"], 2, "above 0"),
        (["gaussian", "--size", "640"], 2, "width x height"),
        ([RAGGED, "--size", "1e12"], 1, "smaller size"),
        (["gaussian", "--set", "RADIUS=99"], 2, "RADIUS is 99"),
        (["gaussian", "--set", "BLOCK_X=7"], 2, "not among the values"),
        (["gaussian", "--budget", "soon"], 2, "such as"),
        (["gaussian", "--bugdet", "1s"], 2, 'did you mean "budget"'),
        (["gaussian", "--bud", "1s"], 2, 'did you mean "budget"'),
        (["conv2d", "--set", "KERNEL=1"], 2, 'did you mean "KERNEL_SIZE"'),
        (["yolov4-tiny"], 2, "kerf tune conv2d --suite yolov4-tiny"),
        (["gaussian", "--db", "part-%s.db"], 2, "no --shard"),
        (["gaussian", "--device", "Voodoo"], 1, "opencl:0 is"),
        (["gaussian", "--shard", "4/4"], 2, "from 0"),
        (["sum_squares", "--suite", "usal"], 2, 'did you mean "usual"'),
    ],
)
def test_a_bad_command_line(kerf, arguments, status, words):
    assert words in kerf("tune", *arguments, status=status).stderr
    assert not kerf.db.exists()


def test_a_run_says_what_it_used_and_what_it_lacks(kerf):
    kerf.tune(RAGGED, "--trials", 1, *LONG)
    said = kerf("tune", "ragged", "--size", 99, "--trials", 0, status=1).stderr
    assert "as the database holds it" in said and "give the --size" in said


def test_no_device_at_all(kerf):
    nothing = {"OCL_ICD_VENDORS": str(kerf.folder), "OCL_ICD_FILENAMES": "none"}
    nothing["CUDA_VISIBLE_DEVICES"] = ""
    assert "pocl-opencl-icd" in kerf("tune", "gaussian", env=nothing, status=1).stderr
    assert set(kerf.json("devices", env=nothing)["missing"]) == {"cuda", "opencl"}
    assert kerf.json("query", "gaussian", env=nothing)["match"] == "default"


def test_with_no_space_every_built_in_that_takes_the_size_is_tuned(kerf):
    done = kerf("tune", "--size", "40\u00d724", "--trials", 1, *LONG)
    tuned = {(row["space"], row["objective"]) for row in kerf.rows()}
    images = {(s, o) for s in ("gaussian", "bilateral") for o in ("kernel", "end-to-end")}
    assert tuned == images | {("broadcast_sub", "kernel")}
    assert "skipping sum_squares" in done.stderr and "skipping conv2d" in done.stderr


def test_identical_devices_share_a_search_and_others_have_their_own(kerf):
    names = (
        "pthread pthread basic" if "pthread" in kerf("devices").stdout else "cpu cpu cpu-minimal"
    )
    command = ("tune", scale_space(kerf), "--device", "all", *LONG)
    results = kerf.json(*command, env={"POCL_DEVICES": names})["results"]
    assert [sum(result["trials"].values()) for result in results] == [6, 6]
    assert len({result["device"] for result in results}) == 2


def test_a_terminal_gets_a_live_line_and_a_log_gets_none(kerf):
    ours, theirs = pty.openpty()
    with kerf.start("tune", RAGGED, *LONG, stderr=theirs, env={"TERM": "xterm"}) as run:
        os.close(theirs)
        shown = subprocess.run(["cat"], stdin=ours, capture_output=True).stdout
        table = run.communicate()[0]
    os.close(ours)
    assert b"\rragged 65536: " in shown and b"s left\x1b[K" in shown
    assert "gain" in table and "WHOLE_TILES=1" in table and "Time:" in table
    assert "\x1b" not in kerf("tune", RAGGED, "--size", 4096, *LONG).stderr


def test_each_size_and_constant_of_a_run_has_its_own_configurations(kerf):
    kernel = "kernel void k(global float *y, global const float *x, int n) { y[0] = x[0]; }"
    keys = {"parameters": {"A": "range(1, 10)"}, "constants": {"C": 1}}
    write_space(kerf, "k.cl", kernel, constraints=["A * C <= n % 10"], **keys)
    lines = ["--size 3", "--size 7", "--size 13", "--size 7 --set C=2", "--size 17 --set A=1"]
    (kerf.folder / "all.manifest").write_text("".join(f"s.json {line}\n" for line in lines))
    results = kerf.json("tune", "--manifest", "all.manifest", "--trials", 1, *LONG)["results"]
    assert [own["configurations"] for own in results] == [3, 7, 3, 3, 1]
