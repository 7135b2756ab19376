/* A layer for the OpenCL loader that gives the real driver the quirks of others. Each is switched
 * on by a variable QUIRK_NAME, most of which hold the number that the device is to report. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static cl_icd_dispatch real, own;
static size_t launches, last_block;

static double quirk(const char *name, double otherwise) {
    const char *typed = getenv(name);
    return typed ? strtod(typed, NULL) : otherwise;
}

static void record(const char *what, const char *detail, size_t bytes) {
    const char *path = getenv("QUIRK_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (!log)
        return;
    fprintf(log, "%s %zu %s\n", what, bytes, detail);
    fclose(log);
}

static cl_int get_device_info(cl_device_id device, cl_device_info which, size_t room, void *out,
                              size_t *bytes) {
    static const struct {
        cl_device_info which;
        const char *quirk;
    } answers[] = {{CL_DEVICE_NAME, "QUIRK_NAME"},
                   {CL_DEVICE_VERSION, "QUIRK_VERSION"},
                   {CL_DEVICE_TYPE, "QUIRK_TYPE"},
                   {CL_DEVICE_VENDOR_ID, "QUIRK_VENDOR_ID"},
                   {CL_DEVICE_MAX_COMPUTE_UNITS, "QUIRK_UNITS"},
                   {CL_DEVICE_MAX_WORK_GROUP_SIZE, "QUIRK_THREADS"},
                   {CL_DEVICE_LOCAL_MEM_SIZE, "QUIRK_LOCAL"},
                   {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, "QUIRK_CACHE"},
                   {CL_DEVICE_GLOBAL_MEM_SIZE, "QUIRK_MEMORY"},
                   {CL_DEVICE_MAX_MEM_ALLOC_SIZE, "QUIRK_ALLOCATION"},
                   {CL_DEVICE_DOUBLE_FP_CONFIG, "QUIRK_F64"},
                   {CL_DEVICE_HOST_UNIFIED_MEMORY, "QUIRK_UNIFIED"}};
    size_t length = 0;
    cl_int status = real.clGetDeviceInfo(device, which, room, out, bytes ? bytes : &length);
    for (size_t i = 0; out && i < sizeof answers / sizeof *answers; i++) {
        const char *typed = answers[i].which == which ? getenv(answers[i].quirk) : NULL;
        if (typed && (which == CL_DEVICE_NAME || which == CL_DEVICE_VERSION))
            snprintf(out, room, "%s", typed);
        else if (typed)
            memcpy(out, &(cl_ulong){strtoull(typed, NULL, 10)}, bytes ? *bytes : length);
    }
    return status;
}

static cl_int get_kernel_info(cl_kernel kernel, cl_device_id device,
                              cl_kernel_work_group_info which, size_t room, void *out,
                              size_t *bytes) {
    cl_int status = real.clGetKernelWorkGroupInfo(kernel, device, which, room, out, bytes);
    if (out && which == CL_KERNEL_WORK_GROUP_SIZE)
        *(size_t *)out = (size_t)quirk("QUIRK_KERNEL_THREADS", (double)*(size_t *)out);
    return status;
}

/* QUIRK_ONE_CONTEXT names a file, which the process that has the context keeps locked. */
static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *status) {
    const char *path = getenv("QUIRK_ONE_CONTEXT");
    if (path && flock(open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600), LOCK_EX | LOCK_NB) != 0) {
        *status = CL_DEVICE_NOT_AVAILABLE;
        return NULL;
    }
    return real.clCreateContext(properties, count, devices, notify, data, status);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                            cl_int *status) {
    record(flags & CL_MEM_USE_HOST_PTR ? "borrow" : "allocate", "", bytes);
    if ((double)bytes <= quirk("QUIRK_ALLOCATION", INFINITY))
        return real.clCreateBuffer(context, flags, bytes, host, status);
    if (status)
        *status = CL_INVALID_BUFFER_SIZE;
    return NULL;
}

static cl_int write_buffer(cl_command_queue queue, cl_mem to, cl_bool blocks, size_t offset,
                           size_t bytes, const void *from, cl_uint count, const cl_event *after,
                           cl_event *event) {
    record("copy", "", bytes);
    return real.clEnqueueWriteBuffer(queue, to, blocks, offset, bytes, from, count, after, event);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem from, cl_bool blocks, size_t offset,
                          size_t bytes, void *to, cl_uint count, const cl_event *after,
                          cl_event *event) {
    record("copy", "", bytes);
    return real.clEnqueueReadBuffer(queue, from, blocks, offset, bytes, to, count, after, event);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *data) {
    record("build", options ? options : "", 0);
    return real.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *after, cl_event *event) {
    launches += event != NULL;
    last_block = local ? local[0] : 1;
    return real.clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, count, after,
                                       event);
}

/* With QUIRK_RAMP, a kernel takes 1 us for each thread of its block, and 5% more for each of that
 * many timed launches that is still to come. */
static cl_int get_time(cl_event event, cl_profiling_info which, size_t room, void *out,
                       size_t *bytes) {
    cl_int status = real.clGetEventProfilingInfo(event, which, room, out, bytes);
    cl_ulong *ns = out, step = (cl_ulong)quirk("QUIRK_TIMER_STEP", 1);
    cl_command_type kind = 0;
    real.clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof kind, &kind, NULL);
    *ns = (cl_ulong)((long double)*ns * quirk("QUIRK_TIMER_RATE", 1)) / step * step;
    double to_come = fmax(quirk("QUIRK_RAMP", 0) - (double)launches, 0);
    if (getenv("QUIRK_RAMP") && kind == CL_COMMAND_NDRANGE_KERNEL)
        *ns = which == CL_PROFILING_COMMAND_END
                  ? (cl_ulong)(1000 * (double)last_block * pow(1.05, to_come))
                  : 0;
    return status;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    if (param_value && param_value_size >= sizeof version)
        memcpy(param_value, &version, sizeof version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
    size_t bytes =
        num_entries * sizeof(void *) < sizeof real ? num_entries * sizeof(void *) : sizeof real;
    memcpy(&real, target_dispatch, bytes);
    own = real;
    own.clGetDeviceInfo = get_device_info;
    own.clGetKernelWorkGroupInfo = get_kernel_info;
    own.clCreateContext = create_context;
    own.clCreateBuffer = create_buffer;
    own.clEnqueueWriteBuffer = write_buffer;
    own.clEnqueueReadBuffer = read_buffer;
    own.clBuildProgram = build_program;
    own.clEnqueueNDRangeKernel = launch;
    own.clGetEventProfilingInfo = get_time;
    *num_entries_ret = (cl_uint)(bytes / sizeof(void *));
    *layer_dispatch_ret = &own;
    return CL_SUCCESS;
}
