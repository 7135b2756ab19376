"""The example spaces: right on OpenCL in every configuration, and compiled for CUDA."""

import pytest
from examples import EXAMPLES, PORTABLE, assert_none_rejected


@pytest.mark.parametrize("example", PORTABLE)
def test_no_right_configuration_is_rejected(kerf, example):
    assert_none_rejected(kerf, example, "--device", "opencl", "--size", PORTABLE[example])


@pytest.mark.parametrize("example", [*PORTABLE, "particles/field.json"])
def test_it_compiles_for_cuda(kerf, example):
    assert kerf.json("check", EXAMPLES / example, "--arch", "sm_90")["compiled_for"] == ["cuda"]
