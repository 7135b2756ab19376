/* The built-in bilateral filter's definition, on floats. It builds for CUDA and for OpenCL. */
#ifdef __CUDACC__
#define KERNEL extern "C" __global__
#define FUNCTION __device__
#define GLOBAL
#define COLUMN (blockIdx.x * blockDim.x + threadIdx.x)
#define ROW (blockIdx.y * blockDim.y + threadIdx.y)
#else
#define KERNEL __kernel
#define FUNCTION
#define GLOBAL __global
#define COLUMN get_global_id(0)
#define ROW get_global_id(1)
#endif

/* Reflect-101, also where the image is narrower than the radius. */
FUNCTION int reflect(int at, int length) {
    while (length > 1 && (at < 0 || at >= length))
        at = at < 0 ? -at : 2 * length - 2 - at;
    return length > 1 ? at : 0;
}

KERNEL void bilateral_float(GLOBAL float *dst, GLOBAL const float *src, int width, int height,
                            float spatial_scale, float color_scale) {
    const int x = COLUMN, y = ROW;
    if (x >= width || y >= height)
        return;
    const int centre = (y * width + x) * CHANNELS;
    float sums[CHANNELS] = {0}, total = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        const int row = reflect(y + dy, height) * width;
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            if (dx * dx + dy * dy > RADIUS * RADIUS)
                continue;
            const int other = (row + reflect(x + dx, width)) * CHANNELS;
            float distance = 0;
            for (int c = 0; c < CHANNELS; c++)
                distance += fabs(src[other + c] - src[centre + c]);
            const float weight =
                exp(spatial_scale * (dx * dx + dy * dy) + color_scale * distance * distance);
            for (int c = 0; c < CHANNELS; c++)
                sums[c] += weight * src[other + c];
            total += weight;
        }
    }
    for (int c = 0; c < CHANNELS; c++)
        dst[centre + c] = sums[c] / total;
}
