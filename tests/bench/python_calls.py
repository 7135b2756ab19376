"""The host's time for one call of a kernel: kerf.Kernel beside CuPy's RawKernel, in turns."""

import statistics
import time

import cupy
import numpy as np
import torch

import kerf

SOURCE = """extern "C" __global__ void scale(float *y, const float *x, float gain, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = gain * x[i];
}"""
N, CALLS, ROUNDS = 1024, 500, 41


def microseconds(function, arguments):
    cupy.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        function(*arguments)
    return 1e6 * (time.perf_counter() - start) / CALLS


def main():
    own = kerf.Kernel(SOURCE, size="n", block=256, grid="ceil_div(n, 256)")
    arrays, tensors = list(cupy.zeros((2, N), "f")), list(torch.zeros((2, N), device="cuda"))
    launch = ((N // 256,), (256,), (*arrays, np.float32(2), np.int32(N)))
    calls = {
        "RawKernel, CuPy arrays": (cupy.RawKernel(SOURCE, "scale"), launch),
        "kerf, CuPy arrays": (own, (*arrays, 2.0, N)),
        "kerf, PyTorch tensors": (own, (*tensors, 2.0, N)),
    }
    rounds = [[microseconds(*call) for call in calls.values()] for _ in range(ROUNDS)]
    for name, times in zip(calls, zip(*rounds, strict=True), strict=True):
        print(f"{name:24} {statistics.median(times):.2f} us")


main()
