/* gaussian of 8-bit samples on tensor cores. Each pass is the product of a band matrix of taps and
 * one channel's samples, in tiles of 16 by 16. A block walks along a strip SPAN samples wide, 16
 * rows a step, and a warp takes VECTOR tiles of each channel. The row pass leaves its sums just
 * where the column pass reads them.
 *
 * A tap or a sum is two f16 numbers, the second for what the first lacks, so results are as near as
 * f32's. */
#include "samples.clh"
#include "tensor_cores.clh"

#define MAX_STRIP 256
#define REACH (RADIUS * CHANNELS)
#define TILES (VECTOR * CHANNELS)
#define SPAN (BLOCK_X / 32 * TILES * 16)
#define BAND CEIL_DIV(16 + 2 * RADIUS, 16) /* the tiles of input under one of output, either way */
/* Odd numbers of 16 bytes spread a tile's rows over the banks. */
#define LINE ((SPAN / 16 + (BAND - 1) * CHANNELS + 1 | 1) * 16)
#define OUT_LINE ((SPAN / 16 + 1 | 1) * 16)

#include "gaussian_lines.clh"

/* A byte is taken as a subnormal f16, which scales it by 2^-24. Taps are scaled up in return. */
#define TAP_SCALE 32768.0f
#define SUM_SCALE (TAP_SCALE * TAP_SCALE / 16777216.0f)

/* Two numbers, each the sum of an f16 in x and a far smaller one in y. */
INLINE uint2 split_pair(float first, float second) {
    const u32 high = pack_halves(first, second);
    const float2 kept = unpack_halves(high);
    return make_uint2(high, pack_halves(first - kept.x, second - kept.y));
}

typedef struct band_tile {
    u32 high[4], low[4];
} band_tile;

/* table[i] gets the taps at i - 16 - RADIUS and at the next. */
INLINE void fill_table(uint2 *table, const float *taps) {
    const auto tap = [&](int d) { return abs(d) <= RADIUS ? TAP_SCALE * taps[abs(d)] : 0.0f; };
    UNROLLED_BY(1) for (int i = THREAD_X; i < 16 * BAND + 16; i += BLOCK_X)
        table[i] = split_pair(tap(i - 16 - RADIUS), tap(i - 15 - RADIUS));
}

/* `at` is the entry of the thread's first word. Its second word's terms are `apart` further on, and so
 * is the output of its lower row. Unless it is volatile, equal words share a register, and are then
 * copied for every product. */
INLINE band_tile read_band(const volatile uint2 *at, int apart) {
    return {{at[0].x, at[-apart].x, at[apart].x, at[0].x},
            {at[0].y, at[-apart].y, at[apart].y, at[0].y}};
}

/* Byte `at` and the same channel's next, each in half of a word. */
INLINE u32 widen_pair(const u32 *words, int at) {
    const int next = at + CHANNELS;
    if (at / 4 == next / 4)
        return __byte_perm(words[at / 4], 0, 0x4040 + at % 4 + (next % 4 << 8));
    return __byte_perm(words[at / 4], words[next / 4], at % 4 + (4 + next % 4 << 8)) & 0x00FF00FF;
}

/* Filters 8 rows, and leaves their sums transposed. The order of a tile's columns is free, and is such
 * that a thread reads and writes four neighbouring pixels. */
INLINE void filter_rows(float sums[TILES][4], const u32 *words, int shift, const band_tile *band) {
    UNROLLED for (int group = 0; group < VECTOR + BAND - 1; group++) {
        u32 pixels[CHANNELS];
        UNROLLED for (int i = 0; i < CHANNELS; i++)
            pixels[i] = word_at(words + 4 * CHANNELS * group + i, shift);
        UNROLLED for (int tile = 0; tile < TILES; tile++) {
            const int channel = tile % CHANNELS, place = group - tile / CHANNELS;
            const u32 samples[2] = {widen_pair(pixels, channel),
                                    widen_pair(pixels, channel + 2 * CHANNELS)};
            if (place >= 0 && place < BAND) {
                add_product_of_halves(sums[tile], band[place].low, samples);
                add_product_of_halves(sums[tile], band[place].high, samples);
            }
        }
    }
}

/* Adds 8 columns of this step's rows to each tile that depends on them. pending[0] is then whole. */
INLINE void filter_columns(float pending[BAND][4], const float upper[2], const float lower[2],
                           const band_tile *band) {
    const uint2 first = split_pair(upper[0], upper[1]), second = split_pair(lower[0], lower[1]);
    const u32 high[2] = {first.x, second.x}, low[2] = {first.y, second.y};
    UNROLLED for (int i = 0; i < BAND; i++) {
        UNROLLED for (int j = 0; j < 4; j++)
            pending[i][j] = i + 1 < BAND ? pending[i + 1][j] : 0.0f;
        add_product_of_halves(pending[i], band[BAND - 1 - i].low, high);
        add_product_of_halves(pending[i], band[BAND - 1 - i].high, low);
        add_product_of_halves(pending[i], band[BAND - 1 - i].high, high);
    }
}

/* Of four pixels in the thread's upper or lower row. */
INLINE void store_pixels(u32 *to, float pending[CHANNELS][2][BAND][4], int is_lower) {
    const auto level = [&](int at) {
        const int x = at / CHANNELS;
        const float sum = pending[at % CHANNELS][x / 2][0][2 * is_lower + x % 2];
        return as_uint(FMA(sum, 1 / SUM_SCALE, TWO_23));
    };
    UNROLLED for (int at = 0; at < 4 * CHANNELS; at += 4)
        to[at / 4] = __byte_perm(__byte_perm(level(at), level(at + 1), 0x40),
                                 __byte_perm(level(at + 2), level(at + 3), 0x40), 0x5410);
}

/* Filters a step's lines into the warp's part of `out`, which is BAND - 1 steps behind. */
INLINE void filter_step(u8 (*out)[OUT_LINE], float pending[TILES][2][BAND][4], const u8 (*in)[LINE],
                        const int shifts[2], const band_tile *row_band, const band_tile *column_band) {
    const int word = (u32)THREAD_X / 32 * TILES * 4 + IN_QUAD * CHANNELS;
    float sums[2][TILES][4] = {{{0.0f}}};
    UNROLLED for (int h = 0; h < 2; h++)
        filter_rows(sums[h], (const u32 *)in[QUAD + 8 * h] + word + shifts[h] / 4, shifts[h], row_band);
    UNROLLED for (int i = 0; i < 2 * TILES; i++)
        filter_columns(pending[i / 2][i % 2], sums[0][i / 2] + i % 2 * 2, sums[1][i / 2] + i % 2 * 2,
                       column_band);
    UNROLLED for (int i = 0; i < 2 * VECTOR; i++)
        store_pixels((u32 *)out[QUAD + i % 2 * 8] + word + i / 2 * 4 * CHANNELS,
                     pending + i / 2 * CHANNELS, i % 2);
}

KERNEL(BLOCK_X, 1)
gaussian_tensor(u8 *RESTRICT dst, const u8 *RESTRICT src, const float *RESTRICT taps, int width,
                int height, int dst_pitch, int src_pitch) {
    SHARED u8 in[2][16][LINE] ALIGNED(16), out[2][16][OUT_LINE] ALIGNED(16);
    SHARED uint2 table[16 * BAND + 16];
    SHARED int row_starts[MAX_STRIP + 16 * BAND]; /* in src; -1 for a row of zeros */

    const int left = GROUP_X * SPAN, count = min(SPAN, width * CHANNELS - left);
    const int strip_rows = ROUND_UP(CEIL_DIV((u32)height, (u32)GROUPS_Y), 16);
    const int top = GROUP_Y * strip_rows, rows = min(strip_rows, height - top);
    const int steps = CEIL_DIV(rows, 16) + BAND - 1;
    /* Odd strips walk upwards, so that neighbours read the rows they share at the same time. */
    const int direction = GROUP_Y & 1 ? -1 : 1, start = GROUP_Y & 1 ? top + rows - 1 : top;
    const int line = (u32)THREAD_X / LINE_THREADS;
    UNROLLED_BY(1) for (int i = THREAD_X; i < 16 * steps; i += BLOCK_X) {
        int y = start + direction * (i - RADIUS);
        row_starts[i] = border_is_zero(y, height) ? -1 : border_index(y, height) * src_pitch;
    }
    BARRIER();
    const auto row_of = [&](int i) {
        return BORDER == ZERO && row_starts[i] < 0 ? nullptr : src + row_starts[i];
    };
    const auto load_step = [&](int step) {
        if (step * 16 + line < rows + 2 * RADIUS)
            load_line(in[step & 1][line], row_of(step * 16 + line), left - REACH,
                      left + count + REACH, width);
    };

    load_step(0);
    fill_table(table, taps);
    BARRIER();
    band_tile row_band[BAND], column_band[BAND];
    UNROLLED for (int i = 0; i < BAND; i++) {
        row_band[i] = read_band(table + 16 + 16 * i + 4 * IN_QUAD - (QUAD / 2 * 4 + QUAD % 2), 2);
        column_band[i] = read_band(table + 16 + 16 * i + 2 * IN_QUAD - QUAD, 8);
    }

    float pending[TILES][2][BAND][4] = {{{{0.0f}}}};
    /* While a step is filtered, the next one loads and the last one is stored. */
    UNROLLED_BY(1) for (int step = 0;; step++) {
        await_copies();
        BARRIER();
        const int done = (step - BAND) * 16 + line;
        if (done >= 0 && done < rows)
            store_line(dst + ((start + direction * done) * dst_pitch + left),
                       out[~step & 1][line], count);
        if (step == steps)
            break;
        load_step(step + 1);
        int shifts[2];
        UNROLLED for (int h = 0; h < 2; h++)
            shifts[h] = past_a_chunk((size_t)row_of(step * 16 + 8 * h + QUAD) + left - REACH);
        filter_step(out[step & 1], pending, in[step & 1], shifts, row_band, column_band);
    }
}
