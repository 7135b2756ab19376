/* A kernel's arguments, and reading the buffers and images among them. */
#include "capture/opencl/api.h"

#include <string.h>

static cl_mem memory_of(const taken_region *r) {
    return (cl_mem)(uintptr_t)r->handle; // NOLINT(performance-no-int-to-ptr)
}

/* The host may have promised never to read a buffer, but it can read a copy. */
static cl_int read_through_copy(take *t, cl_mem from, size_t offset, size_t bytes, void *out) {
    cl_context context = NULL;
    cl_event copied = NULL;
    cl_int status;
    real.clGetMemObjectInfo(from, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    cl_mem copy = real.clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    status = real.clEnqueueCopyBuffer(t->queue, from, copy, offset, 0, bytes, 0, NULL, &copied);
    if (status == CL_SUCCESS) {
        status = real.clEnqueueReadBuffer(t->queue, copy, CL_TRUE, 0, bytes, out, 1, &copied, NULL);
        real.clReleaseEvent(copied);
    }
    real.clReleaseMemObject(copy);
    return status;
}

static bool read_memory(take *t, const taken_region *from, uint64_t offset, size_t bytes,
                        void *out) {
    cl_mem memory = memory_of(from);
    cl_mem_flags flags = 0;
    cl_int status;
    real.clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (from->image.height) {
        size_t row = from->bytes / from->image.height;
        status = real.clEnqueueReadImage(t->queue, memory, CL_TRUE, (size_t[]){0, offset / row, 0},
                                         (size_t[]){from->image.width, bytes / row, 1}, 0, 0, out,
                                         0, NULL, NULL);
    } else if (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) {
        status = read_through_copy(t, memory, from->start + offset, bytes, out);
    } else {
        status = real.clEnqueueReadBuffer(t->queue, memory, CL_TRUE, from->start + offset, bytes,
                                          out, 0, NULL, NULL);
    }
    return status == CL_SUCCESS ||
           fail(&t->err, KERF_LAUNCH_FAILED, "cannot read its memory: OpenCL error %d", status);
}

const device_memory OPENCL_MEMORY = {.read = read_memory};

/* ---- Buffers ---- */

typedef struct buffer_part {
    cl_mem whole; /* NULL for an argument that is no buffer */
    byte_range range;
} buffer_part;

static void *handle_of(const set_argument *a) {
    void *handle = NULL;
    if (!a->is_null && a->bytes == sizeof handle)
        memcpy(&handle, a->value, sizeof handle);
    return handle;
}

/* 0 if it is no memory object. */
static cl_mem_object_type memory_type(const set_argument *a) {
    cl_mem_object_type type = 0;
    if (object_kind_of(handle_of(a)) == OBJECT_MEMORY)
        real.clGetMemObjectInfo(handle_of(a), CL_MEM_TYPE, sizeof type, &type, NULL);
    return type;
}

static buffer_part part_of(const set_argument *a) {
    if (memory_type(a) != CL_MEM_OBJECT_BUFFER)
        return (buffer_part){0};
    cl_mem memory = handle_of(a), parent = NULL;
    size_t start = 0, bytes = 0;
    real.clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
    real.clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    if (parent)
        real.clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof start, &start, NULL);
    return (buffer_part){parent ? parent : memory, {start, start + bytes}};
}

/* Sub-buffers that overlap become one region. The rest of their buffer is left out. */
static buffer_part with_overlaps(const kernel_state *state, buffer_part part) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (cl_uint i = 0; i < state->argument_count; i++) {
            buffer_part other = part_of(&state->arguments[i]);
            byte_range *own = &part.range, theirs = other.range;
            if (other.whole != part.whole || theirs.start >= own->end || own->start >= theirs.end)
                continue;
            has_grown |= theirs.start < own->start || theirs.end > own->end;
            own->start = theirs.start < own->start ? theirs.start : own->start;
            own->end = theirs.end > own->end ? theirs.end : own->end;
        }
    }
    return part;
}

static bool add_buffer(take *t, const kernel_state *state, const set_argument *a,
                       const taken_argument *taken) {
    buffer_part own = part_of(a), all = with_overlaps(state, own);
    taken_pointer pointer = {
        .holder = IN_ARGUMENTS, .at = taken->at, .offset = own.range.start - all.range.start};
    return take_add_region(t, (uintptr_t)all.whole, all.range.start,
                           all.range.end - all.range.start, &pointer.region) &&
           take_add_pointer(t, pointer);
}

/* ---- Images and samplers ---- */

static bool describe_format(cl_image_format format, taken_image *image, sampling *how) {
    static const struct {
        cl_channel_type own;
        element_type type;
        bool as_float;
    } types[] = {{CL_SNORM_INT8, TYPE_I8, true},       {CL_SNORM_INT16, TYPE_I16, true},
                 {CL_UNORM_INT8, TYPE_U8, true},       {CL_UNORM_INT16, TYPE_U16, true},
                 {CL_SIGNED_INT8, TYPE_I8, false},     {CL_SIGNED_INT16, TYPE_I16, false},
                 {CL_SIGNED_INT32, TYPE_I32, false},   {CL_UNSIGNED_INT8, TYPE_U8, false},
                 {CL_UNSIGNED_INT16, TYPE_U16, false}, {CL_UNSIGNED_INT32, TYPE_U32, false},
                 {CL_HALF_FLOAT, TYPE_F16, true},      {CL_FLOAT, TYPE_F32, true}};
    static const cl_channel_order orders[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};
    for (uint32_t i = 1; i < COUNT_OF(orders); i++)
        if (orders[i] == format.image_channel_order)
            image->channels = i;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].own == format.image_channel_data_type) {
            image->type = types[i].type;
            how->as_float = types[i].as_float;
            return image->channels > 0;
        }
    return false;
}

static bool add_image(take *t, cl_mem memory, taken_argument *taken) {
    cl_image_format format = {0};
    size_t width = 0, height = 0;
    real.clGetImageInfo(memory, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    real.clGetImageInfo(memory, CL_IMAGE_WIDTH, sizeof width, &width, NULL);
    real.clGetImageInfo(memory, CL_IMAGE_HEIGHT, sizeof height, &height, NULL);
    taken_image image = {.width = (uint32_t)width, .height = (uint32_t)height};
    if (!describe_format(format, &image, &taken->sampling))
        return fail_input(&t->err, "it is an image whose channels are not plain R, RG or RGBA");
    taken->kind = TAKEN_IMAGE;
    if (!take_add_region(t, (uintptr_t)memory, 0,
                         width * height * image.channels * type_bytes(image.type), &taken->region))
        return false;
    t->launch.regions[taken->region].image = image;
    return true;
}

static void describe_sampler(cl_sampler sampler, taken_argument *taken) {
    static const cl_addressing_mode modes[ADDRESS_MODE_COUNT] = {
        [ADDRESS_CLAMP] = CL_ADDRESS_CLAMP_TO_EDGE,
        [ADDRESS_BORDER] = CL_ADDRESS_CLAMP,
        [ADDRESS_MIRROR] = CL_ADDRESS_MIRRORED_REPEAT,
        [ADDRESS_WRAP] = CL_ADDRESS_REPEAT};
    cl_bool normalised = CL_FALSE;
    cl_addressing_mode mode = CL_ADDRESS_NONE;
    cl_filter_mode filter = CL_FILTER_NEAREST;
    real.clGetSamplerInfo(sampler, CL_SAMPLER_NORMALIZED_COORDS, sizeof normalised, &normalised,
                          NULL);
    real.clGetSamplerInfo(sampler, CL_SAMPLER_ADDRESSING_MODE, sizeof mode, &mode, NULL);
    real.clGetSamplerInfo(sampler, CL_SAMPLER_FILTER_MODE, sizeof filter, &filter, NULL);
    taken->kind = TAKEN_SAMPLER;
    taken->sampling = (sampling){.linear = filter == CL_FILTER_LINEAR, .normalised = normalised};
    for (address_mode i = 0; i < ADDRESS_MODE_COUNT; i++)
        if (modes[i] == mode)
            taken->sampling.address = i;
}

static bool add_argument(take *t, const kernel_state *state, const set_argument *a) {
    if (a->is_svm)
        return fail_input(&t->err, "it is an SVM pointer, which a space cannot pass");
    if (a->bytes == 0)
        return fail_input(&t->err, "it was never set");
    taken_argument *taken = a->is_null ? take_add_argument(t, TAKEN_LOCAL, NULL, a->bytes)
                                       : take_add_argument(t, TAKEN_VALUE, a->value, a->bytes);
    if (!taken)
        return false;
    if (object_kind_of(handle_of(a)) == OBJECT_SAMPLER)
        describe_sampler(handle_of(a), taken);
    switch (memory_type(a)) {
    case 0:
        return true;
    case CL_MEM_OBJECT_BUFFER:
        return add_buffer(t, state, a, taken);
    case CL_MEM_OBJECT_IMAGE2D:
        return add_image(t, handle_of(a), taken);
    case CL_MEM_OBJECT_PIPE:
        return fail_input(&t->err, "it is a pipe, which a space cannot pass");
    default:
        return fail_input(&t->err, "it is an image that is not 2-D, which a space cannot pass");
    }
}

bool snapshot_arguments(take *t, cl_kernel kernel) {
    const kernel_state *state = kernel_state_of(kernel);
    for (cl_uint i = 0; i < state->argument_count; i++)
        if (!add_argument(t, state, &state->arguments[i]))
            return fail_at(&t->err, "argument %u", i + 1);
    return true;
}
