"""gaussian and bilateral on PoCL and Oclgrind, against OpenCV, and through NVRTC."""

import pytest
from checkers import assert_finds_nothing
from imaging import (
    KERNELS,
    LAYOUTS,
    assert_kernel_matches_opencv,
    assert_layout_is_right,
    assert_regions_need_no_copy,
    assert_run_matches_opencv,
    presets,
)
from numeric import assert_all_right, flags, presets_without

OPENCL = ["--device", "opencl"]
# PoCL takes seconds over each unrolled disc of radius 5.
QUICK = {"gaussian": {}, "bilateral": {"RADIUS": 2}}
# Smaller than the radius; several strips at each alignment of the width.
SMALL_SIZES = [(1, 1), (3, 2), (37, 19), (773, 50), (772, 35)]


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("space", QUICK)
def test_the_default_matches_opencv(kerf, space, channels):
    assert_run_matches_opencv(kerf, space, {}, channels, *OPENCL)


@pytest.mark.parametrize("case", KERNELS)
def test_each_kernel_matches_opencv(kerf, case):
    assert_kernel_matches_opencv(kerf, case, *OPENCL, sizes=SMALL_SIZES)


@pytest.mark.parametrize("case", ["fused, zero", "fused, clamp", "paired, grey"])
def test_the_reference_follows_the_constants(kerf, case):
    space, settings = KERNELS[case]
    assert_all_right(kerf, space, ["37x19"], 1, *OPENCL, *flags(settings))


@pytest.mark.parametrize("space", QUICK)
def test_presets_and_random_configurations_are_right_at_awkward_sizes(kerf, space):
    trials = len(presets(space)) + 1
    assert_all_right(kerf, space, ["531x35"], trials, *OPENCL, *flags(QUICK[space]))


@pytest.mark.parametrize("space", QUICK)
def test_bands_join_without_seams(kerf, space):
    settings = QUICK[space] | {"STREAMS": 3, "BANDS": 8}
    args = [*OPENCL, "--objective", "end-to-end"]
    assert_run_matches_opencv(kerf, space, settings, 3, *args, sizes=SMALL_SIZES)


@pytest.mark.parametrize("space", QUICK)
def test_oclgrind_finds_no_race_or_stray_access(kerf, space):
    assert_finds_nothing(
        kerf, "oclgrind", space, ["261x9"], presets_without(space, "tensor"), QUICK[space]
    )


@pytest.mark.parametrize("case", KERNELS)
def test_each_kernel_compiles_for_cuda(kerf, case):
    space, settings = KERNELS[case]
    done = kerf("check", space, "--arch", "sm_75", *flags(settings))
    assert "compiles for an sm_75 GPU" in done.stdout


@pytest.mark.parametrize(("space", "sample", "channels"), LAYOUTS)
def test_types_channels_and_pitches(kerf, space, sample, channels):
    assert_layout_is_right(kerf, space, sample, channels, 5, "--device", "opencl")


@pytest.mark.parametrize("space", ["gaussian", "bilateral"])
def test_a_region_of_an_image_needs_no_copy(kerf, space):
    assert_regions_need_no_copy(kerf, space, "opencl")
