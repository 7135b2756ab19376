/* Opens the OpenCL loader, and lists and describes its devices. */
#include "tuner/backend/opencl_api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From cl_nv_device_attribute_query, cl_amd_device_attribute_query and cl_khr_device_uuid. */
enum {
    NV_MAJOR = 0x4000,
    NV_MINOR = 0x4001,
    NV_WARP = 0x4003,
    AMD_WAVEFRONT = 0x4043,
    UUID = 0x106A
};

enum { VENDOR_INTEL = 0x8086 };

struct opencl_table cl;
static kerf_error start_error;

static void start_loader(void) {
#define SYMBOL(name) {#name, offsetof(struct opencl_table, name), false},
    static const driver_symbol symbols[] = {OPENCL_FUNCTIONS(SYMBOL)};
    /* An OpenCL that the process already has comes first: the application's, or Oclgrind. */
    bool present = dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
    void *library = present ? RTLD_DEFAULT : dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!present && !library)
        error_set(&start_error, KERF_NO_DEVICE, "no OpenCL loader is installed (%s)", dlerror());
    else if (!driver_bind(library, symbols, COUNT_OF(symbols), &cl, &start_error))
        error_prefix(&start_error, "the OpenCL loader");
}

static bool need_loader(kerf_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_loader);
    return start_error.code == KERF_OK || fail(err, KERF_NO_DEVICE, "%s", start_error.message);
}

bool opencl_check(cl_int status, const char *action, kerf_error *err) {
    static const struct {
        cl_int status;
        const char *meaning;
    } meanings[] = {
        {CL_DEVICE_NOT_AVAILABLE, "the device is not available"},
        {CL_MEM_OBJECT_ALLOCATION_FAILURE, "out of device memory"},
        {CL_OUT_OF_RESOURCES, "out of resources, or a bad memory access"},
        {CL_OUT_OF_HOST_MEMORY, "out of host memory"},
        {CL_INVALID_CONTEXT, "the queue or a buffer belongs to another context"},
        {CL_INVALID_COMMAND_QUEUE, "the queue is not valid, or a kernel faulted"},
        {CL_INVALID_MEM_OBJECT, "a buffer is not valid"},
        {CL_INVALID_ARG_SIZE, "an argument has the wrong size"},
        {CL_INVALID_WORK_GROUP_SIZE, "the kernel does not allow this block size"},
        {CL_IMAGE_FORMAT_NOT_SUPPORTED,
         "the device has no images of that type and number of channels"},
        {CL_INVALID_IMAGE_SIZE, "it is too large for the device"},
        {CL_INVALID_BUFFER_SIZE, "the buffer is too large for the device"},
    };
    if (status == CL_SUCCESS)
        return true;
    const char *meaning = "failed";
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        meaning = meanings[i].status == status ? meanings[i].meaning : meaning;
    bool memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
                  status == CL_INVALID_BUFFER_SIZE;
    return fail(err, memory ? KERF_NO_MEMORY : KERF_LAUNCH_FAILED, "%s: %s (OpenCL error %d)",
                action, meaning, status);
}

/* Any integer property, whatever its width; 0 if the device has none. */
static int64_t number(cl_device_id device, cl_device_info which) {
    int64_t result = 0;
    cl.clGetDeviceInfo(device, which, sizeof result, &result, NULL);
    return result;
}

static void string(cl_device_id device, cl_device_info which, char *out, size_t capacity) {
    char raw[1024] = "";
    cl.clGetDeviceInfo(device, which, sizeof raw - 1, raw, NULL);
    for (char *end = strchr(raw, '\0'); end > raw && end[-1] == ' ';)
        *--end = '\0';
    snprintf(out, capacity, "%s", raw + strspn(raw, " "));
}

static void describe_limits(cl_device_id device, device_info *info) {
    device_model *model = &info->model;
    size_t block[16] = {0};
    cl.clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof block, block, NULL);
    bool nvidia = number(device, NV_MAJOR);
    for (int axis = 0; axis < 3; axis++) {
        model->max_block[axis] = (int64_t)block[axis];
        model->max_grid[axis] = nvidia && axis ? 65535 : INT32_MAX;
    }
    model->max_threads = number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    model->max_shared = number(device, CL_DEVICE_LOCAL_MEM_SIZE);
    model->has_f64 = number(device, CL_DEVICE_DOUBLE_FP_CONFIG);
    model->warp_size = number(device, nvidia ? NV_WARP : AMD_WAVEFRONT);
    /* Mesa's CPU driver runs threads side by side in vector lanes, as a GPU does. It also ends a
     * thread's loops after 65,535 turns, so kernels that are shaped for a CPU do not suit it. */
    if (strncmp(model->name, "llvmpipe", strlen("llvmpipe")) == 0)
        model->warp_size = 8;
    model->warp_size += !model->warp_size;
    info->memory_bytes = (uint64_t)number(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_allocation = (uint64_t)number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->view_alignment = (uint64_t)number(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    info->shares_host_memory = model->is_cpu || number(device, CL_DEVICE_HOST_UNIFIED_MEMORY);
    /* Drivers report a first-level cache here, NVIDIA's among them, so assume a large last level.
     * Intel's reports the last, and counts units that are far smaller than others'. */
    bool is_last_level = model->is_cpu || number(device, CL_DEVICE_VENDOR_ID) == VENDOR_INTEL;
    uint64_t reported = (uint64_t)number(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    uint64_t assumed = is_last_level ? 0 : (uint64_t)model->compute_units * (768 << 10);
    info->cache_bytes = reported > assumed ? reported : assumed;
}

/* Older Adrenos share one name, and give the model in their version: "OpenCL 2.0 Adreno(TM) 640".
 */
static void name_device(cl_device_id device, char *name, size_t capacity) {
    static const char family[] = "Adreno(TM)";
    char version[128];
    string(device, CL_DEVICE_NAME, name, capacity);
    string(device, CL_DEVICE_VERSION, version, sizeof version);
    const char *model = strstr(version, family);
    size_t length = strlen(name);
    if (model && !strpbrk(name, "0123456789"))
        snprintf(name + length, capacity - length, "%s", model + strlen(family));
}

bool opencl_describe(void *handle, device_info *out, kerf_error *err) {
    cl_device_id device = handle;
    cl_platform_id platform;
    if (!need_loader(err) || !opencl_check(cl.clGetDeviceInfo(device, CL_DEVICE_PLATFORM,
                                                              sizeof platform, &platform, NULL),
                                           "reading a device's properties", err))
        return false;
    *out = (device_info){.model.backend = BACKEND_OPENCL, .ordinal = -1, .handle = handle};
    device_model *model = &out->model;
    name_device(device, model->name, sizeof model->name);
    string(device, CL_DEVICE_VENDOR, model->arch, sizeof model->arch);
    if (number(device, NV_MAJOR))
        snprintf(model->arch, sizeof model->arch, "sm_%d%d", (int)number(device, NV_MAJOR),
                 (int)number(device, NV_MINOR));
    model->compute_units = number(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    model->is_cpu = number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    describe_limits(device, out);

    char platform_name[256] = "", version[64];
    cl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name, NULL);
    string(device, CL_DRIVER_VERSION, version, sizeof version);
    snprintf(out->driver, sizeof out->driver, "%.60s %s", platform_name, version);
    out->compiles_per_block = strcmp(platform_name, "Portable Computing Language") == 0;
    unsigned char uuid[16];
    if (!model->is_cpu && cl.clGetDeviceInfo(device, UUID, sizeof uuid, uuid, NULL) == CL_SUCCESS)
        driver_format_uuid(uuid, out->uuid);
    return true;
}

/* Khronos's loader splits $OCL_ICD_FILENAMES in place, after which a child process would find only
 * the first driver. So the colons are put back. */
static cl_uint list_platforms(cl_platform_id platforms[MAX_DEVICES]) {
    char *drivers = getenv("OCL_ICD_FILENAMES");
    size_t length = drivers ? strlen(drivers) : 0;
    cl_uint count = 0;
    cl_int status = cl.clGetPlatformIDs(MAX_DEVICES, platforms, &count);
    for (size_t i = 0; i < length; i++)
        if (drivers[i] == '\0')
            drivers[i] = ':';
    return status == CL_SUCCESS ? count : 0;
}

bool opencl_list(device_info *out, size_t *count, kerf_error *err) {
    cl_platform_id platforms[MAX_DEVICES];
    if (!need_loader(err))
        return false;
    cl_uint platform_count = list_platforms(platforms);
    *count = 0;
    for (cl_uint i = 0; i < platform_count && i < MAX_DEVICES; i++) {
        cl_device_id devices[MAX_DEVICES];
        cl_uint found = 0;
        if (cl.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &found) !=
            CL_SUCCESS)
            continue;
        for (cl_uint j = 0; j < found && *count < MAX_DEVICES; j++, ++*count) {
            if (!opencl_describe(devices[j], &out[*count], err))
                return false;
            out[*count].ordinal = (int)*count;
        }
    }
    return *count ||
           fail(
               err, KERF_NO_DEVICE,
               "no OpenCL driver offers a device; install your GPU's, or pocl-opencl-icd for the CPU");
}
