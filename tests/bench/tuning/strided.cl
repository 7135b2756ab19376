/* y = x * x, at any launch geometry: thousands of distinct trials from a few binaries. */
#include "../../cases/portable.h"

__kernel void square(__global float *y, __global const float *x, int n, int threads) {
    enum { TIMES = UNROLL };
#pragma unroll TIMES
    for (int i = get_global_id(0); i < n; i += threads)
        y[i] = x[i] * x[i];
}
