/* One step of the heat equation with clamped edges, from a shared tile with a halo. */
#include "common.clh"

KERNEL(16, 16) stencil(GLOBAL float *next, GLOBAL const float *now, int width, int height) {
    SHARED float tile[18][18];
    int left = GROUP_X * 16, top = GROUP_Y * 16;
    for (int i = THREAD_Y * 16 + THREAD_X; i < 18 * 18; i += 256) {
        int from_x = min(max(left + i % 18 - 1, 0), width - 1);
        int from_y = min(max(top + i / 18 - 1, 0), height - 1);
        tile[i / 18][i % 18] = now[from_y * width + from_x];
    }
    BARRIER();
    int tx = THREAD_X + 1, ty = THREAD_Y + 1, x = left + THREAD_X, y = top + THREAD_Y;
    float across = tile[ty][tx - 1] + tile[ty][tx + 1], down = tile[ty - 1][tx] + tile[ty + 1][tx];
    float change = 0.2f * across + 0.1f * down - 0.6f * tile[ty][tx];
    if (x < width && y < height) next[y * width + x] = tile[ty][tx] + change;
}
