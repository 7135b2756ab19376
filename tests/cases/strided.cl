/* y = x * x, with any grid: every configuration shares one binary, so trials are cheap. */
__kernel void square(__global float *y, __global const float *x, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) y[i] = x[i] * x[i];
}
