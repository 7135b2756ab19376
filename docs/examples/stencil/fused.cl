/* Heat diffusion with fixed edges. A launch takes up to FUSED time steps in shared memory, so each
 * tile is loaded with a halo of FUSED cells, of which every step spoils one more. */
#include "../portable.clh"

#define SPAN (TILE + 2 * FUSED)
#define RELAX(at, pitch) (0.2f * ((at)[0] + (at)[-1] + (at)[1] + (at)[-(pitch)] + (at)[pitch]))
#define EACH_CELL(x, y, margin)                                                                    \
    for (int y = (margin) + get_local_id(1); y < SPAN - (margin); y += get_local_size(1))          \
        for (int x = (margin) + get_local_id(0); x < SPAN - (margin); x += get_local_size(0))

#ifdef __CUDACC__
extern __shared__ float tiles[];
#define TILES_ARGUMENT
#else
#define TILES_ARGUMENT , __local float *tiles
#endif

__kernel void diffuse(__global float *next, __global const float *now, int width, int height,
                      int steps TILES_ARGUMENT) {
    int left = get_group_id(0) * TILE - FUSED, top = get_group_id(1) * TILE - FUSED;
    EACH_CELL(x, y, 0) {
        bool inside = left + x >= 0 && left + x < width && top + y >= 0 && top + y < height;
        tiles[y * SPAN + x] = inside ? now[(top + y) * width + left + x] : 0;
    }
    for (int step = 1; step <= steps; step++) {
        int from = (step - 1) % 2 * SPAN * SPAN, to = step % 2 * SPAN * SPAN;
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_CELL(x, y, step) {
            int cell = y * SPAN + x;
            bool moves = left + x > 0 && left + x < width - 1 && top + y > 0 && top + y < height - 1;
            tiles[to + cell] = moves ? RELAX(tiles + from + cell, SPAN) : tiles[from + cell];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_CELL(x, y, FUSED) {
        if (left + x < width && top + y < height)
            next[(top + y) * width + left + x] = tiles[(steps % 2 * SPAN + y) * SPAN + x];
    }
}

__kernel void diffuse_reference(__global float *next, __global const float *now, int width,
                                int height) {
    int x = get_global_id(0), y = get_global_id(1), cell = y * width + x;
    bool moves = x > 0 && x < width - 1 && y > 0 && y < height - 1;
    if (x < width)
        next[cell] = moves ? RELAX(now + cell, width) : now[cell];
}
