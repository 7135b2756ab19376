/* Through a tile of 32 by 32, which 32 by 8 threads move. */
#include "common.clh"

KERNEL(32, 8) transpose(GLOBAL float *out, GLOBAL const float *src, int width, int height) {
    SHARED float tile[32][33];
    int x = GROUP_X * 32 + THREAD_X, top = GROUP_Y * 32;
    for (int r = THREAD_Y; r < 32; r += 8) {
        int from = (top + r) * width + x;
        if (x < width && top + r < height) tile[r][THREAD_X] = src[from];
    }
    BARRIER();
    int y = top + THREAD_X, left = GROUP_X * 32;
    for (int c = THREAD_Y; c < 32; c += 8) {
        int to = (left + c) * height + y;
        if (y < height && left + c < width) out[to] = tile[THREAD_X][c];
    }
}
