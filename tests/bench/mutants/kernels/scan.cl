/* An inclusive prefix sum: within blocks, then over the blocks' totals, then the two added. */
#include "common.clh"

KERNEL(128, 1) scan_blocks(GLOBAL int *y, GLOBAL const int *x, GLOBAL int *totals, int n) {
    SHARED int sums[128];
    int me = THREAD_X, i = GROUP_X * 128 + me;
    sums[me] = i < n ? x[i] : 0;
    BARRIER(); /* loaded */
    for (int gap = 1; gap < 128; gap *= 2) {
        int left = me >= gap ? sums[me - gap] : 0;
        BARRIER(); /* read */
        sums[me] += left;
        BARRIER(); /* written */
    }
    if (i < n) y[i] = sums[me];
    if (me == 127) totals[GROUP_X] = sums[me];
}

KERNEL(1, 1) scan_totals(GLOBAL int *totals, int blocks) {
    int carry = 0;
    for (int b = 0; b < blocks; b++) {
        int own = totals[b];
        totals[b] = carry;
        carry += own;
    }
}

KERNEL(128, 1) add_offsets(GLOBAL int *y, GLOBAL const int *totals, int n) {
    int at = GROUP_X * 128 + THREAD_X;
    if (at < n) y[at] += totals[GROUP_X];
}
