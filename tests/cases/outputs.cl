/* An output of each type and layout. Modes 0 and 1 differ as right kernels may; each further mode
 * spoils one output. */
#include "portable.h"

/* The upper bits of a float, rounded in mode 0 and cut off in the others. */
uint narrowed(float number, int shift, int mode) {
    return (as_uint(number) + (mode ? 0 : 1 << (shift - 1))) >> shift;
}

__kernel void outputs(__global const float *x, __global double *large, __global ushort *brain,
                      __global uchar *e4m3, __global uchar *e5m2, __global uchar *truth,
                      __global float2 *z, __global float *rows, __global float *bag,
                      __global float *holes, int n, int mode) {
    int i = get_global_id(0);
    if (i >= n) return;
    float v = x[i];
    large[i] = (mode == 2 ? 1.5e300 : 1e300 + mode * 1e285) * v;
    brain[i] = narrowed(v * (mode == 3 ? 1.2f : 1), 16, mode);
    e4m3[i] = narrowed((v + 1) * (mode == 4 ? 1.5f : 1) * 0x1p-120f, 20, mode);
    e5m2[i] = narrowed((v + 1) * (mode == 5 ? 2.5f : 1) * 0x1p-112f, 21, mode);
    truth[i] = v > (mode == 6 ? 0.51f : 0.5f);
    z[i] = (float2)(v, v * (mode == 7 ? 1e-2f : 1e-6f * mode));
    rows[3 * i] = v;
    rows[3 * i + 1] = mode == 8 && i == 9 ? 7 : 2 * v;
    if (mode) rows[3 * i + 2] = 5;
    if (i % 2) bag[mode ? n - 1 - i : i] = mode == 9 && i == 9 ? 0 : v - 0.5f;
    holes[i] = v < 0.5f && (mode != 10 || i % 9) ? (mode ? -NAN : NAN) : v;
}
