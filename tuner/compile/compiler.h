/* What each compiler provides, and what they share. */
#pragma once

#include "tuner/backend/backend.h"

#include <string.h>

enum { COMPILER_NAME_BYTES = 128 };

typedef struct compiler_table {
    /* Gives its name and version; KERF_NO_COMPILER if it is missing, or does not know the device.
     */
    bool (*identify)(const device_info *device, char out[COMPILER_NAME_BYTES], kerf_error *err);
    /* Reads only ctx->device, unless it is the driver. It leaves out->compiler to the caller. */
    bool (*compile)(gpu_context *ctx, const program *source, binary *out, kerf_error *err);
} compiler_table;

extern const compiler_table NVRTC_COMPILER, OPENCL_COMPILER, PREBUILT_COMPILER;

/* Sets KERF_COMPILE_FAILED, with the log from its first error on, unless the surroundings are at
 * fault. Returns false. */
bool compiler_fail(const char *log, kerf_error *err);
static inline bool options_name_arch(const char *options) {
    return strstr(options, "-arch") || strstr(options, "--gpu-architecture") ||
           strstr(options, "-gencode") || strstr(options, "--generate-code");
}
/* Appends the parameters of a kernel, in the form of binary.entries. */
void ptx_write_parameters(const char *ptx, const char *kernel_name, text *out);
