/* The compilers, behind one set of calls. */
#pragma once

#include "tuner/backend/backend.h"

/* Names the device's compiler and its version, which loads it; KERF_NO_COMPILER if there is none.
 */
bool compiler_identify(const device_info *device, char out[128], kerf_error *err);
/* Whether compiling for this back end needs a context on the device. */
bool compiler_needs_context(backend_id which);
/* `ctx` comes from context_open() or context_open_to_compile(). The cache is not involved. */
bool compile_program(gpu_context *ctx, const program *source, binary *out, kerf_error *err);

/* A program as bytes, for another process of the same build. */
void program_write(const program *source, text *out);
/* The strings of *out point into `bytes`. False if they are not what program_write() wrote. */
bool program_read(const char *bytes, size_t length, program *out);
