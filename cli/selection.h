/* Flags that pick out stored results, and -o, as the library takes them. */
#pragma once

#include "base/arena.h"
#include "cli/args.h"
#include "tuner/kerf_tune.h"

extern const flag FLAG_STALE, FLAG_MANIFEST;
#define SELECTION_FLAGS                                                                            \
    &FLAG_DEVICE, &FLAG_BACKEND, &FLAG_OBJECTIVE, &FLAG_SIZE, &FLAG_SET, &FLAG_STALE, &FLAG_DB

/* From [SPACE] and SELECTION_FLAGS. */
bool selection_read(const args *given, arena *memory, kerf_filter *out, kerf_error *err);
/* The file that -o names, else standard output. */
kerf_output output_read(const args *given);

/* *out is NULL unless --manifest is given. */
bool manifest_read(const args *given, kerf_manifest **out, kerf_error *err);

bool size_read(const char *typed, kerf_size *out, kerf_error *err);
/* Each NAME=VALUE of a repeatable flag. */
bool settings_read_all(const args *given, const flag *which, arena *memory,
                       const kerf_setting **out, size_t *count, kerf_error *err);
