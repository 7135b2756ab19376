/* The maximum and the sum of n floats: for each block into scratch, then by one thread. */
#include "common.clh"

KERNEL(64, 1) per_block(GLOBAL float *scratch, GLOBAL const float *x, int n) {
    SHARED float maxima[64];
    SHARED float sums[64];
    int me = THREAD_X;
    float most = LOWEST, sum = 0;
    for (int i = GROUP_X * 64 + me; i < n; i += GROUPS_X * 64) {
        most = fmax(most, x[i]);
        sum += x[i];
    }
    maxima[me] = most;
    sums[me] = sum;
    BARRIER(); /* written */
    for (int gap = 32; gap > 0; gap /= 2) {
        if (me < gap) {
            maxima[me] = fmax(maxima[me], maxima[me + gap]);
            sums[me] += sums[me + gap];
        }
        BARRIER(); /* halved */
    }
    if (me == 0) {
        scratch[2 * GROUP_X] = maxima[0];
        scratch[2 * GROUP_X + 1] = sums[0];
    }
}

KERNEL(1, 1) finish(GLOBAL float *greatest, GLOBAL float *total, GLOBAL const float *scratch,
                    int blocks) {
    float best = LOWEST, all = 0;
    for (int b = 0; b < blocks; b++) {
        best = fmax(best, scratch[2 * b]);
        all += scratch[2 * b + 1];
    }
    *greatest = best;
    *total = all;
}
