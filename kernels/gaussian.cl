/* Separable Gaussian blur of an f32 plane. taps[d] is the weight at distance d, up to RADIUS.
 * ALGORITHM picks the kernels, and spaces/gaussian.json says how each is launched:
 *     DIRECT  a row pass and a column pass, straight from global memory
 *     TILED   the same through shared tiles
 *     FUSED   one pass, which reads and writes the image once; only it ignores constant_taps */
#include "border.clh"

#define DIRECT 1
#define TILED 2
#define FUSED 3

#define HALO ROUND_UP(RADIUS, HALO_ALIGN)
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

#define BLUR_ARGUMENTS                                                                             \
    GLOBAL float *RESTRICT dst, GLOBAL const float *RESTRICT src, CONSTANT float *RESTRICT taps,   \
        int width, int height
/* The same for a function: Oclgrind cannot run one that was inlined with restrict. */
#define PASS_ARGUMENTS                                                                             \
    GLOBAL float *dst, GLOBAL const float *src, CONSTANT float *taps, int width, int height

#if ALGORITHM != FUSED
INLINE float pixel_at(GLOBAL const float *src, int x, int y, int width, int height) {
    if (border_is_zero(x, width) || border_is_zero(y, height))
        return 0;
    return src[border_index(y, height) * width + border_index(x, width)];
}
#endif

#if ALGORITHM == DIRECT
INLINE void blur_along(int step_x, int step_y, PASS_ARGUMENTS) {
    int x = GROUP_X * BLOCK_X + THREAD_X, y = GROUP_Y * BLOCK_Y + THREAD_Y;
    if (x >= width || y >= height)
        return;
    float sum = 0;
    UNROLLED_AS_TUNED
    for (int d = -RADIUS; d <= RADIUS; d++)
        sum += taps[abs(d)] * pixel_at(src, x + d * step_x, y + d * step_y, width, height);
    dst[y * width + x] = sum;
}

KERNEL(BLOCK_X, BLOCK_Y) gaussian_rows(BLUR_ARGUMENTS) {
    blur_along(1, 0, dst, src, taps, width, height);
}

KERNEL(BLOCK_X, BLOCK_Y) gaussian_columns(BLUR_ARGUMENTS) {
    blur_along(0, 1, dst, src, taps, width, height);
}

#elif ALGORITHM == TILED
#define TILE_ROWS (BLOCK_Y * ROWS)

/* Each thread makes ROWS pixels, one below the other. The pass runs along x if halo_x is not 0. */
INLINE void blur_tile(LOCAL float *tile, int halo_x, int halo_y, PASS_ARGUMENTS) {
    int pitch = BLOCK_X + 2 * halo_x, left = GROUP_X * BLOCK_X, top = GROUP_Y * TILE_ROWS;
    for (int i = THREAD_Y * BLOCK_X + THREAD_X; i < pitch * (TILE_ROWS + 2 * halo_y);
         i += BLOCK_X * BLOCK_Y)
        tile[i] = pixel_at(src, left - halo_x + i % pitch, top - halo_y + i / pitch, width, height);
    BARRIER();

    int center = (halo_y + THREAD_Y * ROWS) * pitch + halo_x + THREAD_X;
    float sums[ROWS] = {0};
    UNROLLED_AS_TUNED
    for (int d = -RADIUS; d <= RADIUS; d++) {
        UNROLLED
        for (int row = 0; row < ROWS; row++)
            sums[row] +=
                constant_taps[abs(d)] * tile[center + row * pitch + d * (halo_x ? 1 : pitch)];
    }
    int x = left + THREAD_X, y = top + THREAD_Y * ROWS;
    UNROLLED
    for (int row = 0; row < ROWS; row++)
        if (x < width && y + row < height)
            dst[(y + row) * width + x] = sums[row];
}

KERNEL(BLOCK_X, BLOCK_Y) gaussian_rows(BLUR_ARGUMENTS) {
    SHARED float tile[TILE_ROWS * (BLOCK_X + 2 * HALO)];
    blur_tile(tile, HALO, 0, dst, src, taps, width, height);
}

KERNEL(BLOCK_X, BLOCK_Y) gaussian_columns(BLUR_ARGUMENTS) {
    SHARED float tile[(TILE_ROWS + 2 * RADIUS) * BLOCK_X];
    blur_tile(tile, 0, RADIUS, dst, src, taps, width, height);
}

#else
/* A block walks along a strip SPAN columns wide, ROWS rows at a time. Each thread filters its
 * VECTOR columns in a sliding window of registers, into a shared tile. While the next rows load,
 * the block filters the tile's rows, in quads of four pixels that are stored at once.
 *
 * Where the width is no multiple of 4, each row goes into the tile shifted by its misalignment, so
 * that quads stay aligned in both memories. That takes four more columns of halo.
 *
 * The strip's height comes from the grid, so one binary serves every height up to MAX_STRIP. */
#define MAX_STRIP 256
#define SPAN (BLOCK_X * VECTOR)
#define PITCH (SPAN + 4)
#define WINDOW (ROWS + 2 * RADIUS)
#define QUAD_REACH CEIL_DIV(RADIUS, 4)
#define QUAD_ROWS (4 / VECTOR) /* rows of the tile that the block covers at once */

typedef struct strip {
    int width, left;            /* the image's width, and the x of the strip's first column */
    int start, direction, rows; /* its first y, the step from row to row, and their count */
    int shifts[4];              /* the misalignment of its rows, which repeats */
    /* In an aligned strip inside the image, a thread's columns are adjacent and move as one vector.
     * Elsewhere they are BLOCK_X apart, so that single loads coalesce. */
    bool is_aligned;
    GLOBAL const float *columns[VECTOR]; /* this thread's, in the image's row 0 */
} strip;

INLINE int shift_of(const strip *s, int row) {
    return (u32)(s->start + s->direction * row) * (u32)s->width % 4;
}

/* Counted in bytes, so that an address costs one multiply-add. */
INLINE GLOBAL const void *in_row(const strip *s, int v, int y) {
    u32 row = BORDER == ZERO ? max(y, 0) : y;
    return (GLOBAL const u8 *)s->columns[v] + (u64)row * (4u * s->width);
}

INLINE void unpack(float *into, float4 quad) {
    into[0] = quad.x, into[1] = quad.y, into[2] = quad.z, into[3] = quad.w;
}

/* Fills `count` rows. ys[i] is the y of row i, or -1 for a row of zeros. */
INLINE void load_rows(float rows[][VECTOR], int count, const strip *s, LOCAL const int *ys) {
    if (s->is_aligned) {
        UNROLLED
        for (int i = 0; i < count; i++) {
#if VECTOR == 4
            unpack(rows[i], *(GLOBAL const float4 *)in_row(s, 0, ys[i]));
#elif VECTOR == 2
            float2 pair = *(GLOBAL const float2 *)in_row(s, 0, ys[i]);
            rows[i][0] = pair.x, rows[i][1] = pair.y;
#endif
        }
    } else {
        UNROLLED
        for (int i = 0; i < count * VECTOR; i++) {
            int row = i / VECTOR, v = i % VECTOR;
            rows[row][v] = *(GLOBAL const float *)in_row(s, v, ys[row]);
        }
    }
}

/* Kept apart from load_rows(), which must not wait for its loads. */
INLINE void zero_outside(float rows[][VECTOR], int count, const strip *s, LOCAL const int *ys) {
    UNROLLED
    for (int i = 0; i < count * VECTOR; i++) {
        int row = i / VECTOR, v = i % VECTOR;
        if (ys[row] < 0 || border_is_zero(s->left + v * BLOCK_X + THREAD_X, s->width))
            rows[row][v] = 0;
    }
}

INLINE float convolve(const float *center, int stride, const float *weights) {
    float sum = weights[RADIUS] * center[-RADIUS * stride];
    UNROLLED
    for (int d = 1 - RADIUS; d <= RADIUS; d++)
        sum = FMA(weights[d < 0 ? -d : d], center[d * stride], sum);
    return sum;
}

INLINE void filter_columns(LOCAL float *tile, float window[][VECTOR], const float *weights,
                           const strip *s) {
    float sums[ROWS * VECTOR];
    UNROLLED
    for (int i = 0; i < ROWS * VECTOR; i++)
        sums[i] = convolve((float *)window + RADIUS * VECTOR + i, VECTOR, weights);
    if (s->is_aligned) {
        UNROLLED
        for (int i = 0; i < ROWS * VECTOR; i += VECTOR) {
#if VECTOR == 4
            ((LOCAL float4 *)(tile + i / 4 * PITCH))[THREAD_X] =
                FLOAT4(sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);
#elif VECTOR == 2
            ((LOCAL float2 *)(tile + i / 2 * PITCH))[THREAD_X] = FLOAT2(sums[i], sums[i + 1]);
#endif
        }
    } else {
        UNROLLED
        for (int i = 0; i < ROWS * VECTOR; i++) {
            int row = i / VECTOR;
            tile[row * PITCH + i % VECTOR * BLOCK_X + THREAD_X + s->shifts[row % 4]] = sums[i];
        }
    }
}

INLINE float4 filter_quad(LOCAL const float4 *center, const float *weights) {
    float near[8 * QUAD_REACH + 4];
    UNROLLED
    for (int i = 0; i <= 2 * QUAD_REACH; i++)
        unpack(near + 4 * i, center[i - QUAD_REACH]);
    const float *first = near + 4 * QUAD_REACH;
    return FLOAT4(convolve(first, 1, weights), convolve(first + 1, 1, weights),
                  convolve(first + 2, 1, weights), convolve(first + 3, 1, weights));
}

/* This thread's quads are at `x`, before the shift, in the strip's `row` and every QUAD_ROWS after.
 * Here they are all inside the image. */
INLINE void store_whole_quads(GLOBAL float *dst, int x, int row, LOCAL const float4 *quads,
                              const float *weights, const strip *s) {
    u32 at = (s->start + s->direction * row) * s->width + x;
    UNROLLED_AS_TUNED
    for (int i = 0; i < ROWS; i += QUAD_ROWS, at += (u32)s->width * QUAD_ROWS * s->direction)
        ((GLOBAL float4 *)dst)[at / 4] = filter_quad(quads + i * (PITCH / 4), weights);
}

/* Here they may overhang the image, or the strip's last row. */
INLINE void store_any_quads(GLOBAL float *dst, int x, int row, LOCAL const float4 *quads,
                            const float *weights, const strip *s) {
    UNROLLED_BY(1)
    for (int i = 0; i < min(ROWS, s->rows - row); i += QUAD_ROWS) {
        GLOBAL float *line = dst + (s->start + s->direction * (row + i)) * s->width;
        int first = x - shift_of(s, row + i);
        float4 quad = filter_quad(quads + i * (PITCH / 4), weights);
        if (first >= 0 && first + 4 <= s->width) {
            *(GLOBAL float4 *)(line + first) = quad;
        } else {
            float parts[4];
            unpack(parts, quad);
            UNROLLED
            for (int k = 0; k < 4; k++)
                if ((u32)(first + k) < (u32)s->width)
                    line[first + k] = parts[k];
        }
    }
}

INLINE void find_strip(strip *s, GLOBAL const float *src, int width, int height, int left_halo) {
    int rows = ROUND_UP(CEIL_DIV((u32)height, (u32)GROUPS_Y), ROWS), top = GROUP_Y * rows;
    s->width = width;
    s->left = GROUP_X * (SPAN - left_halo - HALO) - left_halo;
    s->rows = min(rows, height - top);
    /* Odd strips walk upwards, so that neighbours read the rows they share at the same time, while
     * those are in the cache. */
    s->direction = GROUP_Y & 1 ? -1 : 1;
    s->start = GROUP_Y & 1 ? top + s->rows - 1 : top;
    UNROLLED
    for (int i = 0; i < 4; i++)
        s->shifts[i] = shift_of(s, i);
    s->is_aligned = VECTOR > 1 && width % 4 == 0 && s->left >= 0 && s->left + SPAN <= width;
    UNROLLED
    for (int v = 0; v < VECTOR; v++) {
        int spread = border_index(s->left + v * BLOCK_X + THREAD_X, width);
        s->columns[v] = src + (s->is_aligned ? s->left + THREAD_X * VECTOR : spread);
    }
}

KERNEL(BLOCK_X, 1) gaussian_fused(BLUR_ARGUMENTS) {
    SHARED float4 tile[ROWS * PITCH / 4];
    SHARED int ys[MAX_STRIP + WINDOW] ALIGNED(16);
    int left_halo = HALO + (width % 4 ? 4 : 0);
    strip s;
    find_strip(&s, src, width, height, left_halo);
    UNROLLED_BY(1)
    for (int i = THREAD_X; i < s.rows + WINDOW; i += BLOCK_X) {
        int y = s.start + s.direction * (i - RADIUS);
        ys[i] = border_is_zero(y, height) ? -1 : border_index(y, height);
    }
    BARRIER();

    float window[WINDOW][VECTOR], weights[RADIUS + 1];
    load_rows(window, WINDOW, &s, ys);
    UNROLLED
    for (int d = 0; d <= RADIUS; d++)
        weights[d] = taps[d];
    int column = (u32)THREAD_X % (SPAN / 4) * 4, row = (u32)THREAD_X / (SPAN / 4);
    int x = s.left + column;
    bool has_quads = column >= left_halo && column < SPAN - HALO && x < width + left_halo - HALO;
    bool overhangs = width % 4 && (s.left < 0 || s.left + SPAN > width);
    LOCAL const float4 *quads = tile + row * (PITCH / 4) + column / 4;

    UNROLLED_BY(1)
    for (int done = 0; done < s.rows; done += ROWS) {
        if (BORDER == ZERO)
            zero_outside(window, WINDOW, &s, ys + done);
        filter_columns((LOCAL float *)tile, window, weights, &s);
        float next[ROWS][VECTOR] = {{0}};
        if (done + ROWS < s.rows)
            load_rows(next, ROWS, &s, ys + done + WINDOW);
        BARRIER();
        if (has_quads && (overhangs || done + ROWS > s.rows))
            store_any_quads(dst, x, done + row, quads, weights, &s);
        else if (has_quads)
            store_whole_quads(dst, x, done + row, quads, weights, &s);
        BARRIER();
        UNROLLED
        for (int i = 0; i < WINDOW * VECTOR; i++) {
            int from = i / VECTOR + ROWS, v = i % VECTOR;
            window[i / VECTOR][v] = from < WINDOW ? window[from][v] : next[from - WINDOW][v];
        }
    }
}
#endif
