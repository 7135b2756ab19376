/* What the back ends share. */
#pragma once

#include "tuner/backend/backend.h"

extern const backend CUDA_BACKEND, OPENCL_BACKEND;

typedef struct driver_symbol {
    const char *name;
    size_t offset; /* of its pointer in the table */
    bool optional;
} driver_symbol;

/* Fills a table of function pointers from a library opened with dlopen(). */
bool driver_bind(void *library, const driver_symbol *symbols, size_t count, void *table,
                 kerf_error *err);
void driver_format_uuid(const unsigned char bytes[16], char out[33]);
/* Sets KERF_COMPILE_FAILED, with the log from its first error on. Returns false. */
bool driver_fail_compile(const char *log, kerf_error *err);

/* NVRTC, as the CUDA back end's `compiler` and `compile`. */
bool nvrtc_identify(const device_info *device, char out[128], kerf_error *err);
bool nvrtc_compile(gpu_context *ctx, const program *source, binary *out, kerf_error *err);
/* Appends the parameters of a kernel, in the form of binary.entries. */
void ptx_write_parameters(const char *ptx, const char *kernel_name, text *out);
