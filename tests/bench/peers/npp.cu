/* NPP's filters on dense images, on the default stream. Its only border is the replicated one. */
#include <cuda_runtime.h>
#include <nppi_filtering_functions.h>

static NppStreamContext describe_device(void) {
    cudaDeviceProp device = {};
    cudaGetDeviceProperties(&device, 0);
    NppStreamContext context = {};
    context.nMultiProcessorCount = device.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    return context;
}

static NppStreamContext context(void) {
    static const NppStreamContext once = describe_device();
    return once;
}

extern "C" int gaussian(const float *src, float *between, float *dst, int width, int height,
                        const float *taps, int radius) {
    const NppiSize size = {width, height};
    const int pitch = width * (int)sizeof *src, count = 2 * radius + 1;
    if (int status =
            nppiFilterRowBorder_32f_C1R_Ctx(src, pitch, size, {0, 0}, between, pitch, size, taps,
                                            count, radius, NPP_BORDER_REPLICATE, context()))
        return status;
    return nppiFilterColumnBorder_32f_C1R_Ctx(between, pitch, size, {0, 0}, dst, pitch, size, taps,
                                              count, radius, NPP_BORDER_REPLICATE, context());
}

/* NPP's window is the square, not the disc. */
extern "C" int bilateral(const Npp8u *src, Npp8u *dst, int width, int height, int radius,
                         float sigma_spatial, float sigma_color) {
    const NppiSize size = {width, height};
    return nppiFilterBilateralGaussBorder_8u_C3R_Ctx(
        src, 3 * width, size, {0, 0}, dst, 3 * width, size, radius, 1, sigma_color * sigma_color,
        sigma_spatial * sigma_spatial, NPP_BORDER_REPLICATE, context());
}

extern "C" int gaussian_rgb(const Npp8u *src, Npp8u *dst, int width, int height, const float *taps,
                            int radius) {
    const NppiSize size = {width, height};
    return nppiFilterGaussAdvancedBorder_8u_C3R_Ctx(src, 3 * width, size, {0, 0}, dst, 3 * width,
                                                    size, 2 * radius + 1, taps,
                                                    NPP_BORDER_REPLICATE, context());
}

/* The taps are whole numbers that add up to `sum`. */
extern "C" int gaussian_rgb_in_two_passes(const Npp8u *src, Npp8u *between, Npp8u *dst, int width,
                                          int height, const int *taps, int sum, int radius) {
    const NppiSize size = {width, height};
    const int pitch = 3 * width, count = 2 * radius + 1;
    if (int status =
            nppiFilterRowBorder_8u_C3R_Ctx(src, pitch, size, {0, 0}, between, pitch, size, taps,
                                           count, radius, sum, NPP_BORDER_REPLICATE, context()))
        return status;
    return nppiFilterColumnBorder_8u_C3R_Ctx(between, pitch, size, {0, 0}, dst, pitch, size, taps,
                                             count, radius, sum, NPP_BORDER_REPLICATE, context());
}
