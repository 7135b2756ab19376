/* heat.cu in OpenCL, where macros take the place of template arguments. */
__kernel void heat_step(__global float *next, __global const float *now, int width, int height,
                        float alpha) {
    const int x = get_global_id(0), top = get_global_id(1) * ROWS;
    for (int y = top; y < top + ROWS; y++) {
        if (x >= width || y >= height)
            return;
        __global const float *at = now + (size_t)y * width + x;
        const bool edge = x == 0 || y == 0 || x == width - 1 || y == height - 1;
        next[at - now] = edge ? *at : *at + alpha * (at[-1] + at[1] + at[-width] + at[width] - 4 * *at);
    }
}
