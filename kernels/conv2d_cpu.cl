/* conv2d for a CPU, as a matrix product. One thread makes a panel of VECTOR vectors of consecutive
 * outputs, for BLOCK_K filters. It gathers the inputs under them, DEPTH channels at a time, into
 * rows, one for each weight of a filter. TILE_K filters at a time then run over those rows. */
#include "conv2d_shape.clh"

#include "lanes.clh"

#define PANEL (VECTOR * LANES)
#define NO_RUN INT_MIN

/* Where one tap of one vector of outputs reads, within a channel. */
typedef struct reads {
    int at[LANES]; /* -1 in the padding */
    int run;       /* if the others follow one another in memory, where lane 0's would be */
} reads;

INLINE void find_reads(reads *taps, int pixel, int width, int height, int out_width) {
    int left[LANES], top[LANES], x = pixel % out_width, y = pixel / out_width;
    UNROLLED_BY(1)
    for (int i = 0; i < LANES; i++) {
        left[i] = x * STRIDE - PAD, top[i] = y * STRIDE - PAD;
        if (++x == out_width)
            x = 0, y++;
    }
    bool rows_join = STRIDE == 1 && (out_width == width || top[0] == top[LANES - 1]);
    UNROLLED_BY(1)
    for (int tap = 0; tap < TAPS; tap++) {
        int_lanes xs = INT_LANES_AT(left) + tap % KERNEL_SIZE * DILATION;
        int_lanes ys = INT_LANES_AT(top) + tap / KERNEL_SIZE * DILATION;
        int_lanes inside = xs >= 0 & xs < width & ys >= 0 & ys < height;
        INT_LANES_AT(taps[tap].at) = (ys & inside) * width + xs | ~inside;
        taps[tap].run = rows_join ? ys.s0 * width + xs.s0 : NO_RUN;
    }
}

/* `plane` is where the channel starts among the input's `count` elements. */
INLINE lanes gather(const reads *r, GLOBAL const float *input, int plane, int count) {
    if (r->run != NO_RUN && plane + r->run >= 0 && plane + r->run <= count - LANES)
        return INT_LANES_AT(r->at) < 0 ? (lanes)0 : GLOBAL_LANES_AT(input + (plane + r->run));
    float values[LANES];
    for (int i = 0; i < LANES; i++)
        values[i] = input[plane + max(r->at[i], 0)];
    return INT_LANES_AT(r->at) < 0 ? (lanes)0 : LANES_AT(values);
}

/* `filters` are the offsets of the filters' weights. */
INLINE void multiply(lanes *totals, const lanes *rows, int row_count, GLOBAL const float *weights,
                     const int *filters) {
    lanes sums[TILE_K * VECTOR];
    UNROLLED
    for (int i = 0; i < TILE_K * VECTOR; i++)
        sums[i] = totals[i];
    UNROLLED_BY(1)
    for (int row = 0; row < row_count; row++) {
        UNROLLED
        for (int i = 0; i < TILE_K * VECTOR; i++)
            sums[i] += (weights + filters[i / VECTOR])[row] * rows[row * VECTOR + i % VECTOR];
    }
    UNROLLED
    for (int i = 0; i < TILE_K * VECTOR; i++)
        totals[i] = sums[i];
}

INLINE void store_some(GLOBAL float *to, lanes values, int count) {
    float each[LANES];
    if (count >= LANES) {
        GLOBAL_LANES_AT(to) = values;
        return;
    }
    LANES_AT(each) = values;
    UNROLLED_BY(1)
    for (int i = 0; i < count; i++)
        to[i] = each[i];
}

KERNEL(1, 1) conv2d_panels(LAYER_ARGUMENTS(float)) {
    int out_width = OUT_LENGTH(width), pixels = out_width * OUT_LENGTH(height);
    output += GROUP_Z * filters * pixels;
    input += GROUP_Z * channels * height * width;
    weights += GROUP_Z % groups * filters * channels * TAPS;
    bias += GROUP_Z % groups * filters;
    int first_pixel = GROUP_X * PANEL, first_filter = GROUP_Y * BLOCK_K;
    int filter_count = min(BLOCK_K, filters - first_filter), offsets[BLOCK_K];
    reads taps[VECTOR][TAPS];
    lanes rows[DEPTH * TAPS * VECTOR], totals[BLOCK_K * VECTOR];
    UNROLLED_BY(1)
    for (int v = 0; v < VECTOR; v++)
        find_reads(taps[v], first_pixel + v * LANES, width, height, out_width);
    UNROLLED_BY(1)
    for (int k = 0; k < ROUND_UP(filter_count, TILE_K); k++) {
        int filter = min(first_filter + k, filters - 1);
        offsets[k] = filter * channels * TAPS;
        for (int v = 0; v < VECTOR; v++)
            totals[k * VECTOR + v] = bias[filter];
    }

    for (int first = 0; first < channels; first += DEPTH) {
        int depth = min(DEPTH, channels - first);
        UNROLLED_BY(1)
        for (int i = 0; i < TAPS * VECTOR; i++) {
            UNROLLED_BY(1)
            for (int c = 0; c < depth; c++)
                rows[c * TAPS * VECTOR + i] =
                    gather(&taps[i % VECTOR][i / VECTOR], input, (first + c) * width * height,
                           channels * width * height);
        }
        UNROLLED_BY(1)
        for (int k = 0; k < filter_count; k += TILE_K)
            multiply(totals + k * VECTOR, rows, depth * TAPS, weights + first * TAPS, offsets + k);
    }

    UNROLLED_BY(1)
    for (int i = 0; i < filter_count * VECTOR; i++) {
        int pixel = first_pixel + i % VECTOR * LANES;
        store_some(output + (first_filter + i / VECTOR) * pixels + pixel,
                   totals[i] < 0 ? totals[i] * slope : totals[i], pixels - pixel);
    }
}
