/* The sum of the squares of n int32, as one int64 that wraps around.
 * Each thread sums its share, REDUCE adds up a block's threads, and FINISH adds up the blocks. */
#include "portable.clh"

/* Values of REDUCE */
#define NO_STAGE 1         /* every thread's sum goes to FINISH */
#define SERIAL 2           /* thread 0 adds them up */
#define INTERLEAVED_TREE 3 /* neighbours pair up */
#define SEQUENTIAL_TREE 4  /* halves pair up, which keeps warps whole */
#define UNROLLED_TREE 5    /* the same, unrolled */
#define SHUFFLE 6          /* within warps first, through registers */

/* Values of FINISH */
#define SECOND_KERNEL 1 /* sum_squares_total.cl */
#define ATOMIC 2        /* atomic additions to a total that was set to zero */
#define LAST_BLOCK 3    /* one launch, nothing to clear: the last block to arrive has the total */

INLINE u64 square(int value) {
    return (u64)((i64)value * value);
}

#if VECTOR == 4
typedef int4 item;
#define SQUARES(v) (square(v.x) + square(v.y) + square(v.z) + square(v.w))
#elif VECTOR == 2
typedef int2 item;
#define SQUARES(v) (square(v.x) + square(v.y))
#else
typedef int item;
#define SQUARES(v) square(v)
#endif

/* Sums items first, first + step, ... of one batch, with all of its loads in flight at once. */
INLINE u64 sum_batch(const GLOBAL item *items, i64 first, int step, i64 end) {
    u64 sum = 0;
    if (first + (UNROLL - 1) * step < end) {
        item batch[UNROLL];
        UNROLLED for (int i = 0; i < UNROLL; i++)
            batch[i] = items[first + i * step];
        UNROLLED for (int i = 0; i < UNROLL; i++)
            sum += SQUARES(batch[i]);
    } else {
        UNROLLED_BY(1) for (i64 i = first; i < end; i += step) {
            item one = items[i];
            sum += SQUARES(one);
        }
    }
    return sum;
}

INLINE u64 sum_share(const GLOBAL int *values, i64 n) {
    const GLOBAL item *items = (const GLOBAL item *)values;
    const i64 count = (u64)n / VECTOR, threads = (i64)GROUPS_X * BLOCK;
    const i64 thread = (i64)GROUP_X * BLOCK + THREAD_X;
    u64 sum = 0;
#if COALESCED
    UNROLLED_BY(1) for (i64 i = (i64)GROUP_X * BLOCK * UNROLL + THREAD_X; i < count;
                        i += threads * UNROLL)
        sum += sum_batch(items, i, BLOCK, count);
#else
    const i64 chunk = CEIL_DIV(count, threads), end = min((thread + 1) * chunk, count);
    UNROLLED_BY(1) for (i64 i = thread * chunk; i < end; i += UNROLL)
        sum += sum_batch(items, i, 1, end);
#endif
#if BLOCK < VECTOR /* the tail may be longer than there are threads */
    for (i64 i = count * VECTOR + thread; i < n; i += threads)
        sum += square(values[i]);
#else
    if (thread < n - count * VECTOR)
        sum += square(values[count * VECTOR + thread]);
#endif
    return sum;
}

#if REDUCE == SHUFFLE
INLINE u64 sum_warp(u64 sum, int lanes) {
    UNROLLED for (int gap = lanes / 2; gap > 0; gap /= 2)
        sum += __shfl_xor_sync(~0u, sum, gap);
    return sum;
}
#endif

/* Thread 0 gets the block's sum. BLOCK is a power of two. */
INLINE u64 sum_block(u64 sum, LOCAL u64 *sums) {
    const int me = THREAD_X;
#if REDUCE == SHUFFLE
    sum = sum_warp(sum, 32);
    if (me % 32 == 0)
        sums[me / 32] = sum;
    BARRIER();
    return me < 32 ? sum_warp(sums[me % (BLOCK / 32)], BLOCK / 32) : 0;
#else
    sums[me] = sum;
    BARRIER();
#if REDUCE == SERIAL
    for (int i = 1; me == 0 && i < BLOCK; i++)
        sum += sums[i];
#elif REDUCE == INTERLEAVED_TREE
    UNROLLED_BY(1) for (int gap = 1; gap < BLOCK; gap *= 2) {
        if ((me & (2 * gap - 1)) == 0)
            sums[me] = sum += sums[me + gap];
        BARRIER();
    }
#else
    UNROLLED_BY((REDUCE == UNROLLED_TREE ? 16 : 1)) for (int gap = BLOCK / 2; gap > 0; gap /= 2) {
        if (me < gap)
            sums[me] = sum += sums[me + gap];
        BARRIER();
    }
#endif
    return sum;
#endif
}

#if FINISH == ATOMIC
INLINE void add_to_total(GLOBAL u64 *total, u64 sum) {
#if ON_CUDA
    atomicAdd(total, sum);
#else /* 64-bit atomics are optional, so add the halves and carry */
    volatile GLOBAL u32 *halves = (volatile GLOBAL u32 *)total;
    u32 low = (u32)sum, before = atomic_add(halves, low);
    atomic_add(halves + 1, (u32)(sum >> 32) + (before + low < low));
#endif
}

#elif FINISH == LAST_BLOCK
/* tally[0] counts arrivals above the sum of the blocks' low 32 bits, so one atomic both adds a
 * block's sum and tells whether it came last. The rare high bits go to tally[1]. The last block
 * leaves both zero for the next run. There may be 2^15 blocks. */
#define ARRIVAL (1ull << 47)
#define HAS_HIGH_BITS (1ull << 63)

INLINE void arrive(u64 *total, u64 *tally, u64 sum) {
    if (sum >> 32) {
        atomicAdd(tally + 1, sum >> 32);
        __threadfence();
        atomicOr(tally, HAS_HIGH_BITS);
    }
    u64 mine = ARRIVAL + (u32)sum, all = atomicAdd(tally, mine) + mine;
    if ((all & ~HAS_HIGH_BITS) / ARRIVAL != GROUPS_X)
        return;
    sum = all % ARRIVAL;
    if (all & HAS_HIGH_BITS) {
        __threadfence();
        sum += atomicExch(tally + 1, 0) << 32;
    }
    *total = sum;
    tally[0] = 0;
}
#endif

KERNEL(BLOCK, 1)
sum_squares(GLOBAL u64 *total, const GLOBAL int *RESTRICT values, i64 n, GLOBAL u64 *partial,
            GLOBAL u64 *tally) {
#if FINISH == LAST_BLOCK
    if (THREAD_X == 0 && GROUP_X == 0) /* so that the first atomic does not wait for memory */
        asm volatile("prefetch.global.L2 [%0];" ::"l"(tally));
#endif
    u64 sum = sum_share(values, n);
#if REDUCE != NO_STAGE
    SHARED u64 sums[REDUCE == SHUFFLE ? BLOCK / 32 : BLOCK];
    sum = sum_block(sum, sums);
    if (THREAD_X != 0)
        return;
#endif
#if FINISH == SECOND_KERNEL
    partial[REDUCE == NO_STAGE ? GROUP_X * BLOCK + THREAD_X : GROUP_X] = sum;
#elif FINISH == ATOMIC
    add_to_total(total, sum);
#else
    arrive(total, tally, sum);
#endif
}
