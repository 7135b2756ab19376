"""sum_squares, broadcast_sub and conv2d on an NVIDIA GPU, through CUDA and OpenCL."""

import pytest
from checkers import SANITIZERS, assert_finds_nothing, complaints_of_a_faulty_kernel
from numeric import (
    AWKWARD,
    CLUSTERED_POINTWISE,
    CLUSTERED_WINOGRAD,
    assert_all_right,
    flags,
    large_squares,
    presets_for_gpus,
    write_variant,
)

CUDA = ["--device", "cuda"]


@pytest.mark.parametrize("backend", ["cuda", "opencl"])
@pytest.mark.parametrize("case", AWKWARD)
def test_presets_and_random_configurations_are_right_at_awkward_sizes(kerf, case, backend):
    name, constants, sizes = AWKWARD[case]
    assert_all_right(kerf, name, sizes, 20, "--device", backend, *flags(constants))


@pytest.mark.parametrize("finish", ["SECOND_KERNEL", "ATOMIC", "LAST_BLOCK"])
def test_sum_squares_carries_and_wraps(kerf, finish):
    space = write_variant(kerf.folder, "sum_squares", *large_squares(1000003))
    assert_all_right(kerf, space, ["1000003"], 12, *CUDA, *flags({"FINISH": finish}))


def test_broadcast_sub_has_more_lines_than_a_grid(kerf):
    assert_all_right(kerf, "broadcast_sub", ["70001x3", "3x70001"], 4, *CUDA)


@pytest.mark.parametrize("tool", SANITIZERS)
@pytest.mark.parametrize(
    ("name", "size", "pins"),
    [
        ("sum_squares", "7001", {}),
        ("broadcast_sub", "1031x5", {}),
        ("conv2d", "29x19x37x35", {}),
        ("conv2d", "29x19x37x35", CLUSTERED_WINOGRAD),
        ("conv2d", "14x6x72x17", CLUSTERED_POINTWISE),
    ],
)
def test_compute_sanitizer_finds_nothing(kerf, tool, name, size, pins):
    assert_finds_nothing(kerf, tool, name, [size], [pins] if pins else presets_for_gpus(name))


@pytest.mark.parametrize(("tool", "fault"), [("memcheck", "Invalid"), ("racecheck", "Race")])
def test_compute_sanitizer_finds_a_planted_fault(kerf, tool, fault):
    assert fault in complaints_of_a_faulty_kernel(kerf, tool)


@pytest.mark.parametrize("precision", [{"TF32": 1}, {"TYPE": "f16"}])
@pytest.mark.parametrize("case", [case for case in AWKWARD if case.startswith("conv2d")])
def test_tensor_cores_are_right_at_awkward_sizes(kerf, case, precision):
    name, constants, sizes = AWKWARD[case]
    pins = constants | precision | {"ALGORITHM": "TENSOR"}
    assert_all_right(kerf, name, sizes[-2:], 8, *CUDA, *flags(pins))


@pytest.mark.parametrize("precision", [{"TF32": 1}, {"TYPE": "f16"}])
def test_tensor_cores_are_right_where_pixels_come_in_whole_strips(kerf, precision):
    pins = precision | {"ALGORITHM": "TENSOR", "KERNEL_SIZE": 1, "BATCH": 3}
    assert_all_right(kerf, "conv2d", ["12x10x72x35"], 24, *CUDA, *flags(pins))
