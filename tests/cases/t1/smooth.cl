/* Compiles only with the macros that Kernel Tuner gives. */
#include "../portable.h"

__kernel void smooth(__global float *out, __global const float *in, __global const float *taps,
                     int n) {
    for (int t = 0; t < tile * kernel_tuner * block_size_y; t++) {
        int i = get_global_id(0) + t * grid_size_x * block_size_x;
        float sum = 1 / half_scale;
#pragma unroll loop_unroll_factor_k
        for (int k = 0; i < n && k < 3; k++)
            sum += in[i + k] * taps[k];
        if (i < n)
            out[i] += sum;
    }
}
