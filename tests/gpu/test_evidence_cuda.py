"""A winner's checks on an NVIDIA GPU, with compute-sanitizer."""

import pytest
from small_spaces import buffer, statuses, write_space

# Without the barrier, the idling still gives the other warp time to write its half.
REVERSE = """__global__ void k(float *y, const float *x, int n) {
    __shared__ volatile float tile[64];
    int i = blockIdx.x * 64 + threadIdx.x;
    tile[threadIdx.x] = i < n ? x[i] : 0;
    if (WAITS) __syncthreads();
    for (long long start = clock64(); clock64() - start < (WAITS ? 30000 : 10000);) {}
    if (i < n) y[i] = tile[63 - threadIdx.x];
}"""
PEEK = """__global__ void k(float *y, const float *x, int n) {
    int i = blockIdx.x * 64 + threadIdx.x;
    if (i < n) y[i] = ((volatile const float *)x)[i + FURTHER] == 12345 ? 0 : x[i];
}"""
RANDOM = {"y": buffer("out"), "x": buffer("in")}


def test_a_race_that_every_comparison_passes_does_not_win(kerf):
    space = write_space(kerf, "k.cu", REVERSE, parameters={"WAITS": [1, 0]}, buffers=RANDOM)
    assert kerf.tune(space)["config"] == {"WAITS": 1}
    assert statuses(kerf, "WAITS") == {1: {"ok"}, 0: {"wrong"}}


@pytest.mark.parametrize("further", [0, 1])
def test_verify_finds_a_stray_read(kerf, further):
    space = write_space(kerf, "k.cu", PEEK, parameters={"FURTHER": [further]}, buffers=RANDOM)
    (result,) = kerf.json("verify", space, status=further)["results"]
    assert "compute-sanitizer" in result["checked"]
    assert ("k.cu:3" in result["message"]) == bool(further)
