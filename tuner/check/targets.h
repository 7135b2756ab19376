/* The devices, real or assumed, that a space is checked for. */
#pragma once

#include "tuner/backend/backend.h"

/* Each string may be NULL. */
typedef struct target_request {
    const char *device, *backend, *arch;
    bool count_only;
} target_request;

typedef struct target {
    device_info device;
    bool assumed;
    kerf_error no_compiler; /* KERF_OK if it has one, or if none was looked for */
} target;

/* One for a device or an architecture, else one for each of `backends`. To count only, with no
 * device named, no driver or compiler is loaded. */
bool targets_choose(const target_request *request, unsigned backends, target out[BACKEND_COUNT],
                    size_t *count, kerf_error *err);
