"""gaussian and bilateral on an NVIDIA GPU, through CUDA and OpenCL."""

import pytest
from checkers import SANITIZERS, assert_finds_nothing
from imaging import (
    KERNELS,
    LAYOUTS,
    assert_kernel_matches_opencv,
    assert_layout_is_right,
    assert_regions_need_no_copy,
    assert_run_matches_opencv,
)
from numeric import assert_all_right, flags, presets_for_gpus

# Smaller than the radius; several strips at each alignment of the width.
AWKWARD_SIZES = ["1x1", "3x2", "1301x70", "1500x131"]
on_both_backends = pytest.mark.parametrize("backend", ["cuda", "opencl"])
for_both_spaces = pytest.mark.parametrize("space", ["gaussian", "bilateral"])


@pytest.mark.parametrize("tool", SANITIZERS)
@for_both_spaces
def test_compute_sanitizer_finds_nothing(kerf, space, tool):
    assert_finds_nothing(kerf, tool, space, ["533x21", "640x9"], presets_for_gpus(space))


@on_both_backends
@for_both_spaces
def test_presets_and_random_configurations_are_right_at_awkward_sizes(kerf, space, backend):
    assert_all_right(kerf, space, AWKWARD_SIZES, 12, "--device", backend)


@on_both_backends
@pytest.mark.parametrize("case", KERNELS)
def test_each_kernel_matches_opencv(kerf, case, backend):
    assert_kernel_matches_opencv(kerf, case, "--device", backend)


@pytest.mark.parametrize("case", KERNELS)
def test_random_configurations_of_each_kernel_are_right(kerf, case):
    space, settings = KERNELS[case]
    assert_all_right(kerf, space, AWKWARD_SIZES, 6, "--device", "cuda", *flags(settings))


@pytest.mark.parametrize("channels", [1, 3])
@for_both_spaces
def test_the_default_matches_opencv_in_bands(kerf, space, channels):
    streams = {"STREAMS": 4, "BANDS": 16}
    args = ["--device", "cuda", "--objective", "end-to-end"]
    assert_run_matches_opencv(kerf, space, streams, channels, *args)


@pytest.mark.parametrize(("space", "sample", "channels"), LAYOUTS)
def test_types_channels_and_pitches(kerf, space, sample, channels):
    assert_layout_is_right(kerf, space, sample, channels, 16, "--device", "cuda")


@pytest.mark.parametrize("space", ["gaussian", "bilateral"])
def test_a_region_of_an_image_needs_no_copy(kerf, space):
    assert_regions_need_no_copy(kerf, space, "cuda")


TENSOR = {"ALGORITHM": "TENSOR", "TYPE": "u8"}


@pytest.mark.parametrize(
    ("channels", "settings"),
    [
        (3, {"RADIUS": 2, "sigma": 0.8}),
        (1, {"RADIUS": 9, "BORDER": "CLAMP"}),
        (3, {"RADIUS": 32, "BORDER": "ZERO", "sigma": 9.5}),
    ],
)
def test_the_blur_on_tensor_cores_matches_opencv(kerf, channels, settings):
    assert_run_matches_opencv(kerf, "gaussian", TENSOR | settings, channels, "--device", "cuda")


@pytest.mark.parametrize(
    "settings",
    [
        {"CHANNELS": 3},
        {"CHANNELS": 4, "RADIUS": 1, "BORDER": "ZERO", "src_pitch": 6007, "dst_pitch": 6012},
        {"CHANNELS": 2, "RADIUS": 25, "BORDER": "CLAMP"},
    ],
)
def test_the_blur_on_tensor_cores_is_right_at_awkward_sizes(kerf, settings):
    pins = flags(TENSOR | settings)
    assert_all_right(kerf, "gaussian", AWKWARD_SIZES, 6, "--device", "cuda", *pins)


@pytest.mark.parametrize("tool", SANITIZERS)
def test_compute_sanitizer_finds_nothing_in_the_blur_on_tensor_cores(kerf, tool):
    constants = {"TYPE": "u8", "CHANNELS": 3}
    assert_finds_nothing(kerf, tool, "gaussian", ["533x70"], [{"ALGORITHM": "TENSOR"}], constants)
