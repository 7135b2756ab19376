/* conv2d on tensor cores, in TF32 or f16, as the product of the weights [filter][term] and the inputs
 * under each output [term][pixel]. A term is a tap of a channel, and pixels run on through the batch.
 *
 * A warp keeps BLOCK_K filters of 8 * TILE_X pixels, and reads its operands straight from the caches.
 * A block is BLOCK_X such warps, in as many slices as THREADS allows, which share out the terms. So
 * do `parts` blocks; then each writes its own f32 copy of the output for conv2d_combine.cl. */
#include "conv2d_shape.clh"
#include "tensor_cores.clh"

#define FILTER_TILES (BLOCK_K / 16)
#define SLICES (THREADS / 32 / BLOCK_X)
#define PIXELS (BLOCK_X * TILE_X * 8)

/* The order of terms within a product is free. So a thread takes RUN neighbouring ones, which make
 * four words of weights, and the four threads of a quad take a step. */
#define IN_A_WORD (IS_HALF ? 2 : 1)
#define RUN (4 * IN_A_WORD)
#define STEP (4 * RUN)

/* So is the order of pixels, and a thread reads TILE_X neighbouring ones. With WHOLE_STRIPS every such
 * strip of outputs is aligned, and within one image. */
#define STRIP (WHOLE_STRIPS ? TILE_X : 1)
#define INPUTS_ARE_STRIPS (POINTWISE && WHOLE_STRIPS)

template <typename T> struct ALIGNED(sizeof(T) * STRIP < 16 ? sizeof(T) * STRIP : 16) strip_of {
    T at[STRIP];
};

/* A short layer is mostly waiting, so even its few divisions count. */
INLINE u32 image_of(u32 place, u32 in_an_image) {
    return HAS_INSTANCES ? place / in_an_image : 0;
}

#include "conv2d_tensor_load.clh"
#include "conv2d_tensor_store.clh"

INLINE void multiply(float sums[FILTER_TILES][TILE_X][4], const operands *step) {
    const auto ready = [](u32 word) { return IS_HALF ? word : rounded_to_tf32(word); };
    UNROLLED for (int i = 0; i < 2 * FILTER_TILES * TILE_X; i++) {
        const int x = i % TILE_X, k = i / TILE_X % FILTER_TILES, at = i / (TILE_X * FILTER_TILES) * 2;
        const u32 *upper = step->weights[2 * k] + at, *lower = step->weights[2 * k + 1] + at;
        const u32 weights[4] = {ready(upper[0]), ready(lower[0]), ready(upper[1]), ready(lower[1])};
        const u32 inputs[2] = {ready(input_word(step, x, at)), ready(input_word(step, x, at + 1))};
        if (IS_HALF)
            add_product_of_halves(sums[k][x], weights, inputs);
        else
            add_product_of_tf32(sums[k][x], weights, inputs);
    }
}

KERNEL_EAGER(THREADS) conv2d_tensor(LAYER_ARGUMENTS(result)) {
    const u32 warp = (u32)THREAD_X / 32, across = warp % BLOCK_X;
    const u32 slice = SLICES > 1 ? warp / BLOCK_X : 0;
    const u32 count = UNFINISHED ? parts : 1, group = HAS_INSTANCES ? GROUP_Z / count : 0;
    const u32 part = UNFINISHED ? GROUP_Z - group * count : 0;
    const int terms = channels * TAPS, share = ROUND_UP(CEIL_DIV(terms, count), STEP);
    const int end = min((int)(part + 1) * share, terms), first_filter = GROUP_Y * BLOCK_K;
    input += group * channels * width * height;

    int rows[2 * FILTER_TILES];
    element offsets[2 * FILTER_TILES];
    UNROLLED for (int k = 0; k < 2 * FILTER_TILES; k++) {
        const int filter = group * filters + min(first_filter + 8 * k + QUAD, filters - 1);
        rows[k] = filter * terms;
        offsets[k] = UNFINISHED || slice > 0 ? 0 : fetch_early(bias + filter);
    }
    window windows[WINDOWS];
    UNROLLED for (int x = 0; x < WINDOWS; x++)
        windows[x] = find_window(GROUP_X * PIXELS + (across * 8 + QUAD) * TILE_X + x, width, height,
                                 groups * channels * width * height, images);

    float sums[FILTER_TILES][TILE_X][4] = {{{0.0f}}};
    int at = part * share + slice * UNROLL * STEP;
    UNROLLED_BY(1) do {
        operands steps[UNROLL]; /* all are on their way before any is waited for */
        UNROLLED for (int u = 0; u < UNROLL; u++) {
            const int first = at + u * STEP + IN_QUAD * RUN;
            UNROLLED for (int k = 0; k < 2 * FILTER_TILES; k++)
                load_weights(steps[u].weights[k], weights, rows[k], first, end);
            load_inputs(&steps[u], input, windows, first, end, width, height);
        }
        UNROLLED for (int u = 0; u < UNROLL; u++)
            multiply(sums, &steps[u]);
        at += SLICES * UNROLL * STEP;
    } while (at < end);

    outputs to;
    to.plane = OUT_LENGTH(width) * OUT_LENGTH(height), to.image_pitch = groups * filters * to.plane;
    output += (i64)part * images * to.image_pitch;
    to.first = output + (group * filters + first_filter) * to.plane;
    to.filters = filters - first_filter, to.images = images, to.slope = slope;
    store_sums(&to, sums, offsets, across, slice);
}
