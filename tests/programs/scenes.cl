__kernel void twice(__global float *x) {
    x[get_global_id(0)] *= 2;
}

__kernel void idle(__global float *x) {
}

typedef struct {
    float gain;
    int shift;
    char sign;
} recipe;

__kernel void aliases(__global float *part, __global const float *whole, __global float *optional,
                      recipe how, ulong big) {
    int i = get_global_id(0);
    part[i] = how.sign * how.gain * whole[i + how.shift] + (optional ? 1 : 0) + (big & 0xFF);
}

__kernel void staged(__global float *x, __local float *stage) {
    stage[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = stage[get_local_id(0)] + 1;
}

__kernel void transpose(__global float *to, __global const float *from, int n) {
    __local float tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    tile[y][x] = from[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    to[(left + y) * n + top + x] = tile[x][y];
}

__kernel void sample(__global float *x, __read_only image2d_t picture, sampler_t how) {
    int i = get_global_id(0);
    x[i] = read_imagef(picture, how, (int2)(i, 3)).y;
}
