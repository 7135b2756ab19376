/* The sum of n floats: each block adds its share, then a second launch or an atomic joins them. */
#include "../portable.clh"

#ifndef __CUDACC__
void atomicAdd(volatile __global float *total, float more) {
    for (int seen = as_int(*total), assumed = ~seen; seen != assumed;) {
        assumed = seen;
        seen = atomic_cmpxchg((volatile __global int *)total, assumed,
                              as_int(as_float(assumed) + more));
    }
}
#endif

__kernel void sum_blocks(__global float *sums, __global const float *x, int n) {
    __local float tree[BLOCK];
    int lane = get_local_id(0);
    float own = 0;
    for (int i = get_global_id(0); i < n; i += get_num_groups(0) * BLOCK)
        own += x[i];
    tree[lane] = own;
    for (int active = BLOCK / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < active)
            tree[lane] += tree[lane + active];
    }
#if ATOMIC
    if (lane == 0)
        atomicAdd(sums, tree[0]);
#else
    if (lane == 0)
        sums[get_group_id(0)] = tree[0];
#endif
}

/* One thread, with Kahan's compensation. */
__kernel void sum_reference(__global float *total, __global const float *x, int n) {
    float sum = 0, lost = 0;
    for (int i = 0; i < n; i++) {
        float term = x[i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    *total = sum;
}
