"""The examples at their own sizes, on a CUDA GPU."""

import pytest
from examples import PORTABLE, assert_none_rejected


@pytest.mark.parametrize("example", [*PORTABLE, "particles/field.json"])
def test_no_right_configuration_is_rejected(kerf, example):
    assert_none_rejected(kerf, example, "--device", "cuda")
