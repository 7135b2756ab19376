#include "base/model.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const BACKEND_NAMES[BACKEND_COUNT] = {"cuda", "opencl"};
const backend_traits BACKEND_TRAITS[BACKEND_COUNT] = {
    [BACKEND_CUDA] = {.extension = ".cu",
                      .has_addresses = true,
                      .has_symbols = true,
                      .has_dynamic_shared = true,
                      .has_cooperative_launches = true,
                      .has_clusters = true,
                      .has_toolkit_headers = true},
    [BACKEND_OPENCL] = {.extension = ".cl",
                        .has_samplers = true,
                        .driver_compiles = true,
                        .takes_callers_context = true,
                        .replaces_signal_handlers = true,
                        .checker_simulates = true}};
const char *const OBJECTIVE_NAMES[OBJECTIVE_COUNT] = {"kernel", "end-to-end"};
const char *const MATCH_NAMES[KERF_MATCH_DEFAULT + 1] = {"exact", "nearest-size", "other-device",
                                                         "default"};
const char *const TRIAL_STATUS_NAMES[TRIAL_STATUS_COUNT] = {
    "ok", "wrong", "crashed", "timeout", "compile_error", "launch_error"};

int model_compute_capability(const device_model *model) {
    return strncmp(model->arch, "sm_", 3) == 0 ? (int)strtol(model->arch + 3, NULL, 10) : 0;
}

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
    static const device_model least[BACKEND_COUNT] = {
        [BACKEND_CUDA] = {.max_threads = 1024,
                          .max_block = {1024, 1024, 64},
                          .max_grid = {INT32_MAX, 65535, 65535},
                          .max_shared = 48 * 1024},
        [BACKEND_OPENCL] = {.max_threads = 256,
                            .max_block = {256, 256, 64},
                            .max_grid = {INT32_MAX, INT32_MAX, INT32_MAX},
                            .max_shared = 32 * 1024}};
    device_model model = least[backend];
    model.backend = backend;
    model.has_f64 = true;
    model.warp_size = 32;
    snprintf(model.name, sizeof model.name, "%s", name);
    return model;
}
