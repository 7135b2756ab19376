/* A launch's shape and arguments, and reading the memory that they reach. */
#include "capture/cuda/api.h"

#include <string.h>

static bool read_memory(take *t, const taken_region *from, uint64_t offset, size_t bytes,
                        void *out) {
    int status = driver.cuMemcpyDtoHAsync_v2(out, from->handle + offset, bytes, t->queue);
    status = status ? status : driver.cuStreamSynchronize(t->queue);
    return !status ||
           fail(&t->err, KERF_LAUNCH_FAILED, "cannot read its memory: CUDA error %d", status);
}

static bool locate(uint64_t address, byte_range *allocation) {
    size_t bytes = 0;
    if (driver.cuMemGetAddressRange_v2(&allocation->start, &bytes, address))
        return false;
    allocation->end = allocation->start + bytes;
    return true;
}

const device_memory CUDA_MEMORY = {read_memory, locate};

static bool is_idle(void *stream) {
    return driver.cuStreamQuery(stream) != CUDA_NOT_READY;
}

bool snapshot_wait(take *t) {
    if (!take_wait(t, is_idle, t->queue))
        return false;
    int status = driver.cuStreamQuery(t->queue);
    return !status || status == CUDA_NOT_READY ||
           fail(&t->err, KERF_LAUNCH_FAILED, "it failed on the device: CUDA error %d", status);
}

/* The arguments may come packed into one buffer. */
static const char *find_packed(void **extra) {
    enum { BUFFER_POINTER = 1 };
    for (; extra && *extra; extra += 2)
        if ((uintptr_t)*extra == BUFFER_POINTER)
            return extra[1];
    return NULL;
}

static bool add_arguments(take *t, const cuda_launch *launch, void *function) {
    const char *packed = find_packed(launch->extra);
    size_t offset, bytes;
    for (size_t i = 0; !driver.cuFuncGetParamInfo(function, i, &offset, &bytes); i++) {
        if (!launch->arguments && !packed)
            return fail_input(&t->err, "it was launched without its arguments");
        const void *given = launch->arguments ? launch->arguments[i] : packed + offset;
        const taken_argument *added = take_add_argument(t, TAKEN_VALUE, given, bytes);
        if (!added || !take_follow_addresses(t, added))
            return false;
    }
    return true;
}

static void describe(const cuda_launch *launch, taken_launch *out) {
    enum { COOPERATIVE = 2, CLUSTER = 4 };
    const launch_config *config = &launch->config;
    int device;
    if (!driver.cuCtxGetDevice(&device))
        driver.cuDeviceGetName(out->device, sizeof out->device, device);
    out->axis_count = 3;
    out->shared_bytes = config->shared_bytes;
    out->is_cooperative = launch->is_cooperative;
    for (uint32_t i = 0; i < config->attribute_count; i++) {
        const launch_attribute *own = &config->attributes[i];
        out->is_cooperative |= own->id == COOPERATIVE && own->value[0];
        for (int axis = 0; axis < 3 && own->id == CLUSTER; axis++)
            out->cluster[axis] = own->value[axis];
    }
}

bool snapshot_launch(take *t, const cuda_launch *launch, void *function) {
    describe(launch, &t->launch);
    return (function || fail_input(&t->err, "the driver does not know its function")) &&
           module_add_to_take(t, launch->name, function) && add_arguments(t, launch, function) &&
           snapshot_wait(t) && take_save_before(t);
}
