/* OpenCL 1.2: contexts, memory, queues and timing. */
#include "tuner/backend/opencl_api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct opencl_state {
    cl_command_queue mapping_queue; /* for pinned memory; made when first needed */
    cl_command_queue last_queue;    /* of the latest launch; retained */
    bool timing;
    cl_event first, last; /* of the commands being timed */
} opencl_state;

static bool opencl_open(gpu_context *ctx, kerf_error *err) {
    cl_device_id device = ctx->device.handle;
    cl_platform_id platform = NULL;
    cl.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, 0};
    if (!(ctx->state = calloc(1, sizeof(opencl_state))))
        return fail_memory(err);
    cl_int status;
    if (ctx->handle)
        status = cl.clRetainContext(ctx->handle);
    else
        ctx->handle = cl.clCreateContext(properties, 1, &device, NULL, NULL, &status);
    if (opencl_check(status, "creating a context", err))
        return true;
    free(ctx->state);
    if (!ctx->handle && (status == CL_DEVICE_NOT_AVAILABLE || status == CL_INVALID_DEVICE))
        error_set(err, KERF_NO_DEVICE, TAKEN_MESSAGE " (OpenCL error %d)", status);
    return false;
}

static void opencl_close(gpu_context *ctx) {
    opencl_state *state = ctx->state;
    if (state->mapping_queue)
        cl.clReleaseCommandQueue(state->mapping_queue);
    if (state->last_queue)
        cl.clReleaseCommandQueue(state->last_queue);
    cl.clReleaseContext(ctx->handle);
    free(state);
}

static bool opencl_load(gpu_context *ctx, const binary *code, void **module, kerf_error *err) {
    cl_device_id device = ctx->device.handle;
    const unsigned char *data = (const unsigned char *)code->code.data;
    cl_int status;
    cl_program unit = cl.clCreateProgramWithBinary(ctx->handle, 1, &device, &code->code.length,
                                                   &data, NULL, &status);
    const char *options = text_string(&code->options);
    if (status == CL_SUCCESS &&
        (status = cl.clBuildProgram(unit, 1, &device, options, NULL, NULL)) != CL_SUCCESS)
        cl.clReleaseProgram(unit);
    *module = status == CL_SUCCESS ? unit : NULL;
    return opencl_check(status, "loading the kernels", err);
}

static void opencl_share_module(void *module) {
    cl.clRetainProgram(module);
}

static void opencl_unload(void *module) {
    cl.clReleaseProgram(module);
}

static int64_t kernel_number(const gpu_context *ctx, cl_kernel function,
                             cl_kernel_work_group_info which) {
    int64_t result = 0;
    cl_int status = cl.clGetKernelWorkGroupInfo(function, ctx->device.handle, which, sizeof result,
                                                &result, NULL);
    return status == CL_SUCCESS ? result : -1;
}

static bool opencl_find_kernel(gpu_context *ctx, void *module, const char *name,
                               uint64_t shared_bytes, kernel *out, kerf_error *err) {
    (void)shared_bytes;
    cl_int status;
    cl_kernel function = cl.clCreateKernel(module, name, &status);
    if (!opencl_check(status, name, err))
        return false;
    /* NVIDIA answers 256 for kernels that run with more; its launch checks the true limit. */
    bool nvidia = model_compute_capability(&ctx->device.model);
    *out = (kernel){.handle = function,
                    .max_threads = nvidia ? ctx->device.model.max_threads
                                          : kernel_number(ctx, function, CL_KERNEL_WORK_GROUP_SIZE),
                    .registers = -1,
                    .shared_bytes = kernel_number(ctx, function, CL_KERNEL_LOCAL_MEM_SIZE),
                    .spill_bytes = -1};
    return true;
}

static void opencl_release_kernel(void *function) {
    cl.clReleaseKernel(function);
}

static bool opencl_allocate(gpu_context *ctx, size_t bytes, void **memory, kerf_error *err) {
    cl_int status;
    *memory = cl.clCreateBuffer(ctx->handle, CL_MEM_READ_WRITE, bytes, NULL, &status);
    return opencl_check(status, "allocating device memory", err);
}

static void opencl_release(void *memory) {
    cl.clReleaseMemObject(memory);
}

static size_t opencl_memory_bytes(void *memory) {
    size_t bytes = 0;
    cl.clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    return bytes;
}

cl_mem opencl_whole_buffer(cl_mem memory, size_t *start) {
    cl_mem parent = NULL;
    *start = 0;
    cl.clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
    if (parent)
        cl.clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof *start, start, NULL);
    return parent ? parent : memory;
}

static bool opencl_view(void *memory, size_t offset, size_t bytes, void **out, kerf_error *err) {
    size_t start;
    cl_mem whole = opencl_whole_buffer(memory, &start); /* a sub-buffer can have none of its own */
    cl_int status;
    *out = cl.clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                &(cl_buffer_region){start + offset, bytes}, &status);
    return opencl_check(status, "making a sub-buffer", err);
}

static bool opencl_create_queue(gpu_context *ctx, void **queue, kerf_error *err) {
    cl_int status;
    *queue = cl.clCreateCommandQueue(ctx->handle, ctx->device.handle, CL_QUEUE_PROFILING_ENABLE,
                                     &status);
    return opencl_check(status, "creating a queue", err);
}

static void opencl_destroy_queue(void *queue) {
    cl.clReleaseCommandQueue(queue);
}

static bool opencl_allocate_host(gpu_context *ctx, size_t bytes, host_memory *out,
                                 kerf_error *err) {
    opencl_state *state = ctx->state;
    void *queue = state->mapping_queue;
    if (!queue && !opencl_create_queue(ctx, &queue, err))
        return false;
    state->mapping_queue = queue;
    cl_int status;
    out->handle = cl.clCreateBuffer(ctx->handle, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &status);
    if (status == CL_SUCCESS)
        out->data = cl.clEnqueueMapBuffer(queue, out->handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                          0, bytes, 0, NULL, NULL, &status);
    if (status != CL_SUCCESS && out->handle)
        cl.clReleaseMemObject(out->handle);
    return opencl_check(status, "allocating pinned memory", err);
}

static void opencl_release_host(gpu_context *ctx, host_memory memory) {
    const opencl_state *state = ctx->state;
    cl.clEnqueueUnmapMemObject(state->mapping_queue, memory.handle, memory.data, 0, NULL, NULL);
    cl.clFinish(state->mapping_queue);
    cl.clReleaseMemObject(memory.handle);
}

/* Kernels may count on a buffer's usual alignment. */
static bool opencl_borrow_host(gpu_context *ctx, void *data, size_t bytes, void **memory) {
    const device_info *device = &ctx->device;
    if (!device->shares_host_memory || !device->view_alignment ||
        (uintptr_t)data % device->view_alignment)
        return false;
    *memory = cl.clCreateBuffer(ctx->handle, CL_MEM_USE_HOST_PTR, bytes, data, NULL);
    return *memory != NULL;
}

cl_event *opencl_next_event(gpu_context *ctx) {
    opencl_state *state = ctx->state;
    if (!state->timing || !state->first)
        return state->timing ? &state->first : NULL;
    if (state->last)
        cl.clReleaseEvent(state->last);
    state->last = NULL;
    return &state->last;
}

static void remember_queue(opencl_state *state, cl_command_queue queue) {
    if (queue == state->last_queue || cl.clRetainCommandQueue(queue) != CL_SUCCESS)
        return;
    if (state->last_queue)
        cl.clReleaseCommandQueue(state->last_queue);
    state->last_queue = queue;
}

static bool opencl_launch(gpu_context *ctx, void *queue, void *function, const launch *how,
                          kerf_error *err) {
    remember_queue(ctx->state, queue);
    for (cl_uint i = 0; i < how->arg_count; i++)
        if (!opencl_check(cl.clSetKernelArg(function, i, how->arg_bytes[i], how->args[i]),
                          "setting it", err))
            return fail_at(err, "argument %u", i + 1);
    size_t global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = how->block[axis];
        global[axis] = how->grid[axis] * how->block[axis];
    }
    return opencl_check(cl.clEnqueueNDRangeKernel(queue, function, 3, NULL, global,
                                                  how->driver_block ? NULL : local, 0, NULL,
                                                  opencl_next_event(ctx)),
                        "launching", err);
}

static bool opencl_fill(gpu_context *ctx, void *queue, void *memory, uint32_t pattern,
                        size_t pattern_bytes, size_t bytes, kerf_error *err) {
    return opencl_check(cl.clEnqueueFillBuffer(queue, memory, &pattern, pattern_bytes, 0, bytes, 0,
                                               NULL, opencl_next_event(ctx)),
                        "filling", err);
}

static bool opencl_copy(gpu_context *ctx, void *queue, void *to, void *from, size_t bytes,
                        kerf_error *err) {
    return opencl_check(
        cl.clEnqueueCopyBuffer(queue, from, to, 0, 0, bytes, 0, NULL, opencl_next_event(ctx)),
        "copying", err);
}

static bool opencl_upload(void *queue, void *to, const void *from, size_t bytes, kerf_error *err) {
    return opencl_check(cl.clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, bytes, from, 0, NULL, NULL),
                        "uploading", err);
}

/* OpenCL has no status for a fault: it shows as any error while waiting for results. */
static bool check_results(cl_int status, kerf_error *err) {
    if (opencl_check(status, "running", err))
        return true;
    err->code = err->code == KERF_NO_MEMORY ? KERF_NO_MEMORY : KERF_DEVICE_LOST;
    return false;
}

static bool opencl_download(void *queue, void *to, void *from, size_t offset, size_t bytes,
                            kerf_error *err) {
    return check_results(
        cl.clEnqueueReadBuffer(queue, from, CL_FALSE, offset, bytes, to, 0, NULL, NULL), err);
}

static bool opencl_move_rows(void *queue, const padded_rows *rows, bool to_device,
                             kerf_error *err) {
    const size_t on_device[3] = {0, rows->first}, on_host[3] = {0},
                 region[] = {rows->bytes, rows->count, 1};
    if (to_device)
        return opencl_check(cl.clEnqueueWriteBufferRect(queue, rows->device, CL_FALSE, on_device,
                                                        on_host, region, rows->pitch, 0,
                                                        rows->pitch, 0, rows->host, 0, NULL, NULL),
                            "uploading", err);
    return check_results(cl.clEnqueueReadBufferRect(queue, rows->device, CL_FALSE, on_device,
                                                    on_host, region, rows->pitch, 0, rows->pitch, 0,
                                                    rows->host, 0, NULL, NULL),
                         err);
}

/* rusticl refuses a map that does not wait. */
static bool opencl_publish(void *queue, void *memory, size_t bytes, kerf_error *err) {
    cl_int status;
    void *mapped = cl.clEnqueueMapBuffer(queue, memory, CL_TRUE, CL_MAP_READ, 0, bytes, 0, NULL,
                                         NULL, &status);
    if (status == CL_SUCCESS)
        status = cl.clEnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, NULL);
    return check_results(status, err);
}

static void opencl_submit(void *queue) {
    cl.clFlush(queue);
}

static bool opencl_finish(void *queue, kerf_error *err) {
    return check_results(cl.clFinish(queue), err);
}

/* A plan's runs do not overlap, so the latest queue is the only one that may be busy. */
static bool opencl_drain(gpu_context *ctx, kerf_error *err) {
    const opencl_state *state = ctx->state;
    return !state->last_queue || opencl_finish(state->last_queue, err);
}

/* Events carry the device's own start and end of each command, so there is nothing to hold. */
static bool opencl_start_timer(gpu_context *ctx, void *queue, bool hold, kerf_error *err) {
    (void)queue, (void)hold, (void)err;
    ((opencl_state *)ctx->state)->timing = true;
    return true;
}

static bool read_clock(cl_event event, cl_profiling_info which, cl_ulong *out, kerf_error *err) {
    return check_results(cl.clWaitForEvents(1, &event), err) &&
           check_results(cl.clGetEventProfilingInfo(event, which, sizeof *out, out, NULL), err);
}

static bool opencl_stop_timer(gpu_context *ctx, void *queue, double *ms, kerf_error *err) {
    opencl_state *state = ctx->state;
    cl_ulong start = 0, end = 0;
    bool ok =
        opencl_finish(queue, err) &&
        (!state->first || (read_clock(state->first, CL_PROFILING_COMMAND_START, &start, err) &&
                           read_clock(state->last ? state->last : state->first,
                                      CL_PROFILING_COMMAND_END, &end, err)));
    *ms = 1e-6 * (double)(end > start ? end - start : 0);
    if (state->first)
        cl.clReleaseEvent(state->first);
    if (state->last)
        cl.clReleaseEvent(state->last);
    state->timing = false;
    state->first = state->last = NULL;
    return ok;
}

const backend OPENCL_BACKEND = {
    .traits = &BACKEND_TRAITS[BACKEND_OPENCL],
    .list = opencl_list,
    .describe = opencl_describe,
    .open = opencl_open,
    .close = opencl_close,
    .load = opencl_load,
    .unload = opencl_unload,
    .share_module = opencl_share_module,
    .find_kernel = opencl_find_kernel,
    .release_kernel = opencl_release_kernel,
    .allocate = opencl_allocate,
    .release = opencl_release,
    .memory_bytes = opencl_memory_bytes,
    .view = opencl_view,
    .release_view = opencl_release,
    .allocate_host = opencl_allocate_host,
    .release_host = opencl_release_host,
    .borrow_host = opencl_borrow_host,
    .publish = opencl_publish,
    .create_image = opencl_create_image,
    .release_image = opencl_release_image,
    .create_sampler = opencl_create_sampler,
    .release_sampler = opencl_release_sampler,
    .create_queue = opencl_create_queue,
    .destroy_queue = opencl_destroy_queue,
    .launch = opencl_launch,
    .fill = opencl_fill,
    .copy = opencl_copy,
    .copy_image = opencl_copy_image,
    .upload = opencl_upload,
    .download = opencl_download,
    .submit = opencl_submit,
    .move_rows = opencl_move_rows,
    .finish = opencl_finish,
    .drain = opencl_drain,
    .start_timer = opencl_start_timer,
    .stop_timer = opencl_stop_timer,
};
