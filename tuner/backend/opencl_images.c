/* OpenCL's images and samplers. */
#include "tuner/backend/opencl_api.h"

static bool check_support(const gpu_context *ctx, kerf_error *err) {
    cl_bool has_images = CL_FALSE;
    cl.clGetDeviceInfo(ctx->device.handle, CL_DEVICE_IMAGE_SUPPORT, sizeof has_images, &has_images,
                       NULL);
    return has_images ||
           fail(err, KERF_LAUNCH_FAILED, "%s has no images; pass a buffer, or use another device",
                ctx->device.model.name);
}

bool opencl_create_image(gpu_context *ctx, const image_format *format, device_image *out,
                         kerf_error *err) {
    /* As it is stored, and as a float. */
    static const cl_channel_type types[TYPE_COUNT][2] = {
        [TYPE_I8] = {CL_SIGNED_INT8, CL_SNORM_INT8},
        [TYPE_I16] = {CL_SIGNED_INT16, CL_SNORM_INT16},
        [TYPE_U8] = {CL_UNSIGNED_INT8, CL_UNORM_INT8},
        [TYPE_U16] = {CL_UNSIGNED_INT16, CL_UNORM_INT16},
        [TYPE_I32] = {CL_SIGNED_INT32, CL_SIGNED_INT32},
        [TYPE_U32] = {CL_UNSIGNED_INT32, CL_UNSIGNED_INT32},
        [TYPE_F16] = {CL_HALF_FLOAT, CL_HALF_FLOAT},
        [TYPE_F32] = {CL_FLOAT, CL_FLOAT}};
    static const cl_channel_order orders[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};
    const cl_image_format pixel = {orders[format->channels],
                                   types[format->type][format->sampling.as_float]};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                                 .image_width = format->width,
                                 .image_height = format->height};
    if (!check_support(ctx, err))
        return false;
    cl_int status;
    out->storage = out->argument =
        cl.clCreateImage(ctx->handle, CL_MEM_READ_WRITE, &pixel, &shape, NULL, &status);
    return opencl_check(status, "making it", err) ||
           fail_at(err, "an image of %zux%zu with %zu %s channel%s", format->width, format->height,
                   format->channels, TYPE_NAMES[format->type], plural(format->channels));
}

void opencl_release_image(const image_format *format, device_image image) {
    (void)format;
    cl.clReleaseMemObject(image.storage);
}

/* These copies know no pitch, so padded rows go one by one. */
bool opencl_copy_image(gpu_context *ctx, void *queue, const image_format *format,
                       device_image image, void *memory, bool to_image, kerf_error *err) {
    bool dense = format->pitch_bytes == format->width * format->channels * type_bytes(format->type);
    const size_t region[3] = {format->width, dense ? format->height : 1, 1};
    size_t start;
    memory = opencl_whole_buffer(memory, &start); /* PoCL 3 crashes on a sub-buffer here */
    cl_int status = CL_SUCCESS;
    for (size_t row = 0; status == CL_SUCCESS && row < format->height; row += region[1]) {
        const size_t origin[3] = {0, row, 0}, offset = start + row * format->pitch_bytes;
        cl_event *event = opencl_next_event(ctx);
        if (to_image)
            status = cl.clEnqueueCopyBufferToImage(queue, memory, image.storage, offset, origin,
                                                   region, 0, NULL, event);
        else
            status = cl.clEnqueueCopyImageToBuffer(queue, image.storage, memory, origin, region,
                                                   offset, 0, NULL, event);
    }
    return opencl_check(status, "copying an image", err);
}

bool opencl_create_sampler(gpu_context *ctx, sampling how, void **sampler, kerf_error *err) {
    static const cl_addressing_mode modes[ADDRESS_MODE_COUNT] = {
        CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_REPEAT};
    if (!check_support(ctx, err))
        return false;
    cl_int status;
    *sampler = cl.clCreateSampler(ctx->handle, how.normalised, modes[how.address],
                                  how.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    return opencl_check(status, "making a sampler", err);
}

void opencl_release_sampler(void *sampler) {
    cl.clReleaseSampler(sampler);
}
