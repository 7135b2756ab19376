"""The built-ins and the known answers, on each OpenCL driver that `./setup --drivers` installs."""

import os
import shutil
import subprocess
import sys

import known_answers
import pytest
from checkers import run_plans
from harness import ROOT
from imaging import assert_run_matches_opencv
from numeric import flags

INTEL = ROOT / ".venv" / "intel" / "lib"
DRIVERS = {
    "pocl": {"OCL_ICD_VENDORS": "pocl.icd"},
    "rusticl": {"OCL_ICD_VENDORS": "libRusticlOpenCL.so.1", "RUSTICL_ENABLE": "llvmpipe"},
    "intel": {
        "OCL_ICD_VENDORS": "/nonexistent",
        "OCL_ICD_FILENAMES": str(INTEL / "libintelocl.so"),
        "LD_LIBRARY_PATH": str(INTEL),
    },
    "oclgrind": {"OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so"},
}
# Small enough for a simulator.
BUILT_INS = {
    "gaussian": {"width": 67, "height": 19, "RADIUS": 2},
    "bilateral": {"width": 35, "height": 9, "RADIUS": 2},
    "sum_squares": {"n": 5003},
    "broadcast_sub": {"rows": 67, "cols": 19},
    "conv2d": {"width": 9, "height": 7, "channels": 3, "filters": 5},
}
OPENCL = ["--device", "opencl"]


@pytest.fixture(params=DRIVERS)
def driver(request, kerf):
    if request.param == "intel" and os.uname().machine != "x86_64":
        pytest.skip("Intel's runtime is for x86-64")
    kerf.env |= DRIVERS[request.param]
    return request.param


@pytest.fixture(params=["idle", "busy"])
def cores(request):
    count = len(os.sched_getaffinity(0)) if request.param == "busy" else 0
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    yield
    for spinner in spinners:
        spinner.kill()
        spinner.wait()


@pytest.mark.parametrize("space", BUILT_INS)
def test_a_built_in_tunes_runs_and_verifies(kerf, driver, cores, space):
    settings = BUILT_INS[space]
    result = kerf.tune(space, *flags(settings), "--trials", 4, *OPENCL)
    assert result["confirmed"] and result["reach"] == "any-size"
    assert not any(result["trials"][status] for status in ("wrong", "crashed"))
    run_plans(kerf, " ".join([space, "kernel", *(f"{k}={v}" for k, v in settings.items())]))
    assert kerf.json("verify", space, *OPENCL)["passed"]


@pytest.mark.parametrize("space", ["gaussian", "bilateral"])
def test_an_untuned_filter_matches_opencv(kerf, driver, space):
    assert_run_matches_opencv(kerf, space, {"RADIUS": 2}, 1, *OPENCL, sizes=[(1, 1), (37, 19)])


@pytest.fixture
def cases(kerf, monkeypatch):
    """With blocks that rusticl allows, and sizes that a simulator gets through."""
    folder = shutil.copytree(known_answers.CASES, kerf.folder / "cases")
    for space in folder.glob("*.json"):
        text = space.read_text().replace("[64", "[32").replace("128]", "16]")
        space.write_text(text.replace("65536", "2048"))
    monkeypatch.setattr(known_answers, "CASES", folder)
    return folder


def test_each_planted_fault_is_found(kerf, driver, cases):
    """Whether a null pointer or an endless loop does any harm is up to the driver."""
    kerf("tune", cases / "traps.json", "--run-timeout", "3s", *OPENCL, *known_answers.LONG)
    found = known_answers.statuses(kerf, "MODE")
    assert [found[mode] for mode in (0, 1, 5)] == ["ok", "ok", "compile_error"]
    assert {found[mode] for mode in (2, 6, 7, 8)} <= {"wrong", "crashed"}


@pytest.mark.parametrize("case", ["inplace", "seams"])
def test_a_known_answer(kerf, driver, cases, case):
    getattr(known_answers, f"check_{case}")(kerf, "opencl")


def test_a_dropped_tail_is_not_served_at_other_sizes(kerf, driver, cases):
    kerf("tune", cases / "ragged.json", *OPENCL, *known_answers.LONG)
    assert kerf.json("query", "ragged", "--size", 2001, *OPENCL)["config"]["WHOLE_TILES"] == 0


def test_one_wrong_element_among_millions_is_found(kerf, driver):
    if driver == "oclgrind":
        pytest.skip("too large for a simulator")
    source = """__kernel void square(__global float *y, __global const float *x, int n, int zero) {
        int i = get_global_id(0);
        if (i < n) y[i] = x[i] + (WHOLE_TILES && i == n - 1);
    }"""
    parameters = {"WHOLE_TILES": [0, 1], "BLOCK": [32]}
    space = known_answers.variant(kerf.folder, "ragged", source, parameters=parameters)
    kerf("tune", space, "--size", "2^23", *OPENCL)
    assert known_answers.statuses(kerf, "WHOLE_TILES") == {0: "ok", 1: "wrong"}
