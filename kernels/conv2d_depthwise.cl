/* conv2d where a filter reads few channels, so that there is little for threads to share. A thread
 * makes TILE_X by BLOCK_Y outputs of one filter, straight from global memory. */
#include "conv2d_shape.clh"

KERNEL_EAGER(THREADS) conv2d_depthwise(LAYER_ARGUMENTS(element)) {
    if (ONE_TO_ONE)
        channels = filters = 1;
    const int out_width = OUT_LENGTH(width), out_height = OUT_LENGTH(height);
    const u32 across = CEIL_DIV(out_width, TILE_X), down = CEIL_DIV(out_height, BLOCK_Y);
    const u32 thread = (u32)GROUP_X * THREADS + THREAD_X, plane = thread / across / down;
    const int left = thread % across * TILE_X, top = thread / across % down * BLOCK_Y;
    if (plane >= images * groups * filters)
        return;
    const u32 filter = ONE_IMAGE ? plane : plane % (groups * filters);
    input += plane / filters * channels * height * width;
    weights += filter * channels * TAPS;

    float sums[BLOCK_Y * TILE_X] = {0.0f};
    const element offset = fetch_early(bias + filter);
    UNROLLED_BY(1) for (int c = 0; c < channels; c++, input += height * width, weights += TAPS) {
        UNROLLED for (int tap = 0; tap < TAPS; tap++) {
            float weight = load_element(weights + tap);
            UNROLLED for (int i = 0; i < BLOCK_Y * TILE_X; i++) {
                int x = left * STRIDE + (i % TILE_X * STRIDE + tap % KERNEL_SIZE * DILATION - PAD);
                int y = top * STRIDE + (i / TILE_X * STRIDE + tap / KERNEL_SIZE * DILATION - PAD);
                /* With no branch around it, one load serves every tap that reads this input. */
                int near_x = min(max(x, 0), width - 1), near_y = min(max(y, 0), height - 1);
                float value = load_element(input + (near_y * width + near_x));
                sums[i] = FMA(weight, x == near_x && y == near_y ? value : 0.0f, sums[i]);
            }
        }
    }
    output += (plane * out_height + top) * out_width + left;
    UNROLLED for (int i = 0; i < BLOCK_Y * TILE_X; i++) {
        if (left + i % TILE_X < out_width && top + i / TILE_X < out_height)
            store_element(output + (i / TILE_X * out_width + i % TILE_X),
                          leaky(sums[i] + value_of(offset), slope));
    }
}
