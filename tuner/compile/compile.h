/* The compilers, behind one set of calls. */
#pragma once

#include "tuner/compile/compiler.h"
#include "tuner/compile/transfer.h"

/* nvcc is a program, and libkerf starts none. So only a process that may, a worker, adds it: once,
 * before it compiles. */
void compilers_add_nvcc(const compiler_table *added);

/* Names the device's compilers with their versions, as in "NVRTC 13.0, nvcc 13.0.88", which loads
 * them; KERF_NO_COMPILER if there is none. */
bool compiler_identify(const device_info *device, char out[COMPILER_NAME_BYTES], kerf_error *err);
/* Whether compiling for this back end needs a context on the device. */
static inline bool compiler_needs_context(backend_id which) {
    return BACKEND_TRAITS[which].driver_compiles;
}

/* `ctx` comes from context_open() or context_open_to_compile(). No binary is taken from the cache
 * or put there. The program is at fault only for KERF_COMPILE_FAILED: KERF_NO_COMPILER,
 * KERF_IO_ERROR and KERF_NO_MEMORY come from the surroundings. */
bool compile_program(gpu_context *ctx, const program *source, binary *out, kerf_error *err);
