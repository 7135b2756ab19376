/* Each `shape` of output in two ways that are right, modes 0 and 1, and one that is wrong, mode 2.
 * Both are arguments, so that one compile serves all. */
#include "portable.h"

float signed_input(__global const float *x, int i) {
    return x[i] - 0.5f;
}

/* 64 terms that cancel, forwards or backwards. */
float cancelling_sum(__global const float *x, int i, int n, int mode) {
    float sum = 0;
    for (int k = 0; k < (mode == 2 ? 63 : 64); k++)
        sum += signed_input(x, (i + 7 * (mode ? 63 - k : k)) % n);
    return sum;
}

__kernel void comparisons(__global float *y, __global const float *x, int n, int shape, int mode) {
    int i = get_global_id(0);
    if (i >= n) return;
    float own = mode == 2 ? 0 : x[i] * (mode ? 1.000001f : 1);
    switch (shape) {
    case 0: y[i] = i % 32 ? -1e9f : own; break;
    case 1: y[i] = i % 64 > i / 64 ? x[i] - 1e4f : own; break;
    case 2: y[i] = i == 5 ? 1e30f : own; break;
    case 3: y[i] = (i < n - 40 ? x[i] : own) * exp(-50.0f * i / n); break;
    case 4: y[i] = cancelling_sum(x, i, n, mode); break;
    case 5: y[i] = fmax(cancelling_sum(x, i, n, mode), 0.0f); break;
    case 6: { /* most outputs are differences of near equals, which few digits survive */
        volatile float a = x[i], b = a * 1.00001f;
        y[i] = i % 4 == 0 ? own : mode ? a * 0.00001f : b - a;
        break;
    }
    default: {
        float v = 12 * signed_input(x, i);
        y[i] = mode ? v / (1 + exp(mode == 2 ? -v : -2 * v)) : 0.5f * v * (1 + tanh(v));
    }
    }
}
