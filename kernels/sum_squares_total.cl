/* sum_squares: one block adds up the partial sums. It names no parameter, so every configuration
 * shares one binary. */
#include "portable.clh"

#define LANES 256

KERNEL(LANES, 1)
sum_squares_total(GLOBAL u64 *RESTRICT total, const GLOBAL u64 *RESTRICT partial, int count) {
    SHARED u64 sums[LANES];
    const int me = THREAD_X;
    u64 sum = 0;
    UNROLLED_BY(8) for (int i = me; i < count; i += LANES)
        sum += partial[i];
    sums[me] = sum;
    UNROLLED for (int gap = LANES / 2; gap > 0; gap /= 2) {
        BARRIER();
        if (me < gap)
            sums[me] = sum += sums[me + gap];
    }
    if (me == 0)
        *total = sum;
}
