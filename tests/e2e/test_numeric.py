"""sum_squares, broadcast_sub and conv2d on PoCL and Oclgrind, and through NVRTC."""

import numpy as np
import pytest
from checkers import assert_finds_nothing, complaints_of_a_faulty_kernel
from numeric import (
    AWKWARD,
    CLUSTERED_POINTWISE,
    CLUSTERED_WINOGRAD,
    SLICED_POINTWISE,
    SMALL_WINOGRAD,
    assert_all_right,
    convolve,
    flags,
    large_squares,
    load_space,
    presets_of,
    presets_without,
    write_variant,
)

OPENCL = ["--device", "opencl"]
RANDOM_TRIALS = {"sum_squares": 4, "broadcast_sub": 6, "conv2d": 1}


@pytest.mark.parametrize("case", AWKWARD)
def test_presets_and_random_configurations_are_right_at_awkward_sizes(kerf, case):
    name, constants, sizes = AWKWARD[case]
    trials = len(presets_without(name, "depthwise", "pointwise", "tensor")) + RANDOM_TRIALS[name]
    assert_all_right(kerf, name, sizes, trials, *OPENCL, *flags(constants))


@pytest.mark.parametrize(
    ("name", "size", "configs"),
    [
        ("sum_squares", "703", presets_of("sum_squares")),
        ("broadcast_sub", "67x3", presets_of("broadcast_sub")),
        ("conv2d", "6x3x3x3", presets_without("conv2d", "depthwise", "pointwise", "tensor")),
        ("conv2d", "5x4x6x6", [{"GROUPS": 6, "BATCH": 2, "STRIDE": 2}, {"GROUPS": 2, "BATCH": 2}]),
        ("conv2d", "3x5x5x3", [SMALL_WINOGRAD]),
        ("conv2d", "6x2x20x3", [SLICED_POINTWISE | {"SPLIT": 2}, SLICED_POINTWISE | {"STRIDE": 2}]),
    ],
)
def test_oclgrind_finds_no_race_or_stray_access(kerf, name, size, configs):
    assert_finds_nothing(kerf, "oclgrind", name, [size], configs)


def test_oclgrind_finds_planted_faults(kerf):
    complaints = complaints_of_a_faulty_kernel(kerf, "oclgrind")
    assert "data race" in complaints and "Invalid read" in complaints


@pytest.mark.parametrize(
    ("name", "arch", "pins"),
    [
        ("sum_squares", "sm_90", {}),
        ("sum_squares", "sm_75", {"REDUCE": "SHUFFLE", "FINISH": "LAST_BLOCK", "VECTOR": 4}),
        ("broadcast_sub", "sm_90", {"VECTOR": 2}),
        ("conv2d", "sm_75", {"SPLIT": 2}),
        ("conv2d", "sm_90", CLUSTERED_WINOGRAD),
        ("conv2d", "sm_90", CLUSTERED_POINTWISE),
        ("conv2d", "sm_80", {"ALGORITHM": "TENSOR", "TF32": 1, "SPLIT": 2}),
        ("conv2d", "sm_90", {"ALGORITHM": "TENSOR", "TYPE": "f16"}),
        ("conv2d", "sm_75", {"GROUPS": 64, "TYPE": "f16"}),
    ],
)
def test_nvrtc_compiles(kerf, name, arch, pins):
    done = kerf("check", name, "--backend", "cuda", "--arch", arch, *flags(pins))
    assert arch in done.stdout


def assert_matches_numpy(kerf, name, size, inputs, expected, settings):
    """The kernel agrees with numpy, and the C reference with the kernel."""
    for judge in (expected, None):
        space = write_variant(kerf.folder, name, inputs, judge)
        assert_all_right(kerf, space, [size], 1, *OPENCL, *flags(settings))


@pytest.mark.parametrize("finish", ["SECOND_KERNEL", "ATOMIC"])
def test_sum_squares_carries_and_wraps_as_numpy_does(kerf, finish):
    assert_matches_numpy(kerf, "sum_squares", 70001, *large_squares(70001), {"FINISH": finish})


def test_broadcast_sub_matches_numpy(kerf):
    random = np.random.default_rng(1)
    mat = random.normal(size=(8209, 3))
    vec = random.integers(-(2**31), 2**31, 8209, dtype=np.int32)
    inputs = {"mat": mat.ravel("F"), "vec": vec}
    expected = {"mat": (vec[:, None] - mat).ravel("F")}
    assert_matches_numpy(kerf, "broadcast_sub", "8209x3", inputs, expected, {})


@pytest.mark.parametrize(
    ("side", "slope", "shape", "more"),
    [
        (3, 0.1, {}, {}),
        (3, 0, {"stride": 2}, {}),
        (1, 1, {}, {"BATCH": 3}),
        (1, 0.1, {"stride": 2}, {}),
        (4, 0.1, {"stride": 3}, {}),
        (3, 0.1, {"stride": 2, "padding": 0, "end_padding": 1, "groups": 6}, {"BATCH": 2}),
        (3, 0.1, {"dilation": 3, "padding": 2, "groups": 2}, {"BATCH": 2}),
        (3, 0.1, {"groups": 3}, {"TYPE": "f16"}),
    ],
)
def test_conv2d_matches_numpy(kerf, side, slope, shape, more):
    random, batch = np.random.default_rng(1), more.get("BATCH", 1)
    dtype = np.float16 if "TYPE" in more else np.float32
    weights = (18, 6 // shape.get("groups", 1), side, side)
    shapes = {"input": (batch * 6, 9, 53), "weights": weights, "bias": 18}
    inputs = {name: random.standard_normal(own).astype(dtype) for name, own in shapes.items()}
    sums = convolve(inputs["input"].reshape(batch, 6, 9, 53), inputs["weights"], **shape)
    sums = np.concatenate(sums + inputs["bias"][:, None, None])
    expected = {"output": np.where(sums < 0, sums * slope, sums).astype(dtype)}
    settings = {name.upper(): number for name, number in shape.items()}
    settings |= {"KERNEL_SIZE": side, "slope": slope, **more}
    assert_matches_numpy(kerf, "conv2d", "53x9x6x18", inputs, expected, settings)


def test_yolo_suite_is_the_whole_network():
    layers = load_space("conv2d")["suites"]["yolov4-tiny"]
    flop = 0
    for layer in layers:
        size = layer["set"]
        outputs = size["filters"] * size["width"] * size["height"] // size["STRIDE"] ** 2
        flop += layer.get("weight", 1) * 2 * outputs * size["channels"] * size["KERNEL_SIZE"] ** 2
    assert sum(layer.get("weight", 1) for layer in layers) == 21
    assert round(flop / 1e9, 3) == 6.908


def test_one_thread_sums_a_tail_of_several_elements(kerf):
    pins = {"BLOCK": 1, "BLOCKS": 1, "COALESCED": 0, "REDUCE": "NO_STAGE", "VECTOR": 4}
    assert_all_right(kerf, "sum_squares", ["7"], 1, *OPENCL, *flags(pins))
