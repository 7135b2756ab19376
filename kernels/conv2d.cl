/* f32 convolution of NCHW images with KCRS weights, then bias and leaky ReLU.
 *
 * A thread keeps a strip of TILE_X adjacent outputs of TILE_K filters in registers. A block covers
 * BLOCK_X by BLOCK_Y strips of BLOCK_K filters. Deep layers have too few outputs to fill a GPU, so
 * the sum over channels is shared out twice: among the slices of a block, which has as many as its
 * THREADS allow, and among `parts` blocks. Parts meet in a thread block cluster, or else each
 * writes its own copy of the output, which conv2d_combine.cl adds up. */
#include "conv2d_layout.clh"

#if ALGORITHM != DIRECT
#include "conv2d_multiply.clh"
#include "conv2d_stage.clh"
#include "conv2d_store.clh"

/* Works through the block's channels a chunk at a time, with later chunks on their way. */
INLINE void add_part(float sums[TILE_K][TILE_X], LOCAL float *stages, const GLOBAL float *input,
                     const GLOBAL float *weights, job block, seat me) {
    int fill = 0, c = block.first_channel - (STAGES - 1) * CHUNK;
    UNROLLED_BY(1) do {
        int ahead = c + (STAGES - 1) * CHUNK;
        await_oldest_stage();
        BARRIER();
        if (ahead < block.end_channel)
            load_stage(stages + fill * STAGE_WORDS, input, weights, ahead, block);
        commit_stage();
        fill = fill == STAGES - 1 ? 0 : fill + 1;
        int arrived = c < block.first_channel ? 0 : min(CHUNK, block.end_channel - c);
        add_stage(sums, stages, stages + fill * STAGE_WORDS, arrived, me);
        c += CHUNK;
    } while (c < block.end_channel);
}

#else

#if KERNEL_SIZE > 7 /* a whole filter that wide takes many seconds to compile */
#define UNROLLED_IF_NARROW UNROLLED_BY(1)
#else
#define UNROLLED_IF_NARROW UNROLLED
#endif

/* No shared memory: best where it is only more cache, as on CPUs and many phone GPUs. */
INLINE void add_from_global(float sums[TILE_K][TILE_X], const GLOBAL float *input,
                            const GLOBAL float *weights, job block, seat me) {
    int left = (block.x + me.unit % ACROSS * TILE_X) * STRIDE - PAD;
    int top = (block.y + me.unit / ACROSS) * STRIDE - PAD;
    UNROLLED_BY(UNROLL) for (int c = block.first_channel; c < block.end_channel; c++) {
        UNROLLED_IF_NARROW for (int row = 0; row < KERNEL_SIZE; row++) {
            const int y = top + row * DILATION;
            float span[SPAN];
            UNROLLED for (int i = 0; i < SPAN; i++)
                span[i] = is_inside(left + i, y, block)
                              ? input[(c * block.height + y) * block.width + left + i]
                              : 0.0f;
            UNROLLED for (int k = 0; k < TILE_K; k++) {
                int filter = min(block.first_filter + k * FILTER_SETS + (int)me.filter_set,
                                 block.filters - 1);
                const GLOBAL float *taps = weights + (filter * block.channels + c) * TAPS;
                UNROLLED for (int column = 0; column < KERNEL_SIZE; column++) {
                    float tap = taps[row * KERNEL_SIZE + column];
                    UNROLLED for (int x = 0; x < TILE_X; x++)
                        sums[k][x] = FMA(tap, span[x * STRIDE + column * DILATION], sums[k][x]);
                }
            }
        }
    }
}

INLINE void store_strips(GLOBAL float *output, float sums[TILE_K][TILE_X],
                         const GLOBAL float *bias, job block, seat me) {
    int left = block.x + me.unit % ACROSS * TILE_X, y = block.y + me.unit / ACROSS;
    UNROLLED for (int k = 0; k < TILE_K; k++) {
        int filter = block.first_filter + k * FILTER_SETS + me.filter_set;
        UNROLLED for (int x = 0; x < TILE_X; x++) {
            if (filter < block.filters && y < block.out_height && left + x < block.out_width)
                output[(filter * block.out_height + y) * block.out_width + left + x] =
                    activate(sums[k][x] + (block.unfinished ? 0.0f : bias[filter]), block);
        }
    }
}

#endif

KERNEL(THREADS, 1) CLUSTERED conv2d(LAYER_ARGUMENTS(float)) {
    job block = find_job(width, height, channels, filters, slope, parts);
    seat me = find_seat();
    float sums[TILE_K][TILE_X] = {{0.0f}};
    const int outputs = filters * block.out_height * block.out_width; /* of an instance */
    if (block.unfinished)
        output += (i64)block.part * (HAS_INSTANCES ? images * groups * outputs : outputs);
    if (HAS_INSTANCES) {
        const int first_filter = (u32)block.instance % groups * filters;
        output += block.instance * outputs;
        input += block.instance * channels * height * width;
        weights += first_filter * channels * TAPS;
        bias += first_filter;
    }
#if ALGORITHM != DIRECT
#if ON_CUDA && SHARED_WORDS * 4 > 48 * 1024 /* the most that may be static */
    extern __shared__ float4 quads[];
#else
    SHARED float4 quads[SHARED_WORDS / 4];
#endif
    LOCAL float *shared = (LOCAL float *)quads;
    announce_start();
    load_bias(shared + BIAS_AT, bias, block);
    add_part(sums, shared, input, weights, block, me);
    store_block(output, sums, shared, block, me);
#else
    add_from_global(sums, input, weights, block, me);
    store_strips(output, sums, bias, block, me);
#endif
}
