#include "base/model.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

const char *const BACKEND_NAMES[BACKEND_COUNT] = {"cuda", "opencl"};
const char *const OBJECTIVE_NAMES[OBJECTIVE_COUNT] = {"kernel", "end-to-end"};
const char *const MATCH_NAMES[KERF_MATCH_DEFAULT + 1] = {"exact", "nearest-size", "other-device",
                                                         "default"};
const char *const TRIAL_STATUS_NAMES[TRIAL_STATUS_COUNT] = {
    "ok", "wrong", "crashed", "timeout", "compile_error", "launch_error"};

bool model_same(const device_model *a, const device_model *b) {
    return a->backend == b->backend && a->compute_units == b->compute_units &&
           strcmp(a->name, b->name) == 0 && strcmp(a->arch, b->arch) == 0;
}

int model_name_match(const char *whole, const char *typed) {
    size_t length = strlen(typed);
    const char *at = length ? strcasestr(whole, typed) : NULL;
    if (!at || at != whole)
        return at != NULL;
    return !at[length]
               ? 2
               : !isdigit((unsigned char)at[length - 1]) || !isalnum((unsigned char)at[length]);
}

device_model model_assumed(backend_id backend, const char *name) {
    bool cuda = backend == BACKEND_CUDA;
    int64_t threads = cuda ? 1024 : 256, rows = cuda ? 65535 : INT32_MAX;
    device_model model = {.backend = backend,
                          .has_f64 = true,
                          .warp_size = 32,
                          .max_threads = threads,
                          .max_block = {threads, threads, 64},
                          .max_grid = {INT32_MAX, rows, rows},
                          .max_shared = cuda ? 48 * 1024 : 32 * 1024};
    snprintf(model.name, sizeof model.name, "%s", name);
    return model;
}
