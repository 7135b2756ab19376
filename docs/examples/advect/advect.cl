#include "mix.h"

__kernel void advect(__global float *next, __global const float *field, __global const int *upwind,
                     float dt, int n) {
    int i = get_global_id(0);
    if (i < n)
        next[i] = blend(field[i], field[upwind[i]], dt * DAMPING);
}
