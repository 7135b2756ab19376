/* 256 bins of bytes: in shared memory for each block, then added to the result. */
#include "common.clh"

KERNEL(256, 1) clear(GLOBAL int *bins) {
    bins[THREAD_X] = 0;
}

KERNEL(128, 1) histogram(GLOBAL int *bins, GLOBAL const u8 *x, int n) {
    SHARED int own[256];
    for (int b = THREAD_X; b < 256; b += 128) own[b] = 0;
    BARRIER(); /* cleared */
    for (int i = GROUP_X * 128 + THREAD_X; i < n; i += GROUPS_X * 128) {
        int value = x[i];
        ATOMIC_ADD(&own[value], 1);
    }
    BARRIER(); /* counted */
    for (int k = THREAD_X; k < 256; k += 128) {
        int count = own[k];
        ATOMIC_ADD(&bins[k], count);
    }
}
