/* Separable Gaussian blur of an image. taps[d] is the weight at distance d, up to RADIUS.
 * ALGORITHM picks the kernels, and spaces/gaussian.json says how each is launched:
 *     DIRECT  a row pass and a column pass, straight from global memory
 *     TILED   the same through shared tiles
 *     FUSED   one pass, which reads and writes the image once; only it ignores constant_taps */
#include "samples.clh"

#define DIRECT 1
#define TILED 2
#define FUSED 3

/* A row is taken as a line of samples, in which a channel's neighbours are CHANNELS apart. */
#define REACH (RADIUS * CHANNELS)
#define HALO ROUND_UP(REACH, HALO_ALIGN)
#if UNROLL == 0
#define UNROLLED_AS_TUNED UNROLLED
#else
#define UNROLLED_AS_TUNED UNROLLED_BY(UNROLL)
#endif

#if ON_CUDA
__constant__ float constant_taps[RADIUS + 1];
#else
#define constant_taps taps
#endif

#define BLUR_ARGUMENTS(to, from)                                                                   \
    GLOBAL to *RESTRICT dst, GLOBAL const from *RESTRICT src, CONSTANT float *RESTRICT taps,       \
        int width, int height, int dst_pitch, int src_pitch

#if ALGORITHM != FUSED
/* One pass: along the rows from samples to floats, or down the columns from those to samples. */
typedef struct pass {
    bool along_rows;
    GLOBAL void *dst;
    GLOBAL const void *src;
    int width, height, dst_pitch, src_pitch;
} pass;

#define THE_PASS(along_rows) {along_rows, dst, src, width, height, dst_pitch, src_pitch}

INLINE float sample_at(const pass *p, int x, int y) {
    if (border_is_zero(pixel_of(x), p->width) || border_is_zero(y, p->height))
        return 0;
    int at = border_index(y, p->height) * p->src_pitch + border_sample(x, p->width);
    return p->along_rows ? ((GLOBAL const sample *)p->src)[at] : ((GLOBAL const float *)p->src)[at];
}

INLINE void store(const pass *p, int x, int y, float sum) {
    int at = y * p->dst_pitch + x;
    if (p->along_rows)
        ((GLOBAL float *)p->dst)[at] = sum;
    else
        ((GLOBAL sample *)p->dst)[at] = to_sample(sum);
}
#endif

#if ALGORITHM == DIRECT
INLINE void blur_along(const pass *p, int step_x, int step_y, CONSTANT float *taps) {
    int x = GROUP_X * BLOCK_X + THREAD_X, y = GROUP_Y * BLOCK_Y + THREAD_Y;
    if (x >= p->width * CHANNELS || y >= p->height)
        return;
    float sum = 0;
    UNROLLED_AS_TUNED
    for (int d = -RADIUS; d <= RADIUS; d++)
        sum += taps[abs(d)] * sample_at(p, x + d * step_x, y + d * step_y);
    store(p, x, y, sum);
}

KERNEL(BLOCK_X, BLOCK_Y) gaussian_rows(BLUR_ARGUMENTS(float, sample)) {
    pass own = THE_PASS(true);
    blur_along(&own, CHANNELS, 0, taps);
}

KERNEL(BLOCK_X, BLOCK_Y) gaussian_columns(BLUR_ARGUMENTS(sample, float)) {
    pass own = THE_PASS(false);
    blur_along(&own, 0, 1, taps);
}

#elif ALGORITHM == TILED
#define TILE_ROWS (BLOCK_Y * ROWS)

/* Each thread makes ROWS samples, one below the other. */
INLINE void blur_tile(const pass *p, LOCAL float *tile, int halo_x, int halo_y, CONSTANT float *taps) {
    int pitch = BLOCK_X + 2 * halo_x, left = GROUP_X * BLOCK_X, top = GROUP_Y * TILE_ROWS;
    for (int i = THREAD_Y * BLOCK_X + THREAD_X; i < pitch * (TILE_ROWS + 2 * halo_y);
         i += BLOCK_X * BLOCK_Y)
        tile[i] = sample_at(p, left - halo_x + i % pitch, top - halo_y + i / pitch);
    BARRIER();

    int center = (halo_y + THREAD_Y * ROWS) * pitch + halo_x + THREAD_X;
    float sums[ROWS] = {0};
    UNROLLED_AS_TUNED
    for (int d = -RADIUS; d <= RADIUS; d++) {
        UNROLLED
        for (int row = 0; row < ROWS; row++)
            sums[row] += constant_taps[abs(d)] *
                         tile[center + row * pitch + d * (halo_x ? CHANNELS : pitch)];
    }
    int x = left + THREAD_X, y = top + THREAD_Y * ROWS;
    UNROLLED
    for (int row = 0; row < ROWS; row++)
        if (x < p->width * CHANNELS && y + row < p->height)
            store(p, x, y + row, sums[row]);
}

KERNEL(BLOCK_X, BLOCK_Y) gaussian_rows(BLUR_ARGUMENTS(float, sample)) {
    SHARED float tile[TILE_ROWS * (BLOCK_X + 2 * HALO)];
    pass own = THE_PASS(true);
    blur_tile(&own, tile, HALO, 0, taps);
}

KERNEL(BLOCK_X, BLOCK_Y) gaussian_columns(BLUR_ARGUMENTS(sample, float)) {
    SHARED float tile[(TILE_ROWS + 2 * RADIUS) * BLOCK_X];
    pass own = THE_PASS(false);
    blur_tile(&own, tile, 0, RADIUS, taps);
}

#else
#include "gaussian_fused.clh"
#endif
