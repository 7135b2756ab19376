#include "tuner/plan/buffer_views.h"

bool device_check_clusters(const device_model *device, const char *feature, kerf_error *err) {
    int capability = model_compute_capability(device);
    if (BACKEND_TRAITS[device->backend].has_clusters && (capability == 0 || capability >= 90))
        return true;
    return fail(
        err, KERF_LAUNCH_FAILED,
        "%s need CUDA and compute capability 9.0, which %s (%s%s%s) lacks; use another device, or give the step a \"when\" on device.compute_capability",
        feature, device->name, BACKEND_NAMES[device->backend], capability ? ", " : "",
        capability ? device->arch : "");
}

bool view_offset(const problem *p, const argument *arg, size_t *out, kerf_error *err) {
    const buffer *b = &p->space->buffers[arg->buffer];
    int64_t offset = 0;
    buffer_layout layout;
    *out = 0;
    if (!arg->value)
        return true;
    if (!expr_count(arg->value, p->slots, 0, &offset, err))
        return fail_at(err, "offset");
    if (!problem_buffer_layout(p, b, &layout, err))
        return false;
    /* An address may point just past the end, as in C. */
    size_t count = layout.rows * layout.pitch;
    if (offset && (size_t)offset + !BACKEND_TRAITS[p->device.backend].has_addresses > count)
        return fail(err, KERF_LAUNCH_FAILED, "offset: %lld is beyond the %zu elements of %s",
                    (long long)offset, count, b->name);
    *out = (size_t)offset * type_bytes(layout.type);
    return true;
}

static bool find_lengths(const problem *p, const buffer *b, int64_t lengths[MAX_AXES],
                         buffer_layout *layout, kerf_error *err) {
    for (size_t axis = 0; axis < b->shape.count; axis++)
        if (!expr_count(b->shape.items[axis], p->slots, 1, &lengths[axis], err))
            return fail_at(err, "buffers: %s: shape", b->name);
    return problem_buffer_layout(p, b, layout, err);
}

bool view_as_image(const problem *p, const argument *arg, image_format *out, kerf_error *err) {
    const buffer *b = &p->space->buffers[arg->buffer];
    int64_t lengths[MAX_AXES] = {1, 1, 1};
    buffer_layout layout;
    if (!find_lengths(p, b, lengths, &layout, err))
        return false;
    element_type type = type_component(layout.type);
    *out =
        (image_format){.type = type,
                       .channels = (size_t)lengths[2] * type_bytes(layout.type) / type_bytes(type),
                       .width = (size_t)lengths[1],
                       .height = (size_t)lengths[0],
                       .pitch_bytes = layout.bytes / (size_t)lengths[0],
                       .writable = arg->kind == ARG_SURFACE,
                       .sampling = arg->sampling};
    if (type_bytes(type) > 4 || type > TYPE_F32)
        return fail_input(
            err, "a texture or surface holds f16, f32 or integers of up to 32 bits, but %s is %s",
            b->name, TYPE_NAMES[layout.type]);
    if (out->channels == 3 || out->channels > 4)
        return fail_input(err, "a texture or surface has 1, 2 or 4 channels, but %s has %zu",
                          b->name, out->channels);
    out->sampling.as_float &= !type_is_float(type) && type_bytes(type) < 4;
    if (out->sampling.linear && !type_is_float(type) && !out->sampling.as_float)
        return fail_input(
            err,
            "filter: linear needs floats, or integers of 8 or 16 bits that are read as floats");
    return true;
}

static bool check_tensor(const buffer *b, const tensor_layout *t, kerf_error *err) {
    enum { ALIGNMENT = 16 };
    uint64_t box_row = t->box[0] * t->stride_bytes[0];
    if (t->type == TYPE_C128)
        return fail_input(err, "a tensor map cannot hold c128; declare %s as pairs of f64",
                          b->name);
    for (size_t axis = 1; axis < t->axis_count; axis++)
        if (t->stride_bytes[axis] % ALIGNMENT)
            return fail(
                err, KERF_LAUNCH_FAILED,
                "a tensor map needs rows that are a multiple of %d bytes apart, but those of %s are %llu; give it a pitch",
                ALIGNMENT, b->name, (unsigned long long)t->stride_bytes[axis]);
    if (box_row % ALIGNMENT || (t->swizzle_bytes && box_row > t->swizzle_bytes))
        return fail(
            err, KERF_LAUNCH_FAILED,
            "box: its last axis has %llu bytes, but needs a multiple of %d, and no more than a swizzle",
            (unsigned long long)box_row, ALIGNMENT);
    return true;
}

bool view_as_tensor(const problem *p, const argument *arg, tensor_layout *out, kerf_error *err) {
    enum { LONGEST_BOX = 256 };
    const buffer *b = &p->space->buffers[arg->buffer];
    int64_t lengths[MAX_AXES] = {0}, swizzle = 0, box;
    buffer_layout layout;
    if (!device_check_clusters(&p->device, "tensor maps", err) ||
        !find_lengths(p, b, lengths, &layout, err))
        return false;
    if (arg->value && !expr_count(arg->value, p->slots, 0, &swizzle, err))
        return fail_at(err, "swizzle");
    if (swizzle != 0 && swizzle != 32 && swizzle != 64 && swizzle != 128)
        return fail_input(err, "swizzle: expected 0, 32, 64 or 128, not %lld", (long long)swizzle);
    *out = (tensor_layout){.type = layout.type,
                           .axis_count = (uint32_t)b->shape.count,
                           .swizzle_bytes = (uint32_t)swizzle};
    for (size_t i = 0, dense = 1; i < b->shape.count; i++) {
        size_t axis = b->shape.count - 1 - i;
        if (!expr_count(arg->box.items[axis], p->slots, 1, &box, err))
            return fail_at(err, "box");
        if (box > LONGEST_BOX)
            return fail(err, KERF_LAUNCH_FAILED, "box: a length of %lld, but the limit is %d",
                        (long long)box, LONGEST_BOX);
        size_t stride =
            i && dense >= layout.row_length ? dense / layout.row_length * layout.pitch : dense;
        out->box[i] = (uint32_t)box;
        out->lengths[i] = (uint64_t)lengths[axis];
        out->stride_bytes[i] = stride * type_bytes(layout.type);
        dense *= (size_t)lengths[axis];
    }
    return check_tensor(b, out, err);
}
