/* Compiled kernels on disk, by content: $KERF_CACHE, else kerf under the XDG cache folder. Any
 * number of processes may use it at once. A damaged entry is a miss, and a folder that others can
 * write to is not used. */
#pragma once

#include "base/file.h"
#include "tuner/backend/backend.h"

/* The ending of a file in the folder that is of use only to the process writing it. */
#define CACHE_SCRATCH ".scratch"

/* What a program compiles to on a device, whichever compiler version is installed. */
uint64_t cache_key(const device_info *device, const program *source);

/* The folder of entries, created if `create`. Fails with the reason if it cannot be used. */
bool cache_folder(bool create, char out[PATH_MAX], kerf_error *err);
/* With `compilers`, from compiler_identify(), an entry made by any other is a miss. Without, no
 * compiler need be loaded. */
bool cache_get(uint64_t key, const char *compilers, binary *out);
/* An entry that cannot be written costs only time. */
void cache_put(uint64_t key, const binary *code);
/* Removes scratch files, and the least recently used entries beyond $KERF_CACHE_MB megabytes
 * (default: 1024). */
void cache_trim(void);

/* compile_program(), and then cache_put(). */
bool cache_compile(gpu_context *ctx, const program *source, binary *out, kerf_error *err);
