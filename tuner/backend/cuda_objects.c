/* CUDA's textures, surfaces and tensor maps. */
#include "tuner/backend/cuda_driver.h"

#include <string.h>

static bool create_object(const image_format *format, device_image *image, kerf_error *err) {
    static const int modes[ADDRESS_MODE_COUNT] = {
        KCU_TR_ADDRESS_MODE_CLAMP, KCU_TR_ADDRESS_MODE_BORDER, KCU_TR_ADDRESS_MODE_MIRROR,
        KCU_TR_ADDRESS_MODE_WRAP};
    const cuda_resource resource = {.type = KCU_RESOURCE_TYPE_ARRAY, .array = image->storage};
    if (format->writable)
        return cuda_check(cu.cuSurfObjectCreate(&image->argument, &resource), "making a surface",
                          err);
    const sampling *how = &format->sampling;
    int mode = modes[how->address];
    bool as_integer = !type_is_float(format->type) && !how->as_float;
    const cuda_texture texture = {.address = {mode, mode, mode},
                                  .filter = how->linear ? KCU_TR_FILTER_MODE_LINEAR
                                                        : KCU_TR_FILTER_MODE_POINT,
                                  .flags = (as_integer ? KCU_TRSF_READ_AS_INTEGER : 0) |
                                           (how->normalised ? KCU_TRSF_NORMALIZED_COORDINATES : 0)};
    return cuda_check(cu.cuTexObjectCreate(&image->argument, &resource, &texture, NULL),
                      "making a texture", err);
}

bool cuda_create_image(gpu_context *ctx, const image_format *format, device_image *out,
                       kerf_error *err) {
    static const int formats[TYPE_COUNT] = {
        [TYPE_I8] = KCU_AD_FORMAT_SIGNED_INT8,     [TYPE_I16] = KCU_AD_FORMAT_SIGNED_INT16,
        [TYPE_I32] = KCU_AD_FORMAT_SIGNED_INT32,   [TYPE_U8] = KCU_AD_FORMAT_UNSIGNED_INT8,
        [TYPE_U16] = KCU_AD_FORMAT_UNSIGNED_INT16, [TYPE_U32] = KCU_AD_FORMAT_UNSIGNED_INT32,
        [TYPE_F16] = KCU_AD_FORMAT_HALF,           [TYPE_F32] = KCU_AD_FORMAT_FLOAT};
    if (!cu.cuTexObjectCreate || !cu.cuSurfObjectCreate)
        return cuda_fail_old_driver("textures", err);
    const cuda_array_shape shape = {.width = format->width,
                                    .height = format->height,
                                    .format = formats[format->type],
                                    .channels = (unsigned)format->channels,
                                    .flags = format->writable ? KCUDA_ARRAY3D_SURFACE_LDST : 0};
    device_image image;
    if (!cuda_check(cu.cuArray3DCreate_v2(&image.storage, &shape), "allocating it", err))
        return fail_at(err, "%s refuses a texture or surface of %zux%zu", ctx->device.model.name,
                       format->width, format->height);
    if (!create_object(format, &image, err)) {
        cu.cuArrayDestroy(image.storage);
        return false;
    }
    *out = image;
    return true;
}

void cuda_release_image(const image_format *format, device_image image) {
    if (format->writable)
        cu.cuSurfObjectDestroy(image.argument);
    else
        cu.cuTexObjectDestroy(image.argument);
    cu.cuArrayDestroy(image.storage);
}

bool cuda_copy_image(gpu_context *ctx, void *queue, const image_format *format, device_image image,
                     void *memory, bool to_image, kerf_error *err) {
    (void)ctx;
    const cuda_copy_side rows = {.type = KCU_MEMORYTYPE_DEVICE,
                                 .device = memory,
                                 .pitch_bytes = format->pitch_bytes},
                         array = {.type = KCU_MEMORYTYPE_ARRAY, .array = image.storage};
    const cuda_copy_2d copy = {.from = to_image ? rows : array,
                               .to = to_image ? array : rows,
                               .width_bytes =
                                   format->width * format->channels * type_bytes(format->type),
                               .height = format->height};
    return cuda_check(cu.cuMemcpy2DAsync_v2(&copy, queue), "copying a texture", err);
}

bool cuda_encode_tensor_map(const tensor_layout *layout, void *memory, void *out, kerf_error *err) {
    /* Those left out have one byte, and get UINT8. */
    static const int types[TYPE_COUNT] = {[TYPE_U8] = KCU_TENSOR_MAP_DATA_TYPE_UINT8,
                                          [TYPE_I16] = KCU_TENSOR_MAP_DATA_TYPE_UINT16,
                                          [TYPE_U16] = KCU_TENSOR_MAP_DATA_TYPE_UINT16,
                                          [TYPE_I32] = KCU_TENSOR_MAP_DATA_TYPE_INT32,
                                          [TYPE_U32] = KCU_TENSOR_MAP_DATA_TYPE_UINT32,
                                          [TYPE_I64] = KCU_TENSOR_MAP_DATA_TYPE_INT64,
                                          [TYPE_U64] = KCU_TENSOR_MAP_DATA_TYPE_UINT64,
                                          [TYPE_F16] = KCU_TENSOR_MAP_DATA_TYPE_FLOAT16,
                                          [TYPE_BF16] = KCU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
                                          [TYPE_F32] = KCU_TENSOR_MAP_DATA_TYPE_FLOAT32,
                                          [TYPE_F64] = KCU_TENSOR_MAP_DATA_TYPE_FLOAT64,
                                          [TYPE_C64] = KCU_TENSOR_MAP_DATA_TYPE_UINT64};
    static const int swizzles[] = {[0] = KCU_TENSOR_MAP_SWIZZLE_NONE,
                                   [1] = KCU_TENSOR_MAP_SWIZZLE_32B,
                                   [2] = KCU_TENSOR_MAP_SWIZZLE_64B,
                                   [4] = KCU_TENSOR_MAP_SWIZZLE_128B};
    static const uint32_t steps[TENSOR_MAP_AXES] = {1, 1, 1, 1, 1};
    _Alignas(128) char map[TENSOR_MAP_BYTES];
    if (!cu.cuTensorMapEncodeTiled)
        return cuda_fail_old_driver("tensor maps", err);
    int status = cu.cuTensorMapEncodeTiled(
        map, types[layout->type], layout->axis_count, memory, layout->lengths,
        layout->stride_bytes + 1, layout->box, steps, KCU_TENSOR_MAP_INTERLEAVE_NONE,
        swizzles[layout->swizzle_bytes / 32], KCU_TENSOR_MAP_L2_PROMOTION_L2_128B,
        KCU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (status == 0)
        memcpy(out, map, sizeof map);
    return cuda_check(status, "making a tensor map", err);
}
