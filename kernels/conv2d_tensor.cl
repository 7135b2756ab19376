/* conv2d on tensor cores, in TF32 or f16, as the product of the weights [filter][term] and the inputs
 * under each output [term][pixel]. A term is a tap of a channel, and pixels run on through the batch.
 *
 * A warp keeps BLOCK_K filters of 8 * TILE_X pixels, and reads its operands straight from the caches.
 * A block is BLOCK_X such warps, in as many slices as THREADS allows, which share out the terms. So
 * do `parts` blocks; then each writes its own f32 copy of the output for conv2d_combine.cl. */
#include "conv2d_shape.clh"

#define FILTER_TILES (BLOCK_K / 16)
#define SLICES (THREADS / 32 / BLOCK_X)
#define PIXELS (BLOCK_X * TILE_X * 8)
#define SUMS_PITCH ((PIXELS / 8 | 1) * 8) /* spreads a tile's rows over the banks */

/* The order of terms within a product is free. So a thread takes RUN neighbouring ones, which make
 * four words of weights, and the four threads of a quad take a step. */
#define IN_A_WORD (IS_HALF ? 2 : 1)
#define RUN (4 * IN_A_WORD)
#define STEP (4 * RUN)

#if UNFINISHED
typedef float result;
#else
typedef element result;
#endif

/* Where a pixel's window starts. Bit i of `inside` says that its row i is inside the image, and bit
 * 8 + i that its column i is. */
typedef struct window {
    int start;
    u32 inside;
} window;

INLINE window find_window(u32 pixel, int width, int height, int image_pitch, int images) {
    const u32 out_width = OUT_LENGTH(width), out_height = OUT_LENGTH(height);
    const u32 row = pixel / out_width, image = row / out_height;
    const int x = pixel % out_width * STRIDE - PAD, y = row % out_height * STRIDE - PAD;
    window own = {(int)(image * image_pitch + y * width + x), 0};
    UNROLLED for (int i = 0; i < KERNEL_SIZE; i++) {
        own.inside |= (u32)(image < images && (u32)(y + i * DILATION) < (u32)height) << i;
        own.inside |= (u32)((u32)(x + i * DILATION) < (u32)width) << (8 + i);
    }
    return own;
}

INLINE u32 bits_of(const element *from, bool is_present) {
#if IS_HALF
    return is_present ? *from : 0;
#else
    return as_uint(is_present ? *from : 0.0f);
#endif
}

/* Tensor cores would cut the bits off, which makes every sum a little too small. */
INLINE u32 rounded(u32 word) {
#if !IS_HALF
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(as_float(word)));
#endif
    return word;
}

/* Terms from `end` on are zeros. */
INLINE void load_weights(u32 *words, const element *filter, int first, int end) {
    if (WHOLE_RUNS) { /* so each filter is aligned too */
        uint4 four = first < end ? *(const uint4 *)(filter + first) : make_uint4(0, 0, 0, 0);
        words[0] = four.x, words[1] = four.y, words[2] = four.z, words[3] = four.w;
        return;
    }
    UNROLLED for (int i = 0; i < RUN; i++) {
        u32 bits = bits_of(filter + first + i, first + i < end);
        words[i / IN_A_WORD] = i % IN_A_WORD ? words[i / IN_A_WORD] | bits << 16 : bits;
    }
}

INLINE void load_inputs(u32 words[TILE_X][4], const element *input, const window *windows,
                        int first, int end, int width, int height) {
    UNROLLED for (int i = 0; i < RUN; i++) {
        const u32 term = first + i, row = term % TAPS / KERNEL_SIZE, column = term % KERNEL_SIZE;
        const u32 needed = term < end ? 1u << row | 256u << column : ~0u;
        const int offset = (term / TAPS * height + row * DILATION) * width + column * DILATION;
        UNROLLED for (int x = 0; x < TILE_X; x++) {
            u32 bits = bits_of(input + (windows[x].start + offset), (needed & ~windows[x].inside) == 0);
            u32 *word = &words[x][i / IN_A_WORD];
            *word = i % IN_A_WORD ? *word | bits << 16 : bits;
        }
    }
}

/* Two words of each operand. `upper` and `lower` are filters that are 8 apart. */
INLINE void multiply(float *sums, const u32 *upper, const u32 *lower, const u32 *inputs) {
#if IS_HALF
#define SHAPE "m16n8k16.row.col.f32.f16.f16.f32"
#else
#define SHAPE "m16n8k8.row.col.f32.tf32.tf32.f32"
#endif
    asm("mma.sync.aligned." SHAPE " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(rounded(upper[0])), "r"(rounded(lower[0])), "r"(rounded(upper[1])),
          "r"(rounded(lower[1])), "r"(rounded(inputs[0])), "r"(rounded(inputs[1])));
}

typedef struct operands {
    u32 weights[2 * FILTER_TILES][4], inputs[TILE_X][4];
} operands;

/* Adds up the slices' sums of 16 filters, [slice][filter][pixel], and stores them. */
INLINE void store_tile(result *output, const float *table, const element *bias, int present,
                       int out_plane, int image_pitch, int images, float slope) {
    UNROLLED_BY(1) for (u32 i = THREAD_X; i < 16 * PIXELS; i += THREADS) {
        const u32 filter = i / PIXELS, pixel = GROUP_X * PIXELS + i % PIXELS;
        const u32 image = pixel / out_plane;
        if ((int)filter >= present || image >= images)
            continue;
        float sum = UNFINISHED ? 0.0f : load_element(bias + filter);
        UNROLLED for (int slice = 0; slice < SLICES; slice++)
            sum += table[(slice * 16 + filter) * SUMS_PITCH + i % PIXELS];
        result *to = output + (image * image_pitch + filter * out_plane + pixel % out_plane);
#if UNFINISHED
        *to = sum;
#else
        store_element(to, leaky(sum, slope));
#endif
    }
}

KERNEL(THREADS, 1) conv2d_tensor(LAYER_ARGUMENTS(result)) {
    SHARED float table[SLICES * 16 * SUMS_PITCH] ALIGNED(8);
    const int warp = THREAD_X / 32, across = warp % BLOCK_X, slice = warp / BLOCK_X;
    const int quad = THREAD_X % 32 / 4, in_quad = THREAD_X % 4;
    const int group = GROUP_Z / parts, part = GROUP_Z % parts, first_filter = GROUP_Y * BLOCK_K;
    const int terms = channels * TAPS, share = ROUND_UP(CEIL_DIV(terms, parts), STEP);
    const int end = min((part + 1) * share, terms), plane = width * height;
    input += group * channels * plane;

    const element *rows[2 * FILTER_TILES];
    UNROLLED for (int k = 0; k < 2 * FILTER_TILES; k++)
        rows[k] = weights + (group * filters + min(first_filter + 8 * k + quad, filters - 1)) * terms;
    window windows[TILE_X];
    UNROLLED for (int x = 0; x < TILE_X; x++)
        windows[x] = find_window(GROUP_X * PIXELS + (across * TILE_X + x) * 8 + quad, width, height,
                                 groups * channels * plane, images);

    float sums[FILTER_TILES][TILE_X][4] = {{{0.0f}}};
    UNROLLED_BY(1) for (int at = part * share + slice * UNROLL * STEP; at < end;
                        at += SLICES * UNROLL * STEP) {
        operands steps[UNROLL]; /* all are on their way before any is waited for */
        UNROLLED for (int u = 0; u < UNROLL; u++) {
            const int first = at + u * STEP + in_quad * RUN;
            UNROLLED for (int k = 0; k < 2 * FILTER_TILES; k++)
                load_weights(steps[u].weights[k], rows[k], first, end);
            load_inputs(steps[u].inputs, input, windows, first, end, width, height);
        }
        UNROLLED for (int i = 0; i < UNROLL * 2 * FILTER_TILES * TILE_X; i++) {
            const int x = i % TILE_X, k = i / TILE_X % FILTER_TILES, pair = i / (TILE_X * FILTER_TILES);
            const operands *own = &steps[pair / 2];
            multiply(sums[k][x], own->weights[2 * k] + pair % 2 * 2,
                     own->weights[2 * k + 1] + pair % 2 * 2, own->inputs[x] + pair % 2 * 2);
        }
    }

    const int out_plane = OUT_LENGTH(width) * OUT_LENGTH(height);
    const int image_pitch = groups * filters * out_plane, filter = group * filters + first_filter;
    output += (i64)part * images * image_pitch + filter * out_plane;
    float *mine = table + (slice * 16 + quad) * SUMS_PITCH + across * TILE_X * 8 + 2 * in_quad;
    UNROLLED for (int k = 0; k < FILTER_TILES; k++) {
        UNROLLED for (int x = 0; x < TILE_X; x++) {
            *(float2 *)(mine + 8 * x) = FLOAT2(sums[k][x][0], sums[k][x][1]);
            *(float2 *)(mine + 8 * x + 8 * SUMS_PITCH) = FLOAT2(sums[k][x][2], sums[k][x][3]);
        }
        BARRIER();
        store_tile(output + 16 * k * out_plane, table, bias + filter + 16 * k,
                   filters - first_filter - 16 * k, out_plane, image_pitch, images, slope);
        BARRIER();
    }
}
