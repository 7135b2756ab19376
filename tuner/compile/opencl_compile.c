/* OpenCL source to the driver's binary, with each kernel's parameters. */
#include "tuner/backend/opencl_api.h"
#include "tuner/compile/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From a type's name, such as "float4". A typedef or struct gives an unknown size. */
static void write_value_parameter(const char *type, text *out) {
    static const char *const names[] = {"char", "short", "int", "long", "half", "float", "double"};
    static const long bytes[] = {1, 2, 4, 8, 2, 4, 8};
    type += strncmp(type, "unsigned ", 9) == 0 ? 9 : *type == 'u';
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strncmp(type, names[i], strlen(names[i])) != 0)
            continue;
        char *end;
        long lanes = strtol(type + strlen(names[i]), &end, 10);
        if (*end)
            break;
        parameter_kind kind = lanes   ? PARAMETER_OPAQUE
                              : i < 4 ? PARAMETER_INTEGER
                                      : PARAMETER_FLOAT;
        text_printf(out, " %c%ld", kind, bytes[i] * (lanes == 3 ? 4 : lanes ? lanes : 1));
        return;
    }
    text_printf(out, " %c0", PARAMETER_OPAQUE);
}

static void write_parameter(cl_kernel function, cl_uint index, text *out) {
    cl_kernel_arg_address_qualifier address;
    char type[256] = "";
    if (cl.clGetKernelArgInfo(function, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof address,
                              &address, NULL) != CL_SUCCESS) {
        text_printf(out, " %c0", PARAMETER_UNKNOWN);
        return;
    }
    cl.clGetKernelArgInfo(function, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type, NULL);
    bool image = strncmp(type, "image", 5) == 0 && strstr(type, "d_") && !strchr(type, '*');
    if (image || strcmp(type, "sampler_t") == 0)
        text_printf(out, " %c0", image ? PARAMETER_IMAGE : PARAMETER_SAMPLER);
    else if (address == CL_KERNEL_ARG_ADDRESS_PRIVATE)
        write_value_parameter(type, out);
    else
        text_printf(out, " %c0",
                    address == CL_KERNEL_ARG_ADDRESS_LOCAL ? PARAMETER_LOCAL : PARAMETER_BUFFER);
}

static bool write_entries(arena *memory, cl_program unit, const program *source, text *out,
                          kerf_error *err) {
    for (const char *line = source->kernels; *line; line = strchr(line, '\n') + 1) {
        const char *name = arena_copy(memory, line, strcspn(line, "\n"));
        if (!name)
            return fail_memory(err);
        cl_int status;
        cl_kernel function = cl.clCreateKernel(unit, name, &status);
        if (status == CL_INVALID_KERNEL_NAME)
            return fail(err, KERF_COMPILE_FAILED, "%s has no kernel named %s", source->source_name,
                        name);
        if (!opencl_check(status, name, err))
            return false;
        cl_uint count = 0;
        cl.clGetKernelInfo(function, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
        text_add(out, name);
        for (cl_uint i = 0; i < count; i++)
            write_parameter(function, i, out);
        text_add(out, "\n");
        cl.clReleaseKernel(function);
    }
    return !out->failed || fail_memory(err);
}

/* The program belongs to every device of the context, and has a binary for ours alone. */
static bool fetch_binary(arena *memory, cl_program unit, cl_device_id device, text *out,
                         kerf_error *err) {
    const char *action = "fetching the compiled kernels";
    cl_device_id devices[MAX_DEVICES] = {0};
    size_t sizes[MAX_DEVICES] = {0}, own = 0, list_bytes = 0;
    unsigned char *binaries[MAX_DEVICES] = {0};
    if (!opencl_check(
            cl.clGetProgramInfo(unit, CL_PROGRAM_DEVICES, sizeof devices, devices, &list_bytes),
            action, err) ||
        !opencl_check(cl.clGetProgramInfo(unit, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL),
                      action, err))
        return false;
    while (own + 1 < MAX_DEVICES && devices[own] != device)
        own++;
    if (sizes[own] == 0)
        return fail(err, KERF_LAUNCH_FAILED, "the driver gives no binary");
    if (!(binaries[own] = arena_array(memory, sizes[own], 1)))
        return fail_memory(err);
    if (!opencl_check(cl.clGetProgramInfo(unit, CL_PROGRAM_BINARIES, list_bytes, binaries, NULL),
                      action, err))
        return false;
    text_append(out, binaries[own], sizes[own]);
    return !out->failed || fail_memory(err);
}

/* Appends "file:line" for line `wanted` of the prologue and source together, by its #line marks. */
static void write_place(const program *source, long wanted, text *out) {
    const char *name = "parameters\"";
    long number = wanted;
    for (const char *at = source->prologue; (at = strchr(at, '\n')); at++)
        wanted--;
    for (const char *line = source->source; line && --wanted > 0; line = strchr(line, '\n')) {
        char *end;
        line += line != source->source;
        if (strncmp(line, "#line ", 6) == 0) {
            number = strtol(line + 6, &end, 10) + wanted - 1;
            name = end + strspn(end, " \"");
        }
    }
    text_printf(out, "%.*s:%ld", (int)strcspn(name, "\"\n"), name, number);
}

/* NVIDIA's compiler ignores #line, and calls the whole text "<kernel>". */
static const char *restore_places(arena *memory, const char *log, const program *source) {
    static const char mark[] = "<kernel>:";
    text out = {0};
    for (const char *at; out.length < 1 << 16 && (at = strstr(log, mark));) {
        char *end;
        text_append(&out, log, (size_t)(at - log));
        write_place(source, strtol(at + strlen(mark), &end, 10), &out);
        log = end;
    }
    text_add(&out, log);
    return text_finish(&out, memory);
}

static bool build(arena *memory, cl_program unit, cl_device_id device, const program *source,
                  text *options_used, kerf_error *err) {
    /* Without -w, PoCL counts the warnings on the application's standard error. */
    char *options = arena_printf(memory, "%s-w -cl-kernel-arg-info", source->options);
    if (!options)
        return fail_memory(err);
    for (char *newline = options; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    text_add(options_used, options);
    cl_int status = cl.clBuildProgram(unit, 1, &device, options, NULL, NULL);
    if (status == CL_INVALID_BUILD_OPTIONS)
        return fail(err, KERF_COMPILE_FAILED, "the compiler refuses the options %s", options);
    if (status == CL_SUCCESS || status == CL_OUT_OF_HOST_MEMORY)
        return opencl_check(status, "compiling", err);
    size_t bytes = 0;
    cl.clGetProgramBuildInfo(unit, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = arena_array(memory, bytes + 1, 1);
    if (log)
        cl.clGetProgramBuildInfo(unit, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    const char *placed = log ? restore_places(memory, log, source) : NULL;
    return compiler_fail(placed ? placed : "", err);
}

static bool opencl_compile(gpu_context *ctx, const program *source, binary *out, kerf_error *err) {
    const char *parts[] = {source->prologue, source->source};
    cl_int status;
    cl_program unit = cl.clCreateProgramWithSource(ctx->handle, *parts[0] ? 2 : 1,
                                                   parts + !*parts[0], NULL, &status);
    if (!opencl_check(status, "compiling", err))
        return false;
    arena memory = {0};
    bool ok = build(&memory, unit, ctx->device.handle, source, &out->options, err) &&
              write_entries(&memory, unit, source, &out->entries, err) &&
              fetch_binary(&memory, unit, ctx->device.handle, &out->code, err);
    arena_free(&memory);
    cl.clReleaseProgram(unit);
    return ok;
}

static bool opencl_identify(const device_info *device, char out[COMPILER_NAME_BYTES],
                            kerf_error *err) {
    (void)err;
    snprintf(out, COMPILER_NAME_BYTES, "%s", device->driver);
    return true;
}

const compiler_table OPENCL_COMPILER = {.identify = opencl_identify, .compile = opencl_compile};
