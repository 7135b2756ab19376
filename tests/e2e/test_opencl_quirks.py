"""Timers, limits and modes of other OpenCL devices, put on PoCL by a layer."""

import numpy as np
import pytest
from checkers import run_plans
from imaging import assert_run_matches_opencv
from known_answers import LONG, variant
from numeric import assert_all_right, write_variant
from stand_ins import GPU, quirky_opencl

OPENCL = ["--device", "opencl"]
SMALL_GPU = GPU | {"THREADS": 64, "LOCAL": 16384, "F64": 0, "ALLOCATION": 1 << 24}
SMALL_SIZES = {
    "gaussian": "67x19",
    "bilateral": "67x19",
    "sum_squares": "70001",
    "broadcast_sub": "67x19",
    "conv2d": "13x7x5x9",
}


def plain_space(kerf, blocks=(64,), **changes):
    parameters = {"BLOCK": list(blocks), "WHOLE_TILES": [0]}
    return variant(kerf.folder, "ragged", parameters=parameters, **changes)


def logged(log, what):
    rows = [line.split(" ", 2) for line in log.read_text().splitlines()]
    return [(int(size), detail) for kind, size, detail in rows if kind == what]


@pytest.mark.parametrize(
    "timer", [{"TIMER_RATE": 0}, {"TIMER_RATE": 0.02}, {"TIMER_RATE": 40}, {"TIMER_STEP": 10**7}]
)
def test_a_timer_that_is_stuck_off_or_coarse_gives_way_to_the_hosts_clock(kerf, timer):
    quirky_opencl(kerf, **timer)
    done = kerf("tune", plain_space(kerf), *OPENCL, *LONG)
    assert done.stderr.count("times are by the host's") == 1
    assert kerf.rows()[0]["time_ms"] > 1e-4


def test_a_kernel_shorter_than_the_timers_step_is_not_stored_as_zero(kerf):
    quirky_opencl(kerf, TIMER_STEP=40000)
    kerf("tune", plain_space(kerf), "--size", 1, *OPENCL, *LONG)
    assert kerf.rows()[0]["time_ms"] > 1e-4


def test_nothing_is_timed_while_the_clocks_still_rise(kerf):
    quirky_opencl(kerf, RAMP=40, **GPU)
    done = kerf("tune", plain_space(kerf, [64, 256]), "--size", 512, *OPENCL, *LONG)
    if "by the host's" in done.stderr:
        pytest.skip("the machine is too busy for the timer to be trusted")
    times = {row["config"]["BLOCK"]: row["time_ms"] for row in kerf.rows()}
    assert times == pytest.approx({64: 0.064, 256: 0.256})


def test_a_binary_is_loaded_with_the_options_that_it_was_built_with(kerf):
    quirky_opencl(kerf, LOG=(log := kerf.folder / "log"))
    plan = f"{plain_space(kerf, options=['-cl-denorms-are-zero'])} kernel n=8"
    run_plans(kerf, plan, plan)
    builds = logged(log, "build")
    assert len(builds) >= 2 and all("-cl-denorms-are-zero" in options for _, options in builds)


@pytest.mark.parametrize("space", SMALL_SIZES)
def test_the_built_ins_fit_a_small_gpu(kerf, space):
    quirky_opencl(kerf, **SMALL_GPU)
    settings = ["--set", "RADIUS=2"] * (space == "bilateral")
    assert_all_right(kerf, space, [SMALL_SIZES[space]], 2, *OPENCL, *settings)


@pytest.mark.parametrize("last_places", [0, 1])
def test_f64_is_subtracted_and_compared_exactly_on_a_device_without_it(kerf, last_places):
    quirky_opencl(kerf, **SMALL_GPU)
    random = np.random.default_rng(1)
    vec = random.integers(-(2**31), 2**31, 4000, dtype=np.int32) >> random.integers(0, 33, 4000)
    scales = 2.0 ** random.integers(-70, 90, (4, 4000))
    extremes = np.resize([0.0, -0.0, 5e-324, -1e-310, 1e300, 2.0**53, 0.5, 2.0**-22], 4000)
    mat = np.stack(
        [*(random.normal(size=scales.shape) * scales), vec, vec * (1 + 2**-52), extremes]
    )
    expected = vec - mat
    expected.view(np.int64)[1, 7] += last_places
    inputs = {"mat": mat, "vec": vec.astype(np.int32)}
    space = write_variant(kerf.folder, "broadcast_sub", inputs, {"mat": expected})
    kerf("tune", space, "--size", "4000x7", "--trials", 1, *OPENCL, *LONG, status=last_places)
    assert [row["status"] for row in kerf.rows()] == ["wrong" if last_places else "ok"]


def test_a_default_runs_where_kernels_allow_smaller_blocks_than_the_device(kerf):
    quirky_opencl(kerf, KERNEL_THREADS=32, **GPU)
    assert_run_matches_opencv(kerf, "gaussian", {}, 1, *OPENCL, sizes=[])
    run_plans(
        kerf,
        "bilateral kernel width=9 height=7 RADIUS=2",
        "sum_squares kernel n=5000",
        "broadcast_sub kernel rows=9 cols=7",
        "conv2d kernel width=9 height=7 channels=3 filters=5",
    )


def test_a_tune_takes_the_default_that_a_plan_would(kerf):
    quirky_opencl(kerf, KERNEL_THREADS=32, **GPU)
    result = kerf.tune(plain_space(kerf, [256, 128, 64, 32, 16]), *OPENCL, *LONG)
    times = {row["config"]["BLOCK"]: row["time_ms"] for row in kerf.rows()}
    assert result["default_ms"] == times[32]


def test_the_guards_count_against_the_largest_allocation(kerf):
    quirky_opencl(kerf, ALLOCATION=1 << 20)
    said = kerf("tune", plain_space(kerf), "--size", "2^18", *OPENCL, status=1).stderr
    assert "guards" in said and "in one piece" in said
    assert kerf.tune(plain_space(kerf), "--size", 2**18 - 2**13, *OPENCL, *LONG)["confirmed"]


@pytest.mark.parametrize(("unified", "status"), [(0, 0), (1, 1)])
def test_the_hosts_copies_count_where_the_device_shares_its_memory(kerf, unified, status):
    quirky_opencl(kerf, MEMORY=1 << 24, UNIFIED=unified, **GPU)
    done = kerf("tune", plain_space(kerf), "--size", "2^20", *OPENCL, *LONG, status=status)
    assert ("copies that verifying needs" in done.stderr) == unified


@pytest.mark.parametrize("unified", [0, 1])
def test_a_plan_copies_nothing_where_the_device_shares_the_hosts_memory(kerf, unified):
    quirky_opencl(kerf, UNIFIED=unified, LOG=(log := kerf.folder / "log"), **GPU)
    run_plans(kerf, f"{plain_space(kerf)} kernel n=5000")
    assert len(logged(log, "copy")) == (0 if unified else 2)


def test_an_adreno_is_named_by_its_model(kerf):
    quirky_opencl(kerf, NAME="QUALCOMM Adreno(TM)", VERSION="OpenCL 2.0 Adreno(TM) 640")
    assert "QUALCOMM Adreno(TM) 640" in [d["name"] for d in kerf.json("devices")["devices"]]


def test_intels_execution_units_do_not_inflate_the_cache_sweep(kerf):
    quirky_opencl(kerf, UNITS=512, LOG=(log := kerf.folder / "log"), **GPU)
    kerf("tune", plain_space(kerf), *OPENCL, *LONG)
    assert max(size for size, _ in logged(log, "allocate")) < 512 * 768 * 1024


def test_two_runs_share_a_device_that_allows_one_context(kerf):
    name = f"exclusive {kerf.folder}"
    quirky_opencl(kerf, ONE_CONTEXT=kerf.folder / "context", NAME=name[-40:], **GPU)
    kerf.env["KERF_CACHE"] = str(kerf.folder / "cold")
    space = plain_space(kerf, [32, 64])
    runs = [kerf.start("tune", space, *OPENCL, *LONG, "--db", f"{i}.db") for i in range(2)]
    for index, process in enumerate(runs):
        said = process.communicate(timeout=600)[1]
        assert process.returncode == 0, said
        assert [row["status"] for row in kerf.rows("--db", f"{index}.db")] == ["ok", "ok"]
